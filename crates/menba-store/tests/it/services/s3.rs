//! SeaweedFS, as an S3 server that checks signatures.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use super::{Running, free_ports, program, supervisor, wait_until};

const ACCESS_KEY: &str = "tests";
pub const SECRET_KEY: &str = "secret-not-to-be-shown";

pub struct S3Server {
    pub port: u16,
    _running: Running,
}

impl S3Server {
    pub fn shared() -> &'static Self {
        static SERVER: OnceLock<S3Server> = OnceLock::new();
        SERVER.get_or_init(Self::start)
    }

    fn start() -> Self {
        let folder = tempfile::TempDir::new().unwrap().keep();
        let identities = serde_json::json!({ "identities": [{
            "name": "tests",
            "credentials": [{ "accessKey": ACCESS_KEY, "secretKey": SECRET_KEY }],
            "actions": ["Admin"],
        }] });
        std::fs::write(folder.join("s3.json"), identities.to_string()).unwrap();
        let ports: [u16; 8] = free_ports();
        let mut start = String::from(
            r#""$WEED" -logtostderr server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 \
              -master.telemetry=false -master.electionTimeout=200ms -master.volumeSizeLimitMB=256 \
              -volume.minFreeSpace=0 -volume.max=16 -s3 -s3.config=s3.json -s3.port.iceberg=0 \
              -filer.localSocket=filer.sock -s3.localSocket=s3.sock"#,
        );
        for (part, pair) in ["s3", "master", "volume", "filer"]
            .iter()
            .zip(ports.chunks(2))
        {
            start += &format!(" -{part}.port={} -{part}.port.grpc={}", pair[0], pair[1]);
        }
        let mut command = supervisor(
            &folder,
            &format!("{start} > log 2>&1 &"),
            "kill -9 $!; wait",
        );
        let running = Running(command.env("WEED", program("weed")).spawn().unwrap());
        let server = Self {
            port: ports[0],
            _running: running,
        };
        wait_until(&folder.join("log"), || {
            server.put("", b"") || server.put("ready", b"ready")
        });
        wait_until(&folder.join("log"), || server.put("ready", b"ready"));
        server
    }

    /// Writes an object of the bucket `blobs` with another client. No key makes the bucket.
    pub fn put(&self, key: &str, bytes: &[u8]) -> bool {
        let body = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&body, bytes).unwrap();
        let digest = menba_model::Digest::of(bytes);
        Command::new("curl")
            .args([
                "-sf",
                "--noproxy",
                "*",
                "-X",
                "PUT",
                "--aws-sigv4",
                "aws:amz:us-east-1:s3",
            ])
            .args(["--user", &format!("{ACCESS_KEY}:{SECRET_KEY}")])
            .args(["-H", &format!("x-amz-content-sha256: {digest}")])
            .args(["--data-binary", &format!("@{}", body.path().display())])
            .arg(format!("http://127.0.0.1:{}/blobs/{key}", self.port))
            .stdout(Stdio::null())
            .status()
            .expect("curl is installed")
            .success()
    }

    /// The variables that reach this server through `port`.
    pub fn environment(port: u16) -> BTreeMap<String, String> {
        [
            ("AWS_ENDPOINT_URL", format!("http://127.0.0.1:{port}")),
            ("AWS_EC2_METADATA_DISABLED", "true".into()),
            ("AWS_ACCESS_KEY_ID", ACCESS_KEY.into()),
            ("AWS_SECRET_ACCESS_KEY", SECRET_KEY.into()),
        ]
        .map(|(name, value)| (name.into(), value))
        .into()
    }
}
