#include "ui/accelerator/accelerator_page.h"

#include <QHeaderView>

#include "engine/common/text.h"
#include "engine/figure/hardware_charts.h"
#include "engine/results/hardware_report.h"
#include "engine/results/report.h"
#include "ui/accelerator/hardware_form.h"
#include "ui/plots/legend.h"
#include "ui/session/job_control.h"
#include "ui/session/job_messages.h"
#include "ui/text.h"
#include "ui/widgets.h"
#include "ui/window/file_dialogs.h"

namespace abft {
namespace {

QWidget* make_cost_view(Session& session) {
  QTableWidget* table =
      plain_table("hardware_costs", "Costs by layer", "Costs appear with the first results.");
  QLabel* about = faint_label();
  const auto refresh = [&session, table, about] {
    const Result& result = session.measurements.results().current;
    if (!table->isVisible()) return;
    if (!session.sources.evaluator() || result.layers.size() != session.sources.layers().size()) {
      about->clear();
      return table->setRowCount(0);
    }
    const ModelInfo& model = session.sources.evaluator()->subject().info();
    fill(*table, hardware_table(result, model));
    table->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    table->horizontalHeader()->setSectionResizeMode(0, QHeaderView::ResizeToContents);
    about->setText(
        qt("One inference with " + conditions_text(result.config, model) + ". " +
           (result.config.hardware.array.exists() ? "Detection runs beside the array, and recovery stalls it."
                                                  : "Give an array to see cycles too.")));
  };
  QObject::connect(&session.measurements, &Measurements::changed, table, refresh);
  when_shown(*table, refresh);
  return stacked(QBoxLayout::TopToBottom, {{about, 0}, {table, 1}});
}

// A study that runs on demand, and says when the settings have changed since.
class StudyView : public QWidget {
 public:
  StudyView(const StudyView&) = delete;
  StudyView& operator=(const StudyView&) = delete;
  ~StudyView() override { delete control_; }  // The job posts to it, so its thread has to end first.

 protected:
  StudyView(Session& session, const QString& name, const QString& title, const QString& purpose)
      : session_(session),
        plot_(new FixedPlot(session, name + "_plot", title)),
        account_(faint_label(purpose)),
        control_(new JobControl(session, [this] { return start(); })),
        purpose_(purpose) {
    setObjectName(name);
    account_->setObjectName(name + "_account");
    connect(&session.editor, &ConfigEditor::changed, this, &StudyView::describe);
    connect(&session.sources, &Sources::opened, this, [this] {
      finding_.clear();
      evaluator_.reset();
      clear();
      describe();
    });
  }

  virtual JobControl::Job job_for(const Config& config) = 0;
  virtual void clear() = 0;

  // It is kept, so that a paused study goes on from what it has measured.
  std::shared_ptr<Evaluator> evaluator_for(const Selection& selection) {
    if (!evaluator_ || selection != selection_)
      evaluator_ =
          std::make_shared<Evaluator>(session_.sources.evaluator()->subject(), selection_ = selection,
                                      EvaluatorOptions{session_.sources.setup().threads});
    return evaluator_;
  }

  void show_finding(const Config& config, const std::string& text) {
    measured_ = config;
    finding_ = qt(text);
    describe();
  }

  static chart::Chart waiting(chart::Chart empty) {
    empty.notice = "Press Start";
    return empty;
  }

  Session& session_;
  FixedPlot* plot_;
  QLabel* account_;
  JobControl* control_;

 private:
  JobControl::Job start() { return job_for(session_.editor.active_config()); }

  void describe() {
    account_->setText(finding_.isEmpty() ? purpose_
                      : measured_ == session_.editor.active_config()
                          ? finding_
                          : "The settings have changed since. " + finding_);
  }

  QString purpose_;
  QString finding_;
  Config measured_;
  Selection selection_;
  std::shared_ptr<Evaluator> evaluator_;
};

class VoltageView final : public StudyView {
 public:
  explicit VoltageView(Session& session)
      : StudyView(session, "undervolting", "Net energy by voltage",
                  "Finds the lowest voltage that keeps the allowed drop, for each method that the Overview "
                  "page compares.") {
    opener_ = button("open_voltages", "Open a table of voltage and BER…", this, [this] { ask_for_table(); });
    table_->setFixedHeight(fontMetrics().height() * 11);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 6, 0, 0);
    column->addWidget(stacked(QBoxLayout::LeftToRight, {{control_, 1}, {opener_, 0}}));
    opener_->parentWidget()->layout()->setAlignment(opener_, Qt::AlignTop);
    column->addWidget(account_);
    column->addWidget(with_legend({plot_}), 1);
    column->addWidget(table_);
    clear();
  }

 private:
  void clear() override {
    table_->setRowCount(0);
    plot_->show_chart(waiting(voltage_chart({}, {}, !voltages_)));
  }

  void ask_for_table() {
    const auto path = ask_open_path(*this, "Open a table of voltage and BER", {},
                                    "Tables (*.csv *.tsv *.txt);;All files (*)");
    if (!path || !session_.messages.attempt([&] { read_supply_levels(*path); })) return;
    voltages_ = path;
    opener_->setText("Voltages: " + brief_name(path->string()).replace("&", "&&") + "…");
    control_->pause();
    control_->start();
  }

  JobControl::Job job_for(const Config& config) override {
    const std::vector<SupplyLevel> levels = read_supply_levels(voltages_.value_or(illustrative_voltages()));
    const Selection shown = session_.sources.evaluator()->selection();
    const std::shared_ptr<Evaluator> evaluator = evaluator_for({shown.skip, shown.samples, shown.trials});
    const std::vector<std::string> names = evaluator->subject().info().layer_names();
    std::vector<Config> configs{config};
    for (const Method method : kMethods) {
      if (session_.measurements.compares(method) && config.common_method(names) != method)
        configs.push_back(config.for_curve_of(method, names));
    }
    return [=, this, allowed = session_.measurements.wanted().allowed_drop,
            is_illustration = !voltages_](const Monitor& monitor) {
      post(*control_, monitor.stop,
           [=, this, curves = undervolt(*evaluator, configs, levels, allowed, monitor)] {
             const ModelInfo& model = evaluator->subject().info();
             plot_->show_chart(voltage_chart(curves, model, is_illustration));
             fill(*table_, voltage_table(curves, model));
             table_->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
             show_finding(config, "For a drop of at most " + percent_text(allowed) + ": " +
                                      voltage_verdict(curves, model, allowed, is_illustration));
           });
    };
  }

  std::optional<Path> voltages_;
  QPushButton* opener_ = nullptr;
  QTableWidget* table_ = plain_table("lowest_voltages", "Lowest voltage by method",
                                     "Each method's lowest voltage appears here.");
};

class HarmView final : public StudyView {
 public:
  explicit HarmView(Session& session)
      : StudyView(
            session, "element_map", "Harm by element",
            "Breaks each element of the array in turn, with the chosen fault and bits, and with no BER.") {
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 6, 0, 0);
    column->addWidget(control_);
    column->addWidget(account_);
    column->addWidget(with_legend({plot_}), 1);
    clear();
  }

 private:
  void clear() override {
    constexpr SystolicArray kAnyArray{32, 32};
    plot_->show_chart(waiting(harm_chart({}, kAnyArray)));
  }

  JobControl::Job job_for(const Config& config) override {
    const Evaluator& shown = *session_.sources.evaluator();
    const std::shared_ptr<Evaluator> evaluator =
        evaluator_for({shown.selection().skip, usual_harm_samples(*shown.subject().task)});
    return [=, this](const Monitor& monitor) {
      post(*control_, monitor.stop, [=, this, map = harm_by_element(*evaluator, config, monitor)] {
        const RunInfo of = evaluator->run_info();
        plot_->show_chart(harm_chart(map, config.hardware.array));
        show_finding(config, "With " + method_text(config, of.model) + ", on " +
                                 grouped_text(of.selection.samples.value_or(0)) + ' ' +
                                 std::string(of.task->samples) +
                                 " for each element. No layer uses those that are blank.");
      });
    };
  }
};

}  // namespace

QWidget* make_accelerator_page(Session& session) {
  QTabWidget* views = flat_tabs("accelerator_views", "Views of the accelerator");
  views->addTab(make_cost_view(session), "Costs");
  views->addTab(new VoltageView(session), "Undervolting");
  views->addTab(new HarmView(session), "Harm by element");
  QWidget* page = stacked(QBoxLayout::LeftToRight, {{make_hardware_form(session), 0}, {views, 1}});
  page->setObjectName("accelerator_page");
  page->layout()->setContentsMargins(0, 8, 0, 0);
  page->layout()->setSpacing(12);
  return page;
}

}  // namespace abft
