"""The benchmark's jobs, and how a command is timed."""

import json
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

SCRIPT = """\
import csv

with open("raw/rows.csv", newline="") as source, open("out/rows.csv", "w", newline="") as out:
    reader = csv.DictReader(source)
    writer = csv.DictWriter(out, reader.fieldnames)
    writer.writeheader()
    for row in reader:
        if row["status"] != "retired":
            writer.writerow(row)
"""

PIPELINE = """\
menba: 1
project: bench
sources:
  table:
    license: CC0-1.0
    evidence: bundled
    files:
      raw/rows.csv: { key: id }
steps:
  filter:
    run: python3 filter.py
    code: [filter.py]
    inputs: [raw/rows.csv]
    outputs:
      out/rows.csv:
        key: id
        from:
          raw/rows.csv: { match: { id: id }, copies: { name: name } }
    excluded:
      raw/rows.csv:
        - { reason: stale, where: { status: retired } }
releases:
  rows:
    license: CC0-1.0
    outputs: [out/rows.csv]
"""

TIMED = """\
import time

start = time.perf_counter()
{script}
with open("out/seconds", "w") as out:
    print(time.perf_counter() - start, file=out)
"""

OPENSSL = ["openssl", "dgst", "-sha256", "raw/rows.csv", "out/rows.csv"]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def key_of(number: int) -> str:
    """The key of the record at row `number + 1`. Every tenth, from 0, is dropped."""
    return f"R{number * 7919 % 100_000_007:09d}"


def lay_out_table(folder: Path, rows: int = 1_000_000) -> None:
    """Job A: a CSV of about 100 bytes a row, of which a Python script drops a tenth."""
    seeded = random.Random(1)
    words = ["".join(seeded.choices("abcdefghijklmnoprstuvyz", k=8)) for _ in range(5000)]
    for name in ("raw", "out"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    with open(folder / "raw/rows.csv", "w") as table:
        table.write("id,name,status,amount,note\n")
        for number in range(rows):
            a, b, *note = seeded.choices(words, k=8)
            status = "current" if number % 10 else "retired"
            amount = seeded.randrange(10**8, 10**9)
            table.write(f"{key_of(number)},{a} {b},{status},{amount},{' '.join(note)}\n")
    (folder / "filter.py").write_text(SCRIPT)
    (folder / "menba.yaml").write_text(PIPELINE)


def declare_timed(folder: Path, name: str = "rows.csv", script: str = SCRIPT) -> None:
    """Makes the script time itself, since two runs of it differ by as much as a tool adds."""
    (folder / "filter.py").write_text(TIMED.replace("{script}", script))
    timing = f"      out/seconds: {{ from: {{ raw/{name}: none }} }}\n      out/{name}:"
    pipeline = PIPELINE.replace("rows.csv", name).replace(f"      out/{name}:", timing)
    (folder / "menba.yaml").write_text(pipeline)


def script_seconds(folder: Path) -> float:
    return float((folder / "out/seconds").read_text())


def add_files(folder: Path) -> None:
    """Makes job A into job B: the step also depends on 10,000 files of 4 KB and one of 1 GiB."""
    seeded = random.Random(2)
    (folder / "raw/small").mkdir()
    for number in range(10_000):
        (folder / f"raw/small/{number:05}.bin").write_bytes(seeded.randbytes(4096))
    with open(folder / "raw/large.bin", "wb") as large:
        for _ in range(1024):
            large.write(seeded.randbytes(1 << 20))
    declared = "      raw/small: { format: files }\n      raw/large.bin: {}\nsteps:"
    rules = "          raw/small: whole\n          raw/large.bin: whole\n    excluded:"
    pipeline = (folder / "menba.yaml").read_text()
    pipeline = pipeline.replace("steps:", declared).replace("    excluded:", rules)
    pipeline = pipeline.replace(": none }", ": none, raw/small: none, raw/large.bin: none }")
    inputs = "inputs: [raw/rows.csv, raw/small, raw/large.bin]"
    (folder / "menba.yaml").write_text(pipeline.replace("inputs: [raw/rows.csv]", inputs))


def fresh_copy(template: Path, folder: Path) -> Path:
    """A copy whose bytes are on disk, so that no tool pays for writing them back."""
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(template, folder)
    os.sync()
    return folder


def measure(command: Sequence[str | Path], folder: Path, env: dict[str, str] | None = None) -> Cost:
    """Wall time and peak memory of a command that must succeed. The key is kept beside `folder`."""
    environment = os.environ | {"MENBA_HOME": str(folder.parent / "home")} | (env or {})
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        child = subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=output)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            output.seek(0)
            raise SystemExit(f"{command} failed:\n{output.read().decode(errors='replace')}")
    return Cost(seconds, usage.ru_maxrss / 1024)


def median(costs: Iterable[Cost]) -> Cost:
    """The median time, with the highest peak of memory."""
    costs = list(costs)
    return Cost(statistics.median(c.seconds for c in costs), max(c.megabytes for c in costs))


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())


def candidate_of(menba: Path, folder: Path, release: str) -> str:
    answer = subprocess.check_output([menba, "--json", "--quiet", "check", release], cwd=folder)
    return str(json.loads(answer)["candidate"])


def report(name: str, value: float, detail: str = "") -> None:
    """Prints a row of a Markdown table."""
    figure = f"{value:.3g}" if value < 1000 else f"{value:,.0f}"
    print(f"| {name} | {figure} | {detail} |", flush=True)


def ratio(name: str, ours: float, theirs: float) -> None:
    report(name, ours / theirs, f"{ours:.3f} s / {theirs:.3f} s")


def heading() -> None:
    print("| Measure | Result | From |\n|---|---|---|")
