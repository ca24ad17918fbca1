//! Gives a SQLite file the bytes of what has been committed to it.
//!
//! With a write-ahead log, the file alone lacks committed rows. With a hot journal, it holds rows
//! that were never committed.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use menba_model::{Code, Error, IoContext, Result};
use menba_records::{path_from_text, path_to_text};
use menba_system::{Staging, sweep};
use rusqlite::{Connection, OpenFlags};

use crate::capture::digests::Stamp;
use crate::listing::Listed;
use crate::state_folder::STATE_FOLDER;

const LOGS: [&str; 2] = ["-wal", "-journal"];
const LOG_INDEX: &str = "-shm";
const MAGIC: &[u8] = b"SQLite format 3\0";
const ATTEMPTS: usize = 3;

fn beside(database: &Path, suffix: &str) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn start_of(path: &Path) -> Vec<u8> {
    let mut start = Vec::new();
    if path.is_file() {
        // What cannot be read is reported by whoever reads it next.
        let _ =
            File::open(path).and_then(|file| file.take(MAGIC.len() as u64).read_to_end(&mut start));
    }
    start
}

/// A journal that is done with is empty, or begins with zeros.
fn has_log(database: &Path) -> bool {
    let is_in_use = |log: PathBuf| {
        log.metadata().is_ok_and(|it| it.len() > 0) && start_of(&log).first() != Some(&0)
    };
    LOGS.iter()
        .any(|suffix| is_in_use(beside(database, suffix)))
        && start_of(database) == MAGIC
}

/// Drops the logs that a glob matched along with their databases.
pub fn drop_logs(root: &Path, files: &mut Vec<Listed>) {
    let paths: HashSet<&str> = files.iter().map(|file| file.path.as_str()).collect();
    let is_log = |path: &&str| {
        let mut owners = LOGS
            .iter()
            .chain([&LOG_INDEX])
            .filter_map(|it| path.strip_suffix(it));
        owners.any(|it| paths.contains(it) && start_of(&root.join(path_from_text(it))) == MAGIC)
    };
    let logs: HashSet<String> = paths
        .iter()
        .copied()
        .filter(is_log)
        .map(String::from)
        .collect();
    files.retain(|file| !logs.contains(&file.path));
}

/// Has SQLite apply the log, if there is one. Only for a file that is menba's to change.
pub fn apply_log(database: &Path, name: &str) -> Result<()> {
    if !has_log(database) {
        return Ok(());
    }
    let apply = || {
        let connection = Connection::open_with_flags(database, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        // The first read rolls a hot journal back.
        connection.query_row("PRAGMA schema_version", [], |_| Ok(()))?;
        connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?;
        connection.close().map_err(|(_, cause)| cause)
    };
    apply().map_err(|cause| {
        Error::input(
            Code::UnfitFile,
            format!("SQLite cannot apply the log of `{name}`: {cause}"),
        )
        .with_hint("open it with `sqlite3`, and run `PRAGMA integrity_check`")
        .caused_by(cause)
    })
}

/// A copy with the log applied. It goes when this is dropped.
pub(super) struct Committed {
    pub file: Listed,
    _staging: Staging,
}

impl Committed {
    /// Nothing if the file needs no log. The user's files are only read.
    pub fn of(root: &Path, file: &Listed) -> Result<Option<Self>> {
        let mut database = root.join(path_from_text(&file.path));
        // SQLite keeps the log beside the file that a link leads to.
        if database.is_symlink() {
            database = database.canonicalize().cannot("read", &file.path)?;
        }
        if !has_log(&database) {
            return Ok(None);
        }
        let state = root.join(STATE_FOLDER);
        sweep(&state);
        for _ in 0..ATTEMPTS {
            let staging = Staging::within(&state)?;
            let copy = staging.path(0);
            if copy_with_logs(&database, &copy).cannot("copy", &file.path)? {
                apply_log(&copy, &file.path)?;
                let metadata = copy.metadata().cannot("read", &copy)?;
                let file = Listed {
                    path: path_to_text(&copy),
                    metadata,
                };
                return Ok(Some(Self {
                    file,
                    _staging: staging,
                }));
            }
        }
        let message = format!("`{}` changed while menba was reading it", file.path);
        Err(Error::refused(Code::FileChanged, message)
            .with_hint("wait until nothing writes to it, and repeat the command"))
    }
}

/// Says whether all of them stood still meanwhile.
fn copy_with_logs(database: &Path, to: &Path) -> io::Result<bool> {
    let suffixes = ["", LOGS[0], LOGS[1]];
    let stamps = || {
        suffixes.map(|it| {
            beside(database, it)
                .metadata()
                .ok()
                .map(|it| Stamp::of(&it))
        })
    };
    let before = stamps();
    for suffix in suffixes {
        match File::open(beside(database, suffix)) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
            from => drop(io::copy(
                &mut from?,
                &mut File::create(beside(to, suffix))?,
            )?),
        }
    }
    Ok(stamps() == before)
}
