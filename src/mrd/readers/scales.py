"""One scale for all of a collection's images of more than eight bits, and a look for blank ones."""

import logging
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image

from mrd._core.errors import OptionError, UserError
from mrd.readers import pictures
from mrd.readers.pictures import Picture, Scale

log = logging.getLogger(__name__)

STRAY = 0.002  # the share of an image's values, at each end, that may be hot pixels or mean no data
STRETCH = 4  # Stray values are clipped if they would make the scale this many times as long.
BLANK = 4  # An image is blank if its pixels span fewer grey levels than this.
LOOKED_AT = 64  # This many eight-bit images in each group are checked for being blank.


class Range(NamedTuple):
    """The least and the greatest of an image's values. They are NaN if it has no finite one."""

    least: float
    low: float  # `low` and `high` leave out the stray values.
    high: float
    most: float


def on_one_scale(
    groups: Sequence[Sequence[Picture]], given: object = None, *, may_choose: bool = True
) -> list[list[Picture]]:
    """The images with one scale: the user's [black, white] if `given`, or one that fits all."""
    scale = None if given is None else _checked(given)
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        ranges = [[*pool.map(_range, group)] for group in groups]
    if deep := [values for group in ranges for values in group if values]:
        if scale is None and not may_choose:
            raise UserError(
                "These images have more than eight bits, and the run saw none such. Name the "
                "values of black and white, as in --scale 0 4095."
            )
        scale = scale or _fitting(deep)
        log.info("%d images have more than eight bits, and are read from %s.", len(deep), scale)
    scaled = []
    for group, of_group in zip(groups, ranges, strict=True):
        pairs = zip(group, of_group, strict=True)
        scaled.append(
            [picture._replace(scale=scale) if values else picture for picture, values in pairs]
        )
        _require_content(scaled[-1], of_group)
    return scaled


def shared_by(images: Iterable[Picture]) -> Scale | None:
    return next((picture.scale for picture in images if picture.scale), None)


def materials(images: Iterable[Picture]) -> tuple[str, ...]:
    """What the run's record must say about the images' scale."""
    return (f"images read from {scale}",) if (scale := shared_by(images)) else ()


def _checked(given: object) -> Scale:
    ends = [*given] if isinstance(given, Sequence) else []
    are_numbers = len(ends) == 2 and all(isinstance(end, int | float) for end in ends)
    if not (are_numbers and -np.inf < ends[0] < ends[1] < np.inf):
        remedy = "{scale} must be the values of black and white, such as 0 and 4095."
        raise OptionError(f"{given!r} is no scale.", remedy)
    return Scale(*map(float, ends))


def _range(picture: Picture) -> Range | None:
    with pictures.reading(picture) as file:
        is_a_stack = pictures.is_a_stack(file)
        pixels = None if is_a_stack else pictures.deep_pixels(file)
    if is_a_stack:
        raise UserError(
            f"{picture.where()} has several pages or frames, and a network sees one. Save each as "
            "an image of its own, or up to three channels as one colour image."
        )
    if pixels is None:
        return None
    values = pixels.values[np.isfinite(pixels.values)].astype(float)
    shares = [0, STRAY, 1 - STRAY, 1]
    ends = np.quantile(values, shares, method="nearest").tolist() if values.size else [np.nan] * 4
    return Range(*ends)


def _fitting(ranges: Sequence[Range]) -> Scale:
    least, low, _, _ = np.fmin.reduce(ranges).tolist()
    _, _, high, most = np.fmax.reduce(ranges).tolist()
    if not least < most:
        raise UserError(f"The images are blank: their only value is {least:g}.")
    return Scale(low, high) if 0 < STRETCH * (high - low) < most - least else Scale(least, most)


def _require_content(group: Sequence[Picture], ranges: Sequence[Range | None]) -> None:
    """Refuses a scale that leaves nothing to see. Some blank images may be real, and are named."""
    deep = [
        (image, image.scale, values) for image, values in zip(group, ranges, strict=True) if values
    ]
    blank, clipped = [], []
    for picture, scale, values in deep:
        assert scale is not None
        darkest, brightest = scale.levels(np.array([values.least, values.most])).tolist()
        if brightest - darkest < BLANK:
            blank.append((picture, values))
        excess = max(scale.low - values.low, values.high - scale.high) / (scale.high - scale.low)
        if excess > 0.5:
            clipped.append((picture, values))
    for what, chosen in (("are blank", blank), ("are clipped", clipped)):
        if chosen:
            picture, values = chosen[0]
            message = (
                f"{len(chosen)} of {len(group)} images {what} on the scale from {picture.scale}, "
                f"such as {picture.where()}, with values from {values.least:.7g} to "
                f"{values.most:.7g}."
            )
            if len(blank) == len(group):
                raise OptionError(message, "Bring the files to one unit, or set {scale}.")
            log.warning("%s Bring the files to one unit, or set the scale.", message)
    plain = [picture for picture in group if picture.scale is None]
    looked_at = plain[:: max(1, len(plain) // LOOKED_AT)]
    if flat := [*filter(_is_blank, looked_at)]:
        message = "%d of %d images that were looked at are blank, such as %s."
        log.warning(message, len(flat), len(looked_at), flat[0].where())


def _is_blank(picture: Picture) -> bool:
    with pictures.reading(picture) as file, Image.open(file) as image:
        image.draft(None, (64, 64))  # a JPEG is then hardly decoded
        return np.ptp(image.convert("RGBA").getextrema(), axis=1).max() < BLANK
