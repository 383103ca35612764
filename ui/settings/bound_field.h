#pragma once

#include <QLineEdit>

#include "ui/session/session.h"

// Keeps a field of text and a setting of the session in step.
namespace abft {

struct FieldBinding {
  QString title;
  QString help;
  std::function<std::string()> read;
  std::function<void(const std::string&)> write;  // It throws for bad input.
};

// `editor` is the line itself, or an editable box of choices around it.
QWidget* bound(Session& session, QWidget* editor, QLineEdit* text, const FieldBinding& entry);

QWidget* bound_choice(Session& session, std::span<const std::string> choices, const FieldBinding& entry);

}  // namespace abft
