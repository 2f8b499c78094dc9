"""A distance between generated and real features, as a metric for torchmetrics."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
import torchmetrics
from torch import Tensor
from torchmetrics.utilities import dim_zero_cat
from torchmetrics.utilities.distributed import gather_all_tensors

from mrd._core.inputs import Points, as_points, as_tensor
from mrd._core.options import check_choice, check_count, check_flag
from mrd.distances.base import Distance
from mrd.distances.energy_mrd import EnergyMRD
from mrd.modules import shards

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SIDES = {True: "real", False: "generated"}
# A sample may grow by this factor before it is cut, so that few updates have to copy it.
SLACK = 1.25
HALVINGS = 12  # behind a standard error, which is then good to about a fifth


class Metric(torchmetrics.Metric):
    """A distance between the real and the generated features that `update` has been given.

    Of each side it scores a uniform random sample of at most `max_points` rows. Between updates it
    holds at most 2.5 · max_points · (dim + 1) float64 numbers on a rank, which for 2,048 features
    is 410 MB by default. The sample is the same whenever the same batches come in the same order,
    and PyTorch's global generator is left alone.

    Args:
        distance: any distance, which is called as distance(real, generated). An `EnergyMRD` has
            the real features as its target. The default is near 0 for one distribution.
        feature: a module that turns a batch into its features, or one of FID's Inception layers,
            64, 192, 768 or 2048, for images of type uint8. With None, a batch is its features.
        reset_real_features: whether `reset` forgets the real side too. If not, give it only once.
        standard_error: make `compute` return the score and its standard error, from random halves
            of both samples. That takes several times as long.
        max_points: the most rows of each side to score.
        **options: those of `torchmetrics.Metric`.

    >>> metric, features = Metric(), torch.randn(300, 8)
    >>> metric.update(features, real=True)
    >>> metric.update(features / 2, real=False)
    >>> bool(metric.compute() > 0.01)
    True
    """

    real: list[Tensor]

    is_differentiable = False
    higher_is_better = False
    full_state_update = False
    feature_network = "feature"  # This lets torchmetrics' FeatureShare share the module.

    def __init__(
        self,
        distance: Distance = EnergyMRD(pull=0, block=2048, logarithmic=True),
        *,
        feature: Callable[[Any], Tensor] | int | None = None,
        reset_real_features: bool = True,
        standard_error: bool = False,
        max_points: int = 10_000,
        **options: Any,
    ) -> None:
        super().__init__(**{"dist_sync_fn": _gather_once} | options)
        if not isinstance(distance, Distance):
            raise TypeError(f"distance must be one such as mrd.EnergyMRD(), not {distance!r}")
        check_count(max_points, "max_points", least=2)
        check_flag(reset_real_features, "reset_real_features")
        check_flag(standard_error, "standard_error")
        self.distance, self.max_points, self.standard_error = distance, max_points, standard_error
        self.feature = feature if feature is None or callable(feature) else _inception(feature)
        self.reset_real_features = reset_real_features
        # A MetricCollection merges members whose states are equal, so what shapes them is one too.
        self.add_state("settings", torch.tensor([max_points, reset_real_features]), "max")
        self.add_state("columns", torch.tensor(0), "max")
        for side in SIDES.values():
            # Each row gets a random key as a last column, and the rows with the lowest keys stay.
            # So the ranks' samples can be joined and cut in the same way.
            self.add_state(side, [], "cat")
            self.add_state(f"{side}_count", torch.tensor(0), "sum")
        self.reset()

    def reset(self) -> None:
        """Forgets the generated features, and the real ones unless they are to be kept."""
        kept = {}
        if not self.reset_real_features and self.real_count:
            kept = {"real": [*self.real], "real_count": self.real_count, "columns": self.columns}
        super().reset()
        # Rows are stored flat, after an empty start, so a rank without any can still be joined.
        start = torch.empty(0, dtype=torch.float64, device=self._store)
        for name, state in ({side: [start] for side in SIDES.values()} | kept).items():
            setattr(self, name, state)

    def update(self, features: Points, real: bool) -> None:
        """Adds a batch to the real side or to the generated one: (points, dim), or its images."""
        check_flag(real, "real")
        if isinstance(features, Tensor | np.ndarray) and features.shape[:1] == (0,):
            return
        rows = as_tensor(features, "features") if self.feature is None else self.feature(features)
        if self.feature is not None and as_tensor(rows, "feature's output").ndim > 2:
            rows = rows.flatten(1)
        if rows.ndim != 2:
            raise ValueError(
                f"features must have shape (points, dim), not {tuple(rows.shape)}: flatten them, "
                "or give a network as feature="
            )
        rows, side = as_points(rows, "features").detach(), SIDES[bool(real)]
        if (earlier := int(self.columns)) not in (0, rows.shape[1]):
            raise ValueError(f"features has {rows.shape[1]} columns, after others with {earlier}")
        self.columns: Tensor = torch.tensor(rows.shape[1], device=self.device)
        count, rows = getattr(self, f"{side}_count"), rows.to(self._store, torch.float64)
        keys = np.random.default_rng([int(real), int(count)]).random((len(rows), 1))
        setattr(self, f"{side}_count", count + len(rows))
        (kept := getattr(self, side)).append(torch.cat([rows, rows.new_tensor(keys)], 1).flatten())
        if sum(map(len, kept)) > SLACK * self.max_points * (rows.shape[1] + 1):
            setattr(self, side, [self._sample(side).flatten()])

    def forward(self, features: Points, real: bool) -> None:
        """Calling the metric only updates it, since one side's batch has no score."""
        self.update(features, real)

    def compute(self) -> Tensor | tuple[Tensor, Tensor]:
        """The score, or that and its standard error. It needs features of both sides."""
        samples = [self._sample(side)[:, :-1] for side in SIDES.values()]
        least = 4 if self.standard_error else 2 if isinstance(self.distance, EnergyMRD) else 1
        for (is_real, side), sample in zip(SIDES.items(), samples, strict=True):
            if len(sample) < least:
                raise ValueError(
                    f"there are {len(sample) or 'no'} {side} features, and a score needs {least}: "
                    f"call update(..., real={is_real})"
                )
        score = self._score(*samples)
        return (score, self._standard_error(samples)) if self.standard_error else score

    def plot(self, val: Any = None, ax: Any = None) -> "tuple[Figure, Axes | np.ndarray]":
        """Draws a score or several, by default the present one."""
        if val is None:
            val = score[0] if isinstance(score := self.compute(), tuple) else score
        return self._plot(val, ax)

    @contextmanager
    def sync_context(self, *arguments: Any, **options: Any) -> Iterator[None]:
        """After an error, torchmetrics would leave all the ranks' states in place of our own."""
        try:
            with super().sync_context(*arguments, **options):
                yield
        except BaseException:
            self.unsync(should_unsync=self._is_synced)
            raise

    @property
    def _store(self) -> torch.device:
        return torch.device("cpu") if self.compute_on_cpu else self.device

    def _sample(self, side: str) -> Tensor:
        rows = dim_zero_cat(getattr(self, side)).view(-1, int(self.columns) + 1)
        if len(rows) <= self.max_points:
            return rows
        return rows[rows[:, -1].topk(self.max_points, largest=False).indices]

    def _score(self, real: Tensor, generated: Tensor) -> Tensor:
        return self.distance(*self.distance._in_order(real, generated))

    def _standard_error(self, samples: list[Tensor]) -> Tensor:
        """Two halves are independent, so half their scores' gap varies as their mean does."""
        random, gaps = np.random.default_rng(0), []
        for _ in range(HALVINGS):
            halves = (sample[random.permutation(len(sample))].chunk(2) for sample in samples)
            first, second = map(self._score, *halves)
            gaps.append((first - second) / 2)
        return torch.stack(gaps).square().mean().sqrt()


def _gather_once(state: Tensor, group: Any = None) -> list[Tensor]:
    """The ranks' states. As in `Loss`, a sample that repeats another rank's counts once."""
    states = gather_all_tensors(state, group)
    if not state.is_floating_point():
        return states
    return [states[rank] for rank in dict.fromkeys(shards.originals(states))]


def _inception(layer: int) -> torch.nn.Module:
    check_choice(layer, "feature, if not a module,", (64, 192, 768, 2048))
    from torchmetrics.image.fid import NoTrainInceptionV3  # This imports torchvision, slowly.

    return NoTrainInceptionV3("inception-v3-compat", [str(layer)])
