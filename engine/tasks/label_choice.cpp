#include "engine/tasks/label_choice.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "engine/common/error.h"
#include "engine/common/text.h"

namespace abft {
namespace {

// Up to `count` images with the given names, taking each name in turn.
std::vector<Index> images_named(const Labels& labels, const std::vector<int>& names, Index count) {
  std::map<int, std::vector<Index>> images_of;
  for (const Index place : spread_indices(std::ssize(names), count)) images_of[names[place]];
  for (Index image = 0; image < std::ssize(labels.values); ++image) {
    if (const auto found = images_of.find(labels.values[image]); found != images_of.end())
      found->second.push_back(image);
  }
  std::vector<Index> chosen;
  for (Index turn = 0; turn < count; ++turn) {
    for (const auto& [name, images] : images_of) {
      if (turn < std::ssize(images) && std::ssize(chosen) < count) chosen.push_back(images[turn]);
    }
  }
  return chosen;
}

// `rival` may be null, to ask only how well the reading fits.
Contest contest(const Labels& labels, const std::vector<Index>& images, const Reading& reading,
                const Reading* rival, CleanProbe& probe) {
  const std::vector<int> predictions = probe.predict(images);
  Contest result;
  std::set<int> names;
  for (std::size_t index = 0; index < images.size(); ++index) {
    const int name = labels.values[images[index]];
    if (predictions[index] == CleanProbe::kUnreadable) continue;
    names.insert(name);
    ++result.images;
    result.wins += predictions[index] == reading.classes[name];
    result.losses += rival && predictions[index] == rival->classes[name];
  }
  result.labels = static_cast<int>(names.size());
  return result;
}

std::vector<int> disputed_names(const Reading& one, const Reading& other) {
  std::vector<int> names;
  for (int name = 0; name < std::ssize(one.classes); ++name) {
    if (one.classes[name] != other.classes[name]) names.push_back(name);
  }
  return names;
}

const Reading* clear_winner(const Labels& labels, const std::vector<Reading>& readings, CleanProbe& probe) {
  if (readings.size() == 1) return &readings.front();
  for (int count = 16; count <= probe.affordable(64, 256); count *= 2) {
    for (const Reading& reading : readings) {
      const auto is_beaten = [&](const Reading& rival) {
        return &rival == &reading ||
               contest(labels, images_named(labels, disputed_names(reading, rival), count), reading, &rival,
                       probe)
                   .far_better();
      };
      if (std::ranges::all_of(readings, is_beaten)) return &reading;
    }
  }
  return nullptr;
}

[[noreturn]] void refuse_orders(const Labels& labels, const std::vector<Reading>& readings) {
  const int name = disputed_names(readings[0], readings[1]).front();
  std::vector<std::string> classes;
  std::vector<std::string> remedies;
  for (const Reading& reading : readings) {
    classes.push_back(fmt::format("{} in the order of {}", reading.classes[name], reading.order));
    remedies.push_back("--classes " + reading.order);
  }
  throw InputError(
      fmt::format("has classes whose order is in doubt: {} is class {}, and the model's predictions do not "
                  "decide. Say how its "
                  "training numbered them, with {}, or list its classes with --classes a,b,c.",
                  in_quotes(labels.names[name]), fmt::join(classes, " but "), fmt::join(remedies, " or ")));
}

}  // namespace

Reading choose_reading(const Labels& labels, const Readings& readings, CleanProbe& probe,
                       std::vector<std::string>& notes) {
  const Reading* chosen = clear_winner(labels, readings.possible, probe);
  if (!chosen && readings.doubt.empty()) refuse_orders(labels, readings.possible);
  if (!chosen) throw InputError(readings.doubt);
  if (readings.possible.size() > 1)
    notes.push_back("The classes are in the order of " + chosen->order +
                    ", as the model's predictions show.");
  if (readings.unconfirmed.empty()) return *chosen;

  constexpr int kImages = 32;
  constexpr int kLeastHits = 3;
  const Contest fit =
      contest(labels, images_named(labels, readings.unconfirmed, kImages), *chosen, nullptr, probe);
  if (!fit.fits() || fit.wins < kLeastHits) throw InputError(readings.doubt);
  const int name = readings.unconfirmed.front();
  notes.push_back(fmt::format(
      "{} label(s) are not the model's own names, and its predictions confirm their classes: {} is class {}.",
      readings.unconfirmed.size(), in_quotes(labels.names[name]), chosen->classes[name]));
  return *chosen;
}

}  // namespace abft
