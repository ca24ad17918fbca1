//! The rules that keys and checks cannot state.

use super::sql::Dialect;
use crate::contract::document::{Contract, Endpoint, Relation};

pub(super) const POSTGRES_REFUSAL: &str = "
CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ' is append-only';
END $$;
";

pub(super) fn append_only(table: &str, dialect: Dialect) -> String {
    match dialect {
        Dialect::Sqlite => [("update", "UPDATE"), ("delete", "DELETE")]
            .map(|(name, event)| {
                format!(
                    "CREATE TRIGGER {table}_no_{name} BEFORE {event} ON {table} \
                     BEGIN SELECT RAISE(ABORT, '{table} is append-only'); END;\n"
                )
            })
            .concat(),
        Dialect::Postgres => format!(
            "CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON {table} \
             EXECUTE FUNCTION refuse_change();\n"
        ),
    }
}

/// Holds each reference's `requires`, and keeps ordinals below its `counted_by`.
pub(super) fn guards(
    contract: &Contract,
    table: &str,
    relation: &Relation,
    dialect: Dialect,
) -> String {
    let mut body = String::new();
    for reference in &relation.references {
        let target = contract.table(&reference.to).expect("a known target");
        let mut rules = Vec::new();
        for (column, value) in &reference.requires {
            let quote = if target.columns[column].base == "count" {
                ""
            } else {
                "'"
            };
            rules.push((
                format!("{column} = {quote}{value}{quote}"),
                format!("{column} is {value}"),
            ));
        }
        if let Some(count) = &reference.counted_by {
            rules.push((
                format!("{count} > NEW.ordinal"),
                format!("{count} has room for it"),
            ));
        }
        let pairs = reference.key.iter().zip(&reference.from);
        let join: Vec<_> = pairs
            .map(|(key, from)| format!("{key} = NEW.{from}"))
            .collect();
        let (first, to, join) = (&reference.from[0], &reference.to, join.join(" AND "));
        for (rule, words) in rules {
            let broken = format!(
                "NEW.{first} IS NOT NULL AND NOT EXISTS (SELECT 1 FROM {to} WHERE {join} AND {rule})"
            );
            body += &refuse(
                &broken,
                &format!("{table} needs a {to} whose {words}"),
                dialect,
            );
        }
    }
    if body.is_empty() {
        return body;
    }
    // After the insert, so that it sees a row that the same statement inserted.
    trigger(&format!("{table}_guard"), table, &body, dialect)
}

/// Gives each new owner its endpoint and its bridge.
pub(super) fn register(kind: &str, endpoint: &Endpoint, dialect: Dialect) -> String {
    let id = &endpoint.owner_fields[0];
    let body = ["provenance_endpoint".into(), format!("bridge_{kind}")]
        .map(|table: String| {
            format!("  INSERT INTO {table} (id, kind) VALUES (NEW.{id}, '{kind}');\n")
        })
        .concat();
    trigger(&format!("register_{kind}"), &endpoint.owner, &body, dialect)
}

/// Refuses an endpoint that has no owner.
pub(super) fn owned_endpoint(contract: &Contract, dialect: Dialect) -> String {
    let mut body = String::new();
    let owners = contract.endpoints.kinds.iter().map(|(kind, endpoint)| {
        let (owner, id) = (&endpoint.owner, &endpoint.owner_fields[0]);
        (
            kind,
            format!("EXISTS (SELECT 1 FROM {owner} WHERE {id} = NEW.id)"),
        )
    });
    let message = "an endpoint needs an owner of its kind";
    match dialect {
        Dialect::Sqlite => {
            let cases = owners.map(|(kind, exists)| format!("\n    WHEN '{kind}' THEN {exists}"));
            let cases: String = cases.collect();
            body += &refuse(
                &format!("NOT CASE NEW.kind{cases}\n    ELSE FALSE END"),
                message,
                dialect,
            );
        }
        Dialect::Postgres => {
            body += "  CASE NEW.kind\n";
            for (kind, exists) in owners {
                body += &format!("    WHEN '{kind}' THEN IF {exists} THEN RETURN NULL; END IF;\n");
            }
            body += "  END CASE;\n";
            body += &refuse("TRUE", message, dialect);
        }
    }
    format!(
        "\n{}",
        trigger("endpoint_has_owner", "provenance_endpoint", &body, dialect)
    )
}

fn refuse(condition: &str, message: &str, dialect: Dialect) -> String {
    match dialect {
        Dialect::Sqlite => format!("  SELECT RAISE(ABORT, '{message}') WHERE {condition};\n"),
        Dialect::Postgres => format!(
            "  IF {condition} THEN\n    RAISE check_violation USING MESSAGE = '{message}';\n  END IF;\n"
        ),
    }
}

fn trigger(name: &str, table: &str, body: &str, dialect: Dialect) -> String {
    match dialect {
        Dialect::Sqlite => {
            format!("CREATE TRIGGER {name} AFTER INSERT ON {table} BEGIN\n{body}END;\n")
        }
        Dialect::Postgres => format!(
            "CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER \
             SET search_path FROM CURRENT AS $$\nBEGIN\n{body}  RETURN NULL;\nEND $$;\n\
             REVOKE ALL ON FUNCTION {name} FROM PUBLIC;\n\
             CREATE TRIGGER {name} AFTER INSERT ON {table} FOR EACH ROW EXECUTE FUNCTION {name}();\n"
        ),
    }
}
