#pragma once

#include "engine/paper/figure.h"
#include "engine/paper/summary.h"
#include "engine/results/outputs.h"

// Repeats the ApproxABFT paper on any model, and writes a report.
namespace abft {

struct Paper;

enum class PaperTuning : std::uint8_t { once, each, never };

// Whatever is unset takes the usual size, or the quick one.
struct PaperJob {
  Path folder;
  Config
      config;  // Each layer's faults. The untuned methods take its defaults, and no layer's own protection.
  Selection selection;
  int threads = 0;
  bool quick = false;
  // Each for all layers in turn. Empty: once, with the config's own.
  std::vector<NumberFormat> formats{NumberFormat(), NumberFormat::fixed(8, 8)};
  std::vector<double>
      bers;  // Empty: three decades from about one flip in a sample, and on until each method fails.
  std::vector<int> figures;
  PaperTuning tuning = PaperTuning::once;
  std::optional<double> tuning_ber;  // Unset: for each method, the highest BER that it tolerates untuned.
  std::optional<int> budget;
  Outputs outputs;                                // Knows the inputs besides the model and the data.
  std::function<void(const Paper&)> on_progress;  // Gets all that is done so far.
};

struct Paper {
  std::string title;
  std::vector<std::string> conditions;  // What a reader has to know, a sentence or two each.
  std::vector<Finding> findings;
  std::vector<Figure> figures;
  Path report;
};

// Repeats ApproxABFT's experiments, and writes their data and a report. It resumes from what the folder
// holds.
Paper reproduce_paper(const Subject& subject, const PaperJob& job, const Monitor& monitor = {});

// One HTML page that needs no other file.
std::string report_html(const Paper& paper);

}  // namespace abft
