"""A distance as a term of a network's loss."""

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
from mrd.training.loop import require_finite

# On a GPU these would wait for it at every iteration. A batch is small, so it goes to the CPU.
ITERATIVE = (MRD, TightenedMRD, Wasserstein, Sinkhorn, RSD, Geodesic)


def measured(distance: Distance, x: Tensor, y: Tensor, step: int, name: str) -> Tensor:
    """The distance between two batches. `name` says what they are, such as "features"."""
    device = x.device
    if type(distance) in ITERATIVE and not x.is_cpu:
        x, y = torch.cat([x, y]).cpu().split([len(x), len(y)])
    try:
        with as_user_error(f"The {name} do not suit this distance"):
            return distance(x, y).to(device)
    except UserError:
        require_finite(step, **{name: torch.cat([x, y])})
        raise
