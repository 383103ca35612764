#pragma once

#include "engine/common/files.h"

// Which file a path stands for, however it is spelled. None of these needs the file to exist, and none
// throws.
namespace abft {

// Absolute and without symbolic links, also where the last one points to a file that is yet to be written.
Path resolved(const Path& path);

// Hard links count as the same file.
bool is_same_file(const Path& one, const Path& other);

// Whether the path lies in the folder at any depth, or is what an entry of it links to. Links are sought up
// to `depth` folders down.
bool is_in_folder(const Path& path, const Path& folder, int depth);

}  // namespace abft
