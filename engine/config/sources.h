#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

// Names the model, the data and the samples of a run, before any of them is opened.
namespace abft {

// A model as the user names it. The options are in their command-line form; empty means not given.
struct ModelSource {
  std::string name;  // A path, "hf:OWNER/NAME", "demo:cnn" or "demo:vit".
  std::string architecture;
  std::string mean;
  std::string deviation;
  std::string size;
  std::string crop;
  std::string classes;    // Their names in the model's order, a file of them, or one of `kClassOrders`.
  std::string head;       // Which of several outputs holds the logits.
  std::string entry;      // Which of a checkpoint's state dicts.
  std::string max_error;  // Given, the outputs are compared with the clean run's, and not taken for classes.
  std::string context;    // The tokens in a window of a language model, or the most in a classifier's text.
  std::string tokenizer;  // For a model of text that has none beside it.

  bool names_classes() const;  // Rather than an order, or nothing.
  bool names_classes_in_a_file() const;

  bool operator==(const ModelSource&) const = default;
};

// The options by their names on the command line and in an export.
inline constexpr std::array kModelOptions{std::pair{"architecture", &ModelSource::architecture},
                                          std::pair{"mean", &ModelSource::mean},
                                          std::pair{"std", &ModelSource::deviation},
                                          std::pair{"size", &ModelSource::size},
                                          std::pair{"crop", &ModelSource::crop},
                                          std::pair{"classes", &ModelSource::classes},
                                          std::pair{"head", &ModelSource::head},
                                          std::pair{"entry", &ModelSource::entry},
                                          std::pair{"max-error", &ModelSource::max_error},
                                          std::pair{"context", &ModelSource::context},
                                          std::pair{"tokenizer", &ModelSource::tokenizer}};

inline constexpr std::array kClassOrders{"numbers", "torchvision", "timm"};

// Starts the name of a model or of data that a Python program handed over, and that no file holds for good.
inline constexpr const char* kFromPython = "python:";

inline constexpr const char* kDemoModel = "demo:cnn";
inline constexpr const char* kDemoData = "demo";

// Which samples are run, and how often.
struct Selection {
  static constexpr std::int64_t kMostSamples = 100'000'000;
  static constexpr int kMostTrials = 100'000;

  std::int64_t skip = 0;
  std::optional<std::int64_t> samples;  // Unset: all that follow.
  int trials = 1;
  double margin = 0;  // A run stops once its 95% intervals reach no further than this to either side.

  bool operator==(const Selection&) const = default;
};

// What an exported config was measured on.
struct Provenance {
  ModelSource model;
  std::string model_sha256;
  std::string data;
  Selection selection;
  std::map<std::string, std::vector<std::int64_t>> layer_sizes;  // M, K and N, as far as it states them.
};

// Paths become absolute; hub and demo names stay as they are.
std::string portable_name(const std::string& name);

}  // namespace abft
