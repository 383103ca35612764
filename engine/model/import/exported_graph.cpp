#include "engine/model/import/exported_graph.h"

#include <ATen/ScalarOps.h>

#include "engine/common/error.h"
#include "engine/common/text.h"

namespace abft {
namespace {

using Values = std::vector<c10::IValue>;

constexpr int kDeepestGraph = 8;

double as_double(const Json& number) {
  return number.is_string() ? std::stod(number.get<std::string>()) : number.get<double>();
}

[[noreturn]] void refuse_operator(const std::string& target) {
  if (target.find("quantiz") != std::string::npos) {
    throw InputError("uses " + in_quotes(target) +
                     ", which is quantised. Export the model in floating point, and use --format qI.F.");
  }
  throw InputError("uses the operator " + in_quotes(target) +
                   ", which cannot be run here. Export the model without it.");
}

c10::OperatorHandle operator_for(const std::string& target) {
  const std::string prefix = "torch.ops.";
  const std::size_t name = target.find('.', prefix.size());
  const std::size_t overload = target.rfind('.');
  if (!target.starts_with(prefix) || name >= overload) refuse_operator(target);
  const std::string overload_name = target.substr(overload + 1);
  const auto op =
      c10::Dispatcher::singleton().findSchema({target.substr(prefix.size(), name - prefix.size()) +
                                                   "::" + target.substr(name + 1, overload - name - 1),
                                               overload_name == "default" ? "" : overload_name});
  if (!op) refuse_operator(target);
  return *op;
}

// Arithmetic on sizes, in a graph with a dynamic batch.
c10::IValue compute_size(const std::string& target, const Values& operands) {
  using Whole = std::int64_t;
  static const std::map<std::string, c10::IValue (*)(Whole, Whole)> kRules{
      {"_operator.add", [](Whole a, Whole b) -> c10::IValue { return a + b; }},
      {"_operator.sub", [](Whole a, Whole b) -> c10::IValue { return a - b; }},
      {"_operator.mul", [](Whole a, Whole b) -> c10::IValue { return a * b; }},
      {"_operator.floordiv",
       [](Whole a, Whole b) -> c10::IValue {
         return std::lround(std::floor(static_cast<double>(a) / static_cast<double>(b)));
       }},
      {"_operator.mod", [](Whole a, Whole b) -> c10::IValue { return b > 0 ? (a % b + b) % b : 0; }},
      {"_operator.eq", [](Whole a, Whole b) -> c10::IValue { return a == b; }},
      {"_operator.ne", [](Whole a, Whole b) -> c10::IValue { return a != b; }},
      {"_operator.ge", [](Whole a, Whole b) -> c10::IValue { return a >= b; }},
      {"_operator.le", [](Whole a, Whole b) -> c10::IValue { return a <= b; }},
      {"_operator.gt", [](Whole a, Whole b) -> c10::IValue { return a > b; }},
      {"_operator.lt", [](Whole a, Whole b) -> c10::IValue { return a < b; }},
      {"torch.sym_max", [](Whole a, Whole b) -> c10::IValue { return std::max(a, b); }},
      {"torch.sym_min", [](Whole a, Whole b) -> c10::IValue { return std::min(a, b); }}};
  if (!kRules.contains(target) || operands.size() != 2) refuse_operator(target);
  return kRules.at(target)(operands[0].toInt(), operands[1].toInt());
}

// Gives a value the exact type that the schema declares.
c10::IValue conform(const c10::IValue& value, c10::TypePtr type) {
  if (value.isNone()) return value;
  if (const auto optional = type->cast<c10::OptionalType>()) type = optional->getElementType();
  if (type->kind() == c10::TypeKind::TensorType && value.isScalar())
    return at::native::wrapped_scalar_tensor(value.toScalar());
  if (type->kind() == c10::TypeKind::FloatType) return value.toScalar().toDouble();
  const auto list_type = type->cast<c10::ListType>();
  if (!list_type) return value;
  c10::impl::GenericList list(list_type->getElementType());
  for (const c10::IValue& item : value.toListRef())
    list.push_back(conform(item, list_type->getElementType()));
  return list;
}

class Interpreter {
 public:
  Interpreter(at::Device device, int depth) : device_(device), depth_(depth) {}

  // Every argument is an object with one key, which says what it is: {"as_tensor": {"name": …}}.
  c10::IValue evaluate(const Json& argument) const {
    const std::string kind = argument.begin().key();
    const Json& content = argument.front();
    if (kind == "as_none") return {};
    if (kind == "as_name") return values_.at(content);
    if (kind == "name") return values_.at(content);
    if (kind == "as_tensor" || kind == "as_sym_int" || kind == "as_sym_bool" || kind == "as_sym_float")
      return evaluate(content);
    if (kind == "as_int") return content.get<std::int64_t>();
    if (kind == "as_float") return as_double(content);
    if (kind == "as_bool") return content.get<bool>();
    if (kind == "as_string") return content.get<std::string>();
    if (kind == "as_scalar_type") return exported_type(content);
    if (kind == "as_layout") return at::kStrided;
    if (kind == "as_device") return device_;
    if (kind == "as_memory_format") {
      using Format = at::MemoryFormat;
      return std::array{Format::Contiguous, Format::ChannelsLast, Format::ChannelsLast3d, Format::Preserve}
          .at(content.get<int>() - 1);
    }
    if (!content.is_array())
      throw InputError("has an argument of the kind " + in_quotes(kind) + ", which is not supported.");
    c10::impl::GenericList list(c10::AnyType::get());
    for (const Json& item : content)
      list.push_back(evaluate(item.is_object() ? item : Json{{kind.substr(0, kind.size() - 1), item}}));
    return list;
  }

  void assign(const Json& target, const c10::IValue& value) {
    const Json& content = target.front();
    if (content.is_string()) values_[content] = value;
    if (content.is_object()) assign(content, value);
    for (std::size_t index = 0; content.is_array() && index < content.size(); ++index)
      assign(content[index], value.toListRef().at(index));
  }

  void run(const Json& node) {
    const std::string target = node.at("target");
    // These check the types and devices of the run that was exported.
    if (target.starts_with("torch.ops.aten._assert_") ||
        target.starts_with("torch.ops.aten.sym_constrain_range"))
      return;
    const Json& inputs = node.at("inputs");
    const bool wraps =
        target.ends_with(".wrap_with_set_grad_enabled") || target.ends_with(".wrap_with_autocast");
    const Values results = wraps ? run_wrapped(inputs)
                           : target.starts_with("torch.ops.")
                               ? call(operator_for(target), inputs)
                               : Values{compute_size(target, evaluate_all(inputs.begin(), inputs.end()))};
    const Json& outputs = node.at("outputs");
    for (std::size_t index = 0; index < std::min(outputs.size(), results.size()); ++index)
      assign(outputs[index], results[index]);
  }

 private:
  Values evaluate_all(Json::const_iterator input, const Json::const_iterator& end) const {
    Values values;
    for (; input != end; ++input) values.push_back(evaluate(input->at("arg")));
    return values;
  }

  Values run_wrapped(const Json& inputs) const {
    const auto inner =
        std::ranges::find_if(inputs, [](const Json& input) { return input.at("arg").contains("as_graph"); });
    const Json& graph = inner->at("arg").at("as_graph").at("graph");
    return run_exported_graph(graph, evaluate_all(inner + 1, inputs.end()), device_, depth_ + 1);
  }

  Values call(const c10::OperatorHandle& op, const Json& inputs) const {
    Values stack;
    for (const c10::Argument& parameter : op.schema().arguments()) {
      const auto given = std::ranges::find_if(
          inputs, [&](const Json& input) { return input.at("name") == parameter.name(); });
      stack.push_back(given != inputs.end() ? conform(evaluate(given->at("arg")), parameter.type())
                                            : parameter.default_value().value_or(c10::IValue()));
    }
    op.callBoxed(stack);
    return stack;
  }

  at::Device device_;  // It takes the place of the one that the model was exported on.
  int depth_;
  std::unordered_map<std::string, c10::IValue> values_;
};

}  // namespace

at::ScalarType exported_type(int number) {
  static const std::map<int, at::ScalarType> kTypes{
      {1, at::kByte}, {2, at::kChar},  {3, at::kShort},  {4, at::kInt},   {5, at::kLong},
      {6, at::kHalf}, {7, at::kFloat}, {8, at::kDouble}, {12, at::kBool}, {13, at::kBFloat16}};
  if (!kTypes.contains(number))
    throw InputError("has complex or quantised tensors. Export the model in fp32, fp16 or bf16.");
  return kTypes.at(number);
}

Values run_exported_graph(const Json& graph, const Values& inputs, at::Device device, int depth) {
  if (depth > kDeepestGraph) throw InputError("nests graphs deeper than 8. Export it again.");
  Interpreter interpreter(device, depth);
  for (std::size_t index = 0; index < inputs.size(); ++index)
    interpreter.assign(graph.at("inputs").at(index), inputs[index]);
  for (const Json& node : graph.at("nodes")) interpreter.run(node);
  Values outputs;
  for (const Json& output : graph.at("outputs")) outputs.push_back(interpreter.evaluate(output));
  return outputs;
}

}  // namespace abft
