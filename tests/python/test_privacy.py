"""Private values in files that pandas, pyarrow, SQLite and the archivers of Python write."""

import json
import subprocess
from textwrap import dedent

import pytest

NOTE = " ".join(f"symptom{number}" for number in range(700))
PEOPLE = f"""\
id,email,phone,note
1,bob.jones@example.org,4155550123,{NOTE}
2,carol.white@example.org,4155550188,seen on Friday
"""
PIPELINE = """\
menba: 1
project: clinic
sources:
  people:
    license: CC0-1.0
    files:
      raw/people.csv: { key: id, private: [email, phone, note] }
steps:
  write:
    run: python3 write.py
    code: [write.py]
    inputs: [raw/people.csv]
    outputs:
      "OUT": { from: { raw/people.csv: whole } }
releases:
  clinic: { license: CC0-1.0, outputs: ["OUT"] }
"""
# With LEAK false, the same script writes other values in the same way.
PRELUDE = """\
import csv, gzip, io, lzma, sqlite3, struct, tarfile, zipfile
bob, carol = csv.DictReader(open("raw/people.csv"))
email, phone, note = bob["email"], int(bob["phone"]), bob["note"]
if not LEAK:
    email, phone, note = "rob.jones@example.org", phone + 1, note.replace("symptom350", "sign")
def parquet(table, to=OUT, **options):
    import pyarrow as pa, pyarrow.parquet as pq
    pq.write_table(table(pa), to, compression="zstd", **options)
def unused(pa, value, other):
    return pa.table({"a": pa.DictionaryArray.from_arrays([0, 2], [other, value, other * 2])})
def database(*statements, encoding="UTF-8", **values):
    db = sqlite3.connect(OUT, isolation_level=None)
    db.executescript(f"pragma encoding='{encoding}'; pragma secure_delete=off")
    db.executescript("create table shown(id); insert into shown values(1); create table t(a, b)")
    for statement in statements:
        db.execute(statement, values)
def archive(members):
    with zipfile.ZipFile(OUT, "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in members.items():
            file.writestr(name, content)
def save(content):
    open(OUT, "wb").write(content)
"""
INSERT = '"insert into t values(:a, null)"'
DATABASE = "out/a.db#shown"

PLACES = {
    "dictionary": (
        "out/a.parquet",
        'parquet(lambda pa: unused(pa, email.upper(), "other" * 9), write_statistics=False)',
        "the dictionary of `a`",
    ),
    "metadata": (
        "out/a.parquet",
        'parquet(lambda pa: pa.table({"a": [1]}, metadata={"by": email}))',
        "its metadata",
    ),
    "struct": (
        "out/a.parquet",
        'parquet(lambda pa: pa.table({"a": [dict(zip("uh", email.split("@")))]}))',
        "`email`",
    ),
    "gzip in a binary column": (
        "out/a.parquet",
        'parquet(lambda pa: pa.table({"a": [gzip.compress(note.encode())]}))',
        "`a`",
    ),
    "parquet in a zip": (
        "out/a.zip",
        """
        inner = io.BytesIO()
        parquet(lambda pa: pa.table({"a": [1, phone, 10**12]}), inner, use_dictionary=False)
        archive({"in.parquet": inner.getvalue()})
        """,
        "the member `in.parquet`",
    ),
    "overflow pages": (DATABASE, f"database({INSERT}, a=note)", "the table `t`"),
    "UTF-16le": (DATABASE, f'database({INSERT}, a=note, encoding="UTF-16le")', "the table `t`"),
    "UTF-16be": (DATABASE, f'database({INSERT}, a=email, encoding="UTF-16be")', "the table `t`"),
    "integer": (DATABASE, f"database({INSERT}, a=phone)", "the table `t`"),
    "index": (
        DATABASE,
        f'database({INSERT}, "create index i on t(a + 7)", a=phone - 7)',
        "the index `i`",
    ),
    "dropped table": (
        DATABASE,
        f"""database(*[{INSERT}] * 999, "drop table t", a=phone)""",
        "its free pages",
    ),
    "beside JSON's records": (
        "out/a.json#/rows",
        r"""save(b'{"rows": [{"a": 1}], "by": "%s"}' % email.replace("@", "\\u0040").encode())""",
        "outside any one field",
    ),
    "beside XML's records": (
        "out/a.xml",
        """save(b'<a by="%s"><b id="1"/></a>' % email.replace("@", "&#64;").encode())""",
        "`email`",
    ),
    "xlsx": (
        "out/a.xlsx",
        """
        runs = "".join(f"<r><t>{part}</t></r>" for part in (email[:5], email[5:]))
        archive({"xl/sharedStrings.xml": f"<sst><si>{runs}</si></sst>"})
        """,
        "the member `xl/sharedStrings.xml`",
    ),
    "UTF-16 in a zip": (
        "out/a.zip",
        'archive({"a.txt": note.encode("utf-16")})',
        "the member `a.txt`",
    ),
    "gzip in a tar": (
        "out/a.tgz",
        """
        with tarfile.open(OUT, "w:gz") as file:
            member, content = tarfile.TarInfo("in.gz"), gzip.compress(note.encode())
            member.size = len(content)
            file.addfile(member, io.BytesIO(content))
        """,
        "the member `in.gz`",
    ),
    "after a skippable frame": (
        "out/a.bin",
        """
        import pyarrow as pa
        save(struct.pack("<II", 0x184D2A50, 1) + b"x" + pa.compress(note.encode(), "zstd", True))
        """,
        "`note`",
    ),
    "in a skippable frame": (
        "out/a.txt.zst",
        """
        import pyarrow as pa
        skipped = struct.pack("<II", 0x184D2A5F, len(email) + 1) + f" {email}".encode()
        save(pa.compress(b"a", "zstd", True) + skipped)
        """,
        "`email`",
    ),
}


def check(project, output, script, leak=True):
    project.write("raw/people.csv", PEOPLE)
    project.write("menba.yaml", PIPELINE.replace("OUT", output))
    settings = f"LEAK, OUT = {leak}, {output.split('#')[0]!r}\n"
    project.write("write.py", settings + PRELUDE + dedent(script))
    project.run()
    done = subprocess.run(["menba", "--json", "check", "clinic"], capture_output=True, text=True)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("place", PLACES)
def test_a_private_value_is_found_wherever_it_lies(project, place):
    output, script, where = PLACES[place]
    answer = check(project, output, script)
    (item,) = answer["blocking"]["public_metadata_leaks"]["items"]
    assert where in item["cause"]
    assert "bob.jones" not in json.dumps(answer)

    answer = check(project, output, script, leak=False)
    assert answer["publishable"], answer["blocking"]
    is_unsearched = "unsearched_content" in answer["limitations"]
    assert is_unsearched == (place == "dropped table"), answer["privacy"]


@pytest.mark.parametrize(
    ("output", "script", "cause"),
    [
        ("out/a.xz", "save(lzma.compress(note.encode()))", "it is binary"),
        ("out/a.pdf", 'save(b"%PDF-1.7")', "it is a PDF"),
        ("out/a.bin", 'save(gzip.compress(b"a" * 999)[:-9])', "it is damaged"),
        ("out/a.zip", 'archive({"a.xz": lzma.compress(note.encode())})', "the member `a.xz`"),
        (DATABASE, f'database({INSERT}, "delete from t", a=note)', "`VACUUM`"),
    ],
)
def test_what_cannot_be_searched_is_a_limitation(project, output, script, cause):
    answer = check(project, output, script)
    (unsearched,) = answer["privacy"]["unsearched"]
    assert unsearched["file"] == output
    assert cause in unsearched["cause"]
    project.release("clinic")
    with open("dist/closure-report.json") as report:
        assert "unsearched_content" in json.load(report)["limitations"]

    project.edit("menba.yaml", ", private: [email, phone, note]", "")
    assert "unsearched_content" not in project.command("check", "clinic").stdout
