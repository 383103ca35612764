#include "ui/text_samples/token_text.h"

#include <QStringDecoder>

#include "ui/text.h"

namespace abft {
namespace {

const Tokenizer& tokenizer_of(const Subject& subject) {
  return *subject.info().text.value_or(TextInput()).tokenizer;
}

}  // namespace

QStringList pieces_of(const Subject& subject, Index sample) {
  // A saved study may name any sample.
  if (sample < 0 || sample >= subject.data->size) return {};
  QStringDecoder decoder(QStringDecoder::Utf8);
  QStringList pieces;
  for (const Token token : tokens_of(*subject.data, sample))
    pieces << decoder(QByteArray::fromStdString(tokenizer_of(subject).piece(token)));
  return pieces;
}

QString token_title(const Subject& subject, Token token) {
  if (token == kNoPrediction) return "not finite";
  const QString piece = qt(tokenizer_of(subject).piece(token)).replace('\n', "↵");
  if (piece.isEmpty()) return "token " + QString::number(token);
  return "“" + (piece.trimmed().isEmpty() ? QString(piece.size(), u'␣') : piece.trimmed()) + "”";
}

QString flattened(const QStringList& pieces) { return pieces.join("").simplified(); }

}  // namespace abft
