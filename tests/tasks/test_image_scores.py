import numpy as np
import pytest
import safetensors.torch
import torch
from pytest import approx
from scipy.linalg import sqrtm
from scipy.spatial import KDTree
from scipy.special import softmax
from scipy.stats import entropy
from torch_fidelity.feature_extractor_inceptionv3 import FeatureExtractorInceptionV3
from torchmetrics.image import FrechetInceptionDistance
from torchvision.transforms.v2.functional import gaussian_blur

from mrd._core.errors import UserError
from mrd.datasets.generated_images import discs
from mrd.datasets.sources import SOURCES
from mrd.readers import image_sets
from mrd.tasks.gan import scores as image_scores
from mrd.training.compute import Compute

CPU = Compute(torch.device("cpu"))


@pytest.fixture(scope="module")
def judge():
    return image_scores.Scorer("test_resnet", False, None, 32).load(None, CPU)


def test_noise_and_blur_raise_the_distances_in_order(judge, tmp_path):
    first, second = discs().train.chunk(2)
    real = image_scores.real_features(judge, first, tmp_path)
    noise = torch.randn(second.shape, generator=torch.Generator().manual_seed(0))
    noisy = [image_sets.to_bytes(image_sets.to_signed(second) + s * noise) for s in (0, 0.3, 1)]
    blurred = [second, *(gaussian_blur(second, 15, sigma) for sigma in (1.5, 4))]
    for series in (noisy, blurred):
        scores = [image_scores.score(judge, real, images) for images in series]
        for name in judge.metric_names[:2]:
            assert abs(scores[0][name]) < scores[1][name] / 3 < scores[2][name] / 3
    assert image_scores.score(judge, real, first)["fd_test_resnet"] == approx(0, abs=1e-5)


def scores_of_features(real, fake):
    """The network hands on three channels of one pixel, as its features and as its logits."""
    judge = image_scores.ScoringNetwork(
        lambda images: (images[:, :, 0, 0],) * 2, ("f", "k", "i"), "", ()
    )
    return image_scores.score(judge, torch.tensor(real), torch.tensor(fake)[..., None, None])


def frechet_by_scipy(real, fake):
    a, b = np.cov(real.T), np.cov(fake.T)
    return np.sum((real.mean(0) - fake.mean(0)) ** 2) + np.trace(a + b - 2 * sqrtm(a @ b).real)


def test_the_frechet_distance_against_scipy():
    random = np.random.default_rng(0)
    real, fake = random.normal(size=(200, 3)), 1 + 2 * random.normal(size=(200, 3))
    found = scores_of_features(real, fake)
    assert found["f"] == approx(frechet_by_scipy(real, fake))
    assert not [name for name in found if "spread" in name]  # 200 points have only one subset


def test_the_deviations_over_subsets():
    random = np.random.default_rng(0)
    real, fake = random.normal(size=(1050, 3)), 1 + 2 * random.normal(size=(1200, 3))
    # Some test sets are sorted by class, and that must not count as spread.
    real = real[real[:, 0].argsort()]
    found = scores_of_features(real, fake)
    tenths = [frechet_by_scipy(real[first::10], fake[first::10]) for first in range(10)]
    assert found["f"] == approx(frechet_by_scipy(real, fake))
    assert found["spread_f"] == approx(np.std(tenths, ddof=1))
    chances = softmax(fake, 1)
    drawn = (random.permutation(chances)[:120] for _ in range(200))
    inception = [np.exp(entropy(part, part.mean(0), axis=1).mean()) for part in drawn]
    assert found["i"] == approx(np.mean(inception), rel=0.01)
    assert found["spread_i"] == approx(np.std(inception), rel=0.5)


def test_real_features_are_cached(judge, tmp_path):
    images = discs().test
    first = image_scores.real_features(judge, images, tmp_path)
    assert torch.equal(
        image_scores.real_features(judge._replace(extract=None), images, tmp_path), first
    )
    assert not torch.equal(image_scores.real_features(judge, images // 2, tmp_path), first)


def test_a_pickle_under_the_name_of_safetensors_is_not_opened(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    torch.save(Trap(), path := str(tmp_path / "inception.safetensors"))
    with pytest.raises(UserError, match="does not hold"):
        image_scores.Scorer("inception", True, path, 299).load(tmp_path, CPU)
    assert not (tmp_path / "sprung").exists()


def test_inception_from_a_file_equals_torchmetrics(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(torch, "load", lambda *_, **__: {})
        patch.setattr(FeatureExtractorInceptionV3, "load_state_dict", lambda *_: None)
        random_network = FeatureExtractorInceptionV3("random", ["2048"], "nowhere")
    for weight in random_network.parameters():
        if weight.ndim == 4:
            torch.nn.init.kaiming_normal_(weight)
    path = str(tmp_path / "inception.safetensors")
    safetensors.torch.save_file(random_network.state_dict(), path)
    judge = image_scores.Scorer("inception", True, path, 299).load(tmp_path, CPU)
    images = discs().test[:2]
    features, logits = image_scores.statistics(judge, images).values()
    torch.save(random_network.state_dict(), pickled := str(tmp_path / "inception.pth"))
    peer = FrechetInceptionDistance(feature_extractor_weights_path=pickled, antialias=False)
    torch.testing.assert_close(features, peer.inception(image_sets.to_rgb(images)))
    assert (judge.metric_names, logits.shape) == (("fid", "kid", "is"), (2, 1008))


def test_no_other_pickle_is_opened_as_inception(tmp_path):
    (tmp_path / "weights").mkdir()
    torch.save({}, tmp_path / SOURCES["inception"].name)
    with pytest.raises(UserError, match="checksum differs"):
        image_scores.Scorer("inception", True, None, 299).load(tmp_path, CPU)
    with pytest.raises(ValueError, match="safetensors"):
        image_scores.Scorer("inception", True, "mine.pth", 299)


def test_density_and_coverage_against_scipy():
    real, fake = np.random.default_rng(0).normal(size=(2, 1200, 2))
    fake = fake[:700] / 2
    radii = KDTree(real).query(real, 6)[0][:, -1]
    counts = KDTree(fake).query_ball_point(real, radii, return_length=True)
    found = image_scores.density_and_coverage(torch.tensor(real), torch.tensor(fake))
    assert [*map(float, found)] == approx([counts.sum() / 5 / 700, np.mean(counts > 0)])
