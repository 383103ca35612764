#include "engine/text/normalizer.h"

#include <fmt/format.h>

#include "engine/common/error.h"
#include "engine/text/spelling.h"
#include "engine/text/unicode.h"

namespace abft::tokens {
namespace {

// Without these limits, a few Replace steps could fill the memory.
constexpr std::size_t kLongestLiteral = 16;
constexpr std::size_t kMostGrowth = 16;

std::string literal(const Section& section, const char* key) {
  std::string text = section.text(key);
  if (text.size() > kLongestLiteral)
    fail_as_unsupported(fmt::format("a normalizer's \"{}\" of more than {} bytes", key, kLongestLiteral));
  return text;
}

Normalizer::Step prepend_step(const Section& step) {
  step.allow_only({"prepend"});
  return [prefix = literal(step, "prepend")](std::string_view text) {
    return text.empty() ? std::string() : prefix + std::string(text);
  };
}

Normalizer::Step replace_step(const Section& step) {
  step.allow_only({"pattern", "content"});
  const Section pattern(step.object("pattern"), "pattern of Replace");
  pattern.allow_only({"String"});
  if (pattern.text("String").empty()) pattern.refuse_option("String");
  return [from = literal(pattern, "String"), to = literal(step, "content")](std::string_view text) {
    return replaced(text, from, to);
  };
}

// `append(result, character)` says what each character becomes.
template <class Append>
std::string rewritten(std::string_view text, Append append) {
  std::string result;
  for (std::size_t at = 0; at < text.size();) append(result, next_character(text, at));
  return result;
}

std::string cleaned(std::string_view text) {
  return rewritten(text, [](std::string& result, char32_t character) {
    if (!is_invisible(character)) append_character(result, is_space(character) ? U' ' : character);
  });
}

std::string with_chinese_apart(std::string_view text) {
  return rewritten(text, [](std::string& result, char32_t character) {
    const bool stands_apart = is_chinese(character);
    if (stands_apart) result += ' ';
    append_character(result, character);
    if (stands_apart) result += ' ';
  });
}

std::string without_accents(std::string_view text) {
  return rewritten(to_nfd(text), [](std::string& result, char32_t character) {
    if (!is_accent(character)) append_character(result, character);
  });
}

void add_bert_steps(const Section& step, std::vector<Normalizer::Step>& steps) {
  step.allow_only({"clean_text", "handle_chinese_chars", "strip_accents", "lowercase"});
  const bool lowercase = step.flag("lowercase", true);
  if (step.flag("clean_text", true)) steps.emplace_back(cleaned);
  if (step.flag("handle_chinese_chars", true)) steps.emplace_back(with_chinese_apart);
  if (step.flag("strip_accents", lowercase)) steps.emplace_back(without_accents);
  if (lowercase) steps.emplace_back(to_lower);
}

}  // namespace

Normalizer::Normalizer(const Section& file) {
  for (const Section& step : file.steps("normalizer", "normalizers")) {
    const std::string type = step.type();
    if (type == "BertNormalizer") {
      add_bert_steps(step, steps_);
    } else if (type == "NFC") {
      step.allow_only({});
      steps_.emplace_back(to_nfc);
    } else if (type == "Prepend") {
      steps_.push_back(prepend_step(step));
    } else if (type == "Replace") {
      steps_.push_back(replace_step(step));
    } else {
      step.refuse_type(type, "BertNormalizer, NFC, Prepend or Replace");
    }
  }
}

std::string Normalizer::normalized(std::string_view text) const {
  std::string result(text);
  for (const Step& step : steps_) {
    result = step(result);
    if (result.size() > kMostGrowth * (text.size() + kLongestLiteral)) {
      throw InputError(fmt::format(
          "grows more than {} times in the tokenizer's normalizer. Choose another model.", kMostGrowth));
    }
  }
  return result;
}

}  // namespace abft::tokens
