"""Lineage reports, record by record."""

import functools
import io
import json
import numbers
import operator
import os
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, get_args

Reason = Literal[
    "out_of_scope",
    "unused",
    "duplicate",
    "stale",
    "unsafe",
    "unverifiable",
    "rights_blocked",
    "negative_test",
]
"""Why an input record is in no output."""

StrPath = str | os.PathLike[str]
Key = str | int | Sequence[str | int]
Line = dict[str, object]

_REASONS = get_args(Reason)
_encode = json.JSONEncoder(separators=(",", ":")).encode


@dataclass(frozen=True, slots=True)
class Record:
    """One record of a file that `menba.yaml` names, or of one of its shards.

    Give its `row`, counted from 1, or its `key`: text or an integer, or a sequence of them.
    """

    file: StrPath
    _: KW_ONLY
    row: int | None = None
    key: Key | None = None

    def __post_init__(self) -> None:
        if (self.row is None) == (self.key is None):
            raise ValueError(f"a record of `{self.file}` needs exactly one of `row` and `key`")
        if self.row is not None and operator.index(self.row) < 1:
            raise ValueError(f"`{self.file}` has no row {self.row}: rows count from 1")


def cite(output: Record, *inputs: Record, assertion: str | None = None) -> None:
    """Reports that an output record rests on these input records, or on a named assertion.

    The output needs `by: reported` for each input. Calls for one output record add up.
    """
    cited = [_named("input", record) for record in inputs]
    if assertion is not None:
        cited.append({"assertion": assertion})
    if not cited:
        raise ValueError(f"{output} cites nothing: give an input record or an assertion")
    write([{**_named("output", output), "from": cited}])


def exclude(
    record: Record,
    reason: Reason,
    *,
    of: Record | None = None,
    same: str | Sequence[str] = (),
    near: str | Sequence[str] = (),
    assertion: str | None = None,
) -> None:
    """Reports why an input record is in no output.

    A `duplicate` names the cited record that it is a duplicate `of`. menba checks that the two are
    equal in the fields `same` and alike in the fields `near`, or else equal byte for byte, unless
    an `assertion` states the method.
    """
    fields = names(same)
    check_reason(reason, compares=of is not None or bool(fields or near))
    if reason == "duplicate" and of is None:
        raise ValueError("a duplicate needs `of`: the record that is kept in its place")
    line = {**_named("exclude", record), "reason": reason}
    if of is not None:
        line["of"] = _named("input", of)
    if fields:
        line["same"] = fields
    if near:
        line["near"] = names(near)
    if assertion is not None:
        line["assertion"] = assertion
    write([line])


def check_reason(reason: str, *, compares: bool) -> None:
    if reason not in _REASONS:
        raise ValueError(f"`{reason}` is not a reason: use one of {', '.join(_REASONS)}")
    if compares and reason != "duplicate":
        raise ValueError(f"`of` and `same` go with the reason `duplicate`, not `{reason}`")


def names(fields: str | Sequence[str]) -> list[str]:
    return [fields] if isinstance(fields, str) else list(fields)


def key_text(key: Key) -> list[str]:
    values = key if isinstance(key, Sequence) and not isinstance(key, str | bytes) else [key]
    for value in values:
        # A float or a boolean has several spellings, and keys compare as exact text.
        if isinstance(value, bool) or not isinstance(value, str | numbers.Integral):
            raise TypeError(
                f"a key is text or an integer, not {value!r}: spell it as the file does"
            )
    return [str(value) for value in values]


def _named(member: str, record: Record) -> Line:
    if not isinstance(record, Record):
        raise TypeError(f"expected menba.Record(FILE, row=N) or (FILE, key=KEY), not {record!r}")
    if record.row is not None:
        return {member: os.fspath(record.file), "row": operator.index(record.row)}
    assert record.key is not None
    return {member: os.fspath(record.file), "key": key_text(record.key)}


def write(lines: Iterable[Line]) -> None:
    """Appends to this process's report. Outside a step there is none."""
    folder = os.environ.get("MENBA_LINEAGE")
    if not folder:
        for _ in lines:  # Mistakes are raised all the same.
            pass
        return
    report = _report(folder, os.getpid())
    try:
        for line in lines:
            report.write(f"{_encode(line)}\n".encode())
    finally:
        # A pool's worker ends without running exit handlers, and a fork would copy the buffer.
        report.flush()


@functools.cache
def _report(folder: str, process: int) -> io.BufferedWriter:
    return open(os.path.join(folder, f"python-{process}-{uuid.uuid4().hex}.jsonl"), "xb")
