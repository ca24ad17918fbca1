"""Report a step's lineage to menba, and ask menba about a project or a bundle.

In a step, `cite` and `exclude` report one record at a time. `tag`, `cite_frame` and
`exclude_dropped` report a pandas or Polars frame, or a Hugging Face dataset. Outside `menba run`
they write nothing, so the same script runs by itself.

`add`, `learn`, `run`, `check`, `verify`, `trace`, `why`, `impact`, `withdraw` and `lift` call the
`menba` command, and return the objects of `menba.answers`.
"""

from menba import answers
from menba._commands import Error, add, check, learn, run, trace, verify, why
from menba._frames import cite_frame, exclude_dropped, tag
from menba._report import Reason, Record, cite, exclude
from menba._takedown import impact, lift, withdraw

__all__ = [
    "Error",
    "Reason",
    "Record",
    "add",
    "answers",
    "check",
    "cite",
    "cite_frame",
    "exclude",
    "exclude_dropped",
    "impact",
    "learn",
    "lift",
    "run",
    "tag",
    "trace",
    "verify",
    "why",
    "withdraw",
]
