//! What the library needs from the environment.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use menba_core::{Project, Settings};
use menba_model::Result;

static CACHE_BYTES: AtomicU64 = AtomicU64::new(0);

pub fn keep_in_cache(bytes: u64) {
    CACHE_BYTES.store(bytes, Ordering::Relaxed);
}

pub fn settings() -> Settings {
    let set = |name| env::var_os(name).filter(|value| !value.is_empty());
    let text = |name| set(name).map(|value| value.to_string_lossy().into_owned());
    let mut settings = Settings::default();
    settings.ledger_url = text("MENBA_LEDGER");
    settings.blobs_url = text("MENBA_BLOBS");
    settings.cache_bytes = CACHE_BYTES.load(Ordering::Relaxed);
    settings.home = set("MENBA_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(dirs::config_dir()?.join("menba")));
    settings.key_file = set("MENBA_KEY").map(PathBuf::from);
    settings.environment = env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect();
    settings.passphrase = Some(passphrase);
    settings.executable = env::current_exe().ok();
    settings
}

/// Asks once, on the terminal, however many signatures the command makes.
fn passphrase(key: &Path) -> Option<String> {
    static TYPED: OnceLock<Option<String>> = OnceLock::new();
    let ask = || rpassword::prompt_password(format!("Passphrase of {}: ", key.display())).ok();
    TYPED.get_or_init(ask).clone()
}

/// The project in the current folder, which must have a ledger.
pub fn project() -> Result<Project> {
    Project::open(Path::new("."), settings())
}

pub fn project_or_new() -> Result<Project> {
    Project::open_or_create(Path::new("."), settings())
}
