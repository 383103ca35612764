#include "ui/settings/bound_field.h"

#include <QComboBox>

#include "engine/common/error.h"
#include "ui/text.h"

namespace abft {

QWidget* bound(Session& session, QWidget* editor, QLineEdit* text, const FieldBinding& entry) {
  editor->setObjectName(entry.title.toLower().replace(' ', '_'));
  editor->setAccessibleName(entry.title);
  editor->setToolTip(plain_tooltip(entry.help));
  editor->setFixedWidth(editor->fontMetrics().averageCharWidth() * (editor == text ? 10 : 13));
  const auto refresh = [text, entry] { text->setText(qt(entry.read())); };
  const auto commit = [&session, text, entry, refresh] {
    const std::string typed = text->text().toStdString();
    if (typed != entry.read())
      session.messages.attempt([&] { within(entry.title.toStdString(), [&] { entry.write(typed); }); });
    refresh();
  };
  QObject::connect(text, &QLineEdit::editingFinished, editor, commit);
  if (auto* box = qobject_cast<QComboBox*>(editor))
    QObject::connect(box, &QComboBox::activated, editor, commit);
  QObject::connect(&session.editor, &ConfigEditor::changed, editor, refresh);
  QObject::connect(&session.sources, &Sources::samples_changed, editor, refresh);
  QObject::connect(&session.sources, &Sources::opened, editor, refresh);
  QObject::connect(&session.files, &SavedWork::study_restored, editor, refresh);
  refresh();
  return editor;
}

QWidget* bound_choice(Session& session, std::span<const std::string> choices, const FieldBinding& entry) {
  auto* box = new QComboBox;
  box->setEditable(true);
  box->setInsertPolicy(QComboBox::NoInsert);
  for (const std::string& name : choices) box->addItem(qt(name));
  return bound(session, box, box->lineEdit(), entry);
}

}  // namespace abft
