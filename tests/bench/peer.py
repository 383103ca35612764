"""The other side of `abft bench --peer`: MRFI and a frozen oneDNN pass, each at its best batch size.

MRFI only flips outputs, and protects nothing. It gets the same weights, images, threads and number of flips.
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from peer_protocol import keep_freed_memory, serve
from torch_models import load_model, with_output_faults


def main() -> None:
    keep_freed_memory()
    folder = Path(sys.argv[1])
    job = json.loads((folder / "job.json").read_text())
    torch.set_num_threads(job["threads"])
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    device = job["device"]
    images = torch.from_numpy(np.load(folder / "images.npy")).view(-1, *job["input_size"]).to(device)
    expected = np.load(folder / "logits.npy")
    first = images[: len(expected)]

    clean = load_model(job["model"], device)
    models: dict[str, torch.nn.Module] = {}
    if isinstance(clean, torch.fx.GraphModule):
        titles = {"exported": "PyTorch, clean"}
        models["exported"] = clean
    else:
        titles = {"frozen": "PyTorch, clean and frozen", "mrfi": "MRFI"}
        if isinstance(clean, torch.jit.ScriptModule):
            script = clean
        else:
            script = torch.jit.trace(clean, first, check_trace=False)  # type: ignore[no-untyped-call]
        models["frozen"] = torch.jit.optimize_for_inference(script)
    for model in (clean, *models.values()):
        np.testing.assert_allclose(model(first).cpu(), expected, atol=1e-3 * np.ptp(expected))
    # MRFI works through hooks, which neither TorchScript nor an exported program calls.
    if not isinstance(clean, (torch.jit.ScriptModule, torch.fx.GraphModule)):
        outputs = sum(
            one["m"] * one["n"] * one["gemms"] for one in job["layers"] if one["kind"] != "attention"
        )
        mrfi = models["mrfi"] = with_output_faults(load_model(job["model"], device), job["flips"] / outputs)
        assert not torch.equal(mrfi(images[:64]), mrfi(images[:64])), "MRFI injects nothing"

    sizes = [size for size in (1, 4, 16, 64, 256) if len(images) / 64 <= size <= len(images)]
    serve({name: (titles[name], model) for name, model in models.items()}, images, sizes)


if __name__ == "__main__":
    with torch.no_grad():
        main()
