use std::io::{Cursor, Write};

use menba_arch::Notation::ArchiMate;

use crate::support::Case;

const NATIVE: &str = r##"<archimate:model xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
  xmlns:archimate="http://www.archimatetool.com/archimate" name="Library" id="library">
  <folder name="Business" id="f">
    <element xsi:type="archimate:InfrastructureService" name="Power" id="a"><property key="floor" value="2"/></element>
    <element xsi:type="archimate:Junction" type="or" id="b"/>
    <element xsi:type="archimate:UsedByRelationship" id="r" source="a" target="b"/>
    <element xsi:type="archimate:AccessRelationship" id="w" source="a" target="b"/>
    <element xsi:type="archimate:SketchModel" id="sketch"/>
    <element xsi:type="archimate:ArchimateDiagramModel" name="Desk" id="v" viewpoint="implementation_migration">
      <child xsi:type="archimate:Group" id="g" name="Hall"><bounds x="100" y="100" width="300" height="300"/>
        <child xsi:type="archimate:DiagramObject" id="n" archimateElement="a" fillColor="#ff0080"><bounds x="10" y="20" width="-1" height="-1"/></child>
      </child>
    </element>
  </folder>
</archimate:model>"##;

fn zipped(name: &str, content: &[u8]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive
        .start_file(
            name,
            zip::write::SimpleFileOptions::default()
                .compression_method(zip::CompressionMethod::Stored),
        )
        .unwrap();
    archive.write_all(content).unwrap();
    archive.finish().unwrap().into_inner()
}

#[test]
fn the_exchange_format() {
    let mut case = Case::small(ArchiMate);
    case.options.ns_global_id = Some("https://example.org/terms#".to_owned());
    let rdf = case.run();
    assert!(rdf.conversion.model.ends_with("/kg/model/m/model"));
    rdf.warns(&[]).check(
        "model skos:prefLabel 'Library'@en
        element/clerk a am:BusinessRole
        element/clerk skos:prefLabel 'Görevli'@tr
        element/clerk skos:prefLabel 'Clerk'@en
        element/clerk skos:definition 'Lends books'@en
        element/clerk dct:isPartOf model
        element/clerk owl:sameAs own:role%2Fclerk
        element/clerk/property/* schema:propertyID 'p1'
        element/clerk/property/* schema:name 'floor'
        element/either a am:Junction_Or
        element/clerk am:accesses element/card
        element/clerk am:qualifiedAccess relationship/reads
        relationship/reads a am:ReadAccess
        relationship/reads a am:Access
        relationship/about a am:DirectedAssociation
        relationship/about arch:target relationship/reads
        folder/business dct:isPartOf model
        folder/business/front%20desk dct:isPartOf folder/business
        element/clerk dct:isPartOf folder/business/front%20desk
        !element/either dct:isPartOf folder/*
        !folder/am-root ? ?
        view/v a arch:ModelConcept
        view/v arch:viewConformsToViewpoint amvp:InformationStructureVP
        view/v#node-g a archvis:ContainerNode
        view/v#node-g skos:prefLabel 'Hall'@en
        view/v#node-n1 archvis:inNode view/v#node-g
        view/v#node-n1-style archvis:fillColor 'rgba(255,255,181,255)'
        view/v#node-n1-style archvis:fontSize '9'^^xsd:integer
        view/v#link-c archvis:archRelationship relationship/reads
        view/v#link-c-point-0 a archvis:Point",
    );
    case.options.views_graph = false;
    case.run()
        .check("element/clerk arch:inView view/v\n!? archvis:* ?\n!graph/views ? ?");
}

#[test]
fn archis_own_files_plain_and_zipped() {
    for bytes in [NATIVE.as_bytes(), &zipped("model.xml", NATIVE.as_bytes())] {
        Case::of(ArchiMate, "a.archimate", bytes)
            .run()
            .warns(&[(8, "SketchModel")])
            .check(
                "element/a a am:TechnologyService
            element/a/property/* schema:value '2'
            element/b a am:Junction_Or
            element/a am:serves element/b
            relationship/w a am:WriteAccess
            element/a dct:isPartOf folder/business
            view/v arch:viewConformsToViewpoint amvp:ImplementationAndMigrationVP
            view/v#node-n archvis:bounds-y '120.0'^^xsd:double
            view/v#node-n archvis:bounds-h '55.0'^^xsd:double
            view/v#node-n-style archvis:fillColor 'rgba(255,0,128,255)'",
            );
    }
}

#[test]
fn an_archive_without_a_model_or_with_a_huge_one_is_refused() {
    Case::of(ArchiMate, "a.archimate", zipped("other.xml", b""))
        .is_refused(&["a.archimate", "model.xml"]);
    Case::of(
        ArchiMate,
        "a.archimate",
        zipped("model.xml", &vec![b' '; (64 << 20) + 1]),
    )
    .is_refused(&["64 MiB"]);
}

#[test]
fn a_repeated_id_is_refused() {
    Case::of(
        ArchiMate,
        "a.archimate",
        NATIVE.replace(r#"id="b""#, r#"id="a""#),
    )
    .is_refused(&["a.archimate:5", "a.archimate:4"]);
}

#[test]
fn an_exchange_file_of_version_2() {
    let text = r#"<model xmlns="http://www.opengroup.org/xsd/archimate" identifier="m"
  xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"><name>Library</name>
  <elements>
    <element identifier="a" xsi:type="InfrastructureService"><label xml:lang="en">Power</label>
      <properties><property identifierref="p"><value>2</value></property></properties></element>
    <element identifier="b" xsi:type="BusinessRole"><label>Reader</label></element>
  </elements>
  <relationships><relationship identifier="r" source="a" target="b" xsi:type="UsedByRelationship"/></relationships>
  <organization><item><label>Technology</label><item identifierref="a"/></item></organization>
  <propertydefs><propertydef identifier="p" name="floor" type="string"/></propertydefs>
  <views><view identifier="v"><label>Desk</label>
    <node identifier="g" type="group" x="0" y="0" w="9" h="9"><node identifier="n" elementref="a" x="1" y="1" w="2" h="2"/></node>
    <node identifier="o" elementref="b" x="20" y="1" w="2" h="2"/>
    <connection identifier="c" relationshipref="r" source="n" target="o"/>
  </view></views></model>"#;
    let rdf = Case::of(ArchiMate, "m.xml", text).run();
    rdf.warns(&[]).check(
        "element/a a am:TechnologyService
        element/a skos:prefLabel 'Power'@en
        element/a am:serves element/b
        view/v#node-n archvis:archElement element/a
        view/v#node-g a archvis:ContainerNode
        ? schema:name 'Technology'",
    );
    assert!(
        rdf.matching("? ? ?")
            .iter()
            .flat_map(|it| it.iter())
            .any(|it| it.contains("floor"))
    );
}
