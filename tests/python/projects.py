"""A project in the current folder, for the tests of the Python package and the examples."""

import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import menba

REPOSITORY = Path(__file__).resolve().parents[2]


class Project:
    def copy(self, example):
        left_over = shutil.ignore_patterns(".menba", "out", "work", "dist")
        shutil.copytree(
            REPOSITORY / "examples" / example, ".", ignore=left_over, dirs_exist_ok=True
        )

    def write(self, path, text):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(dedent(text).lstrip("\n"), encoding="utf-8")

    def edit(self, path, old, new):
        text = Path(path).read_text(encoding="utf-8")
        assert old in text
        Path(path).write_text(text.replace(old, new), encoding="utf-8")

    def command(self, *arguments):
        done = subprocess.run(["menba", *arguments], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def run(self):
        run = menba.run()
        assert run, "\n".join(f"{step.error}\n{step.log}" for step in run.steps)
        return run

    def release(self, name):
        """Runs, checks, publishes into `dist` and verifies."""
        run = self.run()
        check = menba.check(name)
        assert check, blockers(check)
        self.command("publish", f"{name}@1", "--out", "dist", "--approve")
        self.write("maintainer.pub", self.command("key").stdout)
        verification = menba.verify("dist", trust="maintainer.pub")
        assert (verification.problems, verification.authenticated) == ((), True)
        return run


def blockers(check):
    return {name: found.items for name, found in check.blocking.items() if found}


def sources(file, **question):
    """The file and row of each source record of one record."""
    (record,) = menba.trace(file, **question).records
    return sorted((source.file, source.row) for source in record.sources)


def exclusions(file, **question):
    """For each record that the question names, its reasons and representatives."""
    records = menba.why(file, **question).records
    return [[(found.reason, found.of) for found in record.excluded] for record in records]


def second_verifier(bundle, trust):
    command = [sys.executable, REPOSITORY / "tools/verify_bundle.py", bundle, "--trust", trust]
    return subprocess.run(command, capture_output=True, text=True)
