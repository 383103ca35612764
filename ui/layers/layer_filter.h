#pragma once

#include <QSortFilterProxyModel>

#include "ui/layers/layer_model.h"

namespace abft {

// Keeps the layers whose name, operator and shape hold every word, and sorts by number. The defaults stay on
// top.
class LayerFilter : public QSortFilterProxyModel {
  Q_OBJECT

 public:
  LayerFilter(const Session& session, LayerModel& source, QObject* parent);

  void set_words(const QString& text);

 private:
  bool filterAcceptsRow(int row, const QModelIndex& parent) const override;
  bool lessThan(const QModelIndex& left, const QModelIndex& right) const override;

  const Session& session_;
  QStringList words_;
};

}  // namespace abft
