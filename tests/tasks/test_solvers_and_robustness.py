import pytest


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
