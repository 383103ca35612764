#include "engine/common/csv.h"

#include <algorithm>

#include "engine/common/text.h"

namespace abft {

bool CsvReader::next(Row& row) {
  while (!text_.empty()) {
    row = {line_, {}};
    for (bool more = true; more;) {
      row.cells.push_back(next_cell());
      more = separator_ != '\n' && text_.starts_with(separator_);
      if (!text_.empty()) text_.remove_prefix(text_.starts_with("\r\n") ? 2 : 1);
    }
    ++line_;
    if (std::ranges::any_of(row.cells, [](const std::string& cell) { return !cell.empty(); })) return true;
  }
  return false;
}

std::string CsvReader::next_cell() {
  while (text_.starts_with(' ')) text_.remove_prefix(1);
  std::string cell = quotes_ == Quotes::enclose && text_.starts_with('"') ? quoted_part() : "";
  const std::size_t end = std::min(text_.find_first_of(std::string{separator_, '\r', '\n'}), text_.size());
  met_stray_quotes_ |= !cell.empty() && !trim(text_.substr(0, end)).empty();
  cell += text_.substr(0, end);
  text_.remove_prefix(end);
  return std::string(trim(cell));
}

std::string CsvReader::quoted_part() {
  std::string part;
  do {
    const std::size_t end = std::min(text_.find('"', 1), text_.size());
    part += text_.substr(0, end);
    text_.remove_prefix(std::min(end + 1, text_.size()));
  } while (text_.starts_with('"'));
  line_ += static_cast<int>(std::ranges::count(part, '\n'));
  return part.substr(1);
}

}  // namespace abft
