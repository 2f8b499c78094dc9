"""What `mrd.Loss()` learns with no options, beside GeomLoss's energy distance."""

import pytest
import torch
from geomloss import SamplesLoss
from torch import nn

import mrd
from mrd.benchmarks.losses import problems
from mrd.benchmarks.losses.models import perceptron, relative_w1

MOONS, FLOWER = (problems.FLOWS[name, False][2] for name in ("shape", "colours"))
STARTS = {
    "near": (lambda n: torch.rand(n, 2), MOONS),
    "far": (lambda n: torch.rand(n, 2) + 2, MOONS),
    "wide": (lambda n: torch.randn(n, 2), MOONS),
    "narrow": (lambda n: 0.001 * torch.randn(n, 2), MOONS),
    "colours": (problems.FLOWS["colours", False][1], FLOWER),
}


@pytest.fixture(autouse=True)
def seeded(learning_seed):
    torch.manual_seed(learning_seed)


def train(parameters, loss, rate, steps):
    optimiser = torch.optim.Adam(parameters, rate, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    for _ in range(steps):
        optimiser.zero_grad()
        loss().backward()
        optimiser.step()
        schedule.step()


def moved(loss, start, target):
    points = start.clone().requires_grad_()
    train([points], lambda: loss(points, target), 0.08, 400)
    return points.detach()


@pytest.mark.parametrize(("start", "draw"), STARTS.values(), ids=STARTS)
def test_free_points_reach_the_target_and_few_stray(start, draw):
    target = draw(250)
    points = moved(mrd.Loss(), start(250), target)
    assert relative_w1(points, target, draw(250)) < 1
    assert (torch.cdist(points, target).amin(1) > 0.1).float().mean() <= 0.03


@pytest.mark.parametrize("far", [100, 30])
def test_free_points_cross_a_wide_gap_in_the_right_number(far):
    target = 0.05 * torch.randn(200, 2)
    target[:far, 0] += 3
    points = moved(mrd.Loss(), 0.3 * torch.randn(200, 2), target)
    assert abs((points[:, 0] > 1.5).sum() - far) <= 8


def test_the_energy_distance_fits_a_fixed_cloud_as_geomloss_does():
    start, target, other = torch.rand(100, 2), MOONS(100), MOONS(100)
    losses = mrd.Loss(mrd.Energy(squared=True)), SamplesLoss("energy")
    ours, peer = (relative_w1(moved(loss, start, target), target, other) for loss in losses)
    assert ours < max(1.5 * peer, 0.05)


@pytest.mark.parametrize(
    ("scale", "offset", "is_heavy", "batch"),
    [(0.001, 0, False, 64), (1, 5, False, 8), (1, 0, True, 64)],
    ids=["narrow", "a batch of 8", "a heavy tail"],
)
def test_a_network_learns_the_targets_spread(scale, offset, is_heavy, batch):
    def draw(count):
        return offset + scale * torch.randn(count, 4) / (torch.randn(count, 1) if is_heavy else 1)

    network, loss = perceptron(8, 64, 64, 4), mrd.Loss()
    train(
        network.parameters(), lambda: loss(network(torch.randn(batch, 8)), draw(batch)), 0.005, 800
    )
    made, real = ((one - offset).norm(dim=1) for one in (network(torch.randn(2000, 8)), draw(2000)))
    assert 0.75 < made.median() / real.median() < 1.3


def test_features_do_not_collapse_when_both_sides_are_trained():
    network, loss = nn.Linear(8, 4), mrd.Loss()

    def features(count):
        return network(torch.randn(count, 8) + torch.eye(8)[0] * 3), network(torch.randn(count, 8))

    train(network.parameters(), lambda: loss(*features(64)), 0.01, 400)
    spreads = torch.linalg.svdvals(network.weight)
    assert spreads[0] > 0.3 and spreads[-1] > 0.1 * spreads[0]
    assert network.weight[:, 0].norm() < 0.1 * spreads[0]


def test_a_batch_of_eight_keeps_a_rare_mode():
    def draw(count):
        return 0.3 * torch.randn(count, 2) + 10 * (torch.rand(count, 1) < 0.1)

    network, loss = perceptron(4, 48, 48, 2), mrd.Loss()
    train(network.parameters(), lambda: loss(network(torch.randn(8, 4)), draw(8)), 0.005, 2000)
    assert 0.04 < (network(torch.randn(5000, 4)).mean(1) > 5).float().mean() < 0.16


def test_few_points_stray_from_a_much_larger_target():
    target = torch.randint(4, (800, 2)) / 2 + 0.02 * torch.randn(800, 2)
    points = moved(mrd.Loss(), torch.randn(100, 2), target)
    assert (torch.cdist(points, target).amin(1) > 0.1).float().mean() <= 0.08
