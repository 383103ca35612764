"""Checkpoints and model folders open as the libraries that wrote them would load them."""

import argparse
import os
import pickle

import networks
import numpy as np
import pytest
import timm
import torch
import torchvision
import transformers
from support import abft, assert_close, clean_logits, randomised, refusal, save_pictures, tinted_noise

SIZE = (3, 32, 32)


def gives_logits_of(model, path, *words, size=SIZE):
    images = tinted_noise(2, size)
    np.save(path.parent / "images.npy", images.numpy())
    found, result = clean_logits(
        path.parent, "--model", path, "--data", path.parent / "images.npy", "--method", "none", *words
    )
    with torch.no_grad():
        expected = model(images)
    expected = getattr(expected, "logits", expected).numpy()
    assert np.abs(found - expected).max() < 1e-3 * np.ptp(expected)
    return " ".join(result["notes"])


def under(prefix, weights):
    return {prefix + name: value for name, value in weights.items()}


class Command:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.system, (f"touch {self.path}",)


@pytest.mark.parametrize("is_zip", [True, False])
@pytest.mark.parametrize("protocol", [2, 4])
def test_a_training_checkpoint_opens_and_runs_nothing(is_zip, protocol, tmp_path):
    model = randomised(networks.CifarResNet20(), SIZE).to(memory_format=torch.channels_last)
    optimiser = torch.optim.Adam(model.parameters(), lr=0)
    model(tinted_noise(2, SIZE)).sum().backward()
    optimiser.step()
    saved = {
        "state_dict": under("model._orig_mod.", model.state_dict(keep_vars=True))
        | {"loss_fn.weight": torch.ones(10)},
        "optimizer_states": [optimiser.state_dict()],
        "best": np.float64(0.9),
        "history": np.arange(5000),
        "callbacks": {Command: Command(tmp_path / "ran"), "seen": {1, 2**80}},
    }
    torch.save(saved, tmp_path / "last.ckpt", pickle_protocol=protocol, _use_new_zipfile_serialization=is_zip)
    assert "cifar_resnet20" in gives_logits_of(model, tmp_path / "last.ckpt")
    assert not (tmp_path / "ran").exists()
    whole = (tmp_path / "last.ckpt").read_bytes()
    (tmp_path / "last.ckpt").write_bytes(whole[: len(whole) // 3])
    assert "cut short" in refusal("layers", "--model", tmp_path / "last.ckpt")


@pytest.mark.parametrize(
    ("make", "size"),
    [
        (lambda: torchvision.models.resnet18(num_classes=7), SIZE),
        (networks.cifar_vgg11_bn, SIZE),
        (lambda: timm.create_model("deit_tiny_distilled_patch16_224", img_size=48), (3, 48, 48)),
    ],
)
def test_the_weights_tell_the_architecture(make, size, tmp_path):
    model = randomised(make(), size)
    torch.save(model.state_dict(), tmp_path / "w.pth")
    gives_logits_of(model, tmp_path / "w.pth", size=size)


def test_averaged_weights_come_first_and_other_models_need_a_name(tmp_path):
    plain, average = (randomised(networks.CifarResNet20(), SIZE) for _ in range(2))
    average.linear.weight.data.neg_()
    path = tmp_path / "w.pth"
    torch.save({"model": plain.state_dict(), "model_ema": under("module.", average.state_dict())}, path)
    gives_logits_of(average, path)
    gives_logits_of(plain, path, "--entry", "model")
    torch.save({"student": plain.state_dict(), "teacher": average.state_dict()}, path)
    assert "--entry" in refusal("layers", "--model", path)


def test_timms_recorded_options_are_honoured(tmp_path):
    model = randomised(
        timm.create_model("resnet18", num_classes=5, global_pool="max", act_layer="silu"), SIZE
    )
    options = argparse.Namespace(
        model="resnet18.a1_in1k",
        gp="max",
        model_kwargs={"act_layer": "silu"},
        input_size=SIZE,
        mean=[0.5],
        std=[0.5],
        interpolation="",
        crop_pct=None,
        bn_eps=None,
    )
    torch.save(
        {"arch": "resnet18", "args": options, "state_dict": model.state_dict()}, tmp_path / "best.pth.tar"
    )
    gives_logits_of(model, tmp_path / "best.pth.tar")
    options.bn_eps = 1e-3
    torch.save({"args": options, "state_dict": model.state_dict()}, tmp_path / "best.pth.tar")
    assert "bn_eps" in refusal("layers", "--model", tmp_path / "best.pth.tar")


def test_what_is_no_state_dict_is_told_apart(tmp_path):
    path = tmp_path / "w.pth"
    torch.save(torch.nn.Linear(2, 2), path)
    assert "whole pickled module" in refusal("layers", "--model", path)
    torch.save(torch.nn.Linear(2, 2).state_dict(), path)
    assert "export_model.py" in refusal("layers", "--model", path)
    path.write_bytes(pickle.dumps({"a": 1}))
    assert "torch.save" in refusal("layers", "--model", path)


@pytest.mark.parametrize(
    ("settings", "side"),
    [
        ({"layer_type": "basic", "hidden_act": "silu", "downsample_in_first_stage": True}, 40),
        ({"downsample_in_bottleneck": True}, 384),
    ],
)
def test_transformers_resnet_in_shards(settings, side, tmp_path):
    config = transformers.ResNetConfig(
        embedding_size=8, hidden_sizes=[16, 32], depths=[2, 1], num_labels=6, **settings
    )
    model = randomised(transformers.ResNetForImageClassification(config), SIZE)
    processor = transformers.ConvNextImageProcessor(size={"shortest_edge": side}, crop_pct=0.8)
    model.save_pretrained(tmp_path / "model", max_shard_size="4KB")
    processor.save_pretrained(tmp_path / "model")
    images = save_pictures(tmp_path)
    source = "--model", tmp_path / "model", "--data", tmp_path / "images"
    with torch.no_grad():
        assert_close(
            clean_logits(tmp_path, *source)[0], model(**processor(images, return_tensors="pt")).logits.numpy()
        )
    shard = sorted((tmp_path / "model").glob("*.safetensors"))[1]
    assert "belongs to the model" in refusal("eval", *source, "--logits", shard)
    shard.unlink()
    assert shard.name in refusal("eval", *source)


@pytest.mark.parametrize(
    "name", ["vit_tiny_patch16_224", "deit_tiny_distilled_patch16_224", "cait_xxs24_224"]
)
@pytest.mark.parametrize("is_safe", [True, False])
def test_a_folder_from_timms_save_for_hf(name, is_safe, tmp_path):
    arguments = {"depth": 2, "num_classes": 4}
    model = randomised(timm.create_model(name, **arguments), (3, 224, 224))
    timm.models._hub.save_for_hf(
        model, str(tmp_path / "model"), model_args=arguments, safe_serialization=is_safe
    )
    gives_logits_of(model, tmp_path / "model", size=(3, 224, 224))


def test_a_timm_wrapper_folder(tmp_path):
    config = transformers.TimmWrapperConfig(architecture="resnet18", num_labels=3)
    model = randomised(transformers.TimmWrapperForImageClassification(config), SIZE)
    model.save_pretrained(tmp_path / "model")
    gives_logits_of(model, tmp_path / "model", "--size", 32)
    assert abft("layers", "--model", tmp_path / "model")["classes"] == 3
