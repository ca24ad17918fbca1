"""Shows that `check` grows linearly with the number of private values that it searches for.

If `MENBA_BASELINE` names an earlier binary, each job is also timed against it.
"""

import os
import sys
import tempfile
from pathlib import Path

import jobs

DROPS_NOTE = jobs.SCRIPT.replace(
    "reader.fieldnames)", 'reader.fieldnames[:-1], extrasaction="ignore")'
)
# Digests in the output make `check` hash every private value, in each of its forms.
HASHES_NOTE = "import hashlib\n" + jobs.SCRIPT.replace(
    "writer.writerow(row)",
    'writer.writerow(row | {"note": hashlib.sha256(b"key" + row["note"].encode()).hexdigest()})',
)


def check(menba: Path, folder: Path, rows: int, script: str, private: bool = True) -> jobs.Cost:
    """Each row has a note of its own, which the script leaves out."""
    jobs.lay_out_table(folder, rows)
    (folder / "filter.py").write_text(script)
    declared = "{ key: id, private: [note] }" if private else "{ key: id }"
    (folder / "menba.yaml").write_text(jobs.PIPELINE.replace("{ key: id }", declared))
    jobs.measure([menba, "run"], folder)
    return jobs.measure([menba, "check", "rows"], folder)


def measure(menba: Path, rows: int, script: str, private: bool = True) -> jobs.Cost:
    with tempfile.TemporaryDirectory(prefix="menba-bench-") as scratch:
        return check(menba, Path(scratch, "project"), rows, script, private)


def compare(name: str, cost: jobs.Cost, peer: jobs.Cost) -> None:
    detail = f"{cost.seconds:.3f} s / {peer.seconds:.3f} s"
    jobs.report(name, cost.seconds / peer.seconds, detail)


def main() -> None:
    menba = Path(sys.argv[1]).resolve()
    baseline = os.environ.get("MENBA_BASELINE")
    jobs.heading()
    for name, script in [
        ("`check`, 1M private values", DROPS_NOTE),
        ("`check`, 1M private values and keyed hashes", HASHES_NOTE),
    ]:
        large = measure(menba, 1_000_000, script)
        compare(f"{name} / 100,000", large, measure(menba, 100_000, script))
        jobs.report(f"{name}, MB", large.megabytes)
        if baseline:
            compare(f"{name} / baseline", large, measure(Path(baseline), 1_000_000, script))
    if baseline:
        now, before = (measure(it, 1_000_000, DROPS_NOTE, False) for it in (menba, Path(baseline)))
        compare("`check`, no private field / baseline", now, before)


if __name__ == "__main__":
    main()
