"""`inject` against plain PyTorch, and against the engine's own runs."""

import copy
import threading

import numpy as np
import pytest
import torch
from torch import nn

import abft_explorer
from abft_explorer import InputError, inject

EXACT = ("name", "kind", "m", "k", "n", "gemms", "flips")
COUNTS = ("alarms", "corrected", "zeroed", "recomputed")
LAYERS = ["stem", "grouped", "down", "qkv", "qk", "av", "head"]


def in_batches(model, images, size):
    return torch.cat([model(part) for part in images.split(size)])


def names_in(run):
    return [row["name"] for row in run.counts()]


@pytest.mark.parametrize("method", ["none", "accurate", "block-approx", "guarded", "weighted", "tmr"])
def test_without_faults_the_outputs_are_pytorchs(model, images, method):
    with inject(model, images, ber=0, method=method) as run:
        found = model(images)
    torch.testing.assert_close(found, model(images), atol=1e-5, rtol=1e-4)
    assert names_in(run) == LAYERS
    assert run.totals()["alarms"] == 0


@pytest.mark.parametrize(
    "settings",
    [
        {"method": "none", "ber": 1e-6, "bits": "mantissa"},
        {"method": "block-approx", "ber": 1e-6},
        {"method": "guarded", "ber": 1e-6, "format": "int8", "seed": 7},
        {"method": "guarded", "ber": 1e-4, "site": "weights", "format": "bf16"},
        {"method": "range", "ber": 1e-4, "site": "inputs", "layers": {"qk": {"ber": 0}}},
        {"method": "dmr", "ber": 0, "format": "q8.8", "array": (8, 8), "broken_pe": [(1, 2)]},
    ],
    ids=str,
)
def test_it_meets_the_faults_of_evaluate(model, images, settings, tmp_path):
    expected = abft_explorer.evaluate(model, images, logits=tmp_path / "logits.npy", **settings)
    with inject(model, images, **settings) as run:
        found = in_batches(model, images, 7)
    assert expected.flips > 100
    # The two multiply with different libraries, and round-off may tip a flipped bit or a threshold.
    for ours, theirs in zip(run.counts(), expected.layers, strict=True):
        assert [ours[key] for key in EXACT] == [theirs[key] for key in EXACT]
        assert [ours[key] for key in COUNTS] == pytest.approx(
            [theirs[key] for key in COUNTS], rel=0.03, abs=3
        )
    assert run.totals()["overhead"] == pytest.approx(expected.overhead, rel=0.03)
    agree = np.isclose(found, np.load(tmp_path / "logits.npy"), rtol=0.02, atol=0.02, equal_nan=True)
    assert agree.all(1).mean() > 0.9


def test_batches_and_skip_change_no_fault_but_seeds_and_trials_do(model, images):
    def flips(size, part=images, **settings):
        with inject(model, ber=1e-6, method="none", **settings) as run:
            in_batches(model, part, size)
        return np.array([row["flips"] for row in run.counts()])

    whole = flips(48)
    assert (flips(5) == whole).all()
    assert (flips(9, images[:20]) + flips(28, images[20:], skip=20) == whole).all()
    assert (flips(48, seed=2) != whole).any()
    assert (flips(48, trial=1) != whole).any()


@pytest.mark.parametrize("device", ["cuda-sim", "cuda"])
@pytest.mark.parametrize("number_format", ["fp32", "int8"])
def test_the_gpus_kernels_agree_with_the_cpu(model, images, device, number_format):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("There is no GPU.")
    model.qkv.weight.data = model.qkv.weight.data.T.contiguous().T
    found = []
    for each in ("cpu", device):
        part = images[:4].to(each.replace("cuda-sim", "cpu"))
        with inject(
            model.to(part.device), part, ber=3e-6, method="guarded", format=number_format, device=each
        ) as run:
            found.append((model(part).cpu(), run.totals()))
    torch.testing.assert_close(found[0][0], found[1][0], atol=0.02, rtol=0.02)
    assert found[0][1]["flips"] == found[1][1]["flips"] > 100
    assert found[0][1]["alarms"] == pytest.approx(found[1][1]["alarms"], abs=2)


@pytest.mark.parametrize("settings", [{}, {"site": "weights", "ber": 1e-4}, {"format": "int8"}], ids=str)
def test_a_weight_that_lies_column_by_column_is_read_in_place(settings):
    layer, x = nn.Linear(70, 50), torch.randn(6, 19, 70)
    other = copy.deepcopy(layer)
    other.weight.data = other.weight.data.T.contiguous().T
    found = []
    for each in (layer, other):
        with inject(each, x, **{"ber": 1e-5, "t1": "1sigma", "t2": "1sigma", **settings}) as run:
            found.append((each(x), run.totals()))
    torch.testing.assert_close(found[0][0], found[1][0], atol=1e-4, rtol=1e-3)
    assert found[0][1] == found[1][1]
    assert found[0][1]["alarms"] > 0


def test_a_tuned_config_needs_no_calibration(model, images, tmp_path):
    path = tmp_path / "config.json"
    expected = abft_explorer.evaluate(model, images, method="guarded", ber=1e-6, t1="2sigma", export=path)
    with inject(model, config=path) as run:
        model(images)
    assert run.totals()["flips"] == expected.flips
    assert run.totals()["alarms"] == pytest.approx(expected.alarms, abs=3)


def test_the_model_is_restored_after_an_error_too(model, images):
    def state():
        return [(set(vars(part)), dict(part._forward_hooks)) for part in model.modules()]

    before, clean = state(), model(images)
    with pytest.raises(KeyError), inject(model, images, ber=1e-5, method="none"):
        assert not torch.equal(model(images), clean)
        raise KeyError
    with pytest.raises(InputError, match="cannot multiply"), inject(model, images[:, :2]):
        pass
    assert state() == before
    assert torch.equal(model(images), clean)


def test_a_model_in_training_mode_learns_nothing_from_the_faults(model, images):
    before = copy.deepcopy(model.train().state_dict())
    with inject(model, images, ber=1e-5, method="none"):
        model(images)
    torch.testing.assert_close(model.state_dict(), before, atol=0, rtol=0)
    assert model.norm.training


def test_only_the_models_own_products_meet_faults(model, images):
    other, matrix = copy.deepcopy(model), torch.randn(200, 200)
    expected = other(images), matrix @ matrix
    with inject(model, ber=1e-4, method="none", site="inputs") as run:
        kept = images.clone()
        model(images)
        assert torch.equal(other(images), expected[0]) and torch.equal(matrix @ matrix, expected[1])
    assert torch.equal(images, kept)
    assert torch.equal(model(images), expected[0])
    assert {row["samples"] for row in run.counts()} == {48}


def test_threads_take_turns(model, images):
    with inject(model, images, ber=1e-6) as run:
        threads = [threading.Thread(target=model, args=(part,)) for part in images.split(12)]
        for step in (threading.Thread.start, threading.Thread.join):
            for thread in threads:
                step(thread)
    with inject(model, images, ber=1e-6) as alone:
        model(images)
    assert run.totals()["flips"] == alone.totals()["flips"]


class Unusual(nn.Module):
    def __init__(self):
        super().__init__()
        self.normed = nn.utils.parametrizations.weight_norm(nn.Conv1d(4, 8, 3, padding="same"))
        self.up = nn.ConvTranspose1d(8, 8, 2)
        self.recurrent = nn.LSTM(8, 8, batch_first=True)
        self.left, self.right = nn.Linear(8, 8), nn.Linear(8, 8)
        self.encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(8, 2, 16, batch_first=True), 1)

    def forward(self, x):
        x = self.recurrent(self.up(self.normed(x)).mT)[0]
        x = self.left(self.left(x)) if x.size(1) > 10 else self.right(x)
        x = self.encoder(x, src_key_padding_mask=torch.zeros(x.shape[:2], dtype=torch.bool))
        return torch.einsum("bik,bjk->bij", x, x)


def test_control_flow_changing_shapes_and_what_stays_unprotected():
    model, inputs = Unusual().eval(), [torch.randn(3, 4, length) for length in (20, 5, 300)]
    with inject(model, lambda: [model(x) for x in inputs[:2]], ber=0, method="block-accurate") as run:
        found = [model(x) for x in inputs]
    torch.testing.assert_close(found, [model(x) for x in inputs], atol=1e-4, rtol=1e-4)
    attention = [f"encoder.layers.0.self_attn.{name}" for name in ("in_proj", "qk", "av", "out_proj")]
    assert {"normed", "left", "left#2", "right", "encoder.layers.0.matmul", *attention} <= set(names_in(run))
    assert run.totals()["alarms"] == 0
    assert {"lstm", "convolution"} <= {row["operator"] for row in run.unprotected()}
    with pytest.raises(InputError, match=r"right. did not run in the calibration"), inject(model, inputs[0]):
        model(inputs[1])


def test_attention_with_the_sequence_first_keeps_its_samples_apart():
    class Batched(nn.Module):
        def __init__(self):
            super().__init__()
            self.attention = nn.MultiheadAttention(16, 2)

        def forward(self, x):
            x = x.transpose(0, 1)
            return self.attention(x, x, x)[0].transpose(0, 1)

    model, x, found = Batched().eval(), torch.randn(6, 9, 16), []
    for size in (6, 1):
        with inject(model, ber=1e-4, method="none", bits="20-22"):
            found.append(in_batches(model, x, size))
    torch.testing.assert_close(*found, atol=1e-4, rtol=1e-3)
    assert not torch.allclose(found[0], model(x), atol=1e-2)


@pytest.mark.parametrize("form", ["bf16", "autocast", "inference", "scripted", "compiled"])
def test_other_forms_of_a_model(model, images, form):
    expected = model(images)
    if form == "bf16":
        model, images = model.bfloat16(), images.bfloat16()
    model = torch.jit.trace(model, images) if form == "scripted" else model
    model = torch.compile(model, backend="eager") if form == "compiled" else model
    with (
        torch.autocast("cpu", enabled=form == "autocast"),
        torch.inference_mode(form == "inference"),
        inject(model, images, ber=1e-7, method="tmr") as run,
    ):
        found = model(images)
    torch.testing.assert_close(found.float(), expected, atol=0.05, rtol=0.05)
    assert names_in(run) == LAYERS


def test_a_weight_that_changes_is_summed_again():
    layer, x = nn.Linear(8, 8), torch.randn(4, 8)
    with inject(layer, x, ber=0, method="accurate") as run, torch.no_grad():
        layer(x)
        layer.weight.neg_()
        found = layer(x)
    torch.testing.assert_close(found, layer(x))
    assert run.totals()["alarms"] == 0


@pytest.mark.parametrize("settings", [{"dilation": 2, "padding": 3}, {"stride": (2, 1), "padding": (0, 1)}])
@pytest.mark.parametrize("channels", [1, 3, 32])
def test_a_convolution_follows_its_weight_and_the_size_of_its_input(channels, settings):
    torch.manual_seed(0)
    convolution = nn.Conv2d(channels, 24, (3, 2), **settings)
    shapes = [(1, 9, 9), (1, 9, 9), (2, 5, 14), (3, 40, 40), (1, 3, 2), (1, 9, 9)]
    with torch.no_grad(), inject(convolution, ber=0, method="none"):
        for samples, *size in shapes:
            x = torch.randn(samples, channels, *size)
            for _ in range(2):
                expected = nn.functional.conv2d(x, convolution.weight, convolution.bias, **settings)
                torch.testing.assert_close(convolution(x), expected, atol=1e-5, rtol=1e-4)
                convolution.weight.neg_()


def test_no_count_depends_on_pytorchs_threads():
    torch.manual_seed(0)
    model, image = nn.Conv2d(8, 64, 3), torch.randn(1, 8, 50, 50)
    threads = torch.get_num_threads()
    found = []
    for count in (1, 3):
        torch.set_num_threads(count)
        with inject(model, image, ber=1e-6, method="guarded", format="int8") as run:
            found.append((model(image).tolist(), run.totals()))
    torch.set_num_threads(threads)
    assert found[0][1]["out_of_range"] > 100
    assert found[0] == found[1]


def test_images_come_back_with_their_channels_first(images):
    layer = nn.Conv2d(3, 5, 3)
    with inject(layer, images, ber=0):
        assert layer(images).is_contiguous()
        assert layer(images[:0]).shape == (0, 5, 10, 10)


def test_an_own_method_meets_the_same_faults(model, images):
    shapes = {}

    def look(w, x, y, layer):
        shapes[layer] = (*w.shape, x.shape[1])
        return y, 0

    with inject(model, ber=1e-6, method="none") as plain:
        faulty = model(images)
    with inject(model, ber=1e-6, method=look):
        torch.testing.assert_close(model(images), faulty, equal_nan=True, atol=0, rtol=0)
    assert shapes == {row["name"]: (row["m"], row["k"], row["n"]) for row in plain.counts()}

    with inject(model, ber=1e-6, method=lambda w, x, y: (w @ x, 2 * w.numel() * x.shape[1])) as run:
        repaired = model(images)
    torch.testing.assert_close(repaired, model(images), atol=1e-5, rtol=1e-4)
    assert run.totals()["flips"] == plain.totals()["flips"]
    assert {row["overhead"] for row in run.counts()} == {1}


def test_an_own_methods_errors_come_through(model, images):
    with pytest.raises(ZeroDivisionError), inject(model, method=lambda w, x, y: 1 / 0):
        model(images)
    with pytest.raises(InputError, match="and its cost"), inject(model, method=lambda w, x, y: y):
        model(images)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"ber": 2}, "--ber: "),
        ({"method": "magic"}, "--method: "),
        ({"trials": 2}, "--trials"),
        ({"layers": {"steam": {"ber": 0}}, "method": "none"}, "that this model lacks"),
        ({"method": "guarded"}, "has to be calibrated"),
        ({"config": "absent.json"}, "absent.json"),
        ({"device": "cuda", "method": "none"}, "are on cpu"),
    ],
    ids=str,
)
def test_bad_settings_are_named(model, images, settings, message):
    with pytest.raises(InputError, match=message), inject(model, **settings):
        model(images)
