"""A tiny project, and the means to try many faults on copies of it."""

import json
import os
import shutil
import subprocess
import tempfile
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from projects import REPOSITORY

MENBA = os.path.abspath(os.environ.get("MENBA", REPOSITORY / "target/debug/menba"))
EXHAUSTIVE = os.environ.get("MENBA_FAULTS") == "all"

PIPELINE = """\
menba: 1
project: faults
sources:
  survey:
    license: CC0-1.0
    attribution: The survey
    evidence: bundled
    files:
      raw/wells.csv: { key: code }
steps:
  filter:
    run: grep -v ',dry$' raw/wells.csv | tee out/wells.csv > out/copies/wells.txt
    inputs: [raw/wells.csv]
    outputs:
      out/wells.csv:
        key: code
        from:
          raw/wells.csv: { match: { code: code }, copies: { name: name } }
      out/copies:
        format: files
        from:
          raw/wells.csv: whole
    excluded:
      raw/wells.csv:
        - { reason: out_of_scope, where: { state: dry } }
releases:
  wells:
    license: CC0-1.0
    outputs: [out/wells.csv]
"""
OLD_OUTPUT = "code,name,state\nW1,Upper,wet\nW2,Lower,wet\n"
NEW_OUTPUT = "code,name,state\nW1,Upper,wet\nW2,Nether,wet\nW4,Far,wet\n"
DROPPED = "W3,Old,dry\n"
PUBLISH = ("publish", "wells@1", "--approve", "--out", "dist")


class Site:
    """A folder that holds `project/` and the user's `home/`."""

    def __init__(self, folder):
        self.folder = Path(folder).resolve()
        self.root = self.folder / "project"
        self.environment = {"PATH": os.environ["PATH"], "MENBA_HOME": str(self.folder / "home")}

    @classmethod
    def lay_out(cls, folder):
        site = cls(folder)
        site.write("menba.yaml", PIPELINE)
        site.write("raw/wells.csv", OLD_OUTPUT + DROPPED)
        return site

    @contextmanager
    def copy(self):
        with tempfile.TemporaryDirectory(dir=self.folder.parent) as folder:
            shutil.copytree(self.folder, folder, dirs_exist_ok=True)
            yield Site(folder)

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text, encoding="utf-8")

    def read(self, path):
        return (self.root / path).read_text(encoding="utf-8")

    def paths(self):
        return {str(path.relative_to(self.root)) for path in self.root.rglob("*")}

    def attempt(self, *arguments, under=(), **streams):
        """Runs menba, after the command `under`. It may fail, but not panic."""
        done = subprocess.run(
            [*map(str, under), MENBA, *arguments],
            cwd=self.root,
            env=self.environment,
            text=True,
            timeout=600,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams},
        )
        assert done.returncode != 101 and "panicked" not in (done.stderr or ""), done.stderr
        return done

    def menba(self, *arguments):
        done = self.attempt("--json", *arguments)
        assert done.returncode == 0, f"{arguments}: {done.returncode} {done.stdout} {done.stderr}"
        return json.loads(done.stdout)

    def assert_whole_release(self, output):
        assert self.menba("verify", "dist")["valid"]
        assert self.read("dist/data/out/wells.csv") == output


def try_each(trial, cases):
    """Gives each case's result, and fails with all the cases that fail."""

    def outcome(case):
        try:
            return trial(case), None
        except (AssertionError, OSError):
            return None, f"{case}: {traceback.format_exc(limit=-2)}"

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes = list(pool.map(outcome, cases))
    failures = [failure for _, failure in outcomes if failure]
    assert not failures, f"{len(failures)} of {len(outcomes)} failed:\n" + "\n".join(failures)
    return [result for result, _ in outcomes]
