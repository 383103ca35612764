#pragma once

#include "ui/session/pictures.h"
#include "ui/session/saved_work.h"

// The state of one window, in parts with one job each. Views read the parts and follow their signals. Each
// part knows only those above it here, and hears of a change before any view does.
namespace abft {

struct Session {
  Messages messages;
  LayerSelection selection;
  Sources sources;
  ConfigEditor editor;
  Measurements measurements{sources, editor, messages};
  Pictures pictures{sources, messages};
  Runs runs{measurements, messages};
  SavedWork files{sources, editor, measurements, runs, messages};

  explicit Session(const Setup& start) : sources(start, messages), editor(start.config, sources, messages) {
    files.note_opened(SavedWork::Document::config, start.config_path);
    QObject::connect(&sources, &Sources::about_to_open, &selection, [this] { selection.select({}); });
  }

  bool is_busy() const { return sources.is_opening() || measurements.is_running(); }
  void stop() { sources.is_opening() ? sources.stop_opening() : measurements.stop(); }
};

}  // namespace abft
