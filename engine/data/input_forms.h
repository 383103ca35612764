#pragma once

#include "engine/data/dataset.h"
#include "engine/data/preprocessing.h"

// Decides whether a model takes the data as pictures, as flattened pictures, or as the numbers that they are.
namespace abft {

// The forms to try, the likeliest first. `stated.shape` is negative along an axis that may have any length,
// which is then the data's. Only a model that states no shape at all gets several.
std::vector<Preprocessing> input_forms(const Preprocessing& stated, bool may_take_any_shape,
                                       const Dataset* data);

// The size of the data's pictures, if all have one. Flat rows are taken for squares.
std::optional<ImageSize> picture_size_of(const Dataset& data, ImageSize input);

// The data, with each sample laid out for this form. Throws if they cannot be.
Dataset as_inputs(Dataset data, const Preprocessing& form);

}  // namespace abft
