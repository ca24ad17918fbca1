//! Starts a large file on its way to the disk, so that the sync after it has little to wait for.

use std::fs::File;
use std::io::{self, Write};

const STRETCH: usize = 8 << 20;

/// Only a hint: it promises nothing, and a later sync reports any failure.
pub fn start_writeback(file: &File) {
    #[cfg(target_os = "linux")]
    // SAFETY: no pointers, and the descriptor is open.
    unsafe {
        let file = std::os::fd::AsRawFd::as_raw_fd(file);
        libc::sync_file_range(file, 0, 0, libc::SYNC_FILE_RANGE_WRITE);
    }
}

/// Calls [`start_writeback`] after every few megabytes.
pub struct WritingBack {
    file: File,
    pending: usize,
}

impl WritingBack {
    pub fn new(file: File) -> Self {
        Self { file, pending: 0 }
    }
}

impl Write for WritingBack {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.file.write(bytes)?;
        self.pending += written;
        if self.pending >= STRETCH {
            start_writeback(&self.file);
            self.pending = 0;
        }
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
