"""Tries a method of one's own against `guarded`, on a small network that is trained here."""

import gzip
from pathlib import Path

import torch
from torch import Tensor, nn

import abft_explorer


def recompute_columns(w: Tensor, x: Tensor, y: Tensor) -> tuple[Tensor, int]:
    """Gives each column of Y a checksum, and computes those again that are far from it."""
    (m, k), n = w.shape, x.shape[1]
    is_faulty = ~((w.sum(0) @ x - y.sum(0)).abs() < 1)  # Written so that NaN counts too.
    y[:, is_faulty] = w @ x[:, is_faulty]
    return y, 2 * k * n + m * n + 2 * m * k * int(is_faulty.sum())


def read_demo(name: str, header: int) -> Tensor:
    path = Path(abft_explorer.__file__).parent / "share/abft-explorer/demo/data" / name
    return torch.frombuffer(bytearray(gzip.decompress(path.read_bytes())), dtype=torch.uint8, offset=header)


images = read_demo("test-images-idx3-ubyte.gz", 16).view(-1, 1, 28, 28) / 255
labels = read_demo("test-labels-idx1-ubyte.gz", 8).long()
torch.manual_seed(0)
model = nn.Sequential(
    nn.Conv2d(1, 16, 3, 2), nn.ReLU(), nn.Conv2d(16, 32, 3, 2), nn.ReLU(), nn.Flatten(), nn.Linear(1152, 10)
)
optimiser = torch.optim.Adam(model.parameters(), 3e-3)
for batch in torch.randint(500, len(images), (200, 32)):
    optimiser.zero_grad()
    torch.autograd.backward(nn.functional.cross_entropy(model(images[batch]), labels[batch]))
    optimiser.step()
model.eval()


def accuracy() -> float:
    return float((model(images[:500]).argmax(1) == labels[:500]).float().mean())


print(f"{'clean':18} {accuracy():.1%}")
methods: list[str | abft_explorer.Method] = ["none", "guarded", recompute_columns]
for method in methods:
    with abft_explorer.inject(model, images[500:564], ber=3e-6, method=method) as run:
        print(f"{getattr(method, '__name__', method):18} {accuracy():.1%}", end="")
    print("  {flips} flips, at an overhead of {overhead:.1%}".format(**run.totals()))
