"""The export helper saves the model that a checkpoint's own ecosystem would evaluate."""

import argparse
import sys

import export_model
import networks
import pytest
import timm
import torch
import torchvision
from support import ROOT, assert_close, clean_logits, logits_on, randomised, save_pictures
from torchvision import transforms

SIZE = (3, 32, 32)
WHOLE = transforms.Compose(
    [transforms.Resize((32, 32)), transforms.ToTensor(), transforms.Normalize(0.5, 0.5)]
)


@pytest.fixture
def convert(tmp_path, monkeypatch):
    """Exports a checkpoint, and returns the logits of the result on tmp_path/images."""

    def logits(checkpoint, *words):
        torch.save(checkpoint, tmp_path / "w.pth")
        command = ["export_model.py", *words, "--weights", tmp_path / "w.pth", "--out", tmp_path / "m.pt2"]
        monkeypatch.setattr(sys, "argv", list(map(str, command)))
        export_model.main()
        return clean_logits(tmp_path, "--model", tmp_path / "m.pt2", "--data", tmp_path / "images")[0]

    return logits


def test_a_network_of_ones_own_sees_whole_images(convert, tmp_path):
    model = randomised(networks.CifarResNet20(), SIZE)
    images = save_pictures(tmp_path)
    expected = logits_on(model, WHOLE, images)
    levels = "--size", "32x32", "--mean", ".5", "--std", ".5"
    assert_close(
        convert(model.state_dict(), f"{ROOT}/tests/oracle/networks.py:CifarResNet20", *levels), expected
    )
    torch.jit.script(model).save(tmp_path / "bare.pt")
    bare = "--model", tmp_path / "bare.pt", "--data", tmp_path / "images", *levels
    assert_close(clean_logits(tmp_path, *bare)[0], expected)
    cropped = transforms.Compose([transforms.Resize(40), transforms.CenterCrop(32), WHOLE])
    assert_close(clean_logits(tmp_path, *bare, "--crop", 0.8)[0], logits_on(model, cropped, images))


PLAIN, AVERAGE = ({"fc.weight": torch.full((2, 2), value)} for value in (1.0, 2.0))


@pytest.mark.parametrize(
    "checkpoint",
    [
        {"state_dict": PLAIN, "state_dict_ema": AVERAGE, "optimizer": {"state": {0: PLAIN}}},
        {
            "model": PLAIN,
            "model_ema": {"n_averaged": torch.tensor(3), "module.fc.weight": AVERAGE["fc.weight"]},
        },
        {"net": PLAIN, "ema": {"module": AVERAGE, "updates": 3}},
        {"model": AVERAGE, "model_ema": None, "ema_decay": 0.9, "criterion": {"weight": torch.ones(2, 2)}},
        {"state_dict": AVERAGE, "ema_state_dict": PLAIN, "message_hub": {}},
    ],
)
def test_averaged_weights_come_first(checkpoint):
    assert {name: value.tolist() for name, value in export_model.weights_in(checkpoint, None).items()} == {
        "fc.weight": [[2, 2], [2, 2]]
    }


@pytest.mark.parametrize("other", [{"teacher": AVERAGE}, {"ema": {"shadow_params": [AVERAGE["fc.weight"]]}}])
def test_weights_that_nothing_decides_are_refused_until_they_are_named(other):
    with pytest.raises(ValueError, match="--entry"):
        export_model.weights_in({"model": PLAIN, **other}, None)
    assert export_model.weights_in({"model": PLAIN, **other}, "model")["fc.weight"].mean() == 1


def test_a_timm_checkpoint_brings_the_options_of_its_training(convert, tmp_path):
    training = {
        "gp": "max",
        "img_size": 64,
        "mean": [0.3],
        "crop_pct": 0.8,
        "model_kwargs": {"act_layer": "silu"},
    }
    model = randomised(
        timm.create_model("resnet10t", num_classes=5, global_pool="max", act_layer="silu"), (3, 64, 64)
    )
    transform = timm.data.create_transform(**timm.data.resolve_data_config(training, model=model))
    expected = logits_on(model, transform, save_pictures(tmp_path))
    stale = {name: torch.zeros_like(value) for name, value in model.state_dict().items()}
    checkpoint = {
        "state_dict": stale,
        "state_dict_ema": model.state_dict(),
        "args": argparse.Namespace(**training),
    }
    assert_close(convert(checkpoint, "resnet10t"), expected)


@pytest.mark.parametrize(("name", "aux"), [("inception_v3", True), ("googlenet", False)])
def test_transform_input_is_kept(name, aux, convert, tmp_path):
    model = torchvision.models.get_model(
        name, num_classes=5, transform_input=True, aux_logits=aux, init_weights=False
    )
    transform = transforms.Compose(
        [transforms.ToTensor(), transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])]
    )
    expected = logits_on(randomised(model, (3, 96, 96)), transform, save_pictures(tmp_path, [(96, 96)] * 2))
    assert_close(convert(model.state_dict(), f"torchvision:{name}", "--size", "96x96"), expected)
