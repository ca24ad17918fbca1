"""What the functions that call the `menba` command return.

Names follow the command's JSON. Each whole answer keeps that JSON in `json`, with the members that
have no attribute here. Counts are complete; lists stop at the call's `limit`. menba makes these
objects, and may give them more attributes.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Failure:
    code: str
    message: str
    hint: str | None = None


@dataclass(frozen=True, kw_only=True)
class Added:
    """The step that `add` wrote into `menba.yaml`."""

    step: str
    sources: tuple[str, ...]
    code: tuple[str, ...]
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Ticket:
    """A shard that is still to run."""

    shard: str
    ticket: str


@dataclass(frozen=True, kw_only=True)
class Worked:
    """What came of one ticket."""

    step: str
    shard: str
    failure: Failure | None = None
    log: str | None = None


@dataclass(frozen=True, kw_only=True)
class Step:
    name: str
    status: str
    """`ran`, `reused`, `fresh`, `failed`, `skipped`, or `waiting` for its `tickets`."""
    tickets: tuple[Ticket, ...] = ()
    run: str | None = None
    sandbox: str | None = None
    """The level that was enforced: `full`, `files` or `none`."""
    error: Failure | None = None
    log: str | None = None
    """The end of what a failed command printed."""


@dataclass(frozen=True, kw_only=True)
class Run:
    """True if no step failed or was skipped."""

    steps: tuple[Step, ...]
    json: Mapping[str, Any] = field(repr=False)

    def __bool__(self) -> bool:
        return all(step.status in ("ran", "reused", "fresh") for step in self.steps)


@dataclass(frozen=True, kw_only=True)
class LearnedRule:
    output: str
    input: str
    rule: str | None = None
    """As YAML on one line. `None` if no rule is written."""
    confirmed: int | None = None
    """How many records of the output a trial gave again."""
    reason: str | None = None
    """Why the rule is `whole`, or why there is none."""


@dataclass(frozen=True, kw_only=True)
class LearnedStep:
    name: str
    rules: tuple[LearnedRule, ...]
    reruns: int


@dataclass(frozen=True, kw_only=True)
class Learned:
    """True if the steps ran, and each output has a rule for each input, if only `whole`."""

    steps: tuple[LearnedStep, ...]
    diff: str
    written: bool
    json: Mapping[str, Any] = field(repr=False)

    def __bool__(self) -> bool:
        ran = all(step["status"] not in ("failed", "skipped") for step in self.json["run"]["steps"])
        return ran and all(rule.rule for step in self.steps for rule in step.rules)


@dataclass(frozen=True, kw_only=True)
class Blocker:
    file: str | None = None
    row: int | None = None
    key: tuple[str, ...] = ()
    cause: str
    cure: str


@dataclass(frozen=True, kw_only=True)
class BlockingSet:
    """True if anything is in it."""

    count: int
    items: tuple[Blocker, ...]

    def __bool__(self) -> bool:
        return self.count > 0


@dataclass(frozen=True, kw_only=True)
class Trial:
    """What rerunning a step showed: `confirmed` on so many `records`, or `untested` and `why`."""

    verdict: str
    records: int | None = None
    why: str | None = None


@dataclass(frozen=True, kw_only=True)
class StepLineage:
    """What the lineage of one step rests on, at its weakest."""

    step: str
    assurance: str
    """`declared`, `checked` against the bytes, or `confirmed` by a trial."""
    trial: Trial | None = None
    unchecked_exclusions: tuple[str, ...] = ()
    summary: str


@dataclass(frozen=True, kw_only=True)
class Context:
    """Fields that also depend on every record of an input.

    In a trace, `file` is that input. In `why`, it is the output that has the fields.
    """

    fields: tuple[str, ...]
    file: str


@dataclass(frozen=True, kw_only=True)
class Citation:
    """How a record cites one input of its step."""

    file: str
    basis: str
    assurance: str
    trial: Trial | None = None
    count: int


@dataclass(frozen=True, kw_only=True)
class Check:
    """True if the candidate can be published."""

    candidate: str
    publishable: bool
    limitations: tuple[str, ...]
    lineage: tuple[StepLineage, ...] = ()
    blocking: Mapping[str, BlockingSet]
    """Every set by its name, the empty ones too."""
    json: Mapping[str, Any] = field(repr=False)

    def __bool__(self) -> bool:
        return self.publishable


@dataclass(frozen=True, kw_only=True)
class Verification:
    """True if the bundle is valid."""

    valid: bool
    authenticated: bool
    """Whether one of the keys in `trust` signed it."""
    release: str | None = None
    problems: tuple[str, ...]
    lineage: tuple[StepLineage, ...] = ()
    json: Mapping[str, Any] = field(repr=False)

    def __bool__(self) -> bool:
        return self.valid


@dataclass(frozen=True, kw_only=True)
class StepRun:
    id: str
    step: str


@dataclass(frozen=True, kw_only=True)
class Assertion:
    id: str
    kind: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Span:
    """A range of a field's text, in characters from 0. The end is exclusive."""

    field: str
    start: int
    end: int


@dataclass(frozen=True, kw_only=True)
class Source:
    """The far end of a path.

    A whole file has no `row`. A restricted source, seen through a bundle, has only `id`, `role` and
    `class_`.
    """

    id: str | None = None
    source: str | None = None
    file: str | None = None
    row: int | None = None
    key: tuple[str, ...] = ()
    sha256: str | None = None
    values: Mapping[str, str | None] | None = None
    role: str
    basis: str | None = None
    class_: str
    shard: str | None = None
    line: int | None = None
    spans: tuple[Span, ...] = ()


@dataclass(frozen=True, kw_only=True)
class TracedRecord:
    id: str | None = None
    file: str
    row: int
    key: tuple[str, ...]
    values: Mapping[str, str | None] | None = None
    runs: tuple[StepRun, ...]
    source_count: int
    sources: tuple[Source, ...]
    assertions: tuple[Assertion, ...]
    from_: tuple[Citation, ...] = ()
    context: tuple[Context, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Trace:
    count: int
    records: tuple[TracedRecord, ...]
    """One, unless the key repeats."""
    json: Mapping[str, Any] = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Hop:
    file: str
    row: int
    key: tuple[str, ...]
    step: str | None = None
    """The step that made this record. The first hop of a path has none."""


@dataclass(frozen=True, kw_only=True)
class Use:
    """A record of a final output, and one path to it."""

    file: str
    row: int
    key: tuple[str, ...]
    path: tuple[Hop, ...]


@dataclass(frozen=True, kw_only=True)
class Exclusion:
    """Where the record, or one made from it, was left out."""

    step: str
    reason: str
    file: str
    row: int
    of: int | None = None
    """For a duplicate, the row that is kept in its place."""
    assertion: Assertion | None = None


@dataclass(frozen=True, kw_only=True)
class ExplainedRecord:
    id: str | None = None
    file: str
    row: int
    key: tuple[str, ...]
    values: Mapping[str, str | None] | None = None
    used_by_count: int
    used_by: tuple[Use, ...]
    excluded_count: int
    excluded: tuple[Exclusion, ...]
    uncited: tuple[Span, ...] = ()
    context: tuple[Context, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Why:
    count: int
    records: tuple[ExplainedRecord, ...]
    """One, unless the key repeats."""
    json: Mapping[str, Any] = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Records:
    """Some records of one file."""

    file: str
    count: int
    rows: tuple[int, ...]
    keys: tuple[tuple[str, ...], ...]


@dataclass(frozen=True, kw_only=True)
class Impact:
    records: int
    """How many records the question names."""
    missing: tuple[tuple[str, ...], ...]
    duplicates: tuple[Records, ...]
    outputs: tuple[Records, ...]
    releases: tuple[str, ...]
    unsearched: tuple[str, ...]
    json: Mapping[str, Any] = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Withdrawn:
    id: str
    dry_run: bool
    records: int
    """How many records of the current capture it takes, duplicates included."""
    missing: tuple[tuple[str, ...], ...]
    """The keys that the current capture lacks. They are withdrawn too."""
    duplicates: tuple[Records, ...]
    readable: tuple[str, ...]
    """The tests that `menba.lock` holds as they were written."""
    outputs: tuple[Records, ...]
    """What it reaches, in a dry run."""
    releases: tuple[str, ...]
    unsearched: tuple[str, ...]
    warnings: tuple[str, ...]
    json: Mapping[str, Any] = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Lift:
    id: str
    withdrawal: str
    warnings: tuple[str, ...]
    json: Mapping[str, Any] = field(repr=False)
