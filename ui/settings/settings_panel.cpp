#include "ui/settings/settings_panel.h"

#include <QTabBar>
#include <QTabWidget>

#include "ui/settings/log_field.h"
#include "ui/text.h"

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
      heading_(plain_label()),
      hint_(plain_label()),
      reset_(new QPushButton("Follow the defaults")) {
  setFixedWidth(fontMetrics().averageCharWidth() * 50);
  heading_->setFont(bold(font()));
  auto* groups = new QTabWidget;
  groups->setObjectName("settings");
  groups->tabBar()->setAccessibleName("Groups of settings");
  groups->setDocumentMode(true);
  using enum Field;
  groups->addTab(make_group({method, ber, t1, t2, block, range, stages, uncorrectable}), "Protection");
  groups->addTab(make_group({format, site, fault, bits, checks}), "Faults");
  hint_->setWordWrap(true);
  hint_->setForegroundRole(QPalette::PlaceholderText);
  reset_->setObjectName("reset");
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins(0, 0, 6, 0);
  column->setSpacing(3);
  for (QWidget* part : std::initializer_list<QWidget*>{heading_, groups, reset_, hint_})
    column->addWidget(part, part == groups ? 1 : 0);
  connect(reset_, &QPushButton::clicked, this, [this] { session_.editor.reset(targets_); });
  connect(&session.editor, &ConfigEditor::changed, this, &SettingsPanel::refresh);
  connect(&session.selection, &LayerSelection::changed, this, &SettingsPanel::refresh);
  connect(&session.sources, &Sources::opened, this, &SettingsPanel::refresh);
  refresh();
}

QWidget* SettingsPanel::make_group(std::initializer_list<Field> fields) {
  auto* group = new QWidget;
  auto* form = new QFormLayout(group);
  form->setContentsMargins(0, 4, 0, 0);
  form->setVerticalSpacing(3);
  for (const Field field : fields) {
    QWidget* editor =
        info_of(field).choices.empty() ? static_cast<QWidget*>(new LogField(session_, field)) : choice(field);
    editors_[field] = {form, editor};
    form->addRow(title_of(field), editor);
    editor->setToolTip(help_for(field));
    form->labelForField(editor)->setToolTip(help_for(field));
  }
  return group;
}

QComboBox* SettingsPanel::choice(Field field) {
  auto* box = new QComboBox;
  // The tool bar has the default format too.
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
  for (const auto& [field, row] : editors_) {
    const auto [form, editor] = row;
    if (auto* log_field = qobject_cast<LogField*>(editor)) log_field->show_settings(targets_);
    if (auto* box = qobject_cast<QComboBox*>(editor)) {
      const std::optional<QString> common = common_text(session_, targets_, field);
      const QString text = common == "" ? kLeftToMethod : common.value_or("");
      box->setCurrentIndex(box->findText(text));
      box->setEditText(text);
    }
    form->labelForField(editor)->setEnabled(applies(field, settings));
    if (field == Field::range) form->setRowVisible(editor, has_range);
    if (field == Field::stages) form->setRowVisible(editor, applies(field, settings));
  }
  hint_->setVisible(!has_range);  // Its rows take the room.
  const auto has_own = [&](const Layer& layer) {
    return session_.editor.config().layers.contains(layer.name);
  };
  reset_->setVisible(!targets_.empty());
  reset_->setEnabled(
      std::ranges::any_of(targets_, [&](int layer) { return has_own(session_.sources.layers()[layer]); }));
  const auto own = std::ranges::count_if(session_.sources.layers(), has_own);
  hint_->setText(!targets_.empty() ? "Select the table's first row to edit the defaults."
                 : own > 0
                     ? QString("%1 layer(s) keep settings of their own, highlighted in the table.").arg(own)
                     : "Select layers in the table to give them settings of their own.");
}

}  // namespace abft
