"""The ledger and the bundle that `scripts/make-fixtures` stored still open, and say the same."""

import json
import shutil
import subprocess
from hashlib import sha256
from pathlib import Path

import fixture_key
import pytest
from projects import REPOSITORY, second_verifier

FIXTURE = REPOSITORY / "tests/fixtures/v1"
UNFINISHED = REPOSITORY / "tests/fixtures/v1-unfinished"
LEDGER = Path(".menba/ledger.sqlite")
BUNDLE, KEY = str(FIXTURE / "bundle"), str(FIXTURE / "maintainer.pub")
RELEASED = """\
id,name,valley,state
S1,Akpınar,V1,flowing
S3,"Upper Well, East",V2,flowing
S4,Cold Spring,V2,flowing
"""


def unpack(fixture, project):
    shutil.copytree(fixture / "project", ".", dirs_exist_ok=True)
    subprocess.run(["tar", "-xzf", fixture / "ledger.tar.gz"], check=True)
    return lambda *arguments: json.loads(project.command(*arguments, "--json").stdout)


@pytest.fixture(params=["as stored", "upgraded"])
def ask(project, request):
    """Runs a command in a copy of the stored project, with a key that its ledger never saw."""
    ask = unpack(FIXTURE, project)
    if request.param == "upgraded":
        assert ask("migrate")["upgraded_from"] == 1
    return ask


@pytest.fixture
def maintainer(project, tmp_path, monkeypatch):
    """Runs a command as the admin of a stored ledger that has work to finish."""
    fixture_key.write(tmp_path / "key")
    monkeypatch.setenv("MENBA_KEY", str(tmp_path / "key"))
    return unpack(UNFINISHED, project)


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


def test_a_step_whose_software_is_not_on_record_runs_once_more(ask):
    assert columns(ask("run")["steps"], "name", "status") == [
        ("filter", "ran"),
        ("correct", "reused"),
    ]
    assert Path("out/springs.csv").read_text() == RELEASED
    assert columns(ask("run")["steps"], "name", "status", "rules_evaluated") == [
        ("filter", "fresh", False),
        ("correct", "fresh", False),
    ]


def test_the_ledger_writes_the_same_bundle_again(ask):
    assert ask("publish", "springs@1", "--out", "dist")["status"] == "completed"
    assert contents("dist") == contents(BUNDLE)
    Path("raw/springs.csv").write_text(Path("raw/springs.csv").read_text().replace("Upper", "Top"))
    ask("run")
    again = ["menba", "publish", "springs@1", "--out", "other"]
    assert "with other content" in subprocess.run(again, capture_output=True, text=True).stderr


def test_both_verifiers_accept_the_bundle(project):
    verdict = json.loads(project.command("verify", BUNDLE, "--trust", KEY, "--json").stdout)
    assert columns([verdict], "release", "authenticated", "problems") == [("springs@1", True, [])]
    assert second_verifier(BUNDLE, KEY).stdout.startswith("springs@1: ")
    assert Path(BUNDLE, "data/out/springs.csv").read_bytes() == RELEASED.encode()


def test_questions_leave_an_old_ledger_as_it_is(maintainer, project):
    stored = LEDGER.read_bytes()
    maintainer("trace", "out/springs.csv", "--key", "S4", "--release", "springs@1")
    maintainer("impact", "survey")
    for question in ["log", "status", "fsck"]:
        maintainer(question)
    maintainer("backup", "../backup")
    assert LEDGER.read_bytes() == stored
    assert "upgraded from format 1" in project.command("migrate").stdout
    assert "upgraded_from" not in maintainer("migrate")


@pytest.mark.parametrize("command", [["restore"], ["migrate", "--from"]])
def test_an_old_backup_comes_back_and_stays_as_it_is(maintainer, command):
    log = maintainer("log")
    shutil.move(".menba", "../backup")
    stored = Path("../backup", LEDGER.name).read_bytes()
    maintainer(*command, "../backup")
    assert maintainer("log") == log and maintainer("fsck")["intact"]
    assert Path("../backup", LEDGER.name).read_bytes() == stored


def test_an_old_approval_is_void_until_it_is_given_again(maintainer):
    publish = ["publish", "springs@2", "--out", "dist"]
    refused = subprocess.run(["menba", *publish], capture_output=True, text=True)
    assert refused.returncode == 1 and "under another contract" in refused.stderr
    maintainer("run")
    maintainer("approve", "springs@2", "--candidate", maintainer("check", "springs")["candidate"])
    assert maintainer(*publish)["status"] == "published"
    assert maintainer("verify", "dist", "--trust", UNFINISHED / "maintainer.pub")["authenticated"]
    assert maintainer("fsck")["intact"]


def test_curation_goes_on_and_the_next_release_compares_with_the_old(maintainer, project):
    listed = maintainer("curate", "list")["proposals"]
    (reviewed,) = [it["id"] for it in listed if it["reason"] == "A space is missing"]
    maintainer("curate", "decide", reviewed)
    maintainer("curate", "apply", reviewed)
    maintainer("curate", "release", "fixes@2")
    project.edit("menba.yaml", "fixes@1", "fixes@2")
    maintainer("run")
    maintainer("publish", "springs@3", "--approve", "--out", "dist")
    corrected = RELEASED.replace("Akpınar", "Ak Pınar")
    assert Path("dist/data/out/springs.csv").read_bytes() == corrected.encode()
    assert "Ak Pınar" in project.command("diff", "springs@1", "springs@3").stdout
    maintainer("gc")
    assert maintainer("fsck")["intact"]
    maintainer("replay", "springs@1")


def test_a_ledger_and_a_bundle_of_format_2_open_whole(project):
    fixture = REPOSITORY / "tests/fixtures/v2"
    ask, bundle = unpack(fixture, project), str(fixture / "bundle")
    assert list(Path(".menba/blobs/recipes").iterdir()) and ask("fsck")["intact"]
    project.command("verify", bundle, "--trust", str(fixture / "maintainer.pub"))
    assert second_verifier(bundle, str(fixture / "maintainer.pub")).returncode == 0
    for scope in ("--release=springs@1", f"--bundle={bundle}"):
        (found, *_) = ask("search", "cold spring", scope)["records"]
        assert ask("trace", found["file"], "--key=S4", scope)["records"][0]["source_count"] > 1
    (applied,) = ask("curate", "list", "--status=applied")["proposals"]
    thread = ask("curate", "show", applied["id"])["thread"]
    assert thread[-1]["text"] == "Checked against the survey"
