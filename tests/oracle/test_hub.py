"""Trained models from the Hugging Face hub against timm and transformers. ABFT_ALL_IMAGES=1 runs all 500."""

import csv
import os

import huggingface_hub
import numpy as np
import pytest
import timm
import torch
import transformers
from PIL import Image
from support import SHARED, abft, clean_logits, refusal, run

PHOTOS = SHARED / "data/imagenet-like"


def download_or_skip(name):
    """Only a machine that is not CI may be offline."""
    outcome = run("layers", "--model", f"hf:{name}")
    if "cannot be downloaded" in outcome.stderr and not os.environ.get("CI"):
        pytest.skip(outcome.stderr)
    assert outcome.returncode == 0, outcome.stderr


def classifier(name):
    if name.startswith("timm/"):
        model = timm.create_model(f"hf_hub:{name}", pretrained=True).eval()
        transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
        return lambda image: model(transform(image)[None])[0]
    model = transformers.ViTForImageClassification.from_pretrained(name)
    processor = transformers.AutoImageProcessor.from_pretrained(name)
    return lambda image: model(**processor(image, return_tensors="pt")).logits[0]


@pytest.mark.skipif(not PHOTOS.exists(), reason="there is no ../shared folder")
@pytest.mark.parametrize(
    "name", ["timm/resnet18.a1_in1k", "timm/resnet50.a1_in1k", "google/vit-base-patch16-224"]
)
def test_top_1_matches_pytorch(name, tmp_path):
    download_or_skip(name)
    with (PHOTOS / "labels.csv").open() as table:
        rows = list(csv.DictReader(table))[:: 1 if os.environ.get("ABFT_ALL_IMAGES") else 25]
    (tmp_path / "some.csv").write_text("".join(f"{PHOTOS / row['path']},{row['label']}\n" for row in rows))
    classify = classifier(name)
    with torch.no_grad():
        expected = np.stack([classify(Image.open(PHOTOS / row["path"]).convert("RGB")) for row in rows])
    right = (expected.argmax(1) == [int(row["label"]) for row in rows]).sum()
    found, result = clean_logits(
        tmp_path, "--model", f"hf:{name}", "--data", tmp_path / "some.csv", "--method", "none"
    )
    print(f"{name}: PyTorch {right}, abft {result['accuracy'] * len(rows):.0f} of {len(rows)}")
    assert abs(result["accuracy"] * len(rows) - right) <= 3 * len(rows) / 500 + 1e-9
    assert np.abs(found - expected).mean() < 1e-3 * np.ptp(expected)


@pytest.mark.skipif(not PHOTOS.exists(), reason="there is no ../shared folder")
@pytest.mark.parametrize(
    ("name", "in_fp32", "pytorch"), [("resnet18", 0.882, 0.854), ("resnet50", 0.946, 0.914)]
)
def test_int8_comes_within_a_point_of_pytorchs_quantisation(name, in_fp32, pytorch):
    download_or_skip(f"timm/{name}.a1_in1k")
    result = abft(
        "eval",
        "--model",
        f"hf:timm/{name}.a1_in1k",
        "--data",
        PHOTOS,
        "--format",
        "int8",
        "--ber",
        0,
        "--method",
        "accurate",
    )
    assert result["accuracy"] >= pytorch - 0.01
    assert result["fp32_clean_accuracy"] == pytest.approx(in_fp32, abs=0.007)
    assert result["alarms"] == 0


def test_the_cache_is_the_standard_one_and_serves_offline(tmp_path, monkeypatch):
    name = "timm/resnet18.a1_in1k"
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert "not in the cache" in refusal("layers", "--model", f"hf:{name}")
    monkeypatch.delenv("HF_HUB_OFFLINE")
    download_or_skip(name)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert len(abft("layers", "--model", f"hf:{name}")["layers"]) == 21
    assert huggingface_hub.try_to_load_from_cache(name, "model.safetensors", cache_dir=tmp_path)
    assert "hf:OWNER/NAME" in refusal("layers", "--model", "hf:../../etc")
