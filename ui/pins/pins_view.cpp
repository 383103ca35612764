#include "ui/pins/pins_view.h"

#include <QPushButton>
#include <set>

#include "engine/common/revision.h"
#include "engine/common/text.h"
#include "engine/config/values.h"
#include "ui/text.h"
#include "ui/widgets.h"

namespace abft {
namespace {

using Rows = std::vector<std::vector<std::string>>;

// Of `now`, and by how many points it differs from `pinned`.
std::vector<std::string> figures_of(const std::string& name, const Result& now, const Result* pinned) {
  std::vector<std::string> row{name, grouped_text(now.samples)};
  const auto values_of = [](const Result& result) {
    return std::array{result.measures[Role::quality].value, result.measures[Role::drop].value,
                      result.overhead.value};
  };
  for (std::size_t index = 0; const double value : values_of(now)) {
    row.push_back(now.samples > 0 ? percent_text(value) : "–");
    if (pinned && now.samples > 0)
      row.back() += QString::asprintf(" (%+.2f)", 100 * (value - values_of(*pinned).at(index))).toStdString();
    ++index;
  }
  return row;
}

Rows differences(const Run& pin, const Run& now) {
  Rows rows{{"Differs in", "Pinned", "Now"}};
  const auto compare = [&](const std::string& name, const std::string& then, const std::string& current) {
    if (then != current) rows.push_back({name, then, current});
  };
  const Config& before = pin.results.current.config;
  const Config& after = now.results.current.config;
  compare("Engine revision", std::to_string(pin.revision), std::to_string(now.revision));
  compare("Model", pin.from.model.name, now.from.model.name);
  compare("Data", pin.from.data, now.from.data);

  compare("Seed", std::to_string(before.seed), std::to_string(after.seed));
  for (const Field field : kFields)
    compare("Default " + title_of(field).toStdString(), get(before.defaults, field),
            get(after.defaults, field));
  std::set<std::pair<std::string, Field>> own;
  for (const Config* config : {&before, &after}) {
    for (const auto& [layer, overrides] : config->layers) {
      for (const auto& [field, text] : overrides) own.emplace(layer, field);
    }
  }
  for (const auto& [layer, field] : own)
    compare(layer + ' ' + title_of(field).toStdString(), get(before.settings_of(layer), field),
            get(after.settings_of(layer), field));
  return rows;
}

class PinsView final : public QWidget {
 public:
  explicit PinsView(Session& session) : session_(session) {
    auto* pin = new QPushButton("Pin the current run");
    pin->setObjectName("pin");
    restore_->setObjectName("restore");
    remove_->setObjectName("unpin");
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    QWidget* buttons =
        stacked(QBoxLayout::LeftToRight, {{pin, 0}, {restore_, 0}, {remove_, 0}, {new QWidget, 1}});
    row->addWidget(stacked(QBoxLayout::TopToBottom, {{runs_, 1}, {buttons, 0}}), 5);
    row->addWidget(differences_, 3);
    connect(pin, &QPushButton::clicked, &session.pins, &Pins::pin);
    connect(restore_, &QPushButton::clicked, this, [this] {
      session_.editor.change(session_.pins.runs().at(chosen()).results.current.config, "restore");
    });
    connect(remove_, &QPushButton::clicked, this, [this] { session_.pins.unpin(chosen()); });
    connect(runs_, &QTableWidget::itemSelectionChanged, this, &PinsView::refresh, Qt::QueuedConnection);
    connect(&session.measurements, &Measurements::changed, this, &PinsView::refresh);
    connect(&session.pins, &Pins::changed, this, &PinsView::refresh);
  }

 private:
  void showEvent(QShowEvent* /*event*/) override { refresh(); }

  // The selected pin, or else the latest.
  std::size_t chosen() const {
    const auto row = static_cast<std::size_t>(std::max(runs_->currentRow(), 0));
    return row > 0 && row <= session_.pins.runs().size() ? row - 1 : session_.pins.runs().size() - 1;
  }

  void refresh() {
    if (!isVisible() || !session_.sources.evaluator()) return;
    const std::vector<Run>& pins = session_.pins.runs();
    const Run now = session_.measurements.current_run();
    const Run* baseline = pins.empty() ? nullptr : &pins[chosen()];
    const bool comparable = baseline && baseline->revision == kEngineRevision;
    Rows rows{{"Run", "Images", "Accuracy", "Drop", "Overhead"},
              figures_of(comparable ? "Now, against pin " + std::to_string(chosen() + 1) : "Now",
                         now.results.current, comparable ? &baseline->results.current : nullptr)};
    for (const Run& pin : pins) {
      const std::string engine =
          pin.revision == kEngineRevision ? "" : "(engine revision " + std::to_string(pin.revision) + ") ";
      rows.push_back(figures_of(std::to_string(rows.size() - 1) + ": " + engine + pin.name,
                                pin.results.current, nullptr));
    }
    fill(*runs_, rows);
    fill(*differences_, differences(baseline ? *baseline : now, now));
    restore_->setEnabled(baseline != nullptr);
    remove_->setEnabled(baseline != nullptr);
  }

  Session& session_;
  QTableWidget* runs_ = plain_table("runs", "Pinned runs");
  QTableWidget* differences_ = plain_table("differences", "Settings that differ from the pinned run");
  QPushButton* restore_ = new QPushButton("Restore its settings");
  QPushButton* remove_ = new QPushButton("Remove");
};

}  // namespace

QWidget* make_pins_view(Session& session) { return new PinsView(session); }

}  // namespace abft
