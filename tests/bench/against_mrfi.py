"""against_mrfi.py MODEL CIFAR-BINARY: accuracy under output faults and no protection, here and in MRFI."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import torch
from scipy.stats import binomtest
from torch_models import load_model, with_output_faults

ABFT = Path(__file__).parents[2] / "build/bin/abft"
IMAGES = 4000
BERS = (1e-7, 3e-7, 1e-6, 3e-6, 1e-5)
BITS = 32  # MRFI's rate is for a value, and a BER for a bit.


def main() -> None:
    folder, data = sys.argv[1:]
    card = json.loads(Path(folder, "config.json").read_text())["pretrained_cfg"]
    records = np.fromfile(data, np.uint8).reshape(-1, 3073)[:IMAGES]
    mean, std = (torch.tensor(card[key]).view(3, 1, 1) for key in ("mean", "std"))
    images = (torch.from_numpy(records[:, 1:].reshape(-1, 3, 32, 32) / np.float32(255)) - mean) / std
    torch.manual_seed(1)
    apart = 0
    for ber in BERS:
        peer = with_output_faults(load_model(folder), ber * BITS)
        logits = torch.cat([peer(part) for part in torch.split(images, 50)]).numpy()
        right = int(((logits.argmax(1) == records[:, 0]) & np.isfinite(logits).all(1)).sum())
        theirs = binomtest(right, IMAGES).proportion_ci(method="wilson")
        options = f"--json --method none --site outputs --ber {ber} --images {IMAGES}".split()
        ours = json.loads(
            subprocess.check_output([ABFT, "eval", "--model", folder, "--data", data, *options])
        )
        low, high = ours["accuracy_low"], ours["accuracy_high"]
        apart += low > theirs.high or theirs.low > high
        print(
            f"BER {ber}: abft {ours['accuracy']:.1%} ({low:.1%} to {high:.1%}),",
            f"MRFI {right / IMAGES:.1%} ({theirs.low:.1%} to {theirs.high:.1%})",
        )
    sys.exit(f"The intervals lie apart at {apart} BERs." if apart else 0)


if __name__ == "__main__":
    with torch.no_grad():
        main()
