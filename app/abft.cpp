#include <cstdio>

#include "commands/command_line.h"

int main(int argc, char** argv) try {
  return abft::run_command_line(argc, argv);
} catch (const std::exception& error) {
  std::fprintf(stderr, "abft: failed: %s\n", error.what());
  return 1;
}
