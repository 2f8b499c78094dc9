import re
from importlib import resources

import pytest
import yaml
from hydra import compose, initialize_config_module

pytestmark = pytest.mark.usefixtures("blank_pictures")

TASKS = ["toy", "text", "gan", "adaptation", "regression", "solvers", "robustness", "two_sample"]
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
        ("budget: {name: smoke}", "smoke", 64),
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


def test_a_users_main_config_that_lists_the_budget_first(mrd_command, write_config):
    main = (resources.files("mrd.conf") / "config.yaml").read_text()
    budget = re.search(r"  - budget: .*\n", main)[0]
    write_config(
        "mine", main.replace(budget, "").replace("  - distance:", f"{budget}  - distance:")
    )
    (record,) = mrd_command(*OWN, "--config-name", "mine", "task=text", "budget=smoke")
    assert record["folder"].name == "bbcsport-mrd-seed0-d68fdafcc2cd"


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
