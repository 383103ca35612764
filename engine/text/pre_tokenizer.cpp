#include "engine/text/pre_tokenizer.h"

#include <cstdint>

#include "engine/text/spelling.h"
#include "engine/text/unicode.h"

namespace abft::tokens {
namespace {

using Step = PreTokenizer::Step;

// ByteLevel implies this expression, so files do not hold it.
constexpr std::string_view kGpt2Words =
    R"('(?:[stmd]|re|ve|ll)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";

// A word ends wherever the role changes.
enum class Role : std::uint8_t { in_word, in_number, alone, dropped };

template <class RoleOf>
Step split_by_role(RoleOf role_of) {
  return [role_of](std::string_view text, const TextSink& sink) {
    std::size_t start = 0;
    Role current = Role::dropped;
    for (std::size_t next = 0; next < text.size();) {
      const std::size_t at = next;
      const Role role = role_of(next_character(text, next));
      if (role == current && role != Role::alone) continue;
      if (current != Role::dropped) sink(text.substr(start, at - start));
      start = at;
      current = role;
    }
    if (current != Role::dropped) sink(text.substr(start));
  };
}

Step bert_step(const Section& step) {
  step.allow_only({});
  return split_by_role([](char32_t character) {
    return is_space(character) ? Role::dropped : is_punctuation(character) ? Role::alone : Role::in_word;
  });
}

Step digits_step(const Section& step) {
  step.allow_only({"individual_digits"});
  const Role of_digits = step.flag("individual_digits", false) ? Role::alone : Role::in_number;
  return split_by_role([=](char32_t character) { return is_number(character) ? of_digits : Role::in_word; });
}

Step pattern_step(const Pattern& pattern) { return std::bind_front(&Pattern::split, pattern); }

Step split_step(const Section& step) {
  step.allow_only({"pattern", "behavior", "invert"});  // Isolated cuts the same way if it is inverted.
  if (step.text("behavior") != "Isolated") step.refuse_option("behavior");
  const Section pattern(step.object("pattern"), "pattern of Split");
  pattern.allow_only({"Regex"});
  return pattern_step({pattern.text("Regex"), Pattern::Origin::file});
}

void start_with_space(std::string_view text, const TextSink& sink) {
  text.starts_with(' ') ? sink(text) : sink(' ' + std::string(text));
}

void spell_bytes(std::string_view text, const TextSink& sink) {
  std::string spelled;
  append_in_byte_alphabet(spelled, text);
  sink(spelled);
}

void start_with_space_or_mark(std::string_view text, const TextSink& sink) {
  text.starts_with(kSpaceMark) ? sink(text) : start_with_space(text, sink);
}

void mark_spaces(std::string_view text, const TextSink& sink) { sink(replaced(text, " ", kSpaceMark)); }

void split_before_marks(std::string_view text, const TextSink& sink) {
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find(kSpaceMark, 1));
    sink(word);
    text.remove_prefix(word.size());
  }
}

}  // namespace

PreTokenizer::PreTokenizer(const Section& file, bool text_is_normalized) {
  const std::vector<Section> steps = file.steps("pre_tokenizer", "pretokenizers");
  for (const Section& step : steps) {
    const std::string type = step.type();
    // These two lengthen the text, and decide how the vocabulary is spelled.
    if ((type == "ByteLevel" || type == "Metaspace") && &step != &steps.back())
      fail_as_unsupported(type + " before another pre_tokenizer");
    if (type == "BertPreTokenizer") {
      steps_.push_back(bert_step(step));
    } else if (type == "ByteLevel") {
      add_byte_level(step);
    } else if (type == "Digits") {
      steps_.push_back(digits_step(step));
    } else if (type == "Metaspace") {
      add_metaspace(step, !text_is_normalized && steps_.empty());
    } else if (type == "Split") {
      steps_.push_back(split_step(step));
    } else {
      step.refuse_type(type, "BertPreTokenizer, ByteLevel, Digits, Metaspace or Split");
    }
  }
}

void PreTokenizer::add_byte_level(const Section& step) {
  step.allow_only({"add_prefix_space", "trim_offsets", "use_regex"});
  if (step.flag("add_prefix_space", true)) steps_.emplace_back(start_with_space);
  if (step.flag("use_regex", true)) steps_.push_back(pattern_step({kGpt2Words, Pattern::Origin::built_in}));
  steps_.emplace_back(spell_bytes);
  is_byte_level_ = true;
}

void PreTokenizer::add_metaspace(const Section& step, bool sees_original_text) {
  step.allow_only({"replacement", "str_rep", "add_prefix_space", "prepend_scheme", "split"});
  if (step.text("replacement") != kSpaceMark) step.refuse_option("replacement");
  const bool adds_prefix = step.flag("add_prefix_space", true);
  const std::string scheme = step.text("prepend_scheme", adds_prefix ? "always" : "never");
  if (scheme != "always" && scheme != "first" && scheme != "never") step.refuse_option("prepend_scheme");
  if (!adds_prefix && scheme != "never") step.refuse_option("add_prefix_space");
  marks_start_of_text_ = scheme == "first";
  // We would have to trace each word back to its place in the original text.
  if (marks_start_of_text_ && !sees_original_text)
    fail_as_unsupported(R"(Metaspace with "prepend_scheme": "first" after a normalizer or pre_tokenizer)");
  if (scheme == "always") steps_.emplace_back(start_with_space_or_mark);
  steps_.emplace_back(mark_spaces);
  if (step.flag("split", true)) steps_.emplace_back(split_before_marks);
}

void PreTokenizer::split(std::string_view text, bool starts_text, const TextSink& sink) const {
  if (starts_text && marks_start_of_text_) {
    start_with_space_or_mark(text, [&](std::string_view marked) { run_from(0, marked, sink); });
  } else {
    run_from(0, text, sink);
  }
}

void PreTokenizer::run_from(std::size_t step, std::string_view text, const TextSink& sink) const {
  if (step == steps_.size()) return sink(text);
  const auto next = [&](std::string_view part) { run_from(step + 1, part, sink); };
  steps_[step](text, std::cref(next));  // By reference, or each word would cost an allocation.
}

}  // namespace abft::tokens
