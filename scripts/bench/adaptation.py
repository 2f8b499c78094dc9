"""`AdaptedClassifier` and two of skada's methods, against standardised logistic regression."""

import os
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
import shifted_pairs
import skada
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from timing import verdict

import mrd
from mrd.datasets import mnist

DRAW = 7  # Settings were chosen with the draws before this one in view.


def standardised(*adapters):
    return skada.make_da_pipeline(StandardScaler(), *adapters, LogisticRegression(max_iter=1000))


METHODS = {
    "AdaptedClassifier": lambda _: mrd.AdaptedClassifier(random_state=0),
    "bold=True": lambda _: mrd.AdaptedClassifier(bold=True, random_state=0),
    "CORAL": lambda _: standardised(skada.CORALAdapter()),
    "Subspace alignment": lambda size: standardised(skada.SubspaceAlignmentAdapter(size, 0)),
}


def gains(pair):
    plain = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    before = plain.fit(pair.source, pair.labels).score(pair.target, pair.truth)
    rows, labels = np.r_[pair.source, pair.target], np.r_[pair.labels, [-1] * len(pair.target)]
    domains = np.where(labels < 0, -2, 1)
    size = min(3 * len(set(pair.labels)), *pair.source.shape, len(pair.target))  # as in `make pacs`
    models = (make(size).fit(rows, labels, sample_domain=domains) for make in METHODS.values())
    return [np.mean(model.predict(pair.target) == pair.truth) - before for model in models]


def run():
    data, random = Path(os.environ.get("MRD_DATA", "data")), np.random.default_rng(DRAW)
    kinds = {
        "skada's generators": shifted_pairs.from_skada(random),
        "Our generators": shifted_pairs.generated(random),
        "Real tables": shifted_pairs.tables(random, data),
        "Digits": shifted_pairs.digits(random, *mnist.labelled(data)[:2]),
    }
    results, names = defaultdict(list), []
    with warnings.catch_warnings(action="ignore"):
        for kind, pairs in kinds.items():
            for pair in (pair for pair in pairs if len(set(pair.labels)) > 1):
                results[kind].append(gains(pair))
                names.append(pair.name)
    every = np.vstack([*results.values()])
    lines = {f"{kind} ({len(rows)})": np.mean(rows, 0) for kind, rows in results.items()}
    print(f"  {'Mean gain':28}", *(f"{name:>19}" for name in METHODS))
    for label, values in (lines | {"The worst pair": every.min(0)}).items():
        print(f"  {label:28}", *(f"{value:+19.3f}" for value in values))
    for loss in (0.02, 0.05):
        print(
            f"  {f'Pairs that lose over {loss}':28}", *(f"{n:19}" for n in (every < -loss).sum(0))
        )
    ours = every[:, 0]
    verdict("Pairs within 0.02, or better", 100 * np.mean(ours >= -0.02), at_least=95, unit="%")
    verdict(f"The worst loss, on {names[ours.argmin()]}", -ours.min(), at_most=0.05, unit="")
