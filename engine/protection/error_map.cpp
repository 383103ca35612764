#include "engine/protection/error_map.h"

#include "kernels/common/protect.h"

namespace abft {

std::vector<Tile> ErrorMap::searched_tiles() const {
  std::vector<Tile> tiles;
  const VerdictLayout places = layout();
  for (int i = 0; i < places.tiling.rows.count; ++i) {
    for (int j = 0; j < places.tiling.columns.count; ++j) {
      const Tile tile{places.tiling.rows[i], places.tiling.columns[j]};
      if (verdicts[places.of_tile(tile.rows.begin, tile.columns.begin)] == Verdict::failed)
        tiles.push_back(tile);
    }
  }
  return tiles;
}

std::vector<Tile> ErrorMap::faulty_lines(const Tile& tile) const {
  std::vector<Tile> lines;
  const VerdictLayout places = layout();
  for (int row = tile.rows.begin; row < tile.rows.end; ++row) {
    if (verdicts[places.of_row(row, tile.columns.begin)] == Verdict::failed)
      lines.push_back({{row, row + 1}, tile.columns});
  }
  for (int column = tile.columns.begin; column < tile.columns.end; ++column) {
    if (verdicts[places.of_column(tile.rows.begin, column)] == Verdict::failed)
      lines.push_back({tile.rows, {column, column + 1}});
  }
  return lines;
}

Fate ErrorMap::fate(int row, int column) const {
  const Index place = at(row, column);
  const auto differ = [](float a, float b) { return bits_as<std::uint32_t>(a) != bits_as<std::uint32_t>(b); };
  if (!differ(repaired[place], faulty[place]))
    return differ(faulty[place], clean[place]) ? Fate::missed : Fate::untouched;
  const bool is_replaced = repaired[place] == replacement_for(protection, faulty[place], column) &&
                           repaired[place] != clean[place];
  return is_replaced ? Fate::replaced : Fate::corrected;
}

}  // namespace abft
