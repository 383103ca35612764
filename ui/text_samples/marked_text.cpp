#include "ui/text_samples/marked_text.h"

#include "ui/text.h"
#include "ui/text_samples/token_text.h"

namespace abft {
namespace {

// With more, the notes would bury the text. The others are still in their tooltips.
constexpr int kMostNotes = 24;

}  // namespace

MarkedText::MarkedText() {
  setObjectName("marked_text");
  setAccessibleName("The sample's text");
  setReadOnly(true);
  setTabChangesFocus(true);
}

void MarkedText::show_sample(const Subject& subject, const Prediction& prediction) {
  clear();
  QTextCharFormat marked;
  marked.setBackground(QColor(230, 60, 40, 70));
  QTextCharFormat note;
  note.setForeground(palette().color(QPalette::PlaceholderText));
  note.setFontPointSize(0.85 * font().pointSizeF());
  QTextCursor cursor(document());
  const std::vector<ChangedToken>& changes = prediction.changed_tokens;
  auto change = changes.begin();
  for (int position = 0; const QString& piece : pieces_of(subject, prediction.sample)) {
    const bool is_changed = change != changes.end() && change->position == position;
    ++position;
    if (!is_changed) {
      cursor.insertText(piece, {});
      continue;
    }
    const QString clean = token_title(subject, change->clean);
    const QString faulty = token_title(subject, change->faulty);
    marked.setToolTip(plain_tooltip("The clean model expected " + clean + "\nWith faults: " + faulty));
    cursor.insertText(piece, marked);
    if (change++ - changes.begin() < kMostNotes) cursor.insertText(" [" + clean + " → " + faulty + "]", note);
  }
  moveCursor(QTextCursor::Start);
}

}  // namespace abft
