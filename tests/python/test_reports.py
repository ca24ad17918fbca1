"""The lines that the Python helpers write into `$MENBA_LINEAGE`."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import get_args

import datasets
import numpy as np
import pandas as pd
import polars as pl
import pytest
from projects import REPOSITORY

import menba
from menba import Record

FRAMES = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "datasets": datasets.Dataset.from_dict}
WORDS = {"word": ["su", "göl", "su", None, None], "length": [2, 3, 2, 0, 0]}


@pytest.fixture
def report(tmp_path, monkeypatch):
    monkeypatch.setenv("MENBA_LINEAGE", str(tmp_path))
    return lambda: [
        json.loads(line) for path in tmp_path.iterdir() for line in path.read_text().splitlines()
    ]


@pytest.fixture(params=FRAMES)
def words(request):
    return menba.tag(FRAMES[request.param](WORDS), "a.csv")


def take(frame, positions):
    if isinstance(frame, pd.DataFrame):
        return frame.iloc[positions]
    return frame[positions] if isinstance(frame, pl.DataFrame) else frame.select(positions)


def edges(lines):
    return [(line["row"], it["input"], it["row"]) for line in lines for it in line["from"]]


def test_a_loop_names_records_by_row_and_by_key(report):
    inputs = Record(Path("a.csv"), row=np.int64(4)), Record("b.csv", key=("göl", np.int32(7)))
    menba.cite(Record("out.csv", key=12), *inputs, assertion="edited")
    menba.exclude(Record("a.csv", row=5), "duplicate", of=inputs[0], same="word")
    menba.exclude(Record("a.csv", key="x\n"), "unsafe", assertion="screened")
    assert report() == [
        {
            "output": "out.csv",
            "key": ["12"],
            "from": [
                {"input": "a.csv", "row": 4},
                {"input": "b.csv", "key": ["göl", "7"]},
                {"assertion": "edited"},
            ],
        },
        {
            "exclude": "a.csv",
            "row": 5,
            "reason": "duplicate",
            "of": {"input": "a.csv", "row": 4},
            "same": ["word"],
        },
        {"exclude": "a.csv", "key": ["x\n"], "reason": "unsafe", "assertion": "screened"},
    ]


ONE = Record("a.csv", row=1)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Record("a.csv"), "exactly one of"),
        (lambda: Record("a.csv", row=1, key="x"), "exactly one of"),
        (lambda: Record("a.csv", row=0), "rows count from 1"),
        (lambda: Record("a.csv", row=1.5), "integer"),
        (lambda: menba.cite(ONE), "cites nothing"),
        (lambda: menba.cite(ONE, [ONE]), "expected menba.Record"),
        (lambda: menba.cite(ONE, Record("a.csv", key=7.0)), "text or an integer"),
        (lambda: menba.cite(ONE, Record("a.csv", key=True)), "text or an integer"),
        (lambda: menba.cite(ONE, Record("a.csv", key=b"x")), "text or an integer"),
        (lambda: menba.exclude(ONE, "boring"), "not a reason"),
        (lambda: menba.exclude(ONE, "duplicate"), "needs `of`"),
        (lambda: menba.exclude(ONE, "stale", of=ONE), "go with the reason `duplicate`"),
        (lambda: menba.tag(pl.LazyFrame(WORDS), "a.csv"), "collect a lazy frame"),
    ],
)
def test_a_mistake_is_raised_where_it_is_made(report, mistake, message):
    with pytest.raises((ValueError, TypeError), match=message):
        mistake()
    assert report() == []


def test_the_reasons_are_those_of_the_binary():
    schema = (REPOSITORY / "docs/menba.schema.json").read_text()
    enums = []
    json.loads(schema, object_hook=lambda members: enums.append(members.get("enum")) or members)
    assert set(get_args(menba.Reason)) in [set(values) for values in enums if values]


def test_a_frame_cites_its_tags_by_position(report, words):
    untagged = menba.cite_frame(take(words, [3, 0]), "out.csv")
    assert edges(report()) == [(1, "a.csv", 4), (2, "a.csv", 1)]
    assert type(untagged) is type(words)
    assert list(getattr(untagged, "column_names", None) or untagged.columns) == list(WORDS)
    assert list(untagged["length"]) == [0, 2]


def test_dropped_rows_are_excluded(report, words):
    kept = take(words, [0, 1, 2])
    assert menba.exclude_dropped(words, kept, "a.csv", "unverifiable") is kept
    assert report() == [{"exclude": "a.csv", "row": it, "reason": "unverifiable"} for it in (4, 5)]


def test_a_duplicate_names_the_row_that_is_kept_even_a_later_or_null_one(report, words):
    menba.exclude_dropped(words, take(words, [1, 2, 3]), "a.csv", "duplicate", same="word")
    assert [(it["row"], it["of"], it["same"]) for it in report()] == [
        (1, 3, ["word"]),
        (5, 4, ["word"]),
    ]


def test_an_assertion_lets_duplicates_differ_in_the_file(report):
    frame = menba.tag(pd.DataFrame({"word": ["Su", "su"]}), "a.csv")
    frame["folded"] = frame["word"].str.casefold()
    unique = frame.drop_duplicates("folded")
    menba.exclude_dropped(frame, unique, "a.csv", "duplicate", same="folded", assertion="folding")
    assert report() == [
        {"exclude": "a.csv", "row": 2, "reason": "duplicate", "of": 1, "assertion": "folding"}
    ]


def test_mistakes_with_frames_are_named(report, words):
    first, untagged = take(words, [0]), menba.cite_frame(take(words, []), "out.csv")
    with pytest.raises(ValueError, match="row 2 of `a.csv` is dropped, but no row that is kept"):
        menba.exclude_dropped(words, first, "a.csv", "duplicate", same="word")
    with pytest.raises(ValueError, match="needs `same`"):
        menba.exclude_dropped(words, first, "a.csv", "duplicate")
    with pytest.raises(ValueError, match=r"`after` has no column `menba\[a.csv\]`"):
        menba.exclude_dropped(words, untagged, "a.csv", "unused")
    with pytest.raises(ValueError, match="has no tag"):
        menba.cite_frame(untagged, "out.csv")
    with pytest.raises(ValueError, match="already"):
        menba.tag(words, "a.csv")
    assert report() == []


@pytest.mark.parametrize("cell", [0, -1, 1.5, float("inf"), "", "3", True])
def test_a_tag_that_was_changed_is_refused_outside_a_step_too(cell, monkeypatch):
    monkeypatch.delenv("MENBA_LINEAGE", raising=False)
    with pytest.raises(ValueError, match="which is not a row"):
        menba.cite_frame(pd.DataFrame({"menba[a.csv]": [cell]}), "out.csv")


@pytest.mark.parametrize("nullable", [False, True])
def test_pandas_joins_and_groups(report, nullable):
    people = menba.tag(pd.DataFrame({"id": ["a", "b", "c"], "boss": ["", "a", "a"]}), "p.csv")
    joined = people.merge(people, how="left", left_on="boss", right_on="id")
    joined = joined.convert_dtypes() if nullable else joined
    menba.cite_frame(joined.groupby("boss_x").agg(list), "out.csv")
    assert sorted(set(edges(report()))) == [(1, "p.csv", 1), *((2, "p.csv", n) for n in (1, 2, 3))]


def test_polars_joins_and_groups(report):
    words = menba.tag(pl.DataFrame(WORDS), "raw/part-[0-9]*.csv")
    notes = menba.tag(pl.DataFrame({"word": ["göl"]}), "notes.csv")
    joined = words.lazy().drop_nulls().join(notes.lazy(), on="word", how="left")
    menba.cite_frame(joined.group_by("word").agg(pl.all()).sort("word").collect(), "out.csv")
    assert sorted(edges(report())) == [
        (1, "notes.csv", 1),
        (1, "raw/part-[0-9]*.csv", 2),
        (2, "raw/part-[0-9]*.csv", 1),
        (2, "raw/part-[0-9]*.csv", 3),
    ]


def test_a_batched_map_makes_several_rows_of_one(report):
    def chunks(batch):
        rows = zip(batch["text"], batch["menba[a.jsonl]"], strict=True)
        pairs = [(word, row) for text, row in rows for word in text.split()]
        return {"text": [it[0] for it in pairs], "menba[a.jsonl]": [it[1] for it in pairs]}

    texts = menba.tag(datasets.Dataset.from_dict({"text": ["a b", "", "c"]}), "a.jsonl")
    words = texts.map(chunks, batched=True).with_format("numpy")
    menba.cite_frame(words, "out.jsonl")
    assert edges(report()) == [(1, "a.jsonl", 1), (2, "a.jsonl", 1), (3, "a.jsonl", 3)]
    menba.exclude_dropped(texts, words, "a.jsonl", "unused")
    assert report()[3:] == [{"exclude": "a.jsonl", "row": 2, "reason": "unused"}]


def test_rows_with_no_source_cite_only_an_assertion(report):
    frame = pd.concat([menba.tag(pd.DataFrame({"x": [1]}), "a.csv"), pd.DataFrame({"x": [2]})])
    menba.cite_frame(frame, "out.csv")
    menba.cite_frame(frame[["x"]].tail(1), "added.csv", assertion="editor")
    assert report() == [
        {"output": "out.csv", "row": 1, "from": [{"input": "a.csv", "row": 1}]},
        {"output": "added.csv", "row": 1, "from": [{"assertion": "editor"}]},
    ]


def python(script, folder):
    environment = {**os.environ, "PYTHONPATH": str(REPOSITORY / "python")}
    subprocess.run([sys.executable, "-c", script], cwd=folder, env=environment, check=True)


def test_workers_and_threads_lose_no_line_and_repeat_none(report, tmp_path):
    script = """
import multiprocessing, multiprocessing.pool, menba
def drop(row):
    menba.exclude(menba.Record("a.csv", row=row), "unused")
drop(1)
with multiprocessing.get_context("fork").Pool(2) as workers:
    workers.map(drop, range(2, 1001))
with multiprocessing.pool.ThreadPool(4) as threads:
    threads.map(drop, range(1001, 2001))
"""
    python(script, tmp_path)
    assert sorted(line["row"] for line in report()) == list(range(1, 2001))


def test_outside_a_step_nothing_is_written_and_no_library_is_imported(tmp_path, monkeypatch):
    monkeypatch.delenv("MENBA_LINEAGE", raising=False)
    script = """
import sys, menba
menba.exclude(menba.Record("a.csv", row=1), "unused")
assert not {"pandas", "polars", "datasets", "numpy"} & set(sys.modules)
"""
    python(script, tmp_path)
    assert list(tmp_path.iterdir()) == []
