#include "ui/layers/layer_table.h"

#include <QComboBox>
#include <QHeaderView>
#include <QPainter>
#include <QStyledItemDelegate>

#include "engine/common/text.h"
#include "engine/config/values.h"
#include "ui/layers/layer_model.h"
#include "ui/text.h"

namespace abft {
namespace {

class LayerDelegate final : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    QStyledItemDelegate::paint(painter, option, index);
    const QVariant share = index.data(LayerModel::kShareRole);
    if (!share.isValid() || option.state.testFlag(QStyle::State_Selected)) return;
    QRect bar = option.rect.adjusted(1, 3, -1, -3);
    bar.setWidth(qRound(bar.width() * share.toDouble()));
    painter->fillRect(bar, QColor(0, 114, 178, 50));
  }

  QWidget* createEditor(QWidget* parent, const QStyleOptionViewItem& option,
                        const QModelIndex& index) const override {
    if (index.column() != LayerModel::method) return QStyledItemDelegate::createEditor(parent, option, index);
    auto* methods = new QComboBox(parent);
    for (const Method method : kMethods) methods->addItem(qt(text_of(method)));
    auto* self = const_cast<LayerDelegate*>(this);  // Its signals are not const.
    connect(methods, &QComboBox::activated, self, [self, methods] {
      Q_EMIT self->commitData(methods);
      Q_EMIT self->closeEditor(methods);
    });
    return methods;
  }
};

}  // namespace

LayerTable::LayerTable(Session& session) : session_(session) {
  QTableView::setModel(new LayerModel(session, this));
  setItemDelegate(new LayerDelegate(this));
  setSelectionBehavior(SelectRows);
  setShowGrid(false);
  setWordWrap(false);
  setTextElideMode(Qt::ElideMiddle);
  setHorizontalScrollMode(ScrollPerPixel);
  verticalHeader()->hide();
  verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 7);
  horizontalHeader()->setHighlightSections(false);
  connect(selectionModel(), &QItemSelectionModel::selectionChanged, this,
          [this] { Q_EMIT targets_changed(targets()); });
  connect(&session, &Session::about_to_open, this, &QTableView::clearSelection);
  connect(&session, &Session::opened, this, &LayerTable::fit_columns);
}

Session::Targets LayerTable::targets() const {
  Session::Targets layers;
  for (const QModelIndex& index : selectionModel()->selectedRows()) {
    if (index.row() > 0) layers.push_back(index.row() - 1);
  }
  return layers;
}

void LayerTable::resizeEvent(QResizeEvent* event) {
  QTableView::resizeEvent(event);
  fit_columns();
}

// From samples rather than contents, so that columns hold still while the counts grow.
void LayerTable::fit_columns() {
  QStringList samples{"Defaults, totals", "M×K×N",     "00.0%",   "block-accurate", "2.5e-10",
                      "0.035σ",           "0.035σ",    "Block",   "9,999,999",      "999,999",
                      "Corrected",        "9,999,999", "Overhead"};
  for (const Layer& layer : session_.layers()) {
    const auto widen = [&](int column, const QString& text) {
      samples[column] = std::ranges::max(samples[column], text, {}, &QString::size);
    };
    widen(LayerModel::name, qt(layer.name).left(28));
    widen(LayerModel::sizes, qt(size_text(layer.sizes())));
  }
  int spare = viewport()->width();
  for (int column = LayerModel::columns - 1; column >= 0; --column) {
    const bool may_be_bold =
        column == LayerModel::name || (column >= LayerModel::method && column <= LayerModel::block);
    const int width =
        QFontMetrics(may_be_bold ? bold(font()) : font()).horizontalAdvance(samples[column]) + 10;
    setColumnWidth(column, column == LayerModel::name ? std::max(width, spare) : width);
    spare -= width;
  }
}

}  // namespace abft
