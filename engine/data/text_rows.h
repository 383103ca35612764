#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/common/files.h"
#include "engine/common/progress.h"

// Reads the rows of text that a table, JSON lines or Parquet holds.
namespace abft {

// A row's label is missing where the data have none. The reader says which row an error from here is about.
using VisitText = std::function<void(std::string_view text, const std::optional<std::string>& label)>;

void read_text_table(const Path& path, const VisitText& visit);
void read_json_rows(const Path& path, const VisitText& visit);
void read_parquet_texts(const std::vector<Path>& shards, const VisitText& visit);

// A text file in parts of about a MiB, which end anywhere. Line ends become "\n", and a byte order mark goes.
void read_in_parts(const Path& path, const std::function<void(std::string_view part)>& visit);

struct TextColumns {
  std::size_t text = 0;
  std::optional<std::size_t> label;
};

// What the first rows show of one column.
struct ColumnFacts {
  std::string heading;     // Empty where there is none.
  double mean_length = 0;  // Of its strings. 0 where it has only numbers.
};

// Throws where the choice is ambiguous.
TextColumns text_columns_among(const std::vector<ColumnFacts>& columns);
bool is_heading_of_text_or_labels(std::string_view heading);

}  // namespace abft
