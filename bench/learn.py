"""Has `menba learn` find the lineage of scripts whose lineage is known, and times it at 1M rows."""

import argparse
import json
import os
import re
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import jobs
import learn_scripts
import polars
from jobs import fresh_copy, measure, report


def call(menba: Path, folder: Path, *arguments: str) -> tuple[bool, Any]:
    environment = os.environ | {"MENBA_HOME": str(folder.parent / "home")}
    command = [str(menba), "--json", "--quiet", *arguments]
    done = subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.PIPE)
    return done.returncode == 0, json.loads(done.stdout)


def judge(menba: Path, shared: Any, job: Any, folder: Path) -> tuple[str, Any]:
    """Gives `exact`, `coarse` (it cites more than is true), `false` or `blocked`, and why."""
    shared.lay_out(job, folder)
    succeeded, learned = call(menba, folder, "learn")
    if not succeeded:
        return "blocked", learned
    is_whole = any(rule["rule"] == "whole" for rule in learned["steps"][0]["rules"])
    passes, checked = call(menba, folder, "check", "r")
    if not passes:
        return "blocked", checked
    if is_whole and len(job.inputs) == 1:
        return "coarse", learned
    tables = {name: shared.records(folder / name) for name in job.inputs}
    output = shared.records(folder / job.output)
    cited: dict[int, set[tuple[str, int]]] = defaultdict(set)
    exported, answer = call(menba, folder, "export", "parquet", "--audit", "--out", "pairs.parquet")
    assert exported, answer
    for pair in polars.read_parquet(folder / "pairs.parquet").iter_rows(named=True):
        file, row = pair["source_file"], pair["source_row"]
        rows = [row] if row else range(1, len(tables[file]) + 1)
        cited[pair["output_row"]].update((file, row) for row in rows)
    traced = map(cited.get, range(1, len(output) + 1))
    pairs = list(zip(job.truth(tables, output), traced, strict=True))
    if not all(found and truth <= found for truth, found in pairs):
        return "false", learned
    return "coarse" if is_whole or any(
        truth != found for truth, found in pairs
    ) else "exact", learned


def report_scripts(menba: Path, scratch: Path, only: list[str]) -> None:
    shared = learn_scripts.load()
    rows = []
    for label, scripts in (("shared", shared.JOBS), ("further", learn_scripts.more(shared))):
        verdicts: Counter[str] = Counter()
        for name in filter(lambda name: name in only or not only, scripts):
            start = time.perf_counter()
            verdict, answer = judge(menba, shared, scripts[name], scratch / name)
            verdicts[verdict] += 1
            steps = answer.get("steps", [])
            rules = "; ".join(str(rule["rule"]) for step in steps for rule in step["rules"])
            reruns = sum(step["reruns"] for step in steps)
            seconds = time.perf_counter() - start
            rows.append(f"| {name} | {verdict} | {reruns} | {seconds:.1f} | `{rules or answer}` |")
        detail = f"{verdicts['exact']} of {verdicts.total()} exact"
        report(f"`learn`, {label} scripts not exact", verdicts.total() - verdicts["exact"], detail)
        report(
            f"`learn`, {label} scripts false or blocked", verdicts["false"] + verdicts["blocked"]
        )
    print(
        "\n| Script | Lineage | Reruns | Seconds | Rules |\n|---|---|---|---|---|", *rows, sep="\n"
    )


def report_speed(menba: Path, scratch: Path, rows: int, rounds: int) -> None:
    template = scratch / "template"
    jobs.lay_out_table(template, rows)
    bare = re.sub(r"        key: id\n.*(?=releases:)", "", jobs.PIPELINE, flags=re.S)
    (template / "menba.yaml").write_text(bare.replace("{ key: id }", "{}"))
    costs = defaultdict(list)
    for _ in range(rounds):
        folder = fresh_copy(template, scratch / "job")
        costs["bare"].append(measure(["python3", "filter.py"], folder))
        costs["from nothing"].append(measure([menba, "learn"], fresh_copy(template, folder)))
        assert "match: { id: id }" in (folder / "menba.yaml").read_text()
        measure([menba, "run"], fresh_copy(template, folder))
        costs["after `run`"].append(measure([menba, "learn"], folder))
    script = jobs.median(costs.pop("bare")).seconds
    for name, cost in ((name, jobs.median(all)) for name, all in costs.items()):
        detail = f"{cost.seconds:.3f} s / {script:.3f} s; {cost.megabytes:.0f} MB"
        report(f"A: `learn` {name} / bare script", cost.seconds / script, detail)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("menba", type=Path, help="a release build")
    parser.add_argument("only", nargs="*", help="names of scripts, or `speed`; by default, all")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    menba, only = arguments.menba.resolve(), arguments.only
    jobs.heading()
    with tempfile.TemporaryDirectory(prefix="menba-bench-") as scratch:
        if "speed" in only or not only:
            report_speed(menba, Path(scratch), arguments.rows, arguments.rounds)
        if only != ["speed"]:
            report_scripts(menba, Path(scratch), only)


if __name__ == "__main__":
    main()
