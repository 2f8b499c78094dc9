"""All pairs of the BBC News abstracts, ground costs included, against a loop over POT's emd2."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

import numpy as np
import ot
from numba import njit
from threadpoolctl import threadpool_limits
from timing import medians, seconds, verdict

import mrd
from mrd.datasets import bbc, vectors
from mrd.pairs import blocks
from mrd.pairs.compiled import lanes
from mrd.tasks.clustering.encoders import frequent_words

# POT gets every eighth row of the triangle, and is charged by the pair.
POT_ROW_STEP = 8


@cache
def documents():
    """The distinct words' vectors, and each document's rows among them."""
    data = Path(os.environ.get("MRD_DATA", "data"))
    table = vectors.spacy(data).table
    texts = [frequent_words(text, table, 16) for text in bbc.news(data).texts]
    vocabulary = {word: row for row, word in enumerate(sorted(set().union(*texts)))}
    return table[list(vocabulary)].astype(np.float64), [
        np.array([vocabulary[word] for word in text]) for text in texts
    ]


def pot_rows(rows):
    """One BLAS call a row gives its costs to every distinct word. Returns the pairs done."""
    points, members = documents()
    norms = (points**2).sum(1)
    uniform = {n: np.full(n, 1 / n) for n in range(1, 17)}
    done = 0
    with threadpool_limits(1):
        for row in rows:
            own = members[row]
            costs = np.sqrt((norms[own, None] + norms - 2 * points[own] @ points.T).clip(min=0))
            for other in members[row:]:
                matrix = costs.take(other, axis=1)
                ot.emd2(
                    uniform[len(own)],
                    uniform[len(other)],
                    matrix,
                    check_marginals=False,
                    center_dual=False,
                )
                done += 1
    return done


def pot_time_per_pair(workers):
    """Processes, because a loop over emd2 holds the interpreter's lock and threads gain nothing."""
    rows = range(0, len(documents()[1]), POT_ROW_STEP)
    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork")) as pool:
        list(pool.map(pot_rows, [rows[-1:]] * workers))
        counts = []
        shares = [rows[worker::workers] for worker in range(workers)]
        return seconds(lambda: counts.extend(pool.map(pot_rows, shares))) / sum(counts)


@njit
def multiply_adds(buffer, rounds):
    """Twelve independent chains, enough to keep every vector unit busy."""
    cells = lanes.as_lanes(buffer)
    a, b, c, d, e, f = cells[0], cells[1], cells[2], cells[3], cells[4], cells[5]
    g, h, i, j, k, m = cells[6], cells[7], cells[8], cells[9], cells[10], cells[11]
    p = cells[12]
    for _ in range(rounds):
        a, b, c, d, e, f = a * p + p, b * p + p, c * p + p, d * p + p, e * p + p, f * p + p
        g, h, i, j, k, m = g * p + p, h * p + p, i * p + p, j * p + p, k * p + p, m * p + p
    cells[0] = a + b + c + d + e + f + g + h + i + j + k + m


def peak_flops():
    rounds = 10**8
    (time,) = medians([partial(multiply_adds, lanes.zeros(13), rounds)], 3)
    return rounds * 12 * lanes.WIDTH * 2 / time


def least_flops(sets):
    """A floor on the arithmetic: the search is charged one round, where it takes several."""
    sizes = np.array([len(points) for points in sets], dtype=float)
    n, m = sizes[:, None], sizes[None]
    exponentials = 30 * (n * m + n * (n + 1) / 2 + m * (m + 1) / 2)
    # Forming K² − CCᵀ, one test of λ, and the final factorisation and solve.
    direction = m**2 * (m + n) + m**3 / 3 + m**3 / 3 + 2 * m**2 * n
    parts = blocks.split(sets, [np.ones(len(points)) for points in sets])
    distinct = np.array([len(block.distinct) for block in parts], dtype=float)
    tables = 2 * sets[0].shape[1] * np.triu(np.outer(distinct, distinct)).sum()
    return np.triu(exponentials + direction + direction.T).sum() + tables


def time_per_pair(sets, distance):
    """On one thread and on two."""
    mrd.pairwise(sets[:2], distance)
    runs = [partial(mrd.pairwise, sets, distance, threads=k, progress=False) for k in (1, 2)]
    times = np.array([[seconds(run) for run in runs] for _ in range(3)])
    return np.median(times, axis=0) / (len(sets) * (len(sets) + 1) // 2)


def run():
    points, members = documents()
    sets = [points[rows] for rows in members]
    pairs = len(sets) * (len(sets) + 1) // 2
    pot = [pot_time_per_pair(workers) for workers in (1, 2)]
    ours = time_per_pair(sets, mrd.MRD(solver="search"))
    for cores, mine, theirs in zip((1, 2), ours, pot, strict=True):
        label = f"{cores} core(s), POT {theirs * 1e6:.1f} µs a pair over MRD {mine * 1e6:.2f} µs"
        verdict(label, theirs / mine, at_least=10)
    verdict("MRD from one core to two", ours[0] / ours[1], at_least=1.7)
    # At this penalty it clusters Table 1's corpora as well as the search does.
    quickest = time_per_pair(sets, mrd.SimplifiedMRD(penalty=0.003))
    for cores, time, theirs in zip((1, 2), quickest, pot, strict=True):
        label = f"{cores} core(s), POT over the simplified MRD's {time * 1e6:.2f} µs"
        verdict(label, theirs / time, at_least=30)
    rate, peak = least_flops(sets) / (ours[0] * pairs), peak_flops()
    print(f"  one core: {rate / peak:.0%} or more of a measured peak of {peak / 1e9:.1f} GFLOP/s")
    time = (
        seconds(partial(mrd.pairwise, sets, mrd.Wasserstein(), threads=2, progress=False)) / pairs
    )
    print(f"  2 cores, mrd.Wasserstein (POT's simplex without emd2): {time * 1e6:.1f} µs a pair")
