#include "engine/text/bert_files.h"

#include <algorithm>
#include <array>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/text/section.h"
#include "engine/text/unicode.h"

namespace abft::tokens {
namespace {

Json read_vocab(const Path& path) {
  const std::string text = read_text(path, kLargestFileInMib);
  require_utf8(text);
  Json vocab = Json::object();
  std::uint64_t id = 0;
  for (std::string_view rest = text; !rest.empty(); ++id) {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    vocab[std::string(line)] = static_cast<std::uint64_t>(to_token(id));
    rest.remove_prefix(line.size());
    if (!rest.empty()) rest.remove_prefix(rest.starts_with("\r\n") ? 2 : 1);
  }
  return vocab;
}

Json read_if_present(const Path& path) {
  if (!std::filesystem::exists(path)) return Json::object();
  return within(path.filename().string(), [&] {
    Json json = read_json(path);
    if (!json.is_object()) fail_as_malformed("it is not a JSON object");
    return json;
  });
}

// Before "added_tokens_decoder", the special and the added tokens had files of their own.
Json read_config(const Path& folder) {
  Json config = read_if_present(folder / "tokenizer_config.json");
  if (config.contains("added_tokens_decoder")) return config;
  if (!read_if_present(folder / "added_tokens.json").empty()) fail_as_unsupported("an added_tokens.json");
  config.update(read_if_present(folder / "special_tokens_map.json"));
  return config;
}

void check_options(const Json& json, const Section& config) {
  constexpr std::array kClasses{"BertTokenizer", "BertTokenizerFast", "DistilBertTokenizer",
                                "DistilBertTokenizerFast"};
  if (std::ranges::count(kClasses, config.text("tokenizer_class", kClasses[0])) == 0)
    config.refuse_option("tokenizer_class");
  if (!config.flag("do_basic_tokenize", true)) config.refuse_option("do_basic_tokenize");
  if (config.flag("split_special_tokens", false)) config.refuse_option("split_special_tokens");
  for (const char* key :
       {"never_split", "additional_special_tokens", "extra_special_tokens", "bos_token", "eos_token"})
    if (config.has(key) && !json.at(key).empty()) config.refuse_option(key);
}

// The config gives it as a string, or as an object like those in "added_tokens".
Json special_token(const Json& json, const Section& config, const char* key, const char* otherwise) {
  const bool is_object = config.has(key) && json.at(key).is_object();
  Json token = is_object ? json.at(key) : Json{{"content", config.text(key, otherwise)}};
  token.erase("__type");
  token["special"] = true;
  return token;
}

// They are in the order of their ids, since those that the vocabulary lacks are numbered in turn.
Json listed_tokens(const Section& config) {
  if (!config.has("added_tokens_decoder")) return Json::array();
  std::map<std::pair<std::size_t, std::string>, Json> by_id;
  for (const auto& [id, token] : config.object("added_tokens_decoder").items())
    by_id[{id.size(), id}] = token;
  Json tokens = Json::array();
  for (const auto& [id, token] : by_id) tokens.push_back(token);
  return tokens;
}

}  // namespace

Json read_bert_files(const Path& vocab_txt) {
  Json vocab = read_vocab(vocab_txt);
  const Json json = read_config(vocab_txt.parent_path());
  const Section config(json, "tokenizer_config.json");
  check_options(json, config);

  Json added = Json::array();
  const auto add_special = [&](const char* key, const char* otherwise) {
    added.push_back(special_token(json, config, key, otherwise));
    const std::string content = Section(added.back(), key).text("content");
    if (!vocab.contains(content))
      fail_as_malformed("it lacks the " + std::string(key) + " " + in_quotes(content));
    return Json::array({content, vocab.at(content)});
  };
  const Json unknown = add_special("unk_token", "[UNK]");
  const Json first = add_special("cls_token", "[CLS]");
  const Json last = add_special("sep_token", "[SEP]");
  add_special("pad_token", "[PAD]");
  add_special("mask_token", "[MASK]");
  for (const Json& token : listed_tokens(config)) added.push_back(token);

  const bool lowercase = config.flag("do_lower_case", true);
  Json file = {
      {"added_tokens", added},
      {"normalizer",
       {{"type", "BertNormalizer"},
        {"handle_chinese_chars", config.flag("tokenize_chinese_chars", true)},
        {"strip_accents", config.flag("strip_accents", lowercase)},
        {"lowercase", lowercase}}},
      {"pre_tokenizer", {{"type", "BertPreTokenizer"}}},
      {"post_processor", {{"type", "BertProcessing"}, {"cls", first}, {"sep", last}}},
      {"model", {{"type", "WordPiece"}, {"unk_token", unknown[0]}, {"continuing_subword_prefix", "##"}}}};
  file["model"]["vocab"] = std::move(vocab);
  return file;
}

}  // namespace abft::tokens
