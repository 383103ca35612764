#include "engine/model/model.h"

#include <future>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/common/workers.h"
#include "engine/model/graph/compile.h"
#include "engine/model/import/locate.h"
#include "engine/model/preprocess.h"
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

Program import_file(const ModelFile& file) {
  return with_plain_errors("cannot be loaded", "Copy or save it again.", [&] {
    if (file.format == ModelFormat::exported_program) return import_exported_program(file.path);
    if (file.format == ModelFormat::torchscript) return import_torchscript(file.path);
    Program program = import_safetensors(file.path);
    program.card = file.card.value_or(Card());
    return program;
  });
}

class TorchModel final : public Model {
 public:
  TorchModel(ModelInfo info, Program program, Runner runner)
      : info_(std::move(info)), program_(std::move(program)), runner_(std::move(runner)) {}

  const ModelInfo& info() const override { return info_; }

  Activations prepare(Span slots, const std::function<Image(int slot)>& load, int threads) const override {
    const TorchScope scope;
    const ImageSize& size = info_.input;
    // From pinned memory, the copy to a GPU joins the queue and does not hold this thread up.
    const at::TensorOptions memory = at::TensorOptions().pinned_memory(info_.device == Device::cuda);
    const at::Tensor batch =
        at::empty({info_.batch, size.height, size.width, size.channels}, memory).permute({0, 3, 1, 2});
    batch.slice(0, 0, slots.begin).zero_();
    batch.slice(0, slots.end).zero_();
    parallel_for(slots.size(), threads, [&](Index place) {
      const TorchScope of_worker;
      const int slot = slots.begin + static_cast<int>(place);
      preprocess(load(slot), program_.card.preprocessing, batch[slot]);
    });
    return runner_.input(batch);
  }

  PassResult run(const Pass& pass) const override {
    const TorchScope scope;
    return runner_.run(pass);
  }

  std::vector<float> largest_weights(int layer) const override {
    const TorchScope scope;
    const at::Tensor& weight = runner_.node_of(layer).weight;
    return weight.defined() ? values_of(weight.abs().flatten(1).amax(1)) : std::vector<float>();
  }

  std::vector<float> pixels_of(const Activations& input) const override {
    const TorchScope scope;
    return values_of(input.tensors->alive.front().second);
  }

  std::vector<float> run_baseline(const Activations& input, Baseline baseline) const override {
    const TorchScope scope;
    const at::Tensor& images = input.tensors->alive.front().second;
    const Program& program = baseline_for(baseline, images.device());
    return values_of(program(baseline == Baseline::eager ? images.contiguous() : images.clone()));
  }

 private:
  static std::vector<float> values_of(const at::Tensor& tensor) {
    const at::Tensor dense = tensor.cpu().contiguous();
    return {dense.const_data_ptr<float>(), dense.const_data_ptr<float>() + dense.numel()};
  }

  const Program& baseline_for(Baseline baseline, at::Device device) const {
    const std::scoped_lock lock(mutex_);
    if (baselines_.contains(baseline)) return baselines_[baseline];
    const bool channels_last = baseline == Baseline::channels_last;
    return baselines_[baseline] = program_.on(
               device, channels_last ? at::MemoryFormat::ChannelsLast : at::MemoryFormat::Contiguous);
  }

  ModelInfo info_;
  Program program_;
  Runner runner_;
  mutable std::mutex mutex_;
  mutable std::map<Baseline, Program> baselines_;
};

}  // namespace

std::shared_ptr<const Model> open_model(const ModelSource& source, Device device,
                                        std::optional<ImageSize> data_size, const Monitor& monitor) {
  const TorchScope scope;
  const DeviceChoice chosen = choose_device(device);
  return within(source.name, [&] {
    const ModelFile file = with_plain_errors("cannot be opened", "Check the path.",
                                             [&] { return locate_model(source.name, monitor); });
    monitor.report("Opening the model");
    auto hash = std::async(std::launch::async, [&] { return InputFile(file.path).sha256(); });
    Program program = import_file(file);
    ModelInfo info;
    Card& card = program.card;
    apply_options(card, source);
    complete(card.preprocessing, data_size, info.notes);
    info.design = card.design();
    info.input = card.preprocessing.size;
    info.preprocessing = card.preprocessing;
    Compiled compiled = with_plain_errors("cannot run on images of " + size_text(info.input.list()),
                                          "Check the input size, which --size sets.",
                                          [&] { return compile(program, chosen.device, monitor); });
    info.source = source;
    info.sha256 = hash.get();
    info.classes = {compiled.classes, std::ssize(card.classes.names) == compiled.classes
                                          ? card.classes.names
                                          : std::vector<std::string>()};
    info.layers = compiled.runner.layers();
    info.uncovered = compiled.uncovered;
    info.batch = compiled.batch;
    info.device = chosen.device;
    if (!chosen.note.empty()) info.notes.push_back(chosen.note);
    return std::make_shared<const TorchModel>(std::move(info), std::move(program),
                                              std::move(compiled.runner));
  });
}

}  // namespace abft
