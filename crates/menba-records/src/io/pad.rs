//! One file with no name, for all that a dataset lays out, however many shards it has.

use std::fs::File;
use std::io::{BufWriter, Seek};
use std::os::unix::fs::FileExt;
use std::sync::{Arc, Mutex, PoisonError};

use menba_model::{IoContext, Result};

pub(crate) const TEMPORARY: &str = "a temporary file";

#[derive(Default)]
pub(crate) struct Pad(Mutex<Option<Arc<File>>>);

/// What one writer added to a pad.
pub(crate) struct Sheet {
    file: Arc<File>,
    start: u64,
}

impl Pad {
    pub(crate) fn append<T>(
        &self,
        write: impl FnOnce(&mut BufWriter<&File>) -> Result<T>,
    ) -> Result<(Sheet, T)> {
        let mut slot = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let file = match &*slot {
            Some(file) => file.clone(),
            None => Arc::new(tempfile::tempfile().cannot("create", TEMPORARY)?),
        };
        *slot = Some(file.clone());
        let mut writer = BufWriter::new(&*file);
        let start = writer.stream_position().cannot("write", TEMPORARY)?;
        let answer = write(&mut writer)?;
        let flushed = writer.into_inner().map_err(|it| it.into_error());
        flushed.cannot("write", TEMPORARY)?;
        Ok((Sheet { file, start }, answer))
    }
}

impl Sheet {
    pub(crate) fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let read = self.file.read_exact_at(buffer, self.start + offset);
        read.cannot("read", TEMPORARY)
    }
}
