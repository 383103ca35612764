#include "engine/model/import/safetensors.h"

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/common/workers.h"
#include "engine/model/torch_scope.h"

namespace abft {
namespace {

constexpr std::uint64_t kLongestHeader = 16 << 20;

at::ScalarType type_named(const std::string& name) {
  static const std::map<std::string, at::ScalarType> kTypes{{"F32", at::kFloat},
                                                            {"F16", at::kHalf},
                                                            {"BF16", at::kBFloat16},
                                                            {"F64", at::kDouble},
                                                            {"I64", at::kLong}};
  if (kTypes.contains(name)) return kTypes.at(name);
  throw InputError("has the type " + in_quotes(name) +
                   ". Quantised weights cannot be run: save them as fp32, fp16 or bf16.");
}

at::Tensor read_tensor(const InputFile& file, std::uint64_t data_start, const Json& entry) {
  const at::ScalarType type = type_named(entry.at("dtype"));
  const auto shape = entry.at("shape").get<std::vector<std::uint32_t>>();
  const auto [begin, end] = entry.at("data_offsets").get<std::array<std::uint64_t, 2>>();
  if (end > file.size() - data_start)
    throw InputError("lies past the end of the file, which is cut short. Copy or download it again.");
  auto bytes = static_cast<double>(at::elementSize(type));
  for (const std::uint32_t side : shape) bytes *= side;
  if (begin > end || bytes != static_cast<double>(end - begin))
    throw InputError("has a size that does not fit its shape. Save the file again.");
  const at::Tensor tensor = large_tensor(std::vector<std::int64_t>(shape.begin(), shape.end()), type);
  file.read(data_start + begin, tensor.data_ptr(), end - begin);
  return type == at::kFloat || type == at::kLong ? tensor
                                                 : large_tensor(tensor.sizes(), at::kFloat).copy_(tensor);
}

}  // namespace

NamedTensors read_safetensors(const Path& path) {
  const InputFile file(path);
  std::uint64_t length = 0;
  file.read(0, &length, sizeof length);
  if (length > kLongestHeader)
    throw InputError("is not a safetensors file, or its header is over 16 MiB. Copy or download it again.");
  const Json header = parse_json(file.read(sizeof length, length));
  NamedTensors tensors;
  std::vector<NamedTensors::value_type*> places;
  for (const auto& item : header.items()) {
    // Old checkpoints of GPT-2 keep its causal mask under this name, in any type.
    const bool is_mask = item.key().ends_with(".attn.bias");
    if (item.key() != "__metadata__" && !is_mask) places.push_back(&*tensors.try_emplace(item.key()).first);
  }
  std::atomic<std::uint64_t> values = 0;
  parallel_for(std::ssize(places), available_threads(), [&](std::int64_t index) {
    const TorchScope scope;
    auto& named = *places[index];
    named.second = within(in_quotes(named.first),
                          [&] { return read_tensor(file, sizeof length + length, header.at(named.first)); });
    values += named.second.numel();
    if (values > file.size()) throw InputError("has tensors that overlap. Save it again.");
  });
  return tensors;
}

void write_safetensors(const Path& path, const NamedTensors& tensors) {
  Json header;
  std::string data;
  for (const auto& [name, tensor] : tensors) {
    const at::Tensor dense = tensor.detach().to(at::kFloat).contiguous();
    header[name] = {{"dtype", "F32"},
                    {"shape", dense.sizes().vec()},
                    {"data_offsets", {data.size(), data.size() + dense.nbytes()}}};
    data.append(static_cast<const char*>(dense.const_data_ptr()), dense.nbytes());
  }
  const std::string text = header.dump();
  const auto length = std::bit_cast<std::array<char, 8>>(std::uint64_t{text.size()});
  write_file(path, std::string(length.begin(), length.end()) + text + data);
}

}  // namespace abft
