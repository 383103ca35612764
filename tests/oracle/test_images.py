"""Decoding and preprocessing against Pillow and torchvision, and arrays against NumPy."""

import numpy as np
import pytest
import torch
from export_model import export
from PIL import Image
from support import abft, clean_logits, picture, refusal, save_pictures
from torchvision import transforms

SIDE = 16
MEAN, STD = (0.4, 0.5, 0.6), (0.2, 0.25, 0.3)


def mirror(folder, **preprocessing):
    """A model whose logits are its input."""
    identity = torch.nn.Linear(3 * SIDE * SIDE, 3 * SIDE * SIDE, bias=False)
    torch.nn.init.eye_(identity.weight)
    model = torch.nn.Sequential(torch.nn.Flatten(), identity)
    export(model, folder / "mirror.pt2", (3, SIDE, SIDE), mean=MEAN, std=STD, **preprocessing)
    return folder / "mirror.pt2"


def grey_levels_apart(logits, images, resize=SIDE, interpolation="bilinear"):
    mode = transforms.InterpolationMode(interpolation)
    steps = [transforms.Resize(resize, mode), transforms.CenterCrop(SIDE), transforms.ToTensor()]
    expected = np.stack([transforms.Compose(steps)(image.convert("RGB")) for image in images])
    found = logits.reshape(expected.shape) * np.reshape(STD, (3, 1, 1)) + np.reshape(MEAN, (3, 1, 1))
    return np.abs(found - expected).max() * 255


@pytest.mark.parametrize(("interpolation", "crop"), [("bilinear", 1.0), ("bicubic", 0.875)])
def test_resizing_matches_torchvision(interpolation, crop, tmp_path):
    images = save_pictures(tmp_path, [(100, 61), (37, 90), (16, 16), (9, 12), (18, 21), (19, 18)])
    model = mirror(tmp_path, interpolation=interpolation, crop_pct=crop)
    logits, result = clean_logits(tmp_path, "--model", model, "--data", tmp_path / "images")
    assert grey_levels_apart(logits, images, int(SIDE / crop), interpolation) < 0.01
    assert result["labels"] == "clean predictions"
    assert "no labels" in result["notes"][0]


def test_every_kind_of_file_decodes_as_in_pillow(tmp_path):
    source = picture(SIDE, SIDE)
    folder = tmp_path / "images"
    folder.mkdir()
    kinds = [(mode, "JPEG") for mode in ("RGB", "L", "CMYK")] + [
        (mode, "PNG") for mode in ("RGBA", "LA", "P", "1")
    ]
    expected = []
    for number, (mode, form) in enumerate(kinds):
        path = folder / f"{number}.{'png' if number % 2 else 'JPG'}"
        image = source.convert(mode)
        if "A" in mode:
            image.putalpha(90)
        image.save(path, form, progressive=number == 0)
        expected.append(Image.open(path))
    grey = source.convert("L")
    Image.fromarray(np.asarray(grey).astype(np.uint16) * 257).save(folder / "8.png")
    (folder / ".DS_Store").write_bytes(b"\0\0\0\1Bud1")
    model = mirror(tmp_path, crop_pct=1.0)
    logits, _ = clean_logits(tmp_path, "--model", model, "--data", folder)
    assert grey_levels_apart(logits, [*expected, grey]) < 1.01

    for name in ("0.JPG", "3.png"):
        whole = (folder / name).read_bytes()
        (folder / name).write_bytes(whole[: len(whole) * 3 // 4])
        assert name in refusal("eval", "--model", model, "--data", folder)
        (folder / name).write_bytes(whole)


def test_other_formats_decode_as_in_pillow(tmp_path):
    source, folder = picture(SIDE, SIDE), tmp_path / "images"
    folder.mkdir()
    kinds = [(mode, "BMP", {}) for mode in ("RGB", "RGBA", "L", "P", "1")]
    kinds += [(mode, "TIFF", {"compression": "tiff_lzw"}) for mode in ("RGB", "RGBA", "LA", "P", "CMYK", "1")]
    kinds += [("RGB", "WEBP", {}), ("RGBA", "WEBP", {"lossless": True})]
    kinds += [(mode, "PPM", {}) for mode in ("RGB", "L", "1")]
    for number, (mode, form, options) in enumerate(kinds):
        image = source.convert(mode)
        if "A" in mode:
            image.putalpha(90)
        image.save(folder / f"{number:02}.jpg", form, **options)
    levels = np.asarray(source)
    (folder / "20").write_bytes(
        b"P6\n# deep\n16 16 1020\n" + (levels.astype(">u2") * 4).astype(">u2").tobytes()
    )
    (folder / "21").write_text("P3 16 16 15\n" + " ".join(map(str, levels.ravel() // 17)) + "\n")
    (folder / "22").write_text(
        "P2\r\n16 16 # grey\r\n100\r\n" + "\r\n".join(map(str, levels[..., 0].ravel() // 3))
    )
    (folder / "23").write_text("P1\n16 16\n" + "".join(map(str, levels[..., 0].ravel() // 128)))
    (folder / "24").write_bytes(
        b"P5 16 16 65535\n" + (levels[..., 0].astype(int) * 257).astype(">u2").tobytes()
    )
    model = mirror(tmp_path, crop_pct=1.0)
    logits, _ = clean_logits(tmp_path, "--model", model, "--data", folder)
    paths = sorted(folder.iterdir())
    for path, row in zip(paths, logits, strict=True):
        # Pillow clips 16-bit grey where it should scale.
        expected = Image.fromarray(levels[..., 0]) if path.name == "24" else Image.open(path)
        assert grey_levels_apart(row, [expected]) < 1.01, path.name

    for path in (paths[0], paths[5], paths[11], *paths[13:]):
        whole = path.read_bytes()
        path.write_bytes(whole[: len(whole) // 2])
        assert path.name in refusal("eval", "--model", model, "--data", folder)
        path.write_bytes(whole)

    for header, cause in (("P2\n9999 9999\n255\n7 7", "cut short"), ("P3 4 0 255 1 2 3", "header")):
        paths[0].write_text(header)
        assert cause in refusal("eval", "--model", model, "--data", folder)


def test_arrays_read_in_every_layout(tmp_path):
    images = [picture(SIDE, SIDE, seed) for seed in range(20)]
    stack = np.stack(images)
    labels = np.arange(20)
    np.save(tmp_path / "images.npy", stack)
    np.save(tmp_path / "labels.npy", labels)
    np.savez(
        tmp_path / "planar.npz", images=stack.transpose(0, 3, 1, 2).copy(), labels=labels.astype(np.uint8)
    )
    np.savez_compressed(
        tmp_path / "split.npz",
        x_train=stack[:2],
        y_train=labels[:2],
        x_test=stack / 255,
        y_test=labels[:, None],
    )
    model = mirror(tmp_path, crop_pct=1.0)
    for name in ("images.npy", "planar.npz", "split.npz"):
        logits, result = clean_logits(tmp_path, "--model", model, "--data", tmp_path / name)
        assert grey_levels_apart(logits, images) < 0.01
        assert result["labels"] == "data"
    assert "near chance" in abft("eval", "--model", model, "--data", tmp_path / "planar.npz")["notes"][-1]
    np.save(tmp_path / "objects.npy", np.array([{}]))
    assert "objects.npy" in refusal("eval", "--model", model, "--data", tmp_path / "objects.npy")
