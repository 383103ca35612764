#include "ui/runs/runs_page.h"

#include "engine/common/revision.h"
#include "engine/common/text.h"
#include "ui/plots/curve_plot.h"
#include "ui/plots/figure_dialog.h"
#include "ui/plots/legend.h"
#include "ui/runs/run_details.h"
#include "ui/text.h"
#include "ui/widgets.h"

namespace abft {
namespace {

// The kept runs alone, against the setting that one of them varies.
class RunsPlot final : public CurvePlot {
 public:
  RunsPlot(Session& session, const QString& name, Quantity quantity, std::function<const Run*()> leading)
      : CurvePlot(session, name, quantity), leading_(std::move(leading)) {}

 private:
  chart::Chart describe() override {
    const std::vector<Run>& runs = session_.runs.all();
    const auto has_curves = [](const Run& run) {
      return run.is_shown && run.results.over < Over::thresholds;
    };
    const auto first = std::ranges::find_if(runs, has_curves);
    const Run* leading = leading_() && has_curves(*leading_()) ? leading_()
                         : first == runs.end()                 ? nullptr
                                                               : &*first;
    if (leading) view_.over = leading->results.over;
    view_.has_absolute_axis = leading && leading->has_absolute_axis;
    view_.allowed_drop = session_.measurements.wanted().allowed_drop;
    chart::Chart chart = curve_chart(curves_of(runs, view_, 1), view_);
    if (chart::data_of(chart).empty())
      chart.notice = runs.empty() ? "Runs that you pin or add appear here." : "No ticked run has this curve.";
    return chart;
  }

  std::function<const Run*()> leading_;
};

class RunsPage final : public QWidget {
 public:
  RunsPage(Session& session, const std::function<void()>& ask_for_files) : session_(session) {
    setObjectName("runs_page");
    plots_ = {new RunsPlot(session, "runs_quality", Quantity::quality, [this] { return chosen(); }),
              new RunsPlot(session, "runs_overhead", Quantity::overhead, [this] { return chosen(); })};
    QPushButton* figure =
        button("export_figure", "Export figure…", this, [this] { export_figure(session_, *window()); });
    figure->setProperty("primary", true);
    QWidget* bar = stacked(QBoxLayout::LeftToRight,
                           {{button("pin", "Pin the current run", this, [this] { session_.runs.pin(); }), 0},
                            {button("add_runs", "Add results or studies…", this, ask_for_files), 0},
                            {restore_, 0},
                            {remove_, 0},
                            {new QWidget, 1},
                            {plots_[0]->make_choices(), 0},
                            {plots_[1]->make_choices(), 0},
                            {figure, 0}});
    notes_->setObjectName("run_notes");
    runs_->setEditTriggers(QAbstractItemView::DoubleClicked | QAbstractItemView::EditKeyPressed);
    runs_->setToolTip(
        "A ticked run lies on every plot that it has figures for. Double-click a name to change it.");
    QWidget* tables =
        stacked(QBoxLayout::LeftToRight,
                {{runs_, 6}, {stacked(QBoxLayout::TopToBottom, {{details_, 1}, {notes_, 0}}), 5}});
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 8, 0, 0);
    column->addWidget(bar);
    column->addWidget(
        split("runs_and_plots", Qt::Vertical, with_legend({plots_[0], plots_[1]}), tables, {6400, 3600}), 1);

    connect(runs_, &QTableWidget::itemChanged, this, &RunsPage::take_edit);
    connect(runs_, &QTableWidget::itemSelectionChanged, this, [this] { show_chosen(now()); });
    connect(&session.measurements, &Measurements::changed, this, &RunsPage::refresh);
    connect(&session.runs, &Runs::changed, this, &RunsPage::refresh, Qt::QueuedConnection);
  }

 private:
  void showEvent(QShowEvent* /*event*/) override { refresh(); }

  // The selected run, or else the latest.
  const Run* chosen() const {
    const std::vector<Run>& runs = session_.runs.all();
    const int row = runs_->selectedItems().empty() ? -1 : runs_->selectedItems().front()->row();
    return runs.empty() ? nullptr : row >= 0 && row < std::ssize(runs) ? &runs[row] : &runs.back();
  }

  std::optional<Run> now() const {
    return session_.sources.evaluator() ? std::optional(session_.measurements.current_run()) : std::nullopt;
  }

  void take_edit(const QTableWidgetItem* item) {
    if (item->column() != 0 || item->row() >= std::ssize(session_.runs.all())) return;
    session_.runs.show(item->row(), item->checkState() == Qt::Checked);
    session_.runs.rename(item->row(), item->text().toStdString());
  }

  void refresh() {
    // New figures must not take away a name that is being typed.
    if (!isVisible() || runs_->indexWidget(runs_->currentIndex())) return;
    const std::vector<Run>& runs = session_.runs.all();
    const std::optional<Run> current = now();
    const TaskInfo& task = session_.measurements.task();
    Rows rows{{"Run", "Model", capitalised(task.samples), std::string(task[Role::quality].title),
               std::string(task[Role::drop].title), "Overhead"}};
    for (const Run& run : runs) {
      rows.push_back({run.name, brief_name(run.from.model.name).toStdString()});
      std::ranges::move(figures_of(run, current ? &*current : nullptr), std::back_inserter(rows.back()));
    }
    const QSignalBlocker silent(runs_);
    fill(*runs_, rows);
    for (int row = 0; row < runs_->rowCount(); ++row) {
      runs_->item(row, 0)->setCheckState(runs[row].is_shown ? Qt::Checked : Qt::Unchecked);
      for (int column = 1; column < runs_->columnCount(); ++column)
        runs_->item(row, column)->setFlags(Qt::ItemIsEnabled | Qt::ItemIsSelectable);
    }
    runs_->setColumnWidth(0, std::max(static_cast<QAbstractItemView*>(runs_)->sizeHintForColumn(0), 60) + 24);
    show_chosen(current);
  }

  void show_chosen(const std::optional<Run>& current) {
    const Run* run = chosen();
    fill(*details_, !run              ? Rows{{"Details"}}
                    : run->is_printed ? points_of(*run)
                                      : differences_between(*run, current ? *current : *run));
    say_when_empty(*details_, run ? "It has the current settings." : "");
    QStringList notes;
    if (run && !run->is_printed) notes << qt(revision_note(run->revision));
    for (const std::string& note : run ? run->notes : std::vector<std::string>()) notes << qt(note);
    notes_->setText(notes.join(' ').trimmed());
    notes_->setVisible(!notes_->text().isEmpty());
    restore_->setEnabled(run && !run->is_printed);
    remove_->setEnabled(run != nullptr);
    for (CurvePlot* plot : plots_) plot->redraw_soon();
  }

  Session& session_;
  std::array<CurvePlot*, 2> plots_{};
  QTableWidget* runs_ = plain_table(
      "runs", "Kept runs",
      "Pin the current run to compare later ones with it, or add results that abft printed with --json.");
  QTableWidget* details_ = plain_table("run_details", "Details of the chosen run");
  QLabel* notes_ = faint_label();
  QPushButton* restore_ = button("restore", "Restore its settings", this, [this] {
    session_.editor.change(chosen()->results.current.config, "restore");
  });
  QPushButton* remove_ = button("remove_run", "Remove", this,
                                [this] { session_.runs.remove(chosen() - session_.runs.all().data()); });
};

}  // namespace

QWidget* make_runs_page(Session& session, const std::function<void()>& ask_for_files) {
  return new RunsPage(session, ask_for_files);
}

}  // namespace abft
