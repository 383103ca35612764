#pragma once

#include "kernels/common/guard.h"

// The CUDA back end as a sequence of launches, each a function of one index. No launch size depends on
// a device result, so nothing waits for the host. Tests run the same sequence on the host.
//
// A Launcher provides:
//   allocate<T>(count), uninitialised and valid until release()
//   wait(), for all that is queued
//   for_each(count, function), in any order
//   exclusive_sum(from, to, count) and sort(from, to, count), over Count
namespace abft::launches {

constexpr int kTermsPerThread = 64;

struct Add {
  ABFT_HD void operator()(double& total, double term) const { total += term; }
};

struct KeepLargest {
  ABFT_HD void operator()(double& largest, double term) const {
    if (!std::isnan(largest) && exceeds(fabs(term), largest)) largest = fabs(term);
  }
};

struct StoredTerms {
  const double* values;
  Index output_step;
  Index term_step;
  ABFT_HD double operator()(Index output, int term) const {
    return values[output * output_step + term * term_step];
  }
};

// Folds term(output, 0 ... terms − 1) for each output, as a tree of fixed shape: unlike atomics, that
// gives the same bits on every run.
template <class Fold, class Launcher, class Term>
double* reduce(Launcher& launcher, Index outputs, int terms, Term term) {
  const int parts = divide_up(terms, kTermsPerThread);
  auto* partial = launcher.template allocate<double>(outputs * parts);
  launcher.for_each(outputs * parts, [=] ABFT_HD(Index thread) {
    const Index output = thread % outputs;
    double total = 0;
    for (int i = static_cast<int>(thread / outputs); i < terms; i += parts) Fold{}(total, term(output, i));
    partial[thread] = total;
  });
  return parts == 1 ? partial : reduce<Fold>(launcher, outputs, parts, StoredTerms{partial, 1, outputs});
}

// Splits a thread's index into [gemm][middle][inner].
struct Coordinates {
  Index gemm;
  int middle;
  int inner;
  ABFT_HD Coordinates(Index thread, int middles, int inners)
      : gemm(thread / inners / middles),
        middle(static_cast<int>(thread / inners % middles)),
        inner(static_cast<int>(thread % inners)) {}
};

}  // namespace abft::launches
