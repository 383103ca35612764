#include "engine/text/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <fmt/format.h>
#include <pcre2.h>

#include <array>
#include <limits>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/text/pattern_dialect.h"
#include "engine/text/section.h"
#include "engine/text/unicode.h"

namespace abft::tokens {
namespace {

// Llama 3's expression takes under 50 steps for a byte on the worst text.
constexpr std::int64_t kStepsPerByte = 500;
constexpr std::uint32_t kHeapLimitInKib = 256 * 1024;

// PCRE2's own limit starts anew with each match, and so would let the whole text take quadratic time.
struct Budget {
  std::int64_t steps_left = 0;
  std::int64_t position = 0;
};

// PCRE2 calls this before each item of the expression. Each byte that it has moved over counts as a step too.
int charge_step(pcre2_callout_block* block, void* data) {
  Budget& budget = *static_cast<Budget*>(data);
  const auto position = static_cast<std::int64_t>(block->current_position);
  budget.steps_left -= 1 + std::abs(position - budget.position);
  budget.position = position;
  return budget.steps_left < 0 ? PCRE2_ERROR_MATCHLIMIT : 0;
}

std::string error_text(int code) {
  std::array<PCRE2_UCHAR, 256> message{};
  pcre2_get_error_message(code, message.data(), message.size());
  return reinterpret_cast<const char*>(message.data());
}

template <class Object>
auto owned(Object* object, void (*release)(Object*)) {
  if (!object) throw std::bad_alloc();
  return std::unique_ptr<Object, decltype(release)>(object, release);
}

}  // namespace

Pattern::Pattern(std::string_view expression, Origin origin) : expression_(expression) {
  const std::string translated = to_pcre2_dialect(expression);
  const std::uint32_t options = PCRE2_UTF | PCRE2_UCP | (origin == Origin::file ? PCRE2_AUTO_CALLOUT : 0);
  int error = 0;
  PCRE2_SIZE offset = 0;
  code_.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(translated.c_str()), translated.size(), options,
                            &error, &offset, nullptr),
              pcre2_code_free);
  if (!code_)
    fail_as_malformed(
        fmt::format("the regex {} has an error ({})", in_quotes(expression), error_text(error)));
  pcre2_jit_compile(code_.get(), PCRE2_JIT_COMPLETE);  // Where this fails, matching is only slower.
}

void Pattern::split(std::string_view text, const TextSink& sink) const {
  const auto match = owned(pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  const auto context = owned(pcre2_match_context_create(nullptr), pcre2_match_context_free);
  Budget budget{.steps_left = kStepsPerByte * (static_cast<std::int64_t>(text.size()) + 10)};
  pcre2_set_callout(context.get(), charge_step, &budget);
  pcre2_set_match_limit(context.get(), std::numeric_limits<std::uint32_t>::max());
  pcre2_set_heap_limit(context.get(), kHeapLimitInKib);

  std::size_t done = 0;
  const auto cut_at = [&](std::size_t end) {
    if (end > done) sink(text.substr(done, end - done));
    done = end;
  };
  for (std::size_t from = 0; from < text.size();) {
    const int status = pcre2_match(code_.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), from,
                                   PCRE2_NO_UTF_CHECK, match.get(), context.get());
    if (status == PCRE2_ERROR_NOMATCH) break;
    if (status < 0) {
      throw InputError(
          fmt::format("is too much work for the tokenizer's regex {} ({}). Choose another model.",
                      in_quotes(expression_), error_text(status)));
    }
    const PCRE2_SIZE* ends = pcre2_get_ovector_pointer(match.get());
    cut_at(ends[0]);
    cut_at(ends[1]);
    from = ends[1];
    if (ends[0] == ends[1] && from < text.size()) next_character(text, from);
  }
  cut_at(text.size());
}

}  // namespace abft::tokens
