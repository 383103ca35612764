#pragma once

#include "engine/common/json.h"
#include "engine/config/config_file.h"
#include "engine/run/evaluator.h"

// Turns results into JSON, CSV, exports and the words that describe their conditions.
namespace abft {

// The parts of the overhead that are reported apart.
enum class Part : std::uint8_t { total, multiplications, additions, detection, recovery };

inline constexpr std::array kParts{Part::total, Part::multiplications, Part::additions, Part::detection,
                                   Part::recovery};

std::string name_of(Part part);
double overhead_of(const Cost& cost, Part part);

// Unset where `accurate` spends nothing on this part.
std::optional<double> relative_overhead(const Cost& cost, const Cost& accurate, Part part);

// "mixed" where the layers differ in it.
std::string common_text(const Config& config, const ModelInfo& model, Field field);

// "guarded", "mixed", or "guarded per layer" where layers have protection settings of their own.
std::string method_text(const Config& config, const ModelInfo& model);

// ", site weights, bits sign", for what differs from the usual faults.
std::string faults_text(const Config& config, const ModelInfo& model);

// "guarded at BER 1e-6 in int8, site weights"
std::string conditions_text(const Config& config, const ModelInfo& model);

// Among `results`, the one of `accurate` at the same BER, if any.
const Result* accurate_twin(const Result& result, std::span<const Result> results, const ModelInfo& model);

// As NAME, NAME_low and NAME_high. The last two are null where there is no interval.
void add_estimate(OrderedJson& json, const std::string& name, const Estimate& estimate);
Estimate estimate_in(const Json& json, const std::string& name);

void add_counts(OrderedJson& json, const Tally& tally);
OrderedJson layer_json(const Layer& layer);
OrderedJson uncovered_json(const ModelInfo& model);
OrderedJson model_json(const ModelInfo& model, const SystolicArray& array = {});

// The model, and each setting in force but the method and the BER. One that no layer uses is null, and one in
// which those that use it differ is "mixed".
OrderedJson settings_json(const Config& config, const ModelInfo& model);

OrderedJson summary_json(const Result& result, const ModelInfo& model, const Result* accurate = nullptr);
OrderedJson result_json(const RunInfo& of, const Result& result, const Result* accurate = nullptr);
std::string sweep_csv(std::span<const Result> results, const ModelInfo& model, int engine_revision);

// Throws where the export to `path` would have nothing to hold, which is known before any run.
void check_exportable(const Config& config, const ModelInfo& model, const Path& path);

// The config with what it was measured on, the result, and each layer's absolute thresholds and floors.
OrderedJson export_json(const Subject& subject, Selection selection, const Result& result);

}  // namespace abft
