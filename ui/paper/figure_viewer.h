#pragma once

#include <QComboBox>

#include "engine/paper/figure.h"
#include "ui/plots/plot.h"

namespace abft {

// Shows one of the paper's figures at a time. It turns to each new one, until the user chooses another.
class FigureViewer : public QWidget {
 public:
  explicit FigureViewer(Session& session);

  void show_figures(std::span<const Figure> figures);

 private:
  struct Page {
    QString caption;
    std::vector<chart::Chart> panels;
  };

  void turn_to(int index);

  QComboBox* titles_ = new QComboBox;
  QLabel* caption_;
  std::vector<FixedPlot*> plots_;
  std::vector<Page> pages_;
  bool follows_ = true;
};

}  // namespace abft
