#!/usr/bin/env python3
"""Save an image classifier as a .pt2 file that ABFT Explorer opens, with its preprocessing inside.

    export_model.py convnext_tiny --out convnext.pt2                    a timm name, pretrained
    export_model.py torchvision:mobilenet_v2 --out mobilenet.pt2        a torchvision name, pretrained
    export_model.py resnet50 --weights mine.pth --out mine.pt2          a checkpoint
    export_model.py net.py:Net --weights mine.pth --size 3x32x32 --mean .5 --std .5 --out mine.pt2

From Python: export(module, "mine.pt2", input_size=(3, 32, 32), mean=..., std=...).
"""

import argparse
import json
import pickle
import re
import runpy
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PosixPath
from typing import Any

import numpy
import torch

Preprocessing = dict[str, Any]
Weights = dict[str, torch.Tensor]

STEPS = ("input_size", "mean", "std", "crop_pct", "crop_mode", "interpolation")
USUAL_ENTRIES = ("state_dict", "model_state_dict", "model", "net")


def export(
    module: torch.nn.Module, path: str | Path, input_size: Sequence[int], **preprocessing: Any
) -> Preprocessing:
    """Keywords are timm's: mean, std, crop_pct, crop_mode and interpolation. Returns what was saved.

    Unless a crop is given, the whole image is resized to the input size.
    """
    if unknown := sorted(preprocessing.keys() - {*STEPS, "whole_at_input_size"}):
        raise ValueError(f"{unknown[0]} is not a step of preprocessing. Use {', '.join(STEPS)}.")
    steps = {"input_size": list(input_size), "crop_pct": 1.0, **preprocessing}
    steps.setdefault("crop_mode", "center" if "crop_pct" in preprocessing else "squash")
    example = torch.zeros(2, *input_size)
    program = torch.export.export(
        module.cpu().float().eval(), (example,), dynamic_shapes=({0: torch.export.Dim.AUTO},)
    )
    with tempfile.TemporaryDirectory(dir=Path(path).parent) as folder:
        draft = Path(folder, "model.pt2")
        torch.export.save(program, draft, extra_files={"config.json": json.dumps({"pretrained_cfg": steps})})
        draft.replace(path)
    return steps


def plain_data() -> list[Any]:
    """What checkpoints hold beside tensors, and is safe to build: options and NumPy's numbers."""
    makers = {"scalar": numpy.float64(0).__reduce__()[0], "_reconstruct": numpy.zeros(0).__reduce__()[0]}
    named = [
        (maker, f"numpy.{core}.multiarray.{name}")
        for name, maker in makers.items()
        for core in ("core", "_core")
    ]
    number_types = {type(numpy.dtype(code)) for code in "?bBhHiIlLqQefd"}
    return [argparse.Namespace, numpy.dtype, numpy.ndarray, PosixPath, *number_types, *named]


def read_checkpoint(path: Path) -> Mapping[str, Any]:
    try:
        with torch.serialization.safe_globals(plain_data()):
            saved = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise ValueError(
            f"{path} holds more than tensors, so loading it could run code. Save model.state_dict() instead."
        ) from error
    if not isinstance(saved, Mapping):
        raise ValueError(f"{path} holds no state dict. Save model.state_dict() instead.")
    return saved


def state_dicts_in(saved: Mapping[str, Any], entry: str = "") -> Iterator[tuple[str, Weights]]:
    """Each dictionary of tensors, under the keys that lead to it."""
    weights = {
        re.sub(r"^(module\.|_orig_mod\.)+", "", name): value
        for name, value in saved.items()
        if isinstance(name, str) and isinstance(value, torch.Tensor) and name != "n_averaged"
    }
    if any(value.dim() > 1 for value in weights.values()):
        yield entry, weights
    for key, value in saved.items():
        if isinstance(key, str) and isinstance(value, Mapping):
            yield from state_dicts_in(value, f"{entry}.{key}".removeprefix("."))


def is_average(entry: str) -> bool:
    return re.search(r"(?<![a-z])(ema|swa|averaged)(?![a-z])|EMA|Ema", entry) is not None


def choose_entry(saved: Mapping[str, Any], found: Mapping[str, Weights]) -> str:
    """Averaged weights come first, since those are what timm and torchvision evaluate."""
    usual = [entry for entry in found if all(key in USUAL_ENTRIES for key in entry.split("."))]
    # MMEngine swaps the two as it saves, so that its state_dict is the average.
    if "message_hub" in saved and usual == ["state_dict"]:
        return "state_dict"
    averages = [entry for entry in found if is_average(entry)]
    for key, value in saved.items():
        parts = value.values() if isinstance(value, Mapping) else [value]
        unnamed = any(isinstance(part, list) and any(map(torch.is_tensor, part)) for part in parts)
        if unnamed and is_average(str(key)) and not averages:
            raise ValueError(
                f"the averaged weights in {key} have no names. Copy them into the model and save its "
                "state_dict(), or take the plain weights with --entry."
            )
    twins = [entry for entry in found if any(found[entry].keys() == found[one].keys() for one in usual)]
    entries = averages or twins or list(found)
    if len(entries) > 1:
        raise ValueError(f"the checkpoint holds several models: {', '.join(entries)}. Name one with --entry.")
    return entries[0]


def weights_in(saved: Mapping[str, Any], entry: str | None) -> Weights:
    found = dict(state_dicts_in(saved))
    if not found:
        raise ValueError("the checkpoint holds no weights. Save model.state_dict().")
    entry = choose_entry(saved, found) if entry is None else entry
    if entry not in found:
        raise ValueError(f"--entry {entry} is not in the checkpoint. Give one of {', '.join(found)}.")
    if len(found) > 1:
        print(f"The weights are those in {entry}. --entry takes others.")
    return found[entry]


def own_weights(weights: Weights, module: torch.nn.Module) -> Weights:
    """Training wraps a network in others, whose names then start its keys. A loss may lie beside it."""
    wanted = [name for name in module.state_dict() if not name.endswith("num_batches_tracked")]
    prefixes = [name.removesuffix(wanted[0]) for name in weights if f".{name}".endswith(f".{wanted[0]}")]
    fitting = [prefix for prefix in prefixes if all(prefix + name in weights for name in wanted)]
    fitting = [prefix for prefix in fitting if is_average(prefix)] or fitting
    if len(fitting) > 1:
        raise ValueError(f"the state dict holds the network under {' and '.join(fitting)}. Save only one.")
    if not fitting or not fitting[0]:
        return weights
    others = [name for name in weights if not name.startswith(fitting[0])]
    if others:
        print(f"The weights are those under {fitting[0]} It leaves out {len(others)}, such as {others[0]}.")
    return {name.removeprefix(fitting[0]): weights[name] for name in weights if name.startswith(fitting[0])}


def classes_in(weights: Weights | None) -> dict[str, int]:
    matrices = [
        value
        for name, value in (weights or {}).items()
        if name.endswith("weight") and value.dim() > 1 and not re.search("loss|criterion", name)
    ]
    return {"num_classes": matrices[-1].shape[0]} if matrices else {}


def from_timm(
    name: str, weights: Weights | None, training: Mapping[str, Any]
) -> tuple[torch.nn.Module, Preprocessing]:
    """`training` holds the options of timm's train.py, which it saves in its checkpoints."""
    import timm

    size = training.get("input_size") or [None]
    options = {"global_pool": training.get("gp"), "in_chans": training.get("in_chans") or size[0]}
    options |= {
        "bn_eps": training.get("bn_eps"),
        **classes_in(weights),
        **(training.get("model_kwargs") or {}),
    }
    module = timm.create_model(name, pretrained=weights is None, **options)
    steps = timm.data.resolve_data_config(dict(training), model=module)
    return module, {key: steps[key] for key in STEPS}


def from_torchvision(
    name: str, weights: Weights | None, transform_input: bool
) -> tuple[torch.nn.Module, Preprocessing]:
    from torchvision import models

    published = models.get_model_weights(name).DEFAULT
    options: dict[str, Any] = classes_in(weights)
    # torchvision sets these along with its published weights, and a state dict does not record them.
    if name.lower() in ("inception_v3", "googlenet"):
        options |= {"transform_input": transform_input, "init_weights": False}
        if weights is not None:
            options["aux_logits"] = any(re.search(r"(^|\.)aux", key.lower()) for key in weights)
        print(f"transform_input is {'on, as with the published weights' if transform_input else 'off'}.")
    module = models.get_model(name, weights=published if weights is None else None, **options)
    steps = published.transforms()
    return module, {
        "input_size": (3, steps.crop_size[0], steps.crop_size[0]),
        "mean": steps.mean,
        "std": steps.std,
        # The side is worked out again by rounding down, which must not lose a pixel.
        "crop_pct": steps.crop_size[0] / (steps.resize_size[0] + 1e-6),
        "interpolation": steps.interpolation.value,
    }


class CifarBlock(torch.nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv1 = torch.nn.Conv2d(inputs, outputs, 3, outputs // inputs, 1, bias=False)
        self.bn1 = torch.nn.BatchNorm2d(outputs)
        self.conv2 = torch.nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
        self.bn2 = torch.nn.BatchNorm2d(outputs)
        self.padding = (outputs - inputs) // 2

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        shortcut = x
        if self.padding:
            shortcut = torch.nn.functional.pad(x[:, :, ::2, ::2], (0, 0, 0, 0, self.padding, self.padding))
        y: torch.Tensor = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu()))
        return (y + shortcut).relu()


class CifarResNet(torch.nn.Module):
    """He's network of depth 6n + 2, which neither timm nor torchvision has."""

    def __init__(self, depth: int, num_classes: int = 10) -> None:
        super().__init__()
        self.conv1 = torch.nn.Conv2d(3, 16, 3, 1, 1, bias=False)
        self.bn1 = torch.nn.BatchNorm2d(16)
        self.layer1, self.layer2, self.layer3 = (
            torch.nn.Sequential(
                *(CifarBlock(width if block else inputs, width) for block in range(depth // 6))
            )
            for inputs, width in ((16, 16), (16, 32), (32, 64))
        )
        self.linear = torch.nn.Linear(64, num_classes)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        x = self.layer3(self.layer2(self.layer1(self.bn1(self.conv1(images)).relu())))
        logits: torch.Tensor = self.linear(x.mean((2, 3)))
        return logits


def build(arguments: argparse.Namespace) -> tuple[torch.nn.Module, Preprocessing]:
    saved = read_checkpoint(arguments.weights) if arguments.weights else {}
    weights = weights_in(saved, arguments.entry) if arguments.weights else None
    source, _, member = arguments.model.rpartition(":")
    steps: Preprocessing = {}
    if source.endswith(".py"):
        sys.path.insert(0, str(Path(source).parent))
        made = runpy.run_path(source)[member]
        module = made if isinstance(made, torch.nn.Module) else made()
    elif depth := re.fullmatch(r"cifar_resnet(\d{1,4})", arguments.model):
        if weights is None:
            raise ValueError(f"{arguments.model} has no published weights here. Give --weights.")
        module, steps = CifarResNet(int(depth[1]), **classes_in(weights)), {"input_size": (3, 32, 32)}
    elif source == "torchvision":
        # The step undoes ImageNet's normalisation, so it makes no sense after another.
        usual = arguments.mean in (None, [0.485, 0.456, 0.406])
        chosen = arguments.transform_input
        module, steps = from_torchvision(member, weights, usual if chosen is None else chosen)
    else:
        training = vars(saved["args"]) if hasattr(saved.get("args"), "gp") else {}
        module, steps = from_timm(arguments.model.removeprefix("timm:"), weights, training)
    if weights is not None:
        module.load_state_dict(own_weights(weights, module))
    return module, steps


def numbers(text: str) -> list[float]:
    return [float(word) for word in text.split(",")]


def input_size(text: str) -> list[int]:
    sides = [int(word) for word in text.lower().split("x")]
    return [3, sides[0], sides[-1]] if len(sides) < 3 else sides


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "model",
        help="a timm name, torchvision:NAME, cifar_resnetN, or FILE.py:NAME for a module or its maker",
    )
    parser.add_argument("--weights", type=Path, help="a checkpoint with a state dict")
    parser.add_argument("--entry", help="which of a checkpoint's state dicts; by default the EMA, if any")
    parser.add_argument("--size", dest="input_size", type=input_size, metavar="CxHxW")
    parser.add_argument("--mean", type=numbers, metavar="R,G,B")
    parser.add_argument("--std", type=numbers, metavar="R,G,B")
    parser.add_argument("--crop-pct", type=float, help="the share of the resized image that is kept")
    parser.add_argument("--crop-mode", choices=["center", "squash"], help="whether to keep the aspect ratio")
    parser.add_argument("--interpolation", choices=["bilinear", "bicubic"])
    parser.add_argument(
        "--transform-input",
        action=argparse.BooleanOptionalAction,
        help="for Inception and GoogLeNet: on if training began from the published weights (default)",
    )
    parser.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()
    given = {key: value for key in STEPS if (value := getattr(arguments, key)) is not None}
    try:
        if arguments.weights and arguments.weights.resolve() == arguments.out.resolve():
            raise ValueError("--out would replace the checkpoint. Give another name.")
        module, preprocessing = build(arguments)
        resized = "input_size" in given and given["input_size"] != list(preprocessing.get("input_size", ()))
        if preprocessing and resized and "crop_pct" not in given:
            preprocessing["whole_at_input_size"] = True  # Such data, like CIFAR's, were made for that size.
        preprocessing |= given
        if "input_size" not in preprocessing:
            raise ValueError("--size is needed for a module of your own, such as 3x224x224.")
        steps = export(module, arguments.out, **preprocessing)
    except (OSError, KeyError, ValueError, RuntimeError, ImportError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")
    print("Preprocessing:", ", ".join(f"{key} {value}" for key, value in steps.items()))
    print(f"Saved {arguments.out}. Open it with --model.")


if __name__ == "__main__":
    main()
