#pragma once

#include "kernels/common/guard.h"
#include "kernels/cuda/operand.h"
#include "kernels/cuda/warp.h"

// The one trip through X and Y, and through a W that is an activation. A warp sums some channels of one
// patch, and tests Y's values against the range as they go by. Only a warp that meets one outside it reads
// again.
namespace abft::gpu {

// What one lane reads: one pack of channels, in every `depth`th pixel of a patch.
struct LaneOfPatch {
  const Operand& operand;
  Index sample;
  int patch;
  int channel;
  Run rows;
  Run columns;
  int first_pixel;
  int pixels;  // None, for a lane beyond the last channel.
  const float* origin;

  ABFT_DEVICE LaneOfPatch(const Operand& of, Index warp) : operand(of) {
    const int per_sample = of.patches() * of.warps_per_patch();
    sample = warp / per_sample;
    const auto within = static_cast<int>(warp - sample * per_sample);
    patch = within / of.warps_per_patch();
    const int own_pack = of.channels_adjoin ? lane() % of.width : lane() / of.depth;
    channel = (within % of.warps_per_patch() * of.width + own_pack) * of.pack;
    rows = of.down[patch / of.across.count];
    columns = of.across[patch % of.across.count];
    first_pixel = of.channels_adjoin ? lane() / of.width : lane() % of.depth;
    const bool is_read = channel < of.all_channels() && of.down.is_read(rows) && of.across.is_read(columns);
    pixels = is_read ? rows.count * columns.count : 0;
    const InputView& view = of.view;
    const Index gemm = sample * of.together;
    origin = view.data + gemm / of.gemms * view.sample + gemm % of.gemms * view.gemm +
             channel * view.channel + rows.first * view.vertical + columns.first * view.horizontal;
  }

  ABFT_DEVICE const float* at(int pixel) const {
    const int row = rows.count > 1 ? pixel / columns.count : 0;
    const int column = pixel - row * columns.count;
    return origin + Index{row} * rows.step * operand.view.vertical +
           Index{column} * columns.step * operand.view.horizontal;
  }
};

// Recomputing takes many registers, so a job without a range test has a kernel without it.
template <bool TestsRange>
struct ScanKernel {
  struct Shared {
    Tally tally;
  };
  static constexpr bool kCooperative = false;
  static constexpr int kLoadsInFlight = 4;

  LayerJob job;
  Operands operands;

  ABFT_DEVICE void operator()(Shared& shared) const {
    if (thread_in_grid() == 0) charge_scan(*job.tally, job.protection, job.batch.size());
    const auto scan_all = [&] {
      share_among_groups(kWarpSize, operands.warps(), [&](Index warp) { scan(warp, shared.tally); });
    };
    if constexpr (TestsRange) {
      with_block_tally(shared.tally, *job.tally, scan_all);
    } else {
      scan_all();
    }
  }

 private:
  // Y comes first, while the cache still holds some of it.
  ABFT_DEVICE void scan(Index warp, [[maybe_unused]] Tally& tally) const {
    const Index after_y = warp - operands.y.warps();
    const Index after_x = after_y - operands.x.warps();
    const LaneOfPatch own(after_y < 0   ? operands.y
                          : after_x < 0 ? operands.x
                                        : operands.w,
                          after_y < 0   ? warp
                          : after_x < 0 ? after_y
                                        : after_x);
    for (bool is_settled = false;; is_settled = true) {
      [[maybe_unused]] const bool outside = own.operand.pack == 1 ? sum<1>(own) : sum<kWidestPack>(own);
      if constexpr (TestsRange) {
        if (after_y < 0 && !is_settled && ballot(outside) != 0) {
          settle(own, tally);
          continue;
        }
      }
      return;
    }
  }

  // Returns whether this lane met a value outside the range.
  template <int Size>
  ABFT_DEVICE bool sum(const LaneOfPatch& own) const {
    using Values = Pack<float, Size>;
    const Operand& operand = own.operand;
    Pack<CompensatedSum, Size> sums;
    bool outside = false;
    for (int pixel = own.first_pixel; pixel < own.pixels; pixel += kLoadsInFlight * operand.depth) {
      Values loaded[kLoadsInFlight] = {};  // NOLINT(modernize-avoid-c-arrays)
      const auto exists = [&](int load) { return pixel + load * operand.depth < own.pixels; };
      ABFT_UNROLL
      for (int load = 0; load < kLoadsInFlight; ++load) {
        if (exists(load))
          loaded[load] = *reinterpret_cast<const Values*>(own.at(pixel + load * operand.depth));
      }
      ABFT_UNROLL
      for (int at = 0; at < kLoadsInFlight * Size; ++at) {
        const float value = loaded[at / Size].of[at % Size];
        sums.of[at % Size].add(value);
        if constexpr (TestsRange) outside |= exists(at / Size) && !job.protection.range.passes(value);
      }
    }

    Pack<double, Size> totals;
    ABFT_UNROLL
    for (int part = 0; part < Size; ++part) totals.of[part] = sums.of[part].value();
    for (int distance = 1; distance < operand.depth; distance *= 2) {
      const auto other = from_partner(totals, distance * (operand.channels_adjoin ? operand.width : 1));
      ABFT_UNROLL
      for (int part = 0; part < Size; ++part) totals.of[part] += other.of[part];
    }
    if (own.first_pixel == 0 && own.channel < operand.all_channels()) {
      const Index place = (own.sample * operand.patches() + own.patch) * operand.all_channels() + own.channel;
      *reinterpret_cast<Pack<double, Size>*>(operand.partial + place) = totals;
    }
    return outside;
  }

  // Each lane looks for its next value outside the range, and the whole warp settles one after the other.
  ABFT_DEVICE void settle(const LaneOfPatch& own, Tally& tally) const {
    struct Element {
      int channel;
      int column;
    };
    const Operand& y = own.operand;
    const auto pixel_of = [&](int value) { return own.first_pixel + value / y.pack * y.depth; };
    const auto exists = [&](int value) { return pixel_of(value) < own.pixels; };
    for (int value = 0;; ++value) {
      while (exists(value) && job.protection.range.passes(own.at(pixel_of(value))[value % y.pack])) ++value;
      unsigned lanes = ballot(exists(value));
      if (lanes == 0) return;
      for (; lanes != 0; lanes &= lanes - 1) {
        const Element element =
            from_lane(Element{own.channel + value % y.pack, own.columns.first + pixel_of(value)},
                      lowest_set_bit(lanes));
        settle_out_of_range<Warp>(
            counting_into(tally, job, own.sample * y.together + element.channel / y.channels),
            element.channel % y.channels, element.column);
      }
    }
  }
};

}  // namespace abft::gpu
