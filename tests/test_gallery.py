"""Each script of the gallery runs, saves its picture, and shows what its page says."""

import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
import torch

import mrd

GALLERY = Path(__file__).parents[1] / "docs/gallery"


def flow(points, target, **_):
    assert mrd.Wasserstein()(points, target) < 0.05


def colours(photo, palette, recoloured, some_pixels, **_):
    before, after = (
        mrd.Wasserstein()(some_pixels(image), some_pixels(palette)) for image in (photo, recoloured)
    )
    assert after < before / 4


def autoencoder(codes, decoder, images, **_):
    assert torch.allclose(codes.T.cov(), torch.eye(2), atol=0.3)
    assert codes.mean(0).abs().max() < 0.3
    assert (decoder(codes) - images).square().mean() < 0.6 * images.var(0).mean()


def scoring(scores, errors, **_):
    assert scores == sorted(scores, reverse=True)
    assert abs(scores[-1]) < 2 * errors[-1] < scores[-2]


def classifying(accuracy, **_):
    assert accuracy > 0.95


def tables(result, pair, **_):
    assert result.verdict == "differ"
    assert {*pair} == {"s1", "s2"}


@pytest.mark.slow
@pytest.mark.parametrize("script", sorted(GALLERY.glob("*.py")), ids=lambda path: path.stem)
def test_the_script(script, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    variables = runpy.run_path(str(script))
    plt.close("all")
    globals()[script.stem](**variables)
    assert plt.imread(f"{script.stem}.png").std() > 0
