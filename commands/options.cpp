#include "commands/options.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <ranges>
#include <regex>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/config/command_line.h"
#include "engine/config/config_file.h"
#include "engine/config/hardware_settings.h"
#include "engine/config/values.h"
#include "engine/hardware/number_table.h"
#include "engine/model/process.h"

namespace abft {
namespace {

constexpr int kBadInput = 2;
constexpr int kMostThreads = 1024;
constexpr int kLongestList = 1000;

std::string complaint_of(const CLI::ParseError& error) {
  static const std::regex kRepeated(R"(At Most 1 required but received (\d+)$)");
  return printable(std::regex_replace(error.what(), kRepeated, "takes one value, but was given $1"));
}
constexpr std::array kProtectionFields{Field::t1, Field::t2, Field::block, Field::range, Field::stages};

}  // namespace

void Options::add(CLI::App& app, const std::string& names, const std::string& form, const std::string& help) {
  const auto store = [this, name = names.substr(0, names.find(','))](const std::string& text) {
    if (trim(text).empty())
      throw InputError("--" + name + ": is empty. Give a value, or leave the option out.");
    given_[name] = text;
  };
  app.add_option_function<std::string>(names == "images" ? "--images,--samples" : "--" + names, store, help)
      ->type_name(form);
}

void Options::add_model_options(CLI::App& app) {
  add(app, "model", "M",
      "A model folder, hf:OWNER/NAME, a .safetensors, .pth, .pt2, ONNX or TorchScript file, demo:cnn "
      "(default) or "
      "demo:vit");
  add(app, "data", "D",
      "A folder of images, CIFAR, IDX, .npy, .npz, Parquet, a CSV of paths and labels or of numbers, "
      "text, JSON lines, a table of texts and labels, or demo");
  add(app, "config", "FILE", "Settings as JSON. An export also brings its model, data and samples");
  add(app, "architecture", "NAME",
      "For bare weights, such as resnet50. Default: the built-in one that they fit");
  add(app, "mean", "R,G,B", "What preprocessing subtracts from pixels in 0 to 1");
  add(app, "std", "R,G,B", "What it then divides by");
  add(app, "size", "HxW", "The model's input size");
  add(app, "crop", "SHARE",
      "How much of the resized image is kept, such as 0.875, or none to squash all of it");
  add(app, "classes", "NAMES",
      "The model's classes in order, as a,b,c or a file with one on each line. Or how its training numbered "
      "them: numbers, torchvision or timm");
  add(app, "head", "NAME", "Which of a model's several outputs holds the logits: a key, or a place from 0");
  add(app, "entry", "KEY",
      "Which of a checkpoint's state dicts to run. Default: the averaged weights, if any");
  add(app, "max-error", "E",
      "For a model that is no classifier: how far its outputs may move, relative to their norm, such as 1%");
  add(app, "context", "N",
      "The tokens in each window of a language model (default 256), or the most in a classifier's text");
  add(app, "tokenizer", "T",
      "A tokenizer.json, its folder or hf:OWNER/NAME, for a model that has none beside it");
  add_machine_options(app);
}

void Options::add_machine_options(CLI::App& app) {
  add(app, "device", "NAME",
      "auto (default), cpu, cuda, or cuda-sim, which runs the CUDA kernels on the host for debugging");
  add(app, "threads", "N", "Default: all cores. Results do not depend on it");
}

void Options::add_hardware_option(CLI::App& app, const std::string& name) {
  const HardwareSetting& setting = hardware_setting(name);
  if (name != "broken-pe")
    return add(app, name == "minimise" ? name + ",--minimize" : name, setting.form, setting.help);
  const auto store = [this, name](const std::vector<std::string>& places) {
    for (const std::string& place : places) {
      Hardware unused;
      within("--" + name, [&] { hardware_setting(name).set(unused, place); });
      given_[name] += place + ' ';
    }
  };
  app.add_option_function<std::vector<std::string>>("--" + name, store, setting.help + ". May be repeated")
      ->type_name(setting.form)
      ->allow_extra_args(false);
}

void Options::add_fault_options(CLI::App& app) {
  add_model_options(app);
  add(app, "trials", "N", "Runs of each sample, with new faults each time (default 1)");
  add(app, "margin", "M",
      "Stop once the 95% intervals reach no further than this to either side, such as 1%");
  add_fault_settings(app);
}

void Options::add_fault_settings(CLI::App& app) {
  for (const HardwareSetting& setting : hardware_settings()) add_hardware_option(app, setting.option);
  add(app, "thresholds", "FILE",
      "Take thresholds, ranges and scales from this export. `anew` calibrates them, even where --config is "
      "an export");
  add(app, "skip", "N", "How many samples to pass over first");
  add(app, "seed", "N", "Of the faults (default 1)");
  for (const Field field :
       {Field::format, Field::site, Field::fault, Field::bits, Field::checks, Field::uncorrectable})
    add_setting(app, field);
  app.add_option("--layer", layers_,
                 "One layer's own settings, such as conv1:ber=1e-6,block=8. May be repeated")
      ->type_name("NAME:KEY=X,...")
      ->allow_extra_args(false);
}

void Options::add_protection_options(CLI::App& app) {
  add_fault_options(app);
  add(app, "images", "N", "How many samples to run");
  for (const Field field : kProtectionFields) add_setting(app, field);
}

void Options::add_injection_options(CLI::App& app) {
  for (const char* name : {"config", "device"}) add(app, name, "", "");
  add_fault_settings(app);
  for (const Field field : kProtectionFields) add_setting(app, field);
  for (const Field field : {Field::method, Field::ber}) add_setting(app, field);
}

void Options::add_setting(CLI::App& app, Field field, const char* other_default) {
  const FieldInfo& info = info_of(field);
  std::string help = info.help;
  if (!info.choices.empty())
    help += fmt::format(" {} {}.", info.takes_others ? "Such as" : "One of", fmt::join(info.choices, ", "));
  if (field == Field::block) help += " `array` is the array's own size.";
  const std::string usual = other_default ? other_default : get({}, field);
  if (!usual.empty()) help += " Default: " + usual;
  add(app, info.name, info.choices.empty() ? "X" : "NAME", help);
}

std::optional<std::string> Options::given(const std::string& name) const {
  return given_.contains(name) ? std::optional(given_.at(name)) : std::nullopt;
}

void Options::read(const std::string& name, const std::function<void(const std::string&)>& use) const {
  if (given_.contains(name)) within("--" + name, [&] { use(given_.at(name)); });
}

void Options::read_each(const std::string& name, const std::string& otherwise,
                        const std::function<void(std::string_view)>& use) const {
  within("--" + name, [&] {
    const std::string text = given(name).value_or(otherwise);
    if (std::ranges::count(text, ',') >= kLongestList)
      throw InputError("has more than 1,000 entries. Give fewer.");
    for (const auto word : std::views::split(text, ',')) use({word.begin(), word.end()});
  });
}

Config Options::layer_settings() const {
  Config config;
  for (const std::string& layer : layers_) within("--layer", [&] { apply_layer_option(config, layer); });
  return config;
}

Setup Options::setup(Setup start) const {
  Setup setup = std::move(start);
  if (const auto path = given("config")) setup = Setup::from_config(*path);
  setup.handed_over = handed_over;
  if (const auto model = given("model")) setup.use_model(*model);
  if (const auto data = given("data")) setup.use_data(*data);
  for (const auto& key : kModelOptions)
    read(key.first, [&](const std::string& text) { setup.model.*key.second = text; });

  Selection& selection = setup.selection;
  Config& config = setup.config;
  using Text = const std::string&;
  read("device", [&](Text text) { setup.device = parse_device(text); });
  read("threads",
       [&](Text text) { setup.threads = static_cast<int>(parse_whole_number(text, 1, kMostThreads)); });
  read("images",
       [&](Text text) { selection.samples = parse_whole_number(text, 1, Selection::kMostSamples); });
  read("skip", [&](Text text) { selection.skip = parse_whole_number(text, 0, Selection::kMostSamples); });
  read("trials", [&](Text text) {
    selection.trials = static_cast<int>(parse_whole_number(text, 1, Selection::kMostTrials));
  });
  read("thresholds", [&](Text text) {
    config.shipped = text == "anew" ? Shipped() : read_config(text).config.shipped;
    if (text != "anew" && !config.shipped.numbers)
      throw InputError("names a config without thresholds. Give one that `abft eval --export` wrote.");
  });
  read("seed", [&](Text text) { config.seed = parse_seed(text); });
  read("margin", [&](Text text) { selection.margin = parse_margin(text); });
  for (const HardwareSetting& setting : hardware_settings()) {
    read(setting.option, [&](Text text) {
      if (setting.option != "energy" || text.find('=') != std::string::npos)
        return setting.set(config.hardware, text);
      config.hardware.own_energies = read_energy_table(text);
    });
  }
  config.hardware.check();
  for (const Field field : kFields) {
    read(name_of(field), [&](Text text) {
      const bool follows_array = field == Field::block && lower_case(trim(text)) == "array";
      set(config.defaults, field, follows_array ? std::to_string(block_for(config.hardware.array)) : text);
    });
  }
  if (given_.contains("method")) config = config.with_method(config.defaults.method);
  for (Text layer : layers_) within("--layer", [&] { apply_layer_option(config, layer); });
  if (!layers_.empty() && setup.config_path.empty()) setup.config_path = "--layer";  // For messages.
  return setup;
}

void parse_words(CLI::App& app, const std::vector<std::string>& words) try {
  app.parse(std::vector(words.rbegin(), words.rend()));
} catch (const CLI::ParseError& error) {
  throw InputError(complaint_of(error) + '.');
}

Setup injection_setup(const std::vector<std::string>& words) {
  CLI::App app;
  Options options;
  options.add_injection_options(app);
  parse_words(app, words);
  return options.setup();
}

int run_program(CLI::App& app, int argc, char** argv, const std::function<int()>& body) {
  const std::string name = app.get_name();
  app.set_version_flag("--version", "ABFT Explorer " ABFT_VERSION);
  try {
    app.parse(argc, argv);
    configure_process();
    return body();
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    fmt::print(stderr, "{}: {}. See `{} --help`.\n", name, complaint_of(error), name);
    return kBadInput;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", name, explain(error));
    return dynamic_cast<const InputError*>(&error) ? kBadInput : 1;
  }
}

}  // namespace abft
