#include "ui/settings/settings_panel.h"

#include "ui/settings/log_field.h"
#include "ui/text.h"
#include "ui/widgets.h"

namespace abft {
namespace {

constexpr const char* kLeftToMethod = "default";

// That of the item on show, or else what was typed.
QString value_in(const QComboBox& box) {
  const int item = box.findText(box.currentText());
  return item < 0 ? box.currentText() : box.itemData(item).toString();
}

}  // namespace

SettingsPanel::SettingsPanel(Session& session)
    : session_(session),
      heading_(heading({})),
      hint_(faint_label()),
      reset_(new QPushButton("Follow the defaults")) {
  reset_->setObjectName("reset");
  form_->setVerticalSpacing(3);
  using enum Field;
  add_group("Protection", {method, t1, t2, block, range, stages, uncorrectable});
  add_group("Faults", {ber, format, site, fault, bits, checks});
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins({});
  column->setSpacing(4);
  column->addWidget(heading_);
  column->addLayout(form_);
  column->addWidget(reset_);
  column->addWidget(hint_);
  column->addStretch();
  connect(reset_, &QPushButton::clicked, this, [this] { session_.editor.reset(targets_); });
  connect(&session.editor, &ConfigEditor::changed, this, &SettingsPanel::refresh);
  connect(&session.selection, &LayerSelection::changed, this, &SettingsPanel::refresh);
  connect(&session.sources, &Sources::opened, this, &SettingsPanel::refresh);
  refresh();
}

void SettingsPanel::add_group(const QString& title, std::initializer_list<Field> fields) {
  QLabel* label = faint_label(title);
  label->setContentsMargins(0, 4, 0, 0);
  form_->addRow(label);
  for (const Field field : fields) {
    QWidget* editor =
        info_of(field).choices.empty() ? static_cast<QWidget*>(new LogField(session_, field)) : choice(field);
    editors_[field] = editor;
    form_->addRow(title_of(field), editor);
    editor->setToolTip(help_for(field));
    form_->labelForField(editor)->setToolTip(help_for(field));
  }
}

QComboBox* SettingsPanel::choice(Field field) {
  auto* box = new QComboBox;
  // The Overview page has the default format too.
  box->setObjectName(field == Field::format ? "layer_format" : qt(name_of(field)));
  box->setAccessibleName(title_of(field));
  box->setPlaceholderText("mixed");
  if (get({}, field).empty()) box->addItem(kLeftToMethod, "");
  for (const std::string& value : info_of(field).choices) box->addItem(qt(value), qt(value));
  const auto commit = [this, box, field] {
    const QString text = value_in(*box);
    if (text != common_text(session_, targets_, field)) session_.editor.edit(targets_, field, text);
    refresh();
  };
  connect(box, &QComboBox::activated, this, commit);
  if (!info_of(field).takes_others) return box;
  box->setEditable(true);
  box->setInsertPolicy(QComboBox::NoInsert);
  box->setCompleter(nullptr);
  box->lineEdit()->setPlaceholderText("mixed");
  connect(box->lineEdit(), &QLineEdit::editingFinished, this, [box, commit] {
    if (box->lineEdit()->isModified()) commit();
  });
  return box;
}

void SettingsPanel::refresh() {
  targets_ = session_.selection.layers();
  const QString heading = targets_.empty()       ? "Defaults for all layers"
                          : targets_.size() == 1 ? qt(session_.sources.layers()[targets_.front()].name)
                                                 : QString("%1 layers").arg(targets_.size());
  heading_->setText(heading_->fontMetrics().elidedText(heading, Qt::ElideMiddle, width() - 10));
  const LayerSettings settings = session_.editor.settings_of(targets_);
  const bool has_range = stages_of(settings.method).range_test || applies(Field::range, settings);
  for (const auto& [field, editor] : editors_) {
    if (auto* log_field = qobject_cast<LogField*>(editor)) log_field->show_settings(targets_);
    if (auto* box = qobject_cast<QComboBox*>(editor)) {
      const std::optional<QString> common = common_text(session_, targets_, field);
      const QString text = common == "" ? kLeftToMethod : common.value_or("");
      box->setCurrentIndex(box->findText(text));
      box->setEditText(text);
    }
    form_->labelForField(editor)->setEnabled(applies(field, settings));
    if (field == Field::range) form_->setRowVisible(editor, has_range);
    if (field == Field::stages) form_->setRowVisible(editor, applies(field, settings));
  }
  hint_->setVisible(targets_.empty());
  const auto has_own = [&](const Layer& layer) {
    return session_.editor.config().layers.contains(layer.name);
  };
  reset_->setVisible(!targets_.empty());
  reset_->setEnabled(
      std::ranges::any_of(targets_, [&](int layer) { return has_own(session_.sources.layers()[layer]); }));
  const auto own = std::ranges::count_if(session_.sources.layers(), has_own);
  hint_->setText(own > 0 ? QString("%1 layer(s) keep settings of their own.").arg(own)
                         : "Select layers to set them apart.");
}

}  // namespace abft
