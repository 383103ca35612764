#pragma once

#include <QLineEdit>
#include <QSlider>

#include "ui/session/session.h"

// Edits one number that spans decades.
namespace abft {

// A slider on a log scale, and a field that takes any number, for one setting.
class LogField : public QWidget {
  Q_OBJECT

 public:
  LogField(Session& session, Field field);

  void show_settings(const LayerIndices& targets);

 private:
  void slide(int position);

  Session& session_;
  Field field_;
  LayerIndices targets_;
  std::vector<double> stops_;
  QSlider* slider_;
  QLineEdit* text_;
  int gesture_ = 0;
};

// The targets' common value, or nothing where they differ.
std::optional<QString> common_text(const Session& session, const LayerIndices& targets, Field field);

}  // namespace abft
