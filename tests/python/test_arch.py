"""`menba arch` as other people's tools see it: Oxigraph for SPARQL, and pySHACL for the shapes."""

import json
import os
import subprocess
from pathlib import Path

import pyoxigraph
import pyshacl
import pytest
import rdflib
from shared_data import shared

REPOSITORY = Path(__file__).resolve().parents[2]
MENBA = Path(os.environ.get("MENBA", REPOSITORY / "target/debug/menba")).resolve()
MODELS = REPOSITORY / "crates/menba-arch/tests/models"
OWN = {
    "archimate": "library.xml",
    "backstage": "catalog-info.yaml",
    "bpmn": "lending.bpmn",
    "plantuml": "shelves.puml",
    "structurizr": "workspace.dsl",
}
# pySHACL is slow, so it gets one public model of each notation; `arch validate` gets them all.
FOR_PYSHACL = [
    "archimate/archi/testmodel1.archimate",
    "backstage/examples-1.7.7/apis",
    "bpmn/A.4.0.bpmn",
    "plantuml/puris",
    "structurizr/json/amazon-web-services.json",
]
SHA = "8c44d1a4e9f0aa11bb22cc33dd44ee55ff667788"
FORGE = "https://git.example.org/town/models"
PREFIXES = {
    "arch": "https://meta.linked.archi/core#",
    "dct": "http://purl.org/dc/terms/",
    "prov": "http://www.w3.org/ns/prov#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "schema": "https://schema.org/",
}


def convert(notation, model, output, *flags):
    """Converts as a GitLab job would, with the folder above `model` as its checkout."""
    job = {
        "CI_PROJECT_URL": FORGE,
        "CI_PROJECT_DIR": str(model.parent.parent),
        "CI_COMMIT_SHA": SHA,
        "CI_COMMIT_TIMESTAMP": "2026-07-30T12:01:02Z",
        "CI_COMMIT_AUTHOR": "maintainer <maintainer@example.org>",
        "CI_JOB_URL": f"{FORGE}/-/jobs/7",
        "CI_JOB_IMAGE": "menba@sha256:89ab",
    }
    command = [MENBA, "-q", "arch", "convert", notation, model, "-o", output, "--include-di"]
    command += ["--base-iri", "https://example.org/kg/", "--git-provenance", "auto", *flags]
    subprocess.run(command, env=job, check=True, stdout=subprocess.DEVNULL)
    return output


def load(*paths):
    store = pyoxigraph.Store()
    for path in paths:
        store.load(path=path)
    return store


def ask(store, query):
    answer = store.query(query, prefixes=PREFIXES, use_default_graph_as_union=True)
    return {tuple(term.value for term in row) for row in answer}


def public_models():
    """Each public model with its notation; a Backstage folder is one model."""
    public = shared("data")
    names = json.loads((public / "COUNTS.json").read_text())
    names = ["/".join(n.split("/")[:2]) if n.startswith("backstage/") else n for n in names]
    return [(n.split("/")[0], public / n) for n in sorted(set(names)) if n.split("/")[0] in OWN]


def answers_the_questions(store, model):
    sources = ask(store, "SELECT ?s ?path { ?s a prov:Entity ; schema:name ?path }")
    assert sources and all((model.parent.parent / path).is_file() for _, path in sources)

    # From a diagram, through its run and its file's commit, to a person.
    chain = """SELECT ?image ?repository ?commit ?address {
      ?output dct:source ?blob ; prov:wasGeneratedBy ?run ; prov:wasDerivedFrom ?source ;
        prov:qualifiedDerivation [ prov:entity ?source ; prov:hadActivity ?run ] .
      ?run prov:used ?source ; prov:wasAssociatedWith/dct:identifier ?image .
      ?source prov:alternateOf ?blob ; dct:isPartOf ?repository ; dct:identifier ?commit ;
        prov:wasGeneratedBy/prov:wasAssociatedWith/schema:email ?address .
      FILTER(isIRI(?blob)) }"""
    assert ask(store, chain) == {("menba@sha256:89ab", FORGE, SHA, "maintainer@example.org")}

    # Every concept's derivation can be recovered from the graph that holds it.
    recovered = ask(
        store,
        """CONSTRUCT { ?c prov:wasDerivedFrom ?src } WHERE {
          ?g a prov:Bundle ; prov:wasDerivedFrom ?src . GRAPH ?g { ?c a arch:ModelConcept } }""",
    )
    concepts = ask(store, "SELECT ?c { ?c a arch:ModelConcept ; arch:inModel [ a arch:Model ] }")
    assert {(concept,) for concept, _, _ in recovered} == concepts
    assert {source for _, _, source in recovered} <= {source for source, _ in sources}

    bundles = ask(store, "SELECT ?g { ?g a prov:Bundle ; prov:generatedAtTime ?time }")
    assert bundles == {(graph.value,) for graph in store.named_graphs()}


@pytest.mark.parametrize("notation", OWN)
def test_sparql_answers_the_provenance_questions(notation, tmp_path):
    model = MODELS / OWN[notation]
    store = load(convert(notation, model, tmp_path / "out.trig"))
    answers_the_questions(store, model)
    reified = "SELECT ?r { ?r arch:source ?s ; rdf:reifies <<( ?s ?p ?o )>> . ?s ?p ?o }"
    assert ask(store, reified) == ask(store, "SELECT ?r { ?r a arch:QualifiedRelationship }")


def test_every_public_model_answers_them(tmp_path):
    for notation, model in public_models():
        answers_the_questions(load(convert(notation, model, tmp_path / "out.nq")), model)


def test_an_aggregate_has_one_run_and_says_what_a_file_produced(tmp_path):
    model = MODELS / OWN["plantuml"]
    files = [convert("plantuml", model, tmp_path / f"{n}.trig", "--model-id", n) for n in "ab"]
    store = load(*files)
    assert len(ask(store, "SELECT ?run { ?run prov:used ?source }")) == 1
    views = """SELECT ?view { ?view a arch:View ;
      prov:wasDerivedFrom [ schema:name "models/shelves.puml" ] }"""
    assert ask(store, views) == {
        (f"https://example.org/kg/plantuml/{n}/view/shelves",) for n in "ab"
    }


@pytest.fixture(scope="module")
def arch_shapes():
    return rdflib.Graph().parse(data=subprocess.check_output([MENBA, "arch", "shapes"]))


def verdicts(path, shapes):
    """What pySHACL and `menba arch validate` say of a file."""
    conforms, _, _ = pyshacl.validate(rdflib.Graph().parse(path), shacl_graph=shapes)
    own = subprocess.run([MENBA, "arch", "validate", path], stdout=subprocess.DEVNULL)
    return conforms, own.returncode


@pytest.mark.parametrize("name", [*OWN, *FOR_PYSHACL])
def test_pyshacl_accepts_the_output(name, arch_shapes, tmp_path):
    model = MODELS / OWN[name] if name in OWN else shared(f"data/{name}")
    path = convert(name.split("/")[0], model, tmp_path / "out.ttl", "--no-emit-direct-rel-triples")
    assert verdicts(path, arch_shapes) == (True, 0)


@pytest.mark.parametrize("dropped", ["prov#hadActivity", "prov#Collection", "core#inModel"])
def test_pyshacl_and_menba_both_find_damage(dropped, arch_shapes, tmp_path):
    path = convert("bpmn", MODELS / OWN["bpmn"], tmp_path / "a.nt", "--no-emit-direct-rel-triples")
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(line for line in lines if dropped not in line))
    assert verdicts(path, arch_shapes) == (False, 1)


@pytest.mark.parametrize("extension", ["ttl", "jsonld", "rdf"])
def test_rdflib_reads_each_format_alike(extension, tmp_path):
    def triples(name):
        flags = ["--no-emit-direct-rel-triples", "--run-timestamp", "none"]
        dataset = rdflib.Dataset()
        dataset.parse(convert("backstage", MODELS / OWN["backstage"], tmp_path / name, *flags))
        return {quad[:3] for quad in dataset.quads()}

    assert triples(f"out.{extension}") == triples("out.trig")
