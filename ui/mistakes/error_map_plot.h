#pragma once

#include "engine/protection/error_map.h"
#include "ui/plots/plot.h"

// Draws an error map.
namespace abft {

// A GEMM's Y, with its tiles, its flagged rows and columns, and the fate of each element that was hit or
// changed.
class ErrorMapPlot : public Plot {
  Q_OBJECT

 public:
  // All that is drawn. It is made off the window's thread, as Y may have millions of elements.
  struct Drawing {
    static constexpr std::size_t kMostMarks = 2000;  // Of each kind, the largest errors first.

    Drawing() = default;
    explicit Drawing(const ErrorMap& map);

    std::string replaced = "zeroed";  // The word for that fate.

    QSize size;
    int block = 0;
    std::vector<Tile> searched;
    std::vector<Tile> lines;
    std::map<Fate, std::vector<QPoint>> marks;
    std::map<Fate, std::size_t> counts;
    double largest_left = 0;
  };

  explicit ErrorMapPlot(Session& session);

  void show_drawing(Drawing drawing);

 private:
  chart::Chart describe() override;

  Drawing drawing_;
};

}  // namespace abft
