"""Times a bulk withdrawal against its file's capture, and idle commands with and without one."""

import sys
import tempfile
from pathlib import Path

import jobs

ROUNDS = 5
SOURCE_ALONE = jobs.PIPELINE[: jobs.PIPELINE.index("steps:")]
COPY = """\
steps:
  copy:
    run: cp raw/rows.csv out/rows.csv
    inputs: [raw/rows.csv]
    outputs:
      out/rows.csv: { from: { raw/rows.csv: { by: position } } }
"""


def bulk(menba: Path, scratch: Path, rows: int) -> None:
    """With no step, `run` only captures."""
    template = scratch / "template"
    jobs.lay_out_table(template, rows)
    (template / "menba.yaml").write_text(SOURCE_ALONE)
    (template / "keys").write_text("".join(f"{jobs.key_of(it)}\n" for it in range(3, rows, 10)))
    withdraw: list[str | Path] = [menba, "withdraw", "raw/rows.csv", "--keys=keys", "--reason=x"]
    captures, withdrawals = [], []
    for _ in range(ROUNDS):
        folder = jobs.fresh_copy(template, scratch / "bulk")
        captures.append(jobs.measure([menba, "run"], folder))
        withdrawals.append(jobs.measure(withdraw, folder))
    capture, withdrawal = jobs.median(captures), jobs.median(withdrawals)
    name = f"`withdraw --keys`, {rows // 10:,} of {rows:,} records"
    detail = f"{withdrawal.seconds:.3f} s / {capture.seconds:.3f} s"
    jobs.report(f"{name} / their capture", withdrawal.seconds / capture.seconds, detail)
    jobs.report(f"{name}, MB", withdrawal.megabytes)


def idle(menba: Path, folder: Path, rows: int) -> None:
    jobs.lay_out_table(folder, rows)
    (folder / "menba.yaml").write_text(SOURCE_ALONE.replace("{ key: id }", "{}") + COPY)
    commands = {"run": ["run"], "trace": ["trace", "out/rows.csv", "--row=9"]}

    def seconds() -> dict[str, float]:
        jobs.measure([menba, "run"], folder)
        return {
            name: jobs.median(jobs.measure([menba, *it], folder) for _ in range(3 * ROUNDS)).seconds
            for name, it in commands.items()
        }

    before = seconds()
    jobs.measure([menba, "withdraw", "raw/rows.csv", "--row=5", "--reason=x"], folder)
    jobs.measure([menba, "withdraw", "raw/rows.csv", "--where=name:lt=b", "--reason=x"], folder)
    for name, after in seconds().items():
        what = f"Idle `{name}`, {rows:,} keyless rows, with withdrawals / without"
        jobs.report(what, after / before[name], f"{after:.4f} s / {before[name]:.4f} s")


def main() -> None:
    menba = Path(sys.argv[1]).resolve()
    rows = int(sys.argv[2]) if len(sys.argv) > 2 else 1_000_000
    jobs.heading()
    with tempfile.TemporaryDirectory(prefix="menba-bench-") as scratch:
        bulk(menba, Path(scratch), rows)
        idle(menba, Path(scratch, "idle"), 2 * rows)


if __name__ == "__main__":
    main()
