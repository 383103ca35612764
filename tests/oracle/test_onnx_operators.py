"""Each ONNX operator, in its awkward forms, against ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper
from support import clean_logits, refusal

RANDOM = np.random.default_rng(0)
SAMPLES = RANDOM.normal(size=(3, 4, 9, 7)).astype(np.float32)


def floats(*shape):
    return RANDOM.uniform(0.5, 1.5, shape).astype(np.float32)


class Graph:
    """Each operator reads the output of one convolution, unless its first argument says otherwise."""

    def __init__(self, opset, batch="N"):
        self.opset, self.batch, self.nodes, self.constants = opset, batch, [], []
        self.x = self("Conv", "input", floats(4, 4, 1, 1) - 1)

    def name_of(self, value):
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        self.constants.append(
            numpy_helper.from_array(
                array.astype(np.float32) if array.dtype == np.float64 else array, f"c{len(self.constants)}"
            )
        )
        return self.constants[-1].name

    def __call__(self, kind, *inputs, outputs=1, **attributes):
        names = [f"{kind}_{len(self.nodes)}_{place}" for place in range(outputs)]
        self.nodes.append(helper.make_node(kind, list(map(self.name_of, inputs)), names, **attributes))
        return names[-1]

    def save(self, path, outputs):
        tensor = helper.make_tensor_value_info
        graph = helper.make_graph(
            self.nodes,
            "test",
            [tensor("input", TensorProto.FLOAT, [self.batch, *SAMPLES.shape[1:]])],
            [tensor(name, TensorProto.FLOAT, None) for name in outputs],
            self.constants,
        )
        onnx.save(
            helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)], ir_version=9), path
        )
        return path


def functions(op, x):
    kinds = "Abs Neg Exp Erf Tanh Sigmoid Relu Floor Ceil Round Sign Sin Cos Atan Mish HardSwish Softplus"
    for kind in [*kinds.split(), "Softsign", "Selu", "Gelu", "Dropout", "Identity"]:
        yield op(kind, x)
    positive = op("Add", op("Abs", x), 0.5)
    for kind in ("Sqrt", "Log", "Reciprocal", "Tan"):
        yield op(kind, op("Sigmoid", positive))
    for kind in ("LeakyRelu", "Elu", "Celu", "HardSigmoid"):
        yield op(kind, x, alpha=0.3)
    for kind in ("Sub", "Mul", "Div", "Min", "Max", "PRelu", "Pow"):
        yield op(kind, positive if kind == "Pow" else x, floats(4, 1, 1))
    for kind in ("Less", "Greater", "LessOrEqual", "GreaterOrEqual", "Equal"):
        yield op("Where", op(kind, op("Round", x), 0.0), x, 2.0)
    yield op("Cast", op("Xor", op("Not", op("Less", x, 0.0)), op("Less", x, 0.5)), to=TensorProto.FLOAT)
    yield op("CastLike", op("Div", op("Cast", op("Mul", x, 20.0), to=TensorProto.INT64), 3), x)
    yield op("Mod", x, 0.7, fmod=1)
    yield op("Sum", x, x, positive)
    yield op("Pow", x, 3.0)
    yield op("Clip", x, "", 0.2)
    yield op("Gelu", x, approximate="tanh")


def reductions(op, x):
    for kind in ("Mean", "Sum", "Max", "Min", "L1", "L2", "SumSquare", "LogSumExp", "Prod"):
        yield op("Reduce" + kind, x, [1, -1], keepdims=len(kind) % 2)
    yield op("Softmax", x, axis=1)
    yield op("LogSoftmax", x)
    yield op("BatchNormalization", x, floats(4), floats(4), floats(4), floats(4), epsilon=0.1)
    yield op("InstanceNormalization", x, floats(4), floats(4))
    yield op("LayerNormalization", x, floats(9, 7), axis=2)
    yield op("GroupNormalization", x, floats(4), floats(4), num_groups=2)
    yield op("LRN", x, size=3, alpha=0.5)
    yield op("LpNormalization", x, axis=1)
    yield op("CumSum", x, 2)
    yield op("GatherElements", x, op("TopK", x, [3], outputs=2), axis=-1)
    yield op("Cast", op("ArgMax", x, axis=1), to=TensorProto.FLOAT)
    yield op("MatMul", floats(5, 9), x)
    yield op("MatMul", x, op("Transpose", x, perm=[0, 1, 3, 2]))
    yield op("Einsum", x, floats(7, 3), equation="nchw,wk->nchk")
    yield op("Gemm", op("Flatten", x), floats(252, 5), floats(1, 5), alpha=0.5, beta=2.0)


def layouts(op, x):
    yield op("Reshape", x, [0, -1, 7])
    yield op("Squeeze", op("Unsqueeze", x, [-1, 1]), [1])
    yield op("Split", x, axis=2, num_outputs=2, outputs=2)
    yield op("Split", x, [2, 5], axis=-1, outputs=2)
    yield op("Slice", x, [1, -2], [2**63 - 1, -(2**63)], [2, 3], [2, -2])
    yield op("Slice", x, [100], [3], [2], [-1])
    yield op("Gather", x, [[-1, 0], [2, 2]], axis=2)
    yield op("Gather", x, -2, axis=1)
    yield op("Concat", x, op("Tile", x, [1, 2, 1, 1]), axis=1)
    yield op("Expand", op("ReduceMax", x, [1]), op("Shape", x))
    yield op(
        "Add", x, op("ConstantOfShape", op("Shape", x, start=2), value=numpy_helper.from_array(floats(1)))
    )
    yield op("Mul", x, op("Range", 7.0, 0.0, -1.0))
    yield op("Trilu", x, 1, upper=0)
    yield op(
        "Add", x, op("ScatterND", floats(7), [[1], [-1]], op("GatherND", floats(3, 3), [[0, 1], [2, 2]]))
    )
    for mode in ("constant", "reflect", "edge", "wrap"):
        yield op("Pad", x, [1, 0, 2, 3], 0.5, [2, -1], mode=mode)
    for mode in ("DCR", "CRD"):
        yield op("DepthToSpace", op("Concat", x, op("Neg", x), axis=1), blocksize=2, mode=mode)
    yield op("SpaceToDepth", op("Pad", x, [0, 0, 0, 0, 0, 0, -1, -1]), blocksize=2)


def windows(op, x):
    paddings = (
        {"pads": [0, 1, 2, 0]},
        {"pads": [1] * 4},
        {"auto_pad": "SAME_UPPER"},
        {"auto_pad": "SAME_LOWER"},
    )
    for padding in paddings:
        window = {"kernel_shape": [4, 3], "strides": [2, 1], **padding}
        yield op("Conv", x, floats(6, 2, 4, 3), floats(6), group=2, **window)
        yield op("MaxPool", x, **window)
        yield op("AveragePool", x, **window)
        yield op("AveragePool", x, count_include_pad=1, **window)
    yield op("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2], ceil_mode=1)
    yield op("AveragePool", x, kernel_shape=[2, 2], strides=[2, 2], ceil_mode=1)
    yield op("ConvTranspose", x, floats(4, 2, 3, 3), strides=[2, 2], pads=[1, 0, 1, 1], output_padding=[1, 0])
    row = op("Reshape", x, [0, 4, -1])
    yield op("MaxPool", op("Conv", row, floats(2, 4, 3), dilations=[2]), kernel_shape=[3])
    yield op("GlobalAveragePool", x)
    yield op("GlobalMaxPool", row)
    for mode in ("nearest", "linear", "cubic"):
        for place in ("half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel"):
            yield op("Resize", x, "", [1, 1, 1.7, 2.0], mode=mode, coordinate_transformation_mode=place)
    yield op("Resize", x, "", "", [5, 16], axes=[2, 3], nearest_mode="floor")


def older_forms(op, x):
    yield op("Softmax", x, axis=2)
    yield op("Clip", x, min=-0.1)
    yield op("Slice", x, starts=[1], ends=[3], axes=[1])
    yield op("Pad", x, pads=[0, 0, 1, 0, 0, 0, 0, 2], value=1.0)
    yield op("Unsqueeze", op("ReduceMean", x, axes=[2], keepdims=0), axes=[1])
    yield op("Split", x, split=[1, 3], axis=1, outputs=2)
    yield op("Upsample", x, [1, 1, 2, 2.0], mode="linear")


@pytest.mark.parametrize("family", [functions, reductions, layouts, windows, older_forms])
def test_operators_give_what_onnx_runtime_gives(family, tmp_path):
    graph = Graph(9 if family is older_forms else 21)
    names = list(family(graph, graph.x))
    path = graph.save(tmp_path / "model.onnx", names)
    np.save(tmp_path / "samples.npy", SAMPLES)
    found, _ = clean_logits(
        tmp_path, "--model", path, "--data", tmp_path / "samples.npy", "--max-error", "1%"
    )
    for name, expected in zip(
        names, onnxruntime.InferenceSession(path).run(None, {"input": SAMPLES}), strict=True
    ):
        own, found = np.split(found, [expected[0].size], axis=1)
        np.testing.assert_allclose(
            own, expected.reshape(len(SAMPLES), -1), rtol=1e-4, atol=1e-4, err_msg=name
        )
    assert found.size == 0


def test_a_batch_of_one_stays_where_the_shapes_do_not_widen(tmp_path):
    graph = Graph(21, batch=1)
    path = graph.save(tmp_path / "model.onnx", [graph("Sub", graph.x, graph("ReduceMean", graph.x))])
    np.save(tmp_path / "samples.npy", SAMPLES)
    found, _ = clean_logits(tmp_path, "--model", path, "--data", tmp_path / "samples.npy")
    assert np.abs(found.mean(1)).max() < 1e-6


def test_what_cannot_run_is_refused_by_name(tmp_path):
    def refused(make):
        graph = Graph(21)
        return refusal("layers", "--model", graph.save(tmp_path / "model.onnx", [make(graph, graph.x)]))

    assert "Hardmax, my.domain.Relu" in refused(
        lambda op, x: op("Hardmax", op("Relu", x, domain="my.domain"))
    )
    assert "statically" in refused(lambda op, x: op("DynamicQuantizeLinear", x, outputs=3))
    assert "134 million" in refused(lambda op, x: op("Tile", x, [1, 10**6, 10**6, 1]))
    sizes = TensorProto.INT64
    assert "depends on the sample" in refused(lambda op, x: op("Reshape", x, op("Cast", x, to=sizes)))


def test_weights_from_outside_the_folder_are_refused(tmp_path):
    graph = Graph(21)
    (tmp_path / "inner").mkdir()
    (tmp_path / "other.bin").write_bytes(graph.constants[0].raw_data)
    onnx.external_data_helper.set_external_data(graph.constants[0], "../other.bin")
    graph.constants[0].ClearField("raw_data")
    assert "outside the model's folder" in refusal(
        "layers", "--model", graph.save(tmp_path / "inner/m.onnx", [graph.x])
    )
