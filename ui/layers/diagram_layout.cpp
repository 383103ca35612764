#include "ui/layers/diagram_layout.h"

#include "ui/text.h"

namespace abft {
namespace {

constexpr int kMargin = 8;
constexpr int kPadding = 5;
constexpr int kArrow = 14;
constexpr int kWidestName = 150;

class Placer {
 public:
  Placer(DiagramLayout& layout, int width, const QFontMetrics& font)
      : layout_(layout),
        right_(width - kMargin),
        font_(font),
        row_height_(3 * font.height() + 3 * kPadding + 2) {}

  // A module starts a new row if it then fits into one.
  void place(DiagramLayout::Frame frame, std::vector<DiagramLayout::Node> nodes) {
    const int title = font_.horizontalAdvance(frame.title) + 2 * kPadding;
    int whole = 2 * kPadding - kArrow;
    for (DiagramLayout::Node& node : nodes) {
      node.name = font_.elidedText(node.name, Qt::ElideMiddle, kWidestName);
      node.box = {0, 0, std::max(font_.horizontalAdvance(node.name), font_.horizontalAdvance("100.0%")) + 14,
                  2 * font_.height() + 6};
      whole += node.box.width() + kArrow;
    }
    whole = std::max(whole, title);
    if (next_.x() + whole > right_ && kMargin + whole <= right_) start_row();
    for (bool needs_frame = true; DiagramLayout::Node& node : nodes) {
      if (next_.x() + node.box.width() + 2 * kPadding > right_ && next_.x() > kMargin) {
        start_row();
        needs_frame = true;
      }
      if (std::exchange(needs_frame, false)) {
        frame.box = {next_, QSize(title, row_height_)};
        layout_.frames.push_back(frame);
      }
      node.frame = layout_.frames.size() - 1;
      node.box.moveTopLeft(next_ + QPoint(kPadding, font_.height() + kPadding));
      next_.rx() += node.box.width() + kArrow;
      QRect& around = layout_.frames.back().box;
      around.setRight(std::max(around.right(), node.box.right() + kPadding));
      layout_.nodes.push_back(std::move(node));
    }
    next_.setX(layout_.frames.back().box.right() + kArrow - kPadding);
    layout_.height = next_.y() + row_height_ + kMargin;
  }

 private:
  void start_row() { next_ = {kMargin, next_.y() + row_height_ + kMargin}; }

  DiagramLayout& layout_;
  int right_;
  const QFontMetrics& font_;
  int row_height_;
  QPoint next_{kMargin, kMargin};
};

}  // namespace

DiagramLayout::DiagramLayout(std::span<const Layer> layers, const std::set<std::size_t>& unfolded_blocks,
                             int width, const QFontMetrics& font) {
  Placer placer(*this, width, font);
  for (std::size_t index = 0; const RepeatedBlock& block : repeated_blocks(layers)) {
    const std::size_t repeats = block.numbers.size();
    const std::size_t together = unfolded_blocks.contains(index) ? 1 : repeats;
    for (std::size_t first = 0; first < repeats; first += together) {
      QString title = qt(block.family + block.numbers[first]);
      if (together > 1) title += qt("–" + block.numbers.back() + "  ×" + std::to_string(repeats));
      std::vector<Node> own;
      for (std::size_t role = 0; role < block.roles.size(); ++role) {
        Node& node = own.emplace_back(
            qt(block.roles[role].empty() ? layers[block.layer(first, role)].kind : block.roles[role]));
        for (std::size_t repeat = first; repeat < first + together; ++repeat)
          node.layers.push_back(block.layer(repeat, role));
      }
      if (repeats > 1) title.prepend(together > 1 ? "▸ " : "▾ ");
      placer.place({title, {}, index, static_cast<int>(together), repeats > 1}, std::move(own));
    }
    ++index;
  }
}

}  // namespace abft
