#include "ui/learn/bit_strip.h"

#include <QGridLayout>

#include "kernels/common/host_device.h"
#include "ui/learn/arithmetic.h"

namespace abft {

BitStrip::BitStrip() {
  setStyleSheet(
      "QToolButton:checked { background: #C25100; color: white; border: none; border-radius: 3px }");
  auto* grid = new QGridLayout(this);
  grid->setContentsMargins({});
  grid->setSpacing(1);
  int column = 0;
  int bit = 31;
  for (const auto& [part, count] :
       {std::pair{"sign", 1}, std::pair{"exponent", 8}, std::pair{"mantissa", 23}}) {
    grid->addWidget(new QLabel(part), 1, column, 1, count, Qt::AlignCenter);
    for (const int end = bit - count; bit > end; --bit) {
      QToolButton* button = bits_.at(bit) = new QToolButton;
      button->setObjectName(QString("bit%1").arg(bit));
      button->setAccessibleName(QString("Flip bit %1, of the %2").arg(bit).arg(part));
      button->setCheckable(true);
      button->setMinimumWidth(14);
      button->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
      connect(button, &QToolButton::clicked, this, [this, bit] { Q_EMIT flipped(bit); });
      grid->setColumnStretch(column, 1);
      grid->addWidget(button, 0, column++);
    }
    if (bit > 0) grid->setColumnMinimumWidth(column++, 10);
  }
}

void BitStrip::show_value(float clean, std::uint32_t flips) {
  const std::uint32_t pattern = bits_as<std::uint32_t>(clean) ^ flips;
  for (std::uint32_t mask = 1; QToolButton* button : bits_) {
    button->setText((pattern & mask) != 0 ? "1" : "0");
    button->setChecked((flips & mask) != 0);
    button->setToolTip("Flipping it gives " + number_text(bits_as<float>(pattern ^ mask)));
    mask <<= 1;
  }
}

}  // namespace abft
