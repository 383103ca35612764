#pragma once

#include "engine/model/torch.h"

// Holds counts on the device for the length of a pass.
namespace abft {

// Zeroed reports in the device's memory, which the host reads only when the pass is over.
template <class T>
class Reports {
 public:
  Reports(std::size_t count, at::Device device)
      : bytes_(
            at::zeros({static_cast<std::int64_t>(count), sizeof(T)}, at::device(device).dtype(at::kByte))) {}

  T* operator[](std::size_t index) const { return static_cast<T*>(bytes_.data_ptr()) + index; }
  at::Tensor doubles(std::size_t index) const {
    return bytes_[static_cast<std::int64_t>(index)].view(at::kDouble);
  }
  std::vector<T> to_host() const {
    const at::Tensor host = bytes_.cpu();
    const auto* first = static_cast<const T*>(host.const_data_ptr());
    return {first, first + host.size(0)};
  }

 private:
  at::Tensor bytes_;
};

}  // namespace abft
