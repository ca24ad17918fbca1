"""PROV-O through rdflib and pySHACL, and PROV-JSON through `prov`."""

import json
import subprocess
from pathlib import Path

import export_projects as projects
import jsonschema
import pyshacl
import pytest
from export_projects import REGIONS, export, sha256, traced
from folders import Folder
from prov import model
from rdflib import DCTERMS, PROV, RDF, RDFS, Graph, Literal, Namespace, URIRef
from shared_data import shared

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
regions, awkward = projects.regions, projects.awkward
SDO = Namespace("https://schema.org/")
SHAPES = str(Path(__file__).with_name("prov_shapes.ttl"))
AUDIT = ("--release", "regions@1", "--audit")


def load(folder, *scope):
    graph = Graph().parse(export(folder, "prov-o", *scope), format="turtle")
    conforms, _, report = pyshacl.validate(graph, shacl_graph=SHAPES)
    assert conforms, report
    return graph


def named(graph, name):
    return graph.value(None, SDO.name, Literal(name), any=False)


def record(graph, file, row):
    rows = graph.subjects(DCTERMS.isPartOf, named(graph, file))
    (found,) = [node for node in rows if graph.value(node, SDO.position) == Literal(row)]
    return found


def ends(graph, node):
    """What lies at the far end of each chain of derivations: (file, row, key), or a credit."""
    found = set()
    for end in graph.transitive_objects(node, PROV.wasDerivedFrom):
        if (end, PROV.wasDerivedFrom, None) in graph:
            continue
        if row := graph.value(end, SDO.position):
            file = graph.value(graph.value(end, DCTERMS.isPartOf), SDO.name)
            found.add((str(file), int(row), str(graph.value(end, RDFS.label))))
        else:
            found.add(str(graph.value(end, SDO.name) or graph.value(end, SDO.creditText)))
    return found


def test_each_record_derives_from_its_source_records(regions):
    graph = load(regions)
    turkey = ("raw/countries.csv", 1, "TR")
    assert [ends(graph, record(graph, "out/regions.csv", row)) for row in (1, 2, 3)] == [
        {("raw/regions.csv", 3, "PT-11"), ("raw/countries.csv", 2, "PT")},
        {("raw/regions.csv", 4, "TR-06"), turkey},
        {("raw/regions.csv", 1, "TR-34"), turkey, "The field office"},
    ]
    assert ends(graph, record(graph, "out/count.csv", 1)) == {
        *[("raw/regions.csv", *cited) for cited in [(1, "TR-34"), (3, "PT-11"), (4, "TR-06")]],
        "raw/style.txt",
        "The field office",
    }
    assert (None, RDFS.label, Literal("AQ-01")) not in graph


def test_ids_and_digests_are_those_that_trace_gives(regions):
    graph = load(regions)
    trace = traced(regions, "out/regions.csv", "--key", "PT-11", "--bundle", "dist")
    output = record(graph, "out/regions.csv", 1)
    assert str(graph.value(output, DCTERMS.identifier)) == trace["id"]
    assert len(trace["sources"]) == 2
    for source in trace["sources"]:
        node = record(graph, source["file"], source["row"])
        assert str(graph.value(node, DCTERMS.identifier)) == source["id"]
        assert str(graph.value(node, SDO.sha256)) == source["sha256"]


def test_files_runs_and_shared_derivations(regions):
    graph = load(regions)
    file = named(graph, "raw/regions.csv")
    assert str(graph.value(file, SDO.sha256)) == sha256(regions / "raw/regions.csv")
    assert str(graph.value(file, DCTERMS.identifier)) == "2026-08"
    source = graph.value(file, DCTERMS.isPartOf)
    assert graph.value(source, SDO.url) == URIRef("https://example.org/gazetteer/")
    assert str(graph.value(source, DCTERMS.rights)) == "CC-BY-4.0"

    join = graph.value(named(graph, "out/regions.csv"), PROV.wasGeneratedBy)
    assert str(graph.value(join, RDFS.label)) == "join"
    assert str(graph.value(graph.value(join, PROV.wasInformedBy), RDFS.label)) == "staff"
    assert (None, PROV.startedAtTime, None) not in graph

    derivation = graph.value(None, PROV.entity, record(graph, "raw/countries.csv", 1), any=False)
    assert graph.value(derivation, PROV.hadActivity) == join
    assert str(graph.value(derivation, SDO.roleName)) == "direct_source"
    assert str(graph.value(derivation, DCTERMS.type)) == "match"
    users = {record(graph, "out/regions.csv", row) for row in (2, 3)}
    assert set(graph.subjects(PROV.qualifiedDerivation, derivation)) == users

    ontology = shared("data/standards/prov/prov-o.ttl")
    used = {*graph.predicates(), *graph.objects(None, RDF.type)}
    assert {term for term in used if term.startswith(str(PROV))} <= set(
        Graph().parse(ontology).subjects()
    )


def test_the_shapes_refuse_a_derivation_with_no_run(regions):
    graph = load(regions)
    graph.remove(next(graph.triples((None, PROV.hadActivity, None))))
    assert not pyshacl.validate(graph, shacl_graph=SHAPES)[0]


def test_an_audit_names_restricted_records_and_times(regions):
    graph = load(regions, *AUDIT)
    assert ("raw/hushed-path.csv", 1, "hushed-key") in ends(
        graph, record(graph, "out/regions.csv", 3)
    )
    assert len(set(graph.subjects(PROV.startedAtTime))) == 3


def test_n_triples_and_another_base_say_the_same(regions):
    turtle = load(regions)
    base = ("--bundle", "dist", "--base-iri", "https://example.org/kg")
    lines = export(regions, "prov-o", *base, suffix=".nt").read_text()
    rebased = lines.replace("<https://example.org/kg/provenance/", "<urn:menba:provenance/")
    assert rebased != lines
    assert set(Graph().parse(data=rebased, format="nt")) == set(turtle)


def test_text_stays_text_and_shards_and_assertions_are_entities(awkward):
    graph = load(awkward)
    first = record(graph, projects.ODD_OUTPUT, 1)
    assert json.loads(graph.value(first, RDFS.label)) == projects.ODD_KEY
    assert list(graph.objects(None, SDO.creditText)) == [Literal(projects.ODD_CREDIT)]
    shards = named(graph, "out/parts/*.jsonl")
    assert graph.value(shards, SDO.sha256) is None
    shard = named(graph, "out/parts/2.jsonl")
    assert graph.value(shard, DCTERMS.isPartOf) == shards
    assert str(graph.value(shard, SDO.sha256)) == sha256(awkward / "out/parts/2.jsonl")
    assert graph.value(named(graph, "raw/*.jsonl.gz"), SDO.sha256) is None
    assertion = graph.value(record(graph, "out/notes.csv", 1), PROV.wasDerivedFrom, any=False)
    assert str(graph.value(assertion, DCTERMS.description)) == "a known gap"


def test_a_committed_source_is_generated_by_its_commit(tmp_path):
    own = REGIONS["menba.yaml"].replace("    url: https://example.org/almanac\n", "")
    folder = Folder(tmp_path, REGIONS | {"menba.yaml": own})
    git = ["git", "-C", folder.root, "-c", "user.name=maintainer", "-c", "user.email=m@example.org"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Add the sources"]):
        subprocess.run([*git, *command], check=True, capture_output=True)
    head = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    graph = load(folder.release("regions@1"))
    file = named(graph, "raw/countries.csv")
    commit = graph.value(file, PROV.wasGeneratedBy)
    assert {str(graph.value(node, DCTERMS.identifier)) for node in (file, commit)} == {head}


RELATIONS = {
    model.ProvMembership: PROV.hadMember,
    model.ProvDerivation: PROV.wasDerivedFrom,
    model.ProvGeneration: PROV.wasGeneratedBy,
    model.ProvUsage: PROV.used,
    model.ProvAssociation: PROV.wasAssociatedWith,
    model.ProvCommunication: PROV.wasInformedBy,
}
RENAMED = {
    "prov:label": RDFS.label,
    "prov:type": RDF.type,
    "prov:startTime": PROV.startedAtTime,
    "prov:endTime": PROV.endedAtTime,
}


@pytest.mark.parametrize("project, scope", [("regions", ()), ("regions", AUDIT), ("awkward", ())])
def test_prov_json_says_what_prov_o_says(request, project, scope):
    folder = request.getfixturevalue(project)
    graph, path = load(folder, *scope), export(folder, "prov-json", *scope)
    schema = shared("data/standards/prov/prov-json.schema.json")
    jsonschema.validate(json.loads(path.read_text()), json.loads(schema.read_text()))
    document = model.ProvDocument.deserialize(str(path), format="json")

    for kind, predicate in RELATIONS.items():
        pairs = {tuple(URIRef(end.uri) for end in it.args[:2]) for it in document.get_records(kind)}
        assert pairs == set(graph.subject_objects(predicate))
    for derivation in document.get_records(model.ProvDerivation):
        derived, used, run = (URIRef(end.uri) for end in derivation.args[:3])
        nodes = graph.objects(derived, PROV.qualifiedDerivation)
        qualified = {(graph.value(n, PROV.entity), graph.value(n, PROV.hadActivity)) for n in nodes}
        assert (used, run) in qualified

    said = set()
    for element in document.get_records(model.ProvElement):
        for name, value in element.attributes:
            predicate = RENAMED.get(str(name), URIRef(name.uri))
            said.add((URIRef(element.identifier.uri), predicate, getattr(value, "uri", value)))
    implied = {PROV.Entity, PROV.Activity, SDO.SoftwareApplication}
    assert said == {
        (subject, predicate, value.toPython())
        for subject, predicate, value in graph
        if predicate not in [*RELATIONS.values(), PROV.qualifiedDerivation]
        and value not in implied
        and (subject, RDF.type, PROV.Derivation) not in graph
    }


def test_an_exclusion_has_its_reason_its_run_and_its_records(regions):
    for scope, key in (((), None), (("--audit",), Literal("AQ-01"))):
        graph = load(regions, *scope)
        dropped = record(graph, "raw/regions.csv", 2)
        (exclusion,) = graph.subjects(PROV.hadMember, dropped)
        assert str(graph.value(exclusion, DCTERMS.type)) == "out_of_scope"
        assert str(graph.value(graph.value(exclusion, PROV.wasGeneratedBy), RDFS.label)) == "filter"
        assert list(graph.objects(exclusion, PROV.hadMember)) == [dropped]
        assert graph.value(dropped, RDFS.label) == key
