#include "engine/model/import/locate.h"

#include <algorithm>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/common/zip_archive.h"
#include "engine/model/import/hub.h"

namespace abft {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_checkpoint(const Path& path) {
  throw InputError(
      "is a PyTorch checkpoint, which holds weights but no network. Convert it, with your architecture's "
      "timm name or "
      "torchvision:NAME in place of resnet50:\n  python3 " +
      shell_word(resource_path("export_model.py").string()) + " resnet50 --weights " +
      shell_word(path.string()) + " --out " + shell_word(Path(path).replace_extension(".pt2").string()));
}

ModelFormat format_of(const Path& path) {
  const std::string head = InputFile(path).head(9);
  if (head.empty()) throw InputError("is empty. Copy or download it again.");
  if (head.starts_with("version h"))
    throw InputError("is a Git LFS pointer. Fetch the weights with `git lfs pull`.");
  if (head.ends_with('{') || extension_of(path) == ".safetensors") return ModelFormat::safetensors;
  if (head.starts_with("\x80")) refuse_checkpoint(path);
  if (!head.starts_with("PK")) {
    throw InputError(
        "is not a model that can be read. Give a model folder, hf:OWNER/NAME, or a safetensors, .pt2 or "
        "TorchScript file.");
  }
  const std::vector<std::string> names = ZipArchive(path).names();
  const auto has = [&](std::string_view end) {
    return std::ranges::any_of(names, [&](const std::string& name) { return name.ends_with(end); });
  };
  if (has("/models/model.json")) return ModelFormat::exported_program;
  if (has("/constants.pkl")) return ModelFormat::torchscript;
  if (has("/data.pkl")) refuse_checkpoint(path);
  throw InputError(
      "is an archive with no model that can be read. Save it with torch.export.save from PyTorch 2.9 or "
      "newer.");
}

std::optional<Card> card_in(const Path& folder) {
  if (!fs::exists(folder / "config.json")) return std::nullopt;
  const auto read = [&](const char* name) { return within(name, [&] { return read_json(folder / name); }); };
  const Json config = read("config.json");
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
  constexpr std::array kExtensions{".safetensors", ".pt2", ".pt", ".pth", ".ts", ".jit", ".ckpt", ".onnx"};
  std::error_code unreadable;
  const Path folder = path.filename() == "config.json" ? path.parent_path() : path;
  return fs::exists(folder / "model.safetensors", unreadable) ||
         std::ranges::count(kExtensions, extension_of(path)) > 0;
}

ModelFile locate_model(const std::string& name, const Monitor& monitor) {
  Path path = name;
  if (name.starts_with("hf:")) path = fetch_from_hub(name.substr(3), monitor);
  if (name.starts_with("demo:")) {
    if (name != "demo:cnn" && name != "demo:vit")
      throw InputError("is not a demo model. Give demo:cnn or demo:vit.");
    path = resource_path("demo/" + name.substr(5));
  }
  if (path.filename() == "config.json" && fs::exists(path)) path = fs::absolute(path).parent_path();
  if (fs::is_directory(path)) {
    const Path weights = path / "model.safetensors";
    if (!fs::exists(weights) && fs::exists(path / "pytorch_model.bin"))
      refuse_checkpoint(path / "pytorch_model.bin");
    return {weights, within("model.safetensors", [&] { return format_of(weights); }), card_in(path)};
  }
  const ModelFormat format = format_of(path);
  return {path, format, format == ModelFormat::safetensors ? card_in(path.parent_path()) : std::nullopt};
}

}  // namespace abft
