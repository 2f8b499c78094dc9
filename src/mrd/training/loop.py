"""The steps of a training loop, which survive being killed.

Each step's randomness follows from the seed and the step's number alone. So a checkpoint holds no
generator's state, and on a CPU a resumed run ends with the weights of an unbroken one.
"""

import logging
import time
from collections.abc import Iterator, Mapping
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from tqdm.auto import trange

from mrd._core.errors import UserError
from mrd.store import checkpoints
from mrd.store.records import CHECKPOINTS
from mrd.training.job import Job

log = logging.getLogger(__name__)

LOG_EVERY = 50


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
            checkpoints.save(path, progress | {"parts": states})
            saved = time.monotonic()


def _restore(part: Part, state: dict[str, Any]) -> None:
    part.load_state_dict(state)
    if isinstance(part, Optimizer):
        # Files hold tensors row by row, and fused optimisers need each parameter's own layout.
        for parameter, moments in part.state.items():
            for key, moment in moments.items():
                if isinstance(moment, Tensor) and moment.shape == parameter.shape:
                    moments[key] = torch.empty_like(parameter).copy_(moment)
