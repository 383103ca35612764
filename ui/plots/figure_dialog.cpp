#include "ui/plots/figure_dialog.h"

#include "engine/figure/answer_charts.h"
#include "engine/figure/conversion.h"
#include "engine/figure/figure_file.h"
#include "ui/plots/curve_plot.h"
#include "ui/text.h"
#include "ui/widgets.h"
#include "ui/window/file_dialogs.h"

namespace abft {
namespace {

using chart::Layout;

QDoubleSpinBox* number_field(const char* name, const QString& title, chart::Range range, double value,
                             const QString& unit) {
  auto* box = new QDoubleSpinBox;
  box->setObjectName(name);
  box->setAccessibleName(title);
  box->setDecimals(1);
  box->setRange(range.low, range.high);
  box->setValue(QSettings().value(QString("figure/") + name, value).toDouble());
  box->setSuffix(unit);
  box->setKeyboardTracking(false);
  return box;
}

struct Panel {
  QString name;
  QString title;
  chart::Chart chart;
  bool is_chosen = true;
};

class FigureDialog final : public QDialog {
 public:
  FigureDialog(Session& session, QWidget& window, const QString& title, const std::vector<Panel>& panels)
      : QDialog(&window), session_(session) {
    setObjectName("figure_dialog");
    setWindowTitle(title);
    setAttribute(Qt::WA_DeleteOnClose);
    auto* side = new QFormLayout;
    side->addRow(heading("Panels"));
    for (const Panel& panel : panels) {
      auto* box = new QCheckBox(QString(panel.title).replace('&', "&&"));
      box->setObjectName("panel_" + panel.name);
      box->setChecked(panel.is_chosen);
      connect(box, &QCheckBox::toggled, this, &FigureDialog::show_preview);
      panels_.emplace_back(box, panel.chart);
      side->addRow(box);
    }
    side->addRow(heading("Size"));
    side->addRow("Fits", make_widths());
    side->addRow("Width", width_);
    side->addRow("Font size", font_size_);
    side->addRow(faint_label("Save it as PDF, SVG or PNG, or its points as CSV."));
    for (QDoubleSpinBox* box : {width_, font_size_})
      connect(box, &QDoubleSpinBox::valueChanged, this, &FigureDialog::show_preview);

    preview_->setObjectName("preview");
    preview_->setAlignment(Qt::AlignCenter);
    preview_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    save_->setProperty("primary", true);
    save_->setDefault(true);
    auto* grid = new QGridLayout(this);
    grid->addLayout(side, 0, 0, Qt::AlignTop);
    grid->addWidget(preview_, 0, 1);
    grid->addWidget(
        stacked(QBoxLayout::LeftToRight,
                {{problem_, 1}, {button("close", "Close", this, [this] { reject(); }), 0}, {save_, 0}}),
        1, 0, 1, 2);
    grid->setColumnStretch(1, 1);
    grid->setRowStretch(0, 1);
    resize(QSize(1100, 560).boundedTo(window.size()));
  }

 private:
  QComboBox* make_widths() {
    auto* widths = new QComboBox;
    widths->setObjectName("figure_columns");
    widths->setAccessibleName("What the figure has to fit");
    widths->setPlaceholderText("A width of your own");
    for (const chart::ColumnWidth& width : chart::kColumnWidths)
      widths->addItem(width.title, width.millimetres);
    const auto follow = [=, this] { widths->setCurrentIndex(widths->findData(width_->value())); };
    connect(widths, &QComboBox::activated, this,
            [=, this] { width_->setValue(widths->currentData().toDouble()); });
    connect(width_, &QDoubleSpinBox::valueChanged, widths, follow);
    follow();
    return widths;
  }

  std::vector<chart::Chart> chosen() const {
    std::vector<chart::Chart> charts;
    for (const auto& [box, chart] : panels_) {
      if (box->isChecked()) charts.push_back(chart);
    }
    return charts;
  }

  Layout layout_chosen() const { return {width_->value(), font_size_->value()}; }

  void resizeEvent(QResizeEvent* /*event*/) override { show_preview(); }

  // It is drawn as the file will be, and no larger than one and a half times its printed size.
  void show_preview() {
    constexpr double kMostDotsPerInch = 144;
    const std::vector<chart::Chart> charts = chosen();
    save_->setEnabled(!charts.empty());
    if (charts.empty()) return preview_->setText("Tick a panel.");
    const double ratio = devicePixelRatioF();
    const double dots = std::min(kMostDotsPerInch, std::max(preview_->width(), 100) * 25.4 / width_->value());
    QPixmap picture;
    picture.loadFromData(
        QByteArray::fromStdString(chart::png_of(chart::figure_svg(charts, layout_chosen()), dots * ratio)));
    if (picture.height() > preview_->height() * ratio)
      picture = picture.scaledToHeight(qRound(preview_->height() * ratio), Qt::SmoothTransformation);
    picture.setDevicePixelRatio(ratio);
    preview_->setPixmap(picture);
  }

  void save() {
    const auto path = ask_save_path(*this, "Export figure", "figure",
                                    "PDF (*.pdf);;SVG (*.svg);;PNG (*.png);;Its points as a table (*.csv)");
    if (!path) return;
    try {
      session_.files.outputs().claim(*path);
      chart::write_figure(*path, chosen(), layout_chosen());
    } catch (const std::exception& error) {
      return problem_->setText(message_of(error));
    }
    for (const QDoubleSpinBox* box : {width_, font_size_})
      QSettings().setValue("figure/" + box->objectName(), box->value());
    Q_EMIT session_.messages.informed("Exported " + qt(path->string()));
    accept();
  }

  static QLabel* make_problem() {
    QLabel* label = heading({});
    label->setObjectName("figure_problem");
    label->setWordWrap(true);
    return label;
  }

  Session& session_;
  std::vector<std::pair<QCheckBox*, chart::Chart>> panels_;
  QDoubleSpinBox* width_ = number_field("figure_width", "Width", Layout::kWidths, Layout().width, " mm");
  QDoubleSpinBox* font_size_ =
      number_field("figure_font", "Font size", Layout::kFontSizes, Layout().font_size, " pt");
  QLabel* preview_ = new QLabel;
  QLabel* problem_ = make_problem();
  QPushButton* save_ = button("save_figure", "Save…", this, [this] { save(); });
};

}  // namespace

void export_figure(Session& session, QWidget& window, const Plot* only) {
  QList<Plot*> plots = window.findChildren<Plot*>();
  plots.removeIf(
      [](const Plot* plot) { return !plot->isVisible() || chart::data_of(plot->chart()).empty(); });
  if (plots.empty() || (only && !plots.contains(only)))
    return Q_EMIT session.messages.failed("There is nothing plotted here to export yet.");
  std::ranges::stable_sort(plots, {}, [&](const Plot* plot) {
    const QPoint corner = plot->mapTo(&window, QPoint());
    return std::pair(corner.y(), corner.x());
  });
  std::vector<Panel> panels;
  for (const Plot* plot : plots) {
    const QString title =
        qobject_cast<const CurvePlot*>(plot) ? qt(plot->chart().y.title) : plot->accessibleName();
    panels.push_back({plot->objectName(), title, plot->chart(), !only || plot == only});
  }
  (new FigureDialog(session, window, "Export figure", panels))->open();
}

void show_answers(Session& session, QWidget& window, std::span<const Path> files) {
  std::vector<Panel> panels;
  for (const chart::Chart& chart : answer_charts(files)) {
    const QString name = qt(files[panels.size()].stem().string());
    panels.push_back({name, name, chart});
  }
  (new FigureDialog(session, window, "Saved results", panels))->open();
}

}  // namespace abft
