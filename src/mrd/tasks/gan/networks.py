"""The ResNet generator and DCGAN critic of the MRD paper's Tables 4 and 5, and drawing from one.

The tables are for 64 pixels and a width of 64. At 32 pixels each network loses its widest stage.
"""

import io
from itertools import pairwise
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm
from torchvision.transforms.v2.functional import to_pil_image
from torchvision.utils import make_grid

from mrd._core.errors import UserError
from mrd.readers.image_sets import to_bytes
from mrd.store import checkpoints, files
from mrd.tasks.gan import layers
from mrd.training.compute import Compute

NOISE = 128
BATCH_SIZE = 256
GRID_IMAGES = 64


def _widths(width: int, size: int) -> list[int]:
    """The channels of each stage, from the map of half the image's size down to the 4×4 one."""
    return [width * 2**stage for stage in range((size // 4).bit_length() - 1)]


class _Doubling(nn.Module):
    """The paper gives this block's first layer and its depth. The shortcut is our choice."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.main = nn.Sequential(
            nn.ConvTranspose2d(inputs, outputs, 4, 2, 1, bias=False),
            nn.BatchNorm2d(outputs),
            nn.ReLU(inplace=True),
            nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False),
            nn.BatchNorm2d(outputs),
        )
        self.shortcut = nn.Sequential(nn.Conv2d(inputs, outputs, 1), nn.Upsample(scale_factor=2))

    def forward(self, maps: Tensor) -> Tensor:
        return (self.main(maps) + self.shortcut(maps)).relu_()


class Generator(nn.Module):
    """Turns noise of shape (batch, NOISE) into images with values in [−1, 1]."""

    def __init__(self, width: int, size: int, channels: int) -> None:
        super().__init__()
        widths = _widths(width, size)[::-1]
        # A 4×4 deconvolution of one pixel is this linear map, which is several times faster.
        self.first = nn.Linear(NOISE, 4 * 4 * widths[0], bias=False)
        self.rest = nn.Sequential(
            nn.BatchNorm2d(widths[0]),
            nn.ReLU(inplace=True),
            *(_Doubling(*pair) for pair in pairwise(widths)),
            nn.ConvTranspose2d(width, channels, 4, 2, 1),
            nn.Tanh(),
        )

    def forward(self, noise: Tensor) -> Tensor:
        return self.rest(self.first(noise).view(len(noise), 4, 4, -1).permute(0, 3, 1, 2))


class _Gain(nn.Module):
    """Arbel et al. 2018 let each spectrally normalised layer learn its scale."""

    def __init__(self) -> None:
        super().__init__()
        self.gain = nn.Parameter(torch.ones(()))

    def forward(self, weight: Tensor) -> Tensor:
        return self.gain * weight


class Critic(nn.Module):
    """Images in [−1, 1] to (batch, outputs)."""

    def __init__(
        self, width: int, size: int, channels: int, normalisation: str, outputs: int
    ) -> None:
        super().__init__()
        widths = _widths(width, size)
        self.body = nn.Sequential()
        for stage, pair in enumerate(pairwise([channels, *widths])):
            batch_norm = normalisation == "batch" and stage > 0  # DCGAN leaves out the first
            self.body.append(layers.Halving(*pair, bias=not batch_norm))
            if batch_norm:
                self.body.append(nn.BatchNorm2d(pair[1]))
            self.body.append(layers.LeakyReLU())
        self.last = nn.Linear(4 * 4 * widths[-1], outputs)  # the 4×4 convolution of a 4×4 map
        if normalisation == "spectral":
            for layer in [*self.modules()]:
                if isinstance(layer, nn.Conv2d | nn.Linear):
                    nn.utils.parametrize.register_parametrization(
                        spectral_norm(layer), "weight", _Gain()
                    )

    def forward(self, images: Tensor) -> Tensor:
        maps = self.body(images).permute(0, 2, 3, 1).flatten(1)
        # Distances between outputs need more digits than bfloat16 has.
        with torch.autocast(images.device.type, enabled=False):
            return self.last(maps.float())


@torch.no_grad()
def draw(generator: nn.Module, count: int, seed: int, compute: Compute) -> Tensor:
    """Generated images, as bytes. The noise has its own stream, so that training is undisturbed."""
    noise = torch.randn(count, NOISE, generator=torch.Generator().manual_seed(seed))
    generator.eval()
    return torch.cat([to_bytes(compute.apply(generator, z)).cpu() for z in noise.split(BATCH_SIZE)])


def grid_png(images: Tensor) -> bytes:
    grid = to_pil_image(make_grid(images, round(len(images) ** 0.5)))
    grid.save(content := io.BytesIO(), "png")
    return content.getvalue()


def save_grid(images: Tensor, path: Path) -> Path:
    files.write_bytes(path, grid_png(images))
    return path


def save_generator(folder: Path, generator: nn.Module, shape: tuple[int, int, int]) -> None:
    """`shape` holds the arguments of `Generator`."""
    checkpoints.save(
        folder / checkpoints.MODEL, {"shape": shape, "generator": generator.state_dict()}
    )


def load_generator(folder: Path) -> Generator:
    path = folder if folder.is_file() else folder / checkpoints.MODEL
    if not path.exists() or "generator" not in (stored := checkpoints.load(path)):
        raise UserError(f"{folder} is no finished run of task=gan. Those are in outputs/runs/gan/.")
    generator = Generator(*stored["shape"])
    generator.load_state_dict(stored["generator"])
    return generator
