"""Generated samples. At a `change` of 0, each gives the distribution that it is compared with."""

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

ROWS_A_GROUP = 4


def shift(random: Generator, count: int, change: float, dim: int, columns: int) -> np.ndarray:
    """Normal points, whose first columns move by `change` each."""
    return random.normal(size=(count, dim)) + change * (np.arange(dim) < columns)


def heavy_shift(random: Generator, count: int, change: float, dim: int) -> np.ndarray:
    """Student's t with three degrees of freedom in each column."""
    return random.standard_t(3, (count, dim)) + change


def skewed_shift(random: Generator, count: int, change: float, dim: int) -> np.ndarray:
    """Log-normal columns in units from 0.001 to 1,000. The logarithms of the first three move."""
    return np.exp(shift(random, count, change, dim, 3) / 2) * np.logspace(-3, 3, dim)


def scale(random: Generator, count: int, change: float, dim: int, columns: int) -> np.ndarray:
    return random.normal(size=(count, dim)) * (1 + change * (np.arange(dim) < columns))


def correlation(random: Generator, count: int, change: float, dim: int, columns: int) -> np.ndarray:
    """The first columns gain that correlation with one another, and each stays standard normal."""
    points, shared = random.normal(size=(count, dim)), random.normal(size=(count, 1))
    points[:, :columns] = np.sqrt(1 - change) * points[:, :columns] + np.sqrt(change) * shared
    return points


def mode(random: Generator, count: int, change: float, dim: int, spread: float) -> np.ndarray:
    """That share of the points comes from a mode five deviations away, along the diagonal."""
    points, is_new = random.normal(size=(count, dim)), random.random((count, 1)) < change
    return np.where(is_new, spread * points + 5 / np.sqrt(dim), points)


def ring(random: Generator, count: int, change: float) -> np.ndarray:
    """Its radius is 1, with a deviation of 0.05 + `change`."""
    angles = random.uniform(0, 2 * np.pi, count)
    radii = random.normal(1, 0.05 + change, (count, 1))
    return radii * np.column_stack([np.cos(angles), np.sin(angles)])


def saddle(random: Generator, count: int, change: float) -> np.ndarray:
    """The surface z = xy, with noise of deviation 0.05 + `change` in z."""
    x, y = random.uniform(-1, 1, (2, count))
    return np.column_stack([x, y, random.normal(x * y, 0.05 + change)])


def ties(random: Generator, count: int, change: float) -> np.ndarray:
    """Two coins, a rare flag and a constant."""
    return 1.0 * (random.random((count, 4)) < [0.5 + change, 0.3, 0.03, 1])


def grouped(random: Generator, count: int, change: float) -> np.ndarray:
    """Each `ROWS_A_GROUP` rows in turn share most of their variance, like a patient's visits."""
    shared = random.normal(change, 1, (count // ROWS_A_GROUP, 5)).repeat(ROWS_A_GROUP, 0)
    return random.normal(shared, 0.5)


def series(random: Generator, count: int, change: float, dim: int, memory: float) -> np.ndarray:
    """Each row is `memory` times the one before, plus noise. The first 200 are dropped."""
    noise = random.normal(size=(200 + count, dim))
    return lfilter([1], [1, -memory], noise, axis=0)[200:] + change


def copied(random: Generator, count: int, change: float) -> np.ndarray:
    """Each row stands twice, in a random order."""
    return random.permutation(random.normal(change, 1, (count // 2, 3)).repeat(2, 0))


def corners(random: Generator, count: int, change: float) -> np.ndarray:
    """Unit Gaussians at (±20, ±20). The deviation of one is 1 + `change`."""
    centres = random.choice([-20, 20], (count, 2))
    return random.normal(centres, 1 + change * (centres > 0).all(1, keepdims=True))


def perturbed(random: Generator, count: int, change: float, dim: int) -> np.ndarray:
    """The unit cube, whose density has bumps and dents of height `change`, four along each axis."""
    signs, points = random.choice([-1, 1], (2,) * dim), random.random((8 * count, dim))
    quarters, within = np.divmod(4 * points, 1)
    bumps = np.exp(1 - 1 / np.maximum(1 - (2 * within - 1) ** 2, 1e-9)) * (-1) ** quarters
    density = 1 + change * signs[tuple((quarters.T // 2).astype(int))] * bumps.prod(1)
    return points[random.uniform(0, 1 + change, len(points)) < density][:count]


def checkerboard(random: Generator, count: int, change: float) -> np.ndarray:
    """Six squares by six, of which the black ones have 1 + `change` times the even density."""
    points = random.uniform(0, 6, (8 * count, 2))
    density = 1 + change * (-1) ** np.floor(points).sum(1)
    return points[random.uniform(0, 1 + change, len(points)) < density][:count]


def blobs(random: Generator, count: int, change: float) -> np.ndarray:
    """Nine normal blobs, ten apart, within which the columns gain that correlation."""
    return 10 * random.integers(3, size=(count, 2)) + correlation(random, count, change, 2, 2)


def heaped(random: Generator, count: int, change: float) -> np.ndarray:
    """Two normal columns of deviation 2. In that share of the rows the first is rounded."""
    points = random.normal(0, 2, (count, 2))
    return np.where((random.random((count, 1)) < change) & [True, False], points.round(), points)


def two_humps(random: Generator, count: int, change: float, dim: int) -> np.ndarray:
    """The first column splits into humps at ±`change`, and keeps its mean and variance."""
    points = random.normal(size=(count, dim))
    points[:, 0] = np.sqrt(1 - change**2) * points[:, 0] + change * random.choice([-1, 1], count)
    return points
