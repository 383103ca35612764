#include "ui/layers/layer_filter.h"

#include "engine/common/text.h"
#include "ui/text.h"

namespace abft {
namespace {

bool is_defaults(const QModelIndex& index) { return index.row() == 0 && !index.parent().isValid(); }

}  // namespace

LayerFilter::LayerFilter(const Session& session, LayerModel& source, QObject* parent)
    : QSortFilterProxyModel(parent), session_(session) {
  setRecursiveFilteringEnabled(true);
  QSortFilterProxyModel::setSourceModel(&source);
}

void LayerFilter::set_words(const QString& text) {
  words_ = QString(text).replace("×", "x").split(' ', Qt::SkipEmptyParts);
  invalidateRowsFilter();
}

bool LayerFilter::filterAcceptsRow(int row, const QModelIndex& parent) const {
  const QModelIndex index = sourceModel()->index(row, 0, parent);
  if (words_.empty() || is_defaults(index)) return true;
  const QVariant number = index.data(LayerModel::kLayerRole);
  if (!number.isValid()) return false;
  const Layer& layer = session_.sources.layers()[number.toInt()];
  const QString text = qt(layer.name + ' ' + layer.kind + ' ' + size_text(layer.sizes())).replace("×", "x");
  return std::ranges::all_of(words_,
                             [&](const QString& word) { return text.contains(word, Qt::CaseInsensitive); });
}

bool LayerFilter::lessThan(const QModelIndex& left, const QModelIndex& right) const {
  if (is_defaults(left) || is_defaults(right))
    return is_defaults(sortOrder() == Qt::AscendingOrder ? left : right);
  return left.data(LayerModel::kSortRole).toDouble() < right.data(LayerModel::kSortRole).toDouble();
}

}  // namespace abft
