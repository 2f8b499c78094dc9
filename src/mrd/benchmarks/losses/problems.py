"""Ten kinds of problem, each in a form for choosing settings and a held-out one to report."""

import math
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Literal, NamedTuple

import torch
from matplotlib import cbook
from matplotlib.image import imread
from sklearn.datasets import load_digits, load_sample_image
from torch import Tensor
from torchvision.transforms.v2.functional import gaussian_blur

from mrd.benchmarks.losses import models
from mrd.benchmarks.losses.models import Digits, Draw
from mrd.datasets import mnist
from mrd.store.identity import revised

FASHION_IMAGES, FASHION_UNSEEN = 20_000, 5000


def _moons(count: int) -> Tensor:
    angles, sides = math.pi * torch.rand(count), torch.randint(2, (count, 1))
    arcs = torch.stack([angles.cos(), angles.sin()], 1) * (1 - 2 * sides)
    return (arcs + sides * torch.tensor([1, 0.5]) + 0.04 * torch.randn(count, 2) + 1) / 3


def _knot(count: int) -> Tensor:
    t = 2 * math.pi * torch.rand(count)
    curve = [t.sin() + 2 * (2 * t).sin(), t.cos() - 2 * (2 * t).cos(), -(3 * t).sin()]
    return torch.stack(curve, 1) / 6 + 0.01 * torch.randn(count, 3)


def _student(count: int) -> Tensor:
    return torch.randn(count, 6) / torch.randn(count, 4).square().mean(1, keepdim=True).sqrt()


@cache
def _photograph(name: str) -> Tensor:
    """Its pixels' colours. These photographs ship with Matplotlib and scikit-learn."""
    if name == "grace_hopper":
        image = imread(cbook.get_sample_data(f"{name}.jpg", asfileobj=False))
    else:
        image = load_sample_image(f"{name}.jpg")
    return torch.tensor(image).view(-1, 3) / 255


def _colours(name: str, count: int) -> Tensor:
    pixels = _photograph(name)
    return pixels[torch.randint(len(pixels), (count,))]


# Both tables are keyed by the problem, and by whether its form is held out.
DISTANT: dict[tuple[str, bool], tuple[str, int, Draw]] = {
    ("far", False): (
        "a normal law in 4 dimensions, 100 away in each",
        4,
        lambda n: torch.randn(n, 4) + 100,
    ),
    ("far", True): (
        "Student's law with 4 degrees of freedom in 6 dimensions, 30 away in each",
        6,
        lambda n: _student(n) - 30,
    ),
    ("narrow", False): (
        "a normal law of deviation 0.001 in 4 dimensions",
        4,
        lambda n: 0.001 * torch.randn(n, 4),
    ),
    ("narrow", True): (
        "a cube of side 0.002 in 3 dimensions",
        3,
        lambda n: 0.002 * torch.rand(n, 3) + 0.2,
    ),
}
FLOWS: dict[tuple[str, bool], tuple[str, Draw, Draw, int]] = {
    ("shape", False): (
        "200 points, from a corner onto two moons",
        lambda n: 0.2 * torch.rand(n, 2) - 0.4,
        _moons,
        200,
    ),
    ("shape", True): (
        "240 points, from a wide cloud onto a knot",
        lambda n: 0.7 * torch.randn(n, 3),
        _knot,
        240,
    ),
    ("colours", False): (
        "200 colours, from a temple's onto a flower's",
        partial(_colours, "china"),
        partial(_colours, "flower"),
        200,
    ),
    ("colours", True): (
        "240 colours, from a flower's onto a portrait's",
        partial(_colours, "flower"),
        partial(_colours, "grace_hopper"),
        240,
    ),
}


class Problem(NamedTuple):
    description: str
    make: Callable[[], models.Model]
    files: tuple[Path, ...] = ()


@revised(1)  # The held-out forms are new, and the output is the first set of each pair.
def problems(
    data: Path,
    problem: Literal[
        "thin",
        "round",
        "mixture",
        "drawing",
        "prior",
        "alignment",
        "far",
        "narrow",
        "shape",
        "colours",
    ],
    held_out: bool,
) -> Problem:
    random = torch.Generator().manual_seed(0)  # A problem is the same for every seed.
    if problem == "thin":
        return _gaussian(random, 20, 2.5, 0.04) if held_out else _gaussian(random, 16, 2, 0.1)
    if problem == "round":
        return _gaussian(random, 40, 0.8, 0.5) if held_out else _gaussian(random, 16, 2, 1)
    if problem == "mixture":
        return _uneven_mixture(random) if held_out else _ring()
    if problem in ("far", "narrow"):
        text, dim, draw = DISTANT[problem, held_out]
        return Problem(text, partial(models.DistantGenerator, draw, dim))
    if problem in ("shape", "colours"):
        text, start, draw, points = FLOWS[problem, held_out]
        return Problem(text, partial(models.Flow, start, draw, points))
    digits, name, files = _fashion(data) if held_out else _small_digits()
    if problem == "drawing":
        make = partial(models.DigitGenerator, digits, 12 if held_out else 8)
        return Problem(f"a generator of {name}", make, files)
    if problem == "prior":
        latent = 10 if held_out else 6
        text = f"an autoencoder of {name}, with {latent} normal codes"
        return Problem(text, partial(models.Autoencoder, digits, latent), files)
    if held_out:
        moved = gaussian_blur(digits.unseen.view(-1, 1, 14, 14).roll(1, 3), [3, 3])
        shifted, change = moved.flatten(1).sqrt(), "moved by a pixel, blurred and brightened"
    else:
        gains, offsets = torch.randn(2, 64, generator=random)
        shifted = digits.unseen * (0.5 * gains).exp() + 0.3 * offsets
        change = "with a random gain and offset on each pixel"
    make_classifier = partial(models.Classifier, digits, shifted, 48 if held_out else 32)
    return Problem(f"a classifier of {name}, for the same {change}", make_classifier, files)


def _gaussian(random: torch.Generator, dim: int, widest: float, thinnest: float) -> Problem:
    deviations = torch.logspace(math.log10(widest), math.log10(thinnest), dim)
    axes = torch.linalg.qr(torch.randn(dim, dim, generator=random)).Q
    make = partial(models.AffineMap, torch.randn(dim, generator=random), deviations[:, None] * axes)
    text = f"a Gaussian in {dim} dimensions, with deviations from {widest} to {thinnest}"
    return Problem(text, make)


def _ring() -> Problem:
    angles = torch.arange(8) * math.pi / 4
    centres = 2 * torch.stack([angles.cos(), angles.sin()], 1)
    return _mixture("eight Gaussians on a ring", centres, torch.ones(8), 0.15)


def _uneven_mixture(random: torch.Generator) -> Problem:
    centres, shares = 2 * torch.randn(9, 4, generator=random), torch.arange(1.0, 10)
    return _mixture("nine Gaussians of unequal weight in 4 dimensions", centres, shares, 0.3)


def _mixture(text: str, centres: Tensor, shares: Tensor, deviation: float) -> Problem:
    def draw(size: int) -> Tensor:
        chosen = centres[torch.multinomial(shares, size, replacement=True)]
        return chosen + deviation * torch.randn_like(chosen)

    return Problem(text, partial(models.MixtureGenerator, draw, centres.shape[1]))


@cache
def _small_digits() -> tuple[Digits, str, tuple[Path, ...]]:
    pixels, classes = load_digits(return_X_y=True)
    images, labels = torch.tensor(pixels / 16).float(), torch.tensor(classes)
    digits = Digits(images[::2], labels[::2], images[1::2], labels[1::2])
    return digits, "scikit-learn's digits", ()


def _fashion(data: Path) -> tuple[Digits, str, tuple[Path, ...]]:
    pixels, classes, files = mnist.labelled(data, "fashion")
    images = torch.tensor(pixels[:FASHION_IMAGES]).view(-1, 28, 28) / 255
    images = torch.nn.functional.avg_pool2d(images, 2).flatten(1)
    labels = torch.tensor(classes[:FASHION_IMAGES]).long()
    seen, unseen = slice(None, -FASHION_UNSEEN), slice(-FASHION_UNSEEN, None)
    digits = Digits(images[seen], labels[seen], images[unseen], labels[unseen])
    return digits, "Fashion-MNIST at 14 × 14 pixels", files
