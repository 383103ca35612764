#pragma once

#include <QTableWidget>

#include "engine/results/ranking.h"
#include "ui/session/session.h"

namespace abft {

// Ranks the methods at the current BER. It is also the plots' legend: a tick shows a method's curve.
class RankingTable : public QTableWidget {
  Q_OBJECT

 public:
  enum Column : std::uint8_t { method, tolerable_ber, drop, overhead, verdict, columns };

  explicit RankingTable(Session& session);

  void show_ranking(std::span<const Ranked> ranking);

  // The name of the curve that the user has clicked, if any.
  const std::string& chosen() const { return chosen_; }

 Q_SIGNALS:
  void chosen_changed();
  void wanted(std::optional<abft::Method> method);  // As the config's own.

 private:
  void show_row(int row, const Ranked& ranked);
  void fit_rows();
  void resizeEvent(QResizeEvent* event) override;

  Session& session_;
  std::vector<std::optional<Method>> methods_;  // By row.
  std::string chosen_;
};

}  // namespace abft
