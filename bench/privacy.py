"""Shows that `check` grows linearly with the number of private values that it searches for."""

import sys
import tempfile
from pathlib import Path

import jobs


def check(menba: Path, folder: Path, rows: int) -> jobs.Cost:
    """Each row has a private note of its own, which the script leaves out."""
    jobs.lay_out_table(folder, rows)
    fields = 'reader.fieldnames[:-1], extrasaction="ignore")'
    (folder / "filter.py").write_text(jobs.SCRIPT.replace("reader.fieldnames)", fields))
    private = "{ key: id, private: [note] }"
    (folder / "menba.yaml").write_text(jobs.PIPELINE.replace("{ key: id }", private))
    jobs.measure([menba, "run"], folder)
    return jobs.measure([menba, "check", "rows"], folder)


def main() -> None:
    menba = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory(prefix="menba-bench-") as scratch:
        small = check(menba, Path(scratch, "small"), 100_000)
        large = check(menba, Path(scratch, "large"), 1_000_000)
    jobs.heading()
    detail = f"{large.seconds:.3f} s / {small.seconds:.3f} s"
    name = "`check`, 1M private values"
    jobs.report(f"{name} / 100,000", large.seconds / small.seconds, 12, detail)
    jobs.report(f"{name}, MB", large.megabytes, 500)


if __name__ == "__main__":
    main()
