import pytest

import mrd
from mrd.tasks import cost


@pytest.mark.parametrize(
    "choice", ["distance=none", "distance=mmd distance/kernel@task.kernel=gaussian"]
)
def test_solvers(mrd_command, choice):
    metrics = mrd_command("task=solvers", "budget=smoke", *choice.split())[0]["metrics"]
    assert abs(metrics["exact_error_6"]) < 2e-6 < 1e-3 < metrics["search_error_6"]
    assert ("distance_seconds_6" in metrics) == ("mmd" in choice)


@pytest.mark.parametrize("distance", ["none", "rsd"])
def test_robustness(mrd_command, distance):
    (record,) = mrd_command("task=robustness", "budget=smoke", f"distance={distance}")
    for name in ("linear", "kernel_entry", "kernel"):
        assert 0 < record["metrics"][f"{name}_share_of_bound"] < 1
        assert record["metrics"][f"{name}_violations"] == 0
    assert (record["folder"] / "robustness.png").exists()


def test_the_exact_solver_gives_the_error_that_cvxpy_does(mrd_command, blank_pictures):
    by_cvxpy, by_ours = mrd_command(
        "-m", "task=solvers", "budget=smoke", "task.reference=cvxpy,exact"
    )
    assert "cvxpy_seconds_6" not in by_ours["metrics"]
    errors = (run["metrics"]["search_error_6"] for run in (by_cvxpy, by_ours))
    assert next(errors) == pytest.approx(next(errors), abs=1e-5)


def test_a_cost_is_the_quickest_wassersteins_time_over_ours(
    mrd_command, monkeypatch, blank_pictures
):
    def seconds(call, number):
        call()
        timed = call.args[0]
        return 3 if timed is cost._emd2 else 6 if isinstance(timed, mrd.Wasserstein) else 2

    monkeypatch.setattr(cost.timeit, "timeit", seconds)
    metrics = mrd_command("task=cost", "budget=smoke")[0]["metrics"]
    assert (metrics["loss_speed_4"], metrics["pairs_speed_4"], metrics["loss_seconds_6"]) == (
        1.5,
        3,
        2,
    )
