#pragma once

#include <cstdint>
#include <string>
#include <vector>

// Holds labels as the data state them, and classes as the model states them.
namespace abft {

// What the data say of each image. label_readings.h relates that to a model's classes.
struct Labels {
  enum class Origin : std::uint8_t { array, table, folders };

  std::vector<int> values;         // Each is an array's own number, or an index into `names`.
  std::vector<std::string> names;  // Sorted. Empty for an array.
  Origin origin = Origin::array;
  std::vector<std::string> empty_folders;  // Class folders with no image, which torchvision counts.
  std::string doubt;                       // Why the folders may not be classes at all, with the remedy.
  std::string not_classes;                 // Why there are no values, though the data have targets.

  static Labels from_names(const std::vector<std::string>& name_of_each_image, Origin origin);

  // The same labels, with an array's numbers as names.
  Labels named() const;
};

struct Classes {
  int count = 0;
  std::vector<std::string> names;  // Empty where the model does not say.
};

}  // namespace abft
