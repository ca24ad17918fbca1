"""Finds import circles, and words them."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path

from .imports import Import, imports
from .syntax import Module, read_module

Graph = dict[Path, dict[Path, Import]]


def circles(root: Path) -> Iterator[str]:
    """Describes the shortest circles first, and none that shares an import with an earlier one."""
    files: Graph = {}
    folders: Graph = {}
    for found in imports(read_module(root)):
        files.setdefault(found.source.file, {}).setdefault(found.target.file, found)
        if pair := siblings(found.source, found.target):
            folders.setdefault(pair[0], {}).setdefault(pair[1], found)
    shown: set[Import] = set()
    for kind, graph in [("files", files), ("files or folders", folders)]:
        for circle in sorted(filter(None, (shortest(graph, start) for start in graph)), key=len):
            if shown.isdisjoint(circle):
                shown.update(circle)
                steps = (describe(step, root.parent) for step in circle)
                yield "\n".join([f"a circle of {len(circle)} {kind} in {root.parent}:", *steps])


def siblings(source: Module, target: Module) -> tuple[Path, Path] | None:
    """The two children of one parent that hold these modules, unless one holds the other."""
    pairs = zip(source.lineage(), target.lineage(), strict=False)
    return next(((a.file, b.file) for a, b in pairs if a.file != b.file), None)


def shortest(graph: Graph, start: Path) -> list[Import]:
    queue: deque[tuple[Path, list[Import]]] = deque([(start, [])])
    reached: set[Path] = set()
    while queue:
        file, steps = queue.popleft()
        for target, step in graph.get(file, {}).items():
            if target == start:
                return [*steps, step]
            if target not in reached:
                reached.add(target)
                queue.append((target, [*steps, step]))
    return []


def describe(step: Import, folder: Path) -> str:
    source, target = (module.file.relative_to(folder) for module in (step.source, step.target))
    return f"  {source}:{step.mention.line} takes `{'::'.join(step.mention.path)}` from {target}"
