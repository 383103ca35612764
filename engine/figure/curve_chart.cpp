#include "engine/figure/curve_chart.h"

#include "engine/common/revision.h"
#include "engine/measures/figure_text.h"
#include "engine/results/ranking.h"

namespace abft {
namespace {

using chart::Chart;
using chart::Dashes;
using chart::Purpose;

Role role_of(Quantity quantity) { return kPlottedRoles.at(static_cast<std::size_t>(quantity)); }

std::string x_title(const CurveView& view) {
  constexpr std::array kTitles{"Bit error rate", "T1 of all layers", "T2 of all layers",
                               "Block size of all layers"};
  const bool in_sigma = (view.over == Over::t1 || view.over == Over::t2) && !view.has_absolute_axis;
  return kTitles.at(static_cast<std::size_t>(view.over)) + std::string(in_sigma ? " (σ)" : "");
}

std::string y_title(const CurveView& view, const TaskInfo& task) {
  if (view.quantity != Quantity::overhead) return plotted_title(task[role_of(view.quantity)]);
  return overhead_title(view.part) + (view.is_relative ? " (% of accurate's)" : " (%)");
}

// Drops and overheads span decades. On a log scale one point of accuracy is as tall as the fall to chance,
// and a dear method does not flatten the cheap ones.
void fit_scales(Chart& chart, const CurveView& view, const TaskInfo& task) {
  chart::Range across{INFINITY, 0};
  chart::Range above_zero{INFINITY, 0};
  bool has_zero = false;
  for (const chart::Series& series : chart.series) {
    for (const chart::Point& point : series.points) {
      across.include(point.x);
      if (point.y > 0) above_zero.include(point.y);
      has_zero |= point.y <= 0;
    }
  }
  chart.x.range = across.padded(1.4, {1e-11, 1e-5});
  const double top = above_zero.high > 0 ? std::max(above_zero.high, 1.0) : 100;
  const double lowest_decade = std::pow(10, std::floor(std::log10(std::clamp(above_zero.low, 1e-12, 1.0))));
  chart.y.is_logarithmic = chart.y.has_floor = view.quantity != Quantity::quality && !view.is_relative;
  // The tolerable BER is interpolated from a tenth of the allowed drop on, and so lies on the drawn line.
  if (view.quantity == Quantity::drop) chart.y.range = {10 * view.allowed_drop, 130};
  if (view.quantity == Quantity::quality) chart.y.range = {0, 110};
  // A ruined model's perplexity lies dozens of decades up, and would flatten all others.
  if (view.quantity == Quantity::quality && task.has_perplexity() && above_zero.high > 0) {
    chart.y.is_logarithmic = true;
    chart.y.range = {above_zero.low / 1.2,
                     std::clamp(1.2 * above_zero.high, 2 * above_zero.low, 100 * above_zero.low)};
  }
  if (view.quantity == Quantity::sdc_rate) chart.y.range = {std::min(lowest_decade, 0.1), 130};
  if (view.quantity == Quantity::overhead)
    chart.y.range = view.is_relative
                        ? chart::Range{0, 1.12 * top}
                        : chart::Range{std::clamp(lowest_decade, 1e-3, has_zero ? 0.1 : 1.0), 1.5 * top};
}

// Unset where the curves do not share one, as those of different models.
const Measures* common_clean(std::span<const NamedCurve> curves) {
  constexpr double kSame = 0.02;  // Curves that have run different numbers of samples differ a little.
  const CurvePoint* surest = nullptr;
  for (const NamedCurve& named : curves) {
    if (named.curve->points.empty()) continue;
    const CurvePoint& own = *std::ranges::max_element(named.curve->points, {}, &CurvePoint::samples);
    if (own.samples == 0) continue;
    const auto level_of = [](const Measures& measures) {
      const double value = measures[Role::clean_quality].value;
      return measures.task->has_perplexity() ? std::log(value) / 25 : value;
    };
    if (surest && std::abs(level_of(own.measures) - level_of(surest->measures)) > kSame) return nullptr;
    if (!surest || own.samples > surest->samples) surest = &own;
  }
  return surest ? &surest->measures : nullptr;
}

void add_target(Chart& chart, std::span<const NamedCurve> curves, const CurveView& view,
                const TaskInfo& task) {
  if (view.quantity == Quantity::drop) {
    chart.guides.push_back(
        {.at = 100 * view.allowed_drop, .text = "allowed: " + points_text(task, view.allowed_drop)});
    for (const NamedCurve& named : view.over == Over::ber ? curves : std::span<const NamedCurve>()) {
      const double ber = tolerance_on(*named.curve, view.allowed_drop).value_or(Tolerance()).ber.value;
      if (!std::isnormal(ber)) continue;
      chart.series.push_back(
          {"",
           {named.style.colour, chart::Marker::disc, Dashes::solid, 9, named.style.opacity},
           chart::Form::points,
           {{ber, 100 * view.allowed_drop}},
           Purpose::drawing});
    }
  }
  const Measures* measures = view.quantity == Quantity::quality ? common_clean(curves) : nullptr;
  if (!measures) return;
  const double clean = (*measures)[Role::clean_quality].value;
  const std::string beside =
      measures->format_changes_quality()
          ? " (fp32 " + quality_text(task, (*measures)[Role::fp32_quality].value, 1) + ')'
          : "";
  chart.guides.push_back({.at = plotted_factor(task[Role::quality]) * clean,
                          .text = "clean " + quality_text(task, clean, 1) + beside,
                          .style = {.dashes = Dashes::dotted},
                          .labels_start = false});
  chart.guides.push_back(
      {.at = task.has_perplexity() ? clean * (1 + view.allowed_drop) : 100 * (clean - view.allowed_drop)});
}

}  // namespace

std::string overhead_title(Part part) {
  return part == Part::total ? "Overhead" : "Overhead: " + name_of(part);
}

chart::Style style_of(std::optional<Method> method) {
  if (!method) return {chart::kPink, chart::Marker::star};
  return {info_of(*method).colour,
          static_cast<chart::Marker>(static_cast<int>(*method) % static_cast<int>(chart::Marker::star))};
}

chart::Style style_of_run(std::size_t place) {
  constexpr std::array kDashes{Dashes::dotted, Dashes::dashed, Dashes::dash_dot, Dashes::dash_dot_dot};
  chart::Style style = chart::numbered_style(place + 4);
  if (place == 0) style.colour.reset();
  style.dashes = kDashes.at(place % kDashes.size());
  return style;
}

std::string label_of(const Run& run) {
  return run.name +
         (run.revision == kEngineRevision ? "" : " (engine revision " + std::to_string(run.revision) + ')');
}

std::vector<NamedCurve> curves_of(std::span<const Run> runs, const CurveView& view, std::size_t solid) {
  std::vector<NamedCurve> curves;
  for (std::size_t place = 0; place < runs.size(); ++place) {
    const Run& run = runs[place];
    if (!run.is_shown || run.results.over != view.over || run.has_absolute_axis != view.has_absolute_axis)
      continue;
    const std::span<const Curve> own = run.own_curves();
    const bool has_variants =
        std::ranges::any_of(own, [](const Curve& curve) { return !curve.variant.empty(); });
    const bool stands_alone =
        runs.size() == 1 && solid > 0 && run.is_printed && run.revision == kEngineRevision;
    for (std::size_t index = 0; const Curve& curve : own) {
      chart::Style style = has_variants ? chart::numbered_style(index++) : style_of(curve.method);
      if (place >= solid) {
        const chart::Style of_run = style_of_run(place - solid);
        if (own.size() == 1) style = of_run;
        style.dashes = of_run.dashes;
      }
      curves.push_back(
          {stands_alone ? curve.name() : label_of(run) + (own.size() > 1 ? ": " + curve.name() : ""), style,
           &curve, run.results.curves});
    }
  }
  return curves;
}

std::optional<chart::Point> plotted(const CurvePoint& point, std::span<const Curve> siblings,
                                    const CurveView& view) {
  if (point.samples == 0 || point.x <= 0) return std::nullopt;
  Estimate estimate =
      view.quantity == Quantity::overhead ? point.overhead : point.measures[role_of(view.quantity)];
  if (view.quantity == Quantity::overhead && (view.is_relative || view.part != Part::total)) {
    const auto accurate = std::ranges::find(siblings, Method::accurate, &Curve::method);
    const CurvePoint* twin = accurate == siblings.end() ? nullptr : accurate->at(point.x);
    const std::optional<double> share = !view.is_relative ? overhead_of(point.cost, view.part)
                                        : twin ? relative_overhead(point.cost, twin->cost, view.part)
                                               : std::nullopt;
    if (!share || point.cost.gemm_operations == 0) return std::nullopt;
    estimate = Estimate::without_interval(*share);
  }
  const double factor = view.quantity == Quantity::overhead
                            ? 100
                            : plotted_factor((*point.measures.task)[role_of(view.quantity)]);
  return chart::Point{point.x, factor * estimate.value, factor * estimate.low, factor * estimate.high};
}

Chart curve_chart(std::span<const NamedCurve> curves, const CurveView& view) {
  Chart chart{.x = {.title = x_title(view), .is_logarithmic = true}};
  const TaskInfo* task = &default_task();
  for (const NamedCurve& named : curves) {
    chart::Series& series = chart.series.emplace_back(named.name, named.style);
    for (const CurvePoint& point : named.curve->points) {
      const std::optional<chart::Point> place = plotted(point, named.siblings, view);
      if (!place) continue;
      series.points.push_back(*place);
      task = point.measures.task;
    }
  }
  chart.y.title = y_title(view, *task);
  fit_scales(chart, view, *task);
  add_target(chart, curves, view, *task);
  return chart;
}

}  // namespace abft
