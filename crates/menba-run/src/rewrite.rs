//! Replaces the text of `menba.yaml`.

use std::fs;
use std::io::Write;
use std::path::Path;

use menba_model::{Code, Error, IoContext, Result};
use menba_pipeline::FILE_NAME;
use menba_system::StagedFile;

/// In one rename, through a link and with the file's permissions, unless someone has edited it.
pub(crate) fn replace(path: &Path, before: &str, after: &str) -> Result<()> {
    if fs::read(path).cannot("read", path)? != before.as_bytes() {
        let message = format!("`{FILE_NAME}` was edited while menba worked on it");
        return Err(Error::refused(Code::FileChanged, message).with_hint("repeat the command"));
    }
    let write = || {
        let target = path.canonicalize()?;
        let mut staged = StagedFile::beside(&target, 0o600)?;
        staged.write_all(after.as_bytes())?;
        staged
            .file()
            .set_permissions(target.metadata()?.permissions())?;
        staged.replace()
    };
    write().cannot("write", path)
}
