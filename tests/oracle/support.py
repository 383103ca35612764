"""Runs abft, and compares it with PyTorch."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
ABFT = os.environ.get("ABFT", ROOT / "build/bin/abft")


def run(*words):
    return subprocess.run([ABFT, *map(str, words)], capture_output=True, text=True, check=False)


def abft(*words):
    outcome = run(*words, "--json")
    assert outcome.returncode == 0, outcome.stderr
    return json.loads(outcome.stdout)


def refusal(*words):
    outcome = run(*words)
    assert outcome.returncode == 2, outcome.stderr
    return outcome.stderr


def clean_logits(folder, *words):
    """Returns the logits and the result at BER 0."""
    result = abft("eval", "--ber", 0, "--logits", folder / "logits.npy", *words)
    return np.load(folder / "logits.npy"), result


def picture(width, height, seed=0):
    coarse = np.random.default_rng(seed).integers(0, 256, (9, 9, 3), np.uint8)
    return Image.fromarray(coarse).resize((width, height), Image.Resampling.BICUBIC)


def save_pictures(folder, sizes=((100, 61), (37, 90), (47, 47))):
    """Writes them to folder/images, and returns them in the order in which they are read."""
    images = [picture(*size, seed) for seed, size in enumerate(sizes)]
    (folder / "images").mkdir()
    for number, image in enumerate(images):
        image.save(folder / f"images/{number}.png")
    return images


def logits_on(model, transform, images):
    with torch.no_grad():
        return model(torch.stack([transform(image) for image in images])).numpy()


def assert_close(found, expected):
    """Resizers round some pixels differently."""
    assert np.abs(found - expected).max() < 0.01 * np.ptp(expected)


def tinted_noise(images, size):
    """Pooling averages plain noise away, so each image also gets a colour of its own."""
    return torch.randn(images, *size) + 2 * torch.randn(images, size[0], 1, 1)


def randomised(model, size):
    """Seeded weights under which every branch matters, and norm statistics that fit the data."""
    torch.manual_seed(0)
    with torch.no_grad():
        for name, weight in model.named_parameters():
            if weight.dim() == 1:
                is_scale = name.endswith("weight") or "gamma" in name
                weight.uniform_(0.3, 0.8) if is_scale else weight.normal_(0, 0.1)
            else:
                weight.normal_(0, (weight.dim() / 2 / weight[0].numel()) ** 0.5)
        norms = [part for part in model.modules() if isinstance(part, torch.nn.modules.batchnorm._BatchNorm)]
        model.eval()
        for norm in norms:
            norm.train().momentum = 1.0
        if norms:
            model(tinted_noise(8, size))
        for norm in norms:
            norm.running_var += 0.02
    return model.eval()


def multiply_adds(model, image):
    """PyTorch's own count. Its counter sees into attention only on the unfused path."""
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        model(image)
    return counter.get_total_flops() // 2


def check(model, size, path, folder, *words, images=2, count_work=True):
    """The same logits and work as PyTorch, and flips in every layer. Returns the layers' names."""
    batch = tinted_noise(images, size)
    np.save(folder / "images.npy", batch.numpy())
    with torch.no_grad():
        expected = model(batch.clone()).numpy()
    assert np.abs(expected[0] - expected[1]).max() > 3e-3 * np.ptp(expected), "the images hardly matter"
    source = ("--model", path, "--data", folder / "images.npy", *words)
    found, result = clean_logits(folder, *source, "--method", "block-accurate")
    assert np.abs(found - expected).max() <= 1e-3 * np.ptp(expected)
    assert result["alarms"] == 0

    work = {
        layer["name"]: layer["m"] * layer["n"] * layer["k"] * layer["gemms"] for layer in result["layers"]
    }
    assert len(work) == len(result["layers"])
    if count_work:
        assert sum(work.values()) == multiply_adds(model, batch[:1])
    about_20_flips = {name: {"ber": min(0.01, 10 / (32 * count))} for name, count in work.items()}
    (folder / "faults.json").write_text(json.dumps({"format": "q8.8", "layers": about_20_flips}))
    faulty = abft("eval", *source, "--config", folder / "faults.json", "--method", "none")
    assert all(layer["flips"] > 0 for layer in faulty["layers"])
    return list(work)
