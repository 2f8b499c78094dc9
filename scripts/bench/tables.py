"""Reading and typing a table beside pandas' `read_csv`, and the whole command as tables grow."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from timing import peak_bytes, seconds, verdict

from mrd.tables import kinds, reading
from mrd.tables.table import TableOptions

SHAPES = ((1_000_000, 20), (10_000, 2000), (200, 2000))
REPEATS = 3


def plain(rows, columns, random):
    return pd.DataFrame(random.normal(100, 15, (rows, columns)).round(4)).add_prefix("v")


def exported(rows, columns, random):
    """Of each twenty columns twelve are plain, and pandas leaves eight as text."""

    def texts():
        amounts = pd.Series(random.lognormal(7, 1, rows))
        days = pd.to_timedelta(random.integers(20_000, size=rows), "D")
        return {
            "order": [f"A-{k}" for k in range(rows)],
            "placed": pd.Timestamp(2026, 1, 1) + pd.to_timedelta(np.arange(rows), "s"),
            "born": (pd.Timestamp(1950, 1, 1) + days).strftime("%d/%m/%Y"),
            "price": amounts.map("${:,.2f}".format),
            "weight": amounts.map("{:.1f} kg".format),
            "shop": [f"shop {k}" for k in random.integers(5000, size=rows)],
            "region": random.choice(["North", "South", "East", ""], rows),
            "paid": random.choice(["Yes", "No"], rows),
        }

    more = [pd.DataFrame(texts()).add_suffix(f" {k}") for k in range(columns // 20)]
    return pd.concat([plain(rows, columns * 3 // 5, random), *more], axis=1)


def three_decimals(size, random):
    """Such as 4.217, whose point might be between thousands."""
    return (
        pd.DataFrame(random.uniform(1, 9, (200, 200 * size))).map("{:.3f}".format).add_prefix("v")
    )


def long_cell(size, random):
    return plain(200, 2, random).assign(note=[", 'yes'" * 20_000 * size, *["no"] * 199])


def ours(path):
    table = reading.read(path, TableOptions())
    return kinds.of_columns([table], table.names)


def measure(reader, path, cores):
    """Both readers use every core that they are given."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
    pa.set_cpu_count(cores)
    before = peak_bytes()
    return seconds(lambda: reader(path)), peak_bytes() - before


def alone(reader, path, cores):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, reader, path, cores).result()


def command(make, size, folder):
    paths = [folder / "a.csv", folder / "b.csv"]
    for seed, path in enumerate(paths):
        make(size, np.random.default_rng(seed)).to_csv(path, index=False)
    line = [Path(sys.executable).with_name("mrd-compare"), *paths, "--out", folder / "a.html"]
    return seconds(lambda: subprocess.run(line, check=True, capture_output=True))


def run():
    with tempfile.TemporaryDirectory() as name:
        path = Path(name, "a.csv")
        for (make, most), shape in product([(plain, 2), (exported, 8)], SHAPES):
            make(*shape, np.random.default_rng(0)).to_csv(path, index=False)
            for cores in (1, 2):
                turns = [
                    [alone(one, path, cores) for one in (ours, pd.read_csv)] for _ in range(REPEATS)
                ]
                (time, peak), (peer, peers_peak) = np.median(turns, axis=0)
                case = f"{make.__name__}, {shape[0]:,} by {shape[1]:,}, on {cores} of the cores"
                case += f", in {peak / peers_peak:.1f}× the memory, {time:.2f} s over {peer:.2f} s"
                verdict(case, time / peer, at_most=most)
        for what, make in {
            "plain columns": lambda size, random: plain(200, 200 * size, random),
            "columns like 4.217": three_decimals,
            "the length of a cell": long_cell,
        }.items():
            small, large = (command(make, size, Path(name)) for size in (1, 10))
            case = f"mrd-compare on ten times {what}, {large:.1f} s over {small:.1f} s"
            verdict(case, large / small, at_most=12)
