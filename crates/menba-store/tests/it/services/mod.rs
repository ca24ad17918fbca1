//! Real servers on loopback, which end with the test process. The command-line tests share this.
#![allow(dead_code)]

mod postgres;
mod proxy;
mod s3;

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

pub use postgres::{PASSWORD, PostgresServer};
pub use proxy::Proxy;
pub use s3::{S3Server, SECRET_KEY};

/// Looks where `scripts/install-services` installs, then where packages do.
fn program(name: &str) -> PathBuf {
    let installed = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/services/bin");
    let debian = std::fs::read_dir("/usr/lib/postgresql")
        .into_iter()
        .flatten()
        .flatten();
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::iter::once(installed)
        .chain(debian.map(|version| version.path().join("bin")))
        .chain(std::env::split_paths(&path))
        .map(|folder| folder.join(name))
        .find(|file| file.is_file())
        .unwrap_or_else(|| panic!("`{name}` is not installed: run scripts/install-services"))
}

fn free_ports<const N: usize>() -> [u16; N] {
    let listeners = [(); N].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    listeners.map(|listener| listener.local_addr().unwrap().port())
}

/// A shell that runs `start` in `folder`, and `stop` once its input closes, however the tests end.
fn supervisor(folder: &Path, start: &str, stop: &str) -> Command {
    let script = format!("trap : INT TERM HUP\n{start}\nread -r _\n{stop}\nrm -rf \"$PWD\"");
    let mut command = Command::new("sh");
    command.args(["-c", &script]).current_dir(folder);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    command
}

fn wait_until(log: &Path, ready: impl Fn() -> bool) {
    for _ in 0..2400 {
        if ready() {
            return;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    panic!(
        "a server did not start:\n{}",
        std::fs::read_to_string(log).unwrap_or_default()
    );
}

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        // Waiting closes the supervisor's input first.
        let _ = self.0.wait();
    }
}
