"""The table of pairs through pyarrow, and what holds for every format."""

import base64
import json
import random
import re
import shutil

import export_projects as projects
import pytest
from export_projects import FORMATS, REGIONS, as_csv, export, sha256, traced
from folders import Folder
from pyarrow import parquet

regions, awkward = projects.regions, projects.awkward
RELEASE = ("--release", "regions@1")


def pairs(folder, *scope):
    return parquet.read_table(export(folder, "parquet", *scope)).to_pylist()


def pick(rows, *columns):
    return [tuple(row[column] for column in columns) for row in rows]


def test_a_row_for_each_pair_through_every_step(regions):
    columns = "output_key", "source_file", "source_row", "source_key", "basis", "class"
    expected = [
        (["PT-11"], "raw/regions.csv", 3, ["PT-11"], "match", "bundled"),
        (["PT-11"], "raw/countries.csv", 2, ["PT"], "match", "referenced"),
        (["TR-06"], "raw/regions.csv", 4, ["TR-06"], "match", "bundled"),
        (["TR-06"], "raw/countries.csv", 1, ["TR"], "match", "referenced"),
        (["TR-34"], "raw/regions.csv", 1, ["TR-34"], "match", "bundled"),
        (["TR-34"], "raw/countries.csv", 1, ["TR"], "match", "referenced"),
        (["TR-34"], None, None, None, None, "restricted"),
        (["regions"], "raw/regions.csv", None, None, "match", "bundled"),
        (["regions"], "raw/style.txt", None, None, "whole", "referenced"),
        (["regions"], None, None, None, None, "restricted"),
    ]
    assert sorted(pick(pairs(regions), *columns), key=repr) == sorted(expected, key=repr)


@pytest.mark.parametrize(
    "ours, theirs", [((), ("--bundle", "dist")), ((*RELEASE, "--audit"), RELEASE)]
)
def test_pairs_agree_with_trace(regions, ours, theirs):
    rows = [row for row in pairs(regions, *ours) if row["output_key"] == ["TR-34"]]
    trace = traced(regions, "out/regions.csv", "--key", "TR-34", *theirs)
    assert set(pick(rows, "output_id", "output_row")) == {(trace["id"], trace["row"])}
    ours = pick(rows, "source_id", "source", "source_sha256", "role", "class")
    members = "id", "source", "sha256", "role", "class"
    assert len(ours) == 3
    assert set(ours) == {tuple(map(source.get, members)) for source in trace["sources"]}


def test_keys_stay_exact(awkward):
    assert pick(pairs(awkward), "output_file", "output_key", "source_key", "source_row") == [
        (projects.ODD_OUTPUT, projects.ODD_KEY, projects.ODD_KEY, 1),
        (projects.ODD_OUTPUT, ["plain", "row"], ["plain", "row"], 2),
        ("out/parts/*.jsonl", ["a"], ["a"], 1),
        ("out/parts/*.jsonl", ["b"], ["b"], 2),
    ]


def test_pairs_span_batches_and_row_groups(tmp_path):
    sources = [(f"s{number}", f"g{number % 20}") for number in range(300)]
    outputs = [(f"o{number}", f"g{number % 20}") for number in range(4500)]
    random.Random(1).shuffle(sources)
    rule = {"match": {"group": "group"}, "many": "all"}
    pipeline = {
        "menba": 1,
        "project": "many",
        "sources": {"a": {"files": {"raw/a.csv": {"key": "id"}}}},
        "steps": {
            "spread": {
                "run": "cp b.csv out",
                "code": ["b.csv"],
                "inputs": ["raw/a.csv"],
                "outputs": {"out/b.csv": {"key": "id", "from": {"raw/a.csv": rule}}},
            }
        },
    }
    tables = {"raw/a.csv": sources, "b.csv": outputs}
    files = {path: as_csv([("id", "group"), *rows]) for path, rows in tables.items()}
    folder = Folder(tmp_path, files | {"menba.yaml": pipeline})
    folder.menba("run")
    file = parquet.ParquetFile(export(folder, "parquet", "--audit"))
    assert file.num_row_groups == 2
    assert pick(
        file.read(["output_key", "source_key"]).to_pylist(), "output_key", "source_key"
    ) == [
        ([output], [source]) for output, group in outputs for source, of in sources if of == group
    ]
    document = json.loads(export(folder, "prov-json", "--audit").read_text())
    assert len(document["wasDerivedFrom"]) == 1 + 4500 * 15
    labels = {entity.get("prov:label") for entity in document["entity"].values()}
    assert labels == {None, *dict(sources), *dict(outputs)}


def all_text(format, path):
    """All that an export says, decoded."""
    if format == "parquet":
        return repr(parquet.read_table(path).to_pylist())
    if format == "in-toto":
        return path.read_text() + base64.b64decode(json.loads(path.read_text())["payload"]).decode()
    files = [file for file in [path, *sorted(path.rglob("*"))] if file.is_file()]
    return "".join(file.read_text() for file in files)


@pytest.fixture(scope="module")
def secrets(regions):
    """Names, ids and digests that only the private view holds."""
    trace = traced(regions, "out/regions.csv", "--key", "TR-34")
    (record,) = [it for it in trace["sources"] if it["class"] == "restricted"]
    digest = sha256(regions / "raw/hushed-path.csv")
    private = export(regions, "prov-json", *RELEASE, "--audit").read_text()
    entities = json.loads(private)["entity"].items()
    hidden = {"hushed-system", "raw/hushed-path.csv", "work/staffed.csv"}
    ids = [name.split(":")[1] for name, it in entities if it.get("schema:name") in hidden]
    assert len(ids) == 3
    return ["hushed", "staffed", digest, record["id"], record["sha256"], *ids]


@pytest.mark.parametrize("format", FORMATS)
def test_restricted_evidence_stays_opaque_in_every_public_scope(regions, secrets, format):
    candidate = regions.ask("check", "regions")["candidate"]
    trace = traced(regions, "out/regions.csv", "--key", "TR-34", "--bundle", "dist")
    (opaque,) = [it["id"] for it in trace["sources"] if it["class"] == "restricted"]
    for scope in [("--bundle", "dist"), RELEASE, ("--candidate", candidate)]:
        text = all_text(format, export(regions, format, *scope))
        assert [secret for secret in [*secrets, str(regions.root)] if secret in text] == []
        assert opaque in text

    audit = export(regions, format, *RELEASE, "--audit")
    assert "hushed" in all_text(format, audit)
    assert "hushed@example.org" not in all_text(format, audit)
    assert audit.stat().st_mode & 0o077 == 0


def test_an_assertion_s_statement_is_private(awkward):
    for format in FORMATS:
        assert "hushed" not in all_text(format, export(awkward, format, "--release", "odd@1"))
    assert "hushed-statement" in export(awkward, "prov-o", "--audit").read_text()


@pytest.mark.parametrize("format", ["prov-o", "prov-json", "in-toto", "parquet"])
def test_a_bundle_alone_gives_the_bytes_that_its_ledger_gives(regions, tmp_path, format):
    elsewhere = Folder(tmp_path)
    elsewhere.home = regions.home
    shutil.copytree(regions / "dist", elsewhere / "dist")
    assert sha256(export(elsewhere, format)) == sha256(export(regions, format, *RELEASE))
    assert not (elsewhere / ".menba").exists()


def refusal(folder, status, *arguments):
    """The error of an export that changes nothing in the project."""

    def contents():
        paths = [path for path in folder.root.rglob("*") if ".menba" not in path.parts]
        return {path: path.is_file() and sha256(path) for path in paths}

    before = contents()
    error = folder.ask("export", *arguments, status=status)["error"]
    assert contents() == before
    return error


def test_a_scope_is_needed_and_must_fit(regions):
    error = refusal(regions, 2, "prov-o", "--out", "new")
    assert set(re.findall(r"--\w+", error["hint"])) == {
        *("--release", "--candidate", "--bundle", "--audit")
    }
    for code, *arguments in [
        ("no_ledger", "prov-o", "--bundle", "dist", "--audit"),
        ("not_found", "prov-o", "--release", "regions@2"),
        ("bad_iri", "prov-o", *RELEASE, "--base-iri", "https://example.org/a b>"),
        ("bad_usage", "parquet", *RELEASE, "--base-iri", "https://example.org/"),
    ]:
        assert refusal(regions, 2, *arguments, "--out", "new")["code"] == code
    assert "restricted" in regions.menba("export", "parquet", "--audit", "--out", "a/b/c").stderr


@pytest.mark.parametrize("format", ["prov-json", "ro-crate"])
def test_nothing_is_overwritten_and_no_bundle_or_ledger_gains_a_file(regions, format):
    (regions / f"{format}-link").symlink_to("dist/data")
    (regions / f"{format}-dangling").symlink_to("nowhere")
    for code, paths in {
        "target_exists": ["menba.yaml", "raw", ".", "dist/manifest.json", f"{format}-dangling"],
        "target_protected": ["dist/a", "dist/b/c", "d/../dist/a", f"{format}-link/a", ".menba/a"],
    }.items():
        for path in paths:
            assert refusal(regions, 1, format, *RELEASE, "--out", path)["code"] == code, path


def test_what_the_gate_would_stop_is_not_exported(tmp_path):
    folder = Folder(tmp_path, REGIONS).release("regions@1")
    folder.write("dist/data/out/count.csv", "what,count\nregions,4\n")
    error = refusal(folder, 1, "in-toto", "--bundle", "dist", "--out", "new")
    assert "count.csv" in error["message"]

    digest = sha256(folder / "out/count.csv")
    (blob,) = [it for it in (folder / ".menba").rglob(f"*{digest[8:]}") if it.is_file()]
    kept = blob.read_bytes()
    blob.chmod(0o644)
    blob.write_bytes(kept.replace(b"3", b"4"))
    for scope in (RELEASE, (*RELEASE, "--audit")):
        assert "count.csv" in refusal(folder, 3, "ro-crate", *scope, "--out", "new")["message"]
    blob.write_bytes(kept)

    folder.menba("withdraw", "raw/regions.csv", "--key", "TR-06", "--reason", "asked")
    assert refusal(folder, 1, "ro-crate", *RELEASE, "--out", "new")["code"] == "withdrawn"
    blocked = ("--candidate", folder.ask("check", "regions", status=1)["candidate"])
    assert refusal(folder, 1, "prov-o", *blocked, "--out", "new")["code"] == "blocked"
    assert len(pairs(folder, *blocked, "--audit")) == 10


def test_records_that_the_scope_does_not_hold_have_only_a_row(tmp_path):
    folder = Folder(tmp_path, REGIONS).release("regions@1")
    pipeline = REGIONS["menba.yaml"] + "    depends: [regions@1]\n"
    folder.write("menba.yaml", pipeline)
    folder.release("regions@2", out="later")
    rows = pairs(folder, "--bundle", "later")
    rows = [row for row in rows if row["source_file"] == "raw/regions.csv" and row["source_row"]]
    assert pick(rows, "source_row", "source_key") == [(3, None), (4, None), (1, None)]
