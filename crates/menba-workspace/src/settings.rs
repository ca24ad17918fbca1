//! What the library is told in place of reading its environment.

#![warn(missing_docs)]

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// What the `menba` command takes from its environment. The library reads none itself.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Settings {
    /// A PostgreSQL URL. Without it, the ledger is a file in the project.
    pub ledger_url: Option<String>,
    /// A folder or an `s3://` URL. Without it, blobs are kept in the project.
    pub blobs_url: Option<String>,
    /// How many bytes of unpacked or fetched copies stay in `.menba/cache` between commands.
    pub cache_bytes: u64,
    /// The folder of the user's key.
    pub home: Option<PathBuf>,
    /// An OpenSSH Ed25519 key, to use in place of the one in `home`.
    pub key_file: Option<PathBuf>,
    /// Asks for the passphrase of a key's file that no SSH agent holds.
    pub passphrase: Option<fn(&Path) -> Option<String>>,
    /// Where steps find their interpreters (`PATH`, `HOME`), and the credentials of an S3 store.
    pub environment: BTreeMap<String, String>,
    /// The `menba` binary, which steps may call.
    pub executable: Option<PathBuf>,
}
