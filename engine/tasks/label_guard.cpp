// Looks at one image of each class, and at more only where the model disagrees with the label. The
// predictions are then dealt out greedily, each to one label, and that assignment is held against the given
// one.
#include "engine/tasks/label_guard.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "engine/common/text.h"

namespace abft {
namespace {

constexpr int kMostOfOneClass = 32;
constexpr int kEnoughForAPattern = 4;

// The images that are labelled as one class.
struct Group {
  int name = 0;
  std::vector<Index> images;
  int asked = 0;
  int seen = 0;
  int first = 0;                 // The prediction for the first that was seen.
  std::map<int, int> predicted;  // How many of those seen went to each class.

  int votes_for(int choice) const { return predicted.contains(choice) ? predicted.at(choice) : 0; }
  bool exhausted() const { return asked >= std::min<Index>(std::ssize(images), kMostOfOneClass); }
};

// From the class of a label to a class that suits its images better, or to none if those are all taken.
using Moves = std::map<int, int>;
constexpr int kNoClass = -2;

class Inquiry {
 public:
  Inquiry(const Labels& labels, const Reading& reading, CleanProbe& probe) : probe_(probe) {
    for (Index image = 0; const int name : labels.values) {
      Group& group = groups_[reading.classes[name]];
      group.name = name;
      group.images.push_back(image++);
    }
  }

  void gather(bool names_decided) {
    // Where the order of a few classes was inferred, each gets a look, however large the model.
    const bool each = !names_decided && std::ssize(groups_) <= kMostOfOneClass;
    const int affordable = probe_.affordable(2, 128);
    // Among hundreds of classes, two right answers are no luck, and a large model should open without delay.
    if (constexpr int kManyClasses = 100; affordable == 2 && std::ssize(groups_) >= kManyClasses) {
      look_again_at(first_classes(affordable));
      if (shifted_by(0).wins == affordable) return;
    }
    look_first_at(each ? kMostOfOneClass : std::max(affordable, 4));
    // Of two or three classes, one image each could all be lucky.
    if (std::ssize(groups_) < kEnoughForAPattern) look_again_at(first_classes(kEnoughForAPattern));
    const Contest given = shifted_by(0);
    if (3 * given.wins <= 2 * given.images) look_first_at(12);
    const int budget = 8 * probe_.affordable(10, 128);
    for (std::vector<int> next = suspects(); !next.empty() && asked_ < budget; next = suspects())
      look_again_at(next);
  }

  // Labels that count from 1, or a model with a background class, show even with one image of each class.
  // Only the first counts, since the others were chosen for the model's mistakes.
  Contest shifted_by(int shift) const {
    Contest contest;
    for (const auto& [label, group] : groups_) {
      if (group.seen == 0) continue;
      contest.wins += group.first == label + shift;
      contest.losses += group.first == label;
      contest.labels = ++contest.images;
    }
    return contest;
  }

  // One image of each label is left out, since it takes one to choose the class.
  Contest contest_of(const Moves& moves) const {
    Contest contest;
    for (const auto& [label, choice] : moves) {
      const Group& group = groups_.at(label);
      contest.wins += std::max(group.votes_for(choice) - 1, 0);
      contest.losses += group.votes_for(label);
      contest.images += group.seen - 1;
      contest.labels += group.seen > 1;
    }
    return contest;
  }

  // Labels that trade places count by themselves. A move to a class that the data lack may be an honest
  // confusion, so it counts only where many labels move.
  std::vector<Moves> rival_assignments() const {
    const Moves moves = best_moves();
    std::vector<Moves> rivals;
    const Contest all = contest_of(moves);
    if (all.labels > 1 && 3 * std::ssize(moves) >= shifted_by(0).labels) rivals.push_back(moves);
    for (const auto& [start, first] : moves) {
      Moves cycle;
      int label = start;
      while (label >= start && moves.contains(label) && cycle.emplace(label, moves.at(label)).second)
        label = moves.at(label);
      if (label == start) rivals.push_back(cycle);
    }
    return rivals;
  }

  const Group& group(int label) const { return groups_.at(label); }

 private:
  // Those with enough images to show a pattern come first.
  std::vector<int> first_classes(int count) const {
    std::vector<int> all;
    all.reserve(groups_.size());
    for (const auto& [label, group] : groups_) all.push_back(label);
    std::vector<int> spread;
    for (const Index place : spread_indices(std::ssize(all), std::ssize(all))) spread.push_back(all[place]);
    std::ranges::stable_sort(spread, std::greater(), [&](int label) {
      return std::min<Index>(std::ssize(groups_.at(label).images), kEnoughForAPattern);
    });
    spread.resize(std::min<std::size_t>(spread.size(), count));
    return spread;
  }

  void look_first_at(int classes) {
    std::vector<int> unseen = first_classes(classes);
    std::erase_if(unseen, [&](int label) { return groups_[label].asked > 0; });
    look_again_at(unseen);
  }

  // Doubles the images seen of each class.
  void look_again_at(const std::vector<int>& classes) {
    std::vector<Index> images;
    std::vector<Group*> owners;
    for (const int label : classes) {
      Group& group = groups_[label];
      const std::vector<Index> places =
          spread_indices(std::ssize(group.images), std::max(2 * group.asked, 1));
      for (; group.asked < std::ssize(places); ++group.asked, ++asked_) {
        images.push_back(group.images[places[group.asked]]);
        owners.push_back(&group);
      }
    }
    for (auto owner = owners.begin(); const int prediction : probe_.predict(images)) {
      Group& group = **owner++;
      if (prediction == CleanProbe::kUnreadable) continue;
      if (group.seen++ == 0) group.first = prediction;
      ++group.predicted[prediction];
    }
  }

  Moves best_moves() const {
    // The larger share wins. Of equals, the label's own class does, and then the better attested.
    std::set<std::tuple<double, bool, int, int, int>, std::greater<>> claims;
    Moves moves;
    for (const auto& [label, group] : groups_) {
      if (group.seen > 0) moves[label] = kNoClass;
      for (const auto& [choice, votes] : group.predicted)
        claims.emplace(static_cast<double>(votes) / group.seen, choice == label, votes, label, choice);
    }
    std::set<int> taken;
    for (const auto& [share, own, votes, label, choice] : claims) {
      if (moves[label] == kNoClass && taken.insert(choice).second) moves[label] = choice;
    }
    std::erase_if(moves, [](const auto& move) { return move.first == move.second; });
    return moves;
  }

  std::vector<int> suspects() const {
    std::set<int> found;
    const Moves moves = best_moves();
    const auto has_under = [&](int label, int images) {
      return groups_.contains(label) && groups_.at(label).asked < images;
    };
    for (const auto& [label, choice] : moves) {
      const Group& group = groups_.at(label);
      if (has_under(label, kEnoughForAPattern) || 3 * group.votes_for(choice) > group.seen)
        found.insert(label);
    }
    // Where half of a label's images go to another label's class, the two may be swapped.
    for (const auto& [label, group] : groups_) {
      for (const auto& [choice, votes] : group.predicted) {
        if (choice == label || votes < 2 || 2 * votes < group.seen) continue;
        for (const int party : {label, choice}) {
          if (has_under(party, 2 * kEnoughForAPattern)) found.insert(party);
        }
      }
    }
    std::erase_if(found, [&](int label) { return groups_.at(label).exhausted(); });
    return {found.begin(), found.end()};
  }

  CleanProbe& probe_;
  std::map<int, Group> groups_;
  int asked_ = 0;
};

}  // namespace

std::optional<std::string> better_assignment(const Labels& labels, const Reading& reading,
                                             const Classes& classes, CleanProbe& probe) {
  Inquiry inquiry(labels, reading, probe);
  inquiry.gather(reading.order.empty());
  for (const int shift : {-1, 1}) {
    const Contest contest = inquiry.shifted_by(shift);
    if (!contest.far_better()) continue;
    return fmt::format("of {} images, the model puts {} in their label's class, but {} in the class {} it",
                       contest.images, contest.losses, contest.wins, shift < 0 ? "before" : "after");
  }
  const auto class_text = [&](int index) {
    return std::to_string(index) +
           (classes.names.empty() ? "" : " (" + printable(classes.names[index]) + ')');
  };
  for (const Moves& moves : inquiry.rival_assignments()) {
    const Contest contest = inquiry.contest_of(moves);
    if (!contest.far_better()) continue;
    constexpr std::size_t kMostExamples = 3;
    std::vector<std::string> examples;
    for (const auto& [label, choice] : moves) {
      const Group& group = inquiry.group(label);
      if (group.votes_for(choice) < 2 || examples.size() == kMostExamples) continue;
      examples.push_back(fmt::format("{} of {} images of {} in class {} rather than {}",
                                     group.votes_for(choice), group.seen, in_quotes(labels.names[group.name]),
                                     class_text(choice), class_text(label)));
    }
    return fmt::format("the model puts {}", fmt::join(examples, ", and "));
  }
  return std::nullopt;
}

}  // namespace abft
