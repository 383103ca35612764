#include "ui/mistakes/mistakes_view.h"

#include "engine/common/text.h"
#include "engine/run/inspection.h"
#include "ui/mistakes/error_map_plot.h"
#include "ui/session/job_messages.h"
#include "ui/text.h"
#include "ui/widgets.h"

namespace abft {
namespace {

constexpr int kPictureSide = 112;

// Floats are stretched to fill the range, since normalised ones have no fixed black and white.
QImage picture_of(const Image& sample) {
  const auto [channels, height, width] = sample.size;
  QImage picture(width, height, QImage::Format_RGB32);
  std::visit(
      [&](const auto& pixels) {
        const auto [darkest, brightest] = std::ranges::minmax(pixels);
        const bool stretched = sample.range != PixelRange::to_255 && brightest > darkest;
        for (Index pixel = 0; pixel < picture.sizeInBytes() / 4; ++pixel) {
          const auto level = [&](Index channel) {
            channel = std::min<Index>(channel, sample.size.channels - 1);
            const double value =
                pixels[sample.planar ? channel * (sample.size.values() / sample.size.channels) + pixel
                                     : pixel * sample.size.channels + channel];
            return static_cast<int>(stretched ? 255 * (value - darkest) / (brightest - darkest) : value);
          };
          picture.setPixel(static_cast<int>(pixel % picture.width()),
                           static_cast<int>(pixel / picture.width()), qRgb(level(0), level(1), level(2)));
        }
      },
      sample.pixels);
  return picture.scaled(kPictureSide, kPictureSide, Qt::KeepAspectRatio,
                        width > kPictureSide ? Qt::SmoothTransformation : Qt::FastTransformation);
}

QString caption_of(const ModelInfo& model, const Inspection& found, ErrorMapPlot::Drawing& drawing) {
  const Layer& layer = model.layers[found.layer];
  return qt(layer.name + (layer.shape.gemms > 1 ? ", GEMM " + std::to_string(found.gemm) : "") + ": " +
            grouped_text(drawing.counts[Fate::corrected]) + " corrected, " +
            grouped_text(drawing.counts[Fate::replaced]) + ' ' + drawing.replaced + ", " +
            grouped_text(drawing.counts[Fate::missed]) + " missed. The largest error left is " +
            rounded_text(drawing.largest_left / found.sigma) + "σ." +
            (found.map.verdict() == Verdict::poisoned
                 ? " The layer's input was already ruined, so it was passed on unchanged."
                 : "") +
            (!found.map.protection.checksums || found.map.verdict() != Verdict::passed ? ""
             : !found.map.site.is_seen_by_checksums ? " The checksums were taken from the same faulty inputs."
                                                    : " Its MSD was under T1."));
}

class MistakesView final : public QWidget {
 public:
  explicit MistakesView(Session& session) : session_(session), map_(new ErrorMapPlot(session)) {
    caused_only_->setObjectName("caused_only");
    caused_only_->setChecked(true);
    caused_only_->setToolTip(
        "Leave out the images that the model gets wrong without faults too. The list has the first 200 of "
        "each kind.");
    picture_->setObjectName("picture");
    picture_->setAccessibleName("The chosen image");
    picture_->setFixedWidth(kPictureSide);
    caption_->setObjectName("caption");
    caption_->setWordWrap(true);
    caption_->setToolTip(
        "The first selected layer, or with none selected the first that is left with the most error");
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->addWidget(stacked(QBoxLayout::TopToBottom, {{caused_only_, 0}, {table_, 1}}), 2);
    row->addWidget(picture_);
    row->addWidget(stacked(QBoxLayout::TopToBottom, {{caption_, 0}, {map_, 1}}), 3);
    connect(caused_only_, &QCheckBox::toggled, this, &MistakesView::refresh);
    connect(&session.measurements, &Measurements::changed, this, &MistakesView::refresh);
    connect(table_, &QTableWidget::itemSelectionChanged, this, &MistakesView::inspect_chosen);
    connect(&session.selection, &LayerSelection::changed, this, &MistakesView::inspect_chosen);
    connect(&session.editor, &ConfigEditor::changed, table_, &QTableWidget::clearSelection);
    connect(&session.sources, &Sources::samples_changed, table_, &QTableWidget::clearSelection);
    connect(&session.sources, &Sources::about_to_open, this, [this] {
      table_->clearSelection();
      listed_.reset();
    });
  }

 private:
  void showEvent(QShowEvent* /*event*/) override { refresh(); }

  void refresh() {
    if (!isVisible() || !session_.sources.evaluator()) return;
    table_->setEnabled(!session_.measurements.current_is_stale());
    std::vector<Mistake> mistakes = session_.measurements.results().current.mistakes;
    if (caused_only_->isChecked()) std::erase_if(mistakes, std::not_fn(&Mistake::is_caused_by_faults));
    if (mistakes == listed_) return;
    if (listed_ && std::ranges::mismatch(*listed_, mistakes).in1 != listed_->end()) table_->clearSelection();
    listed_ = mistakes;
    const std::vector<std::string>& names = session_.sources.evaluator()->subject().info().classes.names;
    const auto name_of = [&](int number) {
      return number < 0                   ? "not finite"
             : number < std::ssize(names) ? names[number].substr(0, names[number].find(','))
                                          : std::to_string(number);
    };
    std::vector<std::vector<std::string>> rows{{"Image", "Label", "Clean", "Faulty"}};
    for (const Mistake& one : mistakes) {
      rows.push_back(
          {std::to_string(one.sample) + (one.trial > 0 ? ", trial " + std::to_string(one.trial + 1) : ""),
           name_of(one.truth), name_of(one.clean), name_of(one.faulty)});
    }
    fill(*table_, rows);
  }

  void inspect_chosen() {
    inspector_.stop();
    map_->show_drawing({});
    caption_->clear();
    picture_->clear();
    if (table_->selectedItems().empty() || !listed_ || session_.measurements.current_is_stale()) return;
    const LayerIndices& selected = session_.selection.layers();
    inspector_.submit([this, subject = session_.sources.evaluator()->subject(),
                       config = session_.editor.active_config(),
                       mistake = listed_->at(table_->selectedItems().front()->row()),
                       layer = selected.empty() ? std::nullopt : std::optional(selected.front())](
                          const std::stop_token& stop) {
      try {
        const QImage picture = picture_of(subject.data->load(mistake.sample, subject.info().input.channels));
        post(*this, stop, [this, picture] { picture_->setPixmap(QPixmap::fromImage(picture)); });
        const Inspection found = inspect(subject, config, mistake, layer, {stop});
        ErrorMapPlot::Drawing drawing(found.map);
        post(*this, stop, [this, caption = caption_of(subject.info(), found, drawing), drawing] {
          caption_->setText(caption);
          map_->show_drawing(drawing);
        });
      } catch (const std::exception& error) {
        post(*this, stop, [this, message = message_of(error)] { Q_EMIT session_.messages.failed(message); });
      }
    });
  }

  Session& session_;
  ErrorMapPlot* map_;
  QCheckBox* caused_only_ = new QCheckBox("Only those that the faults caused");
  QTableWidget* table_ = plain_table("mistakes", "Misclassified images");
  QLabel* picture_ = new QLabel;
  QLabel* caption_ = plain_label();
  std::optional<std::vector<Mistake>> listed_;
  JobThread inspector_;
};

}  // namespace

QWidget* make_mistakes_view(Session& session) { return new MistakesView(session); }

}  // namespace abft
