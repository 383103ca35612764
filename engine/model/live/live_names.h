#pragma once

#include "engine/model/graph/layer_names.h"
#include "engine/model/live/live_model.h"
#include "engine/model/torch.h"

// Gives the GEMMs of a running model the names that they would have in its graph.
namespace abft {

class LiveNames {
 public:
  explicit LiveNames(std::vector<NamedMemory> weights);

  void begin_call();
  void end_call() { close_product(); }

  bool is_weight(const at::Tensor& tensor) const { return name_in_memory(tensor) != nullptr; }
  std::string of_weight(const at::Tensor& weight, bool is_convolution);

  // Only a later softmax shows that a product holds attention's scores. Until it has run once, a transposed
  // right operand is taken as the sign.
  std::string of_product(const at::Tensor& right, std::int64_t outputs);
  void note_softmax(const at::Tensor& input);
  bool are_scores(const at::Tensor& tensor) const;

  std::string module;
  bool has_guessed_wrong = false;

 private:
  struct OpenProduct {
    std::string place;
    std::int64_t outputs = 0;
    bool is_named_scores = false;
    bool met_softmax = false;
  };

  const std::string* name_in_memory(const at::Tensor& tensor) const;
  void close_product();

  std::multimap<std::uintptr_t, NamedMemory> weights_;  // By their first byte. Tied ones share it.
  std::map<std::string, bool> holds_scores_;            // By a product's place among its module's.
  RepeatedNames names_;
  RepeatedNames places_;
  std::string last_weight_;
  std::optional<OpenProduct> product_;
};

}  // namespace abft
