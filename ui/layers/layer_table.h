#pragma once

#include <QTableView>

#include "ui/session/session.h"

namespace abft {

class LayerTable : public QTableView {
  Q_OBJECT

 public:
  explicit LayerTable(Session& session);

  Session::Targets targets() const;

 Q_SIGNALS:
  void targets_changed(const abft::Session::Targets& targets);

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  void fit_columns();

  Session& session_;
};

}  // namespace abft
