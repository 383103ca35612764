#include "tests/support/tiny_language_model.h"

#include <array>
#include <bit>
#include <random>

namespace abft::test {
namespace {

constexpr int kWords = 40;
constexpr int kWidth = 32;
constexpr int kPositions = 64;

class Checkpoint {
 public:
  std::span<float> add(const std::string& name, const std::vector<int>& shape, float mean, float deviation) {
    const std::size_t start = values_.size();
    std::normal_distribution<float> normal(mean, deviation);
    for (int index = 0; index < shape.front() * (shape.size() > 1 ? shape.back() : 1); ++index)
      values_.push_back(normal(random_));
    header_[name] = {{"dtype", "F32"}, {"shape", shape}, {"data_offsets", {4 * start, 4 * values_.size()}}};
    return std::span(values_).subspan(start);
  }

  std::span<float> add_norm(const std::string& name) {
    add(name + ".bias", {kWidth}, 0, 0.01F);
    return add(name + ".weight", {kWidth}, 1, 0.1F);
  }

  std::span<float> add_linear(const std::string& name, int inputs, int outputs) {
    add(name + ".bias", {outputs}, 0, 0.01F);
    return add(name + ".weight", {inputs, outputs}, 0, 0.15F);
  }

  std::string bytes() const {
    const std::string text = header_.dump();
    const auto length = std::bit_cast<std::array<char, 8>>(std::uint64_t{text.size()});
    return std::string(length.begin(), length.end()) + text +
           std::string(reinterpret_cast<const char*>(values_.data()), 4 * values_.size());
  }

 private:
  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed)
  std::vector<float> values_;
  Json header_;
};

// Channel 0 marks the first position. One neuron of the first block fires only there, and hugely.
Checkpoint weights() {
  Checkpoint checkpoint;
  const std::span<float> words = checkpoint.add("wte.weight", {kWords, kWidth}, 0, 0.5F);
  for (int word = 0; word < kWords; ++word) words[std::size_t{kWidth} * word] = 0;
  checkpoint.add("wpe.weight", {kPositions, kWidth}, 0, 0.1F)[0] = 100;
  for (const std::string block : {"h.0", "h.1"}) {
    checkpoint.add_norm(block + ".ln_1");
    checkpoint.add_norm(block + ".ln_2");
    checkpoint.add_linear(block + ".attn.c_attn", kWidth, 3 * kWidth);
    checkpoint.add_linear(block + ".attn.c_proj", kWidth, kWidth);
    const bool has_outlier = block == "h.0";
    checkpoint.add(block + ".mlp.c_fc.bias", {4 * kWidth}, 0, 0.01F)[0] = has_outlier ? -40 : 0;
    checkpoint.add(block + ".mlp.c_fc.weight", {kWidth, 4 * kWidth}, 0, 0.15F)[0] = has_outlier ? 10 : 0;
    checkpoint.add_linear(block + ".mlp.c_proj", 4 * kWidth, kWidth)[0] = has_outlier ? 200 : 0;
  }
  checkpoint.add_norm("ln_f");
  return checkpoint;
}

}  // namespace

TinyLanguageModel write_tiny_language_model(const Scratch& scratch) {
  std::vector<std::string> words{"[UNK]", "[CLS]", "[SEP]", "[PAD]", "[MASK]"};
  while (words.size() < kWords) words.push_back("word" + std::to_string(words.size()));
  std::string vocabulary;
  for (const std::string& word : words) vocabulary += word + '\n';
  scratch.write("gpt/vocab.txt", vocabulary);
  scratch.write("gpt/model.safetensors", weights().bytes());
  scratch.write("gpt/config.json", Json{{"model_type", "gpt2"},
                                        {"n_embd", kWidth},
                                        {"n_head", 2},
                                        {"n_layer", 2},
                                        {"n_positions", kPositions},
                                        {"vocab_size", kWords}}
                                       .dump());
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed)
  std::string text;
  for (int word = 0; word < 2000; ++word)
    text += words[5 + random() % (kWords - 5)] + (word % 17 == 16 ? '\n' : ' ');
  return {scratch.path("gpt"), scratch.write("words.txt", text)};
}

}  // namespace abft::test
