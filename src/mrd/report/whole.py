"""The whole report: the verdicts first, and then a chapter for each experiment."""

import math
from collections.abc import Mapping, Sequence

from mrd import plots
from mrd.plots import ForestRow, Marks
from mrd.report import claims, origins, verdicts
from mrd.report.catalogue import EXPERIMENTS
from mrd.report.claims import Effect
from mrd.report.render.document import Chapter, Report, Section
from mrd.report.verdicts import HOLDING, Line, Verdict

COLOURS = dict.fromkeys(claims.UNDECIDED, "#5f6368") | dict.fromkeys(HOLDING, "#116329")


def assemble(judged: Sequence[Verdict], built: Mapping[str, Sequence[Section]]) -> Report:
    """`built` has each experiment's tables. One that has none gets no chapter."""
    rows, table = forest_rows(judged), verdicts.table(judged)
    if absent := [name for name in EXPERIMENTS if not built.get(name)]:
        table = table.with_notes(f"No finished runs, so no table: {', '.join(absent)}.")
    chapters = [_chapter(name, sections, judged) for name, sections in built.items() if sections]
    claims = Section("claims", table._replace(figures={"": plots.forest(rows)}))
    return Report(verdicts.summary(judged), rows, claims, chapters)


def grounds(name: str, judged: Sequence[Verdict]) -> list[Section]:
    """The comparisons and the changes behind one experiment's verdicts."""
    own = [verdict for verdict in judged if verdict.experiment == name]
    tables = {"comparisons": verdicts.comparisons(own), "changes": verdicts.changes(own)}
    return [Section(f"{name}-{key}", table, True) for key, table in tables.items() if table.rows]


def _chapter(name: str, sections: Sequence[Section], judged: Sequence[Verdict]) -> Chapter:
    tested = name.removesuffix(verdicts.READINGS)
    paper = next((verdict.claim.paper for verdict in judged if verdict.experiment == tested), None)
    source = f"From the {paper} paper." if paper else "Our own, beyond the papers."
    in_order = sorted([*sections, *grounds(name, judged)], key=lambda section: section.is_detail)
    return Chapter(name, EXPERIMENTS[name].title, source, in_order)


COLOURS |= {claims.SOME_READINGS: "#6639ba", claims.SMALLER: "#9a5b00", claims.NO_LEAD: "#a40e26"}
COLOURS |= {claims.NOT_REPRODUCED: "#a40e26", claims.INCONCLUSIVE: "#0b5394"}
# The axis, in units of the paper's effect. A row whose interval would pass an end is shrunk.
LEFT, RIGHT = -1.5, 2.5


def forest_rows(verdicts: Sequence[Verdict]) -> list[ForestRow]:
    """A claim that depends on its reading has two rows: one where it holds, and one where not."""
    drawn = []
    for verdict in verdicts:
        if verdict.best.judgement.verdict == claims.SOME_READINGS:
            contrary, *others = verdict.others
            drawn.append(_row(verdict, verdict.claim.text, verdict.best, []))
            drawn.append(_row(verdict, "… but under another reading", contrary, others))
        else:
            drawn.append(_row(verdict, verdict.claim.text, verdict.best, verdict.others))
    return drawn


def _row(verdict: Verdict, text: str, line: Line, others: Sequence[Line]) -> ForestRow:
    judgement, effect = line.judgement, line.judgement.deciding()
    return ForestRow(
        group=f"The {verdict.claim.paper} paper",
        claim=text,
        link=verdict.experiment,
        verdict=judgement.verdict,
        colour=COLOURS[judgement.verdict],
        budget=f"budget={judgement.budget}" if judgement.budget else "",
        basis="; ".join(filter(None, [line.basis, judgement.remark])),
        comparison=origins.marked(effect.label, line.reading) if effect else "",
        numbers=_numbers(effect) if effect else "",
        marks=_marks(effect) if effect else None,
        beneath=[*map(_in_brief, others)],
    )


def _numbers(effect: Effect) -> str:
    has_our_bar = effect.paper is None and effect.bar
    stated = f"Our bar: {effect.bar_text()}" if has_our_bar else f"Paper: {effect.paper_text()}"
    return f"Ours: {effect.ours_text()}. {stated}."


def _in_brief(line: Line) -> str:
    effect = line.judgement.deciding()
    return f"{line.basis}: {line.judgement.verdict}" + (f", {effect.ours_text()}" if effect else "")


def _marks(effect: Effect) -> Marks:
    low, mean, high = effect.interval
    if not math.isfinite(high):
        low = high = mean
    yardstick = effect.bar if effect.paper is None else effect.paper
    unit = max(abs(yardstick), low / (0.95 * LEFT), high / (0.95 * RIGHT)) or 1

    def place(value: float) -> float:
        return (value / unit - LEFT) / (RIGHT - LEFT)

    return Marks(
        zero=place(0),
        low=place(low),
        mean=place(mean),
        high=place(high),
        paper=None if effect.paper is None else place(effect.paper),
        bar=place(effect.bar) if effect.paper is None and effect.bar else None,
    )
