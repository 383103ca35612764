"""Writes tensors or a Dataset to a file, which the engine reads at its own pace, on any number of threads."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils.data import DataLoader, Dataset, IterableDataset

from ._engine import InputError

INPUT_KEYS = ("pixel_values", "image", "img", "input", "inputs", "x")
LABEL_KEYS = ("label", "labels", "target", "y")


@dataclass(frozen=True)
class DataFile:
    path: Path
    sample_shape: tuple[int, ...]
    holds_bytes: bool


def array_of(values: Any) -> NDArray[Any]:
    if isinstance(values, torch.Tensor):
        values = values.detach().cpu()
        values = (values.float() if values.is_floating_point() else values).numpy()
    array = np.asarray(values)
    if array.dtype.kind not in "buif":
        raise InputError(f"data: holds {type(values).__name__} where numbers belong. Give tensors or arrays.")
    return array


def split(item: Any) -> tuple[Any, Any]:
    """Returns the inputs, and the labels or None."""
    if isinstance(item, Mapping):
        inputs, labels = (
            next((item[key] for key in keys if key in item), None) for keys in (INPUT_KEYS, LABEL_KEYS)
        )
        if inputs is None:
            raise InputError(
                f"data: has the keys {list(item)}. Name the input one of {', '.join(INPUT_KEYS)}."
            )
        return inputs, labels
    if isinstance(item, tuple | list):
        if len(item) not in (1, 2):
            raise InputError(f"data: has {len(item)} parts. Give inputs, or inputs and labels.")
        return item[0], item[1] if len(item) == 2 else None
    return item, None


def samples_in(data: Any) -> Iterator[tuple[Any, Any]]:
    is_listed = isinstance(data, Dataset) and not isinstance(data, IterableDataset)
    if isinstance(data, DataLoader | torch.Tensor | np.ndarray | tuple | Mapping):
        batches: Iterable[Any] = data if isinstance(data, DataLoader) else [data]
        for inputs, labels in map(split, batches):
            if labels is not None and len(labels) != len(inputs):
                raise InputError(
                    f"data: has {len(inputs)} samples, but {len(labels)} labels. Give one for each."
                )
            yield from zip(inputs, [None] * len(inputs) if labels is None else labels, strict=True)
    elif is_listed or isinstance(data, Iterable):
        yield from map(split, (data[index] for index in range(len(data))) if is_listed else data)
    else:
        raise InputError(f"data: is {type(data).__name__}. Give a path, tensors, a Dataset or a DataLoader.")


def write(data: Any, folder: Path, most: int | None) -> DataFile:
    """Takes one sample at a time, so that a Dataset need not fit into memory."""
    path = folder / "data.npy"
    header: dict[str, Any] = {}
    labels: list[NDArray[Any] | None] = []
    with path.open("wb") as file:
        for inputs, label in islice(samples_in(data), most):
            sample = array_of(inputs)
            sample = sample if sample.dtype == np.uint8 else sample.astype(np.float32, copy=False)
            if not header:
                header = {"descr": sample.dtype.str, "fortran_order": False, "shape": (0, *sample.shape)}
                np.lib.format.write_array_header_1_0(file, header)
            if (sample.dtype.str, sample.shape) != (header["descr"], header["shape"][1:]):
                raise InputError(
                    f"data: sample {len(labels)} is {sample.dtype} {sample.shape}, unlike the first. "
                    "Give all one shape and type."
                )
            file.write(sample.tobytes())
            labels.append(None if label is None else array_of(label))
        if not header:
            raise InputError("data: is empty. Give at least one sample.")
        # NumPy pads a header so that its first axis can grow in place.
        file.seek(0)
        np.lib.format.write_array_header_1_0(file, header | {"shape": (len(labels), *header["shape"][1:])})
    if len({None if label is None else label.shape for label in labels}) > 1:
        raise InputError("data: has labels of several shapes, or only for some samples. Give one for each.")
    if labels[0] is not None:
        np.save(folder / "labels.npy", np.array(labels, dtype=np.float32))
    return DataFile(path, header["shape"][1:], header["descr"] == "|u1")
