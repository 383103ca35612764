#pragma once

#include <initializer_list>
#include <vector>

#include "engine/common/json.h"
#include "engine/text/tokenizer.h"

// Reads the objects of a tokenizer.json, with errors that say which one is at fault.
namespace abft::tokens {

inline constexpr std::size_t kLargestFileInMib = 64;
inline constexpr Token kMostTokens = 1 << 21;

// A view of one object. A key whose value is null counts as absent.
class Section {
 public:
  // `name` is what messages call it, such as "normalizer".
  Section(const Json& json, std::string name);

  bool has(const char* key) const;
  std::string type() const { return text("type"); }
  Section section(const char* key) const { return {object(key), key}; }
  const Json& object(const char* key) const;
  const Json& list(const char* key) const;
  std::string text(const char* key) const;
  std::string text(const char* key, const std::string& otherwise) const;
  bool flag(const char* key, bool otherwise) const;
  std::size_t count(const char* key, std::size_t otherwise) const;
  double number(const char* key, double otherwise) const;

  // The steps under `key` in order, with each Sequence replaced by those that it lists under `list_key`.
  std::vector<Section> steps(const char* key, const char* list_key) const;

  // An option that we do not know might change the tokens. "type" is always allowed.
  void allow_only(std::initializer_list<std::string_view> keys) const;
  [[noreturn]] void refuse_type(std::string_view type, std::string_view supported) const;
  [[noreturn]] void refuse_option(std::string_view key) const;

 private:
  const Json& value(const char* key, Json::value_t kind, std::string_view kind_name) const;

  const Json* json_;
  std::string name_;
};

Token to_token(const Json& id);

// `what` completes "uses …", and `fault` is a whole clause.
[[noreturn]] void fail_as_unsupported(std::string_view what);
[[noreturn]] void fail_as_malformed(std::string_view fault);

}  // namespace abft::tokens
