"""The `mrd-compare` command: tests whether two samples differ, how much, and where."""

import argparse
import json
import sys
from dataclasses import fields
from pathlib import Path

from mrd._core import terminal
from mrd._core.errors import as_flag, options_spelt
from mrd._core.options import expanded
from mrd.commands.entry import CANNOT_TELL, DIFFERENT, TROUBLE


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="A sample is a table (CSV, TSV, JSON, Excel or Parquet), an array (.npy or .npz), a "
        "folder of images or of text files, or a .txt file with a document on each line.",
        argument_default=argparse.SUPPRESS,
    )
    add = parser.add_argument
    add("a", type=Path, metavar="A", help="the first sample")
    add("b", type=Path, metavar="B", help="the second, of the same kind")
    add("--out", type=Path, default=Path("comparison.html"), help="the page; default: %(default)s")
    add("--json", action="store_true", default=False, help="print every finding as JSON")
    failing = "exit with status 1 then, and with 3 if the test cannot tell"
    add("--fail-on-difference", action="store_true", default=False, help=failing)
    add("--level", type=float, default=0.05, help="of the verdict; default: %(default)s")
    add("--permutations", type=int, default=999, help="default: %(default)s")
    add("--seed", type=int, default=0, help="default: %(default)s")
    add("--independent", action="store_true", default=False, help="look for no dependent rows")
    add = parser.add_argument_group("tables").add_argument
    for name, meaning in {
        "columns": "compare only these, even if they look like ids or dates",
        "ignore": "leave these columns out",
        "categorical": "columns whose numbers are codes",
    }.items():
        add(f"--{name}", action="extend", nargs="+", metavar="NAME", help=meaning)
    add("--missing", action="extend", nargs="+", metavar="CELL", help="more words for no value")
    add("--group", metavar="NAME", help="a column, such as a patient, whose rows belong together")
    add("--text", metavar="NAME", help="compare the documents in this column")
    add("--decimal", metavar="MARK", help="point or comma, for cells such as 1,200")
    add("--dates", metavar="ORDER", help="day-first or month-first, for cells such as 01/02/2026")
    add("--separator", help="one character, tab, or none for a document on each line")
    add("--sheet", metavar="NAME", help="of both workbooks")
    add("--encoding", help="such as cp1252; for text files too")
    add("--no-header", dest="header", action="store_false", help="number the columns from 1")
    add("--quotes", action=argparse.BooleanOptionalAction, help='whether " encloses cells')
    add("--same-unit", action="store_true", help="keep the columns' relative sizes; for arrays too")
    add = parser.add_argument_group("images and text").add_argument
    add("--encoder", help="a timm model's name, or a sentence-transformers model's name or folder")
    add("--weights", help="for images, a .safetensors file in place of a download")
    add("--scale", nargs=2, type=float, metavar=("BLACK", "WHITE"), help="for over eight bits")
    add("--device", help="auto, cpu, cuda or cuda:1")
    return parser


def main() -> None:
    terminal.prepare(log_stream="stderr")  # Standard output may be JSON.
    arguments = (parser := _parser()).parse_args()
    out = expanded(arguments.out)
    if out.suffix.lower() not in (".html", ".htm") or out.is_dir():
        parser.error("--out must name an .html file")
    if not 0 < arguments.level < 1 or arguments.seed < 0:
        parser.error("--level must be between 0 and 1, and --seed a natural number")
    if arguments.level * (arguments.permutations + 1) < 1:
        parser.error("--permutations is too low to reach --level: it needs about 10 / level")

    from mrd.commands.compare import findings, page, reading
    from mrd.commands.compare.pair import Options
    from mrd.store.destinations import Destination, Inputs

    paths = [expanded(arguments.a), expanded(arguments.b)]
    destination = Destination(out, Inputs(paths))
    given = {
        option.name: vars(arguments)[option.name]
        for option in fields(Options)
        if option.name in arguments
    }
    settings = {
        name: getattr(arguments, name) for name in ("seed", "permutations", "level", "independent")
    }
    try:
        destination.check()
        with options_spelt(as_flag):
            pair = reading.read(paths, Options(**given))
            result = findings.compared(pair, **settings)
        print(json.dumps(findings.as_data(pair, result), indent=1) if arguments.json else result)
        destination.write(page.html(pair, result).encode())
    except (ValueError, OSError, MemoryError) as error:
        parser.exit(TROUBLE, terminal.plain(f"mrd-compare: {str(error) or 'out of memory'}\n"))
    terminal.show("Page:", out, stream=sys.stderr if arguments.json else sys.stdout)
    if arguments.fail_on_difference and result.verdict != "no difference":
        sys.exit(DIFFERENT if result.differs else CANNOT_TELL)
