"""What the runner hands a task, and what it gets back."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import torch

from mrd.distances.base import Distance
from mrd.training.compute import Compute, Precision, choose_compute


@dataclass
class Stopwatch:
    """A run's wall time. Checkpoints carry it along, so that it counts the earlier attempts too."""

    earlier: float = 0
    start: float = field(default_factory=time.perf_counter)

    def seconds(self) -> float:
        return self.earlier + time.perf_counter() - self.start


@dataclass(frozen=True)
class Job:
    seed: int
    distance: Distance | None
    dataset: Callable[..., Any]  # the dataset's function, with its settings filled in
    data: Path  # The folder of the published data sets.
    cache: Path  # A folder that all runs share.
    folder: Path  # The folder for this run's own files.
    log: Callable[[Mapping[str, float | Path], int], None]  # numbers or pictures, and the step
    device: torch.device  # for networks on images, and sentence encoders
    checkpoint_seconds: float
    # Checkpoints carry these along, as "auto" may choose otherwise where a run is resumed.
    precisions_used: set[str] = field(default_factory=set)
    stopwatch: Stopwatch = field(default_factory=Stopwatch)

    def compute(self, precision: Precision) -> Compute:
        """Chooses how networks run on this machine, and notes that for the run's record."""
        chosen = choose_compute(self.device, precision)
        self.precisions_used.add(chosen.precision)
        return chosen


class Outcome(NamedTuple):
    metrics: dict[str, float]
    sources: tuple[Path, ...] = ()  # files read, for their checksums
    materials: tuple[str, ...] = ()  # what tables must say about the data
    images: tuple[Path, ...] = ()
    compute: Compute = Compute(torch.device("cpu"))


class Task(Protocol):
    """A frozen dataclass of settings, with the method that runs it."""

    def run(self, job: Job) -> Outcome: ...
