#include "ui/numerics/numerics_page.h"

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/numerics/lab_report.h"
#include "ui/numerics/headroom_plot.h"
#include "ui/numerics/ulp_plot.h"
#include "ui/plots/legend.h"
#include "ui/session/job_control.h"
#include "ui/session/job_messages.h"
#include "ui/text.h"
#include "ui/widgets.h"
#include "ui/window/file_dialogs.h"

namespace abft {
namespace {

using namespace numerics;

class NumericsPage final : public QWidget {
 public:
  explicit NumericsPage(Session& session)
      : session_(session),
        control_(new JobControl(
            session, [this] { return make_job(); }, JobControl::Work::standalone)),
        plot_(new UlpPlot(session)) {
    setObjectName("numerics_page");
    QLabel* purpose = plain_label(
        "Tests math libraries against exact arithmetic, on inputs whose bits are mutated, and our own checks "
        "against round-off.");
    for (QLabel* label : {purpose, coverage_}) label->setWordWrap(true);
    QWidget* form = make_form();
    connect(control_, &JobControl::running_changed, form, &QWidget::setDisabled);
    reproduce_->setObjectName("reproduce");
    save_->setObjectName("save_findings");
    QWidget* side = stacked(QBoxLayout::TopToBottom, {{purpose, 0},
                                                      {form, 0},
                                                      {control_, 0},
                                                      {coverage_, 0},
                                                      {new QWidget, 1},
                                                      {reproduce_, 0},
                                                      {save_, 0}});
    side->setFixedWidth(fontMetrics().averageCharWidth() * 44);

    QTabWidget* tables = flat_tabs("numerics_tables", "Tables of the lab");
    tables->addTab(findings_, "Findings");
    tables->addTab(operators_, "Operators");
    tables->addTab(advisories_, "Timing");
    tables->addTab(kernels_, "Our kernels");
    auto* plots = new QStackedWidget;
    plots->addWidget(with_legend({plot_}));
    plots->addWidget(make_headroom_plot(session));
    connect(tables, &QTabWidget::currentChanged, plots,
            [=, this] { plots->setCurrentIndex(tables->currentWidget() == kernels_ ? 1 : 0); });
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(0, 8, 0, 0);
    row->setSpacing(12);
    row->addWidget(side);
    row->addWidget(split("lab", Qt::Vertical, tables, plots, {5000, 5000}), 1);

    connect(findings_, &QTableWidget::itemSelectionChanged, this, [this] {
      reproduce_->setEnabled(findings_->currentRow() >= 0);
      if (findings_->currentRow() >= 0) plot_->show_operator(report_, chosen().trial->op);
    });
    connect(operators_, &QTableWidget::itemSelectionChanged, this, [this] {
      if (operators_->currentRow() >= 0)
        plot_->show_operator(report_, report_->trials[operators_->currentRow()].op);
    });
    connect(reproduce_, &QPushButton::clicked, this,
            [this] { session_.messages.attempt([this] { save_reproducer(); }); });
    connect(save_, &QPushButton::clicked, this,
            [this] { session_.messages.attempt([this] { save_findings(); }); });
    show_report(std::make_shared<const LabReport>());
  }

 private:
  QWidget* make_form() {
    auto* fields = new QWidget;
    auto* form = new QFormLayout(fields);
    form->setContentsMargins({});
    const auto add = [&](const QString& title, QWidget* editor, const QString& help) {
      editor->setObjectName("lab_" + title.toLower());
      editor->setAccessibleName(title);
      editor->setToolTip(plain_tooltip(help));
      form->addRow(title, editor);
    };
    names_->setPlaceholderText("all");
    start_->setPlaceholderText("each one's own");
    inputs_->setRange(1, LabJob::kMostInputs);
    inputs_->setValue(LabJob().inputs);
    runs_->setRange(1, LabJob::kMostRuns);
    runs_->setValue(LabJob().runs);
    add("Operators", names_, "Names as in C, such as coshf, erfc, __float2int_rd");
    add("Start", start_,
        "The first input. The others are mutations of it, under the seed of the Overview page.");
    add("Inputs", inputs_, "For each operator in each run");
    add("Runs", runs_, "Each has other mutations");
    add("Exhaustive", exhaustive_, "Takes minutes for each float operator that you name");
    return fields;
  }

  JobControl::Job make_job() {
    LabJob job{.inputs = inputs_->value(),
               .runs = runs_->value(),
               .seed = session_.editor.config().seed,
               .exhaustive = exhaustive_->isChecked(),
               .device = session_.sources.setup().device,
               .threads = EvaluatorOptions{session_.sources.setup().threads}.threads_on_host()};
    for (const QString& name : names_->text().replace(',', ' ').split(' ', Qt::SkipEmptyParts))
      job.operators.push_back(name.toStdString());
    if (!start_->text().trimmed().isEmpty())
      job.start = within("Start", [&] { return parse_start(start_->text().toStdString()); });
    return [this, job](const Monitor& monitor) {
      post(
          *control_, monitor.stop,
          [this, report = std::make_shared<const LabReport>(run_lab(job, monitor))] { show_report(report); });
    };
  }

  void show_report(std::shared_ptr<const LabReport> report) {
    for (QTableWidget* table : {findings_, operators_}) table->setRowCount(0);
    report_ = std::move(report);
    fill(*findings_, findings_table(*report_));
    fill(*operators_, operators_table(*report_));
    fill(*kernels_, kernels_table(*report_));
    Table advisories{{"Advisory"}};
    for (const std::string& advisory : report_->advisories) advisories.push_back({advisory});
    fill(*advisories_, advisories);
    reproduce_->setEnabled(false);
    save_->setEnabled(!report_->trials.empty());
    const bool has_run = !report_->trials.empty();
    for (const auto& [table, text] :
         {std::pair{findings_, "Every result was within its documented error."}, std::pair{operators_, ""},
          std::pair{advisories_, "No operator was unusually slow."},
          std::pair{kernels_, "Our kernels are tested when all operators are."}})
      say_when_empty(*table, has_run ? text : "A run's results appear here when it ends.");
    if (!has_run) return;
    coverage_->setText(qt(coverage_text(*report_)) +
                       (findings_->rowCount() == 0 ? " There are no findings." : ""));
    (findings_->rowCount() > 0 ? findings_ : operators_)->selectRow(0);
  }

  Listed chosen() const { return findings_of(*report_).at(findings_->currentRow()); }

  void save(const Path& path, const std::string& text) {
    session_.files.outputs().claim(path);
    write_file(path, text);
  }

  void save_reproducer() {
    const Reproducer reproducer = reproducer_of(*report_, chosen());
    if (const auto path = ask_save_path(*this, "Save the reproducer", qt(reproducer.file_name),
                                        qt("Programs (*" + extension_of(reproducer.file_name) + ')')))
      save(*path, reproducer.text);
  }

  void save_findings() {
    if (const auto path =
            ask_save_path(*this, "Save the findings", "findings", "Table (*.csv);;All figures (*.json)"))
      save(*path, extension_of(*path) == ".json" ? json_text(to_json(*report_)) : findings_csv(*report_));
  }

  Session& session_;
  JobControl* control_;
  UlpPlot* plot_;
  QLineEdit* names_ = new QLineEdit;
  QLineEdit* start_ = new QLineEdit;
  QSpinBox* inputs_ = new QSpinBox;
  QSpinBox* runs_ = new QSpinBox;
  QCheckBox* exhaustive_ = new QCheckBox("every float");
  QLabel* coverage_ = plain_label();
  QPushButton* reproduce_ = new QPushButton("Save a reproducer…");
  QPushButton* save_ = new QPushButton("Save the findings…");
  QTableWidget* findings_ = plain_table("lab_findings", "Findings");
  QTableWidget* operators_ = plain_table("lab_trials", "Operators");
  QTableWidget* advisories_ = plain_table("lab_advisories", "Advisories from timing");
  QTableWidget* kernels_ = plain_table("lab_kernels", "Our protected GEMM with one mutated input value");
  std::shared_ptr<const LabReport> report_;
};

}  // namespace

QWidget* make_numerics_page(Session& session) { return new NumericsPage(session); }

}  // namespace abft
