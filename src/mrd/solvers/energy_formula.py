"""`EnergyMRD` in plain PyTorch, with no branch on values. docs/theory.md derives it.

A and C hold half the distances from a set's m points to themselves and to the other set's, in the
target's unit. With M = ρmI − A, the inverse of [[M, 1], [1ᵀ, 0]] has P as its first block, and
turns [−C; 1] into the weights W with which the set reconstructs each of the other's points.

A GPU's time goes to launching operations, so both directions are one batch: x's, and then y's.
"""

import torch
from torch import Tensor
from torch.nn.functional import pad

from mrd._core import geometry
from mrd._core.autograd import root
from mrd._core.bandwidths import typical_distances
from mrd._core.inputs import Masses
from mrd.solvers.debiased import Sample, matched_penalty, samples

ENERGY_WEIGHT = 0.4
# Only the energy term moves points from one mode of the target to another, so it weighs more where
# the modes lie far apart. For one round cloud, the mean distance between the target's points is
# below `COMPACT` times their geometric mean. The weight grows with the square of any excess, up to
# `MOST_STRETCH` squared.
COMPACT, MOST_STRETCH = 1.5, 2
TYPICAL_COST = 0.4  # The usual cost of reconstructing a point, which `matched_penalty` needs.
# An outlier is reconstructed as badly from its own set as from the other. Those two costs would
# cancel, and leave it no gradient. So the first is capped at 1, and a cost above `ISOLATED` times
# the mean is penalised. With fewer than `ENOUGH` points all lie far apart, and the cap is higher.
ENOUGH, ISOLATED = 32, 1.5


def between(
    x: Tensor, y: Tensor, masses: Masses | None, penalty: float, pull: float, logarithmic: bool
) -> Tensor:
    batch, size = len(x), max(x.shape[1], y.shape[1])
    # The smaller set is filled up with copies of its last point, which weigh nothing.
    points = torch.cat([pad(side.mT, (0, size - side.shape[1]), "replicate").mT for side in (x, y)])
    parts = zip(*samples(x, y, masses, unbiased=True), strict=True)
    sample = Sample(
        *(torch.cat([pad(side, (0, size - side.shape[1])) for side in two]) for two in parts)
    )
    origin, count = geometry.inner_point(points, sample.shares), sample.observations()[:, None]
    points = torch.cat([points, points.roll(batch, 0)], 1) - origin
    (points,), extent = geometry.in_unit_range(points)
    table = geometry.near_origin(points[:, :size], points)
    of_target = table[batch:, :, :size], sample.shares[batch:], count[batch:]
    unit, mean = typical_distances(*of_target, 1 / extent[batch:])
    stretch = (mean / (COMPACT * unit)).clamp(1, 1 if logarithmic else MOST_STRETCH)
    table = table / torch.cat([unit * (extent[batch:] / extent[:batch]), unit])
    own, cross = ((table.log1p() if logarithmic else table) / 2).chunk(2, 2)

    fewer = count.minimum(count.roll(batch, 0))
    rho = matched_penalty(penalty, count, fewer, TYPICAL_COST)
    own_costs, other_costs = _costs(own, cross, sample, rho)
    # The regularisation adds a constant to every cost, which is removed before they are capped.
    distinct, other_shares = 1 - 1 / count, sample.shares.roll(batch, 0)
    own_costs, other_costs = own_costs - (floor := rho / distinct), other_costs - floor
    own_cost = sample.mean(own_costs.minimum((ENOUGH / fewer).square().clamp_min(1)))
    strays = sample.mean((own_costs - ISOLATED * own_cost[:, None]).relu())[:batch]
    within = sample.mean((sample.shares[:, None] @ own)[:, 0] / distinct)
    energy = (other_shares * (sample.shares[:, None] @ cross)[:, 0]).sum(1) - within
    weight = (4 * ENERGY_WEIGHT * stretch.square()).flatten().repeat(2)
    each = (other_shares * other_costs).sum(1) - own_cost + weight * energy
    return (each.view(2, -1).sum(0) + pull * strays) / 2


def _costs(own: Tensor, cross: Tensor, sample: Sample, rho: Tensor) -> tuple[Tensor, Tensor]:
    """Of the set's own points and of the other's, with each observation left out in turn."""
    (shares, left_out), roots = sample, root(sample.shares)[..., None]
    system = torch.cat([rho.expand_as(shares).diag_embed() - roots * roots.mT * own, roots], 2)
    system = torch.cat([system, pad(roots.mT, (0, 1))], 1)
    # The weights sum to 1, so a column's least entry can be set aside, which saves its digits.
    nearest = cross.detach().amin(1, keepdim=True)
    right = pad(roots * (nearest - cross), (0, 0, 0, 1), value=1)
    # Solving is steadier than multiplying by the inverse, of which only the diagonal is needed.
    sides = torch.cat([right, pad(torch.ones_like(shares).diag_embed(), (0, 0, 0, 1))], 2)
    weights, inverse = torch.linalg.solve_ex(system, sides).result.chunk(2, 2)
    kept = rho * inverse.diagonal(dim1=1, dim2=2)
    # Leaving an observation out is a change of rank one, and this is its denominator.
    rest = (1 - left_out).addcmul(left_out, kept)
    lost = (rho * shares * left_out / rest)[:, None] @ weights[:, :-1].square()
    own_costs = rho * (1 - kept) / (rest * shares.where(shares > 0, 1.0))
    return own_costs, (2 * nearest + lost)[:, 0] - (right * weights).sum(1)
