"""Generated images for a GAN to imitate."""

from pathlib import Path

import numpy as np
import torch

from mrd.readers.image_sets import ImageSet


def discs(*unused: Path) -> ImageSet:
    """A bright disc on black, near the centre."""
    centres = torch.from_numpy(np.random.default_rng(0).uniform(13, 18, (2, 320, 1, 1, 1)))
    side = torch.arange(32)
    inside = (side - centres[0]).square() + (side[:, None] - centres[1]).square() < 64
    images = 255 * inside.to(torch.uint8)
    return ImageSet(images[64:], images[:64], materials=("generated discs",))
