"""Each built-in family against the implementation that defines it."""

import json

import networks
import pytest
import timm
import torch
import torchvision
from safetensors.torch import save_file
from support import check, randomised


def from_timm(name, size=224, **arguments):
    return name, lambda: timm.create_model(name, num_classes=10, **arguments), size


CASES = [
    from_timm("resnet18", 64),
    from_timm("resnet101", 64),
    from_timm("vgg11_bn"),
    ("vgg19", lambda: torchvision.models.vgg19(num_classes=10, init_weights=False), 64),
    ("cifar_vgg11_bn", networks.cifar_vgg11_bn, 32),
    ("cifar_resnet20", networks.CifarResNet20, 32),
    from_timm("vit_tiny_patch16_224"),
    from_timm("deit_tiny_distilled_patch16_224"),
    from_timm("cait_xxs24_224"),
    ("deepvit_s", networks.DeepVit, 224),
]


@pytest.mark.parametrize(("name", "make", "side"), CASES, ids=[case[0] for case in CASES])
def test_a_folder_matches_pytorch(name, make, side, tmp_path):
    size = (3, side, side)
    model = randomised(make(), size)
    save_file(model.state_dict(), tmp_path / "model.safetensors")
    config = {"architecture": name, "num_classes": 10, "pretrained_cfg": {"input_size": size}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    names = check(model, size, tmp_path, tmp_path)
    modules = {
        name for name, part in model.named_modules() if isinstance(part, torch.nn.Linear | torch.nn.Conv2d)
    }
    assert {name for name in names if not name.endswith((".qk", ".av"))} == modules


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_bare_narrow_checkpoint_with_a_prefix_on_oblong_images(dtype, tmp_path):
    size = (3, 24, 40)
    model = randomised(networks.CifarResNet20(), size).to(dtype)
    path = tmp_path / "bare.safetensors"
    save_file({f"module.{name}": value for name, value in model.state_dict().items()}, path)
    check(model.float(), size, path, tmp_path, "--architecture", "cifar_resnet20", "--size", "24x40")
