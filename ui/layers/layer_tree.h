#pragma once

#include <QTreeView>

#include "ui/layers/layer_filter.h"

namespace abft {

// Shows and sets the session's selection. A module's row stands for those of its layers that pass the filter.
class LayerTree : public QTreeView {
  Q_OBJECT

 public:
  explicit LayerTree(Session& session);

  void set_folding(LayerModel::Folding folding);
  void set_filter(const QString& text);

 protected:
  void resizeEvent(QResizeEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  std::vector<QModelIndex> layer_rows(const QModelIndex& under = {}) const;  // In the order on screen.
  LayerIndices layers_in(const QModelIndexList& rows) const;
  void publish_selection();
  void show_selection();
  void unfold();
  void copy() const;
  void paste();
  void fit_columns();

  Session& session_;
  LayerModel* source_;
  LayerFilter* filter_;
  bool is_by_role_ = false;
  bool syncing_ = false;
};

// The tree under its filter.
struct LayerPane {
  QWidget* widget;
  QWidget* filter;
};

LayerPane make_layer_pane(Session& session);

}  // namespace abft
