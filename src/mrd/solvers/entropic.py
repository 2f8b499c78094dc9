"""Entropic transport with costs in units of the regulariser.

POT's log-domain Sinkhorn iterations give the start and Newton's method on the dual finishes. Alone,
Sinkhorn's iterations need tens of thousands of rounds where two sets share a point.
"""

import math
from typing import NamedTuple

import torch
from ot.batch import bregman_log_projection_batch
from torch import Tensor

LONGEST_STEP = 4.0


class Transport(NamedTuple):
    costs: Tensor  # (batch, n, m)
    rows: Tensor  # (batch, n): the plan's row sums, which sum to 1
    columns: Tensor  # (batch, m)

    def blunted(self, factor: float) -> "Transport":
        return self._replace(costs=self.costs / factor)


class Optimum(NamedTuple):
    value: Tensor  # the minimum of ⟨P, costs⟩ + KL(P, rows ⊗ columns)
    plan: Tensor  # P
    converged: Tensor
    potential: Tensor  # each column of P is in proportion to exp(potential − costs)


def solve(problem: Transport, tolerance: float, max_iterations: int) -> Optimum:
    costs, rows, columns = problem
    if not (rows.all() and columns.all()):
        return _without_empty_points(problem, tolerance, max_iterations)
    if costs.shape[1] > costs.shape[2]:
        turned = solve(Transport(costs.mT, columns, rows), tolerance, max_iterations)
        potential = rows.log() - (turned.potential[:, None] - costs).logsumexp(2)
        return turned._replace(plan=turned.plan.mT, potential=potential)
    # Very sharp problems are approached through blunter ones, whose potentials carry over.
    typical = float(costs.mean((1, 2)).max())
    stages = math.ceil(math.log(max(1.0, typical / 25), 4))
    rounds = max(3, math.isqrt(costs.shape[1]))
    start = bregman_log_projection_batch(costs / -(4**stages), rows, columns, max_iter=rounds)
    potential = start["potentials"][0]
    for stage in range(stages, 0, -1):
        _newton(problem.blunted(4**stage), potential, 1e-3, max_iterations)
        potential = 4 * potential - 3 * rows.log()
    converged = _newton(problem, potential, tolerance, max_iterations)
    return Optimum(*_dual(problem, potential), converged, potential)


def slopes_in_margins(problem: Transport, potential: Tensor) -> tuple[Tensor, Tensor]:
    """The optimum's derivatives in the row sums and the column sums, each up to a constant."""
    costs, _, columns = problem
    second = -(potential[..., None] - costs).logsumexp(1)
    # Found again from the columns, since a light row's own potential may not have settled.
    return -((second + columns.log())[:, None] - costs).logsumexp(2), second


def _without_empty_points(problem: Transport, tolerance: float, max_iterations: int) -> Optimum:
    plans, potentials = torch.zeros_like(problem.costs), torch.full_like(problem.rows, -torch.inf)
    optima = []
    for k, (costs, rows, columns) in enumerate(zip(*problem, strict=True)):
        i, j = rows.nonzero(), columns.nonzero().T
        part = Transport(costs[i, j][None], rows[i.T], columns[j])
        optima.append(optimum := solve(part, tolerance, max_iterations))
        plans[k, i, j], potentials[k, i.T] = optimum.plan[0], optimum.potential
    values, _, converged, _ = zip(*optima, strict=True)
    return Optimum(torch.cat(values), plans, torch.cat(converged), potentials)


def _dual(problem: Transport, potential: Tensor) -> tuple[Tensor, Tensor]:
    """The dual value and the plan, with the column potential that makes the column sums exact."""
    costs, rows, columns = problem
    logits = potential[..., None] - costs
    peak = logits.amax(1, keepdim=True)
    weights = logits.sub_(peak).exp_()
    totals = weights.sum(1, keepdim=True)
    of_columns = (columns * (totals.log() + peak)[:, 0]).sum(1)
    value = (rows * (potential - rows.log())).sum(1) - of_columns
    return value, weights.mul_(columns[:, None] / totals)


def _newton(problem: Transport, potential: Tensor, tolerance: float, max_iterations: int) -> Tensor:
    """Improves `potential` in place, dropping each problem from the batch as it converges."""
    batch, device = len(potential), potential.device
    active = torch.arange(batch, device=device)
    value, plan = _dual(problem, potential)
    for iteration in range(max_iterations + 1):
        sums = plan.sum(2)
        error = (sums - problem.rows).abs().sum(1)
        keep = error > tolerance
        if not keep.all():
            problem = Transport(*(part[keep] for part in problem))
            active, value, plan, sums, error = (
                part[keep] for part in (active, value, plan, sums, error)
            )
        if len(active) == 0 or iteration == max_iterations:
            break
        damping = (0.1 * error[:, None] + 1e-12) * problem.rows
        given_column = plan / problem.columns[:, None]
        hessian = torch.baddbmm((sums + damping).diag_embed(), given_column, plan.mT, alpha=-1)
        step = torch.linalg.solve(hessian, problem.rows - sums)
        step *= (LONGEST_STEP / step.abs().amax(1, keepdim=True)).clamp_max(1)
        start, least = potential[active], value - 1e-13 * (1 + value.abs())
        for _ in range(20):
            trial = start + step
            value, plan = _dual(problem, trial)
            worse = value < least
            if not worse.any():
                break
            step[worse] /= 2
        potential[active] = trial
    return torch.ones(batch, dtype=torch.bool, device=device).index_fill_(0, active, False)
