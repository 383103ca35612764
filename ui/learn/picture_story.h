#pragma once

#include <QLabel>

#include "engine/run/telling_flip.h"
#include "ui/session/session.h"

namespace abft {

// One of the open data's pictures, with the model's answer: clean, after one flipped bit, and protected.
class PictureStory : public QWidget {
 public:
  explicit PictureStory(Session& session);

  void show_step(int step);

 private:
  struct Scene {
    QLabel* picture;
    QLabel* answer;
    QLabel* cause;
  };

  void showEvent(QShowEvent* /*event*/) override { search(); }
  void resizeEvent(QResizeEvent* /*event*/) override { refresh(); }
  void search();
  void refresh();

  Session& session_;
  std::array<Scene, 3> scenes_{};
  int step_ = 0;
  bool has_searched_ = false;
  QString notice_ = "Open a model and data to see this lesson.";
  std::optional<TellingFlip> flip_;
  JobThread searcher_;
};

}  // namespace abft
