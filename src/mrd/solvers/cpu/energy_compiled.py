"""`formula.between` for sets without weights on the CPU, with its gradient worked out by hand.

In the symbols of `formula`, the derivatives follow from dP = −P·dM·P and dW = −P(dC + dM·W).
The loops run over slices from 0, since Numba vectorises no index that could be negative.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import repeat
from typing import Any

import numpy as np
from numpy import ndarray

from mrd._core.compiling import compiled_once

compiled = partial(compiled_once, fastmath={"reassoc", "contract", "arcp", "nsz"})
# Below this share of two points' squared lengths, a matrix product has lost their distance.
CLOSE = 1e-3
WORST_ERROR = 1e-3  # of an inverse, as its condition times the rounding
FEWEST_POINTS_FOR_A_THREAD, FEWEST_FOR_HALVES, WORST_CONDITION_BY_HALVES = 300, 60, 200


def over_blocks(points: ndarray, blocks: ndarray, threads: int, *others: Any) -> tuple:
    """The mean over the blocks for each pair of a batch, and its gradient in the points.

    Each row of `blocks` lists n of the output's points, followed by some of the target's.
    """
    summed = partial(_summed, 1 / len(blocks), *others)
    threads = min(threads, len(points) * blocks.size // FEWEST_POINTS_FOR_A_THREAD)
    if threads < 2:
        return summed(points, blocks)
    with ThreadPoolExecutor(threads) as pool:
        if len(points) >= threads:
            parts = pool.map(summed, np.array_split(points, threads), repeat(blocks))
            return tuple(map(np.concatenate, zip(*parts, strict=True)))
        parts = pool.map(summed, repeat(points), np.array_split(blocks, threads))
        return tuple(map(sum, zip(*parts, strict=True)))


@compiled
def _summed(
    share: float, n: int, settings: tuple, differentiate: bool, points: ndarray, blocks: ndarray
) -> tuple[ndarray, ndarray]:
    values, gradients = np.zeros(len(points), points.dtype), np.zeros_like(points)
    for item in range(len(points)):
        for rows in blocks:
            distances, centred, extent = _distances(points[item], rows, n)
            value, laplacian = _of_block(distances, n, extent, settings, differentiate)
            values[item] += share * value
            if differentiate:
                gradient, factor = laplacian @ centred, points.dtype.type(share / extent)
                for i, row in enumerate(rows):
                    for k in range(points.shape[2]):
                        gradients[item, row, k] += factor * gradient[i, k]
    return values, gradients


@compiled
def _distances(points: ndarray, rows: ndarray, n: int) -> tuple[ndarray, ndarray, float]:
    """The distances and the centred points, both divided by the third result to stay in range."""
    real, dim = points.dtype.type, points.shape[1]
    centred, norms = np.empty((len(rows), dim), real), np.zeros(len(rows), real)
    # A median of medians of the target's last nine points is an origin that outliers cannot move.
    nine = points[rows[-1 - np.arange(9) % (len(rows) - n)]]
    origin, extents = _median_of_thirds(_median_of_thirds(nine))[0], np.zeros(dim, real)
    for row in rows:
        for k in range(dim):
            extents[k] = max(extents[k], abs(points[row, k] - origin[k]))
    extent = max(extents) or real(1)
    for i, row in enumerate(rows):
        square = real(0)
        for k in range(dim):
            centred[i, k] = (points[row, k] - origin[k]) / extent
            square += centred[i, k] * centred[i, k]
        norms[i] = square
    table, rounding = centred @ centred.T, 16 * np.finfo(real).eps
    for i, row in enumerate(rows):
        line, doubtful, norm = table[i], 0, norms[i]
        for j in range(len(line)):
            square = norm + norms[j] - real(2) * line[j]
            is_close = square <= real(CLOSE) * (norm + norms[j])
            line[j], doubtful = real(0) if is_close else np.sqrt(square), doubtful + is_close
        for j in range(i if doubtful > 1 else 0):
            if line[j] == 0:
                square = real(0)
                for k in range(dim):
                    square += ((points[row, k] - points[rows[j], k]) / extent) ** 2
                line[j] = table[j, i] = np.sqrt(square) if square > rounding**2 * norm else 0
    return table, centred, extent


@compiled
def _median_of_thirds(rows: ndarray) -> ndarray:
    a, b, c = rows[::3], rows[1::3], rows[2::3]
    return np.minimum(np.maximum(a, np.minimum(b, c)), np.maximum(b, c))


@compiled
def _of_block(
    distances: ndarray, n: int, extent: float, settings: tuple, differentiate: bool
) -> tuple[float, ndarray]:
    """The value, and the matrix that turns the centred points into their gradient."""
    x_penalty, y_penalty, pull, weight, compact, most_stretch = settings[:6]
    enough, isolated, negligible, sway = settings[6:]
    real, slopes, m = distances.dtype.type, np.zeros_like(distances), len(distances) - n
    ceiling, reach = max(enough / min(n, m), 1) ** 2, min(sway ** (m / 2), 1 / negligible)
    least = negligible * _means(distances, n, 0.0, np.inf)[0]
    most = reach * _means(distances, n, least, np.inf)[0]
    unit, mean, pairs = _means(distances, n, least, most)
    stretch = min(max(mean / (compact * unit), 1), most_stretch)
    half, weight = real(0.5 / unit if pairs else 0.5 * extent), weight * stretch**2
    value = energy = 0.0
    for first, end, other in (0, n, n), (n, len(slopes), 0):
        rows, out = distances[first:end], slopes[first : end if differentiate else first]
        terms = (y_penalty, 0.0) if first else (x_penalty, pull)
        parts = _direction(rows, first, other, half, (*terms, weight, ceiling, isolated), out)
        value, energy = value + parts[0] + parts[1], energy + parts[1]
    if not differentiate:
        return value, slopes
    # Each of the target's own distances also moves the unit, and with it all the others. With the
    # mean, it moves the energy's weight too.
    in_mean = real(4 * energy * unit / (mean * pairs) if 1 < stretch < most_stretch else 0)
    in_unit = real(slopes.ravel() @ distances.ravel() / max(pairs, 1) + in_mean * mean)
    laplacian = np.empty_like(slopes)
    for start in range(0, len(slopes), 8):  # In strips, the transposing stays in the cache.
        for j in range(len(slopes)):
            for i in range(start, min(start + 8, len(slopes))):
                laplacian[np.uint64(i), j] = slopes[j, np.uint64(i)]
    for i, line in enumerate(laplacian):
        own, lengths, total = line[n:], distances[i, n:], real(0)
        for j in range(len(own) if i >= n else 0):
            own[j] += in_mean - in_unit / lengths[j] if least < lengths[j] < most else real(0)
        for j in range(len(line)):
            slope = half * (line[j] + slopes[i, j]) / distances[i, j]
            line[j] = -slope if distances[i, j] > 0 else real(0)
            total += line[j]
        line[i] = -total
    return value, laplacian


@compiled
def _means(distances: ndarray, n: int, least: float, most: float) -> tuple[float, float, int]:
    """The geometric and the plain mean of the target's distances in that range, and their count."""
    logarithm, product, total, count = 0.0, 1.0, 0.0, 0  # A product saves most logarithms.
    for i in range(n, len(distances)):
        for length in distances[i, n:i]:
            if least < length < most:
                product, total, count = product * length, total + length, count + 1
                if not 1e-140 < product < 1e140:
                    logarithm, product = logarithm + np.log(product), 1.0
    return np.exp((logarithm + np.log(product)) / max(count, 1)), total / max(count, 1), count


@compiled
def _direction(
    rows: ndarray, first: int, other: int, half: float, settings: tuple, out: ndarray
) -> tuple[float, float]:
    """One set's shares of D and of the weighted E. Their derivatives in A and C go to `out`.

    `rows` has the distances from that set to itself at column `first`, and to the other at `other`.
    If `out` has no rows, there are no derivatives.
    """
    penalty, pull, energy, ceiling, isolated = settings
    real, m, n = rows.dtype.type, len(rows), rows.shape[1] - len(rows)
    system, cross = np.ones((m + 1, m + 1), real), np.empty((m, n), real)
    nearest, own_total, cross_total = rows[0, other : other + n].copy(), real(0), 0.0
    for j in range(m):
        line, own, away = system[j + 1, 1:], rows[j, first:], rows[j, other:]
        for i in range(m):
            line[i] = -half * own[i]
            own_total += own[i]
        for i in range(n):
            nearest[i] = min(nearest[i], away[i])
        line[j], system[0, 0] = penalty, 0
    for j in range(m):
        away, total = rows[j, other:], real(0)
        for i in range(n):
            cross[j, i] = half * (away[i] - nearest[i])
            total += cross[j, i]
        cross_total += total
    is_tame = half * own_total < WORST_CONDITION_BY_HALVES * m * penalty
    whole = _by_halves(system) if is_tame and m >= FEWEST_FOR_HALVES else np.linalg.inv(system).T
    inverse, in_own, in_cross = _part(whole, 1, m + 1, 1, m + 1), 2 / (m * (m - 1)), 2 / (m * n)
    if half * own_total / m * np.diag(inverse).max() > WORST_ERROR / np.finfo(real).eps:
        raise np.linalg.LinAlgError("the inverse has lost too many digits")
    weights, own_costs, squares = inverse @ cross, np.empty(m, real), np.empty(m, real)
    shifts, own_cost, strays = 2 * half * nearest.sum() / n, 0.0, 0
    value = (shifts - whole[0, 0] - penalty / (m - 1)) / 2
    for j in range(m):
        start, pivot, cost, square = whole[j + 1, 0], 1 / inverse[j, j], real(0), real(0)
        for i in range(n):
            weights[j, i] = start - weights[j, i]
            cost += (weights[j, i] + start) * cross[j, i]
            square += weights[j, i] * weights[j, i]
            cross[j, i] = weights[j, i] * real(pivot / m)
        value += (cost + square * pivot / m) / (2 * n)
        own_costs[j], squares[j] = pivot - penalty * m / (m - 1), square / n
        own_cost += min(own_costs[j], ceiling) / m
    for cost in own_costs:
        strays += cost > isolated * own_cost
        value += (pull * max(cost - isolated * own_cost, 0) - own_cost) / (2 * m)
    if len(out):
        pulled, scaled = inverse @ cross, np.empty_like(inverse)
        for j in range(m):
            line = out[j, other:]
            for i in range(n):
                line[i] = (weights[j, i] - pulled[j, i]) * real(1 / n) + real(energy * in_cross)
                pulled[j, i] = (real(0.5) * weights[j, i] - pulled[j, i]) * real(1 / n)
            slope = squares[j] + pull * (own_costs[j] > isolated * own_cost)
            slope -= (own_costs[j] < ceiling) * (1 + pull * isolated * strays / m)
            for i in range(m):
                scaled[j, i] = real(slope / (2 * m * inverse[j, j] ** 2)) * inverse[j, i]
        by_weights, by_pivots = pulled @ weights.T, inverse @ scaled
        for j in range(m):
            line = out[j, first:]
            for i in range(m):
                line[i] = real(-energy * in_own) - by_weights[j, i] - by_pivots[j, i]
    return value, energy * (shifts + in_cross * cross_total - in_own * half * own_total)


@compiled
def _by_halves(matrix: ndarray) -> ndarray:
    """A symmetric matrix's inverse, in half the time. Its error follows the squared condition."""
    size, cut = len(matrix), len(matrix) // 2 + 1
    first, side = np.linalg.inv(_part(matrix, 0, cut, 0, cut)), _part(matrix, 0, cut, cut, size)
    solved = first @ side
    second = np.linalg.inv(_part(matrix, cut, size, cut, size) - side.T @ solved)
    corner = solved @ second
    top, whole = corner @ solved.T, np.empty_like(matrix)
    for i in range(size):
        for j in range(cut):
            whole[i, j] = first[j, i] + top[i, j] if i < cut else -corner[j, i - cut]
        for j in range(size - cut):
            whole[i, cut:][j] = -corner[i, j] if i < cut else second[j, i - cut]
    return whole


@compiled
def _part(matrix: ndarray, top: int, bottom: int, left: int, right: int) -> ndarray:
    """A copy of a block, several times as quick as Numba's own."""
    part = np.empty((bottom - top, right - left), matrix.dtype)
    for i in range(len(part)):
        line = matrix[top + i, left:]
        for j in range(right - left):
            part[i, j] = line[j]
    return part
