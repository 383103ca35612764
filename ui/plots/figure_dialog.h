#pragma once

#include <QWidget>

#include "ui/session/session.h"

// Makes a figure for a paper from the plots on show.
namespace abft {

class Plot;

// Opens a dialog with a preview. All plots on show are panels at first, or else `only` is.
void export_figure(Session& session, QWidget& window, const Plot* only = nullptr);

// The same dialog, for saved results of `tolerance`, `tune` or `vulnerability`. Throws on any other file.
void show_answers(Session& session, QWidget& window, std::span<const Path> files);

}  // namespace abft
