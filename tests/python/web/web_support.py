"""A small project with a history, and a server on it."""

import http.client
import json
import os
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from playwright.sync_api import expect

MENBA = os.environ["MENBA"]

MARKUP = '<img src=x onerror="document.title=1">'
FORMULA = "=1+2"
SECRETS = ["informant-a@example.org", "informant-b@example.org", "informant-c@example.org"]

PIPELINE = """\
menba: 1
project: atlas
sources:
  gazetteer:
    url: https://example.org/gazetteer
    license: CC0-1.0
    attribution: The gazetteer <b>project</b>
    evidence: bundled
    files:
      raw/places.csv: { key: code }
  fieldwork:
    license: CC0-1.0
    attribution: A survey
    files:
      raw/interviews.csv: { key: code, private: [contact] }
steps:
  current:
    run: grep -v ,former$ raw/places.csv > work/places.csv
    inputs: [raw/places.csv]
    outputs:
      work/places.csv:
        key: code
        from:
          raw/places.csv: { match: { code: code }, copies: { name: name } }
    excluded:
      raw/places.csv:
        - { reason: stale, where: { status: former } }
  confirm:
    run: cut -d, -f1,2 work/places.csv > out/places.csv
    inputs: [work/places.csv, raw/interviews.csv]
    outputs:
      out/places.csv:
        key: code
        from:
          work/places.csv: { match: { code: code }, copies: { name: name } }
          raw/interviews.csv: { match: { code: code }, optional: true }
    excluded:
      raw/interviews.csv:
        - { reason: unused, rest: 1 }
releases:
  places:
    license: CC0-1.0
    outputs: [out/places.csv]
"""

PLACES = "".join(
    [
        "code,name,status\n",
        "IST,Istanbul,current\n",
        "HLB,حلب الشهباء,current\n",
        "ANG,Angora,former\n",
        f"{FORMULA},{MARKUP},current\n",
        *(f"V{number:03},Village {number},current\n" for number in range(60)),
    ]
)
INTERVIEWS = f"code,contact\nIST,{SECRETS[0]}\nHLB,{SECRETS[1]}\nZZTOP,{SECRETS[2]}\n"

PROPOSAL = {
    "reason": f"The short name is the usual one {MARKUP}",
    "actions": [{"set": {"file": "out/places.csv", "key": "HLB", "field": "name", "value": "حلب"}}],
    "evidence": [{"file": "raw/places.csv", "key": "HLB"}],
}


class Project:
    def __init__(self, folder: Path, variables=None):
        self.variables = variables or {}
        self.root = folder / "project"
        self.home = folder / "home"
        self.root.mkdir()

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def edit(self, path, old, new):
        text = (self.root / path).read_text()
        assert old in text
        self.write(path, text.replace(old, new))

    def environment(self, home=None):
        return {"PATH": os.environ["PATH"], "MENBA_HOME": str(home or self.home)} | self.variables

    def text(self, *arguments, status=0, home=None):
        done = subprocess.run(
            [MENBA, *map(str, arguments)],
            cwd=self.root,
            env=self.environment(home),
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    def menba(self, *arguments, **options):
        return json.loads(self.text("--json", *arguments, **options))

    def publish(self, release):
        self.menba("run")
        self.menba("publish", release, "--approve", "--out", release)

    def add_member(self, name, role):
        """Gives the folder that holds the new member's key."""
        home = self.home.parent / name
        self.write(f"{name}.pub", self.text("key", home=home))
        self.menba("authority", "add", name, f"{name}.pub", "--role", role)
        return home

    @contextmanager
    def serve(self, *arguments):
        command = [MENBA, "--json", "serve", "--listen", "127.0.0.1:0", *arguments]
        with subprocess.Popen(
            command, cwd=self.root, env=self.environment(), stdout=subprocess.PIPE, text=True
        ) as process:
            try:
                lines = []
                for line in process.stdout:
                    lines.append(line)
                    if line == "}\n":
                        break
                yield Server(**json.loads("".join(lines)))
            finally:
                process.terminate()


def atlas(folder, team=None):
    """Has `places@1` and `places@2`, whose bundles lie in folders of those names."""
    project = Project(folder, team)
    project.write("menba.yaml", PIPELINE)
    if team:
        project.menba("migrate")
    project.write("raw/places.csv", PLACES)
    project.write("raw/interviews.csv", INTERVIEWS)
    project.publish("places@1")
    project.edit("raw/places.csv", "IST,Istanbul", "IST,İstanbul")
    project.publish("places@2")
    return project


def sign_in(page, url, token):
    page.goto(f"{url}#/sign-in?token={token}")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def approve(page, key):
    page.get_by_label("Your key file").set_input_files(key)
    expect(page.get_by_role("status")).to_have_text("key loaded")
    page.get_by_role("button", name="Sign and approve").click()


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self):
        return json.loads(self.text)

    @property
    def refusal(self):
        return self.status, self.json["error"]["code"]


@dataclass
class Server:
    url: str
    sign_in: str | None
    token: str | None

    @property
    def address(self):
        parts = urlsplit(self.url)
        return parts.hostname, parts.port

    def request(self, method, path, token=None, headers=None, body=None):
        headers = dict(headers or {})
        if token:
            headers["Authorization"] = f"Bearer {token}"
        connection = http.client.HTTPConnection(*self.address, timeout=60)
        try:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read().decode())
        finally:
            connection.close()

    def get(self, route, token=None, headers=None, **query):
        path = f"/api/v1/{route}?{urlencode(query, doseq=True)}"
        return self.request("GET", path, token, headers)

    def post(self, route, token, body):
        headers = {"Content-Type": "application/json"}
        return self.request("POST", f"/api/v1/{route}", token, headers, json.dumps(body))
