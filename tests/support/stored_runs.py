"""Records made by hand, and records made to look like those of an earlier release."""

import hashlib
import json

from mrd.store import identity
from mrd.store.records import Record


def made_up(folder, task, config, metrics, **provenance):
    provenance = {"data": {}, "materials": [], "revisions": {}, "code": {}} | provenance
    return restated(Record(folder, task, config, {}, metrics, 1.0, provenance))


def restated(record):
    """With the identity of its config, which a test may have changed."""
    return record._replace(identity=identity.canonical(record.config, identity.from_listing))


def as_format_1(record, version, **fields):
    """Rewrites the record of a run that has just finished, and returns its file."""
    path = record["folder"] / "result.json"
    stored = json.loads(path.read_text())
    del stored["task"], stored["identity"], stored["provenance"]["code"]
    revisions = stored["provenance"]["revisions"].items()
    stored["provenance"]["revisions"] = {f"mrd.{k}": n for k, n in revisions if n}
    stored["provenance"]["version"] = version
    if version == "0.1.0":
        del stored["provenance"]["revisions"], stored["provenance"]["places"]
    path.write_text(json.dumps(stored | {"format": 1} | fields))
    return path


def checksums(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path: hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}
