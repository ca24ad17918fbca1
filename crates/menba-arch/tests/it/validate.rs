use menba_arch::{Notation, Validation, validate};
use menba_model::Code;

use crate::provenance::in_gitlab;
use crate::support::Case;

const PROV: &str = "http://www.w3.org/ns/prov#";
const SHAPES: &str = "@prefix sh: <http://www.w3.org/ns/shacl#> . @prefix bs: <https://meta.linked.archi/backstage/onto#> .";

/// The shapes that the N-Quads of a good conversion fail once `damage` has had each line.
fn failing(damage: impl Fn(&str) -> String) -> Vec<String> {
    let case = in_gitlab(Notation::Bpmn);
    case.run();
    let text = std::fs::read_to_string(&case.options.output).unwrap();
    let damaged: Vec<_> = text.lines().map(damage).collect();
    let report = validate(&Validation::new(
        case.write("damaged.nq", damaged.join("\n")),
    ))
    .unwrap();
    report
        .violations
        .iter()
        .map(|violation| violation.shape.replace("urn:menba:shapes:", ""))
        .collect()
}

#[test]
fn a_missing_statement_is_found() {
    for (dropped, shape) in [
        ("prov#wasAssociatedWith", "Run"),
        ("prov#used", "Run"),
        ("softwareVersion", "Agent"),
        ("schema.org/name", "Source"),
        ("prov#Collection", "Source"),
        ("prov#hadActivity", "Derivation"),
        ("prov#qualifiedDerivation", "Derived"),
        ("prov#wasGeneratedBy", "Generated"),
        ("core#inModel", "Concept"),
        ("core#target", "Relationship"),
        ("terms/source", "View"),
        ("core-vis#view", "Figure"),
        ("schema.org/position", "FolderEntry"),
        ("modelConformsToMetamodel", "Model"),
        ("graph/views> <http", "Graphs"),
        ("", "Graphs"),
    ] {
        let failing = failing(|line| {
            if line.contains(dropped) {
                String::new()
            } else {
                line.to_owned()
            }
        });
        assert!(
            failing.contains(&shape.to_owned()),
            "{dropped}: {failing:?}"
        );
    }
}

#[test]
fn a_forbidden_statement_is_found() {
    let entity = format!("<http://www.w3.org/1999/02/22-rdf-syntax-ns#type> <{PROV}Entity>");
    for (subject_of, added, shape) in [
        ("prov#Bundle", entity.as_str(), "Bundle"),
        ("prov#Collection", &entity, "Repository"),
        (
            "prov#Person",
            "<https://schema.org/email> \"A@example.org\"",
            "Person",
        ),
        (
            "sha256",
            "<http://purl.org/dc/terms/source> \"a\"",
            "Source",
        ),
        (
            "sha256",
            "<http://purl.org/dc/terms/identifier> \"a\"",
            "Source",
        ),
        (
            "sha256",
            "<http://www.w3.org/2000/01/rdf-schema#seeAlso> <urn:a>",
            "Source",
        ),
        (
            "sha256",
            &format!("<{PROV}specializationOf> <urn:a>"),
            "Snapshot",
        ),
        (
            "prov#Derivation",
            &format!("<{PROV}hadUsage> <urn:a>"),
            "Derivation",
        ),
        (
            "prov#used",
            &format!("<{PROV}endedAtTime> \"today\"^^<http://www.w3.org/2001/XMLSchema#dateTime>"),
            "Activity",
        ),
    ] {
        let failing = failing(|line| match line.contains(subject_of) {
            true => format!("{line}\n{} {added} .", line.split(' ').next().unwrap()),
            false => line.to_owned(),
        });
        assert!(failing.contains(&shape.to_owned()), "{added}: {failing:?}");
    }
}

#[test]
fn membership_stated_in_another_graph_is_found() {
    let failing = failing(|line| {
        if line.contains("#inModel") {
            line.replace("graph/semantic", "graph/model")
        } else {
            line.to_owned()
        }
    });
    assert!(!failing.is_empty() && failing.iter().all(|shape| shape == "Graphs"));
}

#[test]
fn own_shapes_are_checked_reported_and_can_be_left_out() {
    let case = Case::small(Notation::Backstage);
    case.run();
    let mut validation = Validation::new(&case.options.output);
    let shape = "<urn:own:Owned> sh:targetClass bs:Group, bs:API ; sh:property [ sh:path [ sh:inversePath bs:ownedBy ] ; sh:minCount 1 ] .";
    validation
        .shapes
        .push(case.write("own.ttl", format!("{SHAPES} {shape}")));
    validation.report = Some(case.folder.path().join("report.nt"));
    let report = validate(&validation).unwrap();
    assert!(
        report.violations.len() == 1
            && report.violations[0]
                .focus
                .ends_with("element/api/default/loans")
    );
    assert!(
        std::fs::read_to_string(validation.report.as_ref().unwrap())
            .unwrap()
            .contains("MinCountConstraintComponent")
    );
    validation.without_shapes = vec!["Owned".to_owned()];
    assert!(validate(&validation).unwrap().conforms);
    validation.without_shapes = vec!["Onwed".to_owned()];
    assert_eq!(validate(&validation).unwrap_err().code(), Code::BadUsage);
}

#[test]
fn shapes_that_cannot_be_checked_and_files_that_cannot_be_read_are_errors() {
    let case = Case::small(Notation::Backstage);
    case.run();
    for constraint in [
        "sh:closed true",
        "sh:node <urn:s>",
        "sh:property [ sh:path [ sh:zeroOrMorePath bs:childOf ] ]",
        "sh:target []",
    ] {
        let mut validation = Validation::new(&case.options.output);
        validation.shapes.push(case.write(
            "own.ttl",
            format!("{SHAPES} <urn:s> sh:targetClass bs:API ; {constraint} ."),
        ));
        assert_eq!(
            validate(&validation).unwrap_err().code(),
            Code::UnsupportedShape
        );
    }
    let error = validate(&Validation::new(
        case.write("bad.ttl", "\n<urn:a> <urn:b> ."),
    ))
    .unwrap_err();
    assert!(
        error.message().contains("bad.ttl") && error.message().contains("line 2"),
        "{error}"
    );
}
