#![no_main]

use menba_arch::Notation;

const SEEDS: [&str; 4] = [
    include_str!("../../crates/menba-arch/tests/models/workspace.dsl"),
    "!const N \"Desk\"\nworkspace {\n!identifiers hierarchical\nmodel {\ngroup G {\ns = softwareSystem \"${N}\" {\nc = container C {\n-> this\n}\n}\n}\n/* c */\n}\n}\n",
    "workspace {\nmodel {\narchetypes {\napp = softwareSystem {\ntag T\n}\n}\na = app A\n!element a {\ndescription \"\"\"\nx\n\"\"\"\n}\n!elements \"element.tag==T\" {\ntags \\\nU\n}\n}\n}\n",
    "workspace {\nmodel {\np = person P\ns = softwareSystem S\np -> s uses\n}\nviews {\nsystemLandscape l {\ninclude ->s-> \"element.type==Person || element.tag!=T\"\nexclude *->*\n}\ndynamic * d {\np -> s\n}\n}\n}\n",
];

libfuzzer_sys::fuzz_target!(
    init: menba_fuzz::write_seeds("structurizr", SEEDS),
    |text: &[u8]| menba_fuzz::models::check(Notation::Structurizr, "input.dsl", text)
);
