//! Keeps the repository's generated files current.

use std::fs;
use std::path::{Path, PathBuf};

pub(crate) fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Fails unless the file holds `text`. With `MENBA_REGENERATE` set, writes it.
pub(crate) fn require_current(name: &str, text: &str) {
    let path = repository().join(name);
    if fs::read_to_string(&path).is_ok_and(|stored| stored == text) {
        return;
    }
    assert!(
        std::env::var_os("MENBA_REGENERATE").is_some(),
        "{name} is stale: run `MENBA_REGENERATE=1 cargo test -p menba-model generated`"
    );
    fs::write(path, text).unwrap();
}
