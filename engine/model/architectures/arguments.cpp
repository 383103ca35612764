#include "engine/model/architectures/arguments.h"

#include <set>

#include "engine/common/error.h"
#include "engine/common/text.h"

namespace abft {
namespace {

using Tensor = const at::Tensor&;

[[noreturn]] void refuse(const std::string& name, const Json& value) {
  throw InputError(c10::str("model_args: ", in_quotes(name), " is not built in with the value ",
                            printable(json_line(value).substr(0, 200)),
                            ". Save the model with torch.export."));
}

at::Tensor average(Tensor x) { return at::adaptive_avg_pool2d(x, {1, 1}).flatten(1); }
at::Tensor maximum(Tensor x) { return x.amax({2, 3}); }

}  // namespace

std::optional<Json> Arguments::take(const std::string& name) {
  if (!left_.contains(name)) return std::nullopt;
  std::optional<Json> value(std::in_place, left_[name]);
  left_.erase(name);
  return value;
}

std::int64_t Arguments::whole(const std::string& name, std::int64_t otherwise) {
  if (Json& pair = left_.emplace(name, otherwise).first.value();
      pair.is_array() && pair.size() == 2 && pair[0] == pair[1])
    pair = Json(pair[0]);
  const double value = positive(name, 0);
  if (value != std::floor(value)) refuse(name, value);
  return static_cast<std::int64_t>(value);
}

double Arguments::positive(const std::string& name, double otherwise) {
  const Json value = take(name).value_or(otherwise);
  if (!value.is_number() || value.get<double>() <= 0 || value.get<double>() > 1e5) refuse(name, value);
  return value;
}

Step Arguments::activation(const std::string& otherwise) {
  static const std::map<Json, at::Tensor (*)(Tensor)> kActivations{
      {"relu", at::relu},
      {"relu6", at::relu6},
      {"leaky_relu", [](Tensor x) { return at::leaky_relu(x); }},
      {"elu", [](Tensor x) { return at::elu(x); }},
      {"celu", [](Tensor x) { return at::celu(x); }},
      {"selu", at::selu},
      {"gelu", [](Tensor x) { return at::gelu(x); }},
      {"gelu_tanh", [](Tensor x) { return at::gelu(x, "tanh"); }},
      {"quick_gelu", [](Tensor x) { return x * (1.702 * x).sigmoid(); }},
      {"silu", at::silu},
      {"swish", at::silu},
      {"mish", at::mish},
      {"hard_swish", at::hardswish},
      {"hard_sigmoid", at::hardsigmoid},
      {"sigmoid", at::sigmoid},
      {"tanh", at::tanh}};
  const Json name = take("act_layer").value_or(otherwise);
  if (!name.is_string() || !kActivations.contains(name)) refuse("act_layer", name);
  return kActivations.at(name);
}

std::string Arguments::pool(const std::string& otherwise, const std::vector<std::string>& supported) {
  const std::optional<Json> stated = take("global_pool");
  if (!stated && !trained_pool_.empty() && trained_pool_ != otherwise) {
    throw InputError(c10::str("global_pool: the model was saved with ", in_quotes(trained_pool_),
                              ", but timm would load it with ", in_quotes(otherwise),
                              ". Put the right one under model_args in config.json."));
  }
  const Json name = stated.value_or(otherwise);
  if (!name.is_string() || std::ranges::count(supported, name.get<std::string>()) == 0)
    refuse("global_pool", name);
  return name;
}

Step Arguments::spatial_pool() {
  const std::string name = pool("avg", {"avg", "fast", "max", "avgmax", "catavgmax"});
  if (name == "max") return maximum;
  if (name == "avgmax") return [](Tensor x) { return (average(x) + maximum(x)) / 2; };
  if (name == "catavgmax") return [](Tensor x) { return at::cat({average(x), maximum(x)}, 1); };
  return average;
}

void Arguments::refuse_others(const Json& built_in) const {
  // The card has read the first three.
  static const std::set<std::string> kHarmless{
      "img_size",        "in_chans",      "num_classes",     "drop_rate",      "drop_path_rate",
      "drop_block_rate", "pos_drop_rate", "patch_drop_rate", "proj_drop_rate", "attn_drop_rate",
      "weight_init",     "fix_init",      "zero_init_last",  "attn_backend"};
  for (const auto& item : left_.items()) {
    if (!kHarmless.contains(item.key()) && built_in.value(item.key(), Json()) != item.value())
      refuse(item.key(), item.value());
  }
}

}  // namespace abft
