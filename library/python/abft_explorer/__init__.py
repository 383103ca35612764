"""Flips bits in the matrix products of PyTorch models, and protects them with approximate checksums."""

import torch

import _abft_start

_abft_start.check_torch(torch.__version__)

from . import _engine  # noqa: E402
from ._engine import InputError  # noqa: E402
from .commands import evaluate, sweep, tolerance, tune, vulnerability  # noqa: E402
from .injection import Injection, Method, inject  # noqa: E402
from .results import Figure, Result, Tuning  # noqa: E402
from .table import Table  # noqa: E402

__version__ = _engine.version
__all__ = [
    "Figure",
    "Injection",
    "InputError",
    "Method",
    "Result",
    "Table",
    "Tuning",
    "evaluate",
    "inject",
    "sweep",
    "tolerance",
    "tune",
    "vulnerability",
]

_engine.use_resources_in(_abft_start.PACKAGE / "share/abft-explorer")
