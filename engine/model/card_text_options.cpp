// Applies the user's options to a model of text.
#include <fmt/format.h>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/config/values.h"
#include "engine/model/card.h"

namespace abft {
namespace {

constexpr int kUsualWindow = 256;
constexpr int kLongestContext = 8192;
constexpr std::int64_t kMostLogitsInWindow = std::int64_t{1} << 30;

}  // namespace

void refuse_options_of_text(const ModelSource& source) {
  if (!source.context.empty() || !source.tokenizer.empty())
    throw InputError("is no model of text. Leave --context and --tokenizer out.");
}

void complete_text(TextInput& text, bool has_fixed_length, const ModelSource& source, const Path& tokenizer) {
  if (!(source.mean + source.deviation + source.size + source.crop).empty())
    throw InputError("is a model of text. Leave --mean, --std, --size and --crop out.");
  if (text.predicts_tokens() && !(source.max_error + source.classes).empty())
    throw InputError(
        "is a language model, which is scored by perplexity. Leave --max-error and --classes out.");
  const int stated = text.context;
  auto longest = std::min<std::int64_t>(stated, kLongestContext);
  if (text.predicts_tokens()) longest = std::min(longest, kMostLogitsInWindow / text.vocabulary);
  text.context = static_cast<int>(
      text.predicts_tokens() && !has_fixed_length ? std::min<std::int64_t>(longest, kUsualWindow) : longest);
  if (!source.context.empty())
    text.context =
        within("--context", [&] { return static_cast<int>(parse_whole_number(source.context, 2, longest)); });
  if (has_fixed_length && text.context != stated) {
    throw InputError(
        fmt::format("takes exactly {} tokens, and not {}. Leave --context out, or export it for that many.",
                    stated, text.context));
  }
  text.tokenizer = std::make_shared<const Tokenizer>(tokenizer);
}

}  // namespace abft
