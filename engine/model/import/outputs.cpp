#include "engine/model/import/outputs.h"

#include <regex>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/model/import/lineage.h"

namespace abft {
namespace {

struct Candidate {
  std::size_t place = 0;
  std::string name;
  std::int64_t width = 0;  // 0 unless it has a row of floats for each image.
  Lineage::Origin origin;
  std::string description;
};

std::vector<Candidate> candidates_in(const std::vector<Output>& outputs, std::int64_t batch,
                                     const Lineage* lineage) {
  std::vector<Candidate> all;
  for (const auto& [path, tensor] : outputs) {
    Candidate& next = all.emplace_back();
    next.place = all.size() - 1;
    next.name = path.empty() ? "0" : c10::Join(".", path);
    if (!tensor.defined()) continue;
    const std::int64_t width = tensor.dim() > 1 ? tensor.size(1) : 1;
    if (tensor.is_floating_point() && tensor.dim() > 0 && tensor.size(0) == batch &&
        tensor.numel() == batch * width)
      next.width = width;
    if (lineage) next.origin = lineage->of(tensor);
    next.description = printable(next.name) + (next.width > 0 ? c10::str(" (", width, " values)") : "");
  }
  return all;
}

std::string list_of(const std::vector<Candidate>& candidates) {
  std::vector<std::string> names(candidates.size());
  std::ranges::transform(candidates, names.begin(), &Candidate::description);
  return brief_list(names);
}

bool is_called(const Candidate& candidate, const char* pattern) {
  return std::regex_search(candidate.name.substr(0, 200), std::regex(pattern, std::regex::icase));
}

// Whether `one` is a by-product of `other`: the features before it, or the probabilities after it.
bool gives_way(const Candidate& one, const Candidate& other) {
  if (!std::ranges::includes(other.origin.weights, one.origin.weights)) return false;
  const bool later = one.place > other.place;
  // Logits that come first may feed a wider head, such as a decoder, so then only wide features give way.
  if (one.origin.weights.size() < other.origin.weights.size())
    return later || (one.width > other.width && other.width > 1);
  return one.width == other.width && one.origin.squashed != other.origin.squashed ? one.origin.squashed
                                                                                  : later && other.width > 1;
}

// The outputs of a model that is no classifier: all floats with a part for each sample.
std::vector<std::size_t> places_of_all(const std::vector<Output>& outputs, std::int64_t batch) {
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < outputs.size(); ++place) {
    const at::Tensor& tensor = outputs[place].tensor;
    if (tensor.defined() && tensor.is_floating_point() && tensor.dim() > 0 && tensor.size(0) == batch)
      places.push_back(place);
  }
  return places;
}

std::size_t place_of_logits(std::vector<Candidate> left, const Card& card) {
  if (left.empty())
    throw InputError("does not return a tensor. Export a model that returns its outputs as tensors.");
  if (!card.head.empty()) {
    const auto named = std::ranges::find(left, card.head, &Candidate::name);
    if (named != left.end()) return named->place;
    throw InputError("has no output " + in_quotes(card.head) + ". Give --head one of " + list_of(left) + '.');
  }
  const auto prefer = [&](auto wanted) {
    std::vector<Candidate> kept;
    std::ranges::copy_if(left, std::back_inserter(kept), wanted);
    if (!kept.empty()) left = kept;
  };
  using Each = const Candidate&;
  if (!card.text) prefer([](Each each) { return each.width > 0; });
  prefer([](Each each) { return !is_called(each, "aux|feat|embed|hidden|latent|pooler|attention|loss"); });
  prefer([](Each each) { return is_called(each, "(^|\\.)logits?$"); });
  prefer([&](Each each) { return each.width == card.classes.count; });
  prefer([&](Each each) {
    return std::ranges::none_of(left, [&](Each other) { return gives_way(each, other); });
  });
  if (left.size() == 1) return left.front().place;
  throw InputError("has several outputs that could be its logits: " + list_of(left) +
                   ". Name the right output with --head, such as --head " +
                   printable(shell_word(left.front().name)) + '.');
}

}  // namespace

Program::Forward logits_among(Run run, bool may_be_several) {
  return [run = std::move(run), may_be_several, places = std::make_shared<std::vector<std::size_t>>()](
             const Program& self, const at::Tensor& images) {
    std::optional<Lineage> lineage;
    if (may_be_several && places->empty()) lineage.emplace();
    const std::vector<Output> outputs = run(self, images);
    if (places->empty()) {
      const auto candidates = candidates_in(outputs, images.size(0), lineage ? &*lineage : nullptr);
      const bool has_rows = std::ranges::any_of(candidates, &Candidate::width);
      if (self.card.head.empty() && (self.card.compares_outputs || (!has_rows && !self.card.text)))
        *places = places_of_all(outputs, images.size(0));
      if (places->empty()) *places = {place_of_logits(candidates, self.card)};
    }
    if (places->size() == 1) return outputs.at(places->front()).tensor;
    std::vector<at::Tensor> rows;
    for (const std::size_t place : *places)
      rows.push_back(outputs.at(place).tensor.reshape({images.size(0), 1, -1}));
    return at::cat(rows, 2);
  };
}

}  // namespace abft
