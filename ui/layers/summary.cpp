#include "ui/layers/summary.h"

#include <QGridLayout>
#include <QMessageBox>
#include <QPushButton>

#include "engine/common/text.h"
#include "engine/measures/figure_text.h"
#include "ui/text.h"
#include "ui/widgets.h"

namespace abft {
namespace {

constexpr std::array kRoles{Role::quality, Role::drop, Role::sdc_rate};

struct Line {
  QLabel* title = plain_label();
  QLabel* value = heading({});
  QLabel* interval = faint_label();
};

}  // namespace

QWidget* make_summary(Session& session) {
  auto* summary = new QWidget;
  auto* grid = new QGridLayout(summary);
  grid->setContentsMargins({});
  grid->setVerticalSpacing(2);
  grid->setColumnStretch(2, 1);
  const std::array<Line, kRoles.size() + 1> lines;
  for (int row = 0; const Line& line : lines) {
    line.value->setObjectName(row < std::ssize(kRoles) ? qt(default_task()[kRoles.at(row)].title)
                                                       : "Overhead");
    line.interval->setObjectName(line.value->objectName() + "_interval");
    line.interval->setWordWrap(false);
    line.value->setMinimumWidth(summary->fontMetrics().horizontalAdvance("200.00%") + 6);
    line.value->setAlignment(Qt::AlignRight);
    grid->addWidget(line.title, row, 0);
    grid->addWidget(line.value, row, 1);
    grid->addWidget(line.interval, row++, 2, Qt::AlignRight);
  }
  QLabel* samples = faint_label();
  grid->addWidget(samples, lines.size(), 0, 1, 3);

  const auto refresh = [=, &session] {
    const Snapshot& results = session.measurements.results();
    const Result& result = results.current;
    const TaskInfo& task = *result.measures.task;
    const auto show = [&](const Line& line, std::string_view title, std::string_view help,
                          const std::string& value, const std::string& interval) {
      line.title->setText(qt(title));
      line.title->setToolTip(qt(help));
      line.value->setText(result.samples == 0 ? "–" : qt(value));
      line.interval->setText(result.samples == 0 ? "" : qt(interval));
    };
    for (std::size_t index = 0; const Role role : kRoles)
      show(lines.at(index++), task[role].title, task[role].help,
           value_text(task[role], result.measures[role]), interval_text(task[role], result.measures[role]));
    show(lines.back(), "Overhead", "The checks' arithmetic, as a share of the GEMMs' own.",
         percent_text(result.overhead.value), interval_text(result.overhead.low, result.overhead.high));
    samples->setText(results.is_rough ? "A first look at one sample, while calibrating"
                                      : qt(grouped_text(result.samples)) + ' ' + qt(task.samples) +
                                            ", with 95% intervals");
    summary->setEnabled(!session.measurements.current_is_stale());
  };
  QObject::connect(&session.measurements, &Measurements::changed, summary, refresh);
  refresh();
  return card(summary);
}

QWidget* make_coverage(Session& session) {
  auto* button = new QPushButton;
  button->setObjectName("coverage");
  button->setFlat(true);
  button->hide();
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
    button->setText(button->fontMetrics()
                        .elidedText("Not protected: " + names.join(", "), Qt::ElideRight, 320)
                        .replace('&', "&&"));
    button->setToolTip(plain_tooltip(names.join(", ")));
    button->setVisible(!names.empty());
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
