"""Scores for generated images: FID, KID and IS, or their like on another network's features."""

import logging
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors import SafetensorError
from torch import Tensor, nn
from torch_fidelity.feature_extractor_inceptionv3 import (
    URL_INCEPTION_V3,
    FeatureExtractorInceptionV3,
)
from torchmetrics.image import FrechetInceptionDistance, InceptionScore, KernelInceptionDistance
from tqdm.auto import tqdm

from mrd._core.errors import UserError
from mrd._core.inputs import check_count
from mrd.datasets.image_sets import to_rgb
from mrd.datasets.sources import Source, fetch, unreadable
from mrd.networks.backbones import Backbone, check_weights_path
from mrd.store import cache, files
from mrd.training.compute import Compute

log = logging.getLogger(__name__)

INCEPTION = Source(
    "weights/weights-inception-2015-12-05-6726825d.pth",
    URL_INCEPTION_V3,
    "6726825d0af5f729cebd5821db510b11b1cfad8faad88a03f1befd49fb9129b2",
)
BATCH_SIZE = 64
SPLITS, SUBSETS, SUBSET_SIZE = 10, 20, 1000


class ScoringNetwork(NamedTuple):
    extract: Callable[[Tensor], tuple[Tensor, Tensor]]  # RGB bytes to features and logits
    metric_names: tuple[str, str, str]  # for the Fréchet distance, the kernel distance and IS
    description: str
    sources: tuple[Path, ...]


@dataclass(frozen=True)
class Scorer:
    """Inception, or a timm model at `image_size`. conf/task/gan.yaml describes the settings."""

    name: str
    pretrained: bool
    path: str | None
    image_size: int

    def __post_init__(self) -> None:
        check_count(self.image_size, "image_size")
        check_weights_path(self.path)
        if self.name != "inception":
            Backbone(self.name, self.pretrained, self.path)

    def load(self, data: Path, compute: Compute) -> ScoringNetwork:
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(0)  # random weights must not depend on the run
            if self.name == "inception":
                return self._inception(data, compute.device)
            return self._backbone(compute)

    def _inception(self, data: Path, device: torch.device) -> ScoringNetwork:
        path = Path(self.path).expanduser() if self.path else fetch(INCEPTION, data)
        # The published file is a pickle, so no other content is opened under its name.
        if not self.path and files.checksum(path) != INCEPTION.checksum:
            raise unreadable(path, "the published Inception file", "its checksum differs")
        try:
            network = FeatureExtractorInceptionV3(
                "inception", ["2048", "logits_unbiased"], str(path)
            )
        except (SafetensorError, RuntimeError) as error:
            raise UserError(f"{path} does not hold torch-fidelity's Inception weights.") from error
        network.to(device)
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
            size = self.image_size
            resized = nn.functional.interpolate(images / 255, size, mode="bilinear", antialias=True)
            return (features := compute.apply(encoder, resized)), classifier(features)

        short = re.sub(r"\W", "_", self.name.split(".")[0])
        return ScoringNetwork(
            extract,
            (f"fd_{short}", f"kd_{short}", f"is_{short}"),
            f"{backbone.describe()} at {self.image_size} pixels in {compute.precision}",
            backbone.sources(),
        )


@torch.no_grad()
def statistics(network: ScoringNetwork, images: Tensor) -> dict[str, Tensor]:
    batches = tqdm(images.split(BATCH_SIZE), "scoring", disable=None, leave=False)
    features, logits = zip(*(network.extract(to_rgb(batch)) for batch in batches), strict=True)
    return {"features": torch.cat(features).cpu(), "logits": torch.cat(logits).cpu()}


def real_features(network: ScoringNetwork, images: Tensor, folder: Path) -> Tensor:
    """Cached under a name made of the pixels and the network."""
    recipe = images.shape, network.description, [*map(files.checksum, network.sources)]
    entry = cache.place(folder, "features", images.numpy(), recipe)
    stored = cache.tensors(entry, lambda: {"features": statistics(network, images)["features"]})
    return stored["features"]


class _Extracted(nn.Identity):
    """Lets TorchMetrics take features where it expects images."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.num_features = width


def score(network: ScoringNetwork, real: Tensor, images: Tensor) -> dict[str, float]:
    """`real` holds features, and `images` bytes."""
    fake, logits = statistics(network, images).values()
    fewest, width = min(len(real), len(fake)), real.shape[1]
    if fewest <= width:
        log.warning(
            "Too few samples: %d images against %d features. The Fréchet distance is then far too "
            "high; compare it only at equal counts, or use the kernel distance.",
            *(fewest, width),
        )
    with warnings.catch_warnings(), torch.random.fork_rng([]):
        warnings.filterwarnings("ignore", "Metric .* will save all extracted features")
        torch.default_generator.manual_seed(0)
        frechet = FrechetInceptionDistance(_Extracted(width))
        kernel = KernelInceptionDistance(_Extracted(width), SUBSETS, min(SUBSET_SIZE, fewest))
        for metric in (frechet, kernel):
            metric.update(real.double(), real=True)
            metric.update(fake.double(), real=False)
        inception = InceptionScore(_Extracted(width), splits=min(SPLITS, len(fake)))
        inception.update(logits.double())
        values = frechet.compute(), kernel.compute()[0], inception.compute()[0]
    return dict(zip(network.metric_names, map(float, values), strict=True))
