"""Checks that PyTorch is the one that abft_explorer was built for, and starts the `abft` program with it.

It lies beside the package so that the program does not wait for `import torch`.
"""

import os
import re
import sys
from importlib.util import find_spec
from pathlib import Path

PACKAGE = Path(__file__).absolute().parent / "abft_explorer"


def check_torch(found: str | None) -> None:
    """C++ has no stable interface across PyTorch's releases, so loading another one could crash."""
    wanted = (PACKAGE / "torch-version.txt").read_text().strip()
    if found is None or found.partition("+")[0] != wanted:
        raise ImportError(
            f"abft_explorer was built for PyTorch {wanted}, but {found or 'none'} is installed. "
            f"Run `pip install torch=={wanted}`, or build the package for your PyTorch."
        )


def main() -> None:
    spec = find_spec("torch")
    torch = Path(spec.origin).parent if spec and spec.origin else None
    stated = torch and re.search(r"__version__ = '(.*)'", (torch / "version.py").read_text())
    try:
        check_torch(stated[1] if stated else None)
    except ImportError as error:
        sys.exit(f"abft: {error}")
    assert torch is not None
    environment = dict(os.environ)
    # The GPU's operators register themselves as their library loads. A CPU build of PyTorch has none.
    for name, path in (("LD_LIBRARY_PATH", torch / "lib"), ("LD_PRELOAD", torch / "lib/libtorch_cuda.so")):
        if path.exists():
            entry = path.name if name == "LD_PRELOAD" else str(path)
            environment[name] = os.pathsep.join(filter(None, [entry, environment.get(name)]))
    os.execve(PACKAGE / "bin/abft", ["abft", *sys.argv[1:]], environment)
