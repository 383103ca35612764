"""Rounded and quantised operands against PyTorch's own conversions."""

import ml_dtypes
import numpy as np
import pytest
import torch
from support import abft, clean_logits, randomised, tinted_noise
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


FP8 = {"fp8-e4m3": ml_dtypes.float8_e4m3fn, "fp8-e5m2": ml_dtypes.float8_e5m2}


def to_fp8(values, kind):
    """Hardware saturates, where ml_dtypes would overflow."""
    largest = float(ml_dtypes.finfo(kind).max)
    return np.clip(np.asarray(values), -largest, largest).astype(kind).astype(np.float32)


ROUNDINGS = {
    **{
        name: lambda values, _, kind=kind: torch.from_numpy(to_fp8(values.detach(), kind))
        for name, kind in FP8.items()
    },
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


@pytest.mark.parametrize("name", FP8)
def test_fp8_rounds_and_flips_as_ml_dtypes_does(name, tmp_path):
    codes = np.arange(256, dtype=np.uint8).view(FP8[name]).astype(np.float32)
    held = np.unique(codes[np.isfinite(codes)])
    ties = (held[1:] + held[:-1]) / 2
    values = np.concatenate(
        [held, ties, np.nextafter(ties, 1e9), np.nextafter(ties, -1e9), [1e6, -1e6]], dtype=np.float32
    )
    values = np.tile(values, 40)
    np.save(tmp_path / "values.npy", values[:, None])
    mirror = nn.Linear(1, 1, bias=False)
    nn.init.ones_(mirror.weight)
    torch.export.save(torch.export.export(mirror, (torch.ones(16, 1),)), tmp_path / "mirror.pt2")
    source = (
        "--model",
        tmp_path / "mirror.pt2",
        "--data",
        tmp_path / "values.npy",
        "--format",
        name,
        "--method",
        "none",
    )
    expected = to_fp8(values, FP8[name])
    np.testing.assert_array_equal(clean_logits(tmp_path, *source)[0][:, 0], expected)

    for bit in range(8):
        abft(
            "eval",
            *source,
            "--site",
            "inputs",
            "--bits",
            bit,
            "--ber",
            0.01,
            "--logits",
            tmp_path / "faulty.npy",
        )
        found = np.load(tmp_path / "faulty.npy")[:, 0]
        flipped = (expected.astype(FP8[name]).view(np.uint8) ^ (1 << bit)).view(FP8[name]).astype(np.float32)
        is_hit = found != expected
        assert is_hit.mean() > 0.005
        np.testing.assert_array_equal(found[is_hit], flipped[is_hit])
