"""A stand-in for your own model, for docs/tutorial.md. Run it with the demo's data folder to train it."""

import gzip
import sys
from pathlib import Path

import numpy as np
import torch


class Net(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1 = torch.nn.Conv2d(1, 16, 3, padding=1)
        self.conv2 = torch.nn.Conv2d(16, 32, 3, padding=1)
        self.head = torch.nn.Linear(32 * 7 * 7, 10)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        for convolution in (self.conv1, self.conv2):
            images = torch.max_pool2d(convolution(images).relu(), 2)
        logits: torch.Tensor = self.head(images.flatten(1))
        return logits


def main(folder: Path) -> None:
    def read(name: str, header: int) -> torch.Tensor:
        return torch.frombuffer(bytearray(gzip.decompress((folder / name).read_bytes())), dtype=torch.uint8)[
            header:
        ]

    pixels = read("test-images-idx3-ubyte.gz", 16).view(-1, 28, 28)
    labels = read("test-labels-idx1-ubyte.gz", 8).long()
    images = (pixels[:, None] / 255 - 0.5) / 0.5
    half = len(images) // 2

    torch.manual_seed(1)
    net = Net()
    optimiser = torch.optim.Adam(net.parameters(), 2e-3)
    for _ in range(10):
        for batch in torch.chunk(torch.randperm(half), 20):
            optimiser.zero_grad()
            torch.autograd.backward(torch.nn.functional.cross_entropy(net(images[batch]), labels[batch]))
            optimiser.step()

    torch.save(net.state_dict(), "weights.pth")
    np.save("test_images.npy", pixels[half:])
    np.save("test_labels.npy", labels[half:])
    print(f"PyTorch's accuracy: {(net(images[half:]).argmax(1) == labels[half:]).float().mean():.2%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
