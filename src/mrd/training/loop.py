"""The steps of a training loop, which survive being killed: their batches and their losses.

Each step's randomness follows from the seed and the step's number alone. So a checkpoint holds no
generator's state, and on a CPU a resumed run ends with the weights of an unbroken one.
"""

import logging
import time
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache, partial
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from tqdm.auto import trange

from mrd._core.errors import UserError, as_user_error
from mrd.distances.base import Distance
from mrd.distances.geodesic import Geodesic
from mrd.distances.mrd import MRD
from mrd.distances.rsd import RSD
from mrd.distances.sinkhorn import Sinkhorn
from mrd.distances.tightened import TightenedMRD
from mrd.distances.wasserstein import Wasserstein
from mrd.store import checkpoints
from mrd.store.records import CHECKPOINTS
from mrd.training.job import Job

log = logging.getLogger(__name__)

LOG_EVERY = 50
# On a GPU these would wait for it at every iteration. A batch is small, so it goes to the CPU.
ITERATIVE = (MRD, TightenedMRD, Wasserstein, Sinkhorn, RSD, Geodesic)


class Inputs(NamedTuple):
    """A network's inputs by row number. It holds no labels, so its user cannot learn from them."""

    size: int
    load: Callable[[np.ndarray], Tensor]  # from row numbers
    load_augmented: Callable[[np.ndarray], Tensor] | None = None

    def for_training(self, rows: np.ndarray) -> Tensor:
        return (self.load_augmented or self.load)(rows)

    def in_order(self, batch_size: int) -> Iterator[Tensor]:
        for start in range(0, self.size, batch_size):
            yield self.load(np.arange(start, min(start + batch_size, self.size)))


def shuffled_rows(size: int, batch_size: int, step: int, *seed: int) -> np.ndarray:
    """Batch number `step`, from 1, of reshuffled passes that drop their last short batch."""
    batch_size = min(batch_size, size)
    passes, position = divmod(step - 1, size // batch_size)
    return _permutation(size, (*seed, passes))[position * batch_size :][:batch_size].copy()


@lru_cache(maxsize=4)
def _permutation(size: int, seed: tuple[int, ...]) -> np.ndarray:
    return np.random.default_rng(seed).permutation(size)


class Part(Protocol):
    """What a checkpoint keeps: a network, an optimiser or a schedule."""

    def state_dict(self) -> dict[str, Any]: ...
    def load_state_dict(self, state: dict[str, Any], /) -> object: ...


Parts = Mapping[str, Part]


class Diverged(UserError):
    """Training reached NaN or infinity."""


def require_finite(step: int, **tensors: Tensor) -> None:
    for name, tensor in tensors.items():
        if not tensor.detach().isfinite().all():
            raise Diverged(
                f"Training stopped at step {step}: NaN or infinity in the {name.replace('_', ' ')}."
                " Try a lower learning rate. The last good checkpoint, if any, is kept."
            )


def watch(step: int, **tensors: Tensor) -> None:
    """Checks for NaN, but seldom on a GPU, where that means a wait. A NaN stays in the weights."""
    if step % LOG_EVERY == 0 or all(tensor.is_cpu for tensor in tensors.values()):
        require_finite(step, **tensors)


def resumable(
    job: Job, name: str, total: int, parts: Parts, history: dict[Any, Any]
) -> Iterator[int]:
    """Yields the steps from 1 to `total` that remain, after restoring `parts` and `history`."""
    path = job.folder / CHECKPOINTS / f"{name}.safetensors"
    done = 0
    if stored := checkpoints.recover(path):
        done = stored["step"]
        history.update(stored["history"])
        job.precisions_used.update(stored.get("precisions", ()))
        # A run may have several trainings, and the latest checkpoint counts the time of them all.
        job.stopwatch.earlier = max(job.stopwatch.earlier, stored.get("seconds", 0))
        for key, part in parts.items():
            _restore(part, stored["parts"][key])
        log.info("Resuming %s after step %d of %d", name, done, total)
    saved = time.monotonic()
    for step in trange(
        done + 1, total + 1, initial=done, total=total, desc=name, disable=None, leave=False
    ):
        torch.manual_seed(np.random.SeedSequence([job.seed, step]).generate_state(1)[0])
        yield step
        if step == total or time.monotonic() - saved >= job.checkpoint_seconds:
            states = {key: part.state_dict() for key, part in parts.items()}
            for key, state in states.items():
                if isinstance(parts[key], nn.Module):
                    for tensor in state.values():
                        require_finite(step, **{f"{key}'s weights": tensor})
            progress = {"step": step, "history": history, "precisions": sorted(job.precisions_used)}
            checkpoints.save(path, progress | {"seconds": job.stopwatch.seconds(), "parts": states})
            saved = time.monotonic()


def _restore(part: Part, state: dict[str, Any]) -> None:
    part.load_state_dict(state)
    if isinstance(part, Optimizer):
        # Files hold tensors row by row, and fused optimisers need each parameter's own layout.
        for parameter, moments in part.state.items():
            for key, moment in moments.items():
                if isinstance(moment, Tensor) and moment.shape == parameter.shape:
                    moments[key] = torch.empty_like(parameter).copy_(moment)


def measured(distance: Distance, x: Tensor, y: Tensor, step: int, name: str) -> Tensor:
    """The distance between two batches. `name` says what they are, such as "features"."""
    device, culprit = x.device, type(distance).__name__
    if type(distance) in ITERATIVE and not x.is_cpu:
        x, y = torch.cat([x, y]).cpu().split([len(x), len(y)])

    def require_finite_from_distance(what: str, tensor: Tensor) -> None:
        if not tensor.isfinite().all():
            require_finite(step, **{name: torch.cat([x, y])})
            raise Diverged(
                f"Training stopped at step {step}: {culprit} has NaN or infinity in its {what}, "
                f"though the {name} are finite. A root or a logarithm of 0 is the usual cause."
            )

    # Ours are tested for this, and on a GPU the checks would wait for it.
    is_watched = x.is_cpu and not distance._is_ours
    if is_watched:
        x, y = x.view_as(x), y.view_as(y)  # These receive no gradient but the distance's.
        for side in filter(lambda side: side.requires_grad, (x, y)):
            side.register_hook(partial(require_finite_from_distance, "gradient"))
    try:
        with as_user_error(f"{culprit} fails on the {name}"):
            value = distance(x, y)
    except UserError:
        require_finite(step, **{name: torch.cat([x, y])})
        raise
    if is_watched:
        require_finite_from_distance("value", value)
    if (x.requires_grad or y.requires_grad) and not value.requires_grad:
        raise UserError(f"{culprit} gives no gradient, so it cannot train a network.")
    return value.to(device)
