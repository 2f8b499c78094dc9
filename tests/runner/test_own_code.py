"""A user's own distance: edits to its code, its rows, and mistakes in its files."""

import importlib
import os
import subprocess
import sys
import traceback

import pytest
from archives import write_data_folder
from interruptions import killed_at
from stored_runs import as_format_1

from mrd.commands import run
from mrd.store import identity, records

pytestmark = pytest.mark.usefixtures("blank_pictures")

OWN = "--config-dir", "conf", "budget=smoke", "distance=mine"
TOY = *OWN, "task=toy", "task.steps=3"
FILES = {
    "conf/distance/mine.yaml": "_target_: edited.Gap\norder: 2\n",
    "edited.py": """
from dataclasses import dataclass
from torch import sin as f
import mrd
from tools.shapes import kept

FACTORS = {}
FACTORS["x"] = 1.0

@dataclass(frozen=True)
class Gap(mrd.Distance):
    order: float = 2

    def measure(self, x, y):
        import late
        return f(FACTORS["x"] * late.GAIN * (kept(x) - kept(y))).norm(self.order, dim=1)
""",
    "late.py": "GAIN = 0.5\n",
    "tools/__init__.py": "",
    "tools/shapes.py": "from .sizes import WIDTH\ndef kept(x):\n    return x.mean(1)[:, :WIDTH]\n",
    "tools/sizes.py": "WIDTH = 20\n",
    "unrelated.py": "COLOUR = 'red'\n",
}


@pytest.fixture(autouse=True)
def edit(tmp_path, monkeypatch):
    """Changes one of the user's files, and forgets their modules as a new process would."""

    def forget():
        for name in ("edited", "late", "tools", "tools.shapes", "tools.sizes"):
            sys.modules.pop(name, None)
        importlib.invalidate_caches()

    def replace(name, old, new):
        text = (tmp_path / name).read_text()
        assert old in text
        (tmp_path / name).write_text(text.replace(old, new))
        forget()

    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
        os.utime(tmp_path / name, (0, 0))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield replace
    forget()


@pytest.mark.parametrize(
    ("change", "is_repeated"),
    [
        (("edited.py", "sin as f", "cos as f"), True),
        (("edited.py", "= 1.0", "= 3.0"), True),
        (("late.py", "0.5", "2.5"), True),
        (("tools/sizes.py", "20", "1"), True),
        (("edited.py", "import mrd", "import mrd  # A comment.\n"), False),
        (("unrelated.py", "red", "blue"), False),
    ],
    ids=["import", "dictionary", "module", "package", "comment", "unrelated"],
)
def test_an_edit_repeats_the_run_and_its_distances(
    mrd_command, tmp_path, edit, change, is_repeated
):
    mrd_command(*OWN, "task=text")
    edit(*change)
    assert len(mrd_command(*OWN, "task=text")) == 1
    assert (tmp_path / "outputs/outdated").exists() == is_repeated
    assert len([*tmp_path.glob("outputs/cache/distances/[!.]*")]) == 1 + is_repeated


def test_an_installed_package_of_the_users_counts_whole(mrd_command, tmp_path, monkeypatch, edit):
    (tmp_path / "site-packages").mkdir()
    (tmp_path / "tools").rename(tmp_path / "site-packages/tools")
    (tmp_path / "edited.py").rename(tmp_path / "site-packages/tools/__init__.py")
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    edit("conf/distance/mine.yaml", "edited", "tools")
    mrd_command(*TOY)
    edit("site-packages/tools/sizes.py", "20", "1")
    mrd_command(*TOY)
    assert (tmp_path / "outputs/outdated").exists()


def test_an_edit_drops_the_checkpoints(mrd_command, edit, caplog):
    with killed_at(2):
        mrd_command(*TOY, "checkpoint_seconds=0")
    edit("late.py", "0.5", "2.5")
    mrd_command(*TOY)
    assert "edited.Gap has changed" in caplog.text and "Resuming" not in caplog.text


def test_seeds_from_before_an_edit_stay_out_of_a_papers_cell(
    mrd_command, report_command, edit, capsys
):
    mrd_command(*TOY, "experiment_name=figure2")
    edit("late.py", "0.5", "2.5")
    mrd_command(*TOY, "experiment_name=figure2", "seed=1")
    report_command("figure2")
    assert "All runs have seed 1." in capsys.readouterr().out


def test_a_run_of_format_1_stands_until_a_file_is_saved(mrd_command, edit, caplog):
    as_format_1(mrd_command(*TOY)[0], "0.2.0", seconds=5)
    mrd_command(*TOY)
    assert "finished earlier" in caplog.text
    edit("tools/sizes.py", "20", "1")
    mrd_command(*TOY)
    assert "sizes.py has been saved since" in caplog.text


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ("distance=mine distance.order=1,2", ["DDSC-mine, order=1", "DDSC-mine, order=2"]),
        ("distance=mine task.words=9", ["DDSC-mine, words=9"]),
        ("distance.kernel.scale=2", ["DDSC-MRD, kernel.scale=2"]),
        ("task.words=8,9", ["DDSC-MRD, words=8", "DDSC-MRD, words=9"]),
        ("task.words=9", ["DDSC-MRD"]),
        ("distance=mrd", ["DDSC-MRD"]),
        ("distance=mine +row/table1=mrd_16_words", ["DDSC-mine, 16 words"]),
        ("distance=mine distance.order=1 row_name=Ours", ["Ours"]),
    ],
)
def test_variants_of_a_row_get_rows_of_their_own(mrd_command, tmp_path, options, rows):
    row = [] if "+row" in options else ["+row/table1=mrd"]
    mrd_command(*OWN[:3], "experiment=table1", "dataset=bbc", "seed=0", *row, *options.split())
    assert [one.row for one in records.finished(tmp_path / "outputs", "table1")] == rows


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            ("conf/distance/mine.yaml", "_target_", "target"),
            r"needs `_target_`.*distance/mine\.yaml",
        ),
        (
            ("conf/distance/mine.yaml", "2", "two"),
            r"number for `order`.*'two'.*distance/mine\.yaml",
        ),
        (("conf/distance/mine.yaml", "edited", "absent"), "absent.Gap. Its folder must be on"),
        (("tools/shapes.py", "from .sizes", "from absent"), r"edited.Gap fails.*named 'absent'"),
        (("edited.py", "self.order, dim=1", "x + 'a'"), "Gap fails on the generated points"),
    ],
)
def test_a_mistake_is_traced_to_its_cause(mrd_command, edit, change, message):
    edit(*change)
    with pytest.raises(SystemExit, match=message) as stopped:
        mrd_command(*TOY)
    assert "learning" not in stopped.value.code


@pytest.mark.parametrize("sweep", [[], ["-m"]], ids=["one run", "sweep"])
def test_a_missing_import_shows_its_line_when_asked(edit, tmp_path, monkeypatch, sweep):
    edit("tools/shapes.py", "from .sizes", "from absent")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HYDRA_FULL_ERROR", "1")
    monkeypatch.setattr(sys, "argv", ["mrd", *sweep, *TOY])
    with pytest.raises(ValueError) as raised:
        run.main()
    assert "from absent import WIDTH" in "".join(traceback.format_exception(raised.value))


def test_a_whole_number_and_its_float_share_their_distances(mrd_command, tmp_path, edit):
    for seed, order in enumerate(["1.0", "1"]):
        mrd_command(*OWN, "task=text", f"distance.order={order}", f"seed={seed}")
    assert len([*tmp_path.glob("outputs/cache/distances/[!.]*")]) == 1


def test_with_nothing_to_run_pytorch_is_not_imported(mrd_command, tmp_path, edit):
    write_data_folder(tmp_path / "data")
    real = "--config-dir", "conf", "task=text", "distance=mine"
    mrd_command(*real)
    commands = [real, ("-m", *real), ("experiment=table2", "budget=paper", "dry_run=true")]
    script = f"""
import subprocess
import sys
sys.modules["torch"] = None
from mrd.commands import run
for sys.argv[1:] in {commands}:
    run.main()
"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.count(", finished earlier") == 2 and "45 runs: 45 to do." in printed


def test_a_fix_to_one_of_our_distances_repeats_the_runs_of_its_subclass(
    mrd_command, tmp_path, monkeypatch, edit, caplog
):
    (tmp_path / "unrelated.py").write_text("import mrd\nclass Mine(mrd.Energy): pass\n")
    (tmp_path / "conf/distance/mine.yaml").write_text("_target_: unrelated.Mine")
    mrd_command(*OWN, "task=text")
    monkeypatch.setitem(identity._listing()["Energy"], "revision", 1)
    mrd_command(*OWN, "task=text", "dry_run=true")
    assert "the code of Energy has changed" in caplog.text


def test_ctrl_c_while_a_part_is_imported_stops_the_sweep(mrd_command, edit):
    edit("edited.py", "import mrd", "import mrd\nraise KeyboardInterrupt")
    with pytest.raises(SystemExit, match=r"^130$"):
        mrd_command("-m", *TOY, "seed=0,1")


def test_an_infinite_option_is_recorded(mrd_command, edit, caplog):
    for _ in range(2):
        (record,) = mrd_command(*OWN, "task=text", "distance.order=inf")
    assert record["config"]["distance"]["order"] == float("inf")
    assert "finished earlier" in caplog.text
