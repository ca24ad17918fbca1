"""Memory, the ledger's size, and the cost of a small change, on many rows and on long texts."""

import argparse
import json
import random
import shutil
import sysconfig
import tempfile
from collections.abc import Iterator
from pathlib import Path

import jobs
from jobs import measure, ratio, report

PIPELINE = """\
menba: 1
project: corpus
sources:
  crawl:
    license: CC0-1.0
    evidence: bundled
    files:
      raw/*.jsonl: { key: id }
steps:
  filter:
    foreach: raw/*.jsonl
    run: python3 filter.py {shard} out/{name}
    code: [filter.py]
    outputs:
      out/{name}:
        key: id
        from:
          raw/*.jsonl: { match: { id: id }, copies: { text: text } }
    excluded:
      raw/*.jsonl:
        - { reason: out_of_scope, where: { kind: spam } }
releases:
  rows:
    license: CC0-1.0
    outputs: [out/*.jsonl]
"""

SCRIPT = """\
import json, sys

with open(sys.argv[1]) as source, open(sys.argv[2], "w") as out:
    out.writelines(line for line in source if json.loads(line)["kind"] != "spam")
"""


def prose() -> list[str]:
    """The words of Python's reference manual, in order, which every interpreter carries."""
    manual = Path(sysconfig.get_path("stdlib"), "pydoc_data/topics.py").read_text()
    return [word for word in manual.replace("\\n", " ").split() if word.strip(".,").isalpha()]


def documents(count: int, first: int, words: list[str]) -> Iterator[str]:
    """About 5 KB each, of runs of eight words. One in twenty is dropped."""
    seeded = random.Random(first)
    runs = [" ".join(words[at : at + 8]) for at in range(len(words) - 8)]
    for number in range(first, first + count):
        kind = "text" if number % 20 else "spam"
        text = " ".join(seeded.choices(runs, k=110))
        yield json.dumps({"id": f"D{number}", "kind": kind, "text": text}) + "\n"


def lay_out(folder: Path, shards: range, each: int) -> Path:
    (folder / "raw").mkdir(parents=True, exist_ok=True)
    (folder / "menba.yaml").write_text(PIPELINE)
    (folder / "filter.py").write_text(SCRIPT)
    words = prose()
    for shard in shards:
        with open(folder / f"raw/{shard:03}.jsonl", "w") as file:
            file.writelines(documents(each, shard * each, words))
    return folder


def release(menba: Path, folder: Path, version: int = 1) -> dict[str, jobs.Cost]:
    commands = {
        "run": ["run"],
        "check": ["check", "rows"],
        "publish": ["publish", f"rows@{version}", "--approve", "--out", f"dist{version}"],
        "verify": ["verify", f"dist{version}"],
    }
    return {name: measure([menba, *words], folder) for name, words in commands.items()}


def peaks(menba: Path, label: str, folder: Path) -> None:
    for name, cost in release(menba, folder).items():
        report(f"{label}: `{name}`, MB", cost.megabytes, f"in {cost.seconds:.1f} s")
    shutil.rmtree(folder)


def gzipped(folder: Path) -> Path:
    measure(["gzip", "-r", "raw"], folder)
    script = "gzip -dc {shard} | python3 filter.py /dev/stdin /dev/stdout | gzip > out/{name}"
    pipeline = PIPELINE.replace("python3 filter.py {shard} out/{name}", script)
    (folder / "menba.yaml").write_text(pipeline.replace(".jsonl", ".jsonl.gz"))
    return folder


def queries(menba: Path, folder: Path, records: int) -> dict[str, float]:
    """`trace` asks for records that are spread over the file."""
    (shard,) = (folder / "out").iterdir()
    output = "out/*" + "".join(shard.suffixes)
    keys = [f"D{records * tenth // 10 + 1}" for tenth in (1, 3, 5, 7, 9)]
    traces = [["trace", output, "--key", key] for key in keys]
    commands = {
        "Idle `run`": [["run"]] * len(keys),
        "`trace`": traces,
        "`trace` from a bundle": [[*trace, "--bundle", "dist1"] for trace in traces],
    }
    return {
        name: jobs.median(measure([menba, *words], folder) for words in each * 3).seconds
        for name, each in commands.items()
    }


def tenfold(menba: Path, label: str, folders: dict[int, Path]) -> None:
    for folder in folders.values():
        release(menba, folder)
    tenth, whole = (queries(menba, folder, records) for records, folder in folders.items())
    for name in whole:
        ratio(f"{name}, 100 MB of {label} / 10 MB", whole[name], tenth[name])


def sizes(menba: Path, scratch: Path) -> None:
    packed = {n: gzipped(lay_out(scratch / f"{n}.gz", range(1), n)) for n in (2000, 20_000)}
    plain = {n: lay_out(scratch / str(n), range(1), n) for n in packed}
    tenfold(menba, "text", plain)
    tenfold(menba, "text in gzip", packed)
    folder = plain[20_000]
    source, first = jobs.size_of(folder / "raw"), jobs.size_of(folder / ".menba")
    report("The ledger after a release / the source", first / source, f"{source / 1e6:.0f} MB")
    shard = folder / "raw/000.jsonl"
    edit = '"D9001", "kind": "text", "text": "'
    shard.write_text(shard.read_text().replace(edit, f"{edit}Edited. "))
    release(menba, folder, 2)
    growth = jobs.size_of(folder / ".menba") - first
    report("Its growth for one edit and a release / the source", growth / source)


def one_more_shard(menba: Path, folder: Path) -> None:
    commands = {"run": ["run"], "check": ["check", "rows"]}
    costs = []
    for shards in (range(200), range(200, 201)):
        lay_out(folder, shards, 500)
        costs.append({name: measure([menba, *words], folder) for name, words in commands.items()})
    for name in commands:
        first, again = (cost[name].seconds for cost in costs)
        ratio(f"One shard added to 200: `{name}` / the first", again, first)
    shutil.rmtree(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("menba", type=Path, help="a release build")
    parser.add_argument("--jobs", default="size shards text rows")
    arguments = parser.parse_args()
    menba = arguments.menba.resolve()
    jobs.heading()
    with tempfile.TemporaryDirectory(prefix="menba-bench-") as name:
        scratch = Path(name)
        if "size" in arguments.jobs:
            sizes(menba, scratch)
        if "shards" in arguments.jobs:
            one_more_shard(menba, scratch / "shards")
        if "text" in arguments.jobs:
            peaks(menba, "3 GB of text", lay_out(scratch / "text", range(6), 100_000))
        if "rows" in arguments.jobs:
            jobs.lay_out_table(scratch / "rows", 30_000_000)
            script = "grep -v ,retired, raw/rows.csv > out/rows.csv"
            pipeline = jobs.PIPELINE.replace("python3 filter.py", script)
            (scratch / "rows/menba.yaml").write_text(pipeline)
            peaks(menba, "30M rows", scratch / "rows")


if __name__ == "__main__":
    main()
