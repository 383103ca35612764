#include "engine/learn/lessons.h"

#include "engine/learn/exercise.h"

namespace abft {
namespace {

constexpr std::uint32_t kSign = 1U << 31;
constexpr std::uint32_t kTopOfExponent = 1U << 30;
constexpr std::uint32_t kTimes16 = 1U << 25;  // For values from 2 to 32.
constexpr std::uint32_t kQuarter = 1U << 19;  // For values from 4 to 8.

constexpr auto kExampleSteps = std::to_array<StepInfo>({
    {"encode",
     "α is a row of ones. So αW holds the sum of each column of W, and Xαᵀ the sum of each row of X. These "
     "few numbers say what Y has to add up to."},
    {"multiply",
     "Each element of Y is a row of W times a column of X. A bit flips on the way. We mark it with !, but "
     "the checker cannot see that."},
    {"detect",
     "Add up all of Y, and compare that with its checksum, αW · Xαᵀ. The difference is the MSD, the matrix "
     "sum deviation. Accurate ABFT acts on any MSD, and approximate ABFT only on one above T1."},
    {"locate",
     "Each row and column has a checksum too, shown above its actual sum. Their difference is the R/CSD, the "
     "row or "
     "column sum deviation. Lines that deviate by more than T2 are faulty, and where they cross is a "
     "suspect, marked ?."},
    {"correct",
     "A suspect that is alone on a line is that line's checksum minus its other elements, marked ✓. Where "
     "none is alone, accurate ABFT gives up, and approximate ABFT writes zeros, marked ∅."},
});
constexpr auto kCostSteps = std::to_array<StepInfo>(
    {{"costs", "A product of two n×n matrices takes 2n³ operations, but its checks take a few times n²."}});
constexpr auto kExerciseSteps =
    std::to_array<StepInfo>({{"exercise",
                              "The shaded cells say what each row and column should add up to. Click the "
                              "wrong element, and type what it should be."}});
constexpr auto kPictureSteps = std::to_array<StepInfo>({
    {"clean",
     "A real network looks at a real picture. That takes products like ours, but thousands of times larger."},
    {"flipped",
     "One bit flips in one element of one product. Nothing checks it, and the error spreads through all "
     "later layers."},
    {"protected",
     "The same bit flips again, but now the product has checksums. They find the element and rebuild it."},
});

}  // namespace

std::span<const Lesson> lessons() {
  static const std::array kLessons{
      Lesson{"One error",
             "A flipped exponent bit turns 5 into 80. Step forward: the sum of Y gives the error away, one "
             "row and one "
             "column point to it, and a checksum brings the 5 back.\n\nThen click any cell and flip a bit of "
             "your own.",
             {.flips = {{{1, 2}, kTimes16}}}},
      Lesson{"A harmless error is skipped",
             "A mantissa bit turns 5 into 5.25, which no network would notice. Accurate ABFT pays for the "
             "whole search "
             "all the same. Approximate ABFT stops, as the deviation is under T1.\n\nCompare the counters, "
             "then lower T1 to 0.1.",
             {.flips = {{{1, 2}, kQuarter}}}},
      Lesson{"Two errors in a row",
             "Two errors share a row, so its checksum cannot tell them apart. But each is alone in its "
             "column, and is "
             "rebuilt from that column's checksum.",
             {.flips = {{{1, 0}, kSign}, {{1, 2}, kTimes16}}}},
      Lesson{"T2 makes a pair correctable",
             "A large and a small error flag two rows and two columns: four suspects, and accurate ABFT has "
             "to give up. "
             "With T2 above the small one, a single suspect is left, and the large error goes.\n\nLower T2 "
             "to 0.1 and see.",
             {.flips = {{{1, 2}, kTimes16}, {{2, 3}, kQuarter}}}},
      Lesson{"Zeroing",
             "Two large errors leave four suspects under any sensible T2. Accurate ABFT lets them through. "
             "Approximate "
             "ABFT sets all four to zero: still wrong, but by far less, rather like dropout.",
             {.flips = {{{1, 2}, kTimes16}, {{2, 3}, kTimes16}}}},
      Lesson{"Blocks",
             "With blocks, each tile has a test of its own. These two errors fall in different tiles, so "
             "each is alone "
             "and is corrected, and the clean tiles are not searched.\n\nSet the block size to 0, and then "
             "to 2.",
             {.size = 8, .flips = {{{1, 2}, kTimes16}, {{5, 4}, kTimes16}}, .block = 4}},
      Lesson{"Errors that cancel",
             "Two flipped signs add 11 and take 11 away. The sum of Y is right, so neither method notices, "
             "at any "
             "threshold. That is a limit of checksums themselves.",
             {.flips = {{{1, 1}, kSign}, {{1, 3}, kSign}}}},
      Lesson{"NaN",
             "The top exponent bit turns 1.5 into NaN, and every sum with it. NaN is not greater than T1, so "
             "the test "
             "has to ask \"is it at most T1?\". The repair cannot add the deviation back either: it takes "
             "the checksum "
             "minus the other elements.",
             {.flips = {{{3, 3}, kTopOfExponent}}}},
      Lesson{"What checks cost",
             "At 4×4, finding and repairing an error takes more operations than computing the product twice. "
             "That is only because the product is tiny. The layers of real networks are hundreds to "
             "thousands wide, and there the same checks cost about a hundredth.",
             {},
             Activity::costs},
      Lesson{"Your turn", "One element of Y is wrong, and this time nothing marks it.",
             board_with_hidden_flip(0), Activity::exercise, "Which element is wrong, and what should it be?"},
      Lesson{"A real picture",
             "One bit among millions can change what a network sees.\n\nOn the Overview page flips fall at "
             "random. Raise the BER there until accuracy falls, and see which protection wins it back.",
             {},
             Activity::picture}};
  return kLessons;
}

std::span<const StepInfo> steps_of(Activity activity) {
  return std::array<std::span<const StepInfo>, 4>{kExampleSteps, kCostSteps, kExerciseSteps, kPictureSteps}
      .at(static_cast<std::size_t>(activity));
}

}  // namespace abft
