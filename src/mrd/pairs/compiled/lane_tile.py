"""The compiled loop over a tile: each row set against column sets, WIDTH at a time."""

import hashlib
import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mrd._core.bandwidths import ROUNDS, WILD
from mrd._core.compiling import compiled_once
from mrd.pairs.compiled.lane_algebra import STEP
from mrd.pairs.compiled.lane_regression import (
    frobenius_penalty,
    plug_in_gain,
    ridge_gain,
    spectral_penalty,
)
from mrd.pairs.compiled.lanes import (
    WIDTH,
    LaneArray,
    Lanes,
    any_lane,
    as_lanes,
    compiled,
    exp,
    inlined,
    maximum,
    minimum,
    spread,
    sqrt,
    where,
)
from mrd.solvers.problem import GRAM_RESOLUTION

SEARCH, TIGHTENED, SIMPLIFIED, PLUG_IN, BIASED_MMD, UNBIASED_MMD = range(6)
POLYNOMIAL, FIXED_WIDTH, MEAN_WIDTH, TRIMMED_WIDTH, POOLED_WIDTH = range(5)
WEIGHT, FACTOR = range(2)
FEWEST_PAIRS = 1e-6  # as a share of all. With fewer distinct pairs, the plain path decides.


class Recipe(NamedTuple):
    """A distance as plain numbers, so that one compilation serves them all."""

    method: int
    kernel: int
    variances: np.ndarray
    width: float = 1.0  # σ, or the factor on a rule's result
    degree: int = 1
    offset: float = 0.0
    penalty: float = 0.0
    weights: tuple[float, float] = (0.5, 0.5)
    as_shares: bool = False  # Whether each set's weights are scaled to sum to 1.
    per_point: bool = False  # Whether each residual is divided by its set's weight.
    squared: bool = False


class Side(NamedTuple):
    """Sets in groups of WIDTH. `words` index the table; `own` is each set's table with itself."""

    sizes: np.ndarray  # (groups, WIDTH) float
    words: np.ndarray  # (groups, longest, WIDTH)
    own: np.ndarray  # (groups, longest, longest, WIDTH)
    # (groups, 2, longest, WIDTH): each point's weight, 0 for padding, then its feature's factor.
    weights: np.ndarray


@inlined
def _kernel(recipe: Recipe, entry: Lanes, rate: Lanes) -> Lanes:
    """From a table entry: an inner product for a polynomial kernel, else a distance."""
    if recipe.kernel == POLYNOMIAL:
        value = base = entry + recipe.offset
        for _ in range(recipe.degree - 1):
            value *= base
        return value
    value, exponent = spread(0.0), entry * entry * rate
    for variance in recipe.variances:
        value += exp(exponent * (1 / variance))
    return value


@inlined
def _mass(weights: LaneArray, n: int) -> Lanes:
    total = spread(0.0)
    for i in range(n):
        total += weights[WEIGHT, i]
    return total


@inlined
def _omitted(weights: LaneArray, n: int) -> Lanes:
    """The pairs that an unbiased estimate leaves out, as in `geometry.self_pairs`."""
    total = spread(0.0)
    for i in range(n):
        weight = weights[WEIGHT, i]
        total += minimum(weight, weight * weight)
    return total


@compiled
def _trimmed_mean(
    cross: LaneArray, a: LaneArray, b: LaneArray, n: int, m: int, longest: Lanes
) -> Lanes:
    """As in `bandwidths.mean_distance`."""
    limit = mean = spread(math.inf)
    for _ in range(1 + ROUNDS):
        total = roots = count = apart = spread(0.0)
        for i in range(n):
            for j in range(m):
                weight = where(cross[i, j] > limit, 0.0, a[WEIGHT, i] * b[WEIGHT, j])
                total, roots = total + weight * cross[i, j], roots + weight * sqrt(cross[i, j])
                count, apart = count + weight, apart + where(cross[i, j] > 0.0, weight, 0.0)
        limit, mean = WILD * roots * roots / (apart * apart), total / count
        if not any_lane(longest > limit):
            break
    return mean


@compiled
def _rate(
    recipe: Recipe,
    x_own: LaneArray,
    y_own: LaneArray,
    cross: LaneArray,
    a: LaneArray,
    b: LaneArray,
    n: int,
    m: int,
) -> Lanes:
    """−1/(2σ²), or NaN where the rule does not apply."""
    width, valid = spread(1.0), spread(1.0)
    if recipe.kernel in (MEAN_WIDTH, TRIMMED_WIDTH, POOLED_WIDTH):
        total = longest = spread(0.0)
        for j in range(m):
            column = spread(0.0)
            for i in range(n):
                entry = cross[i, j] * cross[i, j] if recipe.kernel == POOLED_WIDTH else cross[i, j]
                column, longest = column + a[WEIGHT, i] * entry, maximum(entry, longest)
            total += b[WEIGHT, j] * column
        if recipe.kernel != POOLED_WIDTH:
            width = total / (_mass(a, n) * _mass(b, m))
            # The typical distance is at least width² / longest, which mostly saves taking roots.
            if recipe.kernel == TRIMMED_WIDTH and any_lane(longest > math.sqrt(WILD) * width):
                width = _trimmed_mean(cross, a, b, n, m, longest)
        else:
            for own, weights, size in ((x_own, a, n), (y_own, b, m)):
                for i in range(size):
                    for j in range(i):
                        total += weights[WEIGHT, i] * weights[WEIGHT, j] * own[i, j] * own[i, j]
            mass = _mass(a, n) + _mass(b, m)
            pairs = mass * mass - _omitted(a, n) - _omitted(b, m)
            width, valid = sqrt(total / pairs), pairs - FEWEST_PAIRS * mass * mass
    width = where(width > 0.0, width, 1.0) * recipe.width
    return where(valid > 0.0, -0.5 / (width * width), math.nan)


@compiled
def _own_gram(
    recipe: Recipe, own: LaneArray, rate: Lanes, weights: LaneArray, m: int, gram: LaneArray
) -> tuple[Lanes, Lanes]:
    """Fills `gram`, and returns Σ wᵢ k(xᵢ, xᵢ) and the sum of its entries.

    A lane with fewer than m points is padded with points orthogonal to everything.
    """
    trace = diagonal = others = spread(0.0)
    for i in range(m):
        factor = weights[FACTOR, i]
        for j in range(i):
            gram[i, j] = gram[j, i] = factor * weights[FACTOR, j] * _kernel(recipe, own[i, j], rate)
            others += gram[i, j]
        entry = _kernel(recipe, own[i, i], rate)
        gram[i, i] = where(factor > 0.0, factor * factor * entry, gram[0, 0])
        diagonal += factor * factor * entry
        trace += weights[WEIGHT, i] * entry
    return trace, diagonal + 2.0 * others


@compiled
def _cross_gram(
    recipe: Recipe,
    rate: Lanes,
    a: LaneArray,
    b: LaneArray,
    n: int,
    m: int,
    xy: LaneArray,
    yx: LaneArray,
) -> Lanes:
    """Turns the entries of `xy` into kernel values, mirrors them in `yx` and returns their sum."""
    total = spread(0.0)
    for i in range(n):
        for j in range(m):
            xy[i, j] = yx[j, i] = a[FACTOR, i] * b[FACTOR, j] * _kernel(recipe, xy[i, j], rate)
            total += xy[i, j]
    for matrix, rows, columns in ((xy, n, m), (yx, m, n)):
        for i in range(rows):
            for j in range(columns, columns + -columns % STEP):
                matrix[i, j] = spread(0.0)
    return total


@compiled
def _gain(
    recipe: Recipe,
    gram: LaneArray,
    cross: LaneArray,
    weights: LaneArray,
    m: int,
    n: int,
    work: LaneArray,
) -> Lanes:
    """How far one direction's cost lies below the trace. `weights` are those of `gram`'s set."""
    if recipe.method == PLUG_IN:
        return plug_in_gain(gram, cross, weights[WEIGHT], m, n, spread(recipe.penalty), work)
    if recipe.method == SEARCH:
        penalty = spectral_penalty(gram, cross, m, n, work)
    elif recipe.method == TIGHTENED:
        penalty = frobenius_penalty(gram, cross, m, n, work)
    else:
        penalty = spread(recipe.penalty)
    return ridge_gain(gram, cross, m, n, penalty, work)


@compiled
def _distance(
    recipe: Recipe,
    x_own: LaneArray,
    y_own: LaneArray,
    a: LaneArray,
    b: LaneArray,
    n: int,
    m: int,
    space: LaneArray,
) -> Lanes:
    """space[0] holds the table entries between x and y, and a and b are their `Side.weights`."""
    xy, yx, xx, yy, work = space[0], space[1], space[2], space[3], space[4:]
    rate = _rate(recipe, x_own, y_own, xy, a, b, n, m)
    x_trace, x_total = _own_gram(recipe, x_own, rate, a, n, xx)
    y_trace, y_total = _own_gram(recipe, y_own, rate, b, m, yy)
    between = _cross_gram(recipe, rate, a, b, n, m, xy, yx)
    x_mass, y_mass = _mass(a, n), _mass(b, m)
    if recipe.method == BIASED_MMD:
        whole = 0.5 * (x_total / (x_mass * x_mass) + y_total / (y_mass * y_mass))
        square = maximum(2.0 * (whole - between / (x_mass * y_mass)), 0.0)
    elif recipe.method == UNBIASED_MMD:
        x_omitted, y_omitted = _omitted(a, n), _omitted(b, m)
        x_pairs, y_pairs = x_mass * x_mass - x_omitted, y_mass * y_mass - y_omitted
        whole = 0.5 * (
            (x_total - x_trace * x_omitted / x_mass) / x_pairs
            + (y_total - y_trace * y_omitted / y_mass) / y_pairs
        )
        least = minimum(x_pairs / (x_mass * x_mass), y_pairs / (y_mass * y_mass))
        rate = where(least > FEWEST_PAIRS, rate, math.nan)
        square = 2.0 * (whole - between / (x_mass * y_mass))
    else:
        first, second = spread(recipe.weights[0]), spread(recipe.weights[1])
        if recipe.per_point:
            first, second = first / x_mass, second / y_mass
        if recipe.as_shares:
            x_trace, y_trace = x_trace / x_mass, y_trace / y_mass
        whole = first * x_trace + second * y_trace
        square = (
            whole
            - first * _gain(recipe, yy, yx, b, m, n, work)
            - second * _gain(recipe, xx, xy, a, n, m, work)
        )
        if recipe.method == PLUG_IN:  # Near 0, the plain path decides what is rounding.
            rate = where(square > 1e-7 * whole, rate, math.nan)
    whole = maximum(whole, 0.0 - whole)
    value = square if recipe.squared else where(GRAM_RESOLUTION * whole > square, 0.0, sqrt(square))
    if recipe.kernel == POLYNOMIAL:
        # Inner products cancel far from the origin, where the plain path has better means.
        value = where(maximum(square, 0.0 - square) > 1e-7 * whole, value, math.nan)
    return where(rate > -math.inf, value, math.nan)


def _compile(fingerprint: str) -> Callable[..., None]:
    # Numba's cache notices changes to this file and to captured values, but not to the files that
    # the loop calls into. Capturing their hash covers those.
    @compiled_once
    def fill(
        recipe: Recipe,
        table: np.ndarray,
        rows: Side,
        columns: Side,
        upper: bool,
        scratch: np.ndarray,
        out: np.ndarray,
    ) -> None:
        assert len(fingerprint) > 0
        space, results = as_lanes(scratch), as_lanes(out)
        y_own, y_weights = as_lanes(columns.own), as_lanes(columns.weights)
        x_own, x_weights = space[-1], space[-2]
        for row in range(len(out)):
            home, lane = divmod(row, WIDTH)
            n = int(rows.sizes[home, lane])
            for i in range(n):
                for kind in (WEIGHT, FACTOR):
                    x_weights[kind, i] = spread(rows.weights[home, kind, i, lane])
                for j in range(i + 1):
                    x_own[i, j] = spread(rows.own[home, i, j, lane])
            for group in range(home if upper else 0, len(y_own)):
                m = int(columns.sizes[group, WIDTH - 1])
                for i in range(n):
                    source, target, words = (
                        table[rows.words[home, i, lane]],
                        scratch[0, i],
                        columns.words[group],
                    )
                    for j in range(m):
                        for k in range(WIDTH):
                            target[j, k] = source[words[j, k]]
                results[row, group] = _distance(
                    recipe, x_own, y_own[group], x_weights, y_weights[group], n, m, space
                )

    return fill


_SOURCES = sorted(Path(__file__).parent.glob("lane*.py"))
fill = _compile(hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest())
