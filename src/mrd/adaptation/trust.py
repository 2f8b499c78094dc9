"""Which guesses at the target's labels are safe to learn from."""

import numpy as np
from scipy.stats import entropy

from mrd.adaptation.linear import class_means

UNLABELLED = -1
# docs/own-domains.md says how these were chosen.
FEWEST_ROWS, FEWEST_ROWS_A_CLASS = 10, 4
# As shares of the source's spread within classes. Self-training's own errors look like a move.
LEAST_MOVE, LEAST_MOVE_IF_GUESSED = 0.2, 0.5
UNEVEN, EVEN = 0.65, 0.9  # the effective number of the target's classes, as a share of the source's
LEAST_AGREEMENT_ABOVE_CHANCE = 0.15
# With fewer rows a class, one that was split cannot be told from two, so any unevenness counts.
AMPLE_ROWS_A_CLASS = 30
# In an uneven target, a row changes only to a class that is this many times as large, and that the
# unadapted classifier finds at most this many times less likely.
FACTOR = 3


def is_large_enough(unadapted: np.ndarray) -> bool:
    """Whether the target has enough rows of a class, by these guesses, to learn from."""
    return len(unadapted) >= max(FEWEST_ROWS, FEWEST_ROWS_A_CLASS * _effective_classes(unadapted))


def has_moved(
    source: np.ndarray,
    labels: np.ndarray,
    target: np.ndarray,
    unadapted: np.ndarray,
    unmoved: np.ndarray,
) -> bool:
    """Whether the target's rows lie aside from their classes, by either of two guesses at those.

    If not, only the classes' shares have changed, and self-training has little to gain.
    """
    means = class_means(source, labels)
    spread = np.sqrt(np.square(source - means[labels]).sum(1).mean())
    seen, guessed = (np.linalg.norm((target - means[one]).mean(0)) for one in (unadapted, unmoved))
    return bool(seen > LEAST_MOVE * spread or guessed > LEAST_MOVE_IF_GUESSED * spread)


def labels(unadapted: np.ndarray, unmoved: np.ndarray, moved: np.ndarray) -> np.ndarray:
    """The label to learn for each row, or UNLABELLED.

    `unadapted` holds the probabilities without adaptation. Self-training guessed `unmoved` as if
    the domain had not moved, and `moved` as if it had.
    """
    (rows, classes), agreed = unadapted.shape, unmoved == moved
    if_unmoved, if_moved = (_effective_classes(one) / classes for one in (unmoved, moved))
    is_small = rows < AMPLE_ROWS_A_CLASS * classes
    if if_moved < EVEN and (is_small or (if_unmoved + if_moved) / 2 < UNEVEN):
        # Self-training tends to split a class that dominates, so it may only add to one.
        sizes, before = np.bincount(moved, minlength=classes), unadapted.argmax(1)
        is_plausible = FACTOR * unadapted[range(rows), moved] > unadapted.max(1)
        is_larger = sizes[moved] > FACTOR * sizes[before]
        return np.where(agreed & is_larger & is_plausible, moved, before)
    if agreed.mean() < 1 / classes + LEAST_AGREEMENT_ABOVE_CHANCE:
        return np.full_like(moved, UNLABELLED)
    # If the classes come out even, their shares did not move the mean, so the domain did.
    return np.where(agreed | (if_moved >= EVEN), moved, UNLABELLED)


def _effective_classes(guesses: np.ndarray) -> float:
    """The number of equal classes that would have the same entropy."""
    return float(np.exp(entropy(np.bincount(guesses))))
