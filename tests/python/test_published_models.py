"""The examples, and models from the hub under `inject`."""

import re
import subprocess
import sys

import pytest
import torch
import transformers
from support import ROOT, abft, picture

from abft_explorer import evaluate, inject


def example(name, folder):
    return subprocess.run(
        [sys.executable, ROOT / "examples/python" / name],
        cwd=folder,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout


@pytest.fixture(autouse=True)
def own_cache():
    """These tests keep the user's cache, which has the hub's models."""


def test_the_sweep_draws_its_plot(tmp_path):
    assert "guarded" in example("sweep.py", tmp_path)
    assert "block-approx" in (tmp_path / "sweep.svg").read_text()


def test_protection_keeps_gpt2s_text(tmp_path):
    text = dict(re.findall(r"^(\w+): +(.*)", example("generate.py", tmp_path), re.MULTILINE))
    assert text["guarded"] == text["clean"] != text["none"]


def test_an_own_method_is_compared_with_guarded(tmp_path):
    printed = example("own_method.py", tmp_path)
    accuracy = {name: float(value) for name, value in re.findall(r"^(\w+) +([\d.]+)%", printed, re.MULTILINE)}
    assert (
        min(accuracy["guarded"], accuracy["recompute_columns"])
        > accuracy["clean"] - 3
        > accuracy["none"] + 10
    )
    assert len(set(re.findall(r"(\d+) flips", printed))) == 1


@pytest.mark.parametrize("attention", ["sdpa", "eager"])
def test_a_language_model_has_the_command_lines_layers_and_faults(attention, tmp_path):
    name = "distilbert/distilgpt2"
    (text := tmp_path / "text.txt").write_text(
        "Checksums find errors, and a range test finds the large ones. " * 4
    )
    model = transformers.AutoModelForCausalLM.from_pretrained(name, attn_implementation=attention)
    tokens = transformers.AutoTokenizer.from_pretrained(name)(text.read_text(), return_tensors="pt").input_ids
    windows = tokens[0, :48].view(2, 24)
    if attention == "sdpa":
        expected = abft(
            "eval",
            "--model",
            f"hf:{name}",
            "--data",
            text,
            "--context",
            24,
            "--ber",
            1e-8,
            "--method",
            "none",
        )
    else:
        expected = evaluate(model, text, context=24, ber=1e-8, method="none")
    with inject(model, ber=1e-8, method="none") as run:
        model(windows)
    assert [(row["name"], row["flips"]) for row in run.counts()] == [
        (row["name"], row["flips"]) for row in expected["layers"]
    ]


@pytest.mark.parametrize("attention", ["sdpa", "eager"])
def test_a_fault_in_a_masked_score_does_nothing(attention):
    config = transformers.LlamaConfig(
        vocab_size=64, hidden_size=16, intermediate_size=16, num_hidden_layers=1, num_attention_heads=2
    )
    model = transformers.AutoModelForCausalLM.from_config(config, attn_implementation=attention).eval()
    tokens = torch.randint(64, (8, 40))
    layer = {"model.layers.0.self_attn.qk": {"ber": 1e-2, "site": "outputs", "bits": "exponent"}}
    with inject(model, ber=0, method="none", layers=layer):
        found = model(tokens).logits
    # The first token sees only itself, so its other 39 scores are masked.
    assert torch.isclose(found[:, 0], model(tokens).logits[:, 0], atol=1e-5).all()
    assert not torch.allclose(found, model(tokens).logits, atol=1e-5)


def test_fused_experts_are_listed_as_unprotected():
    config = transformers.MixtralConfig(
        vocab_size=64, hidden_size=32, intermediate_size=32, num_hidden_layers=1, num_attention_heads=8
    )
    model = transformers.MixtralForCausalLM(config)
    with inject(model, method="none") as run:
        model(torch.randint(64, (2, 8)))
    assert "grouped_mm" in [row["operator"] for row in run.unprotected()]


def test_a_detector_keeps_its_boxes_under_protection():
    name = "facebook/detr-resnet-50"
    model = transformers.DetrForObjectDetection.from_pretrained(name)
    processor = transformers.AutoImageProcessor.from_pretrained(name, do_resize=False)
    calibration = processor([picture(200, 160, seed) for seed in (1, 2)], return_tensors="pt")
    inputs = processor(picture(224, 192), return_tensors="pt")
    with torch.no_grad():
        clean = model(**inputs).pred_boxes
    errors = {}
    for method, ber in (("block-approx", 0), ("none", 1e-9), ("guarded", 1e-9)):
        with inject(model, calibration, ber=ber, method=method) as run:
            errors[method] = (model(**inputs).pred_boxes - clean).abs().mean().nan_to_num(1)
    assert errors["block-approx"] < 1e-4 and errors["guarded"] < 0.01 < errors["none"]
    kinds = run.counts().to_pandas()["kind"].value_counts()
    assert (kinds["convolution"], kinds["attention"]) == (54, 2 * (6 + 2 * 6))
