#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/model/architectures/scope.h"
#include "engine/model/import/safetensors.h"

namespace abft {
namespace {

class ResumableRun final : public Weights {
 public:
  ResumableRun(const NamedTensors& tensors, const std::string& architecture)
      : tensors_(tensors), architecture_(architecture) {}

  bool has(const std::string& name) const override { return tensors_.contains(name); }

  at::Tensor get(const std::string& name, at::IntArrayRef shape, Start /*start*/) override {
    if (!has(name)) refuse("lacks the tensor " + in_quotes(name));
    const at::Tensor& tensor = tensors_.at(name);
    if (tensor.sizes() != shape)
      refuse(c10::str("has ", in_quotes(name), " as ", size_text(tensor.sizes()), " rather than ",
                      size_text(shape)));
    used_.insert(name);
    return tensor;
  }

  void check_all_used() const {
    for (const auto& [name, tensor] : tensors_) {
      if (!used_.contains(name) && !name.ends_with("num_batches_tracked"))
        refuse("has the extra tensor " + in_quotes(name));
    }
  }

 private:
  [[noreturn]] void refuse(const std::string& cause) const {
    throw InputError(c10::str(cause, ", so it does not match ", architecture_,
                              ". Check the architecture, the number of classes and the input size."));
  }

  const NamedTensors& tensors_;
  const std::string& architecture_;
  std::set<std::string> used_;
};

NamedTensors without_wrapper(NamedTensors tensors) {
  for (const std::string prefix : {"module.", "_orig_mod."}) {
    if (!std::ranges::all_of(tensors, [&](const auto& entry) { return entry.first.starts_with(prefix); }))
      continue;
    NamedTensors inner;
    for (const auto& [name, tensor] : tensors) inner[name.substr(prefix.size())] = tensor;
    tensors = std::move(inner);
  }
  return tensors;
}

int classes_in(const NamedTensors& tensors) {
  for (const std::string head : {"fc", "linear", "head", "head.fc", "classifier", "classifier.6"}) {
    const auto found = tensors.find(head + ".weight");
    if (found != tensors.end() && found->second.dim() == 2) return static_cast<int>(found->second.size(0));
  }
  throw InputError("has no classifier among its tensors. Give the weights of a whole image classifier.");
}

}  // namespace

Architecture architecture_for(const Card& card) {
  if (card.architecture.empty()) {
    throw InputError(
        "does not say which architecture it is. Put a config.json beside it, or give --architecture, such as "
        "resnet50.");
  }
  constexpr std::size_t kLongestName = 100;
  for (const auto family : {resnet, vgg, vision_transformer}) {
    if (card.architecture.size() > kLongestName) break;
    if (Architecture found = family(card)) return found;
  }
  throw InputError(
      "has the architecture " + in_quotes(card.architecture) +
      ", which is not built in (those are VGG, ResNet, CIFAR ResNet, ViT, DeiT, CaiT and DeepViT-S). Save it "
      "with torch.export, as " +
      shell_word(resource_path("export_model.py").string()) + " does.");
}

Program import_safetensors(const Path& path) {
  Program program;
  program.weights = without_wrapper(read_safetensors(path));
  program.built_in = true;
  program.forward = [](const Program& self, const at::Tensor& images) {
    Card card = self.card;
    if (!card.head.empty()) throw InputError("has only one output. Leave --head out.");
    if (card.classes.count == 0) card.classes.count = classes_in(self.weights);
    ResumableRun checkpoint(self.weights, card.architecture);
    at::Tensor logits = architecture_for(card)(Scope(checkpoint), images);
    checkpoint.check_all_used();
    return logits;
  };
  return program;
}

}  // namespace abft
