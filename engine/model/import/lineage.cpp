#include "engine/model/import/lineage.h"

namespace abft {
namespace {

// LibTorch's callbacks are plain functions.
thread_local Lineage* current = nullptr;

struct Inputs : at::ObserverContext {
  std::set<const void*> weights;
};

template <class Values, class Visit>
void for_each_tensor(const Values& values, Visit visit) {
  const auto if_tensor = [&](const c10::IValue& value) {
    if (value.isTensor() && value.toTensor().has_storage()) visit(value.toTensor());
  };
  for (const c10::IValue& value : values) {
    if_tensor(value);
    if (value.isList()) std::ranges::for_each(value.toListRef(), if_tensor);
  }
}

}  // namespace

Lineage::Lineage()
    : handle_(at::addThreadLocalCallback(at::RecordFunctionCallback(before, after)
                                             .needsInputs(true)
                                             .needsOutputs(true)
                                             .scopes({at::RecordScope::FUNCTION}))) {
  current = this;
}

Lineage::~Lineage() {
  at::removeCallback(handle_);
  current = nullptr;
}

Lineage::Origin Lineage::of(const at::Tensor& tensor) const {
  if (!tensor.has_storage()) return {};
  const void* storage = tensor.storage().unsafeGetStorageImpl();
  if (const auto found = records_.find(storage); found != records_.end()) return found->second.origin;
  return tensor.dim() > 1 ? Origin{{storage}} : Origin();
}

std::unique_ptr<at::ObserverContext> Lineage::before(const at::RecordFunction& call) {
  auto inputs = std::make_unique<Inputs>();
  if (current)
    for_each_tensor(call.inputs(),
                    [&](const at::Tensor& tensor) { inputs->weights.merge(current->of(tensor).weights); });
  return inputs;
}

void Lineage::after(const at::RecordFunction& call, at::ObserverContext* context) {
  if (!current) return;
  std::set<const void*>& weights = static_cast<Inputs*>(context)->weights;
  const std::string_view name = call.name();
  const bool squashes = name.ends_with("softmax") || name == "aten::sigmoid";
  for_each_tensor(call.outputs(), [&](const at::Tensor& tensor) {
    if (weights.empty() && tensor.dim() < 2) return;
    const c10::Storage& storage = tensor.storage();
    Origin& origin =
        current->records_
            .try_emplace(storage.unsafeGetStorageImpl(), Record{storage.getWeakStorageImpl(), {}})
            .first->second.origin;
    origin.weights.insert(weights.begin(), weights.end());
    origin.squashed |= squashes;
  });
}

}  // namespace abft
