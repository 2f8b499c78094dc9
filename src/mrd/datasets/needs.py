"""What a run will read, found from its settings alone, so that planning imports no reader."""

import glob
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from mrd._core.options import expanded
from mrd.datasets.sources import SOURCES
from mrd.store import identity
from mrd.store.identity import Settings

CASES_BACKBONE = "resnet18.tv_in1k"  # The two-sample cases on Office-31 compare its features.
PROBLEMS_ON_IMAGES = ("drawing", "prior", "alignment")
_OF_READER = {
    "news": ["bbc"],
    "sport": ["bbcsport"],
    "subset": ["reuters"],
    "drawn": ["reuters"],
    "varied": ["reuters"],
    "stackoverflow": ["stackoverflow_titles", "stackoverflow_tags"],
    "banking77": ["banking77"],
    "gnad": ["gnad"],
    "digits": ["mnist_train", "mnist_test"],
    "fashion": ["fashion_train", "fashion_test"],
    "cifar10": ["cifar10"],
    "faces": ["celeba_faces", "celeba_partition"],
    "office31": ["office31"],
    "pacs": ["pacs"],
}
_OF_COLLECTION = {
    "digits": ["mnist_train", "mnist_labels"],
    "fashion": ["fashion_train", "fashion_labels"],
    "objects": ["office31"],
    "styles": ["pacs"],
} | {name: [name] for name in ("adult", "taxis", "musk1", "elephant")}
# For each kind: the generated data set's name, and its readers by the setting that they replace.
STAND_INS = {
    "documents or point sets": (
        "planted",
        {"dataset": "mrd.datasets.planted.corpus", "vectors": "mrd.datasets.planted.vectors"},
    ),
    "images to imitate": ("discs", {"dataset": "mrd.datasets.generated_images.discs"}),
    "images with known factors": ("squares", {"dataset": "mrd.datasets.dsprites.squares"}),
    "two domains of images": ("patches", {"dataset": "mrd.datasets.generated_images.patches"}),
}


class Need(NamedTuple):
    name: str  # a place in the data folder, or a model on the Hugging Face Hub
    path: Path | None  # None if it is missing
    fetch: Callable[[], object]  # Downloads it if it is missing, and makes it ready to be read.
    is_on_the_hub: bool = False
    is_users: bool = False  # A user's own encoder is.


def of(settings: Settings, data: Path) -> list[Need]:
    parts = (part for part in identity.parts(settings) if identity.is_ours(part["_target_"]))
    return [*{need.name: need for part in parts for need in _of_part(part, data)}.values()]


def hub_folder() -> Path:
    from huggingface_hub.constants import HF_HUB_CACHE

    return Path(HF_HUB_CACHE)


def _of_part(part: Settings, data: Path) -> Iterator[Need]:
    def published(*names: str) -> Iterator[Need]:
        for source in map(SOURCES.__getitem__, names):
            yield Need(source.name, source.present(data), partial(source.fetch_whole, data))

    def read(*options: str) -> object:
        return identity.locate(part["_target_"])(data, *options)

    kind = identity.name_of(part["_target_"])
    match kind, part:
        case "dsprites", _:
            yield from published("dsprites", *["scream"] * ("scream" in part.values()))
        case "mpi3d", {"source": source, "target": target}:
            yield from published(f"mpi3d_{source}", f"mpi3d_{target}")
        case "collection", {"name": name}:
            yield from published(*_OF_COLLECTION.get(name, []))
        case "cases", {"case": str(case)} if "office" in case:
            yield from (*published("office31"), _backbone(CASES_BACKBONE))
        case "cases", {"case": str(case)} if "mnist" in case:
            yield from published("mnist_train", "mnist_labels")
        case "problems", {"held_out": True, "problem": problem} if problem in PROBLEMS_ON_IMAGES:
            yield from published("fashion_train", "fashion_labels")
        case "Scorer", {"name": "inception"}:
            yield from published(*["inception"] * (not part.get("path")))
        case "Scorer" | "Backbone", {"name": name} if not part.get("path"):
            yield from [_backbone(str(name))] * part.get("pretrained", True)
        case "spacy", _:  # Its reader converts the download.
            yield from (need._replace(fetch=read) for need in published("spacy"))
        case "glove", {"model": model}:
            path = data / (place := f"vectors/{model}/{model}.gz")
            yield Need(place, path if path.exists() else None, partial(read, model))
        case "sentence", {"model": model}:
            yield _encoder(str(model), part.get("revision"))
        case _:
            yield from published(*_OF_READER.get(kind, []))


def _backbone(name: str) -> Need:
    def fetch() -> object:
        from mrd.training.backbones import Backbone

        return Backbone(name).sources()

    # Without a tag after a dot, timm chooses one.
    return _on_the_hub(f"timm/{name}", "" if "." in name else ".*", fetch)


def _encoder(name: str, revision: object) -> Need:
    def fetch() -> object:
        from mrd.text import sentence_models

        return sentence_models.load(name, "cpu", None if revision is None else str(revision))

    if name and expanded(name).is_dir():
        return Need(name, expanded(name).resolve(), fetch, is_users=True)
    return _on_the_hub(name if "/" in name else f"sentence-transformers/{name}", "", fetch)


def _on_the_hub(repository: str, any_tag: str, fetch: Callable[[], object]) -> Need:
    folder = glob.escape(f"models--{repository.replace('/', '--')}") + any_tag
    weights = hub_folder().glob(f"{folder}/snapshots/*/**/*model*.safetensors")
    return Need(repository, next(weights, None), fetch, is_on_the_hub=True)
