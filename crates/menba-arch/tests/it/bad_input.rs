//! Each refusal names its place, and `Case::refusal` checks that it leaves no file behind.

use menba_arch::Notation::{ArchiMate, Backstage, Bpmn, PlantUml, Structurizr};

use crate::support::{Case, small};

fn diagram(body: &str) -> String {
    format!("@startuml\n{body}\n@enduml\n")
}

#[test]
fn malformed_xml_yaml_and_json_name_the_line() {
    Case::of(
        Bpmn,
        "a.bpmn",
        small(Bpmn).1.replace("</userTask>", "</task>"),
    )
    .is_refused(&["a.bpmn:16:"]);
    Case::of(Bpmn, "a.bpmn", small(Bpmn).1.replace("</definitions>", ""))
        .is_refused(&["a.bpmn:26:"]);
    Case::of(Bpmn, "a.bpmn", small(Bpmn).1.replace("20.5", "NaN"))
        .is_refused(&["a.bpmn:22:", "coordinate"]);
    Case::of(Bpmn, "a.xml", small(ArchiMate).1).is_refused(&["a.xml:2:", "<model>"]);
    Case::of(ArchiMate, "a.xml", small(Bpmn).1).is_refused(&["a.xml:2:", "<definitions>"]);
    Case::of(
        Backstage,
        "a.yaml",
        "kind: User\nmetadata:\n  name: a\n   title: b\n",
    )
    .is_refused(&["a.yaml:4:"]);
    Case::of(Backstage, "a.yaml", "kind: User\nkind: Group\n")
        .is_refused(&["a.yaml:2:", "repeated"]);
    Case::of(
        Backstage,
        "a.yaml",
        "---\napiVersion: backstage.io/v1alpha1\nkind: User\n",
    )
    .is_refused(&["a.yaml:2:", "metadata.name"]);
    Case::of(Structurizr, "a.json", "{\n\"model\": {,}\n}").is_refused(&["a.json:2:"]);
}

#[test]
fn a_failure_keeps_the_earlier_output() {
    let mut case = Case::small(Backstage);
    case.write("out.nq", "earlier");
    case.input("z.yaml", "[").is_refused(&["z.yaml"]);
    assert_eq!(
        std::fs::read_to_string(&case.options.output).unwrap(),
        "earlier"
    );
}

#[test]
fn bad_options_are_refused() {
    let refused = |change: &dyn Fn(&mut Case), cause: &str| {
        let mut case = Case::small(ArchiMate);
        change(&mut case);
        case.is_refused(&[cause]);
    };
    refused(
        &|case| case.options.base_iri = "not an IRI".to_owned(),
        "no absolute IRI",
    );
    refused(
        &|case| case.options.base_iri = "https://example.org/kg#".to_owned(),
        "`#`",
    );
    refused(
        &|case| case.options.ns_vocab = Some("a b".to_owned()),
        "--ns-vocab",
    );
    refused(
        &|case| case.options.model_id = Some(String::new()),
        "model id",
    );
    refused(
        &|case| case.options.exclude_states = vec!["old".to_owned()],
        "no status",
    );
    refused(
        &|case| _ = case.options.output.set_extension("csv"),
        "no RDF format",
    );
    refused(
        &|case| case.options.output = case.options.inputs[0].clone(),
        "overwritten",
    );
    refused(
        &|case| case.options.output = case.write("d.ttl/x", "").parent().unwrap().to_owned(),
        "not a regular file",
    );
    refused(&|case| case.options.inputs.clear(), "no input");
    refused(
        &|case| {
            case.options.type_mapping = Some(case.write("t.yaml", "elements:\n  Node: lib:Box"))
        },
        "t.yaml:2",
    );
    refused(
        &|case| {
            case.options.diagrams_index = Some(case.write("i.yaml", "views:\n- file: gone.xml"))
        },
        "i.yaml:2",
    );
    refused(
        &|case| case.options.diagrams_index = Some(case.write("i.yaml", "model:\n  status: old")),
        "i.yaml:2",
    );
}

#[test]
fn entities_and_aliases_do_not_expand() {
    Case::of(Bpmn, "a.bpmn", "\n<!DOCTYPE a [<!ENTITY b 'c'>]><a>&b;</a>")
        .is_refused(&["a.bpmn:2", "entity expansion"]);
    let levels = (1..12).map(|level| {
        format!(
            "a{level}: &a{level} [{}]\n",
            format!("*a{},", level - 1).repeat(9)
        )
    });
    Case::of(
        Backstage,
        "a.yaml",
        format!("a0: &a0 x\n{}", levels.collect::<String>()),
    )
    .is_refused(&["a.yaml:", "16 MiB"]);
    Case::of(Backstage, "a.yaml", "a: &a [*a]").is_refused(&["a.yaml:1"]);
}

#[test]
fn nesting_has_a_limit() {
    let nested = |open: &str, close: &str| open.repeat(200) + &close.repeat(200);
    for case in [
        Case::of(Bpmn, "a.bpmn", nested("<a>", "</a>")),
        Case::of(Backstage, "a.yaml", nested("[", "]")),
        Case::of(Structurizr, "a.json", nested("[", "]")),
        Case::of(Structurizr, "a.dsl", nested("group a {\n", "}\n")),
        Case::of(PlantUml, "a.puml", diagram(&nested("package a {\n", "}\n"))),
        Case::of(PlantUml, "a.puml", diagram(&nested("loop\n", "end\n"))),
        Case::of(PlantUml, "a.puml", diagram(&nested("!if 1\n", "!endif\n"))),
        Case::of(
            PlantUml,
            "a.puml",
            diagram(&format!("!$a = {}", nested("(", ")"))),
        ),
        Case::of(
            PlantUml,
            "a.puml",
            diagram("!procedure $p()\n$p()\n!endprocedure\n$p()"),
        ),
        Case::of(PlantUml, "a.puml", diagram("!define F(x) F(x)\nF(1)")),
        Case::of(
            PlantUml,
            "a.puml",
            diagram("!function $f() !return $f()\nclass $f()"),
        ),
    ] {
        case.is_refused(&["a.", "limit of 128"]);
    }
}

#[test]
fn macros_and_constants_have_a_budget() {
    let doubled = "!$a = $a + $a\n".repeat(40);
    Case::of(
        PlantUml,
        "a.puml",
        diagram(&format!("!$a = \"x\"\n{doubled}")),
    )
    .is_refused(&["a.puml:", "16 MiB"]);
    Case::of(PlantUml, "a.puml", diagram("!while 1\n!endwhile"))
        .is_refused(&["a.puml:2", "16 MiB"]);
    let doubled = "!var a ${a}${a}\n".repeat(40);
    Case::of(Structurizr, "a.dsl", format!("!var a x\n{doubled}"))
        .is_refused(&["a.dsl:", "16 MiB"]);
    let people = "person A\n".repeat(40);
    let bulk = "!elements * {\n".repeat(8) + &"tag A\n".repeat(50) + &"}\n".repeat(8);
    Case::of(
        Structurizr,
        "a.dsl",
        format!("workspace {{\nmodel {{\n{people}{bulk}}}\n}}"),
    )
    .is_refused(&["a.dsl:", "1000000"]);
}

#[test]
fn includes_neither_loop_nor_leave_the_root() {
    let workspace = |body: &str| format!("workspace {{\n{body}\n}}");
    for (notation, name, wrap) in [
        (PlantUml, "a.puml", &diagram as &dyn Fn(&str) -> String),
        (Structurizr, "a.dsl", &workspace),
    ] {
        let mut case = Case::of(notation, &format!("own/{name}"), wrap("!include b.txt"));
        case.write("own/b.txt", format!("\n!include {name}"));
        case.is_refused(&["b.txt:2", "include loop"]);

        let outside = case.write("outside.txt", "");
        for target in ["../outside.txt", outside.to_str().unwrap()] {
            case.write("own/b.txt", format!("!include {target}"));
            case.is_refused(&["b.txt:1", "outside the include root"]);
        }
        #[cfg(unix)]
        {
            std::os::unix::fs::symlink(&outside, case.folder.path().join("own/link.txt")).unwrap();
            case.write("own/b.txt", "!include link.txt");
            case.is_refused(&["outside the include root"]);
        }
        case.options.include_root = Some(case.folder.path().to_owned());
        case.run();
    }
    let case = Case::of(
        Structurizr,
        "a/b/w.dsl",
        "workspace extends ../../base.dsl {\n}",
    );
    case.write("base.dsl", "workspace {\n}");
    case.is_refused(&["w.dsl:1", "outside the include root"]);
}

#[test]
fn an_include_that_cannot_be_read_names_the_line_that_asks_for_it() {
    let extends = |base: &str| format!("\nworkspace extends {base} {{\n}}");
    for (notation, name, text) in [
        (PlantUml, "a.puml", diagram("!include")),
        (PlantUml, "a.puml", diagram("!include .")),
        (PlantUml, "a.puml", diagram("!includesub parts.json!A")),
        (Structurizr, "a.dsl", extends(".")),
        (Structurizr, "a.dsl", extends("parts.json")),
    ] {
        let case = Case::of(notation, name, text);
        case.write("parts.json/part.txt", "");
        case.is_refused(&[&format!("{name}:2: "), "not a regular file"]);
    }
}

#[test]
fn a_folder_that_cannot_be_searched_names_the_line_that_asks_for_it() {
    for statement in ["!include", "!docs"] {
        let text = format!("workspace {{\n{statement} parts\n}}");
        let case = Case::of(Structurizr, "a.dsl", text);
        // A path too long to open stops root too, which permissions do not.
        let [parts, outer] = ["parts", "outer"].map(|name| case.folder.path().join(name));
        std::fs::create_dir(&parts).unwrap();
        for _ in 0..20 {
            std::fs::create_dir(&outer).unwrap();
            std::fs::rename(&parts, outer.join("x".repeat(250))).unwrap();
            std::fs::rename(&outer, &parts).unwrap();
        }
        case.is_refused(&["a.dsl:2: ", "cannot search"]);
    }
}
