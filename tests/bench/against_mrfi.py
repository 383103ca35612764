"""Times abft against MRFI in one run: the same weights, images, threads and number of flips.

    against_mrfi.py MODEL DATA [--images N]

MODEL is a cifar_resnet20 or cifar_vgg19_bn folder with CIFAR-10 binary DATA, or hf:timm/NAME or a timm name
with a CSV of photos. MRFI only flips outputs, with no protection, and gets its best batch size.
"""

import argparse
import csv
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import networks
import numpy as np
import timm
import torch
from mrfi import MRFI, EasyConfig
from PIL import Image
from safetensors.torch import load_file, save_file

ABFT = Path(__file__).parents[2] / "build/bin/abft"
ROUNDS = 3


def cifar_subject(folder: Path, data: Path, images: int) -> tuple[torch.nn.Module, torch.Tensor]:
    config = json.loads((folder / "config.json").read_text())
    is_vgg = "vgg" in config["architecture"]
    model = networks.cifar_vgg("E", torch.nn.Linear(512, 10)) if is_vgg else networks.CifarResNet20()
    model.load_state_dict(load_file(folder / "model.safetensors"))
    pixels = np.fromfile(data, np.uint8).reshape(-1, 3073)[:images, 1:].reshape(-1, 3, 32, 32)
    mean, std = (torch.tensor(config["pretrained_cfg"][key]).view(3, 1, 1) for key in ("mean", "std"))
    return model, (torch.from_numpy(pixels / np.float32(255)) - mean) / std


def timm_subject(name: str, table: Path, images: int, folder: Path) -> tuple[torch.nn.Module, torch.Tensor]:
    """A plain timm name gets seeded random weights. Either way they are saved to `folder` for abft."""
    torch.manual_seed(0)
    model = timm.create_model(name.replace("hf:", "hf_hub:"), pretrained=name.startswith("hf:"))
    save_file(model.state_dict(), folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(model.pretrained_cfg))
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    paths = [table.parent / row["path"] for row in csv.DictReader(table.read_text().splitlines())]
    return model, torch.stack([transform(Image.open(path).convert("RGB")) for path in paths[:images]])


def seconds_of(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("data", type=Path)
    parser.add_argument("--images", type=int, default=512)
    arguments = parser.parse_args()
    threads = len(os.sched_getaffinity(0))
    torch.set_num_threads(threads)
    with tempfile.TemporaryDirectory() as scratch, torch.inference_mode():
        folder = Path(arguments.model) if Path(arguments.model).is_dir() else Path(scratch)
        model, images = (
            timm_subject(arguments.model, arguments.data, arguments.images, folder)
            if folder == Path(scratch)
            else cifar_subject(folder, arguments.data, arguments.images)
        )
        np.save(f"{scratch}/images.npy", images.numpy())

        def abft(*words: str) -> str:
            source = ["--model", str(folder), "--data", f"{scratch}/images.npy", "--threads", str(threads)]
            return subprocess.check_output([ABFT, *words, *source, "--json"], text=True)

        abft("eval", "--ber", "0", "--images", "2", "--logits", f"{scratch}/logits.npy")
        expected = model.eval()(images[:2]).numpy()
        np.testing.assert_allclose(np.load(f"{scratch}/logits.npy"), expected, atol=1e-3 * np.ptp(expected))

        layers = json.loads(abft("layers"))
        outputs = sum(
            one["m"] * one["n"] * one["gemms"] for one in layers["layers"] if one["kind"] != "attention"
        )
        selector = {"method": "RandomPositionByRate", "rate": 1e-8 * 64 * layers["multiply_adds"] / outputs}
        faults = {"type": "activation_out", "selector": selector, "module_type": ["Conv2d", "Linear"]}
        peer = MRFI(
            model, EasyConfig({"faultinject": [faults | {"error_mode": {"method": "FloatRandomBitFlip"}}]})
        )
        assert not torch.equal(peer(images[:8]), peer(images[:8])), "MRFI injects nothing"

        def peer_seconds(batch: int) -> float:
            return seconds_of(lambda: [peer(part) for part in torch.split(images, batch)])

        batch = min(
            (size for size in (1, 4, 16, 64, 256) if len(images) / 64 <= size <= len(images)),
            key=peer_seconds,
        )
        ours, theirs = [], []
        for _ in range(ROUNDS):
            theirs.append(peer_seconds(batch))
            ours.append(json.loads(abft("eval", "--ber", "1e-8", "--method", "block-approx"))["seconds"])
    rates = [len(images) / statistics.median(seconds) for seconds in (ours, theirs)]
    print(f"abft {rates[0]:.1f} images/s, MRFI {rates[1]:.1f} (batch {batch}): {rates[0] / rates[1]:.2f}×")


if __name__ == "__main__":
    main()
