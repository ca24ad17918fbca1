"""One record of a large file is found without reading the file, in a ledger and in a bundle."""

import gzip
import json
import random

import pytest
from erasures import kept, publish, refusal
from faults import Site
from projects import second_verifier

PIPELINE = """\
menba: 1
project: crawl
sources:
  crawl:
    license: CC0-1.0
    evidence: bundled
    files:
      raw/*.jsonl.gz: { key: id }
steps:
  unpack:
    run: gzip -dc raw/0.jsonl.gz | grep -v '"D7"' > out/0.jsonl
    inputs: [raw/*.jsonl.gz]
    trial: "off"
    outputs:
      out/*.jsonl:
        key: id
        from: { raw/*.jsonl.gz: { match: { id: id }, copies: { text: text } } }
    excluded:
      raw/*.jsonl.gz: [{ reason: out_of_scope, where: { id: D7 } }]
releases:
  crawl: { license: CC0-1.0, outputs: [out/*.jsonl] }
"""
TRACE = ["trace", "out/*.jsonl", "--key"]
SEEDED = random.Random(1)
TEXTS = [SEEDED.randbytes(32).hex() for _ in range(40_000)]
# Those around the first entry point after the start.
NEAR_AN_ENTRY = TEXTS[22_000:25_000:100]


def crawl(folder, pipeline=PIPELINE):
    site = Site(folder)
    site.write("menba.yaml", pipeline)
    site.write("raw/0.jsonl.gz", "")
    lines = "".join(json.dumps({"id": f"D{n}", "text": it}) + "\n" for n, it in enumerate(TEXTS))
    (site.root / "raw/0.jsonl.gz").write_bytes(gzip.compress(f"\n{lines}".encode(), 1))
    return site


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    site = crawl(tmp_path_factory.mktemp("lookups"))
    publish(site, "crawl@1")
    return site, site.root.parent / "crawl@1"


def test_a_bundle_with_indexes_answers_as_the_ledger_does(published):
    site, bundle = published
    assert {it.suffix for it in (bundle / "indexes").iterdir()} == {".records", ".set", ".table"}
    assert site.menba("verify", bundle)["valid"]
    site.write("maintainer.pub", site.attempt("key").stdout)
    assert second_verifier(bundle, site.root / "maintainer.pub").returncode == 0
    for number in (8, 23_456, 39_999):
        (own,), (public,) = (
            site.menba(*TRACE, f"D{number}", *scope)["records"]
            for scope in ([], ["--bundle", bundle])
        )
        for record in (own, public):
            (source,) = record["sources"]
            assert (record["row"], record["line"], source["row"]) == (
                number,
                number + 1,
                number + 1,
            )
            assert record["values"]["text"] == source["values"]["text"] == TEXTS[number]
        assert own["sources"][0]["line"] == number + 2


@pytest.mark.parametrize("pattern", ["data/out/*", "evidence/*", "indexes/*.table"])
def test_damage_shows_where_it_is_read_and_to_verify(published, pattern):
    site, bundle = published
    (file,) = bundle.glob(pattern)
    whole = file.read_bytes()
    at = whole.index(TEXTS[0].encode()) if "data" in pattern else 100
    file.chmod(0o644)
    try:
        file.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        assert refusal(site, 3, *TRACE, "D0", "--bundle", bundle)["code"] == "integrity_error"
        if "table" not in pattern:
            (far,) = site.menba(*TRACE, "D39999", "--bundle", bundle)["records"]
            assert far["sources"][0]["values"]["text"] == TEXTS[-1]
        assert file.name in site.attempt("verify", bundle).stdout
    finally:
        file.write_bytes(whole)


def test_the_text_in_an_index_is_erased(tmp_path):
    site = crawl(tmp_path)
    publish(site, "crawl@1")
    site.write("keys", "".join(f"D{n}\n" for n in range(22_000, 25_000)))
    site.menba("withdraw", "raw/*.jsonl.gz", "--keys", "keys", "--reason", "Asked")
    assert kept(site, NEAR_AN_ENTRY)
    site.menba("erase", "--yes")
    assert not kept(site, NEAR_AN_ENTRY)
    site.menba("fsck")
    (record,) = site.menba(*TRACE, "D39999", "--release", "crawl@1")["records"]
    assert record["sources"][0]["values"]["text"] == TEXTS[-1]
    publish(site, "crawl@2")
    assert site.menba("verify", "../crawl@2")["valid"]


def test_the_index_of_a_source_that_is_not_retained_holds_no_text(tmp_path):
    counts = PIPELINE.split("    run:")[0]
    counts += "    run: gzip -dc raw/* | wc -l > n.txt\n    inputs: [raw/*.jsonl.gz]\n"
    counts += "    outputs: { n.txt: { from: { raw/*.jsonl.gz: whole } } }\n"
    site = crawl(tmp_path, counts)
    site.menba("run")
    assert kept(site, NEAR_AN_ENTRY)
    site.write("menba.yaml", counts.replace("{ key: id }", "{ key: id, retain: false }"))
    site.menba("run")
    site.menba("gc", "--old-sources")
    assert not kept(site, NEAR_AN_ENTRY)
