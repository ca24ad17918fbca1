"""menba beside the programs whose files and protocols it takes: each is the judge of its own."""

import contextlib
import gzip
import hashlib
import json
import os
import pty
import random
import re
import sqlite3
import struct
import subprocess
import tempfile
import termios
from collections import Counter
from pathlib import Path

import mlcroissant
import pyarrow
import pytest
import services
import zstandard
from projects import REPOSITORY, second_verifier
from pyarrow import parquet
from rdflib import SKOS, Graph

import menba


def declare(project, source, run, output, rule=None):
    rule = {"match": {"id": "id"}} | (rule or {})
    pipeline = {
        "menba": 1,
        "project": "p",
        "sources": {
            "s": {"license": "CC0-1.0", "evidence": "bundled", "files": {source: {"key": "id"}}}
        },
        "steps": {
            "f": {
                "run": run,
                "inputs": [source],
                "outputs": {output: {"key": "id", "from": {source: rule}}},
            }
        },
        "releases": {"r": {"license": "CC0-1.0", "outputs": [output]}},
    }
    project.write("menba.yaml", json.dumps(pipeline, indent=1))
    Path("raw").mkdir(exist_ok=True)


def copying(project, name):
    declare(project, f"raw/{name}", f"cp raw/{name} out/{name}", f"out/{name}")
    return Path("raw", name)


def values(file, key, **scope):
    return menba.trace(file, key=key, **scope).json["records"][0]["sources"][0]["values"]


@pytest.mark.parametrize("kind", ["db", "parquet"])
def test_floats_are_spelled_as_python_spells_them(project, kind):
    seeded = random.Random(1)
    narrowed = [struct.unpack("f", struct.pack("f", seeded.uniform(-180, 180))) for _ in range(400)]
    rows = list(enumerate([1 + 2**-17, *(number for (number,) in narrowed)]))
    read = {
        "db": "sqlite3.connect('raw/a.db').execute('select * from t')",
        "parquet": "(it.values() for it in q.read_table('raw/a.parquet').to_pylist())",
    }
    script = "import sqlite3, pyarrow.parquet as q; print('id,x'); "
    script += f"[print(*it, sep=',') for it in {read[kind]}]"
    declare(
        project, f"raw/a.{kind}", f'python3 -c "{script}" > a.csv', "a.csv", {"copies": {"x": "x"}}
    )
    if kind == "db":
        with contextlib.closing(sqlite3.connect("raw/a.db")) as database, database:
            database.execute("create table t(id integer primary key, x real)")
            database.executemany("insert into t values (?, ?)", rows)
    else:
        parquet.write_table(
            pyarrow.table(list(zip(*rows, strict=True)), ["id", "x"]), "raw/a.parquet"
        )
    project.release("r")
    assert second_verifier("dist", "maintainer.pub").returncode == 0
    assert repr(rows[0][1]) == "1.0000076293945312"
    for scope in ({}, {"bundle": "dist"}):
        assert values("a.csv", "0", **scope)["x"] == "1.0000076293945312"
    # The digest covers the other spelling.
    digest = menba.trace("a.csv", key="0").json["records"][0]["sources"][0]["sha256"]
    assert digest == hashlib.sha256(b'{"id":0,"x":1.0000076293945313}').hexdigest()


MATH = """ceil(v) ceiling(v) floor(v) trunc(v) acos(v) acosh(v) asin(v) asinh(v) atan(v) atanh(v)
cos(v) cosh(v) degrees(v) exp(v) ln(v) log(v) log10(v) log2(v) radians(v) sin(v) sinh(v) sqrt(v)
tan(v) tanh(v) atan2(v,2) log(3,v) mod(v,2) pow(v,3) power(2,v) pi()""".split()


def test_math_functions_give_what_sqlite_s_own_give(project):
    columns = ", ".join(f"c{at} as ({call})" for at, call in enumerate(MATH))
    with contextlib.closing(sqlite3.connect(copying(project, "a.db"))) as database, database:
        database.executescript(f"create table t(id, v, {columns}); create index i on t(floor(v))")
        given = [4, 0.25, -2.5, 0, "7", " 1.5", "word", None, 100]
        database.executemany("insert into t(id, v) values (?, ?)", enumerate(given))
        expected = database.execute("select * from t").fetchall()
    project.command("run")
    project.command("withdraw", "raw/a.db", "--key=0", "--reason=asked")
    project.run()
    for row in expected[1:]:
        ours = list(values("out/a.db", str(row[0])).values())
        for call, own, theirs in zip(MATH, ours[2:], row[2:], strict=True):
            # SQLite's own last digit depends on its version and its C library.
            close = theirs and pytest.approx(theirs, rel=1e-14)
            assert (own and float(own)) == close, (call, row[1])


@pytest.mark.parametrize(
    "schema",
    [
        "create table t(id, v); create index i on t(v collate backward)",
        "create table t(id, v text collate backward unique)",
        "create table t(id, v text collate backward primary key) without rowid",
        "create table t(id, v); create table u(w text collate backward primary key)",
    ],
)
def test_a_collation_of_the_application_s_survives_a_withdrawal(project, schema):
    def connect(path):
        database = sqlite3.connect(path)
        database.create_collation("backward", lambda a, b: (a < b) - (a > b))
        return contextlib.closing(database)

    with connect(copying(project, "a.db")) as database, database:
        database.executescript(schema)
        database.executemany("insert into t values (?, ?)", [(n, f"v{n}") for n in range(900)])
        if " u(" in schema:
            database.execute("insert into u select 'w' || id from t")
            project.edit("menba.yaml", '.db"', '.db#t"')
            project.edit("menba.yaml", 'out/a.db#t",\n', 'out/a.db",\n')
    project.run()
    project.command(
        "withdraw", "raw/a.db#t" if " u(" in schema else "raw/a.db", "--key=500", "--reason=asked"
    )
    project.run()
    with connect("out/a.db") as database:
        assert database.execute("pragma integrity_check").fetchall() == [("ok",)]
        assert database.execute("select count(*), sum(id = 500) from t").fetchone() == (899, 0)


def test_long_windows_and_padded_gzip_are_read_and_garbage_is_not(project):
    text, more = b"id\n1\n", b"2\n"
    long = zstandard.ZstdCompressionParameters(window_log=31, enable_ldm=True)
    stream = zstandard.ZstdCompressor(compression_params=long).compressobj()
    packed = stream.compress(text + more) + stream.flush()
    assert zstandard.get_frame_parameters(packed).window_size == 1 << 31
    padded = gzip.compress(text) + bytes(700) + gzip.compress(more) + bytes(200_000)
    for name, content in {"a.csv.zst": packed, "a.csv.gz": padded}.items():
        copying(project, name).write_bytes(content)
        assert project.run().json["steps"][0]["outputs"][0]["records"] == 2
    Path("raw/a.csv.gz").write_bytes(padded + b"trailing words")
    with pytest.raises(menba.Error, match="damaged"):
        menba.run()


NESTED = [
    {"id": "a", "meta": {"lang": "tr", "a b": {"c": "x"}}, "tags": ["p"], "by": [{"n": "q"}]},
    {"id": "b", "meta": {"lang": "pt", "a b": None}, "tags": [], "by": []},
]
LEAVES = [
    {"id": "a", "meta/lang": "tr", "meta/a b/c": "x", "tags": ["p"], "by/n": ["q"]},
    {"id": "b", "meta/lang": "pt", "meta/a b/c": None, "tags": [], "by/n": []},
]
MAP = pyarrow.array([[("k", "v")]], pyarrow.map_(pyarrow.string(), pyarrow.string()))


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.jsonl", "".join(f"{json.dumps(it)}\n" for it in NESTED), LEAVES),
        ("a.parquet", pyarrow.Table.from_pylist(NESTED), LEAVES),
        ("a.parquet", pyarrow.table({"id": ["a"], "m": MAP}), [{"id": "a", "m": '{"k":"v"}'}]),
        (
            "a.jsonl",
            '{"id":"a","m":{"k":1}}\n{"id":"b","m":"plain"}\n',
            [{"id": "a", "m": '{"k":1}'}, {"id": "b", "m": "plain"}],
        ),
        (
            "a.tsv",
            'id\tt\na\t"open\nb\tplain\nc\tclose"\n',
            [{"id": "a", "t": '"open'}, {"id": "b", "t": "plain"}, {"id": "c", "t": 'close"'}],
        ),
    ],
)
def test_mlcroissant_loads_the_right_rows(project, name, content, expected):
    source = copying(project, name)
    source.write_text(content) if isinstance(content, str) else parquet.write_table(content, source)
    project.release("r")
    project.command(
        "export", "croissant", "--bundle=dist", "--out=c.json", "--url=https://example.org/r"
    )
    dataset = mlcroissant.Dataset("c.json")
    metadata, (records,) = dataset.metadata, dataset.metadata.record_sets
    assert (metadata.url, metadata.creators[0].name) == ("https://example.org/r", "p")
    assert metadata.date_published

    def text(value):
        if isinstance(value, list):
            return [text(it) for it in value]
        return value.decode() if isinstance(value, bytes) else value

    names = {field.uuid: field.name for field in records.fields}
    loaded = [{names[it]: text(row[it]) for it in row} for row in dataset.records(records.uuid)]
    assert loaded == expected


@pytest.mark.parametrize(
    "body",
    [
        "package a {\nclass X\nX --> Y\n}\npackage b {\nclass X\nX --> Y\n}\nZ --> a.X",
        "package a {\npackage util {\nclass U\n}\n}\npackage b {\npackage util {\nclass U",
        "class B\npackage p {\nclass C extends B\n}",
        "package a {\nclass X\n}\npackage b {\nclass X\n}\nclass Y\nY --> X",
        "set separator none\npackage a {\nclass X\n}\npackage b {\nclass Y\nY --> X\n}",
        "node one {\ncomponent A\n}\nnode two {\ncomponent B\nB --> A\n}",
    ],
)
def test_plantuml_has_as_many_elements_of_each_name(project, body):
    project.write("a.puml", f"@startuml\n{body}\n@enduml\n")
    jar = REPOSITORY / "target/plantuml/lib/plantuml.jar"
    subprocess.run(["java", "-jar", jar, "-Playout=smetana", "-tsvg", "a.puml"], check=True)
    drawn = re.findall('data-qualified-name="([^"]+)"', Path("a.svg").read_text())
    project.command(
        "arch", "convert", "plantuml", "a.puml", "--base-iri=https://example.org/", "-oa.nt"
    )
    # rdflib does not read the triple terms of relationships.
    plain = [line for line in Path("a.nt").read_text().splitlines() if "<<(" not in line]
    labels = Graph().parse(data="\n".join(plain), format="nt").subject_objects(SKOS.prefLabel)
    ours = Counter(str(label) for node, label in labels if "/element/" in node)
    assert ours == Counter(name.rsplit(".", 1)[-1] for name in drawn)


@pytest.fixture
def locked(project, monkeypatch):
    """A project whose key has a passphrase."""
    keygen = ["ssh-keygen", "-q", "-t", "ed25519", "-a", "1", "-N", "open sesame", "-f", "../key"]
    subprocess.run(keygen, check=True)
    monkeypatch.setenv("MENBA_KEY", os.path.abspath("../key"))
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    copying(project, "a.csv").write_text("id\n1\n")
    return project


def typing(passphrase, *command):
    """The status and the screen of a command on a terminal of its own."""
    child, terminal = pty.fork()
    if child == 0:
        os.execvp(command[0], command)
    screen = b""
    with contextlib.suppress(OSError):
        while shown := os.read(terminal, 1024):
            screen += shown
            if b"assphrase " in shown and shown.rstrip().endswith(b":"):
                # The prompt comes before the echo is turned off, which discards what was typed.
                services.wait_for(lambda: not termios.tcgetattr(terminal)[3] & termios.ECHO)
                os.write(terminal, passphrase + b"\n")
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), screen.decode()


def test_a_passphrase_is_asked_for_once_and_only_to_sign(locked):
    alone = subprocess.run(["menba", "run"], start_new_session=True, capture_output=True, text=True)
    assert (alone.returncode, "ssh-add" in alone.stderr) == (2, True)
    status, screen = typing(b"wrong", "menba", "run")
    assert (status, "the passphrase is wrong" in screen) == (2, True)
    assert typing(b"open sesame", "menba", "run")[0] == 0
    assert locked.command("key").stdout.split()[1] == Path("../key.pub").read_text().split()[1]
    status, screen = typing(b"open sesame", "menba", "publish", "r@1", "--approve", "--out=dist")
    assert (status, screen.count("Passphrase"), "sesame" in screen) == (0, 1, False)
    assert menba.verify("dist", trust="../key.pub").authenticated


def test_the_agent_signs_for_a_locked_key_and_for_its_public_half(locked, monkeypatch):
    with tempfile.TemporaryDirectory() as folder:
        socket = f"{folder}/agent"
        agent = subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.DEVNULL)
        try:
            services.wait_for(lambda: os.path.exists(socket))
            monkeypatch.setenv("SSH_AUTH_SOCK", socket)
            assert typing(b"open sesame", "ssh-add", "../key")[0] == 0
            locked.run()
            monkeypatch.setenv("MENBA_KEY", os.path.abspath("../key.pub"))
            locked.release("r")
        finally:
            agent.kill()
            agent.wait()


FIRST_LANDLOCK = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sys/syscall.h>
long syscall(long number, long a, long b, long c, long d, long e, long f) {
    long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
    int asks_version = number == SYS_landlock_create_ruleset && (int)c == 1;
    return asks_version ? VERSION : real(number, a, b, c, d, e, f);
}
"""


@pytest.mark.parametrize(("version", "is_confined"), [(1, False), (2, True)])
def test_a_rename_between_folders_works_at_every_landlock(
    project, monkeypatch, version, is_confined
):
    compiler = ["cc", "-shared", "-fPIC", f"-DVERSION={version}", "-xc", "-", "-o", "../shim.so"]
    subprocess.run(compiler, input=FIRST_LANDLOCK, text=True, check=True)
    rename = "cp raw/a.csv . && python3 -c \"import os; os.rename('a.csv', 'out/a.csv')\""
    declare(project, "raw/a.csv", rename, "out/a.csv")
    Path("raw/a.csv").write_text("id\n1\n")
    monkeypatch.setenv("LD_PRELOAD", os.path.abspath("../shim.so"))
    assert (project.run().steps[0].sandbox != "none") == is_confined
