"""The check that imports run one way, on small workspaces made to pass it and to trip it."""

import os
import runpy
import subprocess
import sys

import pytest
from projects import REPOSITORY

LIB = "mod a; mod b; pub use b::B; pub use b::B as Other;"
B = "use crate::a::A; pub struct B; pub fn make() {} pub trait Shape {}"


def crate(root, name, files, manifest=""):
    (root / "Cargo.toml").write_text('[workspace]\nresolver = "3"\nmembers = ["menba*"]\n')
    package = f'[package]\nname = "{name}"\nedition = "2024"\n{manifest}'
    for path, text in {"../Cargo.toml": package, **files}.items():
        file = root / name / "src" / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)


def python(root, *arguments):
    environment = {**os.environ, "PYTHONPATH": str(REPOSITORY)}
    command = [sys.executable, *arguments]
    done = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)
    assert done.stderr == ""
    return done.returncode, done.stdout


def check(root, files=None):
    if files:
        crate(root, "menba", files)
    return python(root, "-m", "tools.layers")


@pytest.mark.parametrize(
    "a",
    [
        "use crate::b::B;",
        "use super::b::Shape as _;",
        "use crate::{a::{self}, b::{make, B}};",
        "use crate::B;",
        "use crate::Other;",
        "pub use crate::b::B;",
        "use crate::b; fn f() { b::make() }",
        "use crate::b::{self as far}; fn f() { far::make() }",
        "use crate::b::*; fn f() { make() }",
        "use super::*; fn f(_: B) {}",
        "fn f() { use crate::b::make; }",
        "fn f() -> Vec<crate::B> { todo!() }",
        "fn f() { vec![self::super::b::make()]; }",
        "macro_rules! m { () => { $crate::b::make() } }",
        "mod inner { use super::super::b::B; }",
        "use crate::b::DefinedByAMacro;",
        "#[cfg(test)] mod tests {} use crate::B;",
        "#[cfg(not(test))] use crate::B;",
    ],
)
def test_a_circle_is_found_however_it_is_written(tmp_path, a):
    code, said = check(tmp_path, {"lib.rs": LIB, "a.rs": f"pub struct A; {a}", "b.rs": B})
    assert code == 1
    assert "a circle of 2 files" in said


@pytest.mark.parametrize(
    "a",
    [
        "#[cfg(test)]\n/// Tests.\n#[allow(unused)] mod tests { use crate::b::B; }",
        "impl A { #[cfg(test)] fn f(_: crate::B) {} }",
        '/// See [`crate::B`].\nconst TEXT: &str = "use crate::b::B;"; // crate::b::B',
        "use other::b::B; fn f(b: B) { b.make() }",
        "use super::*; struct B; fn f(_: B) {}",
    ],
)
def test_what_only_looks_like_an_import_passes(tmp_path, a):
    assert check(tmp_path, {"lib.rs": LIB, "a.rs": f"pub struct A; {a}", "b.rs": B}) == (0, "")


def test_a_parent_may_hand_on_what_a_child_defines_but_not_use_it(tmp_path):
    parent = "mod child; pub use child::child; pub struct Parent;"
    files = {"lib.rs": "mod a;", "a/child.rs": "use super::Parent;\npub fn child() {}"}
    assert check(tmp_path, {**files, "a/mod.rs": parent}) == (0, "")
    code, said = check(tmp_path, {**files, "a/mod.rs": parent + "\nfn f() { child() }"})
    assert code == 1
    assert said.splitlines()[:3] == [
        "a circle of 2 files in menba/src:",
        "  a/mod.rs:2 takes `child` from a/child.rs",
        "  a/child.rs:1 takes `super::Parent` from a/mod.rs",
    ]


def test_a_glob_does_not_hand_on_private_imports(tmp_path):
    parent = "mod a; mod b; pub use a::*; pub use b::*; pub struct Both(A, B);"
    files = {"lib.rs": parent, "a.rs": "use super::B; pub struct A(B);", "b.rs": "pub struct B;"}
    assert check(tmp_path, files) == (0, "")


def test_a_folder_counts_as_one_beside_its_siblings(tmp_path):
    files = {"lib.rs": "mod a; mod b;", "a/mod.rs": "mod low; mod high;", "a/high.rs": ""}
    files |= {"a/low.rs": "pub struct Low;", "b.rs": "use crate::a::low::Low; pub struct B;"}
    assert check(tmp_path, files) == (0, "")
    code, said = check(tmp_path, {**files, "a/high.rs": "use crate::b::B;"})
    assert code == 1
    assert "a circle of 2 files or folders" in said


def test_a_long_circle_is_shown_once(tmp_path):
    files = {f"{a}.rs": f"use crate::{b}::X as _; pub struct X;" for a, b in ["ab", "bc", "ca"]}
    code, said = check(tmp_path, {"lib.rs": "mod a; mod b; mod c;", **files})
    assert (code, said.count("a circle"), said.count(" takes ")) == (1, 1, 3)


@pytest.mark.parametrize(
    ("source", "cause"), [("\nfn f( {", "lib.rs:2: this does not parse"), ("mod a;", "there is no")]
)
def test_source_that_cannot_be_read_fails(tmp_path, source, cause):
    code, said = check(tmp_path, {"lib.rs": source})
    assert code == 1
    assert cause in said


@pytest.mark.parametrize(
    ("dependency", "expected"), [("menba-curation", 0), ("menba-release", 1), ("menba-core", 1)]
)
def test_a_crate_depends_only_on_what_its_row_names(tmp_path, dependency, expected):
    crate(tmp_path, dependency, {"lib.rs": ""})
    manifest = f'[dependencies]\nalias = {{ package = "{dependency}", path = "../{dependency}" }}'
    crate(tmp_path, "menba-run", {"lib.rs": ""}, manifest)
    code, said = check(tmp_path)
    assert code == expected
    assert (f"menba-run depends on {dependency}" in said) == bool(expected)


def test_a_new_crate_needs_a_row(tmp_path):
    crate(tmp_path, "menba-new", {"lib.rs": ""})
    code, said = check(tmp_path)
    assert code == 1
    assert "menba-new has no row" in said


def test_the_table_itself_runs_one_way():
    above = set()
    for name, allowed in runpy.run_path(REPOSITORY / "tools/layers/arrows.py")["ALLOWED"].items():
        assert allowed <= above, name
        above.add(name)
