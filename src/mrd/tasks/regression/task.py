"""Domain adaptation for regression (Chen et al. 2021): an image's factors, in a new domain."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn

from mrd import plots
from mrd._core.errors import UserError
from mrd._core.options import Count, Positive, PositiveOrZero, TwoOrMore
from mrd.datasets.factors import FactorTransfer, Split
from mrd.store import checkpoints
from mrd.tasks.regression.evaluation import Evaluation, inputs
from mrd.training.backbones import Backbone
from mrd.training.compute import Compute, Precision
from mrd.training.heads import DomainCritic, regressor
from mrd.training.job import Job, Outcome
from mrd.training.loop import LOG_EVERY, Inputs, Parts, measured, resumable, shuffled_rows, watch
from mrd.training.sgd import AnnealedSGD, ramp

CRITIC_WIDTH = 1024
# DANN's reversal is ramp(step / 1000) over 20,000 steps. A shorter run keeps that shape.
REVERSAL_RATE = 20


@dataclass(frozen=True)
class FactorRegression:
    """conf/task/regression.yaml describes the settings."""

    backbone: Backbone
    image_size: Count
    precision: Precision
    steps: Count
    evaluate_every: Count
    batch_size: TwoOrMore
    optimiser: AnnealedSGD
    method: Literal["distance", "dann", "afn"]
    weight: PositiveOrZero
    batch_norm: bool
    statistics: Literal["running", "domain"]
    feature_norm: Positive | None
    feature_norm_weight: Positive
    feature_norm_power: Count
    generated: bool = False  # The runner then hands over generated data.

    def run(self, job: Job) -> Outcome:
        if self.method != "distance" and job.distance is not None:
            raise UserError(f"task.method={self.method} takes no distance: add distance=none.")
        data: FactorTransfer = job.dataset(job.data, job.cache)
        compute = job.compute(self.precision)
        backbone, width = self.backbone.build(self.image_size)
        head = regressor(width, len(data.factors), batch_norm=self.batch_norm)
        network = nn.ModuleDict({"backbone": backbone, "head": head})
        if self.method == "dann":
            network["critic"] = DomainCritic(width, CRITIC_WIDTH)
        compute.place(network)

        evaluation = Evaluation(network, self.image_size, self.batch_size, compute)

        def target_errors() -> Tensor:
            return evaluation.errors(data.target, self.statistics)[0]

        target = inputs(data.target.train, self.image_size, compute)
        curve = self._train(network, data.source.train, target, target_errors, compute, job)
        metrics = evaluation.metrics(data, self.statistics, curve)
        predicted = evaluation.predict(data.target, self.statistics)[0].numpy()
        figure = plots.predictions(data.factors, data.target.test.labels, predicted)
        plots.save(figure, picture := job.folder / "predictions.png")
        network["backbone"] = evaluation.backbone(data.target, self.statistics)
        checkpoints.save(job.folder / checkpoints.MODEL, {"network": network.state_dict()})
        return Outcome(
            metrics,
            sources=(*data.files, *self.backbone.sources()),
            materials=(*data.materials, self.backbone.describe()),
            images=(picture,),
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
        images, curve = inputs(source, self.image_size, compute), dict[int, float]()
        parts: Parts = {"network": network, "optimiser": optimiser}
        for step in resumable(job, "regression", self.steps, parts, curve):
            network.train()
            rows = shuffled_rows(images.size, self.batch_size, step, job.seed, 0)
            features = compute.apply(backbone, images.for_training(rows))
            labels = compute.take(torch.from_numpy(source.labels), rows)
            loss = source_loss = nn.functional.mse_loss(network["head"](features), labels)
            if self.feature_norm is not None:
                power = self.feature_norm_power
                gap = features.norm() ** power - self.feature_norm**power
                loss = loss + self.feature_norm_weight * gap**2
            if adapts:
                # A pass of its own, so that batch norm standardises each domain apart.
                rows = shuffled_rows(target.size, self.batch_size, step, job.seed, 1)
                others = compute.apply(backbone, target.for_training(rows))
                loss = loss + self.weight * self._alignment(network, features, others, step, job)
            watch(step, loss=loss)
            self.optimiser.descend(optimiser, loss, step, self.steps)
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
            return measured(job.distance, source, target, step, "features")
        if self.method == "dann":
            return network["critic"](source, target, ramp(REVERSAL_RATE * step / self.steps))
        # AFN (Xu et al. 2019) asks every feature vector to grow by 1, at every step.
        lengths = (features.norm(dim=1) for features in (source, target))
        return torch.stack(
            [(length - length.detach() - 1).square().mean() for length in lengths]
        ).sum()
