"""TextClusterer: new documents against fitted ones, then ten times as many documents."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import psutil
from sklearn.metrics import adjusted_mutual_info_score
from timing import peak_bytes, seconds, verdict

import mrd
from mrd.datasets import bbc, reuters
from mrd.datasets.sources import fetch
from mrd.text import sentence_models

DATA = Path(os.environ.get("MRD_DATA", "data"))
TOPICS = ["crude", "trade", "money-fx", "interest", "ship"]
SPLITS = 3


def on_halves(name, corpus):
    scores = []
    texts, labels = np.array(corpus.texts, dtype=object), np.array(corpus.labels)
    for seed in range(SPLITS):
        old, new = np.array_split(np.random.default_rng(seed).permutation(len(texts)), 2)
        model = mrd.TextClusterer(5, random_state=seed).fit(texts[old])
        found = (old, model.labels_), (new, model.predict(texts[new]))
        scores.append([adjusted_mutual_info_score(labels[half], one) for half, one in found])
    fitted, predicted = np.mean(scores, 0)
    worst = max(abs(a - b) for a, b in scores)
    label = f"{name}, AMI {predicted:.3f} predicted, {fitted:.3f} fitted, worst gap {worst:.3f}"
    verdict(label, 100 * abs(fitted - predicted), at_most=5, unit=" points")


def at_scale():
    """In a process of its own, for its peak memory."""
    stories = reuters.stories(fetch(reuters.ARCHIVE, DATA))
    texts = dict.fromkeys(" ".join(f"{one.title} {one.body}".split()) for one in stories)
    texts = np.random.default_rng(0).permutation(np.array([*filter(None, texts)], dtype=object))
    model = mrd.TextClusterer(None, sentence_models.load(sentence_models.DEFAULT, "cpu"))
    model.encoder.encode(["a"])
    before = psutil.Process().memory_info().rss
    model.set_params(random_state=0).fit(texts[:100])
    small, large = (seconds(lambda n=count: model.fit(texts[:n])) for count in (2_000, 20_000))
    return len(model.labels_), small, large, peak_bytes() - before


def run():
    on_halves("BBCSport", bbc.sport(DATA))
    on_halves("BBC News", bbc.news(DATA))
    on_halves("Reuters", reuters.subset(DATA, TOPICS))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        count, small, large, memory = pool.submit(at_scale).result()
    verdict(f"{count:,} stories {large:.0f} s over 2,000 {small:.0f} s", large / small, at_most=12)
    verdict(f"{count:,} stories, peak memory beyond the model", memory / 1e9, at_most=2, unit=" GB")
