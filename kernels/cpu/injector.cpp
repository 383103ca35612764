#include "kernels/cpu/injector.h"

#include <algorithm>
#include <utility>

#include "kernels/common/inject.h"
#include "kernels/cpu/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/injector.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace abft::HWY_NAMESPACE {

// For each instruction set, as newer ones multiply 64 bits faster.
HWY_FLATTEN void draw_places(FaultStream stream, Exposure exposure, Count* places, Count count) {
  for (Count flip = 0; flip < count; ++flip) places[flip] = stream.place(exposure, flip);
}

}  // namespace abft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace abft {

HWY_EXPORT(draw_places);

namespace {

constexpr Count kFewestForLoops = 8;
constexpr std::size_t kFewestForVectorSort = 64;
constexpr Index kMostWeightsInCache = 1 << 17;

bool pays_to_go_by_row(const GemmShape& shape, Count faults) {
  return Index{shape.m} * shape.k() > kMostWeightsInCache && std::cmp_greater(faults, shape.m);
}

}  // namespace

void Injector::sort_from(std::size_t first) {
  // The vectorised sort asks the operating system for random bytes at each call.
  if (places_.size() - first < kFewestForVectorSort)
    return std::sort(&places_[first], places_.data() + places_.size());
  sort_(reinterpret_cast<std::uint64_t*>(&places_[first]), places_.size() - first, hwy::SortAscending());
}

[[gnu::flatten]] SortedPlaces Injector::inject(const LayerJob& job) {
  const PlaceOrder order(job);
  const bool stay = job.corrupts_weights();
  places_.clear();
  for (Index index = 0; index < job.batch.size(); ++index) {
    if (!stay) places_.clear();
    const std::size_t first = places_.size();
    for (int run = 0; run < job.runs(); ++run) {
      const FaultStream stream = job.stream(index, run);
      const Count count = stream.count(order.exposure, job.shape().gemms);
      if (count == 0) continue;
      const std::size_t start = places_.size();
      places_.resize(start + count);
      ABFT_DISPATCH(draw_places)(stream, order.exposure, &places_[start], count);
      if (count >= kFewestForLoops && LoneFaults::occur_in(job)) {
        if (pays_to_go_by_row(job.shape(), count)) sort_from(0);
        places_.resize(lone_faults_.patch({job, index}, places_));
      }
      for (Count& place : std::span(places_).subspan(start)) place = order.of(index, run, place);
    }
    if (places_.size() == first) continue;
    sort_from(first);
    const GemmJob one(job, index);
    for (SortedPlaces places{&places_[first], places_.data() + places_.size()}; places.next != places.end;)
      patch_unit<simd::Math>(one, order, places);
  }
  return stay ? SortedPlaces{places_.data(), places_.data() + places_.size()} : SortedPlaces();
}

}  // namespace abft
#endif
