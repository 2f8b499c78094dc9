"""Checks on what callers pass in, with errors that name the argument."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from mrd._core.autograd import can_read, is_eager, refused
from mrd._core.errors import UserError

Points = Tensor | ArrayLike
# The weights of x's points and of y's: (batch, n) and (batch, m).
Masses = tuple[Tensor, Tensor]


class NotFinite(ValueError):
    """A set has NaN or infinity among its coordinates."""


@dataclass(frozen=True, eq=False)
class WeightedSet:
    """Points, (..., n, dim), with weights of 0 or more, (..., n), for any distance.

    A whole weight is the same as repeating the point that many times. A weight of 0 removes its
    point, whatever the coordinates, so a batch can be padded. Weights get gradients, and those of a
    removed point and of its weight are 0.

    >>> from mrd import Wasserstein
    >>> float(Wasserstein()(WeightedSet([[0.0], [4.0], [99.0]], [3, 1, 0]), [[0.0]]))
    1.0
    """

    points: Points
    weights: Points


PointSet = Points | WeightedSet


def as_tensor(values: Any, name: str) -> Tensor:
    try:
        # PyTorch 2.5 cannot compile isinstance with a union, so all that it traces has tuples.
        if isinstance(values, (list, tuple)) and values and _holds_arrays(values):
            values = torch.stack([as_tensor(part, name) for part in values])  # keeps gradients
        elif isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
            raise UserError(
                f"{name} has masked entries. Fill them, or give their points a weight of 0 in an "
                "mrd.WeightedSet."
            )
        elif not isinstance(values, Tensor):
            # torch refuses arrays that are read-only, big-endian or have negative strides.
            array = np.asarray(values)
            values = torch.from_numpy(np.require(array, array.dtype.newbyteorder("="), ["C", "W"]))
    except UserError:
        raise
    except (TypeError, ValueError, RuntimeError) as error:
        raise TypeError(f"{name} must be a tensor or a rectangular array of numbers") from error
    if values.is_complex():
        raise TypeError(f"{name} must be real, not {values.dtype}")
    if values.is_nested or values.layout != torch.strided:
        raise TypeError(f"{name} must be a dense tensor, not a sparse or nested one")
    return values


def _holds_arrays(values: list[Any] | tuple[Any, ...]) -> bool:
    return any(isinstance(part, (Tensor, np.ma.MaskedArray)) for part in values)


def _shaped(points: Points, name: str) -> Tensor:
    points = as_tensor(points, name)
    if points.ndim < 2:
        raise ValueError(
            f"{name} must have shape (..., points, dim), not {tuple(points.shape)}; "
            f"for points on a line pass {name}[:, None]"
        )
    if points.shape[-2] == 0 or points.shape[-1] == 0:
        raise ValueError(f"{name} is empty: its shape is {tuple(points.shape)}")
    return points if points.is_floating_point() else points.double()


def as_points(points: Points, name: str, *, wait: bool = True) -> Tensor:
    """A finite floating tensor of shape (..., n, dim). Integers become float64.

    Values go unchecked under a transform, and on a GPU unless the caller can `wait` for it.
    """
    points = _shaped(points, name)
    can_look = (wait or points.is_cpu) and is_eager()
    # A finite sum settles the question without a temporary as large as the input.
    if can_look and not math.isfinite(points.detach().sum()) and not points.isfinite().all():
        raise NotFinite(f"{name} contains NaN or infinity")
    return points


def as_weighted(
    given: PointSet, name: str, *, wait: bool = True, dtype: torch.dtype = torch.float64
) -> tuple[Tensor, Tensor]:
    """The points, and their weights in that type, which are 1 unless it is a `WeightedSet`.

    A point of weight 0 becomes a constant copy of the heaviest, so its coordinates do no harm.
    """
    if not isinstance(given, WeightedSet):
        points = as_points(given, name, wait=wait)
        return points, points.new_ones(points.shape[:-1], dtype=dtype)
    points = _shaped(given.points, name)
    weights = as_tensor(given.weights, f"{name}'s weights")
    if weights.shape != points.shape[:-1]:
        raise ValueError(
            f"{name}'s weights must have shape {tuple(points.shape[:-1])}, one for each point, "
            f"not {tuple(weights.shape)}"
        )
    weights = weights.to(points.device, dtype, non_blocking=not points.is_cpu)
    kept = weights > 0
    bad = ~(weights.isfinite() & (weights >= 0)).all(-1, keepdim=True) | ~kept.any(-1, keepdim=True)
    message = f"{name}'s weights must be finite and not negative, and in no set all 0"
    weights = refused(bad, message, weights.where(kept, 0.0), wait=wait)
    if not (can_read(weights) and kept.all()):
        points = points.where(kept[..., None], heaviest(points, weights))
    return as_points(points, name, wait=wait), weights


def heaviest(points: Tensor, weights: Tensor) -> Tensor:
    """Each set's point of greatest weight, as a constant of shape (..., 1, dim)."""
    return points.detach().take_along_dim(weights.argmax(-1)[..., None, None], -2)


def check_scale(name: str, widest: float, *sets: Tensor) -> None:
    """Refuses float64 sets unless their largest coordinate is 0, or from 1 / widest to widest."""
    if widest == math.inf or all(points.dtype != torch.float64 for points in sets):
        return
    if not all(map(can_read, sets)):
        return
    largest = max(float(points.detach().abs().max()) if points.numel() else 0.0 for points in sets)
    if largest and not 1 / widest <= largest <= widest:
        raise ValueError(
            f"the largest coordinate of {name} is {largest:.0e}, and this distance is computed "
            f"only from {1 / widest:.0e} to {widest:.0e}: rescale the points"
        )


def floating_type(given: PointSet, name: str) -> torch.dtype:
    """The type to which a set's coordinates have been rounded."""
    points = as_tensor(given.points if isinstance(given, WeightedSet) else given, name)
    return points.dtype if points.is_floating_point() else torch.float64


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
    return _batched(as_points(x, "x"), as_points(y, "y"), torch.float64)


def as_weighted_pair(
    x: PointSet,
    y: PointSet,
    working: torch.dtype = torch.float64,
    wait: bool = True,
    widest: float = math.inf,
) -> tuple[Tensor, Tensor, Masses | None, torch.Size, torch.dtype]:
    """Like `as_pair`, in the `working` type, with the weights if either set has any.

    `widest` is the limit for `check_scale`.
    """
    if not isinstance(x, WeightedSet) and not isinstance(y, WeightedSet):
        x, y = as_points(x, "x", wait=wait), as_points(y, "y", wait=wait)
        check_scale("x and y", widest, x, y)
        x, y, shape, dtype = _batched(x, y, working)
        return x, y, None, shape, dtype
    x, a = as_weighted(x, "x", wait=wait, dtype=working)
    y, b = as_weighted(y, "y", wait=wait, dtype=working)
    check_scale("x and y", widest, x, y)
    x, y, shape, dtype = _batched(x, y, working)
    a, b = (weights.expand(*shape, -1).reshape(len(x), -1) for weights in (a, b))
    return x, y, (a, b), shape, dtype


def _batched(
    x: Tensor, y: Tensor, working: torch.dtype
) -> tuple[Tensor, Tensor, torch.Size, torch.dtype]:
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
    if shape and any(size == 0 for size in shape):
        raise ValueError(f"x and y are an empty batch, of shape {tuple(shape)}")
    dtype = torch.promote_types(x.dtype, y.dtype)
    x, y = x.to(working), y.to(working)
    if not shape:  # the commonest case, in the cheapest way
        return x.unsqueeze(0), y.unsqueeze(0), shape, dtype
    return x.flatten(0, -3), y.flatten(0, -3), shape, dtype


def off_torch(given: Any) -> Any:
    """For scikit-learn: tensors, whole or as rows, may need a gradient or lie on a GPU."""
    if isinstance(given, Tensor):
        given = given.detach().cpu()
        return (given.double() if given.is_floating_point() else given).numpy()
    return [*map(off_torch, given)] if isinstance(given, list | tuple | Iterator) else given


Sets = PointSet | Sequence[PointSet]


def ragged_pairs(x: Any, y: Any) -> list[tuple[PointSet, PointSet]] | None:
    """The pairs of sets, or None if neither side is ragged. A single set faces all the others."""
    if not (_is_ragged(x) or _is_ragged(y)):
        return None
    xs, ys = _members(x, "x"), _members(y, "y")
    if len(xs) != len(ys) and 1 not in (len(xs), len(ys)):
        raise ValueError(f"x has {len(xs)} sets and y has {len(ys)}, so they do not pair up")
    return [(xs[k % len(xs)], ys[k % len(ys)]) for k in range(max(len(xs), len(ys)))]


def is_nested(given: Any) -> bool:
    points = given.points if isinstance(given, WeightedSet) else given
    return isinstance(points, Tensor) and points.is_nested


def _is_ragged(given: Any) -> bool:
    if isinstance(given, WeightedSet):
        return _is_ragged(given.points)
    if isinstance(given, Tensor):
        return given.is_nested
    if not isinstance(given, (list, tuple)) or count_axes(given) != 3:
        return False
    return any(isinstance(member, WeightedSet) or len(member) != len(given[0]) for member in given)


def count_axes(given: Any) -> int:
    """2 for one set, and more for a batch of them."""
    if isinstance(given, WeightedSet):
        return count_axes(given.points)
    if isinstance(given, (list, tuple)):
        return 1 + (count_axes(given[0]) if given else 0)
    return given.ndim if isinstance(given, Tensor) else np.ndim(given)


def _members(given: Any, name: str) -> list[PointSet]:
    if count_axes(given) < 3:
        return [given]
    if count_axes(given) > 3:
        raise ValueError(f"beside sets of unequal size, {name} can have one batch axis at most")
    if not isinstance(given, WeightedSet):
        return _unbound(given)
    points, weights = _unbound(given.points), _unbound(given.weights)
    if len(points) != len(weights):
        raise ValueError(f"{name} has {len(points)} sets, and weights for {len(weights)}")
    return [WeightedSet(*parts) for parts in zip(points, weights, strict=True)]


def _unbound(given: Any) -> list[Any]:
    if not isinstance(given, Tensor):
        return list(given)
    return list(given.unbind())
