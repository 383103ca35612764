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
import runpy
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

Preprocessing = dict[str, Any]
Weights = dict[str, torch.Tensor]


def export(
    module: torch.nn.Module, path: str | Path, input_size: Sequence[int], **preprocessing: Any
) -> None:
    """Keywords are timm's: mean, std, crop_pct, crop_mode and interpolation."""
    example = torch.zeros(2, *input_size)
    program = torch.export.export(
        module.cpu().float().eval(), (example,), dynamic_shapes=({0: torch.export.Dim.AUTO},)
    )
    config = json.dumps({"pretrained_cfg": {"input_size": list(input_size), **preprocessing}})
    with tempfile.TemporaryDirectory(dir=Path(path).parent) as folder:
        draft = Path(folder, "model.pt2")
        torch.export.save(program, draft, extra_files={"config.json": config})
        draft.replace(path)


def read_checkpoint(path: Path) -> Weights:
    try:
        with torch.serialization.safe_globals([argparse.Namespace]):
            saved = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise ValueError(
            f"{path} holds more than tensors, so loading it could run code. Save model.state_dict() instead."
        ) from error
    for key in ("state_dict", "model_state_dict", "model", "net"):
        saved = saved.get(key, saved)
    return {name.removeprefix("module.").removeprefix("_orig_mod."): value for name, value in saved.items()}


def classes_in(weights: Weights | None) -> dict[str, int]:
    matrices = [
        value for name, value in (weights or {}).items() if name.endswith("weight") and value.dim() > 1
    ]
    return {"num_classes": matrices[-1].shape[0]} if matrices else {}


def from_timm(name: str, weights: Weights | None) -> tuple[torch.nn.Module, Preprocessing]:
    import timm

    module = timm.create_model(name, pretrained=weights is None, **classes_in(weights))
    return module, timm.data.resolve_model_data_config(module)


def from_torchvision(name: str, weights: Weights | None) -> tuple[torch.nn.Module, Preprocessing]:
    from torchvision import models

    published = models.get_model_weights(name).DEFAULT
    steps = published.transforms()
    module = models.get_model(name, weights=published if weights is None else None, **classes_in(weights))
    return module, {
        "input_size": (3, steps.crop_size[0], steps.crop_size[0]),
        "mean": steps.mean,
        "std": steps.std,
        "crop_pct": steps.crop_size[0] / steps.resize_size[0],
        "interpolation": steps.interpolation.value,
    }


def build(name: str, weights: Weights | None) -> tuple[torch.nn.Module, Preprocessing]:
    source, _, member = name.rpartition(":")
    if source.endswith(".py"):
        sys.path.insert(0, str(Path(source).parent))
        made = runpy.run_path(source)[member]
        return (made if isinstance(made, torch.nn.Module) else made()), {}
    if source == "torchvision":
        return from_torchvision(member, weights)
    return from_timm(name.removeprefix("timm:"), weights)


def numbers(text: str) -> list[float]:
    return [float(word) for word in text.split(",")]


def input_size(text: str) -> list[int]:
    sides = [int(word) for word in text.lower().split("x")]
    return [3, sides[0], sides[-1]] if len(sides) < 3 else sides


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "model", help="a timm name, torchvision:NAME, or FILE.py:NAME for a module or its maker"
    )
    parser.add_argument("--weights", type=Path, help="a checkpoint with a state dict")
    parser.add_argument("--size", dest="input_size", type=input_size, metavar="CxHxW")
    parser.add_argument("--mean", type=numbers, metavar="R,G,B")
    parser.add_argument("--std", type=numbers, metavar="R,G,B")
    parser.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()
    given = {key: value for key in ("input_size", "mean", "std") if (value := getattr(arguments, key))}
    try:
        if arguments.weights and arguments.weights.resolve() == arguments.out.resolve():
            raise ValueError("--out would replace the checkpoint. Give another name.")
        weights = read_checkpoint(arguments.weights) if arguments.weights else None
        module, preprocessing = build(arguments.model, weights)
        if weights is not None:
            module.load_state_dict(weights)
        if "input_size" in given and given["input_size"] != list(preprocessing.get("input_size", ())):
            preprocessing.pop("crop_pct", None)  # It belongs to the other size.
        preprocessing |= given
        if "input_size" not in preprocessing:
            raise ValueError("--size is needed for a module of your own, such as 3x224x224.")
        export(module, arguments.out, **preprocessing)
    except (OSError, KeyError, ValueError, RuntimeError, ImportError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")
    print(f"Saved {arguments.out}. Open it with --model.")


if __name__ == "__main__":
    main()
