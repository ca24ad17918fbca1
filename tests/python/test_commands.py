"""`run`, `check`, `verify`, `trace` and `why` as Python objects."""

import pickle
import shutil
import sys
from pathlib import Path

import pytest
from projects import blockers, sources

import menba


@pytest.fixture
def words(project):
    project.write("-raw/words.csv", "word,gloss\n-su,water\ngöl,lake\n")
    project.write(
        "first.py",
        """
        import menba
        open("out/first.csv", "w").write("word\\n-su\\n")
        menba.cite(menba.Record("out/first.csv", row=1), menba.Record("-raw/words.csv", key="-su"))
        menba.exclude(menba.Record("-raw/words.csv", key="göl"), "stale")
        """,
    )
    project.write(
        "menba.yaml",
        """
        menba: 1
        project: words
        sources:
          list: { license: CC0-1.0, evidence: bundled, files: { -raw/words.csv: { key: word } } }
        steps:
          first:
            run: python3 first.py
            code: [first.py]
            inputs: [-raw/words.csv]
            outputs:
              out/first.csv: { key: word, from: { -raw/words.csv: { by: reported } } }
        releases:
          first: { license: CC0-1.0, outputs: [out/first.csv] }
        """,
    )
    return project


def test_answers_are_objects_in_every_scope(words, monkeypatch):
    (step,) = words.release("first").steps
    assert (step.name, step.status, step.error) == ("first", "ran", None)
    candidate = menba.check("first").candidate
    monkeypatch.chdir("..")

    for scope in [{}, {"release": "first@1"}, {"candidate": candidate}, {"bundle": "project/dist"}]:
        trace = menba.trace("out/first.csv", key="-su", project="project", **scope)
        (record,) = trace.records
        assert (trace.count, record.row, record.key) == (1, 1, ("-su",))
        assert record.runs == (menba.answers.StepRun(id=step.run, step="first"),)
        (source,) = record.sources
        assert (source.source, source.class_, source.basis) == ("list", "bundled", "reported")
        assert source.values == {"word": "-su", "gloss": "water"}
        assert trace.json["scope"]["kind"] == next(iter(scope), "workspace")

    (record,) = menba.why(Path("-raw/words.csv"), row=1, project="project").records
    (use,) = record.used_by
    assert [(hop.file, hop.step) for hop in use.path] == [
        ("-raw/words.csv", None),
        ("out/first.csv", "first"),
    ]
    assert menba.run("first", project="project").steps[0].status == "fresh"
    assert menba.run(force=True, project="project").steps[0].status == "ran"


def test_a_restricted_source_has_no_file_in_a_bundle(words):
    words.edit("menba.yaml", "evidence: bundled", "evidence: restricted")
    words.release("first")
    assert sources("out/first.csv", row=1) == [("-raw/words.csv", 1)]
    assert sources("out/first.csv", row=1, bundle="dist") == [(None, None)]


def test_no_is_an_answer_that_is_false(words):
    words.release("first")
    assert not menba.verify("dist").authenticated
    Path("dist/data/out/first.csv").chmod(0o644)
    words.write("dist/data/out/first.csv", "word\nsu\n")
    verification = menba.verify("dist")
    assert not verification and "out/first.csv" in verification.problems[0]

    words.edit("first.py", "menba.exclude", "# ")
    words.run()
    check = menba.check("first")
    assert not check and len(check.blocking) == 13
    (gap,) = blockers(check)["intake_partition_gaps"]
    assert (gap.file, gap.row, gap.key) == ("-raw/words.csv", 2, ("göl",))

    words.edit("first.py", "row=1", "row=0")
    run = menba.run()
    assert not run and run.steps[0].error.code and "rows count from 1" in run.steps[0].log


def test_a_question_with_no_answer_raises(words):
    with pytest.raises(menba.Error, match="hint: run `menba run` first") as raised:
        menba.check("first")
    assert pickle.loads(pickle.dumps(raised.value)).code == "no_ledger"
    with pytest.raises(menba.Error, match="--bundle") as raised:
        menba.trace("out/first.csv", row=1, release="first@1", bundle="dist")
    assert raised.value.code == "no_answer"


def test_the_environment_need_not_be_activated(words, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    assert menba.run()
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python3"))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert shutil.which("menba") is None
    with pytest.raises(menba.Error, match="there is no `menba` command"):
        menba.run()
