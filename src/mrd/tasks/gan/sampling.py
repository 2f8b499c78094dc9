"""Drawing images from a generator, and storing it so that it can draw more."""

import io
from pathlib import Path

import torch
from torch import Tensor, nn
from torchvision.transforms.v2.functional import to_pil_image
from torchvision.utils import make_grid

from mrd._core.errors import UserError
from mrd.networks.gan import NOISE, Generator
from mrd.readers.image_sets import to_bytes
from mrd.store import checkpoints, files
from mrd.training.compute import Compute

BATCH_SIZE = 256
GRID_IMAGES = 64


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
