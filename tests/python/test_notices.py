"""Published releases after a takedown: notices, retraction, data cards and downstream projects."""

import json
import shutil

import pytest
from erasures import TRACES, found_in, kept, people, publish, refusal, withdraw
from faults import Site

DOWNSTREAM = """\
menba: 1
project: directory
sources:
  people:
    bundle: vendor/people
    trust: vendor/key.pub
    notices: vendor/notices.json
    evidence: bundled
steps:
  copy:
    run: cp vendor/people/data/out/people.csv out/names.csv
    inputs: [vendor/people/data/out/people.csv]
    outputs:
      out/names.csv: { key: id, from: { vendor/people/data/out/people.csv: { match: { id: id } } } }
releases:
  names: { license: CC0-1.0, outputs: [out/names.csv] }
"""


@pytest.fixture
def site(tmp_path):
    return people(tmp_path / "upstream")


def problems(site, release, *options):
    done = site.attempt("--json", "verify", f"../{release}", "--notices", "notices.json", *options)
    verdict = json.loads(done.stdout)
    assert done.returncode == int(not verdict["valid"]) == int(bool(verdict["problems"]))
    return verdict["problems"]


def card(site):
    site.menba("report", "people@1", "--out", "card.html")
    return site.read("card.html")


def test_notices_name_rows_and_no_content_before_and_after_an_erasure(site):
    site.menba("notices", "--out", "notices.json")
    assert problems(site, "people@1") == []
    withdraw(site)
    publish(site, "people@2")
    assert "do not cover this bundle" in problems(site, "people@2")[0]
    for _ in ["withdrawn", "erased"]:
        site.menba("notices", "--out", "notices.json")
        assert not any(trace in site.read("notices.json") for trace in [*TRACES, "She asked"])
        assert problems(site, "people@1") == [
            "withdrawn: 1 of the records of `raw/people.csv`, in row 2",
            "withdrawn: 1 of the records of `out/people.csv`, in row 2",
        ]
        assert problems(site, "people@2") == []
        shown = card(site)
        assert "Withdrawn since publication" in shown and "Lindqvist" in shown
        assert not any(trace in shown for trace in TRACES)
        site.menba("erase", "--yes")


def test_notices_that_are_altered_or_by_another_key_are_refused(site, tmp_path):
    withdraw(site)
    site.menba("notices", "--out", "notices.json")
    site.write("notices.json", site.read("notices.json").replace("[[2,2]]", "[]"))
    assert "not what their signature signs" in problems(site, "people@1")[0]
    other = people(tmp_path / "other")
    other.menba("notices", "--out", str(site.root / "notices.json"))
    assert "not a trusted key" in problems(site, "people@1")[0]
    other.root = site.root
    for command in [("notices", "--out", "theirs.json"), ("retract", "people@1", "--reason", "No")]:
        assert refusal(other, 1, *command)["code"] == "not_authorized"


def test_a_retracted_release_is_not_shown_copied_or_built_on(site):
    assert refusal(site, 2, "retract", "people@9", "--reason", "Wrong")["code"] == "not_found"
    acts = [site.menba("retract", "people@1", "--reason", "A private cause") for _ in range(2)]
    assert acts[0] == acts[1] and site.menba("log")["retractions"] == acts[:1]
    site.menba("notices", "--out", "notices.json")
    assert problems(site, "people@1") == ["retracted: the publisher has taken this release back"]
    shown = card(site)
    assert "was retracted" in shown and "Lindqvist" not in shown and "private cause" not in shown
    assert site.menba("summary", "--release", "people@1")["scope"]["retracted"] == acts[0]["made"]
    assert refusal(site, 1, "publish", "people@1", "--out", "again")["code"] == "retracted"
    publish(site, "people@2")
    pipeline = site.read("menba.yaml")
    for version, status in [(1, 1), (2, 0)]:
        depends = f"[out/people.csv], depends: [people@{version}] }}"
        site.write("menba.yaml", pipeline.replace("[out/people.csv] }", depends))
        checked = site.attempt("check", "people")
        assert (checked.returncode, "is retracted" in checked.stdout) == (status, bool(status))


def test_a_downstream_project_honours_the_notices_and_can_erase(site, tmp_path):
    downstream = Site(tmp_path / "downstream")
    downstream.write("menba.yaml", DOWNSTREAM)
    downstream.write("vendor/key.pub", site.attempt("key").stdout)
    shutil.copytree(site.folder / "people@1", downstream.root / "vendor/people")

    def tell():
        site.menba("notices", "--out", str(downstream.root / "vendor/notices.json"))

    tell()
    publish(downstream, "names@1")
    withdraw(site)
    tell()
    blocked = downstream.attempt("check", "names")
    assert blocked.returncode == 1 and "has withdrawn these records" in blocked.stdout
    publish(downstream, "names@2")
    downstream.menba("run")
    assert len(downstream.menba("log")["withdrawals"]) == 1
    assert found_in(downstream.folder / "names@2", TRACES) == {}
    assert kept(downstream, TRACES).keys() == set(TRACES)
    downstream.menba("erase", "--yes")
    downstream.menba("run")
    assert kept(downstream, TRACES) == {} and downstream.menba("fsck")["intact"]
    downstream.menba("trace", "out/names.csv", "--key", "person-1", "--release", "names@1")

    site.menba("retract", "people@1", "--reason", "Wrong")
    tell()
    assert refusal(downstream, 1, "run")["code"] == "retracted"
    assert "which is retracted" in downstream.attempt("check", "names").stdout
