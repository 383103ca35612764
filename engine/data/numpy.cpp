#include "engine/data/numpy.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <regex>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/common/zip_archive.h"
#include "engine/data/array.h"
#include "engine/data/formats.h"
#include "engine/data/splits.h"

namespace abft {
namespace {

constexpr std::size_t kLongestHeader = 1024;

// Reads the type, shape and offset. The type of anything but plain numbers is left for Array::check to
// refuse.
Array parse_header(const std::string& head) {
  const std::size_t start = head.size() > 6 && head[6] == 1 ? 10 : 12;
  const std::size_t end = head.find('\n', start);
  const std::string header = end == std::string::npos ? "" : head.substr(start, end - start);
  std::smatch type;
  std::smatch shape;
  if (!head.starts_with("\x93NUMPY") ||
      !std::regex_search(header, type, std::regex(R"('descr': *'[<|=]?([^']*)')")) ||
      !std::regex_search(header, shape, std::regex(R"('shape': *\(([\d, ]*)\))"))) {
    throw InputError("has no readable NumPy header. Save it again with numpy.save, as a plain array.");
  }
  if (header.find("True") != std::string::npos) {
    throw InputError("is in Fortran order. Save numpy.ascontiguousarray of it.");
  }
  Array array{.file = nullptr, .offset = end + 1, .type = type[1], .shape = {}};
  const std::regex number(R"(\d{1,15})");
  for (std::sregex_iterator side(shape[1].first, shape[1].second, number); side != std::sregex_iterator();
       ++side) {
    array.shape.push_back(std::stoll(side->str()));
  }
  return array;
}

Array read_npy(InputFile file) {
  Array array = parse_header(file.head(kLongestHeader));
  array.file = std::make_shared<InputFile>(std::move(file));
  array.check();
  return array;
}

class Npz {
 public:
  struct Entry {
    std::string name;
    std::vector<std::int64_t> shape;
  };

  explicit Npz(const Path& path) : archive_(path) {}

  std::vector<Entry> entries() const {
    std::vector<Entry> all;
    for (const std::string& name : archive_.names()) {
      if (!name.ends_with(".npy")) continue;
      std::string head(kLongestHeader, '\0');
      within(in_quotes(name), [&] {
        head.resize(archive_.stream(name)(head));
        all.push_back({name, parse_header(head).shape});
      });
    }
    return all;
  }

  Array read(const std::string& name) const {
    return within(in_quotes(name), [&] { return read_npy(archive_.unpack(name)); });
  }

 private:
  ZipArchive archive_;
};

// Prefers the test split, and then the validation split.
void keep_last_split(std::vector<Npz::Entry>& entries) {
  std::optional<Split> last;
  for (const Npz::Entry& entry : entries) last = std::max(last, split_named_in(entry.name));
  if (last > Split::train)
    std::erase_if(entries, [&](const Npz::Entry& entry) { return split_named_in(entry.name) != last; });
}

// Narrows several candidates by each pattern in turn, where that leaves any.
std::optional<Npz::Entry> choose(std::vector<Npz::Entry> entries, const std::vector<std::string>& patterns) {
  for (const std::string& pattern : patterns) {
    std::vector<Npz::Entry> matching = entries;
    const std::regex wanted(pattern, std::regex::icase);
    std::erase_if(matching, [&](const Npz::Entry& entry) { return !std::regex_search(entry.name, wanted); });
    if (!matching.empty()) entries = matching;
  }
  if (entries.size() > 1) {
    throw InputError(
        fmt::format("holds both {} and {}, and either could be meant. Name the arrays images and labels.",
                    in_quotes(entries[0].name), in_quotes(entries[1].name)));
  }
  return entries.empty() ? std::nullopt : std::optional(entries[0]);
}

}  // namespace

Dataset open_npy(const Path& path) {
  const Array images = read_npy(InputFile(path));
  const auto labels = companion_of(path, {{"images|data", "labels"},
                                          {R"((^|_)x(?=[_.]))", "$1y"},
                                          {R"((^|_)x(?=[_.]))", "$1Y"},
                                          {R"(\.npy$)", "_labels.npy"},
                                          {"^.+$", "labels.npy"}});
  if (!labels) return from_arrays(images, std::nullopt);
  Dataset data =
      from_arrays(images, within(labels->filename(), [&] { return read_npy(InputFile(*labels)); }));
  data.notes.push_back("Labels are from " + in_quotes(labels->filename().string()) + ".");
  return data;
}

Dataset open_npz(const Path& path) {
  const Npz archive(path);
  std::vector<Npz::Entry> stacks = archive.entries();
  std::vector<Npz::Entry> lists = stacks;
  const std::regex label_name("label|target|(^|_)y[_.]", std::regex::icase);
  // Rows are the samples only where there is no stack of images.
  const bool has_images = std::ranges::any_of(stacks, [&](const Npz::Entry& entry) {
    return entry.shape.size() > 2 && !std::regex_search(entry.name, label_name);
  });
  std::erase_if(stacks, [&](const Npz::Entry& entry) {
    return has_images ? entry.shape.size() < 3
                      : entry.shape.size() < 2 || std::regex_search(entry.name, label_name);
  });
  std::vector<Npz::Entry> held_out = stacks;
  keep_last_split(held_out);
  const auto images = choose(held_out, {"image|^x|data"});
  if (!images) throw InputError("holds no array of images. Give them as rows, N×H×W, N×H×W×C or N×C×H×W.");
  // One that is named as labels stays whatever its length, so that a mismatch is reported.
  std::erase_if(lists, [&](const Npz::Entry& entry) {
    return entry.shape.empty() || entry.shape.size() > 2 || entry.name == images->name ||
           (entry.shape[0] != images->shape[0] && !std::regex_search(entry.name, label_name));
  });
  // Another split's labels may be just as many.
  std::erase_if(lists, [&, split = split_named_in(images->name)](const Npz::Entry& entry) {
    const auto own = split_named_in(entry.name);
    return own && own != split && (split || stacks.size() > 1);
  });
  keep_last_split(lists);
  const auto labels = choose(lists, {"label|target|(^|_)y[_.]", R"((labels?|targets?|y)\.npy)"});
  Dataset data = from_arrays(archive.read(images->name),
                             labels ? std::optional(archive.read(labels->name)) : std::nullopt);
  data.array_name = images->name;
  if (stacks.size() > 1) data.notes.push_back("Images are from " + in_quotes(images->name) + ".");
  return data;
}

std::string to_npy(std::span<const float> values, const std::vector<std::int64_t>& sample_shape) {
  const std::int64_t each =
      std::reduce(sample_shape.begin(), sample_shape.end(), std::int64_t{1}, std::multiplies());
  // Version 1.0, with a header of 118 bytes so that the values are aligned.
  std::string bytes("\x93NUMPY\x01\x00\x76\x00", 10);
  bytes +=
      fmt::format("{:117}\n", fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {}), }}",
                                          std::ssize(values) / each, fmt::join(sample_shape, ", ")));
  return bytes.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
}

}  // namespace abft
