#include "ui/results/results_page.h"

#include "engine/common/text.h"
#include "engine/measures/figure_text.h"
#include "ui/plots/curve_plot.h"
#include "ui/text.h"
#include "ui/widgets.h"

namespace abft {
namespace {

class PrintedPlot final : public CurvePlot {
 public:
  PrintedPlot(Session& session, Quantity quantity, PrintedResults results)
      : CurvePlot(session, quantity), results_(std::move(results)) {
    setObjectName("printed_" + objectName());
    legend->setVisible(quantity == Quantity::quality);
    // A logarithmic axis has no place for a BER of 0. The table has it.
    for (Curve& curve : results_.curves)
      std::erase_if(curve.points, [](const CurvePoint& point) { return point.x == 0; });
  }

 private:
  void rebuild() override {
    for (const Curve& curve : results_.curves)
      add_curve(curve, results_.curves, style_of(curve), Qt::SolidLine, false);
    fit_axes({});
    add_clean_level(results_.first);
  }

  PrintedResults results_;
};

}  // namespace

QWidget* make_results_page(Session& session, const PrintedResults& results) {
  constexpr std::array kRoles{Role::quality, Role::drop, Role::sdc_rate};
  const TaskInfo& task = *results.first.task;
  std::vector<std::vector<std::string>> rows{{"Method", "BER", capitalised(task.samples)}};
  for (const Role role : kRoles) rows.back().emplace_back(task[role].title);
  rows.back().emplace_back("Overhead");
  const auto add_cell = [&](const std::string& value, const std::string& interval) {
    rows.back().push_back(interval.empty() ? value : value + " (" + interval + ')');
  };
  for (const Curve& curve : results.curves) {
    for (const CurvePoint& point : curve.points) {
      rows.push_back({style_of(curve).name.toStdString(), exact_text(point.x), grouped_text(point.samples)});
      for (const Role role : kRoles)
        add_cell(value_text(task[role], point.measures[role]),
                 interval_text(task[role], point.measures[role]));
      add_cell(percent_text(point.overhead.value), interval_text(point.overhead.low, point.overhead.high));
    }
  }
  QTableWidget* table = plain_table("printed_points", "Points");
  fill(*table, rows);
  QLabel* title = plain_label(qt(results.title));
  for (const std::string& note : results.notes) title->setText(title->text() + "\nNote: " + qt(note));
  title->setWordWrap(true);
  QWidget* plots = stacked(QBoxLayout::LeftToRight,
                           {{new PrintedPlot(session, CurvePlot::Quantity::quality, results), 1},
                            {new PrintedPlot(session, CurvePlot::Quantity::overhead, results), 1}});
  QWidget* page = stacked(QBoxLayout::TopToBottom, {{title, 0}, {plots, 3}, {table, 2}});
  page->layout()->setContentsMargins(0, 6, 0, 0);
  page->setObjectName("results_page");
  return page;
}

}  // namespace abft
