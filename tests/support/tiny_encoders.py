"""Sentence encoders that need no download, whose word embeddings know the planted topics."""

import numpy as np
import torch

from mrd.datasets import planted

WINDOW = 32
GERMAN = ["fußball tor stürmer", "börse aktie zinsen", "wähler partei kanzler"]
CHINESE = ["足球比赛", "股票市场", "总统选举"]
FILLERS = ["und", "der", "the", "a", "的", "了", ".", ":", "query", "zq", "##qq", "##zz"]


def embeddings():
    table, random = planted.vectors().table, np.random.default_rng(0)
    found = {word: table[word] for word in table.index_to_key}
    for words, german, chinese in zip(planted.WORDS, GERMAN, CHINESE, strict=True):
        found |= zip([*german.split(), *chinese], table[words], strict=False)
    others = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *FILLERS]
    return {word: 0.3 * random.normal(size=planted.DIMENSION) for word in others} | found


def tokeniser():
    from transformers import BertTokenizer

    vocabulary = {word: index for index, word in enumerate(embeddings())}
    return BertTokenizer(vocabulary, strip_accents=False, model_max_length=WINDOW)


def write_transformer(folder, seed=0):
    from sentence_transformers import SentenceTransformer
    from transformers import BertConfig, BertModel

    table = torch.tensor(np.array([*embeddings().values()]))
    sizes = {"num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
    config = BertConfig(vocab_size=len(table), hidden_size=table.shape[1], **sizes)
    config.max_position_embeddings = WINDOW
    torch.manual_seed(seed)
    network = BertModel(config)
    network.embeddings.word_embeddings.weight.data.copy_(table.roll(seed, 1))
    network.save_pretrained(folder / "plain")
    tokeniser().save_pretrained(folder / "plain")
    SentenceTransformer(str(folder / "plain"), local_files_only=True).save(
        str(folder / "encoder"), create_model_card=False
    )
    return folder / "encoder"


def without_token_vectors():
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding

    table = np.array([*embeddings().values()], np.float32)
    return SentenceTransformer(modules=[StaticEmbedding(tokeniser(), table)])


def in_language(topics, fillers, separator):
    """Twelve documents on each topic."""
    random = np.random.default_rng(0)
    draws = ([*random.choice(words, 5), *random.choice(fillers, 3)] for words in topics * 12)
    return [separator.join(random.permutation(draw)) for draw in draws], [0, 1, 2] * 12
