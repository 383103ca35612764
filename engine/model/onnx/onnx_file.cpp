#include "engine/model/onnx/onnx_file.h"

#include <onnx.pb.h>

#include <fstream>
#include <set>

#include "engine/common/error.h"
#include "engine/common/text.h"

namespace abft::onnx_import {
namespace {

constexpr int kMostNodes = 200'000;

std::uint64_t whole_number(const std::string& text) {
  const double number = to_number(text).value_or(-1);
  if (std::isnan(number) || number < 0 || number > 1e15)
    throw InputError("has a damaged place for its data. Save the model again.");
  return static_cast<std::uint64_t>(number);
}

template <class Field>
at::Tensor copy_of(const Field& field) {
  using Number = Field::value_type;
  const at::Tensor tensor = at::empty({field.size()}, c10::CppTypeToScalarType<Number>::value);
  std::ranges::copy(field, tensor.data_ptr<Number>());
  return tensor;
}

at::Tensor listed_values(const onnx::TensorProto& proto, at::ScalarType type) {
  if (type == at::kFloat) return copy_of(proto.float_data());
  if (type == at::kDouble) return copy_of(proto.double_data());
  if (type == at::kLong) return copy_of(proto.int64_data());
  const at::Tensor words = copy_of(proto.int32_data());
  return at::isFloatingType(type) ? words.to(at::kShort).view(type) : words.to(type);
}

class Reader {
 public:
  Reader(File& file, const Path& path) : file_(file), folder_(path.parent_path()) {}

  Graph graph_of(onnx::GraphProto& proto) {
    if (proto.sparse_initializer_size() > 0) throw InputError("has sparse weights. Save them as dense ones.");
    for (onnx::TensorProto& tensor : *proto.mutable_initializer())
      add_constant(tensor.name(), tensor_of(tensor));
    Graph graph;
    for (onnx::NodeProto& each : *proto.mutable_node()) {
      if (++nodes_ > kMostNodes)
        throw InputError("has over 200,000 nodes. Export it without unrolled loops.");
      Node node = node_of(each);
      if (node.type == "Constant")
        add_constant(node.outputs.at(0), constant_in(node));
      else
        graph.nodes.push_back(std::move(node));
    }
    for (const onnx::ValueInfoProto& output : proto.output()) graph.outputs.push_back(output.name());
    return graph;
  }

 private:
  void add_constant(const std::string& name, const at::Tensor& tensor) {
    const auto [known, is_new] = file_.constants.emplace(name, tensor);
    if (!is_new && (known->second.scalar_type() != tensor.scalar_type() || !known->second.equal(tensor)))
      throw InputError("has two constants named " + in_quotes(name) + ". Save it again.");
  }

  static at::Tensor constant_in(const Node& node) {
    if (node.attributes.size() != 1) throw InputError("has a Constant with no value. Save it again.");
    const auto& [kind, value] = *node.attributes.begin();
    if (value.tensor.defined()) return value.tensor;
    const at::Tensor list =
        kind.starts_with("value_int") ? at::tensor(value.integers) : at::tensor(value.reals).to(at::kFloat);
    return kind.ends_with('s') ? list : list.reshape({});
  }

  Node node_of(onnx::NodeProto& proto) {
    const bool is_known =
        proto.domain().empty() || proto.domain() == "ai.onnx" || proto.domain() == "com.microsoft";
    Node node{is_known ? proto.op_type() : proto.domain() + '.' + proto.op_type(),
              proto.name(),
              {proto.input().begin(), proto.input().end()},
              {proto.output().begin(), proto.output().end()}};
    for (onnx::AttributeProto& given : *proto.mutable_attribute()) {
      Attribute& attribute = node.attributes[given.name()] = {{given.ints().begin(), given.ints().end()},
                                                              {given.floats().begin(), given.floats().end()},
                                                              given.s()};
      if (given.has_i() || given.type() == onnx::AttributeProto::INT) attribute.integers = {given.i()};
      if (given.has_f() || given.type() == onnx::AttributeProto::FLOAT) attribute.reals = {given.f()};
      if (given.has_t()) attribute.tensor = tensor_of(*given.mutable_t());
      if (given.has_g()) attribute.graph = std::make_shared<const Graph>(graph_of(*given.mutable_g()));
    }
    return node;
  }

  at::Tensor tensor_of(onnx::TensorProto& proto) {
    return within(in_quotes(proto.name()), [&] {
      const at::ScalarType type = scalar_type(proto.data_type());
      const Integers sizes(proto.dims().begin(), proto.dims().end());
      auto bytes = static_cast<double>(at::elementSize(type));
      for (const std::int64_t side : sizes) bytes *= static_cast<double>(std::max<std::int64_t>(side, 0));
      if (proto.data_location() == onnx::TensorProto::EXTERNAL)
        return as_fp32(external(proto, sizes, type, bytes));
      const at::Tensor listed = listed_values(proto, type);
      if (bytes != static_cast<double>(proto.has_raw_data() ? proto.raw_data().size() : listed.nbytes()))
        throw InputError("has a size that does not fit its shape. Save the model again.");
      if (!proto.has_raw_data()) return as_fp32(listed.reshape(sizes));
      const std::unique_ptr<std::string> raw(proto.release_raw_data());
      const at::Tensor tensor = at::empty(sizes, type);
      std::ranges::copy(*raw, static_cast<char*>(tensor.data_ptr()));
      return as_fp32(tensor);
    });
  }

  at::Tensor external(const onnx::TensorProto& proto, const Integers& sizes, at::ScalarType type,
                      double bytes) {
    std::map<std::string, std::string> place{{"offset", "0"}};
    for (const onnx::StringStringEntryProto& entry : proto.external_data())
      place[entry.key()] = entry.value();
    // A model must not make us read just any file, and then show it as its outputs.
    const Path name = Path(place["location"]).lexically_normal();
    if (name.empty() || name.is_absolute() || *name.begin() == "..")
      throw InputError(
          "has its data outside the model's folder. Save the model again, with its data beside it.");
    return within(printable(name.string()), [&] {
      const InputFile file(folder_ / name);
      if (read_from_.insert(name).second) {
        file_.weight_files.push_back(folder_ / name);
        unread_bytes_ += static_cast<double>(file.size());
      }
      unread_bytes_ -= bytes;
      if (unread_bytes_ < 0) throw InputError("is cut short. Copy or download it again.");
      const at::Tensor tensor = at::empty(sizes, type);
      file.read(whole_number(place["offset"]), tensor.data_ptr(), tensor.nbytes());
      return tensor;
    });
  }

  File& file_;
  Path folder_;
  int nodes_ = 0;
  std::set<Path> read_from_;
  double unread_bytes_ = 0;
};

void read_input(const onnx::GraphProto& graph, File& file) {
  std::vector<std::string> names;
  for (const onnx::ValueInfoProto& input : graph.input()) {
    if (file.constants.contains(input.name())) continue;
    names.push_back(in_quotes(file.input = input.name()));
    file.input_type = scalar_type(input.type().tensor_type().elem_type());
    for (const auto& axis : input.type().tensor_type().shape().dim())
      file.input_shape.push_back(axis.dim_value() > 0 ? axis.dim_value() : -1);
  }
  if (names.size() != 1)
    throw InputError(c10::str("takes ", names.size(), " inputs (", brief_list(names),
                              "). Export it with only the samples as input."));
}

}  // namespace

at::ScalarType scalar_type(std::int64_t number) {
  using Proto = onnx::TensorProto;
  static const std::map<std::int64_t, at::ScalarType> kTypes{
      {Proto::FLOAT, at::kFloat},   {Proto::UINT8, at::kByte},       {Proto::INT8, at::kChar},
      {Proto::UINT16, at::kUInt16}, {Proto::INT16, at::kShort},      {Proto::INT32, at::kInt},
      {Proto::INT64, at::kLong},    {Proto::BOOL, at::kBool},        {Proto::FLOAT16, at::kHalf},
      {Proto::DOUBLE, at::kDouble}, {Proto::BFLOAT16, at::kBFloat16}};
  if (kTypes.contains(number)) return kTypes.at(number);
  throw InputError(c10::str("has ONNX's data type ", number,
                            ", which is not supported. Use floats of 16 bits or "
                            "more, or quantise to 8-bit integers."));
}

File read_file(const Path& path) {
  if (InputFile(path).size() >= std::uint64_t{1} << 31)
    throw InputError("is over ONNX's limit of 2 GiB. Save it with external data.");
  onnx::ModelProto model;
  std::ifstream stream(path, std::ios::binary);
  if (!model.ParseFromIstream(&stream) || !model.has_graph())
    throw InputError("is cut short or damaged, or is not ONNX. Copy or save it again.");
  File file;
  for (const onnx::OperatorSetIdProto& set : model.opset_import()) {
    if (set.domain().empty() || set.domain() == "ai.onnx") file.opset = set.version();
  }
  constexpr int kOldestOpset = 7;
  if (file.opset < kOldestOpset)
    throw InputError(
        c10::str("has opset ", file.opset, ". Convert it to 7 or later with onnx.version_converter."));
  file.graph = Reader(file, path).graph_of(*model.mutable_graph());
  read_input(model.graph(), file);
  return file;
}

}  // namespace abft::onnx_import
