#include "ui/tune/trial_table.h"

#include <QApplication>

#include "engine/common/text.h"
#include "ui/widgets.h"

namespace abft {
namespace {

std::string stage_of(const Trial& trial) {
  constexpr std::array kTitles{"search", "check",          "held out",     "uniform",
                               "",       "paper's search", "paper's check"};
  return trial.stage == Stage::other_ber ? "BER × " + rounded_text(trial.ber_factor)
                                         : kTitles.at(static_cast<std::size_t>(trial.stage));
}

std::vector<std::string> row_of(const Trial& trial, const TrialLog& log) {
  const Estimate& figure = trial.figure(log.deciding_figure());
  const bool is_judged = is_check(trial.stage) || trial.stage == Stage::held_out;
  const auto text_of = [&](double share) {
    return rounded_text(100 * share, log.deciding_figure() == Limit::accuracy ? 3 : 2);
  };
  return {(!is_judged                                     ? ""
           : trial.meets_with_margin(log.contents().goal) ? "✓ "
                                                          : "✗ ") +
              stage_of(trial),
          percent_text(trial.overhead.value),
          text_of(figure.value) +
              (figure.has_interval() ? " (" + text_of(figure.low) + " to " + text_of(figure.high) + ')' : ""),
          grouped_text(std::lround(trial.seen.samples))};
}

}  // namespace

QWidget* make_trial_table(TrialLog& log) {
  QTableWidget* table = plain_table("trials", "Trials", "Each trial is listed here as it ends.");
  const auto refresh = [table, &log] {
    std::vector<std::vector<std::string>> rows{
        {"Stage", "Overhead", log.title_of_deciding_figure(), "Samples"}};
    for (const Trial& trial : log.contents().trials) rows.push_back(row_of(trial, log));
    const QSignalBlocker silent(table);
    fill(*table, rows);
    const auto shown = static_cast<int>(log.on_show().value_or(-1));
    if (shown != table->currentRow()) table->setCurrentCell(shown, 0);
  };
  QObject::connect(&log, &TrialLog::changed, table, refresh);
  QObject::connect(table, &QTableWidget::currentCellChanged, table,
                   [table, &log](int row, int /*column*/, int earlier) {
                     // Tabbing into the table gives it a current cell too, and must not change the settings.
                     if (row >= 0 && row != earlier &&
                         (earlier >= 0 || QApplication::mouseButtons() != Qt::NoButton || !table->hasFocus()))
                       log.pick(row);
                   });
  refresh();
  return table;
}

}  // namespace abft
