//! Gives each file one spelling, whatever links, mounts or letter case lead to it.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use menba_model::{IoContext, Result};
use menba_records::path_to_text;

use crate::paths;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

pub(crate) struct RealPlaces<'a> {
    root: &'a Path,
    /// The first path that led to each device and inode.
    spellings: HashMap<(u64, u64), PathBuf>,
}

impl<'a> RealPlaces<'a> {
    pub fn new(root: &'a Path) -> Self {
        let spellings = HashMap::new();
        Self { root, spellings }
    }

    /// A path or a glob of the project, from the top of the file system. It need not exist.
    pub fn of(&mut self, path: &str) -> Result<String> {
        let (fixed, wildcards) = paths::split_at_wildcard(path);
        let real = without_links(&self.root.join(fixed), MOST_LINKS).cannot("resolve", path)?;
        // A wildcard in a real name must not read as one, and the result is only compared.
        let real = path_to_text(&self.first_spelling(&real));
        let real = real
            .replace('*', "\0s")
            .replace('?', "\0q")
            .replace('[', "\0b");
        Ok(match wildcards {
            "" => real,
            _ => format!("{}/{wildcards}", real.trim_end_matches('/')),
        })
    }

    fn first_spelling(&mut self, real: &Path) -> PathBuf {
        let (Some(parent), Some(name)) = (real.parent(), real.file_name()) else {
            return real.into();
        };
        let spelt = self.first_spelling(parent).join(name);
        match real.metadata() {
            // An output is replaced by a rename, which leaves its other hard links as they are.
            Ok(found) if found.is_dir() || found.nlink() == 1 => {
                let known = self.spellings.entry((found.dev(), found.ino()));
                known.or_insert(spelt).clone()
            }
            _ => spelt,
        }
    }
}

/// Also follows a link to what a step has yet to make.
fn without_links(path: &Path, links_left: usize) -> std::io::Result<PathBuf> {
    let cause = match path.canonicalize() {
        Ok(real) => return Ok(real),
        Err(cause) => cause,
    };
    let (Some(parent), Some(name), 1..) = (path.parent(), path.file_name(), links_left) else {
        return Err(cause);
    };
    let parent = without_links(parent, links_left)?;
    match fs::read_link(parent.join(name)) {
        Ok(target) => without_links(&parent.join(target), links_left - 1),
        Err(_) => Ok(parent.join(name)),
    }
}
