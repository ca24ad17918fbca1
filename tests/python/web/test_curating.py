"""Curation from end to end in the browser, and what can go wrong meanwhile."""

import json

import pytest
from playwright.sync_api import expect
from web_support import PROPOSAL, approve, sign_in

CURATE = """\
  correct:
    curate: { input: out/places.csv, release: fixes@1 }
    outputs:
      out/curated.csv: { key: code, editorial: [name] }
releases:
"""


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


@pytest.fixture
def server(own_project, page):
    with own_project.serve() as server:
        sign_in(page, server.url, server.token)
        yield server


def many(value):
    change = {"file": "out/places.csv", "field": "name"}
    actions = [{"set": change | {"key": f"V{n:03}", "value": f"{value} {n}"}} for n in range(60)]
    return {"reason": "Renamed", "actions": actions}


def test_from_a_record_to_a_release_and_through_a_conflict(own_project, server, page):
    key = own_project.home / "id_ed25519"
    page.goto(f"{server.url}#/record?release=places@2&file=out/places.csv&key=V001")
    page.get_by_text("Propose a correction").click()
    page.get_by_label("name").fill("Vilage One")
    page.get_by_label("Reason").fill("Spelled out")
    button(page, "Propose these values").click()
    expect(page.locator(".cards")).to_contain_text("raw/places.csv row 6")
    page.get_by_label("Add to the thread").fill("One l is missing")
    button(page, "Send").click()
    expect(page.locator(".thread li")).to_have_count(2)
    page.get_by_label("Your key file").set_input_files(key)
    expect(page.get_by_role("status")).to_have_text("key loaded")
    page.get_by_label("Comment").fill("Misspelled")
    button(page, "Sign and reject").click()
    expect(page.locator(".thread li")).to_have_count(3)
    page.get_by_role("link", name="Revise").click()
    page.get_by_label("New value").fill("Village One")
    button(page, "Save the revision").click()
    expect(page.locator("ins")).to_have_text("Village One")
    approve(page, key)
    button(page, "Record the decision").click()
    button(page, "Apply the changes").click()
    expect(page.locator(".thread .badge")).to_have_text(
        ["proposed", "commented", "rejected", "proposed", "approved", "decided", "applied"]
    )
    expect(page.locator(".thread")).to_contain_text("Misspelled")
    page.get_by_role("link", name="the next curation release").click()
    page.get_by_label("Name and version").fill("fixes@1")
    button(page, "Release").click()
    expect(page.locator(".notice")).to_contain_text("Released.")

    own_project.edit("menba.yaml", "releases:\n", CURATE)
    own_project.edit("menba.yaml", "outputs: [out/places.csv]", "outputs: [out/curated.csv]")
    own_project.publish("places@3")
    for token in (None, server.token):
        diff = server.get("diff", token, **{"from": "places@2", "to": "places@3"}).json
        assert (diff["added"], diff["removed"], diff["causes"]) == ([], [], {"curation": 1})

    own_project.add_member("reviewer-a", "reviewer")
    own_project.menba("authority", "quorum", "2")
    page.reload()
    expect(page.locator("tbody")).to_contain_text("1 of 1")

    assert own_project.menba("curate", "conflicts")["count"] == 0
    own_project.edit("raw/places.csv", "V001,Village 1", "V001,Town 1")
    own_project.menba("run", status=1)
    page.get_by_role("link", name="Conflicts").click()
    expect(page.locator("del")).to_have_text("Town 1")
    button(page, "Take upstream's value").click()
    expect(page.locator("ins")).to_have_text("Town 1")
    page.get_by_text("Withdraw", exact=True).click()
    button(page, "Withdraw it for good").click()
    expect(page.locator(".eyebrow .badge")).to_have_text("withdrawn")
    page.get_by_role("link", name="Conflicts").click()
    button(page, "Keep the correction").click()
    expect(page.locator(".eyebrow")).to_contain_text("revision 3")


def test_suggestions_are_accepted_and_refused_in_bulk(own_project, server, page):
    lines = [action["set"] | {"score": n} for n, action in enumerate(many("Köy")["actions"][:5])]
    own_project.write("found.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
    own_project.menba("curate", "suggest", "found.jsonl", "--generator=speller")
    page.get_by_role("link", name="Suggestions").click()
    expect(page.locator("del").first).to_have_text("Village 4")
    page.get_by_label("Reason").fill("Not the local name")
    button(page, "Refuse").click()
    expect(page.get_by_role("alert")).to_contain_text("Choose at least one")
    for key in ("V000", "V001"):
        page.get_by_label(key).check()
    button(page, "Refuse").click()
    expect(page.locator("tbody tr")).to_have_count(3)
    page.get_by_label("Choose all on this page").check()
    page.get_by_label("Reason").fill("The local name")
    button(page, "Accept into a proposal").click()
    expect(page.get_by_role("heading", name="3 changes")).to_be_visible()
    for status, count in (("open", 0), ("proposed", 3), ("refused", 2)):
        assert own_project.menba("curate", "suggestions", f"--status={status}")["count"] == count
    again = own_project.menba("curate", "propose", "--generator=speller", "--reason=All")
    assert again["actions"] == 3

    assert server.post("curation/refuse", server.token, {"reason": "r"}).status == 400
    stranger = own_project.home.parent / "stranger"
    for command in (["refuse", "--min-score=0", "--reason=r"], ["comment", again["id"], "text"]):
        refusal = own_project.menba("curate", *command, home=stranger, status=1)
        assert refusal["error"]["code"] == "not_authorized"


def test_a_revision_that_was_not_read_cannot_be_signed_or_moved(own_project, server, page):
    about = {"proposal": server.post("curation/propose", server.token, many("Köy")).json["id"]}
    page.goto(f"{server.url}#/review?proposal={about['proposal']}")
    page.get_by_role("searchbox").fill("KOY 5")
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_have_count(11)
    page.go_back()
    expect(page.locator("tbody tr")).to_have_count(50)
    server.post("curation/revise", server.token, about | {"draft": many("Other")})
    approve(page, own_project.home / "id_ed25519")
    expect(page.get_by_role("alert")).to_contain_text("revision 1 was read")
    page.get_by_role("link", name="Next").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("This proposal has been revised")
    for route in ("decide", "apply", "withdraw", "revise"):
        stale = server.post(f"curation/{route}", server.token, about | {"revision": 1})
        assert stale.refusal == (409, "stale_revision")

    for amend, status in (({"drop": [60]}, 404), ({"drop": [0, 59]}, 200)):
        amended = server.post("curation/revise", server.token, about | {"amend": amend})
        assert amended.status == status
    assert amended.json["actions"] == 58
    for comment in ("First", "Second"):
        own_project.menba("curate", "review", about["proposal"], "--approve", "--comment", comment)
    thread = own_project.menba("curate", "show", about["proposal"])["thread"]
    assert [entry["text"] for entry in thread[-2:]] == ["First", "Second"]


def test_a_double_click_a_lost_connection_and_a_failed_sign_out(own_project, server, page):
    proposal = server.post("curation/propose", server.token, PROPOSAL).json["id"]
    page.goto(f"{server.url}#/review?proposal={proposal}")
    page.get_by_label("Comment").fill("Checked twice")
    page.context.set_offline(True)
    approve(page, own_project.home / "id_ed25519")
    expect(page.get_by_role("alert")).to_contain_text("The server cannot be reached")
    page.get_by_role("link", name="Reviews").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("No answer")
    page.context.set_offline(False)
    page.go_back()
    expect(page.get_by_label("Comment")).to_have_value("Checked twice")

    button(page, "Sign and approve").click()
    button(page, "Record the decision").click()
    apply = button(page, "Apply the changes")
    apply.hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    expect(apply).to_be_enabled()
    assert own_project.menba("curate", "show", proposal)["status"] == "accepted"

    page.route("**/session", lambda it: it.abort() if it.request.method != "GET" else it.fallback())
    button(page, "Sign out").click()
    expect(page.get_by_role("alert")).to_contain_text("has not revoked your token")
    assert page.evaluate("localStorage.length + sessionStorage.length") == 0
    other = server.post("curation/propose", server.token, PROPOSAL).json["id"]
    sign_in(page, server.url, server.token)
    page.goto(f"{server.url}#/review?proposal={other}")
    button(page, "Sign and approve").click()
    expect(page.get_by_role("alert")).to_contain_text("Choose your key file first")
