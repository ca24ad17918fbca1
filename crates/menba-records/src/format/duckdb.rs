//! One table of a DuckDB database, which the `duckdb` program turns into Parquet.
//!
//! Its library would take longer to build than all the rest of menba.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use menba_model::{Code, Error, IoContext, Result};

use crate::fault::{bad_profile, bad_record, list};
use crate::io::codec::unpack;
use crate::{ByteSource, Row};

fn literal(path: &Path) -> String {
    format!("'{}'", path.to_string_lossy().replace('\'', "''"))
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// The database is attached to an empty one, so that no macro of its own replaces a function.
fn execute(database: &Path, access: &str, sql: &str) -> Result<Vec<u8>> {
    let database = literal(database);
    let script = format!(
        "SET autoinstall_known_extensions = false; \
         ATTACH {database} AS source (TYPE duckdb, {access}); {sql}"
    );
    let output = Command::new("duckdb")
        .args([
            "-init",
            "/dev/null",
            "-batch",
            "-bail",
            "-json",
            "-c",
            &script,
        ])
        .stdin(Stdio::null())
        .output();
    match output {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Err(Error::refused(
            Code::MissingTool,
            "a DuckDB table needs the program `duckdb`",
        )
        .with_hint("put it on PATH, as `pip install duckdb-cli` does")),
        Ok(output) if !output.status.success() => {
            let said = String::from_utf8_lossy(&output.stderr);
            let cause = said.lines().find(|line| line.contains("Error"));
            Err(bad_record(
                format!("DuckDB says: {:.300}", cause.unwrap_or(&said)),
                "close the database, or use a `duckdb` as new as the one that wrote it",
            ))
        }
        output => Ok(output.cannot("run", "duckdb")?.stdout),
    }
}

#[derive(serde::Deserialize)]
struct Table {
    schema_name: String,
    table_name: String,
}

impl Table {
    /// As it is written after `#`.
    fn name(&self) -> String {
        match self.schema_name.as_str() {
            "main" => self.table_name.clone(),
            schema => format!("{schema}.{}", self.table_name),
        }
    }
}

fn tables_of(database: &Path) -> Result<Vec<Table>> {
    let sql = "SELECT schema_name, table_name FROM duckdb_tables() \
               WHERE database_name = 'source' ORDER BY ALL";
    let listed = execute(database, "READ_ONLY", sql)?;
    Ok(serde_json::from_slice(&listed).unwrap_or_default())
}

/// The table's name in SQL.
fn find(database: &Path, wanted: Option<&str>) -> Result<String> {
    let tables = tables_of(database)?;
    let is_it = |table: &&Table| wanted.map_or(tables.len() == 1, |it| table.name() == it);
    let Some(table) = tables.iter().find(is_it) else {
        let names = Vec::from_iter(tables.iter().map(Table::name));
        return Err(bad_profile(
            format!("there is no table {:?}", wanted.unwrap_or_default()),
            format!("name one of {} after `#`; views are not read", list(&names)),
        ));
    };
    let (schema, name) = (quoted(&table.schema_name), quoted(&table.table_name));
    Ok(format!("source.{schema}.{name}"))
}

fn with_path<T>(bytes: &dyn ByteSource, read: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
    match bytes.local_path() {
        Ok(path) => read(&path),
        Err(_) => read(unpack(bytes, None)?.path()),
    }
}

pub(crate) fn tables(bytes: &dyn ByteSource) -> Result<Vec<String>> {
    Ok(with_path(bytes, tables_of)?
        .iter()
        .map(Table::name)
        .collect())
}

/// Writes the table's rows to `to` as Parquet, in the order in which they were inserted.
pub(crate) fn export(bytes: &dyn ByteSource, table: Option<&str>, to: &Path) -> Result<()> {
    with_path(bytes, |database| {
        let (table, to) = (find(database, table)?, literal(to));
        let sql = format!("COPY (FROM {table} ORDER BY rowid) TO {to} (FORMAT parquet)");
        execute(database, "READ_ONLY", &sql).map(drop)
    })
}

/// `dropped` counts the table's rows from 1.
pub(crate) fn write_without(
    bytes: &dyn ByteSource,
    table: Option<&str>,
    dropped: impl Iterator<Item = Row>,
    to: &Path,
) -> Result<()> {
    let folder = tempfile::tempdir().cannot("create", "a temporary folder")?;
    let [copy, rows, clean] = ["copy", "rows", "clean"].map(|name| folder.path().join(name));
    let prepare = || {
        io::copy(&mut bytes.reader()?, &mut std::fs::File::create(&copy)?)?;
        let mut list = io::BufWriter::new(std::fs::File::create(&rows)?);
        for row in dropped {
            writeln!(list, "{row}")?;
        }
        list.flush()
    };
    prepare().cannot("write", folder.path())?;
    let (table, rows, target) = (find(&copy, table)?, literal(&rows), literal(&clean));
    // A new database has no blocks for the deleted rows to linger in.
    let sql = format!(
        "DELETE FROM {table} WHERE rowid IN (SELECT rowid FROM {table} \
           QUALIFY row_number() OVER (ORDER BY rowid) IN \
           (FROM read_csv({rows}, header = false, columns = {{ n: 'BIGINT' }}))); \
         ATTACH {target} AS clean (TYPE duckdb); COPY FROM DATABASE source TO clean"
    );
    execute(&copy, "READ_WRITE", &sql)?;
    std::fs::copy(&clean, to).map(drop).cannot("write", to)
}
