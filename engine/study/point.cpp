#include "engine/study/point.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/config/values.h"

namespace abft {
namespace {

constexpr double kMostFlipsPerGemm = 1 << 25;

}  // namespace

PointKey PointKey::of(const Config& config, const ModelInfo& model, bool focus) {
  PointKey key{config.seed, config.format.bits, config.format.fraction_bits, config.format.fixed_point, focus,
               {}};
  for (const Layer& layer : model.layers) {
    key.layers.push_back(effective(config.settings_of(layer.name), layer.shape));
    const double ber = key.layers.back().ber;
    const double flips = expected_flips(layer.shape, {ber, config.format});
    if (flips <= kMostFlipsPerGemm) continue;
    throw InputError(fmt::format(
        "A BER of {} flips {} bits in each GEMM of {}, and the limit is {}. Keep its BER under {}.",
        exact_text(ber), rounded_text(flips), in_quotes(layer.name), rounded_text(kMostFlipsPerGemm),
        rounded_text(0.99 * ber * kMostFlipsPerGemm / flips)));
  }
  return key;
}

double highest_possible_ber(NumberFormat format, const ModelInfo& model) {
  double highest = kHighestBer;
  for (const Layer& layer : model.layers)
    highest = std::min(highest, kMostFlipsPerGemm / expected_flips(layer.shape, {1, format}));
  return highest;
}

int PointKey::shared_layers(const PointKey& earlier) const {
  if (seed != earlier.seed || format() != earlier.format() || (focus && !earlier.focus)) return 0;
  return static_cast<int>(std::ranges::mismatch(layers, earlier.layers).in1 - layers.begin());
}

}  // namespace abft
