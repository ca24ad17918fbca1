"""What the source of one Rust crate defines, imports and names, unit tests aside."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import tree_sitter_rust
from tree_sitter import Language, Node, Parser

PARSER = Parser(Language(tree_sitter_rust.language()))
SEGMENTS = {"identifier", "type_identifier", "crate", "self", "super"}

Segments = tuple[str, ...]


class Unreadable(Exception):
    """Source that cannot be checked. Passing over it could hide a circle."""


@dataclass(frozen=True)
class Mention:
    path: Segments
    line: int


@dataclass(frozen=True)
class Use:
    mention: Mention
    name: str
    """What the import is called in its module; `*` for a glob."""
    exported: bool


@dataclass(eq=False)
class Module:
    file: Path
    parent: Module | None
    children: dict[str, Module] = field(default_factory=dict)
    items: set[str] = field(default_factory=set)
    uses: list[Use] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)

    def walk(self) -> Iterator[Module]:
        yield self
        for child in self.children.values():
            yield from child.walk()

    def lineage(self) -> list[Module]:
        """The modules from the crate's root down to this one."""
        return [*self.parent.lineage(), self] if self.parent else [self]


def read_module(file: Path, parent: Module | None = None) -> Module:
    tree = PARSER.parse(file.read_bytes()).root_node
    if tree.has_error:
        while broken := next((child for child in tree.children if child.has_error), None):
            tree = broken
        raise Unreadable(f"{file}:{line(tree)}: this does not parse as Rust")
    module = Module(file, parent)
    owns_folder = parent is None or file.name == "mod.rs"
    read_items(module, tree, file.parent if owns_folder else file.with_suffix(""))
    return module


def read_items(module: Module, body: Node, folder: Path) -> None:
    for item in outside_tests(body):
        name = item.child_by_field_name("name")
        if name and item.type == "mod_item":
            module.children[text(name)] = read_child(module, item, folder / text(name))
            continue
        if name:
            module.items.add(text(name))
        module.mentions.extend(paths(list(tokens(module, item))))


def read_child(parent: Module, item: Node, stem: Path) -> Module:
    if body := item.child_by_field_name("body"):
        child = Module(parent.file, parent)
        read_items(child, body, stem)
        return child
    for file in (stem.with_suffix(".rs"), stem / "mod.rs"):
        if file.is_file():
            return read_module(file, parent)
    raise Unreadable(f"{parent.file}:{line(item)}: there is no {stem}.rs or {stem}/mod.rs")


def outside_tests(node: Node) -> Iterator[Node]:
    is_test = False
    for child in node.children:
        if child.type.endswith("_comment"):
            continue
        if child.type == "attribute_item":
            attribute = "".join(text(child).split())
            is_test |= attribute.startswith(("#[cfg(test)", "#[cfg(all(test,"))
        if not is_test:
            yield child
        elif child.type != "attribute_item":
            is_test = False


def tokens(module: Module, node: Node) -> Iterator[Node]:
    """The leaves under `node`, in macros too. Imports go to the module instead."""
    if node.type == "use_declaration":
        exported = node.children[0].type == "visibility_modifier"
        module.uses.extend(uses(part(node, "argument"), (), exported))
    elif node.child_count == 0:
        yield node
    elif node.type != "visibility_modifier":
        for child in outside_tests(node):
            yield from tokens(module, child)


def uses(node: Node, prefix: Segments, exported: bool) -> Iterator[Use]:
    if node.type == "scoped_use_list":
        start = node.child_by_field_name("path")
        yield from uses(part(node, "list"), prefix + (segments(start) if start else ()), exported)
    elif node.type == "use_list":
        for child in outside_tests(node):
            if child.is_named:
                yield from uses(child, prefix, exported)
    else:
        renamed = node.type == "use_as_clause"
        path = prefix + segments(part(node, "path") if renamed else node)
        name = text(part(node, "alias")) if renamed else path[-1]
        if path[-1] in ("*", "self"):
            path = path[:-1]
        yield Use(Mention(path, line(node)), path[-1] if name == "self" else name, exported)


def paths(leaves: list[Node]) -> Iterator[Mention]:
    """Every `a::b::c`, and each lone name that cannot be a variable, a field or a definition."""
    words = [text(leaf) for leaf in leaves] + ["", ""]
    for start, leaf in enumerate(leaves):
        is_segment = leaf.type in SEGMENTS or words[start] == "$crate"
        if not is_segment or words[start - 1] in ("::", ".", "fn"):
            continue
        if leaf.parent and leaf.parent.type == "enum_variant":
            continue
        end = start
        while words[end + 1] == "::" and words[end + 2].isidentifier():
            end += 2
        if end > start or words[start][0].isupper() or words[end + 1] in ("(", "!", "::"):
            path = (word.removeprefix("$") for word in words[start : end + 1 : 2])
            yield Mention(tuple(path), line(leaf))


def segments(node: Node) -> Segments:
    return tuple(word.strip().removeprefix("$") for word in text(node).split("::"))


def part(node: Node, name: str) -> Node:
    return node.children_by_field_name(name)[0]


def text(node: Node) -> str:
    return (node.text or b"").decode()


def line(node: Node) -> int:
    return node.start_point[0] + 1
