#pragma once

#include "kernels/common/inject.h"
#include "kernels/cuda/arena.h"
#include "kernels/cuda/warp.h"

// Injects a batch's faults in one launch. Each block draws the faults of a few GEMMs into a sorted list. Then
// each value that is hit gets a warp, which applies all of that value's faults in order.
namespace abft::gpu {

// The lists of a batch. The host never learns how long one is, so each has room for a count that is exceeded
// less than once in 1e18.
struct FaultLists {
  static constexpr double kWantedLength = 2 * kBlockSize;
  static constexpr unsigned kFaultsPerBucket = 2;

  int gemms_each = 1;
  Index lists = 0;
  Index room = 0;
  unsigned* lengths = nullptr;  // [list]
  Count* places = nullptr;      // [list][room], numbered by PlaceOrder.
  unsigned* buckets = nullptr;  // [list][buckets_for(room)], for sorting.

  FaultLists() = default;
  FaultLists(const LayerJob& job, Arena& arena) {
    const double mean = expected_draws(job.shape(), job.faults) * job.runs();
    const double most =
        kBlockSize / job.runs();  // NOLINT(bugprone-integer-division): a thread for each stream.
    gemms_each = static_cast<int>(larger(1.0, smaller(kWantedLength / larger(mean, 1.0), most)));
    lists = divide_up<Index>(job.batch.size(), gemms_each);
    room = job.faults.one_per_sample ? gemms_each : static_cast<Index>(poisson_ceiling(mean * gemms_each));
    if (job.faults.conditioning.stratum == Stratum::faulty) room += gemms_each;
    lengths = arena.take<unsigned>(lists);
    places = arena.take<Count>(lists * room);
    buckets = arena.take<unsigned>(lists * buckets_for(room));
  }

  ABFT_HD static Index buckets_for(Index length) { return length / kFaultsPerBucket + 1; }

  ABFT_DEVICE SortedPlaces of_gemm(Index gemm) const {
    const Index list = gemm / gemms_each;
    return {places + list * room, places + list * room + lengths[list]};
  }
};

struct FaultKernel {
  struct Shared {
    Tally tally;
    WarpSlots<unsigned> prefix;
    Count first_draws[kBlockSize];  // NOLINT(modernize-avoid-c-arrays): of each stream, within the list.
  };
  static constexpr bool kCooperative = true;

  LayerJob job;
  PlaceOrder order;
  FaultLists faults;

  ABFT_DEVICE void operator()(Shared& shared) const {
    share_among_groups(kBlockSize, faults.lists, [&](Index list) { draw(list, shared); });
    sync_grid();
    with_block_tally(shared.tally, *job.tally, [&] {
      share_among_groups(kWarpSize, faults.lists * faults.room,
                         [&](Index slot) { patch(slot, shared.tally); });
    });
  }

 private:
  // Places are uniform, so a bucket sort takes linear time. A place is drawn twice, once to size its bucket
  // and once to fill it, which is cheaper than a second list.
  ABFT_DEVICE void draw(Index list, Shared& shared) const {
    const Index first_gemm = list * faults.gemms_each;
    const auto gemms = static_cast<int>(smaller<Index>(faults.gemms_each, job.batch.size() - first_gemm));
    const int runs = job.runs();
    const int thread = thread_in_block();
    const auto stream = [&](int index) { return job.stream(first_gemm + index / runs, index % runs); };
    const Count draws = thread < gemms * runs ? stream(thread).count(order.exposure, job.shape().gemms) : 0;
    const Prefix prefix = block_prefix_sum(static_cast<unsigned>(draws), shared.prefix);
    const auto length = smaller<Index>(prefix.total, faults.room);
    if (thread == 0) faults.lengths[list] = static_cast<unsigned>(length);
    if (length == 0) return;

    Count* places = faults.places + list * faults.room;
    unsigned* ends = faults.buckets + list * FaultLists::buckets_for(faults.room);
    const Index buckets = FaultLists::buckets_for(length);
    const Count origin = order.of(first_gemm, 0, 0);
    const auto width = divide_up<Count>(gemms * order.per_gemm(), buckets);
    const auto for_each_place = [&](auto use) {
      for (Index slot = thread; slot < length; slot += kBlockSize) {
        const Count* firsts = shared.first_draws;
        const auto index =
            static_cast<int>(first_not_below(firsts, firsts + kBlockSize, slot + 1) - firsts) - 1;
        const Count place = order.of(first_gemm + index / runs, index % runs,
                                     stream(index).place(order.exposure, slot - firsts[index]));
        use(place, ends[(place - origin) / width]);
      }
    };
    shared.first_draws[thread] = prefix.before;
    for (Index bucket = thread; bucket < buckets; bucket += kBlockSize) ends[bucket] = 0;
    sync_block();
    for_each_place([](Count /*place*/, unsigned& size) { fetch_add(size, 1); });
    sync_block();
    turn_sizes_into_starts(ends, buckets, shared);
    sync_block();
    for_each_place([&](Count place, unsigned& end) { places[fetch_add(end, 1)] = place; });
    sync_block();
    for (Index bucket = thread; bucket < buckets; bucket += kBlockSize)
      sort_by_insertion(places + (bucket > 0 ? ends[bucket - 1] : 0), places + ends[bucket]);
  }

  ABFT_DEVICE static void turn_sizes_into_starts(unsigned* sizes, Index count, Shared& shared) {
    unsigned earlier = 0;
    for (Index first = 0; first < count; first += kBlockSize) {
      const Index own = first + thread_in_block();
      const Prefix prefix = block_prefix_sum(own < count ? sizes[own] : 0, shared.prefix);
      if (own < count) sizes[own] = earlier + prefix.before;
      earlier += prefix.total;
    }
  }

  ABFT_DEVICE static void sort_by_insertion(Count* begin, const Count* end) {
    for (Count* next = begin; next != end; ++next) {
      const Count place = *next;
      Count* hole = next;
      for (; hole != begin && hole[-1] > place; --hole) *hole = hole[-1];
      *hole = place;
    }
  }

  // Slots go round the lists, so that their empty ends do not all fall to the same warps. The first fault of
  // each value brings the others along.
  ABFT_DEVICE void patch(Index slot, Tally& tally) const {
    const Index list = slot % faults.lists;
    const Index position = slot / faults.lists;
    const Index length = faults.lengths[list];
    if (position >= length) return;
    const Count* begin = faults.places + list * faults.room;
    const Count place = begin[position];
    if (position > 0 && place - begin[position - 1] <= place % order.per_unit()) return;
    SortedPlaces rest{begin + position, begin + length};
    patch_unit<Warp>(counting_into(tally, job, static_cast<Index>(place / order.per_gemm())), order, rest);
  }
};

}  // namespace abft::gpu
