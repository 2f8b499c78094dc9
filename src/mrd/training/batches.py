"""A network's inputs, in shuffled batches for training and in order for evaluation."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from torch import Tensor


class Inputs(NamedTuple):
    """A network's inputs by row number. It holds no labels, so its user cannot learn from them."""

    size: int
    load: Callable[[np.ndarray], Tensor]  # from row numbers
    load_augmented: Callable[[np.ndarray], Tensor] | None = None

    def for_training(self, rows: np.ndarray) -> Tensor:
        return (self.load_augmented or self.load)(rows)

    def in_order(self, batch_size: int) -> Iterator[Tensor]:
        for start in range(0, self.size, batch_size):
            yield self.load(np.arange(start, min(start + batch_size, self.size)))


def shuffled_rows(size: int, batch_size: int, step: int, *seed: int) -> np.ndarray:
    """Batch number `step`, from 1, of reshuffled passes that drop their last short batch."""
    batch_size = min(batch_size, size)
    passes, position = divmod(step - 1, size // batch_size)
    return _permutation(size, (*seed, passes))[position * batch_size :][:batch_size].copy()


@lru_cache(maxsize=4)
def _permutation(size: int, seed: tuple[int, ...]) -> np.ndarray:
    return np.random.default_rng(seed).permutation(size)
