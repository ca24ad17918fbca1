//! A model converts, or is refused in a message that names its file.

use std::fs;

use menba_arch::{Notation, Options, RunTimestamp, convert};

pub fn check(notation: Notation, name: &str, text: &[u8]) {
    // `workspace extends` may reach one folder up, which must still be ours.
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().join("model");
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join(name), text).unwrap();

    let mut options = Options::new(notation, "https://example.org/", folder.join("out.nq"));
    options.inputs.push(folder.join(name));
    options.model_id = Some("model".into());
    options.run_timestamp = Some(RunTimestamp::None);
    if let Err(error) = convert(&options) {
        assert!(error.message().contains(name), "{error}");
    }
}
