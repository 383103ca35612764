"""Rounded and quantised operands against PyTorch's own conversions."""

import numpy as np
import pytest
import torch
from support import clean_logits, randomised, tinted_noise
from torch import nn


def to_tf32(values):
    return ((values.view(torch.int32) + 0x1000) & ~0x1FFF).view(torch.float32)


def to_int8(values, plain):
    """A weight by channel, and an activation over the extent that it has in fp32."""
    if plain is None:
        scales = values.abs().flatten(1).amax(1) / 127
        return torch.fake_quantize_per_channel_affine(
            values, scales, torch.zeros_like(scales).int(), 0, -127, 127
        )
    scale = (plain.max().clamp(min=0) - plain.min().clamp(max=0)).item() / 255
    return torch.fake_quantize_per_tensor_affine(
        values, scale, -round(min(plain.min().item(), 0) / scale), 0, 255
    )


ROUNDINGS = {
    "bf16": lambda values, _: values.bfloat16().float(),
    "fp16": lambda values, _: values.half().float(),
    "tf32": lambda values, _: to_tf32(values),
    "int8": to_int8,
    "q2.3": lambda values, _: values,
}


@pytest.mark.parametrize("name", ROUNDINGS)
def test_format_rounds_as_pytorch_does(name, tmp_path):
    size = (3, 8, 8)
    parts = [
        nn.Conv2d(3, 64, 3),
        nn.ReLU(),
        nn.Conv2d(64, 64, 3),
        nn.ReLU(),
        nn.Flatten(),
        nn.Linear(1024, 10),
    ]
    model = randomised(nn.Sequential(*parts), size)
    images = tinted_noise(16, size)
    np.save(tmp_path / "images.npy", images.numpy())
    torch.export.save(torch.export.export(model, (images,)), tmp_path / "model.pt2")
    found, result = clean_logits(
        tmp_path,
        "--model",
        tmp_path / "model.pt2",
        "--data",
        tmp_path / "images.npy",
        "--format",
        name,
        "--method",
        "block-accurate",
    )

    plain = rounded = images
    with torch.no_grad():
        for part in parts:
            before = plain
            plain = part(plain)
            if hasattr(part, "weight"):
                part.weight.copy_(ROUNDINGS[name](part.weight, None))
                rounded = ROUNDINGS[name](rounded, before)
            rounded = part(rounded)
            if hasattr(part, "weight") and name == "q2.3":
                bias = part.bias.view(-1, *[1] * (rounded.dim() - 2))
                rounded = torch.fake_quantize_per_tensor_affine(rounded - bias, 1 / 8, 0, -16, 15) + bias
    # Round-off may tip a value over to its neighbour, so the test is against the format's whole effect.
    assert np.abs(found - rounded.numpy()).mean() < 0.1 * (plain - rounded).abs().mean()
    assert result["alarms"] == 0
