#include "engine/tune/vote.h"

#include <algorithm>
#include <cmath>

#include "engine/tune/distortion.h"

namespace abft {

// Where two of three values have errors of one sign, their median has the smaller error.
Vote vote_on(const LayerProbe& probe, double rate, int runs) {
  constexpr int kPairsOfRuns = 3;
  std::array<std::vector<double>, 2> sizes_by_sign;
  for (const LayerProbe::Error& error : probe.errors)
    sizes_by_sign.at(error.size < 0 ? 1 : 0).push_back(probe.size_in_sigma(error.size));
  double harm = 0;
  for (std::vector<double>& sizes : sizes_by_sign) {
    std::ranges::sort(sizes, std::greater());
    for (double larger = 0; const double size : sizes)
      harm += (2 * larger++ + 1) * distortion_of(probe.change_per_error * size * size);
  }
  return {.recomputed = runs == 2 ? -std::expm1(-2 * rate * static_cast<double>(probe.errors.size())) : 0,
          .distortion = kPairsOfRuns * rate * rate * harm};
}

}  // namespace abft
