"""Reading and typing a table of 20 columns, beside pandas' `read_csv`, each in a new process."""

import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from timing import peak_bytes, seconds, verdict

from mrd.columns import kinds
from mrd.columns.table import Hints, Part
from mrd.readers import tables

SIZES = (250_000, 1_000_000)


def plain(rows, random):
    return pd.DataFrame(random.normal(100, 15, (rows, 20)).round(4)).add_prefix("v")


def exported(rows, random):
    """Twelve plain columns, and eight that pandas leaves as text."""
    amounts = pd.Series(random.lognormal(7, 1, rows))
    return (
        plain(rows, random)
        .iloc[:, :12]
        .assign(
            order=[f"A-{k}" for k in range(rows)],
            placed=pd.Timestamp(2026, 1, 1) + pd.to_timedelta(np.arange(rows), "s"),
            born=(
                pd.Timestamp(1950, 1, 1) + pd.to_timedelta(random.integers(20_000, size=rows), "D")
            ).strftime("%d/%m/%Y"),
            price=amounts.map("${:,.2f}".format),
            weight=amounts.map("{:.1f} kg".format),
            shop=[f"shop {k}" for k in random.integers(5000, size=rows)],
            region=random.choice(["North", "South", "East", ""], rows),
            paid=random.choice(["Yes", "No"], rows),
        )
    )


def ours(path):
    table = tables.read(path, "utf-8", None)
    parts = {name: [Part(table, table.cells(name, ""))] for name in table.names}
    return [kinds.typed(name, part, Hints("{}")) for name, part in parts.items()]


def measure(reader, path):
    before = peak_bytes()
    return seconds(lambda: reader(path)), peak_bytes() - before


def alone(reader, path):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, reader, path).result()


def run():
    for make in (plain, exported):
        found = []
        for rows in SIZES:
            with tempfile.TemporaryDirectory() as folder:
                make(rows, np.random.default_rng(0)).to_csv(
                    path := Path(folder, "a.csv"), index=False
                )
                (time, peak), (peer, peers_peak) = alone(ours, path), alone(pd.read_csv, path)
            found.append((time, peak))
            print(
                f"  {make.__name__}, {rows:,} rows: {time:.1f} s over {peer:.1f} s, "
                f"{time / peer:.1f}×; {peak / 1e9:.2f} GB over {peers_peak / 1e9:.2f} GB, "
                f"{peak / peers_peak:.1f}×"
            )
        for what, (small, large) in zip(("time", "memory"), zip(*found, strict=True), strict=True):
            verdict(f"{make.__name__}, {what} for four times the rows", large / small, at_most=5)
