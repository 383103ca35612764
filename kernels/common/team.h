#pragma once

#include <cmath>

#include "kernels/common/gemm_view.h"

// The rules of injection and protection are written once, for a team of threads that follows them in step.
// On the CPU a team is one thread. On a GPU it is a warp, whose lanes share each loop and get the same result
// from it. A rule reads whatever it likes, but loops, counts and writes only through its team.
namespace abft {

struct OneThread {
  // True for exactly one member of a team.
  ABFT_HD static bool leads() { return true; }

  ABFT_HD static void count(Count& counter, Count amount) { add_to(counter, amount); }

  template <class T>
  ABFT_HD static void store(T& place, T value) {
    place = value;
  }

  // Each index goes to one member, who may write what belongs to that index.
  template <class Work>
  ABFT_HD static void share_out(Index begin, Index end, Work work) {
    for (Index at = begin; at < end; ++at) work(at);
  }

  // The whole team acts on each index that passes the test, in rising order.
  template <class Test, class Act>
  ABFT_HD static void for_each_where(Span span, Test test, Act act) {
    for (int at = span.begin; at < span.end; ++at) {
      if (test(at)) act(at);
    }
  }

  template <class T, class Term>
  ABFT_HD static T add_up(T total, Index begin, Index end, Term term) {
    for (Index at = begin; at < end; ++at) total += term(at);
    return total;
  }

  // The first index with the lowest key, or −1 if every key is infinite.
  template <class Key>
  ABFT_HD static int lowest(Span span, Key key) {
    int found = -1;
    double best = INFINITY;
    for (int at = span.begin; at < span.end; ++at) {
      const double own = key(at);
      if (own >= best) continue;
      best = own;
      found = at;
    }
    return found;
  }
};

}  // namespace abft
