"""Domain adaptation for regression (Chen et al. 2021): an image's factors, in a new domain."""

import logging
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import update_bn
from torchmetrics.functional import mean_absolute_error

from mrd._core.errors import UserError, as_user_error
from mrd._core.inputs import check_choice, check_count, check_flag, check_positive
from mrd.datasets.factors import FactorDomain, FactorTransfer, Split
from mrd.distances.subspace import principal_angles
from mrd.networks.backbones import Backbone
from mrd.networks.transfer import DomainCritic, regressor
from mrd.store import checkpoints
from mrd.training.batches import Inputs, shuffled_rows
from mrd.training.compute import PRECISIONS, Compute, choose_compute
from mrd.training.job import Job, Outcome
from mrd.training.loop import LOG_EVERY, Parts, require_finite, resumable
from mrd.training.sgd import AnnealedSGD, ramp

log = logging.getLogger(__name__)

CRITIC_WIDTH = 1024
# DANN's reversal is ramp(step / 1000) over 20,000 steps. A shorter run keeps that shape.
REVERSAL_RATE = 20
EVALUATION_BATCH = 128
STATISTICS = ("running", "domain")
STATISTICS_BATCHES = 16


@dataclass(frozen=True)
class FactorRegression:
    """conf/task/regression.yaml describes the settings."""

    backbone: Backbone
    image_size: int
    precision: str
    steps: int
    evaluate_every: int
    batch_size: int
    optimiser: AnnealedSGD
    method: str
    weight: float
    batch_norm: bool
    statistics: str
    feature_norm: float | None
    feature_norm_weight: float
    feature_norm_power: int
    generated: bool = False  # the runner then hands over generated data

    def __post_init__(self) -> None:
        for name in ("image_size", "steps", "evaluate_every", "feature_norm_power"):
            check_count(getattr(self, name), name)
        check_count(self.batch_size, "batch_size", least=2)
        check_choice(self.precision, "precision", PRECISIONS)
        check_choice(self.method, "method", ("distance", "dann", "afn"))
        check_choice(self.statistics, "statistics", STATISTICS)
        check_positive(self.weight, "weight", or_zero=True)
        check_positive(self.feature_norm_weight, "feature_norm_weight")
        if self.feature_norm is not None:
            check_positive(self.feature_norm, "feature_norm")
        check_flag(self.batch_norm, "batch_norm")

    def run(self, job: Job) -> Outcome:
        if self.method != "distance" and job.distance is not None:
            raise UserError(f"task.method={self.method} takes no distance: add distance=none.")
        data: FactorTransfer = job.dataset(job.data, job.cache)
        compute = choose_compute(job.device, self.precision)
        backbone, width = self.backbone.build(self.image_size)
        head = regressor(width, len(data.factors), batch_norm=self.batch_norm)
        network = nn.ModuleDict({"backbone": backbone, "head": head})
        if self.method == "dann":
            network["critic"] = DomainCritic(width, CRITIC_WIDTH)
        compute.place(network)

        def target_errors() -> Tensor:
            return self._evaluate(network, data.target, self.statistics, compute)[0]

        target = self._inputs(data.target.train)
        curve = self._train(network, data.source.train, target, target_errors, compute, job)
        metrics = self._metrics(network, data, curve, compute)
        network["backbone"] = self._settled(backbone, target, self.statistics, compute)
        checkpoints.save(job.folder / checkpoints.MODEL, {"network": network.state_dict()})
        return Outcome(
            metrics,
            sources=(*data.files, *self.backbone.sources()),
            materials=(*data.materials, self.backbone.describe()),
            compute=compute,
        )

    def _train(
        self,
        network: nn.ModuleDict,
        source: Split,
        target: Inputs,
        target_errors: Callable[[], Tensor],
        compute: Compute,
        job: Job,
    ) -> dict[int, float]:
        """Returns the summed target error by step, which is only noted and steers nothing."""
        backbone, *heads = network.values()
        optimiser = self.optimiser.build(backbone, heads)
        adapts = job.distance is not None or self.method != "distance"
        images, curve = self._inputs(source), dict[int, float]()
        parts: Parts = {"network": network, "optimiser": optimiser}
        for step in resumable(job, "regression", self.steps, parts, curve):
            network.train()
            rows = shuffled_rows(images.size, self.batch_size, step, job.seed, 0)
            features = compute.apply(backbone, images.for_training(rows))
            labels = torch.from_numpy(source.labels[rows]).to(compute.device)
            loss = source_loss = nn.functional.mse_loss(network["head"](features), labels)
            if self.feature_norm is not None:
                power = self.feature_norm_power
                gap = features.norm() ** power - self.feature_norm**power
                loss = loss + self.feature_norm_weight * gap**2
            if adapts:
                # A pass of its own, so that batch norm standardises each domain apart.
                rows = shuffled_rows(target.size, self.batch_size, step, job.seed, 1)
                others = compute.apply(backbone, target.for_training(rows))
                require_finite(step, source_features=features, target_features=others)
                loss = loss + self.weight * self._alignment(network, features, others, step, job)
            require_finite(step, loss=loss)
            self.optimiser.descend(optimiser, loss, step)
            if step % LOG_EVERY == 0:
                job.log({"loss": loss.item(), "source_loss": source_loss.item()}, step)
            if step % self.evaluate_every == 0 or step == self.steps:
                curve[step] = float(target_errors().sum())
                job.log({"target_mae": curve[step]}, step)
        return curve

    def _alignment(
        self, network: nn.ModuleDict, source: Tensor, target: Tensor, step: int, job: Job
    ) -> Tensor:
        if job.distance is not None:
            with as_user_error("The features do not suit this distance"):
                return job.distance(source, target)
        if self.method == "dann":
            return network["critic"](source, target, ramp(REVERSAL_RATE * step / self.steps))
        # AFN (Xu et al. 2019) asks every feature vector to grow by 1, at every step.
        lengths = (features.norm(dim=1) for features in (source, target))
        return torch.stack([(one - one.detach() - 1).square().mean() for one in lengths]).sum()

    def _inputs(self, split: Split) -> Inputs:
        def load(rows: np.ndarray) -> Tensor:
            images = torch.from_numpy(split.render(rows)).permute(0, 3, 1, 2) / 255
            size = self.image_size
            return nn.functional.interpolate(images, size, mode="bilinear", antialias=True)

        return Inputs(len(split.labels), load)

    def _settled(
        self, backbone: nn.Module, images: Inputs, statistics: str, compute: Compute
    ) -> nn.Module:
        """The backbone for evaluation. Running statistics blend both domains, and suit neither."""
        if statistics == "domain":
            backbone = deepcopy(backbone)
            steps = range(1, STATISTICS_BATCHES + 1)
            rows = (shuffled_rows(images.size, self.batch_size, step, 0) for step in steps)
            update_bn(map(images.load, rows), backbone, compute.device)
        return backbone

    @torch.no_grad()
    def _evaluate(
        self, network: nn.ModuleDict, domain: FactorDomain, statistics: str, compute: Compute
    ) -> tuple[Tensor, Tensor]:
        """Each factor's mean absolute error on the test images, and their features."""
        network.eval()
        unlabelled = self._inputs(domain.train)
        backbone = self._settled(network["backbone"], unlabelled, statistics, compute)
        batches = self._inputs(domain.test).in_order(EVALUATION_BATCH)
        features = torch.cat([compute.apply(backbone, batch) for batch in batches])
        predicted, labels = network["head"](features).cpu(), torch.from_numpy(domain.test.labels)
        return mean_absolute_error(predicted, labels, labels.shape[1]).view(-1), features.cpu()

    def _metrics(
        self,
        network: nn.ModuleDict,
        data: FactorTransfer,
        curve: dict[int, float],
        compute: Compute,
    ) -> dict[str, float]:
        on_target = {way: self._evaluate(network, data.target, way, compute) for way in STATISTICS}
        errors, target = on_target[self.statistics]
        source_errors, source = self._evaluate(network, data.source, self.statistics, compute)
        require_finite(self.steps, source_features=source, target_features=target)
        guess = np.median(data.source.train.labels, 0)
        constant_error = float(abs(data.target.test.labels - guess).mean(0).sum())
        collapsed = source_errors.sum() > 0.9 * constant_error
        if collapsed:
            log.warning(
                "Collapse: even on the source, the network is hardly better than a constant. "
                "Lower task.weight or the learning rate, or raise task.steps."
            )
        return {
            "mae": float(errors.sum()),
            "oracle_mae": min(curve.values()),
            "source_mae": float(source_errors.sum()),
            **{
                f"mae_{name}": float(error)
                for name, error in zip(data.factors, errors, strict=True)
            },
            **{f"{way}_statistics_mae": float(on_target[way][0].sum()) for way in STATISTICS},
            "constant_mae": constant_error,
            "collapsed": int(collapsed),
            **_geometry(source, target, self.batch_size),
        }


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
