#pragma once

#include "engine/model/program.h"

namespace abft {

// For a program that takes token ids. A few runs show whether it predicts the next token or classifies a
// text. Throws for one that does neither rightly.
void take_as_text_model(Program& program);

}  // namespace abft
