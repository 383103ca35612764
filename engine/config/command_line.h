#pragma once

#include "engine/config/config.h"
#include "engine/config/sources.h"

// Converts between a config and the options that give it.
namespace abft {

// The `abft eval` that measures these settings, quoted for a POSIX shell.
std::string command_line_for(const Config& config, const Provenance& from);

// Applies the value of a --layer option: "NAME:t1=2sigma,block=8".
void apply_layer_option(Config& config, std::string_view text);

}  // namespace abft
