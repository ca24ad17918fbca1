"""The pages as a team runs them, and for every reader."""

import contextlib
import http.server
import ssl
import subprocess
import threading

import pytest
import services
from playwright.sync_api import expect
from projects import REPOSITORY
from web_support import PROPOSAL, approve, atlas, sign_in

PREFIX = "/data/atlas"
AXE = REPOSITORY / "crates/menba-server/node_modules/axe-core/axe.min.js"


@contextlib.contextmanager
def tls_proxy(server, folder):
    class Forward(http.server.BaseHTTPRequestHandler):
        def forward(self):
            if not self.path.startswith(f"{PREFIX}/"):
                return self.send_error(404)
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            path = self.path.removeprefix(PREFIX)
            reply = server.request(self.command, path, headers=self.headers, body=body)
            self.send_response(reply.status)
            for name, value in reply.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.text.encode())

        do_GET = do_POST = do_DELETE = forward

    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    command += " -subj /CN=localhost -keyout key.pem -out cert.pem"
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "cert.pem", folder / "key.pem")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Forward) as proxy:
        proxy.socket = context.wrap_socket(proxy.socket, True, do_handshake_on_connect=False)
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield f"https://127.0.0.1:{proxy.server_port}{PREFIX}/"
        proxy.shutdown()


def test_a_team_ledger_behind_a_proxy_and_a_token_that_expires_mid_review(tmp_path, page):
    with services.team() as variables:
        project = atlas(tmp_path, variables)
        with project.serve() as server, tls_proxy(server, tmp_path) as url:
            page.goto(f"{url}#/search?release=places@2&q=istanbul")
            expect(page.get_by_role("status")).to_contain_text("2 records")
            page.get_by_role("link", name="Sources").click()
            with page.expect_download() as download:
                page.get_by_role("listitem").get_by_role("link", name="out/places.csv").click()
            assert "İstanbul" in download.value.path().read_text()

            proposal = server.post("curation/propose", server.token, PROPOSAL).json["id"]
            sign_in(page, url, server.token)
            page.goto(f"{url}#/review?proposal={proposal}")
            page.get_by_label("Comment").fill("Read in full")
            expire = "UPDATE access_token SET details = jsonb_set(details::jsonb, '{expires}', "
            expire += """'"2000-01-01T00:00:00Z"')::text"""
            quietly = "SET session_replication_role = replica; SET search_path = menba, public"
            psql = [services.program("psql"), variables["MENBA_LEDGER"], "-c", quietly]
            subprocess.run([*psql, "-c", expire], check=True)
            approve(page, project.home / "id_ed25519")
            page.get_by_role("button", name="Sign in again").click()
            page.get_by_label("Token").fill(project.menba("token", "issue")["token"])
            page.keyboard.press("Enter")
            approve(page, project.home / "id_ed25519")
            expect(page.locator(".thread")).to_contain_text("Read in full")


def serious_findings(page):
    page.evaluate(AXE.read_text())
    found = page.evaluate("axe.run().then((results) => results.violations)")
    serious = [it for it in found if it["impact"] in ("serious", "critical")]
    return [(it["id"], it["nodes"][0]["html"]) for it in serious]


@pytest.mark.parametrize(("scheme", "width"), [("light", 1200), ("dark", 360)])
def test_no_view_has_a_serious_axe_finding(own_project, page, scheme, width):
    own_project.write("found.csv", "file,key,field,value\nout/places.csv,HLB,name,حلب\n")
    own_project.menba("curate", "suggest", "found.csv")
    own_project.menba("report", "places@2", "--out", "card.html")
    page.set_viewport_size({"width": width, "height": 740})
    page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
    scoped = "pipeline records left-out closure sources changes".split()
    views = [f"{name}?release=places@2" for name in scoped]
    views += ["search?release=places@2&q=حلب", "record?release=places@2&file=out/places.csv&row=2"]
    with own_project.serve() as server:
        review = "review?proposal="
        review += server.post("curation/propose", server.token, PROPOSAL).json["id"]
        views += ["", "sign-in", "reviews", "suggestions", "conflicts", review, f"{review}&edit=1"]
        sign_in(page, server.url, server.token)
        for url in [f"{server.url}#/{it}" for it in views] + [
            f"file://{own_project.root}/card.html"
        ]:
            page.goto("about:blank")
            page.goto(url)
            expect(page.get_by_role("heading", level=1)).not_to_have_text("No answer")
            page.evaluate("document.querySelectorAll('details').forEach((it) => it.open = true)")
            assert page.evaluate("document.documentElement.scrollWidth") <= width, url
            assert serious_findings(page) == [], url
    page.evaluate("document.body.append(document.createElement('input'))")
    assert serious_findings(page)
