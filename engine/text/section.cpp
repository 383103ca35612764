#include "engine/text/section.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/common/error.h"
#include "engine/common/text.h"

namespace abft::tokens {
namespace {

constexpr int kDeepestSequence = 4;
constexpr std::size_t kMostSteps = 16;

void collect_steps(const Section& step, const char* key, const char* list_key, int depth,
                   std::vector<Section>& steps) {
  if (step.type() != "Sequence") {
    if (steps.size() == kMostSteps)
      fail_as_unsupported(fmt::format("a {} of more than {} steps", key, kMostSteps));
    steps.push_back(step);
    return;
  }
  if (depth == kDeepestSequence)
    fail_as_unsupported(fmt::format("a {} that nests Sequence deeper than {} levels", key, kDeepestSequence));
  step.allow_only({list_key});
  for (const Json& inner : step.list(list_key)) collect_steps({inner, key}, key, list_key, depth + 1, steps);
}

}  // namespace

Section::Section(const Json& json, std::string name) : json_(&json), name_(std::move(name)) {
  if (!json.is_object()) fail_as_malformed(fmt::format("the {} is not a JSON object", name_));
}

bool Section::has(const char* key) const { return json_->contains(key) && !json_->at(key).is_null(); }

const Json& Section::value(const char* key, Json::value_t kind, std::string_view kind_name) const {
  if (!has(key) || json_->at(key).type() != kind)
    fail_as_malformed(fmt::format("the {} needs {} as {}", name_, kind_name, in_quotes(key)));
  return json_->at(key);
}

const Json& Section::object(const char* key) const { return value(key, Json::value_t::object, "an object"); }

const Json& Section::list(const char* key) const { return value(key, Json::value_t::array, "a list"); }

std::string Section::text(const char* key) const { return value(key, Json::value_t::string, "a string"); }

std::string Section::text(const char* key, const std::string& otherwise) const {
  return has(key) ? text(key) : otherwise;
}

bool Section::flag(const char* key, bool otherwise) const {
  return has(key) ? value(key, Json::value_t::boolean, "true or false").get<bool>() : otherwise;
}

std::size_t Section::count(const char* key, std::size_t otherwise) const {
  return has(key) ? value(key, Json::value_t::number_unsigned, "a count").get<std::size_t>() : otherwise;
}

double Section::number(const char* key, double otherwise) const {
  if (!has(key)) return otherwise;
  return json_->at(key).is_number() ? json_->at(key) : value(key, Json::value_t::number_float, "a number");
}

std::vector<Section> Section::steps(const char* key, const char* list_key) const {
  std::vector<Section> found;
  if (has(key)) collect_steps(section(key), key, list_key, 0, found);
  return found;
}

void Section::allow_only(std::initializer_list<std::string_view> keys) const {
  for (const auto& [key, setting] : json_->items()) {
    const bool is_known = key == "type" || std::ranges::find(keys, key) != keys.end();
    if (!is_known && !setting.is_null()) refuse_option(key);
  }
}

void Section::refuse_type(std::string_view type, std::string_view supported) const {
  throw InputError(fmt::format("uses the {} {}, which is not supported. Choose a model that uses {}.", name_,
                               in_quotes(type), supported));
}

void Section::refuse_option(std::string_view key) const {
  constexpr std::size_t kLongest = 60;
  fail_as_unsupported(fmt::format("{}: {} in the {}", in_quotes(key),
                                  json_->at(key).dump(-1, ' ', /*ensure_ascii=*/true).substr(0, kLongest),
                                  name_));
}

Token to_token(const Json& id) {
  if (!id.is_number_unsigned() || id.get<std::uint64_t>() >= kMostTokens) {
    fail_as_malformed(fmt::format("the id {} is not a whole number below {}", in_quotes(json_line(id)),
                                  grouped_text(kMostTokens)));
  }
  return id.get<Token>();
}

void fail_as_unsupported(std::string_view what) {
  throw InputError(fmt::format("uses {}, which is not supported. Choose another model.", what));
}

void fail_as_malformed(std::string_view fault) {
  throw InputError(fmt::format("is not a valid tokenizer: {}. Download or save it again.", fault));
}

}  // namespace abft::tokens
