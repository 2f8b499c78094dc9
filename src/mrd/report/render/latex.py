"""A table as LaTeX that compiles in any document, whatever text its cells hold.

A document's fonts and encoding are not ours to choose. So we write only commands that LaTeX has
without a package, where the libraries for this job also write those of amssymb and of T1 fonts.
"""

import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby, pairwise
from string import Template

from mrd.report.render.table import Heading, Score, Table, is_quoted, one_line


def _commands(characters: str, names: str, form: str) -> dict[str, str]:
    return {key: form % name for key, name in zip(characters, names.split(), strict=True)}


_COMMANDS = (
    {character: "\\" + character for character in "&%$#_{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}", "`": "{`}", '"': "''", "–": "--", "—": "---", "−": "$-$"}
    | _commands("\\~^<>|", "backslash asciitilde asciicircum less greater bar", r"\text%s{}")
    | _commands("ßøØæÆœŒłŁı†‡…", "ss o O ae AE oe OE l L i dag ddag ldots", r"\%s{}")
    | _commands("‘’“”", "left right dblleft dblright", r"\textquote%s{}")
    | dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))
    | _commands(
        "αβγδεϵζηθϑικλμµνξπρσςτυφϕχψωΓΔΘΛΞΠΣΥΦΨΩ±×÷·≤≥≠≈∼≡∝∞→←↑↓↔⇒‖∇∂∈⊂∪∩⊗⊕∘√∑∏∫ℓ",
        "alpha beta gamma delta varepsilon epsilon zeta eta theta vartheta iota kappa lambda mu mu "
        "nu xi pi rho sigma varsigma tau upsilon varphi phi chi psi omega Gamma Delta Theta Lambda "
        "Xi Pi Sigma Upsilon Phi Psi Omega pm times div cdot le ge ne approx sim equiv propto "
        "infty to gets uparrow downarrow leftrightarrow Rightarrow Vert nabla partial in subset "
        "cup cap otimes oplus circ surd sum prod int ell",
        r"$\%s$",
    )
    | _commands("⁰¹²³⁴⁵⁶⁷⁸⁹°", r"0 1 2 3 4 5 6 7 8 9 \circ", "$^{%s}$")
    | _commands("₀₁₂₃₄₅₆₇₈₉", "0 1 2 3 4 5 6 7 8 9", "$_{%s}$")
)
_MARKS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0326\u0327"
_ACCENTS = _commands(_MARKS, "` ' ^ ~ = u . \" r H v d textcommabelow c", "\\%s")
# Any other character is printed if the engine and its font have it, and else named by its code.
_FALLBACK = (
    r"\providecommand{\mrdchar}[2]{\ifnum\ifdefined\Umathcode\iffontchar\font"
    r'"#1 1\else0\fi\else0\fi=1 #2\else[U+#1]\fi}' + "\n"
)
_OF_NUMBERS = Template(r"""% Needs the packages booktabs and graphicx.
\begin{table}[!htbp]
\centering $caption\smallskip
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{\footnotesize\tabcolsep=4pt
\begin{tabular}{$columns}
$body
\end{tabular}}
\par\smallskip\scriptsize\raggedright
$notes
\end{table}
""")
# Sentences may fill several pages.
_OF_SENTENCES = Template(r"""% Needs the packages array, booktabs and longtable.
{\scriptsize\begin{longtable}{$columns}
$caption \\
$body
\end{longtable}
$notes}
""")
_PARAGRAPH = r">{\raggedright\arraybackslash}p{\dimexpr%.3f\linewidth-2\tabcolsep}"


def _letter(letter: str) -> str:
    """A character, with any accents that follow it."""
    if letter in _COMMANDS or letter.isascii():
        return _COMMANDS.get(letter, letter)
    parts = unicodedata.normalize("NFD", letter)
    if parts[-1] in _ACCENTS and parts[1:] and (parts[0].isascii() or parts[0] in _COMMANDS):
        return f"{_ACCENTS[parts[-1]]}{{{_letter(parts[:-1])}}}"
    return "".join(
        _letter(part) if part.isascii() else rf"\mrdchar{{{ord(part):04X}}}{{{part}}}"
        for part in letter
    )


def text(content: str) -> str:
    letters = re.findall(".[\u0300-\u036f]*", unicodedata.normalize("NFC", one_line(content)))
    # Two hyphens would join into a dash.
    return "".join(_letter(a) + "{}" * (a == b == "-") for a, b in pairwise([*letters, ""]))


def _cell(table: Table, row: Sequence[str], place: int) -> str:
    if not isinstance(cell := row[place], Score):
        return text(cell)
    mean, _, spread = cell.replace("-", "−").partition(" ")
    mean = rf"\textbf{{{text(mean)}}}" if table.is_best(row, place) else text(mean)
    if " to " in spread:  # An interval is long, so it stands beneath its mean.
        lines = rf"{mean}\\\scriptsize {text(spread)}"
        mean = rf"\begin{{tabular}}[t]{{@{{}}c@{{}}}}{lines}\end{{tabular}}"
    elif spread:
        mean += rf"\,{{\scriptsize {text(spread.replace('± ', '±'))}}}"
    return rf"\textit{{{mean}}}" if is_quoted(cell) else mean


def _header(header: Sequence[str]) -> list[str]:
    spans, rules, start = [], "", 1
    for group, members in groupby(getattr(heading, "group", "") for heading in header):
        count = len([*members])
        spans.append(rf"\multicolumn{{{count}}}{{c}}{{{text(group)}}}")
        rules += rf"\cmidrule(lr){{{start}-{start + count - 1}}}" if group else ""
        start += count
    names = (text(heading.name if isinstance(heading, Heading) else heading) for heading in header)
    return [*([" & ".join(spans) + r" \\", rules] if rules else []), " & ".join(names) + r" \\"]


def latex(table: Table, name: str = "table") -> str:
    """Notes that a footnote stands for are kept as comments."""
    body = [r"\toprule", *_header(table.header), r"\midrule"]
    has_groups = not all(row[0] for row in table.rows)
    for number, row in enumerate(table.rows):
        body += [r"\addlinespace[2pt]"] * bool(number and row[0] and has_groups)
        body.append(" & ".join(_cell(table, row, k) for k in range(len(row))) + r" \\")
    body.append(r"\bottomrule")
    if table.widths:
        shares = (width / sum(table.widths) for width in table.widths)
        frame, columns = _OF_SENTENCES, [_PARAGRAPH % share for share in shares]
    else:
        parts = zip(table.header, *table.rows, strict=True)
        frame, columns = _OF_NUMBERS, ["c" if Score in map(type, part) else "l" for part in parts]
    printed = [table.footnote] if table.footnote else table.notes
    label = re.sub("[^A-Za-z0-9]+", "-", name)
    content = frame.substitute(
        caption=rf"\caption{{{text(table.title)}}}\label{{tab:{label}}}",
        columns="".join(columns),
        body="\n".join(body),
        notes="\n".join(text(note) + r"\par" for note in printed),
    )
    comments = [f"% {one_line(note)}\n" for note in table.notes if table.footnote]
    return "".join([*comments, _FALLBACK * (r"\mrdchar{" in content), content])
