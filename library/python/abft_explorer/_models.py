"""Hands a module to the engine, which traces it once and then runs it without Python."""

import copy
import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import torch

from . import _engine

PREPROCESSING = ("input_size", "mean", "std", "crop_pct", "crop_mode", "interpolation")


def tensors_in(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[list[str], torch.Tensor]]:
    if isinstance(value, torch.Tensor):
        yield list(path), value
    elif isinstance(value, Mapping | tuple | list):
        keys = value.keys() if isinstance(value, Mapping) else getattr(value, "_fields", range(len(value)))
        for key, part in zip(keys, value.values() if isinstance(value, Mapping) else value, strict=True):
            yield from tensors_in(part, (*path, str(key)))


def twin_on_cpu(module: torch.nn.Module) -> torch.nn.Module:
    """The twin is in fp32 and in eval mode. It shares the weights that already are, and the module stays."""
    if isinstance(module, torch.jit.ScriptModule):
        return copy.deepcopy(module).cpu().float().eval()
    shared: dict[int, Any] = {}
    loose = (value for part in module.modules() for value in vars(part).values())
    for tensor in chain(module.parameters(), module.buffers(), loose):
        if isinstance(tensor, torch.Tensor):
            plain = tensor.detach().to("cpu", torch.float32 if tensor.is_floating_point() else tensor.dtype)
            is_parameter = isinstance(tensor, torch.nn.Parameter)
            shared[id(tensor)] = torch.nn.Parameter(plain, requires_grad=False) if is_parameter else plain
    return copy.deepcopy(module, shared).eval()


def program_of(module: torch.nn.Module, shape_as_given: Sequence[int]) -> _engine.Program:
    twin = twin_on_cpu(getattr(module, "_orig_mod", module))
    stated = getattr(twin, "pretrained_cfg", {})
    return _engine.program_of(
        lambda samples: list(tensors_in(twin(samples.contiguous()))),
        dict(chain(twin.named_parameters(), twin.named_buffers())),
        repr(twin),
        json.dumps({"pretrained_cfg": {key: stated[key] for key in PREPROCESSING if key in stated}}),
        list(shape_as_given),
    )


def takes_tokens(module: torch.nn.Module) -> bool:
    return getattr(module, "main_input_name", None) == "input_ids"


def save_for_text(module: Any, folder: Path) -> dict[str, Any]:
    """The engine has a `transformers` model of text built in. Returns the options that open it."""
    module.save_pretrained(folder / "model")
    origin = module.name_or_path
    tokenizer = origin if not origin or Path(origin).exists() else f"hf:{origin}"
    return {"model": folder / "model", "tokenizer": tokenizer or None}
