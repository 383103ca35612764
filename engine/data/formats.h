#pragma once

#include "engine/common/files.h"
#include "engine/data/dataset.h"

// Declares a reader for each format of data. `open_dataset` chooses among them.
namespace abft {

Dataset open_cifar(const Path& path);
Dataset open_pickled_data(const Path& path);
Dataset open_idx(const Path& path);
Dataset open_npy(const Path& path);
Dataset open_npz(const Path& path);
Dataset open_parquet(const std::vector<Path>& shards, const Monitor& monitor);
Dataset open_image_folder(const Path& folder, const Monitor& monitor);

// A list of images and their labels, or else a table with a sample in each row.
Dataset open_table(const Path& path, const Monitor& monitor);

// One file of text, or the shards of one Parquet data set.
Dataset read_text_files(const std::vector<Path>& files, const TextInput& input, const Monitor& monitor);

bool has_table_extension(const Path& path);

// `listed` has no values, or one for each file.
Dataset from_image_files(std::vector<Path> files, const Labels& listed);

// Deals samples that are listed class by class out one class at a time, and sets the labels in that order.
// A `load` that is already there counts the samples as they are listed, and is changed to follow.
void deal_out(Dataset& data, const Labels& listed);

// Deals the rows of a table out, with a label for each of them or none.
void label_rows(Dataset& data, std::vector<std::string> labels);

}  // namespace abft
