#include "engine/model/graph/compile.h"

#include <ATen/CPUGeneratorImpl.h>

#include <bit>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/model/graph/tracer.h"

namespace abft {
namespace {

// Small batches stay in the CPU's caches; a GPU needs large ones.
int preferred_batch(const ImageSize& size, at::Device device) {
  constexpr unsigned kPixelsPerBatch = 16 * 32 * 32;
  const unsigned batch = std::bit_floor(std::clamp(kPixelsPerBatch / (size.height * size.width), 1U, 16U));
  return static_cast<int>(device.is_cuda() ? 16 * batch : batch);
}

at::Tensor noise(int batch, const ImageSize& size, std::uint64_t seed) {
  return at::randn({batch, size.channels, size.height, size.width}, at::detail::createCPUGenerator(seed));
}

bool agree(const at::Tensor& found, const at::Tensor& expected) {
  return (found - expected).abs().max().item<double>() <= 1e-2 * expected.abs().max().item<double>();
}

[[noreturn]] void refuse_mixing() {
  throw InputError(
      "mixes the images of a batch, so its GEMMs cannot be told apart by image. Export it with a batch of "
      "1.");
}

// The rows that changed when only the last image did show how a site's rows are dealt out to the images.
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
    auto* site = std::get_if<Site>(&node.work);
    if (!site || index >= second.row_sums.size()) continue;
    const at::Tensor changed =
        first.row_sums[index].isclose(second.row_sums[index], 1e-9, 0, true).logical_not().nonzero();
    site->run = run_length(changed, site->rows(), first.graph.batch);
    ++index;
  }
}

Compiled compile_for(const Program& program, int batch, at::Device device, const Monitor& monitor) {
  const ImageSize& size = program.card.preprocessing.size;
  const at::Tensor images = noise(batch, size, 1);
  Trace traced = trace(program, images, monitor);
  const at::Tensor& logits = traced.logits;
  if (logits.dim() < 2 || logits.size(0) != batch || logits.numel() != batch * logits.size(1) ||
      logits.size(1) < 2) {
    throw InputError(c10::str("returns ", size_text(logits.sizes()), " for a batch of ", batch,
                              ". An image classifier returns one row of two or more logits for each image."));
  }
  at::Tensor expected;
  if (!program.built_in) {
    images[batch - 1].copy_(noise(1, size, 2)[0]);
    const Trace second = trace(program, images, monitor);
    assign_rows(traced, second);
    expected = second.logits.flatten();
    if (batch > 1 && !at::allclose(second.logits.slice(0, 0, -1), logits.slice(0, 0, -1), 1e-5, 0, true))
      refuse_mixing();
  }
  Graph& graph = traced.graph;
  remove_unused_nodes(graph);
  name_sites(graph);
  fuse_into_sites(graph);
  std::vector<Uncovered> uncovered = graph.uncovered;
  Compiled compiled{Runner(std::move(graph), device), batch, static_cast<int>(logits.size(1)),
                    std::move(uncovered)};
  if (compiled.runner.layers().empty())
    throw InputError("has no convolution, linear or attention layer to study.");
  if (!logits.isfinite().all().item<bool>())
    throw InputError("gives logits that are not finite even without faults. Check its weights.");
  if (program.built_in) return compiled;

  Pass pass;
  pass.from = compiled.runner.input(images);
  pass.images = {0, batch};
  if (!agree(at::tensor(compiled.runner.run(pass).logits), expected)) {
    throw InputError(
        "computes something that its graph of operators does not capture, such as a step that depends on "
        "pixel values or on memory layout. Save it with torch.export.");
  }
  return compiled;
}

}  // namespace

Compiled compile(const Program& program, at::Device device, const Monitor& monitor) {
  const int preferred = preferred_batch(program.card.preprocessing.size, device);
  std::vector<int> batches{program.fixed_batch > 0 ? program.fixed_batch : preferred};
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

}  // namespace abft
