"""A regressor's errors and its features' geometry, under both kinds of batch-norm statistics."""

import logging
from copy import deepcopy
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import update_bn
from torchmetrics.functional import mean_absolute_error

from mrd.datasets.factors import FactorDomain, FactorTransfer, Split
from mrd.distances.subspace import principal_angles
from mrd.readers.image_sets import resized
from mrd.training.compute import Compute
from mrd.training.loop import Inputs, require_finite, shuffled_rows

log = logging.getLogger(__name__)

EVALUATION_BATCH = 128
STATISTICS = ("running", "domain")
STATISTICS_BATCHES = 16


def inputs(split: Split, size: int, compute: Compute) -> Inputs:
    """Images go to the device as small bytes, and are resized there."""

    def load(rows: np.ndarray) -> Tensor:
        return resized(compute.send(torch.from_numpy(split.render(rows))).permute(0, 3, 1, 2), size)

    return Inputs(len(split.labels), load)


class Evaluation(NamedTuple):
    network: nn.ModuleDict
    image_size: int
    batch_size: int
    compute: Compute

    def backbone(self, domain: FactorDomain, statistics: str) -> nn.Module:
        """Running statistics blend both domains, and suit neither."""
        backbone = self.network["backbone"]
        if statistics == "domain":
            backbone, images = deepcopy(backbone), self._inputs(domain.train)
            steps = range(1, STATISTICS_BATCHES + 1)
            rows = (shuffled_rows(images.size, self.batch_size, step, 0) for step in steps)
            update_bn(map(images.load, rows), backbone)
        return backbone

    @torch.no_grad()
    def predict(self, domain: FactorDomain, statistics: str) -> tuple[Tensor, Tensor]:
        """The test images' predicted factors, and their features."""
        self.network.eval()
        backbone = self.backbone(domain, statistics)
        batches = self._inputs(domain.test).in_order(EVALUATION_BATCH)
        features = torch.cat([self.compute.apply(backbone, batch) for batch in batches])
        return self.network["head"](features).cpu(), features.cpu()

    def errors(self, domain: FactorDomain, statistics: str) -> tuple[Tensor, Tensor]:
        """Each factor's mean absolute error on the test images, and their features."""
        predicted, features = self.predict(domain, statistics)
        labels = torch.from_numpy(domain.test.labels)
        return mean_absolute_error(predicted, labels, labels.shape[1]).view(-1), features

    def metrics(
        self, data: FactorTransfer, statistics: str, curve: dict[int, float]
    ) -> dict[str, float]:
        """The plain names are under `statistics`. The others say theirs: domain_statistics_mae."""
        both = {way: self._under(way, data, max(curve)) for way in STATISTICS}
        main = both[statistics]
        guess = np.median(data.source.train.labels, 0)
        constant_error = float(abs(data.target.test.labels - guess).mean(0).sum())
        if collapsed := main["source_mae"] > 0.9 * constant_error:
            log.warning(
                "Collapse: even on the source, the network is hardly better than a constant. "
                "Lower task.weight or the learning rate, or raise task.steps."
            )
        return (
            {"mae": main["mae"], "oracle_mae": min(curve.values())}
            | main
            | {"constant_mae": constant_error, "collapsed": int(collapsed)}
            | {f"{way}_statistics_{key}": both[way][key] for way in STATISTICS for key in main}
        )

    def _under(self, statistics: str, data: FactorTransfer, step: int) -> dict[str, float]:
        errors, target = self.errors(data.target, statistics)
        source_errors, source = self.errors(data.source, statistics)
        require_finite(step, source_features=source, target_features=target)
        by_factor = zip(data.factors, errors.tolist(), strict=True)
        return (
            {"mae": float(errors.sum()), "source_mae": float(source_errors.sum())}
            | {f"mae_{name}": error for name, error in by_factor}
            | _geometry(source, target, self.batch_size)
        )

    def _inputs(self, split: Split) -> Inputs:
        return inputs(split, self.image_size, self.compute)


def _geometry(source: Tensor, target: Tensor, batch_size: int) -> dict[str, float]:
    """Means over batches of test images: ‖F‖ of the source, and the extreme principal angles."""
    size = min(batch_size, len(source) // 2)
    batches = [features[: len(source) // size * size].split(size) for features in (source, target)]
    # The domains list the same factors in the same order, which no pair of training batches does.
    pairs = zip(batches[0], batches[1][1:] + batches[1][:1], strict=True)
    cosines = [cosine for pair in pairs if len(cosine := principal_angles(*pair).cos())]
    return {
        "feature_norm": float(torch.stack(batches[0]).norm(dim=(1, 2)).mean()),
        "first_cosine": float(np.mean([cosine[0] for cosine in cosines] or 0)),
        "last_cosine": float(np.mean([cosine[-1] for cosine in cosines] or 0)),
    }
