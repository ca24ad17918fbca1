//! `menba arch`: its wiring, and a conversion as a step. The converters have tests of their own.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Outcome, Workspace};

const BASE: &str = "https://example.org/kg/";

fn words(workspace: &Workspace, line: &str) -> Outcome {
    workspace.menba(&line.split(' ').collect::<Vec<_>>())
}

fn example() -> Workspace {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/architecture");
    let workspace = Workspace::new();
    for file in [
        "menba.yaml",
        "lending.bpmn",
        "catalog/desk.yaml",
        "catalog/loans.yaml",
    ] {
        workspace.write(file, std::fs::read(example.join(file)).unwrap());
    }
    workspace
}

/// The keys of the source records behind a concept.
fn traced(workspace: &Workspace, list: &str, concept: &str, scope: &str) -> Vec<Value> {
    let line = format!("--json trace out/{list}.concepts.jsonl --key {BASE}{concept}{scope}");
    let answer = words(workspace, &line).expect(0).json();
    let sources = answer["records"][0]["sources"].as_array().unwrap();
    sources.iter().map(|source| source["key"].clone()).collect()
}

#[test]
fn convert_warns_and_validate_judges() {
    let mut workspace = Workspace::new();
    workspace
        .environment
        .push(("LA_IMAGE_REF".into(), "menba:test".into()));
    workspace.write(
        "a.puml",
        "@startuml\nclass A\nA --> B\nwhat \x1b[2J\n@enduml\n",
    );
    let convert = format!("arch convert plantuml a.puml --base-iri {BASE} -o a.nq");
    words(&workspace, &format!("{convert} --strict"))
        .expect(2)
        .says("a.puml:4");
    assert!(!workspace.path("a.nq").exists());
    words(&workspace, &convert)
        .expect(0)
        .says("warning: a.puml:4: `what \\u{1b}[2J` is not converted")
        .says("2 elements, 1 relationships, 1 views");
    assert!(workspace.read("a.nq").contains("\"menba:test\""));
    assert!(!workspace.path(".menba").exists());

    words(&workspace, "arch validate a.nq")
        .expect(0)
        .says("conforms");
    workspace.edit("a.nq", "prov#hadActivity", "prov#hadUsage");
    let report = words(&workspace, "--json arch validate a.nq")
        .expect(1)
        .json();
    assert_eq!(
        report["violations"][0]["shape"],
        "urn:menba:shapes:Derivation"
    );
    words(&workspace, "arch validate gone.nq").expect(2);
}

#[test]
fn a_concept_is_traced_to_its_descriptor_or_element_and_released() {
    let workspace = example();
    // Documents that are empty, or no entity, must not shift the records after them.
    let loans = workspace.read("catalog/loans.yaml");
    workspace.write(
        "catalog/loans.yaml",
        format!("---\n# none\n---\n---\nnull\n---\nopenapi: 3.0.0\n---\n{loans}"),
    );
    workspace.menba(&["run"]).expect(0);
    words(&workspace, "publish graphs@1 --approve --out dist").expect(0);
    words(&workspace, "verify dist").expect(0);
    words(&workspace, "arch validate dist/data/out/catalog.trig").expect(0);
    words(&workspace, "replay graphs@1").expect(0);
    for scope in ["", " --bundle dist"] {
        let owned = "backstage/library/relationship/ownedBy--api-default-loans--group-default-desk";
        assert_eq!(
            traced(&workspace, "catalog", owned, scope),
            [json!(["API", "loans"])]
        );
        let component = "backstage/library/element/component/default/loans";
        assert_eq!(
            traced(&workspace, "catalog", component, scope),
            [json!(["Component", "loans"])]
        );
        assert_eq!(
            traced(&workspace, "lending", "bpmn/library/element/lend", scope),
            [json!(["lend"])]
        );
    }
}

#[test]
fn every_notation_closes_its_intake() {
    let models = Path::new(env!("CARGO_MANIFEST_DIR")).join("../menba-arch/tests/models");
    let workspace = Workspace::new();
    let (mut files, mut steps, mut outputs) = (json!({}), json!({}), Vec::new());
    for (notation, file) in [
        ("archimate", "library.xml"),
        ("bpmn", "lending.bpmn"),
        ("plantuml", "shelves.puml"),
        ("structurizr", "workspace.dsl"),
    ] {
        workspace.write(file, std::fs::read(models.join(file)).unwrap());
        let (graph, list) = (
            format!("out/{notation}.ttl"),
            format!("out/{notation}.concepts.jsonl"),
        );
        let from = json!({ file: { "by": "reported" } });
        files[file] = if notation == "archimate" {
            json!({ "key": "identifier" })
        } else {
            json!({})
        };
        steps[notation] = json!({
            "run": format!("menba arch convert {notation} {file} --base-iri {BASE} -o {graph}"),
            "inputs": [file],
            "outputs": { &graph: { "context": ["content"], "from": from }, &list: { "key": "iri", "context": ["line"], "from": from } },
        });
        outputs.extend([graph, list]);
    }
    let pipeline = json!({
        "menba": 1,
        "project": "models",
        "sources": { "models": { "license": "CC0-1.0", "evidence": "bundled", "files": files } },
        "steps": steps,
        "releases": { "all": { "license": "CC0-1.0", "outputs": outputs } },
    });
    workspace.write("menba.yaml", pipeline.to_string());
    workspace.menba(&["run"]).expect(0);
    words(&workspace, "check all").expect(0);
    assert_eq!(
        traced(
            &workspace,
            "archimate",
            "model/library/relationship/reads",
            ""
        ),
        [json!(["reads"])]
    );
    assert_eq!(
        traced(&workspace, "archimate", "model/library/view/v", "").len(),
        5
    );
}

#[test]
fn files_of_one_name_inside_and_above_the_working_folder_stay_apart() {
    let workspace = Workspace::new();
    workspace.write("workspace.dsl", "workspace {\n}");
    workspace.write(
        "own/workspace.dsl",
        "workspace extends ../workspace.dsl {\n}",
    );
    let convert =
        format!("-C own arch convert structurizr workspace.dsl --base-iri {BASE} -o a.ttl");
    words(&workspace, &convert).expect(0);
    words(&workspace, "arch validate own/a.ttl").expect(0);
    assert!(
        workspace
            .read("own/a.ttl")
            .contains("\"own/workspace.dsl\"")
    );
}
