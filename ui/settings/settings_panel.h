#pragma once

#include <QComboBox>
#include <QFormLayout>
#include <QLabel>
#include <QPushButton>

#include "ui/session/session.h"

namespace abft {

// Edits the selected layers, or the defaults.
class SettingsPanel : public QWidget {
  Q_OBJECT

 public:
  explicit SettingsPanel(Session& session);

 private:
  QComboBox* choice(Field field, const QStringList& values);
  void refresh();

  Session& session_;
  Session::Targets targets_;
  QFormLayout* form_;
  QLabel* heading_;
  QLabel* hint_;
  QPushButton* reset_;
  std::map<Field, QWidget*> editors_;
};

}  // namespace abft
