"""ONNX models against ONNX Runtime: published ones, our own exports, and their quantised forms."""

import gzip
import json

import networks
import numpy as np
import onnx
import onnxruntime
import pytest
import timm
import torch
import torchvision
from onnxruntime import quantization
from PIL import Image
from support import SHARED, abft, check, clean_logits, randomised, refusal, tinted_noise
from torchvision import transforms

MODELS = SHARED / "models/onnx"
needs_shared = pytest.mark.skipif(not MODELS.exists(), reason="there is no ../shared folder")
SIZE = (3, 32, 32)


def runtime_outputs(path, samples, fuses=True):
    options = onnxruntime.SessionOptions()
    # Without VNNI, its fast kernels saturate sums of two products at 16 bits.
    options.add_session_config_entry("session.x64quantprecision", "1")
    if not fuses:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(path, options)
    name = session.get_inputs()[0].name
    return np.stack([session.run(None, {name: sample[None]})[0].ravel() for sample in np.asarray(samples)])


def export(model, path, dynamo=False, **options):
    torch.onnx.export(model, (torch.zeros(1, *SIZE),), path, dynamo=dynamo, verbose=False, **options)
    return path


def small_vit():
    shape = {"img_size": 32, "patch_size": 8, "embed_dim": 48, "depth": 2, "num_classes": 10}
    return randomised(timm.create_model("vit_tiny_patch16_224", **shape), SIZE)


@needs_shared
@pytest.mark.parametrize(
    ("name", "levels", "right"),
    [("mnist-12", ("--mean", 0, "--std", "1/255"), 9891), ("mnist-12-int8", (), 9892)],
)
def test_mnist_gets_the_published_figure(name, levels, right, tmp_path):
    source = "--model", MODELS / f"{name}.onnx", "--data", SHARED / "data/mnist", *levels
    found, result = clean_logits(tmp_path, *source, "--method", "block-accurate")
    assert round(result["accuracy"] * 10_000) == right
    assert result["alarms"] == 0
    path = next((SHARED / "data/mnist").glob("*images*"))
    raw = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    pixels = np.frombuffer(raw, np.uint8, offset=16).reshape(-1, 1, 28, 28)[:200].astype(np.float32)
    np.testing.assert_allclose(
        found[:200], runtime_outputs(MODELS / f"{name}.onnx", pixels), atol=0.02, rtol=1e-5
    )


@needs_shared
def test_quantised_shufflenet_gets_the_published_figure():
    model = MODELS / "shufflenet-v2-12-int8.onnx"
    result = abft(
        "eval", "--model", model, "--data", SHARED / "data/imagenet-like", "--ber", 0, "--method", "accurate"
    )
    assert round(result["accuracy"] * 500) == 374
    assert (result["format"], result["alarms"]) == ("int8", 0)


@needs_shared
def test_a_detector_gives_its_maps(tmp_path):
    photos = sorted((SHARED / "data/imagenet-like").rglob("*.jpg"))[:3]
    whole = transforms.Compose([transforms.Resize((352, 352)), transforms.ToTensor()])
    images = torch.stack([whole(Image.open(photo).convert("RGB")) for photo in photos]).numpy()
    np.save(tmp_path / "images.npy", images)
    source = "--model", MODELS / "FastestDet.onnx", "--data", tmp_path / "images.npy"
    found, result = clean_logits(
        tmp_path, *source, "--mean", 0, "--std", 1, "--crop", "none", "--method", "accurate"
    )
    np.testing.assert_allclose(found, runtime_outputs(MODELS / "FastestDet.onnx", images), atol=1e-4)
    assert (result["sdc_rate"], result["alarms"]) == (0, 0)


@pytest.mark.parametrize("dynamo", [False, True])
def test_exports_give_pytorchs_logits_under_its_names(dynamo, tmp_path):
    """PyTorch's newer exporter also keeps the weights in a file of their own."""
    model = small_vit()
    path = export(model, tmp_path / "vit.onnx", dynamo)
    names = check(model, SIZE, path, tmp_path, images=3)
    assert names[:5] == [
        "patch_embed.proj",
        *(f"blocks.0.attn.{part}" for part in ("qkv", "qk", "av", "proj")),
    ]
    if dynamo:
        weights = tmp_path / "vit.onnx.data"
        source = "--model", path, "--data", tmp_path / "images.npy"
        assert "belongs to the model" in refusal("eval", *source, "--logits", weights)
        weights.write_bytes(weights.read_bytes()[:1000])
        assert "cut short" in refusal("eval", *source)


def test_an_export_for_one_image_runs_in_batches(tmp_path):
    model = randomised(networks.CifarResNet20(), SIZE)
    path = export(model, tmp_path / "model.onnx")
    assert check(model, SIZE, path, tmp_path, images=20)[1] == "layer1.0.conv1"
    assert abft("layers", "--model", path)["batch"] > 1


class Samples(quantization.CalibrationDataReader):
    def __init__(self, path, images):
        name = onnx.load(path).graph.input[0].name
        self.left = iter([{name: image[None]} for image in images])

    def get_next(self):
        return next(self.left, None)


@pytest.mark.parametrize(
    ("network", "form", "activations", "weights", "per_channel"),
    [
        ("resnet18", "QDQ", "QInt8", "QInt8", True),
        ("resnet18", "QOperator", "QUInt8", "QInt8", True),
        ("resnet18", "QOperator", "QUInt8", "QUInt8", False),
        ("vit", "QDQ", "QUInt8", "QInt8", True),
        ("vit", "QOperator", "QUInt8", "QInt8", False),
    ],
)
def test_a_quantised_model_runs_with_its_own_scales(
    network, form, activations, weights, per_channel, tmp_path
):
    model = small_vit() if network == "vit" else randomised(torchvision.models.resnet18(num_classes=10), SIZE)
    plain, path = export(model, tmp_path / "plain.onnx"), tmp_path / "int8.onnx"
    images = tinted_noise(8, SIZE).numpy()
    np.save(tmp_path / "images.npy", images)
    quantization.quantize_static(
        plain,
        path,
        Samples(plain, images),
        quantization.QuantFormat[form],
        per_channel=per_channel,
        activation_type=quantization.QuantType[activations],
        weight_type=quantization.QuantType[weights],
    )
    source = "--model", path, "--data", tmp_path / "images.npy"
    found, result = clean_logits(
        tmp_path, *source, "--method", "block-accurate", "--export", tmp_path / "e.json"
    )
    # What it fuses from QDQ only approximates the file, such as a softmax by a table.
    expected = runtime_outputs(path, images, fuses=form != "QDQ")
    # A tie that falls the other way moves later codes, so the test is against quantisation's whole effect.
    assert np.abs(found - expected).mean() < 0.25 * np.abs(runtime_outputs(plain, images) - expected).mean()
    assert (result["format"], result["alarms"]) == ("int8", 0)

    stated = {float(value) for tensor in onnx.load(path).graph.initializer if "scale" in tensor.name
              for value in onnx.numpy_helper.to_array(tensor).ravel()}  # fmt: skip
    for layer in json.loads((tmp_path / "e.json").read_text())["export"]["thresholds"].values():
        assert {layer["input_scale"], *layer["weight_scales"]} <= stated
    assert np.array_equal(clean_logits(tmp_path, "--config", tmp_path / "e.json")[0], found)
    # In integers, a located error is repaired to the last bit.
    faulty = abft(
        "eval",
        *source,
        "--method",
        "block-accurate",
        "--ber",
        3e-9 if network != "vit" else 3e-8,
        "--max-error",
        0,
    )
    assert faulty["corrected"] > 0
    assert "runs in int8" in refusal("eval", *source, "--format", "bf16")
