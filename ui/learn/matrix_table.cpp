#include "ui/learn/matrix_table.h"

#include <QHeaderView>
#include <QPainter>
#include <QStyledItemDelegate>

#include "ui/text.h"

namespace abft {
namespace {

const QColor kSum(128, 128, 128, 45);
const QColor kHit(213, 94, 0, 100);
const QColor kFlagged(230, 159, 0, 100);
const QColor kCorrected(0, 158, 115, 100);
const QColor kZeroed(0, 114, 178, 100);
const QColor kLit(86, 180, 233, 110);
constexpr int kEdgesRole = Qt::UserRole;
constexpr int kLitRole = Qt::UserRole + 1;

// Draws the edges of tiles, and frames the current cell, whose tint a filled selection would hide.
class EdgeDelegate final : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    QStyleOptionViewItem plain = option;
    plain.state &= ~(QStyle::State_Selected | QStyle::State_HasFocus);
    painter->fillRect(option.rect, option.palette.base());
    // A cell with a tint of its own is lit around its edge, as two tints would mix to mud.
    const bool is_lit = index.data(kLitRole).toBool();
    const bool is_tinted = index.data(Qt::BackgroundRole).value<QBrush>().color().alpha() > kSum.alpha();
    if (is_lit) painter->fillRect(option.rect, kLit);
    if (is_lit && is_tinted) {
      plain.rect.adjust(5, 5, -5, -5);
      painter->fillRect(plain.rect, option.palette.base());
    }
    QStyledItemDelegate::paint(painter, plain, index);
    const QRect box = option.rect;
    const Qt::Edges edges = Qt::Edges::fromInt(index.data(kEdgesRole).toInt());
    if (edges.testFlag(Qt::LeftEdge))
      painter->fillRect(box.left(), box.top(), 2, box.height() + 1, option.palette.text());
    if (edges.testFlag(Qt::TopEdge))
      painter->fillRect(box.left(), box.top(), box.width() + 1, 2, option.palette.text());
    painter->setPen(QPen(option.palette.link(), 3));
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
  setMouseTracking(true);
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
  qsizetype lines = 1;
  for (const QTableWidgetItem* cell : findItems("", Qt::MatchContains)) {
    const QStringList own = cell ? cell->text().split('\n') : QStringList();
    for (const QString& line : own) letters = std::max(letters, line.size());
    lines = std::max(lines, own.size());
  }
  const double across = 1.4 * width() / static_cast<double>(letters * std::max(columnCount(), 1));
  QFont fitted = font();
  fitted.setPixelSize(std::clamp(
      qRound(std::min((lines > 1 ? 0.36 : 0.45) * height() / std::max(rowCount(), 1), across)), 9, 44));
  setFont(fitted);
}

void MatrixTable::set_size(int rows, int columns, int matrix_size) {
  setRowCount(rows);
  setColumnCount(columns);
  derivations_.resize(std::size_t{1} * rows * columns);
  for (int index = 0; index < rows * columns; ++index) {
    const auto [row, column] = std::div(index, columns);
    if (!item(row, column)) setItem(row, column, new QTableWidgetItem);
    const Qt::Edges edges = (row == matrix_size ? Qt::TopEdge : Qt::Edges()) |
                            (column == matrix_size ? Qt::LeftEdge : Qt::Edges());
    item(row, column)->setData(kEdgesRole, edges.toInt());
    item(row, column)->setTextAlignment(Qt::AlignCenter);
  }
}

QTableWidgetItem& MatrixTable::put(int row, int column, const QString& text, const Derivation& derivation,
                                   const QColor& tint) {
  QTableWidgetItem& cell = *item(row, column);
  cell.setText(text);
  cell.setData(Qt::AccessibleDescriptionRole, derivation.arithmetic);
  derivations_.at(row * columnCount() + column) = derivation;
  cell.setBackground(tint);
  return cell;
}

void MatrixTable::show_operand(const Board& board, bool is_w) {
  const int size = board.size;
  set_size(size + (is_w ? 1 : 0), size + (is_w ? 0 : 1), size);
  for (int k = 0; k < size; ++k) {
    const Derivation sum = operand_sum(board, is_w, k);
    for (int other = 0; other < size; ++other)
      put(is_w ? other : k, is_w ? k : other, number_text(is_w ? board.w(other, k) : board.x(k, other)), sum);
    put(is_w ? size : k, is_w ? k : size,
        number_text(is_w ? board.w_sum({0, size}, k) : board.x_sum(k, {0, size})), sum, kSum);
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
  QColor tint = hit && step > Step::encode ? kHit : Qt::transparent;
  // Marks say what the tints say.
  if (step == Step::encode) {
    text = "·";
  } else if (step == Step::correct && fate > Fate::missed) {
    text += fate == Fate::corrected ? " ✓" : " ∅";
    tint = fate == Fate::corrected ? kCorrected : kZeroed;
  } else if (step == Step::locate && suspect) {
    text += " ?";
    tint = hit ? kHit : kFlagged;
  } else if (hit) {
    text += " !";
  }
  const Tiling tiling = map.tiling();
  const Qt::Edges edges = (row > 0 && row % tiling.rows.size == 0 ? Qt::TopEdge : Qt::Edges()) |
                          (column > 0 && column % tiling.columns.size == 0 ? Qt::LeftEdge : Qt::Edges());
  put(row, column, text, element_at(board, map, step, cell), tint).setData(kEdgesRole, edges.toInt());
}

// A sum that has been tested has the actual one under the expected one.
void MatrixTable::put_sum(Board::Cell place, const Board& board, const ErrorMap& map, const Tile& part,
                          std::optional<bool> fails) {
  const QString expected = number_text(board.checksum(part));
  if (!fails)
    return static_cast<void>(put(place.first, place.second, expected, checksum_of(board, part), kSum));
  put(place.first, place.second,
      expected + (deviation_of(map, part) == 0 ? "\n= " : "\n≠ ") + number_text(actual_sum(map, part)),
      deviation_from_checksum(board, map, part), *fails ? kFlagged : kSum);
}

void MatrixTable::show_puzzle(const Board& board, const ErrorMap& map, const std::set<Board::Cell>& solved,
                              bool adds_up) {
  const int size = board.size;
  set_size(size + 1, size + 1, size);
  ErrorMap so_far = map;
  for (const auto& [row, column] : solved)
    so_far.faulty[map.at(row, column)] = map.clean[map.at(row, column)];
  const auto span_of = [&](int line) { return line == size ? Span{0, size} : Span{line, line + 1}; };
  for (int index = 0; index < (size + 1) * (size + 1); ++index) {
    const auto [row, column] = std::div(index, size + 1);
    const Tile part{span_of(row), span_of(column)};
    const bool is_solved = solved.contains({row, column});
    if (std::max(row, column) == size) {
      put_sum({row, column}, board, so_far, part,
              adds_up ? std::optional(!(deviation_of(so_far, part) == 0)) : std::nullopt);
    } else {
      put(row, column, number_text(so_far.faulty[map.at(row, column)]) + (is_solved ? " ✓" : ""), {},
          is_solved ? kCorrected : Qt::transparent);
    }
  }
  fit_font();
}

// Row by row, which puts the sums of rows before those of columns and of tiles.
std::optional<Board::Cell> MatrixTable::first_flagged_sum() const {
  for (int index = 0; index < rowCount() * columnCount(); ++index) {
    const auto [row, column] = std::div(index, columnCount());
    if (item(row, column)->background() == kFlagged && item(row, column)->text().contains('\n'))
      return Board::Cell{row, column};
  }
  return std::nullopt;
}

void MatrixTable::light(const Tile& cells) {
  for (int index = 0; index < rowCount() * columnCount(); ++index) {
    const auto [row, column] = std::div(index, columnCount());
    item(row, column)->setData(kLitRole, holds(cells, {row, column}));
  }
}

bool MatrixTable::looks_like(const MatrixTable& other) const {
  if (rowCount() != other.rowCount() || columnCount() != other.columnCount()) return false;
  for (int index = 0; index < rowCount() * columnCount(); ++index) {
    const auto [row, column] = std::div(index, columnCount());
    const QTableWidgetItem& twin = *other.item(row, column);
    if (item(row, column)->text() != twin.text() || item(row, column)->background() != twin.background())
      return false;
  }
  return true;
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
    const auto if_tested = [](bool tested, bool fails) {
      return tested ? std::optional(fails) : std::nullopt;
    };
    put_sum({size + i, size + j}, board, map, tile,
            if_tested(step >= Step::detect && (tiling.count() == 1 || map.verdict() != Verdict::passed),
                      is_searched));
    const bool located = is_searched && step >= Step::locate;
    for (int row = tile.rows.begin; row < tile.rows.end; ++row) {
      const Tile across{{row, row + 1}, tile.columns};
      put_sum({row, size + j}, board, map, across, if_tested(located, contains(faulty, across)));
      for (int column = tile.columns.begin; column < tile.columns.end; ++column) {
        const Tile down{tile.rows, {column, column + 1}};
        if (row == tile.rows.begin)
          put_sum({size + i, column}, board, map, down, if_tested(located, contains(faulty, down)));
        show_element(board, map, step, {row, column}, contains(faulty, across) && contains(faulty, down));
      }
    }
  }
  fit_font();
}

}  // namespace abft
