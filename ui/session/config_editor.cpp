#include "ui/session/config_editor.h"

#include "engine/common/error.h"
#include "engine/config/values.h"
#include "ui/text.h"

namespace abft {

class ConfigEditor::Change final : public QUndoCommand {
 public:
  Change(ConfigEditor& editor, Config after, const QString& description, int gesture)
      : QUndoCommand(description),
        editor_(editor),
        before_(editor.config_),
        after_(std::move(after)),
        gesture_(gesture) {}

  void undo() override { editor_.apply(before_); }
  void redo() override { editor_.apply(after_); }
  int id() const override { return gesture_ == 0 ? -1 : gesture_; }
  bool mergeWith(const QUndoCommand* later) override {
    after_ = static_cast<const Change*>(later)->after_;
    return true;
  }

 private:
  ConfigEditor& editor_;
  Config before_;
  Config after_;
  int gesture_;
};

ConfigEditor::ConfigEditor(Config start, const Sources& sources, Messages& messages)
    : sources_(sources), messages_(messages), config_(std::move(start)) {}

Config ConfigEditor::active_config() const {
  return sources_.evaluator() ? config_.only_for(sources_.evaluator()->subject().info().layer_names())
                              : config_;
}

LayerSettings ConfigEditor::settings_of(const LayerIndices& layers) const {
  return layers.empty() ? config_.defaults : config_.settings_of(sources_.layers()[layers.front()].name);
}

double ConfigEditor::highest_ber() const {
  return sources_.evaluator() ? config_.highest_ber(sources_.evaluator()->subject().info().layer_names())
                              : config_.defaults.ber;
}

void ConfigEditor::apply(const Config& config) {
  config_ = config;
  Q_EMIT changed();
}

void ConfigEditor::change(const Config& config, const QString& description, int gesture) {
  if (config != config_) history_.push(new Change(*this, config, description, gesture));
}

void ConfigEditor::edit(const LayerIndices& layers, Field field, const QString& text, int gesture) {
  messages_.attempt([&] {
    Config edited = config_;
    within(title_of(field).toStdString(), [&] {
      if (layers.empty()) set(edited.defaults, field, text.toStdString());
      for (const int layer : layers) {
        const std::string& name = sources_.layers()[layer].name;
        text.trimmed().isEmpty() ? edited.inherit(name, field)
                                 : edited.override_with(name, field, text.toStdString());
      }
    });
    if (sources_.evaluator()) check_faults(edited, sources_.evaluator()->subject().info());
    change(edited, title_of(field), gesture);
  });
}

void ConfigEditor::set_highest_ber(const QString& text, int gesture) {
  if (!sources_.evaluator()) return edit({}, Field::ber, text, gesture);
  messages_.attempt([&] {
    const ModelInfo& model = sources_.evaluator()->subject().info();
    const Config edited = config_.with_highest_ber(
        within("BER", [&] { return parse_ber(text.toStdString()); }), model.layer_names());
    check_faults(edited, model);
    change(edited, "BER", gesture);
  });
}

void ConfigEditor::reset(const LayerIndices& layers) {
  Config edited = config_;
  for (const int layer : layers) edited.layers.erase(sources_.layers()[layer].name);
  change(edited, "reset");
}

}  // namespace abft
