// Turns text into samples of tokens. Those wait in a temporary file, so that a long text takes no memory.
#include <fmt/format.h>

#include <algorithm>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/data/formats.h"
#include "engine/data/text_rows.h"
#include "engine/data/token_stream.h"

namespace abft {
namespace {

constexpr std::uint64_t kLargestFileGib = 16;
constexpr std::int64_t kMostTexts = 10'000'000;

class TokenFile {
 public:
  explicit TokenFile(int vocabulary) : vocabulary_(vocabulary) {}

  std::int64_t size() const { return static_cast<std::int64_t>(file_.size() / sizeof(Token)); }

  void append(std::span<const Token> tokens) {
    for (const Token token : tokens) {
      if (vocabulary_ > 0 && token >= vocabulary_) {
        throw InputError(
            fmt::format("has the token {}, but the model knows only {}. Give the model's own tokenizer.",
                        token, grouped_text(vocabulary_)));
      }
    }
    file_.append({reinterpret_cast<const char*>(tokens.data()), tokens.size_bytes()});
  }

  // Padded to `length`.
  Image sample(std::int64_t first, int count, int length) const {
    std::vector<Token> tokens(length, TextInput::kPadding);
    file_.read(first * sizeof(Token), tokens.data(), count * sizeof(Token));
    return {{1, 1, length}, true, PixelRange::normalised, std::vector<float>(tokens.begin(), tokens.end())};
  }

 private:
  int vocabulary_;
  InputFile file_ = InputFile::temporary();
};

enum class Format : std::uint8_t { plain, table, json, parquet };

Format format_of(const Path& path) {
  const std::string extension = extension_of(path);
  const InputFile file(path);
  if (file.size() == 0) throw InputError("is empty. Copy or download it again.");
  if (file.size() >> 30 >= kLargestFileGib) throw InputError("is over 16 GiB. Give a part of it.");
  if (file.head(4) == "PAR1") return Format::parquet;
  if (extension == ".jsonl" || extension == ".ndjson" || extension == ".json") return Format::json;
  return extension == ".csv" || extension == ".tsv" ? Format::table : Format::plain;
}

void read_rows(const std::vector<Path>& files, const VisitText& visit) {
  const Format format = format_of(files.front());
  if (format == Format::parquet) return read_parquet_texts(files, visit);
  (format == Format::json ? read_json_rows : read_text_table)(files.front(), visit);
}

Dataset windows_in(const std::vector<Path>& files, const TextInput& input, const Monitor& monitor) {
  const auto tokens = std::make_shared<TokenFile>(input.vocabulary);
  TokenStream stream(*input.tokenizer, [&](std::span<const Token> more) {
    monitor.check();
    tokens->append(more);
  });
  if (format_of(files.front()) == Format::plain) {
    read_in_parts(files.front(), [&](std::string_view part) { stream.add(part); });
  } else {
    read_rows(files, [&](std::string_view text, const std::optional<std::string>& /*label*/) {
      stream.add(text);
      if (!text.ends_with('\n')) stream.add("\n");
    });
  }
  stream.finish();
  const int context = input.context;
  if (tokens->size() < context) {
    throw InputError(
        fmt::format("has {} tokens, too few for one window of {}. Give more text, or a smaller --context.",
                    tokens->size(), context));
  }
  return {.size = tokens->size() / context,
          .notes = {fmt::format("The text has {} tokens, which make {} windows of {}.",
                                grouped_text(tokens->size()), grouped_text(tokens->size() / context),
                                grouped_text(context))},
          .load = [tokens, context](std::int64_t window, int /*channels*/) {
            return tokens->sample(window * context, context, context);
          }};
}

Dataset texts_in(const std::vector<Path>& files, const TextInput& input, const Monitor& monitor) {
  const auto tokens = std::make_shared<TokenFile>(input.vocabulary);
  const auto edges = std::make_shared<std::vector<std::int64_t>>(1, 0);
  std::vector<std::string> labels;
  std::int64_t cut = 0;
  read_rows(files, [&](std::string_view text, const std::optional<std::string>& label) {
    monitor.check();
    if (std::ssize(*edges) > kMostTexts)
      throw InputError("is past the limit of 10 million texts. Give fewer.");
    std::vector<Token> own = input.tokenizer->encode_with_markers(text, input.context + 1);
    if (std::ssize(own) > input.context) {
      own = input.tokenizer->encode_with_markers(text, input.context);
      ++cut;
    }
    if (own.empty()) throw InputError("has no text. Remove the row.");
    if (label && labels.emplace_back(*label).empty())
      throw InputError("the label is missing. Add it or remove the row.");
    tokens->append(own);
    edges->push_back(tokens->size());
  });
  Dataset data{.size = std::ssize(*edges) - 1};
  if (data.size == 0) throw InputError("has no rows. Give at least one text.");
  if (!labels.empty() && std::ssize(labels) < data.size)
    throw InputError("has labels for only some of its texts. Label all or none.");
  if (cut > 0)
    data.notes.push_back(
        fmt::format("{} of the texts are cut to {} tokens.", grouped_text(cut), input.context));
  const auto length_of = [edges](std::int64_t text) {
    return static_cast<int>((*edges)[text + 1] - (*edges)[text]);
  };
  data.load = [=, padded = input.form == TextInput::Form::padded_texts ? input.context : 0](
                  std::int64_t text, int /*channels*/) {
    return tokens->sample((*edges)[text], length_of(text), std::max(length_of(text), padded));
  };
  label_rows(data, std::move(labels));
  for (std::int64_t place = 0; input.form == TextInput::Form::own_lengths && place < data.size; ++place)
    data.lengths.push_back(length_of(data.listed_order.empty() ? place : data.listed_order[place]));
  return data;
}

}  // namespace

Dataset read_text_files(const std::vector<Path>& files, const TextInput& input, const Monitor& monitor) {
  Dataset data = (input.predicts_tokens() ? windows_in : texts_in)(files, input, monitor);
  data.files = std::make_shared<std::vector<Path>>(files);
  return data;
}

std::vector<Token> tokens_of(const Dataset& text, std::int64_t sample) {
  const Image row = text.load(sample, 1);
  const auto& values = std::get<std::vector<float>>(row.pixels);
  return {values.begin(), std::ranges::find(values, TextInput::kPadding)};
}

}  // namespace abft
