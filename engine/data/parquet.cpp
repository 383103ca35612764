// Reads Parquet as the Hugging Face hub ships it: a column of encoded images, or columns of numbers.
#include <arrow/util/key_value_metadata.h>
#include <fmt/format.h>

#include <map>
#include <mutex>
#include <utility>

#include "engine/common/error.h"
#include "engine/common/json.h"
#include "engine/common/text.h"
#include "engine/data/formats.h"
#include "engine/data/image_codec.h"
#include "engine/data/parquet_shard.h"
#include "engine/data/sample_table.h"

namespace abft {
namespace {

using namespace parquet_file;

constexpr std::int64_t kMostRows = 100'000'000;
constexpr std::size_t kMostNumbers = std::size_t{1} << 29;

bool is_bytes(const arrow::DataType& type) {
  return type.id() == arrow::Type::BINARY || type.id() == arrow::Type::LARGE_BINARY;
}

bool is_image_type(const arrow::DataType& type) {
  return is_bytes(type) || std::ranges::any_of(type.fields(), [](const auto& part) {
           return part->name() == "bytes" && is_bytes(*part->type());
         });
}

bool holds_numbers(const arrow::DataType& type) {
  if (arrow::is_list(type.id())) return holds_numbers(*type.field(0)->type());
  return arrow::is_numeric(type.id()) || type.id() == arrow::Type::BOOL;
}

struct ParquetColumns {
  std::vector<int> samples;
  std::optional<int> label;
  bool are_images = false;
};

ParquetColumns columns_of(const arrow::FieldVector& fields) {
  std::vector<std::string> headings;
  for (const auto& field : fields) headings.push_back(bare_heading(field->name()));
  const std::optional<std::size_t> label = column_headed_as_labels(headings);
  ParquetColumns columns{.label = label ? std::optional<int>(*label) : std::nullopt};
  columns.are_images =
      std::ranges::any_of(fields, [](const auto& field) { return is_image_type(*field->type()); });
  std::vector<int> others;
  for (int column = 0; column < std::ssize(fields); ++column) {
    const arrow::DataType& type = *fields[column]->type();
    if (column == columns.label || numbers_rows(headings[column])) continue;
    const bool is_sample = columns.are_images ? is_image_type(type) : holds_numbers(type);
    if (is_sample)
      columns.samples.push_back(column);
    else if (arrow::is_integer(type.id()) || !columns.are_images)
      others.push_back(column);
  }
  if (!columns.label && others.size() == 1) columns.label = others.front();
  if (columns.samples.empty() || (columns.are_images && columns.samples.size() > 1)) {
    throw InputError(fmt::format("has the columns {}. Give one column of images, or columns of numbers.",
                                 printable(brief_list(headings))));
  }
  if (columns.label && fields[*columns.label]->type()->num_fields() > 0) columns.label.reset();
  return columns;
}

// A list adds its length to `shape`, if that is given.
void add_numbers(const arrow::Array& array, std::int64_t row, std::vector<float>& values,
                 std::vector<std::int64_t>* shape) {
  if (array.IsNull(row)) throw InputError("has an empty cell. Fill it, or remove its row.");
  if (values.size() > kMostNumbers) throw InputError("has over 2 GiB of numbers. Save them with numpy.save.");
  const auto add_list = [&](const auto& lists) {
    if (shape) shape->push_back(lists.value_length(row));
    for (std::int64_t place = 0; place < lists.value_length(row); ++place)
      add_numbers(*lists.values(), lists.value_offset(row) + place, values, place == 0 ? shape : nullptr);
  };
  const auto add = [&](const auto& numbers) { values.push_back(static_cast<float>(numbers.Value(row))); };
  switch (array.type_id()) {
    case arrow::Type::LIST:
      return add_list(static_cast<const arrow::ListArray&>(array));
    case arrow::Type::LARGE_LIST:
      return add_list(static_cast<const arrow::LargeListArray&>(array));
    case arrow::Type::FIXED_SIZE_LIST:
      return add_list(static_cast<const arrow::FixedSizeListArray&>(array));
    case arrow::Type::FLOAT:
      return add(static_cast<const arrow::FloatArray&>(array));
    case arrow::Type::DOUBLE:
      return add(static_cast<const arrow::DoubleArray&>(array));
    case arrow::Type::INT64:
      return add(static_cast<const arrow::Int64Array&>(array));
    default:
      values.push_back(static_cast<float>(to_number(text_at(array, row)).value_or(NAN)));
  }
}

// The hub's `datasets` library keeps the classes' names in the file's metadata.
std::vector<std::string> titles_of(const Shard& shard, const std::string& column) try {
  const auto metadata = shard.metadata().key_value_metadata();
  if (!metadata || !metadata->Contains("huggingface")) return {};
  return parse_json(checked(metadata->Get("huggingface"))).at("info").at("features").at(column).at("names");
} catch (const std::exception&) {
  return {};
}

// Rows cannot be read one by one, so a row group's images go to a temporary file when one is first needed.
class Images {
 public:
  struct Group {
    Path shard;
    int number = 0;
    std::vector<std::uint64_t> edges;  // Of its images in the temporary file.
  };

  std::map<std::int64_t, Group> groups;  // By their first row.
  int column = 0;

  Image load(std::int64_t row, int channels) {
    std::unique_lock lock(mutex_);
    auto& [first, group] = *std::prev(groups.upper_bound(row));
    if (group.edges.empty()) within_shard(group.shard, [this, &wanted = group] { unpack(wanted); });
    const std::uint64_t start = group.edges.at(row - first);
    const std::string bytes = unpacked_.read(start, group.edges.at(row - first + 1) - start);
    lock.unlock();
    return within(fmt::format("row {}", row), [&] { return decode_image(bytes, channels); });
  }

 private:
  void unpack(Group& group) {
    // Opening reads the list of all row groups, so a shard stays open while its groups are asked for.
    if (!open_ || open_->first != group.shard) open_.emplace(group.shard, Shard(group.shard));
    std::vector<std::uint64_t> edges;
    open_->second.read(group.number, {column}, [&](const arrow::RecordBatch& batch) {
      std::shared_ptr<arrow::Array> cells = batch.column(0);
      if (cells->type_id() == arrow::Type::STRUCT)
        cells = static_cast<const arrow::StructArray&>(*cells).GetFieldByName("bytes");
      if (!cells || !is_bytes(*cells->type())) refuse("a column of images without their bytes");
      for (std::int64_t row = 0; row < cells->length(); ++row) {
        if (cells->IsNull(row))
          throw InputError("has a row that only names its image. Embed the images, or give their folder.");
        edges.push_back(
            unpacked_.append(cells->type_id() == arrow::Type::BINARY
                                 ? static_cast<const arrow::BinaryArray&>(*cells).GetView(row)
                                 : static_cast<const arrow::LargeBinaryArray&>(*cells).GetView(row)));
      }
    });
    edges.push_back(unpacked_.size());
    group.edges = std::move(edges);
  }

  std::mutex mutex_;
  std::optional<std::pair<Path, Shard>> open_;
  InputFile unpacked_ = InputFile::temporary();
};

// What the shards hold, but for their images.
struct Contents {
  arrow::FieldVector fields;
  ParquetColumns columns;
  std::int64_t rows = 0;
  std::vector<std::string> labels;
  std::vector<std::string> titles;
  std::vector<float> values;
  std::vector<std::int64_t> shape;  // Of one row's values.
  std::size_t values_in_row = 0;
  std::shared_ptr<Images> images = std::make_shared<Images>();

  void add_rows(const arrow::RecordBatch& batch) {
    for (std::int64_t row = 0; row < batch.num_rows(); ++row) {
      const std::size_t before = values.size();
      for (const auto& cells : batch.columns())
        add_numbers(*cells, row, values, before == 0 && batch.num_columns() == 1 ? &shape : nullptr);
      if (before == 0) values_in_row = values.size();
      if (values.size() - before != values_in_row)
        throw InputError("has rows of several lengths. Pad or cut them to one.");
    }
  }

  void add(const Shard& shard, const Path& path, const Monitor& monitor) {
    if (fields.empty()) {
      columns = columns_of(fields = shard.fields());
      if (columns.label) titles = titles_of(shard, fields[*columns.label]->name());
    }
    if (!std::ranges::equal(fields, shard.fields(),
                            [](const auto& one, const auto& other) { return one->Equals(other); }))
      throw InputError("has other columns than the shards before it. Give the files of one data set.");
    for (int group = 0; group < shard.groups(); ++group) {
      monitor.check();
      const std::int64_t own_rows = shard.metadata().RowGroup(group)->num_rows();
      if (own_rows < 0 || own_rows > kMostRows - rows)
        throw InputError("has over 100 million rows. Give fewer.");
      if (own_rows == 0) continue;
      images->groups[std::exchange(rows, rows + own_rows)] = {path, group};
      if (!columns.are_images)
        shard.read(group, columns.samples, [&](const auto& batch) { add_rows(batch); });
      if (!columns.label) continue;
      shard.read(group, {*columns.label}, [&](const arrow::RecordBatch& batch) {
        for (std::int64_t row = 0; row < batch.num_rows(); ++row)
          labels.push_back(text_at(*batch.column(0), row));
      });
    }
  }
};

Dataset with_images(const Contents& contents) {
  Dataset data{.size = contents.rows};
  contents.images->column = contents.columns.samples.front();
  data.load = [images = contents.images](std::int64_t row, int channels) {
    return images->load(row, channels);
  };
  label_rows(data, contents.labels);
  return data;
}

}  // namespace

Dataset open_parquet(const std::vector<Path>& shards, const Monitor& monitor) {
  Contents contents;
  for (const Path& path : shards) within_shard(path, [&] { contents.add(Shard(path), path, monitor); });
  if (contents.rows == 0) throw InputError("has no rows. Give at least one sample.");
  if (contents.shape.empty()) contents.shape = {static_cast<std::int64_t>(contents.values_in_row)};
  contents.shape.insert(contents.shape.begin(), contents.rows);
  Dataset data = contents.columns.are_images ? with_images(contents)
                                             : from_rows(contents.values, contents.shape, contents.labels);
  for (const std::string& name : data.labels.names) {
    const double number = to_number(name).value_or(-1);
    const bool has_title = number >= 0 && number < static_cast<double>(contents.titles.size());
    data.label_titles.push_back(has_title ? contents.titles[static_cast<std::size_t>(number)] : name);
  }
  data.files = std::make_shared<std::vector<Path>>(shards);
  return data;
}

}  // namespace abft
