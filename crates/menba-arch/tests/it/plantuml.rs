use menba_arch::Notation::PlantUml;

use crate::support::{Case, Rdf};

fn case(body: &str) -> Case {
    Case::of(PlantUml, "d.puml", format!("@startuml\n{body}\n@enduml\n"))
}

#[track_caller]
fn clean(body: &str, expected: &str) -> Rdf {
    let rdf = case(body).run();
    rdf.warns(&[]).check(expected);
    rdf
}

#[test]
fn a_class_diagram() {
    let rdf = Case::small(PlantUml).run();
    assert_eq!(
        rdf.subjects("? a uml:Class"),
        ["Book", "Disc", "Item", "Map", "Page", "Shelf"].map(|id| format!("element/{id}"))
    );
    rdf.warns(&[]).check(
        "element/Shelf uml:namespace element/stock
        element/Item skos:prefLabel 'Lendable item'@en
        element/Item uml:realizes element/Priced
        element/Priced a uml:Interface
        element/Genre a uml:Enumeration
        element/Shelf arch:hasQualifiedRelationship relationship/Shelf__Book__stores__a899b5a08296f85c3f93
        relationship/Shelf__Book__stores__a899b5a08296f85c3f93 skos:notation 'Shelf__Book__stores'
        element/Book uml:generalizes element/Item
        element/Book uml:composedOf element/Page
        element/Shelf uml:aggregates element/Disc
        element/Shelf uml:dependsOn element/Map
        ? skos:notation 'Shelf__Disc__holds'
        ? skos:notation 'Book__Item__generalization'
        element/Book skos:note 'Has an ISBN'
        view/shelves skos:prefLabel 'Shelves'@en
        view/shelves arch:viewConformsToViewpoint umlvp:ClassDiagram
        view/shelves#node-stock archvis:archElement element/stock",
    );
    let position = |id| {
        rdf.objects(&format!(
            "{} schema:position ?",
            rdf.subjects(&format!("? schema:item element/{id}"))[0]
        ))[0]
    };
    assert!(position("Genre") < position("stock"));
}

#[test]
fn what_the_vocabulary_cannot_say_gets_one_warning_for_each_kind() {
    let warnings = |body: &str| -> Vec<String> {
        let warnings = case(body).run().conversion.warnings.into_iter();
        warnings
            .map(|it| format!("{}: {}", it.line, it.message))
            .collect()
    };
    let left_out = "have no terms in the vocabulary, and are left out here";
    let body = "class A {\n}\nclass B <<entity>> {\n  name\n}\nA : size()\nA \"1\" --> B";
    assert_eq!(
        warnings(body),
        [
            format!(
                "4: fields, methods and enum values {left_out} and in 1 more of the diagram's statements"
            ),
            format!("4: stereotypes {left_out}"),
            format!("8: multiplicities, roles and qualifiers {left_out}"),
        ]
    );
    assert!(warnings("state A <<choice>>\nB : waits\n[*] --> A").is_empty());
}

#[test]
fn every_spelling_of_an_arrow() {
    let arrows = [
        (
            "associatedWith",
            "A-->B,A -- B,B <-- A,A -up-> B,A -[#red]-> B,A -l[bold]-> B,A }o--|| B,A ==> B,A .. B,A -( B,B )- A,A -(0- B",
        ),
        (
            "associatedWith",
            "A \"1\" - \"many\" B,A::x --> B::y,A [key] --> B,A --> B #red;line.bold : x,A <--> B,A x--> B",
        ),
        ("dependsOn", "A..>B,B <.. A,A .right.> B,A -[dashed]-> B"),
        ("generalizes", "A --|> B,B <|- A,B ^-- A,B <|-down- A"),
        ("realizes", "A ..|> B,B <|.. A"),
        ("composedOf", "A *-- B,B --* A,A *--> B,B <--* A"),
        ("aggregates", "A o-- B,B --o A,A \"1\" o--> \"2\" B"),
    ];
    for (predicate, spellings) in arrows {
        for arrow in spellings.split(',') {
            eprintln!("{arrow}");
            let rdf = clean(
                &format!("class A\nclass B\n{arrow}"),
                &format!("element/A uml:{predicate} element/B"),
            );
            assert_eq!(rdf.conversion.elements, 2);
        }
    }
}

#[test]
fn dotted_names_have_their_package_and_stay_apart() {
    clean(
        "class shop.Cart\nclass bank.Cart\npackage Order {\nclass Order\n}\nshop.Cart --> Order.Order",
        "element/Cart uml:namespace element/shop
        element/bank.Cart uml:namespace element/bank
        element/bank.Cart skos:prefLabel 'Cart'@en
        element/Order a uml:Class
        !element/Order a uml:Package
        element/Cart uml:associatedWith element/Order",
    );
}

#[test]
fn a_sequence_diagram() {
    let body = r#"autonumber
box "Town" #eee
  actor Reader
  participant "Front\ndesk" as Desk order 2 #red
end box
database Stock
== Lending ==
Reader -> Desk ++ : ask
alt in stock
  Desk ->> Stock : take
  Desk ->> Stock : take
  note right : twice
else
  Reader <-- Desk : sorry
end
...later...
return done
[-> Desk : ring
ref over Desk : closing"#;
    let rdf = case(body).run();
    assert_eq!(rdf.conversion.relationships, 5);
    rdf.warns(&[(19, "edge"), (20, "another interaction")])
        .check(
            "element/Reader a uml:Lifeline
        element/Reader schema:keywords 'actor'
        element/Reader uml:namespace element/Town
        !element/Desk schema:keywords ?
        element/Desk skos:prefLabel 'Front desk'@en
        relationship/Reader__Desk__ask__* uml:messageSort uml:SynchCall
        relationship/Desk__Stock__take__* uml:messageSort uml:AsynchCall
        relationship/Desk__Stock__take__2__* skos:note 'twice'
        relationship/Desk__Stock__take__* skos:scopeNote 'alt in stock'
        relationship/Desk__Reader__sorry__* uml:messageSort uml:Reply
        relationship/Desk__Reader__done__* uml:messageSort uml:Reply
        !? rdf:reifies ?
        view/d arch:viewConformsToViewpoint umlvp:SequenceDiagram",
        );
}

#[test]
fn component_and_use_case_diagrams() {
    clean(
        "node Cellar {\n[Web app] as web <<Rust>>\ndatabase Stock [\nAll books\n]\n}\n() HTTP - web\nweb ..> [Mail]\ncloud {\nartifact \"a.jar\"\n}\nnote \"Old\" as N\nN .. web",
        "element/web a uml:Component
        element/web uml:namespace element/Cellar
        element/web skos:note 'Old'
        !element/N ? ?
        element/Cellar a uml:Node
        element/Stock schema:keywords 'database'
        element/Stock skos:definition 'All books'
        element/HTTP a uml:Interface
        element/web uml:dependsOn element/Mail
        element/a.jar a uml:Artifact
        view/d arch:viewConformsToViewpoint umlvp:ComponentDiagram",
    );
    clean(
        "left to right direction\n:Head clerk: as head\nactor :Night clerk:\nrectangle Desk {\nusecase \"Lend it\" as UC1\n(Pay) <. (UC1) : <<include>>\n(Renew) .> UC1 : extends\n}\nReader --> (UC1)\nhead --|> Reader",
        "element/head a uml:Actor
        element/Night%20clerk a uml:Actor
        element/Reader a uml:Actor
        element/Desk a uml:Package
        element/Pay a uml:UseCase
        element/UC1 uml:includes element/Pay
        element/Renew uml:extends element/UC1
        view/d arch:viewConformsToViewpoint umlvp:UseCaseDiagram",
    );
}

#[test]
fn a_state_diagram() {
    clean(
        "hide empty description\n[*] --> Shelved\nShelved : on its shelf\nEnd : of life\nstate Lent {\n[*] -> Due\n--\nstate c <<choice>>\n}\nShelved -> Lent[H] : again\nLent --> [*]",
        "element/d__initial a uml:Pseudostate
        element/Lent__initial uml:namespace element/Lent
        element/c a uml:Pseudostate
        element/Shelved a uml:State
        element/Shelved skos:definition 'on its shelf'
        relationship/Shelved__Lent__history__again__* a uml:Transition
        relationship/Lent__d__final__transition__* a uml:Transition
        view/d arch:viewConformsToViewpoint umlvp:StateMachineDiagram",
    );
}

#[test]
fn c4_macros_directly_and_through_procedures() {
    clean(
        r#"!include <C4/C4_Container>
!unquoted procedure Service($alias, $label, $tags="")
Container($alias, $label, "Rust", $tags=$tags)
!endprocedure
Person_Ext(reader, "Reader", "Reads, at home (mostly)")
System_Boundary(town, "Town") {
  AddProperty("floor", "2")
  Service(web, "Web, public", $tags="a+b")
}
Rel_Back(web, reader, "Uses", $techn="HTTPS")
Lay_D(reader, web)"#,
        "element/reader a c4:Person
        element/reader skos:definition 'Reads, at home (mostly)'
        element/web skos:prefLabel 'Web, public'@en
        element/web schema:keywords 'b'
        element/web/property/* schema:value '2'
        element/web uml:namespace element/town
        element/reader c4:uses element/web
        relationship/reader__web__uses__* c4:technology 'HTTPS'
        view/d arch:viewConformsToViewpoint c4vp:ContainerDiagram",
    );
}

#[test]
fn the_preprocessor() {
    let rdf = clean(
        r#"!define TABLE(name) class name##Table
!define FAST
!definelong PAIR(a, b)
a *-- b
!enddefinelong
!function $twice($n) !return $n * 2
!$stock = {
  "kinds": [{"name": "Map"}, {"name": "Disc"}]
}
!$i ?= 1
TABLE(Loan) {
  id
}
!ifdef FAST
PAIR(Left, Right)
!else
class Never
!endif
!while $i < 3 && %not(%false())
class C$twice($i) /' aside '/
!$i = $i + 1
!endwhile
!foreach $kind in $stock.kinds
class %upper($kind.name)
!endfor"#,
        "element/Left uml:composedOf element/Right",
    );
    assert_eq!(
        rdf.subjects("? a uml:Class"),
        ["C2", "C4", "DISC", "Left", "LoanTable", "MAP", "Right"].map(|id| format!("element/{id}"))
    );
}

#[test]
fn includes_are_read_within_the_root_and_become_sources() {
    let case = case(
        "!include parts/a.iuml\n!include parts/a.iuml\n!includesub parts/b.puml!USED\n!include https://example.org/x.puml",
    );
    case.write("parts/a.iuml", "class A\nA --> A\nwhat is this");
    case.write(
        "parts/b.puml",
        "@startuml\nclass Unused\n!startsub USED\nclass B\n!endsub\n@enduml",
    );
    let rdf = case.run();
    assert_eq!(
        (rdf.conversion.elements, rdf.conversion.relationships),
        (2, 1)
    );
    rdf.warns(&[(3, "what is this"), (5, "not fetched")]);
    assert!(
        rdf.conversion
            .warnings
            .iter()
            .any(|warning| warning.file.ends_with("a.iuml"))
    );
    rdf.check("graph/semantic prov:wasDerivedFrom provenance/source/parts-a-iuml\nview/d dct:source 'd.puml'");
}

#[test]
fn files_and_blocks_are_views_of_one_model() {
    let mut case = case(
        "class Desk\nDesk --> Store\n@enduml\n@startuml\nstart\n:Lend;\n@enduml\n@startmindmap\n* x\n@endmindmap\n@startuml\nclass Z",
    );
    case.input(
        "e.puml",
        "@startuml\ninterface \"The store\" as Store\n@enduml",
    );
    let rdf = case.run();
    assert_eq!(rdf.conversion.views, 3);
    assert_eq!(
        rdf.objects("element/Store skos:prefLabel ?"),
        ["'The store'@en"]
    );
    assert_eq!(rdf.graphs("element/Store a uml:Interface").len(), 2);
    rdf.warns(&[(5, "activity"), (9, "mindmap")])
        .check("!element/Store a uml:Class");
}

#[test]
fn directives_add_statements_when_asked() {
    let mut case = case(
        "class A\n'!la-prefix x https://example.org/terms#\n'!la-link A x:near x:B Both\n'!la-data A x:floor \"2 up\"\n'!la-view-data x:by desk\n'!la-architecture-state target\n'!la-lnk A x:near x:B",
    );
    assert_eq!(case.run().check("!? own:* ?").conversion.warnings.len(), 6);
    case.options.extension_data = true;
    case.run().warns(&[(8, "la-lnk")]).check(
        "element/A own:near own:B
        own:B own:near element/A
        element/A own:floor '2 up'
        view/d own:by 'desk'
        view/d arch:architectureState arch:Target",
    );
}

#[test]
fn a_title_can_be_required_and_long_ids_are_cut() {
    let mut case = case(&format!("A -> B : {}", "ş".repeat(300)));
    let rdf = case.run();
    assert_eq!(
        rdf.subjects("? a uml:Message")[0].chars().count(),
        "relationship/".len() + 180 + 22
    );
    assert_eq!(
        rdf.objects("relationship/* skos:notation ?")[0]
            .chars()
            .count(),
        2 + 6 + 300
    );
    case.options.require_title = true;
    case.is_refused(&["d.puml:1", "no title"]);
}

#[test]
fn malformed_text_names_its_line() {
    for (body, line, cause) in [
        ("class A {\n x", 2, "never closed"),
        ("class A\n}", 3, "nothing is open"),
        ("class \"A", 2, "quote"),
        ("note over A\ntext", 2, "end note"),
        ("/' comment", 2, "comment"),
        ("!if 1", 2, "!endif"),
        ("!endif", 2, "closes nothing"),
        ("A -> B\nend", 3, "no `alt`"),
        ("Person(a, \"b)", 2, "closing quote"),
        ("Rel(a)", 2, "lacks its `to`"),
        ("!include gone.puml", 2, "gone.puml"),
    ] {
        case(body).is_refused(&[&format!("d.puml:{line}:"), cause]);
    }
    Case::of(PlantUml, "d.puml", "\n@startuml\nclass A").is_refused(&["d.puml:2", "@enduml"]);
    Case::of(PlantUml, "d.puml", "class A").is_refused(&["d.puml:1", "@startuml"]);
}

#[test]
fn what_is_inside_an_unknown_macro_is_still_read() {
    let body = format!("Region(north, \"{}\") {{\n[Store]\n}}", "far ".repeat(30));
    case(&body)
        .run()
        .warns(&[(2, "Region(north")])
        .check("element/Store a uml:Component");
}

#[test]
fn namesakes_in_two_packages_are_two_classes() {
    clean(
        "package sales {\nclass Order\nInvoice --> Order\n}\npackage stock {\nclass Order\nPallet --> Order
        Pallet ..> sales.Order",
        "element/Order uml:namespace element/sales
        element/stock.Order uml:namespace element/stock
        ? skos:notation 'Invoice__Order__association'
        ? skos:notation 'Pallet__stock.Order__association'
        element/Pallet uml:dependsOn element/Order",
    );
    clean(
        "box Desk\nparticipant A\nA -> B : ask",
        "element/A a uml:Lifeline",
    );
}
