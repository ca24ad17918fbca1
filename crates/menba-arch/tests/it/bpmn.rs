use menba_arch::Notation::{Bpmn, PlantUml};

use crate::support::{Case, small};

const INDEX: &str = "model: { id: library, title: Town library, author: Desk staff, version: 3 }
views:
  - { id: current, file: FILE, status: publish, title: Lending, created: 2023-05-02, author: maintainer }";
const MAPPING: &str = "metadata-predicates: { created: 'https://example.org/terms#draftedOn' }
elements: { USERTASK: 'https://example.org/terms#DeskTask' }";

#[test]
fn elements_flows_and_geometry() {
    let mut case = Case::small(Bpmn);
    case.options.include_di = true;
    let rdf = case.run();
    rdf.warns(&[]).check(
        "element/defs infra:diagrams view/picture
        element/defs dct:isPartOf folder/Elements
        !element/defs arch:inModel ?
        element/lending bpmn:isExecutable 'false'^^xsd:boolean
        element/lending bpmn:flowElements relationship/f1
        element/lending bpmn:flowElements element/asked
        element/lending bpmn:laneSets element/lanes
        element/lending bpmn:documentation element/lending/documentation
        element/lending/documentation bpmn:text 'From shelf to reader'
        element/desk bpmn:flowNodeRefs element/lend
        element/asked bpmn:eventDefinitions element/asked/messageEventDefinition
        !element/asked skos:prefLabel ?
        element/lend bpmn:name 'Lend the book'
        element/lend bpmn:id 'lend'
        element/lend bpmn:default relationship/f1
        element/lend bpmn:incoming relationship/f1
        element/lend bpmn:dataOutputAssociation element/card
        element/asked bpmn:sequenceFlow element/lend
        element/asked bpmn:qualifiedSequenceFlow relationship/f1
        !? bpmn:sourceRef ?
        relationship/f1/conditionExpression bpmn:body 'a < b'
        relationship/f1 arch:inView view/picture
        !element/desk arch:inView ?
        view/picture arch:viewConformsToViewpoint bpmnvp:ProcessFlow
        view/picture di:id 'plane'
        view/picture di:planeElement view/picture#link-e1
        view/picture#node-s1 archvis:bounds-y '20.5'^^xsd:double
        view/picture#node-s2 bpmndi:isMarkerVisible 'true'^^xsd:boolean
        view/picture#link-e1 archvis:target view/picture#node-s2
        view/picture#link-e1 archvis:points view/picture#link-e1-points-0
        view/picture#link-e1-points-1 rdf:rest rdf:nil
        view/picture#link-e1-point-1 archvis:point-x '90.0'^^xsd:double
        folder/am-root dct:isPartOf model
        folder/am-root/item/* schema:item folder/Views",
    );
    assert_eq!(rdf.graphs("? archvis:* ?"), ["graph/views"]);
    assert_eq!(rdf.graphs("? arch:inView ?"), ["graph/semantic"]);
    case.options.include_di = false;
    case.run()
        .check("relationship/f1 arch:inView view/picture\n!? archvis:* ?\n!graph/views ? ?");
}

fn indexed(notation: menba_arch::Notation) -> Case {
    let mut case = Case::small(notation);
    case.options.inputs.clear();
    case.options.model_id = None;
    case.options.diagrams_index =
        Some(case.write("index.yaml", INDEX.replace("FILE", small(notation).0)));
    case.options.type_mapping = Some(case.write("mapping.yaml", MAPPING));
    case
}

#[test]
fn the_index_merges_with_dublin_core_in_the_file_under_the_mapped_predicates() {
    let rdf = indexed(Bpmn).run();
    assert!(rdf.conversion.model.ends_with("/bpmn/library/model"));
    assert_eq!(rdf.objects("view/current dct:title ?"), ["'Lending'"]);
    assert_eq!(rdf.objects("model dct:creator ?"), ["'Desk staff'"]);
    assert_eq!(rdf.graphs("? dct:title ?"), ["graph/provenance"]);
    rdf.check(
        "view/current dct:modified '2024-01-09'
        view/current own:draftedOn '2023-05-02'
        !? dct:created ?
        view/current dct:creator 'maintainer'
        view/current adms:status <http://purl.org/adms/status/Completed>
        model owl:versionInfo '3'
        element/lend a own:DeskTask
        graph/model prov:wasDerivedFrom provenance/source/index-yaml
        !graph/semantic prov:wasDerivedFrom provenance/source/index-yaml",
    );
}

#[test]
fn only_bpmn_takes_the_metadata_predicates() {
    indexed(PlantUml).run().check("view/current dct:created '2023-05-02'\n!? own:draftedOn ?\nmodel skos:prefLabel 'Town library'@en");
}

#[test]
fn an_excluded_status_leaves_its_file_out() {
    let mut case = indexed(Bpmn);
    case.write("old.bpmn", "not XML at all");
    case.write(
        "index.yaml",
        INDEX.replace("FILE", "lending.bpmn")
            + "\n  - { id: old, file: old.bpmn, status: withdrawn }",
    );
    case.is_refused(&["old.bpmn:1"]);
    case.options.exclude_states = vec!["withdrawn".to_owned()];
    assert_eq!(case.run().conversion.inputs, 1);
}

#[test]
fn two_files_may_share_an_id_only_for_the_same_thing() {
    let text = small(Bpmn).1;
    let mut case = Case::small(Bpmn);
    case.input("other.bpmn", text.replace("Lend the book", "Burn the book"));
    case.is_refused(&[
        "other.bpmn:13",
        "`lend` already names something else",
        "lending.bpmn:13",
    ]);
    case.write("other.bpmn", text);
    let rdf = case.run();
    assert_eq!(
        rdf.graphs("element/lend a ?"),
        ["graph/semantic/lending-bpmn", "graph/semantic/other-bpmn"]
    );
    assert_eq!(
        rdf.subjects("? a arch:View"),
        ["view/picture", "view/picture-2"]
    );
}

#[test]
fn vendor_extensions_get_a_warning() {
    let task = r#"<userTask xmlns:v="urn:v" v:queue="a" id="x"><extensionElements><v:form/></extensionElements></userTask>"#;
    let text = small(Bpmn)
        .1
        .replace(r#"<dataObjectReference id="card"/>"#, task);
    Case::of(Bpmn, "a.bpmn", text)
        .run()
        .warns(&[(17, "`queue`"), (17, "<form>"), (15, "`card`")]);
}

#[test]
fn declared_encodings_are_honoured() {
    let text = small(Bpmn).1.replace("Lend the book", "Ödünç alış");
    let turkish = text.replace("UTF-8", "ISO-8859-9");
    let wide = text.replace("UTF-8", "UTF-16");
    let wide: Vec<u8> = format!("\u{feff}{wide}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let with_mark = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for bytes in [
        &*encoding_rs::WINDOWS_1254.encode(&turkish).0,
        &wide,
        with_mark.as_bytes(),
    ] {
        Case::of(Bpmn, "a.bpmn", bytes)
            .run()
            .check("element/lend bpmn:name 'Ödünç alış'");
    }
    Case::of(Bpmn, "a.bpmn", encoding_rs::WINDOWS_1254.encode(&text).0)
        .is_refused(&["a.bpmn:13", "not valid UTF-8"]);
    Case::of(Bpmn, "a.bpmn", text.replace("UTF-8", "EBCDIC-X"))
        .is_refused(&["a.bpmn:1", "EBCDIC-X"]);
}
