"""TextClusterer: new documents against fitted ones, then a large corpus against its encoding."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import psutil
from sklearn.metrics import adjusted_mutual_info_score
from timing import peak_bytes, seconds, verdict

import mrd
from mrd.datasets import bbc, reuters, short_texts
from mrd.text import sentence_models

DATA = Path(os.environ.get("MRD_DATA", "data"))
TOPICS = ["crude", "trade", "money-fx", "interest", "ship"]
SPLITS = 3


def on_halves(name, corpus):
    scores = []
    texts, labels = np.array(corpus.texts, dtype=object), np.array(corpus.labels)
    vectors = sentence_models.load(sentence_models.DEFAULT, "cpu").encode([*texts])
    for seed in range(SPLITS):
        old, new = np.array_split(np.random.default_rng(seed).permutation(len(texts)), 2)
        model = mrd.TextClusterer(5, random_state=seed).fit(texts[old], embeddings=vectors[old])
        found = (old, model.labels_), (new, model.predict(texts[new], embeddings=vectors[new]))
        scores.append([adjusted_mutual_info_score(labels[half], one) for half, one in found])
    fitted, predicted = np.mean(scores, 0)
    worst = max(abs(a - b) for a, b in scores)
    label = f"{name}, AMI {predicted:.3f} predicted, {fitted:.3f} fitted, worst gap {worst:.3f}"
    verdict(label, 100 * abs(fitted - predicted), at_most=5, unit=" points")


def at_scale():
    """In a process of its own, for its peak memory."""
    texts = [*short_texts.stackoverflow(DATA).texts]
    model = mrd.TextClusterer(None, sentence_models.load(sentence_models.DEFAULT, "cpu"))
    model.encoder.encode(["a"])
    before = psutil.Process().memory_info().rss
    model.set_params(random_state=0).fit(texts[:100])
    fitting = seconds(lambda: model.fit(texts))
    memory = peak_bytes() - before
    return len(texts), fitting, seconds(lambda: model.encoder.encode(texts)), memory


def run():
    on_halves("BBCSport", bbc.sport(DATA))
    on_halves("BBC News", bbc.news(DATA))
    on_halves("Reuters", reuters.subset(DATA, TOPICS, abstracts=True))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        count, fitting, encoding, memory = pool.submit(at_scale).result()
    label = f"{count:,} titles, fitting {fitting:.0f} s over encoding {encoding:.0f} s"
    verdict(label, fitting / encoding, at_most=2)
    verdict(f"{count:,} titles, peak memory beyond the model", memory / 1e9, at_most=2, unit=" GB")
