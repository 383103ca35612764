#pragma once

#include <nlohmann/json_fwd.hpp>

#include "engine/run/setup.h"
#include "engine/tune/trial.h"

// The records of a tuning study's journal.
namespace abft {

nlohmann::ordered_json study_header(const Subject& subject, const Config& config, const Split& split,
                                    const Goal& goal);
nlohmann::ordered_json to_json(const Trial& trial);

struct SavedStudy {
  Setup setup;
  Goal goal;  // With the budget of its latest run.
  std::vector<std::string> layer_names;
  std::string tag;
  std::vector<Trial> trials;
  int revision = 0;  // Of the engine that measured them. Only that one can go on with the study.
};

SavedStudy read_study(const Path& path);

}  // namespace abft
