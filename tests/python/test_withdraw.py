"""Withdrawals in bulk, by rule and with their duplicates, and how they travel."""

import json
import shutil

import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest
from folders import REPOSITORY
from takedowns import DOCS, PAGES, TEXT, Crawl, copy_step, source, table

import menba


@pytest.fixture
def crawl(tmp_path):
    crawl = Crawl(tmp_path)
    crawl.run()
    return crawl


@pytest.mark.parametrize("absent", [1, 100])
def test_a_list_is_one_act_and_says_which_keys_are_missing(crawl, absent):
    later = [f"e{number}" for number in range(absent)]
    crawl.release("docs@1").write("keys", "\ufeff" + "\r\n".join(["a", "", "c", "a", *later]))
    impact = crawl.ask("impact", DOCS, "--keys", "keys")
    assert (impact["records"], impact["outputs"][0]["keys"]) == (2, [["a"], ["c"]])
    withdrawn = crawl.withdraw("--keys", "keys")
    assert (withdrawn["records"], withdrawn["releases"]) == (2, ["docs@1"])
    assert withdrawn["missing"] == impact["missing"] == [[key] for key in later]
    assert crawl.menba("log").stdout.count("withdrawal of 2 records") == 1
    crawl.write(DOCS, table([*PAGES, ["e0", "", "", ""]]))
    assert crawl.run() == "bd"


@pytest.mark.parametrize(
    ("keys", "choice", "says"),
    [
        ("x\ny\n", ["--keys", "keys"], "any of those keys"),
        ("\n", ["--keys", "keys"], "no key"),
        ("a\nb\tc\n", ["--keys", "keys"], "key 2 has 2 values"),
        ("", ["--where", "ulr=x"], 'the nearest is "url"'),
        ("", ["--where", "url:regex=("], "regex"),
    ],
)
def test_a_failed_withdrawal_records_nothing(crawl, keys, choice, says):
    crawl.write("keys", keys)
    assert says in crawl.menba("withdraw", DOCS, *choice, "--reason=x", status=2).stderr
    assert crawl.ask("log")["withdrawals"] == [] and not (crawl / "menba.lock").exists()


def test_a_dry_run_shows_the_reach_and_changes_nothing(crawl):
    crawl.release("docs@1")
    blobs = set((crawl / ".menba/blobs").rglob("*"))
    reach = crawl.ask("withdraw", DOCS, "--where", "year:gt=2020", "--dry-run")
    assert (reach["outputs"][0]["keys"], reach["releases"]) == ([["c"], ["d"]], ["docs@1"])
    assert set((crawl / ".menba/blobs").rglob("*")) == blobs
    assert crawl.run() == "abcd" and not (crawl / "menba.lock").exists()


@pytest.mark.parametrize("name", [DOCS, "web"])
def test_a_rule_takes_what_arrives_later_until_it_is_lifted(crawl, name):
    rule = ["--where", "url:host=gone.example"]
    assert crawl.release("docs@1").ask("impact", name, *rule)["releases"] == ["docs@1"]
    withdrawn = crawl.withdraw(*rule, name=name)
    assert (withdrawn["records"], withdrawn["readable"]) == (2, [])
    crawl.write(DOCS, table([*PAGES, ["e", "http://blog.gone.example/new", "2023", "New"]]))
    assert crawl.run() == "bd"
    crawl.menba("check", "docs")

    lift = crawl.ask("withdraw", "--lift", withdrawn["id"], "--reason", "the wrong site")
    assert "lifted" in crawl.menba("status").stdout
    assert crawl.run() == "abcde"
    crawl.menba("check", "docs")
    assert crawl.ask("log")["withdrawals"][0]["lifted"]["id"] == lift["id"]
    crawl.menba("withdraw", "--lift", lift["id"], "--reason", "no withdrawal", status=2)


def test_a_rule_on_a_source_takes_a_new_file_and_spares_one_without_the_field(crawl):
    crawl.withdraw("--where", "url:not:host=stays.example", name="web")
    crawl.write("raw/more.csv", table([["e", "gone.example", "", ""], PAGES[1]]))
    crawl.write("raw/other.jsonl", '{"id": "f"}\n')
    crawl.pipeline["sources"]["web"]["files"] |= {"raw/more.csv": {}, "raw/other.jsonl": {}}
    crawl.pipeline["steps"] = {
        "copy": copy_step("raw/more.csv"),
        "other": copy_step("raw/other.jsonl", "out/other.jsonl"),
    }
    assert crawl.run() == "b" and "f" in (crawl / "out/other.jsonl").read_text()


def test_a_record_with_no_key_stays_out_when_it_is_requoted(tmp_path):
    crawl = Crawl(tmp_path, key=None)
    crawl.run()
    crawl.withdraw("--row", "2")
    crawl.write(DOCS, table(PAGES, quoting=1))
    assert crawl.run() == "acd"


DEDUPLICATE = """\
import pandas, sys
pandas.read_csv(sys.argv[1]).drop_duplicates("text").to_csv("out/docs.csv", index=False)
"""


def deduplicating(tmp_path, path):
    crawl = Crawl(tmp_path, [*PAGES, ["e", "", "", TEXT], ["f", "", "", TEXT]])
    crawl.write("unique.py", DEDUPLICATE)
    crawl.pipeline["steps"] = {
        "clean": copy_step(DOCS, "work/clean.csv"),
        "unique": copy_step(path)
        | {
            "run": f"python3 unique.py {path}",
            "code": ["unique.py"],
            "excluded": {path: [{"reason": "duplicate", "same": ["text"]}]},
        },
    }
    assert crawl.run() == "abcd"
    return crawl


@pytest.mark.parametrize(
    ("path", "key", "others"),
    [(DOCS, "a", [["e"], ["f"]]), ("work/clean.csv", "e", [["a"], ["f"]])],
)
def test_known_duplicates_go_with_the_record(tmp_path, path, key, others):
    crawl = deduplicating(tmp_path, path)
    assert crawl.ask("impact", DOCS, "--key", key)["duplicates"][0]["keys"] == others
    assert crawl.ask("impact", DOCS, "--key", "b")["duplicates"] == []
    alone = crawl.withdraw("--key", key, "--keep-duplicates", "--dry-run")
    assert (alone["records"], crawl.withdraw("--key", key)["records"]) == (1, 3)
    assert crawl.run() == "bcd"


def clone(crawl, parent):
    parent.mkdir()
    other = Crawl(parent)
    other.pipeline = crawl.pipeline
    shutil.copy(crawl / "menba.lock", other.root)
    return other


def test_a_clone_leaves_out_what_the_lock_names_and_learns_no_value(crawl, tmp_path):
    crawl.withdraw("--key", "a")
    crawl.withdraw("--where", "url=https://gone.example/2")
    said = crawl.menba("withdraw", DOCS, "--where", "year:gt=2021", "--reason", "Ayşe").stdout
    assert "`year:gt=2021` cannot be fingerprinted" in said and "guess" in said
    mistake = crawl.withdraw("--key", "b")["id"]
    crawl.menba("withdraw", "--lift", mistake, "--reason", "Ayşe")
    lock = (crawl / "menba.lock").read_text()
    assert '"gt":"2021"' in lock
    assert not [it for it in ("Ayşe", "gone.example", "diary", '"a"') if it in lock]

    other = clone(crawl, tmp_path / "clone")
    assert other.run() == "b"
    other.menba("check", "docs")
    assert (other / "menba.lock").read_text() == lock
    # Deleting the file lifts nothing, and upkeep keeps what it is written from.
    (other / "menba.lock").unlink()
    other.menba("gc")
    assert other.run() == "b" and (other / "menba.lock").read_text() == lock
    assert other.ask("fsck")["intact"]


def test_the_locks_of_two_branches_merge_by_keeping_all_lines(crawl, tmp_path):
    crawl.withdraw("--key", "a")
    other = clone(crawl, tmp_path / "clone")
    (other / "menba.lock").unlink()
    other.run()
    other.withdraw("--key", "b")
    ours, theirs = [(it / "menba.lock").read_text() for it in (crawl, other)]
    crawl.write("menba.lock", f"<<<<<<< HEAD\n{ours}=======\n{theirs}>>>>>>> other\n")
    assert "menba.lock, line 1" in crawl.menba("run", status=2).stderr
    crawl.write("menba.lock", ours + theirs.replace('"fingerprints":"bWV', '"fingerprints":"bWW'))
    assert "line 4: its fingerprints have been changed" in crawl.menba("run", status=2).stderr
    crawl.write("menba.lock", ours + theirs + ours)
    assert crawl.run() == "cd"


def test_the_first_format_of_the_lock_still_holds(tmp_path):
    crawl = Crawl(tmp_path, [*PAGES, ["f", "", "", TEXT]])
    crawl.write(DOCS, (crawl / DOCS).read_text() + "e,,,Kept,\n")
    shutil.copy(REPOSITORY / "tests/fixtures/lock-v1/menba.lock", crawl.root)
    assert crawl.run() == "fe"
    assert {(file, row) for file, row, _ in crawl.blockers()} == {("out/docs.csv", 1), (DOCS, 5)}
    crawl.write("menba.lock", json.dumps({"format": "menba-lock-v9"}))
    assert crawl.ask("run", status=2)["error"]["code"] == "unknown_format"


def test_the_gate_does_not_trust_remembered_rows(crawl):
    crawl.withdraw("--key", "a")
    crawl.run()
    (memo,) = (crawl / ".menba/withdrawn-v1").iterdir()
    crawl.withdraw("--key", "b")
    first = json.loads(memo.read_text())
    crawl.run()
    memo.write_text(json.dumps(dict.fromkeys(json.loads(memo.read_text()), *first.values())))
    assert crawl.run() == "bcd"
    assert (DOCS, 2, "the step `copy` read records that have been withdrawn") in crawl.blockers()
    memo.write_text("damaged")
    assert crawl.run() == "cd"


def test_check_blocks_on_another_ledger_than_the_pinned_one(crawl):
    crawl.pipeline["ledger"] = crawl.ask("authority", "list")["ledger"]
    crawl.run()
    crawl.menba("check", "docs")
    shutil.rmtree(crawl / ".menba")
    crawl.run()
    ((_, _, cause),) = crawl.blockers()
    assert "pins the ledger" in cause


def test_python_withdraws_and_lifts(project):
    project.write(DOCS, table(PAGES))
    sources = {"web": source({DOCS: {"key": ["id", "year"]}})}
    pipeline = {"menba": 1, "project": "p", "sources": sources, "steps": {"a": copy_step(DOCS)}}
    project.write("menba.yaml", json.dumps(pipeline))
    menba.run()
    assert menba.impact(DOCS, where="url:host=gone.example").outputs[0].keys == (("a",), ("c",))
    withdrawn = menba.withdraw(DOCS, keys=[("a", 2019), ("a", 1)], reason="asked")
    assert (withdrawn.records, withdrawn.missing) == (1, (("a", "1"),))
    assert menba.lift(withdrawn.id, reason="a slip").withdrawal == withdrawn.id
    for empty in ({"keys": []}, {"where": []}, {"key": []}):
        with pytest.raises((ValueError, menba.Error)):
            menba.withdraw(DOCS, reason="not the whole file", **empty)


@pytest.mark.parametrize(
    ("index", "added"),
    [
        (pd.RangeIndex(101, 106, name="n"), ["n"]),
        (pd.RangeIndex(10, 0, -2), ["__index_level_0__"]),
        (pd.RangeIndex(5, name="id"), ["__index_level_0__"]),
        (pd.RangeIndex(5), []),
    ],
)
def test_pandas_sees_the_same_frame_less_the_withdrawn_rows(tmp_path, index, added):
    sizes = pd.Categorical(["big", "secret", None, "small", "big"], ordered=True)
    frame = pd.DataFrame(
        {
            "id": list("abcde"),
            "size": sizes.set_categories(["small", "unused", "secret", "big"]),
            "wait": pd.to_timedelta(range(5), unit="s"),
            "at": pd.date_range("2024-01-01", periods=5, tz="+03:00"),
        },
        index=index,
    )
    crawl = Crawl(tmp_path)
    frame.to_parquet(crawl / "raw/a.parquet", row_group_size=3, compression=None)
    step = copy_step("raw/a.parquet", "out/a.parquet")
    step["outputs"]["out/a.parquet"]["from"]["raw/a.parquet"]["copies"] = {"size": "size"}
    crawl.pipeline["sources"]["frame"] = source({"raw/a.parquet": {"key": "id"}})
    crawl.pipeline["steps"]["frame"] = step
    crawl.run()
    crawl.withdraw("--key", "b", name="raw/a.parquet")
    crawl.run()

    copy = crawl / "out/a.parquet"
    expected = pd.read_parquet(crawl / "raw/a.parquet").iloc[[0, 2, 3, 4]]
    expected["size"] = expected["size"].cat.remove_categories("secret")
    if not added:
        expected = expected.reset_index(drop=True)
    pd.testing.assert_frame_equal(pd.read_parquet(copy), expected)
    assert pq.read_schema(copy).names == pl.read_parquet(copy).columns == [*frame.columns, *added]
    assert b"secret" not in copy.read_bytes()
    (record,) = crawl.ask("trace", "out/a.parquet", "--key", "d")["records"]
    assert record["sha256"] == record["sources"][0]["sha256"]


NEARLY = """\
import menba
lines = open("raw/docs.csv").readlines()
open("out/docs.csv", "w").writelines(line for line in lines if not line.startswith("e,"))
if 'e,' in [line[:2] for line in lines]:
    record, kept = (menba.Record("raw/docs.csv", key=key) for key in "e%s")
    menba.exclude(record, "duplicate", of=kept, near="text")
"""


@pytest.mark.parametrize("reported", [None, "a", "b"])
def test_a_near_duplicate_is_checked_and_goes_with_its_representative(project, reported):
    project.write(DOCS, table([*PAGES, ["e", "", "", TEXT.replace("coast", "hills")]]))
    step = copy_step(DOCS) | {
        "run": f"sed /^e,/d {DOCS} > out/docs.csv",
        "excluded": {DOCS: [{"reason": "duplicate", "near": ["text"]}]},
    }
    if reported:
        project.write("nearly.py", NEARLY % reported)
        step = copy_step(DOCS) | {"run": "python3 nearly.py", "code": ["nearly.py"]}
    pipeline = {
        "menba": 1,
        "project": "p",
        "sources": {"web": source({DOCS: {"key": "id"}})},
        "steps": {"unique": step},
        "releases": {"docs": {"license": "CC0-1.0", "outputs": ["out/docs.csv"]}},
    }
    project.write("menba.yaml", json.dumps(pipeline))
    assert menba.run()
    if reported == "b":
        assert (
            "not near" in menba.check("docs").blocking["intake_partition_duplicates"].items[0].cause
        )
        return
    assert menba.check("docs")
    assert menba.withdraw(DOCS, key="a", reason="asked").duplicates[0].keys == (("e",),)
    assert menba.run() and menba.check("docs")
