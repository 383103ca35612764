#pragma once

#include "commands/options.h"

// Reads which methods a command is to compare, and gives each its settings.
namespace abft {

// Those of --methods. An empty one stands for the config as it is.
std::vector<std::optional<Method>> methods_in(const Options& options, const std::string& otherwise);

// A config file's protection of each layer stays with its own method, but --layer was typed for this very
// sweep.
Config with_typed_protection(Config config, Options options);

// The config for each of those methods.
std::vector<Config> configs_for(std::span<const std::optional<Method>> methods, const Config& config,
                                const ModelInfo& model, const Options& options);

// A search chooses its own numbers of samples, so it refuses --margin and drops an export's.
Setup setup_for_a_search(const Options& options);

}  // namespace abft
