#include "ui/learn/matrix_table.h"

#include <QHeaderView>
#include <QPainter>
#include <QStyledItemDelegate>

#include "ui/learn/arithmetic.h"
#include "ui/text.h"

namespace abft {
namespace {

const QColor kSum(128, 128, 128, 45);
const QColor kHit(213, 94, 0, 100);
const QColor kFlagged(230, 159, 0, 100);
const QColor kCorrected(0, 158, 115, 100);
const QColor kZeroed(0, 114, 178, 100);
constexpr int kEdgesRole = Qt::UserRole;

// Draws the edges of tiles, and frames the current cell, whose tint a filled selection would hide.
class EdgeDelegate final : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    QStyleOptionViewItem plain = option;
    plain.state &= ~(QStyle::State_Selected | QStyle::State_HasFocus);
    painter->fillRect(option.rect, option.palette.base());
    QStyledItemDelegate::paint(painter, plain, index);
    const QRect box = option.rect;
    const Qt::Edges edges = Qt::Edges::fromInt(index.data(kEdgesRole).toInt());
    if (edges.testFlag(Qt::LeftEdge))
      painter->fillRect(box.left(), box.top(), 2, box.height() + 1, option.palette.text());
    if (edges.testFlag(Qt::TopEdge))
      painter->fillRect(box.left(), box.top(), box.width() + 1, 2, option.palette.text());
    painter->setPen(QPen(option.palette.highlight(), 2));
    if (option.state.testFlag(QStyle::State_Selected)) painter->drawRect(box.adjusted(1, 1, -1, -1));
  }
};

bool contains(std::span<const Tile> tiles, const Tile& wanted) {
  const auto same = [](Span a, Span b) { return a.begin == b.begin && a.end == b.end; };
  return std::ranges::any_of(tiles, [&](const Tile& tile) {
    return same(tile.rows, wanted.rows) && same(tile.columns, wanted.columns);
  });
}

}  // namespace

MatrixTable::MatrixTable(const QString& name, const QString& accessible_name) {
  setObjectName(name);
  setAccessibleName(accessible_name);
  setItemDelegate(new EdgeDelegate(this));
  setEditTriggers(NoEditTriggers);
  setSelectionMode(SingleSelection);
  setTabKeyNavigation(false);
  setTextElideMode(Qt::ElideNone);
  setWordWrap(false);
  setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  for (QHeaderView* header : {horizontalHeader(), verticalHeader()}) {
    header->setMinimumSectionSize(1);
    header->setSectionResizeMode(QHeaderView::Stretch);
    header->hide();
  }
}

void MatrixTable::resizeEvent(QResizeEvent* event) {
  QTableWidget::resizeEvent(event);
  fit_font();
}

void MatrixTable::fit_font() {
  qsizetype letters = 4;
  for (const QTableWidgetItem* cell : findItems("", Qt::MatchContains))
    letters = std::max(letters, cell ? cell->text().size() : 0);
  const double across = 1.4 * width() / static_cast<double>(letters * std::max(columnCount(), 1));
  QFont fitted = font();
  fitted.setPixelSize(std::clamp(qRound(std::min(0.45 * height() / std::max(rowCount(), 1), across)), 9, 96));
  setFont(fitted);
}

void MatrixTable::set_size(int rows, int columns, int matrix_size) {
  setRowCount(rows);
  setColumnCount(columns);
  for (int index = 0; index < rows * columns; ++index) {
    const auto [row, column] = std::div(index, columns);
    if (!item(row, column)) setItem(row, column, new QTableWidgetItem);
    const Qt::Edges edges = (row == matrix_size ? Qt::TopEdge : Qt::Edges()) |
                            (column == matrix_size ? Qt::LeftEdge : Qt::Edges());
    item(row, column)->setData(kEdgesRole, edges.toInt());
    item(row, column)->setTextAlignment(Qt::AlignCenter);
  }
}

QTableWidgetItem& MatrixTable::put(int row, int column, const QString& text, const QString& arithmetic,
                                   const QColor& tint) {
  QTableWidgetItem& cell = *item(row, column);
  cell.setText(text);
  cell.setToolTip(arithmetic.isEmpty() ? "" : plain_tooltip(arithmetic));
  cell.setData(Qt::AccessibleDescriptionRole, arithmetic);
  cell.setBackground(tint);
  return cell;
}

void MatrixTable::show_operand(const Board& board, bool is_w) {
  const int size = board.size;
  set_size(size + (is_w ? 1 : 0), size + (is_w ? 0 : 1), size);
  for (int k = 0; k < size; ++k) {
    QStringList terms;
    for (int other = 0; other < size; ++other) {
      terms << number_text(is_w ? Board::w(other, k) : Board::x(k, other));
      put(is_w ? other : k, is_w ? k : other, terms.back(), {});
    }
    const QString sum = number_text(is_w ? Board::w_sum({0, size}, k) : Board::x_sum(k, {0, size}));
    put(is_w ? size : k, is_w ? k : size, sum, (is_w ? "αW: " : "Xαᵀ: ") + terms.join(" + ") + " = " + sum,
        kSum);
  }
  fit_font();
}

void MatrixTable::show_element(const Board& board, const ErrorMap& map, Step step, Board::Cell cell,
                               bool suspect) {
  const auto [row, column] = cell;
  const Index at = map.at(row, column);
  const Fate fate = map.fate(row, column);
  const bool hit = bits_as<std::uint32_t>(map.faulty[at]) != bits_as<std::uint32_t>(map.clean[at]);
  QString text = number_text(step == Step::correct ? map.repaired[at] : map.faulty[at]);
  QString arithmetic = checksum_text(board, {{row, row + 1}, {column, column + 1}});
  if (hit) arithmetic += "\nFlipped to " + number_text(map.faulty[at]) + '.';
  QColor tint = hit ? kHit : Qt::transparent;
  // Marks say what the tints say.
  if (step == Step::encode) {
    text = hit ? "!" : "·";
  } else if (step == Step::correct && fate > Fate::missed) {
    text += fate == Fate::corrected ? " ✓" : " ∅";
    tint = fate == Fate::corrected ? kCorrected : kZeroed;
  } else if (step == Step::locate && suspect) {
    text += " ?";
    tint = hit ? kHit : kFlagged;
  } else if (hit) {
    text += " !";
  }
  if (step == Step::correct) arithmetic += '\n' + repair_text(board, map, cell);
  const Tiling tiling = map.tiling();
  const Qt::Edges edges = (row > 0 && row % tiling.rows.size == 0 ? Qt::TopEdge : Qt::Edges()) |
                          (column > 0 && column % tiling.columns.size == 0 ? Qt::LeftEdge : Qt::Edges());
  put(row, column, text, arithmetic.trimmed(), tint).setData(kEdgesRole, edges.toInt());
}

void MatrixTable::show_product(const Board& board, const ErrorMap& map, Step step) {
  const int size = board.size;
  const Tiling tiling = map.tiling();
  set_size(size + tiling.rows.count, size + tiling.columns.count, size);
  const std::vector<Tile> searched = map.searched_tiles();
  for (int index = 0; index < tiling.count(); ++index) {
    const auto [i, j] = std::div(index, tiling.columns.count);
    const Tile tile{tiling.rows[i], tiling.columns[j]};
    const bool is_searched = contains(searched, tile);
    const std::vector<Tile> faulty = is_searched ? map.faulty_lines(tile) : std::vector<Tile>();
    const auto put_sum = [&](int row, int column, const Tile& part, bool tested, bool fails) {
      if (step < Step::detect) {
        put(row, column, number_text(board.checksum(part)), "Checksum: " + checksum_text(board, part), kSum);
      } else if (tested) {
        put(row, column, "Δ" + number_text(deviation_of(map, part)), deviation_text(board, map, part),
            fails ? kFlagged : kSum);
      } else {
        put(row, column, {}, "Not worked out, which saves operations.", kSum);
      }
    };
    put_sum(size + i, size + j, tile, tiling.count() == 1 || map.verdict() != Verdict::passed, is_searched);
    const bool located = is_searched && step >= Step::locate;
    for (int row = tile.rows.begin; row < tile.rows.end; ++row) {
      const Tile across{{row, row + 1}, tile.columns};
      put_sum(row, size + j, across, located, contains(faulty, across));
      for (int column = tile.columns.begin; column < tile.columns.end; ++column) {
        const Tile down{tile.rows, {column, column + 1}};
        if (row == tile.rows.begin) put_sum(size + i, column, down, located, contains(faulty, down));
        show_element(board, map, step, {row, column}, contains(faulty, across) && contains(faulty, down));
      }
    }
  }
  fit_font();
}

}  // namespace abft
