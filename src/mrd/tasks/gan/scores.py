"""Scores for generated images: FID, KID and IS, or their like on another network's features."""

import io
import logging
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch_fidelity.feature_extractor_inceptionv3 import FeatureExtractorInceptionV3
from torchmetrics import Metric
from torchmetrics.image import FrechetInceptionDistance, InceptionScore, KernelInceptionDistance
from tqdm.auto import tqdm

from mrd._core.errors import UserError
from mrd._core.options import Count, expanded
from mrd.datasets.sources import SOURCES, unreadable
from mrd.readers.image_sets import ImageSet, resized, to_rgb
from mrd.store import cache, files
from mrd.training.backbones import Backbone, check_weights_path
from mrd.training.compute import Compute
from mrd.training.job import Job

log = logging.getLogger(__name__)

INCEPTION_SIZE = 299
INCEPTION_CHECKSUM = "6726825d0af5f729cebd5821db510b11b1cfad8faad88a03f1befd49fb9129b2"
BATCH_SIZE = 64
# With more pixels in a batch, a CPU spends a quarter of its time on fetching fresh memory.
MOST_PIXELS_ON_CPU = 8 * INCEPTION_SIZE**2
SPLITS, SUBSETS, SUBSET_SIZE = 10, 20, 1000
NEIGHBOURS = 5
VARIETY_IMAGES = 256
LEAST_VARIETY, LEAST_COVERAGE = 0.25, 0.05


class ScoringNetwork(NamedTuple):
    extract: Callable[[Tensor], tuple[Tensor, Tensor]]  # RGB bytes to features and logits
    metric_names: tuple[str, str, str]  # for the Fréchet distance, the kernel distance and IS
    description: str
    # Its weights. With none they are random, and a low coverage is no sign of a collapse.
    sources: tuple[Path, ...]
    batch_size: int = BATCH_SIZE


@dataclass(frozen=True)
class Scorer:
    """Inception, or a timm model at `image_size`. conf/task/gan.yaml describes the settings."""

    name: str
    pretrained: bool
    path: str | None
    image_size: Count

    def __post_init__(self) -> None:
        check_weights_path(self.path)
        if self.name != "inception":
            Backbone(self.name, self.pretrained, self.path)

    def load(self, data: Path, compute: Compute) -> ScoringNetwork:
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(0)  # random weights must not depend on the run
            if self.name == "inception":
                network, size = self._inception(data, compute.device), INCEPTION_SIZE
            else:
                network, size = self._backbone(compute), self.image_size
        most = max(1, MOST_PIXELS_ON_CPU // size**2) if compute.device.type == "cpu" else BATCH_SIZE
        return network._replace(batch_size=min(BATCH_SIZE, most))

    def _inception(self, data: Path, device: torch.device) -> ScoringNetwork:
        path = expanded(self.path) if self.path else SOURCES["inception"].fetch(data)
        # The published file is a pickle, so no other content is opened under its name.
        if not self.path and files.checksum(path) != INCEPTION_CHECKSUM:
            raise unreadable(path, "the published Inception file", "its checksum differs")
        try:
            weights = _as_our_pickle(path) if self.path else str(path)
            network = FeatureExtractorInceptionV3("inception", ["2048", "logits_unbiased"], weights)
        except (SafetensorError, RuntimeError) as error:
            raise UserError(f"{path} does not hold torch-fidelity's Inception weights.") from error
        network.to(device).eval()  # torch-fidelity 0.3 leaves it in training mode
        names, description = ("fid", "kid", "is"), f"Inception, from {path.name}"
        return ScoringNetwork(
            lambda images: network(images.to(device)), names, description, (path,)
        )

    def _backbone(self, compute: Compute) -> ScoringNetwork:
        backbone = Backbone(self.name, self.pretrained, self.path)
        encoder, _ = backbone.build(self.image_size, classifier=True)
        classifier = encoder.split_off_classifier()
        for network in (encoder, classifier):
            compute.place(network)

        def extract(images: Tensor) -> tuple[Tensor, Tensor]:
            pixels = resized(compute.send(images), self.image_size)
            return (features := compute.apply(encoder, pixels)), classifier(features)

        short = re.sub(r"\W", "_", self.name.split(".")[0])
        return ScoringNetwork(
            extract,
            (f"fd_{short}", f"kd_{short}", f"is_{short}"),
            f"{backbone.describe()} at {self.image_size} pixels in {compute.precision}",
            backbone.sources(),
        )


class Judge(NamedTuple):
    """A scoring network with what it makes of one data set."""

    network: ScoringNetwork
    samples: int
    real: Tensor  # the test images' features
    floor: dict[str, float]

    @classmethod
    def prepare(
        cls, scorer: Scorer, data: ImageSet, samples: int, job: Job, compute: Compute
    ) -> Self:
        network = scorer.load(job.data, compute)
        real = real_features(network, data.test[:samples], job.cache)
        # Generated images come from no file, and their scores only show that the task runs.
        if data.files and len(real) <= real.shape[1]:
            log.warning(
                "Too few samples: %d images against %d features. The Fréchet distance is then far "
                "too high; compare it only at equal counts, or use the kernel distance.",
                *real.shape,
            )
        return cls(network, samples, real, floor(network, real, data.train[:samples], job.cache))

    def score(self, images: Tensor) -> dict[str, float]:
        return score(self.network, self.real, images[: self.samples])

    @property
    def distance_name(self) -> str:
        return self.network.metric_names[0]

    def covered(self, scores: dict[str, float]) -> float | None:
        """The coverage among `scores`, as a share of the floor's."""
        if not self.network.sources:
            return None
        (name,) = (name for name in scores if name.startswith("coverage"))
        return scores[name] / best if (best := self.floor[f"floor_{name}"]) else 1.0


@torch.no_grad()
def statistics(network: ScoringNetwork, images: Tensor) -> dict[str, Tensor]:
    batches = tqdm(images.split(network.batch_size), "scoring", disable=None, leave=False)
    features, logits = zip(*(network.extract(to_rgb(batch)) for batch in batches), strict=True)
    return {"features": torch.cat(features).cpu(), "logits": torch.cat(logits).cpu()}


def real_features(network: ScoringNetwork, images: Tensor, folder: Path) -> Tensor:
    """Cached under a name made of the pixels and the network."""
    entry = _entry(network, images, folder, "features")
    stored = cache.tensors(entry, lambda: {"features": statistics(network, images)["features"]})
    return stored["features"]


def floor(network: ScoringNetwork, real: Tensor, others: Tensor, folder: Path) -> dict[str, float]:
    """The scores of other real images: those of a perfect generator, at this count of samples."""
    entry = _entry(network, others, folder, "floors")
    scores = _compare(network, real, **cache.tensors(entry, lambda: statistics(network, others)))
    return {f"floor_{name}": value for name, value in scores.items()}


def _entry(network: ScoringNetwork, images: Tensor, folder: Path, kind: str) -> Path:
    recipe = images.shape, network.description, [*map(files.checksum, network.sources)]
    return cache.place(folder, kind, images.numpy(), recipe)


class _Extracted(nn.Identity):
    """Lets TorchMetrics take features where it expects images."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.num_features = width


def score(network: ScoringNetwork, real: Tensor, images: Tensor) -> dict[str, float]:
    """The scores of generated `images`, which are bytes, against the features of `real` ones."""
    return _compare(network, real, **statistics(network, images))


def _compare(
    network: ScoringNetwork, real: Tensor, features: Tensor, logits: Tensor
) -> dict[str, float]:
    real, features = real.double(), features.double()
    fewest, extracted = min(len(real), len(features)), _Extracted(real.shape[1])
    with warnings.catch_warnings(), torch.random.fork_rng([]):
        warnings.filterwarnings("ignore", "Metric .* will save all extracted features")
        torch.default_generator.manual_seed(0)
        kernel = KernelInceptionDistance(extracted, SUBSETS, min(SUBSET_SIZE, fewest))
        kernel_mean, kernel_spread = _between(kernel, real, features)
        inception = InceptionScore(extracted, splits=min(SPLITS, len(features)))
        inception.update(logits.double())
        inception_mean, inception_spread = inception.compute()

    def frechet(rows: slice) -> Tensor:
        return _between(FrechetInceptionDistance(extracted), real[rows], features[rows])

    means = frechet(slice(None)), kernel_mean, inception_mean
    scores = dict(zip(network.metric_names, means, strict=True))
    # With fewer images, each of the kernel distance's subsets is the whole, and its spread is 0.
    if fewest > SUBSET_SIZE:
        of_splits = torch.stack([frechet(slice(first, None, SPLITS)) for first in range(SPLITS)])
        spreads = of_splits.std(), kernel_spread, inception_spread
        scores |= zip((f"spread_{name}" for name in network.metric_names), spreads, strict=True)
    suffix = "".join(network.metric_names[0].partition("_")[1:])
    scores[f"density{suffix}"], scores[f"coverage{suffix}"] = density_and_coverage(real, features)
    return {name: float(value) for name, value in scores.items()}


def _between(metric: Metric, real: Tensor, fake: Tensor) -> Any:
    metric.update(real, real=True)
    metric.update(fake, real=False)
    return metric.compute()


def density_and_coverage(real: Tensor, fake: Tensor) -> tuple[Tensor, Tensor]:
    """Naeem et al. 2020. Each real point has a ball that reaches its fifth neighbour.

    Density is the number of balls that a sample lies in, over five: 1 for the real distribution.
    Coverage is the share of balls that hold a sample.
    """
    real, fake, neighbours = real.double(), fake.double(), min(NEIGHBOURS, len(real) - 1)

    def samples_in_balls(centres: Tensor) -> Tensor:
        radii = torch.cdist(centres, real).kthvalue(neighbours + 1, keepdim=True).values
        return (torch.cdist(centres, fake) < radii).sum(1)

    counts = torch.cat([*map(samples_in_balls, real.split(SUBSET_SIZE))])
    return counts.sum() / (neighbours * len(fake)), (counts > 0).double().mean()


def _as_our_pickle(path: Path) -> io.BytesIO:
    """torch-fidelity calls torch.load, which in older versions unpickles a file of any name."""
    torch.save(load_file(path), buffer := io.BytesIO())
    buffer.seek(0)
    return buffer


def variety(fake: Tensor, real: Tensor) -> float:
    """The mean distance in pixels from a sample to the nearest other, over that of real images."""
    count = min(VARIETY_IMAGES, len(fake), len(real))

    def nearest(images: Tensor) -> float:
        pixels = images[:count].flatten(1).double()
        return float(torch.cdist(pixels, pixels).fill_diagonal_(torch.inf).amin(1).mean())

    return nearest(fake) / among_real if (among_real := nearest(real)) else 1.0


def check_for_collapse(
    fake: Tensor, real: Tensor, step: int, covered: float | None
) -> dict[str, float]:
    """Warns of a collapse. `covered` is the samples' coverage over real images', if known."""
    share, signs = variety(fake, real), []
    if share < LEAST_VARIETY:
        signs.append(f"have {share:.0%} of the real images' variety")
    if covered is not None and covered < LEAST_COVERAGE:
        signs.append(f"cover {covered:.1%} of what real images do")
    if signs:
        log.warning(
            "Collapse at step %d: the samples %s. If it lasts, lower task.learning_rate, or raise "
            "task.critic_steps or task.steps.",
            *(step, " and ".join(signs)),
        )
    return {"variety": share, "collapsed": int(bool(signs))}
