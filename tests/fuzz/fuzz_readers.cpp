// Feeds libFuzzer's bytes to the reader that ABFT_READER names. Any outcome but a result or an InputError is
// a fault.
#include <zip.h>

#include <fstream>
#include <ranges>

#include "engine/common/error.h"
#include "engine/common/json.h"
#include "engine/common/text.h"
#include "engine/config/config_file.h"
#include "engine/config/export_forms.h"
#include "engine/data/dataset.h"
#include "engine/data/input_forms.h"
#include "engine/data/label_readings.h"
#include "engine/hardware/number_table.h"
#include "engine/model/import/safetensors.h"
#include "engine/model/import/weight_files.h"
#include "engine/results/campaign.h"
#include "engine/results/window_study.h"
#include "engine/tune/study_file.h"

namespace abft {
namespace {

void read_data(const Path& path) {
  const Dataset data = open_dataset(path);
  if (data.sample_shape.size() == 1)
    as_inputs(data, {.size = {1, 4, 4}, .takes_pictures = data.sample_shape[0] == 16});
  for (const Index index : {Index{0}, data.size - 1}) data.load(index, 3);
  if (!data.labels.values.empty()) readings_of(data.labels.named(), {2, {"cat", "dog"}});
}

// A mutated archive would only fail its checksum, so the bytes are its entries: name, <|, content, |>.
void pack(const Path& path) {
  const std::string entries = InputFile(path).whole(1);
  zip_t* archive = zip_open(path.c_str(), ZIP_TRUNCATE, nullptr);
  for (const auto part : std::views::split(entries, std::string_view("|>"))) {
    const std::string_view entry(part.begin(), part.end());
    const std::size_t split = entry.find("<|");
    if (split == std::string_view::npos) continue;
    zip_source_t* source = zip_source_buffer(archive, entry.data() + split + 2, entry.size() - split - 2, 0);
    if (zip_file_add(archive, std::string(entry.substr(0, split)).c_str(), source, 0) < 0)
      zip_source_free(source);
  }
  if (zip_close(archive) != 0) zip_discard(archive);
}

// Opening a model words every exception as an InputError, so only the sanitizers can find a fault here.
void read_model(const Path& path) try {
  const c10::InferenceMode mode;
  if (path.extension() == ".safetensors") {
    read_safetensors(path);
    return;
  }
  if (path.extension() == ".onnx") {
    import_onnx(path, {})(at::ones({1, 1, 4, 4}));
    return;
  }
  if (path.extension() != ".th") pack(path);
  if (path.extension() != ".pt2") {
    import_checkpoint({path}, {}, {});
    return;
  }
  import_exported_program(path)(at::ones({2, 1, 4, 4}));
} catch (const std::exception& error) {
  throw InputError(error.what());
}

void read_export(const Path& path) {
  read_config(path);
  shipped_layers(read_json(path));
}

void read_any_study(const Path& path) {
  if (kind_of_study(path) == "tune")
    read_study(path);
  else
    read_window_study(path);
}

void read_shard(const Path& path) { merge_shards({&path, 1}).results(); }

// Both have the other beside them.
void read_texts(const Path& tokenizer, const Path& text) {
  for (const auto form : {TextInput::Form::windows, TextInput::Form::own_lengths}) {
    const Dataset data = open_text(text, {form, 4, 0, std::make_shared<const Tokenizer>(tokenizer)});
    tokens_of(data, data.size - 1);
  }
}

void read_as(const std::string& reader, const Path& path) {
  if (reader == "model")
    read_model(path);
  else if (reader == "text")
    read_texts(path.parent_path() / "vocab.txt", path);
  else if (reader == "tokenizer")
    read_texts(path, path.parent_path() / "text.txt");
  else if (reader == "card")
    read_card(read_json(path));
  else if (reader == "index")
    shards_of(path);
  else if (reader == "config")
    read_export(path);
  else if (reader == "voltages")
    read_supply_levels(path);
  else if (reader == "energies")
    read_energy_table(path);
  else if (reader == "study")
    read_any_study(path);
  else if (reader == "shard")
    read_shard(path);
  else
    read_data(path);
}

}  // namespace
}  // namespace abft

// ABFT_INPUT is where the bytes go, beside any files that belong with them.
extern "C" int LLVMFuzzerTestOneInput(const char* bytes,
                                      std::size_t size) {  // NOLINT(readability-identifier-naming)
  using namespace abft;
  const Path path = environment_variable("ABFT_INPUT");
  std::ofstream(path, std::ios::binary) << std::string_view(bytes, size);
  try {
    read_as(environment_variable("ABFT_READER"), path);
  } catch (const InputError&) {
    if (!environment_variable("ABFT_IS_SOUND").empty()) throw;  // A seed that is refused would lead nowhere.
  }
  return 0;
}
