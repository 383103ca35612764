#include "ui/text.h"

namespace abft {

QString title_of(Field field) {
  constexpr std::array kTitles{"Method", "BER", "T1", "T2", "Block", "Uncorrectable"};
  return kTitles.at(static_cast<std::size_t>(field));
}

QString help_for(Field field) {
  constexpr std::array kHelp{
      "The accurate methods act on any deviation above round-off, and the approx methods only above T1 and "
      "T2. The block methods search tile by tile.",
      "Bit error rate: the chance that one bit of a product or a running sum flips.",
      "A GEMM or tile whose sum deviates (MSD) by no more than T1 is left alone. Type a number, or a "
      "multiple of the standard deviation of the layer's clean output, such as 8sigma.",
      "A row or column is faulty where its sum deviates (R/CSD) by more than T2. Type a number, or a "
      "multiple such as 8sigma.",
      "The side of the tiles that are tested and searched one by one. 0 means no tiles.",
      "What becomes of the suspects when several rows and several columns of a tile are faulty."};
  return plain_tooltip(kHelp.at(static_cast<std::size_t>(field)));
}

bool applies(Field field, Method method) {
  if (field == Field::t1 || field == Field::t2) return uses_thresholds(method);
  if (field == Field::block) return uses_blocks(method);
  return field != Field::uncorrectable || method != Method::none;
}

}  // namespace abft
