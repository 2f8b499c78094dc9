"""Scores for generated points against fresh ones from the target. None is a training loss."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist, pdist


def precision(generated: np.ndarray, real: np.ndarray, reach: float) -> float:
    """The share of generated points within `reach` of a real one. Swap the sets for recall."""
    return float((KDTree(real).query(generated)[0] <= reach).mean())


def energy_distance(a: np.ndarray, b: np.ndarray) -> float:
    """2E‖a − b‖ − E‖a − a′‖ − E‖b − b′‖, unbiased, so it scatters around 0 for one distribution."""
    return float(2 * cdist(a, b).mean() - pdist(a).mean() - pdist(b).mean())


def score(generated: np.ndarray, real: np.ndarray, reach: float) -> dict[str, float]:
    return {
        "precision": precision(generated, real, reach),
        "recall": precision(real, generated, reach),
        "energy_distance": energy_distance(generated, real),
    }
