"""Image files, in a folder or from an archive: listing them and decoding them.

Pillow clips images of more than eight bits, or drops the low byte of their colours. So those are
read apart, as `Pixels`.
"""

import hashlib
import io
import logging
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, NamedTuple

import numpy as np
import torch
from PIL import ExifTags, Image, ImageOps
from torch import Tensor

from mrd._core.errors import UserError, reason
from mrd.store import files

log = logging.getLogger(__name__)

SUFFIXES = {".avif", ".bmp", ".gif", ".jfif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm"}
TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
PNG, PNG_DEPTH = b"\x89PNG", 24  # This byte of a PNG file holds its bits for each sample.
MOST_PIXELS = 120 * 10**6  # A phone's camera has up to 108 million, unless it is set to more.


class Scale(NamedTuple):
    """The values that become black and white."""

    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.low:.7g} for black to {self.high:.7g} for white"

    def levels(self, values: np.ndarray) -> np.ndarray:
        """The values as grey levels from 0 to 255. NaN is black."""
        with np.errstate(over="ignore", invalid="ignore"):
            shares = (values.astype(float) - self.low) / (self.high - self.low)
        return (255 * np.nan_to_num(shares).clip(0, 1)).round().astype(np.uint8)


class Pixels(NamedTuple):
    values: np.ndarray  # (height, width, 1 to 3)
    alpha: np.ndarray | None = None
    orientation: int = 1  # as EXIF numbers it
    zero_is_white: bool = False

    def image(self, scale: Scale | None) -> Image.Image:
        """The picture upright, in eight bits. Two channels become red and green."""
        levels = (scale or _full(self.values)).levels(self.values)
        levels = 255 - levels if self.zero_is_white else levels
        if levels.shape[2] == 2:
            levels = np.pad(levels, ((0, 0), (0, 0), (0, 1)))
        image = Image.fromarray(levels[..., 0] if levels.shape[2] == 1 else levels)
        if self.alpha is not None:
            image.putalpha(Image.fromarray(_full(self.alpha).levels(self.alpha)))
        image.getexif()[ExifTags.Base.Orientation] = self.orientation
        return ImageOps.exif_transpose(image)


def _full(values: np.ndarray) -> Scale:
    return Scale(0, 1 if values.dtype.kind == "f" else 65535)


def deep_pixels(file: IO[bytes]) -> Pixels | None:
    """The image's full values, or None if it has eight bits. Only its header is read then."""
    file.seek(0)
    start = file.read(32)
    file.seek(0)
    if start.startswith(TIFF):
        return _tiff(file)
    with Image.open(file) as image:
        _require_few(image.width * image.height)
        if not (start.startswith(b"P") or (start.startswith(PNG) and start[PNG_DEPTH] == 16)):
            return None
        if image.format != "PNG":
            return Pixels(np.asarray(image)[..., None]) if image.mode[0] in "IF" else None
        orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    from imagecodecs import png_decode

    file.seek(0)
    values = np.atleast_3d(png_decode(file.read()))
    return _of_channels(values, values.shape[2] in (2, 4))._replace(orientation=orientation)


def _require_few(pixels: int) -> None:
    if pixels > MOST_PIXELS:
        raise ValueError(f"it has {pixels:,} pixels, and the limit is {MOST_PIXELS:,}")


def _tiff(file: IO[bytes]) -> Pixels | None:
    from tifffile import PHOTOMETRIC, TiffFile

    with TiffFile(file) as tiff:
        page = tiff.pages.first
        _require_few(max(page.imagewidth * page.imagelength, page.size // 4))
        kinds = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.RGB)
        if page.dtype in (np.uint8, np.bool_) or page.photometric not in kinds:
            return None
        if page.dtype is None or page.dtype.kind == "c":
            raise ValueError("its values are not real numbers")
        # The axes are planes, depth, height, width, and the samples that lie side by side.
        planes = page.asarray(squeeze=False)[:, 0]
        pixels = _of_channels(np.concatenate(planes, axis=2), any(page.extrasamples[-1:]))
        return pixels._replace(
            orientation=int(page.tags.valueof("Orientation", 1)),
            zero_is_white=page.photometric == PHOTOMETRIC.MINISWHITE,
        )


def _of_channels(values: np.ndarray, has_alpha: bool) -> Pixels:
    pixels = Pixels(values[..., :-1], values[..., -1]) if has_alpha else Pixels(values)
    if pixels.values.shape[2] > 3:
        raise ValueError(f"it has {pixels.values.shape[2]} channels, and at most three are read")
    return pixels


def is_a_stack(file: IO[bytes]) -> bool:
    """Whether it has more pages or frames. Thumbnails, and a camera's extra views, do not count."""
    is_tiff = file.read(4).startswith(TIFF)
    file.seek(0)
    if not is_tiff:
        with Image.open(file) as image:
            return image.format != "MPO" and getattr(image, "is_animated", False)
    from tifffile import TiffFile

    with TiffFile(file) as tiff:
        # A volume, or a large stack from ImageJ, describes all its planes in the first page.
        has_planes = tiff.pages.first.imagedepth > 1 or tiff.series[0].size > tiff.pages.first.size
        return has_planes or any(not getattr(page, "is_reduced", False) for page in tiff.pages[1:])


SUFFIXES |= {".tif", ".tiff", ".webp"}


class Picture(NamedTuple):
    name: PurePosixPath  # below its collection's root
    content: Path | bytes
    scale: Scale | None = None  # That of its collection, if it has more than eight bits.

    def checksum(self) -> str:
        if isinstance(self.content, Path):
            return files.checksum(self.content)
        return hashlib.sha256(self.content).hexdigest()

    def key(self) -> str:
        """A name for the decoded pixels, by which caches know the image."""
        return self.checksum() + (f" {[*self.scale]}" if self.scale else "")

    def where(self) -> PurePath:
        return self.content if isinstance(self.content, Path) else self.name


def is_picture(name: PurePosixPath) -> bool:
    return name.suffix.lower() in SUFFIXES and not files.is_hidden(name)


def in_folder(folder: Path) -> list[Picture]:
    """Every image at any depth, by name."""
    listed = [Picture(name, folder / name) for name in files.visible(folder)]
    if others := [picture.name for picture in listed if not is_picture(picture.name)]:
        log.info("Ignoring %d files in %s, such as %s: not images", len(others), folder, others[0])
    return [picture for picture in listed if is_picture(picture.name)]


@contextmanager
def reading(picture: Picture) -> Iterator[IO[bytes]]:
    content = picture.content
    try:
        with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as file:
            yield file
    except Exception as error:  # the decoders have no common base for their errors
        cause = "its format is unknown" if "cannot identify" in str(error) else reason(error)
        raise UserError(
            f"{picture.where()} is not a readable image ({cause}). Mend or remove it."
        ) from error


def decode(picture: Picture) -> Image.Image:
    """Upright 8-bit RGB, with white behind anything transparent."""
    with reading(picture) as file:
        if pixels := deep_pixels(file):
            image = pixels.image(picture.scale)
        else:
            with Image.open(file) as stored:
                image = ImageOps.exif_transpose(stored)
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return image.convert("RGB")


def load(pictures: Iterable[Picture], size: int, *, crop: bool = False) -> Tensor:
    """uint8, (count, 3, size, size): each image squeezed to a square, or cut to its central one."""

    def square(picture: Picture) -> np.ndarray:
        resize = ImageOps.fit if crop else Image.Image.resize
        return np.asarray(resize(decode(picture), (size, size), Image.Resampling.BILINEAR))

    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        return torch.from_numpy(np.stack(list(pool.map(square, pictures)))).permute(0, 3, 1, 2)


def from_arrays(images: Sequence[np.ndarray], names: Iterable[str]) -> list[Picture]:
    pictures = []
    for image, name in zip(images, names, strict=True):
        content = io.BytesIO()
        Image.fromarray(image).save(content, "png")
        pictures.append(Picture(PurePosixPath(name), content.getvalue()))
    return pictures
