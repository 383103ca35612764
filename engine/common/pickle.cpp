#include "engine/common/pickle.h"

#include <endian.h>
#include <fmt/format.h>

#include <array>
#include <bit>
#include <cstring>
#include <unordered_map>

#include "engine/common/error.h"

namespace abft {
namespace {

using Kind = Pickled::Kind;

constexpr std::uint64_t kWindowBytes = 1 << 16;
constexpr std::uint64_t kLongestText = 4096;
constexpr std::size_t kLongestName = 256;
constexpr std::size_t kMostSteps = 10 * Pickle::kMostValues;

const Pickled kNone;

[[noreturn]] void refuse(std::string_view cause) {
  throw InputError(fmt::format("is a damaged pickle ({}). Copy or save it again.", cause));
}

class Bytes {
 public:
  Bytes(const InputFile& file, std::uint64_t start) : file_(file), place_(start), window_start_(start) {}

  std::uint64_t place() const { return place_; }

  void skip(std::uint64_t count) {
    if (place_ > file_.size() || count > file_.size() - place_)
      throw InputError("is cut short. Copy or download it again.");
    place_ += count;
  }

  // Valid until the next call.
  std::string_view next(std::uint64_t count) {
    const std::uint64_t start = place_;
    skip(count);
    if (place_ > window_start_ + window_.size()) {
      window_ = file_.read(start, std::min(kWindowBytes, file_.size() - start));
      window_start_ = start;
    }
    return std::string_view(window_).substr(start - window_start_, count);
  }

  std::uint64_t number(std::size_t bytes) {
    std::uint64_t value = 0;
    std::memcpy(&value, next(bytes).data(), bytes);
    return value;
  }

  std::string line() {
    std::string text;
    while (text.size() < kLongestName) {
      text += next(1);
      if (text.back() == '\n') return text.substr(0, text.size() - 1);
    }
    refuse("a name with no end");
  }

 private:
  const InputFile& file_;
  std::uint64_t place_;
  std::uint64_t window_start_;
  std::string window_;
};

// Python's stack machine, for the binary protocols. The comments give its names for the opcodes.
class Machine {
 public:
  Machine(Bytes& bytes, std::deque<Pickled>& values) : bytes_(bytes), values_(values) {}

  const Pickled* run() {
    for (char opcode = bytes_.next(1)[0]; opcode != '.'; opcode = bytes_.next(1)[0]) {
      spend(1);
      if (!read_constant(opcode) && !build_container(opcode) && !record_call(opcode) && !keep_house(opcode))
        refuse(fmt::format("the unknown opcode {:#04x}", static_cast<unsigned char>(opcode)));
    }
    return pop();
  }

 private:
  void spend(std::size_t steps) {
    steps_ += steps;
    if (steps_ > kMostSteps || values_.size() > Pickle::kMostValues)
      throw InputError("holds over 2,000,000 separate values. Save its numbers as arrays or tensors.");
  }

  Pickled& push(Pickled value) { return *stack_.emplace_back(&values_.emplace_back(std::move(value))); }

  Pickled& top() {
    if (stack_.size() <= (marks_.empty() ? 0 : marks_.back())) refuse("a missing value");
    return *stack_.back();
  }

  Pickled* pop() {
    Pickled* last = &top();
    stack_.pop_back();
    return last;
  }

  std::vector<const Pickled*> pop(std::size_t count) {
    std::vector<const Pickled*> items(count);
    while (count > 0) items[--count] = pop();
    return items;
  }

  std::vector<const Pickled*> pop_to_mark() {
    if (marks_.empty()) refuse("a missing mark");
    std::vector<const Pickled*> items = pop(stack_.size() - marks_.back());
    marks_.pop_back();
    return items;
  }

  void push_integer(std::int64_t value) { push({.kind = Kind::integer, .integer = value}); }

  // No size or label needs over 64 bits, so a longer number becomes None.
  void push_long(std::uint64_t bytes) {
    if (bytes == 0) return push_integer(0);
    if (bytes > sizeof(std::int64_t)) {
      push({});
      return bytes_.skip(bytes);
    }
    const std::uint64_t spare = 64 - 8 * bytes;
    push_integer(static_cast<std::int64_t>(bytes_.number(bytes) << spare) >> spare);
  }

  void push_text(std::size_t bytes_of_length) {
    const std::uint64_t length = bytes_.number(bytes_of_length);
    Pickled& text = push({.kind = Kind::text, .offset = bytes_.place(), .length = length});
    if (length > kLongestText) return bytes_.skip(length);
    text.text = bytes_.next(length);
  }

  // clang-format off
  bool read_constant(char opcode) {
    switch (opcode) {
      case 'N': push({}); break;  // NONE
      case '\x88': push({.kind = Kind::truth, .integer = 1}); break;  // NEWTRUE
      case '\x89': push({.kind = Kind::truth}); break;  // NEWFALSE
      case 'K': push_integer(static_cast<std::int64_t>(bytes_.number(1))); break;  // BININT1
      case 'M': push_integer(static_cast<std::int64_t>(bytes_.number(2))); break;  // BININT2
      case 'J': push_long(4); break;  // BININT
      case '\x8a': push_long(bytes_.number(1)); break;  // LONG1
      case '\x8b': push_long(bytes_.number(4)); break;  // LONG4
      case 'I': push_integer(std::strtoll(bytes_.line().c_str(), nullptr, 10)); break;  // INT
      case 'G': push({.kind = Kind::real, .real = std::bit_cast<double>(be64toh(bytes_.number(8)))}); break;  // BINFLOAT
      case 'U': case 'C': case '\x8c': push_text(1); break;  // SHORT_BINSTRING, SHORT_BINBYTES, SHORT_BINUNICODE
      case 'T': case 'B': case 'X': push_text(4); break;  // BINSTRING, BINBYTES, BINUNICODE
      case '\x8d': case '\x8e': case '\x96': push_text(8); break;  // BINUNICODE8, BINBYTES8, BYTEARRAY8
      default: return false;
    }
    return true;
  }

  bool build_container(char opcode) {
    switch (opcode) {
      case ']': case ')': case '\x8f': push({.kind = Kind::list}); break;  // EMPTY_LIST, EMPTY_TUPLE, EMPTY_SET
      case '}': push({.kind = Kind::dict}); break;  // EMPTY_DICT
      case '\x85': case '\x86': case '\x87': push({.kind = Kind::list, .items = pop(opcode - '\x84')}); break;  // TUPLE1 to TUPLE3
      case 't': case '\x91': push({.kind = Kind::list, .items = pop_to_mark()}); break;  // TUPLE, FROZENSET
      case 'a': append(pop(1)); break;  // APPEND
      case 'e': case '\x90': append(pop_to_mark()); break;  // APPENDS, ADDITEMS
      case 's': add_entries(pop(2)); break;  // SETITEM
      case 'u': add_entries(pop_to_mark()); break;  // SETITEMS
      default: return false;
    }
    return true;
  }

  bool record_call(char opcode) {
    switch (opcode) {
      case 'c': push_name({bytes_.line(), bytes_.line()}); break;  // GLOBAL
      case '\x93': push_name(texts_of(pop(2))); break;  // STACK_GLOBAL
      case 'R': case '\x81': push_call(pop(2)); break;  // REDUCE, NEWOBJ
      case '\x92': push_call(pop(3)); break;  // NEWOBJ_EX
      case 'b': set_state(pop()); break;  // BUILD
      case 'Q': push({.kind = Kind::reference, .items = copy_of(pop()->items)}); break;  // BINPERSID
      default: return false;
    }
    return true;
  }

  bool keep_house(char opcode) {
    switch (opcode) {
      case '\x80': bytes_.skip(1); break;  // PROTO
      case '\x95': bytes_.skip(8); break;  // FRAME
      case '(': marks_.push_back(stack_.size()); break;  // MARK
      case '0': pop(); break;  // POP
      case '1': pop_to_mark(); break;  // POP_MARK
      case 'q': remember(bytes_.number(1)); break;  // BINPUT
      case 'r': remember(bytes_.number(4)); break;  // LONG_BINPUT
      case '\x94': remember(memo_.size()); break;  // MEMOIZE
      case 'h': recall(bytes_.number(1)); break;  // BINGET
      case 'j': recall(bytes_.number(4)); break;  // LONG_BINGET
      default: return false;
    }
    return true;
  }
  // clang-format on

  std::vector<const Pickled*> copy_of(const std::vector<const Pickled*>& items) {
    spend(items.size());
    return items;
  }

  void append(const std::vector<const Pickled*>& items) {
    top().items.insert(top().items.end(), items.begin(), items.end());
  }

  void add_entries(const std::vector<const Pickled*>& items) {
    if (items.size() % 2 != 0) refuse("a key with no value");
    for (std::size_t key = 0; key < items.size(); key += 2)
      top().entries.emplace_back(items[key], items[key + 1]);
  }

  static std::array<std::string, 2> texts_of(const std::vector<const Pickled*>& two) {
    return {two[0]->text, two[1]->text};
  }

  void push_name(const std::array<std::string, 2>& module_and_name) {
    push({.kind = Kind::name,
          .text = (module_and_name[0] + '.' + module_and_name[1]).substr(0, kLongestName)});
  }

  void push_call(const std::vector<const Pickled*>& parts) {
    Pickled& call = push({.kind = Kind::call,
                          .text = parts[0]->text.substr(0, kLongestName),
                          .items = copy_of(parts[1]->items)});
    if (!call.is_call_of("collections.OrderedDict")) return;
    // Python 2 passed the entries as a list of pairs.
    for (const Pickled* pair : copy_of(call[0].items)) call.entries.emplace_back(&(*pair)[0], &(*pair)[1]);
  }

  void set_state(const Pickled* state) { top().state = state; }
  void remember(std::uint64_t place) { memo_[place] = &top(); }

  void recall(std::uint64_t place) {
    if (!memo_.contains(place)) refuse("a reference to nothing");
    stack_.push_back(memo_[place]);
  }

  Bytes& bytes_;
  std::deque<Pickled>& values_;
  std::vector<Pickled*> stack_;
  std::vector<std::size_t> marks_;
  std::unordered_map<std::uint64_t, Pickled*> memo_;
  std::size_t steps_ = 0;
};

}  // namespace

const Pickled& Pickled::operator[](std::size_t place) const {
  return place < items.size() ? *items[place] : kNone;
}

const Pickled& Pickled::at(std::string_view key) const {
  for (const auto& [name, value] : entries) {
    if (name->kind == Kind::text && name->text == key) return *value;
  }
  return kNone;
}

std::vector<std::int64_t> Pickled::integers() const {
  std::vector<std::int64_t> numbers;
  for (const Pickled* item : items) {
    if (item->kind != Kind::integer) refuse("something else in place of a whole number");
    numbers.push_back(item->integer);
  }
  return numbers;
}

Pickle::Pickle(const InputFile& file, std::uint64_t start) {
  Bytes bytes(file, start);
  root_ = Machine(bytes, values_).run();
  end_ = bytes.place();
}

}  // namespace abft
