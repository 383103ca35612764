#include "ui/explore/summary.h"

#include <QGridLayout>
#include <QMessageBox>
#include <QPushButton>

#include "engine/common/text.h"
#include "engine/measures/figure_text.h"
#include "ui/text.h"

namespace abft {
namespace {

constexpr std::array kRoles{Role::quality, Role::drop, Role::sdc_rate};

// Equal columns whatever the text, so that nothing shifts as the figures change.
QLabel* add_cell(QHBoxLayout& row, const QString& name, const QString& help, int stretch) {
  auto* cell = new QLabel;
  cell->setObjectName(name);
  cell->setToolTip(help);
  cell->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  row.addWidget(cell, stretch);
  return cell;
}

}  // namespace

QWidget* make_summary(Session& session) {
  auto* summary = new QWidget;
  auto* row = new QHBoxLayout;
  std::vector<QLabel*> cells;
  cells.reserve(kRoles.size());
  for (const Role role : kRoles) cells.push_back(add_cell(*row, qt(default_task()[role].title), {}, 2));
  QLabel* overhead = add_cell(*row, "Overhead", "The checks' arithmetic, as a share of the GEMMs' own.", 2);
  QLabel* samples = add_cell(*row, "Measured", "Samples measured at the current settings so far.", 1);
  QLabel* notes = plain_label();
  notes->setObjectName("notes");
  notes->setWordWrap(true);
  notes->hide();
  auto* column = new QVBoxLayout(summary);
  column->setContentsMargins({});
  column->addLayout(row);
  column->addWidget(notes);

  const auto refresh = [=, &session] {
    const Result& result = session.measurements.results().current;
    const QString large = "<span style='font-size: x-large; font-weight: 600'>%1</span>";
    const TaskInfo& task = *result.measures.task;
    const auto show = [&](QLabel& cell, const QString& title, const std::string& value,
                          const std::string& interval) {
      cell.setText(title + "&nbsp; " +
                   (result.samples == 0 ? large.arg("–") : large.arg(qt(value)) + "&nbsp; " + qt(interval)));
      cell.setEnabled(!session.measurements.current_is_stale());
    };
    for (std::size_t index = 0; const Role role : kRoles) {
      cells[index]->setToolTip(qt(task[role].help) + " Its 95% interval follows it.");
      show(*cells[index++], qt(task[role].title), value_text(task[role], result.measures[role]),
           interval_text(task[role], result.measures[role]));
    }
    show(*overhead, "Overhead", percent_text(result.overhead.value),
         interval_text(result.overhead.low, result.overhead.high));
    samples->setText(large.arg(qt(grouped_text(result.samples))) + ' ' + qt(task.samples));
    samples->setEnabled(!session.measurements.current_is_stale());
    QStringList lines;
    for (const std::string& note : session.sources.evaluator() ? session.sources.evaluator()->notes(result)
                                                               : std::vector<std::string>())
      lines.push_back("Note: " + qt(note));
    notes->setText(lines.join('\n'));
    notes->setVisible(!lines.empty());
  };
  QObject::connect(&session.measurements, &Measurements::changed, summary, refresh);
  refresh();
  return summary;
}

QWidget* make_coverage(Session& session) {
  auto* button = new QPushButton;
  button->setObjectName("coverage");
  button->setFlat(true);
  button->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  button->setStyleSheet("text-align: left; padding: 2px");
  const auto listed = [&session](bool with_reasons) {
    QStringList lines;
    for (const Uncovered& one : session.sources.evaluator()
                                    ? session.sources.evaluator()->subject().info().uncovered
                                    : std::vector<Uncovered>()) {
      lines.push_back(QString("%1 × %2").arg(one.calls).arg(qt(one.operation)) +
                      (with_reasons ? ": " + qt(one.reason) : ""));
    }
    return lines;
  };
  QObject::connect(&session.sources, &Sources::opened, button, [=] {
    const QStringList names = listed(false);
    button->setText(names.empty() ? "Every multiplying operator is listed below."
                                  : "Not protected: " + names.join(", ") + ". Why…");
    button->setEnabled(!names.empty());
  });
  QObject::connect(button, &QPushButton::clicked, button, [=] {
    auto* box = new QMessageBox(
        QMessageBox::Information, "Not protected",
        "These operators multiply too, but get neither faults nor checks.\n\n" + listed(true).join('\n'),
        QMessageBox::Close, button->window());
    box->setTextFormat(Qt::PlainText);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->open();
  });
  return button;
}

}  // namespace abft
