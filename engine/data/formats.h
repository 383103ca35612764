#pragma once

#include "engine/common/files.h"
#include "engine/data/dataset.h"

// Declares a reader for each format of data. `open_dataset` chooses among them.
namespace abft {

Dataset open_cifar(const Path& path);
Dataset open_idx(const Path& path);
Dataset open_npy(const Path& path);
Dataset open_npz(const Path& path);
Dataset open_image_folder(const Path& folder, const Monitor& monitor);
Dataset open_label_table(const Path& path, const Monitor& monitor);

// `listed` has no values, or one for each file.
Dataset from_image_files(std::vector<Path> files, const Labels& listed);

}  // namespace abft
