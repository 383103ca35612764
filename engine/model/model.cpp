#include "engine/model/model.h"

#include <malloc.h>

#include <future>
#include <numeric>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/data/input_forms.h"
#include "engine/model/architectures/scope.h"
#include "engine/model/graph/compile.h"
#include "engine/model/import/locate.h"
#include "engine/model/import/safetensors.h"
#include "engine/model/torch_model.h"
#include "engine/model/torch_scope.h"

namespace abft {
namespace {

constexpr std::string_view kUnknownOperator = "Unknown builtin op: ";

// The last line of an interpreter's report is the cause.
std::string last_line(std::string_view report) {
  const std::string_view text = trim(report);
  return printable(text.substr(text.rfind('\n') + 1, 400));
}

template <class Step>
auto with_plain_errors(const std::string& what_failed, const std::string& remedy, Step step) {
  try {
    return step();
  } catch (const InputError&) {
    throw;
  } catch (const Stopped&) {
    throw;
  } catch (const c10::Error& error) {
    if (is_out_of_memory(error)) throw;
    const std::string_view message = trim(error.what_without_backtrace());
    throw InputError(
        c10::str(what_failed, " (", last_line(message.substr(0, message.find('\n'))), "). ", remedy));
  } catch (const Json::exception& error) {
    throw InputError(c10::str(what_failed, " (", cause_of(error), "). ", remedy));
  } catch (const std::exception& error) {
    if (is_out_of_memory(error)) throw;
    const std::string_view message = trim(error.what());
    if (message.starts_with(kUnknownOperator)) {
      throw InputError(
          "uses " +
          last_line(message.substr(kUnknownOperator.size(), message.find('.') - kUnknownOperator.size())) +
          ", which touches files or is not one of PyTorch's own operators. Save the model without it.");
    }
    throw InputError(c10::str(what_failed, " (", last_line(message), "). ", remedy));
  }
}

Program import_file(const ModelFile& file, const ModelSource& source) {
  return with_plain_errors("cannot be loaded", "Copy or save it again.", [&] {
    if (file.format == ModelFormat::checkpoint) return import_checkpoint(file.paths, file.card, source);
    if (!source.entry.empty()) throw InputError("is no checkpoint with several entries. Leave --entry out.");
    if (file.format == ModelFormat::exported_program) return import_exported_program(file.paths.front());
    if (file.format == ModelFormat::torchscript) return import_torchscript(file.paths.front());
    Card card = file.card.value_or(Card());
    if (file.format == ModelFormat::onnx) return import_onnx(file.paths.front(), card);
    NamedTensors weights;
    for (const Path& shard : file.paths) {
      const auto read = [&] { return read_safetensors(shard); };
      weights.merge(file.paths.size() > 1 ? within(shard.filename(), read) : read());
    }
    apply_options(card, source);
    return built_in_program(std::move(weights), card);
  });
}

// A model of one file has that file's hash.
std::string hash_of(const std::vector<Path>& files, std::string so_far = "") {
  for (const Path& file : files) {
    const std::string own = InputFile(file).sha256();
    so_far = so_far.empty() ? own : sha256(so_far.append(own));
  }
  return so_far;
}

std::string hash_of(const NamedTensors& weights) {
  const TorchScope scope;
  std::string so_far;
  for (const auto& [name, weight] : weights) {
    const at::Tensor dense = weight.contiguous();
    so_far = sha256(so_far.append(name).append(
        sha256({static_cast<const char*>(dense.const_data_ptr()), dense.nbytes()})));
  }
  return so_far;
}

// N×1×V stands for several outputs that were joined, or for a sequence of one.
bool is_a_row(const std::vector<std::int64_t>& shape) {
  return shape.empty() || c10::multiply_integers(shape) == shape.front();
}

// Leaves the first form of input that the model runs on in its card. One that gives logits comes first.
Compiled compile_for_data(Program& program, bool states_no_shape, const Dataset* data, Device device,
                          std::vector<std::string>& notes, const Monitor& monitor) {
  struct Attempt {
    Compiled compiled;
    Preprocessing form;
    std::vector<std::string> notes;
  };
  std::optional<Attempt> best;
  std::exception_ptr first_failure;
  for (Preprocessing& form : input_forms(program.card.preprocessing, states_no_shape, data)) {
    try {
      std::vector<std::string> guesses;
      complete(form, data ? picture_size_of(*data, form.size) : std::nullopt, guesses);
      program.card.preprocessing = form;
      Compiled compiled = with_plain_errors(
          form.shape.empty() ? "cannot run on images of " + size_text(form.size.list())
                             : "cannot run on samples of " + size_text(form.shape),
          "Check the input size, which --size sets.", [&] { return compile(program, device, monitor); });
      const bool gives_logits = is_a_row(compiled.output_shape);
      if (!best || gives_logits) best.emplace(std::move(compiled), form, guesses);
      if (gives_logits) break;
    } catch (const InputError&) {
      if (!first_failure) first_failure = std::current_exception();
    }
  }
  if (!best) std::rethrow_exception(first_failure);
  program.card.preprocessing = best->form;
  notes.insert(notes.end(), best->notes.begin(), best->notes.end());
  return std::move(best->compiled);
}

// Texts of their own lengths are traced, and their layers listed, at the mean length.
Compiled compile_for_text(Program& program, const TextInput& text, const Dataset* data, Device device,
                          const Monitor& monitor) {
  int length = text.context;
  if (data && !data->lengths.empty())
    length = static_cast<int>(std::lround(std::reduce(data->lengths.begin(), data->lengths.end(), 0.0) /
                                          static_cast<double>(data->size)));
  program.card.preprocessing = {
      .size = {1, 1, length}, .whole_at_input_size = true, .shape = {-1}, .takes_pictures = false};
  return with_plain_errors(c10::str("cannot run on ", length, " tokens"), "Check its config, and --context.",
                           [&] { return compile(program, device, monitor); });
}

void describe_outputs(ModelInfo& info, const Compiled& compiled, const Card& card) {
  const Classes& stated = card.classes;
  info.outputs = static_cast<int>(c10::multiply_integers(compiled.output_shape));
  const bool has_classes = is_a_row(compiled.output_shape) && !(card.text && card.compares_outputs);
  info.classes.count = has_classes ? std::max(info.outputs, 2) : 0;
  if (std::ssize(stated.names) == info.classes.count) info.classes.names = stated.names;
  info.decision_level = compiled.ends_in_sigmoid ? 0.5F : 0;
}

}  // namespace

struct ImportedModel::Parts {
  ModelFile file;
  std::future<std::string> hash;
  Program program;
  ModelInfo info;
};

ImportedModel::ImportedModel(const ModelSource& source, const Monitor& monitor)
    : parts_(std::make_unique<Parts>()) {
  const TorchScope scope;
  within(source.name, [&] {
    const auto check_card = [&](Card card) {
      apply_options(card, source);
      architecture_for(card);
    };
    auto& [file, hash, program, info] = *parts_;
    file = with_plain_errors("cannot be opened", "Check the path.",
                             [&] { return locate_model(source.name, monitor, check_card); });
    monitor.report("Opening the model");
    hash = std::async(std::launch::async, [paths = file.paths] { return hash_of(paths); });
    program = import_file(file, source);
    info = {.source = source, .files = file.paths, .notes = program.notes};
    info.files.insert(info.files.end(), program.files.begin(), program.files.end());
    apply_options(program.card, source);
    info.design = program.card.design();
    if (!program.card.text) return refuse_options_of_text(source);
    info.files.push_back(locate_tokenizer(source.tokenizer, file, monitor));
    complete_text(*program.card.text, program.fixed_length, source, info.files.back());
    info.design += InputFile(info.files.back()).sha256();
  });
}

ImportedModel::ImportedModel(const ModelSource& source, const Program& in_memory)
    : parts_(std::make_unique<Parts>()) {
  within(source.name, [&] {
    auto& [file, hash, program, info] = *parts_;
    file.format = ModelFormat::torchscript;  // Neither states the shape of its input.
    program = in_memory;
    hash = std::async(std::launch::async, [weights = program.weights] { return hash_of(weights); });
    info = {.source = source};
    apply_options(program.card, source);
    info.design = program.card.design();
    refuse_options_of_text(source);
  });
}

ImportedModel::~ImportedModel() = default;

const std::optional<TextInput>& ImportedModel::text() const { return parts_->program.card.text; }

std::shared_ptr<const Model> ImportedModel::make_ready(Device device, const Dataset* data,
                                                       const Monitor& monitor) {
  const TorchScope scope;
  const DeviceChoice chosen = choose_device(device);
  return within(parts_->info.source.name, [&] {
    auto& [file, hash, program, info] = *parts_;
    Card& card = program.card;
    Compiled compiled = card.text ? compile_for_text(program, *card.text, data, chosen.device, monitor)
                                  : compile_for_data(program, file.format == ModelFormat::torchscript, data,
                                                     chosen.device, info.notes, monitor);
    // Converting and tracing a language model leaves half its size in the allocator.
    if (card.text) malloc_trim(0);
    info.input = card.preprocessing.size;
    info.preprocessing = card.preprocessing;
    info.text = card.text;
    info.sha256 = hash_of(program.files, hash.get());
    // Each state dict of a checkpoint is a model of its own.
    if (!info.source.entry.empty()) info.sha256 = sha256(info.sha256 + info.source.entry);
    describe_outputs(info, compiled, card);
    info.layers = compiled.runner.layers();
    if (const auto quantised = std::ranges::count_if(info.layers, &Layer::is_quantised); quantised > 0)
      info.notes.push_back(c10::str(quantised, " of the ", info.layers.size(),
                                    " layers are quantised, and run in int8 with the model's own scales."));
    info.uncovered = compiled.uncovered;
    info.batch = compiled.batch;
    info.device = chosen.device;
    if (!chosen.note.empty()) info.notes.push_back(chosen.note);
    return make_torch_model(std::move(info), std::move(program), std::move(compiled.runner));
  });
}

std::shared_ptr<const Model> open_model(const ModelSource& source, Device device, const Dataset* data,
                                        const Monitor& monitor) {
  return ImportedModel(source, monitor).make_ready(device, data, monitor);
}

}  // namespace abft
