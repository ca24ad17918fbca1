"""The pages, in a real Chromium."""

import xml.etree.ElementTree as xml

import pytest
from playwright.sync_api import expect
from web_support import FORMULA, MARKUP, SECRETS

VIEWS = {
    "": "atlas",
    "pipeline?release=places@2": "Pipeline",
    "records?release=places@2": "Records",
    "record?release=places@2&file=out/places.csv&row=3": FORMULA,
    "closure?release=places@2": "Closure report",
    "sources?release=places@2": "Sources and downloads",
    "changes?release=places@2": "Changes since places@1",
}


def link(page, name):
    return page.get_by_role("link", name=name).first


def test_from_a_blocked_release_to_its_cause(own_project, page):
    own_project.edit("menba.yaml", "status: former", "status: ruined")
    own_project.menba("run")
    own_project.menba("check", "places", status=1)
    with own_project.serve() as server:
        page.goto(server.sign_in)
        link(page, "blocked by 1 item").click()
        assert server.token not in page.url
        blocker = page.locator(".blocker")
        expect(blocker).to_contain_text("intake_partition_gaps")
        expect(blocker.locator(".cure")).to_contain_text("excluded")
        link(page, "ANG").click()
        expect(page.locator("main")).to_contain_text("Unaccounted for in current")
        expect(page.locator(".lineage")).to_contain_text("Angora")

        # The same link asks a stranger to sign in, and then shows the same view.
        shared = page.url
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("Sign in")
        page.get_by_label("Token").fill(own_project.menba("token", "issue")["token"])
        page.keyboard.press("Enter")
        expect(page.locator(".lineage")).to_contain_text("Angora")
        assert page.url == shared


def test_from_a_record_to_its_source_by_keyboard(server, page):
    page.goto(server.url)
    link(page, "places@2").press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Pipeline")
    page.locator(".diagram a.final").press("Enter")
    page.get_by_role("searchbox", name="Exact code").fill("HLB")
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_have_count(1)
    link(page, "HLB").press("Enter")
    source = page.locator(".lineage .card", has_text="raw/places.csv")
    assert source.get_by_text("حلب الشهباء").evaluate("it => it.matches(':dir(rtl)')")
    expect(page.locator(".lineage")).to_contain_text("Restricted evidence")
    source.get_by_role("link").press("Enter")
    expect(page.locator("main")).to_contain_text("Used by 1 final record")

    # Only the audit view holds the record between, so only it can show all three to be copies.
    page.goto(server.sign_in)
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    page.goto(f"{server.url}#/record?release=places@2&file=out/places.csv&key=HLB")
    expect(page.locator(".copied")).to_have_text(["حلب الشهباء ✓"] * 3)


def test_a_band_opens_its_records_a_page_at_a_time(server, page):
    page.goto(server.sign_in)
    link(page, "places@2").click()
    link(page, "1 stale").click()
    expect(page.locator("tbody tr")).to_contain_text(["status is former.ANGAngoraformer"])
    page.go_back()
    link(page, "63 kept").click()
    expect(page.locator("tbody tr")).to_have_count(50)
    link(page, "Next").click()
    expect(page.locator("tbody tr")).to_have_count(13)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download this page as CSV").click()
    assert len(download.value.path().read_text().splitlines()) == 14


@pytest.mark.parametrize(("view", "title"), VIEWS.items())
def test_each_view_fits_a_phone_in_the_dark_and_keeps_values_as_text(server, page, view, title):
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    page.goto(f"{server.url}#/{view}")
    expect(page.get_by_role("heading", level=1)).to_have_text(title)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(17, 23, 22)"
    expect(page.locator("main img, main bdi :not(mark)")).to_have_count(0)
    if view.startswith("record"):
        expect(page.locator("main")).to_contain_text(MARKUP)


def test_the_data_card_is_one_public_file(project, page, tmp_path):
    card, same = tmp_path / "card.html", tmp_path / "same.html"
    project.menba("report", "places@2", "--out", card)
    project.menba("report", "--bundle", "places@2", "--out", same)
    assert card.read_text() == same.read_text()
    for secret in [*SECRETS, "interviews", "fieldwork"]:
        assert secret not in card.read_text()
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(card.as_uri())
    for text in [MARKUP, "The gazetteer <b>project</b>", "1 stale", "restricted_evidence"]:
        expect(page.locator("main")).to_contain_text(text)
    assert requests == [card.as_uri()]


def test_the_pipeline_is_drawn_with_its_names_as_text(own_project):
    own_project.edit("menba.yaml", "raw/places.csv: {", '"raw/<a&b>.csv": {')
    own_project.edit("menba.yaml", "      raw/places.csv:\n", '      "raw/<a&b>.csv":\n')
    own_project.edit("menba.yaml", "[raw/places.csv]", '["raw/<a&b>.csv"]')
    own_project.edit("menba.yaml", " raw/places.csv >", " raw/*.csv >")
    (own_project.root / "raw/places.csv").rename(own_project.root / "raw/<a&b>.csv")
    own_project.menba("run")
    texts = [it.text for it in xml.fromstring(own_project.text("graph")).findall(".//{*}text")]
    assert texts[:4] == ["raw/<a&b>.csv", "64 records · gazetteer", "current", "1 excluded"]
    own_project.menba("graph", "--out", "graph.mmd")
    mermaid = (own_project.root / "graph.mmd").read_text().splitlines()
    assert own_project.text("graph", "--format", "mermaid").splitlines() == mermaid
    assert mermaid[:2] == [
        "flowchart TD",
        '  n0["raw/#60;a#38;b#62;.csv<br>64 records · gazetteer"]',
    ]
    assert sum("-->" in line for line in mermaid) == 5
