// Reads a pickled dictionary of NumPy arrays, as the Python versions of CIFAR-10 and CIFAR-100 are.
#include <algorithm>

#include "engine/common/error.h"
#include "engine/common/pickle.h"
#include "engine/data/array.h"
#include "engine/data/formats.h"

namespace abft {
namespace {

constexpr std::int64_t kCifarValues = 3072;

// Protocol 2 has no bytes, so Python 3 writes each as one character of UTF-8.
std::shared_ptr<const InputFile> decoded(const InputFile& file, const Pickled& text) {
  std::string bytes = file.read(text.offset, text.length);
  std::size_t length = 0;
  for (std::size_t place = 0; place < bytes.size(); ++place) {
    const bool takes_two = (bytes[place] & 0x80) != 0 && place + 1 < bytes.size();
    bytes[length++] =
        takes_two ? static_cast<char>(bytes[place] << 6 | (bytes[place + 1] & 0x3F)) : bytes[place];
    place += takes_two ? 1 : 0;
  }
  auto plain = std::make_shared<InputFile>(InputFile::temporary());
  plain->append(std::string_view(bytes).substr(0, length));
  return plain;
}

std::optional<Array> array_in(const Pickled& value, const std::shared_ptr<const InputFile>& file) {
  const bool from_buffer = value.is_call_of("._frombuffer");
  if (!from_buffer && !(value.is_call_of("multiarray._reconstruct") && value.state)) return std::nullopt;
  const Pickled& parts = from_buffer ? value : *value.state;
  const Pickled& type = parts[from_buffer ? 1 : 2];
  const Pickled& bytes = parts[from_buffer ? 0 : 4];
  if (from_buffer ? parts[3].text != "C" : parts[3].integer != 0)
    throw InputError("is in Fortran order. Save numpy.ascontiguousarray of it.");
  Array array{file, bytes.offset, type[0].text, parts[from_buffer ? 2 : 1].integers()};
  if (type.state && (*type.state)[1].text == ">") array.type.insert(0, ">");
  std::uint64_t length = bytes.length;
  if (bytes.is_call_of("_codecs.encode")) {
    array.file = decoded(*file, bytes[0]);
    length = array.file->size();
  }
  array.check(length);
  return array;
}

const Pickled* first_of(const Pickled& dictionary, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    if (dictionary.at(key).kind != Pickled::Kind::none) return &dictionary.at(key);
  }
  return nullptr;
}

// The download has them in a file beside the batches. They are a nicety, so a damaged one stops nothing.
std::vector<std::string> pickled_titles_in(const Path& path, const char* key,
                                           const std::vector<int>& labels) try {
  const Pickle meta{InputFile(path)};
  std::vector<std::string> titles;
  for (const Pickled* name : meta.root().at(key).items) {
    if (titles.size() < 1000) titles.push_back(name->text);
  }
  const auto has_title = [&](int label) { return label >= 0 && label < std::ssize(titles); };
  return std::ranges::all_of(labels, has_title) ? titles : std::vector<std::string>();
} catch (const InputError&) {
  return {};
}

}  // namespace

Dataset open_pickled_data(const Path& path) {
  const auto file = std::make_shared<const InputFile>(path);
  const Pickle pickle(*file);
  const Pickled* samples = first_of(pickle.root(), {"data", "images", "features", "x", "X"});
  std::optional<Array> images = samples ? array_in(*samples, file) : std::nullopt;
  if (!images)
    throw InputError(
        "is a pickle with no NumPy array under `data`, as CIFAR has. Save the arrays with numpy.savez.");
  const bool is_cifar = images->type == "u1" && images->shape.size() == 2 &&
                        images->shape[1] == kCifarValues && first_of(pickle.root(), {"batch_label"});
  if (is_cifar) images->shape = {images->shape[0], 3, 32, 32};

  const Pickled* targets = first_of(pickle.root(), {"labels", "fine_labels", "targets", "y"});
  std::optional<Array> labels = targets ? array_in(*targets, file) : std::nullopt;
  if (targets && !labels) {
    const std::vector<std::int64_t> numbers = targets->integers();
    labels = array_of(std::vector<float>(numbers.begin(), numbers.end()), {std::ssize(numbers)});
  }
  Dataset data = from_arrays(*images, labels);
  if (!is_cifar) return data;
  const bool is_fine = targets == &pickle.root().at("fine_labels");
  data.label_titles = pickled_titles_in(path.parent_path() / (is_fine ? "meta" : "batches.meta"),
                                        is_fine ? "fine_label_names" : "label_names", data.labels.values);
  return data;
}

}  // namespace abft
