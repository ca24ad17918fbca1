"""After `erase`, nothing that menba keeps holds a withdrawn key or value, and all else works."""

import csv
import gzip
import io
import json
import shutil
import sqlite3

import fixture_key
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from erasures import (
    HERS,
    PEOPLE,
    TRACES,
    found_in,
    kept,
    people,
    publish,
    refusal,
    stored_by_c3ca31b,
    withdraw,
)
from faults import Site
from projects import REPOSITORY

OLD = ("--release", "people@1")


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    return people(tmp_path_factory.mktemp("people") / "site")


@pytest.fixture
def site(template):
    with template.copy() as site:
        yield site


def erase(site, traces=TRACES):
    assert kept(site, traces).keys() == set(traces)
    erasure = site.menba("erase", "--yes")
    assert kept(site, traces) == {}
    assert site.menba("fsck") | {"blobs": 0, "bytes": 0} == {
        "intact": True,
        "blobs": 0,
        "bytes": 0,
        "damage": [],
        "unerased": 0,
    }
    return erasure


def traced(site, key, *scope, file="out/people.csv"):
    return site.menba("trace", file, "--key", key, *scope)["records"]


def test_an_erased_record_is_gone_and_every_other_answers_as_before(site):
    site.write("raw/people.csv", PEOPLE.replace("Hilltop", "Upland"))
    site.menba("run")
    site.write("out/people.csv", site.read("out/people.csv") + "a hand edit\n")
    site.write("work/people.csv", "a hand edit about nobody\n")
    withdrawal = withdraw(site, reason="Ayla Karabulut asked")
    assert site.attempt("check", "people").returncode == 1
    site.write("raw/people.csv", PEOPLE.replace(HERS, ""))
    publish(site, "people@2")
    before = [traced(site, key, *OLD) for key in ("person-1", "person-4")]

    erasure = erase(site)
    assert erasure["withdrawals"] == [withdrawal]
    assert {it["file"]: (it["records"], it["other_records"]) for it in erasure["files"]} == {
        "raw/people.csv": (2, 0),
        "work/people.csv": (1, 0),
        "out/people.csv": (1, 0),
    }
    assert erasure["out_of_reach"]["bundles"] == ["people@1"]
    assert erasure["out_of_reach"]["own_files"] == []
    assert kept(site, ["about nobody"]) and not kept(site, ["a hand edit\n"])
    assert [traced(site, key, *OLD) for key in ("person-1", "person-4")] == before
    for record in [("--key", "person-2"), ("--row", "2")]:
        error = refusal(site, 4, "trace", "out/people.csv", *record, *OLD)
        assert error["code"] == "evidence_unavailable" and erasure["id"] in error["message"]
    diff = site.menba("diff", "people@1", "people@2")
    assert (diff["added_count"], diff["changed_count"], diff["files"][0]["unchanged"]) == (0, 0, 2)
    (removed,) = diff["removed"]
    assert (removed["row"], removed["erased"], removed["cause"]) == (2, erasure["id"], "withdrawal")
    assert site.menba("replay", "people@2")["reproduced"]
    assert refusal(site, 4, "replay", "people@1")["code"] == "evidence_unavailable"
    assert site.menba("log")["erasures"][0]["id"] == erasure["id"]
    assert site.menba("gc", "--old-sources", "--dry-run")["kept"] > 0

    site.menba("backup", "../backup")
    assert found_in(site.folder / "backup", TRACES) == {}
    shutil.rmtree(site.root / ".menba")
    site.menba("restore", "../backup")
    assert [traced(site, key, *OLD) for key in ("person-1", "person-4")] == before
    again = site.menba("erase", "--yes")
    assert (again["id"], again["blobs"], again["rows"]) == (None, 0, 0)


def test_it_lists_and_asks_first(site):
    assert "nothing is withdrawn" in refusal(site, 2, "erase", "--yes")["message"]
    withdraw(site)
    for answer in ["", "n\n"]:
        declined = site.attempt("erase", input=answer)
        assert declined.returncode == 1 and "raw/people.csv: 1 record" in declined.stdout
    listed = site.menba("erase", "--dry-run")
    assert listed["out_of_reach"]["own_files"] == [
        "out/people.csv",
        "raw/people.csv",
        "work/people.csv",
    ]
    assert kept(site, TRACES).keys() == set(TRACES) and site.menba("log")["erasures"] == []
    assert site.attempt("erase", input="y\n").returncode == 0
    assert kept(site, TRACES) == {}


def test_only_an_admin_erases_and_only_the_withdrawals_that_are_named(site):
    hers, his = withdraw(site), withdraw(site, key="person-4")
    stranger = Site(site.folder)
    stranger.environment["MENBA_HOME"] += "-of-a-stranger"
    assert refusal(stranger, 1, "erase", "--yes")["code"] == "not_authorized"
    site.menba("erase", hers, "--yes")
    assert kept(site, [*TRACES, "Carvalho"]).keys() == {"Carvalho"}
    error = refusal(site, 1, "withdraw", "--lift", hers, "--reason", "A mistake")
    assert "erased" in error["message"]
    site.menba("erase", his, "--yes")
    assert kept(site, [*TRACES, "Carvalho", "C4rv4lho"]) == {}
    assert traced(site, "person-1", *OLD)[0]["sources"][0]["values"]["name"] == "Mara Lindqvist"


def test_a_source_that_still_has_the_record_does_not_bring_it_back(site):
    withdraw(site)
    erase(site)
    assert "an erasure took" in refusal(site, 1, "check", "people")["message"]
    for version, source in enumerate([PEOPLE, PEOPLE, PEOPLE + "person-5,Li Wei,Hilltop,here\n"]):
        site.write("raw/people.csv", source)
        publish(site, f"people@{version + 2}")
        assert kept(site, TRACES) == {}
        assert found_in(site.folder / f"people@{version + 2}", TRACES) == {}
    site.write("raw/people.csv", "")
    assert site.menba("replay", "people@4")["reproduced"]
    assert site.menba("fsck")["intact"]


def test_an_earlier_backup_mends_the_ledger_without_undoing_the_erasure(site):
    withdraw(site, reason="Ayla Karabulut asked")
    site.menba("backup", "../backup")
    erase(site)
    blobs = (site.root / ".menba/blobs").glob("??/*")
    next(blob for blob in blobs if b"BEGIN SSH SIGNATURE" in blob.read_bytes()).unlink()
    assert site.menba("restore", "../backup")["blobs"] == 1
    assert kept(site, TRACES) == {} and site.menba("fsck")["intact"]


def test_corrections_lose_the_record_and_keep_the_rest(site):
    def propose(reason, *actions, evidence="person-1"):
        cited = [{"file": "raw/people.csv", "key": evidence}]
        site.write(
            "fix.yaml", json.dumps({"reason": reason, "actions": actions, "evidence": cited})
        )
        return site.menba("curate", "propose", "fix.yaml")["id"]

    def carry(proposal, version, comment="Fine"):
        site.menba("curate", "review", proposal, "--approve", "--comment", comment)
        for action in ["decide", "apply"]:
            site.menba("curate", action, proposal)
        site.menba("curate", "release", f"fixes@{version}")

    def rename(key, value):
        return {"set": {"file": "out/people.csv", "key": key, "field": "name", "value": value}}

    first = propose("Ayla Karabulut wrote", rename("person-2", "Ayla K."), evidence="person-2")
    carry(first, 1, comment="I rang Ayla Karabulut")
    carry(propose("A slip", rename("person-4", "Inês")), 2)
    propose("She has left", {"retire": {"file": "out/people.csv", "key": "person-2"}})
    site.write("hints.csv", "file,key,field,value\nout/people.csv,person-2,town,Her Village\n")
    site.menba("curate", "suggest", "hints.csv", "--generator", "guesser")
    step = "  correct:\n    curate: { input: out/people.csv, release: fixes@2 }\n"
    step += "    outputs: { out/fixed.csv: { key: id, editorial: true } }\nreleases:"
    pipeline = site.read("menba.yaml").replace("releases:", step)
    site.write("menba.yaml", pipeline.replace("[out/people.csv] }", "[out/fixed.csv] }"))
    publish(site, "people@2")
    withdraw(site)

    assert erase(site, [*TRACES, "Ayla K.", "Her Village"])["corrected_records"] == 1
    (record,) = site.menba("curate", "state", "fixes@2")["records"]
    assert (record["key"], record["fields"]["name"]["value"]) == (["person-4"], "Inês")
    assert site.menba("curate", "show", first)["reason"] == "[erased]"
    assert site.menba("curate", "log")["count"] > 10
    publish(site, "people@3")
    assert "Inês" in site.read("out/fixed.csv")
    carry(propose("Another slip", rename("person-1", "Mara")), 3)
    assert kept(site, TRACES) == {} and site.menba("fsck")["intact"]


def test_a_withdrawal_that_c3ca31b_stored_in_clear(tmp_path):
    site = Site(tmp_path)
    fixture = REPOSITORY / "tests/fixtures/v1-unfinished"
    stored_by_c3ca31b(site, fixture)
    fixture_key.write(tmp_path / "key")
    site.environment["MENBA_KEY"] = str(tmp_path / "key")
    old = ("--release", "springs@1")
    before = traced(site, "S4", *old, file="out/springs.csv")
    erase(site, ["Garden Spring", '"S5"', "S5,"])
    assert traced(site, "S4", *old, file="out/springs.csv") == before
    assert site.menba("replay", "springs@1")["reproduced"]
    site.write("raw/springs.csv", site.read("raw/springs.csv") + "S6,New Spring,V1,flowing\n")
    site.menba("run")
    assert "S5" not in site.read("out/springs.csv") and "S6" in site.read("out/springs.csv")
    assert kept(site, ["Garden Spring", '"S5"', "S5,"]) == {}


ROWS = list(csv.DictReader(io.StringIO(PEOPLE)))


def as_database(path):
    with sqlite3.connect(path) as database:
        database.execute("CREATE TABLE people (id, name, town, state)")
        database.executemany("INSERT INTO people VALUES (:id, :name, :town, :state)", ROWS)
        database.execute("CREATE TABLE audit AS SELECT name FROM people")
    database.close()


def as_folder(path):
    path.mkdir()
    for row in ROWS:
        (path / f"{row['id']}.txt").write_text(row["name"])


def as_shards(path):
    for number, row in enumerate(ROWS):
        path.with_name(f"part-{number // 2}.jsonl").open("a").write(json.dumps(row) + "\n")


def text(content):
    return lambda path: path.write_bytes(
        content if isinstance(content, bytes) else content.encode()
    )


def element(row):
    return f'<person id="{row["id"]}"><name>{row["name"]}</name></person>'


FORMATS = {
    "people.jsonl.gz": ("key: id", text(gzip.compress("\n".join(map(json.dumps, ROWS)).encode()))),
    "people.csv": ("key: id, skip: 1", text("Compiled with Ayla Karabulut\n" + PEOPLE)),
    "people.json#/all": ("key: id", text(json.dumps({"all": ROWS, "newest": ROWS[1]}, indent=1))),
    "people.yaml": ("key: id", text("\n---\n".join(map(json.dumps, ROWS)))),
    "people.xml": ("", text(f"<people>{''.join(map(element, ROWS))}</people>")),
    "people.txt": ("", text(PEOPLE.split("\n", 1)[1])),
    "people.parquet": ("key: id", lambda path: pq.write_table(pa.Table.from_pylist(ROWS), path)),
    "people.sqlite#people": ("key: id", as_database),
    "people": ("format: files", as_folder),
    "part-*.jsonl": ("key: id", as_shards),
}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_keeps_its_other_records(tmp_path, name):
    site, (options, write) = Site(tmp_path), FORMATS[name]
    source, output = f"raw/{name}", f"out/{name}"
    site.write(
        "menba.yaml",
        f"""menba: 1
project: people
sources:
  register: {{ license: CC0-1.0, evidence: bundled, files: {{ "{source}": {{ {options} }} }} }}
steps:
  copy:
    run: cp -r raw/* out/
    inputs: ["{source}"]
    outputs: {{ "{output}": {{ from: {{ "{source}": {{ by: position }} }}, {options} }} }}
releases:
  people: {{ license: CC0-1.0, outputs: ["{output}"] }}
""",
    )
    (site.root / "raw").mkdir()
    write(site.root / source.split("#")[0])
    publish(site, "people@1")
    records = site.menba("summary", *OLD)["files"][0]["records"]

    def answers():
        asked = (site.attempt("--json", "trace", output, "--row", str(row), *OLD) for row in rows)
        return [json.loads(done.stdout, object_hook=lineless).get("records") for done in asked]

    def lineless(members):
        """An erasure moves the lines of a shard, so none is told after it."""
        return members | {"line": None} if "shard" in members else members

    rows = range(1, records + 1)
    before = answers()
    (row,) = [row for row, answer in zip(rows, before, strict=True) if "person-2" in str(answer)]
    site.menba("withdraw", source, "--row", str(row), "--reason", "She asked")
    for folder in ["raw", "out"]:
        shutil.rmtree(site.root / folder)
    erasure = erase(site, TRACES[:2])
    assert [file["other_records"] for file in erasure["files"]] == [0, 0]
    before[row - 1] = None
    assert answers() == before
    site.menba("report", "people@1", "--out", "card.html")
    assert "person-1" in site.read("card.html") and "person-2" not in site.read("card.html")


def test_outputs_with_no_lineage_by_record_are_searched_or_go_whole(site):
    step = """  pack:
    run: tr a-z A-Z < raw/people.csv > out/loud.csv; tar --mtime=@0 -cf out/all.tar raw/people.csv
    inputs: [raw/people.csv]
    outputs:
      out/loud.csv: { from: { raw/people.csv: whole } }
      out/all.tar: { from: { raw/people.csv: whole } }
releases:"""
    site.write("menba.yaml", site.read("menba.yaml").replace("releases:", step))
    site.menba("run")
    withdraw(site)
    erasure = erase(site, [*TRACES, "KARABULUT"])
    assert erasure["out_of_reach"]["searched_only"] == ["out/loud.csv"]
    assert "LINDQVIST" in str(site.menba("trace", "out/loud.csv", "--row", "1"))
    refusal(site, 4, "trace", "out/all.tar", "--row", "1")


def test_a_copy_under_another_key_goes_from_history_and_is_named_in_the_present(site):
    story = "She kept bees on the harbour wall for thirty years and sold the honey on Sundays"
    hers, copy = f"person-6,{story},Hilltop,here\n", f"person-7,{story},Hilltop,here\n"
    for source in [PEOPLE + hers + copy, PEOPLE + hers + "person-8,person-6,Hilltop,here\n"]:
        site.write("raw/people.csv", source)
        site.menba("run")
    withdraw(site, key="person-6")
    (quoted,) = erase(site, ["kept bees"])["out_of_reach"]["quoted"]
    assert quoted == {"file": "raw/people.csv", "current": True, "count": 1, "rows": [6]}


def test_an_output_that_a_clean_run_makes_again_is_kept_again(site):
    step = """  towns:
    run: cut -d, -f3 raw/people.csv | awk '!seen[$0]++' > out/towns.csv
    inputs: [raw/people.csv]
    outputs:
      out/towns.csv: { key: town, from: { raw/people.csv: { match: { town: town }, many: all } } }
releases:
  towns: { license: CC0-1.0, outputs: [out/towns.csv] }"""
    site.write("menba.yaml", site.read("menba.yaml").replace("releases:", step))
    site.menba("run")
    withdraw(site)
    assert "out/towns.csv" in [file["file"] for file in erase(site)["files"]]
    publish(site, "towns@1")
    site.menba("erase", "--yes")
    assert len(traced(site, "Harbourside", "--release", "towns@1", file="out/towns.csv")) == 1
    assert kept(site, TRACES) == {} and site.menba("fsck")["intact"]
