#include "engine/model/import/locate.h"

#include <algorithm>

#include "engine/common/error.h"
#include "engine/common/pickle.h"
#include "engine/common/text.h"
#include "engine/common/zip_archive.h"
#include "engine/model/import/hub.h"
#include "engine/model/import/weight_files.h"

namespace abft {
namespace {

namespace fs = std::filesystem;

ModelFormat format_of(const Path& path) {
  const std::string head = InputFile(path).head(9);
  if (head.empty()) throw InputError("is empty. Copy or download it again.");
  if (head.starts_with("version h"))
    throw InputError("is a Git LFS pointer. Fetch the weights with `git lfs pull`.");
  if (extension_of(path) == ".onnx") return ModelFormat::onnx;
  if (head.ends_with('{') || extension_of(path) == ".safetensors") return ModelFormat::safetensors;
  if (is_pickle(head)) return ModelFormat::checkpoint;
  if (head.starts_with('\x08')) return ModelFormat::onnx;
  if (!head.starts_with("PK")) {
    throw InputError(
        "is not a model that can be read. Give a model folder, hf:OWNER/NAME, or a safetensors, .pth, .pt2, "
        "ONNX or TorchScript file.");
  }
  const std::vector<std::string> names = ZipArchive(path).names();
  const auto has = [&](std::string_view end) {
    return std::ranges::any_of(names, [&](const std::string& name) { return name.ends_with(end); });
  };
  if (has("/models/model.json")) return ModelFormat::exported_program;
  if (has("/constants.pkl")) return ModelFormat::torchscript;
  if (has("/data.pkl")) return ModelFormat::checkpoint;
  throw InputError(
      "is an archive with no model that can be read. Save it with torch.export.save from PyTorch 2.9 or "
      "newer.");
}

// Beside a checkpoint or an ONNX file, a config.json may as well be that of a training run.
std::optional<Card> card_in(const Path& folder, ModelFormat format) {
  if (format == ModelFormat::exported_program || format == ModelFormat::torchscript) return std::nullopt;
  if (!fs::exists(folder / "config.json")) return std::nullopt;
  const auto read = [&](const char* name) { return within(name, [&] { return read_json(folder / name); }); };
  const Json config = read("config.json");
  const bool is_a_models = config.contains("pretrained_cfg") || config.contains("label_names") ||
                           config.contains("id2label") || config.contains("transformers_version") ||
                           config.contains("num_features");
  if (format != ModelFormat::safetensors && !is_a_models) return std::nullopt;
  const auto optional = [&](const char* name) {
    return fs::exists(folder / name) ? read(name) : Json::object();
  };
  if (config.contains("model_type") && fs::exists(folder / "adapter_config.json"))
    throw InputError(
        "has an adapter (adapter_config.json), which changes the weights. Merge it into them first.");
  // transformers prefers the newer of its two files.
  const Json processor = optional("processor_config.json");
  const Json preprocessor = processor.contains("image_processor") ? processor["image_processor"]
                                                                  : optional("preprocessor_config.json");
  return within("config.json", [&] { return read_card(config, preprocessor); });
}

}  // namespace

bool looks_like_model(const Path& path) {
  constexpr std::array kExtensions{".safetensors", ".pt2", ".pt",   ".pth", ".th",
                                   ".ts",          ".jit", ".ckpt", ".onnx"};
  std::error_code unreadable;
  const Path folder = path.filename() == "config.json" ? path.parent_path() : path;
  const auto holds = [&](const char* name) { return fs::exists(folder / name, unreadable); };
  return std::ranges::any_of(kWeightFiles, holds) || std::ranges::count(kWeightFiles, path.filename()) > 0 ||
         std::ranges::count(kExtensions, extension_of(path)) > 0;
}

ModelFile locate_model(const std::string& name, const Monitor& monitor,
                       const std::function<void(const Card&)>& check_card) {
  Path path = name;
  if (name.starts_with("hf:")) {
    path = fetch_from_hub(name.substr(3), monitor, [&](const Path& snapshot) {
      if (check_card) check_card(card_in(snapshot, ModelFormat::safetensors).value_or(Card()));
    });
  }
  if (name.starts_with("demo:")) {
    if (name != "demo:cnn" && name != "demo:vit")
      throw InputError("is not a demo model. Give demo:cnn or demo:vit.");
    path = resource_path("demo/" + name.substr(5));
  }
  if (path.filename() == "config.json" && fs::exists(path)) path = fs::absolute(path).parent_path();
  const bool is_folder = fs::is_directory(path);
  if (is_folder) path = weights_in(path);
  const std::vector<Path> paths = shards_of(path);
  const ModelFormat format = is_folder
                                 ? within(paths.front().filename(), [&] { return format_of(paths.front()); })
                                 : format_of(paths.front());
  return {paths, format, card_in(path.parent_path(), format)};
}

Path locate_tokenizer(const std::string& named, const ModelFile& model, const Monitor& monitor) {
  Path place = named.empty() ? fs::absolute(model.paths.front()).parent_path() : Path(named);
  if (named.starts_with("hf:"))
    place = within("--tokenizer", [&] { return fetch_tokenizer_from_hub(named.substr(3), monitor); });
  if (!fs::is_directory(place)) return place;
  for (const char* file : {"tokenizer.json", "vocab.txt"}) {
    if (fs::exists(place / file)) return place / file;
  }
  throw InputError("takes text, but " + (named.empty() ? "its folder" : printable(named)) +
                   " has no tokenizer.json. Save its tokenizer there, or give --tokenizer with a folder or "
                   "hf:OWNER/NAME.");
}

}  // namespace abft
