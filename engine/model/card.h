#pragma once

#include <optional>

#include "engine/common/json.h"
#include "engine/config/sources.h"
#include "engine/data/labels.h"
#include "engine/data/preprocessing.h"
#include "engine/data/text_input.h"

// Reads what a model's config says of its architecture, classes and preprocessing.
namespace abft {

// What a model's config says about it. What it leaves out is empty or 0.
struct Card {
  std::string architecture;
  Classes classes;
  Preprocessing preprocessing;
  Json arguments = Json::object();  // What differs from the architecture's own, under timm's names.
  std::string trained_pool;         // The pool that timm recorded on saving, but does not apply on loading.
  std::string head;                 // The output to score, if the user has named one.
  bool compares_outputs = false;    // The user takes the model for no classifier.
  std::optional<TextInput>
      text;  // Its context is the longest that the model takes, until the user's is known.

  // All that shapes the network beside its weights, as text.
  std::string design() const;
};

// Reads timm's config.json, or that of a `transformers` model with its image processor's settings.
Card read_card(const Json& config, const Json& preprocessor = Json::object());

// The user's options replace what the card says.
void apply_options(Card& card, const ModelSource& source);

// Sets the context that the user asks for, or else the usual one, and opens the tokenizer.
void complete_text(TextInput& text, bool has_fixed_length, const ModelSource& source, const Path& tokenizer);
void refuse_options_of_text(const ModelSource& source);

// Fills what is still missing, with a note for each guess, and checks the whole.
void complete(Preprocessing& preprocessing, std::optional<ImageSize> data_size,
              std::vector<std::string>& notes);

}  // namespace abft
