#include "engine/config/migrations.h"

#include "engine/common/revision.h"
#include "engine/config/protection_json.h"

namespace abft {
namespace {

// Up to 0.2 there was only one task.
void add_task(Json& json) { json.emplace("task", "classification"); }

// Up to 0.2 every vote was among three runs.
void add_reruns(Json& tally) { tally.emplace("reruns", 2 * tally.value("voted", Count{0})); }

}  // namespace

// Up to 0.2 an entry stated neither its settings nor the calibrated range, and int8 had one scale and no zero
// point.
bool migrate_export_entry(Json& entry, const LayerSettings& settings, const Json& result) {
  if (entry.contains("settings")) return true;
  for (const Field field : {Field::method, Field::format}) {
    const std::string measured = result.value(name_of(field), "mixed");
    if (measured != "mixed" && measured != get(settings, field)) return false;
  }
  if ((effective(settings, {}).range > 0) != entry.contains("lowest") ||
      settings.format.is_quantised() != entry.contains("input_scale"))
    return false;
  entry["settings"] = protection_settings_json(settings);
  const double share = settings.range.value_or(settings.method == Method::guarded ? 0.6 : 1);
  for (const std::string edge : {"lowest", "highest"}) {
    if (entry.contains(edge)) entry["calibrated_" + edge] = entry[edge].get<double>() / share;
  }
  if (entry.contains("input_scale"))
    entry.update({{"weight_scales", Json::array({entry.at("weight_scale")})},
                  {"weight_zero_point", 0},
                  {"input_zero_point", 0}});
  return true;
}

Json migrated_campaign(Json campaign) {
  add_task(campaign.at("run"));
  for (Json& sums : campaign.at("sums")) {
    for (Json& tally : sums.at("tallies")) add_reruns(tally);
  }
  return campaign;
}

Json migrated_window_run(Json run) {
  add_task(run);
  add_reruns(run.at("result").at("tally"));
  for (Json& layer : run.at("layers")) add_reruns(layer.at("tally"));
  for (Json& curve : run.at("curves")) curve.emplace("per_layer", false);
  return run;
}

Json migrated_printed_point(Json point) {
  add_task(point);
  point.emplace("per_layer", false);
  // The first revision's intervals of the overhead were too narrow to show.
  if (revision_in(point) == 1) point["overhead_low"] = point["overhead_high"] = nullptr;
  return point;
}

}  // namespace abft
