// The GPU benchmark runs each model on plain LibTorch too. The meta device stands in for a GPU here: like
// one, it refuses to mix its tensors with the CPU's.
#include <torch/csrc/jit/api/module.h>
#include <torch/csrc/jit/passes/freeze_module.h>

#include "engine/model/import/exported_graph.h"
#include "engine/model/program.h"
#include "tests/support/files.h"

namespace abft::test {
namespace {

TEST(MovedProgram, TorchScriptTakesItsWeightsAndConstantsAlong) {
  torch::jit::Module module("Net");
  module.register_attribute("training", c10::BoolType::get(), false);
  module.register_parameter("weight", at::rand({4, 3, 1, 1}), false);
  module.define(R"(
def forward(self, images):
    sums = (images.unsqueeze(1) * self.weight).sum([2, 3, 4])
    return sums + torch.ones([4], device=torch.device("cpu"))
)");
  const Scratch scratch;
  const at::Tensor images = at::rand({2, 3, 5, 5});
  for (const torch::jit::Module& form : {module, torch::jit::freeze_module(module)}) {
    const Path path = scratch.write("net.pt", "");
    form.save(path.string());
    const Program program = import_torchscript(path);
    const at::Tensor logits = program.on(at::kMeta, at::MemoryFormat::Contiguous)(images.to(at::kMeta));
    EXPECT_TRUE(logits.is_meta());
    EXPECT_THAT(logits.sizes().vec(), testing::ElementsAre(2, 4));
    EXPECT_TRUE(at::allclose(program.on(at::kCPU, at::MemoryFormat::ChannelsLast)(images), program(images)));
  }
}

TEST(MovedProgram, AnExportedGraphMakesItsTensorsWhereItsImagesAre) {
  const Json graph = parse_json(R"({"inputs": [], "outputs": [{"as_tensor": {"name": "ones"}}], "nodes": [{
    "target": "torch.ops.aten.ones.default", "outputs": [{"as_tensor": {"name": "ones"}}],
    "inputs": [{"name": "size", "arg": {"as_ints": [2]}}, {"name": "device", "arg": {"as_device": {"type": "cpu"}}}]}]})");
  EXPECT_TRUE(run_exported_graph(graph, {}, at::kMeta).at(0).toTensor().is_meta());
}

}  // namespace
}  // namespace abft::test
