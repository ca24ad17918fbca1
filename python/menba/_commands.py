"""Calls the `menba` command, and turns its JSON into objects."""

import dataclasses
import functools
import importlib.metadata
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from types import UnionType
from typing import Any, TypeVar, cast, get_args, get_origin

from menba._report import Key, Record, StrPath, key_text
from menba.answers import Added, Check, Learned, Run, Trace, Verification, Why

Answer = TypeVar("Answer")


class Error(Exception):
    """menba could not answer. A failed step, a blocked release or an invalid bundle is an answer.

    `code` is stable, such as `not_found` or `integrity_error`. `hint` says what to change.
    """

    def __init__(self, code: str, message: str, hint: str | None = None) -> None:
        super().__init__(code, message, hint)
        self.code, self.message, self.hint = code, message, hint

    def __str__(self) -> str:
        return f"{self.message}\nhint: {self.hint}" if self.hint else self.message


def add(
    *command: str,
    license: str | None = None,
    attribution: str | None = None,
    evidence: str | None = None,
    name: str | None = None,
    project: StrPath = ".",
) -> Added:
    """Watches a command and adds it to `menba.yaml` as a step, as `menba add` does."""
    given = {"license": license, "attribution": attribution, "evidence": evidence, "name": name}
    options = [f"--{option}={value}" for option, value in given.items() if value is not None]
    return _ask(Added, project, ["add", *options, "--", *command], show_progress=True)


def run(*steps: str, force: bool = False, project: StrPath = ".") -> Run:
    """Captures the sources and runs what is stale, as `menba run` does.

    Progress and warnings go to standard error. Steps find this interpreter first on their `PATH`.
    """
    options = ["--force"] if force else []
    return _ask(Run, project, ["run", *options, "--", *steps], show_progress=True)


def learn(
    *steps: str, replace: bool = False, dry_run: bool = False, project: StrPath = "."
) -> Learned:
    """Finds the rules that steps lack and writes them into `menba.yaml`, as `menba learn` does."""
    options = ["--replace"] * replace + ["--dry-run"] * dry_run
    return _ask(Learned, project, ["learn", *options, "--", *steps], show_progress=True)


def check(name: str, *, limit: int = 100, project: StrPath = ".") -> Check:
    """Freezes a candidate of the release `name`, and says what blocks it. Limit 0 lists all."""
    return _ask(Check, project, ["check", f"--limit={limit}", "--", name])


def verify(bundle: StrPath, *, trust: StrPath | None = None) -> Verification:
    """Checks a bundle, with no project. Without the key file `trust`, any signer is accepted."""
    options = [] if trust is None else [f"--trust={os.fspath(trust)}"]
    return _ask(Verification, ".", ["verify", *options, "--", os.fspath(bundle)])


def trace(
    file: StrPath,
    *,
    key: Key | None = None,
    row: int | None = None,
    release: str | None = None,
    candidate: str | None = None,
    bundle: StrPath | None = None,
    limit: int = 100,
    project: StrPath = ".",
) -> Trace:
    """Follows a record back to its runs, source records and assertions.

    It answers for a `release` (`NAME@VERSION`), a `candidate` or a `bundle`; with none of them, for
    the project's last run.
    """
    question = _question(Record(file, row=row, key=key), release, candidate, bundle, limit)
    return _ask(Trace, project, ["trace", *question])


def why(
    file: StrPath,
    *,
    key: Key | None = None,
    row: int | None = None,
    release: str | None = None,
    candidate: str | None = None,
    bundle: StrPath | None = None,
    limit: int = 100,
    project: StrPath = ".",
) -> Why:
    """Follows a record forward to what uses it, or to its exclusion. Scopes are as in `trace`."""
    question = _question(Record(file, row=row, key=key), release, candidate, bundle, limit)
    return _ask(Why, project, ["why", *question])


def _question(
    record: Record, release: str | None, candidate: str | None, bundle: StrPath | None, limit: int
) -> list[str]:
    options = {
        "row": record.row,
        "release": release,
        "candidate": candidate,
        # The command would look for it in the project.
        "bundle": None if bundle is None else os.path.abspath(bundle),
        "limit": limit,
    }
    return [
        *(f"--{name}={value}" for name, value in options.items() if value is not None),
        *(f"--key={value}" for value in ([] if record.key is None else key_text(record.key))),
        "--",
        os.fspath(record.file),
    ]


def _ask(
    kind: type[Answer],
    project: StrPath,
    arguments: list[str],
    show_progress: bool = False,
    given: bytes = b"",
) -> Answer:
    # A notebook's kernel runs in an environment that nobody activated.
    path = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
    done = subprocess.run(
        [_binary(path), "--json", "-C", os.path.abspath(project), *arguments],
        env={**os.environ, "PATH": path},
        input=given,
        stdout=subprocess.PIPE,
        stderr=None if show_progress else subprocess.PIPE,
    )
    try:
        answer = json.loads(done.stdout)
    except ValueError:
        said = (done.stderr or b"").decode(errors="replace").strip()
        raise Error("no_answer", said or f"menba ended with status {done.returncode}") from None
    if error := answer.get("error"):
        raise Error(error["code"], error["message"], error.get("hint"))
    return cast(Answer, _decode(kind, {**answer, "json": answer}))


def _binary(path: str) -> str:
    found = _binary_of_wheel() or shutil.which("menba", path=path)
    if found is None:
        raise Error("no_binary", "there is no `menba` command", "install the wheel, which holds it")
    return found


@functools.cache
def _binary_of_wheel() -> str | None:
    for distribution in importlib.metadata.distributions(name="menba"):
        for file in distribution.files or []:
            if file.name == "menba" and os.path.isfile(file.locate()):
                return os.path.normpath(file.locate())
    return None


def _decode(kind: Any, value: Any) -> Any:
    """Reads JSON as the annotated type. Members that the type does not name are passed over."""
    origin, arguments = get_origin(kind), get_args(kind)
    if value is None:
        return None
    if origin is UnionType:
        return _decode(arguments[0], value)
    if origin is tuple:
        return tuple(_decode(arguments[0], item) for item in value)
    if origin is Mapping:
        return {name: _decode(arguments[1], item) for name, item in value.items()}
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        fields = {field.name.removesuffix("_"): field for field in dataclasses.fields(kind)}
        known = ((field, value[name]) for name, field in fields.items() if name in value)
        return kind(**{field.name: _decode(field.type, item) for field, item in known})
    return value
