"""Noticing that a generator repeats a few pictures, or draws nothing like the real ones."""

import logging

import torch
from torch import Tensor

log = logging.getLogger(__name__)

IMAGES = 256
LEAST_VARIETY, LEAST_COVERAGE = 0.25, 0.05


def variety(fake: Tensor, real: Tensor) -> float:
    """The mean distance in pixels from a sample to the nearest other, over that of real images."""
    count = min(IMAGES, len(fake), len(real))

    def nearest(images: Tensor) -> float:
        pixels = images[:count].flatten(1).double()
        return float(torch.cdist(pixels, pixels).fill_diagonal_(torch.inf).amin(1).mean())

    return nearest(fake) / among_real if (among_real := nearest(real)) else 1.0


def check(fake: Tensor, real: Tensor, step: int, covered: float | None) -> dict[str, float]:
    """Warns of a collapse. `covered` is the samples' coverage over real images', if known."""
    found, signs = variety(fake, real), []
    if found < LEAST_VARIETY:
        signs.append(f"have {found:.0%} of the real images' variety")
    if covered is not None and covered < LEAST_COVERAGE:
        signs.append(f"cover {covered:.1%} of what real images do")
    if signs:
        log.warning(
            "Collapse at step %d: the samples %s. If it lasts, lower task.learning_rate, or raise "
            "task.critic_steps or task.steps.",
            *(step, " and ".join(signs)),
        )
    return {"variety": found, "collapsed": int(bool(signs))}
