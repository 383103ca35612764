#pragma once

#include <QIcon>

// The window's line icons. They take the colour of the text, whatever the theme.
namespace abft {

enum class Icon : std::uint8_t {
  overview,
  layers,
  runs,
  tune,
  paper,
  learn,
  numerics,
  accelerator,
  open,
  save,
  undo,
  redo,
  pin,
  figure
};

QIcon icon_of(Icon icon);

}  // namespace abft
