#pragma once

#include <QAbstractTableModel>

#include "ui/session/session.h"

namespace abft {

// The first row holds the defaults and the totals, and each other row a layer.
class LayerModel : public QAbstractTableModel {
  Q_OBJECT

 public:
  enum Column : std::uint8_t {
    name,
    sizes,
    work,
    method,
    ber,
    t1,
    t2,
    block,
    flips,
    alarms,
    corrected,
    zeroed,
    overhead,
    columns
  };
  static constexpr int kShareRole = Qt::UserRole;

  LayerModel(Session& session, QObject* parent);

  static Session::Targets targets_of(int row) {
    return row == 0 ? Session::Targets() : Session::Targets{row - 1};
  }

  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& parent = {}) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
  Qt::ItemFlags flags(const QModelIndex& index) const override;
  bool setData(const QModelIndex& index, const QVariant& value, int role) override;

 private:
  QVariant description(const QModelIndex& index, int role) const;
  QVariant setting(const QModelIndex& index, int role) const;
  QVariant count(const QModelIndex& index, int role) const;
  void refresh(Column first, Column last);

  Session& session_;
  double largest_work_ = 0;
};

}  // namespace abft
