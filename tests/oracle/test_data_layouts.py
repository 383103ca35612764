"""The same samples give the same figures, however they are kept."""

import io
import json
import pickle
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image
from support import SHARED, abft, clean_logits, refusal

MODEL = SHARED / "models/cifar10-resnet20"
pytestmark = pytest.mark.skipif(not MODEL.exists(), reason="there is no ../shared folder")
COUNT = 60


@pytest.fixture(scope="module")
def cifar(tmp_path_factory):
    """Rows, labels, pictures, and their logits as CIFAR's own binary file gives them."""
    path = SHARED / "data/cifar10/test_batch.bin"
    records = np.fromfile(path, np.uint8, COUNT * 3073).reshape(COUNT, -1)
    logits, _ = clean_logits(
        tmp_path_factory.mktemp("cifar"), "--model", MODEL, "--data", path, "--images", COUNT
    )
    pictures = [Image.fromarray(row.reshape(3, 32, 32).transpose(1, 2, 0)) for row in records[:, 1:]]
    return records[:, 1:].copy(), records[:, 0].astype(int), pictures, logits


@pytest.fixture
def same(cifar, tmp_path):
    def check(data, is_labelled=True):
        found, result = clean_logits(tmp_path, "--model", MODEL, "--data", data, "--method", "none")
        np.testing.assert_allclose(np.sort(found, 0), np.sort(cifar[3], 0), atol=1e-4)
        assert result["accuracy"] == pytest.approx(
            (cifar[3].argmax(1) == cifar[1]).mean() if is_labelled else 1
        )

    return check


def save_all(folder, pictures, name="img_{:03}.png"):
    folder.mkdir(parents=True)
    for number, picture in enumerate(pictures):
        picture.save(folder / name.format(number), format="png")


def write_rows(path, form, labels, header=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        header + "".join(form.format(number, label) + "\n" for number, label in enumerate(labels))
    )


@pytest.mark.parametrize(
    ("images", "table", "header", "form"),
    [
        ("val", "val.txt", "", "img_{:03}.png {}"),
        ("val", "meta/val.txt", "", "img_{:03}.png {}"),
        (
            "ILSVRC/Data/CLS-LOC/val",
            "LOC_val_solution.csv",
            "ImageId,PredictionString\n",
            "img_{:03},n0000000{} 1 2 3 4 ",
        ),
        ("val/images", "val/val_annotations.txt", "", "img_{:03}.png\tn0000000{}\t0\t3\t44\t62"),
    ],
)
def test_a_list_finds_its_images_and_they_find_it(images, table, header, form, cifar, same, tmp_path):
    root = tmp_path / "data"
    save_all(root / images, cifar[2])
    save_all((root / images).parent / "train" if "images" not in images else root / "train", cifar[2][::-1])
    write_rows(root / table, form, cifar[1], header)
    same(root / table)
    same(root / images.removesuffix("/images"), is_labelled="meta" not in table)
    assert "belongs to the data" in refusal(
        "eval", "--model", MODEL, "--data", root / table, "--logits", root / images / "img_007.png"
    )


def test_ids_that_are_numbers_or_fit_two_images(cifar, same, tmp_path):
    save_all(tmp_path / "data/one", cifar[2], "{}.png")
    write_rows(tmp_path / "data/list.csv", "{1},{0}", cifar[1], "label,id\n")
    same(tmp_path / "data/list.csv")
    shutil.copytree(tmp_path / "data/one", tmp_path / "data/two")
    assert "could be" in refusal("eval", "--model", MODEL, "--data", tmp_path / "data/list.csv")


def test_the_devkits_numbers_are_refused(cifar, tmp_path):
    save_all(tmp_path / "val", cifar[2][:3])
    write_rows(tmp_path / "val/truth.txt", "{1}", [490, 361, 171])
    assert "devkit" in refusal("eval", "--model", MODEL, "--data", tmp_path / "val/truth.txt")


def test_wrappers_and_classes_that_count_from_one(cifar, same, tmp_path):
    for number, (picture, label) in enumerate(zip(cifar[2], cifar[1], strict=True)):
        (tmp_path / f"data/unpacked/{label + 1}").mkdir(parents=True, exist_ok=True)
        kind = ("bmp", "tiff", "webp", "ppm", "png")[number % 5]
        picture.save(
            tmp_path / f"data/unpacked/{label + 1}/{number}.{('jpg', kind, 'dat')[number % 3]}",
            kind,
            lossless=True,
        )
    same(tmp_path / "data")
    save_all(tmp_path / "flat/unpacked", cifar[2])
    same(tmp_path / "flat", is_labelled=False)


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_cifar_as_torchvision_downloads_it(protocol, cifar, same, tmp_path):
    folder = tmp_path / "data/cifar-10-batches-py"
    folder.mkdir(parents=True)
    batch = {
        "batch_label": "testing",
        "labels": cifar[1].tolist(),
        "data": cifar[0],
        "filenames": ["a.png"] * COUNT,
    }
    (folder / "test_batch").write_bytes(pickle.dumps(batch, protocol))
    (folder / "data_batch_1").write_bytes(pickle.dumps(batch | {"labels": [0] * COUNT}, protocol))
    same(tmp_path / "data")


def test_flat_rows_in_either_order(cifar, same, tmp_path):
    np.savez(tmp_path / "planar.npz", data=cifar[0], labels=cifar[1])
    same(tmp_path / "planar.npz")
    interleaved = np.stack([np.asarray(picture).ravel() for picture in cifar[2]])
    np.savez(tmp_path / "interleaved.npz", interleaved / np.float32(255), cifar[1])
    same(tmp_path / "interleaved.npz")
    header = ",".join(["label", *(f"pixel{place}" for place in range(3072))])
    np.savetxt(
        tmp_path / "rows.csv", np.column_stack([cifar[1], cifar[0]]), "%d", ",", header=header, comments=""
    )
    same(tmp_path / "rows.csv")


def test_parquet_as_the_hub_ships_it(cifar, same, tmp_path):
    def encoded(picture):
        picture.save(buffer := io.BytesIO(), "png")
        return {"bytes": buffer.getvalue(), "path": "a.png"}

    features = {"info": {"features": {"label": {"names": list("abcdefghij"), "_type": "ClassLabel"}}}}
    table = pa.table(
        {"img": list(map(encoded, cifar[2])), "label": cifar[1]},
        metadata={"huggingface": json.dumps(features)},
    )
    folder = tmp_path / "repository/data"
    folder.mkdir(parents=True)
    for number, part in enumerate([table[:25], table[25:]]):
        pq.write_table(
            part, folder / f"validation-0000{number}-of-00002.parquet", row_group_size=7, compression="zstd"
        )
    pq.write_table(table[:5], folder / "train-00000-of-00001.parquet")
    same(tmp_path / "repository")
    pq.write_table(table.set_column(1, "label", [[-1] * COUNT]), folder / "test-00000-of-00001.parquet")
    assert "several splits" in refusal("eval", "--model", MODEL, "--data", folder)
    same(folder / "validation-*.parquet")
    same(folder / "test-00000-of-00001.parquet", is_labelled=False)
    shard = folder / "validation-00000-of-00002.parquet"
    assert abft("eval", "--model", MODEL, "--data", shard)["images"] == 25
    shard.write_bytes(shard.read_bytes()[:-100])
    assert "damaged Parquet" in refusal("eval", "--model", MODEL, "--data", shard)
