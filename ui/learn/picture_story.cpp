#include "ui/learn/picture_story.h"

#include "ui/learn/arithmetic.h"
#include "ui/text.h"
#include "ui/widgets.h"

namespace abft {

PictureStory::PictureStory(Session& session) : session_(session) {
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins({});
  for (int step = 0; Scene& scene : scenes_) {
    scene = {new QLabel, heading({}), plain_label()};
    scene.answer->setObjectName(QString("story_answer_%1").arg(step++));
    scene.answer->setProperty("large", true);
    for (QLabel* label : {scene.picture, scene.answer, scene.cause}) {
      label->setAlignment(label == scene.cause ? Qt::AlignHCenter | Qt::AlignTop : Qt::AlignCenter);
      label->setWordWrap(true);
      label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    }
    row->addWidget(
        card(stacked(QBoxLayout::TopToBottom, {{scene.picture, 6}, {scene.answer, 1}, {scene.cause, 3}}), 12),
        1);
  }
  connect(&session.pictures, &Pictures::loaded, this, &PictureStory::refresh);
  connect(&session.sources, &Sources::opened, this, [this] {
    searcher_.stop();
    flip_.reset();
    has_searched_ = false;
    if (isVisible()) search();
  });
}

void PictureStory::show_step(int step) {
  step_ = step;
  refresh();
}

void PictureStory::search() {
  if (!session_.sources.evaluator() || std::exchange(has_searched_, true)) return refresh();
  notice_ = "Looking for a bit that matters…";
  refresh();
  searcher_.submit([this, subject = session_.sources.evaluator()->subject()](const std::stop_token& stop) {
    try {
      post(*this, stop, [this, found = find_telling_flip(subject, {stop})] {
        flip_ = found;
        notice_ = "No single flip that was tried changes an answer of this model. Try the demo.";
        refresh();
      });
    } catch (const std::exception& error) {
      post(*this, stop, [this, message = message_of(error)] {
        notice_ = message;
        refresh();
      });
    }
  });
}

void PictureStory::refresh() {
  for (const Scene& scene : scenes_) {
    for (QLabel* label : {scene.picture, scene.answer, scene.cause}) label->clear();
  }
  if (!flip_ || !isVisible()) return scenes_[0].picture->setText(notice_.toHtmlEscaped());
  const Subject& subject = session_.sources.evaluator()->subject();
  const QString layer = qt(subject.info().layers[flip_->layer].name);
  const QString flipped = number_text(flip_->flipped());
  const std::array causes{
      QString("No bit flips.\nOne output of %1 is %2.").arg(layer, number_text(flip_->value)),
      QString("Bit %1 of that output flips.\n%2 becomes %3.")
          .arg(flip_->bit)
          .arg(number_text(flip_->value), flipped),
      QString("Its checksums raise an alarm.\n%1 is rebuilt as %2.")
          .arg(flipped, number_text(flip_->repaired))};
  const int side = std::min(width() / 3 - 40, height() / 2);
  for (int step = 0; step <= step_; ++step) {
    const Scene& scene = scenes_.at(step);
    scene.picture->setPixmap(session_.pictures.of(flip_->sample, side, devicePixelRatioF()));
    scene.answer->setText((step == 1 ? "✗ " : "✓ ") +
                          qt(subject.task->title_of(step == 1 ? flip_->faulty : flip_->clean)));
    scene.cause->setText(causes.at(step));
  }
  for (const Scene& scene : std::span(scenes_).subspan(step_ + 1)) scene.picture->setText("?");
}

}  // namespace abft
