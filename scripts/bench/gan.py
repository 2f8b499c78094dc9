"""A training step of SMRDGAN over one of SMMDGAN, with the same networks."""

from functools import partial

import torch
from hydra import compose, initialize_config_module
from hydra.utils import instantiate
from timing import medians, verdict

from mrd.training.compute import choose_compute


def stepper(budget, distance):
    choices = ["task=gan", f"budget={budget}", f"distance={distance}", "task.normalisation=batch"]
    with initialize_config_module("mrd.conf", version_base="1.3"):
        config = compose("config", [*choices, "~task.reads"])
    task, loss = instantiate(config.task), instantiate(config.distance, _convert_="all")
    compute = choose_compute(torch.device("cpu"), task.precision)
    torch.manual_seed(0)
    images = torch.randint(256, (1024, 1, 32, 32), dtype=torch.uint8)
    return partial(task.step, task.new_state(32, 1, compute), loss, images, 1, 0, compute)


def run():
    for budget, rounds in (("cpu", 30), ("paper", 3)):
        ours, peer = medians([stepper(budget, name) for name in ("mrd", "mmd")], rounds)
        verdict(f"budget={budget}, {ours:.3f} s over {peer:.3f} s", ours / peer, at_most=1.1)
