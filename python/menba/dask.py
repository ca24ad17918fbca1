"""Runs the shards of `foreach` steps on a Dask cluster. The workers share the project's ledger."""

import tempfile
from typing import TYPE_CHECKING, Any

from menba._commands import Error, _ask
from menba._report import StrPath
from menba.answers import Run, Worked

if TYPE_CHECKING:
    from distributed import Client


def run(
    client: "Client",
    *steps: str,
    project: StrPath = ".",
    worker_folder: StrPath | None = None,
    retries: int = 1,
) -> Run:
    """As `menba.run`, with each shard that is still to run as a task of `client`.

    A worker needs `menba`, the step's programs, and `MENBA_LEDGER` and `MENBA_BLOBS` in its
    environment. It works in a temporary folder, or in `worker_folder`: name a checkout there if a
    step's `tools` lie in the project. A shard that still fails after `retries` raises `menba.Error`
    once the others are done.
    """
    handed_out: set[str] = set()
    while True:
        answer = _ask(Run, project, ["run", "--hand-out", "--", *steps], show_progress=True)
        tickets = [each for step in answer.steps for each in step.tickets]
        if not tickets:
            return answer
        if again := next((each for each in tickets if each.ticket in handed_out), None):
            raise Error(
                "other_environment",
                f"`{again.shard}` has run on a worker, with other programs or packages than here",
                "give the workers and this machine the same image",
            )
        handed_out.update(each.ticket for each in tickets)
        submitting: Any = client
        tasks = [
            submitting.submit(_work, each.ticket, worker_folder, retries=retries, pure=False)
            for each in tickets
        ]
        failures = [failure for task in tasks if (failure := task.exception()) is not None]
        if failures:
            raise failures[0]


def _work(ticket: str, folder: StrPath | None) -> None:
    with tempfile.TemporaryDirectory(prefix="menba-") as scratch:
        worked = _ask(Worked, folder or scratch, ["work", ticket])
    if worked.failure:
        message = f"step `{worked.step}`, on `{worked.shard}`: {worked.failure.message}"
        raise Error(
            worked.failure.code, f"{message}\n{worked.log or ''}".strip(), worked.failure.hint
        )
