#pragma once

#include <QLabel>
#include <QPushButton>

#include "engine/results/ranking.h"
#include "ui/session/session.h"

namespace abft {

class RankingTable;
class SampleStrip;

// The first page. It says in a sentence which protection is the cheapest that is good enough, and shows why.
class OverviewPage : public QWidget {
  Q_OBJECT

 public:
  explicit OverviewPage(Session& session);

 Q_SIGNALS:
  void opening_wanted();
  void tuning_wanted();
  void export_wanted();

 protected:
  void showEvent(QShowEvent* event) override;
  void changeEvent(QEvent* event) override;

 private:
  QWidget* make_question();
  QWidget* make_answer();
  std::vector<Ranked> ranking() const;
  void use(std::optional<Method> method);
  void refresh();

  Session& session_;
  QLabel* answer_;
  QLabel* notes_;
  QPushButton* tune_ = nullptr;
  QPushButton* export_ = nullptr;
  RankingTable* table_;
  SampleStrip* strip_;
};

}  // namespace abft
