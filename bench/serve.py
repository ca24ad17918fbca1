"""On a release of 1M rows: `trace` against the health route, and `search` against ripgrep."""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

from jobs import heading, key_of, lay_out_table, measure, ratio, report

ROWS = 1_000_000
ROUNDS = 3
SECONDS = 5

# Both routes go through this script, so that `wrk` spends as much on one as on the other.
ROTATION = """\
local requests, at = {}, 0
function init(arguments)
  for path in io.lines(arguments[1]) do requests[#requests + 1] = wrk.format("GET", path) end
end
function request()
  at = at % #requests + 1
  return requests[at]
end
"""


def rate(url: str, folder: Path, paths: list[str], token: str | None = None) -> float:
    """Requests a second, on 32 connections. Any error ends the benchmark."""
    (folder / "rotation.lua").write_text(ROTATION)
    (folder / "paths").write_text("\n".join(paths))
    command = ["wrk", "-t1", "-c32", f"-d{SECONDS}s", "-s", "rotation.lua"]
    if token:
        command += ["-H", f"Authorization: Bearer {token}"]
    output = subprocess.check_output([*command, url, "paths"], cwd=folder, text=True)
    found = re.search(r"Requests/sec:\s+([\d.]+)", output)
    if not found or "Non-2xx" in output or "Socket errors" in output:
        raise SystemExit(f"some requests failed:\n{output}")
    return float(found[1])


def peak_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) / 1024


def search(url: str, folder: Path) -> None:
    def seconds(word: str) -> float:
        start = time.perf_counter()
        with urllib.request.urlopen(f"{url}api/v1/search?release=rows@1&q={word}") as answer:
            assert json.load(answer)["count"] > 0
        return time.perf_counter() - start

    words = [key_of(number).lower() for number in range(1, ROWS, 99_991) if number % 10]
    first = seconds(words[0])
    peer = statistics.median(
        measure(["rg", "-i", it, "out/rows.csv"], folder).seconds for it in words
    )
    ratio("`search` / ripgrep over the output", statistics.median(map(seconds, words)), peer)
    ratio("The first `search` of a view / ripgrep", first, peer)


def load(server: subprocess.Popen[str], folder: Path, token: str) -> None:
    assert server.stdout
    url = server.stdout.readline().split()[-1]
    # Keys from all over the file, so that no cache of recent records can flatter the result.
    numbers = (number * 7919 % ROWS for number in range(100_000))
    route = "/api/v1/trace?release=rows@1&file=out/rows.csv&key="
    traces = [route + key_of(number) for number in numbers if number % 10]
    with urllib.request.urlopen(url.rstrip("/") + traces[0]) as first:
        assert json.load(first)["records"][0]["sources"][0]["row"] == 7920

    health = ["/api/v1/health"] * len(traces)
    rounds = [
        (rate(url, folder, health), rate(url, folder, traces), rate(url, folder, traces, token))
        for _ in range(ROUNDS)
    ]
    base, public, audit = (statistics.median(rates) for rates in zip(*rounds, strict=True))
    heading()
    for name, traced in (("public", public), ("audit", audit)):
        detail = f"{base:,.0f} against {traced:,.0f} requests a second"
        report(f"health rate / `trace` rate, {name} view", base / traced, detail)
    search(url, folder)
    report("server memory, MB", peak_megabytes(server.pid), "peak, both views open")


def main(menba: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "project"
        lay_out_table(folder, ROWS)
        measure([menba, "run"], folder)
        measure([menba, "publish", "rows@1", "--approve", "--out", "bundle"], folder)
        environment = os.environ | {"MENBA_HOME": str(folder.parent / "home")}
        issue: list[str | Path] = [menba, "token", "issue"]
        token = subprocess.check_output(issue, cwd=folder, env=environment, text=True).strip()
        command: list[str | Path] = [menba, "serve", "--listen", "127.0.0.1:0", "--no-sign-in"]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
            try:
                load(server, folder, token)
            finally:
                server.terminate()


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
