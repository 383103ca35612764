#pragma once

#include "ui/plots/plot.h"

// Provides the base class of the plots that go along the layers.
namespace abft {

// A plot with the layers along x, in the order in which they run. It marks the selection, and a click changes
// it.
class LayerPlot : public Plot {
  Q_OBJECT

 protected:
  LayerPlot(Session& session, const QString& name, const QString& accessible_name);

  // Gets a chart with its x scale, while a model is open.
  virtual void describe_layers(chart::Chart& chart) = 0;

  // Adds a series for each shown run that has figures for layers of the same names. NaN stands for none.
  void add_runs(chart::Chart& chart,
                const std::function<double(const Run&, std::size_t layer)>& figure_of) const;

 private:
  chart::Chart describe() final;
  void select_at(const QMouseEvent& event);
};

}  // namespace abft
