#pragma once

#include "kernels/common/broken_sums.h"
#include "kernels/common/checksums.h"
#include "kernels/common/layer_job.h"

// Turns drawn places into errors, and touches only the values that they hit.
namespace abft {

// The operations of one element of Y. k runs in the weight's own order: channel by channel, taps innermost.
template <class Team>
struct ElementTerms {
  const Gemm& gemm;
  int row;
  int column;

  ABFT_HD float weight(int k) const {
    return gemm.weights(row, k % gemm.shape.taps())[k / gemm.shape.taps() * gemm.w.channel];
  }
  ABFT_HD float input(int k) const {
    const float* pixel = gemm.pixel(k % gemm.shape.taps(), column);
    return pixel ? pixel[k / gemm.shape.taps() * gemm.x.channel] : 0.0F;
  }
  ABFT_HD double term(Index k) const { return weight(static_cast<int>(k)) * input(static_cast<int>(k)); }

  ABFT_HD double sum_through(Index k) const {
    return Team::running_sum(gemm, row, column, static_cast<int>(k));
  }
};

// An output that passes broken elements, with drawn faults on top. At one step those come second.
template <class Places>
ABFT_HD float computed_in_steps(const FaultSettings& faults, ElementTerms<PlainMath> element, Places& places,
                                Count& flips) {
  const Exposure exposure = exposure_of(element.gemm.shape, faults);
  const FaultKind kind = faults.model.kind;
  const int steps = element.gemm.shape.k();
  BrokenSum running(element.gemm, faults, element.row, element.column);
  double& sum = running.sum;
  flips += for_each_hit(exposure, kind, places, [&](Index step, bool is_sum, std::uint32_t mask) {
    const int k = faults.model.site.hits_every_step ? static_cast<int>(step) : steps - 1;
    running.add_until(is_sum ? k + 1 : k);
    sum = is_sum ? faulty_value(exposure.sum.encoding, kind, sum, mask)
                 : sum + fault_error(exposure.term.encoding, kind, element.term(k), mask);
  });
  running.add_until(steps);
  return as_output(faults, sum);
}

// An element as one computation leaves it. Its last running sum is the element itself.
template <class Team, class Places>
ABFT_HD float computed(const FaultSettings& faults, const Exposure& exposure, ElementTerms<Team> element,
                       float clean, Places& places, Count& flips) {
  if (faults.broken.steps_of(element.row, element.column).any())
    return computed_in_steps(faults, {element.gemm, element.row, element.column}, places, flips);
  const FaultKind kind = faults.model.kind;
  double error = 0;
  std::uint32_t in_result = 0;
  flips += for_each_hit(exposure, kind, places, [&](Index step, bool is_sum, std::uint32_t mask) {
    if (is_sum && static_cast<Count>(step) + 1 == exposure.steps) {
      in_result = mask;
    } else {
      error += error_of_hit(exposure, kind, element, error, step, is_sum, mask);
    }
  });
  return as_output(faults, in_result != 0
                               ? faulty_value(exposure.sum.encoding, kind, clean + error, in_result)
                               : clean + error);
}

struct Recomputed {
  float value = 0;
  Count flips = 0;
};

template <class Team>
ABFT_OUT_OF_LINE Recomputed with_new_faults(const LayerJob& layer, Index gemm, int row, int column,
                                            float clean, std::uint32_t attempt) {
  FreshPlaces places(layer.stream(gemm, attempt), FaultStream::Purpose::recomputation,
                     Count{1} * row * layer.shape().n() + column);
  Recomputed found;
  found.value = computed<Team>(layer.faults, layer.exposure(), {layer.batch[gemm], row, column}, clean,
                               places, found.flips);
  return found;
}

// One more computation of an element whose clean value is known, with faults of its own.
template <class Team>
ABFT_HD float computed_anew(const GemmJob& job, ElementTerms<Team> element, float clean,
                            std::uint32_t attempt) {
  const Recomputed found =
      with_new_faults<Team>(job.layer, job.index, element.row, element.column, clean, attempt);
  Team::count(job.tally->extra_flips, found.flips);
  return found.value;
}

// Computes an element again, with new faults. A stored fault gives what it gave before, and so does a broken
// element of the array.
template <class Team>
ABFT_HD float recompute(const GemmJob& job, int row, int column, std::uint32_t attempt) {
  Team::count(job.tally->recomputed, 1);
  if (!job.layer.faults.model.site.is_transient) return job.gemm.output(row, column);
  const ElementTerms<Team> element{job.gemm, row, column};
  return computed_anew(job, element, static_cast<float>(element.sum_through(job.gemm.shape.k() - 1)),
                       attempt);
}

// NaN counts as the largest.
ABFT_HD inline float median(float a, float b, float c) {
  const auto below = [](float x, float y) { return x < y || std::isnan(y); };
  const float low = below(a, b) ? a : b;
  const float high = below(a, b) ? b : a;
  return below(c, low) ? low : below(high, c) ? high : c;
}

// Calls visit(k, error) for each stored weight of a row that a fault has changed.
template <class Visit>
ABFT_HD Count for_each_weight_error(const GemmJob& job, int row, SortedPlaces& places, Visit visit) {
  const Exposure exposure = job.layer.exposure();
  const FaultKind kind = job.layer.faults.model.kind;
  return for_each_hit(exposure, kind, places, [&](Index k, bool /*is_sum*/, std::uint32_t mask) {
    const float weight = ElementTerms<PlainMath>{job.gemm, row, 0}.weight(static_cast<int>(k));
    visit(static_cast<int>(k), fault_error(exposure.term.encoding, kind, weight, mask));
  });
}

template <class Team>
ABFT_HD Count patch_row(const GemmJob& job, int row, SortedPlaces& places) {
  return for_each_weight_error(job, row, places, [&](int k, double error) {
    Team::share_out(0, error != 0 ? job.gemm.shape.n() : 0, [&](Index at) {
      const auto column = static_cast<int>(at);
      float& output = job.gemm.output(row, column);
      output = static_cast<float>(output + error * ElementTerms<PlainMath>{job.gemm, row, column}.input(k));
    });
  });
}

// The operands have to be copies. X's values are numbered pixel by pixel, and W's row by row.
template <class Team>
ABFT_HD Count patch_operand(const GemmJob& job, Exposure exposure, Index value, SortedPlaces& places) {
  const Gemm& gemm = job.gemm;
  const FaultSettings& faults = job.layer.faults;
  const Index pixel = value / gemm.shape.channels;
  const Index channel = value % gemm.shape.channels;
  const Index width = gemm.shape.horizontal.size;
  const Index row_of_w = pixel - gemm.shape.vertical.size * width;
  const float* operand = gemm.x.data + pixel / width * gemm.x.vertical + pixel % width * gemm.x.horizontal +
                         channel * gemm.x.channel;
  if (row_of_w >= 0) {
    operand = gemm.weights(static_cast<int>(row_of_w / gemm.shape.taps()),
                           static_cast<int>(row_of_w % gemm.shape.taps())) +
              channel * gemm.w.channel;
    exposure.term.encoding = faults.format.weight(faults.scales);
  }
  const FaultKind kind = faults.model.kind;
  return for_each_hit(exposure, kind, places, [&](Index /*step*/, bool /*is_sum*/, std::uint32_t mask) {
    Team::store(*const_cast<float*>(operand),
                static_cast<float>(faulty_value(exposure.term.encoding, kind, *operand, mask)));
  });
}

// Orders a batch's faults by GEMM, unit and run, so that all that bears on one value lies together.
struct PlaceOrder {
  Exposure exposure;
  Count runs;

  ABFT_HD explicit PlaceOrder(const LayerJob& job) : exposure(job.exposure()), runs(job.runs()) {}
  ABFT_HD Count per_unit() const { return runs * exposure.per_unit(); }
  ABFT_HD Count per_gemm() const { return exposure.units * per_unit(); }
  ABFT_HD Count of(Index gemm, Count run, Count place) const {
    const Count other_runs = runs == 1 ? 0 : place / exposure.per_unit() * (runs - 1) + run;
    return gemm * per_gemm() + other_runs * exposure.per_unit() + place;
  }
};

// Applies all faults of the unit that the next place hits, and moves on past them.
template <class Team>
ABFT_HD void patch_unit(const GemmJob& job, const PlaceOrder& order, SortedPlaces& places) {
  const FaultSettings& faults = job.layer.faults;
  Tally& tally = *job.tally;
  const Count origin = job.index * order.per_gemm();
  const auto unit = static_cast<Index>((*places.next - origin) / order.per_unit());
  places.origin = origin + unit * order.per_unit();
  if (faults.model.site.target == FaultSite::Target::operand)
    return Team::count(tally.flips, patch_operand<Team>(job, order.exposure, unit, places));
  if (job.layer.corrupts_weights())
    return Team::count(tally.flips, patch_row<Team>(job, static_cast<int>(unit), places));

  const int n = job.gemm.shape.n();
  const ElementTerms<Team> element{job.gemm, static_cast<int>(unit / n), static_cast<int>(unit % n)};
  float& output = job.gemm.output(element.row, element.column);
  const auto run = [&](Count& counter) {
    Count flips = 0;
    const float value = computed(faults, order.exposure, element, output, places, flips);
    places.origin += order.exposure.per_unit();
    Team::count(counter, flips);
    return value;
  };
  float value = run(tally.flips);
  if (order.runs > 1) {
    const float first = value;
    const float second = run(tally.extra_flips);
    if (order.runs > 2) {
      value = median(first, second, run(tally.extra_flips));
    } else if (bits_as<std::uint32_t>(first) != bits_as<std::uint32_t>(second)) {
      // Two runs cannot vote, so a third is made for this element alone.
      Team::count(tally.recomputed, 1);
      value = median(first, second, computed_anew(job, element, output, 0));
    }
    Team::count(tally.corrected, bits_as<std::uint32_t>(value) != bits_as<std::uint32_t>(first) ? 1 : 0);
  }
  Team::store(output, value);
}

}  // namespace abft
