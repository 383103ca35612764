#include <fmt/format.h>

#include <algorithm>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/data/sample_table.h"
#include "engine/data/text_rows.h"

namespace abft {
namespace {

// The likeliest first.
constexpr std::array kTextHeadings{"text",  "sentence", "review",  "content",  "comment", "commenttext",
                                   "tweet", "message",  "article", "document", "body",    "phrase"};
constexpr std::array kLabelHeadings{"sentiment", "polarity", "category"};
constexpr std::array kSecondTextHeadings{"sentence2", "question2", "hypothesis", "textb", "textpair"};

template <std::size_t Count>
std::optional<std::size_t> first_headed(const std::vector<std::string>& headings,
                                        const std::array<const char*, Count>& names) {
  for (const char* name : names) {
    if (const auto found = std::ranges::find(headings, name); found != headings.end())
      return found - headings.begin();
  }
  return std::nullopt;
}

std::optional<std::size_t> headed_as_labels(const std::vector<std::string>& headings) {
  const std::optional<std::size_t> usual = column_headed_as_labels(headings);
  return usual ? usual : first_headed(headings, kLabelHeadings);
}

}  // namespace

bool is_heading_of_text_or_labels(std::string_view heading) {
  const std::vector bare{bare_heading(heading)};
  return first_headed(bare, kTextHeadings) || headed_as_labels(bare);
}

TextColumns text_columns_among(const std::vector<ColumnFacts>& columns) {
  std::vector<std::string> headings(columns.size());
  std::ranges::transform(columns, headings.begin(), bare_heading, &ColumnFacts::heading);
  if (const auto second = first_headed(headings, kSecondTextHeadings)) {
    throw InputError("has pairs of texts, with the column " + in_quotes(columns[*second].heading) +
                     ". Give one text in each row.");
  }
  TextColumns found{0, headed_as_labels(headings)};
  const auto length_of = [&](const ColumnFacts& column) {
    return static_cast<std::size_t>(&column - columns.data()) == found.label ? 0 : column.mean_length;
  };
  const auto longest = std::ranges::max_element(columns, {}, length_of);
  if (longest == columns.end() || length_of(*longest) == 0)
    throw InputError("has no column of text. Give one, with the heading \"text\".");
  found.text = first_headed(headings, kTextHeadings).value_or(longest - columns.begin());
  if (found.label) return found;

  constexpr double kLongestLabel = 30;
  const bool has_header = std::ranges::count(headings, "") < std::ssize(headings);
  std::vector<std::size_t> others;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    const bool is_id = has_header && (numbers_rows(headings[column]) || headings[column] == "idx");
    if (column != found.text && !is_id && columns[column].mean_length <= kLongestLabel)
      others.push_back(column);
  }
  // Under a header, several further columns are only facts about the texts.
  if (others.size() > 1 && !has_header) refuse_two_label_columns(others);
  if (others.size() == 1) found.label = others.front();
  return found;
}

}  // namespace abft
