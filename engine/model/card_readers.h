#pragma once

#include "engine/common/error.h"
#include "engine/model/card.h"

// Each ecosystem's config is read as its own library reads it. A key that changes the logits there is either
// honoured or refused by name.
namespace abft {

Card read_timm(const Json& config);
Card read_transformers(const Json& config, const Json& preprocessor);

// Nothing, unless the config is of a built-in model of text.
std::optional<Card> read_text_model(const Json& config);

[[noreturn]] void refuse_key(const Json& json, const std::string& key);
void refuse_any_of(const Json& json, std::initializer_list<const char*> keys);

// Under timm's name for it.
std::string activation_in(const Json& config, const std::string& key, const std::string& otherwise);

inline bool states(const Json& json, const std::string& key) {
  return json.contains(key) && !json[key].is_null();
}

template <class T>
T value_of(const Json& json, const std::string& key, T otherwise) {
  if (!states(json, key)) return otherwise;
  try {
    return json[key].get<T>();
  } catch (const Json::exception& error) {
    throw InputError(key + ": " + cause_of(error) + ". Correct it.");
  }
}

// A list, or one value that stands for a list of one.
template <class T>
std::vector<T> list_of(const Json& json, const std::string& key, std::vector<T> otherwise = {}) {
  return states(json, key) && json[key].is_number() ? std::vector{value_of(json, key, T())}
                                                    : value_of(json, key, std::move(otherwise));
}

ImageSize size_from(const std::vector<int>& sides, int channels);

// From a list, or from an object whose keys are the classes' numbers.
std::vector<std::string> class_names_in(const Json& json, const std::string& key);

}  // namespace abft
