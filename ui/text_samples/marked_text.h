#pragma once

#include <QTextEdit>

#include "engine/measures/result.h"
#include "engine/run/subject.h"

namespace abft {

// Shows one sample of text. In a language model's window it marks each token before which the faults changed
// what the model expected, and says what the clean and the faulty model expected there.
class MarkedText : public QTextEdit {
 public:
  MarkedText();

  void show_sample(const Subject& subject, const Prediction& prediction);
};

}  // namespace abft
