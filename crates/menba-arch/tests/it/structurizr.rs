use menba_arch::Notation::Structurizr;

use crate::support::Case;

const JSON: &str = r##"{"name": "Library", "model": {
 "people": [{"id": "1", "name": "Reader", "tags": "Element,Person", "properties": {"structurizr.dsl.identifier": "reader"},
   "relationships": [{"id": "7", "sourceId": "1", "destinationId": "2", "description": "Asks"}]}],
 "softwareSystems": [{"id": "2", "name": "Desk",
   "perspectives": [{"name": "Cost"}]}]},
 "documentation": {"sections": [{"filename": "01.md", "content": "# Why", "format": "Markdown"}]},
 "views": {"systemLandscapeViews": [{"key": "all", "elements": [{"id": "1"}, {"id": "2"}], "relationships": [{"id": "7"}]}]}}"##;

fn model(body: &str) -> Case {
    Case::of(
        Structurizr,
        "w.dsl",
        format!("workspace {{\nmodel {{\n{body}\n}}\n}}\n"),
    )
}

#[test]
fn the_dsl() {
    let rdf = Case::small(Structurizr).run();
    rdf.warns(&[]).check(
        r#"model skos:prefLabel 'Library of Kars'@en
        element/1 a c4:Person
        element/1 skos:definition 'Borrows "books"'
        element/1 schema:keywords 'Visitor'
        element/2 schema:category 'Town'
        element/2 c4:hasContainer element/3
        element/3 c4:hasComponent element/4
        element/3/property/* schema:value '2'
        element/4 dct:identifier 'library.web.renew'
        element/5 c4:technology 'SQLite'
        element/4 c4:uses element/5
        element/3 c4:uses element/5
        !element/2 c4:uses ?
        relationship/6 c4:technology ''
        relationship/7 schema:isBasedOn relationship/6
        relationship/8 c4:technology 'HTTPS'
        relationship/10 arch:target element/2
        relationship/10 skos:prefLabel 'Renews at'@en
        element/11 a structurizr:DeploymentNode
        element/11 arch:hasPart element/13
        element/12 a structurizr:ContainerInstance
        element/3 structurizr:deployedOn element/11
        element/12 c4:uses element/14
        view/Container-001 skos:prefLabel 'Parts'@en
        view/context arch:viewConformsToViewpoint c4vp:SystemContext
        view/renewal#link-9 skos:note '2: Confirms'"#,
    );
    let shown = |view| {
        rdf.subjects(&format!("? arch:inView view/{view}"))
            .join(" ")
            .replace("element/", "e")
            .replace("relationship/", "r")
    };
    assert_eq!(shown("context"), "e1 e2 r10");
    assert_eq!(shown("Container-001"), "e1 e3 r9");
    assert_eq!(shown("renewal"), "e1 e3 r9");
    assert_eq!(shown("cellar"), "e11 e12 e13 e14 r15");
    assert_eq!(shown("unvisited"), "e2");
}

#[test]
fn workspace_json() {
    Case::of(Structurizr, "w.json", JSON)
        .run()
        .warns(&[(5, "perspectives")])
        .check(
            "element/1 dct:identifier 'reader'
        !element/1 schema:keywords ?
        element/1 c4:qualifiedUsing relationship/7
        view/all#link-7 archvis:source view/all#node-1
        model schema:subjectOf documentation/workspace/1
        documentation/workspace/1 schema:text '# Why'",
        );
    Case::of(
        Structurizr,
        "w.json",
        JSON.replace(r#""destinationId": "2""#, r#""destinationId": "9""#),
    )
    .is_refused(&["w.json:3", "destinationId"]);
    Case::of(Structurizr, "w.json", "{}").is_refused(&["w.json:1", "no `model`"]);
}

#[test]
fn implied_relationships_can_be_turned_off() {
    let body = "a = person A\nsoftwareSystem S {\nb = container B\n}\na -> b";
    assert_eq!(model(body).run().conversion.relationships, 2);
    assert_eq!(
        model(&format!("!impliedRelationships false\n{body}"))
            .run()
            .conversion
            .relationships,
        1
    );
}

#[test]
fn a_workspace_extends_dsl_or_json_and_includes_files_and_folders() {
    for (name, base) in [
        ("base.json", JSON),
        (
            "base.dsl",
            "workspace {\nmodel {\nreader = person Reader\n}\n}",
        ),
    ] {
        let text = format!(
            "workspace extends ../{name} {{\n!docs docs\nmodel {{\n!include parts\n!element READER {{\ntags Old\n-> shop\n}}\n}}\n}}"
        );
        let case = Case::of(Structurizr, "own/w.dsl", text);
        case.write(name, base);
        case.write("own/parts/shop.dsl", "shop = softwareSystem Shop");
        case.write("own/docs/a.md", "Notes");
        case.run().check(
            "element/1 schema:keywords 'Old'
            element/1 c4:uses ?
            ? dct:identifier 'shop'
            ? schema:text 'Notes'
            model prov:wasGeneratedBy ?
            graph/semantic prov:wasDerivedFrom provenance/source/own-parts-shop-dsl",
        );
    }
}

#[test]
fn expressions_pick_what_a_view_shows() {
    for (statement, expected) in [
        ("include ->b", "element/1 element/2 relationship/4"),
        ("include b->", "element/2 element/3 relationship/5"),
        ("include g", "element/2 element/3 relationship/5"),
        (
            "include \"element.type==Person || element.tag==Old\"",
            "element/1 element/3",
        ),
        (
            "include \"element.group==G && element.tag!=Old\"",
            "element/2",
        ),
        (
            "include *\nexclude a -> b",
            "element/1 element/2 element/3 relationship/5",
        ),
        (
            "include *\nexclude relationship==*",
            "element/1 element/2 element/3",
        ),
        (
            "include *\nexclude relationship.tag==Slow a",
            "element/2 element/3",
        ),
    ] {
        let body = "a = person A\ng = group G {\nb = softwareSystem B\nc = softwareSystem C \"\" Old\n}\na -> b\nb -> c x y Slow";
        let rdf = model(&format!(
            "{body}\n}}\nviews {{\nsystemLandscape v {{\n{statement}\n}}"
        ))
        .run();
        assert_eq!(
            rdf.warns(&[]).subjects("? arch:inView ?").join(" "),
            expected,
            "{statement}"
        );
    }
}

#[test]
fn deployment_groups_keep_instances_apart() {
    let body = "s = softwareSystem S {\na = container A\nb = container B\na -> b\n}\ndeploymentEnvironment E {\nx = deploymentGroup X\ny = deploymentGroup Y
deploymentNode N {\ncontainerInstance a x\ncontainerInstance b x\ninstanceOf b y\n}\n}";
    assert_eq!(model(body).run().subjects("? a c4:Using").len(), 2);
}

#[test]
fn the_rest_gets_a_warning() {
    let body = "!include https://example.org/people.dsl\n!script groovy {\nif (a) { \"x }\n}\ns = softwareSystem \"${HOME}\" {\n!adrs adrs\n}\nremote -> s";
    model(body).run().warns(&[
        (3, "not fetched"),
        (4, "!script"),
        (7, "HOME"),
        (8, "!adrs"),
        (10, "`remote`"),
    ]);
}

#[test]
fn malformed_text_names_its_line() {
    for (body, line, cause) in [
        ("a = person \"A", 3, "quote"),
        ("a = person A {", 1, "never closed"),
        ("}", 5, "closes nothing"),
        ("a = person A\na -> b", 4, "`b` names no element"),
        ("a = person A\nA = person B", 4, "already in use"),
        ("container C", 3, "softwareSystem"),
        ("person A B C D E", 3, "fewer words"),
        ("/* open", 3, "*/"),
    ] {
        model(body).is_refused(&[&format!("w.dsl:{line}:"), cause]);
    }
    Case::of(Structurizr, "w.dsl", "person A").is_refused(&["w.dsl:1", "workspace"]);
}
