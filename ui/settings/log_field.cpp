#include "ui/settings/log_field.h"

#include <QHBoxLayout>

#include "engine/common/text.h"
#include "engine/config/values.h"
#include "ui/text.h"

namespace abft {
namespace {

std::vector<double> stops_for(Field field) {
  if (field == Field::block) return {0, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 512, 1024};
  const auto [lowest, highest] = field == Field::ber ? std::pair{-13, -3} : std::pair{-3, 5};
  std::vector<double> stops{0};
  for (int exponent = lowest; exponent < highest; ++exponent) {
    for (const char* digits : {"1", "1.5", "2", "3", "4", "5", "6", "8"})
      stops.push_back(QString("%1e%2").arg(digits).arg(exponent).toDouble());
  }
  stops.push_back(QString("1e%1").arg(highest).toDouble());
  return stops;
}

}  // namespace

std::optional<QString> common_text(const Session& session, const LayerIndices& targets, Field field) {
  const QString first = setting_text(session.editor.settings_of(targets), field);
  const auto agrees = [&](int layer) {
    return setting_text(session.editor.settings_of({layer}), field) == first;
  };
  return std::ranges::all_of(targets, agrees) ? std::optional(first) : std::nullopt;
}

LogField::LogField(Session& session, Field field)
    : session_(session),
      field_(field),
      stops_(stops_for(field)),
      slider_(new QSlider(Qt::Horizontal)),
      text_(new QLineEdit) {
  setFocusProxy(slider_);
  slider_->setObjectName(qt(name_of(field)) + "_slider");
  slider_->setAccessibleName(title_of(field));
  slider_->setRange(0, static_cast<int>(stops_.size()) - 1);
  slider_->setPageStep(field == Field::block ? 2 : 8);
  text_->setObjectName(qt(name_of(field)));
  text_->setAccessibleName(title_of(field));
  text_->setFixedWidth(fontMetrics().horizontalAdvance("0.00015σ") + 14);
  text_->setAlignment(Qt::AlignRight);
  text_->setPlaceholderText("mixed");
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins({});
  row->addWidget(slider_);
  row->addWidget(text_);

  connect(slider_, &QSlider::sliderPressed, this, [this] { gesture_ = session_.editor.begin_gesture(); });
  connect(slider_, &QSlider::valueChanged, this, &LogField::slide);
  connect(text_, &QLineEdit::editingFinished, this, [this] {
    if (!text_->isModified()) return;
    commit(text_->text(), 0);
  });
}

void LogField::slide(int position) {
  const bool in_sigma = get(session_.editor.settings_of(targets_), field_).ends_with("sigma");
  commit(qt(text_of(Threshold{stops_[position], in_sigma})), slider_->isSliderDown() ? gesture_ : 0);
}

LogField* LogField::for_overall_ber(Session& session, const QString& page) {
  auto* field = new LogField(session, Field::ber);
  field->is_overall_ = true;
  field->setToolTip(help_for(Field::ber));
  for (QObject* part : field->children()) part->setObjectName(page + '_' + part->objectName());
  const auto refresh = [field] { field->show_settings({}); };
  connect(&session.editor, &ConfigEditor::changed, field, refresh);
  connect(&session.sources, &Sources::opened, field, refresh);
  refresh();
  return field;
}

void LogField::commit(const QString& text, int gesture) {
  is_overall_ ? session_.editor.set_highest_ber(text, gesture)
              : session_.editor.edit(targets_, field_, text, gesture);
  show_settings(targets_);
}

void LogField::show_settings(const LayerIndices& targets) {
  targets_ = targets;
  const double value = is_overall_ ? session_.editor.highest_ber()
                                   : parse_threshold(get(session_.editor.settings_of(targets), field_)).value;
  text_->setText(is_overall_ ? qt(rounded_text(value, 6))
                             : common_text(session_, targets, field_).value_or(""));
  const QSignalBlocker silent(slider_);
  if (!slider_->isSliderDown())
    slider_->setValue(static_cast<int>(std::ranges::lower_bound(stops_, value) - stops_.begin()));
}

}  // namespace abft
