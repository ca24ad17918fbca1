use std::io::Write;
use std::path::{Path, PathBuf};

/// A folder of published vectors, if it lies beside the repository.
pub fn standard(name: &str) -> Option<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let path = root.join("../shared/data/standards").join(name);
    if !path.exists() {
        // The test harness would hide `eprintln!`.
        writeln!(
            std::io::stderr(),
            "left out: {} is not there",
            path.display()
        )
        .ok();
    }
    path.exists().then_some(path)
}
