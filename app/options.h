#pragma once

#include <map>

#include "engine/study/setup.h"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace abft {

// The options that the window and the command line share. They are kept as text and read by the engine's
// own parsers, so that a setting means the same everywhere.
class Options {
 public:
  void add_model_options(CLI::App& app);
  void add_study_options(CLI::App& app);
  void add_setting(CLI::App& app, Field field);
  void add(CLI::App& app, const std::string& name, const std::string& form, const std::string& help);

  std::optional<std::string> given(const std::string& name) const;
  void forget(const std::string& name) { given_.erase(name); }
  Setup setup() const;

 private:
  std::map<std::string, std::string> given_;
};

// Parses the arguments and runs `body`. Bad input gives one message and the status 2.
int run_program(CLI::App& app, int argc, char** argv, const std::function<int()>& body);

}  // namespace abft
