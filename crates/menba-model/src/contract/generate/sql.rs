//! The tables of both databases, and PostgreSQL's roles.

use super::{NOTICE, rows, triggers};
use crate::contract::document::{ColumnType, Contract, Relation};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    Sqlite,
    Postgres,
}

pub(super) fn schema(contract: &Contract, dialect: Dialect) -> String {
    let mut out = format!("-- {NOTICE}\n");
    if dialect == Dialect::Postgres {
        out += triggers::POSTGRES_REFUSAL;
    }
    for (name, relation) in rows::in_dependency_order(contract) {
        out += &table(contract, name, relation, dialect);
        out += &triggers::guards(contract, name, relation, dialect);
        if relation.permanence == "immutable" {
            out += &triggers::append_only(name, dialect);
        }
    }
    for (kind, endpoint) in &contract.endpoints.kinds {
        let (owner, field) = (&endpoint.owner, &endpoint.owner_fields[0]);
        let (id, text, options) = match dialect {
            Dialect::Sqlite => ("TEXT", "TEXT", " STRICT, WITHOUT ROWID"),
            Dialect::Postgres => ("uuid", "text COLLATE \"C\"", ""),
        };
        out += &format!(
            "\nCREATE TABLE bridge_{kind} (
  id {id} PRIMARY KEY REFERENCES {owner} ({field}) ON DELETE RESTRICT,
  kind {text} NOT NULL CHECK (kind = '{kind}'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
){options};\n"
        );
        out += &triggers::append_only(&format!("bridge_{kind}"), dialect);
        out += &triggers::register(kind, endpoint, dialect);
    }
    out + &triggers::owned_endpoint(contract, dialect)
}

fn table(contract: &Contract, name: &str, relation: &Relation, dialect: Dialect) -> String {
    let mut lines = Vec::new();
    for (column, kind) in &relation.columns {
        lines.push(self::column(contract, column, kind, dialect));
    }
    lines.push(format!("PRIMARY KEY ({})", relation.key.join(", ")));
    for unique in &relation.unique {
        lines.push(format!("UNIQUE ({})", unique.join(", ")));
    }
    // A copy of a whole ledger defers its keys, which SQLite allows for any key.
    let deferrable = if dialect == Dialect::Postgres {
        " DEFERRABLE"
    } else {
        ""
    };
    for reference in &relation.references {
        let (from, to, key) = (
            reference.from.join(", "),
            &reference.to,
            reference.key.join(", "),
        );
        lines.push(format!(
            "FOREIGN KEY ({from}) REFERENCES {to} ({key}) ON DELETE RESTRICT{deferrable}"
        ));
        // SQL does not check a composite key of which one part is null.
        let optional = |column: &&String| relation.columns[*column].nullable;
        let optional: Vec<_> = reference.from.iter().filter(optional).collect();
        for pair in optional.windows(2) {
            lines.push(format!(
                "CHECK (({} IS NULL) = ({} IS NULL))",
                pair[0], pair[1]
            ));
        }
    }
    if let Some(variants) = &relation.variants {
        for column in relation.columns.keys() {
            let cases = variants
                .cases
                .iter()
                .filter(|(_, present)| present.contains(column));
            let words: Vec<_> = cases.map(|(word, _)| word.clone()).collect();
            if !words.is_empty() {
                let (by, applies) = (&variants.by, one_of(&variants.by, &words, dialect));
                lines.push(format!(
                    "CONSTRAINT {column}_follows_{by} CHECK (({column} IS NOT NULL) = ({applies}))"
                ));
            }
        }
    }
    for (check, expression) in &relation.checks {
        lines.push(format!("CONSTRAINT {check} CHECK ({expression})"));
    }
    if name == "evidence_edge" {
        lines.push(role_pairs(contract, dialect));
    }
    let options = match dialect {
        Dialect::Sqlite => " STRICT, WITHOUT ROWID",
        Dialect::Postgres => "",
    };
    let (about, body) = (&relation.about, lines.join(",\n  "));
    let mut out = format!("\n-- {about}\nCREATE TABLE {name} (\n  {body}\n){options};\n");
    for index in &relation.indexes {
        let (suffix, columns) = (index.join("_"), index.join(", "));
        out += &format!("CREATE INDEX {name}_by_{suffix} ON {name} ({columns});\n");
    }
    if dialect == Dialect::Sqlite {
        out += &witness(name, relation);
    }
    out
}

/// SQLite has no checksums, but its integrity check compares each row with its index entries. So an
/// index of whole rows, which no query can use, shows damage to any value.
fn witness(name: &str, relation: &Relation) -> String {
    let values: Vec<_> = relation
        .columns
        .keys()
        .map(|column| format!("quote({column})"))
        .collect();
    format!(
        "CREATE INDEX {name}_witness ON {name} ({});\n",
        values.join(" || ")
    )
}

fn column(contract: &Contract, name: &str, kind: &ColumnType, dialect: Dialect) -> String {
    let sql_type = match (dialect, kind.base.as_str()) {
        (Dialect::Sqlite, "count" | "flag") => "INTEGER",
        (Dialect::Sqlite, _) => "TEXT",
        (Dialect::Postgres, "id") => "uuid",
        (Dialect::Postgres, "count") => "bigint",
        (Dialect::Postgres, "flag") => "boolean",
        (Dialect::Postgres, _) => "text COLLATE \"C\"",
    };
    let check = match kind.base.as_str() {
        "id" | "text" | "json" | "flag" => None,
        "count" => Some(format!("{name} >= 0")),
        "digest" | "root" | "blob" => Some(format!("length({name}) = 64")),
        vocabulary => Some(one_of(name, &contract.vocabularies[vocabulary], dialect)),
    };
    let null = if kind.nullable { "" } else { " NOT NULL" };
    let check = check.map_or(String::new(), |check| format!(" CHECK ({check})"));
    format!("{name} {sql_type}{null}{check}")
}

fn role_pairs(contract: &Contract, dialect: Dialect) -> String {
    let mut out = String::from("CONSTRAINT role_pair CHECK (CASE role");
    for (role, pair) in &contract.role_pairs {
        let from = one_of("from_kind", &pair.from, dialect);
        let to = one_of("to_kind", &pair.to, dialect);
        out += &format!("\n    WHEN '{role}' THEN ({from}) AND ({to})");
    }
    out + "\n    ELSE FALSE END)"
}

fn one_of(column: &str, words: &[String], dialect: Dialect) -> String {
    match dialect {
        // SQLite builds a temporary index for a longer `IN` list each time that it inserts a row.
        Dialect::Sqlite if words.len() > 2 => {
            format!(
                "instr(' {} ', ' ' || replace({column}, ' ', '?') || ' ') > 0",
                words.join(" ")
            )
        }
        _ => format!("{column} IN ('{}')", words.join("', '")),
    }
}

pub(super) fn roles(contract: &Contract) -> String {
    let mut out = format!(
        "-- {NOTICE}
DO $$
DECLARE name text;
BEGIN
  FOREACH name IN ARRAY ARRAY['menba_reader', 'menba_auditor', 'menba_writer', 'menba_curator', 'menba_publisher'] LOOP
    IF to_regrole(name) IS NULL THEN
      BEGIN
        EXECUTE format('CREATE ROLE %I NOLOGIN', name);
      EXCEPTION WHEN duplicate_object OR unique_violation THEN NULL;
      END;
    END IF;
    EXECUTE format('GRANT USAGE ON SCHEMA %I TO %I', current_schema(), name);
  END LOOP;
END $$;

"
    );
    let staff = "menba_auditor, menba_writer, menba_curator, menba_publisher";
    for (name, relation) in contract.tables() {
        out += &format!("GRANT SELECT ON {name} TO {staff};\n");
        if !relation.writers.is_empty() {
            let rights = match relation.permanence.as_str() {
                "immutable" => "INSERT",
                _ => "INSERT, UPDATE, DELETE",
            };
            let writers = relation.writers.join(", menba_");
            out += &format!("GRANT {rights} ON {name} TO menba_{writers};\n");
        }
    }
    for kind in contract.endpoints.kinds.keys() {
        out += &format!("GRANT SELECT ON bridge_{kind} TO {staff};\n");
    }
    for (name, columns) in &contract.public.allow {
        out += &format!(
            "GRANT SELECT ({}) ON {name} TO menba_reader;\n",
            columns.join(", ")
        );
    }
    out
}
