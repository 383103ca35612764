#pragma once

#include <QButtonGroup>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QLabel>
#include <QPushButton>

#include "engine/learn/lessons.h"
#include "ui/session/session.h"

namespace abft {

class BitStrip;
class MatrixTable;

// Steps through accurate and approximate ABFT on a small product, side by side.
class LearnPage : public QWidget {
  Q_OBJECT

 public:
  explicit LearnPage(Session& session);

  const LessonState& state() const { return state_; }
  void open_lesson(const Path& path);
  void set_large_type(bool large);

 Q_SIGNALS:
  void network_wanted();
  void presentation_wanted();

 private:
  struct Side {
    MatrixTable* table;
    QLabel* account;
    QLabel* counter;
  };

  QWidget* make_guide();
  QWidget* make_controls();
  QWidget* make_steps();
  QWidget* make_side(bool approximate);
  void start_lesson(int lesson);
  void show_state(const LessonState& state);
  void refresh();

  Session& session_;
  LessonState state_;
  Board::Cell cell_;  // Whose bits are on show.
  QComboBox* lessons_ = new QComboBox;
  QLabel* text_ = new QLabel;
  QPushButton* onward_ = new QPushButton("Go on to the real network");
  QSpinBox* size_ = new QSpinBox;
  QDoubleSpinBox* t1_ = new QDoubleSpinBox;
  QDoubleSpinBox* t2_ = new QDoubleSpinBox;
  QSpinBox* block_ = new QSpinBox;
  QButtonGroup* steps_ = new QButtonGroup(this);
  QLabel* value_ = new QLabel;
  bool large_type_ = false;
  QWidget* operands_ = nullptr;
  MatrixTable* w_;
  MatrixTable* x_;
  BitStrip* bits_;
  std::array<Side, 2> sides_{};
};

}  // namespace abft
