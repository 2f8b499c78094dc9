"""Documents through a sentence-transformers model: a vector each, and a set of word vectors."""

import json
import math
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from sklearn.preprocessing import normalize
from sklearn.utils import gen_batches
from tqdm.auto import tqdm

from mrd._core.errors import UserError
from mrd._core.inputs import WeightedSet
from mrd.store import cache
from mrd.text import sentence_models, words
from mrd.text.encoding import Encoded, Encoder
from mrd.text.words import UNSPACED_RUN

# A passage that starts inside a word, or after a prompt, can take a few more tokens than it did.
SPARE_TOKENS = 2
FORMAT = 1  # Raise this when the cache's entries change their meaning.
DOCUMENTS_IN_AN_ENTRY = 256
BATCH = 16
# A model meets a language that it was not made for with unknown tokens, or by spelling words out.
MOST_UNKNOWN, MOST_TOKENS_A_WORD = 0.2, 1.8
# A model with this many tokens is multilingual, and spells out long words in any language.
MULTILINGUAL_VOCABULARY = 100_000
FEWEST_TOKENS_TO_JUDGE = 200


class Passage(NamedTuple):
    text: str
    words: list[tuple[str, int, int]]  # each with its range of positions among the model's tokens
    tokens: int
    unknown: int  # tokens that stand for anything that the model's vocabulary lacks


def split_into_passages(model: Any, text: str) -> list[Passage]:
    """Passages of about equal length, cut between words if it has any. A blank text has none."""
    text = text.encode(errors="replace").decode().strip()  # tokenisers refuse half a character
    if not text:
        return []
    if not sentence_models.has_offsets(model):
        return [Passage(text, words.find(text), len(text.split()), 0)]
    prompt = model.prompts.get(model.default_prompt_name) or ""
    frame = len(_tokenise(model, prompt).ids)
    whole = _tokenise(model, prompt + text)
    if len(whole.ids) <= (window := model.max_seq_length or math.inf):
        return [_passage(model, text, whole, len(prompt), frame)]
    starts = _starts(model, text, max(1, int(window) - frame - SPARE_TOKENS))
    parts = (text[start:end].strip() for start, end in pairwise([*starts, len(text)]))
    return [
        _passage(model, part, _tokenise(model, prompt + part), len(prompt), frame)
        for part in parts
        if part
    ]


def _tokenise(model: Any, text: str, special: bool = True) -> Any:
    return model.tokenizer(text, add_special_tokens=special, verbose=False).encodings[0]


def _starts(model: Any, text: str, room: int) -> list[int]:
    tokens = _tokenise(model, text, special=False)
    offsets, owners = tokens.offsets, tokens.word_ids
    firsts = [0]
    while (left := len(offsets) - firsts[-1]) > room:
        end = firsts[-1] + math.ceil(left / math.ceil(left / room))
        nearby = range(end, (firsts[-1] + end) // 2, -1)
        firsts.append(next((k for k in nearby if owners[k] != owners[k - 1]), end))
    return [0, *(offsets[first][0] for first in firsts[1:])]


def _passage(model: Any, text: str, tokens: Any, skip: int, frame: int) -> Passage:
    """`skip` is the prompt's length, and `frame` the tokens that an empty text would have."""
    ends: Sequence[int] = np.maximum.accumulate([end - skip for _, end in tokens.offsets]).tolist()
    spans = words.find(text, set(ends))
    firsts = np.searchsorted(ends, [start for _, start, _ in spans], side="right")
    lasts = np.searchsorted(ends, [end for _, _, end in spans], side="left")
    placed = [
        (word, int(first), int(last) + 1)
        for (word, _, _), first, last in zip(spans, firsts, lasts, strict=True)
        if last < len(ends)
    ]
    unknown = tokens.ids.count(model.tokenizer.unk_token_id)
    return Passage(text, placed, max(1, len(tokens.ids) - frame), unknown)


class SentenceEncoder(Encoder):
    """A document longer than the model's window is read in passages, whose vectors are averaged.

    A word's vector is the mean of its tokens' vectors, over all its occurrences.
    """

    def __init__(
        self,
        model: Any,
        device: str | None = None,
        cache: Path | None = None,
        progress: bool | None = None,
        prompt: str | None = None,
        revision: str | None = None,
    ) -> None:
        """`model` is a name, a folder or a `SentenceTransformer`, which then has no name."""
        is_loaded = isinstance(model, torch.nn.Module)
        self.folder = None if is_loaded else sentence_models.as_folder(str(model))
        self.name = "" if is_loaded else str(self.folder or model)
        self.model = model if is_loaded else sentence_models.load(str(model), device, revision)
        if prompt is not None:
            self.model = copy(self.model)  # It shares the weights, and spares a user's own model.
            self.model.prompts, self.model.default_prompt_name = {"given": prompt}, "given"
        self.cache, self.progress = cache, progress
        self.options = {"prompt": prompt, "revision": revision}

    def encode(self, texts: Sequence[str], words: int, sets: bool) -> Encoded:
        hidden = None if self.progress is None else not self.progress
        delay = 0 if self.progress else 1
        parts = []
        with tqdm(
            total=len(texts), desc="Encoding", unit="text", disable=hidden, delay=delay
        ) as bar:
            for members in gen_batches(len(texts), DOCUMENTS_IN_AN_ENTRY):
                parts.append(self._cached(texts[members], words, sets, bar))
                bar.update(members.stop - bar.n)
        self._warn(sum((Counter(part["counts"]) for part in parts), Counter()))
        vectors = np.concatenate([part["vectors"] for part in parts])
        points = [rows for part in parts if sets for rows in part["points"].split(part["sizes"])]
        even = [
            WeightedSet(rows.numpy(), np.ones(len(rows)) / max(1, len(rows))) for rows in points
        ]
        return Encoded(vectors, even, [bag for part in parts for bag in part["bags"]])

    @cached_property
    def _fingerprint(self) -> bytes:
        return sentence_models.fingerprint(self.model)

    def _cached(self, texts: Sequence[str], words: int, sets: bool, bar: tqdm) -> dict[str, Any]:
        make = partial(self._read, texts, words, sets, bar)
        if self.cache is None:
            return make()
        recipe = (FORMAT, sets and words), self._fingerprint, json.dumps([*texts])
        return cache.tensors(cache.place(self.cache, "encodings", *recipe), make)

    def _read(self, texts: Sequence[str], words: int, sets: bool, bar: tqdm) -> dict[str, Any]:
        blank = self._run(["a"])[0]
        if sets and not ("token_embeddings" in blank and sentence_models.has_offsets(self.model)):
            raise UserError(
                f"The encoder {self.name} has no token vectors, so it goes with no distance "
                "between sets."
            )
        documents = [split_into_passages(self.model, text) for text in texts]
        counted = (
            Counter(word for piece in parts for word, _, _ in piece.words) for parts in documents
        )
        bags = [dict(counts.most_common()) for counts in counted]
        vectors = np.zeros((len(texts), len(blank["sentence_embedding"])), np.float32)
        occurrences: list[dict[str, list[np.ndarray]]] = [
            {w: [] for w in [*bag][:words]} for bag in bags
        ]
        for owner, passage, output in self._outputs(documents, bar):
            vectors[owner] += passage.tokens * _array(output["sentence_embedding"])
            if sets:
                _collect(occurrences[owner], passage, output, wordless=not bags[owner])
        entry = {"vectors": torch.from_numpy(normalize(vectors)), "bags": bags}
        entry["counts"] = self._counts([piece for parts in documents for piece in parts])
        if sets:
            means = [
                [np.mean(seen, 0) for seen in by_word.values() if seen] for by_word in occurrences
            ]
            points = np.array([mean for of_text in means for mean in of_text], np.float32)
            points = points.reshape(-1, blank["token_embeddings"].shape[-1])
            entry |= {"points": torch.from_numpy(points), "sizes": [*map(len, means)]}
        return entry

    def _outputs(
        self, documents: list[list[Passage]], bar: tqdm
    ) -> Iterator[tuple[int, Passage, dict[str, Any]]]:
        """Yields each passage's document, the passage and its output, by length to save padding."""
        work = [(owner, piece) for owner, parts in enumerate(documents) for piece in parts]
        work.sort(key=lambda item: item[1].tokens)
        before = bar.n
        for start in range(0, len(work), BATCH):
            owners, batch = zip(*work[start : start + BATCH], strict=True)
            yield from zip(owners, batch, self._run([piece.text for piece in batch]), strict=True)
            bar.update(before + len(documents) * start // len(work) - bar.n)

    def _run(self, texts: list[str]) -> list[dict[str, Any]]:
        return self.model.encode(
            texts, output_value=None, batch_size=BATCH, show_progress_bar=False
        )

    def _counts(self, read: list[Passage]) -> dict[str, int]:
        window = self.model.max_seq_length or np.inf
        counts = {
            name: sum(getattr(passage, name) for passage in read) for name in ("tokens", "unknown")
        }
        counts["cut"] = sum(passage.tokens > window for passage in read)
        can_count = sentence_models.has_offsets(self.model)
        if can_count and len(self.model.tokenizer) < MULTILINGUAL_VOCABULARY:
            placed = (word for passage in read for word in passage.words)
            lengths = [last - first for word, first, last in placed if not UNSPACED_RUN.match(word)]
            counts |= {"words": len(lengths), "word_tokens": sum(lengths)}
        return counts

    def _warn(self, counts: Counter[str]) -> None:
        if counts["cut"]:
            warnings.warn(
                f"{counts['cut']} documents are longer than the encoder's window of "
                f"{self.model.max_seq_length} tokens. Its tokeniser cannot split them, so only "
                "their beginnings are read.",
                stacklevel=2,
            )
        unknown = counts["unknown"] / max(1, counts["tokens"])
        pieces = counts["word_tokens"] / max(1, counts["words"])
        signs = [f"{unknown:.0%} of the tokens are unknown to it"] if unknown > MOST_UNKNOWN else []
        if pieces > MOST_TOKENS_A_WORD:
            signs.append(f"it needs {pieces:.1f} tokens for a word")
        if signs and counts["tokens"] >= FEWEST_TOKENS_TO_JUDGE:
            warnings.warn(
                f"The encoder may not know this language: {signs[0]}. A multilingual one is "
                f"{sentence_models.MULTILINGUAL}.",
                stacklevel=2,
            )


def _collect(
    occurrences: dict[str, list[np.ndarray]],
    passage: Passage,
    output: dict[str, Any],
    wordless: bool,
) -> None:
    """Adds each occurrence of the words in `found`. A text without words counts as one word."""
    tokens = _array(output["token_embeddings"][output["attention_mask"].bool()])
    for word, first, last in [("", 0, len(tokens))] if wordless else passage.words:
        if (wordless or word in occurrences) and first < min(last, len(tokens)):
            occurrences.setdefault(word, []).append(tokens[first:last].mean(0))


def _array(tensor: torch.Tensor) -> np.ndarray:
    return tensor.float().cpu().numpy()
