//! One table of a SQLite database. A record's logical bytes are its row as a JSON object.

mod connect;

use std::cell::OnceCell;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use menba_model::{Error, IoContext, Result};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, Rows, params_from_iter};

use self::connect::{connect, quoted, settle_collations};
use super::cursor::Cursor;
use super::json;
use super::scalar::{Tie, write_float, write_integer};
use crate::fault::{MAX_RECORD_BYTES, bad_profile, bad_record, list, positions, too_large};
use crate::io::codec::{Sink, unpack};
use crate::values::Values;
use crate::{ByteSource, Profile, Shard};

fn failed(cause: rusqlite::Error) -> Error {
    use ErrorCode::{CannotOpen, DiskFull, OutOfMemory, PermissionDenied, SystemIoFailure};
    match cause.sqlite_error_code() {
        Some(CannotOpen | DiskFull | OutOfMemory | PermissionDenied | SystemIoFailure) => {
            Error::io(format!("SQLite failed: {cause}"))
                .with_hint("check the disk and repeat the command")
        }
        _ => bad_record(
            format!("cannot read the SQLite database: {cause}"),
            "copy the database again with `VACUUM INTO`, or correct `format:`",
        ),
    }
}

fn uri(path: &Path) -> String {
    format!(
        "file:{}",
        percent_encode(path.as_os_str().as_bytes(), NON_ALPHANUMERIC)
    )
}

fn texts(
    connection: &Connection,
    sql: &str,
    parameters: impl rusqlite::Params,
) -> Result<Vec<String>> {
    let query = || {
        connection
            .prepare(sql)?
            .query_map(parameters, |row| row.get(0))?
            .collect::<rusqlite::Result<_>>()
    };
    query().map_err(failed)
}

fn tables_of(connection: &Connection) -> Result<Vec<String>> {
    let sql = "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table' \
               AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\' ORDER BY name";
    texts(connection, sql, [])
}

pub(crate) fn tables(profile: &Profile, bytes: &dyn ByteSource) -> Result<Vec<String>> {
    with_connection(profile, bytes, tables_of)
}

fn with_connection<T>(
    profile: &Profile,
    bytes: &dyn ByteSource,
    read: impl FnOnce(&Connection) -> Result<T>,
) -> Result<T> {
    let copy;
    let path = match bytes.local_path() {
        Ok(path) if profile.compression.is_none() => path,
        _ => {
            copy = unpack(bytes, profile.compression)?;
            copy.path().to_owned()
        }
    };
    let immutable = uri(&path) + "?immutable=1";
    read(&connect(&immutable, OpenFlags::SQLITE_OPEN_READ_ONLY).map_err(failed)?)
}

/// Quoted names, ready for SQL.
struct Table {
    name: String,
    /// The columns that put rows in order, and together tell each from all others.
    order: Vec<String>,
}

impl Table {
    fn find(connection: &Connection, profile: &Profile) -> Result<Self> {
        let tables = tables_of(connection)?;
        let cure = match tables.first() {
            Some(first) => format!(
                "name one of {} after the path, as in `#{first}`; views are not read",
                list(&tables)
            ),
            None => {
                "the database has no tables: check that the step committed and closed it".to_owned()
            }
        };
        let name = match (&profile.within, tables.as_slice()) {
            (Some(name), _) if tables.contains(name) => name,
            (Some(name), _) => {
                return Err(bad_profile(format!("there is no table {name:?}"), cure));
            }
            (None, [only]) => only,
            (None, _) => {
                return Err(bad_profile(
                    format!("the database has {} tables", tables.len()),
                    cure,
                ));
            }
        };
        let key = texts(
            connection,
            "SELECT name FROM pragma_table_xinfo(?1) WHERE pk > 0 ORDER BY pk",
            [name],
        )?;
        let mut order: Vec<_> = key.iter().map(|column| quoted(column)).collect();
        if texts(
            connection,
            "SELECT name FROM pragma_table_list(?1) WHERE wr",
            [name],
        )?
        .is_empty()
        {
            // A primary key beside a rowid may be null in many rows.
            let columns = texts(
                connection,
                "SELECT lower(name) FROM pragma_table_xinfo(?1)",
                [name],
            )?;
            let rowid = ["rowid", "_rowid_", "oid"]
                .into_iter()
                .find(|alias| !columns.iter().any(|column| column == alias));
            let hidden = || {
                bad_profile(
                    "the table's columns hide its rowid",
                    "rename the column `oid`",
                )
            };
            order.push(rowid.ok_or_else(hidden)?.to_owned());
        }
        Ok(Self {
            name: quoted(name),
            order,
        })
    }

    fn select(&self, columns: &str) -> String {
        format!(
            "SELECT {columns} FROM {} ORDER BY {}",
            self.name,
            self.order.join(", ")
        )
    }
}

pub(crate) fn with_cursor<T>(
    profile: &Profile,
    shard: &Shard,
    read: impl FnOnce(&mut dyn Cursor) -> T,
) -> Result<T> {
    with_connection(profile, &*shard.bytes, |connection| {
        let mut statement = connection
            .prepare(&Table::find(connection, profile)?.select("*"))
            .map_err(failed)?;
        let columns = statement.column_names().map(str::to_owned).collect();
        let mut cursor = TableCursor {
            rows: statement.raw_query(),
            columns,
            selected: Vec::new(),
            position: 0,
            texts: Values::default(),
            kinds: Vec::new(),
            object: OnceCell::new(),
        };
        Ok(read(&mut cursor))
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Null or an integer.
    Bare,
    Real(f64),
    Text,
    Blob,
}

struct TableCursor<'a> {
    rows: Rows<'a>,
    columns: Vec<String>,
    selected: Vec<usize>,
    position: u64,
    texts: Values,
    kinds: Vec<Kind>,
    object: OnceCell<String>,
}

fn write_value(value: ValueRef<'_>, out: &mut String) -> Result<Kind> {
    Ok(match value {
        ValueRef::Null => Kind::Bare,
        ValueRef::Integer(number) => {
            write_integer(number, out);
            Kind::Bare
        }
        ValueRef::Real(number) if write_float(number, Tie::Even, out) => Kind::Real(number),
        ValueRef::Real(_) => Kind::Text,
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) if bytes.len() > MAX_RECORD_BYTES => {
            return Err(too_large());
        }
        ValueRef::Text(bytes) => {
            let invalid = |_| {
                bad_record(
                    "the text is not valid UTF-8",
                    "store it as UTF-8, or as a BLOB",
                )
            };
            out.push_str(str::from_utf8(bytes).map_err(invalid)?);
            Kind::Text
        }
        ValueRef::Blob(bytes) => {
            out.push_str(&hex::encode(bytes));
            Kind::Blob
        }
    })
}

impl Cursor for TableCursor<'_> {
    fn columns(&self) -> Option<&[String]> {
        Some(&self.columns)
    }

    fn select(&mut self, fields: &[String]) -> Result<()> {
        self.selected = positions(fields, &self.columns)?;
        Ok(())
    }

    fn advance(&mut self, values: &mut Values) -> Result<bool> {
        let Some(row) = self.rows.next().map_err(failed)? else {
            return Ok(false);
        };
        self.position += 1;
        self.object.take();
        self.texts.reset(self.columns.len());
        self.kinds.clear();
        for (column, name) in self.columns.iter().enumerate() {
            let (value, mut kind) = (row.get_ref(column).map_err(failed)?, Kind::Bare);
            if value != ValueRef::Null {
                let written = self.texts.write(column, |out| {
                    write_value(value, out).map(|written| kind = written)
                });
                written.map_err(|error| {
                    error.at(format_args!("row {}, column {name:?}", self.position))
                })?;
            }
            self.kinds.push(kind);
        }
        values.reset(self.selected.len());
        for (slot, &column) in self.selected.iter().enumerate() {
            if let Some(text) = self.texts.get(column) {
                values.set(slot, text);
            }
        }
        Ok(true)
    }

    fn skip(&mut self, count: u32) -> Result<()> {
        self.position += u64::from(count);
        (0..count).try_for_each(|_| self.rows.next().map(drop).map_err(failed))
    }

    fn bytes(&self) -> Result<&[u8]> {
        let object = self.object.get_or_init(|| {
            let mut object = String::new();
            for ((name, text), kind) in self.columns.iter().zip(self.texts.iter()).zip(&self.kinds)
            {
                object.push(if object.is_empty() { '{' } else { ',' });
                json::write_string(name, &mut object);
                object.push(':');
                match (text, kind) {
                    (_, Kind::Real(number)) => _ = write_float(*number, Tie::Up, &mut object),
                    (Some(text), Kind::Text | Kind::Blob) => json::write_string(text, &mut object),
                    _ => object.push_str(text.unwrap_or("null")),
                }
            }
            object + "}"
        });
        if object.len() > MAX_RECORD_BYTES {
            return Err(too_large().at(format_args!("row {}", self.position)));
        }
        Ok(object.as_bytes())
    }

    fn each_field(&self, visit: &mut dyn FnMut(&str, Option<&str>)) -> Result<()> {
        self.columns
            .iter()
            .zip(self.texts.iter())
            .for_each(|(name, text)| visit(name, text));
        Ok(())
    }

    fn each_value(&self, visit: &mut dyn FnMut(&str, &str)) -> Result<()> {
        for ((name, text), kind) in self.columns.iter().zip(self.texts.iter()).zip(&self.kinds) {
            let Some(text) = text else { continue };
            visit(name, text);
            if *kind == Kind::Blob {
                visit(
                    name,
                    &String::from_utf8_lossy(&hex::decode(text).unwrap_or_default()),
                );
            }
        }
        Ok(())
    }
}

/// `dropped` takes a position from 0. Triggers and foreign keys do not fire.
pub(crate) fn write_without(
    profile: &Profile,
    shard: &Shard,
    dropped: &dyn Fn(u32) -> bool,
    mut sink: Sink,
) -> Result<()> {
    let copy = unpack(&*shard.bytes, profile.compression)?;
    let clean = tempfile::NamedTempFile::new().cannot("create", "a temporary file")?;
    let access = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE;
    let connection = connect(&uri(copy.path()), access).map_err(failed)?;
    connection
        .execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN")
        .map_err(failed)?;
    let table = Table::find(&connection, profile)?;
    settle_collations(&connection).map_err(failed)?;
    delete(&connection, &table, dropped).map_err(failed)?;
    rebuild_indexes_of(&connection, &table)?;
    // The query planner's samples are copies of index entries.
    for samples in texts(
        &connection,
        "SELECT name FROM sqlite_schema WHERE name GLOB 'sqlite_stat[234]'",
        [],
    )? {
        connection
            .execute(&format!("DELETE FROM {samples}"), [])
            .map_err(failed)?;
    }
    // A new file has no free pages for the deleted rows to linger in.
    connection.execute_batch("COMMIT").map_err(failed)?;
    connection
        .execute("VACUUM INTO ?1", [uri(clean.path())])
        .map_err(failed)?;
    sink.put_all(File::open(clean.path()).cannot("read", clean.path())?)?;
    sink.finish()
}

/// Visits the text that each FTS5 index was made from, as far as its words tell.
pub(crate) fn each_indexed_text(
    bytes: &dyn ByteSource,
    visit: &mut dyn FnMut(&str, &str),
) -> Result<()> {
    let copy = unpack(bytes, None)?;
    let connection =
        connect(&uri(copy.path()), OpenFlags::SQLITE_OPEN_READ_WRITE).map_err(failed)?;
    let indexes = "SELECT name FROM sqlite_schema WHERE rootpage = 0 AND sql LIKE '%USING%fts5%' AND type = 'table'";
    for (number, name) in texts(&connection, indexes, [])?.iter().enumerate() {
        let mut read = || {
            let index = quoted(name);
            connection.execute_batch(&format!(
                "CREATE VIRTUAL TABLE temp.words{number} USING fts5vocab(main, {index}, instance)"
            ))?;
            let mut documents = connection.prepare(&format!(
                "SELECT group_concat(term, ' ' ORDER BY offset) FROM temp.words{number} GROUP BY doc, col"
            ))?;
            let mut rows = documents.raw_query();
            while let Some(row) = rows.next()? {
                visit(
                    name,
                    &String::from_utf8_lossy(row.get_ref(0)?.as_bytes().unwrap_or_default()),
                );
            }
            Ok(())
        };
        read().map_err(failed)?;
    }
    Ok(())
}

/// A full-text index that reads its text from the table, or from a view, keeps the words of deleted rows.
fn rebuild_indexes_of(connection: &Connection, table: &Table) -> Result<()> {
    let bare = |sql: &str| {
        sql.to_lowercase()
            .replace(|it: char| it.is_whitespace() || "'\"`[]".contains(it), "")
    };
    let named = |kind| {
        texts(
            connection,
            "SELECT name FROM pragma_table_list WHERE type = ?1",
            [kind],
        )
    };
    let mut read = named("view")?;
    read.push(table.name.clone());
    for name in named("virtual")? {
        let sql = bare(
            &texts(
                connection,
                "SELECT sql FROM sqlite_schema WHERE name = ?1",
                [&name],
            )?
            .concat(),
        );
        let mut contents = sql
            .split(['(', ',', ')'])
            .filter_map(|it| it.strip_prefix("content="));
        if sql.contains("usingfts")
            && contents.any(|content| read.iter().any(|it| bare(it) == content))
        {
            let rebuild = format!("INSERT INTO {0} ({0}) VALUES ('rebuild')", quoted(&name));
            let place = |cause| failed(cause).at(format_args!("the full-text index {name:?}"));
            connection.execute(&rebuild, []).map_err(place)?;
        }
    }
    Ok(())
}

fn delete(
    connection: &Connection,
    table: &Table,
    dropped: &dyn Fn(u32) -> bool,
) -> rusqlite::Result<()> {
    let mut statement = connection.prepare(&table.select(&table.order.join(", ")))?;
    let (mut rows, mut position, mut keys) = (statement.raw_query(), 0, Vec::new());
    while let Some(row) = rows.next()? {
        if dropped(position) {
            let key = (0..table.order.len()).map(|column| row.get::<_, Value>(column));
            keys.push(key.collect::<rusqlite::Result<Vec<_>>>()?);
        }
        position += 1;
    }
    let tests: Vec<_> = table
        .order
        .iter()
        .map(|column| format!("{column} IS ?"))
        .collect();
    let mut delete = connection.prepare(&format!(
        "DELETE FROM {} WHERE {}",
        table.name,
        tests.join(" AND ")
    ))?;
    keys.iter()
        .try_for_each(|key| delete.execute(params_from_iter(key)).map(drop))
}
