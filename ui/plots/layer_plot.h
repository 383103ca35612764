#pragma once

#include "ui/plots/plot.h"

// Provides the base class of the plots that go along the layers.
namespace abft {

// A plot with the layers along x, in the order in which they run. It marks the selection, and a click changes
// it.
class LayerPlot : public Plot {
  Q_OBJECT

 protected:
  LayerPlot(Session& session, const QString& name, const QString& y_title);

  virtual void draw_layers() = 0;
  QVariant value_at(const QCPAxis& axis, double coordinate) const override;
  QCPBars* add_bars(const QString& name, const QBrush& brush);

 private:
  void rebuild() final;
  void select_at(const QMouseEvent& event);
  int layer_at(double coordinate) const;
};

}  // namespace abft
