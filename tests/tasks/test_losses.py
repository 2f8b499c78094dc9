"""The trial of losses: its problems, its scores, and its tables."""

import math
from pathlib import Path

import pytest
import torch
from pytest import approx
from scipy.linalg import sqrtm

from mrd.benchmarks.losses import models, problems, task
from mrd.report import sections
from mrd.report.benchmarks import losses
from mrd.store import records

ROOT = Path(__file__).parents[2]


def test_it_learns_a_thin_gaussian_that_mrd_flattens(learn):
    options = "task=losses task.steps=600 task.pace=1.5 task.equal_time=false"
    debiased, plain = (learn(options, f"distance={name}") for name in ("debiased", "mrd"))
    assert debiased["metrics"]["score"] < 1 < 20 < plain["metrics"]["score"]


@pytest.mark.parametrize(
    "problem", ["round", "mixture", "drawing", "prior", "alignment", "narrow", "shape", "colours"]
)
def test_it_learns_each_problem_better_with_more_steps(learn, problem):
    options = f"task=losses dataset.problem={problem} task.batch_size=32 task.equal_time=false"
    before, after = (learn(options, f"task.steps={n}")["metrics"]["score"] for n in (1, 120))
    assert after < 0.9 * before


def test_equal_time_gives_a_dearer_loss_fewer_steps(mrd_command, monkeypatch):
    monkeypatch.setattr(task.LossTrial, "_cost", lambda *_: 4.0)
    _, short, long = (
        mrd_command("task=losses", "budget=smoke", f"task.steps={n}")[-1]["metrics"]
        for n in (1, 2, 8)
    )
    assert long["score_in_time"] == short["score"] != long["score"]


def test_a_run_may_have_only_equal_time_and_blocks(mrd_command, monkeypatch):
    monkeypatch.setattr(task.LossTrial, "_cost", lambda *_: 4.0)
    options = "task=losses", "budget=smoke"
    changes = "task.steps=2", "task.steps=8 task.equal_steps=false", "task.steps=2 task.block=4"
    short, timed, cut = (mrd_command(*options, *one.split())[-1]["metrics"] for one in changes)
    assert timed["score"] == short["score"] != cut["score"]


def test_of_several_weights_the_best_counts(mrd_command):
    options = "task=losses", "budget=smoke", "dataset.problem=prior", "task.equal_time=false"
    *alone, both = (
        mrd_command(*options, f"task.weights=[{weights}]")[-1]["metrics"]
        for weights in ("0.01", "10", "0.01,10")
    )
    assert both == min(alone, key=lambda metrics: metrics["score"]) and alone[0] != alone[1]


def test_the_scores_have_their_known_values():
    twice = models.AffineMap(torch.zeros(3), 2 * torch.eye(3))
    assert twice.requires_grad_(False).score() == approx(3 * (4 + 1 / 4 - 2) / 4)
    x, y = torch.randn(2, 1500, 2, generator=torch.Generator().manual_seed(0))
    assert models.nearest_neighbour_accuracy(x, y) == approx(0.5, abs=0.04)
    assert models.nearest_neighbour_accuracy(x, y + 20) == 1
    line = torch.arange(4.0)[:, None]
    assert models.relative_w1(line + 6, line, line.flip(0) + 2) == approx(3)
    digits = problems.problems(Path(), "drawing", held_out=False).make().digits
    real, made = (digits._features(one).double() for one in (digits.unseen, digits.images / 2))
    first, second = real.T.cov().numpy(), made.T.cov().numpy()
    spread = (first + second - 2 * sqrtm(first @ second).real).trace()
    expected = float((real.mean(0) - made.mean(0)).square().sum()) + spread
    assert digits.frechet_distance(digits.images / 2) == approx(expected, rel=1e-5)


def test_ranks_are_shared_in_a_tie_and_need_every_problem():
    def line(*values):
        return [[records.Record(None, "", {}, {}, {"score": one}, 0, {})] for one in values]

    lines = {"a": line(1, 5), "b": line(2, 5), "c": line(3, 1), "d": [*line(0), []]}
    assert losses.mean_ranks(lines, "score") == {"a": 1.75, "b": 2.25, "c": 2}


def test_each_row_has_the_settings_that_won_its_search():
    runs = records.read_bundle(ROOT / "results/losses-search.jsonl")
    winners = losses.winners(sections.grid_of("losses-search", runs))
    assert len(runs) == 8 * len(winners) == 8 * 8 * 10
    assert not any(run.config["dataset"]["held_out"] for run in runs)
    for run in records.read_bundle(ROOT / "results/losses.jsonl"):
        assert run.config["dataset"]["held_out"] and math.isfinite(run.metrics["score"])
        if winner := winners.get((run.row, losses.column(run) + losses.DEVELOPMENT)):
            assert run.config["distance"] == winner.config["distance"]
            assert run.config["task"]["pace"] == winner.config["task"]["pace"]
            assert run.metrics.get("weight") == winner.metrics.get("weight")
        else:
            assert run.row in ("Debiased MRD, no options", "Energy MRD, no options")


def test_each_size_of_block_has_a_row_of_its_own():
    runs = records.read_bundle(ROOT / "results/losses-large.jsonl")
    grid = sections.grid_of("losses-large", runs)
    rows = [line[0] for line in losses.at_a_large_batch(grid)[""][2]]
    assert len(grid.runs) == len(runs) and len(rows) == 7 * 3
    assert {"MMD", "MMD, in blocks of 64", "MMD, in blocks of 128"} < {*rows}
