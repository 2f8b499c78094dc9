"""The whole report: the verdicts first, and then a chapter for each experiment."""

from collections.abc import Mapping, Sequence

from mrd import plots
from mrd.report import forest, verdicts
from mrd.report.experiments.catalogue import EXPERIMENTS
from mrd.report.render.document import Chapter, Report, Section
from mrd.report.verdicts import Verdict


def assemble(judged: Sequence[Verdict], built: Mapping[str, Sequence[Section]]) -> Report:
    """`built` has each experiment's tables. One that has none gets no chapter."""
    rows, table = forest.rows(judged), verdicts.table(judged)
    if absent := [name for name in EXPERIMENTS if not built.get(name)]:
        table = table.with_notes(f"No finished runs, so no table: {', '.join(absent)}.")
    chapters = [_chapter(name, sections, judged) for name, sections in built.items() if sections]
    claims = Section("claims", table._replace(figures={"": plots.forest(rows)}))
    return Report(verdicts.summary(judged), rows, claims, chapters)


def grounds(name: str, judged: Sequence[Verdict]) -> list[Section]:
    """The comparisons and the changes behind one experiment's verdicts."""
    own = [one for one in judged if one.experiment == name]
    tables = {"comparisons": verdicts.comparisons(own), "changes": verdicts.changes(own)}
    return [Section(f"{name}-{key}", table, True) for key, table in tables.items() if table.rows]


def _chapter(name: str, sections: Sequence[Section], judged: Sequence[Verdict]) -> Chapter:
    tested = name.removesuffix(verdicts.READINGS)
    paper = next((one.claim.paper for one in judged if one.experiment == tested), None)
    source = f"From the {paper} paper." if paper else "Our own, beyond the papers."
    in_order = sorted([*sections, *grounds(name, judged)], key=lambda section: section.is_detail)
    return Chapter(name, EXPERIMENTS[name].title, source, in_order)
