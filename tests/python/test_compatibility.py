"""The ledger and the bundle that `scripts/make-fixtures` stored still open, and say the same."""

import json
import shutil
import subprocess
from hashlib import sha256
from pathlib import Path

import pytest
from projects import REPOSITORY, second_verifier

FIXTURE = REPOSITORY / "tests/fixtures/v1"
BUNDLE, KEY = str(FIXTURE / "bundle"), str(FIXTURE / "maintainer.pub")
RELEASED = """\
id,name,valley,state
S1,Akpınar,V1,flowing
S3,"Upper Well, East",V2,flowing
S4,Cold Spring,V2,flowing
"""


@pytest.fixture
def ask(project):
    """Runs a command in a copy of the stored project, with a key that its ledger never saw."""
    shutil.copytree(FIXTURE / "project", ".", dirs_exist_ok=True)
    subprocess.run(["tar", "-xzf", FIXTURE / "ledger.tar.gz"], check=True)
    return lambda *arguments: json.loads(project.command(*arguments, "--json").stdout)


def columns(items, *members):
    return [tuple(item[member] for member in members) for item in items]


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


def test_the_ledger_is_intact(ask):
    checked = ask("fsck")
    assert (checked["intact"], checked["damage"]) == (True, [])


def test_the_log_holds_the_whole_history(ask):
    log = ask("log")
    executed = [run for run in log["runs"] if run["kind"] != "extraction"]
    assert columns(executed, "step", "kind", "status") == [
        ("correct", "curation", "succeeded"),
        ("curation:fixes", "curation", "succeeded"),
        ("filter", "transformation", "succeeded"),
        ("filter", "transformation", "succeeded"),
    ]
    assert columns(log["releases"], "release") == [("springs@1",)]
    assert columns(log["withdrawals"], "source", "reason") == [("survey", "The owner asked")]


@pytest.mark.parametrize(
    ("scope", "restricted"),
    [(["--release", "springs@1"], ("raw/consents.tsv", 2)), (["--bundle", BUNDLE], (None, None))],
)
def test_a_corrected_record_traces_to_its_sources(ask, scope, restricted):
    (record,) = ask("trace", "out/springs.csv", "--key", "S4", *scope)["records"]
    # It comes from the project, the entity and the key alone.
    assert record["id"] == "53491308-afb1-5521-b645-ac90702a3d38"
    assert record["sha256"] == sha256(b"S4,Cold Spring,V2,flowing").hexdigest()
    assert (record["row"], record["values"]["name"]) == (3, "Cold Spring")
    sources = {(source.get("file"), source.get("row")) for source in record["sources"]}
    assert sources == {("raw/springs.csv", 4), ("raw/valleys.jsonl", 2), restricted}
    assert columns(record["assertions"], "kind") == [("curation_decision",)]


def test_exclusions_keep_their_reasons(ask):
    def excluded(key):
        (record,) = ask("why", "raw/springs.csv", "--key", key)["records"]
        return record["excluded"][0]

    assert columns([excluded("S2"), excluded("S5")], "step", "row", "reason") == [
        ("filter", 2, "out_of_scope"),
        ("filter", 5, "rights_blocked"),
    ]
    assert excluded("S5")["assertion"]["statement"] == "The owner asked"


def test_the_summary_counts_every_file(ask):
    summary = ask("summary", "--release", "springs@1")
    assert columns(summary["sources"], "name", "class", "license") == [
        ("survey", "bundled", "CC0-1.0"),
        ("atlas", "referenced", "CC-BY-NC-4.0"),
        ("owners", "restricted", "CC0-1.0"),
    ]
    assert columns(summary["files"], "name", "records") == [
        ("raw/springs.csv", 5),
        ("raw/valleys.jsonl", 2),
        ("raw/consents.tsv", 2),
        ("work/springs.csv", 3),
        ("out/springs.csv", 3),
    ]
    assert summary["files"][-1]["sha256"] == sha256(RELEASED.encode()).hexdigest()


def test_the_curation_release_keeps_its_correction(ask):
    (record,) = ask("curate", "state", "fixes@1")["records"]
    name = record["fields"]["name"]
    assert (record["key"], name["upstream"], name["value"]) == (["S4"], "Cold Sprng", "Cold Spring")


def test_the_release_replays_from_the_ledger_alone(ask):
    for folder in ["raw", "work", "out"]:
        shutil.rmtree(folder)
    steps = ask("replay", "springs@1")["steps"]
    assert columns(steps, "name", "status") == [("filter", "same"), ("correct", "same")]


def test_nothing_is_stale(ask):
    assert columns(ask("run")["steps"], "name", "status", "rules_evaluated") == [
        ("filter", "fresh", False),
        ("correct", "fresh", False),
    ]


def test_the_ledger_writes_the_same_bundle_again(ask):
    assert ask("publish", "springs@1", "--out", "dist")["status"] == "completed"
    assert contents("dist") == contents(BUNDLE)


def test_both_verifiers_accept_the_bundle(project):
    verdict = json.loads(project.command("verify", BUNDLE, "--trust", KEY, "--json").stdout)
    assert columns([verdict], "release", "authenticated", "problems") == [("springs@1", True, [])]
    assert second_verifier(BUNDLE, KEY).stdout.startswith("springs@1: ")
    assert Path(BUNDLE, "data/out/springs.csv").read_bytes() == RELEASED.encode()
