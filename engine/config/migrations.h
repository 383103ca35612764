#pragma once

#include "engine/common/json.h"
#include "engine/protection/settings.h"

// Brings the JSON of files from earlier releases into today's form, so that readers know only that form. Each
// function leaves today's form as it is. tests/unit has a saved file of every version.
namespace abft {

// One layer's entry under an export's `thresholds`, whose config and result are given. Returns false where
// the entry is of another method or format than the config now has, since a user has edited that.
bool migrate_export_entry(Json& entry, const LayerSettings& settings, const Json& result);

// What a shard or a checkpoint has saved of its run.
Json migrated_campaign(Json campaign);

// The current or a pinned run of the window's study.
Json migrated_window_run(Json run);

// One point as `eval` or `sweep` printed it.
Json migrated_printed_point(Json point);

}  // namespace abft
