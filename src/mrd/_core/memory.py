"""Refusing at once what cannot fit within the limit that applies."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import psutil
import torch
from torch import Tensor

# Asking the system takes longer than a small distance does.
ALWAYS_FITS = 10**8
HOST = torch.device("cpu")
MEMBERSHIP, GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


class GroupFiles(NamedTuple):
    """Where one version of Linux's control groups keeps a group's memory figures."""

    folder: str
    limit: str
    usage: str
    prefix: str  # of the lines in memory.stat that count the groups below it too


VERSION_1 = GroupFiles("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_")
VERSION_2 = GroupFiles("", "memory.max", "memory.current", "")


def available(device: torch.device = HOST) -> int:
    """Bytes that are free on a GPU, or else within every limit on this process."""
    if device.type == "cuda":
        # PyTorch holds on to what it has freed, which the driver counts as used.
        held = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] + held
    limits = *_room_in_address_space(), *_room_in_control_groups(), *_room_in_slurm_job()
    return max(0, min([psutil.virtual_memory().available, *limits]))


def _room_in_address_space() -> Iterator[int]:
    """As `ulimit -v` limits it."""
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        if (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            yield limit - process.memory_info().vms


def _room_in_control_groups() -> Iterator[int]:
    """Docker, Kubernetes and Slurm limit our group, or any group above it."""
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else []:
        _, controllers, name = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        names, group = VERSION_1 if controllers else VERSION_2, PurePosixPath(name.lstrip("/"))
        for level in (group, *group.parents):
            # A container sees only some of the levels, and a level without a limit says "max".
            with suppress(OSError, ValueError):
                yield _room_in_group(GROUPS / names.folder / level, names)


def _room_in_group(folder: Path, names: GroupFiles) -> int:
    limit, usage = (int((folder / name).read_text()) for name in (names.limit, names.usage))
    counts = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
    # The usage includes cached files, which give way to whatever needs the room.
    cached = (counts.get(names.prefix + kind, 0) for kind in ("active_file", "inactive_file"))
    return limit - usage + sum(map(int, cached))


def _room_in_slurm_job() -> Iterator[int]:
    """A cluster without control groups watches its jobs, and kills one that passes its share."""
    for_node, for_core, cores = (
        int(value) if (value := os.environ.get(f"SLURM_{name}", "")).isdigit() else 0
        for name in ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE")
    )
    if megabytes := for_node or for_core * cores:
        used = psutil.Process().memory_info()
        yield megabytes * 2**20 - (used.rss - getattr(used, "shared", 0))


def require_matrices(
    rows: int, columns: int, copies: int, remedy: str, device: torch.device = HOST
) -> None:
    """Raises unless there is room for that many float64 matrices."""
    needed = 8 * rows * columns * copies
    if needed > (free := available(device)):
        place = f" on {device}" if device.type == "cuda" else ""
        raise ValueError(
            f"all {rows:,} × {columns:,} pairs need {needed / 1e9:,.1f} GB of memory, and "
            f"{free / 1e9:,.1f} GB is available{place}. {remedy}"
        )


def require_between(
    x: Tensor, y: Tensor, copies: int, remedy: str, device: torch.device | None = None
) -> None:
    """The same for the pairs of points of two batches of sets, by default on their own device."""
    batch, n, m = len(x), x.shape[1], y.shape[1]
    if 8 * batch * n * m * copies > ALWAYS_FITS:
        require_matrices(n, m, batch * copies, remedy, device or x.device)
