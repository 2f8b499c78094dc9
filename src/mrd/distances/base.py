"""The calling convention that all distances share."""

from abc import ABC, abstractmethod

from torch import Tensor

from mrd._core.inputs import Masses, PointSet, as_weighted_pair


class ConvergenceWarning(RuntimeWarning):
    """A solver stopped short of its tolerance, so the value may be inaccurate."""


class Distance(ABC):
    """Base class. A new distance is a frozen dataclass that defines `measure`."""

    def __call__(self, x: PointSet, y: PointSet) -> Tensor:
        """The distance from x, (..., n, dim), to y, (..., m, dim), as a tensor of shape (...).

        Rows are points and batch dimensions broadcast. The work is done in float64, and the result
        has the inputs' floating type and device. Either set may be a `WeightedSet`.
        """
        x, y, masses, shape, dtype = as_weighted_pair(x, y)
        value = self.measure(x, y) if masses is None else self.measure_weighted(x, y, masses)
        return value.reshape(shape).to(dtype)

    @abstractmethod
    def measure(self, x: Tensor, y: Tensor) -> Tensor:
        """(batch,) distances between checked float64 sets, (batch, n, dim) and (batch, m, dim)."""

    def measure_weighted(self, x: Tensor, y: Tensor, masses: Masses) -> Tensor:
        """`measure` with the points' weights, (batch, n) and (batch, m). It is optional."""
        raise TypeError(f"{type(self).__name__} defines no measure_weighted, so takes no weights")

    @property
    def symmetric(self) -> bool:
        """Whether d(x, y) = d(y, x), which lets `pairwise` do half the work."""
        return True
