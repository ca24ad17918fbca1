//! Public models from many tools, against counts that were made without menba.

use std::path::Path;

use menba_arch::Notation;
use menba_testing::{shared, shared_test};
use serde_json::Value;

use crate::support::{Case, Rdf};

fn each_model(folder: &str, notation: Notation, check: impl Fn(&str, &Rdf, &Value)) {
    let data = shared!("data");
    let counts: Value =
        serde_json::from_slice(&std::fs::read(data.join("COUNTS.json")).unwrap()).unwrap();
    let mut seen = 0;
    for (name, expected) in counts
        .as_object()
        .unwrap()
        .iter()
        .filter(|(name, _)| Path::new(name).starts_with(folder))
    {
        let mut case = Case::new(notation);
        case.options.inputs.push(data.join(name));
        case.options.include_di = true;
        eprintln!("{name}");
        check(name, &case.run(), expected);
        seen += 1;
    }
    assert!(seen > 0);
}

fn count(rdf: &Rdf, classes: &str) -> usize {
    classes
        .split(' ')
        .map(|class| rdf.subjects(&format!("? a {class}")).len())
        .sum()
}

#[shared_test]
fn backstage() {
    each_model("backstage", Notation::Backstage, |name, rdf, expected| {
        assert_eq!(expected["count"], count(rdf, "arch:Element"), "{name}");
        for (kind, expected) in expected["detail"]["kinds"].as_object().unwrap() {
            assert_eq!(*expected, count(rdf, &format!("bs:{kind}")), "{name}");
        }
    });
    let data = shared!("data");
    for (folder, entities) in [("examples-2021", 57), ("examples-1.7.7", 44)] {
        let mut case = Case::new(Notation::Backstage);
        case.options
            .inputs
            .push(data.join("backstage").join(folder));
        assert_eq!(count(&case.run(), "arch:Element"), entities);
    }
}

#[shared_test]
fn bpmn() {
    each_model("bpmn", Notation::Bpmn, |name, rdf, expected| {
        for (tag, expected) in expected["detail"]["by_tag"].as_object().unwrap() {
            let class = format!("bpmn:{}{}", tag[..1].to_uppercase(), &tag[1..]);
            assert_eq!(*expected, count(rdf, &class), "{name}: {tag}");
        }
    });
}

#[shared_test]
fn archimate() {
    each_model("archimate", Notation::ArchiMate, |name, rdf, expected| {
        assert_eq!(
            expected["count"]["elements"],
            count(rdf, "arch:Element"),
            "{name}"
        );
        assert_eq!(
            expected["count"]["relationships"],
            count(rdf, "arch:QualifiedRelationship"),
            "{name}"
        );
    });
}

#[shared_test]
fn plantuml() {
    each_model("plantuml", Notation::PlantUml, |name, rdf, expected| {
        rdf.warns(&[]);
        assert_eq!(
            expected["count"]["elements"],
            count(rdf, "arch:Element") - count(rdf, "uml:Package"),
            "{name}"
        );
        assert_eq!(
            expected["count"]["relationships"],
            count(rdf, "arch:QualifiedRelationship"),
            "{name}"
        );
        if let Some(boundaries) = expected["detail"].get("boundaries") {
            assert_eq!(*boundaries, count(rdf, "uml:Package"), "{name}");
        }
    });
}

#[shared_test]
fn structurizr() {
    each_model(
        "structurizr",
        Notation::Structurizr,
        |name, rdf, expected| {
            assert_eq!(
                expected["count"],
                count(rdf, "c4:Person c4:SoftwareSystem c4:Container c4:Component"),
                "{name}"
            );
            if let Some(relationships) = expected["detail"].get("relationships_from_these") {
                let is_static =
                    |quad: &&&[String; 4]| !rdf.matching(&format!("{} a c4:*", quad[0])).is_empty();
                assert_eq!(
                    *relationships,
                    rdf.matching("? c4:qualifiedUsing")
                        .iter()
                        .filter(is_static)
                        .count(),
                    "{name}"
                );
            }
        },
    );
}

/// The JSON is Structurizr's own reading of the same model.
#[shared_test]
fn the_dsl_gives_the_ids_implied_relationships_and_views_that_structurizr_gives() {
    let data = shared!("data");
    let [from_dsl, from_json] =
        ["dsl/big-bank-plc/workspace.dsl", "json/big-bank-plc.json"].map(|name| {
            let mut case = Case::new(Notation::Structurizr);
            case.options
                .inputs
                .push(data.join("structurizr").join(name));
            case.run()
        });
    for pattern in [
        "element/* a",
        "? arch:source",
        "? arch:target",
        "? arch:inView",
        "? c4:hasContainer",
        "? arch:hasPart",
        "? schema:isBasedOn",
    ] {
        let (ours, theirs) = (from_dsl.matching(pattern), from_json.matching(pattern));
        let differing: Vec<_> = ours
            .iter()
            .chain(&theirs)
            .filter(|quad| !ours.contains(quad) || !theirs.contains(quad))
            .collect();
        assert!(
            !ours.is_empty() && differing.is_empty(),
            "{pattern}: {differing:#?}"
        );
    }
}

/// The exchange file is Archi's own export of the same model.
#[shared_test]
fn archi_files_give_the_geometry_that_archi_exports() {
    let data = shared!("data");
    let [native, exported] = ["archi_v5.archimate", "aoeff_3_1_archi_5_0_2.xml"].map(|name| {
        let mut case = Case::new(Notation::ArchiMate);
        case.options
            .inputs
            .push(data.join("archimate/arktect").join(name));
        case.run()
    });
    for pattern in [
        "? a am:*",
        "? arch:source",
        "? archvis:bounds-*",
        "? archvis:point-*",
        "? archvis:archElement",
    ] {
        let (ours, theirs) = (native.matching(pattern), exported.matching(pattern));
        let differing: Vec<_> = ours
            .iter()
            .chain(&theirs)
            .filter(|quad| !ours.contains(quad) || !theirs.contains(quad))
            .take(9)
            .collect();
        assert!(
            !ours.is_empty() && differing.is_empty(),
            "{pattern}: {differing:#?}"
        );
    }
}
