#pragma once

#include <QObject>
#include <algorithm>
#include <utility>
#include <vector>

// The layers that the user has selected. All views share this one selection.
namespace abft {

using LayerIndices = std::vector<int>;  // None stands for the defaults.

class LayerSelection : public QObject {
  Q_OBJECT

 public:
  const LayerIndices& layers() const { return layers_; }  // In rising order.

  void select(LayerIndices layers) {
    std::ranges::sort(layers);
    if (std::exchange(layers_, layers) != layers) Q_EMIT changed();
  }

  // As a click does. With `toggles`, they join the selection, or leave it if all are in it.
  void pick(const LayerIndices& picked, bool toggles) {
    LayerIndices next = toggles ? layers_ : LayerIndices();
    const auto removed =
        std::erase_if(next, [&](int layer) { return std::ranges::count(picked, layer) > 0; });
    if (removed < picked.size()) next.insert(next.end(), picked.begin(), picked.end());
    select(next);
  }

 Q_SIGNALS:
  void changed();

 private:
  LayerIndices layers_;
};

}  // namespace abft
