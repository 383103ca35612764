#include "engine/common/json.h"

#include <fmt/format.h>

#include <set>
#include <vector>

#include "engine/common/error.h"
#include "engine/common/text.h"

namespace abft {
namespace {

// A first pass over the text. The library itself would keep the last of two equal keys.
class Checker final : public Json::json_sax_t {
 public:
  bool start_object(std::size_t /*size*/) override { return descend(); }
  bool start_array(std::size_t /*size*/) override { return descend(); }
  bool end_object() override { return ascend(); }
  bool end_array() override { return ascend(); }
  bool key(std::string& name) override {
    if (!keys_.back().insert(name).second)
      throw InputError("has the key " + in_quotes(name) + " twice. Keep one.");
    return true;
  }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    throw InputError("is not valid JSON (" + cause_of(error) + "). Correct it there.");
  }
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const std::string& /*text*/) override { return true; }
  bool string(std::string& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }

 private:
  bool descend() {
    if (keys_.size() == 64) throw InputError("nests deeper than 64 levels. Check that it is the right file.");
    keys_.emplace_back();
    return true;
  }
  bool ascend() {
    keys_.pop_back();
    return true;
  }

  std::vector<std::set<std::string>> keys_;
};

std::string csv_cell(const OrderedJson& value) {
  return value.is_string() ? spreadsheet_cell(value.get<std::string>()) : value.is_null() ? "" : value.dump();
}

}  // namespace

std::string csv_text(std::span<const OrderedJson> rows) {
  std::string text;
  for (const OrderedJson& row : rows) {
    std::vector<std::string> names;
    std::vector<std::string> cells;
    for (const auto& item : row.items()) {
      names.push_back(item.key());
      cells.push_back(csv_cell(item.value()));
    }
    if (text.empty()) text = fmt::format("{}\n", fmt::join(names, ","));
    text += fmt::format("{}\n", fmt::join(cells, ","));
  }
  return text;
}

Json parse_json(std::string_view text) {
  Checker checker;
  Json::sax_parse(text, &checker, Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
  return Json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
}

Json read_json(const Path& path) { return parse_json(read_text(path, 16)); }

std::string json_text(const OrderedJson& json) {
  return json.dump(2, ' ', false, OrderedJson::error_handler_t::replace) + '\n';
}

std::string cause_of(const Json::exception& error) {
  const std::string_view message = error.what();
  return printable(message.substr(message.find("] ") + 2, 300));
}

}  // namespace abft
