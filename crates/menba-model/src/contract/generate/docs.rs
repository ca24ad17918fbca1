//! The reference page.

use super::NOTICE;
use crate::Digest;
use crate::contract::document::{Contract, Relation};
use crate::contract::drift::CHECKS;

const INTRODUCTION: &str = "\
[`contract/provenance-contract.yml`](../contract/provenance-contract.yml) defines what a ledger
holds. The SQL of both databases, the Rust row types and this page are generated from it. A ledger
and each publication authorization record the contract's root. menba
[upgrades](storage.md#upgrades) a ledger of an earlier version, and refuses any other.

```sh
menba contract                          # check the contract that this binary was built from
menba contract --print > contract.yml
menba contract contract.yml             # check a file against the accepted root
menba contract contract.yml --lock root.lock
```

The exit status is 1 if a check fails.
";

const CHANGING: &str = "
## Changing it

1. Edit the contract, and `vocabulary.rs` for a word. If `contract/released/` has this `version`,
   raise it. A table under `relations` is also listed in `drift/structure.rs`.
2. `MENBA_REGENERATE=1 cargo test -p menba-model generated` rewrites the lock and the generated files.
3. `cargo test -p menba-store --features postgres,s3 upgrade` upgrades stored ledgers, and compares
   their rows with what they were and their schema with a new ledger's.

Nobody writes an upgrade: menba derives it from the released schema and the current one. It can add
tables, words, indexes, keys, checks that old rows pass, and columns that come last and allow null.
It cannot drop or retype any of them, nor make endpoints of a released table's rows.

To release a version, `scripts/make-fixtures` freezes its contract and schemas and stores its ledgers.
";

const ROOTS: &str = "\
A root is the SHA-256 of the canonical JSON `{\"payload\": P, \"profile\": NAME}`. For an `object`, P is
an object of the fields, and for a `tuple` an array. For an `inventory`, P is `{\"count\", \"tree\"}`,
where the tree is an RFC 6962 tree whose leaves are canonical JSON objects, one for each item. For
`tuples` the leaves are arrays, and for `chunks` a leaf is 4,096 items as big-endian 32-bit numbers.
";

pub(super) fn page(contract: &Contract, root: Digest) -> String {
    let version = contract.version;
    let mut out = format!(
        "<!-- {NOTICE} -->\n\n# The contract\n\n{INTRODUCTION}\nThis is version {version}, with the root `{root}`.\n"
    );
    out += CHANGING;
    let checks = CHECKS
        .iter()
        .map(|(name, rejects, _)| format!("`{name}` | {rejects}"));
    let lock = "`root_lock` | Anything else changed, other than layout and comments.".into();
    out += &section("Checks", "Check | Fails when", checks.chain([lock]));
    let words = contract
        .vocabularies
        .iter()
        .map(|(name, words)| format!("`{name}` | {}", code(words)));
    out += &section("Vocabularies", "Name | Words", words);
    let kinds = contract.endpoints.kinds.iter().map(|(kind, it)| {
        format!(
            "`{kind}` | `{}.{}` | `bridge_{kind}`",
            it.owner, it.owner_fields[0]
        )
    });
    out += &section("Endpoints", "Kind | Has the id of | Bridge table", kinds);
    let pairs = contract.role_pairs.iter();
    let pairs = pairs.map(|(role, it)| format!("`{role}` | {} | {}", code(&it.from), code(&it.to)));
    out += &section("Roles of an edge", "Role | From | To", pairs);
    let envelopes = contract.root_envelopes.iter().map(|(profile, it)| {
        let order = it
            .order
            .as_ref()
            .map_or(String::new(), |order| format!(", {order}"));
        format!(
            "`{profile}` | {}{order} | {} | {}",
            it.shape,
            code(&it.fields),
            code(&it.binds)
        )
    });
    out += &section("Roots", "Profile | Shape | Fields | Stored in", envelopes);
    out += &format!("\n{ROOTS}");
    let public = contract
        .public
        .allow
        .iter()
        .map(|(name, columns)| format!("`{name}` | {}", code(columns)));
    out += &section(
        "Public columns",
        "Table | What the role `menba_reader` sees",
        public,
    );
    for (title, tables) in [
        ("Relations", &contract.relations),
        ("Operational tables", &contract.operational),
    ] {
        out += &format!("\n## {title}\n");
        out.extend(tables.iter().map(|(name, it)| relation(name, it)));
    }
    out
}

fn relation(name: &str, relation: &Relation) -> String {
    let columns = relation.columns.iter().map(|(column, kind)| {
        format!(
            "`{column}` {}{}",
            kind.base,
            if kind.nullable { " or null" } else { "" }
        )
    });
    let mut facts = vec![
        format!("Class: {}, {}", relation.permanence, relation.authority),
        format!("Columns: {}", columns.collect::<Vec<_>>().join(", ")),
        format!("Key: {}", code(&relation.key)),
        format!("Identity: {}", code(&relation.identity)),
    ];
    facts.extend(
        relation
            .unique
            .iter()
            .map(|unique| format!("Unique: {}", code(unique))),
    );
    for reference in &relation.references {
        let mut fact = format!("Refers to `{}` by {}", reference.to, code(&reference.from));
        fact.extend(
            reference
                .requires
                .iter()
                .map(|(column, value)| format!("; its `{column}` must be `{value}`")),
        );
        fact.extend(
            reference
                .counted_by
                .iter()
                .map(|count| format!("; its `{count}` counts these rows")),
        );
        facts.push(fact);
    }
    if let Some(variants) = &relation.variants {
        let cases = variants
            .cases
            .iter()
            .filter(|(_, present)| !present.is_empty());
        facts
            .extend(cases.map(|(word, present)| {
                format!("`{}` `{word}` has {}", variants.by, code(present))
            }));
    }
    facts.extend(
        relation
            .checks
            .values()
            .map(|check| format!("Check: `{check}`")),
    );
    if !relation.writers.is_empty() {
        facts.push(format!("Written by: {}", relation.writers.join(", ")));
    }
    format!(
        "\n### `{name}`\n\n{}\n\n- {}\n",
        relation.about,
        facts.join("\n- ")
    )
}

fn section(title: &str, header: &str, rows: impl Iterator<Item = String>) -> String {
    let rule = "---|".repeat(header.split('|').count());
    let rows: String = rows.map(|row| format!("| {row} |\n")).collect();
    format!("\n## {title}\n\n| {header} |\n|{rule}\n{rows}")
}

fn code(names: &[String]) -> String {
    format!("`{}`", names.join("`, `"))
}
