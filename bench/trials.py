"""What a trial adds to the first `check` of the 1M-row job, as a share of the bare script."""

import sys
import tempfile
from pathlib import Path

import jobs

ROUNDS = 3


def first_check(menba: Path, template: Path, folder: Path, trial: str) -> jobs.Cost:
    jobs.fresh_copy(template, folder)
    code = "    code: [filter.py]\n"
    (folder / "menba.yaml").write_text(jobs.PIPELINE.replace(code, f"{code}    trial: {trial}\n"))
    jobs.measure([menba, "run"], folder)
    return jobs.measure([menba, "check", "rows"], folder)


def main() -> None:
    menba = Path(sys.argv[1]).resolve()
    rows = int(sys.argv[2]) if len(sys.argv) > 2 else 1_000_000
    with tempfile.TemporaryDirectory(prefix="menba-bench-") as scratch:
        template, folder = Path(scratch, "template"), Path(scratch, "project")
        jobs.lay_out_table(template, rows)
        costs: dict[str, list[jobs.Cost]] = {"bare": [], "off": [], "confined": [], "openssl": []}
        for _ in range(ROUNDS):
            jobs.fresh_copy(template, folder)
            costs["bare"].append(jobs.measure(["python3", "filter.py"], folder))
            for trial in ("off", "confined"):
                costs[trial].append(first_check(menba, template, folder, trial))
            costs["openssl"].append(jobs.measure(jobs.OPENSSL, folder))
    bare, without, tried, hashing = (jobs.median(each).seconds for each in costs.values())
    jobs.heading()
    detail = f"({tried:.3f} s - {without:.3f} s) / {bare:.3f} s"
    name = "What trials add to the first `check` / the script"
    jobs.report(name, (tried - without) / bare, detail)
    jobs.ratio("A: `check` with no trials / openssl", without, hashing)


if __name__ == "__main__":
    main()
