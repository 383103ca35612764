"""torch.export and TorchScript files against the modules that they were saved from."""

import importlib.util
import shlex
import subprocess
import sys
import zipfile

import networks
import numpy as np
import pytest
import timm
import torch
import torchvision
from export_model import export
from safetensors.torch import save_file
from support import ROOT, abft, check, randomised, refusal
from torch import nn

SMALL = (3, 32, 32)

MODELS = {
    "resnet101": (torchvision.models.resnet101, 64),
    "mobilenet_v2": (torchvision.models.mobilenet_v2, 64),
    "efficientnet_b0": (lambda: timm.create_model("efficientnet_b0"), 64),
    "densenet121": (torchvision.models.densenet121, 64),
    "convnext_tiny": (lambda: timm.create_model("convnext_tiny"), 64),
    "vit": (lambda: timm.create_model("vit_tiny_patch16_224", img_size=64), 64),
    "swin_tiny": (lambda: timm.create_model("swin_tiny_patch4_window7_224"), 224),
    "cait_xxs24": (lambda: timm.create_model("cait_xxs24_224", img_size=64), 64),
    "encoder": (lambda: networks.EncoderClassifier(batch_first=True), 32),
    "encoder_sequence_first": (lambda: networks.EncoderClassifier(batch_first=False), 32),
    "oddities": (networks.Oddities, 32),
}


def save_fixed(model, path, size, batch=3):
    torch.export.save(torch.export.export(model, (torch.randn(batch, *size),)), path)


def save_traced(model, path, size):
    with torch.no_grad():
        torch.jit.trace(model, torch.randn(2, *size), check_trace=False).save(path)


def save_scripted(model, path, _size):
    torch.jit.script(model).save(path)


def save_decomposed(model, path, size):
    torch.export.save(torch.export.export(model, (torch.randn(2, *size),)).run_decompositions(), path)


@pytest.mark.parametrize("name", MODELS)
def test_both_formats_match_pytorch_and_each_other(name, tmp_path):
    make, side = MODELS[name]
    size = (3, side, side)
    model = randomised(make(), size)
    export(model, tmp_path / "model.pt2", size)
    save_traced(model, tmp_path / "model.pt", size)
    names = check(model, size, tmp_path / "model.pt2", tmp_path)
    assert check(model, size, tmp_path / "model.pt", tmp_path) == names
    modules = {name for name, part in model.named_modules() if isinstance(part, nn.Linear | nn.Conv2d)}
    assert modules <= set(names)


def test_max_pools_of_every_form(tmp_path):
    pools = [
        nn.MaxPool2d((3, 2), stride=(1, 2), padding=(1, 0)),
        nn.MaxPool2d(3, stride=1, padding=1, dilation=(1, 2)),
        nn.MaxPool2d(3, stride=2, ceil_mode=True),
        nn.MaxPool2d(2),
    ]
    # No ReLU comes first, so padding would win if it counted as 0.
    stages = [part for pool in pools for part in (nn.LazyConv2d(11, 1), pool)]
    model = nn.Sequential(*stages, nn.Flatten(), nn.LazyLinear(5))
    model(torch.randn(1, *SMALL))
    save_fixed(randomised(model, SMALL), tmp_path / "model.pt2", SMALL)
    check(model, SMALL, tmp_path / "model.pt2", tmp_path)


@pytest.mark.parametrize("save", [save_fixed, save_scripted, save_decomposed])
@pytest.mark.parametrize("name", ["encoder", "encoder_sequence_first", "oddities"])
def test_other_ways_of_saving(name, save, tmp_path):
    model = randomised(MODELS[name][0](), SMALL)
    save(model, tmp_path / "model.pt2", SMALL)
    names = check(model, SMALL, tmp_path / "model.pt2", tmp_path, images=5)
    attention = [f"encoder.layers.0.self_attn.{part}" for part in ("in_proj", "qk", "av", "out_proj")]
    assert names[1:5] == (["grouped", "twice", "twice#2", "line"] if name == "oddities" else attention)


def test_scripted_swin_with_its_masks_built_in_place(tmp_path):
    make = torchvision.models.SwinTransformer
    model = randomised(make([4, 4], 16, [2, 2], [2, 4], [4, 4], num_classes=10), (3, 64, 64))
    save_scripted(model, tmp_path / "swin.pt", None)
    check(model, (3, 64, 64), tmp_path / "swin.pt", tmp_path)


@pytest.mark.parametrize("name", ["cifar_resnet20", "sequence_first"])
def test_every_format_and_batch_size_meets_the_same_faults(name, tmp_path):
    built_in = name == "cifar_resnet20"
    model = randomised(networks.CifarResNet20() if built_in else networks.EncoderClassifier(False), SMALL)
    np.save(tmp_path / "images.npy", torch.randn(20, *SMALL).numpy())
    save_fixed(model, tmp_path / "one.pt2", SMALL, batch=1)
    export(model, tmp_path / "any.pt2", SMALL)
    save_traced(model, tmp_path / "traced.pt", SMALL)
    save_file(model.state_dict(), tmp_path / "model.safetensors")
    (tmp_path / "config.json").write_text(f'{{"architecture": "{name}", "input_size": [3, 32, 32]}}')
    outcomes = []
    for path in ["one.pt2", "any.pt2", "traced.pt"] + ["."] * built_in:
        words = ("--data", tmp_path / "images.npy", "--logits", tmp_path / "logits.npy", "--method", "none")
        faults = ("--format", "q4.12", "--ber", 1e-7 if built_in else 1e-6)
        layers = abft("eval", "--model", tmp_path / path, *words, *faults)["layers"]
        outcomes.append((layers, np.load(tmp_path / "logits.npy")))
    for layers, logits in outcomes[1:]:
        assert layers == outcomes[0][0]
        assert np.abs(logits - outcomes[0][1]).max() < 1e-3 * np.ptp(logits)


class Wrapped(nn.Module):
    def __init__(self, step):
        super().__init__()
        self.step = step
        self.head = nn.Linear(3, 4)

    def forward(self, x):
        return self.head(self.step(x).mean((2, 3)))


def scripted(tmp_path, body):
    """A model that first runs the given lines, which scripting does not."""
    source = f"import torch\nclass Step(torch.nn.Module):\n def forward(self, x):\n  {body}\n  return x\n"
    (tmp_path / "step.py").write_text(source)
    spec = importlib.util.spec_from_file_location(tmp_path.name, tmp_path / "step.py")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    save_scripted(Wrapped(module.Step()), tmp_path / "model.pt", None)
    return tmp_path / "model.pt"


def rewritten(path, old, new):
    changed = path.with_name("changed" + path.suffix)
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(changed, "w") as target:
        for name in source.namelist():
            data = source.read(name)
            target.writestr(name, data.replace(old, new) if name.endswith((".py", ".json", ".pkl")) else data)
    assert changed.read_bytes().count(new) > 0
    return changed


def test_a_model_saved_for_a_gpu_runs(tmp_path):
    model = Wrapped(lambda x: x + torch.ones(1, device="cpu")).eval()
    save_traced(model, tmp_path / "model.pt", SMALL)
    path = rewritten(
        rewritten(tmp_path / "model.pt", b'"cpu"', b'"cuda:0"').replace(tmp_path / "model.pt"),
        b"X\x03\x00\x00\x00cpu",
        b"X\x06\x00\x00\x00cuda:0",
    )
    check(model, SMALL, path, tmp_path, count_work=False)


def test_what_is_not_protected_is_listed(tmp_path):
    save_fixed(
        Wrapped(nn.Sequential(nn.ConvTranspose2d(3, 3, 2), nn.BatchNorm2d(3))).eval(),
        tmp_path / "m.pt2",
        SMALL,
    )
    listed = abft("layers", "--model", tmp_path / "m.pt2")["unprotected"]
    assert [entry["operator"] for entry in listed] == ["convolution", "batch_norm"]
    assert "transposed" in listed[0]["reason"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('torch.save(x, "{leak}")', "aten::save"),
        ('x = x + torch.from_file("{leak}", True, 1)', "from_file"),
        ("if bool(x.sum() > 0):\n    x = x * 2", "depend on the image"),
        ("x = x + torch.rand_like(x)", "random"),
        ("while x.dim() > 0:\n    pass", "endless loop"),
    ],
)
def test_torchscript_that_must_not_run_is_refused(body, cause, tmp_path):
    assert cause in refusal("layers", "--model", scripted(tmp_path, body.format(leak=tmp_path / "leak")))
    assert not (tmp_path / "leak").exists()


def test_a_default_argument_cannot_write_a_file(tmp_path):
    default = f'x: Tensor, y: NoneType=torch.save(1, "{tmp_path}/leak"))'
    path = rewritten(scripted(tmp_path, "pass"), b"x: Tensor)", default.encode())
    assert "aten::save" in refusal("layers", "--model", path)
    assert not (tmp_path / "leak").exists()


class Stateful(nn.Module):
    def forward(self, x):
        return x

    @torch.jit.export
    def __getstate__(self):
        return self.training

    @torch.jit.export
    def __setstate__(self, state: bool):
        print("ran while loading")
        self.training = state


def test_code_that_runs_on_loading_is_refused(tmp_path):
    save_scripted(Wrapped(Stateful()), tmp_path / "model.pt", None)
    assert "__setstate__" in refusal("layers", "--model", tmp_path / "model.pt")


def test_a_quantised_model_is_refused(tmp_path):
    save_traced(
        torch.ao.quantization.quantize_dynamic(Wrapped(nn.Identity()).eval()), tmp_path / "q.pt", SMALL
    )
    assert "quantised" in refusal("layers", "--model", tmp_path / "q.pt")


@pytest.mark.parametrize("operator", ["mine.secret.default", "aten.from_file.default"])
def test_an_exported_operator_that_cannot_run_is_named(operator, tmp_path):
    save_fixed(Wrapped(nn.ReLU()), tmp_path / "model.pt2", SMALL)
    path = rewritten(tmp_path / "model.pt2", b"aten.relu.default", operator.encode())
    assert operator.split(".")[1] in refusal("layers", "--model", path)


@pytest.mark.parametrize("save", [save_fixed, save_traced])
def test_a_truncated_file_is_named(save, tmp_path):
    path = tmp_path / "model.pt2"
    save(Wrapped(nn.ReLU()), path, SMALL)
    path.write_bytes(path.read_bytes()[:-300])
    assert f"{path}: is cut short" in refusal("layers", "--model", path)


def test_another_architectures_checkpoint_prints_a_command_that_converts_it(tmp_path):
    model = randomised(torchvision.models.squeezenet1_1(num_classes=7), (3, 64, 64))
    torch.save({"state_dict": nn.DataParallel(model).state_dict(), "epoch": 3}, tmp_path / "my net.pth")
    command = shlex.split(refusal("layers", "--model", tmp_path / "my net.pth").splitlines()[-1])
    own = {"NAME": "torchvision:squeezenet1_1", "FILE": tmp_path / "my net.pth"}
    subprocess.run([sys.executable, *(own.get(word, word) for word in command[1:])], check=True, cwd=tmp_path)
    check(model, (3, 224, 224), tmp_path / "model.pt2", tmp_path)


@pytest.mark.parametrize(
    "name", ["torchvision:squeezenet1_1", f"{ROOT}/tests/oracle/networks.py:CifarResNet20"]
)
def test_the_helper_takes_a_torchvision_name_or_a_module(name, tmp_path):
    model = torchvision.models.squeezenet1_1() if name.startswith("torchvision") else networks.CifarResNet20()
    torch.save(randomised(model, (3, 64, 64)).state_dict(), tmp_path / "w.pth")
    words = [name, "--weights", tmp_path / "w.pth", "--size", "64x64", "--out", tmp_path / "m.pt2"]
    subprocess.run([sys.executable, "-B", ROOT / "resources/export_model.py", *words], check=True)
    check(model, (3, 64, 64), tmp_path / "m.pt2", tmp_path)
