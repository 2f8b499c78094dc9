import numpy as np
import problems
import pytest
import torch
from interruptions import killed_at, same_weights
from pytest import approx

from mrd.datasets import dsprites
from mrd.training.heads import DomainCritic

SMOKE = "task=regression", "budget=smoke"
SMALL = *SMOKE, "task.image_size=8"
DANN = "distance=none", "task.method=dann"


SHORTCUT = problems.arguments("regression", "squares", "factor_with_a_shortcut")
SHORTCUT += ("task.steps=150 task.evaluate_every=150 task.batch_size=24 task.optimiser.decay=0.01",)


@pytest.mark.parametrize(
    ("choice", "adapts"),
    [
        ("distance=none", False),
        ("distance=mmd task.weight=0.3", True),
        ("distance=wasserstein task.weight=0.05", True),
        ("distance=mrd task.weight=0.3 distance.kernel.scale=2", True),
    ],
)
def test_it_learns_the_target_only_with_a_distance(learn, choice, adapts):
    metrics = learn(*SHORTCUT, choice)["metrics"]
    assert metrics["source_mae"] < 0.5 * metrics["constant_mae"]
    assert (metrics["mae"] < 0.5 * metrics["constant_mae"]) == adapts
    assert metrics["oracle_mae"] <= metrics["mae"] == metrics["mae_level"]


def test_it_learns_the_source_under_dann(learn):
    """How far the game moves the target is too erratic to assert."""
    metrics = learn(*SHORTCUT, *DANN)["metrics"]
    assert metrics["source_mae"] < 0.5 * metrics["constant_mae"]


def test_dann_moves_the_features_so_as_to_confuse_its_critic(mrd_command, monkeypatch):
    forward, changes = DomainCritic.forward, []

    def watched(critic, source, target, reversal):
        loss = forward(critic, source, target, reversal)
        (slope,) = torch.autograd.grad(loss, target, retain_graph=True)
        moved = target - 0.01 * slope / slope.norm()
        changes.append((forward(critic, source, moved, reversal) - loss).item())
        return loss

    monkeypatch.setattr(DomainCritic, "forward", watched)
    mrd_command(*SHORTCUT[:-1], *DANN, "task.steps=3")
    assert len(changes) == 3 and min(changes) > 0


def test_it_learns_larger_features_under_afn(learn):
    plain, grown = (
        learn(*SHORTCUT, f"distance=none task.method=afn task.weight={weight}")["metrics"]
        for weight in (0, 0.005)
    )
    assert grown["feature_norm"] > 1.5 * plain["feature_norm"]
    assert grown["source_mae"] < 0.5 * grown["constant_mae"]


@pytest.mark.parametrize("wanted", [20, 40])
def test_it_learns_the_norm_that_equation_8_asks_for(learn, wanted):
    metrics = learn(*SHORTCUT, f"distance=none task.feature_norm={wanted}")["metrics"]
    assert metrics["feature_norm"] == approx(wanted, rel=0.25)


def test_it_learns_to_close_the_first_angle_under_rsd(learn):
    plain, aligned = (learn(*SMOKE, f"task.steps=20 task.weight={w}")["metrics"] for w in (0, 0.2))
    assert 1 - aligned["first_cosine"] < (1 - plain["first_cosine"]) / 4
    assert aligned["mae"] == approx(sum(aligned[f"mae_{name}"] for name in dsprites.FACTORS))


def test_target_labels_never_reach_training(mrd_command, monkeypatch):
    (honest,) = mrd_command(*SMALL, "task.steps=5", "task.evaluate_every=2")
    honest["folder"] = honest["folder"].rename("honest")
    data = dsprites.squares()
    for split in data.target:
        np.random.default_rng(0).shuffle(split.labels)
    monkeypatch.setattr(dsprites, "squares", lambda *folders: data)
    (shuffled,) = mrd_command(*SMALL, "task.steps=5", "task.evaluate_every=2")
    assert shuffled["metrics"]["mae"] != honest["metrics"]["mae"]
    assert same_weights(honest, shuffled)


@pytest.mark.slow
def test_a_resumed_run_ends_with_the_same_weights(mrd_command):
    arguments = *SMALL, *DANN, "task.batch_norm=true", "task.steps=6", "task.evaluate_every=2"
    (unbroken,) = mrd_command(*arguments)
    unbroken["folder"] = unbroken["folder"].rename("unbroken")
    with killed_at(4):
        mrd_command(*arguments, "checkpoint_seconds=0")
    (resumed,) = mrd_command(*arguments)
    assert resumed["metrics"] == unbroken["metrics"]
    assert same_weights(unbroken, resumed)


def test_the_critic_reverses_the_gradient():
    torch.manual_seed(0)
    critic, features = DomainCritic(3, 4), torch.randn(2, 5, 3, requires_grad=True)
    plain, reverse = (
        torch.autograd.grad(critic(*features, reversal), features)[0] for reversal in (-1, 0.5)
    )
    torch.testing.assert_close(reverse, -0.5 * plain)
    assert plain.abs().max() > 0


@pytest.mark.slow
def test_the_appendix_reports(mrd_command, report_command, tmp_path):
    quick = "budget=smoke", "task.steps=1", "dataset={source:color,target:noisy}", "seed=0"
    for name, rows in (("table1", "none_bn"), ("table2", "rsd"), ("norms", "afn,norm_25")):
        metrics = mrd_command(f"experiment=rsd-{name}", f"+row/rsd={rows}", *quick)[-1]["metrics"]
        report_command(f"rsd-{name}")
        text = (tmp_path / f"outputs/tables/rsd-{name}.md").read_text(encoding="utf-8")
        expected = {
            "table1": "| ResNet-18 w/ BN | ours | {running_statistics_mae:.2f} | – |",
            "table2": "| RSD | ours | {running_statistics_mae:.2f} "
            "| {running_statistics_first_cosine:.3f} |",
            "norms": "| running | Equation 8, R = 25 | {feature_norm:.0f} | {mae:.3f} |",
        }
        assert expected[name].format(**metrics) in text
        assert name != "table2" or "| RL→T (ours: dSprites C→N), MAE |" in text
