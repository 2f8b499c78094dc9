"""The manual's shell commands, at the smoke budget and on small files of the names that it uses."""

import re
import shlex
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import timm
from archives import write_data_folder
from safetensors.torch import save_file

from mrd.datasets import planted
from mrd.datasets.generated_images import patches as generated_patches

ROOT = Path(__file__).parents[1]
OURS = {one.name: one for one in metadata.distribution("mrd").entry_points}
OTHERS = ("pip", "source", "wandb")  # which install, or need a connection
OWN_DATA = {f"dataset={name}" for name in ("table", "folder", "points", "images", "folders")}


def blocks():
    """test_docs.py runs the walkthrough, and the blocks that start with cd, in a shell."""
    pages = {*ROOT.glob("docs/*.md")} - {ROOT / "docs/walkthrough.md"}
    for page in [ROOT / "README.md", *sorted(pages)]:
        found = re.findall(r"```sh\n(?!cd )(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
        for number, block in enumerate(found):
            needs_a_run = "<run>" in block.splitlines()[0]
            lines = (found[number - 1] * needs_a_run + block).splitlines()
            yield pytest.param(page.name, lines, id=f"{page.stem}-{number}")


@pytest.fixture(scope="module")
def users_files(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("manual"), np.random.default_rng(0)
    write_data_folder(folder / "data")
    texts, topics = planted.corpus()[:2]
    for name in ("my", "old", "new"):
        table = pd.DataFrame({"body": texts, "text": texts, "topic": topics})
        table.to_csv(folder / f"{name}.csv", index=False)
    for name in ("october", "november", "visits-a", "visits-b"):
        table = pd.DataFrame(random.integers(9, size=(40, 3)), columns=["patient", "ward", "age"])
        table.to_csv(folder / f"{name}.csv", index=False)
    clouds = random.normal(size=(24, 5, 2)) + 9 * (np.arange(24) % 3)[:, None, None]
    np.savez(folder / "clouds.npz", *clouds)
    table = pd.DataFrame(clouds.reshape(-1, 2), columns=["x (µm)", "y (µm)"])
    table.assign(set=table.index // 5, catégorie=table.index // 5 % 3).to_csv(
        folder / "My Data (1).csv"
    )
    for name in ("train", "live"):
        np.save(folder / f"{name}.npy", clouds[:, 0])
    patches = generated_patches().source.pictures[:18]
    contents = {f"notes/{k}.txt": text.encode() for k, text in enumerate(texts)} | {
        f"{place}/{name}": content
        for place in ("studio", "field", "new_photos", "photos", "real", "generated")
        for name, content, _ in patches
    }
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    save_file(timm.create_model("test_resnet").state_dict(), folder / "tiny.safetensors")
    return folder


def made_small(words, encoder):
    """The smoke budget, and tiny networks in place of those that would be downloaded."""
    if words[0] == "mrd-compare":
        tiny = {"--text": ["--encoder", encoder]}
        tiny["real/"] = ["--encoder", "test_resnet", "--weights", "tiny.safetensors"]
        return words + [more for word in words for more in tiny.get(word, [])]
    if words[0] != "mrd":
        return words
    options = ["budget=smoke"] + ["task.generated=false"] * bool(OWN_DATA & {*words})
    if "task=text" in words and {"vectors=sentence", "dataset=table", "dataset=folder"} & {*words}:
        options.append(f"vectors.model={encoder}")
    options += ["task.steps=3"] * bool({"task=toy", "task=gan", "experiment=figure2"} & {*words})
    options += ["seed=0"] * any(word.startswith("experiment=") for word in words)
    replaced = {"budget", "seed"} & {option.partition("=")[0] for option in options}
    kept = [word for word in words[1:] if word.partition("=")[0] not in replaced]
    if any(word.startswith("hydra.launcher.") for word in words):
        # test_sweeps.py starts the launchers. Here Hydra only has to accept their options.
        return [
            "mrd",
            *options,
            *(word.partition(",")[0] for word in kept if word != "-m"),
            "--cfg",
            "hydra",
        ]
    return ["mrd", *options, *(word for word in kept if word != "hydra/launcher=joblib")]


def commands(line, page):
    """`make` must know every target. What the README's first two call is run as well."""
    words = shlex.split(line, comments=True)
    if words[0] != "make":
        return [] if words[0] in OTHERS else [words]
    own = "VENV=.venv", "OUTPUTS=outputs", "ARGS="  # not those of the make that runs the tests
    quiet = "--silent", "--no-print-directory"  # a nested make passes on --print-directory
    dry_run = ["make", *quiet, "--dry-run", "--old-file=.venv/.ready", *own, *words[1:]]
    recipe = subprocess.check_output(dry_run, cwd=ROOT, text=True).replace(".venv/bin/", "")
    is_run = page == "README.md" and words[1] in ("run", "report")
    return [*map(shlex.split, recipe.splitlines())] if is_run else []


@pytest.mark.slow
@pytest.mark.parametrize(("page", "lines"), [*blocks()])
def test_the_commands_work(
    page, lines, users_files, tiny_encoder, tmp_path, monkeypatch, capsys, caplog, request
):
    shutil.copytree(users_files, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    if not lines[0].startswith("mrd-compare"):
        request.getfixturevalue("blank_pictures")
    monkeypatch.setenv("WANDB_MODE", "disabled")
    for words in (words for line in lines for words in commands(line, page)):
        runs = sorted(
            Path().glob("outputs/runs/*/*/result.json"), key=lambda one: one.stat().st_mtime
        )
        words = [str(runs[0].parent) if "<run>" in word else word for word in words]
        monkeypatch.setenv("HYDRA_FULL_ERROR", "0")
        monkeypatch.setattr(sys, "argv", made_small(words, str(tiny_encoder)))
        caplog.clear()
        try:
            OURS[words[0]].load()()
        except SystemExit as stop:
            assert not stop.code, words
        assert capsys.readouterr().out + caplog.text, f"{words} said nothing"
        if "--out" in words:
            assert Path(words[words.index("--out") + 1]).stat().st_size
