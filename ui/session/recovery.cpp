#include "ui/session/recovery.h"

#include <QDateTime>
#include <QDir>
#include <QUuid>

#include "ui/session/job_messages.h"
#include "ui/text.h"
#include "ui/window/file_dialogs.h"

namespace abft {
namespace {

constexpr int kDelayInMilliseconds = 500;

Path recovery_folder() { return studies_folder().parent_path() / "recovery"; }

}  // namespace

Recovery::Recovery(Session& session)
    : session_(session),
      path_(recovery_folder() / (QUuid::createUuid().toString(QUuid::Id128).toStdString() + ".study")),
      lock_(qt(path_.string()) + ".lock") {
  delay_.setSingleShot(true);
  delay_.callOnTimeout(this, &Recovery::save);
  // Not restarted by each change, so that a long drag is saved too.
  const auto soon = [this] {
    if (!delay_.isActive()) delay_.start(kDelayInMilliseconds);
  };
  connect(&session.editor, &ConfigEditor::changed, this, soon);
  connect(&session.sources, &Sources::samples_changed, this, soon);
  connect(&session.files, &SavedWork::modified_changed, this, soon);
}

Recovery::~Recovery() {
  writer_.reset();
  QFile::remove(qt(path_.string()));
}

void Recovery::save() {
  if (!session_.sources.evaluator() || !writer_) return;
  if (!lock_.isLocked() && QDir().mkpath(qt(recovery_folder().string()))) lock_.tryLock();
  const auto work =
      session_.files.is_modified() ? std::optional(session_.files.window_study()) : std::nullopt;
  writer_->submit([this, work](const std::stop_token& stop) {
    try {
      work ? write_window_study(path_, *work) : static_cast<void>(std::filesystem::remove(path_));
    } catch (const std::exception& error) {
      post(session_.messages, stop, [&session = session_, message = message_of(error)] {
        Q_EMIT session.messages.informed("No copy against a crash: " + message);
      });
    }
  });
}

std::optional<Path> Recovery::rescue() {
  std::optional<Path> newest;
  for (const QFileInfo& file : QDir(qt(recovery_folder().string()))
                                   .entryInfoList({"*.study"}, QDir::Files, QDir::Time | QDir::Reversed)) {
    QLockFile lock(file.filePath() + ".lock");
    lock.setStaleLockTime(0);  // Only a dead process loses its lock, not an old one.
    const Path kept =
        studies_folder() /
        ("recovered-" + file.lastModified().toString("yyyy-MM-dd-HHmmss").toStdString() + ".study");
    if (lock.tryLock() && QDir().mkpath(qt(studies_folder().string())) &&
        QFile::rename(file.filePath(), qt(kept.string())))
      newest = kept;
  }
  return newest;
}

}  // namespace abft
