"""The memory guard heeds the limit that applies, and arrays on disk need not fit in memory."""

import os
import warnings
from types import SimpleNamespace

import psutil
import pytest
import torch
from helpers import pair
from pytest import approx

import mrd
from mrd._core import memory
from mrd.store import cache

GB = 10**9


@pytest.fixture(autouse=True)
def large_host(monkeypatch, tmp_path):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=500 * GB))
    monkeypatch.setattr(memory, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(memory, "GROUPS", tmp_path)
    for name in [name for name in os.environ if name.startswith("SLURM_")]:
        monkeypatch.delenv(name)


def version_2(limit, usage, cached=0):
    stat = f"anon 1\nactive_file {cached // 2}\ninactive_file {cached // 2}"
    return {"memory.max": limit, "memory.current": usage, "memory.stat": stat}


def version_1(limit, usage, cached=0):
    stat = f"inactive_file 0\ntotal_active_file 0\ntotal_inactive_file {cached}"
    return {"memory.limit_in_bytes": limit, "memory.usage_in_bytes": usage, "memory.stat": stat}


@pytest.mark.parametrize(
    ("membership", "groups", "free"),
    [
        ("0::/", {"": version_2(4 * GB, 3 * GB, cached=2 * GB)}, 3),
        ("0::/", {"": version_2("max", 3 * GB)}, 500),
        ("0::/job/step/task", {"job": version_2(8 * GB, GB), "job/step": version_2("max", GB)}, 7),
        ("5:cpu,cpuacct:/a\n4:memory:/docker/id", {"memory": version_1(4 * GB, 2 * GB, GB)}, 3),
        (
            "4:memory:/slurm/job\n0::/",
            {"memory": version_1(2**63 - 4096, GB), "memory/slurm/job": version_1(2 * GB, GB)},
            1,
        ),
    ],
    ids=["container", "no limit", "Slurm", "container, version 1", "Slurm, version 1"],
)
def test_a_control_groups_limit_counts(tmp_path, membership, groups, free):
    (tmp_path / "membership").write_text(membership + "\n")
    for folder, figures in groups.items():
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        for name, content in figures.items():
            (tmp_path / folder / name).write_text(f"{content}\n")
    assert memory.available() == free * GB


@pytest.mark.parametrize(
    ("variables", "megabytes"),
    [({"MEM_PER_NODE": "4096"}, 4096), ({"MEM_PER_CPU": "1024", "CPUS_ON_NODE": "6"}, 6144)],
)
def test_a_slurm_jobs_share_counts(monkeypatch, variables, megabytes):
    used = SimpleNamespace(rss=3 * GB, shared=2 * GB, vms=0)
    monkeypatch.setattr(psutil.Process, "memory_info", lambda _: used)
    for name, value in variables.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    assert memory.available() == megabytes * 2**20 - GB
    with pytest.raises(ValueError, match="20,000 × 20,000 pairs need"):
        mrd.Sinkhorn()(*pair(20_000, 20_000, 1))


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_AS"), reason="needs limits on a process")
def test_the_processs_own_limit_counts(monkeypatch):
    limit = psutil.Process().memory_info().vms + 10**8
    monkeypatch.setattr(psutil.Process, "rlimit", lambda *_: (limit, limit))
    assert memory.available() == approx(10**8, rel=0.5)


def test_tensors_on_a_gpu_are_held_to_its_memory(monkeypatch):
    class OnTheGpu(list):
        shape, device = (1, 10_000, 2), torch.device("cuda:1")

    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (device.index * GB, 80 * GB))
    monkeypatch.setattr(torch.cuda, "memory_reserved", lambda device: 5 * GB)
    monkeypatch.setattr(torch.cuda, "memory_allocated", lambda device: 3 * GB)
    points = OnTheGpu([None])
    memory.require_between(points, points, 3, "")
    with pytest.raises(ValueError, match=r"3\.2 GB of memory, and 3\.0 GB is available on cuda:1"):
        memory.require_between(points, points, 4, "")


def test_a_cached_array_larger_than_memory_is_read(tmp_path):
    shape = (2**20, 2**20)
    with (tmp_path / "large.uint8").open("wb") as file:  # A terabyte, which is nearly all a hole.
        file.seek(2**40 - 1)
        file.write(b"\x07")
    with warnings.catch_warnings(action="error"):
        table = cache.as_tensor(mapped := cache.array(tmp_path / "large", shape, []))
    assert table[-1].sum() == 7
    assert not mapped.flags.writeable  # Some systems would let a writable map pass.
    (tmp_path / "large.uint8").unlink()
