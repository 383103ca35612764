#pragma once

#include "engine/figure/chart.h"
#include "engine/results/report.h"
#include "engine/results/window_study.h"

// Describes the charts of a figure against BER, T1, T2 or block size, for the window and for `abft plot`.
namespace abft {

enum class Quantity : std::uint8_t { drop, quality, sdc_rate, overhead };

inline constexpr std::array kPlottedRoles{Role::drop, Role::quality, Role::sdc_rate};  // The first three.

std::string overhead_title(Part part);

struct CurveView {
  Quantity quantity = Quantity::drop;
  Over over = Over::ber;
  double allowed_drop = kTolerableDrop;
  Part part = Part::total;
  bool is_relative = false;  // The overhead is a share of `accurate`'s.
  bool has_absolute_axis = false;
};

struct NamedCurve {
  std::string name;
  chart::Style style;
  const Curve* curve = nullptr;
  std::span<const Curve>
      siblings;  // They were measured with it, and have the baseline of a relative overhead.
};

// Markers differ too, for readers who cannot tell the colours apart.
chart::Style style_of(std::optional<Method> method);

// What sets the run at this place in a list apart from live curves and from the other runs.
chart::Style style_of_run(std::size_t place);
std::string label_of(const Run& run);  // It names an engine that is not this one.

// The curves of the runs that are shown and have this axis. The first `solid` of them keep their plain look.
std::vector<NamedCurve> curves_of(std::span<const Run> runs, const CurveView& view, std::size_t solid = 0);

// In percent. Unset where the point has no such figure yet.
std::optional<chart::Point> plotted(const CurvePoint& point, std::span<const Curve> siblings,
                                    const CurveView& view);

chart::Chart curve_chart(std::span<const NamedCurve> curves, const CurveView& view);

}  // namespace abft
