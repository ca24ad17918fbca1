#![no_main]

use menba_arch::Notation;

const SEEDS: [&str; 7] = [
    include_str!("../../crates/menba-arch/tests/models/shelves.puml"),
    "@startuml\n!define T(x) class x##T\n!function $f($a, $b=2) !return $a * %strlen($b)\nT(A)\nclass B$f(3)\n@enduml\n",
    "@startuml\n!$j = {\"a\": [1, 2]}\n!foreach $n in $j.a\n!if $n > 1 && !%false()\nclass C$n\n!else\n!$s = %substr(\"abc\", $n, 1)\n!endif\n!endfor\n@enduml\n",
    "@startuml\n!procedure $p($x)\nnode $x\n!endprocedure\n!$i = 0\n!while $i < 2\n$p(n)\n!$i = $i + 4 / 2\n!endwhile\n@enduml\n",
    "@startuml\nbox \"B\"\nactor \"R\" as r\nend box\nr -[#red]> d ++ : m\nalt x\nnote over r, d : n\nelse\nreturn z\nend\n@enduml\n",
    "@startuml\nstate S {\n[*] --> T[H]\n}\nS : d\n@enduml\n@startuml\n:a: ..> (b) : <<include>>\n@enduml\n",
    "@startuml\n!include <C4/C4_Container>\nSystem_Boundary(s, \"S\") {\nContainer(k, \"K\", $tags=\"t\")\n}\nRel(k, s, \"u\")\n@enduml\n",
];

libfuzzer_sys::fuzz_target!(
    init: menba_fuzz::write_seeds("plantuml", SEEDS),
    |text: &[u8]| menba_fuzz::models::check(Notation::PlantUml, "input.puml", text)
);
