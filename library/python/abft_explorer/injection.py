"""Faults and protection for a model that your own code runs."""

import functools
import inspect
import json
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from itertools import chain
from typing import Any, TypeAlias

import torch
from torch.utils.data import DataLoader

from . import _engine
from ._data import split
from ._models import tensors_in
from ._options import config_file, words_of
from .results import LAYER_COLUMNS
from .table import Table

Method: TypeAlias = Callable[..., tuple[torch.Tensor, Any]]

MAIN_INPUTS = ("input_ids", "decoder_input_ids", "inputs_embeds", "pixel_values", "input_features")
SMALLEST_VOCABULARY = 32


def predicts_tokens(model: torch.nn.Module) -> bool:
    """Such a model has a layer with an output for each row of an embedding."""
    parts = list(model.modules())
    sizes = {part.num_embeddings for part in parts if isinstance(part, torch.nn.Embedding)}
    last = next((part for part in reversed(parts) if isinstance(part, torch.nn.Linear)), None)
    return last is not None and last.out_features in sizes and last.out_features >= SMALLEST_VOCABULARY


def memory_of(model: torch.nn.Module) -> list[tuple[str, int, int]]:
    tensors = chain(model.named_parameters(remove_duplicate=False), model.named_buffers())
    return [(name, each.data_ptr(), each.nbytes) for name, each in tensors if each.layout == torch.strided]


def describe_call(args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[int, bool]:
    """Returns how many samples the call has, and whether they are text."""
    named = [kwargs[key] for key in MAIN_INPUTS if kwargs.get(key) is not None]
    path, first = next(tensors_in([*args, *named, *kwargs.values()]), ([], torch.empty(0)))
    is_text = first.dtype in (torch.int32, torch.int64) or kwargs.get("inputs_embeds") is not None
    if len(path) == 2 and args and isinstance(args[0], list) and first.dim() == 3:
        return len(args[0]), False  # A detector takes a list of images.
    return max(first.size(0), 1) if first.dim() > 1 else 1, is_text


def clean_run(model: torch.nn.Module, calibration: Any) -> Callable[[], object]:
    if isinstance(calibration, DataLoader):
        batches = [batch if isinstance(batch, Mapping) else split(batch)[0] for batch in calibration]
        return lambda: [clean_run(model, batch)() for batch in batches]
    if isinstance(calibration, Mapping):
        return lambda: model(**calibration)
    if isinstance(calibration, tuple):
        return lambda: model(*calibration)
    return calibration if callable(calibration) else lambda: model(calibration)


def in_place(method: Method) -> Callable[[str, torch.Tensor, torch.Tensor, torch.Tensor], float]:
    wants_layer = "layer" in inspect.signature(method).parameters

    def apply(layer: str, w: torch.Tensor, x: torch.Tensor, y: torch.Tensor) -> float:
        found = method(w, x, y, layer=layer) if wants_layer else method(w, x, y)
        if not (isinstance(found, tuple) and len(found) == 2 and getattr(found[0], "shape", None) == y.shape):
            raise _engine.InputError(
                f"method: has to return a Y of {tuple(y.shape)} and its cost, in {layer!r}."
            )
        y.copy_(torch.as_tensor(found[0]))
        return float(found[1])

    return apply


class Injection:
    """What `inject` returns. Its counts stay readable after the block."""

    def __init__(
        self,
        model: torch.nn.Module,
        native: _engine.Injection,
        own_method: object,
        calibration: Any,
        batch_size: int | None,
    ) -> None:
        self._model = model
        self._native = native
        self._own_method = own_method  # The native side only borrows it.
        self._calibration = calibration
        self._batch_size = batch_size
        self._lock = threading.RLock()
        self._paths: list[str] = []
        self._undo = ExitStack()

    def __enter__(self) -> "Injection":
        with ExitStack() as undo:
            # Compiled code would fuse the operators out of sight.
            if "torch._dynamo" in sys.modules:
                undo.enter_context(torch.compiler.set_stance("force_eager"))
            for path, module in self._model.named_modules():
                if hasattr(vars(module).get("forward"), "injects_faults"):
                    raise _engine.InputError("The model is already under inject. Leave that block first.")
                self._replace(undo, module, "forward", self._watched(path, module))
                # In training mode, batch norm would learn from the faults for good.
                undo.callback(setattr, module, "training", module.training)
                module.training = False
                # Nested tensors have no plain GEMMs.
                if getattr(module, "use_nested_tensor", False):
                    self._replace(undo, module, "use_nested_tensor", False)
            if self._calibration is not None:
                self._native.calibrate(clean_run(self._model, self._calibration))
                self._calibration = None
            self._undo = undo.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._undo.close()

    @staticmethod
    def _replace(undo: ExitStack, module: torch.nn.Module, name: str, value: Any) -> None:
        own = vars(module)
        undo.callback(
            functools.partial(own.__setitem__, name, own[name])
            if name in own
            else lambda: own.pop(name, None)
        )
        own[name] = value

    def _watched(self, path: str, module: torch.nn.Module) -> Any:
        forward = getattr(module, "forward", None)
        if forward is None:
            return None  # A scripted container has none.

        def inside(*args: Any, **kwargs: Any) -> Any:
            self._paths.append(path)
            self._native.set_module(path)
            try:
                return forward(*args, **kwargs)
            finally:
                self._paths.pop()
                self._native.set_module(self._paths[-1] if self._paths else "")

        @functools.wraps(forward)
        def watched(*args: Any, **kwargs: Any) -> Any:
            with self._lock:
                if self._paths:
                    return inside(*args, **kwargs)
                samples, is_text = describe_call(args, kwargs)
                with torch.no_grad():
                    outputs = self._native.call(
                        self._batch_size or samples, is_text, lambda: inside(*args, **kwargs)
                    )
                    # Convolutions leave their channels last, where the caller's `view` would fail.
                    for _, tensor in tensors_in(outputs):
                        if tensor.dim() in (3, 4) and not tensor.is_contiguous() and tensor.stride(1) == 1:
                            tensor.data = tensor.contiguous()
                return outputs

        vars(watched)["injects_faults"] = True
        return watched

    def totals(self) -> dict[str, Any]:
        """The counts and the overhead of all layers together."""
        return Table([json.loads(self._native.report())], ())[0]

    def counts(self) -> Table:
        """A row for each layer that has run, with the keys of `abft eval --json`."""
        return Table(json.loads(self._native.report())["layers"], LAYER_COLUMNS)

    def unprotected(self) -> Table:
        """The operators that multiply too, but get neither faults nor checks."""
        return Table(json.loads(self._native.report())["unprotected"], ("operator", "calls", "reason"))

    def __repr__(self) -> str:
        return f"{self.counts()!r}\n\nUnprotected:\n{self.unprotected()!r}"

    def _repr_html_(self) -> str:
        return f"{self.counts()._repr_html_()}<p>Unprotected:</p>{self.unprotected()._repr_html_()}"


def inject(
    model: torch.nn.Module,
    calibration: Any = None,
    *,
    method: str | Method | None = None,
    trial: int = 0,
    batch_size: int | None = None,
    **settings: Any,
) -> Injection:
    """Within `with inject(...)`, the model's convolutions, linear layers and attention meet faults.

    Args:
        calibration: Clean inputs that thresholds are measured on: what the model takes, a tuple or dict of
            its arguments, a DataLoader, or a function that runs it.
        method: A method's name, or a function of W, X and the faulty Y that returns Y and its cost.
        trial: Each meets other faults.
        batch_size: The samples in each call, where the first axis of the input does not count them.
        settings: The command line's, such as ber, format, site, t1, seed, skip, layers or config.
    """
    if not isinstance(model, torch.nn.Module):
        raise _engine.InputError(f"model: is {type(model).__name__}. Give a torch.nn.Module.")
    if not 0 <= trial < 2**32 or (batch_size is not None and not 0 < batch_size < 2**31):
        raise _engine.InputError("trial counts from 0, and batch_size from 1. Give whole numbers.")
    model = getattr(model, "_orig_mod", model)
    own = in_place(method) if callable(method) else None
    with config_file(settings) as resolved:
        words = words_of({**resolved, "method": "none" if own else method})
        native = _engine.Injection(words, trial, memory_of(model), predicts_tokens(model), own)
    return Injection(model, native, own, calibration, batch_size)
