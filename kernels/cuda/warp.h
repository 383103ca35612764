#pragma once

#include "kernels/common/checksums.h"
#include "kernels/common/layer_job.h"
#include "kernels/cuda/cooperation.h"

// Lets a warp follow the shared rules of injection and protection.
namespace abft::gpu {

// A warp as the team that follows the rules in kernels/common. OneThread says what each member does.
struct Warp {
  ABFT_DEVICE static bool leads() { return lane() == 0; }

  ABFT_DEVICE static void count(Count& counter, Count amount) {
    if (leads()) add_to(counter, amount);
  }

  template <class T>
  ABFT_DEVICE static void store(T& place, T value) {
    sync_warp();  // Every lane has now read the old value.
    if (leads()) place = value;
    sync_warp();
  }

  template <class Work>
  ABFT_DEVICE static void share_out(Index begin, Index end, Work work) {
    for (Index at = begin + lane(); at < end; at += kWarpSize) work(at);
    sync_warp();
  }

  template <class Test, class Act>
  ABFT_DEVICE static void for_each_where(Span span, Test test, Act act) {
    for (int first = span.begin; first < span.end; first += kWarpSize) {
      const int own = first + lane();
      for (unsigned left = ballot(own < span.end && test(own)); left != 0; left &= left - 1)
        act(first + lowest_set_bit(left));
    }
  }

  template <class T, class Term>
  ABFT_DEVICE static T add_up(T total, Index begin, Index end, Term term) {
    T own = 0;
    for (Index at = begin + lane(); at < end; at += kWarpSize) own += term(at);
    return total + warp_reduce(own, Plus());
  }

  template <class Key>
  ABFT_DEVICE static int lowest(Span span, Key key) {
    struct Candidate {
      double key;
      Index at;
    };
    const auto better = [](Candidate a, Candidate b) {
      return b.key < a.key || (b.key == a.key && b.at < a.at) ? b : a;
    };
    Candidate best{INFINITY, -1};
    for (int at = span.begin + lane(); at < span.end; at += kWarpSize) best = better(best, {key(at), at});
    return static_cast<int>(warp_reduce(best, better).at);
  }

  template <class T>
  ABFT_DEVICE static double sum(const T* values, Index step, int length) {
    return add_up(0.0, 0, length, [&](Index at) { return values[at * step]; });
  }

  // Each lane adds its products in fp32, as the GEMM itself does.
  ABFT_DEVICE static double running_sum(const Gemm& gemm, int row, int column, int k) {
    const int last_channel = k / gemm.shape.taps();
    const int last_tap = k % gemm.shape.taps();
    float own = 0;
    share_taps(gemm.shape, [&](int tap, int channel, int step) {
      const float* pixel = gemm.pixel(tap, column);
      const float* weights = gemm.weights(row, tap);
      for (const int end = pixel ? last_channel + (tap <= last_tap ? 1 : 0) : 0; channel < end;
           channel += step)
        own = fmaf(weights[channel * gemm.w.channel], pixel[channel * gemm.x.channel], own);
    });
    return warp_reduce(static_cast<double>(own), Plus());
  }

  // The product of a vector of K sums with a row of W or a column of X. `of_tap` gives a tap's first channel,
  // or null in the padding.
  template <class Values>
  ABFT_DEVICE static double dot_by_taps(const GemmShape& shape, const double* sums, Index channel_step,
                                        Values of_tap) {
    double own = 0;
    share_taps(shape, [&](int tap, int channel, int step) {
      const float* values = of_tap(tap);
      for (; values && channel < shape.channels; channel += step)
        own += values[channel * channel_step] * sums[tap * shape.channels + channel];
    });
    return warp_reduce(own, Plus());
  }

 private:
  // Neighbouring lanes take neighbouring channels. Where those are few, several taps go side by side.
  // Calls visit(tap, first channel, step) for each of this lane's taps.
  template <class Visit>
  ABFT_DEVICE static void share_taps(const GemmShape& shape, Visit visit) {
    int bits = 0;
    while (1 << bits < smaller(shape.channels, kWarpSize)) ++bits;
    for (int tap = lane() >> bits; tap < shape.taps(); tap += kWarpSize >> bits)
      visit(tap, lane() & ((1 << bits) - 1), 1 << bits);
  }
};

// One GEMM of a job, counting into its block's tally.
ABFT_DEVICE GemmJob counting_into(Tally& tally, const LayerJob& job, Index gemm) {
  GemmJob one(job, gemm);
  one.tally = &tally;
  return one;
}

}  // namespace abft::gpu
