#include <torch/csrc/jit/passes/inliner.h>
#include <torch/csrc/jit/runtime/interpreter.h>
#include <torch/csrc/jit/runtime/operator.h>
#include <torch/csrc/jit/serialization/import.h>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/common/zip_archive.h"
#include "engine/model/import/outputs.h"

namespace abft {
namespace {

namespace jit = torch::jit;

// Loading runs __setstate__ and builds custom classes, so the source is read first.
void inspect_source(const Path& path) {
  const ZipArchive archive(path);
  std::set<std::string> seen;
  for (const std::string& name : archive.names()) {
    // LibTorch finds parts in any case, and may pick another of two namesakes than we do.
    if (!seen.insert(lower_case(name)).second)
      throw InputError("has the part " + in_quotes(name) + " twice. Save it again.");
    if (!lower_case(name).ends_with(".py")) continue;
    const std::string source = archive.text(name, 64);
    if (source.find("ops.quantized") != std::string::npos ||
        source.find("classes.quantized") != std::string::npos) {
      throw InputError("is a quantised model (" + in_quotes(name) +
                       "). Save it in floating point, and use --format qI.F.");
    }
    if (source.find("__setstate__") != std::string::npos ||
        source.find("__torch__.torch.classes") != std::string::npos) {
      throw InputError("would run code while it loads (__setstate__ or a custom class in " + in_quotes(name) +
                       "). Save it with torch.export.");
    }
  }
}

// Loading also evaluates default arguments, so TorchScript must not even know how to reach a file.
void remove_file_operators() {
  for (const char* name : {"aten::save", "aten::from_file"}) {
    const auto overloads = jit::getAllOperatorsFor(c10::Symbol::fromQualString(name));
    for (const auto& overload : overloads) jit::deregisterOperator(overload->schema());
  }
}

// Operators that the interpreter runs by itself never reach the tracer, so they are vetted here.
void vet_block(jit::Graph& graph, jit::Block& block) {
  static const std::set<std::string> kRefused{
      "aten::manual_seed", "aten::backward",   "aten::wait",         "prim::PythonOp", "prim::fork",
      "prim::awaitable",   "prim::CallMethod", "prim::CallFunction", "prim::Enter",    "prim::AddStatValue"};
  for (auto cursor = block.nodes().begin(); cursor != block.nodes().end(); ++cursor) {
    jit::Node* node = *cursor;
    const std::string name = node->kind().toQualString();
    const bool own = node->kind().is_aten() || node->kind().is_prim();
    // `with torch.no_grad()` enters and leaves a scope, which changes nothing here.
    const bool grad_scope = (name == "prim::Enter" || name == "prim::Exit") &&
                            node->input(0)->type()->str().find("autograd.grad_mode") != std::string::npos;
    if (grad_scope || name == "prim::Print" || name == "aten::warn" || name == "aten::set_grad_enabled") {
      if (!node->hasUses()) {
        cursor.destroyCurrent();
        continue;
      }
    }
    if (!own || kRefused.contains(name) || name.starts_with("prim::rpc_")) {
      throw InputError("uses " + name +
                       ", which is not a tensor operator of PyTorch's own, or touches files or processes. "
                       "Save the model without it.");
    }
    for (jit::Block* inner : node->blocks()) vet_block(graph, *inner);
    if (node->kind() != jit::prim::Loop) continue;
    // A call in each turn lets the tracer end an endless loop.
    const jit::WithInsertPoint inside(node->blocks().front());
    graph.insert(jit::aten::zeros, {std::vector<std::int64_t>{0}});
  }
}

void collect_outputs(const c10::IValue& value, const OutputPath& path, std::vector<Output>& outputs) {
  constexpr std::size_t kDeepest = 8;
  constexpr std::size_t kMost = 4096;
  if (path.size() > kDeepest || outputs.size() > kMost) return;
  const auto collect = [&](const c10::IValue& part, const std::string& name) {
    OutputPath inner = path;
    inner.push_back(name);
    collect_outputs(part, inner, outputs);
  };
  if (value.isTensor()) outputs.push_back({path, value.toTensor()});
  if (value.isTuple() || value.isList()) {
    const auto names = value.isTuple() ? value.toTupleRef().type()->names() : std::nullopt;
    const auto parts = value.isTuple() ? value.toTupleRef().elements().asArrayRef() : value.toListRef();
    for (std::size_t place = 0; place < parts.size(); ++place)
      collect(parts[place], names ? std::string(names->at(place)) : std::to_string(place));
  }
  if (!value.isGenericDict()) return;
  for (const auto& entry : value.toGenericDict())
    collect(entry.value(), entry.key().isString() ? entry.key().toStringRef() : c10::str(entry.key()));
}

// Tracing and freezing leave tensors and devices in the graph as constants.
void move_constants(jit::Block& block, at::Device device) {
  for (jit::Node* node : block.nodes()) {
    for (jit::Block* inner : node->blocks()) move_constants(*inner, device);
    if (node->kind() != jit::prim::Constant || !node->hasAttribute(jit::attr::value)) continue;
    if (node->output()->type()->kind() == c10::TypeKind::DeviceObjType)
      node->s_(jit::attr::value, device.str());
    if (node->kindOf(jit::attr::value) == jit::AttributeKind::t && node->t(jit::attr::value).dim() > 0)
      node->t_(jit::attr::value, node->t(jit::attr::value).to(device));
  }
}

Program::Forward forward_of(const jit::Module& module, const std::shared_ptr<jit::Graph>& graph) {
  const auto run = [module, schema = module.get_method("forward").function().getSchema(),
                    code = jit::Code(graph, "forward")](const Program& /*self*/, const at::Tensor& images) {
    jit::Stack stack{module._ivalue(), images};
    schema.checkAndNormalizeInputs(stack);
    jit::InterpreterState(code).run(stack);
    std::vector<Output> outputs;
    collect_outputs(stack.at(0), {}, outputs);
    return outputs;
  };
  return logits_among(run, graph->outputs().at(0)->type()->kind() != c10::TypeKind::TensorType);
}

}  // namespace

Program import_torchscript(const Path& path) {
  inspect_source(path);
  remove_file_operators();
  jit::ExtraFilesMap extra{{"config.json", ""}};
  jit::Module module = jit::load(path.string(), at::kCPU, extra);
  Program program;
  if (!extra["config.json"].empty())
    program.card = within("config.json", [&] { return read_card(parse_json(extra["config.json"])); });
  for (jit::Module part : module.modules()) {
    if (part.hasattr("training")) part.setattr("training", false);
  }
  for (const auto& [name, value] : module.named_attributes()) {
    if (!value.isTensor() || !value.toTensor().defined()) continue;
    const at::Tensor& tensor = value.toTensor();
    if (tensor.is_floating_point() && tensor.scalar_type() != at::kFloat)
      tensor.set_data(tensor.to(at::kFloat));
    program.weights[name] = tensor;
  }

  const std::shared_ptr<jit::Graph> graph = module.get_method("forward").graph()->copy();
  jit::Inline(*graph);
  vet_block(*graph, *graph->block());
  move_constants(*graph->block(), at::kCPU);
  program.forward = forward_of(module, graph);
  program.rebind = [module, graph](const NamedTensors& weights, at::Device device) {
    const jit::Module moved = module.deepcopy(device);
    for (const auto& [name, value] : moved.named_attributes()) {
      if (weights.contains(name)) value.toTensor().set_data(weights.at(name));
    }
    const std::shared_ptr<jit::Graph> moved_graph = graph->copy();
    move_constants(*moved_graph->block(), device);
    return forward_of(moved, moved_graph);
  };
  return program;
}

}  // namespace abft
