#pragma once

#include "engine/model/program.h"

// Reads the arguments with which a model's config varies its architecture.
namespace abft {

using Step = std::function<at::Tensor(const at::Tensor&)>;

// A card's `model_args`. An architecture takes those that it honours, and then refuses the others.
class Arguments {
 public:
  explicit Arguments(const Card& card) : left_(card.arguments), trained_pool_(card.trained_pool) {}

  std::optional<Json> take(const std::string& name);
  std::int64_t whole(const std::string& name, std::int64_t otherwise);  // A pair of equals counts as one.
  double positive(const std::string& name, double otherwise);

  Step activation(const std::string& otherwise);
  std::string pool(const std::string& otherwise, const std::vector<std::string>& supported);
  Step spatial_pool();  // From N×C×H×W to a row for each image.

  // Passes those that only matter in training, and those at the value that is built in.
  void refuse_others(const Json& built_in) const;

 private:
  Json left_;
  std::string trained_pool_;
};

}  // namespace abft
