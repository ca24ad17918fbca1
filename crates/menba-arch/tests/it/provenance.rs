//! What the provenance graph says, and what it must not, for every notation.

use menba_arch::{Notation, RunTimestamp};
use menba_model::Digest;

use crate::support::{Case, NOTATIONS, SHA, small};

const JOB: &str = "https://git.example.org/town/models/-/jobs/9182734";

pub fn in_gitlab(notation: Notation) -> Case {
    let (name, text) = small(notation);
    let mut case = Case::of(notation, &format!("models/{name}"), text);
    let root = case.folder.path().to_str().unwrap().to_owned();
    case.set(&[
        ("CI_PROJECT_URL", "https://git.example.org/town/models"),
        ("CI_PROJECT_DIR", &root),
        ("CI_COMMIT_SHA", SHA),
        ("CI_COMMIT_TIMESTAMP", "2026-07-30T15:01:02+03:00"),
        (
            "CI_COMMIT_AUTHOR",
            "The Maintainer < Main+Tainer@Example.org >",
        ),
        ("CI_JOB_URL", JOB),
    ]);
    case.options.git.detect = true;
    case.options.include_di = true;
    case.options.run_timestamp = Some(RunTimestamp::Commit);
    case
}

fn token(text: &str) -> String {
    Digest::of(text.as_bytes()).to_string()[..8].to_owned()
}

#[test]
fn the_chain_from_an_output_to_its_author() {
    for notation in NOTATIONS {
        let (name, text) = small(notation);
        let rdf = in_gitlab(notation).run();
        let key = format!("town-models/8c44d1a4e9f0/models-{}", name.replace('.', "-"));
        let (source, run) = (
            format!("provenance/source/{key}"),
            format!("provenance/run/{}", token(JOB)),
        );
        let derivation = format!("provenance/derivation/{key}/{}", token(JOB));
        let (output, other) = if notation == Notation::Backstage {
            ("model", "view/*")
        } else {
            ("view/*", "model")
        };
        let repository = "https://git.example.org/town/models";
        let blob = format!("<{repository}/-/blob/{SHA}/models/{name}>");
        let (commit, person) = (
            "provenance/commit/8c44d1a4e9f0",
            "provenance/person/main%2Btainer%40example.org",
        );
        let (time, digest) = (
            "'2026-07-30T12:01:02Z'^^xsd:dateTime",
            Digest::of(text.as_bytes()),
        );
        rdf.check(&format!(
            "{output} prov:wasGeneratedBy {run}
            {output} prov:wasDerivedFrom {source}
            {output} prov:qualifiedDerivation {derivation}
            {output} dct:source {blob}
            !{other} dct:source ?
            !{other} prov:wasDerivedFrom ?
            model prov:generatedAtTime {time}
            model dct:replaces ?
            {run} prov:startedAtTime {time}
            {run} prov:endedAtTime {time}
            {run} prov:used {source}
            {run} prov:wasAssociatedWith provenance/agent/*
            {run} dct:identifier '{JOB}'
            {derivation} prov:entity {source}
            {derivation} prov:hadActivity {run}
            {source} schema:name 'models/{name}'
            {source} dct:isPartOf <{repository}>
            {source} dct:identifier '{SHA}'
            {source} schema:sha256 '{digest}'
            {source} prov:wasGeneratedBy {commit}
            {source} prov:alternateOf {blob}
            <{repository}> schema:name 'town/models'
            {commit} dct:identifier '{SHA}'
            {commit} prov:endedAtTime {time}
            {commit} schema:url <{repository}/-/commit/{SHA}>
            {commit} prov:wasAssociatedWith {person}
            {person} schema:name 'The Maintainer'
            {person} schema:email 'main+tainer@example.org'
            graph/semantic prov:wasDerivedFrom {source}
            graph/semantic prov:generatedAtTime {time}
            !graph/model prov:wasDerivedFrom ?
            !? dct:created ?
            !? dct:creator ?
            !? rdfs:* ?
            !? prov:Entity ?
            !? prov:hadUsage ?
            !? prov:hadGeneration ?
            !? prov:atLocation ?
            !{source} dct:source ?
            !{source} dct:title ?
            !{source} owl:sameAs ?
            !{source} prov:wasAttributedTo ?"
        ));
        assert_eq!(rdf.subjects("? a prov:Entity"), [blob.as_str(), &source]);
        assert_eq!(rdf.matching(&format!("{blob} ? ?")).len(), 1);
        assert_eq!(rdf.subjects("? a prov:Derivation").len(), 1);
        assert_eq!(rdf.subjects("? a prov:Bundle"), rdf.graphs("? ? ?"));
        assert_eq!(rdf.graphs("? prov:* ?"), ["graph/provenance"]);
        assert_eq!(rdf.graphs("provenance/* ? ?"), ["graph/provenance"]);
        assert_eq!(rdf.graphs("? a arch:Model"), ["graph/model"]);
        assert_eq!(rdf.graphs("? dct:isPartOf folder/*"), ["graph/model"]);
        assert_eq!(rdf.graphs("? arch:inModel ?"), ["graph/semantic"]);
    }
}

#[test]
fn git_facts_are_off_by_default_but_the_run_and_its_agent_are_not() {
    for notation in NOTATIONS {
        let mut case = in_gitlab(notation);
        (case.options.git.detect, case.options.run_timestamp) = (false, None);
        let name = small(notation).0;
        let rdf = case.run();
        rdf.check(&format!(
            "provenance/run/* prov:startedAtTime ?
            provenance/agent/* schema:softwareVersion '{}'
            !provenance/agent/* dct:identifier ?
            ? dct:source '{name}'
            provenance/source/* schema:name '{name}'
            !provenance/commit/* ? ?
            !? a prov:Person
            !? a prov:Collection
            !? ? '{JOB}'",
            env!("CARGO_PKG_VERSION")
        ));
        assert_eq!(
            rdf.objects("model prov:generatedAtTime ?"),
            rdf.objects("? prov:endedAtTime ?")
        );
    }
}

#[test]
fn two_models_of_one_job_share_their_run_and_source() {
    let mut case = in_gitlab(Notation::Bpmn);
    let first = case.run();
    case.options.model_id = Some("other".to_owned());
    assert_eq!(
        first.subjects("provenance/* ? ?"),
        case.run().subjects("provenance/* ? ?")
    );
}

#[test]
fn a_graph_keeps_its_name_from_commit_to_commit_and_its_source_does_not() {
    let mut case = in_gitlab(Notation::PlantUml);
    case.input("b.puml", "@startuml\nclass B\n@enduml");
    let first = case.run();
    let second = case.set(&[("CI_COMMIT_SHA", &SHA.replace('8', "9"))]).run();
    assert!(
        first
            .graphs("? ? ?")
            .contains(&"graph/semantic/town-models/b-puml")
    );
    assert_eq!(first.graphs("? ? ?"), second.graphs("? ? ?"));
    assert_ne!(
        first.subjects("? schema:sha256 ?"),
        second.subjects("? schema:sha256 ?")
    );
}

#[test]
fn files_of_one_checkout_whose_slugs_collide_differ_in_separate_runs_too() {
    let mut case = in_gitlab(Notation::PlantUml);
    let paths = ["a/b.puml", "a-b.puml"].map(|name| case.write(name, small(Notation::PlantUml).1));
    let mut sources = |inputs: &[std::path::PathBuf]| {
        case.options.inputs = inputs.to_vec();
        case.run().subjects("? schema:sha256 ?").join(" ")
    };
    let mut apart = [sources(&paths[..1]), sources(&paths[1..])];
    apart.sort();
    assert_ne!(apart[0], apart[1]);
    assert_eq!(sources(&paths), apart.join(" "));
}

#[test]
fn the_image_comes_from_the_first_place_that_names_one() {
    let mut case = Case::small(Notation::Bpmn);
    let version = env!("CARGO_PKG_VERSION");
    case.run().check(&format!(
        "provenance/agent/{} schema:name 'bpmn2linkedarchi'",
        token(&format!("bpmn2linkedarchi:{version}"))
    ));
    let expect = |case: &Case, image: &str| {
        let rdf = case.run();
        assert_eq!(
            rdf.objects(&format!(
                "provenance/agent/{} dct:identifier ?",
                token(image)
            )),
            [format!("'{image}'")]
        );
    };
    case.options.build.image_ref = Some("baked:1".to_owned());
    expect(case.set(&[("LA_IMAGE_REF", "")]), "baked:1");
    expect(case.set(&[("CI_JOB_IMAGE", "job:latest")]), "job:latest");
    expect(case.set(&[("LA_IMAGE_REF", "own:2")]), "own:2");
    case.options.image_ref = Some("flag@sha256:89ab".to_owned());
    expect(&case, "flag@sha256:89ab");
}

#[test]
fn the_agent_names_the_revision_that_it_was_built_from() {
    let mut case = Case::small(Notation::Backstage);
    case.run().check("!provenance/agent/* schema:url ?");
    case.options.build.source_revision = Some(SHA.to_owned());
    case.run()
        .check(&format!("provenance/agent/* schema:url <swh:1:rev:{SHA}>"));
    case.options.build.source_url = Some("https://example.org/menba.git".to_owned());
    case.run().check(&format!(
        "provenance/agent/* schema:url <https://example.org/menba/-/commit/{SHA}>"
    ));
}

#[test]
fn a_person_is_keyed_by_address_else_by_name() {
    let person = |author: &str| {
        let mut case = in_gitlab(Notation::Backstage);
        case.options.git.author = Some(author.to_owned());
        let rdf = case.run();
        let key = rdf.subjects("? a prov:Person")[0]
            .trim_start_matches("provenance/person/")
            .to_owned();
        (key, rdf.objects("provenance/person/* schema:* ?").join(" "))
    };
    assert_eq!(
        person("One <A@Example.org>").0,
        person("Other <a@example.org>").0
    );
    assert_ne!(person("a+b@example.org").0, person("a-b@example.org").0);
    assert_eq!(
        person("<a@example.org>"),
        ("a%40example.org".to_owned(), "'a@example.org'".to_owned())
    );
    assert_eq!(
        person("maintainer <>"),
        (token("maintainer"), "'maintainer'".to_owned())
    );
    let long = format!("a{}@example.org", "ş".repeat(100));
    let key = person(&long).0;
    assert!(
        key.len() <= 200
            && key.starts_with("a%C5%9F")
            && key.ends_with(&Digest::of(long.as_bytes()).to_string())
    );
}

#[test]
fn times_can_be_left_out_and_commit_time_needs_a_commit() {
    let mut case = in_gitlab(Notation::ArchiMate);
    case.options.run_timestamp = Some(RunTimestamp::None);
    assert!(
        !case
            .run()
            .quads
            .iter()
            .any(|quad| quad[2].ends_with("dateTime"))
    );
    let mut case = Case::small(Notation::ArchiMate);
    case.options.run_timestamp = Some(RunTimestamp::Commit);
    case.is_refused(&["needs the time of a commit"]);
}

#[test]
fn no_notation_may_be_called_provenance() {
    let mut case = Case::small(Notation::ArchiMate);
    case.options.slug = Some("provenance".to_owned());
    case.is_refused(&["may not be called"]);
}

#[test]
fn a_step_takes_git_facts_from_flags_alone_and_writes_no_address() {
    let mut case = in_gitlab(Notation::Backstage);
    let reports = case.folder.path().join("lineage");
    case.set(&[("MENBA_LINEAGE", reports.to_str().unwrap())]);
    case.options.run_timestamp = None;
    case.run()
        .check("!provenance/commit/* ? ?\n!? prov:startedAtTime ?");
    case.options.git.commit = Some(SHA.to_owned());
    case.options.git.author = Some("maintainer <maintainer@example.org>".to_owned());
    case.run()
        .check("provenance/person/* schema:name 'maintainer'");
    let text = std::fs::read_to_string(&case.options.output).unwrap();
    assert!(!text.contains("@example.org") && !text.contains("%40"));
    let concepts = std::fs::read_to_string(case.folder.path().join("out.concepts.jsonl")).unwrap();
    assert_eq!(concepts.lines().count(), 10);
    assert_eq!(reports.read_dir().unwrap().count(), 1);
}
