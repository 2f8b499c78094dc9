"""The nearest-neighbour mode: against all pairs on three corpora, then at ten times the size."""

import json
import multiprocessing
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from hydra import compose, initialize_config_module
from safetensors.numpy import load_file
from timing import peak_bytes, verdict

from mrd.datasets import reuters
from mrd.datasets.sources import SOURCES
from mrd.runner import execute, plan
from mrd.runner.origin import Origin


def cluster(outputs, dataset, *options):
    """The text task as `mrd` runs it, with its record and the process's peak memory."""
    common = ["task=text", f"dataset={dataset}", f"paths.outputs={outputs}", "wandb.mode=disabled"]
    with initialize_config_module("mrd.conf", version_base="1.3"):
        settings = compose("config", [*common, *options])
    choices = {"task": "text", "dataset": dataset, "distance": "mrd"}
    return execute.execute(settings, plan.make(settings, choices), Origin([], []))[0], peak_bytes()


def cached(outputs):
    (path,) = outputs.glob("cache/distances/[!.]*")
    return load_file(path)


def against_all_pairs(folder):
    for corpus in ("bbcsport", "bbc", "reuters"):
        whole = ["dataset.abstracts=false"] if corpus == "reuters" else []
        full, _ = cluster(folder / corpus / "all", corpus, *whole)
        near, _ = cluster(folder / corpus / "near", corpus, *whole, "task.pairs=nearest")
        matrix = cached(folder / corpus / "all")["/matrix"]
        indices = cached(folder / corpus / "near")["/arrays/0"]
        np.fill_diagonal(matrix, np.inf)
        reach = np.sort(matrix)[:, indices.shape[1] - 1, None]
        recall = (np.take_along_axis(matrix, indices, 1) <= reach).mean()
        times = "{:.1f} s against {:.1f} s".format(
            *(r.metrics["distance_seconds"] for r in (near, full))
        )
        verdict(f"{corpus}, {times}, recall", 100 * recall, at_least=95, unit="%")
        scores = near.metrics["ami"], full.metrics["ami"]
        label = "{}, AMI {:.4f} against {:.4f}, difference".format(corpus, *scores)
        verdict(label, 100 * abs(scores[0] - scores[1]), at_most=1, unit=" points")


def at_scale(folder):
    stories = reuters.stories(SOURCES["reuters"].fetch(Path(os.environ.get("MRD_DATA", "data"))))
    texts = np.random.default_rng(0).permutation(
        np.array([f"{story.title}\n{story.body}" for story in stories if story.title], dtype=object)
    )
    runs = []
    # One process, whose first run pays for the imports.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for count in (100, 2_000, 20_000):
            path = folder / f"{count}.jsonl"
            path.write_text("\n".join(json.dumps({"text": text}) for text in texts[:count]))
            options = ["vectors=spacy", "task.pairs=nearest", "task.n_clusters=20"]
            options.append(f"dataset.path={path}")
            runs.append(pool.submit(cluster, folder, "table", *options).result())
    (small, _), (large, peak) = runs[1:]
    label = f"20,000 stories {large.seconds:.0f} s over 2,000 stories {small.seconds:.1f} s"
    verdict(label, large.seconds / small.seconds, at_most=15)
    verdict("20,000 stories, peak memory", peak / 1e9, at_most=2, unit=" GB")


def run():
    with tempfile.TemporaryDirectory() as folder:
        against_all_pairs(Path(folder))
        at_scale(Path(folder))
