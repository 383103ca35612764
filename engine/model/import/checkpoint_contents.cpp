#include "engine/model/import/checkpoint_contents.h"

#include <algorithm>
#include <ranges>
#include <regex>
#include <set>

#include "engine/common/error.h"
#include "engine/common/text.h"

namespace abft {
namespace {

using Kind = Pickled::Kind;
using Tensors = std::map<std::string, const Pickled*>;

constexpr int kDeepest = 6;
constexpr std::size_t kLongestKey = 300;

// A parameter wraps its tensor.
const Pickled* tensor_in(const Pickled& value) {
  const Pickled& inner = value.text.starts_with("torch._utils._rebuild_parameter") ? value[0] : value;
  return inner.kind == Kind::call && inner.text.starts_with("torch._utils._rebuild_") ? &inner : nullptr;
}

struct Search {
  std::map<std::string, Tensors> found;  // By the keys that lead there.
  std::set<const Pickled*> seen;

  void visit(const Pickled& dictionary, const std::string& entry, int depth) {
    if (depth > kDeepest || dictionary.entries.empty() || !seen.insert(&dictionary).second) return;
    Tensors own;
    for (const auto& [key, value] : dictionary.entries) {
      if (key->kind != Kind::text || key->text.size() > kLongestKey || key->text == "n_averaged") continue;
      if (const Pickled* tensor = tensor_in(*value)) own[key->text] = tensor;
      visit(*value, entry.empty() ? key->text : entry + '.' + key->text, depth + 1);
    }
    // A shard may hold only biases, and then nothing else.
    const bool is_all = depth == 0 && own.size() == dictionary.entries.size();
    if (is_all ||
        std::ranges::any_of(own, [](const auto& named) { return (*named.second)[2].items.size() > 1; }))
      found[entry] = std::move(own);
  }
};

bool is_average(const std::string& entry) {
  static const std::regex words("(^|[^a-z])(ema|swa|averaged)($|[^a-z])|EMA|Ema");
  return std::regex_search(entry, words);
}

bool is_usual(const std::string& entry) {
  static const std::regex words(R"(((state_dict|model_state_dict|model|net)(\.|$))*)");
  return std::regex_match(entry, words);
}

// Some libraries keep the average as a bare list.
void refuse_unnamed_average(const Pickled& saved) {
  const auto is_list = [](const Pickled& value) { return value.kind == Kind::list && tensor_in(value[0]); };
  for (const auto& [key, value] : saved.entries) {
    if (key->text.size() > kLongestKey || !is_average(key->text)) continue;
    if (is_list(*value) || std::ranges::any_of(value->entries | std::views::take(100),
                                               [&](const auto& inner) { return is_list(*inner.second); })) {
      throw InputError(
          "has averaged weights without names in " + in_quotes(key->text) +
          ". Copy them into the model and save its state_dict(), or take the plain weights with --entry.");
    }
  }
}

std::string choose_entry(const Pickled& saved, const std::map<std::string, Tensors>& found) {
  const auto entries = [&](auto is_wanted) {
    std::vector<std::string> names;
    std::ranges::copy_if(found | std::views::keys, std::back_inserter(names), is_wanted);
    return names;
  };
  const std::vector<std::string> usual = entries(is_usual);
  // MMEngine swaps the two as it saves, so that its state_dict is the average.
  if (saved.at("message_hub").kind != Kind::none && usual.size() == 1) return usual.front();
  std::vector<std::string> left = entries(is_average);
  if (left.empty()) {
    refuse_unnamed_average(saved);
    left = entries([&](const std::string& name) {
      return usual.empty() || found.at(name).size() == found.at(usual.front()).size() || is_usual(name);
    });
  }
  if (left.size() == 1) return left.front();
  throw InputError("holds several models: " + printable(brief_list(left)) + ". Name one with --entry.");
}

Json as_json(const Pickled& value, int depth = 0) {
  constexpr int kMostItems = 24;
  if (value.kind == Kind::truth) return value.integer != 0;
  if (value.kind == Kind::integer) return value.integer;
  if (value.kind == Kind::real) return value.real;
  if (value.kind == Kind::none) return {};
  if (depth > 1 || (value.kind != Kind::list && value.kind != Kind::dict)) return value.text;
  Json json = value.kind == Kind::list ? Json::array() : Json::object();
  if (value.kind == Kind::list) {
    for (const Pickled* item : value.items | std::views::take(kMostItems))
      json.push_back(as_json(*item, depth + 1));
    return json;
  }
  for (const auto& [key, item] : value.entries | std::views::take(kMostItems))
    json[key->text] = as_json(*item, depth + 1);
  return json;
}

}  // namespace

StateDict state_dict_in(const Pickled& saved, const std::string& entry) {
  Search search;
  search.visit(saved, "", 0);
  if (search.found.empty())
    throw InputError(saved.state ? "holds a whole pickled module, which only its own code can rebuild. Save "
                                   "model.state_dict() instead."
                                 : "holds no weights. Save model.state_dict().");
  const std::string chosen = entry.empty() ? choose_entry(saved, search.found) : entry;
  if (!search.found.contains(chosen)) {
    const auto names = search.found | std::views::keys;
    throw InputError("has no entry " + in_quotes(entry) + ". Give --entry one of " +
                     printable(brief_list(std::vector(names.begin(), names.end()))) + '.');
  }
  return {search.found.at(chosen), search.found.size() > 1 ? "The weights are those in " + in_quotes(chosen) +
                                                                 ". --entry takes others."
                                                           : ""};
}

Card card_recorded_in(const Pickled& saved) {
  const Pickled& recorded = saved.at("args");
  const Pickled& options = recorded.state ? *recorded.state : recorded;
  const auto has = [&](const char* key) {
    return std::ranges::any_of(options.entries, [&](const auto& one) { return one.first->text == key; });
  };
  const auto option = [&](const char* key) { return as_json(options.at(key)); };
  if (has("val_resize_size") && option("val_crop_size").is_number() && option("val_resize_size") > 0) {
    Card card = read_card({{"input_size", option("val_crop_size")},
                           {"interpolation", option("interpolation")},
                           {"crop_pct", 1}});
    card.preprocessing.resized.fill(
        static_cast<int>(std::clamp<std::int64_t>(options.at("val_resize_size").integer, 1, 16384)));
    return card;
  }
  if (!has("gp")) return {};
  const std::string name = options.at("model").text;
  Json config{{"architecture", name.substr(0, name.find('.'))}, {"model_args", option("model_kwargs")}};
  if (!config["model_args"].is_object()) config["model_args"] = Json::object();
  config["model_args"].update({{"global_pool", option("gp")}, {"bn_eps", option("bn_eps")}});
  for (const char* key : {"input_size", "mean", "std", "crop_pct", "interpolation"}) {
    if (!option(key).is_string() || !options.at(key).text.empty()) config[key] = option(key);
  }
  if (config["input_size"].is_null()) config["input_size"] = option("img_size");
  if (has("in_chans") && !option("in_chans").is_null()) config["model_args"]["in_chans"] = option("in_chans");
  return within("its training options", [&] { return read_card(config); });
}

}  // namespace abft
