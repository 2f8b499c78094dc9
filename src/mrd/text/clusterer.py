"""`TextClusterer`."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.preprocessing import normalize
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted

from mrd._core.errors import UserError
from mrd._core.inputs import off_torch
from mrd._core.options import Count, RandomState, check_fields, expanded
from mrd.clustering import ddsc
from mrd.distances.base import Distance
from mrd.pairs import for_graphs
from mrd.pairs.neighbours import Neighbours
from mrd.store import checkpoints
from mrd.text import blend, boilerplate, encoding, model_file, sentence_models, typical, words
from mrd.text.encoding import Encoded, Encoder
from mrd.text.sentences import SentenceEncoder

NO_CLUSTER = -1
TYPICAL_DOCUMENTS = 5
# The least cosine between a text's vectors from one encoder on two machines.
SAME_ENCODER = 0.999

Place = str | os.PathLike[str]


@dataclass(eq=False, repr=False)
class TextClusterer(ClusterMixin, BaseEstimator):
    """Clusters a list of strings, describes the clusters, and assigns new strings to them.

    A sentence encoder gives each document a unit vector. Each document is linked to its τ nearest
    by that vector and by TF-IDF together. Spherical k-means, started from Ward's clusters, then
    runs on the vectors beside the graph's diffusion embedding. Copies of a document count as one,
    and sentences that many documents repeat, such as a footer, are left out.

    Args:
        n_clusters: None chooses from 2 to 100, by two scores of the clusters together.
        encoder: a sentence-transformers model: its name, its folder, or the model itself. The
            default is English, and is downloaded once (90 MB). For other languages try
            "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2".
        prompt: what the encoder wants before each text, such as "query: " for the e5 models.
        revision: the encoder's branch, tag or commit on the Hugging Face Hub.
        keep_repeated: keep the sentences that many documents repeat, as where they are the topics.
        distance: adds a second graph, from this distance between the documents' sets of word
            vectors. It takes quadratic time, and adds little.
        words: the most frequent words of a document, which make up that set.
        pairs: how that distance finds neighbours, as in `DDSC`.
        tau: the neighbours of each document.
        cache: a folder in which encodings and distances are kept for later fits.
        device: for the encoder. None takes a GPU if there is one.
        progress: whether to show a bar. By default one appears on a terminal, after a second.
        random_state: seeds the sample that stands for over 4,000 documents in Ward's method and
            in the choice of the number.

    Attributes:
        labels_: (N,) cluster numbers; −1 for a blank document.
        n_clusters_: the number given or chosen.
        typical_words_: for each cluster, up to ten words that set it apart, in lower case.
        typical_documents_: for each cluster, the five documents nearest to its centre.
        typical_indices_: those documents' positions in the fitted list.
        boilerplate_: the sentences that were left out, with the number of documents of each.
        embedding_: the N rows that k-means clustered; 0 for a blank document.
    """

    n_clusters: Count | None = None
    encoder: Any = sentence_models.DEFAULT
    _: KW_ONLY
    prompt: str | None = None
    revision: str | None = None
    keep_repeated: bool = False
    distance: Distance | None = None
    words: Count = 24
    pairs: ddsc.Pairs = "all"
    tau: Count = 10
    cache: Place | None = None
    device: str | None = None
    progress: bool | None = None
    random_state: RandomState = None

    def fit(self, X: Iterable[str], y: object = None, *, embeddings: Any = None) -> Self:
        """y is ignored.

        Args:
            X: the documents.
            embeddings: your own vector for each, of shape (documents, dim). Only their directions
                count. No encoder is then loaded, and `predict` needs embeddings too.
        """
        self._check_settings()
        given = _as_texts(X)
        self.boilerplate_ = {} if self.keep_repeated else boilerplate.find(given)
        texts = self._own_parts(given)
        if embeddings is not None and self.distance is not None:
            raise ValueError(
                "a distance needs an encoder's word vectors, so it takes no embeddings"
            )
        vectors = None if embeddings is None else _as_vectors(embeddings, len(texts))
        keys = _keys(texts, vectors)
        firsts = [*{key: index for index, key in reversed([*enumerate(keys)])}.values()]
        firsts = sorted(index for index in firsts if texts[index].strip())
        self._check_size(len(firsts), len(texts))
        self._encoder = self._open() if vectors is None else None
        documents = self._encode(texts, vectors, firsts)
        readable = documents.readable()
        firsts = [firsts[place] for place in readable]
        self._check_size(len(firsts), len(texts))
        documents = documents.take(readable)

        distances = self._set_distances(documents)
        self._blend = blend.fit(documents, distances, self.n_clusters, self.tau, self.random_state)
        self.n_clusters_ = len(self._blend.centres)
        places = {keys[index]: place for place, index in enumerate(firsts)}
        self._keys, self._places = [*places], np.array([places.get(key, -1) for key in keys])
        self._spread()
        self._describe(documents, firsts, texts)
        self.typical_documents_ = [[given[k] for k in members] for members in self.typical_indices_]
        return self

    def predict(self, X: Iterable[str], *, embeddings: Any = None) -> np.ndarray:
        """Each document's cluster, which depends on that document alone; −1 for a blank one.

        A model that was fitted with `embeddings` needs them here, from the same source.
        """
        check_is_fitted(self, "labels_")
        texts = self._own_parts(_as_texts(X))
        if (embeddings is None) == (self._encoder is None):
            raise ValueError("pass embeddings to both fit and predict, or to neither")
        width = self._blend.space.vectors.shape[1]
        vectors = None if embeddings is None else _as_vectors(embeddings, len(texts), width)
        known = dict(zip(self._keys, self._blend.labels, strict=True))
        labels = np.array([known.get(key, NO_CLUSTER) for key in _keys(texts, vectors)], dtype=int)
        is_filled = np.array([bool(text.strip()) for text in texts], dtype=bool)
        if len(new := np.flatnonzero((labels == NO_CLUSTER) & is_filled)):
            documents = self._encode(texts, vectors, new.tolist())
            if readable := documents.readable():
                labels[new[readable]] = self._blend.assign(documents.take(readable), self.distance)
        return labels

    def save(self, folder: Place) -> None:
        """Writes model.safetensors. It names the encoder, and holds no copy of it."""
        check_is_fitted(self, "labels_")
        numbers = {name: getattr(self, name) for name in ("n_clusters", "words", "tau")}
        numbers["random_state"] = self.random_state
        settings = {name: int(n) for name, n in numbers.items() if isinstance(n, int | np.integer)}
        ours = self._encoder if isinstance(self._encoder, SentenceEncoder) else None
        name, options = (ours.name, ours.options) if ours else ("", {})
        plain = {
            "settings": settings
            | options
            | {"pairs": self.pairs, "keep_repeated": bool(self.keep_repeated)},
            "encoder": self._encoder and name,  # None stands for the user's own embeddings.
            "keys": self._keys,
            "places": self._places.tolist(),
        } | {name: getattr(self, name) for name in _DESCRIPTIONS}
        model_file.save(expanded(folder), self._blend, self.distance, plain)

    @classmethod
    def load(cls, folder: Place, **settings: Any) -> Self:
        """From `save`, or from the folder of a run of `task.method=blend`.

        Args:
            folder: where model.safetensors is.
            **settings: `cache`, `device` and `progress`; `encoder`, if its folder has moved or it
                had no name; and `distance`, if yours is no dataclass that can be imported.
        """
        fitted, distance, plain = model_file.load(expanded(folder))
        if "encoder" not in settings and plain["encoder"] == "":
            raise UserError(f"The encoder of {folder} had no name. Pass it: load(…, encoder=…).")
        if "distance" not in settings:
            settings["distance"] = checkpoints.unpack_distance(distance)
        named = {"encoder": plain["encoder"]} if plain["encoder"] else {}
        plain["settings"].pop("n_init", None)  # Up to 0.3.0 it chose how the fit started.
        model = cls(**plain["settings"] | named | settings)
        model._blend, model._keys, model._places = fitted, plain["keys"], np.array(plain["places"])
        model.n_clusters_ = len(fitted.centres)
        for name in _DESCRIPTIONS:
            setattr(model, name, plain.get(name, {}))  # Earlier models have no boilerplate.
        model._spread()
        model._encoder = None if plain["encoder"] is None else model._open()
        if model._encoder:
            model._require_the_same_encoder(model._encoder)
        return model

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _check_settings(self) -> None:
        check_fields(self)
        if not all(isinstance(text, str | None) for text in (self.prompt, self.revision)):
            raise TypeError("prompt and revision must be strings, or None")
        if not isinstance(self.distance, Distance | None):
            raise TypeError(f"distance must be one such as mrd.MRD(), not {self.distance!r}")

    def _check_size(self, distinct: int, given: int) -> None:
        if distinct < (least := max(2, self.n_clusters or 2)):
            raise ValueError(
                f"{distinct} of the {given} documents are distinct and can be read, which is too "
                f"few for {least} clusters"
            )

    def _cache_folder(self) -> Path | None:
        return None if self.cache is None else expanded(self.cache)

    def _open(self) -> Encoder:
        if isinstance(self.encoder, Encoder):
            return self.encoder
        return SentenceEncoder(
            self.encoder,
            self.device,
            self._cache_folder(),
            self.progress,
            self.prompt,
            self.revision,
        )

    def _own_parts(self, texts: list[str]) -> list[str]:
        return [boilerplate.without(self.boilerplate_, text) for text in texts]

    def _encode(self, texts: list[str], vectors: np.ndarray | None, members: list[int]) -> Encoded:
        chosen = [texts[member] for member in members]
        if vectors is not None:
            return Encoded(vectors[members], [], [*map(words.bag_of, chosen)])
        assert self._encoder is not None
        return self._encoder.encode(chosen, self.words, self.distance is not None)

    def _set_distances(self, documents: Encoded) -> np.ndarray | Neighbours | None:
        if self.distance is None:
            return None
        request = documents.sets, self.distance, self.pairs, self.tau
        return for_graphs.measure(*request, self._cache_folder())[0]

    def _spread(self) -> None:
        """Gives every document the label and the embedding of the distinct one that it copies."""
        kept, fitted = self._places >= 0, self._blend
        self.labels_ = np.where(kept, fitted.labels[self._places], NO_CLUSTER)
        self.embedding_ = fitted.rows()[self._places] * kept[:, None]

    def _describe(self, documents: Encoded, firsts: list[int], texts: list[str]) -> None:
        labels = self._blend.labels
        by_cluster = typical.words_by_cluster(
            [texts[k] for k in firsts], documents.bags, labels.tolist()
        )
        self.typical_words_ = [by_cluster.get(cluster, []) for cluster in range(self.n_clusters_)]
        self.typical_indices_ = []
        for cluster, centre in enumerate(self._blend.centres):
            indices = np.array(firsts)[labels == cluster]
            gaps = np.linalg.norm(self.embedding_[indices] - centre, axis=1)
            self.typical_indices_.append(indices[gaps.argsort()[:TYPICAL_DOCUMENTS]].tolist())

    def _require_the_same_encoder(self, encoder: Encoder) -> None:
        """Encodes a fitted document again. Unlike a checksum, that outlasts a new file format."""
        cluster = self._blend.labels[0]
        now = encoder.encode(
            self._own_parts(self.typical_documents_[cluster][:1]), self.words, False
        ).vectors
        then = self._blend.space.vectors[self._places[self.typical_indices_[cluster][0]]]
        if now.shape[1] != len(then) or normalize(now)[0] @ then < SAME_ENCODER:
            raise UserError(
                f"The encoder {encoder.name} is not the one that this model was fitted with."
            )


_DESCRIPTIONS = ("typical_words_", "typical_documents_", "typical_indices_", "boilerplate_")


def _as_texts(given: Any) -> list[str]:
    is_table = getattr(given, "ndim", 1) != 1 or isinstance(given, Mapping)
    if is_table or isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise TypeError(f"X must be a list or a column of strings, not {type(given).__name__}")
    texts = list(given)
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise TypeError(f'X[{index}] is {text!r:.40}, not a string. For a missing text pass ""')
    return [*map(str, texts)]  # NumPy has a class of its own for them


def _as_vectors(embeddings: Any, count: int, width: int | None = None) -> np.ndarray:
    vectors = check_array(off_torch(embeddings), dtype=np.float64, input_name="embeddings")
    if vectors.shape != (shape := (count, width or vectors.shape[1])):
        raise ValueError(
            f"embeddings must have shape {shape}, a row a document, not {vectors.shape}"
        )
    # Dividing by the largest entry first keeps the squares within range.
    largest = abs(vectors).max(1, keepdims=True)
    return normalize(vectors / np.where(largest > 0, largest, 1)).astype(np.float32)


def _keys(texts: list[str], vectors: np.ndarray | None) -> list[str]:
    """Keys that copies share. A user's embeddings may tell equal texts apart."""
    if vectors is None:
        return [*map(encoding.text_key, texts)]
    return [*map(encoding.embedded_key, texts, vectors)]
