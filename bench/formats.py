"""Runs job A as one CSV, as Parquet and as 200 shards, and compares what menba adds to each."""

import argparse
import itertools
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import jobs
from jobs import fresh_copy, measure, report

SHARDS = 200

TO_PARQUET = """\
from pyarrow import csv, parquet

parquet.write_table(csv.read_csv("raw/rows.csv"), "raw/rows.parquet")
"""

FILTER_PARQUET = """\
from pyarrow import compute, parquet

table = parquet.read_table("raw/rows.parquet")
parquet.write_table(table.filter(compute.field("status") != "retired"), "out/rows.parquet")
"""

FILTER_SHARDS = """\
import csv
import os

for name in os.listdir("raw"):
    with open(f"raw/{name}", newline="") as source, open(f"out/{name}", "w", newline="") as out:
        reader = csv.DictReader(source)
        writer = csv.DictWriter(out, reader.fieldnames)
        writer.writeheader()
        for row in reader:
            if row["status"] != "retired":
                writer.writerow(row)
"""


def as_parquet(folder: Path) -> None:
    measure([sys.executable, "-c", TO_PARQUET], folder)
    replace_table(folder, "rows.parquet", FILTER_PARQUET)


def as_shards(folder: Path, rows: int) -> None:
    with open(folder / "raw/rows.csv") as table:
        header = next(table)
        for number in range(SHARDS):
            lines = itertools.islice(table, -(-rows // SHARDS))
            (folder / f"raw/part-{number:03}.csv").write_text(header + "".join(lines))
    replace_table(folder, "part-*.csv", FILTER_SHARDS)


def replace_table(folder: Path, name: str, script: str) -> None:
    (folder / "raw/rows.csv").unlink()
    jobs.declare_timed(folder, name, script)


def overhead(menba: Path, template: Path) -> float:
    """What a first `run` takes beyond its step's script."""
    folder = fresh_copy(template, template.with_name("work"))
    seconds = measure([menba, "run"], folder).seconds
    # A run whose rules found nothing would be quick, and no fair measure.
    measure([menba, "check", "rows"], folder)
    return seconds - jobs.script_seconds(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("menba", type=Path, help="a release build")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    menba = arguments.menba.resolve()
    samples: dict[str, list[float]] = defaultdict(list)
    with tempfile.TemporaryDirectory(prefix="menba-bench-") as scratch:
        csv = Path(scratch, "csv")
        jobs.lay_out_table(csv, arguments.rows)
        jobs.declare_timed(csv)
        parquet, shards = (fresh_copy(csv, Path(scratch, name)) for name in ("parquet", "shards"))
        as_parquet(parquet)
        as_shards(shards, arguments.rows)
        for _ in range(arguments.rounds):
            for name, template in {
                "CSV": csv,
                "Parquet": parquet,
                f"{SHARDS} shards": shards,
            }.items():
                samples[name].append(overhead(menba, template))
    medians = {name: statistics.median(seconds) for name, seconds in samples.items()}
    base = medians.pop("CSV")
    jobs.heading()
    for name, seconds in medians.items():
        detail = f"{seconds:.3f} s / {base:.3f} s"
        report(f"A as {name}: `run` overhead / CSV's", seconds / base, detail)
    print(f"\nMedians of {arguments.rounds} rounds.")


if __name__ == "__main__":
    main()
