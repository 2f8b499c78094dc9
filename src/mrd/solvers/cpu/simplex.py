"""Optimal transport by POT's network simplex, for costs that span any number of digits.

The simplex resolves about 1e-15 of the largest cost. Where the optimum is far below that cost, the
longest distances are cut short and the problem is solved again. Cutting only lowers costs, so a
plan that uses no cut distance is optimal for the true ones too.
"""

import inspect
from typing import NamedTuple

import numpy as np
from ot.lp.emd_wrap import emd_c

OPTIMAL = 1
CRUMB = 1e-15
# As shares of the largest cost: an optimum that is worth solving again, and one that cannot stand.
SMALL_OPTIMUM, UNRESOLVED_OPTIMUM = 1e-6, 1e-10
HEADROOM = 1e4  # the largest cost after a cut, over the best total so far
MOST_CUTS = 200
# POT requires this argument, and has announced that it will remove it.
ONE_THREAD = {"numThreads": 1} if "numThreads" in inspect.signature(emd_c).parameters else {}


class Plans(NamedTuple):
    plans: np.ndarray  # (batch, n, m)
    row_potentials: np.ndarray
    column_potentials: np.ndarray
    units: np.ndarray  # (batch,): the costs are min(distance / unit, 1)ᵖ
    optima: np.ndarray  # in those costs
    converged: np.ndarray


def solve(
    distances: np.ndarray, rows: np.ndarray, columns: np.ndarray, p: float, max_iterations: int
) -> Plans:
    units = distances.max((1, 2))
    units[units == 0] = 1
    best = _in_units(distances, rows, columns, p, units, max_iterations)
    active = np.flatnonzero(best.optima < SMALL_OPTIMUM)
    for cuts in range(MOST_CUTS + 1 if len(active) else 0):
        plans = best.plans[active]
        used = distances[active] * (plans > 0)
        # In units of the longest distance in use, the total cannot underflow.
        longest = used.max((1, 2)).clip(np.finfo(float).tiny)
        total = np.einsum("bij,bij->b", plans, (used / longest[:, None, None]) ** p)
        optimum = total * (longest / best.units[active]) ** p
        again = (total > 0) & (optimum < SMALL_OPTIMUM) & best.converged[active]
        if not again.any():
            break
        units = (longest * (HEADROOM * total) ** (1 / p))[again]
        active, optimum = active[again], optimum[again]
        cut = _in_units(distances[active], rows[active], columns[active], p, units, max_iterations)
        too_long = (cut.plans > 0) & (distances[active] > units[:, None, None])
        sound = ~too_long.any((1, 2)) & cut.converged & (cuts < MOST_CUTS)
        best.converged[active[~sound & (optimum < UNRESOLVED_OPTIMUM)]] = False
        active = active[sound]
        for whole, part in zip(best, cut, strict=True):
            whole[active] = part[sound]
    return best


def _in_units(
    distances: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    p: float,
    units: np.ndarray,
    max_iterations: int,
) -> Plans:
    costs = np.minimum(distances / units[:, None, None], 1, order="C") ** p
    plans, first, second = np.empty(costs.shape), np.empty(rows.shape), np.empty(columns.shape)
    optima, status = np.empty(len(costs)), np.empty(len(costs), int)
    for k, problem in enumerate(zip(rows, columns, costs, strict=True)):
        # On small sets, most of the time in `ot.emd` goes to the Python around this call.
        solution = emd_c(*problem, max_iterations, **ONE_THREAD)
        plans[k], optima[k], first[k], second[k], status[k] = solution
    # Rounding leaves crumbs of flow, which a root would magnify.
    plans[plans < CRUMB * sum(costs.shape[1:]) * plans.max((1, 2), keepdims=True)] = 0
    return Plans(plans, first, second, units, optima, status == OPTIMAL)
