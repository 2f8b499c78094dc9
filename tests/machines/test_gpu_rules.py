"""Rules that PyTorch enforces only on CUDA, held against runs on the CPU."""

from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from helpers import cloud
from interruptions import killed_at
from torch.optim.optimizer import register_optimizer_step_pre_hook

import mrd
from mrd.datasets import planted
from mrd.pairs.distance_cache import cached_pairwise
from mrd.pairs.matrix import enter
from mrd.runner import execute
from mrd.store import files
from mrd.text import sentence_models
from mrd.training.compute import Compute, choose_compute

CUDA = torch.device("cuda:1")
TRAININGS = [
    "task=gan task.normalisation=batch",
    "task=gan task.normalisation=spectral distance=none",
    "task=regression task.method=dann distance=none",
    "task=adaptation task.last_stage.steps=2 task.weights=[1]",
    "task=adaptation task.frozen=false task.conditional=true task.weights=[1]",
]
pytestmark = pytest.mark.usefixtures("blank_pictures")


@pytest.fixture
def pinned(monkeypatch):
    """Every `send` takes the path for CUDA, up to the copy. Returns the pinned tensors' shapes."""
    shapes, send = [], Compute.send

    def pin_memory(tensor):
        # This is what PyTorch does, with page-locked memory in place of the ordinary kind.
        copy = torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype).copy_(tensor)
        shapes.append(tuple(tensor.shape))
        return SimpleNamespace(to=lambda *_, **__: copy)

    monkeypatch.setattr(torch.Tensor, "pin_memory", pin_memory)
    monkeypatch.setattr(Compute, "send", lambda _, tensor: send(Compute(CUDA), tensor))
    return shapes


@pytest.fixture
def fused_steps():
    """Holds each step to CUDA's rule: a parameter, its gradient and its moments share a layout."""
    steps = []

    def layout(tensor):
        return [step for size, step in zip(tensor.shape, tensor.stride(), strict=True) if size > 1]

    def check(optimiser, *_):
        for group in optimiser.param_groups:
            for parameter in group["params"]:
                moments = [
                    v for key, v in optimiser.state.get(parameter, {}).items() if key != "step"
                ]
                for tensor in (parameter.grad, *moments):
                    if tensor is not None:
                        assert (layout(tensor), tensor.dtype) == (
                            layout(parameter),
                            parameter.dtype,
                        )
        steps.append(optimiser.defaults["fused"])

    hook = register_optimizer_step_pre_hook(check)
    yield steps
    hook.remove()


@pytest.mark.parametrize("training", TRAININGS)
def test_a_resumed_run_pins_and_steps_as_cuda_requires(mrd_command, pinned, fused_steps, training):
    options = *training.split(), "budget=smoke", "task.steps=2", "checkpoint_seconds=0"
    with killed_at(2):
        mrd_command(*options)
    before = len(fused_steps)
    mrd_command(*options)
    assert pinned and all(fused_steps) and len(fused_steps) > before


def test_an_expanded_tensor_is_pinned(pinned):
    grey = torch.arange(8).view(2, 1, 2, 2).expand(-1, 3, -1, -1)
    assert torch.equal(Compute(CUDA).send(grey), grey)
    assert pinned == [(2, 3, 2, 2)]


def test_a_copy_to_the_cpu_is_waited_for(monkeypatch):
    to, unawaited = torch.Tensor.to, []

    def watched(tensor, *arguments, non_blocking=False, **options):
        unawaited.append(non_blocking)
        return to(tensor, *arguments, **options)

    monkeypatch.setattr(torch.Tensor, "to", watched)
    Compute(torch.device("cpu")).send(torch.ones(1))
    enter(torch.zeros(1, 1), (torch.tensor([0]), torch.tensor([0]), torch.ones(1)), False)
    assert unawaited and not any(unawaited)


def test_the_precision_is_that_of_the_jobs_own_gpu(monkeypatch):
    current = [0]

    class Chosen:
        def __init__(self, device):
            self.index = device.index

        def __enter__(self):
            current.append(self.index)

        def __exit__(self, *_):
            current.pop()

    monkeypatch.setattr(torch.cuda, "device", Chosen)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: current[-1] == 1)
    monkeypatch.setattr(Compute, "describe", str)
    assert choose_compute(CUDA, "auto").bfloat16
    assert not choose_compute(torch.device("cuda:0"), "auto").bfloat16


@pytest.mark.parametrize(("vectors", "used"), [("sentence", "cuda"), ("tfidf", "cpu")])
def test_a_text_runs_record_names_the_device_used(
    mrd_command, monkeypatch, tiny_encoder, vectors, used
):
    load, asked = sentence_models.load, []
    monkeypatch.setattr(
        sentence_models, "load", lambda name, device, *_: asked.append(device) or load(name, "cpu")
    )
    monkeypatch.setattr(execute, "choose_device", lambda _: CUDA)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda *_: (9, 0))
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda *_: "Card")
    model = [f"vectors.model={tiny_encoder}"] if vectors == "sentence" else []
    files.write_rows(Path("texts.csv"), [{"text": text} for text in planted.corpus().texts])
    table = "dataset=table", "dataset.path=texts.csv", "task.n_clusters=3"
    (record,) = mrd_command("task=text", *table, f"vectors={vectors}", *model)
    assert record["provenance"]["hardware"]["device"] == used
    assert asked == (["cuda:1"] if model else [])


def _in_blocks(sets):
    return mrd.DebiasedMRD()(torch.cat(sets * 4), sets[0])


def _with_gradients(sets):
    return mrd.pairwise([points.clone().requires_grad_() for points in sets], mrd.MMD()).detach()


def _clustered(sets):
    return mrd.DDSC(2, tau=2, random_state=0).fit_predict(sets)


@pytest.mark.parametrize("work", [_in_blocks, _with_gradients, _clustered])
def test_the_default_device_plays_no_part(work):
    """Many programs make the GPU their default. A tensor that strays to "meta" has no values."""
    sets = [cloud(90, 2, seed=seed) + 3 * (seed % 2) for seed in range(6)]
    with torch.device("meta"):
        found = work(sets)
    assert found.tolist() == work(sets).tolist()


def test_the_default_device_plays_no_part_in_the_cache(tmp_path):
    sets = [mrd.WeightedSet(cloud(5, 2, seed=seed), torch.ones(5)) for seed in range(3)]
    with torch.device("meta"):
        found, _ = cached_pairwise(sets, mrd.MMD(), tmp_path, save_every=60)
    assert found.tolist() == mrd.pairwise(sets, mrd.MMD()).tolist()
