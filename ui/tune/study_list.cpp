#include "ui/tune/study_list.h"

#include <QDateTime>
#include <QDir>
#include <QListWidget>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/tune/study_file.h"
#include "ui/text.h"
#include "ui/widgets.h"
#include "ui/window/file_dialogs.h"

namespace abft {
namespace {

constexpr int kMostListed = 50;

QString summary_of(const SavedStudy& study) {
  const Config& config = study.setup.config;
  const bool is_finished = !study.trials.empty() && study.trials.back().stage == Stage::held_out;
  return brief_name(study.setup.model.name) +
         qt(" at BER " + exact_text(config.highest_ber(study.layer_names)) + " in " +
            get(config.defaults, Field::format) + "\nFor " + study.goal.text() + ": " +
            (is_finished ? percent_text(study.trials.back().overhead.value) + " overhead" : "unfinished"));
}

void list_studies(QListWidget& list) {
  list.clear();
  for (const QFileInfo& file :
       QDir(qt(studies_folder().string())).entryInfoList({"*.study"}, QDir::Files, QDir::Time)) {
    if (list.count() == kMostListed) break;
    try {
      auto* item = new QListWidgetItem(summary_of(read_study(file.filePath().toStdString())), &list);
      item->setData(Qt::UserRole, file.filePath());
      item->setToolTip(
          plain_tooltip(file.filePath() + '\n' + file.lastModified().toString("yyyy-MM-dd HH:mm")));
    } catch (const InputError&) {
      continue;  // The folder also holds work that was recovered after a crash.
    }
  }
  if (list.count() == 0)
    (new QListWidgetItem("The window has tuned nothing yet.", &list))->setFlags(Qt::NoItemFlags);
}

}  // namespace

QWidget* make_study_list(const std::function<void(const Path&)>& open) {
  auto* list = new QListWidget;
  list->setObjectName("studies");
  list->setAccessibleName("Saved studies");
  list->setToolTip("Double-click a study to open it");
  list->setSpacing(3);
  when_shown(*list, [list] { list_studies(*list); });
  QObject::connect(list, &QListWidget::itemActivated, list, [open](const QListWidgetItem* item) {
    open(item->data(Qt::UserRole).toString().toStdString());
  });
  QPushButton* other = button("open_study", "Open another…", list, [list, open] {
    if (const auto path = ask_open_path(*list, "Open a study", qt(studies_folder()), "Studies (*.study)"))
      open(*path);
  });
  return stacked(QBoxLayout::TopToBottom, {{list, 1}, {other, 0}});
}

}  // namespace abft
