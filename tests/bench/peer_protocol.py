"""What every peer of `abft bench --peer` does: it names its passes, and then times them on request."""

import ctypes
import json
import sys
import time
from collections.abc import Callable, Mapping

import torch


def keep_freed_memory() -> None:
    """As abft does. Page faults would otherwise halve the peer's speed on small models."""
    trim_threshold, top_pad, mmap_threshold = -1, -2, -3
    for option, value in {trim_threshold: 1 << 30, top_pad: 64 << 20, mmap_threshold: 32 << 20}.items():
        ctypes.CDLL(None).mallopt(option, value)


def serve(
    passes: Mapping[str, tuple[str, Callable[[torch.Tensor], torch.Tensor]]],
    samples: torch.Tensor,
    sizes: list[int],
) -> None:
    """Each pass has a title, and runs at the best of these batch sizes."""

    @torch.inference_mode()
    def seconds_of(name: str, batch: int) -> float:
        start = time.perf_counter()
        for part in torch.split(samples, batch):
            passes[name][1](part).cpu()
        return time.perf_counter() - start

    def best_batch(name: str) -> int:
        return min(sizes, key=lambda size: min(seconds_of(name, size) for _ in range(2)))

    batches = {name: best_batch(name) for name in passes}
    print(json.dumps({name: f"{passes[name][0]}, batch {batches[name]}" for name in passes}), flush=True)
    for name in map(str.strip, sys.stdin):
        print(seconds_of(name, batches[name]), flush=True)
