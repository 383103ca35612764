#pragma once

#include <map>

#include "engine/common/pickle.h"
#include "engine/model/card.h"

// Finds the model in what `torch.save` pickled, beside optimisers, averages and the options of its training.
namespace abft {

struct StateDict {
  std::map<std::string, const Pickled*> tensors;  // Each is a call that would rebuild one.
  std::string note;                               // Which it is, if there were several.
};

// With no entry named, averaged weights come first, since those are what timm and torchvision evaluate.
StateDict state_dict_in(const Pickled& saved, const std::string& entry);

// What timm's and torchvision's training scripts record of the architecture and the preprocessing.
Card card_recorded_in(const Pickled& saved);

}  // namespace abft
