#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/common/zip_archive.h"
#include "engine/model/import/exported_graph.h"
#include "engine/model/import/outputs.h"
#include "engine/model/import/token_program.h"

namespace abft {
namespace {

constexpr std::uint64_t kLargestJsonMib = 256;
constexpr std::uint64_t kLargestTensorMib = 8192;

// A dynamic size comes with the value that it had in the export.
std::int64_t size_in(const Json& size) {
  return (size.contains("as_int") ? size : size.at("as_expr").at("hint")).at("as_int");
}

std::vector<std::int64_t> sizes_in(const Json& sizes) {
  std::vector<std::int64_t> result;
  for (const Json& size : sizes) result.push_back(size_in(size));
  return result;
}

class Package {
 public:
  explicit Package(const Path& path)
      : archive_(path), names_(archive_.names()), root_(names_.at(0).substr(0, names_.at(0).find('/') + 1)) {}

  bool has(const std::string& name) const { return std::ranges::count(names_, root_ + name) > 0; }
  Json json(const std::string& name) const {
    return within(name, [&] { return parse_json(archive_.text(root_ + name, kLargestJsonMib)); });
  }

  void read_tensors(const std::string& kind, NamedTensors& tensors) const {
    const std::string folder = "data/" + kind + '/';
    const std::string index = folder + "model_" + kind + "_config.json";
    if (!has(index))
      throw InputError(
          "was saved by a PyTorch older than 2.9, with pickled weights. Export it again with a newer one.");
    const Json entries = json(index).at("config");
    std::map<std::string, at::Tensor> storages;
    for (const auto& item : entries.items()) {
      const Json& entry = item.value();
      if (entry.value("use_pickle", false)) {
        throw InputError("stores " + in_quotes(item.key()) +
                         " as a pickle, as quantised models do. Export plain floating-point tensors.");
      }
      const Json& meta = entry.at("tensor_meta");
      at::Tensor& storage = storages[entry.at("path_name")];
      if (!storage.defined())
        storage =
            read_storage(folder + entry.at("path_name").get<std::string>(), exported_type(meta.at("dtype")));
      tensors[item.key()] = storage.as_strided(sizes_in(meta.at("sizes")), sizes_in(meta.at("strides")),
                                               size_in(meta.at("storage_offset")));
    }
  }

 private:
  at::Tensor read_storage(const std::string& name, at::ScalarType type) const {
    const std::string bytes = archive_.text(root_ + name, kLargestTensorMib);
    const at::Tensor storage =
        at::empty({static_cast<std::int64_t>(bytes.size() / at::elementSize(type))}, type);
    std::copy_n(bytes.data(), storage.nbytes(), static_cast<char*>(storage.data_ptr()));
    return as_fp32(storage);
  }

  ZipArchive archive_;
  std::vector<std::string> names_;
  std::string root_;
};

// What one input of the graph gets.
struct Input {
  enum class Kind : std::uint8_t { weight, samples, constant, attention_mask, token_types };

  Kind kind;
  std::string name;  // Of the weight or the argument.
};

Input::Kind kind_of_argument(const std::string& name) {
  if (name == "attention_mask") return Input::Kind::attention_mask;
  return name == "token_type_ids" ? Input::Kind::token_types : Input::Kind::samples;
}

std::vector<Input> inputs_in(const Json& signature) {
  std::vector<Input> inputs;
  for (const Json& spec : signature.at("input_specs")) {
    const std::string kind = spec.begin().key();
    if (kind == "constant_input") {
      inputs.push_back({Input::Kind::constant});  // The graph has its value built in.
    } else if (kind == "user_input") {
      const std::string name = spec.front().at("arg").value("as_tensor", Json::object()).value("name", "");
      inputs.push_back({kind_of_argument(name), name});
    } else {
      inputs.push_back({Input::Kind::weight, spec.front().at(kind + "_name")});
    }
  }
  if (std::ranges::count(inputs, Input::Kind::samples, &Input::kind) != 1)
    throw InputError(
        "does not take exactly one input. Export a module whose forward takes only the images or the token "
        "ids.");
  return inputs;
}

// The keys of a dictionary, or the fields of a dataclass or a named tuple. Anything else has none.
Json keys_of(const Json& container, const Json& module) {
  const Json& context = container.at("context");
  if (!context.is_string()) return context.is_object() ? context.value("dict_context", Json()) : context;
  const Json tuples = module.value("treespec_namedtuple_fields", Json::object());
  if (tuples.contains(context)) return tuples.at(context.get<std::string>()).at("field_names");
  const Json keys =
      context.get<std::string>().starts_with('[') ? parse_json(context.get<std::string>()) : Json();
  return !keys.empty() && keys.front().is_array() ? keys.front() : keys;
}

// The graph returns a flat list. A tree beside it says how the module had nested them.
void collect_paths(const Json& tree, const Json& module, const OutputPath& path,
                   std::vector<OutputPath>& paths) {
  if (tree.at("type").is_null()) return paths.push_back(path);
  const Json keys = keys_of(tree, module);
  const Json& children = tree.at("children_spec");
  const bool has_keys = keys.is_array() && keys.size() == children.size();
  for (std::size_t place = 0; place < children.size(); ++place) {
    const Json key = has_keys ? keys[place] : Json(place);
    OutputPath inner = path;
    inner.push_back(key.is_string() ? key.get<std::string>() : key.dump());
    collect_paths(children.at(place), module, inner, paths);
  }
}

// By their places among the graph's outputs, which also hold the buffers that it changes.
std::map<std::size_t, OutputPath> user_outputs(const Json& module) {
  std::vector<OutputPath> paths;
  const std::string tree = module.at("module_call_graph").at(0).at("signature").at("out_spec");
  collect_paths(parse_json(tree).at(1), module, {}, paths);
  std::map<std::size_t, OutputPath> outputs;
  for (std::size_t place = 0; const Json& spec : module.at("signature").at("output_specs")) {
    if (spec.contains("user_output")) outputs.emplace(place, paths.at(outputs.size()));
    ++place;
  }
  return outputs;
}

}  // namespace

Program import_exported_program(const Path& path) {
  const Package package(path);
  Program program;
  if (package.has("extra/config.json"))
    program.card = within("config.json", [&] { return read_card(package.json("extra/config.json")); });
  package.read_tensors("weights", program.weights);
  package.read_tensors("constants", program.weights);

  Json module = std::move(package.json("models/model.json").at("graph_module"));
  const auto graph = std::make_shared<const Json>(std::move(module.at("graph")));
  const std::vector<Input> inputs = inputs_in(module.at("signature"));
  const auto facts_of = [graph](const Input& input) -> const Json& {
    return graph->at("tensor_values").at(input.name);
  };
  const Json& of_samples = facts_of(*std::ranges::find(inputs, Input::Kind::samples, &Input::kind));
  const Json& sizes = of_samples.at("sizes");
  std::vector<std::int64_t> shape = sizes_in(sizes);
  // Images keep the size that they were exported with.
  for (std::size_t axis = 0; axis < (shape.size() == 4 ? 1 : shape.size()); ++axis) {
    if (!sizes[axis].contains("as_int")) shape[axis] = -std::max<std::int64_t>(shape[axis], 1);
  }
  state_input(program, shape);
  const std::map<std::size_t, OutputPath> paths = user_outputs(module);
  const at::ScalarType type = exported_type(of_samples.at("dtype"));
  const bool takes_tokens = shape.size() == 2 && (type == at::kLong || type == at::kInt);
  const auto value_of = [=](const Input& input, const Program& self,
                            const at::Tensor& samples) -> c10::IValue {
    if (input.kind == Input::Kind::weight) return self.weights.at(input.name);
    if (input.kind == Input::Kind::constant) return {};
    if (!takes_tokens && input.kind == Input::Kind::samples) return samples;
    if (!takes_tokens)
      throw InputError("takes " + input.name + " beside the images. Export a module that takes only those.");
    const at::TensorOptions options = samples.options().dtype(exported_type(facts_of(input).at("dtype")));
    if (input.kind == Input::Kind::token_types) return at::zeros(samples.sizes(), options);
    // Padding goes in as token 0, and what lies below it as further tokens, which shows whether they matter.
    if (input.kind == Input::Kind::samples)
      return at::where(samples < 0, TextInput::kPadding - samples, samples).to(options.dtype());
    // A window has no padding, and a mask that is the same for all is then worked out once.
    const bool is_window = self.card.text && self.card.text->predicts_tokens();
    return is_window ? at::ones(samples.sizes(), options) : samples.ge(0).to(options.dtype());
  };
  const auto run = [=](const Program& self, const at::Tensor& images) {
    std::vector<c10::IValue> given;
    given.reserve(inputs.size());
    for (const Input& input : inputs) given.push_back(value_of(input, self, images));
    const std::vector<c10::IValue> values = run_exported_graph(*graph, given, images.device());
    std::vector<Output> outputs;
    for (const auto& [place, output_path] : paths) {
      if (values.at(place).isTensor()) outputs.push_back({output_path, values[place].toTensor()});
    }
    return outputs;
  };
  program.forward = logits_among(run, paths.size() > 1);
  if (takes_tokens) take_as_text_model(program);
  return program;
}

}  // namespace abft
