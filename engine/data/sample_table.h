#pragma once

#include <optional>
#include <span>

#include "engine/common/csv.h"
#include "engine/data/dataset.h"

// Reads tables that hold the samples themselves, one in each row.
namespace abft {

// Nothing, unless the text is such a table with at least so many columns of numbers.
std::optional<Dataset> read_sample_table(std::string_view text, std::size_t fewest_numbers,
                                         const Monitor& monitor);

// From the values of all rows, and from a label for each of them or none.
Dataset from_rows(std::span<const float> values, std::vector<std::int64_t> shape,
                  const std::vector<std::string>& labels);

// These say what the headings and labels of any table mean.
std::string bare_heading(std::string_view heading);
std::vector<std::string> headings_in(const CsvReader::Row& header);  // Bare ones.
[[noreturn]] void refuse_two_label_columns(const std::vector<std::size_t>& columns);
bool numbers_rows(const std::string& bare);
std::optional<std::size_t> column_headed_as_labels(const std::vector<std::string>& bare_headings);
std::string label_name(const std::string& cell);

}  // namespace abft
