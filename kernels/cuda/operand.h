#pragma once

#include <bit>

#include "kernels/common/layer_job.h"
#include "kernels/cuda/arena.h"
#include "kernels/cuda/cooperation.h"

// Xαᵀ, αW and Y's row sums are all sums over the pixels of an image, one for each tap and channel. For W the
// pixels are its rows, and for Y its columns. The image is cut into patches whose pixels all lie under the
// same taps. Each patch is summed once, and a tap's sum is that of its patches. So a convolution reads every
// value once whatever its kernel, and as nothing is subtracted, a huge value spoils only its own taps.
namespace abft::gpu {

// The inputs first, first + step, ... of one axis.
struct Run {
  int first;
  int count;
  int step;
};

// Cuts an axis into runs. Near the borders each input has taps of its own, and is a run by itself. Between
// them, only an input's remainder by the stride decides its taps, so each piece has a run for each remainder.
struct AxisRuns {
  Axis axis;
  Span inner;
  int piece = 1;
  int count = 0;

  AxisRuns() = default;
  AxisRuns(const Axis& whole, int longest) : axis(whole), piece(longest * whole.stride) {
    const int reach = (axis.kernel - 1) * axis.dilation / axis.stride * axis.stride;
    inner.begin = larger(0, smaller(reach - axis.padding, axis.size));
    inner.end = larger(inner.begin, smaller(axis.outputs * axis.stride - axis.padding, axis.size));
    count = axis.size - inner.size() + divide_up(inner.size(), piece) * axis.stride;
  }

  ABFT_DEVICE Run operator[](int index) const {
    if (index < inner.begin) return {index, 1, 1};
    const int borders = axis.size - inner.size();
    if (index < borders) return {index + inner.size(), 1, 1};
    const int start = inner.begin + (index - borders) / axis.stride * piece;
    const int first = start + (index - borders) % axis.stride;
    return {first, larger(0, divide_up(smaller(start + piece, inner.end) - first, axis.stride)), axis.stride};
  }

  ABFT_DEVICE bool lies_under(Run run, int tap) const {
    const int offset = run.first + axis.padding - tap * axis.dilation;
    return run.count > 0 && offset >= 0 && offset % axis.stride == 0 && offset / axis.stride < axis.outputs;
  }

  ABFT_DEVICE bool is_read(Run run) const {
    int tap = 0;
    while (tap < axis.kernel && !lies_under(run, tap)) ++tap;
    return tap < axis.kernel;
  }
};

// One of a batch's operands, and how warps share it. None of this depends on the number of samples, and so no
// sum does.
struct Operand {
  static constexpr int kTermsPerLane = 64;
  static constexpr int kLanesPerSector = 8;  // Memory comes in sectors of 32 bytes.

  InputView view;
  int gemms = 1;
  int channels = 0;  // Of one GEMM.

  // A convolution's groups lie side by side. They are read as one image, which keeps depthwise layers
  // coalesced.
  int together = 1;
  Index samples = 0;  // Of `together` GEMMs each.
  AxisRuns down;
  AxisRuns across;

  // A warp is `width` lanes across packs of channels, by `depth` lanes across pixels. Neighbouring lanes go
  // the way in which values adjoin.
  bool channels_adjoin = true;
  int pack = 1;
  int width = 1;
  int depth = kWarpSize;

  double* partial = nullptr;  // [image][patch][all channels]
  double* sums = nullptr;     // [gemm][tap][channel]

  Operand() = default;
  Operand(const GemmBatch& batch, InputView values, int own_channels, Axis vertical, Axis horizontal,
          Arena& arena)
      : view(values), gemms(batch.first.shape.gemms), channels(own_channels) {
    together = view.channel == 1 && view.gemm == channels ? gemms : 1;
    samples = batch.size() / together;
    channels_adjoin = view.channel == 1 || view.horizontal != 1;
    const Index steps =
        all_channels() | view.sample | (together > 1 ? 0 : view.gemm) | view.vertical | view.horizontal;
    pack = view.channel == 1 && steps % kWidestPack == 0 && holds_packs(view.data) ? kWidestPack : 1;
    const auto lanes_for = [](int items) {
      return static_cast<int>(std::bit_ceil<unsigned>(smaller(items, kWarpSize)));
    };
    width = channels_adjoin ? lanes_for(all_channels() / pack)
                            : kWarpSize / larger(kLanesPerSector, lanes_for(horizontal.size / kTermsPerLane));
    depth = kWarpSize / width;
    const int along_a_row = smaller(depth * kTermsPerLane, horizontal.outputs);
    across = {horizontal, along_a_row};
    down = {vertical, depth * kTermsPerLane / along_a_row};
    partial = arena.take<double>(samples * patches() * all_channels());
    sums = arena.take<double>(batch.size() * length());
  }

  static Operand x_of(const GemmBatch& batch, Arena& arena) {
    const GemmShape& shape = batch.first.shape;
    return {batch, batch.first.x, shape.channels, shape.vertical, shape.horizontal, arena};
  }
  static Operand w_of(const GemmBatch& batch, Arena& arena) {
    const auto& [shape, w, x, y] = batch.first;
    return {batch,
            {w.data, w.sample, w.gemm, w.channel, shape.taps() > 1 ? w.tap : 0, w.row},
            shape.channels,
            Axis::of(shape.taps(), shape.taps()),
            Axis::of(shape.m),
            arena};
  }
  static Operand y_of(const GemmBatch& batch, Arena& arena) {
    const auto& [shape, w, x, y] = batch.first;
    return {batch, {y.data, y.sample, y.gemm, y.row, 0, y.column}, shape.m, Axis(), Axis::of(shape.n()),
            arena};
  }

  ABFT_HD int all_channels() const { return together * channels; }
  ABFT_HD int taps() const { return down.axis.kernel * across.axis.kernel; }
  ABFT_HD int length() const { return taps() * channels; }
  ABFT_HD int patches() const { return down.count * across.count; }
  ABFT_HD int warps_per_patch() const { return divide_up(all_channels(), width * pack); }
  ABFT_HD Index warps() const { return samples * patches() * warps_per_patch(); }
  ABFT_DEVICE double* sums_of(Index gemm) const { return sums + gemm * length(); }

  // Adds up the patches of each tap, in fp64 and in a fixed order. The whole grid calls it.
  ABFT_DEVICE void fold_patches() const {
    share_among_groups(1, samples * taps() * all_channels(), [&](Index item) {
      const Index sample = item / (Index{taps()} * all_channels());
      const auto within = static_cast<int>(item - sample * taps() * all_channels());
      const int tap = within / all_channels();
      const int channel = within % all_channels();
      const double* parts = partial + sample * patches() * all_channels() + channel;
      double total = 0;
      for (int i = 0; i < down.count; ++i) {
        if (!down.lies_under(down[i], tap / across.axis.kernel)) continue;
        for (int j = 0; j < across.count; ++j) {
          if (across.lies_under(across[j], tap % across.axis.kernel))
            total += parts[(Index{i} * across.count + j) * all_channels()];
        }
      }
      sums_of(sample * together + channel / channels)[tap * channels + channel % channels] = total;
    });
  }
};

// Those that a job does not need stay empty.
struct Operands {
  Operand y;
  Operand x;
  Operand w;

  Operands() = default;
  Operands(const LayerJob& job, Arena& arena) {
    if (job.needs_checksums() || job.protection.range.enabled) y = Operand::y_of(job.batch, arena);
    if (job.needs_checksums()) x = Operand::x_of(job.batch, arena);
    if (job.needs_checksums() && !job.weight_sums.whole) w = Operand::w_of(job.batch, arena);
  }

  ABFT_HD Index warps() const { return y.warps() + x.warps() + w.warps(); }
};

}  // namespace abft::gpu
