#include "engine/text/tokenizer.h"

#include <fmt/format.h>

#include "engine/common/error.h"
#include "engine/text/added_tokens.h"
#include "engine/text/bert_files.h"
#include "engine/text/markers.h"
#include "engine/text/pre_tokenizer.h"
#include "engine/text/spelling.h"
#include "engine/text/unicode.h"
#include "engine/text/word_model.h"

namespace abft {
namespace tokens {
namespace {

// Older files give no type, and are known by their keys.
std::string type_of_model(const Section& model) {
  if (model.has("type")) return model.type();
  if (model.has("merges")) return "BPE";
  if (model.has("max_input_chars_per_word")) return "WordPiece";
  return model.has("unk_token") ? "WordLevel" : "Unigram";
}

// The model is judged first, since it says the most about a file that is of another kind.
Section supported_model(const Section& file) {
  if (file.text("version", "1.0") != "1.0") file.refuse_option("version");
  Section model = file.section("model");
  const std::string type = type_of_model(model);
  if (type != "BPE" && type != "WordPiece") model.refuse_type(type, "BPE or WordPiece");
  return model;
}

std::unique_ptr<WordModel> make_model(const Section& model, const Vocabulary& vocabulary) {
  return type_of_model(model) == "BPE" ? make_bpe(model, vocabulary) : make_word_piece(model, vocabulary);
}

Json read_file(const Path& path) {
  return extension_of(path) == ".txt" ? read_bert_files(path)
                                      : parse_json(read_text(path, kLargestFileInMib));
}

}  // namespace
}  // namespace tokens

struct Tokenizer::Stages {
  explicit Stages(const tokens::Section& file)
      : vocabulary(tokens::supported_model(file)),
        model(tokens::make_model(file.section("model"), vocabulary)),
        normalizer(file),
        pre_tokenizer(file, !normalizer.does_nothing()),
        added(tokens::read_added_tokens(file, vocabulary)),
        in_raw_text(tokens::AddedTokenFinder::for_raw_text(added)),
        in_normalized_text(tokens::AddedTokenFinder::for_normalized_text(added, normalizer)),
        end_of_ids(
            std::max<std::size_t>(vocabulary.end_of_ids(), added.empty() ? 0 : added.rbegin()->first + 1)),
        markers(tokens::read_markers(file, end_of_ids)) {}

  tokens::Vocabulary vocabulary;
  std::unique_ptr<tokens::WordModel> model;
  tokens::Normalizer normalizer;
  tokens::PreTokenizer pre_tokenizer;
  tokens::AddedTokens added;
  tokens::AddedTokenFinder in_raw_text;
  tokens::AddedTokenFinder in_normalized_text;
  std::size_t end_of_ids;
  tokens::Markers markers;
};

Tokenizer::Tokenizer(const std::filesystem::path& tokenizer_json)
    : stages_(within(tokenizer_json.string(), [&] {
        const Json file = tokens::read_file(tokenizer_json);
        return std::make_unique<const Stages>(tokens::Section(file, "file"));
      })) {}

Tokenizer::~Tokenizer() = default;

std::vector<Token> Tokenizer::encode(std::string_view text) const {
  tokens::require_utf8(text);
  std::vector<Token> found;
  const tokens::TextSink on_word = [&](std::string_view word) { stages_->model->append_tokens(word, found); };
  stages_->in_raw_text.split(text, found, [&](std::string_view raw, bool starts_text) {
    const std::string normalized = stages_->normalizer.normalized(raw);
    stages_->in_normalized_text.split(normalized, found, [&](std::string_view stretch, bool starts_raw) {
      stages_->pre_tokenizer.split(stretch, starts_text && starts_raw, on_word);
    });
  });
  return found;
}

std::vector<Token> Tokenizer::encode_with_markers(std::string_view text, std::size_t most_tokens) const {
  const tokens::Markers& markers = stages_->markers;
  if (most_tokens < markers.count()) {
    throw InputError(
        fmt::format("cannot fit in a length of {}, since the tokenizer adds {} special tokens. Allow more.",
                    most_tokens, markers.count()));
  }
  const std::vector<Token> own = encode(text);
  std::vector<Token> marked = markers.before;
  marked.insert(marked.end(), own.begin(), own.begin() + std::min(own.size(), most_tokens - markers.count()));
  marked.insert(marked.end(), markers.after.begin(), markers.after.end());
  return marked;
}

std::string Tokenizer::piece(Token token) const {
  const auto added = stages_->added.find(token);
  const bool is_added = added != stages_->added.end();
  const std::string_view spelling = is_added ? added->second.content : stages_->vocabulary.spelling(token);
  if (spelling.empty()) return "";
  if (!stages_->pre_tokenizer.is_byte_level()) return stages_->model->piece(spelling);
  return is_added ? std::string(spelling) : tokens::from_byte_alphabet(spelling);
}

std::size_t Tokenizer::size() const { return stages_->end_of_ids; }

}  // namespace abft
