"""OpenLineage, in-toto, RO-Crate and Croissant, each through its own schema or reader."""

import json
from datetime import datetime

import export_projects as projects
import jsonschema
import mlcroissant
import pytest
import referencing
from cryptography.hazmat.primitives.serialization import load_ssh_public_key
from export_projects import ODD_COLUMN, ODD_KEY, ODD_OUTPUT, export, sha256
from folders import Folder
from google.protobuf import json_format
from in_toto_attestation.predicates.provenance.v1.provenance_pb2 import Provenance
from in_toto_attestation.v1 import statement_pb2
from in_toto_attestation.v1.statement import Statement
from pyarrow import parquet, table
from rocrate.rocrate import ROCrate
from securesystemslib.dsse import Envelope
from securesystemslib.exceptions import VerificationError
from securesystemslib.signer import SSlibKey
from shared_data import shared

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
regions, awkward = projects.regions, projects.awkward
AUDIT = ("--release", "regions@1", "--audit")


def described_objects(value):
    """The events and facets in a JSON value, each with the schema that it claims."""
    if isinstance(value, dict):
        if schema := value.get("schemaURL") or value.get("_schemaURL"):
            yield schema, value
        value = list(value.values())
    if isinstance(value, list):
        for member in value:
            yield from described_objects(member)


def events_of(folder, *scope):
    with open(export(folder, "openlineage", *scope), encoding="utf-8") as lines:
        events = [json.loads(line) for line in lines]
    schemas = shared("data/standards/openlineage")
    schemas = [json.loads(path.read_text()) for path in schemas.rglob("*.json")]
    registry = referencing.Registry().with_contents((it["$id"], it) for it in schemas)
    formats = jsonschema.FormatChecker()
    for url, value in described_objects(events):
        jsonschema.validate(value, {"$ref": url}, registry=registry, format_checker=formats)
    return {(event["job"]["name"], event["eventType"]): event for event in events}


def names(datasets):
    return [dataset["name"] for dataset in datasets]


def copied(dataset):
    fields = dataset["facets"]["columnLineage"]["fields"]
    return {
        name: [(it["name"], it["field"]) for it in field["inputFields"]]
        for name, field in fields.items()
    }


def test_openlineage_joins_the_runs_and_has_column_lineage(regions):
    events = events_of(regions)
    steps = ["filter", "staff", "join"]
    assert list(events) == [(step, kind) for step in steps for kind in ("START", "COMPLETE")]
    first, staff, join = (events[step, "COMPLETE"] for step in steps)
    runs = regions.ask("summary", "--bundle", "dist")["scope"]["runs"]
    assert [event["run"]["runId"] for event in (first, staff, join)] == [it["id"] for it in runs]

    assert copied(first["outputs"][0]) == {"name": [("raw/regions.csv", "name")]}
    assert first["inputs"][0]["inputFacets"]["inputStatistics"]["rowCount"] == 4
    kept, restricted = names(staff["inputs"])
    assert [kept] == names(first["outputs"]) and restricted.startswith("/restricted/")
    assert names(join["inputs"]) == ["raw/countries.csv", "raw/style.txt", *names(staff["outputs"])]

    count, output = sorted(join["outputs"], key=lambda dataset: dataset["name"])
    assert copied(output) == {"country_name": [("raw/countries.csv", "name")]}
    assert "columnLineage" not in count["facets"]
    columns = names(output["facets"]["schema"]["fields"])
    assert columns == ["code", "name", "country", "country_name"]
    assert output["facets"]["version"]["datasetVersion"] == sha256(regions / "out/regions.csv")
    assert output["outputFacets"]["outputStatistics"]["rowCount"] == 3


def test_openlineage_of_an_audit_has_the_real_times(regions):
    events = events_of(regions, *AUDIT)
    start, end = events["staff", "START"], events["staff", "COMPLETE"]
    (run,) = [it for it in regions.ask("log")["runs"] if it["id"] == start["run"]["runId"]]
    assert (start["eventTime"], end["eventTime"]) == (run["started"], run["finished"])
    assert names(end["inputs"]) == ["work/kept.csv", "raw/hushed-path.csv"]


def test_openlineage_keeps_text(awkward):
    (output,) = events_of(awkward)[projects.ODD_STEP, "COMPLETE"]["outputs"]
    assert output["name"] == ODD_OUTPUT
    assert copied(output) == {ODD_COLUMN: [('raw/in "<é>.csv', ODD_COLUMN)]}


def open_envelope(folder, *scope):
    envelope = Envelope.from_dict(json.loads(export(folder, "in-toto", *scope).read_text()))
    public = load_ssh_public_key(folder.menba("key").stdout.encode())
    key = SSlibKey.from_crypto(public, keyid=next(iter(envelope.signatures)))
    assert envelope.verify([key], 1)
    assert envelope.payload_type == "application/vnd.in-toto+json"
    statement = json.loads(envelope.payload)
    Statement.copy_from_pb(json_format.ParseDict(statement, statement_pb2.Statement())).validate()
    assert statement["predicateType"] == "https://slsa.dev/provenance/v1"
    return envelope, key, statement, json_format.ParseDict(statement["predicate"], Provenance())


def test_in_toto_signs_the_bundle_s_files_and_their_sources(regions):
    envelope, key, statement, provenance = open_envelope(regions)
    subjects = ["data/out/regions.csv", "data/out/count.csv", "manifest.json"]
    assert {it["name"]: it["digest"]["sha256"] for it in statement["subject"]} == {
        name: sha256(regions / "dist" / name) for name in subjects
    }
    build = provenance.build_definition
    assert dict(build.external_parameters) == dict(project="atlas", release="regions", version="1")
    assert [it["name"] for it in build.internal_parameters["steps"]] == ["filter", "staff", "join"]
    *shown, restricted = build.resolved_dependencies
    sources = ["raw/regions.csv", "raw/style.txt", "raw/countries.csv"]
    assert {it.name: it.digest["sha256"] for it in shown} == {
        name: sha256(regions / name) for name in sources
    }
    assert restricted.uri.startswith("urn:uuid:") and not restricted.digest

    envelope.payload = envelope.payload.replace(b"atlas", b"other")
    with pytest.raises(VerificationError):
        envelope.verify([key], 1)


def test_in_toto_of_an_audit_has_times_and_restricted_digests(regions):
    *_, provenance = open_envelope(regions, *AUDIT)
    times = provenance.run_details.metadata
    assert times.started_on.ToDatetime() < times.finished_on.ToDatetime()
    digests = [it.digest["sha256"] for it in provenance.build_definition.resolved_dependencies]
    assert sha256(regions / "raw/hushed-path.csv") in digests


def test_in_toto_does_not_call_the_root_of_shards_a_sha256(awkward):
    *_, statement, provenance = open_envelope(awkward)
    assert {f"data/{ODD_OUTPUT}", "data/out/parts/2.jsonl"} <= set(names(statement["subject"]))
    dependencies = provenance.build_definition.resolved_dependencies
    assert {it.name: list(it.digest) for it in dependencies} == {
        'raw/in "<é>.csv': ["sha256"],
        "raw/*.jsonl.gz": ["menba-parts-v1"],
    }


def open_crate(folder, *scope):
    path = export(folder, "ro-crate", *scope)
    entities = json.loads((path / "ro-crate-metadata.json").read_text())["@graph"]
    ids = [entity["@id"] for entity in entities]
    assert len(ids) == len(set(ids))
    for entity in entities[1:]:
        for value in entity.values():
            for member in value if isinstance(value, list) else [value]:
                assert not isinstance(member, dict) or member["@id"] in ids
    context = shared("data/standards/ro-crate/1.2/context.jsonld")
    terms = {*json.loads(context.read_text())["@context"], "@id", "@type"}
    assert {term for entity in entities for term in [*entity, entity["@type"]]} <= terms
    return ROCrate(path)


def test_a_crate_holds_the_outputs_and_says_how_they_were_made(regions):
    crate = open_crate(regions)
    assert (crate.name, crate.root_dataset["version"]) == ("regions", "1")
    assert crate.license.id == "https://spdx.org/licenses/CC-BY-4.0"
    assert isinstance(crate.datePublished, datetime)
    held = ["data/out/count.csv", "data/out/regions.csv", "ATTRIBUTION.md"]
    assert {file.id for file in crate.data_entities} == set(held)
    for file in crate.data_entities:
        assert sha256(file.source) == sha256(regions / "dist" / file.id)
    assert crate.get(held[1])["sha256"] == sha256(regions / "out/regions.csv")

    first, staff, join = crate.root_dataset["mentions"]
    (source,) = first["object"]
    assert (source["name"], source["isPartOf"]["name"]) == ("raw/regions.csv", "gazetteer")
    assert staff["object"][1]["creditText"] == "The field office"
    assert staff["result"][0] in join["object"]
    assert sorted(file.id for file in join["result"]) == held[:2]


def test_a_crate_finds_files_with_awkward_names(awkward):
    files = {file["name"]: file for file in open_crate(awkward).data_entities}
    assert files[ODD_OUTPUT].id == "data/out/a%20b%2520%22%3C%C3%A9%3E.csv"
    for name in [ODD_OUTPUT, "out/parts/1.jsonl", "out/parts/2.jsonl"]:
        assert sha256(files[name].source) == sha256(awkward / name)


def records_of(dataset, name):
    (record_set,) = [it for it in dataset.metadata.record_sets if it.name == name]
    columns = {field.id: field.name for field in record_set.fields}
    return [
        {columns[id]: value.decode() for id, value in record.items()}
        for record in dataset.records(record_set.id)
    ]


def test_croissant_loads_the_bundle_s_records(regions):
    dataset = mlcroissant.Dataset(export(regions, "croissant", suffix=".json"))
    assert dataset.metadata.license == ["https://spdx.org/licenses/CC-BY-4.0"]
    assert records_of(dataset, "out/regions.csv") == [
        {"code": "PT-11", "name": "Lisboa", "country": "PT", "country_name": "Portugal"},
        {"code": "TR-06", "name": "Ankara", "country": "TR", "country_name": "Türkiye"},
        {"code": "TR-34", "name": "İstanbul", "country": "TR", "country_name": "Türkiye"},
    ]
    file = dataset.metadata.distribution[0]
    assert file.content_url == "dist/data/out/regions.csv"
    assert file.sha256 == sha256(regions / "out/regions.csv")
    assert dataset.metadata.record_sets[0].key == ["out/regions.csv/code"]


def test_croissant_loads_shards_and_awkward_names(awkward):
    dataset = mlcroissant.Dataset(export(awkward, "croissant", suffix=".json"))
    assert list(records_of(dataset, ODD_OUTPUT)[0].values()) == ODD_KEY
    assert records_of(dataset, "out/parts/*.jsonl") == [
        {"id": "a", "text": "one"},
        {"id": "b", "text": "two"},
    ]


def test_croissant_beside_a_crate_s_data_lists_only_what_it_can_read(tmp_path):
    profiles = {"a.parquet": {}, "a.csv.gz": {}, "b.csv": {"delimiter": ";"}}
    rule = {"from": {"raw/a.parquet": "whole"}}
    pipeline = {
        "menba": 1,
        "project": "kinds",
        "sources": {"a": {"license": "CC0-1.0", "files": {"raw/a.parquet": {}}}},
        "steps": {
            "copy": {
                "run": "cp raw/* out; printf 'id\\nx\\n' | tee out/b.csv | gzip > out/a.csv.gz",
                "inputs": ["raw/a.parquet"],
                "outputs": {f"out/{name}": profile | rule for name, profile in profiles.items()},
            }
        },
    }
    folder = Folder(tmp_path, {"menba.yaml": pipeline, "raw/a.parquet": b""})
    parquet.write_table(table({"id": ["x"]}), folder / "raw/a.parquet")
    folder.menba("run")
    out = export(folder, "ro-crate", "--audit") / "croissant.json"
    folder.menba("export", "croissant", "--audit", "--out", out)
    dataset = mlcroissant.Dataset(out)
    assert len(dataset.metadata.distribution) == 3
    assert {it.name: records_of(dataset, it.name) for it in dataset.metadata.record_sets} == {
        "out/a.parquet": [{"id": "x"}],
        "out/a.csv.gz": [{"id": "x"}],
    }
