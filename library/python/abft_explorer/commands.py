"""The command line's commands as functions. Each takes its options as keywords, with _ for -."""

import hashlib
import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import torch

from . import _data, _engine, _job, _models
from ._options import config_file, words_of
from .results import Result, Tuning

Model: TypeAlias = torch.nn.Module | str | os.PathLike[str] | None
Data: TypeAlias = Any
"""A path, a tensor or array, a pair of inputs and labels, a Dataset, a DataLoader or a list of samples."""


def samples_needed(command: str, settings: dict[str, Any]) -> int | None:
    """A large Dataset is only read as far as the run goes. The tuner's `samples` are those of one trial."""
    count, skip = settings.get("samples") or settings.get("images"), settings.get("skip") or 0
    is_plain = isinstance(count, int) and isinstance(skip, int) and count > 0 and skip >= 0
    return count + skip if count and is_plain and command != "tune" else None


def run(
    command: str, model: Model, data: Data, progress: bool | None, settings: dict[str, Any]
) -> dict[str, Any]:
    with TemporaryDirectory(prefix="abft-") as name, config_file(settings) as settings:
        folder = Path(name)
        is_text = isinstance(model, torch.nn.Module) and _models.takes_tokens(model)
        program = file = None
        opening: dict[str, Any] = {"model": model, "data": data}
        if not isinstance(data, str | os.PathLike | None):
            if is_text:
                raise _engine.InputError(
                    "data: has to be a file of text for this model. For tokens, use inject."
                )
            is_lazy = not isinstance(data, torch.Tensor | tuple)
            file = _data.write(data, folder, samples_needed(command, settings) if is_lazy else None)
            opening["data"] = f"python:{type(data).__name__}"
        if isinstance(model, torch.nn.Module) and data is None:
            raise _engine.InputError("data: is missing. Give a path, tensors, a Dataset or a DataLoader.")
        if is_text:
            opening |= _models.save_for_text(model, folder)
        elif isinstance(model, torch.nn.Module):
            program = _models.program_of(model, file.sample_shape if file and not file.holds_bytes else ())
            opening["model"] = f"python:{type(model).__name__}"
        elif not isinstance(model, str | os.PathLike | None):
            raise _engine.InputError(
                f"model: is {type(model).__name__}. Give a module, a path or hf:OWNER/NAME."
            )
        words = [command, *words_of(opening | settings)]
        if command == "tune" and settings.get("out") is None:
            words.append(f"--out={cached_config(words)}")
        return _job.run(words, program, file.path if file else None, progress)


def cached_config(words: list[str]) -> Path:
    """The tuner saves its trials beside this file, so the same call resumes after an interruption."""
    folder = _engine.cache_home() / "abft-explorer/tuned"
    folder.mkdir(parents=True, exist_ok=True)
    return folder / f"{hashlib.sha256(repr(words).encode()).hexdigest()[:16]}.json"


def evaluate(
    model: Model = None, data: Data = None, *, progress: bool | None = None, **settings: Any
) -> Result:
    """Measures accuracy and overhead at one setting, as `abft eval` does."""
    return Result(run("eval", model, data, progress, settings))


def sweep(model: Model = None, data: Data = None, *, progress: bool | None = None, **settings: Any) -> Result:
    """Measures each of `methods` at each `ber`, as `abft sweep` does."""
    return Result(run("sweep", model, data, progress, settings))


def tolerance(
    model: Model = None, data: Data = None, *, progress: bool | None = None, **settings: Any
) -> Result:
    """Finds the highest BER that each of `methods` tolerates, as `abft tolerance` does."""
    return Result(run("tolerance", model, data, progress, settings))


def tune(model: Model = None, data: Data = None, *, progress: bool | None = None, **settings: Any) -> Tuning:
    """Finds each layer's cheapest protection that meets a target, as `abft tune` does."""
    return Tuning(run("tune", model, data, progress, settings))


def vulnerability(
    model: Model = None, data: Data = None, *, progress: bool | None = None, **settings: Any
) -> Result:
    """Measures the SDC rate by layer and bit, as `abft vulnerability` does."""
    return Result(run("vulnerability", model, data, progress, settings))
