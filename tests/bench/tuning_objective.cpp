// tuning_objective BER SEED: the objective of `abft tune` on the demo, for other optimisers. It prints the
// space's size, then answers each line of [T1, T2, block] steps, one for each layer, with the figures.
#include <iostream>

#include "engine/config/values.h"
#include "engine/model/process.h"
#include "engine/results/report.h"
#include "engine/run/setup.h"
#include "engine/tune/trial.h"

int main(int argc, char** argv) try {
  using namespace abft;
  configure_process();
  const std::vector<std::string> words(argv, argv + argc);
  Config config{.defaults = {.ber = parse_ber(words.at(1))}};
  Evaluator evaluator(Setup().open({}), {.samples = Goal::kUsualSamples});
  const ModelInfo& model = evaluator.subject().info();
  std::cout << Json{{"layers", model.layers.size()},
                    {"steps", {menu::kSteps[0], menu::kSteps[1], menu::kSteps[2]}}}
            << '\n';
  std::size_t trial = 0;
  for (std::string line; std::getline(std::cin, line);) {
    config.seed = seed_for(parse_seed(words.at(2)), Stage::search, trial++);
    Choices choices;
    for (const Json& steps : parse_json(line))
      choices.push_back(menu::choice_of(menu::number_of({steps.at(0), steps.at(1), steps.at(2)})));
    std::cout << summary_json(evaluator.evaluate(with_choices(config, model.layer_names(), choices)), model)
              << '\n';
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
