#pragma once

#include <QLabel>
#include <QToolButton>
#include <array>

// Lets a learner flip bits by hand.
namespace abft {

// The 32 bits of one value, by sign, exponent and mantissa. A flipped one is pressed down.
class BitStrip : public QWidget {
  Q_OBJECT

 public:
  BitStrip();

  void show_value(float clean, std::uint32_t flips);

 Q_SIGNALS:
  void flipped(int bit);

 private:
  std::array<QToolButton*, 32> bits_{};
};

}  // namespace abft
