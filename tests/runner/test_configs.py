import re
from importlib import resources

import pytest
import yaml
from hydra import compose, initialize_config_module

pytestmark = pytest.mark.usefixtures("blank_pictures")

TASKS = ["toy", "text", "gan", "adaptation", "regression", "solvers", "robustness", "two_sample"]
TASKS += ["losses", "cost"]
OWN = "--config-dir", "conf"


@pytest.fixture
def options(mrd_command, capsys):
    def show(*arguments):
        capsys.readouterr()
        mrd_command(*arguments, "--cfg", "job", "--resolve")
        return yaml.safe_load(capsys.readouterr().out)

    return show


@pytest.fixture
def write_config(tmp_path):
    def write(name, text):
        (path := tmp_path / "conf" / f"{name}.yaml").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    return write


@pytest.mark.parametrize("task", TASKS)
def test_every_task_shows_its_options_at_the_extended_budget(options, task):
    shown = options(f"task={task}", "distance=mrd", "budget=extended")
    assert shown["budget"] == {"name": "extended"}
    assert len(shown["distance"]["weights"]) == 2
    assert "${" not in str(shown)


@pytest.mark.parametrize(
    ("task", "kernel"), [("gan", "gaussian"), ("toy", "gaussian"), ("adaptation", "multi_gaussian")]
)
def test_naming_the_tasks_own_kernel_gives_the_same_run(mrd_command, task, kernel):
    run = f"task={task}", "budget=smoke", "task.steps=1"
    mrd_command(*run, f"distance/kernel={kernel}")
    assert len(mrd_command(*run)) == 1


@pytest.mark.parametrize(
    ("text", "name", "width"),
    [
        ("budget: {name: medium}", "medium", 255),
        ("budget: {name: cpu}", "cpu", 255),
        ("defaults: [smoke, _self_]\nbudget: {name: medium}", "medium", 64),
    ],
)
def test_a_users_budget(mrd_command, write_config, text, name, width):
    write_config("budget/medium", f"# @package _global_\n{text}\ntask: {{steps: 2}}")
    config = mrd_command(*OWN, "budget=medium", "distance=mmd")[0]["config"]
    assert config["budget"] == {"name": name}
    assert (config["task"]["steps"], config["task"]["width"]) == (2, width)


def test_a_users_budget_for_one_task(options, write_config):
    write_config("budget/medium", "name: medium")
    write_config("budget/gan/medium", "# @package _global_\ndefaults: [paper]\ntask: {steps: 2}")
    gan, toy = (options(*OWN, "budget=medium", f"task={task}")["task"] for task in ("gan", "toy"))
    assert (gan["steps"], gan["width"], toy["steps"]) == (2, 64, 6000)


def test_a_resolver_in_a_defaults_list_gets_its_remedy(mrd_command, write_config):
    defaults = "defaults:\n  - toy\n  - optional /budget/mine: ${budget_file:}"
    write_config("task/mine", f"# @package _global_\n{defaults}")
    with pytest.raises(SystemExit, match=r"write \$\{budget\}"):
        mrd_command(*OWN, "task=mine")


@pytest.mark.parametrize(
    ("task", "table", "rows"),
    [
        ("text", "table1", "mmd mrd sinkhorn wasserstein"),
        ("gan", "table2", "mmd mrd none"),
        ("adaptation", "table3", "mmd mrd none sinkhorn wasserstein"),
        ("regression", "rsd", "geodesic mrd none rsd"),
    ],
)
def test_a_row_states_what_its_task_does_by_default(options, task, table, rows):
    for row in rows.split():
        alone, filed = (
            options(f"task={task}", f"{key}={row}") for key in ("distance", f"+row/{table}")
        )
        assert (alone["task"], alone["distance"]) == (filed["task"], filed["distance"]), row


def test_a_budget_and_the_user_outrank_a_rows_recipe(options):
    row = "task=regression", "+row/rsd=mrd"
    changes = [], ["budget=paper"], ["budget=paper", "tuned.MRD.weight=7"], ["tuned.any.weight=8"]
    assert [options(*row, *change)["task"]["weight"] for change in changes] == [0.003, 0.03, 7, 8]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("task=regression dataset=bbc", "task=regression reads images with known factors"),
        ("task=toy task.lr=0.1", "Did you mean task.learning_rate?"),
        ("task=adaptation task.lr=0.1", "learning_rate?"),
        ("task=toy distance.scale=2", "Did you mean distance.kernel.scale?"),
        ("task=gan +power=3", "nothing reads power. Did you mean task.power?"),
        ("task=gan ++power=3", "nothing reads power"),
        ("task=toy +paths.output=x", "Did you mean paths.outputs?"),
        ("task=toy +budget.steps=3", "nothing reads budget.steps"),
    ],
)
def test_a_misplaced_option_is_named(mrd_command, arguments, message):
    with pytest.raises(SystemExit, match=re.escape(message)):
        mrd_command(*arguments.split(), "dry_run=true")


@pytest.mark.parametrize(
    "arguments",
    [
        "++seed=1 ++wandb.mode=offline +needs.gpus=1",
        "+size=7 task.steps=${size}",
        "task=text vectors=glove ++vectors.model=other",
        "task=regression +published.gamma_for.color_noisy=0.5",
    ],
)
def test_an_added_option_that_is_read_is_accepted(mrd_command, caplog, arguments):
    mrd_command(*arguments.split(), "dry_run=true")
    assert "1 run: 1 to do." in caplog.text


def test_a_budget_without_the_header_is_not_ignored(mrd_command, write_config, caplog):
    write_config("budget/medium", "name: medium\ntask: {steps: 2}")
    with pytest.raises(SystemExit, match="@package _global_"):
        mrd_command(*OWN, "budget=medium")
    write_config("budget/medium", "name: medium\nsteps: 2")
    mrd_command(*OWN, "budget=medium", "dry_run=true")
    assert "sets steps inside `budget`" in caplog.text


@pytest.mark.parametrize(
    ("budget", "steps", "width"), [("smoke", 1, 64), ("extended", 2, 255), ("paper", 3, 255)]
)
def test_a_users_task_may_extend_ours_and_use_the_resolvers(
    options, write_config, budget, steps, width
):
    write_config(
        "task/mine",
        "# @package _global_\ndefaults: [toy]\n"
        "task:\n  steps: ${per_budget:1,2,3}\n  points: ${tuned:points,5}\n"
        "tuned: {MRD: {points: 200}}",
    )
    task = options(*OWN, "task=mine", f"budget={budget}")["task"]
    assert (task["steps"], task["width"], task["points"]) == (steps, width, 200)


@pytest.mark.parametrize(
    ("task", "dataset"),
    [("text", "planted"), ("gan", "discs"), ("adaptation", "patches"), ("regression", "squares")],
)
def test_generated_data_is_a_data_set_like_any_other(mrd_command, task, dataset):
    run = f"task={task}", "budget=smoke", *["task.steps=1"] * (task != "text")
    mrd_command(*run)
    stand_in, named = mrd_command(*run, "task.generated=false", f"dataset={dataset}")
    assert [*named["metrics"].values()][:3] == [*stand_in["metrics"].values()][:3]
    assert "generated" in named["provenance"]["materials"][0]


@pytest.mark.parametrize(
    ("choices", "asked"),
    [
        ("task=gan budget=paper", (4, 1, 32)),
        ("task=gan budget=paper threads=2 device=cpu", (2, None, 32)),
        ("task=regression budget=paper hydra.launcher.gres=gpu:2", (4, None, 32)),
        ("task=text budget=paper", (None, None, None)),
    ],
)
def test_slurm_is_asked_for_what_the_budget_needs(choices, asked):
    with initialize_config_module("mrd.conf", version_base="1.3"):
        config = compose("config", ["hydra/launcher=slurm", *choices.split()], True)
    launcher = config.hydra.launcher
    assert (launcher.cpus_per_task, launcher.gpus_per_node, launcher.mem_gb) == asked


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("task=toy task.steps=0", "task.steps must be at least 1"),
        ("task=toy dataset=shapes dataset.radius=-1", "dataset.radius must be finite and positive"),
        ("task=gan task.averaging=1", "task.averaging must be below 1"),
        ("task=gan task.held_out=1", "task.held_out must be true or false"),
        ("task=gan task.normalisation=layer", "must be one of none, spectral, batch"),
        ("task=adaptation task.weights=0.5", "task.weights must be a list"),
        ("task=adaptation task.weights=[1,-1]", "each of task.weights must be"),
        (
            "task=adaptation task.last_stage.batch_size=1",
            "last_stage.batch_size must be at least 2",
        ),
        ("task=regression task.feature_norm=big", "task.feature_norm must be a number"),
        ("task=regression dataset.source=colour", "dataset.source must be one of color, noisy"),
        ("task=text vectors=tfidf vectors.dimensions=1", "vectors.dimensions must be at least 2"),
    ],
)
def test_an_option_is_checked_by_its_annotation(mrd_command, arguments, message):
    with pytest.raises(SystemExit, match=message):
        mrd_command(*arguments.split(), "dry_run=true")


def test_an_experiment_is_never_cut_down_to_one_run(mrd_command, write_config):
    main = (resources.files("mrd.conf") / "config.yaml").read_text()
    write_config("mine", main.replace("experiment: null", "experiment: figure1"))
    with pytest.raises(SystemExit, match="is a sweep, so add -m"):
        mrd_command(*OWN, "--config-name", "mine", "dry_run=true")
