"""Which file of a crate imports which: each path is followed to the file that defines its item."""

from collections.abc import Iterator
from dataclasses import dataclass

from .syntax import Mention, Module, Segments


@dataclass(frozen=True)
class Import:
    source: Module
    target: Module
    mention: Mention


@dataclass(frozen=True)
class Found:
    module: Module | None
    """Where the item is defined, or the module itself. `None` is another crate."""
    is_module: bool = False


Visited = frozenset[tuple[Module, str]]


def imports(root: Module) -> Iterator[Import]:
    for module in root.walk():
        mentions = list(module.mentions)
        for use in module.uses:
            target = resolve(module, use.mention.path).module
            hands_on_a_child = use.exported and target and module in target.lineage()
            if not hands_on_a_child:
                mentions.append(use.mention)
        for mention in sorted(mentions, key=lambda mention: mention.line):
            found = resolve(module, mention.path)
            if found.module and not found.is_module and found.module.file != module.file:
                yield Import(module, found.module, mention)


def resolve(
    module: Module, path: Segments, seen: Visited = frozenset(), want_module: bool = False
) -> Found:
    here = Found(module, is_module=True)
    for number, name in enumerate(path):
        if not (here.is_module and here.module):
            break
        found = look_up(here.module, name, seen, want_module or number + 1 < len(path))
        # A name that a module is known to have, but does not spell out, comes from a macro.
        here = found or Found(here.module if number else None)
    return here


def look_up(
    module: Module, name: str, seen: Visited, want_module: bool, from_inside: bool = True
) -> Found | None:
    """A module and a function may share a name, so the caller says which it would rather have."""
    named = {"crate": module.lineage()[0], "self": module, "super": module.parent}
    child = named.get(name) or module.children.get(name)
    if child and want_module:
        return Found(child, is_module=True)
    if name in module.items:
        return Found(module)
    if (module, name) in seen:
        return None
    seen |= {(module, name)}
    visible = [use for use in module.uses if use.exported or from_inside]
    for use in visible:
        if use.name == name:
            return resolve(module, use.mention.path, seen, want_module)
    if child:
        return Found(child, is_module=True)
    for use in visible:
        if use.name == "*":
            glob = resolve(module, use.mention.path, seen, want_module=True)
            if glob.is_module and glob.module:
                inside = glob.module in module.lineage()
                if found := look_up(glob.module, name, seen, want_module, inside):
                    return found
    return None
