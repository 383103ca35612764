#include "engine/results/injection_report.h"

#include "engine/results/report.h"

namespace abft {

OrderedJson injection_json(const Injection& injection) {
  const ModelInfo& model = injection.info();
  OrderedJson json{{"layers", OrderedJson::array()}, {"unprotected", uncovered_json(model)}};
  Injection::Counts all;
  for (std::size_t index = 0; const Injection::Counts& counts : injection.counts()) {
    OrderedJson layer = layer_json(model.layers[index++]);
    if (counts.samples == 0) continue;
    layer["samples"] = counts.samples;
    add_counts(layer, counts.tally);
    layer["overhead"] = counts.cost.overhead();
    json["layers"].push_back(std::move(layer));
    all.tally += counts.tally;
    all.cost += counts.cost;
  }
  add_counts(json, all.tally);
  json["overhead"] = all.cost.overhead();
  return json;
}

}  // namespace abft
