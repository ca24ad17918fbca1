"""The same four operations on each library's frame. No library is imported here."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Library:
    names: Callable[[Any], list[str]]
    column: Callable[[Any, str], list[object]]
    numbered: Callable[[Any, str], object]
    without: Callable[[Any, list[str]], object]


_LIBRARIES = {
    ("pandas", "DataFrame"): Library(
        names=lambda frame: [name for name in frame.columns if isinstance(name, str)],
        column=lambda frame, name: frame[name].tolist(),
        numbered=lambda frame, name: frame.assign(**{name: range(1, len(frame) + 1)}),
        without=lambda frame, names: frame.drop(columns=names),
    ),
    ("polars", "DataFrame"): Library(
        names=lambda frame: frame.columns,
        column=lambda frame, name: frame.get_column(name).to_list(),
        numbered=lambda frame, name: frame.hstack(
            frame.with_row_index(name, offset=1).get_column(name).to_frame()
        ),
        without=lambda frame, names: frame.drop(names),
    ),
    ("datasets", "Dataset"): Library(
        names=lambda frame: frame.column_names,
        column=lambda frame, name: frame.select_columns(name).to_dict()[name],
        numbered=lambda frame, name: frame.add_column(name, list(range(1, len(frame) + 1))),
        without=lambda frame, names: frame.remove_columns(names),
    ),
}


def library_of(frame: object) -> Library:
    for (module, name), library in _LIBRARIES.items():
        if isinstance(frame, getattr(sys.modules.get(module), name, ())):
            return library
    raise TypeError(
        "expected a pandas or Polars DataFrame or a Hugging Face Dataset, not"
        f" {type(frame).__name__}: collect a lazy frame, or pick one split"
    )
