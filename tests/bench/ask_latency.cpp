// ask_latency MODEL DATA BER: how long the tuner takes to choose its next trial, as trials add up.
#include <fmt/format.h>

#include "engine/common/stopwatch.h"
#include "engine/config/values.h"
#include "engine/model/process.h"
#include "engine/run/setup.h"
#include "engine/tune/probe.h"
#include "engine/tune/surrogate.h"

int main(int argc, char** argv) try {
  using namespace abft;
  configure_process();
  const std::vector<std::string> words(argv, argv + argc);
  const Config config{.defaults = {.ber = parse_ber(words.at(3))}};
  Evaluator evaluator(Setup{{words.at(1)}, words.at(2)}.open({}), {.samples = 4});
  const ModelInfo& model = evaluator.subject().info();
  std::vector<LayerForecast> forecasts;
  for (const LayerProbe& probe : probe_layers(evaluator, config, {}))
    forecasts.push_back(
        forecast_layer(model.layers[forecasts.size()], probe, config, 2 * model.multiply_adds()));
  Optimiser optimiser(forecasts, {});
  double longest = 0;
  for (int trial = 1; trial <= 200; ++trial) {
    const Stopwatch watch;
    const Choices choices = optimiser.ask();
    longest = std::max(longest, watch.seconds());
    if (trial % 50 == 0)
      fmt::print("{} dimensions, {} trials: at most {:.3f} s\n", 3 * choices.size(), trial, longest);
    // Only the time matters, so a scrambled forecast stands in for each evaluation.
    Numbers numbers;
    std::ranges::transform(choices, std::back_inserter(numbers), menu::nearest_to);
    const Outlook total = total_outlook(forecasts, numbers);
    const double distortion = (total.escaped + 2 * total.zeroed) * std::exp(0.2 * std::sin(trial));
    optimiser.tell(choices, {500, total.recovery * (1 + 0.02 * std::cos(trial)), distortion, distortion,
                             distortion / 10});
  }
  return 0;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
