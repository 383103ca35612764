#include "ui/paper/paper_page.h"

#include <QComboBox>
#include <QDesktopServices>
#include <QFileDialog>
#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>

#include "engine/common/error.h"
#include "engine/paper/paper.h"
#include "engine/results/report.h"
#include "ui/paper/figure_viewer.h"
#include "ui/session/job_control.h"
#include "ui/session/job_messages.h"
#include "ui/text.h"
#include "ui/widgets.h"

namespace abft {
namespace {

class PaperPage final : public QWidget {
 public:
  explicit PaperPage(Session& session)
      : session_(session), control_(new JobControl(session, [this] { return make_job(); })) {
    setObjectName("paper_page");
    QLabel* purpose = faint_label(
        "Repeats the experiments of the ApproxABFT paper on the open model and data, and writes a report "
        "with their plots and data. Untuned methods take the default T1, T2 and block in "
        "every layer. A run resumes from what its folder holds.");
    QWidget* form = make_form();
    connect(control_, &JobControl::running_changed, form, &QWidget::setDisabled);
    connect(open_, &QPushButton::clicked, this, [this] { QDesktopServices::openUrl(report_); });
    connect(&session.sources, &Sources::opened, this, [this] {
      const Path model = portable_name(session_.sources.setup().model.name);
      folder_->setText(QDir::home().filePath("abft-paper/" + qt(model.filename()).replace(':', '-')));
      show_format();
      show_paper({});
    });
    connect(&session.editor, &ConfigEditor::changed, this, &PaperPage::show_format);
    conditions_->setAccessibleName("Conditions");
    conditions_->setTabChangesFocus(true);
    conditions_->setReadOnly(true);
    conditions_->setPlaceholderText("The conditions of the run appear here.");
    auto* side = new QWidget;
    side->setFixedWidth(fontMetrics().averageCharWidth() * 50);
    auto* column = new QVBoxLayout(side);
    column->setContentsMargins(0, 0, 6, 0);
    for (QWidget* part : std::initializer_list<QWidget*>{purpose, form, control_, open_})
      column->addWidget(part);
    column->addWidget(conditions_, 1);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(0, 8, 0, 0);
    row->addWidget(side);
    row->addWidget(split("paper", Qt::Vertical, figures_, table_, {6600, 3400}), 1);
    show_paper({});
  }

 private:
  QWidget* make_form() {
    auto* browse = new QPushButton("Choose…");
    connect(browse, &QPushButton::clicked, this, [this] {
      const QString chosen =
          QFileDialog::getExistingDirectory(this, "Folder for the report", folder_->text());
      if (!chosen.isEmpty()) folder_->setText(chosen);
    });
    folder_->setObjectName("folder");
    folder_->setAccessibleName("Folder");
    formats_->setObjectName("paper_formats");
    formats_->setAccessibleName("Format");
    formats_->addItems({"As it is set", "fp32 and q8.8"});
    size_->setAccessibleName("Size");
    tuning_->setAccessibleName("Tuning");
    size_->addItems({"Quick: 250 images", "Full: 1,000 images"});
    tuning_->setObjectName("tuning");
    tuning_->addItems({"At one BER", "At each BER", "None, for large models"});
    auto* place = new QHBoxLayout;
    place->addWidget(folder_);
    place->addWidget(browse);
    auto* fields = new QWidget;
    auto* form = new QFormLayout(fields);
    form->setContentsMargins({});
    form->addRow("Folder", place);
    form->addRow("Format", formats_);
    form->addRow("Size", size_);
    form->addRow("Tuning", tuning_);
    return fields;
  }

  void show_format() {
    if (!session_.sources.evaluator()) return;
    const std::string format =
        common_text(session_.editor.config(), session_.sources.evaluator()->subject().info(), Field::format);
    formats_->setItemText(0, qt(format) + ", as it is set");
  }

  JobControl::Job make_job() {
    if (folder_->text().trimmed().isEmpty()) throw InputError("Folder: is empty. Choose one for the report.");
    PaperJob job{.folder = QFileInfo(folder_->text()).absoluteFilePath().toStdString(),
                 .config = session_.editor.active_config(),
                 .selection = {.trials = session_.sources.evaluator()->selection().trials,
                               .margin = session_.sources.evaluator()->selection().margin},
                 .threads = session_.sources.setup().threads,
                 .quick = size_->currentIndex() == 0,
                 .tuning = static_cast<PaperTuning>(tuning_->currentIndex()),
                 .outputs = session_.files.outputs()};
    if (formats_->currentIndex() == 0) job.formats.clear();
    show_paper({});
    return [this, job, subject = session_.sources.evaluator()->subject()](const Monitor& monitor) mutable {
      job.on_progress = [&](const Paper& so_far) {
        post(*control_, monitor.stop, [this, so_far] { show_paper(so_far); });
      };
      post(*control_, monitor.stop,
           [this, paper = reproduce_paper(subject, job, monitor)] { show_paper(paper); });
    };
  }

  void show_paper(const Paper& paper) {
    figures_->show_figures(paper.figures);
    fill(*table_, summary_table(paper.findings));
    conditions_->clear();
    for (const std::string& condition : paper.conditions) conditions_->appendPlainText(qt(condition) + '\n');
    conditions_->moveCursor(QTextCursor::Start);
    report_ = QUrl::fromLocalFile(qt(paper.report));
    open_->setEnabled(!paper.report.empty());
  }

  Session& session_;
  JobControl* control_;
  QLineEdit* folder_ = new QLineEdit;
  QComboBox* formats_ = new QComboBox;
  QComboBox* size_ = new QComboBox;
  QComboBox* tuning_ = new QComboBox;
  QPushButton* open_ = new QPushButton("Open the report");
  QTableWidget* table_ = plain_table("findings", "Summary",
                                     "The summary appears here, once the methods are tuned and measured.");
  FigureViewer* figures_ = new FigureViewer(session_);
  QPlainTextEdit* conditions_ = new QPlainTextEdit;
  QUrl report_;
};

}  // namespace

QWidget* make_paper_page(Session& session) { return new PaperPage(session); }

}  // namespace abft
