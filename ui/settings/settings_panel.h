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
  void add_group(const QString& title, std::initializer_list<Field> fields);
  QComboBox* choice(Field field);
  void refresh();

  Session& session_;
  LayerIndices targets_;

  QLabel* heading_;
  QLabel* hint_;
  QPushButton* reset_;
  QFormLayout* form_ = new QFormLayout;
  std::map<Field, QWidget*> editors_;
};

}  // namespace abft
