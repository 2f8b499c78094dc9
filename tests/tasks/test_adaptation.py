import csv
import io
import shutil
import sys
import tarfile
from itertools import product
from pathlib import PurePosixPath

import numpy as np
import problems
import pytest
import timm
import torch
from interruptions import killed_at, same_weights
from PIL import Image
from pytest import approx
from safetensors.torch import save_file
from stored_runs import as_format_1
from torchvision.transforms import v2

import mrd
from mrd._core.errors import UserError
from mrd.commands import predict as predict_cli
from mrd.datasets.generated_images import patches as generated_patches
from mrd.readers import domains, pictures
from mrd.store import checkpoints
from mrd.tasks.adaptation import outcomes, predict, without_labels
from mrd.training import features, sgd

SMOKE = "task=adaptation", "budget=smoke"
OWN = *SMOKE, "task.generated=false", "dataset=folders", "dataset.source=s", "dataset.target=t"
FOLDERS = *OWN, "distance=mrd"
LAST_STAGE = "task.last_stage.steps=4", "task.last_stage.learning_rate=0.05"
FINE_TUNE = "task.frozen=false", "task.image_size=16", "task.weights=[0.1]"


def write_domain(folder, domain, flat=False):
    for name, content, _ in domain.pictures:
        path = folder / (name.name if flat else name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


@pytest.fixture
def patches(tmp_path):
    data = generated_patches()
    write_domain(tmp_path / "s", data.source)
    write_domain(tmp_path / "t", data.target)
    return data


def predictions(record):
    with (record["folder"] / "predictions.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def confidences(record):
    return [float(row["confidence"]) for row in predictions(record)]


@pytest.mark.parametrize(
    ("choice", "adapts"),
    [
        ("distance=none", False),
        ("distance=wasserstein", True),
        ("distance=mmd distance.kernel.scale=3", True),
        ("distance=mrd distance.kernel.scale=3", True),
        ("distance=mrd distance.kernel.scale=3 task.conditional=true", True),
    ],
)
def test_it_learns_the_target_only_with_a_distance(learn, choice, adapts):
    metrics = learn(
        *problems.arguments("adaptation", "patches", "classes_with_a_shortcut"),
        "task.frozen=false task.steps=100 task.evaluate_every=50 task.weights=[1]",
        "task.optimiser.backbone_share=1 task.optimiser.learning_rate=0.05",
        choice,
    )["metrics"]
    assert metrics["accuracy"] > 0.85 if adapts else metrics["accuracy"] < 0.65
    assert metrics["accuracy"] <= metrics["oracle_accuracy"]


@pytest.mark.parametrize("distance", ["none", "mrd"])
def test_it_learns_from_frozen_features(learn, distance):
    metrics = learn(*SMOKE, f"distance={distance}")["metrics"]
    assert metrics["accuracy"] > 0.85
    assert not metrics["collapsed"]


@pytest.mark.parametrize(
    "choice",
    [
        ("task.conditional=true", *LAST_STAGE),
        (*FINE_TUNE, "task.steps=8"),
    ],
)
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
    ("choice", "step"),
    [
        (("task.conditional=true",), 45),
        (("task.steps=2", *LAST_STAGE), 7),
        ((*FINE_TUNE, "task.steps=8"), 5),
    ],
)
@pytest.mark.slow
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
    truth = {name.name: name.parent.name for name, *_ in patches.target.pictures}
    truth["'=0.PNG"] = truth.pop("0.png")
    assert predicted.keys() == truth.keys()
    assert np.mean([predicted[name] == truth[name] for name in truth]) > 0.85


def test_a_broken_image_is_named(mrd_command, tmp_path, patches):
    broken = tmp_path / "s/red/3.png"
    broken.write_bytes(broken.read_bytes()[:200])
    with pytest.raises(SystemExit, match=r"red/3\.png is not a readable image"):
        mrd_command(*FOLDERS)


def test_wrong_layouts_show_the_right_one(mrd_command, tmp_path, patches):
    (tmp_path / "data/images/office31").mkdir(parents=True)
    with pytest.raises(
        SystemExit, match=r"(?s)no class folders.*\{amazon,dslr,webcam\}/images/<class>"
    ):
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
    trial = outcomes.Trial(1, {}, 1, rank, torch.eye(4)[predicted], (predicted,), 0)
    # A high weight can also raise the rank, which is no reason to doubt the lower ones.
    others = trial._replace(weight=0.1, rank=3), trial._replace(weight=9, rank=30)
    assert outcomes.has_collapsed(trial, [trial, *others]) == collapsed


def test_effective_rank_counts_equal_directions():
    points = torch.cat([torch.eye(5)[:3], -torch.eye(5)[:3]]) + 7
    assert without_labels.effective_rank(points) == approx(3)
    assert without_labels.effective_rank(torch.ones(4, 2)) == 0


@pytest.mark.slow
def test_table3(mrd_command, report_command, tmp_path):
    sweep = "experiment=table3", "budget=smoke", "seed=0", "task.steps=2", "+row/table3=none,mrd"
    runs = mrd_command(*sweep)
    report_command("table3")
    text = (tmp_path / "outputs/tables/table3.md").read_text(encoding="utf-8")
    mean = np.mean([run["metrics"]["accuracy"] for run in runs if run["config"]["distance"]])
    assert f"| – | – | – | {mean:.4f} |\n|  | paper | 0.8267 ± 0.0020 |" in text.replace("*", "")


def test_agreement_by_class_sees_swapped_classes_and_survives_a_missing_one():
    means, labels = 4 * torch.eye(3), torch.arange(40) % 2
    target = (
        means[labels] + 0.5 + torch.randn(40, 3, generator=torch.Generator().manual_seed(0)) / 9
    )
    by_class = without_labels.Structure.of(target, means, torch.arange(3))
    assert (by_class.agreement(labels), by_class.agreement(1 - labels)) == (1, 0)


def test_the_last_stage_starts_from_the_frozen_network_and_then_moves(mrd_command):
    quick = *SMOKE, "task.weights=[0.1]"
    (frozen,) = mrd_command(*quick)
    still = mrd_command(*quick, *LAST_STAGE, "task.last_stage.learning_rate=1e-9")[-1]
    moved = mrd_command(*quick, *LAST_STAGE)[-1]
    assert confidences(still) == approx(confidences(frozen), abs=2e-3)
    assert confidences(moved) != approx(confidences(frozen), abs=2e-3)
    assert still["metrics"]["last_stage_change"] < 1e-6 < moved["metrics"]["last_stage_change"]


def test_the_last_stage_has_its_own_schedule(mrd_command, monkeypatch):
    asked = set()
    monkeypatch.setattr(sgd, "schedule", lambda step, *settings: asked.add(settings) or 1)
    own = "task.last_stage.warmup=0.25", "task.last_stage.cooldown=0.5"
    mrd_command(*SMOKE, "distance=none", "task.steps=2", *LAST_STAGE, *own)
    assert asked == {(2, 0, 0), (4, 0.25, 0.5)}


def test_augmentation_is_torchvisions():
    images = torch.randint(256, (20, 3, 9, 9), dtype=torch.uint8)
    peer = v2.Compose([v2.RandomCrop(6), v2.RandomHorizontalFlip()])
    torch.manual_seed(0)
    expected = torch.stack([*map(peer, images / 255)])
    torch.manual_seed(0)
    assert torch.equal(features.augmented(images, 6), expected)


def test_fine_tuning_decodes_nothing_once_the_cache_is_there(mrd_command, monkeypatch):
    mrd_command(*SMOKE, *FINE_TUNE, "task.steps=1")
    monkeypatch.delattr(pictures, "decode")
    assert len(mrd_command(*SMOKE, *FINE_TUNE, "task.steps=2")) == 2


@pytest.fixture
def predict_command(monkeypatch):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["mrd-predict", *map(str, arguments)])
        predict_cli.main()

    return run


@pytest.mark.parametrize(
    "choice", [(), (*LAST_STAGE, "task.backbone.path=w.safetensors"), FINE_TUNE]
)
def test_new_images_get_the_runs_labels_even_one_class_alone(
    mrd_command, predict_command, tmp_path, patches, choice
):
    torch.manual_seed(1)
    save_file(timm.create_model("test_resnet").state_dict(), "w.safetensors")
    (record,) = mrd_command(*FOLDERS, "task.weights=[0.1]", "task.steps=10", *choice)
    (tmp_path / "w.safetensors").unlink()
    shutil.rmtree(tmp_path / "outputs/cache")
    predict_command(record["folder"], "t/red", "--out", "new/predictions.csv")
    alone = predictions({"folder": tmp_path / "new"})
    then = [row for row in predictions(record) if row["label"] == "red"]
    assert len(alone) == 24
    for now, row in zip(alone, then, strict=True):
        assert (f"red/{now['image']}", now["prediction"]) == (row["image"], row["prediction"])
        assert float(now["confidence"]) == approx(float(row["confidence"]), abs=2e-3)
    (one,) = predict(record["folder"], ["t/red/0.png"])
    assert one[:2] == ("t/red/0.png", then[0]["prediction"])


def test_deep_images_are_labelled_on_the_runs_scale(mrd_command, tmp_path, caplog):
    random = np.random.default_rng(0)
    for domain, (name, level), number in product("st", [("dim", 500), ("bright", 3000)], range(12)):
        (folder := tmp_path / domain / name).mkdir(parents=True, exist_ok=True)
        values = level + random.integers(0, 1000, (16, 16))
        Image.fromarray(values.astype(np.uint16)).save(folder / f"{number}.png")
    (record,) = mrd_command(*FOLDERS, "distance=none")
    assert record["metrics"]["accuracy"] == 1
    assert "images read from 500 for black to 3999 for white" in record["provenance"]["materials"]
    then = {row["image"]: float(row["confidence"]) for row in predictions(record)}
    for name in ("dim", "bright"):
        for one in predict(record["folder"], f"t/{name}"):
            assert one[1:] == (name, approx(then[f"{name}/{one.image}"], abs=1e-3))
    assert predict(record["folder"], "t/dim", scale=[-5000, 1500])[0].prediction == "bright"

    as_format_1(record, "0.1.0")
    mrd_command(*FOLDERS, "distance=none")
    assert "0.1.0 misread images of more than eight bits" in caplog.text


def test_what_stops_a_prediction_is_named(mrd_command, predict_command, tmp_path, patches):
    folder = mrd_command(*FOLDERS, "task.weights=[0.1]", "task.steps=1")[0]["folder"]
    (tmp_path / "empty").mkdir()
    (tmp_path / "t/red/0.png").write_text("cut")
    for run, images, message in (
        ("s", "t", "no finished run"),
        (folder, "nowhere", "nothing at .*nowhere"),
        (folder, "empty", "no images in empty"),
        (folder, "t", r"red/0\.png is not a readable image"),
    ):
        with pytest.raises(SystemExit, match=message):
            predict_command(run, images)
    stored = checkpoints.load(folder / checkpoints.MODEL)
    as_released = {key: stored[key] for key in ("network", "classes")}
    checkpoints.save(folder / checkpoints.MODEL, as_released)
    with pytest.raises(SystemExit, match=r"did not keep the target's statistics.* repeat the run"):
        predict_command(folder, "s")
    assert not (tmp_path / "predictions.csv").exists()


@pytest.mark.parametrize(
    "choice", [(), ("task.conditional=true", "task.backbone.path=w.safetensors")]
)
def test_own_images_get_the_librarys_classifier(
    mrd_command, tmp_path, patches, choice, monkeypatch
):
    save_file(timm.create_model("test_resnet").state_dict(), "w.safetensors")
    fit, seen = mrd.AdaptedClassifier.fit, []

    def watched(self, X, y, sample_domain):
        seen.append((fit(self, X, y, sample_domain), X[sample_domain < 0], y[sample_domain < 0]))
        return self

    monkeypatch.setattr(mrd.AdaptedClassifier, "fit", watched)
    (record,) = mrd_command(*OWN, *choice)
    ((classifier, target, masked),) = seen
    assert set(masked) == {-1} and record["metrics"]["accuracy"] > 0.9
    confidences = sorted(float(row["confidence"]) for row in predictions(record))
    assert confidences == approx(sorted(classifier.predict_proba(target, -1).max(1)), abs=1e-4)
    (tmp_path / "w.safetensors").unlink()
    for now, then in zip(predict(record["folder"], "t"), predictions(record), strict=True):
        assert now == (
            then["image"],
            then["prediction"],
            approx(float(then["confidence"]), abs=2e-3),
        )


def test_self_training_refuses_what_needs_a_network(mrd_command, patches):
    with pytest.raises(SystemExit, match="name a distance, such as distance=mrd"):
        mrd_command(*OWN, "task.frozen=false")
    with pytest.raises(SystemExit, match="takes no distance"):
        mrd_command(*FOLDERS, "task.method=self_training")


@pytest.mark.slow
@pytest.mark.parametrize("method", ["subspace", "transport"])
def test_skadas_methods_learn_and_keep_no_model(mrd_command, patches, method):
    (record,) = mrd_command(*OWN, f"task.method={method}")
    assert record["metrics"]["accuracy"] > 0.9
    with pytest.raises(ValueError, match="keeps no model"):
        predict(record["folder"], "t")


def test_splits_are_never_taken_for_classes():
    Image.new("RGB", (4, 4)).save(image := io.BytesIO(), "png")

    def classes(*sides):
        source, target = (
            [pictures.Picture(PurePosixPath(name, "a.png"), image.getvalue()) for name in folders]
            for folders in (*sides, ["", "x"])[:2]
        )
        return domains.from_pictures(source, target).classes

    animals = "cat", "dog"
    assert classes(["train/cat", "train/dog", "Test/cat", "val/dog"]) == animals
    assert classes(["cat/train", "cat/test", "dog/train", "dog/test"]) == animals
    assert classes(["car", "train"]) == ("car", "train")
    nested = ["day/cat", "day/dog", "night/cat", "night/dog"]
    assert classes(nested, ["day", "night"]) == ("day", "night")
    with pytest.raises(UserError, match="day, night each hold cat, dog"):
        classes(nested)
