#include "ui/layers/layer_delegate.h"

#include <QComboBox>
#include <QLineEdit>
#include <QPainter>

#include "engine/config/values.h"
#include "ui/layers/layer_model.h"
#include "ui/text.h"

namespace abft {

void LayerDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option,
                          const QModelIndex& index) const {
  QStyledItemDelegate::paint(painter, option, index);
  const QVariant share = index.data(LayerModel::kShareRole);
  if (!share.isValid() || option.state.testFlag(QStyle::State_Selected)) return;
  QRect bar = option.rect.adjusted(2, 3, -1, -3);
  bar.setLeft(bar.right() - qRound(bar.width() * share.toDouble()) + 1);
  painter->fillRect(bar, QColor(40, 140, 210, 50));
}

QSize LayerDelegate::sizeHint(const QStyleOptionViewItem& option, const QModelIndex& /*index*/) const {
  return {0, option.fontMetrics.height() + 6};
}

QWidget* LayerDelegate::createEditor(QWidget* parent, const QStyleOptionViewItem& /*option*/,
                                     const QModelIndex& index) const {
  if (index.column() != LayerModel::method) return new QLineEdit(parent);
  auto* methods = new QComboBox(parent);
  for (const Method method : kMethods) methods->addItem(qt(text_of(method)));
  auto* self = const_cast<LayerDelegate*>(this);  // Its signals are not const.
  connect(methods, &QComboBox::activated, self, [self, methods] {
    self->commit_(methods->property("index").toPersistentModelIndex(), methods->currentText());
    Q_EMIT self->closeEditor(methods);
  });
  return methods;
}

// Only once: results that stream in must not wipe what is being typed.
void LayerDelegate::setEditorData(QWidget* editor, const QModelIndex& index) const {
  if (editor->property("index").isValid()) return;
  editor->setProperty("index", QPersistentModelIndex(index));
  QStyledItemDelegate::setEditorData(editor, index);
}

void LayerDelegate::setModelData(QWidget* editor, QAbstractItemModel* /*model*/,
                                 const QModelIndex& index) const {
  auto* text = qobject_cast<QLineEdit*>(editor);
  if (!text || !text->isModified()) return;
  text->setModified(false);
  commit_(index, text->text());
}

}  // namespace abft
