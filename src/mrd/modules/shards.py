"""Joining the shards of a set that the ranks of `torch.distributed` hold between them."""

from typing import Any

import torch
import torch.distributed as ranks
from torch import Tensor

from mrd._core.autograd import uncompiled
from mrd._core.inputs import WeightedSet, as_tensor, count_axes


def count(group: Any) -> int:
    """The number of ranks, which is 1 outside of distributed training."""
    return ranks.get_world_size(group) if ranks.is_available() and ranks.is_initialized() else 1


@uncompiled
def joined(x: Any, y: Any, group: Any) -> tuple[Any, Any]:
    """Both whole sets, or x and y themselves if they are a batch of pairs."""
    if count_axes(x) != 2 or count_axes(y) != 2:
        return x, y
    return _whole_set(x, "x", group), _whole_set(y, "y", group)


def _whole_set(shard: Any, name: str, group: Any) -> Tensor | WeightedSet:
    if not isinstance(shard, WeightedSet):
        return _whole(as_tensor(shard, name), name, group)
    points = as_tensor(shard.points, name)
    weights = as_tensor(shard.weights, f"{name}'s weights").to(points.device, torch.float64)
    both = _whole(torch.cat([points.double(), weights[:, None]], 1), name, group)
    return WeightedSet(both[:, :-1].to(points.dtype), both[:, -1])


def _whole(shard: Tensor, name: str, group: Any) -> Tensor:
    shapes = [torch.zeros(2, dtype=torch.int64, device=shard.device) for _ in range(count(group))]
    ranks.all_gather(shapes, torch.tensor(shard.shape, device=shard.device), group)
    sizes, dims = torch.stack(shapes).T.tolist()
    if len(set(dims)) > 1:
        raise ValueError(f"{name} must have one dimension on all ranks, not {dims}")
    padded = torch.cat([shard.detach(), shard.new_zeros(max(sizes) - len(shard), dims[0])])
    received = [torch.empty_like(padded) for _ in sizes]
    ranks.all_gather(received, padded, group)
    received = [rows[:size] for rows, size in zip(received, sizes, strict=True)]
    whose = originals(received)
    own, parts = whose[ranks.get_rank(group)], {rank: received[rank] for rank in whose}
    # Each rank has the same loss, and differentiates it in its own shard alone. The gradients are
    # then averaged, where they should be summed with a row's copies counted once.
    rows = torch.arange(len(shard), device=shard.device)[:, None]
    copies = sum(rows < size for size, rank in zip(sizes, whose, strict=True) if rank == own)
    scaled = _ScaledGradient.apply(shard, len(sizes), copies)
    parts[own] = torch.cat([scaled, parts[own][len(shard) :]])
    return torch.cat([*parts.values()])


def originals(shards: list[Tensor]) -> list[int]:
    """For each rank, the one with the longest shard that starts with exactly its rows.

    Ranks with one seed draw the same noise, and copies would pass for a sample of another law.
    """
    order = sorted(range(len(shards)), key=lambda rank: -len(shards[rank]))
    shards = [shard.nan_to_num() for shard in shards]
    return [
        next(k for k in order if torch.equal(shards[k][: len(shard)], shard)) for shard in shards
    ]


class _ScaledGradient(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, shard: Tensor, factor: int, divisors: Tensor) -> Tensor:
        ctx.factor, ctx.divisors = factor, divisors
        return shard.view_as(shard)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None, None]:
        return upstream * ctx.factor / ctx.divisors, None, None
