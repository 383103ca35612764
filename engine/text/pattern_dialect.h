#pragma once

#include <string>
#include <string_view>

namespace abft::tokens {

// The regexes in a tokenizer.json are written for Oniguruma. This gives one that means the same to PCRE2, and
// refuses the constructs that the two might read differently.
std::string to_pcre2_dialect(std::string_view expression);

}  // namespace abft::tokens
