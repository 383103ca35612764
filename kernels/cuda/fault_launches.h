#pragma once

#include "kernels/cuda/launches.h"

namespace abft::launches {

// Returns the faults that stay in stored weights.
template <class Launcher>
SortedPlaces inject(Launcher& launcher, LayerJob job) {
  const PlaceOrder order(job);
  const int runs = job.runs();
  const Index streams = job.batch.size() * runs;
  auto* counts = launcher.template allocate<Count>(streams + 1);
  auto* starts = launcher.template allocate<Count>(streams + 1);
  launcher.for_each(streams + 1, [=] ABFT_HD(Index stream) {
    counts[stream] = stream < streams
                         ? job.stream(stream / runs, stream % runs).count(order.exposure, job.shape().gemms)
                         : 0;
  });
  launcher.exclusive_sum(counts, starts, streams + 1);

  // The host does not know the total, so it launches for its upper bound. Spare slots sort to the end.
  const Index slots = job.faults.one_per_image
                          ? job.batch.images
                          : static_cast<Index>(poisson_ceiling(expected_draws(job.shape(), job.faults) *
                                                               static_cast<double>(streams)));
  const Count spare = order.per_gemm() * job.batch.size();
  auto* drawn = launcher.template allocate<Count>(slots);
  auto* places = launcher.template allocate<Count>(slots);
  launcher.for_each(slots, [=] ABFT_HD(Index slot) {
    const Index stream = first_not_below(starts, starts + streams + 1, slot + 1) - starts - 1;
    const Index gemm = stream / runs;
    drawn[slot] =
        stream == streams
            ? spare
            : order.of(gemm, stream % runs,
                       job.stream(gemm, stream % runs).place(order.exposure, slot - starts[stream]));
  });
  launcher.sort(drawn, places, slots);

  launcher.for_each(slots, [=] ABFT_HD(Index slot) {
    const Count place = places[slot];
    const bool leads_unit = slot == 0 || places[slot - 1] / order.per_unit() != place / order.per_unit();
    if (place == spare || !leads_unit) return;
    SortedPlaces rest{places + slot, places + slots};
    rest.end = first_not_below(rest.next, rest.end, (place / order.per_unit() + 1) * order.per_unit());
    patch_unit<PlainMath>({job, static_cast<Index>(place / order.per_gemm())}, order, rest);
  });
  return job.faults.model.site == FaultSite::weights ? SortedPlaces{places, places + slots} : SortedPlaces();
}

// The faults of the checks in αW or Xαᵀ, which are [gemm][block][K].
template <class Launcher>
void disturb_vectors(Launcher& launcher, LayerJob job, CheckSum which, Blocks blocks,
                     const Attention* attention, double* sums) {
  if (!job.has_faulty_checks()) return;
  launcher.for_each(job.batch.size() * blocks.count, [=] ABFT_HD(Index thread) {
    const Index gemm = thread / blocks.count;
    if (attention && !attention[gemm].any()) return;
    const Span span = blocks[static_cast<int>(thread % blocks.count)];
    disturb_vector({job, gemm}, which, attention ? Check::Level::tile : Check::Level::gemm,
                   which == CheckSum::inputs ? Tile{{}, span} : Tile{span, {}},
                   sums + thread * job.shape().k(), !attention || attention[gemm].alarm);
  });
}

}  // namespace abft::launches
