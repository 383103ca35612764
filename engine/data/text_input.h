#pragma once

#include <memory>

#include "engine/text/tokenizer.h"

namespace abft {

// How text becomes a model's input. A sample is a row of tokens, held as floats like any other sample.
struct TextInput {
  static constexpr Token kPadding = -1;

  enum class Form : std::uint8_t {
    windows,       // A language model's: the whole text is cut into rows of `context` tokens.
    own_lengths,   // Each text is as long as it is, up to `context`.
    padded_texts,  // Each text is filled up to `context`, for a program that cannot vary its length.
  };

  Form form = Form::windows;
  int context = 0;
  int vocabulary = 0;  // The tokens that the model knows. 0 where it does not say.
  std::shared_ptr<const Tokenizer> tokenizer;

  bool predicts_tokens() const { return form == Form::windows; }
};

}  // namespace abft
