"""Pairs of a labelled source and a target, for the benchmark of adaptation. A seed draws them."""

import io
from itertools import permutations, product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import ndimage
from skada import datasets as skada_data
from sklearn import datasets

from mrd.datasets.sources import Source

MOST_ROWS = 2000


class Pair(NamedTuple):
    name: str
    source: np.ndarray
    labels: np.ndarray
    target: np.ndarray
    truth: np.ndarray


def _split(name, rows, labels, in_source, random):
    rows, labels = np.asarray(rows, float), np.unique(labels, return_inverse=True)[1]
    in_source = np.asarray(in_source)
    one, other = (
        random.permutation(np.flatnonzero(x))[:MOST_ROWS] for x in (in_source, ~in_source)
    )
    return Pair(name, rows[one], labels[one], rows[other], labels[other])


def _with_shares(pair, concentration, random):
    """The largest part of the target that has random class shares. Small ones drop classes."""
    sizes = np.bincount(pair.truth)
    shares = random.dirichlet(np.full(len(sizes), concentration))
    counts = np.round(shares * (sizes / shares.clip(1e-9))[sizes > 0].min()).astype(int)
    kept = np.concatenate([np.flatnonzero(pair.truth == k)[:n] for k, n in enumerate(counts)])
    name = f"{pair.name}, shares of concentration {concentration}"
    return pair._replace(name=name, target=pair.target[kept], truth=pair.truth[kept])


def from_skada(random):
    def pair(name, make, **options):
        rows, labels, domains = make(random_state=random.integers(2**31), **options)
        return _split(name, rows, labels, domains >= 0, random)

    kinds = "covariate_shift", "target_shift", "conditional_shift", "subspace"
    for shift, label, noise in product(kinds, ("binary", "multiclass"), (0.1, 0.4)):
        sizes = {"n_samples_source": 48, "n_samples_target": 48}
        options = {"shift": shift, "label": label, "noise": noise} | sizes
        yield pair(f"{shift}, {label}, noise {noise}", skada_data.make_shifted_datasets, **options)
    for dim, shift in product((2, 10), (0.5, 3)):
        options = {"n_samples": 400, "n_features": dim, "shift": shift, "noise": 1.0}
        yield pair(f"blobs in {dim}, moved by {shift}", skada_data.make_shifted_blobs, **options)
    for place in (0.3, 0.6):
        sizes = {"n_samples_source": 100, "n_samples_target": 100}
        make = skada_data.make_dataset_from_moons_distribution
        yield pair(f"moons at {place}", make, pos_target=place, noise=0.1, **sizes)


def generated(random, count=40):
    """Classes of any number, overlap and shares, and each kind of shift in turn."""
    kinds = "shares", "idle columns move", "selection", "move", "move and shares"
    for number in range(count):
        kind = kinds[number % len(kinds)]
        classes, dim = random.choice([2, 2, 3, 5, 10]), random.choice([3, 10, 30, 100])
        apart, rows = random.choice([1.5, 3, 5, 8]), random.choice([200, 600, 1500])
        centres = random.normal(size=(classes, dim)) * apart / np.sqrt(2 * dim)
        mixing = np.eye(dim) + random.choice([0, 0.7]) * random.normal(size=(dim, dim)) / dim**0.5
        rare = np.r_[0.1 / classes, np.ones(classes - 1) / classes]
        shares = [np.ones(classes), rare, random.dirichlet(np.full(classes, 3))][random.integers(3)]
        later = random.dirichlet(np.full(classes, 0.7)) if "shares" in kind else shares
        labels = np.r_[*(random.choice(classes, rows, p=p / p.sum()) for p in (shares, later))]
        noise = random.standard_t(random.choice([4, 100]), (2 * rows, dim))
        points = np.c_[centres[labels] + noise @ mixing, random.normal(size=(2 * rows, 2))]
        in_source, far = np.arange(2 * rows) < rows, random.choice([2, 4, 8])
        if kind == "selection":
            leaning = points @ random.normal(size=dim + 2)
            in_source = far * (leaning - leaning.mean()) / leaning.std() < random.logistic(
                size=2 * rows
            )
        elif kind == "idle columns move":
            points[rows:, -2:] += far
        elif "move" in kind:
            points[rows:] += far * random.normal(size=dim + 2) / np.sqrt(classes + 1) / 2
        name = f"{kind}: {classes} classes {apart} apart in {dim} columns, {rows} rows, by {far}"
        yield _split(name, points, labels, in_source, random)


def _table(data, archive, name, **options):
    places = dict.fromkeys([f"tables/{name}", f"tables/{archive}"])
    content, _ = Source(places, "docs/data.md names its origin.").content(data)
    return pd.read_csv(io.BytesIO(content), **options)


def _tables(data):
    """Each table's name, features and labels."""
    real = "real-tables.tar.xz"
    adult = _table(data, real, "adult-train.csv", header=None, skipinitialspace=True)
    yield "Adult", adult.drop(columns=14).rename(columns=str), adult[14]
    wine = pd.concat(
        _table(data, real, f"winequality-{colour}.csv", sep=";").assign(red=colour == "red")
        for colour in ("red", "white")
    )
    quality = wine.pop("quality")
    yield "Wine, good", wine, quality > 5
    yield "Wine, grade", wine, quality.clip(5, 7)
    yield "Wine, colour", wine.drop(columns="red"), wine.red
    bikes = _table(data, real, "hour.csv").astype({"hr": str})
    yield "Bikes", bikes.loc[:, "season":"windspeed"], bikes.cnt > 200
    taxis = _table(data, real, "taxis.csv").dropna()
    taxis = taxis.drop(columns=["pickup", "dropoff", "pickup_zone", "dropoff_zone"])
    birds = _table(data, "more-tables.tar.xz", "penguins_raw.csv")
    birds = birds.iloc[:, [0, 2, 4, *range(9, 16)]].dropna()
    for name, table, labels in (
        ("Taxis", taxis, ("payment", "dropoff_borough")),
        ("Penguins", birds, ("Species", "Sex")),
    ):
        yield from ((f"{name}, {one}", table.drop(columns=one), table[one]) for one in labels)
    yield "Tumours", *datasets.load_breast_cancer(return_X_y=True, as_frame=True)
    yield "Cultivars", *datasets.load_wine(return_X_y=True, as_frame=True)


def tables(random, data):
    """Each is cut by two columns, at the median or the commonest value, and into random halves."""
    for name, table, labels in _tables(data):
        rows = pd.get_dummies(table)
        cuts = {
            column: values <= values.median()
            if values.dtype.kind in "if"
            else values == values.mode()[0]
            for column, values in table.items()
        }
        fair = [column for column, cut in cuts.items() if 0.1 < cut.mean() < 0.9]
        for column in random.choice(fair, 2, replace=False):
            yield _split(f"{name}, by {column}", rows, labels, cuts[column], random)
            yield _split(f"{name}, by {column}, reversed", rows, labels, ~cuts[column], random)
        halves = _split(f"{name}, halves", rows, labels, random.random(len(rows)) < 0.5, random)
        yield _with_shares(halves, 1, random)


def digits(random, mnist, mnist_labels):
    """scikit-learn's digits, distorted or beside MNIST's, with even and uneven targets."""
    images, labels = datasets.load_digits(return_X_y=True)
    order = random.permutation(len(images))
    images, labels = images[order].reshape(-1, 8, 8), labels[order]
    chosen = random.choice(len(mnist), 897, replace=False)
    small = ndimage.zoom(
        mnist[chosen].reshape(-1, 28, 28)[:, 4:24, 4:24] / 16, (1, 0.4, 0.4), order=1
    )
    plain, angle, blur = images[900:], random.uniform(15, 30), random.uniform(0.6, 1)
    for name, target, truth in (
        ("plain", plain, labels[900:]),
        ("turned", ndimage.rotate(plain, angle, (1, 2), reshape=False), labels[900:]),
        ("faded", 0.6 * ndimage.gaussian_filter(plain, (0, blur, blur)) + 3, labels[900:]),
        ("noisy", plain + random.normal(0, 3, plain.shape), labels[900:]),
        ("MNIST's", small, mnist_labels[chosen]),
    ):
        sides = (images[:900].reshape(-1, 64), labels[:900]), (target.reshape(-1, 64), truth)
        for towards, (source, target) in zip(("to", "from"), permutations(sides), strict=True):
            yield (pair := Pair(f"Digits {towards} {name}", *source, *target))
            if towards == "to":
                yield from (_with_shares(pair, level, random) for level in (0.2, 1))
                kept = np.isin(pair.truth, few := random.choice(10, random.integers(1, 4)))
                yield Pair(f"{pair.name}, only {few}", *source, *(part[kept] for part in target))
