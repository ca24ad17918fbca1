use std::collections::BTreeSet;

use menba_arch::{Notation, RunTimestamp, convert};

use crate::provenance::in_gitlab;
use crate::support::{Case, NOTATIONS, Rdf};

const EXTENSIONS: [&str; 6] = ["trig", "ttl", "nq", "nt", "jsonld", "rdf"];

fn triples(rdf: &Rdf, with_reifiers: bool) -> BTreeSet<&[String]> {
    rdf.quads
        .iter()
        .filter(|quad| with_reifiers || quad[1] != "rdf:reifies")
        .map(|quad| &quad[..3])
        .collect()
}

#[test]
fn every_format_holds_the_same_statements() {
    for notation in NOTATIONS {
        let mut case = in_gitlab(notation);
        let quads = case.run();
        for extension in EXTENSIONS {
            case.options.output.set_extension(extension);
            let rdf = case.run();
            assert_eq!(
                triples(&rdf, true),
                triples(&quads, extension != "jsonld"),
                "{extension}"
            );
            let has_graphs = ["trig", "nq", "jsonld"].contains(&extension);
            assert_eq!(
                rdf.graphs("? ? ?"),
                if has_graphs {
                    quads.graphs("? ? ?")
                } else {
                    vec![""]
                }
            );
        }
    }
}

#[test]
fn a_second_run_in_another_folder_gives_the_same_bytes() {
    for notation in NOTATIONS {
        for (extension, clock) in EXTENSIONS.into_iter().zip(
            [RunTimestamp::Commit, RunTimestamp::None]
                .into_iter()
                .cycle(),
        ) {
            let [first, second] = [(); 2].map(|()| {
                let mut case = in_gitlab(notation);
                case.options.environment.remove("CI_JOB_URL");
                case.options.run_timestamp = Some(clock);
                case.options.output.set_extension(extension);
                convert(&case.options).unwrap();
                std::fs::read(&case.options.output).unwrap()
            });
            assert!(first == second, "{notation:?} as {extension}");
        }
    }
}

#[test]
fn without_direct_triples_there_is_no_triple_term() {
    let mut case = Case::small(Notation::Structurizr);
    case.options.direct_triples = false;
    case.run()
        .check("!? rdf:reifies ?\n!? c4:uses ?\n? c4:qualifiedUsing ?");
}

#[test]
fn awkward_text_stays_text_in_every_format() {
    let text = r#"{kind: Component, metadata: {name: "a/../b #?%<\"ğ\">", description: "]]> \"\"\" \\ <b>&amp;\r\n\tİ"}}"#;
    let mut case = Case::of(Notation::Backstage, "ş \"x\".yaml", text);
    case.options.model_id = Some("..".to_owned());
    for extension in EXTENSIONS {
        case.options.output.set_extension(extension);
        let rdf = case.run();
        assert_eq!(
            rdf.subjects("? a bs:Component"),
            ["element/component/default/a%2F..%2Fb%20%23%3F%25%3C%22ğ%22%3E"]
        );
        assert_eq!(
            rdf.objects("? skos:definition ?"),
            ["']]> \"\"\" \\ <b>&amp;\r\n\tİ'"],
            "{extension}"
        );
    }
}

#[test]
fn what_xml_cannot_hold_is_refused() {
    let mut case = Case::of(
        Notation::Backstage,
        "a.yaml",
        r#"{kind: User, metadata: {name: a, title: "\e[0m"}}"#,
    );
    case.options.output.set_extension("rdf");
    case.is_refused(&["RDF/XML cannot hold"]);
}
