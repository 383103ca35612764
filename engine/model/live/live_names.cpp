#include "engine/model/live/live_names.h"

namespace abft {

LiveNames::LiveNames(std::vector<NamedMemory> weights) {
  for (NamedMemory& weight : weights) {
    weight.name = layer_name(weight.name);
    if (weight.bytes > 0) weights_.emplace(weight.begin, weight);
  }
}

void LiveNames::begin_call() {
  names_ = places_ = {};
  last_weight_.clear();
  product_.reset();
}

// Of tied weights, it is the one that the running module owns.
const std::string* LiveNames::name_in_memory(const at::Tensor& tensor) const {
  if (!tensor.has_storage() || tensor.is_meta()) return nullptr;
  const auto address = reinterpret_cast<std::uintptr_t>(tensor.const_data_ptr());
  const auto after = weights_.upper_bound(address);
  if (after == weights_.begin()) return nullptr;
  const std::string* found = nullptr;
  for (auto each = weights_.lower_bound(std::prev(after)->first); each != after; ++each) {
    const NamedMemory& weight = each->second;
    if (address < weight.begin + weight.bytes && (!found || weight.name == module)) found = &weight.name;
  }
  return found;
}

std::string LiveNames::of_weight(const at::Tensor& weight, bool is_convolution) {
  const std::string* own = name_in_memory(weight);
  last_weight_ = own ? *own : module;
  if (last_weight_.empty()) last_weight_ = is_convolution ? "conv" : "linear";
  return names_.numbered(last_weight_);
}

std::string LiveNames::of_product(const at::Tensor& right, std::int64_t outputs) {
  const bool follows_softmax = product_ && product_->met_softmax;
  close_product();
  const std::string place = places_.numbered(sibling_of(last_weight_, ""));
  const auto known = holds_scores_.find(place);
  const bool are_scores =
      !follows_softmax && (known != holds_scores_.end() ? known->second : right.stride(-2) == 1);
  product_ = {place, follows_softmax ? 0 : outputs, are_scores};
  return names_.numbered(sibling_of(last_weight_, follows_softmax ? "av" : are_scores ? "qk" : "matmul"));
}

// The scores may have been joined by others, such as a sink's.
void LiveNames::note_softmax(const at::Tensor& input) {
  if (product_ && product_->outputs > 0 && input.numel() >= product_->outputs) product_->met_softmax = true;
}

bool LiveNames::are_scores(const at::Tensor& tensor) const {
  return product_ && product_->is_named_scores && !product_->met_softmax &&
         tensor.numel() == product_->outputs;
}

void LiveNames::close_product() {
  if (!product_) return;
  holds_scores_[product_->place] = product_->met_softmax;
  has_guessed_wrong |= product_->met_softmax != product_->is_named_scores;
  product_.reset();
}

}  // namespace abft
