"""Writes record-level PROV-JSON with menba and with the `prov` library, and prints the ratios."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import jobs
from jobs import measure, report

# 111,112 rows, of which the script keeps 100,000.
ROWS = 111_112
BENCH = Path(__file__).resolve().parent

# The peer has the easy half of the job. It streams each element and relation, ready made, from a
# file, so it reads no record and hashes nothing.
PEER = """\
import json
from prov.model import ProvDocument

document = ProvDocument()
with open("statements.jsonl") as lines:
    for prefix, iri in json.loads(next(lines)).items():
        document.add_namespace(prefix, iri)
    for section, name, members in map(json.loads, lines):
        for member, value in members.items():
            if isinstance(value, dict):
                members[member] = document.valid_qualified_name(value["$"])
        if section in ("entity", "activity", "agent"):
            getattr(document, section)(name, other_attributes=members)
        else:
            ends = [members.pop(end) for end in list(members) if end.startswith("prov:")]
            getattr(document, section)(*ends, **({"other_attributes": members} if members else {}))
document.serialize("prov.json", format="json")
"""


def list_statements(folder: Path) -> None:
    document = json.loads((folder / "menba.json").read_text())
    with open(folder / "statements.jsonl", "w") as lines:
        print(json.dumps(document.pop("prefix")), file=lines)
        for section, members in document.items():
            for name, attributes in members.items():
                print(json.dumps([section, name, attributes]), file=lines)


def content_of(path: Path) -> dict[str, set[str]]:
    """Each section's statements, without the names of relations or the types of values."""
    document = json.loads(path.read_text(), object_hook=lambda members: members.get("$", members))
    del document["prefix"]
    as_text = "{0[0]}={0[1]}".format
    return {
        section: {
            f"{'' if name.startswith('_:') else name}{sorted(map(as_text, attributes.items()))}"
            for name, attributes in members.items()
        }
        for section, members in document.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("menba", type=Path, help="a release build")
    parser.add_argument("--rows", type=int, default=ROWS)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    menba = arguments.menba.resolve()
    with tempfile.TemporaryDirectory(prefix="menba-bench-") as scratch:
        folder = Path(scratch, "work")
        jobs.lay_out_table(folder, arguments.rows)
        measure([menba, "run"], folder)
        measure([menba, "publish", "rows@1", "--out", "dist", "--approve"], folder)
        export = [str(menba), "export", "prov-json", "--bundle", "dist", "--out", "menba.json"]
        measure(export, folder)
        # A child's peak memory starts at its parent's size, so this process stays small.
        listing = "import export, pathlib; export.list_statements(pathlib.Path())"
        measure([sys.executable, "-c", listing], folder, {"PYTHONPATH": str(BENCH)})
        rounds = []
        for _ in range(arguments.rounds):
            (folder / "menba.json").unlink()
            rounds.append((measure(export, folder), measure([sys.executable, "-c", PEER], folder)))
        content = content_of(folder / "menba.json")
        if content != content_of(folder / "prov.json"):
            raise SystemExit("the two documents differ, so their costs do not compare")
    ours, theirs = (jobs.median(costs) for costs in zip(*rounds, strict=True))
    jobs.heading()
    seconds = f"{ours.seconds:.3f} s / {theirs.seconds:.3f} s"
    report("PROV-JSON: time / `prov`'s", ours.seconds / theirs.seconds, seconds)
    megabytes = f"{ours.megabytes:.0f} MB / {theirs.megabytes:.0f} MB"
    report("PROV-JSON: memory / `prov`'s", ours.megabytes / theirs.megabytes, megabytes)
    statements = sum(map(len, content.values()))
    print(f"\n{statements} statements; medians of {arguments.rounds} rounds; menba verifies first.")


if __name__ == "__main__":
    main()
