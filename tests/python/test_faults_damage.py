"""One bit of a stored file flips, while its size and its time stay as they were."""

import json
import os
import random
import sqlite3
from contextlib import closing

import pytest
from faults import EXHAUSTIVE, OLD_OUTPUT, Site, try_each

LEDGER = ".menba/ledger.sqlite"
LEDGER_FLIPS = 600 if EXHAUSTIVE else 30


def bundle(site):
    files = (path for path in (site.root / "dist").rglob("*") if path.is_file())
    return {path.relative_to(site.root): path.read_bytes() for path in files}


@pytest.fixture(scope="module")
def approved(tmp_path_factory):
    """A project that has only to publish, and the bundle that it would write."""
    template = Site.lay_out(tmp_path_factory.mktemp("damage") / "template")
    template.menba("run")
    template.menba(
        "approve", "wells@1", "--candidate", template.menba("check", "wells")["candidate"]
    )
    with template.copy() as site:
        site.menba("publish", "wells@1", "--out", "dist")
        return template, bundle(site)


def flip(path, offset):
    before = path.stat()
    content = bytearray(path.read_bytes())
    content[offset] ^= 1
    path.chmod(0o644)
    path.write_bytes(content)
    path.chmod(before.st_mode)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def assert_nothing_wrong_is_published(site, expected):
    if site.attempt("publish", "wells@1", "--out", "dist").returncode == 0:
        assert bundle(site) == expected
        (site.root / "dist").rename(site.root / "first")
    assert "dist" not in site.paths()
    if site.attempt("publish", "wells@2", "--approve", "--out", "dist").returncode == 0:
        site.assert_whole_release(OLD_OUTPUT)
    else:
        assert "dist" not in site.paths()


def test_damage_to_each_blob_is_found(approved):
    template, expected = approved

    def trial(blob):
        with template.copy() as site:
            path = site.root / blob
            flip(path, random.Random(path.stat().st_size).randrange(path.stat().st_size))
            done = site.attempt("--json", "fsck")
            assert done.returncode == 3
            named = [damage["blob"] for damage in json.loads(done.stdout)["damage"]]
            assert blob.parent.name + blob.name in named
            assert_nothing_wrong_is_published(site, expected)

    blobs = [path for path in template.root.glob(".menba/blobs/??/*") if path.stat().st_size]
    assert len(blobs) > 10
    try_each(trial, [path.relative_to(template.root) for path in blobs])
    print(f"{len(blobs)} blobs")


def content_of(ledger):
    """The schema and every row, or None if SQLite cannot read them."""
    try:
        with closing(sqlite3.connect(f"file:{ledger}?immutable=1", uri=True)) as database:
            return list(database.iterdump())
    except (sqlite3.Error, UnicodeError):
        return None


def test_damage_to_the_ledger_is_found(approved):
    template, expected = approved
    whole = content_of(template.root / LEDGER)
    assert whole

    def trial(offset):
        with template.copy() as site:
            flip(site.root / LEDGER, offset)
            changed = content_of(site.root / LEDGER) != whole
            found = site.attempt("fsck").returncode != 0
            # A bit in a page's unused space changes nothing.
            assert found or not changed
            assert_nothing_wrong_is_published(site, expected)
            return found

    # Most of a small ledger is empty space.
    used = [offset for offset, byte in enumerate((template.root / LEDGER).read_bytes()) if byte]
    found = try_each(trial, random.Random(1).sample(used, LEDGER_FLIPS))
    print(f"fsck found {sum(found)} of {len(found)} flips; the others changed no content")
    assert any(found)
