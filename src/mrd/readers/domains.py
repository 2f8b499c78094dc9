"""A labelled source domain and a target domain of images, and a user's folders of them."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mrd._core.errors import UserError
from mrd._core.options import expanded
from mrd.readers import pictures, scales
from mrd.readers.pictures import Picture

log = logging.getLogger(__name__)

UNLABELLED = -1
SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation", "dev", "eval"}
LAYOUT = (
    "The expected layout is SOURCE/<class>/<image>, and TARGET/<class>/<image> or, without "
    "labels, TARGET/<image>."
)


class Domain(NamedTuple):
    """Images and labels, sorted by the images' checksums so that their order tells of no label."""

    pictures: tuple[Picture, ...]
    labels: np.ndarray  # class numbers, or UNLABELLED


class Transfer(NamedTuple):
    classes: tuple[str, ...]
    source: Domain
    target: Domain
    files: tuple[Path, ...] = ()
    materials: tuple[str, ...] = ()


def folders(data: Path, source: str, target: str, scale: Sequence[float] | None = None) -> Transfer:
    roots = tuple(expanded(str(name)) for name in (source, target))
    domains = [pictures.in_folder(root) if root.is_dir() else [] for root in roots]
    for root, images in zip(roots, domains, strict=True):
        if len(images) < 2:
            raise UserError(f"{root} is not a folder with at least two images.\n{LAYOUT}")
    return from_pictures(domains[0], domains[1], roots, scale)


def from_pictures(
    source: Sequence[Picture],
    target: Sequence[Picture],
    files: tuple[Path, ...] = (),
    scale: Sequence[float] | None = None,
) -> Transfer:
    source, target = (sorted(images, key=Picture.checksum) for images in (source, target))
    source_names, target_names = _class_folders(source), _class_folders(target)
    if "" in source_names:
        loose = source[source_names.index("")].name
        raise UserError(f"The source image {loose} is in no class folder.\n{LAYOUT}")
    classes = tuple(sorted(set(source_names)))
    if len(classes) < 2:
        raise UserError(f"The source has only the class folder {classes[0]}.\n{LAYOUT}")
    if not set(target_names) & set(classes):  # Otherwise the target says which level is meant.
        _require_one_reading(source, source_names)
    if unknown := sorted(set(target_names) - {"", *classes}):
        log.warning(
            "These target folders name no source class, so their images count as unlabelled: %s",
            ", ".join(unknown),
        )
    source, target = scales.on_one_scale([source, target], scale)
    numbers = {name: number for number, name in enumerate(classes)}
    source_domain, target_domain = (
        Domain(tuple(images), np.array([numbers.get(name, UNLABELLED) for name in names]))
        for images, names in ((source, source_names), (target, target_names))
    )
    return Transfer(
        classes, source_domain, target_domain, files, scales.materials([*source, *target])
    )


def _class_folders(images: Sequence[Picture]) -> list[str]:
    """Each image's class folder, or "". Folders that wrap or split all the classes are skipped."""
    paths = [image.name.parts[:-1] for image in images]
    while all(len(path) > 1 for path in paths):
        outer = {path[0] for path in paths}
        if len(outer) > 1 and not {*map(str.lower, outer)} <= SPLITS:
            break
        paths = [path[1:] for path in paths]
    return [path[0] if path else "" for path in paths]


def _require_one_reading(images: Sequence[Picture], classes: Sequence[str]) -> None:
    """The classes of cat/day, cat/night, dog/day and dog/night could be either level's folders."""
    inner: dict[str, set[str]] = {}
    for image, name in zip(images, classes, strict=True):
        folders = image.name.parts[:-1]
        inner.setdefault(name, set()).update(folders[folders.index(name) + 1 :][:1])
    shared = {name for name in set.intersection(*inner.values()) if name.lower() not in SPLITS}
    if len(shared) > 1:
        raise UserError(
            f"The source's folders {', '.join(sorted(inner))} each hold {', '.join(sorted(shared))}"
            f", so either could be the classes. Name one of them as the source.\n{LAYOUT}"
        )
