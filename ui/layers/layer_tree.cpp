#include "ui/layers/layer_tree.h"

#include <QApplication>
#include <QCheckBox>
#include <QClipboard>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>
#include <QScopedValueRollback>

#include "engine/common/text.h"
#include "engine/config/config_table.h"
#include "ui/layers/layer_delegate.h"
#include "ui/text.h"
#include "ui/widgets.h"

namespace abft {
namespace {

int layer_of(const QModelIndex& row) { return row.data(LayerModel::kLayerRole).toInt(); }

// Replaced and recomputed outputs. Most methods have only one of them, and the table has little room.
std::pair<bool, bool> counts_to_show(const Tally& tally) {
  return {replaced_in(tally) > 0 || tally.recomputed == 0, tally.recomputed > 0};
}

std::vector<std::string> names_of(const Session& session, const LayerIndices& targets) {
  std::vector<std::string> names;
  std::ranges::transform(targets, std::back_inserter(names),
                         [&](int layer) { return session.sources.layers()[layer].name; });
  return names;
}

}  // namespace

LayerTree::LayerTree(Session& session)
    : session_(session),
      source_(new LayerModel(session, this)),
      filter_(new LayerFilter(session, *source_, this)) {
  QTreeView::setModel(filter_);
  setAccessibleName("Layers");
  const auto commit = [this](const QModelIndex& index, const QString& text) {
    const LayerIndices own = layers_in({index});
    const bool with_others = !own.empty() && selectionModel()->isSelected(index);
    session_.editor.edit(with_others ? session_.selection.layers() : own,
                         LayerModel::field_in(index.column()).value_or(Field::ber), text);
  };
  setItemDelegate(new LayerDelegate(commit, this));
  setSelectionMode(ExtendedSelection);
  setEditTriggers(DoubleClicked | EditKeyPressed | AnyKeyPressed);
  setExpandsOnDoubleClick(false);
  setUniformRowHeights(true);
  setIndentation(14);
  setTextElideMode(Qt::ElideMiddle);
  header()->setStretchLastSection(false);
  setSortingEnabled(true);
  sortByColumn(LayerModel::name, Qt::AscendingOrder);

  setContextMenuPolicy(Qt::ActionsContextMenu);
  addAction("Copy for a spreadsheet", QKeySequence::Copy, this, &LayerTree::copy);
  addAction("Paste from a spreadsheet", QKeySequence::Paste, this, &LayerTree::paste);
  addAction("Follow the defaults", QKeySequence::Delete, this,
            [this] { session_.editor.reset(session_.selection.layers()); });
  for (QAction* action : actions()) action->setShortcutContext(Qt::WidgetShortcut);
  connect(selectionModel(), &QItemSelectionModel::selectionChanged, this, &LayerTree::publish_selection);
  connect(&session.selection, &LayerSelection::changed, this, &LayerTree::show_selection);
  connect(&session.sources, &Sources::opened, this, &LayerTree::unfold);
  when_shown(*this, [this] { fit_columns(); });
  connect(&session.measurements, &Measurements::changed, this, [this] {
    if (isVisible()) fit_columns();
  });
}

void LayerTree::set_folding(LayerModel::Folding folding) {
  source_->set_folding(folding);
  is_by_role_ = folding == LayerModel::Folding::by_role;
  setRootIsDecorated(folding != LayerModel::Folding::none);
  unfold();
  show_selection();
}

void LayerTree::set_filter(const QString& text) {
  filter_->set_words(text);
  unfold();
  publish_selection();
}

void LayerTree::unfold() {
  constexpr std::size_t kMostUnfolded = 40;
  if (!is_by_role_) layer_rows().size() <= kMostUnfolded ? expandAll() : expandToDepth(0);
  fit_columns();
}

std::vector<QModelIndex> LayerTree::layer_rows(const QModelIndex& under) const {
  if (under.data(LayerModel::kLayerRole).isValid()) return {under};
  std::vector<QModelIndex> rows;
  for (int row = 0; row < filter_->rowCount(under); ++row)
    std::ranges::copy(layer_rows(filter_->index(row, 0, under)), std::back_inserter(rows));
  return rows;
}

LayerIndices LayerTree::layers_in(const QModelIndexList& rows) const {
  std::set<int> layers;
  for (const QModelIndex& row : rows)
    std::ranges::transform(layer_rows(row.siblingAtColumn(0)), std::inserter(layers, layers.end()), layer_of);
  return {layers.begin(), layers.end()};
}

void LayerTree::publish_selection() {
  if (syncing_) return;
  const QScopedValueRollback syncing(syncing_, true);
  session_.selection.select(layers_in(selectionModel()->selectedRows()));
}

void LayerTree::show_selection() {
  if (syncing_) return;
  const QScopedValueRollback syncing(syncing_, true);
  QItemSelection rows;
  for (const QModelIndex& row : layer_rows()) {
    if (std::ranges::binary_search(session_.selection.layers(), layer_of(row))) rows.select(row, row);
  }
  selectionModel()->select(rows, QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
  if (!rows.empty()) scrollTo(rows.front().topLeft());
}

// A tree's arrow keys only fold, which would leave the settings out of the keyboard's reach.
void LayerTree::keyPressEvent(QKeyEvent* event) {
  const QModelIndex current = currentIndex();
  const int step = event->key() == Qt::Key_Right ? 1 : event->key() == Qt::Key_Left ? -1 : 0;
  const bool unfolds = current.column() == 0 && filter_->hasChildren(current) && !isExpanded(current);
  const QModelIndex next = current.siblingAtColumn(current.column() + step);
  if (step == 0 || unfolds || !next.isValid()) return QTreeView::keyPressEvent(event);
  selectionModel()->setCurrentIndex(next, QItemSelectionModel::NoUpdate);
}

void LayerTree::copy() const {
  LayerIndices layers;
  std::ranges::transform(layer_rows(), std::back_inserter(layers), layer_of);
  const LayerIndices& selected = session_.selection.layers();
  if (!selected.empty())
    std::erase_if(layers, [&](int layer) { return !std::ranges::binary_search(selected, layer); });
  QApplication::clipboard()->setText(
      qt(settings_table(session_.editor.config(), names_of(session_, layers))));
}

void LayerTree::paste() {
  if (!session_.sources.evaluator()) return;
  const std::vector<QModelIndex> rows = layer_rows();
  LayerIndices downward;
  std::ranges::transform(std::ranges::find(rows, currentIndex().siblingAtColumn(0)), rows.end(),
                         std::back_inserter(downward), layer_of);
  session_.messages.attempt([&] {
    const ModelInfo& model = session_.sources.evaluator()->subject().info();
    const Config pasted = with_pasted(
        session_.editor.config(), model.layer_names(), QApplication::clipboard()->text().toStdString(),
        {names_of(session_, session_.selection.layers()), names_of(session_, downward),
         LayerModel::field_in(currentIndex().column())});
    check_faults(pasted, model);
    session_.editor.change(pasted, "paste");
  });
}

void LayerTree::resizeEvent(QResizeEvent* event) {
  QTreeView::resizeEvent(event);
  fit_columns();
}

// A column has room for a usual entry, so that it holds still while the counts grow, and widens for a longer
// one.
void LayerTree::fit_columns() {
  QStringList samples{"Defaults, totals_", "M×K×N",         "100.0%",     "block-accurate", "2.5e-10",
                      "0.25σ = 0.125",     "0.25σ = 0.125", "Block",      "999,999",        "999,999",
                      "Corrected",         "Replaced",      "Recomputed", "Overhead"};
  for (const Layer& layer : session_.sources.layers())
    samples[LayerModel::sizes] =
        std::ranges::max(samples[LayerModel::sizes], qt(size_text(layer.sizes())), {}, &QString::size);
  std::vector<QModelIndex> rows = layer_rows();
  rows.push_back(filter_->index(0, 0));  // The totals.
  for (const QModelIndex& row : rows) {
    for (int column = LayerModel::work; column < LayerModel::columns; ++column)
      samples[column] = std::ranges::max(samples[column], row.siblingAtColumn(column).data().toString(), {},
                                         &QString::size);
  }

  const auto [shows_replaced, shows_recomputed] =
      counts_to_show(session_.measurements.results().current.tally);
  setColumnHidden(LayerModel::replaced, !shows_replaced);
  setColumnHidden(LayerModel::recomputed, !shows_recomputed);
  int spare = viewport()->width();
  for (int column = LayerModel::columns - 1; column >= 0; --column) {
    if (isColumnHidden(column)) continue;
    const bool may_be_bold = column == LayerModel::name || LayerModel::field_in(column);
    const int width =
        QFontMetrics(may_be_bold ? bold(font()) : font()).horizontalAdvance(samples[column]) + 9;
    setColumnWidth(column, column == LayerModel::name ? std::max(width, spare) : width);
    spare -= width;
  }
}

LayerPane make_layer_pane(Session& session) {
  auto* tree = new LayerTree(session);
  auto* filter = new QLineEdit;
  filter->setObjectName("filter");
  filter->setAccessibleName("Filter the layers");
  filter->setPlaceholderText("Filter by name, operator or shape");
  filter->setToolTip("Such as: layer2 convolution 64x576");
  filter->setClearButtonEnabled(true);
  auto* folded = new QCheckBox("Fold by module");
  folded->setObjectName("folded");
  folded->setChecked(true);
  folded->setToolTip("Unfold to sort all layers against each other");
  QObject::connect(filter, &QLineEdit::textChanged, tree, &LayerTree::set_filter);
  auto* by_role = new QCheckBox("Group by role");
  by_role->setObjectName("by_role");
  by_role->setToolTip(
      "A row for each job in the repeated blocks, such as mlp.down_proj. An edit sets all its layers");
  const auto fold = [=] {
    using Folding = LayerModel::Folding;
    folded->setEnabled(!by_role->isChecked());
    tree->set_folding(by_role->isChecked()  ? Folding::by_role
                      : folded->isChecked() ? Folding::by_module
                                            : Folding::none);
  };
  for (QCheckBox* box : {folded, by_role}) QObject::connect(box, &QCheckBox::toggled, tree, fold);
  QWidget* top = stacked(QBoxLayout::LeftToRight, {{filter, 2}, {folded, 0}, {by_role, 0}, {new QWidget, 2}});
  return {stacked(QBoxLayout::TopToBottom, {{top, 0}, {tree, 1}}), filter};
}

}  // namespace abft
