#pragma once

#include <QFileInfo>
#include <QLabel>
#include <QString>
#include <QTextDocument>
#include <string>

#include "engine/config/config.h"
#include "engine/config/sources.h"

// Brings the engine's text into Qt, and keeps users' text from being taken for markup.
namespace abft {

inline QString qt(const std::string& text) { return QString::fromStdString(text); }
QString qt(std::same_as<std::string_view> auto text) { return qt(std::string(text)); }

// Qt takes anything that looks like markup for markup, and names come from users' files.
inline QString plain_tooltip(const QString& text) {
  return Qt::convertFromPlainText(text, Qt::WhiteSpaceNormal);
}

inline QLabel* plain_label(const QString& text = {}) {
  auto* label = new QLabel(text);
  label->setTextFormat(Qt::PlainText);
  return label;
}

// Without its folders, or a hub's owner.
inline QString brief_name(const std::string& name) { return QFileInfo(qt(portable_name(name))).fileName(); }

inline QFont bold(QFont font) {
  font.setBold(true);
  return font;
}

inline QString setting_text(const LayerSettings& settings, Field field) {
  return qt(get(settings, field)).replace("sigma", "σ");
}

inline QString title_of(Field field) { return qt(info_of(field).title); }
inline QString help_for(Field field) { return plain_tooltip(qt(info_of(field).help)); }

}  // namespace abft
