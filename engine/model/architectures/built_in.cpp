#include <regex>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/model/architectures/scope.h"

namespace abft {
namespace {

class SavedWeights final : public Weights {
 public:
  SavedWeights(const NamedTensors& tensors, const std::string& architecture)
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

// Training wraps a network in others, whose names then start all its keys. A loss may have weights beside it.
NamedTensors without_wrapper(NamedTensors tensors) {
  std::optional<std::string> prefix;
  for (const auto& [name, tensor] : tensors) {
    for (const std::string stem :
         {"conv1.weight", "features.0.weight", "cls_token", "vit.embeddings.cls_token",
          "resnet.embedder.embedder.convolution.weight"}) {
      if (name != stem && !name.ends_with('.' + stem)) continue;
      if (!prefix || name.size() - stem.size() < prefix->size())
        prefix = name.substr(0, name.size() - stem.size());
    }
  }
  if (!prefix || prefix->empty()) return tensors;
  const std::regex of_training("loss|criterion|metric|acc", std::regex::icase);
  NamedTensors inner;
  for (const auto& [name, tensor] : tensors) {
    if (name.starts_with(*prefix))
      inner[name.substr(prefix->size())] = tensor;
    else if (!std::regex_search(name.substr(0, std::min<std::size_t>(name.find('.'), 100)), of_training))
      inner[name] = tensor;
  }
  return inner;
}

int classes_in(const NamedTensors& tensors) {
  for (const std::string head : {"fc", "linear", "head", "head.fc", "classifier", "classifier.1",
                                 "classifier.6", "classifier.out_proj"}) {
    const auto found = tensors.find(head + ".weight");
    if (found != tensors.end() && found->second.dim() == 2) return static_cast<int>(found->second.size(0));
  }
  throw InputError("has no classifier among its tensors. Give the weights of a whole classifier.");
}

}  // namespace

Architecture architecture_for(const Card& card) {
  if (card.architecture.empty()) {
    throw InputError(
        "does not say which architecture it is, and its weights are not those of a built-in one. Give "
        "--architecture, "
        "or convert it with your architecture's timm name, torchvision:NAME or FILE.py:CLASS in place of "
        "NAME:\n  python3 " +
        shell_word(resource_path("export_model.py").string()) + " NAME --weights FILE --out model.pt2");
  }
  constexpr std::size_t kLongestName = 100;
  for (const auto family :
       {language_model, text_classifier, resnet, transformers_resnet, vgg, vision_transformer}) {
    if (card.architecture.size() > kLongestName) break;
    if (Architecture found = family(card)) return found;
  }
  throw InputError("has the architecture " + in_quotes(card.architecture) +
                   ", which is not built in (those are VGG, ResNet, CIFAR ResNet, ViT, DeiT, CaiT, "
                   "DeepViT-S, GPT-2, Llama, Mistral, Qwen2, BERT, DistilBERT and RoBERTa). Save it "
                   "with torch.export, as " +
                   shell_word(resource_path("export_model.py").string()) + " does.");
}

Program built_in_program(NamedTensors weights, Card stated) {
  Program program{.card = std::move(stated), .built_in = true};
  program.weights = program.card.text ? as_text_weights(std::move(weights), program.card)
                                      : without_wrapper(std::move(weights));
  if (program.card.architecture.empty()) {
    recognise_architecture(program.weights, program.card);
    architecture_for(program.card);
    program.notes.push_back("The weights are taken for " + program.card.architecture +
                            ". Set another with --architecture.");
  }
  program.forward = [](const Program& self, const at::Tensor& images) {
    Card card = self.card;
    if (!card.head.empty()) throw InputError("has only one output. Leave --head out.");
    const bool has_classes = !card.text || !card.text->predicts_tokens();
    if (has_classes && card.classes.count == 0) card.classes.count = classes_in(self.weights);
    SavedWeights checkpoint(self.weights, card.architecture);
    at::Tensor logits = architecture_for(card)(Scope(checkpoint), images);
    checkpoint.check_all_used();
    return logits;
  };
  return program;
}

}  // namespace abft
