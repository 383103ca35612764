#include "engine/abft/error_map.h"

#include "kernels/common/protect.h"

namespace abft {

double ErrorMap::deviation(const Tile& part) const {
  // A checksum that is taken from faulty operands has their errors too. αW of a stored weight does not.
  const std::vector<float>& expected = site == FaultSite::inputs ? faulty : clean;
  const std::vector<float>& found = in_range.empty() ? faulty : in_range;
  double sum = 0;
  for (int row = part.rows.begin; row < part.rows.end; ++row) {
    for (Index place = at(row, part.columns.begin); place < at(row, part.columns.end); ++place)
      sum += static_cast<double>(found[place]) - expected[place];
  }
  return std::abs(sum);
}

bool ErrorMap::raises_alarm() const {
  return protection.checksums && exceeds(deviation(whole()), protection.gemm_threshold);
}

std::vector<Tile> ErrorMap::searched_tiles() const {
  std::vector<Tile> tiles;
  if (!raises_alarm()) return tiles;
  const Tiling all = tiling();
  for (int i = 0; i < all.rows.count; ++i) {
    for (int j = 0; j < all.columns.count; ++j) {
      const Tile tile{all.rows[i], all.columns[j]};
      if (all.count() == 1 || exceeds(deviation(tile), protection.tile_threshold)) tiles.push_back(tile);
    }
  }
  return tiles;
}

std::vector<Tile> ErrorMap::faulty_lines(const Tile& tile) const {
  std::vector<Tile> lines;
  const auto test = [&](const Tile& line) {
    if (exceeds(deviation(line), protection.line_threshold)) lines.push_back(line);
  };
  for (int row = tile.rows.begin; row < tile.rows.end && site != FaultSite::weights; ++row)
    test({{row, row + 1}, tile.columns});
  for (int column = tile.columns.begin; column < tile.columns.end; ++column)
    test({tile.rows, {column, column + 1}});
  return lines;
}

Fate ErrorMap::fate(int row, int column) const {
  const Index place = at(row, column);
  const auto differ = [](float a, float b) { return bits_as<std::uint32_t>(a) != bits_as<std::uint32_t>(b); };
  if (differ(repaired[place], faulty[place]))
    return repaired[place] == 0 && clean[place] != 0 ? Fate::zeroed : Fate::corrected;
  return differ(faulty[place], clean[place]) ? Fate::missed : Fate::untouched;
}

}  // namespace abft
