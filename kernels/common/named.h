#pragma once

#include <stdexcept>
#include <string_view>

// Methods, fault sites and number formats are rows of tables. Options, help and the schema list those rows.
namespace abft {

template <class Value>
struct Named {
  std::string_view name;
  Value value;
  std::string_view help;  // It continues a sentence that starts with the name.
};

// For code that means one particular row.
template <class Table>
constexpr auto value_named(const Table& table, std::string_view name) {
  for (const auto& row : table) {
    if (row.name == name) return row.value;
  }
  throw std::invalid_argument("a table has no such row");
}

}  // namespace abft
