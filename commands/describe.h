#pragma once

#include "commands/options.h"

// Made from the options themselves, so that they cannot fall behind.
namespace abft {

std::string manual_page(const CLI::App& app);
std::string bash_completion(const CLI::App& app);

}  // namespace abft
