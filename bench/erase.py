"""Shows that `erase` grows with the bytes that it rewrites, and not with the rest of the ledger."""

import subprocess
import sys
import tempfile
from pathlib import Path

import jobs


def erase(menba: Path, folder: Path, rows: int, unrelated: bool = False) -> jobs.Cost:
    """A tenth of the records of a published table are withdrawn, and then erased."""
    jobs.lay_out_table(folder, rows)
    if unrelated:
        with open(folder / "raw/other.txt", "w") as other:
            other.writelines(f"{number:0100}\n" for number in range(10 * rows))
        source = "  other: { files: { raw/other.txt: {} } }\nsteps:"
        (folder / "menba.yaml").write_text(jobs.PIPELINE.replace("steps:", source))
    keys = "".join(f"{jobs.key_of(number)}\n" for number in range(1, rows, 10))
    (folder / "keys.txt").write_text(keys)
    for command in (
        "run",
        "publish rows@1 --approve --out dist",
        "withdraw raw/rows.csv --keys keys.txt --reason asked",
        "run",
    ):
        jobs.measure([menba, *command.split()], folder)
    cost = jobs.measure([menba, "erase", "--yes"], folder)
    search = subprocess.run(["grep", "-rqF", jobs.key_of(1), ".menba"], cwd=folder)
    if search.returncode != 1:
        raise SystemExit("`erase` left a key")
    return cost


def main() -> None:
    menba = Path(sys.argv[1]).resolve()
    rows = int(sys.argv[2]) if len(sys.argv) > 2 else 1_000_000
    with tempfile.TemporaryDirectory(prefix="menba-bench-") as scratch:
        small = erase(menba, Path(scratch, "small"), rows // 10)
        beside = erase(menba, Path(scratch, "beside"), rows // 10, unrelated=True)
        large = erase(menba, Path(scratch, "large"), rows)
    jobs.heading()
    name = f"`erase`, {rows // 10:,} of {rows:,} records"
    detail = f"{large.seconds:.3f} s / {small.seconds:.3f} s"
    jobs.report(f"{name} / a tenth of both", large.seconds / small.seconds, detail)
    jobs.report(f"{name}, MB", large.megabytes)
    detail = f"{beside.seconds:.3f} s / {small.seconds:.3f} s"
    name = "`erase` beside an unrelated source of ten times the size / alone"
    jobs.report(name, beside.seconds / small.seconds, detail)


if __name__ == "__main__":
    main()
