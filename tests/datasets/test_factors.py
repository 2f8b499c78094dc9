import shutil
import tracemalloc

import numpy as np
import pytest
from PIL import Image
from pytest import approx

from mrd._core.errors import UserError
from mrd.datasets import dsprites, factors, mpi3d


@pytest.fixture
def sprites(tmp_path):
    """Each sprite spells out its row number, so that tests can tell which ones they were given."""
    folder = tmp_path / "data/images"
    folder.mkdir(parents=True)
    latents = np.repeat(np.random.default_rng(0).integers(dsprites.GRID, size=(300, 5)), 2, axis=0)
    latents[:, 2] = np.arange(600) % 40
    images = np.zeros((600, 64, 64), np.uint8)
    images[:, 0, :10] = np.arange(600)[:, None] >> np.arange(10) & 1
    np.savez_compressed(folder / "dsprites_subset.npz", imgs=images, latents_classes=latents)
    Image.new("RGB", (300, 400), (200, 100, 0)).save(folder / "scream.jpg")
    return latents


def test_train_and_test_sprites_never_overlap(tmp_path, sprites):
    data = dsprites.dsprites(tmp_path / "data", tmp_path, "color", "noisy", None, 1000, 0)

    def rows(split):
        images = split.render(np.arange(len(split.labels)))
        return (images[:, 0, :10, 0] > 0) @ 2 ** np.arange(10)

    train, test = map(rows, data.source)
    assert sorted([*train, *test]) == list(range(600))
    assert not set(train // 2) & set(test // 2)  # nor the same sprite at another orientation
    assert data.source.test.labels == approx(sprites[test][:, [1, 3, 4]] / [5, 31, 31])
    assert np.array_equal(data.target.test.labels, data.source.test.labels)


def test_the_styles(tmp_path, sprites):
    def sample(style, seed=0):
        data = dsprites.dsprites(tmp_path / "data", tmp_path, style, style, None, 1000, seed)
        return data.source.train.render(np.arange(200)) / 255

    colour, noisy, scream = map(sample, dsprites.STYLES)
    inside = colour[..., 0] > 0
    assert colour[inside].min() >= 0.5 and not colour[~inside].any()
    assert noisy[inside].min() == 1 and noisy[~inside].mean() == approx(0.5, abs=0.01)
    background = (np.array([200, 100, 0]) / 255 + 0.5) / 2
    assert scream[~inside].mean(0) == approx(background, abs=0.04)
    assert scream[inside].mean(0) == approx(1 - background, abs=0.04)
    assert np.array_equal(sample("scream"), scream)
    assert not np.array_equal(sample("scream", seed=1), scream)


def test_mpi3d_is_read_in_blocks(tmp_path, monkeypatch):
    grid = [1, 1, 1, 2, 3, 10, 20]
    images = np.zeros((*grid, 64, 64, 3), np.uint8)
    images[..., 0] = np.arange(10)[:, None, None, None]
    images[..., 1] = np.arange(20)[:, None, None]
    (tmp_path / "images").mkdir()
    np.savez_compressed(tmp_path / "images/mpi3d_toy.npz", images=images.reshape(-1, 64, 64, 3))
    monkeypatch.setattr(factors, "BLOCK_ROWS", 32)
    tracemalloc.start()
    data = mpi3d.mpi3d(tmp_path, tmp_path, "toy", "toy", None, 50, grid)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < images.nbytes / 4
    for split in data.source:
        shown = split.render(np.arange(len(split.labels)))[:, 0, 0, :2]
        assert split.labels == approx(shown / [9, 19])
    with pytest.raises(UserError, match=r"(?s)of shape \(1200,.*expected layout"):
        mpi3d.mpi3d(tmp_path, tmp_path, "toy", "toy", None, 50, [1, 1, 1, 1, 1, 10, 20])


def test_wrong_data_shows_the_layout(mrd_command, tmp_path, sprites):
    shutil.copy(
        tmp_path / "data/images/scream.jpg", tmp_path / "data" / "images/dsprites_subset.npz"
    )
    with pytest.raises(SystemExit, match=r"(?s)no \.npz file.*expected layout"):
        mrd_command("task=regression")
