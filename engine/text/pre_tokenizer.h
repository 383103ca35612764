#pragma once

#include "engine/text/pattern.h"
#include "engine/text/section.h"

namespace abft::tokens {

// The file's "pre_tokenizer", which cuts text into words. No token spans two words.
class PreTokenizer {
 public:
  using Step = std::function<void(std::string_view text, const TextSink& sink)>;

  PreTokenizer(const Section& file, bool text_is_normalized);

  // `starts_text` is false for a stretch that comes after an added token.
  void split(std::string_view text, bool starts_text, const TextSink& sink) const;

  // Whether the words come in GPT-2's alphabet of bytes.
  bool is_byte_level() const { return is_byte_level_; }

 private:
  void add_byte_level(const Section& step);
  void add_metaspace(const Section& step, bool sees_original_text);
  void run_from(std::size_t step, std::string_view text, const TextSink& sink) const;

  std::vector<Step> steps_;
  bool is_byte_level_ = false;
  bool marks_start_of_text_ = false;
};

}  // namespace abft::tokens
