"""Published projects whose lineage is known, for the tests of the exports."""

import csv
import gzip
import hashlib
import io
import itertools
import json

import pytest
from folders import Folder

FORMATS = ["prov-o", "prov-json", "openlineage", "in-toto", "ro-crate", "croissant", "parquet"]
NUMBERS = itertools.count()

# `work/staffed.csv` derives from restricted evidence, so the bundle does not show it.
REGIONS = {
    "menba.yaml": """\
menba: 1
project: atlas
sources:
  gazetteer:
    url: https://example.org/gazetteer/
    version: "2026-08"
    license: CC-BY-4.0
    attribution: The gazetteer
    evidence: bundled
    files:
      raw/regions.csv: { key: code }
      raw/style.txt: {}
  almanac:
    url: https://example.org/almanac
    license: CC0-1.0
    evidence: referenced
    files:
      raw/countries.csv: { key: code }
  hushed-system:
    url: https://example.org/hushed-url/
    version: hushed-version
    license: CC0-1.0
    attribution: The field office
    files:
      raw/hushed-path.csv: { key: badge, private: [contact] }
steps:
  filter:
    run: grep -v ',AQ$' raw/regions.csv > work/kept.csv
    inputs: [raw/regions.csv]
    outputs:
      work/kept.csv:
        key: code
        from:
          raw/regions.csv: { match: { code: code }, copies: { name: name } }
    excluded:
      raw/regions.csv:
        - { reason: out_of_scope, where: { country: AQ }, note: hushed-note }
  staff:
    run: cp work/kept.csv work/staffed.csv
    inputs: [work/kept.csv, raw/hushed-path.csv]
    outputs:
      work/staffed.csv:
        key: code
        from:
          work/kept.csv: { match: { code: code } }
          raw/hushed-path.csv: { match: { code: region }, optional: true }
  join:
    run: sh join.sh
    code: [join.sh]
    inputs: [work/staffed.csv, raw/countries.csv, raw/style.txt]
    outputs:
      out/regions.csv:
        key: code
        from:
          work/staffed.csv: { match: { code: code } }
          raw/countries.csv: { match: { country: code }, copies: { country_name: name } }
          raw/style.txt: none
      out/count.csv:
        key: what
        from:
          work/staffed.csv: whole
          raw/countries.csv: none
          raw/style.txt: whole
releases:
  regions:
    license: CC-BY-4.0
    outputs: [out/regions.csv, out/count.csv]
    limitations: [unconfined_run]
""",
    "join.sh": r"""
{ echo code,name,country,country_name
  tail -n +2 work/staffed.csv | sort | sed 's/,TR$/&,Türkiye/; s/,PT$/&,Portugal/'
} > out/regions.csv
printf 'what,count\nregions,3\n' > out/count.csv
""",
    "raw/regions.csv": "code,name,country\n"
    "TR-34,İstanbul,TR\nAQ-01,Ross,AQ\nPT-11,Lisboa,PT\nTR-06,Ankara,TR\n",
    "raw/countries.csv": "code,name\nTR,Türkiye\nPT,Portugal\n",
    "raw/style.txt": "plain\n",
    "raw/hushed-path.csv": "badge,region,contact\nhushed-key,TR-34,hushed@example.org\n",
}

ODD_KEY = ['a "quoted" \\ key>\n"""; <x> <y> <z> .', "é %20#\x01\u2028"]
ODD_COLUMN = 'the "first" <column>/%'
ODD_CREDIT = 'By "A" <b>&</b> \\ """ .'
ODD_OUTPUT = 'out/a b%20"<é>.csv'
ODD_STEP = "copy.all"


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def awkward_files():
    """Text that breaks a careless writer, shards, and a record that rests on an assertion."""
    source = 'raw/in "<é>.csv'
    key = [ODD_COLUMN, "second"]
    table = {"key": key, "from": {source: {"by": "position", "copies": {ODD_COLUMN: ODD_COLUMN}}}}
    shards = {"key": "id", "from": {"raw/*.jsonl.gz": {"match": {"id": "id"}}}}
    notes = {"key": "id", "editorial": True, "from": {"raw/*.jsonl.gz": {"by": "reported"}}}
    report = {"output": "out/notes.csv", "row": 1, "from": [{"assertion": "hushed-name"}]}
    statement = {"kind": "editorial", "author": "hushed-author", "statement": "hushed-statement"}
    return {
        "menba.yaml": {
            "menba": 1,
            "project": "awkward",
            "assertions": {"hushed-name": statement | {"reason": "a known gap"}},
            "sources": {
                "odd": {
                    "license": "CC0-1.0 OR MIT",
                    "attribution": ODD_CREDIT,
                    "evidence": "bundled",
                    "files": {source: {"key": key}, "raw/*.jsonl.gz": {"key": "id"}},
                }
            },
            "steps": {
                ODD_STEP: {
                    "run": ["cp", source, ODD_OUTPUT],
                    "inputs": [source],
                    "outputs": {ODD_OUTPUT: table},
                },
                "unpack": {
                    "run": "sh unpack.sh",
                    "code": ["unpack.sh"],
                    "inputs": ["raw/*.jsonl.gz"],
                    "outputs": {"out/parts/*.jsonl": shards, "out/notes.csv": notes},
                },
            },
            "releases": {
                "odd": {
                    "license": "CC0-1.0",
                    "outputs": [ODD_OUTPUT, "out/parts/*.jsonl", "out/notes.csv"],
                    "limitations": ["unconfined_run"],
                }
            },
        },
        "unpack.sh": "for n in 1 2; do gzip -dc raw/$n.jsonl.gz > out/parts/$n.jsonl; done\n"
        "printf 'id\\nremark\\n' > out/notes.csv\n"
        f"echo '{json.dumps(report)}' > $MENBA_LINEAGE/notes.jsonl\n",
        source: as_csv([key, ODD_KEY, ["plain", "row"]]),
        "raw/1.jsonl.gz": gzip.compress(b'{"id": "a", "text": "one"}\n'),
        "raw/2.jsonl.gz": gzip.compress(b'{"id": "b", "text": "two"}\n'),
    }


@pytest.fixture(scope="module")
def regions(tmp_path_factory):
    return Folder(tmp_path_factory.mktemp("regions"), REGIONS).release("regions@1")


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    return Folder(tmp_path_factory.mktemp("awkward"), awkward_files()).release("odd@1")


def export(folder, format, *scope, suffix=""):
    """Exports to a new path beside `dist`, by default from that bundle."""
    out = f"export-{next(NUMBERS)}{suffix}"
    answer = folder.ask("export", format, *(scope or ["--bundle", "dist"]), "--out", out)
    assert answer == {"format": format, "out": out}
    return folder / out


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def traced(folder, file, *question):
    return folder.ask("trace", file, *question)["records"][0]
