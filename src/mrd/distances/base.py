"""The calling convention that all distances share."""

import math
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor

from mrd._core import ragged
from mrd._core.errors import UserError
from mrd._core.inputs import Masses, PointSet, as_weighted_pair
from mrd._core.transforms import can_read, lifted, uncompiled
from mrd.kernels import Linear, has_rule, warn_if_saturated

PRECISIONS = {"float64": torch.float64, "float32": torch.float32}
WIDEST_SCALE = 1e140


class ConvergenceWarning(RuntimeWarning):
    """A solver stopped short of its tolerance, so the value may be inaccurate."""


class SlowSolveWarning(RuntimeWarning):
    """A solve that is about to start may take minutes."""


class Distance(ABC):
    """Base class. A new distance is a frozen dataclass that defines `measure`."""

    # Whether its solver squares the kernel's entries, which narrows the scales that it can take.
    _squares_its_kernel = False

    def __call__(self, x: ragged.Sets, y: ragged.Sets) -> Tensor:
        """The distance from x, (..., n, dim), to y, (..., m, dim), as a tensor of shape (...).

        Rows are points and batch dimensions broadcast. Either side may be a `WeightedSet`, and a
        list of sets or a nested tensor gives one value a pair. The work is done in float64 unless
        the distance has a `precision`, and the result has the inputs' floating type and device.
        """
        # The sizes within a nested tensor are values too.
        if self._has_solver or ragged.is_nested(x) or ragged.is_nested(y):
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
    def _has_solver(self) -> bool:
        """Whether torch.compile should break its graph here."""
        return False

    @property
    def _is_ours(self) -> bool:
        return type(self).__module__.startswith("mrd.")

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

    def _for_types(self, *dtypes: torch.dtype) -> "Distance":
        """The distance to use on sets that have been rounded to these types."""
        return self

    def _own_precision(self, x: Tensor) -> AbstractContextManager[Any]:
        """Keeps autocast off float32 arithmetic. It leaves float64 alone."""
        if self._working_type == torch.float32 and torch.is_autocast_enabled(x.device.type):
            return torch.autocast(x.device.type, enabled=False)
        return nullcontext()

    def _call(self, x: Any, y: Any) -> Tensor:
        if (pairs := ragged.pairs(x, y)) is None:
            return self._between(x, y)
        values = []
        for index, pair in enumerate(pairs):
            try:
                values.append(self._between(*pair))
            except ValueError as error:
                raise ValueError(f"in pair {index}, {error}") from None
        return torch.stack(values)

    def _between(self, x: PointSet, y: PointSet) -> Tensor:
        working, wait = self._working_type, not self.closed_form
        x, y, masses, shape, dtype = as_weighted_pair(x, y, working, wait, self._widest_scale)
        warn_if_saturated(getattr(self, "kernel", None), x, y)
        with self._own_precision(x):
            value = self._measured(x, y, masses).reshape(shape)
        return value if value.dtype == dtype else _narrowed(value, dtype)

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


class Solved(Distance):
    """A distance of ours that branches on values, and has one method for weights or none."""

    def measure(self, x: Tensor, y: Tensor) -> Tensor:
        return self._lifted(x, y, None)[0]

    def measure_weighted(self, x: Tensor, y: Tensor, masses: Masses) -> Tensor:
        return self._lifted(x, y, masses)[0]

    @abstractmethod
    def _solve(self, x: Tensor, y: Tensor, masses: Masses | None) -> tuple[Any, ...]:
        """The distances, then whatever else it finds out, as `transforms.lifted` describes."""

    def _lifted(
        self, x: Tensor, y: Tensor, masses: Masses | None, outputs: int | None = 1
    ) -> tuple[Any, ...]:
        def solve(x: Tensor, y: Tensor, *weights: Tensor) -> tuple[Any, ...]:
            return self._solve(x, y, as_masses(weights))[:outputs]

        return lifted(solve, x, y, *(masses or ()))

    def _findings(self, x: PointSet, y: PointSet) -> list[Any]:
        """All that `_solve` returns, in the batch shape and the floating type of the inputs."""
        x, y, masses, shape, dtype = as_weighted_pair(x, y, widest=self._widest_scale)

        def restored(found: Any) -> Any:
            if callable(found):
                return lambda: restored(found())
            found = found.reshape((*shape, *found.shape[1:]))
            return found.to(dtype) if found.is_floating_point() else found

        return [*map(restored, self._lifted(x, y, masses, None))]

    @property
    def _has_solver(self) -> bool:
        return not self.closed_form


def as_masses(weights: tuple[Tensor, ...]) -> Masses | None:
    return (weights[0], weights[1]) if weights else None
