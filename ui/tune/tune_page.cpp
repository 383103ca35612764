#include "ui/tune/tune_page.h"

#include "engine/common/error.h"
#include "engine/common/revision.h"
#include "engine/common/text.h"
#include "engine/config/hardware_settings.h"
#include "engine/config/values.h"
#include "engine/measures/figure_text.h"
#include "engine/results/report.h"
#include "engine/tune/account.h"
#include "engine/tune/study_file.h"
#include "engine/tune/tuning.h"
#include "ui/plots/legend.h"
#include "ui/session/job_messages.h"
#include "ui/settings/log_field.h"
#include "ui/text.h"
#include "ui/tune/choice_plot.h"
#include "ui/tune/study_list.h"
#include "ui/tune/trial_plot.h"
#include "ui/tune/trial_table.h"
#include "ui/widgets.h"
#include "ui/window/file_dialogs.h"

namespace abft {
namespace {

QSpinBox* count_field(const char* name, int value, int highest, const QString& help) {
  auto* box = new QSpinBox;
  box->setObjectName(name);
  box->setRange(1, highest);
  box->setValue(value);
  box->setToolTip(plain_tooltip(help));
  return box;
}

QString figures_of(const Trial& trial, const TaskInfo& task) {
  const Measure& drop = task[Role::drop];
  return qt(fmt::format("{} {} on {} {}\n{} {} ({})\nOverhead {}, of which recovery {}",
                        task[Role::quality].title,
                        quality_text(task, trial.perplexity.value_or(trial.accuracy.value)),
                        grouped_text(std::lround(trial.seen.samples)), task.samples, drop.title,
                        value_text(drop, trial.drop), interval_text(drop, trial.drop),
                        percent_text(trial.overhead.value), percent_text(trial.seen.recovery)));
}

}  // namespace

struct TunePage::Opened {
  Path path;
  SavedStudy study;
};

TunePage::TunePage(Session& session)
    : session_(session),
      kind_(new QComboBox),
      target_(new QLineEdit("1%")),
      budget_(count_field("budget", Goal().budget, Goal::kMostBudget,
                          "Trials of the search. Raise it to go on with a finished study.")),
      samples_(count_field("trial_images", Goal::kUsualSamples, Selection::kMostSamples,
                           "The checks and the held-out measurement each run ten times as many.")),
      free_methods_(new QCheckBox("Choose each layer's method")),
      unchecked_(new QCheckBox("Layers may go unchecked")),
      array_blocks_(new QCheckBox("Keep blocks to the array's size")),
      account_(plain_label()),
      apply_(new QPushButton("Apply the best")),
      export_(new QPushButton("Export…")),
      control_(new JobControl(session, [this] { return make_job(); })) {
  QTabWidget* lists = flat_tabs("tune_lists", "Trials and studies");
  lists->addTab(make_trial_table(log_), "Trials");
  lists->addTab(make_study_list([this](const Path& path) { open_study(path); }), "Studies");
  lists->setFixedWidth(fontMetrics().averageCharWidth() * 70);
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins(0, 8, 0, 0);
  row->setSpacing(10);
  row->addWidget(make_side());
  row->addWidget(stacked(QBoxLayout::TopToBottom, {{with_legend({new TrialPlot(session, log_)}), 3},
                                                   {with_legend({new ChoicePlot(session, log_)}), 2}}),
                 1);
  row->addWidget(lists);
  connect(export_, &QPushButton::clicked, this, [this] {
    apply();
    Q_EMIT export_wanted();
  });
  connect(control_, &JobControl::finished, this, [this] {
    if (std::exchange(applies_winner_, false)) log_.pick({});
  });
  connect(&log_, &TrialLog::changed, this, &TunePage::describe);
  connect(control_, &JobControl::running_changed, this, &TunePage::describe);
  connect(&log_, &TrialLog::picked, this, &TunePage::apply);
  connect(apply_, &QPushButton::clicked, this, [this] { log_.pick({}); });
  connect(&session.sources, &Sources::opened, this, &TunePage::show_study);
  describe();
}

// The job posts to the log, so its thread has to end first.
TunePage::~TunePage() { delete control_; }

// Those that the task has a measure for, with its drop first.
void TunePage::offer_limits() {
  using enum Limit;
  const std::vector<Limit> limits = session_.measurements.task().has_perplexity()
                                        ? std::vector{perplexity_rise, sdc_rate, overhead}
                                        : std::vector{drop, accuracy, sdc_rate, overhead};
  if (kind_->count() == std::ssize(limits)) return;
  kind_->clear();
  for (const Limit limit : limits) kind_->addItem(info_of(limit).title, static_cast<int>(limit));
  target_->setText("1%");
}

Limit TunePage::chosen_limit() const { return static_cast<Limit>(kind_->currentData().toInt()); }

QWidget* TunePage::make_form() {
  auto* fields = new QWidget;
  auto* form = new QFormLayout(fields);
  form->setContentsMargins({});
  LogField* ber = LogField::for_overall_ber(session_, "tune");
  QLabel* subject = faint_label();
  const auto refresh = [=, this] {
    if (!session_.sources.evaluator()) return;
    const Config& config = session_.editor.config();
    const ModelInfo& model = session_.sources.evaluator()->subject().info();
    subject->setText(qt("Finds each layer's cheapest protection, in " +
                        common_text(config, model, Field::format) + faults_text(config, model) +
                        ". Overheads are in " + text_of(config.hardware.minimised) + '.'));
  };
  connect(&session_.editor, &ConfigEditor::changed, fields, refresh);
  connect(&session_.sources, &Sources::samples_changed, fields, refresh);
  connect(&session_.sources, &Sources::opened, fields, refresh);
  offer_limits();
  connect(kind_, &QComboBox::activated, this, [this] {
    const Result& result = session_.measurements.results().current;
    target_->setText(
        chosen_limit() != Limit::accuracy
            ? "1%"
            : qt(percent_text(std::max(result.measures[Role::clean_quality].value - 0.01, 0.0), 1)));
  });
  kind_->setAccessibleName("Kind of target");
  budget_->setAccessibleName("Budget");
  samples_->setAccessibleName("Samples in a trial");
  target_->setObjectName("target");
  target_->setAccessibleName("Target");
  unchecked_->setToolTip("Saves a layer's detection too, where its faults do little harm");
  form->addRow(subject);
  form->addRow("BER", ber);
  form->addRow(kind_, target_);
  form->addRow("Budget", budget_);
  form->addRow("Samples in a trial", samples_);
  free_methods_->setObjectName("free_methods");
  free_methods_->setToolTip("Otherwise each layer keeps the method that it has on the Layers page");
  connect(free_methods_, &QCheckBox::toggled, unchecked_, &QWidget::setHidden);
  form->addRow(free_methods_);
  form->addRow(unchecked_);
  array_blocks_->setObjectName("array_blocks");
  form->addRow(array_blocks_);
  const auto offer_array_blocks = [this] {
    array_blocks_->setVisible(session_.editor.config().hardware.array.exists());
  };
  connect(&session_.editor, &ConfigEditor::changed, fields, offer_array_blocks);
  offer_array_blocks();
  free_methods_->setChecked(true);
  connect(control_, &JobControl::running_changed, fields, &QWidget::setDisabled);
  return fields;
}

QWidget* TunePage::make_side() {
  auto* side = new QWidget;
  side->setFixedWidth(fontMetrics().averageCharWidth() * 50);
  account_->setObjectName("account");
  account_->setWordWrap(true);
  account_->setAlignment(Qt::AlignTop);
  account_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  apply_->setObjectName("apply");
  export_->setObjectName("export_tuned");
  auto* scroll = new QScrollArea;
  scroll->setAccessibleName("Account of the study");
  scroll->setFrameShape(QFrame::NoFrame);
  scroll->setWidgetResizable(true);
  scroll->setWidget(account_);
  auto* column = new QVBoxLayout(side);
  column->setContentsMargins({});
  for (QWidget* part : std::initializer_list<QWidget*>{
           make_form(), control_, scroll, stacked(QBoxLayout::LeftToRight, {{apply_, 1}, {export_, 1}})})
    column->addWidget(part, part == scroll ? 1 : 0);
  return side;
}

JobControl::Job TunePage::make_job() {
  const Subject subject = session_.sources.evaluator()->subject();
  const Selection selection = session_.sources.evaluator()->selection();
  const Limit limit = chosen_limit();
  PinnedSettings pins = opened_ ? opened_->study.goal.pins : PinnedSettings();
  pins.fields.emplace(PinnedSettings::kEveryLayer, Field::method);
  if (free_methods_->isChecked()) pins.fields.erase({PinnedSettings::kEveryLayer, Field::method});
  pins.may_leave_unchecked = unchecked_->isChecked();
  Config start = session_.editor.active_config();
  if (start.hardware.array.exists() && array_blocks_->isChecked()) {
    start = start.with_all(Field::block, std::to_string(block_for(start.hardware.array)));
    pins.fields.emplace(PinnedSettings::kEveryLayer, Field::block);
  }
  const Goal goal{within("Target", [&] { return parse_target(target_->text().toStdString(), limit); }), limit,
                  pins, opened_ ? opened_->study.goal.held_out : std::nullopt, budget_->value()};
  const auto study_path = [name = Path(portable_name(subject.info().source.name)).filename().string(),
                           chosen = opened_ ? std::pair(opened_->study.tag, opened_->path)
                                            : std::pair<std::string, Path>()](const std::string& tag) {
    return tag == chosen.first ? chosen.second
                               : made_folder(studies_folder()) / (name + '.' + tag + ".study");
  };
  return [this, subject,
          job = TuningJob{start,
                          {selection.skip, samples_->value(), selection.trials, selection.margin},
                          goal,
                          {session_.sources.setup().threads},
                          study_path}](const Monitor& monitor) mutable {
    job.on_trials = [&](const Config& config, std::span<const Trial> trials) {
      post(log_, monitor.stop,
           [this, contents = TrialLog::Contents{
                      config, job.goal, subject.info().layer_names(), {trials.begin(), trials.end()}}] {
             log_.show(contents);
           });
    };
    tune(subject, job, monitor);
  };
}

void TunePage::tune_and_apply(double allowed_drop) {
  if (control_->is_running()) return;
  opened_.reset();
  kind_->setCurrentIndex(0);
  target_->setText(qt(rounded_text(100 * allowed_drop, 6)) + '%');
  free_methods_->setChecked(true);
  control_->start();
  applies_winner_ = control_->is_running();
}

void TunePage::open_study(const Path& path) {
  session_.messages.attempt([&] {
    opened_ = std::make_unique<Opened>(Opened{path, read_study(path)});
    session_.sources.open(opened_->study.setup);
  });
}

void TunePage::show_study() {
  offer_limits();
  const Subject& subject = session_.sources.evaluator()->subject();
  const bool fits = opened_ && opened_->study.setup.exported_sha256 == subject.info().sha256 &&
                    opened_->study.layer_names == subject.info().layer_names() &&
                    opened_->study.setup.data == portable_name(subject.data->name);
  if (!fits) {
    opened_.reset();
    samples_->setValue(
        static_cast<int>(std::min(usual_trial_samples(*subject.task), subject.data->size / 2)));
    return log_.show({.goal = {.limit = limit_for(subject.task->info(), Limit::drop)}});
  }
  const SavedStudy& study = opened_->study;
  kind_->setCurrentIndex(kind_->findData(static_cast<int>(study.goal.limit)));
  target_->setText(qt(exact_text(study.goal.target)));
  budget_->setValue(study.goal.budget);
  samples_->setValue(static_cast<int>(study.setup.selection.samples.value_or(0)));
  free_methods_->setChecked(study.goal.pins.frees_methods());
  unchecked_->setChecked(study.goal.pins.may_leave_unchecked);
  log_.show({study.setup.config, study.goal, study.layer_names, study.trials, revision_note(study.revision)});
}

void TunePage::describe() {
  const auto& [config, goal, names, trials, note] = log_.contents();
  const std::optional<std::size_t> best = log_.best();
  const std::optional<std::size_t> shown = log_.on_show();
  const TaskInfo& task = session_.measurements.task();
  QStringList parts;
  if (!note.empty()) parts << qt(note) + " Start tunes anew with these settings.";
  if (!trials.empty())
    parts << QString("%1 trial(s) at BER %2.")
                 .arg(std::ranges::count(trials, Stage::search, &Trial::stage))
                 .arg(qt(exact_text(config.highest_ber(names))));
  if (log_.is_finished()) {
    parts << qt(verdict_of(trials, goal))
          << "The winner, on held-out samples with new faults:\n" + figures_of(trials.back(), task);
    QStringList lines;
    for (const std::string& line : account_of(trials, goal, config, names)) lines << qt(line);
    parts << lines.join('\n');
  } else if (!trials.empty()) {
    parts << (best ? "Best so far, not yet checked on other samples:\n" + figures_of(trials[*best], task)
                   : "None is on target yet.");
  }
  if (shown && shown != best) parts << "The trial that you clicked:\n" + figures_of(trials[*shown], task);
  account_->setText(parts.empty()
                        ? "Each trial is saved as it ends. Start resumes a study with the same settings, "
                          "also after the window was closed."
                        : parts.join("\n\n"));
  apply_->setEnabled(best.has_value());
  export_->setEnabled(shown.has_value() && !control_->is_running());
}

void TunePage::apply() {
  const std::optional<std::size_t> trial = log_.on_show();
  if (!trial) return;
  session_.editor.change(with_defaults_of(session_.editor.config().defaults, log_.config_of(*trial),
                                          log_.contents().layer_names),
                         "tuned settings");
  if (control_->is_running()) session_.stop();
  Q_EMIT session_.messages.informed("Applied the trial's settings. Undo takes them back.");
}

}  // namespace abft
