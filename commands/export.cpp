#include <fmt/format.h>

#include "commands/commands.h"
#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/config/export_forms.h"
#include "engine/hardware/test_vectors.h"
#include "engine/hardware/verilog_package.h"
#include "engine/run/real_tiles.h"

namespace abft {
namespace {

constexpr Index kMostOutputsInATile = 1 << 16;
constexpr Index kMostOperandsInATile = 1 << 22;
constexpr const char* kVectorFiles = R"(abft_config_pkg\.sv|layers\.txt|layer_\d+_[a-z]+\.hex)";

void write_vectors(const Invocation& invocation, const std::vector<ShippedLayer>& layers, const Path& folder,
                   Outputs& outputs) {
  std::vector<ShippedLayer> chosen;
  std::vector<std::size_t> numbers;
  std::vector<std::string> notes;
  for (const ShippedLayer& layer : layers) {
    const IntegerRules tile = IntegerRules(layer).of_a_tile();
    if (!tile.checks_anything()) continue;
    if (Index{tile.m} * tile.n > kMostOutputsInATile ||
        Index{tile.m + tile.n} * tile.k > kMostOperandsInATile) {
      notes.push_back(
          fmt::format("{} has no vectors, as its tile has over 65,536 outputs or 4,194,304 operands. Give it "
                      "a block size.",
                      in_quotes(layer.name)));
      continue;
    }
    chosen.push_back(layer);
    numbers.push_back(&layer - layers.data());
  }
  if (chosen.empty())
    throw InputError("--vectors: " +
                     (notes.empty() ? "no layer has a range test or checksums. Choose a method with one."
                                    : notes.front()));

  Setup setup = invocation.options.setup(Setup::from_config(invocation.files.at(0)));
  ProgressBar progress(invocation.monitor);
  const Subject subject = open_subject(setup, progress.monitor());
  outputs.protect(subject);
  const Index sample = setup.selection.skip % subject.task->samples();
  const std::vector<IntegerGemm> tiles =
      real_tiles(subject, setup.config, chosen, sample, progress.monitor());
  progress.clear();

  write_file(made_folder(folder) / "abft_config_pkg.sv", verilog_package(layers));
  std::string list = "// ABFT Explorer: the layers that have vectors.\n";
  for (std::size_t index = 0; index < chosen.size(); ++index) {
    const IntegerRules tile = IntegerRules(chosen[index]).of_a_tile();
    const std::string title = fmt::format("{} {}", numbers[index], c_string(chosen[index].name));
    const std::vector<TestCase> cases = test_cases(tile, tiles[index], setup.config.seed + numbers[index]);
    for (const auto& [name, text] : vector_files(tile, tiles[index], cases, title))
      write_file(folder / fmt::format("layer_{}_{}.hex", numbers[index], name), text);
    list += title + '\n';
  }
  write_file(folder / "layers.txt", list);
  if (invocation.json)
    return invocation.emit(
        {{"vectors", folder.string()}, {"layers", numbers}, {"cases", kCasesPerLayer}, {"notes", notes}});
  fmt::print("{} cases for each of {} layer(s) are in {}.\n", kCasesPerLayer, chosen.size(),
             printable(folder.string()));
  print_notes(notes);
}

}  // namespace

void run_export(const Invocation& invocation) {
  const Path config = invocation.files.at(0);
  Outputs outputs = outputs_of(invocation);
  const std::optional<Path> out = output_path(invocation.options, "out", outputs);
  const std::optional<std::string> folder = invocation.options.given("vectors");
  if (out ? is_whole_export(*out) : !folder)
    throw InputError("--out: has to name a file that ends in .csv, .h or .sv.");
  if (folder) outputs.claim_all_in(*folder, kVectorFiles, "--vectors");
  const OrderedJson exported = within(config, [&] {
    const std::string text = config_text(config);
    parse_json(text);  // For its checks. It would lose the layers' order.
    return OrderedJson::parse(text, nullptr, true, true);
  });
  if (folder)
    write_vectors(invocation, within(config, [&] { return integer_layers(layers_in_order(exported)); }),
                  *folder, outputs);
  if (out) write_file(*out, within(config, [&] { return export_text(exported, *out); }));
}

}  // namespace abft
