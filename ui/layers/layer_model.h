#pragma once

#include <QAbstractItemModel>

#include "ui/session/session.h"

// Presents the layers' settings and counts to Qt's views.
namespace abft {

// The first row holds the defaults and the totals. The others are layers, flat or folded by module or role.
class LayerModel : public QAbstractItemModel {
  Q_OBJECT

 public:
  enum Column : std::uint8_t {
    name,
    sizes,
    work,
    method,
    ber,
    t1,
    t2,
    block,
    flips,
    alarms,
    corrected,
    replaced,
    recomputed,
    overhead,
    columns
  };
  enum class Folding : std::uint8_t { none, by_module, by_role };
  static constexpr int kShareRole = Qt::UserRole;  // The length of the cell's bar, from 0 to 1.
  static constexpr int kSortRole = Qt::UserRole + 1;
  static constexpr int kLayerRole = Qt::UserRole + 2;  // Only on a layer's own row.

  LayerModel(Session& session, QObject* parent);

  static std::optional<Field> field_in(int column);
  void set_folding(Folding folding);

  QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
  QModelIndex parent(const QModelIndex& child) const override;
  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& /*parent*/ = {}) const override { return columns; }
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
  Qt::ItemFlags flags(const QModelIndex& index) const override;

 private:
  struct Node {
    std::string label;
    std::size_t parent = 0;
    int row = 0;
    LayerIndices layers;  // None for the defaults.
    std::vector<std::size_t> children;
    double work = 0;
    LayerResult counts;
  };

  void build();
  void add_children(std::size_t parent, std::size_t prefix);
  std::size_t add_node(std::size_t parent, Node node);
  void add_roles();
  void take_settings();
  void take_results();
  void announce(Column first, Column last);
  std::string settings_without_column(int layer) const;  // The layer's own, each on a new line.
  QVariant description(const Node& node, int column, int role) const;
  QVariant setting(const Node& node, Field field, int role) const;
  QVariant count(const Node& node, int column, int role) const;

  Session& session_;
  Folding folding_ = Folding::by_module;
  std::vector<Node> nodes_;                // The root, the defaults, and then the rest.
  std::vector<LayerSettings> settings_;    // By layer, as parsing them for each cell is slow.
  std::array<double, columns> largest_{};  // Among the layers, for the bars.
};

}  // namespace abft
