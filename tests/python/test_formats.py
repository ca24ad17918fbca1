"""Parquet, compressed files and shards, written by their own libraries, through the binary."""

import contextlib
import ctypes
import gzip
import hashlib
import json
import os
import struct
import time

import pyarrow
import pytest
from folders import Folder
from pyarrow import parquet

SECRET = "şule@example.org"
PEOPLE = [
    {"id": f"p{number}", "name": name, "contact": contact}
    for number, (name, contact) in enumerate(
        [("Fırat", "none"), ("Şule", SECRET), ("Irmak", "none"), ("Çağlar", "none")], 1
    )
]
KINDS = [".parquet", ".csv.gz", ".csv.zst", ".jsonl.gz", ".jsonl.zst"]
every_layout = pytest.mark.parametrize(
    "name",
    [
        "all.parquet",
        "all.csv.zst",
        "all.jsonl.gz",
        "part-*.parquet",
        "part-*.csv.gz",
        "part-*.jsonl.zst",
    ],
)


def encode(name, rows):
    if name.endswith(".parquet"):
        sink = pyarrow.BufferOutputStream()
        parquet.write_table(pyarrow.Table.from_pylist(rows), sink, compression="zstd")
        return sink.getvalue().to_pybytes()
    if ".csv" in name:
        lines = [",".join(rows[0]), *(",".join(row.values()) for row in rows)]
    else:
        lines = [json.dumps(row) for row in rows]
    text = "".join(f"{line}\n" for line in lines).encode()
    if name.endswith(".zst"):
        return pyarrow.compress(text, "zstd", asbytes=True)
    return gzip.compress(text, mtime=0) if name.endswith(".gz") else text


def decode(path):
    if path.suffix == ".parquet":
        return parquet.read_table(path).to_pylist()
    lines = pyarrow.input_stream(path).read().decode().splitlines()
    if ".csv" in path.name:
        return [dict(zip(lines[0].split(","), it.split(","), strict=True)) for it in lines[1:]]
    return [json.loads(line) for line in lines]


def shards_of(name, rows):
    if "*" not in name:
        return {name: rows}
    return {name.replace("*", "1"): rows[:2], name.replace("*", "2"): rows[2:]}


def copying(parent, name, rows=PEOPLE, key="id", copies="name", **source):
    """A project whose step copies each file that it is handed, byte for byte."""
    rule = {"match": {key: key}, "copies": {copies: copies}}
    files = {f"raw/{name}": {"key": key} | source}
    pipeline = {
        "menba": 1,
        "project": "formats",
        "sources": {"people": {"license": "CC0-1.0", "evidence": "bundled", "files": files}},
        "steps": {
            "copy": {
                "run": "cp raw/* out",
                "inputs": [f"raw/{name}"],
                "outputs": {f"out/{name}": {"key": key, "from": {f"raw/{name}": rule}}},
            }
        },
        "releases": {
            "people": {
                "license": "CC0-1.0",
                "outputs": [f"out/{name}"],
                "limitations": ["unconfined_run"],
            }
        },
    }
    data = {f"raw/{path}": encode(name, part) for path, part in shards_of(name, rows).items()}
    return Folder(parent, data | {"menba.yaml": pipeline})


def source_of(folder, file, key, *scope):
    (record,) = folder.ask("trace", file, "--key", key, *scope)["records"]
    (source,) = record["sources"]
    return source


@every_layout
def test_a_release_traces_and_a_withdrawn_record_leaves_it(tmp_path, name):
    folder = copying(tmp_path, name, public=["contact"]).release("people@1")
    source = source_of(folder, f"out/{name}", "p4", "--bundle", "dist")
    assert (source["file"], source["row"], source["values"]) == (f"raw/{name}", 4, PEOPLE[3])

    folder.menba("withdraw", f"raw/{name}", "--key", "p3", "--reason", "asked")
    assert not folder.ask("check", "people", status=1)["publishable"]
    folder.release("people@2", out="later")
    assert folder.ask("verify", "later")["valid"]
    released = [
        row for path in sorted((folder / "later/data/out").iterdir()) for row in decode(path)
    ]
    assert released == [*PEOPLE[:2], PEOPLE[3]]
    assert source_of(folder, f"out/{name}", "p4", "--bundle", "later")["row"] == 4
    (record,) = folder.ask("why", f"raw/{name}", "--key", "p3")["records"]
    assert [it["reason"] for it in record["excluded"]] == ["rights_blocked"]


@every_layout
def test_a_private_value_is_found_inside(tmp_path, name):
    folder = copying(tmp_path, name, private=["contact"])
    folder.menba("run")
    answer = folder.ask("check", "people", status=1)
    assert [it for it, found in answer["blocking"].items() if found["count"]] == [
        "public_metadata_leaks"
    ]
    assert SECRET not in json.dumps(answer, ensure_ascii=False)

    # The same value in a row that is withdrawn never reaches the step, so nothing leaks.
    folder.menba("withdraw", f"raw/{name}", "--key", "p2", "--reason", "asked")
    folder.release("people@1")


NESTED = [
    {"who": {"id": it["id"], "names": [it["name"], "x"]}, "links": [{"mail": it["contact"]}]}
    for it in PEOPLE
]


def test_pointers_reach_into_parquet(tmp_path):
    folder = copying(tmp_path, "all.parquet", NESTED, "/who/id", "/who/names/0", public="links")
    source = source_of(folder.release("people@1"), "out/all.parquet", "p2", "--bundle", "dist")
    assert (source["row"], json.loads(source["values"]["who"])) == (2, NESTED[1]["who"])
    folder.menba("withdraw", "raw/all.parquet", "--key", "p1", "--reason", "asked")
    folder.menba("run")
    assert decode(folder / "out/all.parquet") == NESTED[1:]

    # A step that changes a copied nested value breaks the rule for that record alone.
    changed = [{**NESTED[1], "who": {"id": "p2", "names": ["Other"]}}, *NESTED[2:]]
    pipeline = json.loads((folder / "menba.yaml").read_text())
    pipeline["steps"]["copy"] |= {"run": "cp all.parquet out", "code": ["all.parquet"]}
    folder.write("menba.yaml", pipeline)
    folder.write("all.parquet", encode("all.parquet", changed))
    folder.menba("run")
    unsupported = folder.ask("check", "people", status=1)["blocking"]["missing_support"]
    assert [item["key"] for item in unsupported["items"]] == [["p2"]]


def test_a_nested_private_value_is_found_in_parquet(tmp_path):
    private = ["/links/0/mail"]
    folder = copying(tmp_path, "all.parquet", NESTED, "/who/id", "/who/id", private=private)
    folder.menba("run")
    assert folder.ask("check", "people", status=1)["blocking"]["public_metadata_leaks"]["count"]


@contextlib.contextmanager
def watching(paths):
    """Gives a set that, afterwards, holds those of `paths` whose bytes were read."""
    libc, in_access = ctypes.CDLL(None), 1
    queue = libc.inotify_init1(os.O_NONBLOCK)
    watched = {libc.inotify_add_watch(queue, bytes(path), in_access): path for path in paths}
    assert len(watched) == len(paths) and -1 not in watched
    read = set()
    with open(queue, "rb", buffering=0) as events:
        yield read
        while batch := events.read(1 << 16):
            read |= {watched[it] for it, mask, *_ in struct.iter_unpack("iIII", batch) if mask & 1}


def blob_of(folder, path):
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    (blob,) = (folder / ".menba").rglob(f"*{digest[8:]}")
    return blob


@pytest.mark.parametrize("kind", [".csv", ".jsonl.zst", ".parquet"])
def test_only_a_changed_shard_is_hashed_and_indexed_again(tmp_path, kind):
    name = f"raw/part-*{kind}"
    source = {"files": {name: {"key": "id"}}}
    folder = Folder(
        tmp_path, {"menba.yaml": {"menba": 1, "project": "p", "sources": {"a": source}}}
    )
    shards = [folder / name.replace("*", str(number)) for number in range(4)]
    for shard, person in zip(shards, PEOPLE, strict=True):
        folder.write(shard, encode(name, [person]))
    # A file that was written within the last tick of the clock is always read again.
    time.sleep(0.05)
    folder.menba("run")

    folder.write(shards[2], encode(name, [PEOPLE[2], PEOPLE[2] | {"id": "p5"}]))
    # How to read the shards is told from the first, whose header the new one must have.
    copies = [blob_of(folder, shards[number]) for number in (1, 3)]
    with watching([*shards, *copies]) as read:
        folder.menba("run")
    assert read - {shards[0]} == {shards[2]}
    assert [source_of(folder, name, key)["row"] for key in ("p5", "p4")] == [4, 5]


def refused(folder, path):
    done = folder.menba("run", status=2)
    assert path in done.stdout + done.stderr
    assert not list(folder.root.glob("out/*"))
    return done.stdout + done.stderr


@pytest.mark.parametrize("kind", KINDS)
def test_a_truncated_shard_is_named(tmp_path, kind):
    folder = copying(tmp_path, f"part-*{kind}")
    path = f"raw/part-2{kind}"
    whole = (folder / path).read_bytes()
    for size in (0, 3, len(whole) // 2, len(whole) - 1):
        folder.write(path, whole[:size])
        assert "part-1" not in refused(folder, path)
    folder.write(path, whole)
    folder.menba("run")


@pytest.mark.parametrize("path, text", [("a.jsonl", '{"id": "p'), ("a.csv", 'id,name\np9,"Na')])
def test_plain_text_that_stops_within_a_record_is_named(tmp_path, path, text):
    folder = copying(tmp_path, path)
    folder.write(f"raw/{path}", text)
    refused(folder, f"raw/{path}")


def test_a_corrupt_parquet_footer_is_named(tmp_path):
    folder = copying(tmp_path, "part-*.parquet")
    path = "raw/part-2.parquet"
    whole = (folder / path).read_bytes()
    length = int.from_bytes(whole[-8:-4], "little")
    for damaged in [
        whole[:-4] + b"JUNK",
        whole[:-8] + b"\xff\xff\xff\x7fPAR1",
        whole[:-8] + b"\x05\0\0\0PAR1",
        whole[: -8 - length] + b"\xff" * length + whole[-8:],
        whole[: -8 - length] + b"\0" * length + whole[-8:],
    ]:
        folder.write(path, damaged)
        refused(folder, path)


def test_a_damaged_parquet_page_is_named_with_no_panic(tmp_path):
    folder = copying(tmp_path, "all.parquet")
    sink = pyarrow.BufferOutputStream()
    ids = pyarrow.Table.from_pylist(PEOPLE).select(["id", "name"])
    parquet.write_table(ids, sink, compression="none", write_statistics=False)
    whole = sink.getvalue().to_pybytes()
    # In the first page's header. The last is its count of values, on which the library panics.
    for offset in (4, 9, 12):
        folder.write("raw/all.parquet", whole[:offset] + b"\x7e" + whole[offset + 1 :])
        message = refused(folder, "raw/all.parquet")
    assert "a page contradicts itself" in message


@pytest.mark.parametrize("kind", [".csv", ".csv.gz", ".csv.zst", ".parquet"])
def test_shards_with_different_headers_are_named(tmp_path, kind):
    folder = copying(tmp_path, f"part-*{kind}")
    stray = [{"id": "p3", "name": "Irmak", "mail": "none"}]
    folder.write(f"raw/part-2{kind}", encode(kind, stray))
    assert f"raw/part-1{kind}" in refused(folder, f"raw/part-2{kind}")


def test_shards_that_were_each_indexed_before_are_compared_too(tmp_path):
    """`b.csv` is known from another glob, so nothing in the new file needs indexing."""
    files = {"a/*.csv": {}, "b/*.csv": {}}
    pipeline = {"menba": 1, "project": "p", "sources": {"a": {"files": files}}}
    folder = Folder(tmp_path, {"menba.yaml": pipeline, "a/a.csv": "x\n1\n", "b/b.csv": "y\n2\n"})
    folder.menba("run")
    folder.write("a/b.csv", "y\n2\n")
    refused(folder, "a/b.csv")
