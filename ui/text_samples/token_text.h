#pragma once

#include <QStringList>

#include "engine/run/subject.h"

// Turns the tokens of a model of text back into what people read.
namespace abft {

// One for each token of a sample. A character that several tokens share goes to the last of them.
QStringList pieces_of(const Subject& subject, Index sample);

// One token by itself, in quotes and with its white space made visible.
QString token_title(const Subject& subject, Token token);

// On one line.
QString flattened(const QStringList& pieces);

}  // namespace abft
