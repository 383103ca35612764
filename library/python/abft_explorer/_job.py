"""Runs a command on a thread of its own, while this one shows its progress and listens for Ctrl-C."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from . import _engine


def run(
    words: list[str],
    model: _engine.Program | None = None,
    data_file: Path | None = None,
    progress: bool | None = False,
) -> dict[str, Any]:
    if progress is None:
        progress = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    job = _engine.Job()
    # The engine keeps LibTorch to one thread wherever it runs, and that must not be the caller's thread.
    pool = ThreadPoolExecutor(1)
    future = pool.submit(job.run, words, model, data_file)
    pool.shutdown(wait=False)
    layout = "{desc} {bar} {percentage:3.0f}%, {remaining} left"
    try:
        with tqdm(total=1, disable=not progress, leave=False, delay=0.3, bar_format=layout) as bar:
            shown = ""
            while not wait([future], timeout=0.1).done:
                task, done, total = job.progress()
                if task != shown:
                    bar.reset()
                    bar.set_description_str(shown := task, refresh=False)
                bar.update(min(done / total, 1) - bar.n if total else 0)
    except BaseException:
        job.stop()
        wait([future], timeout=0.5)
        raise
    result: dict[str, Any] = json.loads(future.result())
    return result
