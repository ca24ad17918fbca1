//! Opens a database that may use functions and collations which this build of SQLite lacks.

use std::collections::HashMap;

use rusqlite::config::DbConfig;
use rusqlite::functions::{Context, FunctionFlags};
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, OpenFlags, Result};

type Unary = fn(f64) -> f64;
type Binary = fn(f64, f64) -> f64;

/// These keep an integer an integer.
const ROUNDING: [(&str, Unary); 4] = [
    ("ceil", f64::ceil),
    ("ceiling", f64::ceil),
    ("floor", f64::floor),
    ("trunc", f64::trunc),
];
const UNARY: [(&str, Unary); 20] = [
    ("acos", f64::acos),
    ("acosh", f64::acosh),
    ("asin", f64::asin),
    ("asinh", f64::asinh),
    ("atan", f64::atan),
    ("atanh", f64::atanh),
    ("cos", f64::cos),
    ("cosh", f64::cosh),
    ("degrees", |x| x * (180.0 / std::f64::consts::PI)),
    ("exp", f64::exp),
    ("ln", |x| positive(x).ln()),
    ("log", |x| positive(x).log10()),
    ("log10", |x| positive(x).log10()),
    ("log2", |x| positive(x).log2()),
    ("radians", f64::to_radians),
    ("sin", f64::sin),
    ("sinh", f64::sinh),
    ("sqrt", f64::sqrt),
    ("tan", f64::tan),
    ("tanh", f64::tanh),
];
const BINARY: [(&str, Binary); 5] = [
    ("atan2", f64::atan2),
    ("log", |base, x| {
        positive(x).ln() / positive(positive(base).ln())
    }),
    ("mod", |x, y| x % y),
    ("pow", f64::powf),
    ("power", f64::powf),
];

pub(super) fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// Triggers and foreign keys do not fire.
pub(super) fn connect(uri: &str, access: OpenFlags) -> Result<Connection> {
    let flags = access | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(uri, flags)?;
    for setting in [
        DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA,
        DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER,
        DbConfig::SQLITE_DBCONFIG_ENABLE_FKEY,
    ] {
        connection.set_db_config(setting, false)?;
    }
    add_math(&connection)?;
    // Reading follows an index's stored order, so any stand-in will do.
    connection.collation_needed(|connection, name| connection.create_collation(name, Ord::cmp))?;
    Ok(connection)
}

/// SQLite's default build has these, and the bundled one does not. NaN becomes null.
fn add_math(connection: &Connection) -> Result<()> {
    let pure = FunctionFlags::SQLITE_DETERMINISTIC | FunctionFlags::SQLITE_INNOCUOUS;
    for (name, function) in ROUNDING {
        connection.create_scalar_function(name, 1, pure, move |call| {
            Ok(match numeric(call, 0) {
                Value::Real(number) => Value::Real(function(number)),
                other => other,
            })
        })?;
    }
    for (name, function) in UNARY {
        connection
            .create_scalar_function(name, 1, pure, move |call| Ok(real(call, 0).map(function)))?;
    }
    for (name, function) in BINARY {
        connection.create_scalar_function(name, 2, pure, move |call| {
            Ok(real(call, 0)
                .zip(real(call, 1))
                .map(|(x, y)| function(x, y)))
        })?;
    }
    connection.create_scalar_function("pi", 0, pure, |_| Ok(std::f64::consts::PI))
}

fn positive(number: f64) -> f64 {
    if number > 0.0 { number } else { f64::NAN }
}

fn numeric(call: &Context<'_>, argument: usize) -> Value {
    match call.get_raw(argument) {
        ValueRef::Integer(number) => Value::Integer(number),
        ValueRef::Real(number) => Value::Real(number),
        ValueRef::Text(text) => {
            let text = str::from_utf8(text).unwrap_or_default().trim();
            let real = || text.parse().ok().filter(|it: &f64| it.is_finite());
            let number = text.parse().ok().map(Value::Integer);
            number
                .or_else(|| real().map(Value::Real))
                .unwrap_or(Value::Null)
        }
        ValueRef::Null | ValueRef::Blob(_) => Value::Null,
    }
}

fn real(call: &Context<'_>, argument: usize) -> Option<f64> {
    match numeric(call, argument) {
        Value::Integer(number) => Some(number as f64),
        Value::Real(number) => Some(number),
        _ => None,
    }
}

/// Before a copy is changed: no index may come out in another order than its own collation gives.
///
/// An index that only speeds queries up is dropped. That of a constraint keeps its stored order.
pub(super) fn settle_collations(connection: &Connection) -> Result<()> {
    let mut columns = connection.prepare(
        "SELECT t.name, i.name, i.origin = 'c', c.name, upper(c.coll), c.seqno = 0
         FROM pragma_table_list t, pragma_index_list(t.name) i, pragma_index_xinfo(i.name) c
         WHERE t.schema = 'main' AND t.type = 'table' AND c.key
           AND upper(c.coll) NOT IN ('BINARY', 'NOCASE', 'RTRIM')",
    )?;
    type Column = (String, String, bool, Option<String>, String, bool);
    let columns: Result<Vec<Column>> = columns.query_map([], |row| row.try_into())?.collect();
    let mut orders: HashMap<String, Vec<HashMap<String, usize>>> = HashMap::new();
    for (table, index, is_optional, column, collation, is_first) in columns? {
        let (table, index) = (quoted(&table), quoted(&index));
        if is_optional {
            connection.execute(&format!("DROP INDEX IF EXISTS {index}"), [])?;
        } else if let Some(column) = column.filter(|_| is_first).as_deref().map(quoted) {
            let mut values = connection.prepare(&format!(
                "SELECT {column} FROM {table} INDEXED BY {index} WHERE typeof({column}) = 'text'
                 ORDER BY {column} COLLATE {}",
                quoted(&collation)
            ))?;
            let values = values.query_map([], |row| row.get(0))?.zip(0..);
            let ranks = values.map(|(value, rank)| Ok((value?, rank)));
            orders
                .entry(collation)
                .or_default()
                .push(ranks.collect::<Result<_>>()?);
        }
    }
    for (collation, orders) in orders {
        connection.create_collation(collation.as_str(), move |a, b| {
            let ranked = |ranks: &HashMap<_, usize>| Some(ranks.get(a)?.cmp(ranks.get(b)?));
            orders.iter().find_map(ranked).unwrap_or_else(|| a.cmp(b))
        })?;
    }
    Ok(())
}
