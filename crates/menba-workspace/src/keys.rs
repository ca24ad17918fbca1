//! The user's signing key.

#![warn(missing_docs)]

use std::fs;
use std::fs::{DirBuilder, File};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use menba_closure::signature::SigningKey;
use menba_model::{Code, Error, IoContext, Result};
use tempfile::NamedTempFile;

use crate::Settings;
use crate::unlock::signer;

const KEY_FILE: &str = "id_ed25519";

/// The key that `key_file` names, or else the one in `home`, which is made if it is not there.
pub fn signing_key(settings: &Settings) -> Result<SigningKey> {
    if let Some(path) = &settings.key_file {
        return read(settings, path);
    }
    let home = settings.home.as_deref().ok_or_else(|| {
        Error::input(Code::NoKey, "there is no folder in which to keep your key")
            .with_hint("set MENBA_HOME to a folder, or MENBA_KEY to an OpenSSH Ed25519 key")
    })?;
    let path = home.join(KEY_FILE);
    if !path.try_exists().cannot("read", &path)? {
        create(home, &path)?;
    }
    read(settings, &path)
}

fn read(settings: &Settings, path: &Path) -> Result<SigningKey> {
    let text = fs::read(path).cannot("read the key", path)?;
    let key = SigningKey::public_half_only(&text).and_then(|public| match public {
        Some(key) => Ok(SigningKey::elsewhere(
            key,
            signer(settings, path, text.clone(), key),
        )),
        None => SigningKey::from_openssh(&text),
    });
    key.map_err(|error| error.at(format_args!("`{}`", path.display())))
}

/// The key appears whole or not at all, and never replaces one that a rival has just made.
fn create(home: &Path, path: &Path) -> Result<()> {
    let mut folder = DirBuilder::new();
    let made = folder.recursive(true).mode(0o700).create(home);
    made.cannot("make the key's folder", home)?;
    let text = SigningKey::generate()?.to_openssh();
    let save = || {
        // A temporary file is born with mode 0600.
        let mut draft = NamedTempFile::new_in(home)?;
        draft.write_all(text.as_bytes())?;
        draft.as_file().sync_all()?;
        match draft.persist_noclobber(path) {
            Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => Err(failure.error),
            _ => File::open(home)?.sync_all(),
        }
    };
    save().cannot("write the key", path)
}
