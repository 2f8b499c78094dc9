"""A distance as a `torch.nn.Module`."""

import copy
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn

from mrd._core.inputs import NotFinite, Sets, WeightedSet, count_axes
from mrd._core.options import check_flag
from mrd.distances.base import Distance
from mrd.distances.energy_mrd import EnergyMRD
from mrd.kernels import Kernel
from mrd.modules import shards


class Loss(nn.Module):
    """`distance(x, y)` for an output x and a target y, as a module.

    Each is (points, dim), or a batch of sets with one more axis, which gives a value for each pair.
    Under autocast or in half precision, NaN or infinity gives NaN, which `GradScaler` skips.

    Any parameter or module within the distance or its kernel, such as a learnt bandwidth, is
    registered under its path, as in `kernel_bandwidth`. So it is optimised, moved and saved.

    Once `torch.distributed` has been initialised, x and y are this rank's shards of two sets, and
    may differ in size from rank to rank. Every rank then gets the distance between the whole sets,
    and DistributedDataParallel's mean of the ranks' gradients is that distance's gradient. All
    ranks must call it together. A shard that exactly repeats another rank's, as noise does under
    one seed, counts once. Batches of sets are separate pairs, and stay on their rank.

    Args:
        distance: any distance.
        gather: whether to join the ranks' shards.
        group: the process group that shares a batch. None is the default one.

    >>> import torch, mrd
    >>> loss = Loss(mrd.MMD(mrd.Gaussian(nn.Parameter(torch.tensor(2.0)))))
    >>> [name for name, _ in loss.named_parameters()]
    ['kernel_bandwidth']
    >>> loss(torch.randn(32, 4), torch.randn(48, 4)).shape
    torch.Size([])
    """

    if TYPE_CHECKING:  # PyTorch leaves a module's call untyped.

        def __call__(self, x: Sets, y: Sets) -> Tensor: ...

    def __init__(
        self, distance: Distance = EnergyMRD(), *, gather: bool = True, group: Any = None
    ) -> None:
        super().__init__()
        if not isinstance(distance, Distance):
            raise TypeError(f"distance must be one such as mrd.EnergyMRD(), not {distance!r}")
        check_flag(gather, "gather")
        self.gather, self.group = gather, group
        # In a tuple, a distance that is itself a module is not registered a second time.
        self._given, self._paths = (distance,), []
        for path, part in _learnt_parts(distance, ()):
            self._paths.append(path)
            if isinstance(part, nn.Module | nn.Parameter):
                setattr(self, _name(path), part)
            else:
                self.register_buffer(_name(path), part)

    @property
    def distance(self) -> Distance:
        """The distance, with the module's present parameters."""
        distance = self._given[0]
        # Moving, loading or sharding a module may put other tensors in its parameters' place.
        for path in self._paths:
            distance = _with_part(distance, path, getattr(self, _name(path)))
        return distance

    def forward(self, x: Sets, y: Sets) -> Tensor:
        if (axes := max(count_axes(x), count_axes(y))) > 3:
            raise ValueError(
                f"x and y must be (points, dim) or (sets, points, dim), and one has {axes} axes. "
                "If each image or feature map is a point, pass x.flatten(1) and y.flatten(1)."
            )
        if self.gather and shards.count(self.group) > 1:
            x, y = shards.joined(x, y, self.group)
        try:
            return self.distance(x, y)
        except NotFinite:
            given = [*_tensors([x, y])]
            if not any(map(_may_overflow, given)):
                raise
            # The gradients must be NaN too, since it is by them that the step is skipped.
            value = torch.nan * sum(tensor.float().sum() for tensor in [*given, *self.parameters()])
            sets: list[Any] = [
                getattr(side, "points", side) for side in (x, y) if count_axes(side) > 2
            ]
            return torch.as_tensor(value).expand([max(map(len, sets))] if sets else [])

    def extra_repr(self) -> str:
        return repr(self._given[0])


def _tensors(given: Any) -> Iterator[Tensor]:
    if isinstance(given, Tensor):
        yield given
    elif isinstance(given, WeightedSet | list | tuple):
        for part in [given.points] if isinstance(given, WeightedSet) else given:
            yield from _tensors(part)


def _may_overflow(tensor: Tensor) -> bool:
    is_half = tensor.dtype in (torch.float16, torch.bfloat16)
    return is_half or torch.is_autocast_enabled(tensor.device.type)


Path = tuple[str, ...]


def _name(path: Path) -> str:
    return "_".join(path) or "module"


def _learnt_parts(owner: Any, path: Path) -> Iterator[tuple[Path, nn.Module | Tensor]]:
    """The modules, parameters and constant tensors within a distance.

    Any other tensor with a gradient belongs to whoever made it.
    """
    is_constant = isinstance(owner, Tensor) and not owner.requires_grad
    if is_constant or isinstance(owner, nn.Module | nn.Parameter):
        yield path, owner
    elif isinstance(owner, Distance | Kernel):
        for name, part in vars(owner).items():
            yield from _learnt_parts(part, (*path, name))


def _with_part(owner: Any, path: Path, part: Any) -> Any:
    if not path:
        return part
    before = getattr(owner, path[0])
    if (after := _with_part(before, path[1:], part)) is before:
        return owner
    changed = copy.copy(owner)
    object.__setattr__(changed, path[0], after)  # A distance is frozen.
    return changed
