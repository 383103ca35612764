"""The commands from Python, against the command line."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from xml.etree import ElementTree

import numpy as np
import pandas
import pytest
import torch
from support import abft, refusal
from torch.utils.data import DataLoader, TensorDataset

import abft_explorer
from abft_explorer import InputError, evaluate, sweep


def without_times(json_value):
    return {key: value for key, value in json_value.items() if key != "seconds"}


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)


def test_a_sweep_is_the_command_lines(tmp_path):
    found = sweep(
        "demo:vit", "demo", ber=np.array([1e-7, 1e-6]), methods=("none", "guarded"), samples=64, format="int8"
    )
    words = ["--model=demo:vit", "--ber=1e-7,1e-6", "--methods=none,guarded", "--samples=64", "--format=int8"]
    expected = abft("sweep", *words, "--csv", tmp_path / "expected.csv")
    assert list(map(without_times, found.points)) == list(map(without_times, expected["points"]))
    assert list(found.to_pandas()["accuracy"]) == [point["accuracy"] for point in expected["points"]]
    found.save(tmp_path / "found.csv")
    columns = ["method", "ber", "accuracy", "overhead"]
    assert pandas.read_csv(tmp_path / "found.csv")[columns].equals(
        pandas.read_csv(tmp_path / "expected.csv")[columns]
    )
    # The window reads runs as `abft plot` does.
    found.save(tmp_path / "found.json")
    abft("plot", tmp_path / "found.json", "--out", tmp_path / "found.svg")
    assert found.plot().svg == (tmp_path / "found.svg").read_text()


@pytest.mark.parametrize("form", ["pair", "arrays", "dataset", "loader", "list", "dicts"])
@pytest.mark.parametrize("scale", [1, 100])
def test_a_module_runs_on_its_tensors_as_they_are(model, images, form, scale, tmp_path):
    images = images.abs() * scale / 6
    expected = model(images).detach()
    labels = expected.argmax(1)
    labels[:12] = (labels[:12] + 1) % 10
    dataset = TensorDataset(images, labels)
    data = {
        "pair": (images, labels),
        "arrays": (images.numpy(), labels.numpy()),
        "dataset": dataset,
        "loader": DataLoader(dataset, 5),
        "list": list(zip(images, labels.tolist(), strict=True)),
        "dicts": [{"pixel_values": image, "label": label} for image, label in dataset],
    }[form]
    result = evaluate(model.train(), data, ber=0, logits=tmp_path / "logits.npy")
    np.testing.assert_allclose(np.load(tmp_path / "logits.npy"), expected, atol=1e-3 * scale)
    assert result.accuracy == 0.75
    assert model.training


def test_a_timm_module_brings_its_preprocessing(tmp_path):
    import timm
    from support import assert_close, logits_on, save_pictures

    model = timm.create_model("vit_tiny_patch16_224", depth=1).eval()
    pictures = save_pictures(tmp_path)
    evaluate(model, tmp_path / "images", ber=0, logits=tmp_path / "logits.npy")
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    assert_close(np.load(tmp_path / "logits.npy"), logits_on(model, transform, pictures))


@pytest.mark.parametrize(
    ("command", "settings", "column"),
    [
        ("evaluate", {"samples": 32}, "accuracy"),
        ("tolerance", {"methods": ["none", "range"], "max_drop": 0.2, "samples": 256}, "ber_high"),
        ("vulnerability", {"samples": 4}, "sdc_rate"),
        ("tune", {"ber": 1e-7, "budget": 4, "samples": 32, "max_drop": "10%"}, "method"),
    ],
)
def test_each_result_can_be_shown_and_saved(command, settings, column, tmp_path):
    result = getattr(abft_explorer, command)(**settings)
    assert (
        column in result.to_pandas()
        and column in repr(result)
        and f"<th>{column}</th>" in result._repr_html_()
    )
    assert len(list(ElementTree.fromstring(result.plot()._repr_svg_()).iter())) > 20
    result.save(tmp_path / "saved.json")
    if command == "tune":
        assert abft("eval", "--config", tmp_path / "saved.json")["overhead"] == result.held_out["overhead"]
        assert evaluate(config=result).overhead == result.held_out["overhead"]
    else:
        assert json.loads((tmp_path / "saved.json").read_text()) == dict(result)


def test_names_stay_text_in_a_notebook(images):
    model = torch.nn.Sequential()
    model.add_module("<b>", torch.nn.Conv2d(3, 4, 12))
    assert "&lt;b&gt;" in evaluate(model, images).counts()._repr_html_()


@pytest.mark.parametrize(
    "settings", [{"ber": 2}, {"model": "absent"}, {"data": "absent"}, {"t1": "-3"}], ids=str
)
def test_bad_input_raises_the_command_lines_message(settings):
    with pytest.raises(InputError) as error:
        evaluate(**settings)
    assert (
        refusal("eval", *(f"--{key}={value}" for key, value in settings.items())) == f"abft: {error.value}\n"
    )


def test_bad_modules_and_data_are_named(model, images, tmp_path):
    class Branching(torch.nn.Linear):
        def forward(self, x):
            return super().forward(x if x.sum() > 0 else -x)

    for arguments, message in [
        ((model, (images, torch.zeros(3))), "48 samples, but 3 labels"),
        ((model, [images[0], images[1, :2]]), "sample 1 is"),
        ((model, []), "is empty"),
        ((model, 7), "is int"),
        ((model, images[:, :2]), "cannot run on samples of 2×12×12"),
        ((Branching(4, 3), torch.randn(9, 4)), "depend on the image"),
        ((model,), "is missing"),
    ]:
        with pytest.raises(InputError, match=message):
            evaluate(*arguments)
    evaluate(model, images, export=tmp_path / "config.json")
    assert "came from a Python program" in refusal("eval", "--config", tmp_path / "config.json")


def test_ctrl_c_stops_a_run_while_other_threads_go_on(capsys):
    threads, ticks = threading.active_count(), []

    def interrupt():
        while len(ticks) < 100:
            ticks.append(time.sleep(0.01))
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        evaluate(trials=100_000, progress=True)  # That would take hours.
    assert "%" in capsys.readouterr().err
    for thread in threading.enumerate()[threads:]:
        if not thread.daemon:
            thread.join()


def test_no_setting_of_pytorch_changes():
    outcome = python(
        """
import os, signal, torch
torch.set_num_threads(2)
def settings():
    return (torch.__config__.parallel_info(), torch.backends.cudnn.allow_tf32,
            torch.backends.cudnn.deterministic,
            torch.is_grad_enabled(), torch.get_rng_state().tolist(), dict(os.environ), signal.getsignal(2))
layer, x = torch.nn.Linear(4, 3), torch.randn(20, 4)
before = settings()
import abft_explorer
assert settings() == before
abft_explorer.evaluate(layer, x)
with abft_explorer.inject(layer, x):
    layer(x)
assert settings() == before
"""
    )
    assert (outcome.returncode, outcome.stderr) == (0, "")


def test_another_pytorch_is_refused_before_it_can_crash():
    outcome = python("import torch; torch.__version__ = '2.9.0+cpu'; import abft_explorer")
    assert outcome.returncode == 1
    assert "but 2.9.0+cpu is installed. Run `pip install torch==" in outcome.stderr


def test_the_launcher_starts_the_program():
    outcome = python("import sys, _abft_start; sys.argv = ['abft', '--version']; _abft_start.main()")
    assert outcome.stdout == f"ABFT Explorer {abft_explorer.__version__}\n"
