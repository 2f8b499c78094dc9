"""Every command that writes among the user's files keeps to the rule in `store.destinations`."""

import shutil
import stat
import sys
from pathlib import Path
from typing import NamedTuple
from unittest.mock import Mock

import pytest
import torch
from torchvision.utils import save_image

import mrd
from mrd.commands import entry
from mrd.store import files

RELEASE = Path(__file__).parents[1] / "release/b3f0779"
POINTS, IMAGES, GAN = (
    f"outputs/runs/{run}"
    for run in (
        "text/points-mrd-seed0-35e178d9c03f",
        "adaptation/folders-mrd-seed0-6073c045dbb0",
        "gan/mnist-mrd-seed0-5cd9d05e82a9",
    )
)


class Case(NamedTuple):
    line: str
    output: str  # what it writes by default
    variation: str  # further arguments, which give that file other content
    reads: str
    released: str  # in RELEASE, what that release wrote
    own: bytes | None  # a user's file of that name, as much like ours as theirs may be


def report_case(output, own):
    """The published records give every report's file other content."""
    record = "outputs/runs/toy/spiral-mrd-seed0-ce3a41aaf60c/result.json"
    return Case("report", output, "--published published", record, f"written/{output}", own)


OWN_TABLE = b"\\begin{table}\nMy results\n\\end{table}\n"
CASES = {
    "clusters": Case(
        f"predict {POINTS} new-points.csv",
        "predictions.csv",
        "--set label",
        "new-points.csv",
        "expected/points.csv",
        b"customer,cluster\r\nAda,1\r\n",
    ),
    "labels": Case(
        f"predict {IMAGES} target",
        "predictions.csv",
        "",
        f"{IMAGES}/model.safetensors",
        "expected/images.csv",
        b"image,prediction,confidence\r\ncat.png,cat,high\r\n",
    ),
    "compare": Case(
        "compare points.csv new-points.csv --permutations 19",
        "comparison.html",
        "--ignore x",
        "points.csv",
        "written/comparison.html",
        b"<!doctype html><title>Our offers compared</title>",
    ),
    "sample": Case(
        f"sample {GAN} --count 16",
        "samples.png",
        "--seed 1",
        f"{GAN}/model.safetensors",
        "expected/grid.png",
        None,
    ),
    "report.html": report_case("outputs/report.html", b"<title>Annual report</title>"),
    "report.md": report_case("outputs/report.md", b"# Reproduction of a paper\n"),
    "report.tex": report_case(
        "outputs/report.tex",
        (RELEASE / "written/outputs/report.tex").read_bytes().replace(b"\\clearpage", b"We see", 1),
    ),
    "table.md": report_case("outputs/tables/figure2.md", b"**Mine**\n\nA paragraph.\n"),
    "table.csv": report_case("outputs/tables/figure2.csv", b"target,loss\r\nspiral,mine\r\n"),
    "table.tex": report_case("outputs/tables/figure2.tex", OWN_TABLE),
    "figure.png": report_case(
        "outputs/figures/figure2.png",
        (RELEASE / "written/outputs/figures/figure2.png").read_bytes(),
    ),
}
CASES["compare --json"] = CASES["compare"]._replace(line=CASES["compare"].line + " --json")

every_command = pytest.mark.parametrize("case", CASES.values(), ids=CASES)
with_out = pytest.mark.parametrize(
    "case",
    [CASES[name] for name in ("clusters", "labels", "compare", "sample")],
    ids=lambda case: case.output,
)


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch, blank_pictures):
    shutil.copytree(RELEASE, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    Path("outputs/experiments/mine").rename("outputs/experiments/figure2")
    for name in ("published", "outputs/tables", "outputs/figures"):
        Path(name).mkdir()
    shutil.copy(RELEASE.parents[2] / "results/figure2.jsonl", "published")
    for run in Path("outputs/runs/toy").iterdir():  # With its samples, a run has a figure.
        shutil.copy(next(RELEASE.parents[2].glob("results/figure2/*/samples.npz")), run)


@pytest.fixture
def run(monkeypatch, capsys):
    """Returns the message of a command that stops, and None for one that succeeds."""

    def start(line):
        command, *arguments = line.split()
        monkeypatch.setattr(sys, "argv", [command, *arguments])
        try:
            getattr(entry, command)()
        except SystemExit as stopped:
            assert stopped.code
            return f"{stopped.code} {capsys.readouterr().err}"
        return None

    return start


def everything():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def assert_refused(run, line, message):
    before = everything()
    assert message in str(run(line))
    assert everything() == before


def mode_of(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


@every_command
def test_the_rule(run, case, group_umask):
    output = Path(case.output)

    # A user's own file is kept, and nothing else is written.
    if case.own is None:
        save_image(torch.rand(16, 3, 32, 32), output, nrow=4)
    else:
        output.write_bytes(case.own)
    assert_refused(run, case.line, "so it is kept. Move or delete it")
    output.unlink()

    # A new file follows the umask.
    assert run(case.line) is None
    assert mode_of(output) == 0o640

    # Our own output is replaced at one stroke, and keeps its mode.
    output.chmod(0o600)
    first = output.stat().st_ino
    assert run(f"{case.line} {case.variation}") is None
    assert (mode_of(output), output.stat().st_ino != first) == (0o600, True)

    # Once the user has edited it, it is theirs.
    content = output.read_bytes()
    output.write_bytes(content[:-4] + b"0" + content[-4:])
    assert_refused(run, case.line, "has changed since mrd wrote it")

    # What the command reads is never written, even through a link.
    output.unlink()
    output.symlink_to(Path(case.reads).absolute())
    assert_refused(run, case.line, "never replaced")


@pytest.mark.parametrize("name", ["clusters", "labels", "compare", "sample"])
def test_even_our_own_output_is_kept_once_it_has_no_receipt(run, name):
    case = CASES[name]
    shutil.copy(RELEASE / case.released, case.output)
    assert_refused(run, case.line, "has no receipt")


@with_out
@pytest.mark.parametrize("spelling", ["plain", "roundabout", "link", "hard link", "linked folder"])
def test_a_file_of_a_run_is_never_an_output(run, case, spelling):
    """Not even one that the command would have written in just the same way."""
    own_run = Path(case.line.split()[1] if "runs/" in case.line else POINTS)
    shutil.copy(RELEASE / case.released, kept := own_run / case.output)
    out = Path(f"other{kept.suffix}")
    if spelling == "link":
        out.symlink_to(kept)
    elif spelling == "hard link":
        out.hardlink_to(kept)
    elif spelling == "linked folder":
        Path("latest").symlink_to(own_run)
        out = Path("latest", kept.name)
    else:
        out = kept if spelling == "plain" else Path("target/..", kept)
    # A hard link does not lead to the run's folder, but it has no receipt.
    reason = "has no receipt" if spelling == "hard link" else "is a file of the run"
    assert_refused(run, f"{case.line} --out {out}", reason)


def test_the_runs_own_input_is_known_by_its_content(run):
    Path("points.csv").rename("train.csv")
    assert_refused(run, f"{CASES['clusters'].line} --out train.csv", "is an input of the run")


def test_an_earlier_output_that_is_now_the_input_is_kept(run):
    assert run(CASES["clusters"].line) is None
    assert_refused(run, f"predict {POINTS} predictions.csv", "is an input of this command")


@with_out
def test_a_new_file_beside_a_run_an_empty_one_and_a_link_are_written(run, case):
    Path(empty := f"empty-{case.output}").touch()
    Path(link := f"link-{case.output}").symlink_to(empty)
    for out in (f"{POINTS}/new-{case.output}", f"{POINTS}/new-{case.output}", link):
        assert run(f"{case.line} --out {out}") is None
    assert Path(link).is_symlink()
    assert Path(empty).read_bytes() == Path(POINTS, f"new-{case.output}").read_bytes()


def test_a_write_that_stops_half_way_can_be_repeated(run, monkeypatch):
    case, write_bytes = CASES["sample"], files.write_bytes
    assert run(case.line) is None
    first = Path(case.output).read_bytes()

    def full_disk(path, content):
        if path.name == case.output:
            raise OSError("No space left on device")
        write_bytes(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(files, "write_bytes", full_disk)
        assert "No space" in run(f"{case.line} {case.variation}")
    assert Path(case.output).read_bytes() == first
    assert run(f"{case.line} {case.variation}") is None


def test_a_clusterer_is_not_saved_over_a_runs_model():
    (folder,) = Path("outputs/runs/text").glob("*523d990e8c35")
    model = mrd.TextClusterer.load(folder, encoder="encoder")
    with pytest.raises(ValueError, match="is a file of the run"):
        model.save(folder)


@pytest.mark.parametrize("case", [CASES[name] for name in ("clusters", "compare", "report.md")])
def test_ctrl_c_ends_quietly_and_what_a_kill_left_goes_at_the_next_write(run, monkeypatch, case):
    with monkeypatch.context() as patch:
        patch.setattr(files, "write_bytes", Mock(side_effect=KeyboardInterrupt))
        assert run(case.line).startswith("130 ")
    output = Path(case.output)
    left = [output.with_name(f".{'a' * 32}.{x}") for x in (output.name, f".{output.name}.mrd")]
    for path in left:
        path.write_bytes(b"half")
    assert run(case.line) is None
    assert not any(map(Path.exists, left))
