#pragma once

#include "engine/measures/tolerance.h"
#include "engine/run/curves.h"

// Answers the first question from curves against BER: which protection is the cheapest that is good enough?
namespace abft {

// A sure standing has the drop's whole interval on one side of what is allowed.
enum class Standing : std::uint8_t { passes, probably_passes, probably_fails, fails, unknown };

struct Ranked {
  const Curve* curve = nullptr;
  const CurvePoint* point = nullptr;  // At the BER in question, once that is measured.
  Standing standing = Standing::unknown;
  std::optional<Tolerance> tolerance;

  bool is_good_enough() const { return standing <= Standing::probably_passes; }
};

// Unset for a curve with fewer than two measured BERs.
std::optional<Tolerance> tolerance_on(const Curve& curve, double allowed_drop);

// Those that are good enough come first, the cheapest leading, and then the others by their drop.
std::vector<Ranked> rank_methods(std::span<const Curve> curves, double ber, double allowed_drop);

std::string points_text(const TaskInfo& task, double drop);  // "1 point" or "0.25 points"

// For a rough result, before there is a ranking.
std::string first_look_text(const Result& rough);

// A sentence or two. Empty until every method is measured.
std::string answer_text(std::span<const Ranked> ranking, double ber, double allowed_drop);

}  // namespace abft
