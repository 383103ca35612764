#pragma once

#include "kernels/common/guard.h"
#include "kernels/cuda/block_sums.h"
#include "kernels/cuda/fault_kernel.h"
#include "kernels/cuda/operand.h"

// What follows an alarm, or a survey: tiles are tested, those that fail go on a list, and their lines are
// tested and repaired. Each tile, line and repair has a warp.
//
// A strip is one block of columns of one GEMM. Strips go in rounds of as many as the scratch space holds, all
// within one launch, so neither memory nor launches grow with the number of tiles.
namespace abft::gpu {

struct Alarm {
  Index gemm;
  CheckReason why;
};

struct FailingTile {
  Index strip;
  int row_block;
  CheckReason why;
};

// The lengths of the two work lists.
struct ListLengths {
  unsigned alarms;
  unsigned tiles;
};

struct Recovery {
  Tiling tiling{GemmShape(), 0};
  Index strips_in_round = 0;
  ListLengths* lengths = nullptr;
  Alarm* alarms = nullptr;
  double* block_w_sums = nullptr;  // [alarm][row block][K], where an activation has several blocks.
  double* strip_sums = nullptr;    // [strip of the round][K], where there are several strips.
  FailingTile* tiles = nullptr;
  Line* lines = nullptr;          // [failing tile][its rows, and then its columns]
  std::uint8_t* tries = nullptr;  // [failing tile][element], for the guided search.

  Recovery() = default;
  Recovery(const LayerJob& job, Index round_bytes, Arena& arena) : tiling(job.shape(), job.protection.block) {
    const Index k = job.shape().k();
    const Index cells = job.protection.guided ? area() : 0;
    const auto strip_bytes =
        static_cast<Index>(k * sizeof(double) + tiling.rows.count * (sizeof(FailingTile) +
                                                                     lines_in_tile() * sizeof(Line) + cells));
    strips_in_round =
        larger<Index>(1, smaller(round_bytes / strip_bytes, job.batch.size() * tiling.columns.count));
    const Index most_tiles = strips_in_round * tiling.rows.count;
    lengths = arena.take<ListLengths>(1);
    alarms = arena.take<Alarm>(job.batch.size());
    if (!job.weight_sums.whole && tiling.rows.count > 1)
      block_w_sums = arena.take<double>(job.batch.size() * tiling.rows.count * k);
    if (tiling.columns.count > 1) strip_sums = arena.take<double>(strips_in_round * k);
    tiles = arena.take<FailingTile>(most_tiles);
    lines = arena.take<Line>(most_tiles * lines_in_tile());
    tries = arena.take<std::uint8_t>(most_tiles * cells);
  }

  ABFT_HD int lines_in_tile() const { return tiling.rows.size + tiling.columns.size; }
  ABFT_HD Index area() const { return Index{tiling.rows.size} * tiling.columns.size; }
};

// αW over a whole GEMM.
ABFT_DEVICE const double* whole_w_sums(const LayerJob& job, const Operands& operands, Index gemm) {
  const double* fixed = job.weight_sums.whole;
  return fixed ? fixed + Index{job.batch.gemm_of(gemm)} * job.shape().k() : operands.w.sums_of(gemm);
}

// The whole grid runs it, once the list of alarms is complete.
class Recovering {
 public:
  ABFT_DEVICE Recovering(const LayerJob& job, const Operands& operands, const FaultLists& stored,
                         const Recovery& recovery, Tally& tally)
      : job_(job), operands_(operands), stored_(stored), on_(recovery), tally_(tally) {}

  ABFT_DEVICE void run() {
    const Index alarms = on_.lengths->alarms;
    const Index all_strips = alarms * columns().count;
    const Index weight_blocks = on_.block_w_sums ? alarms * rows().count : 0;
    for (; first_ < all_strips; first_ += on_.strips_in_round) {
      // Warps may still be repairing the last round's tiles, which needs none of these sums.
      const Index strips = smaller(on_.strips_in_round, all_strips - first_);
      const Index new_w_sums = first_ == 0 ? weight_blocks : 0;
      const Index vectors = new_w_sums + (on_.strip_sums ? strips : 0);
      if (thread_in_grid() == 0) on_.lengths->tiles = 0;
      share_among_groups(1, vectors * k(),
                         [&](Index at) { sum(vector(at / k(), new_w_sums), static_cast<int>(at % k())); });
      sync_grid();
      if (job_.has_faulty_checks()) {
        share_among_groups(kWarpSize, vectors, [&](Index at) { disturb(vector(at, new_w_sums)); });
        sync_grid();
      }
      share_among_groups(kWarpSize, strips * rows().count, [&](Index tile) { test(tile); });
      sync_grid();
      const Index failing = on_.lengths->tiles;
      share_among_groups(kWarpSize, failing * on_.lines_in_tile(),
                         [&](Index line) { test_line_of_tile(line); });
      sync_grid();
      share_among_groups(kWarpSize, failing * warps_per_repair(), [&](Index part) { repair(part); });
    }
  }

 private:
  // αW of a block of rows, or Xαᵀ of a strip.
  struct Vector {
    Alarm alarm;
    CheckSum of;
    Span span;
    double* sums;
  };

  ABFT_DEVICE const Blocks& rows() const { return on_.tiling.rows; }
  ABFT_DEVICE const Blocks& columns() const { return on_.tiling.columns; }
  ABFT_DEVICE int k() const { return job_.shape().k(); }
  ABFT_DEVICE Alarm alarm_of(Index strip) const { return on_.alarms[strip / columns().count]; }
  ABFT_DEVICE Span columns_of(Index strip) const {
    return columns()[static_cast<int>(strip % columns().count)];
  }

  ABFT_DEVICE GemmJob job_of(Index gemm) const {
    GemmJob one = counting_into(tally_, job_, gemm);
    if (stored_.places) one.stored = stored_.of_gemm(gemm);
    return one;
  }

  ABFT_DEVICE Vector vector(Index index, Index w_sums) const {
    if (index < w_sums) {
      return {on_.alarms[index / rows().count], CheckSum::weights,
              rows()[static_cast<int>(index % rows().count)], on_.block_w_sums + index * k()};
    }
    const Index strip = first_ + index - w_sums;
    return {alarm_of(strip), CheckSum::inputs, columns_of(strip), on_.strip_sums + (strip - first_) * k()};
  }

  ABFT_DEVICE void sum(const Vector& vector, int at) const {
    const Gemm gemm = job_.batch[vector.alarm.gemm];
    vector.sums[at] = vector.of == CheckSum::weights ? sum_of_weights(gemm, vector.span, at)
                                                     : sum_of_inputs(gemm, vector.span, at);
  }

  ABFT_DEVICE void disturb(const Vector& vector) const {
    const Tile area = vector.of == CheckSum::weights ? Tile{vector.span, {}} : Tile{{}, vector.span};
    disturb_vector<Warp>(job_of(vector.alarm.gemm), vector.of, Check::Level::tile, area, vector.sums,
                         vector.alarm.why.alarm);
  }

  ABFT_DEVICE Check check_of(Index strip, int row_block) const {
    const Index gemm = alarm_of(strip).gemm;
    const double* w_sums = whole_w_sums(job_, operands_, gemm);
    if (rows().count > 1) {
      const Index set = on_.block_w_sums ? strip / columns().count : job_.batch.gemm_of(gemm);
      w_sums = (on_.block_w_sums ? on_.block_w_sums : job_.weight_sums.by_block) +
               (set * rows().count + row_block) * k();
    }
    return {Check::Level::tile,
            {rows()[row_block], columns_of(strip)},
            w_sums,
            on_.strip_sums ? on_.strip_sums + (strip - first_) * k() : operands_.x.sums_of(gemm)};
  }

  // Whole rows were summed for the detection, and need not be read again.
  ABFT_DEVICE double sum_of_outputs(const GemmJob& one, const Tile& area) const {
    if (area.columns.size() == columns().extent)
      return Warp::sum(operands_.y.sums_of(one.index) + area.rows.begin, 1, area.rows.size());
    const bool rows_adjoin = one.gemm.y.row == 1;
    const int inner = rows_adjoin ? area.rows.size() : area.columns.size();
    return Warp::add_up(0.0, 0, Index{area.rows.size()} * area.columns.size(), [&](Index at) {
      const auto outer = static_cast<int>(at / inner);
      const auto within = static_cast<int>(at % inner);
      return one.gemm.output(area.rows.begin + (rows_adjoin ? within : outer),
                             area.columns.begin + (rows_adjoin ? outer : within));
    });
  }

  ABFT_DEVICE void test(Index tile_of_round) const {
    const Index strip = first_ + tile_of_round / rows().count;
    const auto row_block = static_cast<int>(tile_of_round % rows().count);
    const Alarm alarm = alarm_of(strip);
    const GemmJob one = job_of(alarm.gemm);
    const Check tile = check_of(strip, row_block);
    const SumPair compared{
        Warp::add_up(0.0, 0, k(), [&](Index at) { return tile.w_sums[at] * tile.x_sums[at]; }),
        sum_of_outputs(one, tile.area)};
    const CheckReason why = test_tile<Warp>(one, alarm.why, on_.tiling, tile, compared);
    if (why.any() && Warp::leads()) on_.tiles[fetch_add(on_.lengths->tiles, 1)] = {strip, row_block, why};
  }

  ABFT_DEVICE void test_line_of_tile(Index slot) const {
    const FailingTile failing = on_.tiles[slot / on_.lines_in_tile()];
    const Check tile = check_of(failing.strip, failing.row_block);
    const auto place = static_cast<int>(slot % on_.lines_in_tile());
    const bool is_row = place < rows().size;
    const int at = is_row ? tile.area.rows.begin + place : tile.area.columns.begin + place - rows().size;
    if (at >= (is_row ? tile.area.rows.end : tile.area.columns.end)) return;

    const GemmJob one = job_of(alarm_of(failing.strip).gemm);
    const Gemm& gemm = one.gemm;
    const Check line = is_row ? row_check(at, tile.area.columns, tile.x_sums)
                              : column_check(tile.area.rows, at, tile.w_sums);
    const SumPair compared{
        Warp::dot_by_taps(gemm.shape, is_row ? tile.x_sums : tile.w_sums,
                          is_row ? gemm.w.channel : gemm.x.channel,
                          [&](int tap) { return is_row ? gemm.weights(at, tap) : gemm.pixel(tap, at); }),
        sum_of_outputs(one, line.area)};
    const Line tested = test_line<Warp>(one, failing.why, line, compared);
    if (Warp::leads()) on_.lines[slot] = tested;
  }

  // A wide tile's columns are split among warps. Each of them looks at all lines, so there are not many.
  ABFT_DEVICE int warps_per_repair() const {
    return job_.protection.guided || job_.protection.weighted
               ? 1
               : smaller(divide_up(columns().size, kWarpSize), kWarpSize);
  }

  ABFT_DEVICE void repair(Index part_of_tile) const {
    const Index slot = part_of_tile / warps_per_repair();
    const FailingTile failing = on_.tiles[slot];
    const Span all = columns_of(failing.strip);
    const int each = divide_up(all.size(), warps_per_repair());
    const int begin = all.begin + static_cast<int>(part_of_tile % warps_per_repair()) * each;
    if (!failing.why.alarm || begin >= all.end) return;
    Line* lines = on_.lines + slot * on_.lines_in_tile();
    repair_tile<Warp>(job_of(alarm_of(failing.strip).gemm),
                      {{lines, rows()[failing.row_block]}, {lines + rows().size, all}},
                      {begin, smaller(begin + each, all.end)},
                      job_.protection.guided ? on_.tries + slot * on_.area() : nullptr);
  }

  const LayerJob& job_;
  const Operands& operands_;
  const FaultLists& stored_;
  const Recovery& on_;
  Tally& tally_;
  Index first_ = 0;  // The round's first strip, counted over all alarms.
};

}  // namespace abft::gpu
