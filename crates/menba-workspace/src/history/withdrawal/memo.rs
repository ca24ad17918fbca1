//! Remembers the rows that withdrawals take from a file, so that each capture is read once.
//!
//! It holds row numbers alone. Losing it costs only time, and the gate does without it.

use std::collections::HashMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use menba_closure::graph::File;
use menba_model::{Digest, canonical};
use menba_records::RecordSet;

use crate::state_folder::STATE_FOLDER;

/// The rows of one file, by the digest of what takes them.
type Known = HashMap<Digest, RecordSet>;

#[derive(Default)]
pub(crate) struct Memo {
    /// Without one, it remembers only while it lives.
    folder: Option<PathBuf>,
    files: Mutex<HashMap<Digest, Known>>,
}

impl Memo {
    pub fn in_project(root: &Path) -> Self {
        Self {
            folder: Some(root.join(STATE_FOLDER).join("withdrawn-v1")),
            ..Self::default()
        }
    }

    fn key_of(file: &File) -> Digest {
        let parts: Vec<_> = file.parts.iter().map(|it| (&it.path, it.sha256)).collect();
        canonical::root(
            "menba-withdrawn-rows-v1",
            &(&file.name, &file.profile, parts),
        )
    }

    pub fn recall(&self, file: &File) -> Known {
        let key = Self::key_of(file);
        let mut files = self.files.lock().expect("no holder panics");
        files
            .entry(key)
            .or_insert_with(|| self.read(key).unwrap_or_default())
            .clone()
    }

    pub fn remember(&self, file: &File, known: Known) {
        let key = Self::key_of(file);
        if let Some(folder) = &self.folder {
            let _ = write(folder, key, &known);
        }
        self.files
            .lock()
            .expect("no holder panics")
            .insert(key, known);
    }

    fn read(&self, key: Digest) -> Option<Known> {
        let bytes = fs::read(self.folder.as_ref()?.join(key.to_string())).ok()?;
        let stored: HashMap<Digest, &str> = serde_json::from_slice(&bytes).ok()?;
        let set = |text| RecordSet::from_blob(Arc::new(BASE64_STANDARD.decode(text).ok()?)).ok();
        stored
            .into_iter()
            .map(|(take, text)| Some((take, set(text)?)))
            .collect()
    }
}

fn write(folder: &Path, key: Digest, known: &Known) -> std::io::Result<()> {
    let stored = known
        .iter()
        .map(|(take, rows)| (take, BASE64_STANDARD.encode(rows.to_blob())));
    let stored: HashMap<_, _> = stored.collect();
    // Where only a team's ledger is read, there is no state folder, and none is made.
    if !folder.is_dir() {
        fs::create_dir(folder)?;
    }
    let mut staged = tempfile::NamedTempFile::new_in(folder)?;
    staged.write_all(&serde_json::to_vec(&stored)?)?;
    staged.persist(folder.join(key.to_string()))?;
    Ok(())
}
