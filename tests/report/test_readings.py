"""A claim's verdict over the readings of its paper, on made-up records."""

from pathlib import Path

import pytest
from stored_runs import made_up

from mrd.report import verdicts, whole
from mrd.report.papers import cost, figure1, figure2

HARDWARE = {"processor": "a processor", "threads": 1}


def runs(task, row, dataset, metrics, seeds, settings=None, **data):
    """`metrics` gives a seed's scores."""
    config = {"task": settings or {}, "dataset": {"_target_": f"lab.{dataset}", **data}}
    config |= {"distance": None, "budget": {"name": "cpu"}, "names": {"dataset": dataset}}
    return [
        made_up(Path(), task, config | {"seed": seed}, metrics(seed), hardware=HARDWARE)._replace(
            row=row
        )
        for seed in range(seeds)
    ]


def judge(claim, **experiments):
    series = {name.replace("_", "-"): {"": found} for name, found in experiments.items()}
    return next(one for one in verdicts.judge_all(series) if claim in one.name)


def on_the_spiral(row, score, seeds):
    """0.8 is the bar, so scores about it decide nothing."""

    def metrics(seed):
        return dict.fromkeys(["precision", "recall"], score + 0.01 * (-1) ** seed)

    return runs("Transformation", row, "spiral", metrics, seeds, {"steps": 6000})


@pytest.mark.parametrize(
    ("scores", "verdict", "remark"),
    [
        ((0.9, 0.9, 0.9, 0.9), "reproduced with changes", ""),
        ((0.5, 0.5, 0.5, 0.5), "not reproduced", ""),
        ((0.5, 0.5, 0.9, 0.5), "holds under some readings", "1 of 4, namely unscaled data"),
        ((0.9, 0.9, 0.5, 0.8), "holds under some readings", "our initialisation; scaled data"),
        ((0.5, 0.5, 0.5, 0.8), "inconclusive", "seeds"),
        ((0.5,), "too few runs", "1 of its 4 readings"),
        ((0.9, 0.9), "too few runs", "2 of its 4 readings"),
    ],
)
def test_no_verdict_rests_on_one_reading(scores, verdict, remark):
    others = zip([*figure2.READINGS][1:], scores[1:], strict=False)
    found = judge(
        "learns the spiral",
        figure2=on_the_spiral("MRD", scores[0], 10),
        figure2_readings=[
            x for name, score in others for x in on_the_spiral(f"MRD, {name}", score, 5)
        ],
    )
    assert found.best.judgement.verdict == verdict and remark in found.best.judgement.remark
    assert len(found.lines) == len(scores)


def test_figure1_names_the_clouds_on_which_it_holds_and_shows_one_on_which_it_fails():
    def of(dim, shift):
        error = 0.001 if dim == 1 or shift >= 10 else 0.2
        row, task = f"dimension {dim}, shift {shift}", {"sizes": [10]}
        metrics = {"search_error_10": error}
        return runs("SolverComparison", row, "clouds", lambda _: metrics, 10, task)

    grid = [run for dim in figure1.DIMENSIONS for shift in figure1.SHIFTS for run in of(dim, shift)]
    found = judge("0.5%", figure1_readings=grid)
    assert found.best.judgement.remark.startswith(
        "14 of 31, namely dimension 1, shift 0.2, 1, 2, 5, 10, 20; dimension 2, shift 10, 20; "
    )
    assert [row.verdict for row in whole.forest_rows([found])] == [
        "holds under some readings",
        "not reproduced",
    ]
    table = verdicts.table([found])
    assert (len(table.rows), len(table.data)) == (2, 30)


def test_the_cost_is_judged_for_each_use_and_size_in_every_dimension():
    def timed(row, dim):
        speeds = {f"{use}_speed_{size}": 0.5 for use in cost.USES for size in cost.SIZES}
        speeds |= {"pairs_speed_16": 4, "pairs_speed_32": 2} if row == "MRD" else {}
        speeds |= {"loss_speed_64": 2} if dim == 2 else {}
        speeds |= {"loss_speed_1024": 2} if row == "simplified" else {}
        return runs("Cost", row, "clouds", lambda _: speeds, 5, dim=dim)

    found = judge(
        "costs", cost=[x for row in cost.VARIANTS for dim in (2, 300) for x in timed(row, dim)]
    )
    assert found.best.judgement.remark == (
        "3 of 28, namely Algorithm 1 for all pairs, sets of 16, 32; "
        "the simplified MRD as a loss, sets of 1024"
    )
