#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Reads tables as people and spreadsheets save them.
namespace abft {

// Yields the rows that are not empty, with their cells unquoted and trimmed.
class CsvReader {
 public:
  struct Row {
    int line = 0;
    std::vector<std::string> cells;

    std::string cell(std::size_t column) const { return column < cells.size() ? cells[column] : ""; }
  };

  enum class Quotes : std::uint8_t { enclose, literal };

  CsvReader(std::string_view text, char separator, Quotes quotes = Quotes::enclose)
      : text_(text), separator_(separator), quotes_(quotes) {}

  // False at the end.
  bool next(Row& row);

  // Whether a cell so far went on after its closing quote.
  bool met_stray_quotes() const { return met_stray_quotes_; }

 private:
  std::string next_cell();
  std::string quoted_part();

  std::string_view text_;
  char separator_;
  Quotes quotes_;
  int line_ = 1;
  bool met_stray_quotes_ = false;
};

}  // namespace abft
