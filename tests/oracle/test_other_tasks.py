"""Models that take no pictures, or are no classifiers."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from support import abft, clean_logits, randomised, refusal, run
from torch import nn


def saved(model, example, path):
    if path.suffix == ".pt2":
        torch.export.save(
            torch.export.export(model, (example,), dynamic_shapes=({0: torch.export.Dim.AUTO},)), path
        )
    elif path.suffix == ".onnx":
        torch.onnx.export(model, (example[:1],), path, dynamo=False)
    else:
        torch.jit.script(model).save(path)
    return path


def outputs_of(model, samples):
    with torch.no_grad():
        return model(samples).numpy()


@pytest.mark.parametrize("name", ["m.pt2", "m.pt", "m.onnx"])
@pytest.mark.parametrize(
    ("parts", "shape"),
    [
        (lambda: [nn.Conv1d(3, 8, 5), nn.ReLU(), nn.Flatten(), nn.Linear(8 * 36, 4)], (3, 40)),
        (lambda: [nn.Linear(12, 16), nn.ReLU(), nn.Linear(16, 4)], (12,)),
        (lambda: [nn.Conv2d(1, 2, 3), nn.Flatten(), nn.Linear(2 * 6 * 8, 4)], (1, 8, 10)),
    ],
    ids=["signal", "row", "spectrogram"],
)
def test_numbers_reach_the_model_as_they_are(name, parts, shape, tmp_path):
    model = randomised(nn.Sequential(*parts()), shape)
    samples = 100 * torch.randn(30, *shape)
    expected = outputs_of(model, samples)
    np.savez(tmp_path / "d.npz", x=samples.numpy(), y=expected.argmax(1))
    found, result = clean_logits(
        tmp_path, "--model", saved(model, samples, tmp_path / name), "--data", tmp_path / "d.npz"
    )
    np.testing.assert_allclose(found, expected, atol=1e-5 * np.ptp(expected))
    assert result["accuracy"] == 1


def test_a_table_in_any_spelling(tmp_path):
    model = randomised(nn.Sequential(nn.Linear(4, 16), nn.ReLU(), nn.Linear(16, 3)), (4,))
    raw = (torch.randn(40, 4) * torch.tensor([1.0, 20, 3, 50]) + 100).round(decimals=2)
    expected = outputs_of(model, (raw - 100) / torch.tensor([1.0, 20, 3, 50]))
    labels = [("iris-a", "iris-b", "iris-c")[best] for best in expected.argmax(1)]
    rows = [[*(f"{value:.2f}" for value in row), label] for row, label in zip(raw, labels, strict=True)]
    plain = "".join(",".join(row) + "\n" for row in rows)
    (tmp_path / "bare.csv").write_text(plain)
    numbered = "".join(
        f"{number};{line}\r\n"
        for number, line in enumerate(plain.replace(",", ";").replace(".", ",").split())
    )
    (tmp_path / "excel.csv").write_text(
        "\ufeffMeasurements\r\n\r\nID;a;b;c;d;Class\r\n" + numbered, newline=""
    )
    pq.write_table(
        pa.table({**{f"f{place}": raw[:, place].numpy() for place in range(4)}, "label": labels}),
        tmp_path / "wide.parquet",
    )
    pq.write_table(pa.table({"values": raw.tolist(), "label": labels}), tmp_path / "lists.parquet")
    source = (
        "--model",
        saved(model, raw, tmp_path / "m.pt2"),
        "--mean",
        100,
        "--std",
        "1,20,3,50",
        "--classes",
        "iris-a,iris-b,iris-c",
    )
    for name in ("bare.csv", "excel.csv", "wide.parquet", "lists.parquet"):
        found, result = clean_logits(tmp_path, *source, "--data", tmp_path / name)
        np.testing.assert_allclose(found, expected, atol=1e-4, err_msg=name)
        assert result["accuracy"] == 1
    (tmp_path / "units.csv").write_text(
        "a,b,c,d,label,,remark\n[m],[s],,,,,\n" + plain.replace("\n", ",,fine\n")
    )
    np.testing.assert_array_equal(clean_logits(tmp_path, *source, "--data", tmp_path / "units.csv")[0], found)
    (tmp_path / "bare.csv").write_text(plain + "#N/A,2,3,4,iris-a\n")
    assert "line 41: column 1" in refusal("eval", *source, "--data", tmp_path / "bare.csv")
    (tmp_path / "bare.csv").write_text(plain + "1,,3,4,iris-a\n")
    assert "line 41: column 2" in refusal("eval", *source, "--data", tmp_path / "bare.csv")
    np.save(tmp_path / "wrong.npy", raw[:, :3].numpy())
    assert "takes samples of 4" in refusal("eval", *source, "--data", tmp_path / "wrong.npy")


@pytest.mark.parametrize("last", [nn.Identity(), nn.Sigmoid(), nn.Sequential(nn.Sigmoid(), nn.Flatten(0))])
def test_one_logit_or_probability_tells_two_classes(last, tmp_path):
    first = randomised(nn.Linear(6, 1), (6,))
    samples = torch.randn(50, 6)
    labels = outputs_of(first, samples)[:, 0] > 0
    labels[:5] ^= True
    np.savez(tmp_path / "d.npz", x=samples.numpy(), y=labels)
    model = saved(nn.Sequential(first, last).eval(), samples, tmp_path / "m.pt2")
    assert abft("eval", "--model", model, "--data", tmp_path / "d.npz", "--ber", 0)["accuracy"] == 0.9


class Detector(nn.Module):
    def __init__(self):
        super().__init__()
        self.body, self.boxes, self.scores = nn.Conv2d(3, 16, 3), nn.Conv2d(16, 4, 3), nn.Conv2d(16, 2, 1)

    def forward(self, images):
        features = self.body(images).relu()
        return {"boxes": self.boxes(features), "scores": self.scores(features).sigmoid()}


@pytest.fixture
def detector(tmp_path):
    model, images = randomised(Detector(), (3, 12, 12)), torch.randn(600, 3, 12, 12)
    np.save(tmp_path / "images.npy", images.numpy())
    return "--model", saved(model, images[:2], tmp_path / "m.pt2"), "--data", tmp_path / "images.npy"


@pytest.mark.parametrize("allowed", [0.001, 0.1])
def test_the_sdc_rate_counts_outputs_that_moved_too_far(allowed, detector, tmp_path):
    clean, _ = clean_logits(tmp_path, *detector)
    assert clean.shape == (600, 4 * 8 * 8 + 2 * 10 * 10)
    faults = "--method", "none", "--ber", 1e-6, "--max-error", allowed
    result = abft("eval", *detector, *faults, "--logits", tmp_path / "faulty.npy")
    with np.errstate(all="ignore"):
        error = np.linalg.norm(
            np.load(tmp_path / "faulty.npy").astype(float) - clean, axis=1
        ) / np.linalg.norm(clean, axis=1)
    assert 0.05 < result["sdc_rate"] < 0.95
    assert result["sdc_rate"] == pytest.approx(1 - (error <= allowed).mean())
    for shard in range(2):
        (tmp_path / f"{shard}.json").write_text(
            run("eval", *detector, *faults, "--shard", f"{shard}/2").stdout
        )
    assert abft("merge", tmp_path / "0.json", tmp_path / "1.json")["sdc_rate"] == result["sdc_rate"]


def test_sweeps_and_the_tuner_work_with_that_rate(detector, tmp_path):
    source = *detector, "--max-error", "5%", "--ber", 1e-6
    unprotected, protected = abft("sweep", *source, "--methods", "none,dmr")["points"]
    assert protected["sdc_rate"] < 0.2 * unprotected["sdc_rate"]
    tuned = abft(
        "tune", *source, "--max-sdc", "10%", "--budget", 6, "--images", 100, "--out", tmp_path / "tuned.json"
    )
    assert tuned["met"]
    assert json.loads((tmp_path / "tuned.json").read_text())["export"]["max-error"] == "5%"
    assert abft("eval", "--config", tmp_path / "tuned.json")["sdc_rate"] == tuned["held_out"]["sdc_rate"]


def test_a_regression_needs_no_classes(tmp_path):
    samples = torch.randn(20, 6)
    for outputs in (1, 3):
        np.savez(tmp_path / "d.npz", x=samples.numpy(), y=np.random.default_rng(0).random((20, outputs)))
        source = (
            "--model",
            saved(nn.Linear(6, outputs), samples, tmp_path / "m.pt2"),
            "--data",
            tmp_path / "d.npz",
        )
        if outputs > 1:
            assert "--max-error" in refusal("eval", *source)
        assert "of their norm" in " ".join(
            abft("eval", *source, *(["--max-error", "2%"] if outputs > 1 else []))["notes"]
        )
