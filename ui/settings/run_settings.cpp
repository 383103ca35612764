#include "ui/settings/run_settings.h"

#include <QComboBox>
#include <QFormLayout>
#include <QHBoxLayout>
#include <QLineEdit>
#include <QPushButton>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/config/values.h"
#include "ui/settings/bound_field.h"
#include "ui/text.h"

namespace abft {

QWidget* make_format_field(Session& session) {
  return bound_choice(
      session, info_of(Field::format).choices,
      {"Format", qt("The default for all layers. " + info_of(Field::format).help),
       [&session] { return text_of(session.editor.config().defaults.format); },
       [&session](const std::string& text) { session.editor.edit({}, Field::format, qt(text)); }});
}

QWidget* make_allowed_drop_field(Session& session) {
  auto* text = new QLineEdit;
  return bound(
      session, text, text,
      {"Allowed drop",
       "How much accuracy the faults may cost. 1% is one point. For a language model, how far its perplexity "
       "may rise.",
       [&session] { return rounded_text(100 * session.measurements.wanted().allowed_drop, 6) + '%'; },
       // The field shows a percentage, so a bare number is one too.
       [&session](const std::string& typed) {
         session.measurements.allow(parse_allowed_drop(to_number(trim(typed)) ? typed + '%' : typed));
       }});
}

QWidget* make_sampling_button(Session& session) {
  auto* fields = new QWidget;
  auto* form = new QFormLayout(fields);
  const auto add_field = [&](const FieldBinding& entry) {
    auto* text = new QLineEdit;
    form->addRow(entry.title, bound(session, text, text, entry));
  };
  const auto selection = [&session] {
    return session.sources.evaluator() ? session.sources.evaluator()->selection()
                                       : session.sources.setup().selection;
  };
  const auto select = [&session, selection](auto Selection::* part, auto value) {
    Selection changed = selection();
    changed.*part = value;
    session.sources.select_samples(changed);
  };
  add_field({"Samples", "How many samples each point is measured on.",
             [selection] { return std::to_string(selection().samples.value_or(Sources::kUsualSamples)); },
             [select](const std::string& text) {
               select(&Selection::samples, parse_whole_number(text, 1, Selection::kMostSamples));
             }});
  add_field(
      {"Margin",
       "A point stops early once its 95% intervals reach no further than this to either side, such as 2%.",
       [selection] {
         return selection().margin > 0 ? rounded_text(100 * selection().margin, 6) + '%' : "off";
       },
       [select](const std::string& text) {
         select(&Selection::margin,
                trim(text).empty() || lower_case(trim(text)) == "off" ? 0 : parse_margin(text));
       }});
  add_field({"Trials", "Runs of each sample, with new faults each time.",
             [selection] { return std::to_string(selection().trials); },
             [select](const std::string& text) {
               select(&Selection::trials,
                      static_cast<int>(parse_whole_number(text, 1, Selection::kMostTrials)));
             }});
  add_field({"Seed", "The same seed gives the same faults, whatever the method.",
             [&session] { return std::to_string(session.editor.config().seed); },
             [&session](const std::string& text) {
               Config config = session.editor.config();
               config.seed = parse_seed(text);
               session.editor.change(config, "seed");
             }});
  auto* button = new QPushButton;
  button->setObjectName("sampling");
  button->setToolTip("Samples, margin, trials and seed");
  auto* popup = new QFrame(button, Qt::Popup);
  popup->setFrameShape(QFrame::StyledPanel);
  (new QVBoxLayout(popup))->addWidget(fields);
  popup->layout()->setContentsMargins({});
  QObject::connect(button, &QPushButton::clicked, popup, [=] {
    popup->move(
        button->mapToGlobal(QPoint(button->width() - popup->sizeHint().width(), button->height() + 2)));
    popup->show();
    fields->findChild<QLineEdit*>()->setFocus();
  });
  const auto name_it = [=, &session] {
    button->setText(qt(grouped_text(selection().samples.value_or(Sources::kUsualSamples))) + ' ' +
                    qt(session.measurements.task().samples) + " ▾");
  };
  for (const auto signal : {&Sources::samples_changed, &Sources::opened})
    QObject::connect(&session.sources, signal, button, name_it);
  name_it();
  return button;
}

}  // namespace abft
