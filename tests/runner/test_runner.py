import json
import shutil
import subprocess
import sys
from importlib import resources

import pytest
from archives import write_data_folder
from hydra import compose, initialize_config_module
from hydra.utils import get_method, instantiate

import mrd
from mrd.commands import entry
from mrd.pairs import distance_cache
from mrd.store import files

pytestmark = pytest.mark.usefixtures("blank_pictures")

SMOKE = ("task=text", "budget=smoke")


def options(group):
    return sorted(
        entry.name[:-5]
        for entry in (resources.files("mrd.conf") / group).iterdir()
        if entry.is_file()
    )


@pytest.mark.slow
def test_every_option_builds():
    choices = [[f"distance={name}"] for name in options("distance") if name not in ("none", "auto")]
    choices += [[f"distance/kernel={name}"] for name in options("distance/kernel")]
    with initialize_config_module("mrd.conf", version_base="1.3"):
        for task in ("text", "toy"):
            for choice in choices:
                assert isinstance(
                    instantiate(compose("config", [f"task={task}", *choice]).distance), mrd.Distance
                )
        for name in options("dataset"):
            dataset = compose("config", ["task=text", f"dataset={name}"]).dataset
            assert callable(get_method(dataset._target_))


def test_the_record(mrd_command, tmp_path):
    write_data_folder(tmp_path / "data")
    (record,) = mrd_command("task=text", "seed=3", "distance.kernel.scale=2")
    assert set(record) == {
        "format",
        "task",
        "config",
        "identity",
        "metrics",
        "seconds",
        "provenance",
        "folder",
    }
    assert (record["format"], record["task"]) == (2, "TextClustering")
    assert record["config"]["seed"] == 3
    assert record["config"]["distance"]["kernel"]["scale"] == 2
    assert record["metrics"]["ami"] == record["metrics"]["ari"] == 1
    assert record["provenance"]["data"]["bbcsport-fulltext.zip"] == files.checksum(
        tmp_path / "data/text/bbcsport-fulltext.zip"
    )
    assert {"version", "commit", "libraries", "hardware"} < set(record["provenance"])
    assert str(tmp_path) not in (record["folder"] / "result.json").read_text()


def test_a_finished_run_is_not_repeated_even_if_the_folders_move(mrd_command, tmp_path):
    write_data_folder(tmp_path / "data")
    mrd_command("task=text", "paths.outputs=first")
    (tmp_path / "first").rename(tmp_path / "outputs")
    (tmp_path / "data").rename(tmp_path / "elsewhere")
    (before,) = (path.read_text() for path in tmp_path.glob("outputs/runs/*/*/result.json"))
    (after,) = mrd_command(
        "task=text", "paths.data=elsewhere", "distance.kernel.scale=1", "wandb.project=other"
    )
    assert after["seconds"] == json.loads(before)["seconds"]


def test_seeds_and_tau_reuse_the_distances_unless_they_are_damaged(
    mrd_command, tmp_path, monkeypatch
):
    mrd_command(*SMOKE)
    with monkeypatch.context() as patch:
        patch.setattr(distance_cache, "_resume", lambda *_, **__: pytest.fail("computed again"))
        assert len(mrd_command("-m", *SMOKE, "seed=0,1", "task.tau=10,12")) == 4
    (cached,) = tmp_path.glob("outputs/cache/distances/[!.]*")
    cached.write_bytes(cached.read_bytes()[:999])
    assert mrd_command(*SMOKE, "seed=2")[-1]["metrics"]["ami"] == 1
    mrd_command(*SMOKE, "distance.reduction=sum")
    assert len(list(cached.parent.glob("[!.]*"))) == 2


def test_a_users_file_counts_by_its_content(mrd_command, tmp_path):
    table = write_data_folder(tmp_path / "data")
    table.save_word2vec_format(str(tmp_path / "a.txt"))
    shutil.copy(tmp_path / "a.txt", tmp_path / "b.txt")
    assert len(mrd_command("-m", "task=text", "vectors=file", "vectors.path=a.txt,b.txt")) == 1
    table.vectors[0] += 1
    table.save_word2vec_format(str(tmp_path / "a.txt"))
    assert len(mrd_command("task=text", "vectors=file", "vectors.path=a.txt")) == 2


def test_a_seed_fixes_the_result(mrd_command):
    def metrics(seed):
        record = mrd_command(
            "task=toy", "budget=smoke", "distance=mmd", "task.steps=5", f"seed={seed}"
        )[-1]
        shutil.rmtree(record["folder"])
        return record["metrics"]

    assert metrics(0) == metrics(0) != metrics(1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("task.tua=5", "Did you mean task.tau?"),
        ("tau=5", "Did you mean task.tau?"),
        ("distanec=mmd", "Did you mean distance?"),
        ("dataset=bbcspor", "Did you mean bbcsport?"),
        ("distance.kernel=linear", "distance/kernel=linear"),
        ("task.tau=ten", "tau must be a whole number"),
        ("distance.solver=fast", "exact, search"),
        ("dry_run=no", "dry_run must be true or false"),
        ("seed=-1", "seed must be"),
        ("~seed", "needs its seed"),
        ("~task.reads", "task.reads is not set"),
        ("~task._target_", "task._target_ is not set"),
        ("~dataset.kind", "dataset.kind is not set"),
        ("seed=0,1", "Add -m"),
        ("seed", "key=value"),
        ("task.tau=[1,", "Cannot read 'task.tau=[1,'"),
        ("-m task.tau=é", "tau must be a whole number"),
        ("dataset=5", "key=value"),
        ("dataset.path=my.csv", "dataset=table"),
        ("wandb.mode=on", "wandb.mode must be"),
        ("vectors=file", "vectors.path needs a value"),
        ("vectors=file vectors.path=absent.txt", "Check vectors.path"),
        ("dataset=spiral", "reads documents"),
        ("distance=none", "needs a distance"),
        ("task.n_clusters=500", "too few for 500"),
    ],
)
def test_mistakes_get_a_short_remedy(mrd_command, capsys, arguments, message):
    with pytest.raises(SystemExit) as stopped:
        mrd_command(*SMOKE, *arguments.split())
    assert message in stopped.value.code
    assert len(stopped.value.code.splitlines()) <= 2
    assert not capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "message"), [('{"format": 1, "con', "is damaged"), ('{"format": 3}', "Upgrade")]
)
def test_an_unreadable_record_is_reported_and_kept(mrd_command, content, message):
    path = mrd_command(*SMOKE)[0]["folder"] / "result.json"
    path.write_text(content)
    with pytest.raises(SystemExit, match=message):
        mrd_command(*SMOKE)
    assert path.read_text() == content


@pytest.mark.parametrize(
    ("importer", "error"), [("mrd.tasks", SystemExit), ("my_distances", ModuleNotFoundError)]
)
def test_only_our_own_missing_imports_lose_their_traceback(monkeypatch, importer, error):
    monkeypatch.setattr(
        "mrd.commands.run.main", lambda: exec("import absent", {"__name__": importer})
    )
    with pytest.raises(error):
        entry.run()


def test_help_names_every_choice_and_loads_no_torch():
    script = (
        "import sys; from mrd.commands import run as cli; sys.modules['torch'] = None; cli.main()"
    )
    text = subprocess.check_output([sys.executable, "-c", script, "--help"], text=True)
    groups = ("task", "dataset", "distance", "budget", "experiment")
    assert [name for group in groups for name in options(group) if name not in text] == []
