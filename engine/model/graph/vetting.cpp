#include <set>

#include "engine/common/error.h"
#include "engine/model/graph/tracer.h"

namespace abft {
namespace {

using Names = std::set<std::string_view>;

bool mentions(const std::string& name, const Names& parts) {
  return std::ranges::any_of(parts,
                             [&](std::string_view part) { return name.find(part) != std::string::npos; });
}

bool selects_by_mask(const Tracer& tracer, const c10::IValue& indices) {
  bool mask = false;
  for_each_tensor(
      indices, [&](const at::Tensor& index) { mask |= index.element_size() == 1 && tracer.varies(index); });
  return mask;
}

}  // namespace

std::string plain_name_of(const c10::OperatorHandle& op) {
  const std::string& name = op.operator_name().name;
  const std::size_t begin = name.find_first_not_of('_', name.find("::") + 2);
  return name.substr(begin, name.find_last_not_of('_') + 1 - begin);
}

const char* why_unprotected(const std::string& name) {
  static const Names kScaling{"mul",     "multiply", "div",    "divide", "true_divide", "addcmul",
                              "addcdiv", "pow",      "square", "lerp",   "prelu"};
  static const Names kProducts{"addbmm",    "cosine_similarity",
                               "cdist",     "cdist_forward",
                               "trilinear", "bilinear",
                               "kron",      "outer",
                               "ger",       "addr",
                               "vdot",      "matrix_power"};
  if (kScaling.contains(name)) return "element by element, so it has no sum to check";
  if (mentions(name, {"norm"})) return "scales each element, and is not a matrix product";
  if (mentions(name, {"upsample", "grid_sampler"})) return "interpolates, and is not a matrix product";
  if (mentions(name, {"lstm", "gru", "rnn"})) return "a recurrent layer runs as one fused operator";
  if (kProducts.contains(name) || mentions(name, {"linalg_", "fft_", "matmul", "_mm", "addmm", "attention",
                                                  "conv_", "convolution", "linear"})) {
    return "this kind of product is not opened into GEMMs";
  }
  return nullptr;
}

void vet(Tracer& tracer, const c10::OperatorHandle& op, const std::vector<c10::IValue>& stack) {
  const std::string& full_name = op.operator_name().name;
  const std::string name = plain_name_of(op);
  const auto refuse = [&](const char* why) { throw InputError("uses " + full_name + ", which " + why); };
  if (mentions(full_name, {"quantiz"}))
    refuse("is quantised. Export the model in floating point, and use --format qI.F.");
  if (!full_name.starts_with("aten::") && !full_name.starts_with("prims::")) {
    refuse("is not one of PyTorch's own tensor operators. Export the model without it.");
  }
  if (name == "from_file" || name == "print") refuse("touches files. Export the model without it.");

  std::optional<int> training = op.schema().argumentIndexWithName("train");
  if (!training) training = op.schema().argumentIndexWithName("training");
  const bool drops_nothing = name.ends_with("dropout") && stack[1].toDouble() == 0;
  if (training && stack[*training].isBool() && stack[*training].toBool() && !drops_nothing) {
    refuse("is in training mode. Call model.eval() before saving.");
  }
  if (!training && op.hasTag(at::Tag::nondeterministic_seeded))
    refuse("draws random numbers. Call model.eval() before saving.");

  if (std::ranges::none_of(stack, [&](const c10::IValue& value) { return tracer.varies(value); })) return;
  const bool shape_varies =
      name == "index" ? selects_by_mask(tracer, stack[1]) : op.hasTag(at::Tag::dynamic_output_shape);
  if (shape_varies || op.hasTag(at::Tag::data_dependent_output) || name == "is_nonzero") {
    refuse("makes its steps depend on the image. Only a model with one fixed graph can be studied.");
  }
  if (const char* reason = why_unprotected(name)) tracer.note_uncovered(name, reason);
}

}  // namespace abft
