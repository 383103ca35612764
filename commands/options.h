#pragma once

#include <map>

#include "engine/run/setup.h"

// Reads the options of both programs, and turns errors into exit codes.
namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace abft {

// The options that the window and the command line share. They are kept as text and read by the engine's
// own parsers, so that a setting means the same everywhere.
class Options {
 public:
  void add_machine_options(CLI::App& app);
  void add_model_options(CLI::App& app);       // With those.
  void add_fault_options(CLI::App& app);       // With both of those.
  void add_protection_options(CLI::App& app);  // With all of those, and the protection's.
  void add_injection_options(CLI::App& app);   // The settings alone, for a model that another program runs.
  void add_setting(CLI::App& app, Field field, const char* other_default = nullptr);
  void add_hardware_option(CLI::App& app, const std::string& name);

  // Other spellings follow the first, as in "minimise,--minimize".
  void add(CLI::App& app, const std::string& names, const std::string& form, const std::string& help);

  std::optional<std::string> given(const std::string& name) const;
  void forget(const std::string& name) { given_.erase(name); }

  // Where the option is given, hands its text to `use`, and names the option in any error.
  void read(const std::string& name, const std::function<void(const std::string&)>& use) const;

  template <class Value>
  std::vector<Value> list(const std::string& name, const std::string& otherwise,
                          Value (*parse)(std::string_view)) const {
    std::vector<Value> values;
    read_each(name, otherwise, [&](std::string_view word) { values.push_back(parse(word)); });
    return values;
  }

  Config layer_settings() const;  // Those of --layer alone.
  Setup setup(Setup start = {}) const;

  HandedOver handed_over;

 private:
  void add_fault_settings(CLI::App& app);
  void read_each(const std::string& name, const std::string& otherwise,
                 const std::function<void(std::string_view)>& use) const;

  std::map<std::string, std::string> given_;
  std::vector<std::string> layers_;
};

// Throws an InputError for a word that does not fit.
void parse_words(CLI::App& app, const std::vector<std::string>& words);

// The setup in the settings of `inject`.
Setup injection_setup(const std::vector<std::string>& words);

// Parses the arguments and runs `body`. Bad input gives one message and the status 2.
int run_program(CLI::App& app, int argc, char** argv, const std::function<int()>& body);

}  // namespace abft
