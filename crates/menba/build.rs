//! Bakes in the commit that this build comes from, which converted graphs name as their agent's.

use std::path::Path;
use std::process::Command;

const REVISION: &str = "MENBA_SOURCE_REVISION";

fn main() {
    println!("cargo::rerun-if-env-changed={REVISION}");
    // A packaged copy may be unpacked inside somebody else's repository.
    let is_checkout = Path::new("../../.git").exists() && Path::new("../menba-arch").exists();
    if std::env::var_os(REVISION).is_some() || !is_checkout {
        return;
    }
    if let Some(log) =
        git(&["rev-parse", "--git-path", "logs/HEAD"]).filter(|log| Path::new(log).exists())
    {
        println!("cargo::rerun-if-changed={log}");
    }
    if let Some(commit) = git(&["rev-parse", "--verify", "HEAD"]) {
        println!("cargo::rustc-env={REVISION}={commit}");
    }
}

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").args(arguments).output().ok()?;
    let answer = String::from_utf8(output.stdout).ok()?;
    output.status.success().then(|| answer.trim().to_owned())
}
