#pragma once

#include <cstring>
#include <map>
#include <string>

// Names a model's GEMMs after their weights.
namespace abft {

// "fc.weight" is the layer "fc", and "attention.in_proj_weight" is "attention.in_proj".
inline std::string layer_name(std::string weight) {
  if (weight.ends_with(".weight") || weight.ends_with("_weight"))
    weight.resize(weight.size() - std::strlen(".weight"));
  return weight;
}

// A product has no weight, so it is named after the module of the last layer that has one.
inline std::string sibling_of(const std::string& name, const std::string& leaf) {
  return name.substr(0, name.rfind('.') + 1) + leaf;
}

// The product before one is attention's `qk`, and the one after it `av`.
inline bool is_softmax(const std::string& operation) {
  return operation == "aten::softmax" || operation == "aten::_softmax" || operation == "aten::_safe_softmax";
}

// A name that comes again in one pass gets "#2", and so on.
class RepeatedNames {
 public:
  std::string numbered(const std::string& name) {
    const int uses = ++uses_[name];
    return uses > 1 ? name + '#' + std::to_string(uses) : name;
  }

 private:
  std::map<std::string, int> uses_;
};

}  // namespace abft
