"""PyTorch's versions of the reference models, with and without MRFI's faults."""

import json
from pathlib import Path

import networks
import timm
import torch
import transformers
from mrfi import MRFI, EasyConfig
from safetensors.torch import load_file
from torch.export.passes import move_to_device_pass


class Logits(torch.nn.Module):
    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.model(images).logits
        return logits


def load_model(name: str, device: str = "cpu") -> torch.nn.Module:
    """A CIFAR or timm folder, hf:OWNER/NAME, TorchScript, or a .pt2 for any batch."""
    model: torch.nn.Module
    if name.endswith(".pt2"):
        return move_to_device_pass(torch.export.load(name), device).module()
    if Path(name).is_file():
        model = torch.jit.load(name, map_location=device)  # type: ignore[no-untyped-call]
    elif name.startswith("hf:timm/"):
        model = timm.create_model(name.replace("hf:", "hf_hub:"), pretrained=True)
    elif name.startswith("hf:"):
        model = Logits(transformers.ViTForImageClassification.from_pretrained(name[3:]))
    else:
        architecture = json.loads(Path(name, "config.json").read_text())["architecture"]
        if architecture == "cifar_vgg19_bn":
            model = networks.cifar_vgg("E", torch.nn.Linear(512, 10))
        elif architecture == "cifar_resnet20":
            model = networks.CifarResNet20()
        else:
            model = timm.create_model(architecture)
        model.load_state_dict(load_file(Path(name, "model.safetensors")))
    return model.eval().to(device)


def with_output_faults(model: torch.nn.Module, rate: float) -> torch.nn.Module:
    """`rate` is the chance of one flip in an output of a convolution or a linear layer."""
    faults = {
        "type": "activation_out",
        "module_type": ["Conv2d", "Linear"],
        "selector": {"method": "RandomPositionByRate", "rate": rate, "poisson": True},
        "error_mode": {"method": "FloatRandomBitFlip"},
    }
    faulty: torch.nn.Module = MRFI(model, EasyConfig({"faultinject": [faults]}))
    return faulty
