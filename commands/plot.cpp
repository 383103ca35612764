#include "commands/plot.h"

#include <fmt/format.h>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/config/values.h"
#include "engine/figure/answer_charts.h"
#include "engine/results/printed_results.h"

namespace abft {
namespace {

constexpr auto kQuantityNames = std::to_array<std::string_view>({"drop", "accuracy", "sdc-rate", "overhead"});

Quantity parse_quantity(std::string_view text) {
  if (lower_case(trim(text)) == "perplexity") return Quantity::quality;
  return parse_name<Quantity>(text, kQuantityNames, "a figure to show");
}

double parse_within(std::string_view text, chart::Range range, const std::string& what) {
  const std::optional<double> number = to_number(trim(text));
  if (number && *number >= range.low && *number <= range.high) return *number;
  throw InputError(
      fmt::format("{} does not fit. Give {} from {} to {}.", in_quotes(text), what, range.low, range.high));
}

double parse_width(std::string_view text) {
  for (const chart::ColumnWidth& width : chart::kColumnWidths) {
    if (lower_case(trim(text)) == width.name) return width.millimetres;
  }
  return parse_within(text, chart::Layout::kWidths, "single, double, slide, or millimetres");
}

std::vector<Run> runs_in(const Invocation& invocation) {
  const Options& options = invocation.options;
  std::vector<std::string> names;
  if (options.given("names"))
    names = options.list("names", "", +[](std::string_view name) { return std::string(trim(name)); });
  if (!names.empty() && names.size() != invocation.files.size())
    throw InputError(fmt::format("--names: has {} for {} file(s). Give one for each.", names.size(),
                                 invocation.files.size()));
  std::vector<Run> runs;
  for (std::size_t index = 0; index < invocation.files.size(); ++index) {
    std::vector<Run> own = read_runs(invocation.files[index]);
    own.front().is_shown = true;
    if (!names.empty()) own.front().name = names[index];
    // A study's pins may have been made on other views.
    const Over over = own.front().results.over;
    for (const Run& run : own) {
      if (run.is_shown && run.results.over == over) add_run(runs, run);
    }
  }
  return runs;
}

}  // namespace

chart::Layout layout_in(const Options& options) {
  chart::Layout layout;
  options.read("width", [&](const std::string& text) { layout.width = parse_width(text); });
  options.read("font-size", [&](const std::string& text) {
    layout.font_size = parse_within(text, chart::Layout::kFontSizes, "points");
  });
  return layout;
}

std::optional<Path> figure_path(const Options& options, Outputs& outputs) {
  std::optional<Path> path = output_path(options, "plot", outputs);
  if (path) chart::check_figure_name(*path);
  return path;
}

FigureOrder::FigureOrder(const Options& options, Path path)
    : path_(std::move(path)),
      quantities_(options.list("show", "accuracy,overhead", parse_quantity)),
      allowed_drop_(allowed_drop_in(options)),
      layout_(layout_in(options)) {
  chart::check_figure_name(path_);
  if (quantities_.size() > kMostPanels) throw InputError("--show: has more than 8 panels. Give fewer.");
}

void FigureOrder::write(std::span<const Run> runs) const {
  const Run& first = runs.front();
  for (const Run& run : runs) {
    if (run.results.over >= Over::thresholds)
      throw InputError(in_quotes(run.name) +
                       " was saved on a view that has no curves. Export that from the window.");
    if (run.results.over != first.results.over || run.has_absolute_axis != first.has_absolute_axis)
      throw InputError(in_quotes(first.name) + " and " + in_quotes(run.name) +
                       " vary different settings, and so share no axis. Plot them apart.");
  }
  std::vector<chart::Chart> panels;
  for (const Quantity quantity : quantities_) {
    const CurveView view{quantity, first.results.over,     allowed_drop_, Part::total,
                         false,    first.has_absolute_axis};
    panels.push_back(curve_chart(curves_of(runs, view, 1), view));
  }
  if (chart::data_of(panels.front()).empty())
    throw InputError("There is no point to plot. A log scale has no place for a BER or a setting of 0.");
  chart::write_figure(path_, panels, layout_);
}

void run_plot(const Invocation& invocation) {
  const Options& options = invocation.options;
  Outputs outputs = outputs_of(invocation);
  const std::optional<Path> path = output_path(options, "out", outputs);
  if (!path) throw InputError("--out: is missing. Give a name that ends in .pdf, .svg, .png or .csv.");
  const FigureOrder order(options, *path);
  const std::vector<chart::Chart> answers =
      answer_charts(std::vector<Path>(invocation.files.begin(), invocation.files.end()));
  answers.empty() ? order.write(runs_in(invocation))
                  : chart::write_figure(*path, answers, layout_in(options));
  if (invocation.json) return invocation.emit({{"figure", path->string()}});
  fmt::print("The figure is in {}.\n", printable(path->string()));
}

}  // namespace abft
