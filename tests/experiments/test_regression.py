import shutil
import tracemalloc

import numpy as np
import pytest
import torch
from interruptions import killed_at, same_weights
from PIL import Image
from pytest import approx

from mrd._core.errors import UserError
from mrd.datasets import dsprites, factors, mpi3d
from mrd.networks.transfer import DomainCritic

SMOKE = "task=regression", "budget=smoke"
DANN = "distance=none", "task.method=dann"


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


@pytest.mark.parametrize(
    "choice",
    [
        "distance=none",
        "distance=rsd",
        "distance=mrd",
        " ".join(DANN),
        "distance=none task.method=afn",
    ],
)
def test_it_learns(mrd_command, choice):
    metrics = mrd_command(*SMOKE, *choice.split())[0]["metrics"]
    assert metrics["source_mae"] < 0.7 * metrics["constant_mae"]
    assert metrics["mae"] == approx(sum(metrics[f"mae_{name}"] for name in dsprites.FACTORS))
    assert metrics["oracle_mae"] <= metrics["mae"]
    assert 0 <= metrics["last_cosine"] <= metrics["first_cosine"] <= 1


def test_equation_8_sets_the_feature_norm(mrd_command):
    for wanted in (20, 40):
        run = mrd_command(*SMOKE, "distance=none", f"task.feature_norm={wanted}")[-1]
        assert run["metrics"]["feature_norm"] == approx(wanted, rel=0.25)


def test_target_labels_never_reach_training(mrd_command, monkeypatch):
    (honest,) = mrd_command(*SMOKE, "task.steps=5", "task.evaluate_every=2")
    honest["folder"] = honest["folder"].rename("honest")
    data = dsprites.generated()
    for split in data.target:
        np.random.default_rng(0).shuffle(split.labels)
    monkeypatch.setattr(dsprites, "generated", lambda: data)
    (shuffled,) = mrd_command(*SMOKE, "task.steps=5", "task.evaluate_every=2")
    assert shuffled["metrics"]["mae"] != honest["metrics"]["mae"]
    assert same_weights(honest, shuffled)


def test_a_resumed_run_ends_with_the_same_weights(mrd_command):
    arguments = *SMOKE, *DANN, "task.batch_norm=true", "task.steps=6", "task.evaluate_every=2"
    (unbroken,) = mrd_command(*arguments)
    unbroken["folder"] = unbroken["folder"].rename("unbroken")
    with killed_at(4):
        mrd_command(*arguments, "checkpoint_seconds=0")
    (resumed,) = mrd_command(*arguments)
    assert resumed["metrics"] == unbroken["metrics"]
    assert same_weights(unbroken, resumed)


def test_the_critic_reverses_the_gradient():
    torch.manual_seed(0)
    critic, features = DomainCritic(3, 4), torch.randn(2, 5, 3, requires_grad=True)
    plain, reverse = (
        torch.autograd.grad(critic(*features, reversal), features)[0] for reversal in (-1, 0.5)
    )
    torch.testing.assert_close(reverse, -0.5 * plain)
    assert plain.abs().max() > 0


def test_train_and_test_sprites_never_overlap(tmp_path, sprites):
    data = dsprites.transfer(tmp_path / "data", tmp_path, "color", "noisy", None, 1000, 0)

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
        data = dsprites.transfer(tmp_path / "data", tmp_path, style, style, None, 1000, seed)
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
    data = mpi3d.transfer(tmp_path, tmp_path, "toy", "toy", None, 50, grid)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < images.nbytes / 4
    for split in data.source:
        shown = split.render(np.arange(len(split.labels)))[:, 0, 0, :2]
        assert split.labels == approx(shown / [9, 19])
    with pytest.raises(UserError, match=r"(?s)of shape \(1200,.*expected layout"):
        mpi3d.transfer(tmp_path, tmp_path, "toy", "toy", None, 50, [1, 1, 1, 1, 1, 10, 20])


def test_missing_or_wrong_data_shows_the_layout(mrd_command, tmp_path, sprites):
    with pytest.raises(SystemExit, match=r"(?s)mpi3d_real\.npz is missing.*expected layout"):
        mrd_command("task=regression", "dataset=mpi3d")
    shutil.copy(tmp_path / "data/images/scream.jpg", tmp_path / "data" / dsprites.SUBSET)
    with pytest.raises(SystemExit, match=r"(?s)no \.npz file.*expected layout"):
        mrd_command("task=regression")


def test_the_appendix_reports(mrd_command, report_command, tmp_path):
    quick = "budget=smoke", "task.steps=1", "dataset={source:color,target:noisy}"
    for name, rows in (("table1", "none_bn"), ("table2", "rsd"), ("norms", "afn,norm_25")):
        metrics = mrd_command(f"experiment=rsd-{name}", f"+row/rsd={rows}", *quick)[-1]["metrics"]
        report_command(f"rsd-{name}")
        text = (tmp_path / f"outputs/tables/rsd-{name}.md").read_text(encoding="utf-8")
        expected = {
            "table1": "| Source only with BN | ours | {mae:.2f} | not run |",
            "table2": "| dSprites C→N | RSD | {mae:.3f} | {first_cosine:.3f} |",
            "norms": "| Equation 8, R = 25 | {feature_norm:.0f} | {mae:.3f} |",
        }
        assert expected[name].format(**metrics) in text
        assert (
            name != "table2"
            or "| MPI3D RL→T | RSD | not run | not run | not run | not run | 0.23 |" in text
        )
