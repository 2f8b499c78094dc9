import shutil
import sys
from functools import partial

import numpy as np
import problems
import pytest
import torch
from interruptions import killed_at, same_weights
from PIL import Image
from pytest import approx
from torch import nn

import mrd
from mrd.commands import sample
from mrd.datasets.generated_images import discs
from mrd.store import checkpoints
from mrd.tasks.gan import layers, networks, scores
from mrd.tasks.gan import losses as gan_losses
from mrd.tasks.gan.networks import NOISE, Critic, Generator
from mrd.training import compute
from mrd.training.compute import Compute

SMOKE = "task=gan", "budget=smoke"
SCORER = "mrd.tasks.gan.scores.Scorer"
CPU = Compute(torch.device("cpu"))


def error_of_the_mean_image(record):
    images = networks.draw(networks.load_generator(record["folder"]), 64, 0, CPU)
    return float((images.float().mean(0) - discs().train.float().mean(0)).abs().mean())


@pytest.mark.parametrize("distance", ["none", "mmd", "mrd task.normalisation=none"])
def test_it_learns_the_mean_image(learn, distance):
    """An untrained generator errs by over 105 grey levels. Batch norm would hide the mean."""
    trained = learn(*SMOKE, f"distance={distance} task.steps=100 task.grid_every=100")
    assert error_of_the_mean_image(trained) < 35
    assert (trained["folder"] / "grids/000100.png").exists()


def test_it_learns_the_variety_of_the_images(learn):
    """Their brightness has a deviation of 56. One image has 0, and an untrained generator 2."""
    trained = learn(
        *problems.arguments("gan", "discs", "grey_levels"),
        "task.width=4 task.steps=80 task.critic_steps=2 task.generator_share=1",
        "task.normalisation=none task.grid_every=100",
    )
    images = networks.draw(networks.load_generator(trained["folder"]), 256, 0, CPU)
    assert images.float().mean((1, 2, 3)).std() > 20


@pytest.mark.parametrize(("size", "channels"), [(64, [512, 256, 128, 64]), (32, [256, 128, 64])])
def test_the_networks_follow_tables_4_and_5(size, channels):
    maps, shapes = Generator(64, size, 3).first(torch.randn(2, NOISE)), []
    maps = maps.view(2, -1, 4, 4)
    for layer in Generator(64, size, 3).rest:
        shapes.append(tuple((maps := layer(maps)).shape[1:3]))
    stages = [(width, 4 * 2**stage) for stage, width in enumerate(channels)]
    assert list(dict.fromkeys(shapes)) == [*stages, (3, size)]
    critic = Critic(64, size, 3, "batch", 1)
    assert critic(maps).shape == (2, 1)
    widths = [layer.out_channels for layer in critic.body if isinstance(layer, nn.Conv2d)]
    assert widths == channels[::-1]


@pytest.mark.parametrize("normalisation", ["none", "spectral", "batch"])
def test_what_the_per_sample_gradient_means(normalisation):
    torch.manual_seed(0)
    critic = Critic(2, 32, 1, normalisation, 2).train(normalisation == "batch")
    images = torch.randn(3, 1, 32, 32, requires_grad=True)
    jacobian = torch.autograd.functional.jacobian(critic, images).flatten(3)  # j, output, i, pixel
    own = torch.stack([jacobian[i, :, i].square().sum() for i in range(3)])
    found = gan_losses.squared_gradients(critic(images), images)
    torch.testing.assert_close(found, jacobian.sum(0).square().sum((0, 2)))
    assert torch.allclose(found, own, rtol=1e-3, atol=0) == (normalisation != "batch")


@pytest.mark.parametrize("normalisation", ["none", "spectral", "batch"])
@pytest.mark.parametrize(
    "objective", [gan_losses.GradientPenalty(10), gan_losses.Scaled(mrd.MMD(), 1, 10)]
)
def test_the_critics_layers_have_the_derivatives_of_pytorchs(normalisation, objective, monkeypatch):
    def loss_and_gradients():
        torch.manual_seed(0)
        critic = Critic(3, 32, 3, normalisation, 1)
        real, fake = torch.randn(2, 6, 3, 32, 32)
        loss = objective.for_critic(critic, real, fake.requires_grad_(), 1)
        return loss, torch.autograd.grad(loss, [fake, *critic.parameters()])

    ours = loss_and_gradients()
    monkeypatch.setattr(layers, "Halving", partial(nn.Conv2d, kernel_size=4, stride=2, padding=1))
    monkeypatch.setattr(layers, "LeakyReLU", partial(nn.LeakyReLU, 0.2))
    torch.testing.assert_close(ours, loss_and_gradients(), rtol=1e-4, atol=1e-6)


def test_the_losses_for_a_linear_critic():
    real, fake = torch.ones(4, 1, 2, 2), torch.zeros(4, 1, 2, 2)

    def critic(images):  # its gradient has length 2
        return images.sum((1, 2, 3))[:, None]

    scaled = gan_losses.Scaled(mrd.Wasserstein(), 2, 10)
    assert scaled.for_generator(critic, real, fake, 1).item() == approx(4**2 / (1 + 10 * 2**2))
    assert scaled.for_critic(critic, real, fake, 1).item() == approx(-16 / 41)
    assert gan_losses.GradientPenalty(10).for_critic(critic, real, fake, 1).item() == approx(10 - 4)


def test_a_critic_gains_nothing_by_shrinking_under_a_relative_distance():
    real, fake = torch.randn(2, 16, 1, 2, 2)
    scaled = gan_losses.Scaled(mrd.EnergyMRD(), 1, 10)

    def loss(gain):  # The critic's gradient has the length 2 × gain.
        return scaled.for_generator(lambda x: gain * x.sum((1, 2, 3))[:, None], real, fake + 1, 1)

    assert loss(0.01).item() / loss(1).item() == approx(0.01 / 1.004 * 41, rel=1e-3)


@pytest.mark.parametrize("spread", [0, 1e-6, 1e-2, 1, 100])
@pytest.mark.parametrize("gap", [0, 1, 50])
def test_mrd_is_finite_on_a_scalar_critic(spread, gap):
    torch.manual_seed(0)
    outputs = (spread * torch.randn(2, 128, 1)).requires_grad_()
    value = mrd.MRD(mrd.Gaussian(1.0), solver="search")(outputs[0], outputs[1] + gap)
    assert value.isfinite() and torch.autograd.grad(value, outputs)[0].isfinite().all()


@pytest.mark.parametrize("distance", ["none", "mmd", "mrd"])
@pytest.mark.slow
def test_a_resumed_run_ends_with_the_same_weights(mrd_command, distance):
    arguments = *SMOKE, f"distance={distance}", "task.steps=6", "task.averaging=0.5"
    (unbroken,) = mrd_command(*arguments)
    unbroken["folder"] = unbroken["folder"].rename("unbroken")
    with killed_at(4):
        mrd_command(*arguments, "checkpoint_seconds=0")
    (resumed,) = mrd_command(*arguments)
    assert same_weights(unbroken, resumed)
    assert resumed["metrics"]["fd_test_resnet"] == unbroken["metrics"]["fd_test_resnet"]


@pytest.mark.slow
def test_a_run_that_resumes_in_another_precision_records_both(mrd_command, monkeypatch):
    arguments = *SMOKE, "task.steps=4", "task.precision=auto", "device=cpu", "checkpoint_seconds=0"
    # The second attempt's checkpoint replaces the only one that was made in bfloat16.
    for has_bfloat16 in True, False:
        monkeypatch.setattr(compute, "processor", {"avx512_bf16": has_bfloat16}.copy)
        with killed_at(2):
            mrd_command(*arguments)
    (record,) = mrd_command(*arguments)
    assert record["provenance"]["hardware"]["precision"] == "bfloat16 and float32"


def test_a_resumed_run_counts_the_time_of_its_earlier_attempts(mrd_command, tmp_path):
    """dry_run=true estimates a sweep's hours from that time."""
    arguments = *SMOKE, "task.steps=3", "checkpoint_seconds=0"
    with killed_at(2):
        mrd_command(*arguments)
    (path,) = tmp_path.glob("outputs/runs/gan/*/checkpoints/*")
    checkpoints.save(path, checkpoints.load(path) | {"seconds": 3600})
    with killed_at(2):
        mrd_command(*arguments)
    (record,) = mrd_command(*arguments)
    assert 3600 < record["seconds"] < 2 * 3600


def test_a_non_finite_loss_stops_the_run_and_keeps_the_checkpoint(
    mrd_command, monkeypatch, tmp_path
):
    loss = gan_losses.Scaled.for_critic
    monkeypatch.setattr(
        gan_losses.Scaled, "for_critic", lambda *given: loss(*given) / (given[-1] != 3)
    )
    with pytest.raises(SystemExit, match="step 3: NaN or infinity in the critic loss"):
        mrd_command(*SMOKE, "checkpoint_seconds=0")
    (path,) = tmp_path.glob("outputs/runs/gan/*/checkpoints/*")
    assert checkpoints.load(path)["step"] == 2


def test_sampling_from_a_finished_run(mrd_command, monkeypatch, tmp_path):
    (record,) = mrd_command(*SMOKE, "task.steps=3")
    monkeypatch.setattr(sys, "argv", ["mrd-sample", str(record["folder"])])
    sample.main()
    drawn, kept = (
        np.array(Image.open(folder / "samples.png")) for folder in (tmp_path, record["folder"])
    )
    assert np.array_equal(drawn, kept)
    shutil.rmtree(record["folder"])
    with pytest.raises(SystemExit, match="no finished run"):
        sample.main()


@pytest.mark.slow
def test_table2(mrd_command, report_command, tmp_path):
    quick = "budget=smoke", "task.steps=1"
    mrd_command("experiment=table2", *quick, "dataset=mnist", "+row/table2=mrd")
    runs = mrd_command("experiment=table2-normalisation", *quick)
    report_command("table2")
    main, text = (
        (tmp_path / f"outputs/tables/table2{suffix}.md").read_text(encoding="utf-8")
        for suffix in ("", "-details")
    )
    first = runs[0]["metrics"]
    ours = "| SMRDGAN | ours, test_resnet | {is_test_resnet:.1f} | {fd_test_resnet:.1f} | – |"
    assert ours.format(**first) in main and "normalisation" not in main.partition("\n- ")[0]
    assert "| FD (test_resnet) |" in text and "Our FID" not in text
    assert f"| MNIST | SMRDGAN | {first['fd_test_resnet']:.2f} |" in text
    assert "| MNIST | SMRDGAN, normalisation=spectral |" in text
    assert "| MNIST | SMMDGAN, normalisation=batch |" in text
    assert f"| MNIST | (real images) | {first['floor_fd_test_resnet']:.2f} |" in text
    assert (tmp_path / "outputs/figures/figure4.pdf").exists()


def test_a_generator_of_one_picture_is_reported_and_marked(
    mrd_command, report_command, monkeypatch, caplog, capsys, blank_pictures
):
    picture = discs().train[:1]
    monkeypatch.setattr(networks, "draw", lambda _, count, *__: picture.repeat(count, 1, 1, 1))
    (record,) = mrd_command(*SMOKE, "task.steps=2", "task.grid_every=1", "experiment_name=table2")
    assert (record["metrics"]["variety"], record["metrics"]["collapsed"]) == (0, 1)
    assert "Collapse at step 1" in caplog.text
    report_command("table2")
    assert "Collapsed runs: 1 of 1 for SMRDGAN, steps=2, grid_every=1 on" in capsys.readouterr().out


def test_what_counts_as_collapse():
    real, fake = torch.randint(256, (2, 60, 1, 8, 8), generator=torch.Generator().manual_seed(0))
    assert scores.check_for_collapse(fake, real, 1, 0.5) == {
        "variety": approx(1, abs=0.05),
        "collapsed": 0,
    }
    assert scores.check_for_collapse(fake[:6].repeat(10, 1, 1, 1), real, 1, None)["collapsed"]
    assert scores.check_for_collapse(fake, real, 1, 0.01)["collapsed"]


def test_the_monitor_notes_a_curve_and_changes_no_weight(mrd_command):
    quick = *SMOKE, "task.steps=4", "task.grid_every=2", "task.averaging=0.5"
    scorer = "name:test_efficientnet,pretrained:false,path:null,image_size:32"
    mrd_command(*quick)
    plain, watched = mrd_command(*quick, f"task.monitor={{_target_:{SCORER},{scorer}}}")
    metrics = watched["metrics"]
    assert same_weights(plain, watched)
    assert metrics["fd_test_resnet"] == plain["metrics"]["fd_test_resnet"]
    assert metrics["fd_test_efficientnet@2"] != metrics["fd_test_efficientnet@4"]
    assert metrics["fd_test_efficientnet@4"] == metrics["fd_test_efficientnet"]
    assert metrics["floor_fd_test_resnet"] < metrics["fd_test_resnet"] / 10


def test_held_out_images_replace_the_test_set_and_are_not_trained_on(mrd_command, monkeypatch):
    quick, data = (*SMOKE, "task.steps=16", "task.held_out=true"), discs()
    (usual,) = mrd_command(*quick)
    usual["folder"] = usual["folder"].rename("usual")
    data.train[-51:] //= 2
    monkeypatch.setattr("mrd.datasets.generated_images.discs", lambda *_: data._replace(test=None))
    (changed,) = mrd_command(*quick)
    assert same_weights(usual, changed)
    assert changed["metrics"]["fd_test_resnet"] != usual["metrics"]["fd_test_resnet"]


def test_both_rates_cool_down(mrd_command, monkeypatch):
    step, rates = torch.optim.Adam.step, []

    def watched(optimiser):
        rates.append(optimiser.param_groups[0]["lr"])
        step(optimiser)

    monkeypatch.setattr(torch.optim.Adam, "step", watched)
    mrd_command(*SMOKE, "task.steps=4", "task.cooldown=0.5", "task.learning_rate=0.01")
    assert rates == approx([0.01, 0.004] * 3 + [0.005, 0.002])
