#include "engine/model/import/token_program.h"

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/model/graph/tracer.h"

namespace abft {
namespace {

bool differ(const at::Tensor& one, const at::Tensor& other) {
  return (one - other).abs().max().item<double>() > 1e-4 * one.abs().max().item<double>();
}

}  // namespace

void take_as_text_model(Program& program) {
  const std::int64_t stated = program.card.preprocessing.shape.front();
  const std::int64_t length = std::abs(stated);
  if (length < 2) throw InputError("takes a single token. Export it for a whole window of them.");
  TextInput& text = program.card.text.emplace(TextInput::Form::padded_texts, static_cast<int>(length));
  program.fixed_length = stated > 0;
  program.card.preprocessing.shape = {-1};
  // Through the tracer, which refuses any operator that must not run.
  const auto logits_for = [&](const at::Tensor& tokens) {
    return trace(program, tokens, Logits::exact, {}).logits;
  };
  const at::Tensor tokens =
      at::arange(length, at::kFloat).remainder(3).add(2).repeat({std::max(program.fixed_batch, 1), 1});
  const at::Tensor logits = logits_for(tokens);
  at::Tensor other = tokens.clone();
  if (logits.dim() == 3 && logits.size(1) == length) {
    other.select(1, -1).fill_(5);
    if (differ(logits.slice(1, 0, -1), logits_for(other).slice(1, 0, -1)))
      throw InputError(
          "lets a token's outputs depend on later tokens, so it does not predict the next one. Give a "
          "causal language model or a classifier.");
    text.form = TextInput::Form::windows;
    if (!program.fixed_length) text.context = std::numeric_limits<int>::max();
    text.vocabulary = static_cast<int>(logits.size(2));
    return;
  }
  program.fixed_length = true;
  tokens.slice(1, length / 2).fill_(TextInput::kPadding);
  other.slice(1, length / 2).fill_(TextInput::kPadding - 1);
  if (differ(logits_for(tokens), logits_for(other))) {
    throw InputError(
        "gives outputs that depend on what a short text is padded with. Export it with an "
        "attention_mask beside its input_ids.");
  }
}

}  // namespace abft
