#include "ui/explore/summary.h"

#include <QGridLayout>
#include <QMessageBox>
#include <QPushButton>

#include "engine/common/text.h"
#include "ui/text.h"

namespace abft {
namespace {

struct Figure {
  const char* title;
  const char* help;
  Estimate Result::* estimate;
};

constexpr std::array kFigures{
    Figure{"Accuracy", "Top-1 accuracy with faults and protection, and its 95% interval.", &Result::accuracy},
    Figure{"Drop", "Accuracy lost against the clean run on the same images.", &Result::drop},
    Figure{"SDC rate", "Silent data corruption: the share of predictions that differ from the clean run's.",
           &Result::sdc_rate},
    Figure{"Overhead", "The checks' arithmetic, as a share of the GEMMs' own.", &Result::overhead}};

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
  cells.reserve(kFigures.size());
  for (const Figure& figure : kFigures) cells.push_back(add_cell(*row, figure.title, figure.help, 2));
  QLabel* images = add_cell(*row, "Measured", "Images measured at the current settings so far.", 1);
  QLabel* notes = plain_label();
  notes->setObjectName("notes");
  notes->setWordWrap(true);
  notes->hide();
  auto* column = new QVBoxLayout(summary);
  column->setContentsMargins({});
  column->addLayout(row);
  column->addWidget(notes);

  const auto refresh = [=, &session] {
    const Result& result = session.results().current;
    const QString large = "<span style='font-size: x-large; font-weight: 600'>%1</span>";
    for (std::size_t index = 0; index < cells.size(); ++index) {
      const Estimate& estimate = result.*kFigures.at(index).estimate;
      const QString value = result.images == 0 ? large.arg("–")
                                               : large.arg(qt(percent_text(estimate.value))) + "&nbsp; " +
                                                     qt(interval_text(estimate.low, estimate.high));
      cells[index]->setText(QString(kFigures.at(index).title) + "&nbsp; " + value);
      cells[index]->setEnabled(!session.current_is_stale());
    }
    images->setText(large.arg(qt(grouped_text(result.images))) + " images");
    images->setEnabled(!session.current_is_stale());
    QStringList lines;
    for (const std::string& note :
         session.study() ? session.study()->notes(result) : std::vector<std::string>())
      lines.push_back("Note: " + qt(note));
    notes->setText(lines.join('\n'));
    notes->setVisible(!lines.empty());
  };
  QObject::connect(&session, &Session::results_changed, summary, refresh);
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
    for (const Uncovered& one :
         session.study() ? session.study()->subject().info().uncovered : std::vector<Uncovered>()) {
      lines.push_back(QString("%1 × %2").arg(one.calls).arg(qt(one.operation)) +
                      (with_reasons ? ": " + qt(one.reason) : ""));
    }
    return lines;
  };
  QObject::connect(&session, &Session::opened, button, [=] {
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
