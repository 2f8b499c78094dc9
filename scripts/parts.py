"""Lists the defaults, the revision and the rules of each of our parts in src/mrd/store/parts.json.

The runner and the report read that list, and a test compares it with the code. A default is left
out of a run's identity, so changing one would give a name that exists to a run with other settings.
This script therefore refuses a changed default unless the part's revision has been raised.
"""

import json
import re
import sys
from pathlib import Path

import mrd
from mrd.store import identity

CONFIGS = Path(__file__).parents[1] / "conf"


def targets():
    """Whatever a config of ours names, and the distances and kernels that a user's may name."""
    texts = (path.read_text(encoding="utf-8") for path in CONFIGS.rglob("*.yaml"))
    named = {target for text in texts for target in re.findall(r"_target_: (mrd[\w.]+\w)\s", text)}
    exported = {name: getattr(mrd, name) for name in mrd.__all__}
    named = {target for target in named if not target.startswith("mrd.runner.")}
    return named | {
        f"mrd.{name}"
        for name, code in exported.items()
        if isinstance(code, type) and issubclass(code, mrd.Distance | mrd.Kernel)
    }


def listing():
    parts = {}
    for target in sorted(targets()):
        if (name := identity.name_of(target)) in parts:
            sys.exit(
                f"Two parts are called {name}, and a run's identity could not tell them apart."
            )
        parts[name] = identity.from_code(target)._asdict()
        if not parts[name]["option_revisions"]:
            del parts[name]["option_revisions"]
    return dict(sorted(parts.items()))


def changed_defaults(before, now):
    """Those that neither a raised revision nor `identity.FIRST_DEFAULTS` accounts for."""
    return [
        f"{name}.{option}"
        for name in before.keys() & now.keys()
        if now[name]["revision"] == before[name]["revision"]
        for option, default in before[name]["defaults"].items()
        if now[name]["defaults"].get(option, default) != default
        and option not in identity.FIRST_DEFAULTS.get(name, {})
    ]


if __name__ == "__main__":
    parts = listing()
    if changed := changed_defaults(json.loads(identity.PARTS_FILE.read_bytes()), parts):
        sys.exit(f"The default of {', '.join(changed)} has changed. Raise that part's revision.")
    lines = (f"  {json.dumps(name)}: {json.dumps(part)}" for name, part in parts.items())
    identity.PARTS_FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
