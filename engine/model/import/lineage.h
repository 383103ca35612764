#pragma once

#include <ATen/record_function.h>

#include <map>
#include <set>

#include "engine/model/torch.h"

namespace abft {

// While it lives, follows the operators of this thread to learn which weights each tensor is computed from.
class Lineage {
 public:
  struct Origin {
    std::set<const void*> weights;  // Matrices and kernels, by their storage.
    bool squashed = false;          // The last step that made it was a softmax or a sigmoid.
  };

  Lineage();
  Lineage(const Lineage&) = delete;
  Lineage& operator=(const Lineage&) = delete;
  ~Lineage();

  Origin of(const at::Tensor& tensor) const;

 private:
  struct Record {
    c10::weak_intrusive_ptr<c10::StorageImpl> storage;  // Keeps its address from being used again.
    Origin origin;
  };

  static std::unique_ptr<at::ObserverContext> before(const at::RecordFunction& call);
  static void after(const at::RecordFunction& call, at::ObserverContext* context);

  at::CallbackHandle handle_;
  std::map<const void*, Record> records_;
};

}  // namespace abft
