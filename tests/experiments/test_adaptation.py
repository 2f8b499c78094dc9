import csv
import shutil
import tarfile

import numpy as np
import pytest
import torch
from interruptions import killed_at, same_weights
from PIL import Image
from pytest import approx

from mrd.datasets import domains, pictures
from mrd.tasks.adaptation import weight_search, without_labels

SMOKE = "task=adaptation", "budget=smoke"
FOLDERS = *SMOKE, "task.generated=false", "dataset=folders", "dataset.source=s", "dataset.target=t"
FINE_TUNE = "task.frozen=false", "task.image_size=16", "task.weights=[0.1]"


def write_domain(folder, domain, flat=False):
    for name, content in domain.pictures:
        path = folder / (name.name if flat else name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


@pytest.fixture
def patches(tmp_path):
    data = domains.generated()
    write_domain(tmp_path / "s", data.source)
    write_domain(tmp_path / "t", data.target)
    return data


def predictions(record):
    with (record["folder"] / "predictions.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    "choice",
    [
        *(f"distance={name}" for name in ("none", "mrd", "tightened", "simplified", "mmd")),
        *(f"distance={name}" for name in ("sinkhorn", "wasserstein", "rsd", "geodesic")),
        *(f"distance={name} task.conditional=true" for name in ("mrd", "mmd")),
        " ".join(FINE_TUNE),
    ],
)
def test_it_learns(mrd_command, choice):
    metrics = mrd_command(*SMOKE, *choice.split())[0]["metrics"]
    assert 0.85 < metrics["accuracy"] <= metrics["oracle_accuracy"]
    assert not metrics["collapsed"]


@pytest.mark.parametrize("choice", [("task.conditional=true",), (*FINE_TUNE, "task.steps=8")])
def test_shuffled_target_labels_leave_the_weights_unchanged(mrd_command, tmp_path, patches, choice):
    honest = mrd_command(*FOLDERS, *choice)[-1]
    random = np.random.default_rng(0)
    for path in sorted(tmp_path.glob("t/*/*.png")):
        path.rename(tmp_path / "t" / random.choice(patches.classes) / path.name)
    shuffled = mrd_command(*FOLDERS, *choice)[-1]
    assert shuffled["folder"] != honest["folder"]
    assert shuffled["metrics"]["accuracy"] != honest["metrics"]["accuracy"]
    assert same_weights(honest, shuffled)


@pytest.mark.parametrize(
    ("choice", "step"), [(("task.conditional=true",), 45), ((*FINE_TUNE, "task.steps=8"), 5)]
)
def test_a_resumed_run_ends_with_the_same_weights(mrd_command, caplog, choice, step):
    (unbroken,) = mrd_command(*SMOKE, *choice)
    shutil.move(unbroken["folder"], "unbroken")
    with killed_at(step):
        mrd_command(*SMOKE, *choice, "checkpoint_seconds=0")
    (resumed,) = mrd_command(*SMOKE, *choice)
    assert "Resuming" in caplog.text
    assert resumed["metrics"] == unbroken["metrics"]
    assert same_weights(resumed, {"folder": resumed["folder"].parents[3] / "unbroken"})


def test_an_unlabelled_target_gets_predictions(mrd_command, tmp_path, patches):
    shutil.rmtree(tmp_path / "t")
    write_domain(tmp_path / "t", patches.target, flat=True)
    (tmp_path / "t/0.png").rename(tmp_path / "t/=0.PNG")
    for stray in ("t/.DS_Store", "t/._1.png", "s/red/Thumbs.db", "s/notes.txt"):
        (tmp_path / stray).write_text("not an image")
    (record,) = mrd_command(*FOLDERS)
    assert "accuracy" not in record["metrics"]
    predicted = {row["image"]: row["prediction"] for row in predictions(record)}
    truth = {name.name: name.parent.name for name, _ in patches.target.pictures}
    truth["'=0.PNG"] = truth.pop("0.png")
    assert predicted.keys() == truth.keys()
    assert np.mean([predicted[name] == truth[name] for name in truth]) > 0.85


@pytest.mark.parametrize(
    ("mode", "colour", "suffix", "expected"),
    [
        ("L", 90, ".JPG", (90, 90, 90)),
        ("I;16", 90 * 257, ".png", (90, 90, 90)),
        ("RGBA", (200, 0, 0, 0), ".PNG", (255, 255, 255)),
        ("RGBA", (200, 0, 0, 255), ".webp", (200, 0, 0)),
        ("LA", (90, 255), ".png", (90, 90, 90)),
        ("CMYK", (255, 0, 0, 0), ".jpeg", (0, 255, 255)),
        ("1", 1, ".bmp", (255, 255, 255)),
    ],
)
def test_images_as_people_save_them(tmp_path, mode, colour, suffix, expected):
    Image.new(mode, (9, 5), colour).save(tmp_path / f"image{suffix}")
    loaded = pictures.load(pictures.in_folder(tmp_path), 4)
    assert loaded.shape == (1, 3, 4, 4)
    assert loaded[0, :, 2, 2].tolist() == approx(expected, abs=3)


def test_a_broken_image_is_named(mrd_command, tmp_path, patches):
    broken = tmp_path / "s/red/3.png"
    broken.write_bytes(broken.read_bytes()[:200])
    with pytest.raises(SystemExit, match=r"red/3\.png is not a readable image"):
        mrd_command(*FOLDERS)


def test_wrong_layouts_show_the_right_one(mrd_command, tmp_path, patches):
    with pytest.raises(SystemExit, match=r"(?s)neither.*\{amazon,dslr,webcam\}/images/<class>"):
        mrd_command("task=adaptation")
    (tmp_path / "s/red/0.png").rename(tmp_path / "s/0.png")
    with pytest.raises(SystemExit, match=r"(?s)0\.png is in no class folder.*SOURCE/<class>"):
        mrd_command(*FOLDERS)


def test_office31_from_its_archive_or_folder(mrd_command, tmp_path, patches):
    (tmp_path / "data/images").mkdir(parents=True)
    with tarfile.open(tmp_path / "data/images/office31.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "s", "amazon/images")
        archive.add(tmp_path / "t", "webcam/images")
    (packed,) = mrd_command(*SMOKE, "task.generated=false")
    shutil.rmtree(packed["folder"])
    shutil.copytree(tmp_path / "s", tmp_path / "data/images/office31/amazon")
    shutil.copytree(tmp_path / "t", tmp_path / "data/images/office31/webcam")
    assert mrd_command(*SMOKE, "task.generated=false")[0]["metrics"] == packed["metrics"]


def test_a_collapsing_weight_is_reported_and_passed_over(mrd_command, caplog):
    metrics = mrd_command(*SMOKE, "distance=mrd", "task.weights=[0.01,30]")[0]["metrics"]
    assert (metrics["weight"], metrics["collapsed@0.01"], metrics["collapsed@30"]) == (0.01, 0, 1)
    assert "Collapse at weight 30" in caplog.text


@pytest.mark.parametrize(
    ("counts", "rank", "collapsed"),
    [([5, 5, 5, 5], 3, False), ([10, 9, 1, 0], 3, True), ([5, 5, 5, 5], 1.4, True)],
)
def test_what_counts_as_collapse(counts, rank, collapsed):
    predicted = torch.arange(4).repeat_interleave(torch.tensor(counts))
    trial = weight_search.Trial(1, {}, 1, rank, torch.eye(4)[predicted], (predicted,), 0)
    # A high weight can also raise the rank, which is no reason to doubt the lower ones.
    others = trial._replace(weight=0.1, rank=3), trial._replace(weight=9, rank=30)
    assert weight_search.has_collapsed(trial, [trial, *others]) == collapsed


def test_effective_rank_counts_equal_directions():
    features = torch.cat([torch.eye(5)[:3], -torch.eye(5)[:3]]) + 7
    assert without_labels.effective_rank(features) == approx(3)
    assert without_labels.effective_rank(torch.ones(4, 2)) == 0


def test_table3(mrd_command, report_command, tmp_path):
    sweep = "experiment=table3", "budget=smoke", "seed=0", "task.steps=2", "+row/table3=none,mrd"
    runs = mrd_command(*sweep)
    report_command("table3")
    text = (tmp_path / "outputs/tables/table3.md").read_text(encoding="utf-8")
    mean = np.mean([run["metrics"]["accuracy"] for run in runs if run["config"]["distance"]])
    (row,) = (line for line in text.splitlines() if line.startswith("| MRD | ours |"))
    assert row.endswith(f"| {mean:.3f} |")
    assert "| MMD | ours | not run |" in text
    assert "| paper | 0.919 |" in text
