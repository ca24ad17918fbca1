//! The team ledger: PostgreSQL 15 or later.

use menba_model::rows::{TABLES, Table, Value};
use menba_model::{Code, Error, Result};

use super::address::Address;
use super::connection::{Connection, broken_rule, conflict};
use super::libpq::{Cell, Client, Complaint, INT8, TEXT, TEXT_ARRAY};
use super::sql::{Dialect, OnConflict, Statement, as_text};
use super::version::{CURRENT, Version};

const ROLES: &str = include_str!("../../schema/postgres-roles.sql");

/// The first half of each advisory lock's key: "menb" in ASCII.
const LOCKS: i32 = 0x6d65_6e62;
const WRITER: i32 = 1;
const BLOBS: i32 = 2;
const LOCK_NOT_AVAILABLE: &str = "55P03";

pub(super) struct Postgres {
    client: Client,
    name: String,
}

impl Postgres {
    pub fn connect(address: &Address) -> Result<Self> {
        let name = address.name.clone();
        let connected = address.libpq.connect(address.parameters.iter());
        let client = connected.map_err(|cause| translate(&with_state(cause), &name))?;
        Ok(Self { client, name })
    }

    /// Makes the five roles and grants their rights. Gives `false` if this user may not.
    pub fn grant_roles(&mut self) -> Result<bool> {
        self.begin_write()?;
        let granted = self.try_grants()?;
        self.execute("COMMIT").map(|()| granted)
    }

    /// A refusal leaves the transaction going.
    fn try_grants(&mut self) -> Result<bool> {
        match self.execute(&format!("SAVEPOINT grants; {ROLES}")) {
            Err(error) if error.code() == Code::Forbidden => {
                self.execute("ROLLBACK TO grants").map(|()| false)
            }
            other => other.map(|()| true),
        }
    }

    /// Waits for a collection to end, and keeps others from starting while this connection lasts.
    pub fn share_blobs(&mut self) -> Result<()> {
        self.execute(&format!("SELECT pg_advisory_lock_shared({LOCKS}, {BLOBS})"))
    }

    /// Takes the blobs for this connection alone, if no other shares them.
    pub fn try_take_blobs(&mut self) -> Result<bool> {
        // A command that has just ended keeps its lock until the server notices.
        let script = format!("SET lock_timeout = '1s'; SELECT pg_advisory_lock({LOCKS}, {BLOBS})");
        match self.client.execute(&script) {
            Err(cause) if cause.state == LOCK_NOT_AVAILABLE => Ok(false),
            other => other
                .map(|()| true)
                .map_err(|cause| translate(&cause, &self.name)),
        }
    }

    /// Digests cover texts as UTF-8, and another encoding would refuse some or count them otherwise.
    pub fn require_utf8(&mut self) -> Result<()> {
        if self.ask("current_setting('server_encoding') = 'UTF8'")? {
            return Ok(());
        }
        let message = format!("the database {} is not encoded in UTF-8", self.name);
        Err(Error::input(Code::Unsupported, message)
            .with_hint("make one with `createdb --encoding UTF8 --template template0`"))
    }

    fn ask(&mut self, condition: &str) -> Result<bool> {
        let statement = Statement::plain(&format!("SELECT ({condition})::int::int8"));
        Ok((self as &mut dyn Connection).number(&statement)? == 1)
    }
}

impl Connection for Postgres {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    fn is_alive(&mut self) -> bool {
        self.client.execute("").is_ok()
    }

    fn begin_write(&mut self) -> Result<()> {
        // Each statement must see what the lock's last holder committed.
        self.execute(&format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock({LOCKS}, {WRITER})"
        ))
    }

    fn begin_read(&mut self) -> Result<()> {
        self.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
    }

    fn defer_references(&mut self) -> Result<()> {
        self.execute("SET CONSTRAINTS ALL DEFERRED")
    }

    fn execute(&mut self, script: &str) -> Result<()> {
        self.client
            .execute(script)
            .map_err(|cause| translate(&cause, &self.name))
    }

    fn query(
        &mut self,
        statement: &Statement,
        visit: &mut dyn FnMut(Vec<Value>) -> Result<()>,
    ) -> Result<()> {
        let mut visited = Ok(());
        let mut each = |row: Vec<Cell>| {
            if visited.is_ok() {
                visited = row
                    .into_iter()
                    .map(value)
                    .collect::<Result<_>>()
                    .and_then(&mut *visit);
            }
        };
        let parameters = (TEXT, statement.parameters.as_slice());
        let queried = self.client.query(&statement.text, parameters, &mut each);
        visited.and(queried.map_err(|cause| translate(&cause, &self.name)))
    }

    fn insert(
        &mut self,
        table: &Table,
        rows: &[Vec<Value>],
        on_conflict: OnConflict,
    ) -> Result<()> {
        let column = |at: usize| array(rows.iter().map(|row| as_text(&row[at])));
        let columns = Vec::from_iter((0..table.columns.len()).map(column));
        let statement = Dialect::Postgres.insert(table, on_conflict);
        let inserted = self
            .client
            .query(&statement, (TEXT_ARRAY, &columns), &mut drop);
        inserted.map_err(|cause| translate(&cause, &self.name).at(table.name))
    }

    fn has_schema(&mut self) -> Result<bool> {
        // `to_regclass` may answer from a cache that is older than the writers' lock.
        self.ask(
            "EXISTS (SELECT FROM pg_catalog.pg_tables
             WHERE tablename = 'ledger_identity' AND schemaname = ANY (current_schemas(false)))",
        )
    }

    fn create_schema(&mut self) -> Result<()> {
        if !self.ask("current_setting('server_version_num')::int >= 150000")? {
            let message = format!("the server of {} is older than PostgreSQL 15", self.name);
            return Err(Error::input(Code::Unsupported, message).with_hint("upgrade the server"));
        }
        // Triggers keep this path, so that a temporary table cannot stand in for a real one.
        self.execute(
            "SELECT set_config('search_path', quote_ident(current_schema()) || ', pg_temp', true)",
        )?;
        self.execute(CURRENT.postgres)
    }

    fn change_schema(&mut self, script: &str) -> Result<()> {
        // Whoever upgrades, new tables get the owner and the schema of the old ones.
        let as_owner = self.execute(
            "SELECT set_config('search_path', relnamespace::regnamespace || ', pg_temp', true),
                    set_config('role', pg_get_userbyid(relowner), true)
             FROM pg_class WHERE oid = 'ledger_identity'::regclass",
        );
        as_owner.map_err(|error| match error.code() {
            Code::Forbidden => error.with_hint("ask the ledger's owner to run `menba migrate`"),
            _ => error,
        })?;
        self.execute(script)?;
        // In the same transaction, so that no role ever meets a table that it may not use.
        self.try_grants().map(drop)
    }

    fn erase(&mut self, table: &Table) -> Result<()> {
        let name = table.name;
        self.execute(&format!(
            "ALTER TABLE {name} DISABLE TRIGGER append_only; DELETE FROM {name};
             ALTER TABLE {name} ENABLE TRIGGER append_only"
        ))
    }

    fn allow_updates(&mut self, table: &Table, allow: bool) -> Result<()> {
        let (name, switch) = (table.name, if allow { "DISABLE" } else { "ENABLE" });
        self.execute(&format!("ALTER TABLE {name} {switch} TRIGGER append_only"))
    }

    fn scrub(&mut self) -> Result<Vec<String>> {
        // For anyone else, VACUUM only warns.
        let owner = "(SELECT relowner FROM pg_class WHERE oid = 'ledger_identity'::regclass)";
        if !self.ask(&format!("pg_has_role({owner}, 'USAGE')"))? {
            let message = format!(
                "only the owner of the ledger {} can erase from it",
                self.name
            );
            return Err(
                Error::refused(Code::Forbidden, message).with_hint("ask them to run `menba erase`")
            );
        }
        // The planner's statistics hold samples of each column.
        for table in TABLES {
            self.execute(&format!("VACUUM (FULL, ANALYZE) {}", table.name))?;
        }
        let mut left = vec!["PostgreSQL's archived logs, replicas and backups".to_owned()];
        if !self.ask("current_setting('is_superuser')::boolean")? {
            left.push(
                "PostgreSQL's write-ahead log and old statistics, until a superuser runs `menba erase`".into(),
            );
            return Ok(left);
        }
        for statement in [
            "VACUUM FULL pg_catalog.pg_statistic",
            "SELECT pg_switch_wal()",
            "CHECKPOINT",
        ] {
            self.execute(statement)?;
        }
        // A checkpoint renames old segments for reuse, and a switch fills one with zeros.
        let segments = Statement::plain("SELECT count(*) FROM pg_ls_waldir()");
        for _ in 0..(self as &mut dyn Connection).number(&segments)? {
            self.execute("SELECT pg_logical_emit_message(true, 'menba', '')")?;
            self.execute("SELECT pg_switch_wal()")?;
        }
        self.execute("CHECKPOINT").map(|()| left)
    }

    fn self_check(&mut self, version: &Version) -> Result<Vec<String>> {
        let mut enabled = Vec::new();
        let text = "SELECT tgname || ' ' || relname FROM pg_trigger JOIN pg_class ON tgrelid = pg_class.oid
                    WHERE tgenabled <> 'D' AND pg_table_is_visible(tgrelid)";
        self.query(&Statement::plain(text), &mut |row| {
            enabled.extend(row.iter().filter_map(as_text));
            Ok(())
        })?;
        Ok(super::sql::missing_triggers(version.postgres, &enabled))
    }
}

fn value((kind, text): Cell) -> Result<Value> {
    match text {
        None => Ok(Value::Null),
        Some(text) if kind == INT8 => {
            (text.parse().map(|it: i64| Value::Count(it.cast_unsigned())))
                .map_err(|_| Error::integrity("the ledger gave a number that is none"))
        }
        Some(text) => Ok(Value::Text(text)),
    }
}

/// The literal of an array of texts.
fn array(items: impl Iterator<Item = Option<String>>) -> String {
    let quoted = |it: String| format!("\"{}\"", it.replace('\\', "\\\\").replace('"', "\\\""));
    let items = items.map(|item| item.map_or("NULL".into(), quoted));
    format!("{{{}}}", Vec::from_iter(items).join(","))
}

/// `libpq` gives a refused connection no state, only the server's words.
fn with_state(complaint: Complaint) -> Complaint {
    let says = |words: &str| complaint.message.contains(words);
    let state = if [
        "authentication failed",
        "no password",
        "pg_hba.conf",
        "role \"",
    ]
    .into_iter()
    .any(says)
    {
        "28000"
    } else if says("database \"") && says("does not exist") {
        "3D000"
    } else {
        ""
    };
    Complaint {
        state: state.into(),
        ..complaint
    }
}

fn translate(cause: &Complaint, name: &str) -> Error {
    let said = &cause.message;
    let message = format!("cannot use the ledger {name}: {said}");
    match cause.state.as_str() {
        "23505" => conflict(said),
        code if code.starts_with("23") => broken_rule(said),
        "42501" => Error::refused(Code::Forbidden, message).with_hint(
            "ask the ledger's owner to grant you the menba role that this command needs",
        ),
        code if code.starts_with("28") => Error::input(Code::BadCredentials, message)
            .with_hint("check the user, the password and `sslmode` in the ledger's URL"),
        "3D000" => Error::input(Code::BadLedgerUrl, message)
            .with_hint("make the database with `createdb`, then run `menba migrate`"),
        "XX001" | "XX002" => {
            Error::integrity(message).with_hint("restore the ledger from a backup")
        }
        _ => Error::io(message).with_hint(
            "check the server and the ledger's URL, and repeat the command: no change is half made",
        ),
    }
}
