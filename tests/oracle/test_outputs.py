"""Of the several outputs that a model may return, the logits are scored."""

from typing import NamedTuple

import numpy as np
import pytest
import torch
from export_model import export
from support import clean_logits, refusal, tinted_noise
from torch import nn
from torch.utils._pytree import _register_namedtuple

SIZE = (3, 8, 8)


class Pair(NamedTuple):
    aux_logits: torch.Tensor
    logits: torch.Tensor


_register_namedtuple(Pair, serialized_type_name="Pair")


class Heads(nn.Module):
    def __init__(self, arrange):
        super().__init__()
        torch.manual_seed(0)
        self.arrange = arrange
        self.body, self.head, self.aux = nn.Conv2d(3, 24, 3), nn.Linear(24, 10), nn.Linear(24, 10)

    def parts(self, x):
        features = self.body(x).relu().mean((2, 3))
        return features, self.head(features), self.aux(features)

    def forward(self, x):
        return self.arrange(*self.parts(x))


class Scripted(Heads):
    def forward(self, x):
        _, logits, aux = self.parts(x)
        return Pair(aux, logits)


def sources(model, folder):
    """The options for the model in each format, and its three parts on their data."""
    images = tinted_noise(3, SIZE)
    np.save(folder / "images.npy", images.numpy())
    export(model, folder / "m.pt2", SIZE)
    traced = torch.jit.trace(model, images, strict=False) if model.arrange else torch.jit.script(model)
    traced.save(folder / "m.pt")
    words = [("--model", folder / name, "--data", folder / "images.npy") for name in ("m.pt2", "m.pt")]
    return words, [part.detach().numpy() for part in model.parts(images)]


ARRANGEMENTS = {
    "features first": lambda features, logits, _: (features, logits),
    "features last": lambda features, logits, _: [logits, nn.functional.normalize(features)],
    "probabilities first": lambda _, logits, __: (logits.argmax(1), logits.softmax(1), logits),
    "dictionary": lambda _, logits, aux: {"other": aux, "logits": logits},
    "named by elimination": lambda _, logits, aux: {"aux": aux, "out": logits},
    "nested": lambda features, logits, _: (
        (features[:, :, None, None].expand(-1, -1, 2, 2), features),
        logits,
    ),
    "named tuple": None,
}


@pytest.mark.parametrize("name", ARRANGEMENTS)
def test_the_logits_are_found(name, tmp_path):
    model = Heads(ARRANGEMENTS[name]) if ARRANGEMENTS[name] else Scripted(None)
    formats, (_, logits, _) = sources(model.eval(), tmp_path)
    for words in formats:
        assert np.allclose(clean_logits(tmp_path, *words)[0], logits, atol=1e-5)


def test_two_heads_are_refused_until_one_is_named(tmp_path):
    formats, (_, logits, _) = sources(Heads(lambda _, logits, aux: (aux, logits)).eval(), tmp_path)
    for words in formats:
        assert "0 (10 values), 1 (10 values)" in refusal("eval", *words)
        assert "no output" in refusal("eval", *words, "--head", "logits")
        assert np.allclose(clean_logits(tmp_path, *words, "--head", 1)[0], logits, atol=1e-5)
