#include "ui/settings/settings_panel.h"

#include "engine/config/values.h"
#include "ui/settings/log_field.h"
#include "ui/text.h"

namespace abft {

SettingsPanel::SettingsPanel(Session& session)
    : session_(session),
      form_(new QFormLayout(this)),
      heading_(plain_label()),
      hint_(plain_label()),
      reset_(new QPushButton("Follow the defaults")) {
  setFixedWidth(fontMetrics().averageCharWidth() * 50);
  heading_->setFont(bold(font()));
  form_->setContentsMargins(0, 0, 6, 0);
  form_->addRow(heading_);
  QStringList methods;
  for (const Method method : kMethods) methods.push_back(qt(text_of(method)));
  editors_[Field::method] = choice(Field::method, methods);
  for (const Field field : {Field::ber, Field::t1, Field::t2, Field::block})
    editors_[field] = new LogField(session, field);
  editors_[Field::uncorrectable] = choice(
      Field::uncorrectable, {"", qt(text_of(Uncorrectable::ignore)), qt(text_of(Uncorrectable::zero))});
  for (const auto& [field, editor] : editors_) {
    form_->addRow(title_of(field), editor);
    editor->setToolTip(help_for(field));
    form_->labelForField(editor)->setToolTip(help_for(field));
  }
  hint_->setWordWrap(true);
  hint_->setForegroundRole(QPalette::PlaceholderText);
  reset_->setObjectName("reset");
  form_->addRow(reset_);
  form_->addRow(hint_);
  connect(reset_, &QPushButton::clicked, this, [this] { session_.reset(targets_); });
  connect(&session, &Session::config_changed, this, &SettingsPanel::refresh);
  connect(&session, &Session::selection_changed, this, &SettingsPanel::refresh);
  connect(&session, &Session::opened, this, &SettingsPanel::refresh);
  refresh();
}

QComboBox* SettingsPanel::choice(Field field, const QStringList& values) {
  auto* box = new QComboBox;
  box->setObjectName(qt(name_of(field)));
  box->setAccessibleName(title_of(field));
  box->setPlaceholderText("mixed");
  for (const QString& value : values) box->addItem(value.isEmpty() ? "default" : value, value);
  connect(box, &QComboBox::activated, this, [this, box, field] {
    session_.edit(targets_, field, box->currentData().toString());
    refresh();
  });
  return box;
}

void SettingsPanel::refresh() {
  targets_ = session_.selection();
  const QString heading = targets_.empty()       ? "Defaults for all layers"
                          : targets_.size() == 1 ? qt(session_.layers()[targets_.front()].name)
                                                 : QString("%1 layers").arg(targets_.size());
  heading_->setText(heading_->fontMetrics().elidedText(heading, Qt::ElideMiddle, width() - 10));
  for (const auto& [field, editor] : editors_) {
    if (auto* log_field = qobject_cast<LogField*>(editor)) log_field->show_settings(targets_);
    if (auto* box = qobject_cast<QComboBox*>(editor))
      box->setCurrentIndex(box->findData(common_text(session_, targets_, field).value_or("mixed")));
    form_->labelForField(editor)->setEnabled(applies(field, session_.settings_of(targets_).method));
  }
  const auto has_own = [&](const Layer& layer) { return session_.config().layers.contains(layer.name); };
  reset_->setVisible(!targets_.empty());
  reset_->setEnabled(
      std::ranges::any_of(targets_, [&](int layer) { return has_own(session_.layers()[layer]); }));
  const auto own = std::ranges::count_if(session_.layers(), has_own);
  hint_->setText(!targets_.empty() ? "Select the table's first row to edit the defaults."
                 : own > 0
                     ? QString("%1 layer(s) keep settings of their own, highlighted in the table.").arg(own)
                     : "Select layers in the table to give them settings of their own.");
}

}  // namespace abft
