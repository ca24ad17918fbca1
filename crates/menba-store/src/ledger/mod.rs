//! The ledger: the contract's rows, in SQLite or PostgreSQL.

#[cfg(feature = "postgres")]
mod address;
mod connection;
mod copy;
mod identity;
mod inspect;
#[cfg(feature = "postgres")]
#[allow(unsafe_code)]
mod libpq;
mod pin;
#[cfg(feature = "postgres")]
mod postgres;
mod schema_change;
mod scrub;
mod select;
mod server;
mod sql;
mod sqlite;
mod tx;
mod upgrade;
mod version;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use connection::Connection;
use menba_model::rows::{CacheEntry, Row};
use menba_model::{Code, Error, IoContext, LedgerId, Result};
pub use pin::{Collection, Pin};
pub use select::Select;
pub use server::Migrated;
use sqlite::Sqlite;
pub use tx::Tx;

/// An open ledger, which threads may share.
///
/// Every call blocks, and so does dropping it: keep it off the threads of an async runtime.
pub struct Ledger {
    place: Place,
    id: LedgerId,
    /// Whether the file may still have an earlier format.
    outdated: AtomicBool,
    idle: Mutex<Vec<Box<dyn Connection>>>,
    /// For each live pin, the mark of the last collection before it.
    pinned: Mutex<Vec<Option<CacheEntry>>>,
}

enum Place {
    File(PathBuf),
    #[cfg(feature = "postgres")]
    Server(Box<address::Address>),
}

impl Place {
    fn connect(&self) -> Result<Box<dyn Connection>> {
        match self {
            Self::File(path) => Ok(Box::new(upgrade::reader(path)?)),
            #[cfg(feature = "postgres")]
            Self::Server(address) => Ok(Box::new(postgres::Postgres::connect(address)?)),
        }
    }

    fn no_ledger(&self) -> Error {
        match self {
            Self::File(path) => sqlite::damaged(path, "it has no identity"),
            #[cfg(feature = "postgres")]
            Self::Server(address) => Error::input(
                Code::NoLedger,
                format!("there is no ledger in {}", address.name),
            )
            .with_hint("`menba migrate` makes one"),
        }
    }
}

impl Ledger {
    /// Opens a SQLite ledger. One that is not there is a `not_found` error.
    ///
    /// One of an earlier format is read as it is, and upgraded by the first write.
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

    fn at(place: Place) -> Result<Self> {
        let mut connection = place.connect()?;
        let found = identity::read(&mut *connection)?.ok_or_else(|| place.no_ledger())?;
        // Only a server's can look old. Its upgrade locks out teammates, so someone must choose it.
        if !found.version.is_current() {
            let (theirs, ours) = (found.version.number, version::CURRENT.number);
            let message = format!(
                "the team ledger has format {theirs}, and this version of menba needs {ours}"
            );
            return Err(Error::input(Code::OlderFormat, message).with_hint(
                "its owner upgrades it with `menba migrate`; teammates then need this version too",
            ));
        }
        Ok(Self {
            place,
            id: found.id,
            outdated: AtomicBool::new(!connection.version().is_current()),
            idle: Mutex::new(vec![connection]),
            pinned: Mutex::default(),
        })
    }

    /// The id that the ledger was given when it was made. Copies keep it.
    pub fn id(&self) -> LedgerId {
        self.id
    }

    /// Upgrades a SQLite ledger now. Gives the format that it had, if this call changed it.
    pub fn upgrade(&self) -> Result<Option<u64>> {
        match &self.place {
            Place::File(path) if self.outdated.load(Ordering::Acquire) => {
                upgrade::file(path).inspect(|_| self.outdated.store(false, Ordering::Release))
            }
            _ => Ok(None),
        }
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
        self.upgrade()?;
        self.with_connection(|connection| {
            Tx::run(connection, |tx| self.check_pins(tx).and_then(|()| work(tx)))
        })
    }

    /// A connection that has failed is not used again.
    fn with_connection<T>(&self, work: impl FnOnce(&mut dyn Connection) -> Result<T>) -> Result<T> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = idle().pop();
        let spare = spare.and_then(|mut spare| spare.is_alive().then_some(spare));
        let mut connection = spare.map_or_else(|| self.place.connect(), Ok)?;
        let answer = work(&mut *connection)?;
        idle().push(connection);
        Ok(answer)
    }
}
