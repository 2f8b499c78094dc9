"""The approximate mode on 200 sets of 500 points, from Office-31's photographs of six objects."""

import os
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.metrics import adjusted_mutual_info_score
from timing import seconds, verdict

import mrd
from mrd.datasets.photographs import office31
from mrd.pairs import distance_cache
from mrd.readers import pictures

SETS, POINTS, CLASSES, NEIGHBOURS, SEEDS = 200, 500, 6, 10, 5
SEARCH = mrd.MRD(solver="search")
TIMED_SETS = 20  # whose exact distances are measured in every run
CACHE = Path("outputs/cache")  # for all the exact ones, which take over an hour of one core


def photographs():
    both = office31(Path(os.environ.get("MRD_DATA", "data")), "webcam", "dslr")
    found = (pair for domain in (both.source, both.target) for pair in zip(*domain, strict=True))
    chosen, labels = zip(*[pair for pair in found if pair[1] < CLASSES][:SETS], strict=True)
    return [np.asarray(pictures.decode(one).resize((64, 64))) / 255 for one in chosen], labels


def patches(images, side):
    random = np.random.default_rng(0)
    windows = (sliding_window_view(x, (side, side, 3)).reshape(-1, 3 * side**2) for x in images)
    return [mrd.WeightedSet(random.permutation(x)[:POINTS], np.ones(POINTS)) for x in windows]


def exact(sets):
    return distance_cache.cached_pairwise(sets, SEARCH, CACHE, 60)[0]


def neighbours(matrix):
    return np.argsort(matrix + np.diag(np.full(len(matrix), np.inf)))[:, :NEIGHBOURS]


def ami(matrix, labels):
    models = (mrd.DDSC(CLASSES, "precomputed", random_state=seed) for seed in range(SEEDS))
    return np.mean([adjusted_mutual_info_score(labels, one.fit_predict(matrix)) for one in models])


def exact_seconds(sets):
    sample = sets[:: SETS // TIMED_SETS]
    share = TIMED_SETS * (TIMED_SETS + 1) / (SETS * (SETS + 1))
    return seconds(lambda: mrd.pairwise(sample, SEARCH)) / share


def compare(name, sets, labels, size, slow):
    truth, model = exact(sets), mrd.DDSC(CLASSES, SEARCH, summary=size, random_state=0)
    model.fit(sets[:TIMED_SETS])  # compiles
    quick = seconds(lambda: model.fit(sets))
    verdict(f"{name}, {slow:,.0f} s over {quick:.1f} s", slow / quick, at_least=30)
    near, found = neighbours(truth), neighbours(model.distances_)
    recall = (near[:, :, None] == found[:, None]).any(2).mean()
    errors = abs(np.take_along_axis(model.distances_ / truth.clip(min=1e-300), near, 1) - 1)
    label = f"{name}, neighbours' distances err by {errors.mean():.2%} on average, recall"
    verdict(label, 100 * recall, at_least=90, unit="%")
    scores = ami(model.distances_, labels), ami(truth, labels)
    label = "{}, AMI {:.3f} against {:.3f}, difference".format(name, *scores)
    verdict(label, 100 * abs(scores[0] - scores[1]), at_most=2, unit=" points")


def run():
    images, labels = photographs()
    for name, side in ("pixels", 1), ("patches of 3 × 3", 3):
        slow = exact_seconds(sets := patches(images, side))
        for size in (64, 128):
            compare(f"{name}, summary={size}", sets, labels, size, slow)
