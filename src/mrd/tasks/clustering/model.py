"""What a finished run keeps of its clusters, and assigning new items to them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import vstack
from sklearn.metrics import pairwise_distances_argmin, pairwise_distances_chunked
from sklearn.preprocessing import normalize

from mrd._core.errors import UserError, as_user_error
from mrd.clustering import voting
from mrd.clustering.set_distances import Calibration, fitted_distance
from mrd.datasets import planted, vectors
from mrd.readers import document_files, point_sets, word_vectors
from mrd.readers.corpus import Corpus, PointSets
from mrd.store import checkpoints, files, identity
from mrd.store.records import Record
from mrd.tables import formats, reading, user_files
from mrd.tables.table import TableOptions
from mrd.tasks.clustering import encoders
from mrd.text import model_file
from mrd.text.clusterer import NO_CLUSTER, TextClusterer
from mrd.text.encoding import Encoded
from mrd.text.sentence_models import NoEncoder

SUFFIXES = (".txt", ".text", ".md", "")
KIND, VERSION = "clustering", 2
# A record may come from anyone, so its reader of vectors is looked up here and never imported.
_KNOWN = vectors.spacy, vectors.glove, vectors.sentence, vectors.terms, word_vectors.file
READERS: dict[str, Any] = {reader.__name__: reader for reader in (*_KNOWN, planted.vectors)}


class Options(NamedTuple):
    """What differs from the run's `dataset` settings of the same names."""

    text: str | None = None
    set: str | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    quotes: bool | None = None


class Places(NamedTuple):
    data: Path
    cache: Path | None
    vectors: str | None  # where the run's file of vectors, or its encoder's folder, is now
    device: str


def _new_documents(path: Path, dataset: Mapping[str, Any], options: Options) -> Corpus:
    settings = _reading_options(path, dataset, options)
    suffixes, encoding = dataset.get("suffixes", SUFFIXES), settings.encoding
    if path.is_dir():
        return document_files.folder(path, str(path), suffixes, encoding)
    was_a_table = (
        Path(str(dataset.get("path", "a.csv"))).suffix == path.suffix and "text" in dataset
    )
    if path.suffix.lower() in suffixes and not (options.text or was_a_table):
        return Corpus([user_files.read_text(path, encoding)], [""], path, [{"file": path.name}])
    return document_files.read(path, replace(settings, text=settings.text or "text", label=None))


def _new_points(
    path: Path, dataset: Mapping[str, Any], options: Options, columns: Sequence[str]
) -> PointSets:
    """A table's coordinates are found by the names that the run's had, in any order."""
    settings = _reading_options(path, dataset, options)
    settings = replace(settings, set=settings.set or "set", columns=columns or (), text=None)
    return point_sets.read(path, settings, any_units=True, is_new=True)


def _reading_options(path: Path, dataset: Mapping[str, Any], options: Options) -> TableOptions:
    if not path.exists():
        raise UserError(f"There is nothing at {path.absolute()}.")
    settings = {option.name: dataset.get(option.name) for option in fields(TableOptions)}
    # A workbook with a single sheet leaves no doubt, whatever that sheet is called.
    is_workbook = user_files.suffix(path) in reading.WORKBOOKS
    if is_workbook and settings["sheet"] is not None and len(formats.sheets(path, None)) == 1:
        settings["sheet"] = None
    given = [*settings.items(), *options._asdict().items()]
    return TableOptions(**{name: value for name, value in given if value is not None})


def save(
    folder: Path,
    given: Corpus | PointSets,
    clusters: Mapping[int, int],
    source: Any,
    calibration: Calibration | None,
) -> None:
    """Stores the model of any method but blend. It keeps texts, which are smaller than sets."""
    state: dict[str, Any] = {"kind": KIND, "version": VERSION}
    state["calibration"] = (
        None if calibration is None else checkpoints.pack_plain(calibration._asdict())
    )
    plain: dict[str, Any] = {"clusters": [*clusters.items()]}
    if isinstance(given, Corpus):
        plain |= {"texts": [*given.texts], "source": source and str(source.absolute())}
    else:
        plain["columns"] = [*given.columns]
        state["sets"] = checkpoints.pack_sets(encoders.of_points(given.sets, "none")[0].sets)
    checkpoints.save(folder / checkpoints.MODEL, state | {"plain": checkpoints.pack_plain(plain)})


def assign(
    record: Record, path: Path, options: Options, place: Places
) -> tuple[Corpus | PointSets, dict[int, int]]:
    """The items at `path`, and the clusters of those that have something to cluster."""
    if not (file := record.folder / checkpoints.MODEL).exists():
        raise UserError(
            f"{record.folder} has no model. Move that folder elsewhere and repeat its command."
        )
    task = record.config["task"]
    if task["method"] == "blend":
        new = _new_documents(path, record.config["dataset"], options)
        labels = _blend(record, place).predict(new.texts).tolist()
        return new, {index: label for index, label in enumerate(labels) if label != NO_CLUSTER}
    state = model_file.read(file, KIND, VERSION)
    plain = checkpoints.unpack_plain(state["plain"])
    weights = encoders.weights_for(
        task["weights"], checkpoints.unpack_distance(record.config["distance"])
    )
    given: Corpus | PointSets
    if "texts" in plain:
        given = _new_documents(path, record.config["dataset"], options)
        source = _source(record, place, plain["source"])
        encoder = encoders.for_source(source, weights, plain["texts"], place.device, place.cache)
        (old, old_keys), (fresh, keys) = (
            encoders.of_texts(texts, encoder, task["words"], task["method"])
            for texts in (plain["texts"], given.texts)
        )
    else:
        given = _new_points(path, record.config["dataset"], options, plain["columns"])
        fitted = [np.asarray(member.points) for member in checkpoints.unpack_sets(state["sets"])]
        (old, old_keys), (fresh, keys) = (
            encoders.of_points(x, weights) for x in (fitted, given.sets)
        )
    packed = state["calibration"]
    calibration = None if packed is None else Calibration(**checkpoints.unpack_plain(packed))
    place_new = partial(_place, record, calibration)
    with as_user_error("The new items cannot be assigned"):
        return given, _clusters(place_new, old, fresh, old_keys, keys, dict(plain["clusters"]))


def _blend(record: Record, place: Places) -> TextClusterer:
    settings: dict[str, Any] = {"device": place.device}
    if identity.name_of(_reader_settings(record)["_target_"]) != "sentence":
        source = _source(record, place, None)
        settings["encoder"] = encoders.for_source(source, "equal", [], place.device, None)
    elif place.vectors:
        settings["encoder"] = place.vectors
    try:
        return TextClusterer.load(record.folder, **settings)
    except NoEncoder as error:
        raise UserError(f"{error} If its folder has moved, name that in --vectors.") from error


def _reader_settings(record: Record) -> dict[str, Any]:
    task = record.config["task"]
    return {"_target_": "mrd.datasets.planted.vectors"} if task["generated"] else task["vectors"]


def _source(record: Record, place: Places, then: str | None) -> encoders.Source:
    """The vectors that the run used. `then` is their absolute path at that time."""
    settings = _reader_settings(record)
    if (reader := READERS.get(identity.name_of(settings["_target_"]))) is None:
        raise UserError(f"mrd-predict reads only mrd's own vectors, not {settings['_target_']}.")
    options = {key: value for key, value in settings.items() if key[0] != "_" and key != "inputs"}
    if key := {word_vectors.file: "path", vectors.sentence: "model"}.get(reader):
        options[key] = place.vectors or then or options[key]
        if (
            (then or reader is word_vectors.file)
            and not place.vectors
            and not Path(options[key]).exists()
        ):
            raise UserError(f"The run's vectors are not at {options[key]}. Name them in --vectors.")
    source = reader(place.data, **options)
    if source.source and files.checksum(source.source) not in record.provenance["data"].values():
        raise UserError(f"{source.source} does not hold the vectors that this run read.")
    return source


def _clusters(
    place_new: Callable[[Encoded, np.ndarray, Encoded], np.ndarray],
    old: Encoded,
    new: Encoded,
    old_keys: Mapping[int, str],
    new_keys: Mapping[int, str],
    clusters: Mapping[int, int],
) -> dict[int, int]:
    """A copy of a fitted item has that item's cluster."""
    distinct = {key: index for index, key in old_keys.items() if index in clusters}
    assigned = {k: clusters[distinct[key]] for k, key in new_keys.items() if key in distinct}
    if unseen := [index for index in new_keys if index not in assigned]:
        labels = np.array([clusters[index] for index in distinct.values()])
        placed = place_new(old.take([*distinct.values()]), labels, new.take(unseen))
        assigned |= zip(unseen, placed.tolist(), strict=True)
    return assigned


def _place(
    record: Record, calibration: Calibration | None, old: Encoded, labels: np.ndarray, new: Encoded
) -> np.ndarray:
    if new.vectors.shape[1] != old.vectors.shape[1]:
        widths = new.vectors.shape[1], old.vectors.shape[1]
        raise ValueError("their points have {} coordinates, and the run's had {}".format(*widths))
    if distance := checkpoints.unpack_distance(record.config["distance"]):
        size, width = record.config["task"]["summary"], old.vectors.shape[1]
        distance = fitted_distance(distance, calibration, size, width)
        return voting.winners(voting.shares_of_sets(new.sets, distance, old.sets), labels)
    if record.config["task"]["method"] == "kmeans":
        members = normalize(np.eye(labels.max() + 1)[labels], "l1", axis=0)
        return pairwise_distances_argmin(new.vectors, members.T @ old.vectors)
    blocks = pairwise_distances_chunked(new.vectors, old.vectors, working_memory=100)
    return voting.winners(vstack([*map(voting.shares, blocks)]), labels)
