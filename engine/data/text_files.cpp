// Reads plain text and JSON lines part by part, so that a file of any length takes little memory.
#include <fmt/format.h>

#include <algorithm>

#include "engine/common/error.h"
#include "engine/common/json.h"
#include "engine/common/text.h"
#include "engine/data/sample_table.h"
#include "engine/data/text_rows.h"

namespace abft {
namespace {

constexpr std::uint64_t kPart = 1 << 20;
constexpr std::size_t kLongestJsonLine = 64 << 20;

// Python reads text so too. `after_return` carries over from the part before.
std::string with_plain_line_ends(std::string_view part, bool& after_return) {
  std::string plain;
  plain.reserve(part.size());
  for (const char letter : part) {
    if (letter == '\0') throw InputError("is not UTF-8 text. Save it as UTF-8.");
    if (letter != '\n' || !after_return) plain += letter == '\r' ? '\n' : letter;
    after_return = letter == '\r';
  }
  return plain;
}

class JsonRows {
 public:
  explicit JsonRows(const VisitText& visit) : visit_(visit) {}

  void add(const Json& row) {
    if (row.is_string()) return visit_(row.get_ref<const std::string&>(), std::nullopt);
    if (!row.is_object())
      throw InputError(R"(is not an object. Give rows such as {"text": "…", "label": 1}.)");
    if (!text_key_) choose_keys(row);
    const auto text = row.find(text_key_.value_or(""));
    if (text == row.end() || !text->is_string())
      throw InputError("has no text under " + in_quotes(text_key_.value_or("")) +
                       ". Correct or remove the row.");
    visit_(text->get_ref<const std::string&>(),
           label_key_ ? std::optional(label_in(row.value(*label_key_, Json()))) : std::nullopt);
  }

 private:
  static std::string label_in(const Json& value) {
    if (value.is_boolean()) return value.get<bool>() ? "1" : "0";
    return value.is_null() ? "" : label_name(value.is_string() ? value.get<std::string>() : value.dump());
  }

  void choose_keys(const Json& row) {
    std::vector<ColumnFacts> facts;
    for (const auto& item : row.items()) {
      const Json& value = item.value();
      if (value.is_structured()) continue;
      // The first row's text may well be empty.
      facts.push_back({item.key(), value.is_string()
                                       ? 1.0 + static_cast<double>(value.get_ref<const std::string&>().size())
                                       : 0});
    }
    const TextColumns columns = text_columns_among(facts);
    text_key_ = facts[columns.text].heading;
    if (columns.label) label_key_ = facts[*columns.label].heading;
  }

  const VisitText& visit_;
  std::optional<std::string> text_key_;
  std::optional<std::string> label_key_;
};

}  // namespace

void read_in_parts(const Path& path, const std::function<void(std::string_view part)>& visit) {
  const InputFile file(path);
  const std::string head = file.head(3);
  bool after_return = false;
  if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff"))
    return visit(with_plain_line_ends(read_text(path, 512), after_return));
  for (std::uint64_t start = head == "\ufeff" ? head.size() : 0; start < file.size(); start += kPart)
    visit(with_plain_line_ends(file.read(start, std::min(kPart, file.size() - start)), after_return));
}

void read_json_rows(const Path& path, const VisitText& visit) {
  JsonRows rows(visit);
  if (InputFile(path).head(64).find('[') < InputFile(path).head(64).find_first_of("{\"")) {
    for (int number = 0; const Json& row : parse_json(read_text(path, 256)))
      within(fmt::format("row {}", ++number), [&] { rows.add(row); });
    return;
  }
  std::string line;
  std::int64_t number = 0;
  const auto end_line = [&] {
    within(fmt::format("line {}", ++number), [&] {
      if (!trim(line).empty()) rows.add(parse_json(line));
    });
    line.clear();
  };
  read_in_parts(path, [&](std::string_view part) {
    for (std::size_t end = 0; (end = part.find('\n')) != std::string_view::npos;
         part.remove_prefix(end + 1)) {
      line += part.substr(0, end);
      end_line();
    }
    line += part;
    if (line.size() > kLongestJsonLine)
      throw InputError("has a line of over 64 MiB. Give a row on each line.");
  });
  end_line();
}

}  // namespace abft
