"""A project with personal records, and a search of all that menba keeps."""

import gzip
import io
import json
import shutil
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
from faults import Site

PIPELINE = """\
menba: 1
project: people
sources:
  register:
    license: CC0-1.0
    evidence: bundled
    files:
      raw/people.csv: { key: id }
steps:
  filter:
    run: grep -v ',left$' raw/people.csv > work/people.csv
    inputs: [raw/people.csv]
    outputs:
      work/people.csv:
        key: id
        from: { raw/people.csv: { match: { id: id }, copies: { name: name } } }
    excluded:
      raw/people.csv: [{ reason: stale, where: { state: left } }]
  disguise:
    run: >
      awk -F, -v OFS=, 'NR > 1 { gsub(/a/, "4", $2) } { print $1, $2, $3 }'
      work/people.csv > out/people.csv
    inputs: [work/people.csv]
    outputs:
      out/people.csv:
        key: id
        from: { work/people.csv: { match: { id: id } } }
releases:
  people: { license: CC0-1.0, outputs: [out/people.csv] }
"""
HEADER = "id,name,town,state\n"
HERS = "person-2,Ayla Karabulut,Harbourside,here\n"
OTHERS = [
    "person-1,Mara Lindqvist,Harbourside,here\n",
    "person-3,Omar Haddad,Hilltop,left\n",
    "person-4,Ines Carvalho,Hilltop,here\n",
]
PEOPLE = HEADER + OTHERS[0] + HERS + OTHERS[1] + OTHERS[2]
# Her key and name, and what the second step makes of the name. Her town is another's too.
TRACES = ["person-2", "Karabulut", "K4r4bulut"]


def people(folder):
    """Has `people@1`, with her in it."""
    site = Site(folder)
    site.write("menba.yaml", PIPELINE)
    site.write("raw/people.csv", PEOPLE)
    publish(site, "people@1")
    return site


def publish(site, release):
    site.menba("run")
    site.menba("publish", release, "--approve", "--out", f"../{release}")


def withdraw(site, file="raw/people.csv", key="person-2", reason="She asked"):
    return site.menba("withdraw", file, "--key", key, "--reason", reason)["id"]


def stored_by_c3ca31b(site, fixture):
    shutil.copytree(fixture / "project", site.root, dirs_exist_ok=True)
    subprocess.run(["tar", "-xzf", fixture / "ledger.tar.gz"], cwd=site.root, check=True)


def plain(data):
    if data.startswith(b"\x1f\x8b"):
        return plain(gzip.decompress(data))
    if data.startswith(b"\x28\xb5\x2f\xfd"):
        return plain(pa.CompressedInputStream(io.BytesIO(data), "zstd").read())
    if data.startswith(b"PAR1"):
        return data + json.dumps(pq.read_table(io.BytesIO(data)).to_pylist()).encode()
    return data


def found_in(folder, texts):
    """Each of `texts` that some file under `folder` holds, or has in its path, with those files."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    held = {path: str(path).encode() + plain(path.read_bytes()) for path in files}
    found = {text: [str(it) for it in files if text.encode() in held[it]] for text in texts}
    return {text: paths for text, paths in found.items() if paths}


def kept(site, texts):
    return found_in(site.root / ".menba", texts)


def refusal(site, status, *arguments):
    done = site.attempt("--json", *arguments)
    assert done.returncode == status, done.stdout + done.stderr
    return json.loads(done.stdout)["error"]
