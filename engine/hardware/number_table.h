#pragma once

#include "engine/common/files.h"
#include "engine/hardware/hardware.h"

// Reads the two small tables that describe a chip, as spreadsheets save them.
namespace abft {

struct SupplyLevel {
  double volts = 0;
  double ber = 0;
};

// The highest voltage comes first, and is the nominal one.
std::vector<SupplyLevel> read_supply_levels(const Path& path);

// The rows that it changes or adds, as Hardware keeps them.
EnergyTable read_energy_table(const Path& path);

// One such row, from its three cells.
void set_energy(EnergyTable& table, std::string_view format, std::string_view addition,
                std::string_view multiplication);

}  // namespace abft
