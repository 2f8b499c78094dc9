import gzip
import itertools
import pickle
import shutil
import struct
import tarfile

import numpy as np
import pytest
import torch
from PIL import Image

from mrd._core.errors import UserError
from mrd.datasets import celeba, cifar10, mnist
from mrd.readers import image_sets

QUICK = "task=gan", "budget=smoke", "task.generated=false", "task.steps=2"


def test_bytes_survive_the_networks_range():
    levels = torch.arange(256, dtype=torch.uint8)
    signed = image_sets.to_signed(levels)
    assert (signed.min(), signed.max()) == (-1, 1)
    assert torch.equal(image_sets.to_bytes(signed), levels)
    assert image_sets.to_bytes(torch.tensor([-3.0, 3.0])).tolist() == [0, 255]


def test_idx_files_packed_or_not(tmp_path):
    folder = tmp_path / "images/mnist"
    folder.mkdir(parents=True)
    content = struct.pack(">4I", 0x803, 3, 28, 28) + bytes(np.repeat([0, 9, 255], 784).tolist())
    (folder / "train-images-idx3-ubyte.gz").write_bytes(gzip.compress(content))
    (folder / "t10k-images-idx3-ubyte").write_bytes(content)
    data = mnist.digits(tmp_path, tmp_path)
    assert data.train.shape == (3, 1, 32, 32) and torch.equal(data.train, data.test)
    assert data.train[:, 0, 5, 5].tolist() == [0, 9, 255]
    (folder / "t10k-images-idx3-ubyte").write_bytes(content[:-5])
    with pytest.raises(UserError, match="t10k-images-idx3-ubyte is not an IDX file"):
        mnist.digits(tmp_path, tmp_path)


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a batch was unpickled",)


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("protocol", [None, 2, 5])
def test_cifar10_in_its_official_forms(tmp_path, protocol, packed):
    rows = np.random.default_rng(0).integers(256, size=(4, 3072), dtype=np.uint8)
    folder = tmp_path / "images" / f"cifar-10-batches-{'py' if protocol else 'bin'}"
    folder.mkdir(parents=True)
    for name in ("data_batch_1", "data_batch_2", "test_batch"):
        if protocol:
            (folder / name).write_bytes(pickle.dumps({b"data": rows, b"labels": Trap()}, protocol))
        else:
            (folder / f"{name}.bin").write_bytes(np.pad(rows, [(0, 0), (1, 0)]).tobytes())
    if packed:
        name = f"cifar-10-{'python' if protocol else 'binary'}.tar.gz"
        with tarfile.open(folder.with_name(name), "w:gz") as archive:
            archive.add(folder, folder.name)
        shutil.rmtree(folder)
    data = cifar10.cifar10(tmp_path, tmp_path)
    assert data.train.shape == (8, 3, 32, 32)
    assert np.array_equal(data.test.flatten(1), rows)


@pytest.mark.parametrize("packed", [False, True])
def test_celeba_and_the_64_pixel_networks(mrd_command, tmp_path, packed):
    with pytest.raises(SystemExit, match=r"(?s)is missing.*expected layout"):
        mrd_command(*QUICK, "dataset=celeba")
    root = tmp_path / "data/images/celeba"
    (root / "img_align_celeba").mkdir(parents=True)
    parts = [0, 0, 0, 0, 1, 2, 2]
    for index in range(len(parts)):
        face = Image.new("RGB", (178, 218), "red")  # the red bands lie outside the central square
        face.paste((30 * index,) * 3, (0, 12, 178, 206))
        face.save(root / "img_align_celeba" / f"{index:06}.jpg")
    lines = (f"{index:06}.jpg {part}\r\n" for index, part in enumerate(parts))
    (root / "list_eval_partition.txt").write_text("".join(lines), encoding="utf-8-sig")
    if packed:
        shutil.make_archive(root / "img_align_celeba", "zip", root, "img_align_celeba")
        shutil.rmtree(root / "img_align_celeba")
    data = celeba.faces(tmp_path / "data", tmp_path)
    assert data.train.shape == (4, 3, 71, 71)
    assert data.for_scoring(3).train.shape == (3, 3, 64, 64)
    assert data.materials == ("CelebA from a sample of 7 of its 202,599 images",)
    assert data.test[:, 1, 0, 0].tolist() == pytest.approx([150, 180], abs=4)
    (record,) = mrd_command(*QUICK, "dataset=celeba")
    assert Image.open(record["folder"] / "samples.png").size == (8 * 66 + 2,) * 2


def test_random_crops_take_every_place_and_both_directions():
    image = torch.arange(36, dtype=torch.uint8).view(1, 1, 6, 6)
    crops = image_sets.random_crops(image.expand(300, 1, 6, 6), 4, np.random.default_rng(0))
    squares = [image[0, :, top : top + 4, left : left + 4] for top, left in np.ndindex(3, 3)]
    expected = squares + [square.flip(-1) for square in squares]
    assert torch.equal(crops.unique(dim=0), torch.stack(expected).unique(dim=0))
    assert image_sets.random_crops(image, 6, np.random.default_rng(0)) is image


def test_a_folder_of_images(mrd_command, tmp_path, caplog):
    (tmp_path / "mine/deeper").mkdir(parents=True)
    for index in range(8):
        Image.new("LA", (40, 50), (index, 255)).save(tmp_path / f"mine/deeper/{index}.PNG")
    data = image_sets.images(tmp_path, tmp_path, tmp_path / "mine", 32, True)
    assert data.train.shape == (6, 1, 32, 32)
    assert len(torch.cat(data[:2]).unique()) >= 7
    mrd_command(*QUICK, "dataset=images", "dataset.path=mine")
    assert "Too few samples" in caplog.text


def test_the_first_images_of_the_jpeg_copy_are_of_every_class(tmp_path):
    """Scores take only the first, and the archive goes class by class."""
    random = np.random.default_rng(0)
    for split, level, index in itertools.product(("train", "test"), (0, 100, 200), range(12)):
        (folder := tmp_path / "copy" / split / str(level)).mkdir(parents=True, exist_ok=True)
        pixels = level + random.integers(20, size=(32, 32, 3), dtype=np.uint8)
        Image.fromarray(pixels).save(folder / f"{index}.jpg")
    (tmp_path / "images").mkdir()
    with tarfile.open(tmp_path / "images" / cifar10.JPEG, "w:xz", preset=0) as archive:
        archive.add(tmp_path / "copy", ".")
    for images in cifar10.cifar10(tmp_path, tmp_path)[:2]:
        assert {*(images[:18].float().mean((1, 2, 3)) // 100).tolist()} == {0, 1, 2}
