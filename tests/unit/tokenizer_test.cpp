// Small tokenizers, refusals and limits. tests/oracle/test_tokenizer.py compares real ones with Hugging
// Face's.
#include "engine/text/tokenizer.h"

#include <future>

#include "tests/support/files.h"

namespace abft {
namespace {

using test::refuses;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr std::string_view kByteLevel = R"({
  "added_tokens": [{"id": 9, "content": "<end>", "special": true}],
  "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false},
  "model": {"type": "BPE", "merges": ["a a", "a b", "Ġ ab"],
            "vocab": {"a": 0, "b": 1, "Ġ": 2, "aa": 3, "ab": 4, "Ġab": 5, "Ã": 6, "©": 7, "ba": 8}}})";

constexpr std::string_view kWordPiece = R"({
  "normalizer": {"type": "BertNormalizer", "lowercase": true},
  "pre_tokenizer": {"type": "BertPreTokenizer"},
  "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
  "model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 10,
            "vocab": {"[UNK]": 0, "[CLS]": 1, "[SEP]": 2, "play": 3, "##ing": 4, "##i": 5, "!": 7}}})";

class TokenizerTest : public testing::Test {
 protected:
  // `changes` is a JSON merge patch.
  Tokenizer load(std::string_view base, std::string_view changes = "{}") const {
    Json file = parse_json(base);
    file.merge_patch(parse_json(changes));
    return Tokenizer(scratch.write("tokenizer.json", file.dump()));
  }

  auto loading(const std::string& changes) const {
    return [this, changes] { load(kByteLevel, changes); };
  }

  static std::string splitting_by(const std::string& regex) {
    const Json split = {{"type", "Split"}, {"pattern", {{"Regex", regex}}}, {"behavior", "Isolated"}};
    Json changes = {{"pre_tokenizer", split}};
    changes["pre_tokenizer"]["add_prefix_space"] = nullptr;
    return changes.dump();
  }

  test::Scratch scratch;
};

TEST_F(TokenizerTest, MergesByRankAndThenFromTheLeft) {
  for (const char* changes : {"{}", R"({"model": {"merges": [["a", "a"], ["a", "b"], ["Ġ", "ab"]]}})"})
    EXPECT_THAT(load(kByteLevel, changes).encode("aab aaa ab<end>é"), ElementsAre(3, 1, 2, 3, 0, 5, 9, 6, 7));
  EXPECT_THAT(load(kByteLevel).encode(""), IsEmpty());
}

TEST_F(TokenizerTest, IgnoreMergesTakesWholeWords) {
  EXPECT_THAT(load(kByteLevel).encode("ba"), ElementsAre(1, 0));
  EXPECT_THAT(load(kByteLevel, R"({"model": {"ignore_merges": true}})").encode("ba"), ElementsAre(8));
}

TEST_F(TokenizerTest, WordPieceTakesTheLongestPartsOrGivesUp) {
  EXPECT_THAT(load(kWordPiece).encode("PLÁYING! playx playiiiiiii"), ElementsAre(3, 4, 7, 0, 0));
}

TEST_F(TokenizerTest, MarkersSurviveTheCut) {
  const Tokenizer tokenizer = load(kWordPiece, R"({"truncation": {"max_length": 3}})");
  EXPECT_THAT(tokenizer.encode_with_markers("playing!", 9), ElementsAre(1, 3, 4, 7, 2));
  EXPECT_THAT(tokenizer.encode_with_markers("playing!", 3), ElementsAre(1, 3, 2));
  EXPECT_THAT(tokenizer.encode_with_markers("playing!", 2), ElementsAre(1, 2));
  EXPECT_THAT([&] { tokenizer.encode_with_markers("play", 1); }, refuses("adds 2 special tokens"));
}

TEST_F(TokenizerTest, PiecesAreRawBytes) {
  const Tokenizer bytes = load(kByteLevel);
  EXPECT_EQ(bytes.size(), 10);
  EXPECT_EQ(bytes.piece(5) + bytes.piece(9) + bytes.piece(6), " ab<end>\xC3");
  const Tokenizer words = load(kWordPiece);
  EXPECT_EQ(words.size(), 8);
  EXPECT_EQ(words.piece(3) + words.piece(4), " playing");
  for (const Token absent : {-1, 6, 8}) EXPECT_EQ(words.piece(absent), "");
}

TEST_F(TokenizerTest, ReadsVocabTxtWithTheConfigBesideIt) {
  const Path path = scratch.write("vocab.txt", "[PAD]\r\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nplay\nPlay");
  EXPECT_THAT(Tokenizer(path).encode_with_markers("Play[MASK]", 9), ElementsAre(2, 5, 4, 3));
  scratch.write("tokenizer_config.json", R"({"do_lower_case": false})");
  EXPECT_THAT(Tokenizer(path).encode("Play"), ElementsAre(6));
  scratch.write("tokenizer_config.json", R"({"tokenizer_class": "BertJapaneseTokenizer"})");
  EXPECT_THAT([&] { Tokenizer{path}; }, refuses("BertJapaneseTokenizer"));
  scratch.write("tokenizer_config.json", R"({"cls_token": "<s>"})");
  EXPECT_THAT([&] { Tokenizer{path}; }, refuses(R"(lacks the cls_token "<s>")"));
}

TEST_F(TokenizerTest, NamesTheOffsetOfBadUtf8) {
  const Tokenizer tokenizer = load(kByteLevel);
  for (const std::string bad : {"\x80", "\xC3", "\xC0\xAF", "\xED\xA0\x80", "\xF4\x90\x80\x80"})
    EXPECT_THAT([&] { tokenizer.encode("aé" + bad); }, refuses("at byte offset 3."));
}

TEST_F(TokenizerTest, RefusesWhatItDoesNotSupportByName) {
  const std::map<std::string, std::string> causes = {
      {R"({"version": "2.0"})", R"("version": "2.0")"},
      {R"({"model": {"type": "Unigram", "vocab": []}})", R"(model "Unigram")"},
      {R"({"model": {"dropout": 0.1}})", R"("dropout": 0.1)"},
      {R"({"model": {"end_of_word_suffix": "</w>"}})", "end_of_word_suffix"},
      {R"({"model": {"new_option": true}})", "new_option"},
      {R"({"normalizer": {"type": "Precompiled"}})", R"(normalizer "Precompiled")"},
      {R"({"normalizer": {"type": "Replace", "pattern": {"Regex": " +"}, "content": " "}})", "Regex"},
      {R"({"pre_tokenizer": {"type": "Whitespace"}})", R"(pre_tokenizer "Whitespace")"},
      {R"({"pre_tokenizer": {"type": "Split", "behavior": "Removed", "add_prefix_space": null}})", "Removed"},
      {R"({"post_processor": {"type": "Other"}})", R"(post_processor "Other")"}};
  for (const auto& [changes, cause] : causes) EXPECT_THAT(loading(changes), refuses(cause));
}

TEST_F(TokenizerTest, RefusesRegexesThatLibrariesReadDifferently) {
  for (const std::string construct : {"\\h", "\\w", "\\p{Han}", "$", "{1,3}+", "(?m", "(*"})
    EXPECT_THAT(loading(splitting_by("a" + construct)), refuses('"' + construct + "\" in a regex"));
  EXPECT_THAT(loading(splitting_by("[a&&b]")), refuses("&&"));
}

TEST_F(TokenizerTest, ExplainsMalformedFiles) {
  const std::map<std::string, std::string> causes = {
      {"[]", "not a JSON object"},
      {R"({"model": null})", R"(needs an object as "model")"},
      {R"({"model": {"vocab": {"a": -1}}})", R"(the id "-1")"},
      {R"({"model": {"vocab": {"a": 4000000000}}})", "below 2,097,152"},
      {R"({"model": {"vocab": {"a": 1}}})", "two tokens have the id 1"},
      {R"({"model": {"merges": ["a b a"]}})", "is not two tokens"},
      {R"({"model": {"merges": ["b b"]}})", R"(a merge needs "bb")"},
      {R"({"model": {"unk_token": "?"}})", R"(the unk_token needs "?")"},
      {R"({"post_processor": {"type": "BertProcessing", "cls": ["a", 0], "sep": ["b", 10]}})", "the id 10"},
      {splitting_by("(a"), "missing closing parenthesis"}};
  for (const auto& [changes, cause] : causes) EXPECT_THAT(loading(changes), refuses(cause));
  EXPECT_THAT([&] { Tokenizer{scratch.write("cut.json", "{")}; }, refuses("cut.json: is not valid JSON"));
}

TEST_F(TokenizerTest, AnyValueOfTheWrongKindIsAnInputError) {
  for (const std::string_view base : {kByteLevel, kWordPiece}) {
    const Json leaves = parse_json(base).flatten();
    for (const auto& [place, value] : leaves.items()) {
      // These are not read: an added token's id, and the name beside a marker's id.
      if (place.ends_with("/id") || place.ends_with("/cls/0") || place.ends_with("/sep/0")) continue;
      Json file = parse_json(base);
      file[Json::json_pointer(place)] = Json::array({1.5});
      EXPECT_THROW(load(file.dump()), InputError) << place;
    }
  }
}

TEST_F(TokenizerTest, KeepsItsLimits) {
  const auto sequence = [](const Json& step, int copies) {
    return Json{{"type", "Sequence"}, {"normalizers", std::vector<Json>(copies, step)}};
  };
  const auto as_normalizer = [](const Json& step) { return Json{{"normalizer", step}}.dump(); };
  Json nested = {{"type", "NFC"}};
  EXPECT_THAT(loading(as_normalizer(sequence(nested, 17))), refuses("more than 16 steps"));
  for (int depth = 0; depth < 4; ++depth) nested = sequence(nested, 1);
  EXPECT_THAT(load(kByteLevel, as_normalizer(nested)).encode("e\u0301"), ElementsAre(6, 7));
  EXPECT_THAT(loading(as_normalizer(sequence(nested, 1))), refuses("deeper than 4 levels"));

  const Json doubling = {{"type", "Replace"}, {"pattern", {{"String", "a"}}}, {"content", "aa"}};
  const Tokenizer growing = load(kByteLevel, as_normalizer(sequence(doubling, 16)));
  EXPECT_THAT([&] { growing.encode("a"); }, refuses("grows more than 16 times"));

  EXPECT_THAT(loading(R"({"added_tokens": [{"content": ")" + std::string(257, 'x') + "\"}]}"),
              refuses("more than 256 bytes"));
  const Path huge = scratch.write("huge.json", "");
  std::filesystem::resize_file(huge, (64 << 20) + 1);
  EXPECT_THAT([&] { Tokenizer{huge}; }, refuses("limit of 64 MiB"));
}

TEST_F(TokenizerTest, StopsRegexesThatTakeMoreThanLinearTime) {
  for (const char* regex : {"(a+)+[bc]", "a*[bc]|a", "a(?=a*)"}) {
    const Tokenizer tokenizer = load(kByteLevel, splitting_by(regex));
    EXPECT_THAT([&] { tokenizer.encode(std::string(100'000, 'a')); }, refuses("too much work")) << regex;
  }
}

// Anything quadratic would take hours over these.
TEST_F(TokenizerTest, TakesLongRuns) {
  constexpr std::size_t kLength = 1'000'000;
  EXPECT_EQ(load(kByteLevel).encode(std::string(kLength, 'a')), std::vector<Token>(kLength / 2, 3));
  std::string marks = "play";
  while (marks.size() < kLength) marks += "\u0301\u0323";
  EXPECT_THAT(load(kWordPiece).encode(marks), ElementsAre(3));
  const Tokenizer stripping = load(kByteLevel, R"({"added_tokens": [{"content": " ", "rstrip": true}]})");
  EXPECT_EQ(stripping.encode(std::string(kLength, ' ')), std::vector<Token>(kLength, 9));
}

TEST_F(TokenizerTest, ThreadsShareOneTokenizer) {
  const Tokenizer tokenizer = load(kByteLevel, splitting_by("a+|b"));
  std::string text;
  for (int length = 0; length < 500; ++length) text += std::string(length, 'a') + "b<end>";
  const auto encode = [&] { return tokenizer.encode(text); };
  std::vector<std::future<std::vector<Token>>> results(4);
  for (auto& result : results) result = std::async(std::launch::async, encode);
  for (auto& result : results) EXPECT_EQ(result.get(), encode());
}

}  // namespace
}  // namespace abft
