"""A distance as a term of a network's loss."""

from functools import partial

import torch
from torch import Tensor

from mrd._core.errors import UserError, as_user_error
from mrd.distances.base import Distance
from mrd.distances.geodesic import Geodesic
from mrd.distances.mrd import MRD
from mrd.distances.rsd import RSD
from mrd.distances.sinkhorn import Sinkhorn
from mrd.distances.tightened import TightenedMRD
from mrd.distances.wasserstein import Wasserstein
from mrd.training.loop import Diverged, require_finite

# On a GPU these would wait for it at every iteration. A batch is small, so it goes to the CPU.
ITERATIVE = (MRD, TightenedMRD, Wasserstein, Sinkhorn, RSD, Geodesic)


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
