"""A `TextClusterer` on disk: docs/clustering.md describes the format."""

from pathlib import Path
from typing import Any

from scipy.sparse import csr_array

from mrd._core.errors import UserError
from mrd.store import checkpoints, migrations
from mrd.store.destinations import run_that_owns
from mrd.text.blend import Blend, Space
from mrd.text.words import Terms

KIND, VERSION = "TextClusterer", 2


def save(folder: Path, blend: Blend, distance: object, plain: dict[str, Any]) -> None:
    path = folder / checkpoints.MODEL
    if path.exists() and (run := run_that_owns(path)):
        raise UserError(f"{path} is a file of the run {run.name}, and is never replaced.")
    if path.exists() and not _is_ours(path):
        raise UserError(
            f"{path} is no {KIND}, so it is kept. Save this one in a folder of its own."
        )
    vectors, terms, tfidf = blend.space
    arrays = {"vectors": vectors, "rarities": terms.rarities}
    arrays |= {name: getattr(tfidf, name) for name in ("data", "indices", "indptr")}
    arrays |= {name: getattr(blend, name) for name in ("embedding", "centres", "labels")}
    state = {
        "kind": KIND,
        "version": VERSION,
        "arrays": {name: checkpoints.pack_array(array) for name, array in arrays.items()},
        "graph_weight": blend.graph_weight,
        "sets": checkpoints.pack_sets(blend.sets),
        "distance": checkpoints.pack_distance(distance),
        "plain": checkpoints.pack_plain(plain | {"terms": terms.words}),
    }
    checkpoints.save(path, state)


def load(folder: Path) -> tuple[Blend, Any, dict[str, Any]]:
    """What `save` was given, with the distance still packed."""
    if not (path := folder if folder.is_file() else folder / checkpoints.MODEL).exists():
        raise UserError(f"{folder} holds no saved TextClusterer: it has no {checkpoints.MODEL}.")
    state = read(path, KIND, VERSION)
    arrays = {name: tensor.numpy() for name, tensor in state["arrays"].items()}
    plain = checkpoints.unpack_plain(state["plain"])
    terms = Terms(plain["terms"], arrays["rarities"])
    shape = len(arrays["labels"]), len(terms.words)
    tfidf = csr_array((arrays["data"], arrays["indices"], arrays["indptr"]), shape=shape)
    tfidf.check_format()
    space = Space(arrays["vectors"], terms, tfidf)
    embedding, centres, labels = (arrays[name] for name in ("embedding", "centres", "labels"))
    sets = checkpoints.unpack_sets(state["sets"])
    return (
        Blend(space, sets, embedding, centres, labels, state["graph_weight"]),
        state["distance"],
        plain,
    )


def read(path: Path, kind: str, version: int) -> dict[str, Any]:
    """The state of a clustering model of that kind, in today's version."""
    state = migrations.clustering_model(checkpoints.load(path))
    if state.get("kind") != kind:
        raise UserError(f"{path} is a model of mrd's, but no {kind}.")
    if state["version"] != version:
        raise UserError(
            f"{path} has version {state['version']}, and this release reads {version}. Upgrade mrd."
        )
    return state


def _is_ours(path: Path) -> bool:
    """An encoder's weights and a run's network have the same name."""
    try:
        return checkpoints.load(path).get("kind") == KIND
    except UserError:
        return False
