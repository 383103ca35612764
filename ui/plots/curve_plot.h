#pragma once

#include "engine/results/report.h"
#include "ui/plots/plot.h"

// Plots quality or overhead against the BER or a setting, with a curve for each method.
namespace abft {

struct SeriesStyle {
  QString name;
  QColor colour;
  QCPScatterStyle::ScatterShape shape;
};

SeriesStyle style_of(std::optional<Method> method);
SeriesStyle style_of(const Curve& curve);  // Its name also says where layers have settings of their own.

// Accuracy or overhead against BER, T1, T2 or block size, with a series for each method and a marker at the
// current settings.
class CurvePlot : public Plot {
  Q_OBJECT

 public:
  enum class Quantity : std::uint8_t { quality, overhead };

  CurvePlot(Session& session, Quantity quantity);

  void set_series_visible(std::optional<Method> method, bool visible);
  void show_overhead(Part part, bool relative);

 protected:
  // `siblings` were measured with it, and have the baseline of a relative overhead.
  QCPGraph* add_curve(const Curve& curve, std::span<const Curve> siblings, const SeriesStyle& style,
                      Qt::PenStyle dashes, bool stale);
  void add_clean_level(const Measures& measures);
  void fit_axes(std::vector<double> places);  // To those and to all series.

 private:
  void rebuild() override;
  std::optional<Estimate> percent_at(const CurvePoint& point, std::span<const Curve> siblings) const;
  void add_pins();
  void add_marker(double at);
  double current_x() const;  // 0 where the axis cannot show it.

  Quantity quantity_;
  Part part_ = Part::total;
  bool relative_ = false;
  std::set<std::optional<Method>> hidden_;
};

}  // namespace abft
