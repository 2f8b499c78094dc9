"""Installations that are not ours: read-only, or with other versions of the libraries."""

import importlib.metadata
import importlib.util
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
from ot.lp import emd_wrap
from packaging.requirements import Requirement

from mrd.solvers.cpu import simplex

ROOT = Path(__file__).parents[2]
# File modes do not bind an administrator, so this makes Numba's own probe of a folder fail.
READ_ONLY = """
import os, tempfile
from numba.core.caching import _CacheLocator

def probe(locator):
    if not locator.get_cache_path().startswith(os.environ["TMPDIR"]):
        raise PermissionError(locator.get_cache_path())
    os.makedirs(locator.get_cache_path(), exist_ok=True)

_CacheLocator.ensure_cache_path = probe
"""


@pytest.fixture
def without_a_home(tmp_path):
    (tmp_path / "temporary").mkdir()
    (tmp_path / "home").touch()  # Nobody can make a folder inside a file.
    kept = {name: value for name, value in os.environ.items() if "CACHE" not in name}
    variables = kept | {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path / "temporary")}

    def run(program):
        command = [sys.executable, "-c", READ_ONLY + program]
        done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done

    return run


@pytest.mark.slow
def test_the_library_works_with_nowhere_to_cache_its_compiled_code(without_a_home):
    program = (
        "import mrd; [getattr(mrd, name) for name in mrd.__all__]\n"
        "print(float(mrd.pairwise([[[1.0]], [[4.0]]], mrd.Wasserstein())[0, 1]))"
    )
    assert without_a_home(program).stdout == "3.0\n"


@pytest.mark.slow
def test_a_run_needs_no_home(without_a_home):
    program = (
        "import sys; sys.argv[1:] = ['task=toy', 'budget=smoke', 'task.steps=1', 'distance=mmd']\n"
        "from mrd.commands import run; run.main()"
    )
    done = without_a_home(program)
    assert "Picture:" in done.stdout and "W&B failed" not in done.stdout
    assert "INFO" not in done.stderr  # W&B's service has somewhere to keep its log.


@pytest.mark.parametrize(
    ("name", "version"),
    [("hydra-core", "1.5.0"), ("hydra-joblib-launcher", "1.5.0"), ("torch", "2.4.1")],
)
def test_a_version_that_cannot_work_is_not_admitted(name, version):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    (requirement,) = (one for one in map(Requirement, project["dependencies"]) if one.name == name)
    assert version not in requirement.specifier
    assert importlib.metadata.version(name) in requirement.specifier


def test_pot_may_drop_its_count_of_threads(monkeypatch):
    solve, threads = emd_wrap.emd_c, simplex.ONE_THREAD

    def later(a, b, costs, max_iter, alpha_init=None, beta_init=None):
        assert alpha_init is None
        return solve(a, b, costs, max_iter, **threads)

    monkeypatch.setattr(emd_wrap, "emd_c", later)
    specification = importlib.util.find_spec(simplex.__name__)
    specification.loader.exec_module(fresh := importlib.util.module_from_spec(specification))
    even = np.full((1, 2), 0.5)
    found = fresh.solve(np.array([[[3.0, 1], [1, 3]]]), even, even, 1, 100)
    assert found.plans.tolist() == [[[0, 0.5], [0.5, 0]]]
