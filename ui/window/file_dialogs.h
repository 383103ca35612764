#pragma once

#include <QWidget>
#include <optional>

#include "engine/common/files.h"

// Asks for paths, and knows the folders in which studies are kept.
namespace abft {

// A name without an ending gets that of the chosen filter.
std::optional<Path> ask_save_path(QWidget& parent, const QString& title, const QString& start,
                                  const QString& filters);
std::optional<Path> ask_open_path(QWidget& parent, const QString& title, const QString& start,
                                  const QString& filters);

std::vector<Path> ask_open_paths(QWidget& parent, const QString& title, const QString& filters);

// Where the window keeps studies that the user has not named.
Path studies_folder();

}  // namespace abft
