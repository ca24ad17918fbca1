//! Decides whether the tests that read `../shared` are ignored: the harness cannot, once it runs.

/// One file stands for the folder, since Cargo would look at every file in it.
const WITNESS: &str = "../../../shared/pipelines/lay-out";

fn main() {
    println!("cargo::rustc-check-cfg=cfg(without_shared)");
    println!("cargo::rerun-if-env-changed=CI");
    println!("cargo::rerun-if-changed={WITNESS}");
    if std::env::var_os("CI").is_none() && !std::path::Path::new(WITNESS).exists() {
        println!("cargo::rustc-cfg=without_shared");
        // The folder may appear with old dates. A file that is never there makes Cargo look again.
        println!("cargo::rerun-if-changed=never-there");
    }
}
