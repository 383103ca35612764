import pytest
import torch
from torch import nn


class Small(nn.Module):
    """A convolution of each kind, a shortcut, a view that needs channels first, and attention."""

    def __init__(self):
        super().__init__()
        self.stem = nn.Conv2d(3, 24, 3, padding=1)
        self.norm = nn.BatchNorm2d(24)
        self.grouped = nn.Conv2d(24, 24, 3, padding=2, dilation=2, groups=4, bias=False)
        self.down = nn.Conv2d(24, 32, 3, stride=2)
        self.qkv = nn.Linear(32, 96)
        self.head = nn.Linear(32 * 25, 10)

    def forward(self, images):
        x = self.norm(self.stem(images)).relu_()
        x = self.down(x + self.grouped(x))
        tokens = x.view(len(x), -1).view(len(x), 32, 25).mT
        q, k, v = self.qkv(tokens).unflatten(-1, (3, 2, 16)).permute(2, 0, 3, 1, 4)
        return self.head(((q @ k.mT / 4).softmax(-1) @ v).transpose(1, 2).flatten(1))


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    torch.manual_seed(0)


@pytest.fixture
def model():
    return Small().eval()


@pytest.fixture
def images():
    return torch.randn(48, 3, 12, 12) + torch.randn(48, 3, 1, 1)
