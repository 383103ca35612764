#include "engine/results/written_files.h"

#include <algorithm>
#include <array>
#include <optional>
#include <regex>

#include "engine/common/error.h"

namespace abft {
namespace {

// Neither a model nor data has files with these endings.
constexpr std::array kOwnEndings{".h", ".c", ".cu", ".pdf", ".study", ".lesson"};

constexpr std::array kOpenings{
    R"(\{\s*"version": \d+,\s*"format")",  // A config or an export.
    R"(\{"data":.*"index":\d+,"model":)",  // A checkpoint.
    R"(\{\s*"backends":)",                 // The findings of the numerics lab.
    R"(# .* It gave )",                    // A reproducer in Python.
    R"(method,(ber|voltage),|row,column,sdc|chip,broken|layer,(bit|method),|operator,backend,|(format,)?series,)",  // Tables.
    R"(/\*[^/]*ABFT Explorer)",                          // A C header.
    R"(// ABFT Explorer)",                               // A SystemVerilog package, or test vectors.
    R"(<!DOCTYPE html>\s.*<title>ApproxABFT)",           // The paper's report.
    R"(.NUMPY.{4}\{'descr': '<f4', [^(]*\(\d+, \d+\))",  // Logits.
    R"(<svg [^>]*class="abft-figure")",                  // These two are figures.
    R"(.PNG[\s\S]{20,80}ABFT Explorer)",
    R"(.PNG[^I]*IHDR\x00\x00\x07.\x00\x00\x04)"};  // A plot from before 0.4, by its size.

std::optional<std::string> head_of(const Path& path) try {
  return InputFile(path).head(1024);
} catch (const InputError&) {
  return std::nullopt;
}

bool starts_with_pattern(const std::string& head, const char* pattern) {
  return std::regex_search(head, std::regex(pattern), std::regex_constants::match_continuous);
}

}  // namespace

bool is_earlier_output(const Path& path) {
  const std::optional<std::string> head = head_of(path);
  if (!head) return false;
  const auto opens_it = [&start = *head](const char* pattern) { return starts_with_pattern(start, pattern); };
  return head->empty() || std::ranges::count(kOwnEndings, extension_of(path)) > 0 ||
         std::ranges::any_of(kOpenings, opens_it);
}

bool is_journal(const Path& path) {
  return starts_with_pattern(head_of(path).value_or(""), R"~(\{\s*"study":\s*"(tune|paper)")~");
}

}  // namespace abft
