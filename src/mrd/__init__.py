"""Distances between point sets, and clustering and two-sample tests with them."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

from mrd._core.errors import optional_parts
from mrd._moved import Forwarder

__version__ = "0.2.0"

sys.meta_path.append(Forwarder())

if TYPE_CHECKING:
    from mrd._core.inputs import WeightedSet as WeightedSet
    from mrd.bounds import NoiseBound as NoiseBound
    from mrd.bounds import kernel_entry_noise_bound as kernel_entry_noise_bound
    from mrd.bounds import kernel_noise_bound as kernel_noise_bound
    from mrd.bounds import linear_noise_bound as linear_noise_bound
    from mrd.clustering.d2 import D2 as D2
    from mrd.clustering.ddsc import DDSC as DDSC
    from mrd.clustering.lot import lot_embedding as lot_embedding
    from mrd.clustering.text import TextClusterer as TextClusterer
    from mrd.comparison.result import Comparison as Comparison
    from mrd.comparison.two_samples import compare as compare
    from mrd.distances.base import ConvergenceWarning as ConvergenceWarning
    from mrd.distances.base import Distance as Distance
    from mrd.distances.base import SlowSolveWarning as SlowSolveWarning
    from mrd.distances.energy import Energy as Energy
    from mrd.distances.geodesic import Geodesic as Geodesic
    from mrd.distances.mmd import MMD as MMD
    from mrd.distances.mrd import MRD as MRD
    from mrd.distances.rsd import RSD as RSD
    from mrd.distances.simplified import SimplifiedMRD as SimplifiedMRD
    from mrd.distances.sinkhorn import Sinkhorn as Sinkhorn
    from mrd.distances.sliced import SlicedWasserstein as SlicedWasserstein
    from mrd.distances.solution import Solution as Solution
    from mrd.distances.subspace import principal_angles as principal_angles
    from mrd.distances.tightened import TightenedMRD as TightenedMRD
    from mrd.distances.transport import TransportSolution as TransportSolution
    from mrd.distances.wasserstein import Wasserstein as Wasserstein
    from mrd.kernels import ClassConditional as ClassConditional
    from mrd.kernels import Gaussian as Gaussian
    from mrd.kernels import Kernel as Kernel
    from mrd.kernels import Linear as Linear
    from mrd.kernels import MultiGaussian as MultiGaussian
    from mrd.kernels import Polynomial as Polynomial
    from mrd.pairs.matrix import pairwise as pairwise
    from mrd.pairs.neighbours import Neighbours as Neighbours
    from mrd.pairs.neighbours import nearest as nearest
    from mrd.pairs.summaries import summarise as summarise

# Names load on first use, so that the command line answers without waiting for torch.
_MODULES = {
    "ClassConditional": "kernels",
    "Comparison": "comparison.result",
    "ConvergenceWarning": "distances.base",
    "D2": "clustering.d2",
    "DDSC": "clustering.ddsc",
    "Distance": "distances.base",
    "Energy": "distances.energy",
    "Gaussian": "kernels",
    "Geodesic": "distances.geodesic",
    "Kernel": "kernels",
    "Linear": "kernels",
    "MMD": "distances.mmd",
    "MRD": "distances.mrd",
    "MultiGaussian": "kernels",
    "Neighbours": "pairs.neighbours",
    "NoiseBound": "bounds",
    "Polynomial": "kernels",
    "RSD": "distances.rsd",
    "SimplifiedMRD": "distances.simplified",
    "Sinkhorn": "distances.sinkhorn",
    "SlicedWasserstein": "distances.sliced",
    "SlowSolveWarning": "distances.base",
    "Solution": "distances.solution",
    "TextClusterer": "clustering.text",
    "TightenedMRD": "distances.tightened",
    "TransportSolution": "distances.transport",
    "Wasserstein": "distances.wasserstein",
    "WeightedSet": "_core.inputs",
    "compare": "comparison.two_samples",
    "kernel_entry_noise_bound": "bounds",
    "kernel_noise_bound": "bounds",
    "linear_noise_bound": "bounds",
    "lot_embedding": "clustering.lot",
    "nearest": "pairs.neighbours",
    "pairwise": "pairs.matrix",
    "principal_angles": "distances.subspace",
    "summarise": "pairs.summaries",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'mrd' has no attribute {name!r}")
    with optional_parts(f"mrd.{name}"):
        globals()[name] = getattr(import_module(f"mrd.{_MODULES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
