"""Checks on what callers pass in, with errors that name the argument."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

Points = Tensor | ArrayLike
# The weights of x's points and of y's: float64, (batch, n) and (batch, m).
Masses = tuple[Tensor, Tensor]


@dataclass(frozen=True, eq=False)
class WeightedSet:
    """Points, (..., n, dim), with positive weights, (..., n), for any distance.

    A whole weight is the same as repeating the point that many times. So MRD, which grows with the
    number of points, also grows with the weights. Weights are constants in gradients.

    >>> from mrd import Wasserstein
    >>> float(Wasserstein()(WeightedSet([[0.0], [4.0]], [3, 1]), [[0.0]]))
    1.0
    """

    points: Points
    weights: Points


PointSet = Points | WeightedSet


def _as_tensor(values: Points, name: str) -> Tensor:
    if not isinstance(values, Tensor):
        try:
            # torch refuses arrays that are read-only, big-endian or have negative strides.
            array = np.asarray(values)
            values = torch.from_numpy(np.require(array, array.dtype.newbyteorder("="), ["C", "W"]))
        except (TypeError, ValueError) as error:
            raise TypeError(f"{name} must be a tensor or a rectangular array of numbers") from error
    if values.is_complex():
        raise TypeError(f"{name} must be real, not {values.dtype}")
    return values


def as_points(points: Points, name: str) -> Tensor:
    """A finite floating tensor of shape (..., n, dim). Integers become float64."""
    points = _as_tensor(points, name)
    if points.ndim < 2:
        raise ValueError(
            f"{name} must have shape (..., points, dim), not {tuple(points.shape)}; "
            f"for points on a line pass {name}[:, None]"
        )
    if 0 in points.shape[-2:]:
        raise ValueError(f"{name} is empty: its shape is {tuple(points.shape)}")
    if not points.is_floating_point():
        return points.double()
    # A finite sum settles the question without a temporary as large as the input.
    if not math.isfinite(points.detach().sum()) and not points.isfinite().all():
        raise ValueError(f"{name} contains NaN or infinity")
    return points


def as_weighted(given: PointSet, name: str) -> tuple[Tensor, Tensor]:
    """The points, and their float64 weights, which are 1 unless it is a `WeightedSet`."""
    if not isinstance(given, WeightedSet):
        points = as_points(given, name)
        return points, points.new_ones(points.shape[:-1], dtype=torch.float64)
    points = as_points(given.points, name)
    weights = _as_tensor(given.weights, f"{name}'s weights").detach().to(points.device).double()
    if weights.shape != points.shape[:-1]:
        raise ValueError(
            f"{name}'s weights must have shape {tuple(points.shape[:-1])}, one for each point, "
            f"not {tuple(weights.shape)}"
        )
    if not (weights.isfinite() & (weights > 0)).all():
        raise ValueError(f"{name}'s weights must be finite and positive")
    return points, weights


def check_comparable(x: Tensor, x_name: str, y: Tensor, y_name: str) -> None:
    if x.shape[-1] != y.shape[-1]:
        raise ValueError(
            f"{x_name} and {y_name} must have the same dimension, "
            f"not {x.shape[-1]} and {y.shape[-1]}; rows are points"
        )
    if x.device != y.device:
        raise ValueError(f"{x_name} is on {x.device} and {y_name} is on {y.device}")


def as_pair(x: Points, y: Points) -> tuple[Tensor, Tensor, torch.Size, torch.dtype]:
    """Both sets as float64 of shape (batch, points, dim), and the result's shape and type."""
    x, y = as_points(x, "x"), as_points(y, "y")
    check_comparable(x, "x", y, "y")
    shape = x.shape[:-2]
    if shape != y.shape[:-2]:
        try:
            shape = torch.broadcast_shapes(shape, y.shape[:-2])
        except RuntimeError:
            raise ValueError(
                f"the batch shapes of x and y, {tuple(shape)} and {tuple(y.shape[:-2])}, "
                "do not broadcast"
            ) from None
        x, y = x.expand(*shape, -1, -1), y.expand(*shape, -1, -1)
    if 0 in shape:
        raise ValueError(f"x and y are an empty batch, of shape {tuple(shape)}")
    dtype = torch.promote_types(x.dtype, y.dtype)
    x, y = x.double().reshape(-1, *x.shape[-2:]), y.double().reshape(-1, *y.shape[-2:])
    return x, y, shape, dtype


def as_weighted_pair(
    x: PointSet, y: PointSet
) -> tuple[Tensor, Tensor, Masses | None, torch.Size, torch.dtype]:
    """Like `as_pair`, with the weights if either set has any."""
    if not isinstance(x, WeightedSet) and not isinstance(y, WeightedSet):
        x, y, shape, dtype = as_pair(x, y)
        return x, y, None, shape, dtype
    (x, a), (y, b) = as_weighted(x, "x"), as_weighted(y, "y")
    x, y, shape, dtype = as_pair(x, y)
    a, b = (weights.expand(*shape, -1).reshape(len(x), -1) for weights in (a, b))
    return x, y, (a, b), shape, dtype


def check_positive(value: object, name: str, *, or_zero: bool = False) -> None:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    number = float(value)
    if not math.isfinite(number) or number < 0 or (number == 0 and not or_zero):
        least = "zero or more" if or_zero else "positive"
        raise ValueError(f"{name} must be finite and {least}, not {value!r}")


def check_share(value: float, name: str, *, or_zero: bool = False) -> None:
    check_positive(value, name, or_zero=or_zero)
    if value >= 1:
        raise ValueError(f"{name} must be below 1, not {value!r}")


def check_count(value: object, name: str, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least}, not {value!r}")


def check_flag(value: object, name: str) -> None:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be true or false, not {value!r}")


def check_choice(value: object, name: str, choices: Collection[str | int]) -> None:
    if not isinstance(value, str | int) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}")
