#include "ui/overview/overview_page.h"

#include "ui/overview/ranking_table.h"
#include "ui/overview/sample_strip.h"
#include "ui/plots/curve_plot.h"
#include "ui/plots/legend.h"
#include "ui/settings/log_field.h"
#include "ui/settings/run_settings.h"
#include "ui/text.h"
#include "ui/widgets.h"

namespace abft {
namespace {

// The table names the methods, so the legend here is only for kept runs.
QWidget* make_plots(Session& session) {
  auto* quality = new CurvePlot(session, "quality", Quantity::drop);
  auto* overhead = new CurvePlot(session, "overhead", Quantity::overhead);
  QWidget* plots = with_legend({quality, overhead}, [&session](const std::string& name) {
    return std::ranges::count(session.measurements.results().curves, name, &Curve::name) == 0;
  });
  const auto on_the_left = [](QWidget* menu) {
    return stacked(QBoxLayout::LeftToRight, {{menu, 0}, {new QWidget, 1}});
  };
  static_cast<QBoxLayout*>(plots->layout())
      ->insertWidget(0, stacked(QBoxLayout::LeftToRight, {{on_the_left(quality->make_choices()), 1},
                                                          {on_the_left(overhead->make_choices()), 1}}));
  return plots;
}

}  // namespace

OverviewPage::OverviewPage(Session& session)
    : session_(session),
      answer_(plain_label()),
      notes_(faint_label()),
      table_(new RankingTable(session)),
      strip_(new SampleStrip(session)) {
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins(0, 8, 0, 0);
  column->setSpacing(8);
  column->addWidget(make_question());
  column->addWidget(make_answer());
  QWidget* evidence = stacked(QBoxLayout::LeftToRight, {{make_plots(session), 1}, {table_, 0}});
  evidence->layout()->setSpacing(8);
  column->addWidget(evidence, 1);
  column->addWidget(card(strip_, 8));
  connect(&session.measurements, &Measurements::changed, this, &OverviewPage::refresh);
  connect(&session.sources, &Sources::opening_ended, this, &OverviewPage::refresh);
  connect(&session.sources, &Sources::opened, this, &OverviewPage::refresh);
  connect(table_, &RankingTable::chosen_changed, this, &OverviewPage::refresh);
  connect(table_, &RankingTable::wanted, this, &OverviewPage::use);
}

QWidget* OverviewPage::make_question() {
  auto* question = new QWidget;
  auto* row = new QHBoxLayout(question);
  row->setContentsMargins({});
  const auto add = [&](const QString& title, QWidget* field, int stretch = 0) {
    QLabel* label = faint_label(title);
    label->setWordWrap(false);
    label->setToolTip(field->toolTip());
    row->addWidget(label);
    row->addWidget(field, stretch);
    row->addSpacing(10);
    return label;
  };
  for (const bool is_model : {true, false}) {
    QPushButton* source = button(is_model ? "choose_model" : "choose_data", "Choose…", this,
                                 [this] { Q_EMIT opening_wanted(); });
    add(is_model ? "Model" : "Data", source);
    connect(&session_.sources, &Sources::opened, source, [=, this] {
      const Setup& setup = session_.sources.setup();
      const std::string& name = is_model ? setup.model.name : setup.data;
      source->setText(fontMetrics().elidedText(brief_name(name), Qt::ElideMiddle, 160).replace('&', "&&"));
      source->setToolTip(plain_tooltip(qt(name) + "\nClick to open another."));
    });
  }
  add("Format", make_format_field(session_));
  add("Bit error rate", LogField::for_overall_ber(session_, "overview"), 1);
  QLabel* allowed = add("Allowed drop", make_allowed_drop_field(session_));
  connect(&session_.sources, &Sources::opened, allowed, [=, this] {
    allowed->setText(session_.measurements.task().has_perplexity() ? "Allowed rise" : "Allowed drop");
  });
  row->addWidget(make_sampling_button(session_));
  return question;
}

QWidget* OverviewPage::make_answer() {
  QFont large = font();
  large.setPointSizeF(1.35 * large.pointSizeF());
  answer_->setObjectName("answer");
  answer_->setFont(large);
  answer_->setWordWrap(true);
  answer_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  // Two lines whatever it says, so that the plots hold still.
  answer_->setMinimumHeight(2 * QFontMetrics(large).lineSpacing());
  notes_->setObjectName("notes");
  notes_->hide();
  tune_ = button("tune", "Tune", this, [this] { Q_EMIT tuning_wanted(); });
  tune_->setToolTip("Search for settings of each layer that cost still less");
  tune_->setProperty("primary", true);
  export_ = button("export", "Export…", this, [this] {
    const std::vector<Ranked> ranked = ranking();
    if (!ranked.empty()) use(ranked.front().curve->method);
    Q_EMIT export_wanted();
  });
  export_->setToolTip("Use the protection that the sentence names, and save it as a config");
  return card(
      stacked(QBoxLayout::LeftToRight,
              {{stacked(QBoxLayout::TopToBottom, {{answer_, 0}, {notes_, 0}}), 1}, {tune_, 0}, {export_, 0}}),
      10);
}

std::vector<Ranked> OverviewPage::ranking() const {
  const Snapshot& results = session_.measurements.results();
  if (results.over != Over::ber) return {};
  return rank_methods(results.curves, session_.editor.highest_ber(),
                      session_.measurements.wanted().allowed_drop);
}

void OverviewPage::use(std::optional<Method> method) {
  if (!method || !session_.sources.evaluator()) return;
  session_.editor.change(session_.editor.config().for_curve_of(
                             *method, session_.sources.evaluator()->subject().info().layer_names()),
                         "method");
}

void OverviewPage::showEvent(QShowEvent* /*event*/) {
  session_.measurements.vary(Over::ber);
  refresh();
}

void OverviewPage::changeEvent(QEvent* event) {
  if (event->type() == QEvent::StyleChange) refresh();
}

void OverviewPage::refresh() {
  if (!isVisible()) return;
  const Measurements& measurements = session_.measurements;
  const Evaluator* evaluator = session_.sources.evaluator();
  const std::vector<Ranked> ranked = ranking();
  const QString answer =
      qt(answer_text(ranked, session_.editor.highest_ber(), measurements.wanted().allowed_drop));
  const bool is_fresh = !answer.isEmpty() && std::ranges::none_of(ranked, [&](const Ranked& one) {
    return measurements.is_stale_at_own_ber(*one.curve);
  });
  // While a slider moves, the last answer stays in grey, which is calmer than a notice coming and going.
  const bool keeps_last = answer.isEmpty() && measurements.is_running() && !strip_->tiles().empty() &&
                          measurements.results().current.samples > 0 && !measurements.results().is_rough;
  if (measurements.results().is_rough && answer.isEmpty()) {
    answer_->setText(qt(first_look_text(measurements.results().current)));
  } else if (!keeps_last) {
    answer_->setText(answer.isEmpty() ? qt(waiting_notice(session_)) : answer);
  }
  answer_->setEnabled(is_fresh);
  tune_->setEnabled(evaluator != nullptr);
  export_->setEnabled(is_fresh);

  QStringList notes;
  for (const std::string& note : evaluator&& measurements.current_is_final()
                                     ? evaluator->notes(measurements.results().current)
                                     : std::vector<std::string>())
    notes << qt(note);
  if (!measurements.current_is_stale()) notes_->setText(notes.join(' '));
  notes_->setVisible(!notes_->text().isEmpty());

  table_->show_ranking(ranked);
  const auto find = [&](const auto& is_it) {
    const auto found = std::ranges::find_if(ranked, is_it);
    return found == ranked.end() ? nullptr : &*found;
  };
  const auto is_bare = [](const Ranked& one) { return one.curve->method == Method::none; };
  const Ranked* bare = find(is_bare);
  const Ranked* chosen = find([&](const Ranked& one) { return one.curve->name() == table_->chosen(); });
  if (!keeps_last)
    strip_->show_answers(bare ? bare->point : nullptr, chosen ? chosen : find(std::not_fn(is_bare)));
}

}  // namespace abft
