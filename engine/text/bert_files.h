#pragma once

#include "engine/common/json.h"

namespace abft::tokens {

// Older BERT models come with a vocab.txt and perhaps a tokenizer_config.json. This gives the tokenizer.json
// that `transformers` would make of them.
Json read_bert_files(const Path& vocab_txt);

}  // namespace abft::tokens
