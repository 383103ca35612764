#pragma once

#include "engine/tune/trial.h"

// Puts a finished study into words, for the command line, the window and the paper's report.
namespace abft {

// The paper's method, which a study that chooses methods also tunes, for comparison.
inline constexpr Method kRival = Method::block_approx;

// What the last trial, which is the held-out one, means for the goal, in a sentence or two.
std::string verdict_of(std::span<const Trial> trials, const Goal& goal);

// A layer's method, with the stages and the action where those are not its usual ones.
std::string protection_text(const LayerSettings& settings);

// A line for each kind of protection that the winner has, with its layers, and a line for each baseline.
// `config` is what the trials' choices go into.
std::vector<std::string> account_of(std::span<const Trial> trials, const Goal& goal, const Config& config,
                                    std::span<const std::string> layer_names);

}  // namespace abft
