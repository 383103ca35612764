#include "engine/text/markers.h"

#include <fmt/format.h>

#include <utility>

namespace abft::tokens {
namespace {

constexpr std::size_t kMostMarkers = 64;

Token id_of_named_token(const Section& step, const char* key) {
  const Json& name_and_id = step.list(key);
  if (name_and_id.size() != 2)
    fail_as_malformed(fmt::format("the post_processor needs a token and its id as \"{}\"", key));
  return to_token(name_and_id[1]);
}

Markers bert_markers(const Section& step) {
  step.allow_only({"cls", "sep", "trim_offsets", "add_prefix_space"});  // The last two only move offsets.
  return {{id_of_named_token(step, "cls")}, {id_of_named_token(step, "sep")}};
}

Markers template_markers(const Section& step) {
  step.allow_only({"single", "pair", "special_tokens"});
  Markers markers;
  int texts = 0;
  for (const Json& json : step.list("single")) {
    const Section item(json, "template item");
    if (item.has("Sequence")) {
      if (item.section("Sequence").text("id") != "A") step.refuse_option("single");
      ++texts;
      continue;
    }
    const std::string name = item.section("SpecialToken").text("id");
    const Section special(step.section("special_tokens").object(name.c_str()), "special token");
    for (const Json& id : special.list("ids"))
      (texts == 0 ? markers.before : markers.after).push_back(to_token(id));
    if (markers.count() > kMostMarkers)
      fail_as_unsupported(fmt::format("a template of more than {} special tokens", kMostMarkers));
  }
  if (texts != 1) fail_as_unsupported("a template that does not hold the text exactly once");
  return markers;
}

}  // namespace

Markers read_markers(const Section& file, std::size_t end_of_ids) {
  Markers markers;
  bool is_read = false;
  for (const Section& step : file.steps("post_processor", "processors")) {
    const std::string type = step.type();
    if (type == "ByteLevel") continue;  // It only moves offsets.
    if (type != "BertProcessing" && type != "RobertaProcessing" && type != "TemplateProcessing")
      step.refuse_type(type, "BertProcessing, ByteLevel, RobertaProcessing or TemplateProcessing");
    if (std::exchange(is_read, true))
      fail_as_unsupported(type + " after another post_processor that adds tokens");
    markers = type == "TemplateProcessing" ? template_markers(step) : bert_markers(step);
  }
  for (const auto* side : {&markers.before, &markers.after}) {
    for (const Token id : *side) {
      if (std::cmp_greater_equal(id, end_of_ids))
        fail_as_malformed(fmt::format("the post_processor adds the id {}, which has no token", id));
    }
  }
  return markers;
}

}  // namespace abft::tokens
