#pragma once

#include "engine/common/files.h"
#include "engine/run/subject.h"

// Whether writing to a path would destroy a file of the model or of the data, or change how they are read.
// Earlier outputs in their folders belong to neither.
namespace abft {

bool belongs_to_model(const Path& path, const ModelSource& model);
bool belongs_to_data(const Path& path, const Subject& subject);

}  // namespace abft
