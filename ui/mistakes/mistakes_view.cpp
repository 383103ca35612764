#include "ui/mistakes/mistakes_view.h"

#include "engine/common/text.h"
#include "engine/run/inspection.h"
#include "ui/mistakes/error_map_plot.h"
#include "ui/plots/legend.h"
#include "ui/session/job_messages.h"
#include "ui/text.h"
#include "ui/text_samples/marked_text.h"
#include "ui/text_samples/token_text.h"
#include "ui/widgets.h"

namespace abft {
namespace {

constexpr int kPictureSide = 72;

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
        "Leave out the samples that the model gets wrong without faults too. The list has the first 200 of "
        "each kind.");
    gallery_->setObjectName("mistakes");
    gallery_->setAccessibleName("Samples that went wrong");
    gallery_->setUniformItemSizes(true);
    caption_->setObjectName("caption");
    caption_->setWordWrap(true);
    caption_->setToolTip(
        "The first selected layer, or with none selected the first that is left with the most error");
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->addWidget(
        stacked(QBoxLayout::TopToBottom, {{caused_only_, 0}, {gallery_, 2}, {text_, 5}, {count_, 0}}), 9);
    row->addWidget(stacked(QBoxLayout::TopToBottom, {{caption_, 0}, {with_legend({map_}), 1}}), 10);
    connect(caused_only_, &QCheckBox::toggled, this, &MistakesView::refresh);
    connect(&session.measurements, &Measurements::changed, this, &MistakesView::refresh);
    connect(&session.pictures, &Pictures::loaded, this, &MistakesView::show_pictures);
    connect(gallery_, &QListWidget::itemSelectionChanged, this, &MistakesView::inspect_chosen);
    connect(&session.selection, &LayerSelection::changed, this, &MistakesView::inspect_chosen);
    connect(&session.editor, &ConfigEditor::changed, gallery_, &QListWidget::clearSelection);
    connect(&session.sources, &Sources::samples_changed, gallery_, &QListWidget::clearSelection);
    connect(&session.sources, &Sources::about_to_open, this, [this] {
      gallery_->clear();
      listed_.clear();
    });
    connect(&session.sources, &Sources::opened, this, &MistakesView::lay_out_gallery);
    lay_out_gallery();
  }

 private:
  const Subject& subject() const { return session_.sources.evaluator()->subject(); }
  bool has_text() const { return session_.sources.evaluator() && subject().info().text; }
  bool has_windows() const { return has_text() && subject().info().predicts_tokens(); }

  void lay_out_gallery() {
    const bool as_list = has_text();
    gallery_->setViewMode(as_list ? QListView::ListMode : QListView::IconMode);
    gallery_->setMovement(QListView::Static);
    gallery_->setResizeMode(QListView::Adjust);
    gallery_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    gallery_->setIconSize({kPictureSide, kPictureSide});
    gallery_->setGridSize(
        as_list ? QSize() : QSize(kPictureSide + 38, kPictureSide + 2 * fontMetrics().lineSpacing() + 14));
    text_->setVisible(as_list);
    text_->setMaximumHeight(has_windows() ? QWIDGETSIZE_MAX : 6 * fontMetrics().lineSpacing());
    caused_only_->setVisible(!has_windows());
  }

  void add_item(const Prediction& one) {
    const Task& task = *subject().task;
    const std::string place = capitalised(task.info().sample()) + ' ' + std::to_string(one.sample) +
                              ", trial " + std::to_string(one.trial + 1);
    auto* item = new QListWidgetItem(gallery_);
    if (has_windows()) return item->setText(qt(place + ": " + task.title_of(one.faulty)));
    item->setToolTip(plain_tooltip(qt(place + "\nLabel: " + task.title_of(one.truth) +
                                      "\nClean: " + task.title_of(one.clean) +
                                      "\nWith faults: " + task.title_of(one.faulty))));
    if (has_text())
      return item->setText(qt(task.title_of(one.truth) + " → " + task.title_of(one.faulty) + ": ") +
                           flattened(pieces_of(subject(), one.sample)));
    QPixmap blank(kPictureSide, kPictureSide);
    blank.fill(Qt::transparent);
    item->setIcon(blank);
    item->setText(qt(task.title_of(one.truth) + "\n→ " + task.title_of(one.faulty)));
    item->setSizeHint(gallery_->gridSize() - QSize(4, 4));
  }

  void showEvent(QShowEvent* /*event*/) override {
    gallery_->clearSelection();
    refresh();
  }

  void refresh() {
    if (!isVisible() || !session_.sources.evaluator()) return;
    const bool is_final = session_.measurements.current_is_final();
    gallery_->setEnabled(is_final);
    const Result& result = session_.measurements.results().current;
    std::vector<Prediction> mistakes = result.mistakes;
    if (caused_only_->isChecked()) std::erase_if(mistakes, std::not_fn(&Prediction::is_caused_by_faults));
    // While the run goes on the list only grows, and the chosen image stays.
    if (std::ranges::mismatch(listed_, mistakes).in1 != listed_.end()) gallery_->clear();
    listed_ = mistakes;
    for (const Prediction& one : std::span(listed_).subspan(gallery_->count())) add_item(one);
    show_pictures();
    count_->setText(qt(!is_final ? waiting_notice(session_)
                       : listed_.empty()
                           ? "There is none among " + grouped_text(result.samples) + ' ' +
                                 std::string(result.measures.task->samples) + ". Raise the BER to see some."
                       : has_windows() ? "The faults changed what the model expected in place of each marked "
                                         "token: [clean → with faults]."
                       : has_text()    ? "Each has its label, and then the answer with faults."
                                       : "Each has its label, and under it the answer with faults."));
    if (is_final && gallery_->selectedItems().empty())
      gallery_->setCurrentRow(0, QItemSelectionModel::ClearAndSelect);
  }

  void show_pictures() {
    for (int row = 0; row < gallery_->count() && isVisible() && !has_text(); ++row) {
      QListWidgetItem& item = *gallery_->item(row);
      if (item.data(Qt::UserRole).toBool()) continue;
      const QPixmap picture = session_.pictures.of(listed_.at(row).sample, kPictureSide, devicePixelRatioF());
      if (picture.isNull()) continue;
      item.setIcon(picture);
      item.setData(Qt::UserRole, true);
    }
  }

  void inspect_chosen() {
    inspector_.stop();
    map_->show_drawing({});
    caption_->clear();
    text_->clear();
    if (gallery_->selectedItems().empty() || !isVisible() || !session_.measurements.current_is_final())
      return;
    const LayerIndices& selected = session_.selection.layers();
    const Prediction& chosen = listed_.at(gallery_->row(gallery_->selectedItems().front()));
    if (has_text()) text_->show_sample(subject(), chosen);
    inspector_.submit([this, subject = subject(), config = session_.editor.active_config(), mistake = chosen,
                       layer = selected.empty() ? std::nullopt : std::optional(selected.front())](
                          const std::stop_token& stop) {
      try {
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
  QListWidget* gallery_ = new QListWidget;
  MarkedText* text_ = new MarkedText;
  QLabel* count_ = faint_label();
  QLabel* caption_ = plain_label();
  std::vector<Prediction> listed_;
  JobThread inspector_;
};

}  // namespace

QWidget* make_mistakes_view(Session& session) { return new MistakesView(session); }

}  // namespace abft
