"""Spells keywords as the command line's options, so that one parser reads both."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch


def text_of(value: Any) -> str:
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, torch.dtype):
        return {torch.float32: "fp32", torch.float16: "fp16", torch.bfloat16: "bf16"}.get(
            value, str(value).removeprefix("torch.")
        )
    return ",".join(map(text_of, value)) if isinstance(value, Iterable) else str(value)


def words_of(settings: Mapping[str, Any]) -> list[str]:
    words = []
    for name, value in settings.items():
        option = "--" + name.replace("_", "-")
        if value is None or value is False:
            continue
        if value is True:
            words.append(option)
        elif name in ("layer", "layers") and isinstance(value, Mapping):
            for layer, own in value.items():
                words.append(f"--layer={layer}:" + ",".join(f"{key}={text_of(own[key])}" for key in own))
        elif name in ("layer", "broken_pe") and isinstance(value, list):
            words += [f"{option}={text_of(each)}" for each in value]
        elif name in ("size", "array") and isinstance(value, tuple | list):
            words.append(f"{option}={'x'.join(map(text_of, value))}")
        else:
            words += [f"{option}={text}"] if (text := text_of(value)) else [option, ""]
    return words


@contextmanager
def config_file(settings: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Yields the settings with a file in place of a config that is the tuner's result."""
    config: Any = settings.get("config")
    if not hasattr(config, "save"):
        yield dict(settings)
        return
    with TemporaryDirectory(prefix="abft-") as folder:
        path = Path(folder, "config.json")
        config.save(path)
        yield {**settings, "config": path}
