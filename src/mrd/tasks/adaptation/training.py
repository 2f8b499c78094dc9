"""Training one classifier by equation 12 of the MRD paper, for one weight on the distance."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from mrd.tasks.adaptation import without_labels
from mrd.tasks.adaptation.outcomes import Trial
from mrd.training.compute import Compute
from mrd.training.heads import Classifier
from mrd.training.job import Job
from mrd.training.loop import (
    LOG_EVERY,
    Inputs,
    Parts,
    measured,
    require_finite,
    resumable,
    shuffled_rows,
    watch,
)
from mrd.training.sgd import AnnealedSGD, ramp

RAMP_RATE = 10


class Side(NamedTuple):
    """One domain's images, and what is applied to their features after the backbone."""

    inputs: Inputs
    after_backbone: Callable[[Tensor], Tensor] = nn.Identity()


class Training(NamedTuple):
    """All that training may see. The target's labels are not here."""

    source: Side
    source_labels: Tensor
    target: Side
    target_structure: without_labels.Structure
    compute: Compute
    steps: int
    evaluate_every: int
    batch_size: int
    optimiser: AnnealedSGD
    ramp: bool
    conditional: bool
    balancing_rounds: int
    # A last stage keeps its batch norm's statistics, on which the head was fitted.
    fixed_statistics: bool = False


def train(
    network: Classifier,
    given: Training,
    weight: float,
    job: Job,
    name: str,
    score: Callable[[Tensor], float | None],
    start: Trial | None = None,
) -> Trial:
    """Trains the network at one weight. `score` knows the target's labels, and is only logged."""
    compute, classes = given.compute, network.head.out_features
    compute.place(network)
    optimiser = given.optimiser.build(network.backbone, [network.bottleneck, network.head])
    # Until the first evaluation, every class is equally likely for every target image.
    guesses = torch.full((given.target.inputs.size, classes), 1 / classes)
    guesses = _pseudo_labels(start.logits, given) if start else guesses
    history: dict[str, Any] = {"guesses": guesses, "predicted": {}}
    parts: Parts = {"network": network, "optimiser": optimiser}
    for step in resumable(job, name, given.steps, parts, history):
        network.train(not given.fixed_statistics)
        rows = shuffled_rows(given.source.inputs.size, given.batch_size, step, job.seed, 0)
        source = _encode(network, given.source, given.source.inputs.for_training(rows), compute)
        labels = compute.take(given.source_labels, rows)
        loss = source_loss = nn.functional.cross_entropy(network.head(source), labels)
        if job.distance is not None:
            others = shuffled_rows(given.target.inputs.size, given.batch_size, step, job.seed, 1)
            batch = given.target.inputs.for_training(others)
            target = _encode(network, given.target, batch, compute)
            if given.conditional:
                source = torch.cat([source, nn.functional.one_hot(labels, classes)], 1)
                target = torch.cat([target, compute.take(history["guesses"], others)], 1)
            share = ramp(RAMP_RATE * step / given.steps) if given.ramp else 1
            loss = loss + weight * share * measured(job.distance, source, target, step, "features")
        watch(step, loss=loss)
        given.optimiser.descend(optimiser, loss, step, given.steps)
        if step % LOG_EVERY == 0:
            job.log({"loss": loss.item(), "source_loss": source_loss.item()}, step)
        if step % given.evaluate_every == 0 or step == given.steps:
            history["features"], logits = _evaluate(network, given)
            require_finite(step, predictions=logits)
            history["guesses"] = _pseudo_labels(logits, given)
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
        given.target_structure.agreement(history["logits"].argmax(1)),
    )


def _pseudo_labels(logits: Tensor, given: Training) -> Tensor:
    neighbours = given.target_structure.neighbours
    return without_labels.pseudo_labels(logits, neighbours, given.balancing_rounds)


@torch.no_grad()
def _evaluate(network: Classifier, given: Training) -> tuple[Tensor, Tensor]:
    network.eval()
    is_frozen = isinstance(network.backbone, nn.Identity)
    batches = given.target.inputs.in_order(1024 if is_frozen else given.batch_size)
    encoded = torch.cat([_encode(network, given.target, batch, given.compute) for batch in batches])
    return encoded.cpu(), network.head(encoded).cpu()


def _encode(network: Classifier, side: Side, batch: Tensor, compute: Compute) -> Tensor:
    return network.bottleneck(side.after_backbone(compute.apply(network.backbone, batch)))
