"""The ways in which withdrawn content comes back, and what may stay."""

import gzip
import shutil
import sqlite3
from contextlib import closing

import pytest
from takedowns import DOCS, PAGES, TERMS, TEXT, Crawl, copy_step, source, table


@pytest.fixture
def crawl(tmp_path):
    crawl = Crawl(tmp_path)
    crawl.run()
    crawl.release("docs@1")
    crawl.withdraw("--key", "a")
    return crawl


def causes(crawl):
    crawl.run()
    blockers = crawl.blockers()
    assert "well is dry" not in str(blockers)
    return {(file, row, cause.split(" holds ")[0]) for file, row, cause in blockers}


def test_what_other_records_share_does_not_block(crawl):
    crawl.write(DOCS, table([*PAGES, ["e", f"{PAGES[0][1]}/2", "2019", "The well is full"]]))
    assert crawl.run() == "bcde" and TERMS in (crawl / "out/docs.csv").read_text()
    crawl.release("docs@2", out="later")


@pytest.mark.parametrize("text", [TEXT, f"Quote: {TEXT.upper().replace(chr(34), '')}."])
def test_under_a_new_key(crawl, text):
    crawl.write(DOCS, table([*PAGES, ["e", "", "", text]], quoting=1))
    assert causes(crawl) == {("out/docs.csv", 4, "`text`"), (DOCS, 5, "its evidence in the bundle")}
    crawl.withdraw("--key", "e")
    crawl.release("docs@2", out="later")


def test_a_cleared_field_may_hold_it(crawl):
    crawl.write(DOCS, table([*PAGES, ["e", "", "", TEXT]]))
    crawl.pipeline["sources"]["web"]["evidence"] = "referenced"
    assert causes(crawl) == {("out/docs.csv", 4, "`text`")}
    statement = {"kind": "rights", "author": "us", "statement": "A proverb", "reason": "Common"}
    crawl.pipeline["assertions"] = {"proverb": statement}
    cleared = {"file": "out/docs.csv", "field": "text", "assertion": "proverb"}
    crawl.pipeline["releases"]["docs"]["cleared"] = [cleared]
    crawl.run()
    crawl.menba("check", "docs")


@pytest.mark.parametrize("choice", [["--key", "a"], []])
def test_a_record_with_no_distinctive_value_in_a_renamed_file_and_source(tmp_path, choice):
    crawl = Crawl(tmp_path)
    crawl.write(DOCS, "id,v\na,1\n")
    crawl.run()
    crawl.withdraw(*choice)
    crawl.write("raw/new.csv", 'id,v\nb,1\n"a","1"\n')
    crawl.pipeline["sources"] = {"new": source({"raw/new.csv": {}})}
    crawl.pipeline["steps"]["copy"] = copy_step("raw/new.csv")
    assert causes(crawl) == {("raw/new.csv", 2, "it")}


def test_a_whole_source_leaves_another_what_that_already_has(tmp_path):
    crawl = Crawl(tmp_path, [["a", "", "", TEXT * 5]])
    shutil.copy(crawl / DOCS, crawl / "raw/licensed.csv")
    crawl.pipeline["sources"]["licensed"] = source({"raw/licensed.csv": {}})
    crawl.pipeline["steps"]["copy"] = copy_step("raw/licensed.csv")
    crawl.run()
    crawl.withdraw(name="web")
    crawl.release("docs@1")


def test_from_an_earlier_release_after_the_source_has_lost_it(tmp_path):
    crawl = Crawl(tmp_path)
    crawl.run()
    crawl.release("docs@1").write(DOCS, table(PAGES[1:]))
    crawl.run()
    assert crawl.withdraw("--key", "a")["releases"] == ["docs@1"]
    earlier = {"bundle": "dist", "trust": "ours.pub", "evidence": "restricted"}
    crawl.write("ours.pub", crawl.menba("key").stdout)
    crawl.pipeline["sources"]["earlier"] = earlier
    crawl.pipeline["steps"]["copy"] = copy_step("dist/data/out/docs.csv")
    assert ("out/docs.csv", 1, "`text`") in causes(crawl)


def test_in_the_evidence_of_another_file_even_after_approval(tmp_path):
    crawl = Crawl(tmp_path)
    crawl.write("raw/notes.csv", table([["n", "", "", TEXT]]))
    crawl.pipeline["sources"]["notes"] = source({"raw/notes.csv": {}})
    ids = {"run": "cut -d, -f1 raw/notes.csv > out/docs.csv"}
    crawl.pipeline["steps"]["copy"] = copy_step("raw/notes.csv") | ids
    crawl.run()
    candidate = crawl.ask("check", "docs")["candidate"]
    crawl.menba("approve", "docs@1", "--candidate", candidate)
    crawl.withdraw("--key", "a")
    for command in (["publish", "--out", "dist"], ["approve", "--candidate", candidate]):
        assert crawl.ask(*command, "docs@1", status=1)["error"]["code"] == "withdrawn"
    assert causes(crawl) == {("raw/notes.csv", 1, "its evidence in the bundle")}


def test_in_a_packed_file(crawl):
    step = crawl.pipeline["steps"]["copy"]
    step |= {"run": step["run"] + "; cp extra.gz out/extra", "code": ["extra.gz"]}
    step["outputs"]["out/extra"] = {"format": "opaque", "from": {DOCS: "whole"}}
    crawl.pipeline["releases"]["docs"]["outputs"].append("out/extra")
    crawl.write("extra.gz", gzip.compress(f"{TEXT} ".encode() * 9))
    assert {file for file, _, _ in causes(crawl)} == {"out/extra"}


@pytest.mark.parametrize(
    ("second", "blocks"),
    [
        ("TABLE more (text)", True),
        ("VIRTUAL TABLE more USING fts5(text)", True),
        ("VIRTUAL TABLE more USING fts5(text, content='')", True),
        ("VIRTUAL TABLE more USING fts5(text, content='docs')", False),
    ],
)
def test_in_a_second_table_or_a_full_text_index(tmp_path, second, blocks):
    crawl = Crawl(tmp_path)
    with closing(sqlite3.connect(crawl / "raw/a.db")) as database, database:
        database.executescript(f"CREATE TABLE docs (id, url, year, text); CREATE {second}")
        database.executemany("INSERT INTO docs VALUES (?, ?, ?, ?)", PAGES)
        database.execute("INSERT INTO more (rowid, text) SELECT rowid, text FROM docs")
    crawl.pipeline["sources"]["db"] = source({"raw/a.db#docs": {"key": "id"}})
    step = copy_step("raw/a.db#docs", "out/a.db#docs") | {"run": "cp raw/a.db out/a.db"}
    crawl.pipeline["steps"]["db"] = step
    crawl.pipeline["releases"]["docs"]["outputs"] = ["out/a.db#docs"]
    crawl.run()
    crawl.withdraw("--key", "a", name="raw/a.db#docs")
    if blocks:
        assert {(file, "`more" in place) for file, _, place in causes(crawl)} == {
            ("out/a.db#docs", True)
        }
    else:
        crawl.release("docs@1")
        assert b"coast" not in (crawl / "dist/data/out/a.db").read_bytes()


@pytest.mark.parametrize(("others", "blocks"), [(200, True), (20, False)])
def test_a_long_text_that_one_record_in_many_shares_is_a_copy(tmp_path, others, blocks):
    pages = [[key, "", "", f"{TEXT}. " * 5] for key in "ab"]
    crawl = Crawl(tmp_path, pages + [[str(number), "", "", ""] for number in range(others)])
    crawl.run()
    crawl.withdraw("--key", "a")
    crawl.run()
    crawl.menba("check", "docs", status=int(blocks))
