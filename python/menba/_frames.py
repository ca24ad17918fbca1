"""Lineage reports from frames, whose rows carry their source rows in a column: the tag."""

import math
import numbers
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar, cast

from menba._libraries import library_of
from menba._report import Line, Reason, StrPath, check_reason, names, write

Frame = TypeVar("Frame")

# A join of a file with itself adds a suffix, such as `_x` or `_right`.
_TAG = re.compile(r"menba\[(.+)\][^\]]*", re.DOTALL)


def tag(frame: Frame, file: StrPath) -> Frame:
    """Returns the frame with one more column, `menba[FILE]`, that numbers its rows from 1.

    Call it on all the records of `file` in their order, before any filter or sort. The frame is a
    pandas or Polars `DataFrame`, or a Hugging Face `Dataset`.
    """
    file = os.fspath(file)
    if file in _tags(frame).values():
        raise ValueError(f"the frame has a tag of `{file}` already: tag it once, as it is read")
    return cast(Frame, library_of(frame).numbered(frame, f"menba[{file}]"))


def cite_frame(frame: Frame, output: StrPath, *, assertion: str | None = None) -> Frame:
    """Reports that row n of `output` rests on the rows that row n of the frame has in its tags.

    Returns the frame without its tags. Write all of that to `output`, in the same order. A tag may
    hold a row, a list of rows, or null. With `assertion`, every row cites that too.
    """
    library, tags, output = library_of(frame), _tags(frame), os.fspath(output)
    if not tags and assertion is None:
        raise ValueError(
            f"the frame for `{output}` has no tag: call menba.tag() on each input,"
            " and keep the `menba[...]` columns until this call"
        )
    columns = [(name, file, library.column(frame, name)) for name, file in tags.items()]

    def lines() -> Iterator[Line]:
        for at in range(len(cast(Sequence[object], frame))):
            cited: list[Line] = [
                {"input": file, "row": row}
                for name, file, cells in columns
                for row in _rows(cells[at], name)
            ]
            if assertion is not None:
                cited.append({"assertion": assertion})
            if cited:
                yield {"output": output, "row": at + 1, "from": cited}

    write(lines())
    return cast(Frame, library.without(frame, list(tags)))


def exclude_dropped(
    before: Frame,
    after: Frame,
    file: StrPath,
    reason: Reason,
    *,
    same: str | Sequence[str] = (),
    assertion: str | None = None,
) -> Frame:
    """Excludes the records of `file` that `before` has in its tags and `after` has not.

    For a `duplicate`, `same` names the columns of `before` in which it equals a row that is kept.
    menba checks that in the file's fields of those names, unless an `assertion` states the method.
    Returns `after`.
    """
    file, fields = os.fspath(file), names(same)
    check_reason(reason, compares=bool(fields))
    if reason == "duplicate" and not fields:
        raise ValueError(
            "a duplicate needs `same`: the columns in which it equals a row that is kept"
        )
    kept = {row for _, row in _tagged(after, file, "after")}
    tagged = _tagged(before, file, "before")
    dropped = {row: at for at, row in tagged if row not in kept}
    grounds: Line = {"reason": reason}
    if assertion is not None:
        grounds["assertion"] = assertion
    elif fields:
        grounds["same"] = fields
    if not fields:
        write({"exclude": file, "row": row, **grounds} for row in dropped)
        return after

    columns = (library_of(before).column(before, field) for field in fields)
    # As text, lists can be looked up and NaN equals NaN, as it does where frames drop duplicates.
    values = [repr(cells) for cells in zip(*columns, strict=True)]
    representatives = {values[at]: row for at, row in reversed(tagged) if row in kept}
    for row, at in dropped.items():
        if values[at] not in representatives:
            raise ValueError(
                f"row {row} of `{file}` is dropped, but no row that is kept equals it in {fields}:"
                " report each filter with a call of its own"
            )
    write(
        {"exclude": file, "row": row, "of": representatives[values[at]], **grounds}
        for row, at in dropped.items()
    )
    return after


def _tags(frame: object) -> dict[str, str]:
    """The file of each tag column."""
    matches = (_TAG.fullmatch(name) for name in library_of(frame).names(frame))
    return {match[0]: match[1] for match in matches if match}


def _tagged(frame: object, file: str, argument: str) -> list[tuple[int, int]]:
    """Each position in the frame, with each row of `file` that it carries."""
    tags = [name for name, tagged in _tags(frame).items() if tagged == file]
    if not tags:
        raise ValueError(
            f"`{argument}` has no column `menba[{file}]`: call menba.tag() as the file is read,"
            " and keep that column"
        )
    return [
        (at, row)
        for name in tags
        for at, cell in enumerate(library_of(frame).column(frame, name))
        for row in _rows(cell, name)
    ]


def _rows(cell: Any, column: str) -> list[int]:
    if type(cell) is int and cell >= 1:
        return [cell]
    if cell is None or cell is getattr(sys.modules.get("pandas"), "NA", None):
        return []
    # An outer join in pandas turns integers into floats, and no match into NaN.
    if isinstance(cell, numbers.Real) and not isinstance(cell, bool):
        number = float(cell)
        if math.isnan(number):
            return []
        if number.is_integer() and number >= 1:
            return [int(number)]
    elif isinstance(cell, Iterable) and not isinstance(cell, str | bytes):
        return [row for element in cell for row in _rows(element, column)]
    raise ValueError(
        f"`{column}` holds {cell!r}, which is not a row:"
        " leave tags out of fills, casts and arithmetic, and aggregate them as lists"
    )
