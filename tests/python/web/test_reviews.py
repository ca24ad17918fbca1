"""The curation round, over HTTP and in the browser."""

import socket
import subprocess

import pytest
from playwright.sync_api import expect
from web_support import MARKUP, PROPOSAL


@pytest.fixture
def team(own_project):
    """The server, a reviewer's key file and token, and the id of the owner's open proposal."""
    key = own_project.add_member("reviewer-a", "reviewer") / "id_ed25519"
    token = own_project.menba("token", "issue", "reviewer-a")["token"]
    with own_project.serve() as server:
        yield server, key, token, server.post("curation/propose", server.token, PROPOSAL).json["id"]


def ssh_signature(key, text):
    command = ["ssh-keygen", "-Y", "sign", "-n", "menba-review", "-f", key]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def test_a_round_over_http(own_project, team):
    server, key, token, proposal = team
    about = {"proposal": proposal}
    vote = about | {"revision": 1, "verdict": "approved", "comment": "Checked"}
    assert server.get("curation/proposals").refusal == (401, "token_required")
    assert server.post("curation/decide", None, about).refusal == (401, "token_required")
    assert server.post("curation/decide", token, about).refusal == (409, "no_quorum")

    # A token is not a signature, and the server's own key cannot stand in for the reviewer's.
    text = server.post("curation/text-to-sign", token, vote).json["text"]
    assert server.post("curation/review", token, vote).refusal == (400, "no_signature")
    forged = vote | {"signature": ssh_signature(own_project.home / "id_ed25519", text)}
    assert server.post("curation/review", token, forged).refusal == (409, "bad_signature")
    signed = vote | {"signature": ssh_signature(key, text)}
    assert server.post("curation/review", token, signed).json["reviewer"] == "reviewer-a"

    assert server.post("curation/decide", token, about).json["outcome"] == "accepted"
    assert server.post("curation/apply", token, about).json["status"] == "applied"
    release = {"release": "fixes@1"}
    assert server.post("curation/release", token, release).refusal == (403, "not_authorized")
    assert server.post("curation/release", server.token, release).json["transactions"] == 1
    assert server.get("curation/state", token).json == own_project.menba("curate", "state")
    assert server.get("curation/log", token).json == own_project.menba("curate", "log")


def test_a_review_of_an_older_revision_is_refused(team):
    server, _, token, proposal = team
    about = {"proposal": proposal}
    revised = about | {"draft": PROPOSAL | {"reason": "Another reason"}}
    assert server.post("curation/revise", server.token, revised).json["revision"] == 2
    vote = about | {"revision": 1, "verdict": "approved"}
    assert server.post("curation/text-to-sign", token, vote).refusal == (409, "stale_revision")
    assert server.post("curation/withdraw", server.token, about).json["status"] == "withdrawn"


def test_a_body_must_be_small_prompt_json_from_this_site(project):
    def answer_to(length, media_type="application/json", more=""):
        head = f"POST /api/v1/curation/decide HTTP/1.1\r\nHost: localhost\r\n{more}"
        head += f"Authorization: Bearer {server.token}\r\nContent-Type: {media_type}\r\n"
        with socket.create_connection(server.address, timeout=60) as connection:
            connection.sendall(f"{head}Content-Length: {length}\r\n\r\n{{".encode())
            return int(connection.recv(4096).split()[1])

    with project.serve("--timeout", "2") as server:
        assert answer_to((16 << 20) + 1) == 413
        assert answer_to(100) == 408
        assert answer_to(1, "text/plain") == 415
        assert answer_to(1, more="Origin: https://example.org\r\n") == 403


def open_proposal(page, server, token):
    page.goto(f"{server.url}#/sign-in?token={token}")
    page.get_by_role("link", name="Reviews").click()
    page.get_by_role("link", name=PROPOSAL["reason"]).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(PROPOSAL["reason"])


def test_through_a_review_with_the_reviewer_s_own_key(own_project, team, page):
    server, key, token, proposal = team
    sent = []
    page.on("request", lambda request: sent.append(request.post_data or ""))
    page.set_viewport_size({"width": 360, "height": 740})
    open_proposal(page, server, token)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    expect(page.locator("del")).to_have_text("حلب الشهباء")
    expect(page.locator("ins")).to_have_text("حلب")
    expect(page.locator(".cards")).to_contain_text("raw/places.csv row 2")

    for wrong, cause in [
        (own_project.root / "menba.yaml", "not an OpenSSH Ed25519 private key"),
        (own_project.home / "id_ed25519", "not the key that your token acts for"),
    ]:
        page.get_by_label("Your key file").set_input_files(wrong)
        expect(page.get_by_role("alert")).to_contain_text(cause)
    page.get_by_label("Your key file").set_input_files(key)
    expect(page.get_by_role("status")).to_have_text("key loaded")
    page.get_by_label("Comment").fill(f"{MARKUP} موافق")
    for button in ("Sign and approve", "Record the decision", "Apply the changes"):
        page.get_by_role("button", name=button).click()
    expect(page.locator(".notice")).to_contain_text("Applied.")
    expect(page.locator("main img")).to_have_count(0)

    [review] = server.get("curation/proposal", token, proposal=proposal).json["reviews"]
    assert (review["reviewer"], review["comment"]) == ("reviewer-a", f"{MARKUP} موافق")
    secret_lines = key.read_text().splitlines()[3:-2]
    assert secret_lines and not any(line in body for line in secret_lines for body in sent)


def test_a_review_can_be_signed_outside_the_browser(team, page):
    server, key, token, _ = team
    open_proposal(page, server, token)
    page.get_by_text("Sign elsewhere").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Save a rejection to sign").click()
    page.get_by_label("Signature").fill(ssh_signature(key, download.value.path().read_text()))
    page.get_by_role("button", name="Send the review").click()
    page.get_by_role("button", name="Record the decision").click()
    expect(page.locator(".eyebrow .badge")).to_have_text("rejected")
