"""A generated corpus with planted topics, and vectors for its words."""

from itertools import product
from pathlib import Path
from string import ascii_lowercase

import numpy as np
from gensim.models import KeyedVectors

from mrd.datasets.vectors import Vectors
from mrd.readers.corpus import Corpus

TOPICS, WORDS_PER_TOPIC, DOCUMENTS_PER_TOPIC, DIMENSION = 3, 60, 25, 20

_SPELLINGS = ["zq" + "".join(letters) for letters in product(ascii_lowercase, repeat=2)]
WORDS = np.array(_SPELLINGS[: TOPICS * WORDS_PER_TOPIC]).reshape(TOPICS, -1)


def vectors(*unused: Path) -> Vectors:
    random = np.random.default_rng(0)
    centres = random.normal(size=(TOPICS, 1, DIMENSION))
    points = centres + random.normal(size=(*WORDS.shape, DIMENSION))
    table = KeyedVectors(DIMENSION)
    table.add_vectors(WORDS.ravel().tolist(), points.reshape(-1, DIMENSION))
    return Vectors(table, "generated")


def corpus(*unused: Path) -> Corpus:
    """A document draws about three words in four from its own topic."""
    random = np.random.default_rng(1)
    topics = np.repeat(range(TOPICS), DOCUMENTS_PER_TOPIC)
    texts = [
        " ".join(
            [*random.choice(WORDS[topic], random.integers(7, 14)), *random.choice(WORDS.ravel(), 3)]
        )
        for topic in topics
    ]
    return Corpus(texts, [f"topic {topic}" for topic in topics], materials=("generated documents",))
