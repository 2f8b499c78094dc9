import pytest

from mrd.text import typical, words


def typical_of(text):
    """The words that set two copies of a text apart from two others."""
    texts = [f"{text} said"] * 2 + ["other things said"] * 2
    return {*typical.words_by_cluster(texts, [*map(words.bag_of, texts)], [0, 0, 1, 1])[0]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("C++, C# or C?", "c++ c# c"),
        ("S3 and EC2 in 2024; H1N1's 3D", "s3 ec2 h1n1 3d"),
        ("Node.js, ASP.NET and .NET", "node.js asp.net .net"),
        ("I don't think it's a fire, or the bill", "think fire bill"),
        ("salt &amp; pepper<br>oil<br/><a href='x.html'>herbs</a>", "salt pepper oil herbs"),
        ("salt &amp;amp; pepper&lt;br&gt;oil&nbsp;herbs", "salt pepper oil herbs"),
        ("<style>p {color: red}</style><!-- note -->tea", "tea"),
        ("tea https://x.org/a?b=c www.shop.de/cart shop.com/cart help@shop.io", "tea"),
        (r"[tea](docs/page.md) [b]milk[/b]\nsugar", "tea milk sugar"),
        ("if x < limit and y > floor", "limit floor"),
        ("Größe naïve 東京", "größe naïve 東京"),
    ],
)
def test_names_are_kept_and_markup_is_not(text, expected):
    assert typical_of(text) == {*expected.split()}


def test_words_rank_by_how_far_they_set_a_cluster_apart():
    texts = ["war ball rain", "war rain", "war", "ball rain", "rain", "rain"]
    assert typical.words_by_cluster(texts, [{}] * 6, [0, 0, 0, 1, 1, 1]) == {
        0: ["war"],
        1: ["rain"],
    }


def test_in_german_its_function_words_are_not_typical():
    texts = ["das war ein Tor", "und das Tor war da", "und die Wahl"]
    assert typical.words_by_cluster(texts, [{}] * 3, [0, 0, 1])[0] == ["tor"]
