"""Paths and the names of columns work as typed, and Hydra's own syntax stays as it is."""

import numpy as np
import pandas as pd
import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser

from mrd.runner.quoting import quoted

NAMES = [
    *["données.csv", "My Data (1).csv", "Bob's.csv", "d[1].csv", "k=v.csv", "R&D #2.csv", "数据"],
    *["2024_01", "007", "1e3", "true", "[kg]", "length(mm)", "Nom, prénom", "'both\" kinds", "a\\"],
]
POINTS = ("task=text", "dataset=points", "task.method=kmeans", "distance=none")


def parsed(argument, **options):
    return OverridesParser.create().parse_override(*quoted([argument], **options))


@pytest.mark.parametrize("name", NAMES)
def test_a_name_is_read_as_typed(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    assert parsed(f"dataset.label={name}", may_sweep=False).value() == name
    (tmp_path / name).touch()
    assert parsed(f"++dataset.path={name}").value() == name


def test_any_name_of_a_file_is(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    for _ in range(150):
        name = "".join(random.choice([*"a1_é ,.=&()[]{}'\"\\:#~+-"], 5))
        (tmp_path / name).touch()
        assert parsed(f"vectors.path={name}").value() == name


@pytest.mark.parametrize(
    "argument",
    [
        *["seed=0,1", "seed=range(3)", "task.steps=1_000", "task.weights=[0.1,1]", "~task.tau"],
        *["dataset={source:color,target:noisy},{source:noisy,target:color}", "distance=glob(*)"],
        *["dataset.path=a.csv,b.csv", "dataset.path=choice(a,b)", "dataset.path='a,b'", "--cfg"],
        *["dataset.label=null", "dataset.label=2024", "dataset.text=a\\,b", "dataset.columns=[]"],
        *[
            "dataset.path=${oc.env:A,b}/c.csv",
            "dataset.text=${a},b",
            "dataset.columns=[x,'y,z'],[x]",
        ],
        *["dataset.columns=null", "+hydra.launcher.partition=gpu", "dataset.path=???"],
    ],
)
def test_hydras_syntax_is_left_alone(argument):
    assert quoted([argument]) == [argument]


def test_output_folders_are_swept_only_with_the_flag():
    assert quoted(["-m", "paths.outputs=a,b"]) == ["-m", "paths.outputs=a,b"]
    assert parsed("paths.outputs=a,b").value() == "a,b"


def test_lists_and_sweeps_of_names():
    assert parsed("dataset.columns=[x (µm), y[1],007,2]").value() == ["x (µm)", "y[1]", "007", 2]
    swept = parsed("dataset.path=é.csv,Bob's.csv").sweep_iterator()
    assert [one.text for one in swept] == ["é.csv", "Bob's.csv"]
    assert parsed("dataset.path=${paths.data}/é.csv").value() == "${paths.data}/é.csv"


def test_a_run_and_a_sweep_with_such_names(mrd_command, tmp_path, blank_pictures):
    def write(name, shift):
        columns = {"Nom, prénom": np.arange(24) // 2, "catégorie": np.arange(24) // 12}
        pd.DataFrame(columns | {"x (µm)": np.arange(24) // 12 * 99 + np.arange(24) * shift}).to_csv(
            tmp_path / name, index=False
        )

    for name, shift in {"a,b (1).csv": 0.1, "é.csv": 0.2, "2024_01": 0.3}.items():
        write(name, shift)
    names = ("dataset.label=catégorie", "dataset.columns=[x (µm)]")
    (record,) = mrd_command(*POINTS, *names, "dataset.path=a,b (1).csv", "dataset.set=Nom, prénom")
    assert record["metrics"]["ami"] == 1 and record["config"]["dataset"]["set"] == "Nom, prénom"
    swept = mrd_command(
        "-m", *POINTS, *names, "dataset.path=é.csv,2024_01", "dataset.set='Nom, prénom'"
    )
    assert [one["config"]["dataset"]["path"] for one in swept[1:]] == ["é.csv", "2024_01"]
