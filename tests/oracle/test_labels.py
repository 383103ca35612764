"""Labels against the numbering of torchvision and timm, with a model that tells grey levels apart."""

import json
import os
import shutil

import numpy as np
import pytest
import torch
from PIL import Image
from support import abft, refusal, run
from timm.data.readers.reader_image_folder import find_images_and_targets
from torchvision.datasets.folder import find_classes

SIDE = 4
ANIMALS = ["ant", "bee", "cat", "dog", "eel", "fox"]
MIXED_CASE = ["ant", "Bee", "cat", "Dog", "eel", "Fox"]
NUMBERS = [str(number) for number in range(12)]


def save_model(path, classes, names=None, levels=(0, 1), stated=True):
    """Its class for an image of one grey level is that level over 20, given (pixel - mean) / std."""
    centres = (torch.arange(classes) * 20 / 255 - levels[0]) / levels[1]
    nearest = torch.nn.Linear(SIDE * SIDE, classes)
    nearest.weight.data = 2 * centres[:, None].repeat(1, SIDE * SIDE) / SIDE**2
    nearest.bias.data = -(centres**2)
    model = torch.nn.Sequential(torch.nn.Flatten(), nearest)
    steps = {"input_size": [1, SIDE, SIDE], "mean": [levels[0]], "std": [levels[1]], "crop_pct": 1}
    config = {"pretrained_cfg": steps, "label_names": names}
    extra = {"config.json": json.dumps(config)} if stated else {}
    torch.jit.trace(model, torch.ones(2, 1, SIDE, SIDE)).save(path / "m.pt", _extra_files=extra)
    return "--model", path / "m.pt"


def picture(predicted):
    return np.full((SIDE, SIDE), 20 * predicted, np.uint8)


def save_folders(path, predictions):
    """`predictions` has, for each folder, the class that the model gives each of its images."""
    for name, classes in predictions.items():
        (path / "data" / name).mkdir(parents=True, exist_ok=True)
        for number, predicted in enumerate(classes):
            Image.fromarray(picture(predicted)).save(path / "data" / name / f"{number}.png")
    return "--data", path / "data"


def in_order(names, images=4):
    return {name: [index] * images for index, name in enumerate(names)}


def save_arrays(path, predictions, labels):
    np.savez(path / "d.npz", images=np.stack([picture(each) for each in predictions]), labels=labels)
    return "--data", path / "d.npz"


def accuracy(*words):
    return abft("eval", "--ber", 0, "--method", "none", *words)["clean_accuracy"]


@pytest.mark.parametrize("names", [MIXED_CASE, NUMBERS, [f"class{n}" for n in NUMBERS], [*NUMBERS[1:], "12"]])
@pytest.mark.parametrize("order", ["torchvision", "timm"])
def test_the_predictions_decide_between_orders(names, order, tmp_path):
    folder = save_folders(tmp_path, {name: [0] for name in names})[1]
    numbering = find_classes(folder) if order == "torchvision" else find_images_and_targets(str(folder))
    data = save_folders(tmp_path, {name: [index] * 4 for name, index in numbering[1].items()})
    assert accuracy(*save_model(tmp_path, len(names)), *data) == 1


def test_an_order_that_nothing_decides_is_refused_until_it_is_stated(tmp_path):
    words = (
        *save_model(tmp_path, 6),
        *save_folders(tmp_path, {name: [0] for name in MIXED_CASE[1:]} | {"ant": [0, 0, 0]}),
    )
    assert "--classes torchvision or --classes timm" in refusal("eval", *words)
    assert accuracy(*words, "--classes", "timm") == 3 / 8
    assert accuracy(*words, "--classes", "torchvision") == 1 / 8
    (tmp_path / "names.txt").write_text("\r\n".join(MIXED_CASE) + "\r\n", encoding="utf-8-sig")
    assert accuracy(*words, "--classes", tmp_path / "names.txt", "--export", tmp_path / "e.json") == 3 / 8
    assert accuracy("--config", tmp_path / "e.json") == 3 / 8
    assert "6 classes" in refusal("eval", *words, "--classes", "ant,bee")


@pytest.mark.parametrize("spelling", ["Ship_boat", "vessel"])
def test_one_name_that_differs_leaves_the_others_alone(spelling, tmp_path):
    model = save_model(tmp_path, 4, ["plane", "car", "ship/boat", "bird"])
    assert accuracy(*model, *save_folders(tmp_path, in_order(["plane", "car", spelling, "bird"]))) == 1


def test_a_foreign_name_does_not_take_the_class_that_is_left(tmp_path):
    model = save_model(tmp_path, 3, ["plane", "car", "ship"])
    data = save_folders(tmp_path, in_order(["plane", "car"]) | {"zebra": [0, 1, 2, 1]})
    assert '"zebra"' in refusal("eval", *model, *data)


def test_sites_with_the_same_classes_are_not_classes(tmp_path):
    data = save_folders(
        tmp_path, {f"{site}/{name}": [index] * 4 for site in "ab" for index, name in enumerate("xy")}
    )
    assert "data sets rather than classes" in refusal("eval", *save_model(tmp_path, 2), *data)
    save_folders(
        tmp_path, {f"{site}/{name}": [index] * 4 for index, site in enumerate("ab") for name in "xy"}
    )
    assert accuracy(*save_model(tmp_path, 2), *data) == 1


@pytest.mark.parametrize(
    "trained", [ANIMALS[::-1], ["ant", "dog", "cat", "bee", "eel", "fox"], [*ANIMALS[1:], "ant"]]
)
def test_an_order_that_fits_far_better_is_refused(trained, tmp_path):
    words = *save_model(tmp_path, 6), *save_folders(tmp_path, in_order(trained))
    assert "another order" in refusal("eval", *words)
    assert accuracy(*words, "--classes", ",".join(trained)) == 1
    assert "stands" in abft("eval", *words, "--classes", ",".join(ANIMALS))["notes"][0]


def test_numbers_in_another_order_or_from_one_are_refused(tmp_path):
    model, classes = save_model(tmp_path, 12), np.arange(11)
    assert "class before it" in refusal("eval", *model, *save_arrays(tmp_path, classes, classes + 1))
    noisy = np.where(np.random.default_rng(0).random(440) < 0.7, np.tile(classes, 40), 11)
    assert "another order" in refusal(
        "eval", *model, *save_arrays(tmp_path, noisy, np.tile(classes * 3 % 11, 40))
    )


@pytest.mark.parametrize(("classes", "images"), [(2, 16), (2, 400), (3, 9), (10, 10), (10, 40), (10, 600)])
def test_a_weak_model_is_not_refused(classes, images, tmp_path):
    model, labels = save_model(tmp_path, classes), np.arange(images) % classes
    noise = np.random.default_rng(images).integers(0, classes, (3, images))
    collapsed, merged = np.ones_like(labels), labels // 2 * 2
    for predictions in (*noise, collapsed, merged, np.where(noise[0] == 0, noise[1], labels)):
        expected = np.mean(predictions == labels)
        assert accuracy(*model, *save_arrays(tmp_path, predictions, labels)) == pytest.approx(expected)


def test_one_class_may_be_taken_for_a_class_that_the_data_lack(tmp_path):
    data = save_folders(tmp_path, in_order("012", 20) | {"3": [7] * 20})
    assert accuracy(*save_model(tmp_path, 10), *data) == 0.75


def test_labels_of_another_split_are_not_taken(tmp_path):
    images = np.stack([picture(0), picture(1)])
    np.savez(tmp_path / "d.npz", x_train=images[::-1], y_train=[1, 0], x_test=images)
    assert (
        abft("eval", *save_model(tmp_path, 2), "--data", tmp_path / "d.npz")["labels"] == "clean predictions"
    )


def test_assumed_preprocessing_has_to_fit(tmp_path):
    words = (
        *save_model(tmp_path, 6, levels=(0.5, 0.5), stated=False),
        *save_folders(tmp_path, in_order(ANIMALS)),
    )
    labels = np.arange(48) % 6
    assert "--mean 0.5 --std 0.5" in refusal("eval", *words, "--size", "1x4x4")
    assert accuracy(*words, "--size", "1x4x4", "--mean", 0.5, "--std", 0.5) == 1

    pooling = torch.nn.Sequential(torch.nn.Conv2d(3, 6, 1), torch.nn.AdaptiveAvgPool2d(1))
    torch.jit.script(pooling).save(tmp_path / "m.pt")
    assert "--size 4x4" in refusal("eval", *words)

    np.savez(
        tmp_path / "d.npz", images=np.stack([picture(each) for each in labels]) / 127.5 - 1, labels=labels
    )
    assert "pixels from" in refusal("eval", *save_model(tmp_path, 6), "--data", tmp_path / "d.npz")
    assert accuracy(*save_model(tmp_path, 6, levels=(0.5, 0.5)), "--data", tmp_path / "d.npz") == 1


def test_shards_merge_from_copies_of_the_data_but_not_from_changed_data(tmp_path):
    model, data = save_model(tmp_path, 6), save_folders(tmp_path, in_order(ANIMALS, 8))[1]
    copy = shutil.copytree(data, tmp_path / "copy", copy_function=shutil.copy)

    def shard(index, folder):
        (tmp_path / f"{index}.json").write_text(
            run("eval", *model, "--data", folder, "--shard", f"{index}/2").stdout
        )
        return tmp_path / f"{index}.json"

    assert abft("merge", shard(0, data), shard(1, copy))["images"] == 48
    changed = copy / "dog/5.png"
    before = changed.stat()
    Image.fromarray(picture(2)).save(changed)
    os.utime(changed, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "1.json" in refusal("merge", tmp_path / "0.json", shard(1, copy))
