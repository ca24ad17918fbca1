"""100,000 corrections to a file of 1M rows, from `propose` to the rebuilt output.

Usage: curation.py MENBA
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from jobs import Cost, fresh_copy, heading, lay_out_table, measure, median, report

REPEATS = 3
STEP = """\
  correct:
    curate: { input: raw/rows.csv, release: fixes@1 }
    outputs:
      out/corrected.csv: { key: id, editorial: [name] }
releases:"""
SOURCES = {
    "a proposal file": ["fixes.yaml"],
    "an edited copy": ["edited.csv", "--copy-of", "raw/rows.csv", "--reason", "Capitals"],
}


def write_corrections(folder: Path) -> None:
    """Capitalizes every tenth name, both in a proposal and in a copy of the file."""
    with (
        open(folder / "raw/rows.csv") as table,
        open(folder / "edited.csv", "w") as copy,
        open(folder / "fixes.yaml", "w") as proposal,
    ):
        copy.write(next(table))
        proposal.write("reason: Capitals\nactions:\n")
        for number, line in enumerate(table):
            key, name, rest = line.split(",", 2)
            if number % 10 == 5:
                name = name.title()
                target = f"file: raw/rows.csv, key: {key}"
                proposal.write(f"  - set: {{ {target}, field: name, value: {name} }}\n")
            copy.write(f"{key},{name},{rest}")


def correct(menba: Path, folder: Path, source: list[str]) -> dict[str, Cost]:
    costs = {"propose": measure([menba, "curate", "propose", *source], folder)}
    listing = subprocess.check_output([menba, "--json", "curate", "list"], cwd=folder)
    (proposal,) = json.loads(listing)["proposals"]
    if proposal["actions"] != 100_000:
        raise SystemExit(f"the proposal has {proposal['actions']} actions")
    for verb, *arguments in [
        ["review", proposal["id"], "--approve"],
        ["decide", proposal["id"]],
        ["apply", proposal["id"]],
        ["release", "fixes@1"],
    ]:
        costs[verb] = measure([menba, "curate", verb, *arguments], folder)
    pipeline = folder / "menba.yaml"
    pipeline.write_text(pipeline.read_text().replace("releases:", STEP))
    costs["run"] = measure([menba, "run"], folder)
    subprocess.run(["cmp", "out/corrected.csv", "edited.csv"], cwd=folder, check=True)
    return costs


def main(menba: Path, scratch: Path) -> None:
    template, folder = scratch / "template", scratch / "work"
    lay_out_table(template)
    write_corrections(template)
    os.sync()
    bare = median(measure(["python3", "filter.py"], template) for _ in range(REPEATS))
    (template / "out/rows.csv").unlink()
    heading()
    for name, source in SOURCES.items():
        trials = []
        for _ in range(REPEATS):
            measure([menba, "run"], fresh_copy(template, folder))
            os.sync()
            trials.append(correct(menba, folder, source))
        verbs = {verb: median(trial[verb] for trial in trials) for verb in trials[0]}
        seconds = sum(cost.seconds for cost in verbs.values())
        times = ", ".join(f"{verb} {cost.seconds:.2f} s" for verb, cost in verbs.items())
        detail = f"{times}; the script {bare.seconds:.2f} s"
        report(f"Curation from {name} / bare script", seconds / bare.seconds, detail)
        verb, peak = max(verbs.items(), key=lambda item: item[1].megabytes)
        report(f"Curation from {name}, peak MB", peak.megabytes, verb)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]).resolve(), Path(temporary))
