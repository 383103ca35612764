#pragma once

#include "engine/measures/tolerance.h"
#include "engine/paper/point_store.h"

// Measures the lines of the paper's figures, tuned or untuned.
namespace abft {

inline constexpr std::array kTunableMethods{Method::block_accurate, Method::approx, Method::block_approx};

// One line of a figure: settings for each BER.
struct Series {
  std::string name;
  std::map<double, Config>
      configs;  // Each holds from its BER up to the next one's. The first holds below it too.

  Config at(double ber) const;

  // The same, with one setting forced on every layer.
  Series with(const std::string& new_name, Field field, const std::string& text) const;
};

// Measures series in one number format.
class Sweeper {
 public:
  Sweeper(PointStore& store, Config config, std::vector<double> bers, Monitor monitor);

  const ModelInfo& model() const { return store_.model(); }
  const std::vector<double>& bers() const { return bers_; }
  std::string format() const;

  Series untuned(Method method) const;
  Series best(Method method) const { return tuned.contains(method) ? tuned.at(method) : untuned(method); }

  const Json& measure(const Series& series, double ber, bool survey = false);

  // Accuracy and overhead, the latter also against `accurate`'s.
  OrderedJson row(const Series& series, double ber);

  // With `beyond`, goes on past the BERs, by half decades, until the drop has crossed the limit.
  std::map<double, Estimate> drops(const Series& series, bool beyond);

  std::map<Method, Series> tuned;

 private:
  PointStore& store_;
  Config config_;
  std::vector<double> bers_;
  Monitor monitor_;
};

}  // namespace abft
