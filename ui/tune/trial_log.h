#pragma once

#include <QObject>

#include "engine/tune/trial.h"

// Holds the state that the Tune page's views share.
namespace abft {

// The study on the Tune page, and which of its trials is on show.
class TrialLog : public QObject {
  Q_OBJECT

 public:
  struct Contents {
    Config config;  // That the choices go into.
    Goal goal;
    std::vector<std::string> layer_names;
    std::vector<Trial> trials;
    std::string note;  // Where they are another engine's.
  };

  const Contents& contents() const { return contents_; }
  void show(Contents contents);

  // Trials by their place among all. The best is the winner, or else the cheapest on target.
  std::optional<std::size_t> best() const;
  std::optional<std::size_t> on_show() const { return picked_ ? picked_ : best(); }
  void pick(std::optional<std::size_t> trial);

  // The figure that a check decides by. Within a budget of overhead, that is the drop.
  Limit deciding_figure() const {
    return contents_.goal.limit == Limit::overhead ? Limit::drop : contents_.goal.limit;
  }
  std::string title_of_deciding_figure() const;

  bool is_finished() const;
  Config config_of(std::size_t trial) const;

 Q_SIGNALS:
  void changed();
  void picked();

 private:
  Contents contents_;
  std::optional<std::size_t> picked_;
};

}  // namespace abft
