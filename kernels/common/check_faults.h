#pragma once

#include "kernels/common/inject.h"

// What faults do to the checks. Back ends take every sum without them, and these functions add their errors.
namespace abft {

// The two sides of a test.
struct SumPair {
  double checksum = 0;
  double output_sum = 0;
};

// A part of Y under test, with the vectors of its checksum.
struct Check {
  enum class Level : std::uint8_t { gemm, tile, row, column };

  Level level;
  Tile area;
  const double* w_sums;  // Null for a row, which reads W itself,
  const double* x_sums;  // and for a column, which reads X.
};

// Hits come in rising order, so all of them together take one trip over the terms.
template <class Team, class Term>
struct RunningTerms {
  Term term;
  Index done = 0;
  double total = 0;

  ABFT_HD double sum_through(Index step) {
    total = Team::add_up(total, done, step + 1, term);
    done = step + 1;
    return total;
  }
};

// Each kind of sum has a stream of its own, and within that each sum is told by where its area starts.
enum class CheckSum : std::uint8_t { checksum, outputs, inputs, weights };

ABFT_HD inline FreshPlaces places_in(const GemmJob& job, CheckSum sum, Check::Level level, const Tile& area) {
  return {
      job.layer.stream(job.index, 4 * static_cast<std::uint32_t>(sum) + static_cast<std::uint32_t>(level)),
      FaultStream::Purpose::check, Count{1} * area.rows.begin * job.gemm.shape.n() + area.columns.begin};
}

// Xαᵀ over an area's columns, or αW over its rows. Flips that only a survey meets are not `counted`.
template <class Team>
ABFT_HD void disturb_vector(const GemmJob& job, CheckSum which, Check::Level level, const Tile& area,
                            double* sums, bool counted) {
  const FaultSettings& faults = job.layer.faults;
  const bool of_x = which == CheckSum::inputs;
  const Span span = of_x ? area.columns : area.rows;
  const Scales scales{of_x ? 0 : faults.scales.weight, of_x ? faults.scales.input : 0};
  const Exposure exposure{static_cast<Count>(job.gemm.shape.k()),
                          static_cast<Count>(span.size()),
                          {},
                          Word(faults.format.sum(scales), faults.model.bits)};
  Count flips = 0;
  FreshPlaces places = places_in(job, which, level, area);
  for (; places.offset() < exposure.places(); places.origin = 0) {
    const auto k = static_cast<int>(places.offset() / exposure.per_unit());
    places.origin = k * exposure.per_unit();
    const auto term = [&](Index step) {
      const int at = span.begin + static_cast<int>(step);
      return of_x ? input_at(job.gemm, k, at) : weight_at(job.gemm, at, k);
    };
    const double error =
        error_of_sum(exposure, faults.model.kind, places, RunningTerms<Team, decltype(term)>{term}, flips);
    Team::store(sums[k], sums[k] + error);
  }
  Team::count(job.tally->extra_flips, counted ? flips : 0);
}

template <class Team>
ABFT_HD SumPair errors_of_check(const GemmJob& job, const Check& check, Count& flips) {
  const FaultSettings& faults = job.layer.faults;
  const Gemm& gemm = job.gemm;
  const Tile& area = check.area;
  const Word word(faults.format.sum(faults.scales), faults.model.bits);
  const auto product = [&](Index step) {
    const auto k = static_cast<int>(step);
    return (check.w_sums ? check.w_sums[k] : weight_at(gemm, area.rows.begin, k)) *
           (check.x_sums ? check.x_sums[k] : input_at(gemm, k, area.columns.begin));
  };
  const auto output = [&](Index step) -> double {
    return gemm.output(area.rows.begin + static_cast<int>(step / area.columns.size()),
                       area.columns.begin + static_cast<int>(step % area.columns.size()));
  };
  FreshPlaces in_checksum = places_in(job, CheckSum::checksum, check.level, area);
  FreshPlaces in_outputs = places_in(job, CheckSum::outputs, check.level, area);
  return {error_of_sum({1, static_cast<Count>(gemm.shape.k()), word, word}, faults.model.kind, in_checksum,
                       RunningTerms<Team, decltype(product)>{product}, flips),
          error_of_sum({1, Count{1} * area.rows.size() * area.columns.size(), {}, word}, faults.model.kind,
                       in_outputs, RunningTerms<Team, decltype(output)>{output}, flips)};
}

// A row's checksum reads the stored weights, faults and all. αW was summed offline, before any fault.
ABFT_HD inline double stored_error_of_row(const GemmJob& job, const Check& check) {
  const PlaceOrder order(job.layer);
  const GemmShape& shape = job.gemm.shape;
  const int row = check.area.rows.begin;
  SortedPlaces places = job.stored.from(job.index * order.per_gemm() + row * order.per_unit());
  double total = 0;
  for_each_weight_error(job, row, places, [&](int k, double error) {
    total += error * check.x_sums[k % shape.taps() * shape.channels + k / shape.taps()];
  });
  return total;
}

template <class Team>
ABFT_HD SumPair with_faults(const GemmJob& job, const Check& check, SumPair compared, bool counted) {
  if (job.stored.next && check.level == Check::Level::row)
    compared.checksum += stored_error_of_row(job, check);
  if (!job.layer.has_faulty_checks()) return compared;
  Count flips = 0;
  const SumPair errors = errors_of_check<Team>(job, check, flips);
  Team::count(job.tally->extra_flips, counted ? flips : 0);
  return {compared.checksum + errors.checksum, compared.output_sum + errors.output_sum};
}

}  // namespace abft
