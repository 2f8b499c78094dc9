"""Unsupervised domain adaptation for classification: equation 12 of the MRD paper."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from mrd._core.errors import UserError, as_user_error
from mrd._core.inputs import check_choice, check_count, check_flag, check_positive
from mrd.datasets.domains import Domain, Transfer
from mrd.distances.base import Distance
from mrd.kernels import ClassConditional
from mrd.networks.backbones import Backbone
from mrd.networks.transfer import Classifier
from mrd.store import checkpoints
from mrd.tasks.adaptation import features, weight_search, without_labels
from mrd.tasks.adaptation.weight_search import Trial
from mrd.training.batches import Inputs, shuffled_rows
from mrd.training.compute import PRECISIONS, Compute, choose_compute
from mrd.training.job import Job, Outcome
from mrd.training.loop import LOG_EVERY, Diverged, Parts, require_finite, resumable
from mrd.training.sgd import AnnealedSGD, ramp

log = logging.getLogger(__name__)

RAMP_RATE = 10


class TrainingData(NamedTuple):
    """All that training may see. The target's labels are not here."""

    source: Inputs
    source_labels: Tensor
    target: Inputs
    target_structure: without_labels.Structure
    classes: int
    width: int  # of the backbone's features
    distance: Distance | None
    compute: Compute


@dataclass(frozen=True)
class Adaptation:
    """conf/task/adaptation.yaml describes the settings."""

    backbone: Backbone
    frozen: bool
    image_size: int
    precision: str
    bottleneck: int
    steps: int
    evaluate_every: int
    batch_size: int
    optimiser: AnnealedSGD
    weights: list[float]
    ramp: bool
    conditional: bool
    balancing_rounds: int
    generated: bool = False  # the runner then hands over generated data

    def __post_init__(self) -> None:
        for name in ("image_size", "bottleneck", "steps", "evaluate_every"):
            check_count(getattr(self, name), name)
        check_count(self.batch_size, "batch_size", least=2)
        check_count(self.balancing_rounds, "balancing_rounds", least=0)
        check_choice(self.precision, "precision", PRECISIONS)
        for name in ("frozen", "ramp", "conditional"):
            check_flag(getattr(self, name), name)
        if not isinstance(self.weights, list) or not self.weights:
            raise ValueError(f"weights must be a list such as [0.5], not {self.weights!r}")
        for weight in self.weights:
            check_positive(weight, "each of weights", or_zero=True)

    def run(self, job: Job) -> Outcome:
        if self.conditional and not hasattr(job.distance, "kernel"):
            raise UserError("task.conditional needs a distance with a kernel, such as mrd or mmd.")
        data: Transfer = job.dataset(job.data)
        given = self._training_data(data, job)
        score = partial(weight_search.accuracy, data=data)
        trials, failure = [], None
        weights = self.weights if job.distance is not None else [0.0]
        for index, weight in enumerate(weights):
            try:
                trials.append(self._train(given, weight, _later(job, index * self.steps), score))
            except Diverged as error:
                log.warning("Weight %g is left out. %s", weight, failure := error)
        if not trials:
            raise Diverged(f"No weight trained. {failure}")
        chosen = weight_search.choose(trials)
        checkpoints.save(
            job.folder / checkpoints.MODEL, {"network": chosen.state, "classes": data.classes}
        )
        weight_search.write_predictions(job.folder / "predictions.csv", chosen, data)
        use = "frozen features" if self.frozen else "fine-tuned"
        return Outcome(
            weight_search.metrics(chosen, trials, data),
            sources=(*data.files, *self.backbone.sources()),
            materials=(*data.materials, f"{self.backbone.describe()}, {use}"),
            compute=given.compute,
        )

    def _training_data(self, data: Transfer, job: Job) -> TrainingData:
        compute = choose_compute(job.device, self.precision)

        def pretrained(domain: Domain) -> Tensor:
            return without_labels.standardised(
                features.frozen(domain.pictures, self.backbone, self.image_size, compute, job.cache)
            )

        classes, target_features = len(data.classes), pretrained(data.target)
        if self.frozen:
            source, target = map(features.rows_of, (pretrained(data.source), target_features))
        else:
            source, target = (
                features.pixels(domain.pictures, self.image_size)
                for domain in (data.source, data.target)
            )
        distance: Any = job.distance
        if self.conditional:
            distance = replace(distance, kernel=ClassConditional(distance.kernel, classes))
        return TrainingData(
            source,
            torch.from_numpy(data.source.labels),
            target,
            without_labels.structure(target_features, classes, job.seed),
            classes,
            target_features.shape[1],
            distance,
            compute,
        )

    def _train(
        self, given: TrainingData, weight: float, job: Job, score: Callable[[Tensor], float | None]
    ) -> Trial:
        """`score` knows the target's labels. Its results are only logged."""
        torch.manual_seed(job.seed)  # every weight starts from the same network
        backbone = nn.Identity() if self.frozen else self.backbone.build(self.image_size)[0]
        network = Classifier(backbone, given.width, self.bottleneck, given.classes)
        given.compute.place(network)
        optimiser = self.optimiser.build(backbone, [network.bottleneck, network.head])
        # Until the first evaluation, every class is equally likely for every target image.
        guesses = torch.full((given.target.size, given.classes), 1 / given.classes)
        history: dict[str, Any] = {"guesses": guesses, "predicted": {}}
        parts: Parts = {"network": network, "optimiser": optimiser}
        for step in resumable(job, f"weight {weight:g}", self.steps, parts, history):
            network.train()
            rows = shuffled_rows(given.source.size, self.batch_size, step, job.seed, 0)
            source = _encode(network, given.source.for_training(rows), given.compute)
            labels = given.source_labels[rows].to(source.device)
            loss = source_loss = nn.functional.cross_entropy(network.head(source), labels)
            if given.distance is not None:
                rows = shuffled_rows(given.target.size, self.batch_size, step, job.seed, 1)
                target = _encode(network, given.target.for_training(rows), given.compute)
                require_finite(step, source_features=source, target_features=target)
                if self.conditional:
                    source = torch.cat([source, nn.functional.one_hot(labels, given.classes)], 1)
                    target = torch.cat([target, history["guesses"][rows].to(target.device)], 1)
                share = ramp(RAMP_RATE * step / self.steps) if self.ramp else 1
                with as_user_error("The features do not suit this distance"):
                    loss = loss + weight * share * given.distance(source, target)
            require_finite(step, loss=loss)
            self.optimiser.descend(optimiser, loss, step)
            if step % LOG_EVERY == 0:
                job.log({"loss": loss.item(), "source_loss": source_loss.item()}, step)
            if step % self.evaluate_every == 0 or step == self.steps:
                history["features"], logits = self._evaluate(network, given.target, given.compute)
                require_finite(step, predictions=logits)
                history["guesses"] = without_labels.pseudo_labels(
                    logits, given.target_structure.neighbours, self.balancing_rounds
                )
                history["logits"], history["predicted"][step] = logits, logits.argmax(1)
                if (accuracy := score(logits.argmax(1))) is not None:
                    job.log({"target_accuracy": accuracy}, step)
        return Trial(
            weight,
            {name: tensor.cpu() for name, tensor in network.state_dict().items()},
            float(history["features"].var(0).sum().sqrt()),
            without_labels.effective_rank(history["features"]),
            history["logits"],
            tuple(history["predicted"].values()),
            without_labels.agreement(history["logits"].argmax(1), given.target_structure.clusters),
        )

    @torch.no_grad()
    def _evaluate(
        self, network: Classifier, inputs: Inputs, compute: Compute
    ) -> tuple[Tensor, Tensor]:
        network.eval()
        batches = inputs.in_order(1024 if self.frozen else self.batch_size)
        encoded = torch.cat([_encode(network, batch, compute) for batch in batches])
        return encoded.cpu(), network.head(encoded).cpu()


def _later(job: Job, offset: int) -> Job:
    """W&B's steps must rise, so each weight's curve follows the one before."""
    return replace(job, log=lambda values, step: job.log(values, offset + step))


def _encode(network: Classifier, batch: Tensor, compute: Compute) -> Tensor:
    return network.bottleneck(compute.apply(network.backbone, batch))
