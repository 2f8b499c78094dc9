import shutil

import numpy as np
import pytest
import tiny_encoders
import torch
from pytest import approx
from sklearn.preprocessing import normalize

from mrd.datasets import planted
from mrd.text import sentence_models, sentences, words
from mrd.text.sentences import SentenceEncoder


@pytest.fixture
def encoder(tiny_encoder):
    return SentenceEncoder(tiny_encoder)


def test_vectors_are_the_librarys_own(encoder):
    texts = planted.corpus().texts
    expected = encoder.model.encode(texts, normalize_embeddings=True)
    assert encoder.encode(texts, 24, sets=False).vectors == approx(expected, abs=1e-5)


@pytest.mark.parametrize("prompt", ["", "query: "])
@pytest.mark.parametrize("side", ["right", "left"])
def test_a_words_vector_is_the_mean_of_its_pieces_and_occurrences(encoder, prompt, side):
    encoder.model.prompts["query"], encoder.model.default_prompt_name = prompt, "query"
    encoder.model.tokenizer.padding_side = side
    texts = ["The zqaa zqqqzz. Zqab zqaa", "zqab " * 20]
    tokens = encoder.model.encode(texts, output_value="token_embeddings")[0].numpy()
    _, _, first, *pieces, _, other, second, _ = np.delete(tokens, [1, 2] * bool(prompt), 0)
    found = encoder.encode(texts, 3, sets=True)
    assert found.bags[0] == {"zqaa": 2, "zqqqzz": 1, "zqab": 1}
    expected = np.array([(first + second) / 2, np.mean(pieces, 0), other])
    assert found.sets[0].points == approx(expected, abs=1e-5)
    assert encoder.encode(texts, 2, sets=True).sets[0].points == approx(expected[:2], abs=1e-5)


@pytest.mark.parametrize("length", [30, 31, 57, 500])
@pytest.mark.parametrize("unit", ["zqaa ", "zqqqzz zqab ", "足球", "."])
def test_a_long_document_is_read_whole(encoder, length, unit):
    text = unit * length + " zqba"
    parts = sentences.split_into_passages(encoder.model, text)
    read = [encoder.model.tokenizer.tokenize(part.text) for part in parts]
    assert max(map(len, read)) <= tiny_encoders.WINDOW - 2
    assert [token for one in read for token in one] == encoder.model.tokenizer.tokenize(text)
    vectors = encoder.model.encode([part.text for part in parts])
    found = encoder.encode([text], 24, sets=True)
    assert found.vectors == approx(normalize([[*map(len, read)] @ vectors]), abs=1e-5)
    assert found.bags[0]["zqba"] == 1 and len(found.sets[0].points) == len(found.bags[0])


def test_blank_wordless_and_broken_texts(encoder):
    found = encoder.encode([" \n", "the . 12", "zqaa \ud800"], 24, sets=True)
    assert (found.readable(), [len(one.points) for one in found.sets]) == ([1, 2], [0, 1, 1])


def test_the_cache_knows_the_texts_and_the_weights(tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(sentences, "DOCUMENTS_IN_AN_ENTRY", 30)
    texts = planted.corpus().texts
    first = SentenceEncoder(tiny_encoder, cache=tmp_path).encode(texts[:60], 5, sets=True)
    again, read = SentenceEncoder(tiny_encoder, cache=tmp_path), []
    again.model.register_forward_hook(lambda _, __, out: read.extend(out["input_ids"]))
    second = again.encode(texts, 5, sets=True)
    assert len(read) == 15 + 1  # and a probe of what the model gives
    assert np.array_equal(second.vectors[:60], first.vectors) and second.bags[:60] == first.bags
    assert np.array_equal(second.sets[59].points, first.sets[59].points)
    other = SentenceEncoder(tiny_encoders.write_transformer(tmp_path, seed=1), cache=tmp_path)
    assert other.encode(texts[:60], 5, sets=True).vectors != approx(first.vectors, abs=0.01)


def test_progress(tiny_encoder, capsys):
    SentenceEncoder(tiny_encoder, progress=True).encode(planted.corpus().texts, 5, sets=False)
    assert "75/75" in capsys.readouterr().err


def test_a_language_that_the_model_lacks(encoder, recwarn):
    encoder.encode(planted.corpus().texts * 2, 5, sets=False)
    assert not recwarn
    with pytest.warns(UserWarning, match="100% of the tokens are unknown.*multilingual"):
        encoder.encode(["привет мир " * 100], 5, sets=False)
    with pytest.warns(UserWarning, match="3.0 tokens for a word"):
        encoder.encode(["zqqqzz " * 100], 5, sets=False)


def test_what_is_no_safe_model(tiny_encoder, tmp_path):
    with pytest.raises(ValueError, match="not a folder"):
        SentenceEncoder(tmp_path / "absent")
    with pytest.raises(ValueError, match="does not load"):
        SentenceEncoder(tmp_path)
    copy = shutil.copytree(tiny_encoder, tmp_path / "copy")
    torch.save({}, copy / "pytorch_model.bin")
    SentenceEncoder(copy)
    (copy / "model.safetensors").unlink()
    with pytest.raises(ValueError, match="is a pickle"):
        SentenceEncoder(copy)


@pytest.mark.parametrize(
    ("text", "cuts", "expected"),
    [
        ("The Bürger's ＦＵＮＤ, x 42", None, "bürger fund"),
        ("हिन्दी भाषा", None, "हिन्दी भाषा"),
        ("足球赛，NBA球员", None, "足球 球赛 nba 球员"),
        ("足球比赛的他们", {2, 4, 5}, "足球 比赛 他们"),
    ],
)
def test_words(text, cuts, expected):
    assert [word for word, _, _ in words.find(text, cuts)] == expected.split()


def test_no_pickle_is_fetched_from_the_hub_or_opened(tiny_encoder, tmp_path, monkeypatch):
    def download(repository, revision, ignore_patterns):
        skipped = shutil.ignore_patterns(*ignore_patterns)
        return shutil.copytree(tmp_path / revision, tmp_path / "cache" / revision, ignore=skipped)

    monkeypatch.setattr(sentence_models, "snapshot_download", download)
    for revision in ("old", "new"):
        torch.save({}, shutil.copytree(tiny_encoder, tmp_path / revision) / "pytorch_model.bin")
    (tmp_path / "old/model.safetensors").unlink()
    assert SentenceEncoder("some/model", revision="new").name == "some/model"
    with pytest.raises(ValueError, match="has no safetensors"):
        SentenceEncoder("some/model", revision="old")
    assert not [*tmp_path.glob("cache/*/*.bin")]
