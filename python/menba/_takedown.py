"""`impact`, `withdraw` and `lift`."""

import os
from collections.abc import Iterable

from menba._commands import _ask
from menba._report import Key, StrPath, key_text
from menba.answers import Impact, Lift, Withdrawn


def impact(
    name: StrPath,
    *,
    key: Key | None = None,
    row: int | None = None,
    keys: Iterable[Key] | None = None,
    where: str | Iterable[str] | None = None,
    release: str | None = None,
    limit: int = 100,
    project: StrPath = ".",
) -> Impact:
    """Follows a source, a file or some of its records to output records and published releases.

    The records are named as in `withdraw`.
    """
    options, listed = _choice(key, row, keys, where)
    options += [f"--limit={limit}", *([] if release is None else [f"--release={release}"])]
    return _ask(Impact, project, ["impact", *options, "--", os.fspath(name)], given=listed)


def withdraw(
    name: StrPath,
    *,
    reason: str = "",
    key: Key | None = None,
    row: int | None = None,
    keys: Iterable[Key] | None = None,
    where: str | Iterable[str] | None = None,
    dry_run: bool = False,
    keep_duplicates: bool = False,
    project: StrPath = ".",
) -> Withdrawn:
    """Bars a source, a file or some of its records from every later release, in one act.

    Name one record by `key` or `row`, many by `keys`, or all that ever pass the tests in `where`,
    such as `"url:host=example.org"`. Only a dry run needs no `reason`.
    """
    options, listed = _choice(key, row, keys, where)
    flags = {"--dry-run": dry_run, "--keep-duplicates": keep_duplicates}
    options += [f"--reason={reason}", *(flag for flag, wanted in flags.items() if wanted)]
    return _ask(Withdrawn, project, ["withdraw", *options, "--", os.fspath(name)], given=listed)


def lift(withdrawal: str, *, reason: str, project: StrPath = ".") -> Lift:
    """Ends a mistaken withdrawal, by its id."""
    return _ask(Lift, project, ["withdraw", f"--lift={withdrawal}", f"--reason={reason}"])


def _choice(
    key: Key | None, row: int | None, keys: Iterable[Key] | None, where: str | Iterable[str] | None
) -> tuple[list[str], bytes]:
    """The options, and the standard input. An empty choice must not be taken for the whole file."""
    options = [] if row is None else [f"--row={row}"]
    if key is not None:
        options += _repeated("key", key_text(key))
    if where is not None:
        options += _repeated("where", [where] if isinstance(where, str) else list(where))
    if keys is None:
        return options, b""
    if isinstance(keys, str | bytes):
        raise TypeError("`keys` is a list of keys: give one key as `key`")
    return [*options, "--keys=-"], "".join(map(_line, keys)).encode()


def _repeated(name: str, values: list[str]) -> list[str]:
    if not values:
        raise ValueError(f"`{name}` is empty")
    return [f"--{name}={value}" for value in values]


def _line(key: Key) -> str:
    values = key_text(key)
    if not "".join(values) or any(mark in value for value in values for mark in "\t\r\n"):
        raise ValueError(f"a list cannot hold the key {key!r}: give it alone, as `key`")
    return "\t".join(values) + "\n"
