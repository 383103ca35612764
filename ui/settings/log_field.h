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

  // Edits the highest BER of all layers, and keeps the others in proportion. Its names start with the page's.
  static LogField* for_overall_ber(Session& session, const QString& page);

  void show_settings(const LayerIndices& targets);

 private:
  void slide(int position);
  void commit(const QString& text, int gesture);

  Session& session_;
  Field field_;
  LayerIndices targets_;
  std::vector<double> stops_;
  QSlider* slider_;
  QLineEdit* text_;
  int gesture_ = 0;
  bool is_overall_ = false;
};

// The targets' common value, or nothing where they differ.
std::optional<QString> common_text(const Session& session, const LayerIndices& targets, Field field);

}  // namespace abft
