#pragma once

#include "engine/numerics/lab.h"
#include "ui/plots/plot.h"

// Plots the numerics lab's errors.
namespace abft {

// One operator's error in each back end, over its inputs.
class UlpPlot final : public Plot {
 public:
  explicit UlpPlot(Session& session);

  void show_operator(std::shared_ptr<const numerics::LabReport> report, std::size_t op);

 private:
  chart::Chart describe() override;
  chart::Scale input_scale() const;
  double place_of(double input) const;

  std::shared_ptr<const numerics::LabReport> report_;
  std::size_t op_ = 0;
  double least_decade_ = 0;
};

}  // namespace abft
