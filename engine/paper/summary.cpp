#include "engine/paper/summary.h"

#include <cmath>

#include "engine/common/text.h"
#include "engine/paper/experiments.h"

namespace abft {
namespace {

std::string claim_for(Method method) {
  if (method == Method::approx) return "10× and 43.39%";
  return method == Method::block_approx ? "10× and 67.83%" : "";
}

}  // namespace

std::vector<Finding> findings_of(Sweeper& sweeper, bool beyond_the_bers) {
  const double accurate =
      tolerance_of(sweeper.drops(sweeper.untuned(Method::accurate), beyond_the_bers)).ber.value;
  std::vector<Finding> findings;
  for (const auto& [method, series] : method_series(sweeper)) {
    Finding finding{sweeper.format(), series.name, method,
                    tolerance_of(sweeper.drops(series, beyond_the_bers))};
    if (const double gain = finding.tolerance.ber.value / accurate; std::isnormal(gain))
      finding.tolerance_gain = gain;
    const auto points = static_cast<double>(sweeper.bers().size());
    for (const double ber : sweeper.bers()) {
      const OrderedJson row = sweeper.row(series, ber);
      finding.saving += (1 - row["relative_total"].get<double>()) / points;
      finding.multiplication_saving += (1 - row["relative_multiplications"].get<double>()) / points;
    }
    findings.push_back(finding);
  }
  return findings;
}

std::vector<std::vector<std::string>> summary_table(std::span<const Finding> findings) {
  std::vector<std::vector<std::string>> table{{"Format", "Method", "Tolerable BER (95% interval)",
                                               "Against accurate", "Operations saved",
                                               "Multiplications saved", "The paper"}};
  for (const Finding& finding : findings) {
    const double gain = finding.tolerance_gain.value_or(0);
    const std::string times = gain < 10 ? rounded_text(gain, 2) : grouped_text(std::llround(gain));
    const auto saved = [&](double saving) {
      return finding.method > Method::accurate ? percent_text(saving, 1) : "";
    };
    table.push_back({finding.format, finding.series, finding.tolerance.text(), gain > 0 ? times + "×" : "",
                     saved(finding.saving), saved(finding.multiplication_saving), claim_for(finding.method)});
  }
  return table;
}

std::vector<OrderedJson> summary_rows(std::span<const Finding> findings) {
  const auto known = [](double value) { return std::isnormal(value) ? OrderedJson(value) : OrderedJson(); };
  std::vector<OrderedJson> rows;
  for (const Finding& finding : findings) {
    const Tolerance& tolerance = finding.tolerance;
    rows.push_back({{"format", finding.format},
                    {"series", finding.series},
                    {"tolerable_ber", known(tolerance.ber.value)},
                    {"tolerable_ber_low", known(tolerance.ber.low)},
                    {"tolerable_ber_high", known(tolerance.ber.high)},
                    {"tolerable_ber_text", tolerance.text()},
                    {"tolerable_ber_gain", known(finding.tolerance_gain.value_or(0))},
                    {"saving", finding.saving},
                    {"multiplication_saving", finding.multiplication_saving}});
  }
  return rows;
}

}  // namespace abft
