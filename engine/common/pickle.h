#pragma once

#include <deque>
#include <vector>

#include "engine/common/files.h"

// Reads Python's pickles as plain data. Where Python would import a name or call it, we only write down the
// name and the arguments, so nothing in a file can make anything run.
namespace abft {

// Values may hold each other in cycles, so whoever walks them has to bound the walk.
struct Pickled {
  enum class Kind : std::uint8_t { none, truth, integer, real, text, list, dict, name, call, reference };

  Kind kind = Kind::none;
  std::int64_t integer = 0;
  double real = 0;

  // Of a string, of bytes, or of a name such as "collections.OrderedDict". A call has its function's name.
  // Long bytes stay in the file, and have only their place.
  std::string text;
  std::uint64_t offset = 0;
  std::uint64_t length = 0;

  std::vector<const Pickled*> items;  // Of a list, tuple or set; a call's arguments; a reference's parts.
  std::vector<std::pair<const Pickled*, const Pickled*>> entries;  // Of a dictionary, or added to a call.
  const Pickled* state = nullptr;                                  // What a call's result is then given.

  // Both give None for what is not there.
  const Pickled& operator[](std::size_t place) const;
  const Pickled& at(std::string_view key) const;

  bool is_call_of(std::string_view ending) const { return kind == Kind::call && text.ends_with(ending); }
  std::vector<std::int64_t> integers() const;  // Throws unless all items are such.
};

class Pickle {
 public:
  static constexpr std::size_t kMostValues = 2'000'000;

  explicit Pickle(const InputFile& file, std::uint64_t start = 0);
  Pickle(const Pickle&) = delete;
  Pickle& operator=(const Pickle&) = delete;

  const Pickled& root() const { return *root_; }
  const std::deque<Pickled>& values() const { return values_; }
  std::uint64_t end() const { return end_; }  // Where in the file the next one may start.

 private:
  std::deque<Pickled> values_;
  const Pickled* root_ = nullptr;
  std::uint64_t end_ = 0;
};

// By its first two bytes: protocols 2 to 5.
inline bool is_pickle(std::string_view head) {
  return head.size() > 1 && head[0] == '\x80' && head[1] >= 2 && head[1] <= 5;
}

}  // namespace abft
