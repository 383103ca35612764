#include "engine/results/hardware_report.h"

#include <fmt/format.h>

#include "engine/common/text.h"
#include "engine/config/hardware_settings.h"

namespace abft {
namespace {

void add_charge(OrderedJson& json, CostKind kind, const Charge& charge) {
  const std::string name = kind == CostKind::energy ? "energy_pj" : "cycles";
  json[name] = kind == CostKind::energy ? OrderedJson(charge.gemms) : OrderedJson(std::llround(charge.gemms));
  json["extra_" + name] = charge.extra();
  json["overhead_" + text_of(kind)] = charge.overhead();
}

}  // namespace

std::vector<CostKind> hardware_costs(const Hardware& hardware) {
  if (hardware.array.exists()) return {CostKind::cycles, CostKind::energy};
  if (hardware.is_described()) return {CostKind::energy};
  return {};
}

std::string amount_text(CostKind kind, double amount) {
  if (kind != CostKind::energy) return grouped_text(std::llround(amount));
  for (const char* unit : {"pJ", "nJ", "µJ", "mJ"}) {
    if (amount < 999.5) return rounded_text(amount) + ' ' + unit;
    amount /= 1000;
  }
  return rounded_text(amount) + " J";
}

std::string breakage_text(const Hardware& hardware) {
  if (!hardware.has_faults()) return "";
  const std::size_t count = hardware.broken_numbers().size();
  return fmt::format(", {} broken element{} in {}", count, count == 1 ? "" : "s", text_of(hardware.array));
}

OrderedJson hardware_json(const Result& result, const ModelInfo& model) {
  const Hardware& hardware = result.config.hardware;
  OrderedJson json = OrderedJson::object();
  if (hardware.array.exists()) {
    for (const char* option : {"array", "dataflow"}) json[option] = hardware_setting(option).get(hardware);
    json["broken_elements"] = hardware.broken_numbers().size();
  }
  for (const CostKind kind : hardware_costs(hardware)) add_charge(json, kind, charge_of(result, model, kind));
  return json;
}

OrderedJson hardware_json(const Result& result, const ModelInfo& model, std::size_t layer) {
  const Hardware& hardware = result.config.hardware;
  OrderedJson json = OrderedJson::object();
  for (const CostKind kind : hardware_costs(hardware))
    add_charge(json, kind, charge_of(result, model, kind, layer));
  if (hardware.array.exists()) json["cycles"] = cycles_of(hardware.array, model.layers[layer].shape);
  return json;
}

std::vector<std::vector<std::string>> hardware_table(const Result& result, const ModelInfo& model) {
  std::vector<std::vector<std::string>> rows{{"Layer", "Extra operations"},
                                             {"All layers", percent_text(result.cost.overhead())}};
  for (std::size_t layer = 0; layer < result.layers.size(); ++layer)
    rows.push_back({model.layers[layer].name, percent_text(result.layers[layer].cost.overhead())});
  std::vector kinds{CostKind::energy};
  if (result.config.hardware.array.exists()) kinds.insert(kinds.begin(), CostKind::cycles);
  for (const CostKind kind : kinds) {
    rows.front().insert(rows.front().end(), {capitalised(text_of(kind)), "Extra " + text_of(kind)});
    for (std::size_t row = 1; row < rows.size(); ++row) {
      const Charge charge =
          row == 1 ? charge_of(result, model, kind) : charge_of(result, model, kind, row - 2);
      rows[row].insert(rows[row].end(), {amount_text(kind, charge.gemms), percent_text(charge.overhead())});
    }
  }
  return rows;
}

}  // namespace abft
