"""Finding, sorting and downloading, and what must stay out of all three."""

import io
import tarfile
import urllib.request

import pytest
from playwright.sync_api import expect
from web_support import SECRETS

RELEASE = {"release": "places@2"}


def keys(reply):
    assert reply.status == 200, reply.text
    return [record["key"][0] for record in reply.json["records"]]


def test_a_word_is_found_in_any_case_and_with_no_accents(project, server):
    found = server.get("search", q="ISTÁNBUL", **RELEASE).json
    assert [(it["file"], it["key"], it["fields"]) for it in found["records"]] == [
        ("out/places.csv", ["IST"], ["name"]),
        ("raw/places.csv", ["IST"], ["name"]),
    ]
    assert found == project.menba("search", "istanbul", "--bundle", "places@2")
    assert keys(server.get("search", q="حَلَب", **RELEASE)) == ["HLB", "HLB"]
    assert "2 records in 2 files" in project.text("search", "istanbul")
    assert server.get("search", q=" ", **RELEASE).refusal == (400, "bad_parameter")
    assert server.get("search", q="a").refusal == (400, "no_scope")


def test_a_whole_value_comes_before_a_part_and_pages_run_on_through_files(own_project):
    own_project.edit("raw/places.csv", "V000,Village 0", "V000,Old Village 59")
    own_project.menba("run")
    found = own_project.menba("search", "village 59", "--limit=2", "--offset=1")
    assert [(it["file"], it["key"]) for it in found["records"]] == [
        ("out/places.csv", ["V000"]),
        ("raw/places.csv", ["V059"]),
    ]
    assert found["count"] == 4


def test_a_restricted_value_is_answered_as_a_wrong_guess_is(project, server):
    for token in (None, server.token):
        wrong = server.get("search", token, q="nobody", **RELEASE).text
        for right in (SECRETS[0], "ZZTOP"):
            assert server.get("search", token, q=right, **RELEASE).text == wrong
    assert project.menba("search", "informant")["count"] == 0


def test_a_withdrawn_record_is_not_found_sorted_or_handed_out(own_project):
    asks = [
        ("search", {"q": "istanbul"}),
        ("records", {"file": "out/places.csv", "q": "istanbul"}),
        ("records", {"file": "raw/places.csv", "column": "name", "contains": "istanbul"}),
    ]
    by_name = {"file": "out/places.csv", "sort": "name"} | RELEASE
    with own_project.serve() as server:
        assert all(keys(server.get(route, **query, **RELEASE)) for route, query in asks)
        own_project.menba("withdraw", "raw/places.csv", "--key=IST", "--reason=asked")
        for token in (None, server.token):
            for route, query in asks:
                assert server.get(route, token, **query, **RELEASE).json["count"] == 0
            assert server.get("records", token, **by_name).json["count"] == 62
            gone = (410, "evidence_unavailable")
            assert server.get("file", token, path="out/places.csv", **RELEASE).refusal == gone
            assert server.get("bundle.tar", token, **RELEASE).refusal == gone
    assert own_project.menba("search", "istanbul", "--release=places@2")["count"] == 0


def test_the_downloads_are_the_bundle(project, server, tmp_path):
    released = (project.root / "places@2/data/out/places.csv").read_text()
    assert server.get("file", path="out/places.csv", **RELEASE).text == released
    for path in ("raw/interviews.csv", "work/places.csv", "../manifest.json"):
        assert server.get("file", server.token, path=path, **RELEASE).status == 404
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"{server.url}api/v1/bundle.tar?release=places@2") as reply:
        tarfile.open(fileobj=io.BytesIO(reply.read())).extractall(tmp_path, filter="data")
    project.menba("verify", tmp_path / "places@2")


STALE = {"file": "raw/places.csv", "left_out": "true", "release": "places@3"}


@pytest.mark.parametrize(
    ("file", "old", "new", "is_shown"),
    [
        ("raw/places.csv", "Angora", "Ancyra", True),
        ("raw/places.csv", "Angora", "a.person@example.org", False),
        ("menba.yaml", "reason: stale", "reason: unsafe", False),
        ("menba.yaml", "reason: stale", "reason: rights_blocked", False),
        ("menba.yaml", "    url: https://example.org/gazetteer\n", "", False),
        ("menba.yaml", "evidence: bundled", "evidence: referenced", False),
    ],
)
def test_an_excluded_record_is_public_only_as_its_source_is(own_project, file, old, new, is_shown):
    own_project.edit(file, old, new)
    own_project.publish("places@3")
    with own_project.serve() as server:
        listing = server.get("records", **STALE).json
        (record,), (why,) = listing["records"], listing["exclusions"]
        assert (record["row"], record["values"] is not None) == (3, is_shown)
        assert [(it["step"], it.get("rule")) for it in why["excluded"]] == [("current", None)]
        for test in ({"q": "former"}, {"key": "ANG"}, {"sort": "name"}):
            assert server.get("records", **test, **STALE).json["count"] == is_shown
        own_project.menba("withdraw", "raw/places.csv", "--key=ANG", "--reason=asked")
        assert server.get("records", **STALE).json["records"][0]["values"] is None
        assert server.get("records", q="former", **STALE).json["count"] == 0


def test_a_reader_searches_sorts_filters_and_downloads(server, page):
    page.goto(f"{server.url}#/search?release=places@2")
    page.get_by_role("searchbox").fill("village 1")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("22 records")
    page.get_by_role("link", name="11 in out/places.csv").click()
    for arrow in ("name", "name ↑"):
        page.get_by_role("link", name=arrow, exact=True).click()
    expect(page.locator("tbody tr").first).to_contain_text("Village 19")
    page.get_by_label("Filter code").fill("v00")
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.reload()
    expect(page.locator("tbody tr")).to_contain_text(["Village 1"])

    page.get_by_role("link", name="Left out").click()
    expect(page.locator("tbody tr")).to_contain_text(["Angora"])
    expect(page.locator(".why")).to_contain_text("Excluded as stale in current")
    page.get_by_role("link", name="Sources").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="The whole bundle").click()
    assert download.value.suggested_filename == "places@2.tar"
