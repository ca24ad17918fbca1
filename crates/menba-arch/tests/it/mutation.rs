//! Damaged models: a reader gives well-formed RDF or an error that names the file, and always ends.

use menba_arch::{Notation, convert};
use oxrdfio::{RdfFormat, RdfParser};
use rand::prelude::*;

use crate::support::{Case, small};

const SPLINTERS: [&str; 40] = [
    "{",
    "}",
    "(",
    ")",
    "[",
    "]",
    "\"",
    "'",
    "<",
    ">",
    "<<",
    "\\",
    "\n",
    " ",
    ":",
    ",",
    ".",
    "=",
    "$",
    "%",
    "#",
    "*",
    "&",
    "!",
    "/'",
    "-",
    "->",
    "ş",
    "İ",
    "\u{1f4da}",
    "\u{a0}",
    "\0",
    " as ",
    "this",
    "${",
    "\"\"\"",
    "!else",
    "end",
    "9999999999999999999999",
    "::",
];

const DIAGRAMS: &str = r#"@startuml
!define T(x) class x##T
!function $f($a, $b=2) !return $a + %substr("abc", $b)
!$j = {"a": [1, 2]}
T(A) <<S>> [[u]] #red extends B
class a.b.C$f("x")
$j.a[0] -[#red]up-> "1" A : < x
left header H
@enduml
@startuml
box "B"
actor "R" as r order 1
end box
r -> d ++ : m
alt x
[o-> d
note over r, d : n
else y
return z
end
@enduml
@startuml
state S {
[*] --> T[H]
}
S : d
@enduml
@startuml
:a: --> (b) : <<include>>
usecase c as "x
y"
node n [
d
]
'!la-link a rdfs:seeAlso b Both
System_Boundary(s, "S") {
Container(k, "K", $tags="t")
}
Rel(k, n, "u")
@enduml
"#;

fn mutate(text: &str, random: &mut StdRng) -> String {
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    for _ in 0..random.random_range(1..4) {
        let (at, other) = (
            random.random_range(0..lines.len()),
            random.random_range(0..lines.len()),
        );
        let cut = lines[at].floor_char_boundary(random.random_range(0..=lines[at].len()));
        match random.random_range(0..8) {
            0 => lines.swap(at, other),
            1 => lines.insert(other, lines[at].clone()),
            2 => lines[at].truncate(cut),
            3 => _ = lines[at].drain(..cut),
            4 if cut < lines[at].len() => _ = lines[at].remove(cut),
            _ => lines[at].insert_str(cut, SPLINTERS.choose(random).unwrap()),
        }
    }
    lines.join("\n")
}

/// `MENBA_MUTATIONS` asks for a longer search.
fn survives(notation: Notation, name: &str, text: &str) {
    let rounds = std::env::var("MENBA_MUTATIONS").map_or(200, |rounds| rounds.parse().unwrap());
    let mut case = Case::of(notation, name, text);
    (case.options.include_di, case.options.extension_data) = (true, true);
    case.run();
    let (mut converted, mut refused) = (0, 0);
    for seed in 0..rounds {
        let damaged = mutate(text, &mut StdRng::seed_from_u64(seed));
        case.write(name, &damaged);
        match std::panic::catch_unwind(|| convert(&case.options))
            .unwrap_or_else(|_| panic!("seed {seed}:\n{damaged}"))
        {
            Ok(_) => {
                let output = std::fs::read(&case.options.output).unwrap();
                let flaw = RdfParser::from_format(RdfFormat::NQuads)
                    .for_slice(&output)
                    .find_map(Result::err);
                assert!(flaw.is_none(), "seed {seed}: {flaw:?}\n{damaged}");
                converted += 1;
            }
            Err(error) => {
                assert!(
                    error.message().contains(&format!("{name}:")),
                    "seed {seed}: {error}"
                );
                refused += 1;
            }
        }
    }
    assert!(converted > 0 && refused > 0);
}

#[test]
fn plantuml() {
    survives(Notation::PlantUml, "a.puml", small(Notation::PlantUml).1);
}

#[test]
fn plantuml_of_every_kind() {
    survives(Notation::PlantUml, "a.puml", DIAGRAMS);
}

#[test]
fn structurizr() {
    survives(
        Notation::Structurizr,
        "a.dsl",
        small(Notation::Structurizr).1,
    );
}

#[test]
fn xml_and_yaml() {
    for notation in [Notation::Backstage, Notation::Bpmn, Notation::ArchiMate] {
        let (name, text) = small(notation);
        survives(notation, name, text);
    }
}
