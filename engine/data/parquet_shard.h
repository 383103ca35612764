#pragma once

#include <arrow/array.h>
#include <arrow/io/file.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/metadata.h>

#include "engine/common/error.h"
#include "engine/common/files.h"
#include "engine/common/text.h"
#include "engine/data/sample_table.h"

// Reads one Parquet file through Arrow, and turns its failures into messages.
namespace abft::parquet_file {

inline constexpr std::int64_t kRowsAtATime = 256;

[[noreturn]] inline void refuse(const std::string& cause) {
  throw InputError("is damaged Parquet (" + printable(cause.substr(0, 200)) +
                   "). Copy or download it again.");
}

template <class T>
T checked(arrow::Result<T> result) {
  if (!result.ok()) refuse(result.status().message());
  return std::move(result).ValueUnsafe();
}

class Shard {
 public:
  explicit Shard(const Path& path) {
    parquet::ReaderProperties reading;
    reading.enable_buffered_stream();
    reading.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties converting;
    converting.set_batch_size(kRowsAtATime);
    converting.set_pre_buffer(false);
    parquet::arrow::FileReaderBuilder builder;
    const arrow::Status opened = builder.Open(checked(arrow::io::ReadableFile::Open(path)), reading);
    if (!opened.ok()) refuse(opened.message());
    reader_ = checked(builder.properties(converting)->Build());
    double unpacked = 0;
    for (int group = 0; group < groups(); ++group)
      unpacked += std::abs(static_cast<double>(metadata().RowGroup(group)->total_byte_size()));
    check_unpacked_size(static_cast<std::uint64_t>(std::min(unpacked, 1e18)),
                        std::filesystem::file_size(path));
  }

  const parquet::FileMetaData& metadata() const { return *reader_->parquet_reader()->metadata(); }
  int groups() const { return reader_->num_row_groups(); }

  arrow::FieldVector fields() const {
    arrow::FieldVector all;
    for (const auto& column : reader_->manifest().schema_fields) all.push_back(column.field);
    return all;
  }

  // Calls `visit` on batches of one row group, with these columns in their order in the file.
  void read(int group, const std::vector<int>& columns,
            const std::function<void(const arrow::RecordBatch&)>& visit) const {
    std::vector<int> leaves;
    const std::function<void(const parquet::arrow::SchemaField&)> add = [&](const auto& field) {
      if (field.is_leaf()) leaves.push_back(field.column_index);
      std::ranges::for_each(field.children, add);
    };
    for (const int column : columns) add(reader_->manifest().schema_fields.at(column));
    const auto batches = checked(reader_->GetRecordBatchReader({group}, leaves));
    std::int64_t rows = 0;
    while (const auto batch = checked(batches->Next())) {
      if (const arrow::Status sound = batch->ValidateFull(); !sound.ok()) refuse(sound.message());
      rows += batch->num_rows();
      visit(*batch);
    }
    if (rows != metadata().RowGroup(group)->num_rows()) refuse("rows are missing");
  }

 private:
  std::unique_ptr<parquet::arrow::FileReader> reader_;
};

// Arrow throws for some damage, and returns a status for other.
template <class Step>
auto within_shard(const Path& path, Step step) {
  return within(path.filename(), [&] {
    try {
      return step();
    } catch (const parquet::ParquetException& error) {
      refuse(error.what());
    }
  });
}

inline std::string text_at(const arrow::Array& array, std::int64_t row) {
  if (array.IsNull(row)) throw InputError("has a row with no label. Remove it.");
  std::shared_ptr<arrow::Scalar> value = checked(array.GetScalar(row));
  if (array.type_id() == arrow::Type::DICTIONARY)
    value = checked(static_cast<const arrow::DictionaryScalar&>(*value).GetEncodedValue());
  if (array.type_id() == arrow::Type::BOOL)
    return static_cast<const arrow::BooleanScalar&>(*value).value ? "1" : "0";
  return label_name(value->ToString());
}

}  // namespace abft::parquet_file
