"""Generated samples. At a `change` of 0, each gives the distribution that it is compared with."""

import numpy as np
from numpy.random import Generator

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
