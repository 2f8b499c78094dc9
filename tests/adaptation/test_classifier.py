import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from pytest import approx
from scipy.ndimage import gaussian_filter, rotate
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import ShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import mrd
from mrd.adaptation import classifier, linear, shifts

IMAGES, DIGITS = load_digits(return_X_y=True)
SOURCE, LABELS, TARGET, TRUTH = IMAGES[:600], DIGITS[:600], IMAGES[600:1200], DIGITS[600:1200]
TURNED = rotate(TARGET.reshape(-1, 8, 8), 20, (1, 2), reshape=False).reshape(-1, 64)
FADED = 0.6 * gaussian_filter(TARGET.reshape(-1, 8, 8), (0, 0.8, 0.8)).reshape(-1, 64) + 3

pytestmark = pytest.mark.filterwarnings("ignore:.*sample_domain")


def plain(source, labels):
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)).fit(source, labels)


UNADAPTED = plain(SOURCE, LABELS)


def blobs(shift, seed, rows=400):
    centres, random = (
        1.2 * np.random.default_rng(0).normal(size=(4, 12)),
        np.random.default_rng(seed),
    )
    labels = random.integers(0, 4, rows)
    return centres[labels] + random.normal(size=(rows, 12)) + shift, labels


def overlapping(share, seed, apart=1.5):
    random = np.random.default_rng(seed)
    labels = (random.random(1500) < share).astype(int)
    return random.normal(size=(1500, 4)) + np.outer(labels, [apart, 0, 0, 0]), labels


def fitted(target, source=SOURCE, labels=LABELS, **options):
    masked = np.r_[labels, [-1] * len(target)]
    return mrd.AdaptedClassifier(random_state=0, **options).fit(np.r_[source, target], masked)


def some(*counts):
    return np.concatenate([np.flatnonzero(k == TRUTH)[:count] for k, count in enumerate(counts)])


@pytest.mark.parametrize("target", [TURNED, FADED], ids=["turned", "faded"])
def test_it_adapts_to_a_moved_domain(target):
    model = fitted(target)
    assert model.adapted_
    assert model.score(target, TRUTH) > max(0.8, UNADAPTED.score(target, TRUTH) + 0.15)
    assert model.agreement_ == approx(
        np.mean(model.predict(target) == UNADAPTED.predict(target)), abs=0.01
    )


@pytest.mark.parametrize(
    "counts", [(60, 3, 3, 3, 3), (0, 0, 60), (0, 0, 0, 0, 0, 50, 50, 50), (1,) * 10, (1,)], ids=str
)
def test_an_uneven_target_is_not_harmed(counts):
    target, truth = TARGET[some(*counts)], TRUTH[some(*counts)]
    assert fitted(target).score(target, truth) >= UNADAPTED.score(target, truth) - 0.01


def test_other_shares_move_the_log_odds_half_way_to_bayes_rule():
    (source, labels), (target, _) = overlapping(0.5, 1), overlapping(0.2, 2)
    model = fitted(target, source, labels)
    assert "other shares" in model.reason_
    halfway = [[0.75, 0, 0, 0]]  # Both classes are equally dense here.
    assert model.predict_proba(halfway, -1)[0, 1] == approx(1 / 3, abs=0.04)
    assert model.predict_proba(halfway, 1)[0, 1] == approx(0.5, abs=0.04)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda rows: rows, "like the source"),
        (lambda rows: rows[:15], "15 rows are too few"),
        (lambda rows: rows + np.array([0, 0, 0, 4]), "no clusters"),
        (lambda rows: rows[rows[:, 0] > 0.5], "no clusters"),
    ],
)
def test_without_evidence_it_is_logistic_regression_and_says_why(change, reason):
    (source, labels), target = overlapping(0.15, 1), change(overlapping(0.15, 2)[0])
    model = fitted(target, source, labels)
    assert not model.adapted_ and reason in model.reason_
    assert model.predict_proba(target) == approx(plain(source, labels).predict_proba(target))


def test_a_target_that_looks_like_one_class_is_left_alone():
    model = fitted(overlapping(0, 2)[0], *overlapping(0.5, 1))
    assert not model.adapted_ and "may be one class" in model.reason_


def test_a_moved_cluster_is_not_cut_into_classes():
    (source, labels), (target, truth) = blobs(0, 1), blobs(0, 2)
    source, target = (np.c_[rows, np.linspace(0, 1, 400)] for rows in (source, target))
    target = target[truth == 2] + np.eye(13)[12]
    assert fitted(target, source, labels).score(target, truth[truth == 2]) > 0.9


def test_a_flag_that_splits_the_target_makes_no_clusters():
    target = overlapping(0.5, 2, apart=4)[0]
    rows = np.c_[target, np.arange(1500) % 2]
    code = shifts.Code.of(rows, 3, np.diag(shifts._rounding(rows)), 0)
    # A flag takes one bit to describe, which is what the label costs.
    assert code.saving(np.arange(1500) % 2) == approx(0, abs=0.02)
    halves = 0.5 * np.log(1 / (1 - 2 / np.pi)) - np.log(2)
    assert code.saving((target[:, 1] > 0).astype(int)) == approx(halves, abs=0.04)


def test_bold_follows_classes_that_overlap():
    (source, labels), (target, truth) = overlapping(0.5, 1, 2.5), overlapping(0.5, 2, 2.5)
    scores = [
        fitted(target + 3, source, labels, bold=one).score(target + 3, truth)
        for one in (False, True)
    ]
    assert scores[0] < 0.6 and scores[1] > 0.85


def test_each_target_is_adapted_and_the_source_is_still_served():
    parts = blobs(0, 1), blobs(3, 2), blobs(-3, 3)
    rows, truth = (np.concatenate(part) for part in zip(*parts, strict=True))
    domains = np.repeat([1, -1, -2], 400)
    model = mrd.AdaptedClassifier().fit(rows, np.where(domains < 0, -1, truth), domains)
    assert model.reason_.count("Adapted to clusters") == 2
    for given in (domains, None, np.full(1200, -7)):
        assert (model.predict(rows, given) == truth).reshape(3, -1).mean(1).min() > 0.95
    assert model.score(*parts[1], sample_domain=-2) < 0.6


NAMES = np.array(["ash", "birch", "cedar", "fir"])


@pytest.mark.parametrize(
    "masked",
    [
        lambda known: pd.Series([*NAMES[known], *[None] * 400]),
        lambda known: pd.Series([*NAMES[known], *[None] * 400], dtype="category"),
        lambda known: pd.Series([*known, *[None] * 400], dtype="Int64"),
        lambda known: [*NAMES[known], *[np.nan] * 400],
        lambda known: [*NAMES[known], *[""] * 400],
        lambda known: np.r_[known, [np.nan] * 400],
        lambda known: np.ma.masked_equal(np.r_[known, [9] * 400], 9),
        lambda known: np.r_[known, [-1] * 400].astype(np.uint8),
        lambda known: [*(known > 1), *[None] * 400],
    ],
)
def test_a_missing_label_is_never_a_class(masked):
    (source, known), (target, _) = blobs(0, 1), blobs(3, 2)
    labels = masked(known)
    model = mrd.AdaptedClassifier().fit(rows := np.r_[source, target], labels)
    assert model.classes_.tolist() == sorted({*list(labels)[:400]})
    assert model.score(rows, labels) == model.score(source, list(labels)[:400]) > 0.9


@pytest.mark.filterwarnings("error")
def test_a_class_called_minus_one_is_kept_or_asked_about():
    source, labels = blobs(0, 1)
    model = mrd.AdaptedClassifier().fit(source, labels - 1, sample_domain=1)
    assert model.classes_.tolist() == [-1, 0, 1, 2]
    assert model.score(source, labels * 0 - 1) == approx(np.mean(labels == 0), abs=0.02)
    with pytest.warns(UserWarning, match="If -1 is a class"):
        model.fit(source, labels - 1)
    with pytest.warns(UserWarning, match="no row is a target's"):
        model.fit(source, labels)
    fitted(blobs(3, 2)[0], source, labels)


def test_cross_validation_scores_only_the_labelled_rows():
    rows, masked = np.r_[blobs(0, 1)[0], blobs(3, 2)[0]], np.r_[blobs(0, 1)[1], [-1] * 400]
    folds = ShuffleSplit(2, random_state=0)
    assert cross_val_score(mrd.AdaptedClassifier(), rows, masked, cv=folds).min() > 0.9


@pytest.mark.slow
def test_skadas_pipelines_and_scorers(tmp_path):
    """In a process of its own, since importing skada changes scikit-learn's settings."""
    (source, labels), (target, truth) = blobs(0, 1), blobs(3, 2)
    np.savez(tmp_path / "rows.npz", X=np.r_[source, target], y=np.r_[labels, truth])
    program = """
import mrd, numpy as np, skada.metrics, skada.model_selection
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import StandardScaler
(X, y), domains = np.load("rows.npz").values(), np.repeat([1, -2], 400)
masked = np.where(domains < 0, -1, y)
# One row gets nearly all of the importance weight, so the score depends on the split.
folds = skada.model_selection.SourceTargetShuffleSplit(2, random_state=0)
ours = mrd.AdaptedClassifier()
for model in ours, skada.make_da_pipeline(StandardScaler(), ours):
    assert model.fit(X, masked, sample_domain=domains).score(X[400:], y[400:]) > 0.95
    for scorer in None, skada.metrics.ImportanceWeightedScorer():
        options = dict(cv=folds, scoring=scorer, params={"sample_domain": domains})
        assert cross_val_score(model, X, masked, **options).min() > 0.7
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


def test_the_features_units_have_no_effect():
    units = 10.0 ** np.random.default_rng(0).integers(-6, 6, 64)
    model = fitted((TURNED + 100) * units, (SOURCE + 100) * units)
    assert np.mean(model.predict((TURNED + 100) * units) == fitted(TURNED).predict(TURNED)) > 0.99


def test_many_features_and_a_large_target(monkeypatch):
    monkeypatch.setattr(linear, "MOST_DIMENSIONS", 30)
    monkeypatch.setattr(classifier, "MOST_TARGET_ROWS", 300)
    model = fitted(FADED)
    assert model.models_[-1].projection.matrix.shape == (64, 30)
    assert model.score(FADED, TRUTH) > 0.75


def test_every_way_to_name_the_target_gives_one_result():
    rows, domains = np.r_[SOURCE, TURNED[:200]], np.r_[[0, 2] * 300, [-3] * 200]
    expected = fitted(TURNED[:200]).predict(TURNED)
    # The target's labels are not read, even where they are given.
    unmasked = mrd.AdaptedClassifier().fit(rows, np.r_[LABELS, TRUTH[:200][::-1]], domains)
    assert np.array_equal(unmasked.predict(TURNED, sample_domain=-np.ones(600)), expected)
    assert unmasked.score(TURNED, expected, sample_domain=-np.ones(600)) == 1
    named = mrd.AdaptedClassifier().fit(rows, pd.Series([f"d{k}" for k in LABELS] + [-1] * 200))
    assert named.predict(TURNED).tolist() == [f"d{k}" for k in expected]
    tensors = torch.tensor(rows, requires_grad=True), torch.tensor([*LABELS, *[-1] * 200])
    assert np.array_equal(mrd.AdaptedClassifier().fit(*tensors).predict(TURNED), expected)
    pipeline = make_pipeline(StandardScaler(), mrd.AdaptedClassifier())
    pipeline.fit(rows, np.r_[LABELS, [-1] * 200], adaptedclassifier__sample_domain=domains)
    assert np.mean(pipeline.predict(TURNED) == expected) > 0.99


def test_bad_input_is_named():
    model = mrd.AdaptedClassifier()
    for y, domains, message in (
        (LABELS, np.ones(5), "sample_domain must hold"),
        (LABELS, ["a"] * 600, "sample_domain must hold"),
        (LABELS[1:], None, "599 labels"),
        (LABELS, -np.ones(600), "0 class in the source"),
        (np.r_[LABELS[:300], [-1] * 300], np.repeat([0, 1], 300), "sample_domain=1 have no label"),
        ([None, *LABELS[1:]], np.ones(600), "sample_domain=1 have no label"),
        (LABELS % 2 * 2 - 1, None, "whose label is not -1"),
    ):
        with pytest.raises(ValueError, match=message):
            model.fit(SOURCE, y, domains)


@parametrize_with_checks(
    [mrd.AdaptedClassifier()],
    expected_failed_checks=lambda _: {
        "check_classifiers_classes": "The label -1 marks the target."
    },
)
def test_scikit_learns_conventions(estimator, check):
    check(estimator)
