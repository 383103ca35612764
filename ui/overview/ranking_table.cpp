#include "ui/overview/ranking_table.h"

#include "engine/common/text.h"
#include "engine/figure/curve_chart.h"
#include "ui/plots/chart_drawing.h"
#include "ui/plots/legend.h"
#include "ui/text.h"

namespace abft {
namespace {

constexpr int kSecondLine = Qt::UserRole;

QFont small(QFont font) {
  font.setPointSizeF(0.85 * font.pointSizeF());
  return font;
}

// Puts a figure's interval under it, in small type. A row that is too low for both leaves it to the tooltip.
class TwoLineDelegate final : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    const QPalette colours = QApplication::palette();
    QStyleOptionViewItem first = option;
    first.state &= ~QStyle::State_Selected;
    first.features.setFlag(QStyleOptionViewItem::WrapText, index.column() == RankingTable::method);
    if (option.state.testFlag(QStyle::State_Selected))
      painter->fillRect(option.rect, colours.alternateBase());
    const QString second = index.data(kSecondLine).toString();
    const int lower = QFontMetrics(small(option.font)).ascent();
    const bool has_both =
        !second.isEmpty() && option.rect.height() >= option.fontMetrics.height() + lower + 2;
    const int top = (option.rect.height() - option.fontMetrics.height() - lower) / 2;
    if (has_both) first.rect.adjust(0, top, 0, -top - lower);
    QStyledItemDelegate::paint(painter, first, index);
    if (!has_both) return;
    painter->save();
    painter->setFont(small(option.font));
    painter->setPen(colours.color(QPalette::PlaceholderText));
    painter->drawText(option.rect.adjusted(3, top + option.fontMetrics.height(), -3, 0),
                      Qt::AlignRight | Qt::AlignTop, second);
    painter->restore();
  }

  QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    QStyleOptionViewItem unwrapped = option;
    unwrapped.features.setFlag(QStyleOptionViewItem::WrapText, index.column() == RankingTable::method);
    return (QStyledItemDelegate::sizeHint(unwrapped, index) +
            QSize(index.column() == RankingTable::method ? 0 : 5, 0))
        .expandedTo(
            {QFontMetrics(small(option.font)).horizontalAdvance(index.data(kSecondLine).toString()) + 12, 0});
  }
};

// The words say what the colours say.
struct VerdictText {
  const char* text;
  const char* help;
  chart::Colour colour;
};

constexpr auto kVerdicts = std::to_array<VerdictText>({
    {"✓ pass", "The drop's whole 95% interval is within what is allowed.", chart::kGreen},
    {"pass?", "The drop is within what is allowed, but its interval is not. More samples would tell.", {}},
    {"fail?",
     "The drop is over what is allowed, but its interval reaches under that. More samples would tell.",
     {}},
    {"✗ fail", "The drop's whole 95% interval is over what is allowed.", chart::kRed},
    {"…", "It is not measured yet.", {}},
});

QString points_of(double share) {
  constexpr double kLargestShown = 10;
  if (std::abs(share) >= kLargestShown) return qt(rounded_text(100 * share, 1));
  return QString::number(100 * share, 'f', 1).replace("-0.0", "0.0").replace('-', "−");
}

}  // namespace

RankingTable::RankingTable(Session& session) : QTableWidget(0, columns), session_(session) {
  setObjectName("ranking");
  setAccessibleName("Methods, from the cheapest that is good enough");
  setItemDelegate(new TwoLineDelegate(this));
  setEditTriggers(NoEditTriggers);
  setSelectionBehavior(SelectRows);
  setSelectionMode(SingleSelection);
  setTabKeyNavigation(false);
  setShowGrid(false);
  setIconSize({24, 12});
  verticalHeader()->hide();
  verticalHeader()->setMinimumSectionSize(1);
  horizontalHeader()->setHighlightSections(false);
  horizontalHeader()->setMinimumSectionSize(1);
  int column = 0;
  for (const auto& [title, help] :
       {std::pair{"Method", "A tick shows its curve. Double-click a method to use it in all layers."},
        {"Tolerable BER", "The bit error rate at which its drop reaches what is allowed"},
        {"Drop",
         "Points of accuracy that it loses at the current BER, or by how many percent the perplexity rises"},
        {"Overhead", "Its checks' arithmetic at the current BER, as a share of the network's own"},
        {"", "Whether its drop is within what is allowed"}}) {
    auto* header = new QTableWidgetItem(title);
    header->setToolTip(help);
    header->setTextAlignment(Qt::AlignVCenter | (column == method ? Qt::AlignLeft : Qt::AlignRight));
    setHorizontalHeaderItem(column++, header);
  }
  setFixedWidth(fontMetrics().averageCharWidth() * 84);
  connect(this, &QTableWidget::itemChanged, this, [this](const QTableWidgetItem* item) {
    if (const std::optional<Method> own = methods_.at(item->row()))
      session_.measurements.compare(*own, item->checkState() == Qt::Checked);
  });
  connect(this, &QTableWidget::itemSelectionChanged, this, [this] {
    chosen_ =
        selectedItems().empty() ? "" : item(selectedItems().front()->row(), method)->text().toStdString();
    Q_EMIT chosen_changed();
  });
  connect(this, &QTableWidget::cellActivated, this, [this](int row) { Q_EMIT wanted(methods_.at(row)); });
}

void RankingTable::show_row(int row, const Ranked& ranked) {
  const Curve& curve = *ranked.curve;
  const bool is_own = &curve == session_.measurements.results().curves.data();
  const bool is_plotted = is_own || (curve.method && session_.measurements.compares(*curve.method));
  const auto show = [&](Column column, const QString& text, const QString& interval,
                        const QString& help = {}) {
    if (!item(row, column)) setItem(row, column, new QTableWidgetItem);
    QTableWidgetItem& cell = *item(row, column);
    cell.setText(text);
    cell.setData(kSecondLine, interval);
    cell.setToolTip(!help.isEmpty()      ? plain_tooltip(help)
                    : interval.isEmpty() ? ""
                                         : plain_tooltip("95% interval: " + interval));
    cell.setTextAlignment(Qt::AlignVCenter | (column == method ? Qt::AlignLeft : Qt::AlignRight));
    cell.setForeground(QApplication::palette().color((column == tolerable_ber
                                                          ? session_.measurements.is_stale(curve)
                                                          : session_.measurements.is_stale_at_own_ber(curve))
                                                         ? QPalette::PlaceholderText
                                                         : QPalette::Text));
    return &cell;
  };
  QTableWidgetItem* name =
      show(method, qt(curve.name()), {},
           (curve.method ? qt(curve.name()) + ' ' + qt(info_of(*curve.method).help)
                         : "Each layer has its own method") +
               (is_own ? ". These are your settings." : ". Double-click to use it in all layers."));
  name->setIcon(legend_sample(style_of(curve.method), chart::Form::line, devicePixelRatioF()));
  name->setFont(is_own ? bold(font()) : font());
  name->setCheckState(is_plotted ? Qt::Checked : Qt::Unchecked);
  name->setFlags(name->flags().setFlag(Qt::ItemIsUserCheckable, !is_own));

  const QString tolerance = ranked.tolerance ? qt(ranked.tolerance->text()) : is_plotted ? "…" : "–";
  show(tolerable_ber, tolerance.section(" (", 0, 0), tolerance.section(" (", 1).remove(')'),
       is_plotted ? "" : "Tick the method to measure this.");
  const Estimate lost = ranked.point ? ranked.point->measures[Role::drop] : Estimate();
  const Estimate cost = ranked.point ? ranked.point->overhead : Estimate();
  show(drop, ranked.point ? points_of(lost.value) : "…",
       ranked.point && lost.has_interval() ? points_of(lost.low) + " to " + points_of(lost.high) : "");
  show(overhead, ranked.point ? qt(percent_text(cost.value)) : "…", {},
       ranked.point && cost.has_interval() ? "95% interval: " + qt(interval_text(cost.low, cost.high)) : "");
  const VerdictText& said = kVerdicts.at(static_cast<std::size_t>(ranked.standing));
  QTableWidgetItem* last = show(verdict, said.text, {}, said.help);
  if (!session_.measurements.is_stale_at_own_ber(curve))
    last->setForeground(colour_of({said.colour}, QApplication::palette()));
  last->setFont(said.colour ? bold(font()) : font());
}

void RankingTable::show_ranking(std::span<const Ranked> ranking) {
  const QSignalBlocker silent(this);
  setRowCount(static_cast<int>(ranking.size()));
  horizontalHeaderItem(drop)->setText(session_.measurements.task().has_perplexity() ? "Rise (%)" : "Drop");
  methods_.clear();
  for (const Ranked& ranked : ranking) {
    const auto row = static_cast<int>(methods_.size());
    methods_.push_back(ranked.curve->method);
    show_row(row, ranked);
    if (ranked.curve->name() == chosen_ && row != currentRow())
      setCurrentCell(row, std::max(currentColumn(), 0));
  }
  fit_rows();
}

// Columns only grow, so that they hold still while the figures sharpen. The name takes what is left.
void RankingTable::fit_rows() {
  int spare = viewport()->width();
  for (int column = tolerable_ber; column < columns; ++column) {
    const int needed = std::max(sizeHintForColumn(column), horizontalHeader()->sectionSizeHint(column));
    if (needed > columnWidth(column) || needed + 20 < columnWidth(column)) setColumnWidth(column, needed);
    spare -= columnWidth(column);
  }
  setColumnWidth(method, spare);
  const int line = fontMetrics().height();
  verticalHeader()->setDefaultSectionSize(
      std::clamp(viewport()->height() / std::max(rowCount(), 1), line + 4, 3 * line));
}

void RankingTable::resizeEvent(QResizeEvent* event) {
  QTableWidget::resizeEvent(event);
  fit_rows();
}

}  // namespace abft
