"""Searches with the real hydra-optuna-sweeper."""

import pytest
from omegaconf import OmegaConf

pytestmark = pytest.mark.usefixtures("blank_pictures")

TEXT = "task=text", "budget=smoke", "distance=energy"


@pytest.fixture
def search(mrd_command, tmp_path):
    def run(*options, may_fail=False):
        # The plug-in's grid breaks if its last trial fails.
        sampler = ["hydra.sweeper.sampler.seed=0", "hydra.sweeper.n_trials=4"]
        sweeper = "hydra/sweeper=optuna", *(sampler if may_fail else ["hydra/sweeper/sampler=grid"])
        runs = mrd_command("-m", *sweeper, *options)
        return runs, OmegaConf.load(tmp_path / "outputs/optimization_results.yaml")

    return run


def test_the_best_trial_has_the_highest_ami_also_when_all_were_finished(search, caplog):
    for _ in range(2):
        runs, best = search(*TEXT, "task.n_clusters=choice(2,3,6)")
        assert (len(runs), best.best_params, best.best_value) == (3, {"task.n_clusters": 3}, 1)
    assert caplog.text.count("finished earlier") == 3 and "Best value: 1.0" in caplog.text


def test_another_metric_or_direction_on_request(search):
    options = *TEXT, "task.n_clusters=choice(2,3)"
    runs, best = search(*options, "objective=ari", "hydra.sweeper.direction=minimize")
    assert best.best_value == min(run["metrics"]["ari"] for run in runs) < 1
    _, best = search(*options, "objective=[ami,ari]")
    assert [[*trial["values"]] for trial in best.solutions] == [[1, 1]]


def test_a_failed_trial_counts_as_failed(search):
    options = *TEXT, "task.n_clusters=choice(3,500)"
    _, best = search(*options, "hydra.sweeper.max_failure_rate=1", may_fail=True)
    assert best.best_params == {"task.n_clusters": 3}
    with pytest.raises(SystemExit, match="too few for 500"):
        search(*options, may_fail=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("objective=amy", "no metric 'amy'. It has ami, ari"),
        ("objective=null", "would minimise ami"),
        ("dry_run=true", "cannot be planned"),
        ("objective=amy hydra.sweeper.max_failure_rate=1", "Every trial"),
    ],
)
def test_a_search_without_a_sound_score_stops(search, options, message):
    with pytest.raises(SystemExit, match=message):
        search(*TEXT, "task.tau=choice(9,10)", *options.split(), may_fail=True)


def test_an_experiments_file_may_choose_the_sweeper_and_its_direction(mrd_command, tmp_path):
    (tmp_path / "conf/experiment").mkdir(parents=True)
    (tmp_path / "conf/experiment/mine.yaml").write_text("""# @package _global_
defaults: [override /hydra/sweeper: optuna, override /hydra/sweeper/sampler: grid]
hydra: {sweeper: {direction: minimize, params: {task.n_clusters: "choice(2,3)"}}}
""")
    mrd_command("--config-dir", "conf", "experiment=mine", *TEXT)
    best = OmegaConf.load(tmp_path / "outputs/optimization_results.yaml")
    assert best.best_params == {"task.n_clusters": 2}
