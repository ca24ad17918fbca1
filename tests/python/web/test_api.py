"""What the API answers, and to whom."""

import csv
import hashlib
import http.client
import io
import select
import shutil
import socket
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
from web_support import FORMULA, INTERVIEWS, MARKUP, SECRETS, Project

RECORD = {"file": "out/places.csv", "key": "IST"}
QUESTIONS = [
    ("trace", RECORD, ["out/places.csv", "--key", "IST"]),
    ("why", {"file": "raw/places.csv", "row": 3}, ["raw/places.csv", "--row", 3]),
    ("show", {"file": "raw/places.csv", "row": 1}, ["raw/places.csv", "--row", 1]),
    (
        "impact",
        {"source": "gazetteer", "limit": 2, "offset": 5},
        ["gazetteer", "--limit", 2, "--offset", 5],
    ),
    ("summary", {}, []),
]


@pytest.mark.parametrize(("route", "query", "arguments"), QUESTIONS)
def test_the_answers_are_the_command_line_s(project, server, route, query, arguments):
    public = server.get(route, release="places@2", **query)
    assert public.json == project.menba(route, *arguments, "--bundle", "places@2")
    audit = server.get(route, server.token, release="places@2", **query)
    assert audit.json == project.menba(route, *arguments, "--release", "places@2")
    selection = server.get("releases", server.token).json["selection"]
    workspace = server.get(route, server.token, selection=selection, **query)
    assert workspace.json == project.menba(route, *arguments)


def test_a_diff_is_open_to_all(project, server):
    pair = {"from": "places@1", "to": "places@2"}
    assert server.get("diff", server.token, **pair).json == project.menba("diff", *pair.values())
    [changed] = server.get("diff", **pair).json["changed"]
    assert (changed["key"], changed["cause"]) == (["IST"], "source")


@pytest.mark.parametrize(
    ("query", "refusal"),
    [
        (RECORD, (400, "no_scope")),
        (RECORD | {"release": "places@1", "selection": "0" * 64}, (400, "no_scope")),
        (RECORD | {"release": "places"}, (400, "bad_parameter")),
        (RECORD | {"release": "places@3"}, (404, "not_found")),
        (RECORD | {"release": "places@1", "limt": 3}, (400, "bad_parameter")),
        (RECORD | {"release": "places@1", "row": 1}, (400, "bad_parameter")),
        (RECORD | {"release": "places@1", "limit": [1, 2]}, (400, "bad_parameter")),
        (RECORD | {"release": "places@1", "limit": 0}, (400, "past_limit")),
        (RECORD | {"release": "places@1", "limit": 1001}, (400, "past_limit")),
        (RECORD | {"selection": "0" * 64}, (401, "token_required")),
        (RECORD | {"candidate": "6f9619ff-8b86-5011-b42d-00c04fc964ff"}, (401, "token_required")),
        (
            {"file": "work/places.csv", "key": "IST", "release": "places@1"},
            (410, "evidence_unavailable"),
        ),
    ],
)
def test_a_bad_query_is_refused(server, query, refusal):
    assert server.get("trace", **query).refusal == refusal


def test_there_is_no_latest(server):
    assert server.get("trace", release="places@latest", **RECORD).status in (400, 404)


def test_other_sites_and_names_are_refused(project):
    with project.serve("--host", "data.example.org", "--no-sign-in") as server:
        assert server.token is None
        for headers, code in [
            ({"Host": "rebound.example.org"}, "foreign_host"),
            ({"Host": "localhost.example.org"}, "foreign_host"),
            ({"Origin": "https://example.org"}, "cross_site"),
            ({"Origin": "null"}, "cross_site"),
            ({"Sec-Fetch-Site": "same-site"}, "cross_site"),
        ]:
            assert server.get("releases", headers=headers).refusal == (403, code)
        named = {"Host": "data.example.org", "Origin": "https://data.example.org"}
        assert server.get("releases", headers=named).status == 200
        page = server.request("GET", "/", headers={"Sec-Fetch-Site": "cross-site"})
        assert page.status == 200
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]


def test_a_token_lasts_while_it_and_its_key_do(own_project):
    project = own_project
    reviewer = project.add_member("reviewer-a", "reviewer")
    issued = [project.menba("token", "issue", home=reviewer) for _ in range(3)]
    expired = project.menba("token", "issue", "reviewer-a", "--days", 0)
    project.menba("token", "issue", "founder", home=reviewer, status=1)
    project.menba("token", "issue", home=project.home.parent / "stranger", status=1)
    stored = b"".join(path.read_bytes() for path in project.root.glob(".menba/ledger*"))
    assert issued[0]["token"].encode() not in stored
    assert hashlib.sha256(issued[0]["token"].encode()).hexdigest().encode() in stored

    with project.serve("--no-sign-in") as server:

        def valid():
            return [server.get("session", it["token"]).status == 200 for it in issued]

        assert server.get("session", issued[0]["token"]).json["member"]["name"] == "reviewer-a"
        for token in (expired["token"], "menba_guess"):
            assert server.get("releases", token).refusal == (401, "bad_token")
        project.menba("token", "revoke", issued[0]["id"])
        assert valid() == [False, True, True]
        server.request("DELETE", "/api/v1/session", issued[1]["token"])
        assert valid() == [False, False, True]
        founders = project.menba("token", "issue")
        project.menba("token", "revoke", founders["id"], home=reviewer, status=1)
        project.menba("authority", "remove", "reviewer-a")
        assert valid() == [False, False, False]


def test_an_open_audit_view_learns_of_a_withdrawal(own_project):
    with own_project.serve() as server:

        def scope():
            return server.get("summary", server.token, release="places@1").json["scope"]

        assert "withdrawals" not in scope()
        own_project.menba("withdraw", "raw/places.csv", "--key", "HLB", "--reason", "takedown")
        assert scope()["withdrawals"][0]["count"] == 1


def test_a_withdrawn_record_leaves_every_open_view_at_once(own_project):
    def listed(token, release, file):
        reply = server.get("records", token, release=release, file=file, limit=3)
        traced = server.get("trace", token, release=release, file=file, key="HLB")
        table = server.get("records.csv", token, release=release, file=file)
        return reply.json["records"], reply.text + table.text + traced.text

    with own_project.serve() as server:
        views = [
            (token, release, file)
            for token in (None, server.token)
            for release in ("places@1", "places@2")
            for file in ("raw/places.csv", "out/places.csv")
        ]
        before = [listed(*view) for view in views]
        assert all("حلب" in text for _, text in before)
        own_project.menba("withdraw", "raw/places.csv", "--key", "HLB", "--reason", "takedown")
        for is_erased in (False, True):
            for view, (earlier, _) in zip(views, before, strict=True):
                (first, gone, third), text = listed(*view)
                assert "حلب" not in text and "HLB" not in text and "takedown" not in str(gone)
                assert (gone["row"], gone["withdrawn"], "erased" in gone) == (2, True, is_erased)
                assert [first, third] == [earlier[0], earlier[2]]
            own_project.menba("erase", "--yes")


def everything_said(server, token):
    """The text of each route's answer about each file, record and node that it names."""
    scope = {"release": "places@2"}
    summary = server.get("summary", token, **scope)
    replies = [summary, server.get("releases", token), server.get("diagram", token, **scope)]
    replies.append(server.get("diff", token, **{"from": "places@1", "to": "places@2"}))
    for file in summary.json["files"]:
        for route in ("records", "records.csv"):
            replies.append(server.get(route, token, file=file["name"], **scope))
        for route in ("trace", "why", "impact", "show"):
            for row in (1, 2, 3):
                replies.append(server.get(route, token, file=file["name"], row=row, **scope))
    nodes = summary.json["sources"] + summary.json["files"] + summary.json["envelope"]
    for node in nodes + summary.json["scope"]["runs"]:
        replies += [server.get(route, token, id=node["id"], **scope) for route in ("show", "why")]
    return "\n".join(reply.text for reply in replies)


def leaks_found(folder, text):
    """Has menba's own leak scan search `text`, as the output of a step that read the secrets."""
    folder.mkdir()
    scan = Project(folder)
    scan.write("interviews.csv", INTERVIEWS)
    scan.write("answers.txt", text)
    scan.write(
        "menba.yaml",
        """\
menba: 1
project: scan
sources:
  fieldwork: { license: CC0-1.0, files: { interviews.csv: { private: [contact] } } }
  api: { license: CC0-1.0, files: { answers.txt: {} } }
steps:
  copy:
    run: cp answers.txt said.txt
    inputs: [answers.txt, interviews.csv]
    outputs:
      said.txt: { from: { answers.txt: whole, interviews.csv: whole } }
releases:
  said: { license: CC0-1.0, outputs: [said.txt] }
""",
    )
    scan.menba("run")
    status = 1 if SECRETS[0] in text else 0
    return scan.menba("check", "said", status=status)["blocking"]["public_metadata_leaks"]["count"]


def test_anonymous_answers_leak_nothing(project, server, tmp_path):
    public, audit = everything_said(server, None), everything_said(server, server.token)
    assert leaks_found(tmp_path / "public", public) == 0
    assert leaks_found(tmp_path / "audit", audit) > 0
    summary = project.menba("summary", "--release", "places@2")
    [file] = [file for file in summary["files"] if file["class"] == "restricted"]
    private = [file["name"], file["sha256"], file["id"], "fieldwork", "ZZTOP", "Angora"]
    for secret in [*private, summary["private_root"], summary["scope"]["candidate"]]:
        assert secret in audit
        assert secret not in public
    assert str(project.root) not in public


def test_a_right_guess_and_a_wrong_one_get_one_answer(server):
    def guess(name, value, **rest):
        reply = server.get("why", release="places@2", **{name: value}, **rest)
        return reply.status, reply.text.replace(value, "")

    assert guess("file", "raw/interviews.csv", row=1) == guess("file", "raw/interviewz.csv", row=1)
    file = "raw/interviews.csv"
    assert guess("key", "ZZTOP", file=file) == guess("key", "ZZTOQ", file=file)


def test_damage_has_its_own_code_and_keeps_its_details_from_the_public(own_project):
    [*_, output] = own_project.menba("summary")["files"]
    [blob] = own_project.root.glob(f".menba/blobs/**/*{output['sha256'][8:]}")
    blob.unlink()
    with own_project.serve() as server:
        public = server.get("trace", release="places@2", **RECORD)
        audit = server.get("trace", server.token, release="places@2", **RECORD)
        assert public.refusal == audit.refusal == (500, "integrity_error")
        assert output["sha256"] in audit.text
        assert output["sha256"] not in public.text
        own_project.write("menba.yaml", "password: [hunter2")
        broken = server.get("releases")
        assert broken.refusal == (503, "io_error")
        assert "menba.yaml" not in broken.text


def test_a_bundle_is_served_with_no_ledger(project, server, tmp_path):
    empty = Project(tmp_path)
    shutil.copytree(project.root / "places@2", empty.root / "bundle")
    with empty.serve("--bundle", "bundle") as alone:
        assert alone.get("releases").json["releases"] == ["places@2"]
        query = RECORD | {"release": "places@2"}
        assert alone.get("trace", **query).json == server.get("trace", **query).json
        assert alone.get("summary", release="places@1").status == 404
        assert alone.get("releases", server.token).refusal == (401, "bad_token")


def test_many_clients_get_their_own_answers(server):
    def traced(number):
        query = {"file": "out/places.csv", "key": f"V{number % 60:03}"}
        reply = server.get("trace", release=f"places@{number % 2 + 1}", **query)
        return reply.json["records"][0]["sources"][0]["row"]

    with ThreadPoolExecutor(32) as pool:
        assert list(pool.map(traced, range(120))) == [5 + number % 60 for number in range(120)]


def test_a_download_holds_no_formula(server):
    reply = server.get("records.csv", release="places@2", file="out/places.csv", limit=3)
    assert reply.headers["Content-Disposition"] == 'attachment; filename="records.csv"'
    rows = list(csv.reader(io.StringIO(reply.text.removeprefix("\ufeff"))))
    assert [rows[0], rows[3]] == [["row", "code", "name"], ["3", f"'{FORMULA}", MARKUP]]


def test_a_slow_or_large_request_is_cut_off(project):
    def answer_to(request):
        with socket.create_connection(server.address, timeout=60) as connection:
            connection.sendall(request.encode())
            return connection.recv(4096).decode()

    with project.serve("--timeout", "1") as server:
        assert answer_to("GET /api/v1/health HTTP/1.1\r\nHost: loc") == ""
        headers = "".join(f"X-{number}: 1\r\n" for number in range(200))
        assert " 431 " in answer_to(f"GET / HTTP/1.1\r\n{headers}\r\n")

        # A connection that stays busy is closed in the end too.
        with closing(http.client.HTTPConnection(*server.address)) as connection:
            connection.auto_open = 0
            connection.connect()
            with pytest.raises((http.client.NotConnected, ConnectionError)):
                for _ in range(600):
                    connection.request("GET", "/api/v1/health")
                    connection.getresponse().read()
                    time.sleep(0.1)


def test_a_connection_past_the_limit_waits_for_a_free_one(project):
    def ask():
        connection = connections.enter_context(socket.create_connection(server.address, 60))
        connection.sendall(b"GET /api/v1/health HTTP/1.1\r\nHost: localhost\r\n\r\n")
        return connection

    with project.serve("--timeout", "300") as server, ExitStack() as connections:
        for _ in range(512):
            last = ask()
            assert last.recv(12) == b"HTTP/1.1 200"
        waiting = ask()
        assert not select.select([waiting], [], [], 0.5)[0]
        last.close()
        assert waiting.recv(12) == b"HTTP/1.1 200"


def test_an_answer_that_takes_too_long_is_given_up(own_project):
    with own_project.serve("--timeout", "1") as server:
        with closing(sqlite3.connect(own_project.root / ".menba/ledger.sqlite")) as ledger:
            ledger.execute("BEGIN IMMEDIATE")
            reply = server.request("DELETE", "/api/v1/session", server.token)
        assert reply.refusal == (503, "too_slow")
