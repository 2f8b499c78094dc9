import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import mrd
from mrd.tasks.clustering import scores

RANDOM, LABELS = np.random.default_rng(0), np.arange(30) % 2
# The class is in the first column, whose units are tiny beside the second's. One set is summarised.
SETS = [
    (RANDOM.normal(size=(150 if k == 3 else 8 + k, 2)) + np.array([2 * label, 0])) * [1e-3, 1e3]
    for k, label in enumerate(LABELS)
]


@pytest.mark.parametrize(
    "options",
    [{}, {"distance": mrd.Wasserstein(), "calibrate": True}, {"distance": mrd.MMD(), "summary": 6}],
)
def test_every_way_to_the_fitted_distances_gives_the_same(options):
    model, fitted = mrd.DDSC(2, **options).fit(SETS), mrd.SetDistances(**options).fit(SETS)
    expected = approx(model.distances_**2, abs=1e-5)
    assert fitted.fit_transform(SETS) ** 2 == expected
    assert fitted.transform(SETS) ** 2 == expected
    for sets in (SETS, model.sets_):
        assert mrd.pairwise(sets, model.distance_).numpy() ** 2 == expected
    assert float(model.distance_(SETS[3], SETS[4])) == approx(model.distances_[3, 4], rel=1e-4)
    nearest = mrd.nearest(SETS, model.distance_, 1).distances.ravel()
    assert nearest**2 == approx(np.sort(model.distances_)[:, 1] ** 2, abs=1e-5)


def test_pairwise_takes_the_default_and_fits_it_to_the_others():
    assert mrd.pairwise(iter(SETS)).numpy() == approx(mrd.SetDistances().fit_transform(SETS))
    expected = mrd.SetDistances().fit(SETS[5:]).transform(SETS[:5])
    assert mrd.pairwise(SETS[:5], others=SETS[5:]).numpy() == approx(expected)


def test_sets_are_classified_in_a_search():
    pipeline = make_pipeline(mrd.SetDistances(), KNeighborsClassifier(3, metric="precomputed"))
    grid = {"setdistances__distance": [None, mrd.Wasserstein()]}
    default, raw = (
        GridSearchCV(pipeline, grid, cv=2).fit(SETS, LABELS).cv_results_["mean_test_score"]
    )
    assert default == 1 and raw < 0.8


def test_sets_that_do_not_overlap_are_still_ranked():
    fitted = mrd.SetDistances().fit(SETS)
    far = fitted.transform([SETS[0] + [shift, 0] for shift in (0.02, 0.04, 0.08)])[:, 0]
    assert (far[1:] > 1.3 * far[:-1]).all()


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="3 coordinates, and the fitted ones had 2"):
        mrd.SetDistances().fit(SETS).transform([np.ones((4, 3))])
    with pytest.raises(ValueError, match=r"X\[1\]"):
        mrd.SetDistances().fit([SETS[0], SETS[1] * np.nan])
    with pytest.raises(TypeError, match="distance must be"):
        mrd.SetDistances("mmd").fit(SETS)


def test_frames_must_have_the_fitted_columns():
    frames = [pd.DataFrame(points, columns=["x", "y"]) for points in SETS]
    for use in (mrd.SetDistances().fit(frames).transform, mrd.DDSC(2).fit(frames).predict):
        assert np.array_equal(use(frames[:2]), use(SETS[:2]))
        with pytest.raises(ValueError, match=r"columns \['y', 'x'\]"):
            use([frames[0][["y", "x"]]])


def test_a_distance_without_weights_gets_whole_sets():
    class Means(mrd.Distance):
        def measure(self, x, y):
            return (x.mean(1) - y.mean(1)).norm(dim=1)

    assert len(mrd.DDSC(2, Means(), calibrate=True).fit(SETS).sets_[3].points) == 150


def test_the_svms_score_is_for_sets_that_it_has_not_seen():
    places, labels = np.arange(40) % 2 + RANDOM.normal(0, 0.1, 40), [*"ab" * 20]
    assert scores.by_svm(abs(places - places[:, None]), labels, 0) == 1
    assert scores.by_svm(1 - np.eye(40), labels, 0) < 0.7


@pytest.mark.parametrize("distance", [None, mrd.Wasserstein()])
def test_pairwise_refuses_frames_whose_columns_are_in_another_order(distance):
    frames = [pd.DataFrame({"x": [0.0, 1, k], "y": [5.0, 7, 9]}) for k in range(3)]
    with pytest.raises(ValueError, match="a set has the columns"):
        mrd.pairwise(frames, distance, [frame[["y", "x"]] for frame in frames])
