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

  QWidget* editor_of(Field field) const { return editors_.at(field).second; }

 private:
  QWidget* make_group(std::initializer_list<Field> fields);
  QComboBox* choice(Field field);
  void refresh();

  Session& session_;
  LayerIndices targets_;

  QLabel* heading_;
  QLabel* hint_;
  QPushButton* reset_;
  std::map<Field, std::pair<QFormLayout*, QWidget*>> editors_;
};

}  // namespace abft
