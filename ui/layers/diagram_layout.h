#pragma once

#include <QFontMetrics>
#include <set>

#include "engine/model/blocks.h"
#include "ui/session/layer_selection.h"

// Places a network's layers in rows from left to right, in the order in which they run.
namespace abft {

struct DiagramLayout {
  // One layer, or the same layer of all repeats of a folded block.
  struct Node {
    QString name;
    LayerIndices layers;
    QRect box;
    std::size_t frame = 0;
  };

  // Around the nodes of a numbered module. One that does not fit a row has a frame in each.
  struct Frame {
    QString title;  // Empty around a layer by itself, where it is not drawn.
    QRect box;
    std::size_t block = 0;
    int repeats = 1;  // That it stands for.
    bool can_fold = false;
  };

  std::vector<Node> nodes;
  std::vector<Frame> frames;
  int height = 0;

  DiagramLayout() = default;
  DiagramLayout(std::span<const Layer> layers, const std::set<std::size_t>& unfolded_blocks, int width,
                const QFontMetrics& font);
};

}  // namespace abft
