"""Each setting in a model's config is honoured as timm and transformers honour it, or refused by name."""

import json

import pytest
import timm
import torch
import transformers
from safetensors.torch import save_file
from support import assert_close, check, clean_logits, logits_on, randomised, refusal, save_pictures

SIZE = (3, 32, 32)
SMALL_VIT = {"img_size": 32, "patch_size": 8, "embed_dim": 24, "depth": 2, "num_heads": 2}
ACTIVATIONS = (
    "relu6 leaky_relu elu celu selu gelu_tanh quick_gelu swish mish hard_swish hard_sigmoid sigmoid tanh"
)


def save_timm(folder, name, arguments, config=None):
    model = randomised(timm.create_model(name, num_classes=10, **arguments), SIZE)
    save_file(model.state_dict(), folder / "model.safetensors")
    stated = {"model_args": arguments, "pretrained_cfg": {"input_size": SIZE}, **(config or {})}
    (folder / "config.json").write_text(json.dumps({"architecture": name, "num_classes": 10, **stated}))
    return model


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        (
            "resnet18",
            {"act_layer": "gelu", "global_pool": "catavgmax", "drop_rate": 0.1, "output_stride": 32},
        ),
        ("resnet50", {"act_layer": "silu", "global_pool": "avgmax", "aa_layer": None}),
        ("vit_tiny_patch16_224", {**SMALL_VIT, "global_pool": "max", "mlp_ratio": 2.7}),
        ("vit_tiny_patch16_224", {**SMALL_VIT, "global_pool": "avgmax", "fc_norm": False}),
        ("vit_tiny_patch16_224", {**SMALL_VIT, "fc_norm": True, "qkv_bias": False}),
        ("cait_xxs24_224", {**SMALL_VIT, "mlp_ratio": 2}),
        *[("vit_tiny_patch16_224", {**SMALL_VIT, "act_layer": name}) for name in ACTIVATIONS.split()],
    ],
)
def test_model_args_are_honoured(name, arguments, tmp_path):
    size = (3, 64, 64) if name.startswith("resnet") else SIZE
    model = save_timm(tmp_path, name, arguments, {"pretrained_cfg": {"input_size": size}})
    check(model, size, tmp_path, tmp_path)


def test_vgg_pools_as_it_is_told_on_an_oblong_image(tmp_path):
    size = (3, 32, 288)
    model = save_timm(tmp_path, "vgg11", {"global_pool": "max"}, {"pretrained_cfg": {"input_size": size}})
    check(model, size, tmp_path, tmp_path)


def test_what_is_not_built_in_is_refused_by_name(tmp_path):
    save_timm(tmp_path, "resnet18", {})
    config = json.loads((tmp_path / "config.json").read_text())
    for key, change in {
        "output_stride": {"model_args": {"output_stride": 16}},
        "aa_layer": {"model_args": {"aa_layer": "avg"}},
        "act_layer": {"model_args": {"act_layer": "prelu"}},
        "not_yet_invented": {"model_args": {"not_yet_invented": 1}},
        "global_pool": {"global_pool": "max"},
        "label_offset": {"pretrained_cfg": {"label_offset": 1}},
        "crop_mode": {"pretrained_cfg": {"crop_mode": "border"}},
    }.items():
        (tmp_path / "config.json").write_text(json.dumps(config | change))
        assert key in refusal("layers", "--model", tmp_path)


@pytest.mark.parametrize(
    "steps", [{"input_size": SIZE}, {"input_size": (3, 24, 40), "crop_pct": 0.8, "global_pool": "max"}]
)
def test_what_pretrained_cfg_leaves_out_is_as_in_timm(steps, tmp_path):
    model = save_timm(tmp_path, "resnet18", {}, {"pretrained_cfg": steps})
    model.global_pool = timm.layers.SelectAdaptivePool2d(
        pool_type=steps.get("global_pool", "avg"), flatten=True
    )
    transform = timm.data.create_transform(**timm.data.resolve_data_config(pretrained_cfg=steps))
    expected = logits_on(model, transform, save_pictures(tmp_path))
    assert_close(clean_logits(tmp_path, "--model", tmp_path, "--data", tmp_path / "images")[0], expected)


def save_transformers(folder, processor, **settings):
    sizes = {"hidden_size": 24, "intermediate_size": 50, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.ViTConfig(
        **{"image_size": 32, "patch_size": 8, "num_labels": 10} | sizes | settings
    )
    model = transformers.ViTForImageClassification(config).eval()
    with torch.no_grad():
        for weight in model.parameters():
            weight.normal_(0, 0.2, generator=torch.Generator().manual_seed(weight.numel()))
        for norm in (part for part in model.modules() if isinstance(part, torch.nn.LayerNorm)):
            norm.weight.fill_(1)
        model.vit.embeddings.patch_embeddings.projection.weight /= 4
    model.save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(json.dumps(processor))
    return model


@pytest.mark.parametrize(
    ("kind", "processor", "settings"),
    [
        ("DeiT", {"size": 43, "crop_size": 32}, {"hidden_act": "gelu_new"}),
        ("ViT", {"size": {"shortest_edge": 39}, "do_center_crop": True, "crop_size": [32, 32]}, {}),
        ("CLIP", {"size": 36, "crop_size": 32}, {"hidden_act": "quick_gelu", "qkv_bias": False}),
        ("DeiT", {"do_resize": False, "crop_size": 32, "image_mean": 0.3}, {"layer_norm_eps": 0.1}),
        ("ViT", {"size": {"height": 16, "width": 40}, "rescale_factor": 0.01}, {"image_size": [16, 40]}),
        ("Beit", {"size": 32, "do_rescale": False, "do_normalize": False}, {}),
    ],
)
def test_an_image_processor_is_honoured(kind, processor, settings, tmp_path):
    model = save_transformers(
        tmp_path, {"image_processor_type": f"{kind}ImageProcessor", **processor}, **settings
    )
    own = transformers.AutoImageProcessor.from_pretrained(tmp_path)
    expected = logits_on(
        lambda batch: model(batch).logits,
        lambda image: own(image, return_tensors="pt").pixel_values[0].float(),
        save_pictures(tmp_path),
    )
    assert_close(clean_logits(tmp_path, "--model", tmp_path, "--data", tmp_path / "images")[0], expected)


def test_an_image_processor_that_cannot_be_honoured_is_refused_by_name(tmp_path):
    save_transformers(tmp_path, {})
    for key, value in {
        "size": 48,
        "resample": 1,
        "image_processor_type": "LevitImageProcessor",
        "pad_size": 40,
    }.items():
        stated = {"image_processor": {"size": 32, "do_pad": True, key: value}}
        (tmp_path / "processor_config.json").write_text(json.dumps(stated))
        assert f"{key}:" in refusal("layers", "--model", tmp_path)
