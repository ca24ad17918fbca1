//! The text of statements, for both databases. Values are always parameters.

use menba_model::rows::{Inventory, Storage, Table, Value};

use super::select::Query;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    Sqlite,
    #[cfg_attr(not(feature = "postgres"), allow(dead_code))]
    Postgres,
}

/// A statement whose parameters are all text.
pub(super) struct Statement {
    pub text: String,
    pub parameters: Vec<String>,
}

impl Statement {
    pub fn plain(text: &str) -> Self {
        Self {
            text: text.into(),
            parameters: Vec::new(),
        }
    }
}

/// What to do with a row whose primary key is taken.
#[derive(Clone, Copy)]
pub(super) enum OnConflict {
    Fail,
    Keep,
    Replace,
}

impl Dialect {
    pub fn select(self, query: &Query) -> Statement {
        let table = query.table;
        let columns = table
            .columns
            .iter()
            .map(|(name, storage)| match (self, storage) {
                (Self::Postgres, Storage::Id) => format!("t.{name}::text"),
                (Self::Postgres, Storage::Flag) => format!("t.{name}::int::bigint"),
                _ => format!("t.{name}"),
            });
        let mut statement = self.filtered(&format!("SELECT {}", list(columns)), query);
        let asked = query.order.iter().map(|(name, descends)| match descends {
            true => format!("t.{name} DESC NULLS LAST"),
            false => format!("t.{name} NULLS FIRST"),
        });
        let key = table.key.iter().map(|name| format!("t.{name}"));
        statement.text += &format!(" ORDER BY {}", list(asked.chain(key)));
        if let Some(limit) = query.limit {
            statement.text += &format!(" LIMIT {}", limit.min(i64::MAX as u64));
        }
        statement
    }

    pub fn count(self, query: &Query) -> Statement {
        self.filtered("SELECT count(*)", query)
    }

    pub fn delete(self, query: &Query) -> Statement {
        self.filtered("DELETE", query)
    }

    /// Counts the selected rows whose `inventory` has more or fewer members than they declare.
    pub fn incomplete(self, query: &Query, inventory: &Inventory) -> Statement {
        let pairs = inventory.from.iter().zip(inventory.to);
        let join: Vec<_> = pairs
            .map(|(from, to)| format!("m.{from} = t.{to}"))
            .collect();
        let mut statement = self.count(query);
        statement.text += &format!(
            " AND t.{} <> (SELECT count(*) FROM {} AS m WHERE {})",
            inventory.count,
            inventory.members,
            join.join(" AND ")
        );
        statement
    }

    fn filtered(self, head: &str, query: &Query) -> Statement {
        let mut text = format!("{head} FROM {} AS t WHERE TRUE", query.table.name);
        let mut parameters = Vec::new();
        for (name, values) in &query.filters {
            let storage = query.table.columns[position(query.table, name)].1;
            let texts: Vec<_> = values.iter().filter_map(as_text).collect();
            let or_null = match texts.len() < values.len() {
                true => format!(" OR t.{name} IS NULL"),
                false => String::new(),
            };
            let slot = format!("${}", parameters.len() + 1);
            let test = match (self, texts.as_slice()) {
                (Self::Sqlite, [_]) => format!("= {}", self.cast(&slot, storage)),
                (Self::Postgres, [_]) => {
                    format!("= {}", self.cast(&format!("{slot}::text"), storage))
                }
                (Self::Sqlite, _) => {
                    format!(
                        "IN (SELECT {} FROM json_each({slot}))",
                        self.cast("value", storage)
                    )
                }
                (Self::Postgres, _) => format!(
                    "IN (SELECT {} FROM json_array_elements_text({slot}::text::json))",
                    self.cast("value", storage)
                ),
            };
            text += &format!(" AND (t.{name} {test}{or_null})");
            parameters.push(match <[String; 1]>::try_from(texts) {
                Ok([only]) => only,
                Err(texts) => serde_json::Value::from(texts).to_string(),
            });
        }
        Statement { text, parameters }
    }

    /// SQLite's statement takes one row. PostgreSQL's takes an array of text for each column.
    pub fn insert(self, table: &Table, on_conflict: OnConflict) -> String {
        let names = || table.columns.iter().map(|(name, _)| (*name).to_owned());
        let slots = 1..=table.columns.len();
        let values = match self {
            Self::Sqlite => format!("VALUES ({})", list(slots.map(|slot| format!("?{slot}")))),
            Self::Postgres => format!(
                "SELECT {} FROM unnest({}) AS v({})",
                list(
                    table
                        .columns
                        .iter()
                        .map(|(name, storage)| self.cast(&format!("v.{name}"), *storage))
                ),
                list(slots.map(|slot| format!("${slot}::text[]"))),
                list(names()),
            ),
        };
        let key = table.key.join(", ");
        let conflict = match on_conflict {
            OnConflict::Fail => String::new(),
            OnConflict::Keep => format!(" ON CONFLICT ({key}) DO NOTHING"),
            OnConflict::Replace => format!(
                " ON CONFLICT ({key}) DO UPDATE SET {}",
                list(names().map(|name| format!("{name} = excluded.{name}")))
            ),
        };
        format!(
            "INSERT INTO {} ({}) {values}{conflict}",
            table.name,
            list(names())
        )
    }

    fn cast(self, text: &str, storage: Storage) -> String {
        match (self, storage) {
            (Self::Sqlite, Storage::Count | Storage::Flag) => format!("CAST({text} AS INTEGER)"),
            (Self::Postgres, Storage::Count) => format!("{text}::bigint"),
            (Self::Postgres, Storage::Flag) => format!("{text}::boolean"),
            (Self::Postgres, Storage::Id) => format!("{text}::uuid"),
            _ => text.into(),
        }
    }
}

pub(super) fn position(table: &Table, column: &str) -> usize {
    let found = table.columns.iter().position(|(name, _)| *name == column);
    found.expect("column names are generated with their table")
}

pub(super) fn as_text(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::Count(count) => Some(count.to_string()),
        Value::Text(text) => Some(text.clone()),
    }
}

/// Complains of each trigger of `schema` that is not in `present`, as "TRIGGER TABLE".
pub(super) fn missing_triggers(schema: &str, present: &[String]) -> Vec<String> {
    let missing = schema.lines().filter_map(|line| {
        let (name, rest) = line.strip_prefix("CREATE TRIGGER ")?.split_once(' ')?;
        let (table, _) = rest.split_once(" ON ")?.1.split_once(' ')?;
        let gone = !present.contains(&format!("{name} {table}"));
        gone.then(|| format!("the trigger `{name}` of `{table}` is missing or switched off"))
    });
    missing.collect()
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
