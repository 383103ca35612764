#pragma once

#include "engine/common/files.h"

// Tells the files that ABFT Explorer writes from all others, by how they start.
namespace abft {

// An export, a table, logits, a plot and the like, or an empty file. A run may replace those wherever they
// lie.
bool is_earlier_output(const Path& path);

// A tuning study, or the points of a paper. Those are hours of work, and are only ever added to.
bool is_journal(const Path& path);

}  // namespace abft
