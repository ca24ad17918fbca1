//! A PostgreSQL server with passwords and TLS.

use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use super::{Running, free_ports, program, supervisor, wait_until};

pub const PASSWORD: &str = "not-to-be-shown";

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;

// `owner` does without SCRAM, which is slow in a debug build. Every other user has it.
const START: &str = r#"{
  echo "$PASSWORD" > password
  key='-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
  openssl req -x509 $key -keyout other.key -out other.pem -subj /CN=other &&
  openssl req -x509 $key -keyout ca.key -out ca.pem -subj /CN=authority &&
  openssl req -x509 $key -keyout server.key -out server.pem -subj /CN=localhost -CA ca.pem \
    -CAkey ca.key -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE &&
  "$BIN/initdb" -D data -U owner --pwfile password -A scram-sha-256 -E UTF8 --no-locale --no-sync &&
  printf 'host all %s 127.0.0.1/32 %s\n' owner password all scram-sha-256 > data/pg_hba.conf &&
  cat >> data/postgresql.conf <<END &&
listen_addresses = '127.0.0.1'
port = $PORT
unix_socket_directories = ''
max_connections = 200
fsync = off
ssl = on
ssl_cert_file = '../server.pem'
ssl_key_file = '../server.key'
log_line_prefix = '%d '
END
  "$BIN/pg_ctl" -D data -l log start && touch ready
} >> log 2>&1"#;

pub struct PostgresServer {
    pub folder: PathBuf,
    pub port: u16,
    _running: Running,
}

impl PostgresServer {
    pub fn shared() -> &'static Self {
        static SERVER: OnceLock<PostgresServer> = OnceLock::new();
        SERVER.get_or_init(Self::start)
    }

    pub fn start() -> Self {
        let folder = tempfile::TempDir::new().unwrap().keep();
        let [port] = free_ports();
        let mut command = supervisor(&folder, START, r#""$BIN/pg_ctl" -D data -m immediate stop"#);
        let initdb = program("initdb").canonicalize().unwrap();
        command.env("BIN", initdb.parent().unwrap());
        command
            .env("PORT", port.to_string())
            .env("PASSWORD", PASSWORD);
        if folder.metadata().unwrap().uid() == 0 {
            chown(&folder, Some(NOBODY), Some(NOBODY)).unwrap();
            command.uid(NOBODY).gid(NOBODY);
        }
        let server = Self {
            _running: Running(command.spawn().unwrap()),
            folder,
            port,
        };
        wait_until(&server.folder.join("log"), || {
            server.folder.join("ready").exists()
        });
        server
    }

    /// Stops the server as a crash would, and starts it again.
    pub fn restart(&self) {
        let mut command = Command::new(program("pg_ctl"));
        command.args(["-D", "data", "-l", "log", "-m", "immediate", "restart"]);
        if self.folder.metadata().unwrap().uid() == NOBODY {
            command.uid(NOBODY).gid(NOBODY);
        }
        let output = command.current_dir(&self.folder).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }

    /// The name of a new, empty database.
    pub fn new_database(&self) -> String {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let name = format!("ledger_{}", COUNT.fetch_add(1, Ordering::Relaxed));
        self.sql("postgres", &format!("CREATE DATABASE {name}"))
            .unwrap();
        name
    }

    /// The name of a new database that holds a compressed dump of a ledger.
    pub fn load(&self, dump: &Path) -> String {
        // The dump grants rights to the roles, and another test may be making them.
        for role in ["reader", "auditor", "writer", "curator", "publisher"] {
            let _ = self.sql("postgres", &format!("CREATE ROLE menba_{role} NOLOGIN"));
        }
        let name = self.new_database();
        let mut load = Command::new("sh");
        load.args([
            "-c",
            r#"gzip -dc "$0" | "$1" -Xq1 -v ON_ERROR_STOP=1 -d "$2" -f -"#,
        ]);
        let output = load.arg(dump).arg(program("psql")).arg(self.url(&name));
        let output = output.output().unwrap();
        assert!(output.status.success(), "{output:?}");
        name
    }

    /// Every definition and grant of a database, as `pg_dump` writes them.
    pub fn schema(&self, database: &str) -> String {
        let mut dump = Command::new(program("pg_dump"));
        let output = dump.args(["-s", &self.url(database)]).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        let text = String::from_utf8(output.stdout).unwrap();
        // A backslash starts a line with a random key.
        let said = |line: &&str| !line.starts_with(['\\', '-', '\n']);
        text.split_inclusive('\n').filter(said).collect()
    }

    pub fn url(&self, database: &str) -> String {
        format!(
            "postgresql://owner:{PASSWORD}@127.0.0.1:{}/{database}",
            self.port
        )
    }

    /// What `psql` prints, or its complaint.
    pub fn sql(&self, database: &str, script: &str) -> Result<String, String> {
        let arguments = ["-XAtq", "-d", &self.url(database), "-c", script];
        let output = Command::new(program("psql"))
            .args(arguments)
            .output()
            .unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
        output
            .status
            .success()
            .then(|| text(&output.stdout))
            .ok_or_else(|| text(&output.stderr))
    }
}
