#pragma once

#include <QButtonGroup>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QLabel>
#include <QPushButton>
#include <QStackedWidget>

#include "engine/learn/lesson_file.h"
#include "ui/session/session.h"

namespace abft {

class ExerciseView;
class PictureStory;
class WorkedExample;

// Leads through the lessons step by step, with a view for each kind of activity.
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
  QWidget* make_guide();
  QWidget* make_controls();
  QWidget* make_steps();
  void move(int way);
  void show_state(const LessonState& state);
  void show_step(bool starts_anew);

  Session& session_;
  LessonState state_;
  unsigned exercises_posed_ = 0;
  QComboBox* lessons_ = new QComboBox;
  QLabel* text_;
  QLabel* question_;
  QLabel* step_text_;
  QPushButton* onward_ = new QPushButton("Go on to the Overview");
  QSpinBox* size_ = new QSpinBox;
  QDoubleSpinBox* t1_ = new QDoubleSpinBox;
  QDoubleSpinBox* t2_ = new QDoubleSpinBox;
  QSpinBox* block_ = new QSpinBox;
  QWidget* controls_ = nullptr;
  QButtonGroup* steps_ = new QButtonGroup(this);
  QStackedWidget* activities_ = new QStackedWidget;
  WorkedExample* example_;
  ExerciseView* exercise_;
  PictureStory* story_;
};

}  // namespace abft
