"""A checked list of point sets, which may differ in size."""

import math
from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mrd._core.inputs import PointSet, WeightedSet, as_weighted, check_comparable, check_scale
from mrd.distances.base import WIDEST_SCALE, Distance
from mrd.distances.debiased import DebiasedMRD
from mrd.distances.energy import Energy
from mrd.distances.energy_mrd import EnergyMRD
from mrd.distances.mmd import MMD


class Sets(NamedTuple):
    points: list[Tensor]
    weights: list[Tensor]  # all 1 unless `weighted`
    weighted: bool

    @property
    def dtype(self) -> torch.dtype:
        return reduce(torch.promote_types, {points.dtype for points in self.points})

    def take(self, members: Iterable[int]) -> "Sets":
        members = list(members)
        points, weights = ([part[k] for k in members] for part in (self.points, self.weights))
        return Sets(points, weights, self.weighted)

    def arrays(self) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """The points and the weights as NumPy arrays, without the points of weight 0."""
        # One type, since points are matched by their bytes; NumPy has no bfloat16.
        dtype = torch.promote_types(self.dtype, torch.float32)
        points = [points.detach().to("cpu", dtype).numpy() for points in self.points]
        weights = [weights.detach().cpu().numpy() for weights in self.weights]
        for k in range(len(points) if self.weighted else 0):
            if not (kept := weights[k] > 0).all():
                points[k], weights[k] = points[k][kept], weights[k][kept]
        return points, weights

    def on_cpu(self) -> "Sets":
        """The same sets on the CPU. They move in two transfers, which gradients pass through."""
        sizes = [*map(len, self.points)]
        points, weights = (torch.cat(part).cpu().split(sizes) for part in self[:2])
        return Sets([*points], [*weights], self.weighted)


def checked(sets: Iterable[PointSet], name: str, distance: Distance) -> Sets:
    if not isinstance(distance, Distance):
        raise TypeError(f"distance must be a distance such as mrd.MRD(), not {distance!r}")
    if not isinstance(sets, Iterable):
        raise TypeError(f"{name} must be a list of point sets, not {type(sets).__name__}")
    if not (given := list(sets.unbind() if isinstance(sets, Tensor) else sets)):
        raise ValueError(f"{name} is empty")
    result = _parsed(given, name, wait=False)
    if not result.points[0].is_cpu:
        # One wait for the device covers all the sets. Weights that are not allowed are NaN by now.
        if (
            not torch.stack([tensor.sum() for tensor in result.points + result.weights])
            .isfinite()
            .all()
        ):
            _parsed(given, name, wait=True)
        return result._replace(weighted=any(isinstance(member, WeightedSet) for member in given))
    # The compiled code takes squares of the coordinates, whatever the kernel.
    widest = min(distance._widest_scale, WIDEST_SCALE if hasattr(distance, "kernel") else math.inf)
    for index, points in enumerate(result.points):
        check_scale(f"{name}[{index}]", widest, points)
    if isinstance(distance, MMD | Energy | DebiasedMRD | EnergyMRD) and getattr(
        distance, "unbiased", True
    ):
        for index, weights in enumerate(result.weights):
            if weights.count_nonzero() < 2 and weights.sum() <= 1:
                raise ValueError(
                    f"{name}[{index}] has one point, and an unbiased estimate needs two"
                )
    explicit = (
        w
        for w, member in zip(result.weights, given, strict=True)
        if isinstance(member, WeightedSet)
    )
    return result._replace(weighted=any(w.requires_grad or (w != 1).any() for w in explicit))


def _parsed(given: list[PointSet], name: str, wait: bool) -> Sets:
    result = Sets([], [], weighted=False)
    for index, member in enumerate(given):
        points, weights = as_weighted(member, label := f"{name}[{index}]", wait=wait)
        if points.ndim != 2:
            raise ValueError(f"{label} must have shape (points, dim), not {tuple(points.shape)}")
        result.points.append(points)
        result.weights.append(weights)
        check_comparable(result.points[0], f"{name}[0]", points, label)
    return result
