#pragma once

#include "commands/commands.h"

// Lists the commands with their options, and runs one of them.
namespace abft {

// Returns the exit status.
int run_command_line(int argc, char** argv);

// For another program: it returns what --json would print, throws on bad input, and leaves the process's
// settings alone.
OrderedJson run_command(const std::vector<std::string>& words, const HandedOver& handed_over,
                        const Monitor& monitor);

}  // namespace abft
