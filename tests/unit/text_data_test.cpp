#include <random>

#include "engine/data/dataset.h"
#include "engine/data/text_rows.h"
#include "engine/data/token_stream.h"
#include "tests/support/tiny_language_model.h"

namespace abft::test {
namespace {

using testing::ElementsAre;
using Labelled = std::pair<std::string, std::string>;

std::vector<Labelled> labelled_rows_in(const std::string& name, const std::string& bytes) {
  const Scratch scratch;
  std::vector<Labelled> rows;
  const auto read = name.find("json") != std::string::npos ? read_json_rows : read_text_table;
  read(scratch.write(name, bytes), [&](std::string_view text, const std::optional<std::string>& label) {
    rows.emplace_back(text, label.value_or("none"));
  });
  return rows;
}

TEST(TextTable, ReadsAsPeopleSaveIt) {
  const std::vector<Labelled> expected{{"Good, I think", "1"}, {"\"Bad\" is kind", "0"}, {"So so", "0"}};
  for (
      const auto& [name, bytes] : std::vector<Labelled>{
          {"a.txt", "Good, I think\t1\n\"Bad\" is kind  \t0\nSo so\t0\n"},
          {"a.tsv", "label\tsentence\n1\tGood, I think\n0\t\"\"\"Bad\"\" is kind\"\n0\tSo so\n"},
          {"a.csv", "\ufeffText,Label\r\n\"Good, I think\",1\r\n\r\n\"\"\"Bad\"\" is kind\",0\r\nSo so,0"},
          {"a.csv",
           "Reviews of 2020;\nid;review;sentiment\n7;Good, I think;1\n8;\"\"\"Bad\"\" is kind\";0\n9;So "
           "so;0,0\n"},
          {"a.csv", ",what,stars\n0,\"Good, I think\",1\n1,\"\"\"Bad\"\" is kind\",0\n2,So so,0\n"},
          {"a.jsonl", R"({"text": "Good, I think", "label": true, "url": "https://example.org/a/long/address"}
                          {"text": "\"Bad\" is kind", "label": 0}

                          {"label": "0", "text": "So so"})"},
          {"a.json",
           R"( [{"t": "Good, I think", "y": 1}, {"t": "\"Bad\" is kind", "y": 0}, {"t": "So so", "y": 0}])"}})
    EXPECT_EQ(labelled_rows_in(name, bytes), expected) << bytes;
}

TEST(TextTable, AStrayQuoteSwallowsNoRow) {
  EXPECT_THAT(labelled_rows_in("a.txt", "\"One\t1\nTwo\u0085three\"\t0\nFour\t1\n"),
              ElementsAre(Labelled("\"One", "1"), Labelled("Two\u0085three\"", "0"), Labelled("Four", "1")));
}

TEST(TextTable, AQuotedTextMayHaveSeveralLines) {
  EXPECT_THAT(labelled_rows_in("a.csv", "text,label\n\"One\ntwo\",1\nThree,0\n"),
              ElementsAre(Labelled("One\ntwo", "1"), Labelled("Three", "0")));
}

TEST(TextTable, ProseIsNoTable) {
  EXPECT_THAT(labelled_rows_in("a.txt", "Well, no.\nYes, it is; quite.\nThen, again.\n"),
              ElementsAre(Labelled("Well, no.", "none"), Labelled("Yes, it is; quite.", "none"),
                          Labelled("Then, again.", "none")));
}

TEST(TextTable, WhatIsAmbiguousIsRefused) {
  EXPECT_THAT([] { labelled_rows_in("a.csv", "text,label\nFine,1\nGood, I think,1\nBad,0\n"); },
              refuses("line 3"));
  EXPECT_THAT([] { labelled_rows_in("a.tsv", "Fine\t1\nNo label\nBad\t0\n"); }, refuses("line 2"));
  EXPECT_THAT([] { labelled_rows_in("a.tsv", "Fine\t1\t0\nBad\t0\t1\n"); }, refuses("column 2 or 3"));
  EXPECT_THAT([] { labelled_rows_in("a.csv", "premise,hypothesis,label\nA,B,0\n"); },
              refuses("pairs of texts"));
  EXPECT_THAT([] { labelled_rows_in("a.jsonl", "{\"text\": \"A\"}\n{\"text\": 3}\n"); }, refuses("line 2"));
}

// As Llama 2's, this tokenizer puts a space before a text, and does not split it into words. One of its
// merges joins a word to the space after it.
TEST(TokenStream, GivesTheTokensOfTheWholeText) {
  const Scratch scratch;
  const Tokenizer tokenizer(scratch.write("tokenizer.json", R"({
    "normalizer": {"type": "Sequence", "normalizers": [{"type": "Prepend", "prepend": "_"},
                   {"type": "Replace", "pattern": {"String": " "}, "content": "_"}]},
    "model": {"type": "BPE", "vocab": {"_": 0, "a": 1, "b": 2, "a_": 3, "_b": 4, "ab": 5},
              "merges": ["a _", "_ b", "a b"]}})"));
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::string text;
  while (text.size() < 100'000) text += std::string_view("ab ").at(random() % 3);
  std::vector<Token> streamed;
  int parts = 0;
  TokenStream stream(
      tokenizer,
      [&](std::span<const Token> part) {
        streamed.insert(streamed.end(), part.begin(), part.end());
        ++parts;
      },
      1000);
  for (std::size_t start = 0; start < text.size(); start += 777) stream.add(text.substr(start, 777));
  stream.finish();
  EXPECT_EQ(streamed, tokenizer.encode(text));
  EXPECT_GT(parts, 20);
}

class TextWindows : public testing::Test {
 protected:
  Dataset open(const std::string& name, const std::string& bytes) const {
    return open_text(scratch_.write(name, bytes), {.context = 3, .tokenizer = tokenizer_});
  }

  const Scratch scratch_;
  const std::shared_ptr<const Tokenizer> tokenizer_ =
      std::make_shared<const Tokenizer>(write_tiny_language_model(scratch_).model + "/vocab.txt");
};

TEST_F(TextWindows, DoNotOverlapAndDropThePartialOne) {
  const Dataset data = open("a.txt", "word5 word6 word7\r\nword8 word9 word10 word11");
  ASSERT_EQ(data.size, 2);
  EXPECT_THAT(tokens_of(data, 1), ElementsAre(8, 9, 10));
}

TEST_F(TextWindows, BadTextIsRefused) {
  EXPECT_THAT([&] { open("a.txt", "word5 word6"); }, refuses("too few for one window"));
  EXPECT_THAT([&] { open("a.txt", "word5 word6 \xe9 word7"); }, refuses("UTF-8"));
  EXPECT_THAT([&] { open("a.txt", ""); }, refuses("is empty"));
}

}  // namespace
}  // namespace abft::test
