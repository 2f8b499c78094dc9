"""The calling convention that all distances share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Literal

import torch
from torch import Tensor

from mrd._core.autograd import can_read, despite_autocast, lifted, uncompiled
from mrd._core.errors import UserError
from mrd._core.inputs import Masses, PointSet, Sets, as_weighted_pair, is_nested, ragged_pairs
from mrd._core.options import check_fields
from mrd.kernels import Linear, has_rule, is_self_contained, warn_if_saturated

Precision = Literal["float64", "float32"]
PRECISIONS = {"float64": torch.float64, "float32": torch.float32}
WIDEST_SCALE = 1e140
# One way to compute a distance, which gives None for sets that it does not take.
Route = Callable[[Tensor, Tensor, Masses | None], Tensor | None]


class ConvergenceWarning(RuntimeWarning):
    """A solver stopped short of its tolerance, so the value may be inaccurate."""


class SlowSolveWarning(RuntimeWarning):
    """A solve that is about to start may take minutes."""


class Distance(ABC):
    """Base class. A new distance is a frozen dataclass that defines `measure`."""

    # Whether its solver squares the kernel's entries, which narrows the scales that it can take.
    _squares_its_kernel = False

    def __post_init__(self) -> None:
        if not torch.compiler.is_compiling():
            check_fields(self)

    def __call__(self, x: Sets, y: Sets) -> Tensor:
        """The distance from x, (..., n, dim), to y, (..., m, dim), as a tensor of shape (...).

        Rows are points and batch dimensions broadcast. Either side may be a `WeightedSet`, and a
        list of sets or a nested tensor gives one value a pair. The work is done in float64 unless
        the distance has a `precision`, and the result has the inputs' floating type and device.
        """
        # torch.compile cannot follow a branch on values, and a nested tensor's sizes are values.
        has_solver = isinstance(self, Solved) and not self.closed_form
        if has_solver or is_nested(x) or is_nested(y):
            return _uncompiled_call(self, x, y)
        return self._call(x, y)

    @abstractmethod
    def measure(self, x: Tensor, y: Tensor) -> Tensor:
        """(batch,) distances between checked float64 sets, (batch, n, dim) and (batch, m, dim)."""

    def measure_weighted(self, x: Tensor, y: Tensor, masses: Masses) -> Tensor:
        """`measure` with the points' weights, (batch, n) and (batch, m). It is optional.

        A point of weight 0 arrives as a copy of another point of its set.
        """
        raise TypeError(f"{type(self).__name__} defines no measure_weighted, so takes no weights")

    @property
    def symmetric(self) -> bool:
        """Whether d(x, y) = d(y, x), which lets `pairwise` do half the work."""
        return True

    @property
    def closed_form(self) -> bool:
        """Whether it is a formula with second derivatives, which never waits for a GPU.

        There, NaN in the input then gives NaN in place of an error.
        """
        return False

    @property
    def _is_ours(self) -> bool:
        return type(self).__module__.startswith("mrd.")

    @property
    def _takes_weights(self) -> bool:
        return type(self).measure_weighted is not Distance.measure_weighted

    @property
    def _holds_no_tensor(self) -> bool:
        return self._is_ours and is_self_contained(getattr(self, "kernel", Linear()))

    @property
    def _working_type(self) -> torch.dtype:
        return torch.float64

    @property
    def _widest_scale(self) -> float:
        """The sets' largest coordinate must be 0, or lie between this and its reciprocal.

        Ours take squares, which would leave the range of their type. A user's own has no limit.
        """
        if self._working_type == torch.float32:
            return 1e30
        kernel = getattr(self, "kernel", None)
        if self._squares_its_kernel and isinstance(kernel, Linear):
            return 1e60
        return WIDEST_SCALE if self._is_ours and not has_rule(kernel) else math.inf

    def _type_for(self, x: PointSet, y: PointSet) -> torch.dtype:
        return self._working_type

    def _in_order(self, real: Tensor, generated: Tensor) -> tuple[Tensor, Tensor]:
        """The two as this distance's x and y."""
        return real, generated

    def _unit(self, real: Tensor) -> Tensor | float:
        """A factor that brings the value into the points' own units, if it is relative to them."""
        return 1.0

    def _for_types(self, *dtypes: torch.dtype) -> "Distance":
        """The distance to use on sets that have been rounded to these types."""
        return self

    def _call(self, x: Any, y: Any) -> Tensor:
        if (pairs := ragged_pairs(x, y)) is None:
            return self._between(x, y)
        values = []
        for index, pair in enumerate(pairs):
            try:
                values.append(self._between(*pair))
            except ValueError as error:
                error.args = (f"in pair {index}, {error}",)
                raise
        return torch.stack(values)

    def _between(self, x: PointSet, y: PointSet) -> Tensor:
        working, wait = self._type_for(x, y), not self.closed_form
        x, y, masses, shape, dtype = as_weighted_pair(x, y, working, wait, self._widest_scale)
        warn_if_saturated(getattr(self, "kernel", None), x, y)
        if x.is_meta or not torch.is_autocast_enabled(x.device.type):
            value = self._measured(x, y, masses)
        else:
            value = despite_autocast(self._of_tensors, self._holds_no_tensor, x, y, *(masses or ()))
            # As PyTorch's losses do, since a scaled loss would overflow in half precision.
            dtype = torch.promote_types(dtype, torch.float32)
        return (value if value.dtype == dtype else _narrowed(value, dtype)).reshape(shape)

    def _of_tensors(self, x: Tensor, y: Tensor, *weights: Tensor) -> Tensor:
        return self._measured(x, y, as_masses(weights))

    def _measured(self, x: Tensor, y: Tensor, masses: Masses | None) -> Tensor:
        value = self.measure(x, y) if masses is None else self.measure_weighted(x, y, masses)
        method = f"{type(self).__name__}.measure" + ("" if masses is None else "_weighted")
        if not isinstance(value, Tensor) or value.numel() != len(x) or not value.ndim:
            given = f"shape {tuple(value.shape)}" if isinstance(value, Tensor) else repr(value)
            raise UserError(
                f"{method} must return a tensor of shape ({len(x)},), with one distance for each "
                f"pair of sets in its batch, not {given}"
            )
        if not self._is_ours and can_read(value) and value.isnan().any():
            raise UserError(f"{method} returned NaN for sets whose points are all finite")
        return value


def _narrowed(value: Tensor, dtype: torch.dtype) -> Tensor:
    result = value.to(dtype)
    # Only a sum that is not finite is worth a closer look.
    if can_read(result) and not math.isfinite(result.detach().sum()):
        check_fits(value, dtype)
    return result


def check_fits(values: Tensor, dtype: torch.dtype) -> None:
    if (values.isfinite() & values.to(dtype).isinf()).any():
        raise ValueError(
            f"the distance is too large for {dtype}, the type of the sets: rescale them, or pass "
            "them in a wider type"
        )


_uncompiled_call = uncompiled(Distance._call)


class Routed(Distance):
    """A distance of ours. It is computed by the first of its routes that takes the sets."""

    @abstractmethod
    def _routes(self) -> tuple[Route, ...]:
        """The quickest come first, and the last one takes any sets."""

    def measure(self, x: Tensor, y: Tensor) -> Tensor:
        return self._by_first_route(x, y, None)

    def measure_weighted(self, x: Tensor, y: Tensor, masses: Masses) -> Tensor:
        return self._by_first_route(x, y, masses)

    def _by_first_route(self, x: Tensor, y: Tensor, masses: Masses | None) -> Tensor:
        for route in self._routes():
            if (value := route(x, y, masses)) is not None:
                return value
        raise AssertionError("the last route must take any sets")


class Solved(Routed):
    """A distance whose solver branches on values."""

    @abstractmethod
    def _solve(self, x: Tensor, y: Tensor, masses: Masses | None) -> Any:
        """The distances, or a solution: a dataclass that has them as its first field."""

    def _routes(self) -> tuple[Route, ...]:
        return (self._by_solver,)

    def _by_solver(self, x: Tensor, y: Tensor, masses: Masses | None) -> Tensor:
        return self._lifted(x, y, masses, slice(1))[0]

    def _lifted(self, x: Tensor, y: Tensor, masses: Masses | None, wanted: slice) -> tuple:
        """Those fields of the solution, found in a way that PyTorch's transforms can follow."""

        def solve(x: Tensor, y: Tensor, *weights: Tensor) -> tuple:
            return fields(self._solve(x, y, as_masses(weights)))[wanted]

        return lifted(solve, x, y, *(masses or ()))

    def _solution(self, x: PointSet, y: PointSet) -> list[Any]:
        """All the solution's fields, in the batch shape and the floating type of the inputs."""
        x, y, masses, shape, dtype = as_weighted_pair(x, y, widest=self._widest_scale)

        def restored(field: Any) -> Any:
            if callable(field):
                return lambda: restored(field())
            field = field.reshape((*shape, *field.shape[1:]))
            return field.to(dtype) if field.is_floating_point() else field

        return [*map(restored, self._lifted(x, y, masses, slice(None)))]


def fields(solution: Any) -> tuple:
    return (solution,) if isinstance(solution, Tensor) else tuple(vars(solution).values())


def as_masses(weights: tuple[Tensor, ...]) -> Masses | None:
    return (weights[0], weights[1]) if weights else None
