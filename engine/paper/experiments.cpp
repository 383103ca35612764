#include "engine/paper/experiments.h"

#include <numeric>

#include "engine/common/text.h"

namespace abft {
namespace {

const Columns kAccuracy{"accuracy", "Top-1 accuracy (%)"};
const Columns kOverhead{"relative_total", "Overhead (% of accurate's)"};

OrderedJson share(double part, double whole) { return whole > 0 ? OrderedJson(part / whole) : OrderedJson(); }

// The paper plots layers 1, 3, 8 and 12 of VGG19's 16 convolutions. These lie as deep in any model.
std::vector<std::string> sample_layers(const ModelInfo& model) {
  std::vector<std::string> names;
  const std::size_t layers = model.layers.size();
  for (const std::size_t place : {0, 2, 7, 11})
    names.push_back(model.layers[std::min(std::max(place * layers / 17, names.size()), layers - 1)].name);
  return names;
}

// The upper edge of its bin, or the last edge for all beyond.
double percentile(const std::vector<double>& counts, double share) {
  double left = share * std::reduce(counts.begin(), counts.end());
  int bin = 0;
  while (bin + 1 < Histogram::kFiniteBins && left > 0) left -= counts.at(bin++);
  return Histogram::lower_edge(bin);
}

Figure deviation_against_accuracy(Sweeper& sweeper) {
  Figure figure{1,
                "Deviation against accuracy",
                "Without protection. Each point is one BER, at the 95th percentile of a layer's deviations. "
                "1e12 also stands for all that is larger, or not finite.",
                {{kAccuracy.y, kAccuracy.y_title, "msd_95", "MSD"},
                 {kAccuracy.y, kAccuracy.y_title, "rcsd_95", "R/CSD"}},
                {},
                sample_layers(sweeper.model())};
  for (const double ber : sweeper.bers()) {
    const Json& point = sweeper.measure(sweeper.untuned(Method::none), ber, true);
    for (std::size_t layer = 0; layer < sweeper.model().layers.size(); ++layer) {
      OrderedJson row{{"format", sweeper.format()},
                      {"series", sweeper.model().layers[layer].name},
                      {"ber", ber},
                      {"accuracy", point.at("accuracy")}};
      for (const std::string kind : {"msd", "rcsd"}) {
        for (const int rank : {50, 95, 99})
          row[kind + '_' + std::to_string(rank)] = percentile(point.at(kind).at(layer), rank / 100.0);
      }
      figure.rows.push_back(row);
    }
  }
  return figure;
}

Figure distributions(Sweeper& sweeper) {
  const double ber = sweeper.bers()[sweeper.bers().size() / 3];
  Figure figure{2,
                "How deviations are distributed",
                "Without protection. The first rise is round-off. What is missing from 100% is over 1e12, or "
                "not finite.",
                {{"msd_share", "GEMMs at or under it (%)", "deviation", "MSD"},
                 {"rcsd_share", "Rows and columns at or under it (%)", "deviation", "R/CSD"}},
                {},
                sample_layers(sweeper.model())};
  figure.remarks = ' ' + sweeper.format() + " is at BER " + exact_text(ber) + '.';
  const Json& point = sweeper.measure(sweeper.untuned(Method::none), ber, true);
  for (std::size_t layer = 0; layer < sweeper.model().layers.size(); ++layer) {
    std::vector<double> msd = point.at("msd").at(layer);
    std::vector<double> rcsd = point.at("rcsd").at(layer);
    for (std::vector<double>* counts : {&msd, &rcsd})
      std::partial_sum(counts->begin(), counts->end(), counts->begin());
    for (int bin = 0; bin + 1 < Histogram::kFiniteBins; ++bin) {
      if (msd.at(bin) + rcsd.at(bin) == 0) continue;
      figure.rows.push_back({{"format", sweeper.format()},
                             {"series", sweeper.model().layers[layer].name},
                             {"ber", ber},
                             {"deviation", Histogram::lower_edge(bin + 1)},
                             {"msd_share", share(msd[bin], msd.back())},
                             {"rcsd_share", share(rcsd[bin], rcsd.back())}});
    }
  }
  return figure;
}

Figure unrecoverable_lines(Sweeper& sweeper) {
  Figure figure{
      3,
      "Rows and columns that accurate ABFT cannot recover",
      "Of the rows and columns that it finds faulty, those in a GEMM with several of both. Poisoned "
      "GEMMs, whose inputs were already ruined, are not searched and do not count.",
      {{"unrecoverable", "Unrecoverable (%)"}}};
  for (const double ber : sweeper.bers()) {
    const Json& point = sweeper.measure(sweeper.untuned(Method::accurate), ber);
    figure.rows.push_back(
        {{"format", sweeper.format()},
         {"series", "accurate"},
         {"ber", ber},
         {"faulty_lines", point.at("faulty_lines")},
         {"unrecoverable", share(point.at("uncorrectable_lines"), point.at("faulty_lines"))}});
  }
  return figure;
}

Figure compared(Figure figure, Sweeper& sweeper, const std::vector<Series>& all, std::size_t every = 1) {
  figure.charts.insert(figure.charts.begin(), {kAccuracy, kOverhead});
  for (const Series& series : all) {
    for (std::size_t index = 0; index < sweeper.bers().size(); index += every)
      figure.rows.push_back(sweeper.row(series, sweeper.bers()[index]));
  }
  return figure;
}

Figure methods(Sweeper& sweeper) {
  std::vector<Series> all;
  for (const auto& [method, series] : method_series(sweeper)) all.push_back(series);
  return compared({7,
                   "The four methods",
                   "Bands are 95% intervals. Overhead is counted in operations, not timed.",
                   {{"relative_multiplications", "Multiplications (% of accurate's)"}}},
                  sweeper, all);
}

// AED, then with AEL, then with AEC.
std::array<Series, 3> ablation_steps(const Sweeper& sweeper) {
  const Series whole = sweeper.best(Method::approx).with("AED + AEL + AEC", Field::uncorrectable, "zero");
  const Series located = whole.with("AED + AEL", Field::uncorrectable, "ignore");
  return {located.with("AED", Field::t2, "0"), located, whole};
}

Figure ablation(Sweeper& sweeper) {
  const auto [detected, located, whole] = ablation_steps(sweeper);
  return compared(
      {8, "Each approximation in turn",
       "Without blocks. AED raises T1, AEL raises T2, and AEC zeroes what cannot be corrected. The "
       "thresholds are those of approx, tuned if it was."},
      sweeper, {sweeper.untuned(Method::accurate), detected, located, whole});
}

Figure gains(Sweeper& sweeper) {
  Figure figure{
      9,
      "Recoveries skipped, and errors made correctable",
      "AED's alarms against those of accurate ABFT. Then how far AEL lowers the share of searched GEMMs "
      "that prove uncorrectable.",
      {{"skipped", "Recoveries skipped by AED (%)"}, {"made_correctable", "Made correctable by AEL (%)"}}};
  const auto [detected, located, whole] = ablation_steps(sweeper);
  const auto uncorrectable_share = [](const Json& point) {
    const double searched = point.at("alarms").get<double>() - point.at("poisoned").get<double>();
    return point.at("uncorrectable_tiles").get<double>() / std::max(searched, 1.0);
  };
  for (const double ber : sweeper.bers()) {
    const double alarms = sweeper.measure(sweeper.untuned(Method::accurate), ber).at("alarms");
    const Json& before = sweeper.measure(detected, ber);
    const double stuck = uncorrectable_share(before);
    figure.rows.push_back(
        {{"format", sweeper.format()},
         {"series", "approx"},
         {"ber", ber},
         {"skipped", share(alarms - before.at("alarms").get<double>(), alarms)},
         {"made_correctable", share(stuck - uncorrectable_share(sweeper.measure(located, ber)), stuck)}});
  }
  return figure;
}

Figure fixed_against_tuned(int number, Sweeper& sweeper) {
  const bool blocks = number == 12;
  const Field field = blocks ? Field::block : number == 10 ? Field::t1 : Field::t2;
  const std::string name = blocks ? "block" : number == 10 ? "T1" : "T2";
  std::vector<Series> all{sweeper.best(blocks ? Method::block_approx : Method::approx)};
  for (const int value : blocks ? std::array{16, 32, 64} : std::array{1, 16, 256}) {
    all.push_back(all.front().with(name + ' ' + std::to_string(value) + (blocks ? "" : "σ"), field,
                                   std::to_string(value) + (blocks ? "" : "sigma")));
  }
  return compared({number, "A fixed " + name + (blocks ? " size" : ""),
                   "One value for all layers, with the other settings as in the first series."},
                  sweeper, all, sweeper.bers().size() > 4 ? 2 : 1);
}

}  // namespace

std::vector<std::pair<Method, Series>> method_series(const Sweeper& sweeper) {
  std::vector<std::pair<Method, Series>> all;
  for (const Method method : kPaperMethods) {
    all.emplace_back(method, sweeper.untuned(method));
    if (sweeper.tuned.contains(method)) all.emplace_back(method, sweeper.tuned.at(method));
  }
  return all;
}

Figure run_experiment(int number, Sweeper& sweeper) {
  static const std::map<int, Figure (*)(Sweeper&)> kExperiments{{1, deviation_against_accuracy},
                                                                {2, distributions},
                                                                {3, unrecoverable_lines},
                                                                {7, methods},
                                                                {8, ablation},
                                                                {9, gains}};
  return kExperiments.contains(number) ? kExperiments.at(number)(sweeper)
                                       : fixed_against_tuned(number, sweeper);
}

}  // namespace abft
