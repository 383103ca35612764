#include "engine/common/error.h"

#include <algorithm>
#include <array>

namespace abft {

bool is_out_of_memory(const std::exception& error) {
  // LibTorch's, CUDA's, cuBLAS's, and that of a thread that gets no stack.
  constexpr std::array kSigns{"allocate memory", "out of memory", "_ALLOC_FAILED",
                              "Resource temporarily unavailable"};
  const std::string_view message = error.what();
  return dynamic_cast<const std::bad_alloc*>(&error) ||
         (!dynamic_cast<const InputError*>(&error) && std::ranges::any_of(kSigns, [&](const char* sign) {
           return message.find(sign) != std::string_view::npos;
         }));
}

std::string explain(const std::exception& error) {
  if (dynamic_cast<const InputError*>(&error)) return error.what();
  const std::string message = error.what();
  if (!is_out_of_memory(error)) return "Failed: " + message.substr(0, message.find('\n'));
  return message.find("CUDA") != std::string::npos || message.find("_ALLOC_FAILED") != std::string::npos
             ? "The GPU is out of memory. Stop what else runs on it, or use --device cpu."
             : "There is too little memory. Close other programs, or use fewer --threads or a smaller model.";
}

}  // namespace abft
