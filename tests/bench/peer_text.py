"""The other side of `abft bench --peer` for a language model: transformers, at its best batch size.

One pass is clean. The other flips as many bits as abft does, in the outputs of the linear layers, through
hooks. Neither protects anything, and neither scores its logits.
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
import transformers
from peer_protocol import keep_freed_memory, serve


def with_flipped_outputs(model: torch.nn.Module, rate: float) -> torch.nn.Module:
    def flip(_module: torch.nn.Module, _inputs: object, output: torch.Tensor) -> None:
        words = output.view(-1).view(torch.int32)
        count = int(np.random.default_rng().poisson(rate * len(words)))
        places = torch.randint(len(words), (count,), device=words.device)
        words[places] ^= 1 << torch.randint(32, (count,), dtype=torch.int32, device=words.device)

    for part in model.modules():
        if isinstance(part, (torch.nn.Linear, transformers.pytorch_utils.Conv1D)):
            part.register_forward_hook(flip)
    return model


def main() -> None:
    keep_freed_memory()
    folder = Path(sys.argv[1])
    job = json.loads((folder / "job.json").read_text())
    torch.set_num_threads(job["threads"])
    windows = torch.from_numpy(np.load(folder / "images.npy")).long().to(job["device"])
    expected = np.load(folder / "logits.npy")

    def load() -> torch.nn.Module:
        model: torch.nn.Module = transformers.AutoModelForCausalLM.from_pretrained(
            job["model"].removeprefix("hf:"), dtype=torch.float32, use_cache=False
        )
        return model.to(job["device"])

    outputs = sum(layer["m"] * layer["n"] for layer in job["layers"] if layer["kind"] == "linear")
    clean, hooked = load(), with_flipped_outputs(load(), job["flips"] / outputs)
    found = clean(windows[: len(expected)]).logits.flatten(1).cpu()
    np.testing.assert_allclose(found, expected, atol=1e-3 * np.ptp(expected))
    passes = {
        "transformers": ("transformers, clean", lambda part: clean(part).logits[0, 0, 0]),
        "hooked": ("transformers with a hook", lambda part: hooked(part).logits[0, 0, 0]),
    }
    serve(passes, windows, [size for size in (1, 2, 4, 16) if size <= len(windows)])


if __name__ == "__main__":
    with torch.no_grad():
        main()
