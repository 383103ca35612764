#pragma once

#include <cstdint>
#include <optional>
#include <string>

// Tells training, validation and test data apart by their names.
namespace abft {

enum class Split : std::uint8_t { train, validation, test };

// The split that a file, folder or array is named after, as in "x_test", "Validation" or "train2017".
std::optional<Split> split_named_in(const std::string& name);

}  // namespace abft
