// Shows test_tokenizer.py what the tokenizer does: print_tokens TOKENIZER MOST_TOKENS < texts.json
// The input is a JSON list of texts. The output has their tokens without and with markers, and the bytes of
// every id's piece in hexadecimal.
#include <fmt/format.h>

#include <iostream>

#include "engine/common/json.h"
#include "engine/text/tokenizer.h"

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: print_tokens TOKENIZER MOST_TOKENS < texts.json");
  std::ios::sync_with_stdio(false);
  const abft::Tokenizer tokenizer(argv[1]);
  const std::size_t most_tokens = std::stoul(argv[2]);
  abft::Json result;
  for (const std::string text : abft::Json::parse(std::cin)) {
    result["plain"].push_back(tokenizer.encode(text));
    result["marked"].push_back(tokenizer.encode_with_markers(text, most_tokens));
  }
  for (std::size_t id = 0; id < tokenizer.size(); ++id) {
    std::string digits;
    for (const unsigned char byte : tokenizer.piece(static_cast<abft::Token>(id)))
      digits += fmt::format("{:02x}", byte);
    result["pieces"].push_back(digits);
  }
  std::cout << result << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
