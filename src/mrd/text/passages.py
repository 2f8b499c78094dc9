"""Cutting a document into passages that each fit a model's window."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from mrd.text import sentence_models, words

# A passage that starts inside a word, or after a prompt, can take a few more tokens than it did.
SPARE_TOKENS = 2


class Passage(NamedTuple):
    text: str
    words: list[tuple[str, int, int]]  # each with its range of positions among the model's tokens
    tokens: int
    unknown: int  # tokens that stand for anything that the model's vocabulary lacks


def split(model: Any, text: str) -> list[Passage]:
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
    found = words.find(text, set(ends))
    firsts = np.searchsorted(ends, [start for _, start, _ in found], side="right")
    lasts = np.searchsorted(ends, [end for _, _, end in found], side="left")
    placed = [
        (word, int(first), int(last) + 1)
        for (word, _, _), first, last in zip(found, firsts, lasts, strict=True)
        if last < len(ends)
    ]
    unknown = tokens.ids.count(model.tokenizer.unk_token_id)
    return Passage(text, placed, max(1, len(tokens.ids) - frame), unknown)
