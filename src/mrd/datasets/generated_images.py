"""Generated images: discs for a GAN to imitate, and two domains of patches for adaptation."""

from pathlib import Path

import numpy as np
import torch

from mrd.readers import pictures
from mrd.readers.domains import Transfer, from_pictures
from mrd.readers.image_sets import ImageSet
from mrd.readers.pictures import Picture


def discs(*unused: Path) -> ImageSet:
    """A bright disc on black, near the centre."""
    centres = torch.from_numpy(np.random.default_rng(0).uniform(13, 18, (2, 320, 1, 1, 1)))
    side = torch.arange(32)
    inside = (side - centres[0]).square() + (side[:, None] - centres[1]).square() < 64
    images = 255 * inside.to(torch.uint8)
    return ImageSet(images[64:], images[:64], materials=("generated discs",))


def patches(*unused: Path) -> Transfer:
    """Noisy patches whose colour is the class. The target's light is tinted."""
    random = np.random.default_rng(0)
    colours = {"red": (150, 70, 70), "green": (70, 150, 70), "blue": (70, 70, 150)}
    labels = [*colours] * 24

    def domain(tint: tuple[int, int, int]) -> list[Picture]:
        shades = np.array([colours[label] for label in labels]) + tint
        shades = shades + random.normal(0, 6, shades.shape)
        images = shades[:, None, None] + random.normal(0, 20, (len(labels), 16, 16, 3))
        names = (f"{label}/{index}.png" for index, label in enumerate(labels))
        return pictures.from_arrays(list(images.clip(0, 255).astype(np.uint8)), names)

    transfer = from_pictures(domain((0, 0, 0)), domain((20, 0, -10)))
    return transfer._replace(materials=("generated patches",))
