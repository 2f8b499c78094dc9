"""Small problems that a working task solves by a wide margin, and a broken one cannot."""

import numpy as np
import timm
import torch
from torch import nn

from mrd.datasets import factors
from mrd.readers import domains, pictures
from mrd.readers.image_sets import ImageSet


@timm.models.register_model
def mean_colour(**options):
    """A linear map of an image's mean colour, which at first passes on every channel alike."""
    linear = nn.Linear(3, 16, bias=False)
    nn.init.orthogonal_(linear.weight, gain=2)
    return nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), linear)


def arguments(task, dataset, reader):
    """For `mrd`, to give a task one of the readers below."""
    chosen = f"task={task}", f"dataset={dataset}", f"dataset._target_=problems.{reader}"
    network = ("task.backbone.name=mean_colour", "task.image_size=2") * (task != "gan")
    return *chosen, *network, "budget=smoke", "task.generated=false"


def shortcut(signal, in_source, random):
    """Red is a noisy sign of the label. Green is a cleaner one in the source, and else constant."""
    red = 128 + 40 * signal + random.normal(0, 4, len(signal))
    green = 90 + 80 * signal if in_source else np.full(len(signal), 170)
    colours = np.stack([red, green, np.full(len(signal), 104)], 1)
    return colours.clip(0, 255).astype(np.uint8)[:, None, None].repeat(2, 1).repeat(2, 2)


def factor_with_a_shortcut(*folders):
    random = np.random.default_rng(0)

    def domain(in_source):
        labels = random.uniform(size=(300, 1))
        images = shortcut(2 * labels[:, 0] - 1, in_source, random)
        return factors.split(factors.Split(labels, images.__getitem__), np.arange(300) < 96)

    return factors.FactorTransfer(("level",), domain(True), domain(False))


def classes_with_a_shortcut(*folders):
    random, labels = np.random.default_rng(0), np.arange(48) % 2
    names = [f"{label}/{index}.png" for index, label in enumerate(labels)]
    source, target = (
        pictures.from_arrays(shortcut(2 * labels - 1, in_source, random), names)
        for in_source in (True, False)
    )
    return domains.from_pictures(source, target)


def grey_levels(*folders):
    """Flat images, from dark to bright."""
    images = torch.linspace(30, 225, 256).to(torch.uint8).view(-1, 1, 1, 1).expand(-1, 1, 32, 32)
    return ImageSet(images, images[::4])
