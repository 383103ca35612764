#include "ui/layers/layer_model.h"

#include <QGuiApplication>
#include <QPalette>

#include "engine/common/text.h"
#include "ui/text.h"

namespace abft {
namespace {

bool is_setting(int column) { return column >= LayerModel::method && column <= LayerModel::block; }
Field field_in(int column) { return kFields.at(column - LayerModel::method); }
QColor faded() { return QGuiApplication::palette().color(QPalette::Disabled, QPalette::Text); }

}  // namespace

LayerModel::LayerModel(Session& session, QObject* parent) : QAbstractTableModel(parent), session_(session) {
  connect(&session, &Session::about_to_open, this, &LayerModel::beginResetModel);
  connect(&session, &Session::opened, this, [this] {
    largest_work_ = std::ranges::max(session_.layers(), {}, &Layer::multiply_adds).multiply_adds();
    endResetModel();
  });
  connect(&session, &Session::config_changed, this, [this] { refresh(method, block); });
  connect(&session, &Session::results_changed, this, [this] { refresh(flips, overhead); });
}

void LayerModel::refresh(Column first, Column last) {
  Q_EMIT dataChanged(index(0, first), index(rowCount() - 1, last));
}

int LayerModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : 1 + static_cast<int>(session_.layers().size());
}

int LayerModel::columnCount(const QModelIndex& parent) const { return parent.isValid() ? 0 : columns; }

Qt::ItemFlags LayerModel::flags(const QModelIndex& index) const {
  return QAbstractTableModel::flags(index) |
         (is_setting(index.column()) ? Qt::ItemIsEditable : Qt::NoItemFlags);
}

QVariant LayerModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const int column = index.column();
  if (role == Qt::TextAlignmentRole)
    return (Qt::AlignVCenter | (column == name || column == method ? Qt::AlignLeft : Qt::AlignRight)).toInt();
  if (role == Qt::BackgroundRole && index.row() == 0)
    return QGuiApplication::palette().color(QPalette::Window);
  return is_setting(column) ? setting(index, role)
         : column < method  ? description(index, role)
                            : count(index, role);
}

QVariant LayerModel::description(const QModelIndex& index, int role) const {
  if (index.row() == 0) {
    if (role == Qt::FontRole) return bold({});
    return role == Qt::DisplayRole && index.column() == name ? "Defaults, totals" : QVariant();
  }
  const Layer& layer = session_.layers()[index.row() - 1];
  if (role == kShareRole && index.column() == work) return layer.multiply_adds() / largest_work_;
  if (role == Qt::ToolTipRole) {
    return plain_tooltip(qt(layer.name + '\n' + layer.kind + ", " + grouped_text(layer.shape.gemms) +
                            " GEMM(s) of " + size_text(layer.sizes()) + " per image"));
  }
  if (role != Qt::DisplayRole) return {};
  if (index.column() == work)
    return qt(percent_text(layer.multiply_adds() / session_.study()->subject().info().multiply_adds(), 1));
  return qt(index.column() == name ? printable(layer.name) : size_text(layer.sizes()));
}

QVariant LayerModel::setting(const QModelIndex& index, int role) const {
  const Field field = field_in(index.column());
  const auto settings = [&] { return session_.settings_of(targets_of(index.row())); };
  const bool own =
      index.row() > 0 && session_.config().overrides(session_.layers()[index.row() - 1].name, field);
  if (role == Qt::DisplayRole || role == Qt::EditRole) return setting_text(settings(), field);
  if (role == Qt::ForegroundRole && !applies(field, settings().method)) return faded();
  if (role == Qt::FontRole && (own || index.row() == 0)) return bold({});
  if (role == Qt::BackgroundRole && own) return QColor(240, 200, 60, 80);
  if (role == Qt::ToolTipRole)
    return own ? "This layer's own. Clear it to follow the defaults." : "Double-click to edit.";
  return {};
}

QVariant LayerModel::count(const QModelIndex& index, int role) const {
  const Result& result = session_.results().current;
  if (role == Qt::ForegroundRole && session_.current_is_stale()) return faded();
  if (role != Qt::DisplayRole || result.images == 0) return {};
  const LayerResult layer =
      index.row() == 0 ? LayerResult{result.tally, result.cost} : result.layers[index.row() - 1];
  if (index.column() == overhead) return qt(percent_text(layer.cost.overhead(), 1));
  const Count value =
      std::array{layer.tally.flips, layer.tally.alarms, layer.tally.corrected, layer.tally.zeroed}.at(
          index.column() - flips);
  constexpr Count kWidest = 9'999'999;
  return qt(value > kWidest ? rounded_text(static_cast<double>(value)) : grouped_text(value));
}

QVariant LayerModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal || (role != Qt::DisplayRole && role != Qt::ToolTipRole)) return {};
  if (is_setting(section))
    return role == Qt::DisplayRole ? title_of(field_in(section)) : help_for(field_in(section));
  static const std::map<int, std::pair<QString, QString>> kHeaders{
      {name, {"Layer", "Select layers to edit them together. The first row holds the defaults."}},
      {sizes, {"M×K×N", "The layer computes Y[M×N] = W[M×K] · X[K×N]."}},
      {work, {"Work", "Its share of the model's multiply-adds."}},
      {flips, {"Flips", "Bits flipped, over the images so far."}},
      {alarms, {"Alarms", "GEMMs whose MSD exceeded T1."}},
      {corrected, {"Corrected", "Outputs rebuilt from a checksum."}},
      {zeroed, {"Zeroed", "Suspect outputs that could not be corrected, and were set to 0."}},
      {overhead, {"Overhead", "The checks' arithmetic, as a share of this layer's own."}}};
  return role == Qt::DisplayRole ? kHeaders.at(section).first : kHeaders.at(section).second;
}

bool LayerModel::setData(const QModelIndex& index, const QVariant& value, int role) {
  if (role != Qt::EditRole || !is_setting(index.column()) || value == data(index, role)) return false;
  session_.edit(targets_of(index.row()), field_in(index.column()), value.toString());
  return true;
}

}  // namespace abft
