#pragma once

#include "tests/support/files.h"

namespace abft::test {

struct TinyLanguageModel {
  std::string model;
  std::string text;
};

// Writes a seeded GPT-2 of two blocks, with a vocabulary of forty words, and a text of 2,000 of those. As in
// trained models, the first token of a window has huge activations.
TinyLanguageModel write_tiny_language_model(const Scratch& scratch);

}  // namespace abft::test
