"""Generated point clouds: the two targets of the MRD paper's appendix A.1, and Figure 1's pair.

The paper's N(0, v) is read as variance v.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mrd._core.options import Count, Positive, PositiveOrZero

SPIRAL_NOISE, CIRCLE_NOISE = 0.8, 0.1
# A sample counts as on the target within this many deviations of the target's own noise.
REACH = 1.25


class Target(NamedTuple):
    draw: Callable[[int, np.random.Generator], np.ndarray]
    reach: float


def spiral(data: Path) -> Target:
    def draw(count: int, random: np.random.Generator) -> np.ndarray:
        angles = 4 * np.pi * np.sqrt(random.uniform(size=count))
        radii = (2 * angles + np.pi) * (-1) ** np.arange(count)
        return radii[:, None] * _on_circle(angles) + random.normal(0, SPIRAL_NOISE, (count, 2))

    return Target(draw, REACH * SPIRAL_NOISE)


def shapes(data: Path, radius: Positive) -> Target:
    """Two noisy circles and two filled squares, in equal shares."""

    def draw(count: int, random: np.random.Generator) -> np.ndarray:
        circles = radius * _on_circle(random.uniform(0, 2 * np.pi, count))
        circles += random.normal(0, CIRCLE_NOISE, (count, 2))
        squares = random.uniform(0, 1.5, (count, 2))
        part = np.arange(count) % 4
        offsets = np.array([[0, 0], [2, 2], [1.5, -1], [-1, 1.5]])
        return np.where(part[:, None] < 2, circles, squares) + offsets[part]

    return Target(draw, REACH * CIRCLE_NOISE)


def _on_circle(angles: np.ndarray) -> np.ndarray:
    return np.stack([np.cos(angles), np.sin(angles)], axis=1)


def gaussians(
    data: Path, dim: Count, shift: PositiveOrZero
) -> Callable[[int, np.random.Generator], np.ndarray]:
    """Draws (2, count, dim): two standard Gaussians, the second moved by `shift` on every axis."""
    means = np.array([0, shift])[:, None, None]
    return lambda count, random: means + random.normal(size=(2, count, dim))
