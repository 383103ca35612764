#pragma once

#include <QUndoStack>

#include "ui/session/layer_selection.h"
#include "ui/session/sources.h"

// The config that the user edits, with its history of undo. An edit that is refused changes nothing.
namespace abft {

class ConfigEditor : public QObject {
  Q_OBJECT

 public:
  ConfigEditor(Config start, const Sources& sources, Messages& messages);

  // It keeps settings for the layers of earlier models, so that opening another loses nothing.
  const Config& config() const { return config_; }
  Config active_config() const;                                 // Without those.
  LayerSettings settings_of(const LayerIndices& layers) const;  // Of the first.
  double highest_ber() const;
  QUndoStack& history() { return history_; }

  // Edits with the same `gesture`, other than 0, are one step of undo.
  void edit(const LayerIndices& layers, Field field, const QString& text, int gesture = 0);
  void set_highest_ber(const QString& text, int gesture = 0);
  void reset(const LayerIndices& layers);
  void change(const Config& config, const QString& description, int gesture = 0);
  int begin_gesture() { return ++gestures_; }

 Q_SIGNALS:
  void changed();

 private:
  class Change;

  void apply(const Config& config);

  const Sources& sources_;
  Messages& messages_;
  Config config_;
  QUndoStack history_;
  int gestures_ = 0;
};

}  // namespace abft
