#include "ui/window/banner.h"

#include <QHBoxLayout>

#include "ui/text.h"

namespace abft {

Banner::Banner() : text_(plain_label()), offer_(new QPushButton("Go on")) {
  setObjectName("banner");
  setStyleSheet(
      "#banner { background: rgba(213, 94, 0, 40); border: 1px solid #D55E00; border-radius: 3px; }");
  text_->setWordWrap(true);
  text_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  text_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  offer_->setObjectName("offer");
  auto* dismiss = new QPushButton("Dismiss");
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins(8, 4, 4, 4);
  row->addWidget(text_, 1);
  row->addWidget(offer_);
  row->addWidget(dismiss);
  connect(dismiss, &QPushButton::clicked, this, &QWidget::hide);
  connect(offer_, &QPushButton::clicked, this, [this] {
    hide();
    std::exchange(action_, {})();
  });
  hide();
}

void Banner::show_message(const QString& message, const QString& offer, std::function<void()> action) {
  text_->setText(message);
  offer_->setText(offer);
  offer_->setVisible(action != nullptr);
  action_ = std::move(action);
  show();
}

}  // namespace abft
