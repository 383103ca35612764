#pragma once

#include "engine/hardware/integer_check.h"

// Makes test cases for a tile checker from one tile's operands, and writes them for $readmemh.
namespace abft {

inline constexpr int kCasesPerLayer = 32;

struct TestCase {
  std::string name;
  std::vector<std::int32_t> outputs;
};

// The clean tile, then errors exactly at each threshold and one step past it, and then flipped bits. A
// threshold that no outputs within the range can reach has no case.
std::vector<TestCase> test_cases(const IntegerRules& tile, const IntegerGemm& operands, std::uint64_t seed);

// Each file's text, by the last part of its name. `title` goes into comments as it is.
std::map<std::string, std::string> vector_files(const IntegerRules& tile, IntegerGemm gemm,
                                                std::span<const TestCase> cases, const std::string& title);

}  // namespace abft
