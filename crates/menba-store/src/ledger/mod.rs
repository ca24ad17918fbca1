//! The ledger: the contract's rows, in SQLite or PostgreSQL.

mod connection;
mod identity;
mod select;
mod sql;
mod sqlite;
mod tx;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use menba_model::rows::Row;
use menba_model::{Error, Id, IoContext, Result};

pub use connection::CONFLICT;
use connection::Connection;
pub use select::Select;
use sqlite::Sqlite;
pub use tx::Tx;

/// An open ledger, which threads may share.
pub struct Ledger {
    place: Place,
    id: Id,
    idle: Mutex<Vec<Box<dyn Connection>>>,
}

enum Place {
    File(PathBuf),
}

impl Place {
    fn connect(&self) -> Result<Box<dyn Connection>> {
        match self {
            Self::File(path) => Ok(Box::new(Sqlite::open(path)?)),
        }
    }

    fn no_ledger(&self) -> Error {
        match self {
            Self::File(path) => sqlite::damaged(path, "it has no identity"),
        }
    }
}

impl Ledger {
    /// Opens a SQLite ledger. One that is not there is a `not_found` error.
    pub fn open(path: &Path) -> Result<Self> {
        if !path.try_exists().cannot("read", path)? {
            let message = format!("there is no ledger at `{}`", path.display());
            return Err(Error::not_found(message).with_hint("`menba run` makes one"));
        }
        Self::at(Place::File(std::path::absolute(path).cannot("read", path)?))
    }

    /// Opens a SQLite ledger, after making it and its folder if need be.
    pub fn open_or_create(path: &Path) -> Result<Self> {
        if !path.try_exists().cannot("read", path)? {
            Sqlite::create(path, identity::found)?;
        }
        Self::open(path)
    }

    /// Opens the PostgreSQL ledger at a `postgresql://` URL.
    pub fn connect(_url: &str) -> Result<Self> {
        Err(
            Error::input("unsupported", "this build of menba cannot use PostgreSQL")
                .with_hint("build it with `--features team`"),
        )
    }

    fn at(place: Place) -> Result<Self> {
        let mut connection = place.connect()?;
        let id = identity::read(&mut *connection)?.ok_or_else(|| place.no_ledger())?;
        Ok(Self {
            place,
            id,
            idle: Mutex::new(vec![connection]),
        })
    }

    /// The id that the ledger was given when it was made. Copies keep it.
    pub fn id(&self) -> Id {
        self.id
    }

    pub fn select<R: Row>(&self, select: Select<R>) -> Result<Vec<R>> {
        self.with_connection(|connection| connection.select(&select))
    }

    pub fn first<R: Row>(&self, select: Select<R>) -> Result<Option<R>> {
        Ok(self.select(select.limit(1))?.pop())
    }

    pub fn count<R: Row>(&self, select: Select<R>) -> Result<u64> {
        self.with_connection(|connection| connection.count(&select.query))
    }

    /// Does `work` as the only writer, across all processes, and commits all of it or none.
    ///
    /// What `work` reads through the [`Tx`] cannot change before the commit. It must not call
    /// `write` again, which would wait for itself.
    pub fn write<T>(&self, work: impl FnOnce(&mut Tx<'_>) -> Result<T>) -> Result<T> {
        self.with_connection(|connection| Tx::run(connection, work))
    }

    /// A connection that has failed is not used again.
    fn with_connection<T>(&self, work: impl FnOnce(&mut dyn Connection) -> Result<T>) -> Result<T> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = idle().pop();
        let mut connection = spare.map_or_else(|| self.place.connect(), Ok)?;
        let answer = work(&mut *connection)?;
        idle().push(connection);
        Ok(answer)
    }
}
