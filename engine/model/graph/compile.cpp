#include "engine/model/graph/compile.h"

#include <ATen/CPUGeneratorImpl.h>

#include <bit>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/model/graph/cpu_operators.h"
#include "engine/model/graph/text_graph.h"
#include "engine/model/graph/tracer.h"

namespace abft {
namespace {

// Small batches stay in the CPU's caches. A GPU needs enough work in each launch to fill it.
int preferred_batch(const Card& card, Device device) {
  const bool on_gpu = device == Device::cuda;
  const unsigned most = on_gpu ? 512 : 16;
  const ImageSize& size = card.preprocessing.size;
  unsigned places = on_gpu ? 1 << 21 : 1 << 14;
  if (card.text && card.text->form == TextInput::Form::own_lengths) return 1;
  if (card.text) places = on_gpu ? 1 << 10 : 1 << 6;
  return static_cast<int>(std::bit_floor(std::clamp(places / (size.height * size.width), 1U, most)));
}

at::Tensor noise(int batch, const Card& card, std::uint64_t seed) {
  const ImageSize& size = card.preprocessing.size;
  const std::array<std::int64_t, 4> sizes{batch, size.channels, size.height, size.width};
  const at::Generator random = at::detail::createCPUGenerator(seed);
  if (!card.text) return at::randn(sizes, random);
  const auto tokens = static_cast<std::int64_t>(card.text->tokenizer->size());
  return at::randint(card.text->vocabulary > 0 ? card.text->vocabulary : tokens, sizes, random, at::kFloat);
}

// Round-off may tip a quantiser over to its next code, and all later ones then differ by a step.
bool agree(const at::Tensor& found, const at::Tensor& expected, const Program& program) {
  const double share = program.is_quantised ? 0.25 : 1e-2;
  return found.sizes() == expected.sizes() &&
         (found - expected).abs().max().item<double>() <= share * expected.abs().max().item<double>();
}

[[noreturn]] void refuse_mixing() {
  throw InputError(
      "mixes the images of a batch, so its GEMMs cannot be told apart by image. Export it with a batch of "
      "1.");
}

// The rows that changed when only the last image did show how a GEMM node's rows are dealt out to the images.
std::int64_t run_length(const at::Tensor& changed_rows, std::int64_t rows, int batch) {
  if (rows % batch != 0) refuse_mixing();
  for (std::int64_t run = rows / batch; run > 0; --run) {
    if (rows / batch % run != 0) continue;
    if (changed_rows.floor_divide(run).remainder(batch).eq(batch - 1).all().item<bool>())
      return run == rows / batch ? 0 : run;
  }
  refuse_mixing();
}

void assign_rows(Trace& first, const Trace& second) {
  std::size_t index = 0;
  for (Node& node : first.graph.nodes) {
    auto* gemm = std::get_if<GemmNode>(&node.work);
    if (!gemm || index >= second.row_sums.size()) continue;
    const at::Tensor changed =
        first.row_sums[index].isclose(second.row_sums[index], 1e-9, 0, true).logical_not().nonzero();
    gemm->run = run_length(changed, gemm->rows(), first.graph.batch);
    ++index;
  }
}

Compiled compile_for(const Program& program, int batch, Device device, const Monitor& monitor) {
  const Card& card = program.card;
  const at::Tensor images = noise(batch, card, 1);
  const bool is_trusted = program.built_in && device != Device::cuda;
  Trace traced = trace(program, images, is_trusted ? Logits::only_finite : Logits::exact, monitor);
  const at::Tensor& logits = traced.logits;
  constexpr std::int64_t kMostOutputs = 1 << 26;
  if (logits.dim() < 1 || logits.size(0) != batch || logits.numel() == 0 ||
      (logits.numel() / batch > kMostOutputs && !card.text)) {
    throw InputError(
        c10::str("returns ", size_text(logits.sizes()), " for a batch of ", batch,
                 ". The first axis has to count the samples, with up to 67 million values for each."));
  }
  if (batch != program.fixed_batch && program.may_take_other_batches &&
      !agree(logits.slice(0, -1), trace(program, images.slice(0, -1), Logits::exact, monitor).logits,
             program))
    refuse_mixing();
  at::Tensor expected = logits.flatten();
  if (!program.built_in) {
    images[batch - 1].copy_(noise(1, card, 2)[0]);
    const Trace second = trace(program, images, Logits::exact, monitor);
    assign_rows(traced, second);
    expected = second.logits.flatten();
    if (batch > 1 && !at::allclose(second.logits.slice(0, 0, -1), logits.slice(0, 0, -1), 1e-5, 0, true))
      refuse_mixing();
  }
  Graph& graph = traced.graph;
  remove_unused_nodes(graph);
  name_sites(graph);
  fuse_into_sites(graph);
  if (card.text) fit_to_text(graph, *card.text);
  if (graph.predicts_tokens && program.built_in && device != Device::cuda) use_cpu_exponentials(graph);
  if (device != Device::cuda) use_cpu_pooling(graph);
  std::vector<Uncovered> uncovered = graph.uncovered;
  const bool is_probability = ends_in_sigmoid(graph);
  Compiled compiled{Runner(std::move(graph), device), batch, logits.sizes().slice(1).vec(), is_probability,
                    std::move(uncovered)};
  if (compiled.runner.layers().empty())
    throw InputError("has no convolution, linear or attention layer to study.");
  if (!logits.amin().isfinite().item<bool>() || !logits.amax().isfinite().item<bool>())
    throw InputError("gives logits that are not finite even without faults. Check its weights.");
  if (is_trusted) return compiled;

  // On a GPU, this pass also shows whether a batch fits into memory.
  Pass pass;
  pass.from = compiled.runner.input(images);
  pass.samples = {0, batch};
  pass.keep_whole_logits = true;
  if (!agree(at::tensor(compiled.runner.run(pass).logits), expected, program)) {
    throw InputError(
        "computes something that its graph of operators does not capture, such as a step that depends on "
        "pixel values or on memory layout. Save it with torch.export.");
  }
  return compiled;
}

Compiled compile_near(const Program& program, int preferred, Device device, const Monitor& monitor) {
  std::vector<int> batches{program.fixed_batch > 0 ? program.fixed_batch : preferred};
  if (program.may_take_other_batches && preferred != program.fixed_batch) {
    try {
      return compile_for(program, preferred, device, monitor);
    } catch (const Stopped&) {
      throw;
    } catch (const std::exception& error) {
      if (is_out_of_memory(error)) throw;  // Any other failure leaves the batch that the model states.
    }
  }
  // A traced model may have its batch size baked in without saying so.
  for (const int batch : {1, 2, 4, 8, 16, 32}) {
    if (program.fixed_batch == 0 && !program.built_in && batch != preferred) batches.push_back(batch);
  }
  std::exception_ptr first_failure;
  for (const int batch : batches) {
    try {
      return compile_for(program, batch, device, monitor);
    } catch (const Stopped&) {
      throw;
    } catch (const InputError&) {
      if (batch == 1) throw;
      if (!first_failure) first_failure = std::current_exception();
    } catch (const std::exception& error) {
      if (is_out_of_memory(error)) throw;
      if (!first_failure) first_failure = std::current_exception();
    }
  }
  std::rethrow_exception(first_failure);
}

}  // namespace

Compiled compile(const Program& program, Device device, const Monitor& monitor) {
  for (int batch = preferred_batch(program.card, device);; batch /= 2) {
    try {
      return compile_near(program, batch, device, monitor);
    } catch (const std::exception& error) {
      if (device != Device::cuda || !is_out_of_memory(error) || batch == 1 ||
          (program.fixed_batch > 0 && !program.may_take_other_batches))
        throw;
    }
  }
}

}  // namespace abft
