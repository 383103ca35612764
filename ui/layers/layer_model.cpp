#include "ui/layers/layer_model.h"

#include <QGuiApplication>
#include <QPalette>
#include <numeric>

#include "engine/common/text.h"
#include "engine/config/values.h"
#include "engine/model/blocks.h"
#include "ui/text.h"

namespace abft {
namespace {

QColor faded() { return QGuiApplication::palette().color(QPalette::Disabled, QPalette::Text); }

QVariant own_setting() { return QColor(240, 200, 60, 80); }

double count_in(const LayerResult& counts, int column) {
  if (column == LayerModel::overhead) return counts.cost.overhead();
  const Tally& tally = counts.tally;
  return static_cast<double>(
      std::array{tally.flips, tally.alarms, tally.corrected, replaced_in(tally), tally.recomputed}.at(
          column - LayerModel::flips));
}

}  // namespace

LayerModel::LayerModel(Session& session, QObject* parent) : QAbstractItemModel(parent), session_(session) {
  build();
  connect(&session.sources, &Sources::about_to_open, this, &LayerModel::beginResetModel);
  connect(&session.sources, &Sources::opened, this, [this] {
    build();
    endResetModel();
  });
  connect(&session.editor, &ConfigEditor::changed, this, [this] {
    take_settings();
    announce(name, block);
  });
  connect(&session.measurements, &Measurements::changed, this, [this] {
    take_results();
    announce(t1, overhead);
  });
}

std::optional<Field> LayerModel::field_in(int column) {
  return column >= method && column <= block ? std::optional(kFields.at(column - method)) : std::nullopt;
}

void LayerModel::set_folding(Folding folding) {
  beginResetModel();
  folding_ = folding;
  build();
  endResetModel();
}

void LayerModel::build() {
  nodes_ = {{.layers = LayerIndices(session_.sources.layers().size()), .children = {1}},
            {"Defaults, totals"}};
  std::iota(nodes_[0].layers.begin(), nodes_[0].layers.end(), 0);
  folding_ == Folding::by_role ? add_roles() : add_children(0, 0);
  for (Node& node : nodes_) {
    for (const int layer : node.layers) node.work += session_.sources.layers()[layer].multiply_adds();
  }
  take_settings();
  take_results();
}

std::size_t LayerModel::add_node(std::size_t parent, Node node) {
  node.parent = parent;
  node.row = static_cast<int>(nodes_[parent].children.size());
  nodes_[parent].children.push_back(nodes_.size());
  nodes_.push_back(std::move(node));
  return nodes_.size() - 1;
}

void LayerModel::add_roles() {
  for (const LayerRole& role : roles_of(session_.sources.layers())) {
    const std::size_t group = add_node(0, {.label = printable(role.name), .layers = role.layers});
    for (const int layer : role.layers.size() > 1 ? role.layers : LayerIndices())
      add_node(group, {.label = printable(session_.sources.layers()[layer].name), .layers = {layer}});
  }
}

// `prefix` is the length of what the parent's layers' names share. A module with one layer gets no row of its
// own.
void LayerModel::add_children(std::size_t parent, std::size_t prefix) {
  const auto name_of_layer = [&](int layer) -> const std::string& {
    return session_.sources.layers()[layer].name;
  };
  std::map<std::string, std::size_t> modules;
  const std::size_t first = nodes_.size();
  for (const int layer : LayerIndices(nodes_[parent].layers)) {
    const std::size_t dot =
        folding_ == Folding::by_module ? name_of_layer(layer).find('.', prefix) : std::string::npos;
    const auto [entry, is_new] = modules.try_emplace(
        name_of_layer(layer).substr(0, dot == std::string::npos ? dot : dot + 1), nodes_.size());
    if (is_new) add_node(parent, {});
    nodes_[entry->second].layers.push_back(layer);
  }
  for (std::size_t child = first, end = nodes_.size(); child < end; ++child) {
    std::string_view shared = name_of_layer(nodes_[child].layers.front());
    for (const int layer : nodes_[child].layers)
      shared = {shared.begin(), std::ranges::mismatch(shared, name_of_layer(layer)).in1};
    const bool is_module = nodes_[child].layers.size() > 1;
    if (is_module) shared = shared.substr(0, shared.rfind('.'));
    nodes_[child].label = printable(shared.substr(prefix));
    if (is_module) add_children(child, shared.size() + 1);
  }
}

void LayerModel::take_settings() {
  settings_.clear();
  for (const int layer : nodes_[0].layers) settings_.push_back(session_.editor.settings_of({layer}));
}

void LayerModel::take_results() {
  const Result& result = session_.measurements.results().current;
  largest_ = {};
  for (Node& node : std::span(nodes_).subspan(2)) {
    node.counts = {};
    for (const int layer : result.samples > 0 ? node.layers : LayerIndices()) {
      node.counts.tally += result.layers[layer].tally;
      node.counts.cost += result.layers[layer].cost;
      node.counts.calibration = result.layers[layer].calibration;
    }
    if (node.layers.size() > 1) continue;
    largest_[work] = std::max(largest_[work], node.work);
    for (int column = flips; column < columns; ++column)
      largest_.at(column) = std::max(largest_.at(column), count_in(node.counts, column));
  }
  nodes_[1].counts = {result.tally, result.cost};
}

void LayerModel::announce(Column first, Column last) {
  for (const Node& node : nodes_) {
    if (node.children.empty()) continue;
    Q_EMIT dataChanged(createIndex(0, first, node.children.front()),
                       createIndex(static_cast<int>(node.children.size()) - 1, last, node.children.back()));
  }
}

QModelIndex LayerModel::index(int row, int column, const QModelIndex& parent) const {
  return hasIndex(row, column, parent) ? createIndex(row, column, nodes_[parent.internalId()].children[row])
                                       : QModelIndex();
}

QModelIndex LayerModel::parent(const QModelIndex& child) const {
  const std::size_t above = nodes_[child.internalId()].parent;
  return above == 0 ? QModelIndex() : createIndex(nodes_[above].row, 0, above);
}

int LayerModel::rowCount(const QModelIndex& parent) const {
  return parent.column() > 0 ? 0 : static_cast<int>(nodes_[parent.internalId()].children.size());
}

Qt::ItemFlags LayerModel::flags(const QModelIndex& index) const {
  return QAbstractItemModel::flags(index) | (field_in(index.column()) ? Qt::ItemIsEditable : Qt::NoItemFlags);
}

QVariant LayerModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const Node& node = nodes_[index.internalId()];
  const int column = index.column();
  if (role == kLayerRole) return node.layers.size() == 1 ? QVariant(node.layers.front()) : QVariant();
  if (role == kShareRole && node.layers.size() != 1) return {};
  if (role == Qt::TextAlignmentRole)
    return (Qt::AlignVCenter | (column == name || column == method ? Qt::AlignLeft : Qt::AlignRight)).toInt();
  if (node.layers.empty()) {
    if (role == Qt::BackgroundRole) return QGuiApplication::palette().color(QPalette::Window);
    if (role == Qt::FontRole && column < flips) return bold({});
  }
  if (const std::optional<Field> field = field_in(column)) return setting(node, *field, role);
  return column < method ? description(node, column, role) : count(node, column, role);
}

std::string LayerModel::settings_without_column(int layer) const {
  std::string lines;
  const auto own = session_.editor.config().layers.find(session_.sources.layers()[layer].name);
  if (own == session_.editor.config().layers.end()) return lines;
  for (const auto& [field, text] : own->second) {
    if (field > Field::block) lines += '\n' + info_of(field).title + ": " + text;
  }
  return lines;
}

QVariant LayerModel::description(const Node& node, int column, int role) const {
  if (node.layers.empty()) return role == Qt::DisplayRole && column == name ? qt(node.label) : QVariant();
  const Layer& layer = session_.sources.layers()[node.layers.front()];
  const bool is_module = node.layers.size() > 1;
  if (role == kShareRole && column == work) return node.work / largest_[work];
  if (role == kSortRole)
    return column == name                ? node.layers.front()
           : column == work || is_module ? node.work
                                         : node.work / layer.shape.gemms;
  if (role == Qt::BackgroundRole && column == name) {
    const auto has_more = [&](int one) { return !settings_without_column(one).empty(); };
    return std::ranges::any_of(node.layers, has_more) ? own_setting() : QVariant();
  }
  if (role == Qt::ToolTipRole && !is_module) {
    return plain_tooltip(qt(layer.name + '\n' + layer.kind + ", " + grouped_text(layer.shape.gemms) +
                            " GEMM(s) of " + size_text(layer.sizes()) + " per sample" +
                            settings_without_column(node.layers.front())));
  }
  if (role != Qt::DisplayRole) return {};
  if (column == work) return qt(percent_text(node.work / nodes_[0].work, 1));
  return qt(column == name ? node.label
            : is_module    ? std::to_string(node.layers.size()) + " layers"
                           : size_text(layer.sizes()));
}

QVariant LayerModel::setting(const Node& node, Field field, int role) const {
  const LayerSettings& settings =
      node.layers.empty() ? session_.editor.config().defaults : settings_[node.layers.front()];
  const auto is_own = [&](int layer) {
    return session_.editor.config().overrides(session_.sources.layers()[layer].name, field);
  };
  if (role == Qt::ForegroundRole) return applies(field, settings) ? QVariant() : faded();
  if (role == Qt::FontRole)
    return node.layers.size() == 1 && is_own(node.layers.front()) ? bold({}) : QVariant();
  if (role == Qt::BackgroundRole)
    return std::ranges::any_of(node.layers, is_own) ? own_setting() : QVariant();
  if (role == Qt::ToolTipRole) {
    return std::ranges::any_of(node.layers, is_own)
               ? "Set for this layer. Clear it, or press Delete, to follow the defaults."
               : "Double-click, or press F2, to edit it in all selected rows.";
  }
  if (role != Qt::DisplayRole && role != Qt::EditRole && role != kSortRole) return {};
  const std::string text = get(settings, field);
  if (std::ranges::any_of(node.layers, [&](int layer) { return get(settings_[layer], field) != text; }))
    return role == Qt::DisplayRole ? QVariant("mixed") : role == kSortRole ? QVariant(-1.0) : QVariant("");
  const double sigma = node.layers.size() == 1 ? node.counts.calibration.value_or(Calibration()).sigma : 0;
  if (role == kSortRole)
    return field == Field::method ? static_cast<double>(settings.method)
                                  : parse_threshold(text).absolute(sigma > 0 ? sigma : 1);
  if (role == Qt::EditRole || sigma == 0 || (field != Field::t1 && field != Field::t2))
    return setting_text(settings, field);
  const double absolute = parse_threshold(text).absolute(sigma);
  return qt(rounded_text(absolute / sigma) + "σ = " + rounded_text(absolute));
}

QVariant LayerModel::count(const Node& node, int column, int role) const {
  if (role == Qt::ForegroundRole && session_.measurements.current_is_stale()) return faded();
  const double value = count_in(node.counts, column);
  if (role == kSortRole) return value;
  if (role == kShareRole && value > 0) return value / largest_.at(column);
  if (role != Qt::DisplayRole || session_.measurements.results().current.samples == 0) return {};
  constexpr double kWidest = 999'999;
  return qt(column == overhead ? percent_text(value, 1)
            : value > kWidest  ? rounded_text(value)
                               : grouped_text(std::llround(value)));
}

QVariant LayerModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (role == Qt::TextAlignmentRole) return data(index(0, section), role);
  if (orientation != Qt::Horizontal || (role != Qt::DisplayRole && role != Qt::ToolTipRole)) return {};
  if (const std::optional<Field> field = field_in(section))
    return role == Qt::DisplayRole ? title_of(*field) : help_for(*field);
  static const std::map<int, std::pair<QString, QString>> kHeaders{
      {name, {"Layer", "Sorts in the order in which the layers run. The first row holds the defaults."}},
      {sizes, {"M×K×N", "The layer computes the matrix product, or GEMM, Y[M×N] = W[M×K] · X[K×N]."}},
      {work, {"Work", "Its share of the model's multiply-adds."}},
      {flips, {"Flips", "Bits flipped, over the samples so far."}},
      {alarms, {"Alarms", "GEMMs whose MSD, the deviation of the sum of Y from its checksum, exceeded T1."}},
      {corrected, {"Corrected", "Outputs rebuilt from a checksum."}},
      {replaced, {"Replaced", "Suspect outputs that could not be corrected, and were zeroed or clamped."}},
      {recomputed, {"Redone", "Outputs that were computed again."}},
      {overhead, {"Overhead", "The checks' arithmetic, as a share of this layer's own."}}};
  return role == Qt::DisplayRole ? kHeaders.at(section).first : kHeaders.at(section).second;
}

}  // namespace abft
