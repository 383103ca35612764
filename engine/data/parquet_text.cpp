// Reads Parquet that has a column of text, and perhaps one of labels.
#include <fmt/format.h>

#include "engine/data/parquet_shard.h"
#include "engine/data/text_rows.h"

namespace abft {
namespace {

using namespace parquet_file;

bool holds_strings(const arrow::DataType& type) {
  return type.id() == arrow::Type::STRING || type.id() == arrow::Type::LARGE_STRING;
}

std::string_view string_at(const arrow::Array& array, std::int64_t row) {
  if (array.IsNull(row)) return {};
  return array.type_id() == arrow::Type::STRING
             ? static_cast<const arrow::StringArray&>(array).GetView(row)
             : static_cast<const arrow::LargeStringArray&>(array).GetView(row);
}

std::vector<ColumnFacts> facts_of(const arrow::RecordBatch& batch) {
  std::vector<ColumnFacts> facts;
  for (int column = 0; column < batch.num_columns(); ++column) {
    ColumnFacts& own = facts.emplace_back(batch.column_name(column));
    const arrow::Array& cells = *batch.column(column);
    for (std::int64_t row = 0; holds_strings(*cells.type()) && row < cells.length(); ++row)
      own.mean_length +=
          static_cast<double>(1 + string_at(cells, row).size()) / static_cast<double>(cells.length());
  }
  return facts;
}

void read_shard(const Shard& shard, const VisitText& visit) {
  std::vector<int> plain_columns;
  for (int column = 0; const auto& field : shard.fields()) {
    if (field->type()->num_fields() == 0) plain_columns.push_back(column);
    ++column;
  }
  std::optional<TextColumns> chosen;
  std::int64_t rows = 0;
  for (int group = 0; group < shard.groups(); ++group) {
    shard.read(group, plain_columns, [&](const arrow::RecordBatch& batch) {
      const TextColumns columns = chosen ? *chosen : chosen.emplace(text_columns_among(facts_of(batch)));
      const auto texts = batch.column(static_cast<int>(columns.text));
      if (!holds_strings(*texts->type()))
        throw InputError("has a column of text that holds no strings. Correct it.");
      const auto labels = columns.label ? batch.column(static_cast<int>(*columns.label)) : nullptr;
      for (std::int64_t row = 0; row < batch.num_rows(); ++row) {
        const auto label = [&] { return labels->IsNull(row) ? "" : text_at(*labels, row); };
        within(fmt::format("row {}", rows++),
               [&] { visit(string_at(*texts, row), labels ? std::optional(label()) : std::nullopt); });
      }
    });
  }
}

}  // namespace

void read_parquet_texts(const std::vector<Path>& shards, const VisitText& visit) {
  for (const Path& path : shards) within_shard(path, [&] { read_shard(Shard(path), visit); });
}

}  // namespace abft
