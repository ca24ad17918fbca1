"""The API holds to its own OpenAPI document."""

import json
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from web_support import PROPOSAL

# Most generated names exist in no release, so the usual parameters are pinned to reach answers.
SETTINGS = """\
[[operations]]
include-path = ["/trace", "/why", "/impact", "/show"]
parameters = { release = "places@2", file = "FILE", row = 1 }

[[operations]]
include-path = ["/summary", "/diagram"]
parameters = { release = "places@2" }

[[operations]]
include-path = ["/records", "/records.csv"]
parameters = { release = "places@2", file = "FILE" }

[[operations]]
include-path = "/search"
parameters = { release = "places@2", q = "village" }

[[operations]]
include-path = "/diff"
parameters = { from = "places@1", to = "places@2" }
"""


@pytest.mark.parametrize(
    ("signed_in", "file"), [(False, "out/places.csv"), (True, "raw/places.csv")]
)
def test_schemathesis_finds_no_fault(own_project, tmp_path, signed_in, file):
    (tmp_path / "schemathesis.toml").write_text(SETTINGS.replace("FILE", file))
    with own_project.serve() as server:
        assert server.post("curation/propose", server.token, PROPOSAL).status == 200
        command = [sys.executable, "-m", "schemathesis.cli", "run"]
        command += [f"{server.url}api/v1/openapi.json", "--seed=1", "--max-examples=10"]
        command += ["--phases=examples,coverage,fuzzing", "--no-color", "--no-shrink"]
        # The document cannot say "exactly one scope", so some requests that fit it are refused.
        command += ["--checks=all", "--exclude-checks=positive_data_acceptance"]
        command += ["--report=har", "--report-har-path=exchanges.har"]
        if signed_in:
            command += [f"--header=Authorization: Bearer {server.token}"]
            command += ["--exclude-operation-id=signOut"]
        else:
            command += ["--exclude-path-regex=^/curation/(?!proposals|decide)"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    exchanges = json.loads((tmp_path / "exchanges.har").read_text())["log"]["entries"]
    answered = {
        urlsplit(it["request"]["url"]).path.removeprefix("/api/v1/")
        for it in exchanges
        if it["response"]["status"] == 200
    }
    assert "search" in answered
    assert answered >= {"trace", "why", "impact", "show", "summary", "diff", "records", "diagram"}
