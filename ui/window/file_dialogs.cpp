#include "ui/window/file_dialogs.h"

#include <QFileDialog>
#include <QStandardPaths>

namespace abft {

std::optional<Path> ask_save_path(QWidget& parent, const QString& title, const QString& start,
                                  const QString& filters) {
  QFileDialog dialog(&parent, title, start, filters);
  dialog.setAcceptMode(QFileDialog::AcceptSave);
  const auto follow = [&](const QString& filter) {
    dialog.setDefaultSuffix(filter.section("*.", 1).section(')', 0, 0));
  };
  follow(filters);
  QObject::connect(&dialog, &QFileDialog::filterSelected, &dialog, follow);
  if (dialog.exec() != QDialog::Accepted) return std::nullopt;
  return dialog.selectedFiles().front().toStdString();
}

std::optional<Path> ask_open_path(QWidget& parent, const QString& title, const QString& start,
                                  const QString& filters) {
  const QString path = QFileDialog::getOpenFileName(&parent, title, start, filters + ";;All files (*)");
  return path.isEmpty() ? std::nullopt : std::optional<Path>(path.toStdString());
}

std::vector<Path> ask_open_paths(QWidget& parent, const QString& title, const QString& filters) {
  std::vector<Path> paths;
  for (const QString& name : QFileDialog::getOpenFileNames(&parent, title, {}, filters))
    paths.emplace_back(name.toStdString());
  return paths;
}

Path studies_folder() {
  return Path(QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation).toStdString()) /
         "abft-explorer/studies";
}

}  // namespace abft
