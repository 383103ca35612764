#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <set>

#include "engine/common/error.h"
#include "engine/data/formats.h"
#include "engine/data/image_codec.h"

namespace abft {
namespace {

// Images listed class by class are dealt out one class at a time, so that any first N cover the classes
// evenly. The golden ratio spreads even a few of them over the whole range of classes.
std::vector<std::int64_t> spread_order(const Labels& labels, std::size_t images) {
  std::vector<std::int64_t> order(images);
  std::iota(order.begin(), order.end(), 0);
  std::vector<double> turn;
  std::size_t runs = 0;
  for (std::size_t image = 0; image < labels.values.size(); ++image) {
    const bool continues = image > 0 && labels.values[image] == labels.values[image - 1];
    turn.push_back(continues ? turn.back() + 1
                             : std::fmod(static_cast<double>(runs++) * std::numbers::phi, 1.0));
  }
  if (runs > 0 && runs == std::set(labels.values.begin(), labels.values.end()).size()) {
    std::ranges::stable_sort(order, {}, [&](std::int64_t image) { return turn[image]; });
  }
  return order;
}

}  // namespace

void deal_out(Dataset& data, const Labels& listed) {
  data.listed_order = spread_order(listed, data.size);
  data.labels = listed;
  for (std::size_t place = 0; place < listed.values.size(); ++place)
    data.labels.values[place] = listed.values[data.listed_order[place]];
  if (!data.load) return;
  data.load = [order = std::make_shared<const std::vector<std::int64_t>>(data.listed_order),
               load = data.load](std::int64_t index, int channels) {
    return load((*order)[index], channels);
  };
}

Dataset from_image_files(std::vector<Path> files, const Labels& listed) {
  Dataset data;
  data.size = std::ssize(files);
  deal_out(data, listed);
  auto ordered = std::make_shared<std::vector<Path>>();
  for (const std::int64_t image : data.listed_order) ordered->push_back(std::move(files[image]));
  data.files = ordered;
  data.load = [ordered](std::int64_t index, int channels) {
    const Path& path = (*ordered)[index];
    return within(path, [&] { return decode_image(InputFile(path).whole(512), channels); });
  };
  return data;
}

}  // namespace abft
