"""Unsupervised domain adaptation for classification: equation 12 of the MRD paper, or our own."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Literal

import torch
from torch import Tensor, nn

from mrd._core.errors import UserError
from mrd._core.options import Count, CountOrZero, Positive, PositiveOrZero, ShareOrZero, TwoOrMore
from mrd.kernels import ClassConditional
from mrd.readers import scales
from mrd.readers.domains import Transfer
from mrd.tasks.adaptation import model, on_features, outcomes, without_labels
from mrd.tasks.adaptation.outcomes import Trial
from mrd.tasks.adaptation.training import Side, Training, train
from mrd.tasks.adaptation.without_labels import Standardiser
from mrd.training.backbones import Backbone
from mrd.training.compute import Precision
from mrd.training.features import Extractor, rows_of
from mrd.training.heads import Classifier
from mrd.training.job import Job, Outcome
from mrd.training.loop import Diverged
from mrd.training.sgd import AnnealedSGD

log = logging.getLogger(__name__)

Score = Callable[[Tensor], float | None]


@dataclass(frozen=True)
class LastStage:
    """Further training of the chosen network, in which the backbone's last stage takes part."""

    steps: CountOrZero = 0
    evaluate_every: Count = 100
    batch_size: TwoOrMore = 32
    learning_rate: Positive = 0.003
    warmup: ShareOrZero = 0
    cooldown: ShareOrZero = 0


@dataclass(frozen=True)
class Adaptation:
    """conf/task/adaptation.yaml describes the settings."""

    backbone: Backbone
    frozen: bool
    image_size: Count
    precision: Precision
    bottleneck: Count
    steps: Count
    evaluate_every: Count
    batch_size: TwoOrMore
    optimiser: AnnealedSGD
    weights: list[PositiveOrZero]
    ramp: bool
    conditional: bool
    balancing_rounds: CountOrZero
    weight_rule: Literal["classes"]  # It has one value, and stays since runs are named by it.
    generated: bool = False  # The runner then hands over generated data.
    last_stage: LastStage = LastStage()
    method: Literal["network", on_features.Method] = "network"

    option_revisions: ClassVar = {"self_training": 1, "linear": 1}

    def run(self, job: Job) -> Outcome:
        if self.method == "network":
            return self._train_networks(job.dataset(job.data), job)
        if job.distance is not None:
            raise UserError(f"task.method={self.method} takes no distance. Add distance=auto.")
        if not self.frozen or self.last_stage.steps:
            raise UserError(
                f"task.method={self.method} works on frozen features. To fine-tune a network, name "
                "a distance, such as distance=mrd."
            )
        return self._fit_to_features(self.method, job.dataset(job.data), job)

    def _fit_to_features(self, method: on_features.Method, data: Transfer, job: Job) -> Outcome:
        log.info("task.method=%s trains no network, and reads none of its options.", method)
        compute = job.compute(self.precision)
        extractor = Extractor(self.backbone, self.image_size, compute, job.cache)
        source, target = (extractor.features(x.pictures) for x in (data.source, data.target))
        fitted = on_features.fit(
            method, source.numpy(), data.source.labels, target.numpy(), job.seed
        )
        if fitted.model is not None:
            scale = scales.shared_by(data.target.pictures + data.source.pictures)
            model.save(job.folder, fitted.model, data.classes, extractor, scale)
        predicted = fitted.logits.argmax(1)
        outcomes.write_predictions(job.folder, fitted.logits, data)
        accuracy = outcomes.accuracy(predicted, data)
        scores = {} if accuracy is None else {"accuracy": accuracy}
        return Outcome(
            scores | fitted.metrics | outcomes.counts(data),
            sources=(*data.files, *self.backbone.sources()),
            materials=(*data.materials, f"{self.backbone.describe()}, frozen features"),
            images=(outcomes.draw_classes(job.folder, predicted, data),),
            compute=compute,
        )

    def _train_networks(self, data: Transfer, job: Job) -> Outcome:
        if self.conditional:
            job = _by_class(job, len(data.classes))
        compute = job.compute(self.precision)
        extractor = Extractor(self.backbone, self.image_size, compute, job.cache)
        stage = None
        if self.frozen and self.last_stage.steps:
            stage = extractor.encoder().split_off_last_stage()  # first, so a refusal costs nothing
        features = extractor.features(data.target.pictures)
        given = self._training(data, extractor, features)
        score = partial(outcomes.accuracy, data=data)

        def new_network(backbone: nn.Module) -> Classifier:
            return Classifier(backbone, features.shape[1], self.bottleneck, len(data.classes))

        trials = self._search(new_network, given, job, score)
        final = chosen = outcomes.choose(trials)
        use, moved = "frozen features" if self.frozen else "fine-tuned", dict[str, float]()
        if stage is not None:
            later = _apart(job, "last_stage", len(self.weights) * self.steps)
            given = self._on_activations(given, data, extractor)
            final, moved = _tune(new_network(stage), given, chosen, later, score)
            use = "with its last stage fine-tuned"
        statistics = Standardiser.fitted_to(features) if self.frozen else None
        scale = scales.shared_by(data.target.pictures + data.source.pictures)
        model.save(
            job.folder, model.Network(final.state, statistics), data.classes, extractor, scale
        )
        outcomes.write_predictions(job.folder, final.logits, data)
        return Outcome(
            outcomes.of_trials(final, trials, data) | moved,
            sources=(*data.files, *self.backbone.sources()),
            materials=(*data.materials, f"{self.backbone.describe()}, {use}"),
            images=(outcomes.draw_weights(job.folder, trials, data),),
            compute=compute,
        )

    def _training(self, data: Transfer, extractor: Extractor, target_features: Tensor) -> Training:
        labels = torch.from_numpy(data.source.labels)
        target_features = _standardised(target_features)
        source_features = _standardised(extractor.features(data.source.pictures))
        if self.frozen:
            source, target = rows_of(source_features), rows_of(target_features)
        else:
            source, target = (
                extractor.pixels(domain.pictures) for domain in (data.source, data.target)
            )
        return Training(
            Side(source),
            labels,
            Side(target),
            without_labels.Structure.of(target_features, source_features, labels),
            extractor.compute,
            self.steps,
            self.evaluate_every,
            self.batch_size,
            self.optimiser,
            self.ramp,
            self.conditional,
            self.balancing_rounds,
        )

    def _search(
        self,
        new_network: Callable[[nn.Module], Classifier],
        given: Training,
        job: Job,
        score: Score,
    ) -> list[Trial]:
        trials, failure = [], None
        for index, weight in enumerate(self.weights if job.distance is not None else [0.0]):
            torch.manual_seed(job.seed)  # every weight starts from the same network
            backbone = nn.Identity() if self.frozen else self.backbone.build(self.image_size)[0]
            network = new_network(backbone)
            later = _apart(job, f"weight_{weight:g}", index * self.steps)
            try:
                trials.append(train(network, given, weight, later, f"weight {weight:g}", score))
            except Diverged as error:
                log.warning("Weight %g is left out. %s", weight, failure := error)
        if not trials:
            raise Diverged(f"No weight trained. {failure}")
        return trials

    def _on_activations(self, given: Training, data: Transfer, extractor: Extractor) -> Training:
        """The last stage's training. Each domain keeps its statistics, so the head stays fitted."""
        source, target = (
            Side(
                extractor.activations(images),
                Standardiser.fitted_to(extractor.features(images)).to(given.compute.device),
            )
            for images in (data.source.pictures, data.target.pictures)
        )
        stage = self.last_stage
        return given._replace(
            source=source,
            target=target,
            steps=stage.steps,
            evaluate_every=stage.evaluate_every,
            batch_size=stage.batch_size,
            optimiser=replace(
                self.optimiser,
                learning_rate=stage.learning_rate,
                warmup=stage.warmup,
                cooldown=stage.cooldown,
            ),
            ramp=False,
            fixed_statistics=True,
        )


def _tune(
    network: Classifier, given: Training, chosen: Trial, job: Job, score: Score
) -> tuple[Trial, dict[str, float]]:
    """Trains the last stage, and returns how far its weights moved, as a share of their norm."""
    network.load_state_dict(chosen.state, strict=False)
    before = _flat(network.backbone)
    final = train(network, given, chosen.weight, job, "last stage", score, chosen)
    moved = (_flat(network.backbone) - before).norm() / before.norm()
    return final, {"last_stage_change": float(moved)}


def _flat(network: nn.Module) -> Tensor:
    return torch.cat([weights.detach().flatten() for weights in network.parameters()]).cpu()


def _standardised(features: Tensor) -> Tensor:
    return Standardiser.fitted_to(features)(features)


def _by_class(job: Job, classes: int) -> Job:
    distance: Any = job.distance
    if not hasattr(distance, "kernel"):
        raise UserError("task.conditional needs a distance with a kernel, such as mrd or mmd.")
    return replace(
        job, distance=replace(distance, kernel=ClassConditional(distance.kernel, classes))
    )


def _apart(job: Job, name: str, offset: int) -> Job:
    """Gives one training's curves their own names and steps. The run's own steps must rise."""
    prefix = name.replace(".", "_")  # W&B reads a dot as a step into a nested value.

    def log_apart(values: Mapping[str, float | Path], step: int) -> None:
        named = {f"{prefix}/{key}": value for key, value in {**values, "step": step}.items()}
        job.log(named, offset + step)

    return replace(job, log=log_apart)
