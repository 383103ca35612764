#pragma once

#include <QStyledItemDelegate>

namespace abft {

// Draws bars in cells, and hands each finished edit on, since it may be meant for many rows.
class LayerDelegate : public QStyledItemDelegate {
 public:
  using Commit = std::function<void(const QModelIndex& index, const QString& text)>;

  LayerDelegate(Commit commit, QObject* parent) : QStyledItemDelegate(parent), commit_(std::move(commit)) {}

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override;
  QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override;
  QWidget* createEditor(QWidget* parent, const QStyleOptionViewItem& option,
                        const QModelIndex& index) const override;
  void setEditorData(QWidget* editor, const QModelIndex& index) const override;
  void setModelData(QWidget* editor, QAbstractItemModel* model, const QModelIndex& index) const override;

 private:
  Commit commit_;
};

}  // namespace abft
