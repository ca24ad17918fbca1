"""Runs menba beside the bare script, DVC, in-toto and openssl, interleaved, and prints ratios."""

import argparse
import os
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path

import jobs
from jobs import Cost, fresh_copy, measure, ratio, report

Costs = dict[str, Cost]

DVC_STAGE = """\
stages:
  filter:
    cmd: python3 filter.py
    deps: [filter.py, {inputs}]
    outs: [out/rows.csv, out/seconds]
"""


def with_extra(name: str, cost: Cost, folder: Path) -> Costs:
    """A tool's cost, and how much of it was spent outside the script that it ran."""
    return {name: cost, f"{name} extra": Cost(cost.seconds - jobs.script_seconds(folder), 0)}


def time_menba(menba: Path, folder: Path, rows: int, gate: bool) -> Costs:
    costs = with_extra("run", measure([menba, "run"], folder), folder)
    costs["ledger"] = Cost(jobs.size_of(folder / ".menba") / jobs.size_of(folder / "raw"), 0)
    measure([menba, "run"], folder)
    costs["fresh"] = jobs.median(measure([menba, "run"], folder) for _ in range(5))
    trace = [str(menba), "trace", "out/rows.csv", "--key", jobs.key_of(rows // 2 + 1)]
    costs["trace"] = jobs.median(measure(trace, folder) for _ in range(9))
    if gate:
        costs["check"] = measure([menba, "check", "rows"], folder)
        candidate = jobs.candidate_of(menba, folder, "rows")
        measure([menba, "approve", "rows@1", "--candidate", candidate], folder)
        costs["publish"] = measure([menba, "publish", "rows@1", "--out", "dist"], folder)
        costs["verify"] = measure([menba, "verify", "dist"], folder)
        costs["openssl"] = measure(jobs.OPENSSL, folder)
    return costs


def time_dvc(folder: Path) -> Costs:
    inputs = [f"raw/{path.name}" for path in (folder / "raw").iterdir()]
    env = {"DVC_NO_ANALYTICS": "1", "DVC_SITE_CACHE_DIR": str(folder / ".site")}
    measure(["dvc", "init", "--no-scm"], folder, env)
    measure(["dvc", "config", "core.check_update", "false"], folder, env)
    (folder / "dvc.yaml").write_text(DVC_STAGE.format(inputs=", ".join(inputs)))
    add, repro = (
        measure(["dvc", "add", *inputs], folder, env),
        measure(["dvc", "repro"], folder, env),
    )
    both = Cost(add.seconds + repro.seconds, max(add.megabytes, repro.megabytes))
    return with_extra("dvc", both, folder) | {"dvc fresh": measure(["dvc", "repro"], folder, env)}


def time_in_toto(folder: Path) -> Costs:
    measure(["openssl", "genpkey", "-algorithm", "ed25519", "-out", "key.pem"], folder)
    command = "in-toto-run -n filter --signing-key key.pem -m raw filter.py -p out"
    cost = measure([*command.split(), "--", "python3", "filter.py"], folder)
    return with_extra("in-toto", cost, folder)


def time_job(menba: Path, template: Path, rows: int, rounds: int, peers: str) -> Costs:
    folder = template.with_name("work")
    samples: dict[str, list[Cost]] = defaultdict(list)
    for _ in range(rounds):
        bare = measure(["python3", "filter.py"], fresh_copy(template, folder))
        costs = with_extra("bare", bare, folder)
        costs |= time_menba(menba, fresh_copy(template, folder), rows, "openssl" in peers)
        if "dvc" in peers:
            costs |= time_dvc(fresh_copy(template, folder))
        if "in-toto" in peers:
            costs |= time_in_toto(fresh_copy(template, folder))
        for name, cost in costs.items():
            samples[name].append(cost)
    return {name: jobs.median(costs) for name, costs in samples.items()}


def overhead(costs: Costs, tool: str) -> float:
    """The bare script's own extra is the start of its interpreter."""
    return costs[f"{tool} extra"].seconds - costs["bare extra"].seconds


def report_a(a: Costs) -> None:
    ratio("A: `run` overhead / bare script", overhead(a, "run"), a["bare"].seconds)
    ratio("A: `run` overhead / DVC's", overhead(a, "run"), overhead(a, "dvc"))
    report("A: `run`, MB", a["run"].megabytes)
    report("A: the ledger after `run` / the source", a["ledger"].seconds)
    for name, label in (("fresh", "`run` with nothing to do"), ("trace", "`trace`")):
        ratio(f"A: {label} / idle `dvc repro`", a[name].seconds, a["dvc fresh"].seconds)
    for name in ("check", "publish", "verify"):
        ratio(f"A: `{name}` / bare script", a[name].seconds, a["bare"].seconds)
        ratio(f"A: `{name}` / openssl", a[name].seconds, a["openssl"].seconds)
        report(f"A: `{name}`, MB", a[name].megabytes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("menba", type=Path, help="a release build")
    parser.add_argument("--jobs", default="ABC", help="A, and any of B and C")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    menba, rounds = arguments.menba.resolve(), arguments.rounds
    jobs.heading()
    with tempfile.TemporaryDirectory(prefix="menba-bench-") as scratch:
        template = Path(scratch, "template")
        jobs.lay_out_table(template)
        jobs.declare_timed(template)
        a = time_job(menba, template, 1_000_000, rounds, "dvc openssl")
        report_a(a)
        if "B" in arguments.jobs:
            jobs.add_files(template)
            b = time_job(menba, template, 1_000_000, rounds, "dvc in-toto")
            ratio("B: `run` overhead / DVC's", overhead(b, "run"), overhead(b, "dvc"))
            ratio("B: `run` overhead / in-toto's", overhead(b, "run"), overhead(b, "in-toto"))
        if "C" in arguments.jobs:
            shutil.rmtree(template)
            jobs.lay_out_table(template, 10_000_000)
            jobs.declare_timed(template)
            c = time_job(menba, template, 10_000_000, 1, "")
            ratio("C: `run` / A's", c["run"].seconds, a["run"].seconds)
            ratio("C: `trace` / A's", c["trace"].seconds, a["trace"].seconds)
            ratio("C: `run` overhead / A's", overhead(c, "run"), overhead(a, "run"))
            report("C: `run`, MB", c["run"].megabytes)
    print(f"\n{os.cpu_count()} cores; medians of {rounds} rounds (C: one round).")


if __name__ == "__main__":
    main()
