//! The blob cases on an S3 server, and its cache, parts and faults.

use std::collections::BTreeMap;
use std::fs;

use menba_model::{Code, Digest, ErrorKind, Id, Result};
use menba_store::Blobs;
use tempfile::TempDir;

use crate::blobs::Store;
use crate::services::{Proxy, S3Server, SECRET_KEY};

struct Bucket {
    prefix: Id,
    caches: TempDir,
    proxy: Proxy,
}

impl Bucket {
    fn new() -> Self {
        Self {
            prefix: Id::fresh(),
            caches: TempDir::new().unwrap(),
            proxy: Proxy::to(S3Server::shared().port),
        }
    }

    fn open_with(&self, change: impl FnOnce(&mut BTreeMap<String, String>)) -> Result<Blobs> {
        let mut environment = S3Server::environment(self.proxy.port);
        change(&mut environment);
        let cache = self.caches.path().join(Id::fresh().to_string());
        Blobs::at(
            format!("s3://blobs/team/{}/", self.prefix),
            &cache,
            &environment,
        )
    }
}

impl Store for Bucket {
    fn open(&self) -> Blobs {
        self.open_with(|_| ()).unwrap()
    }

    fn overwrite(&self, digest: Digest, bytes: &[u8]) {
        let name = digest.to_string();
        let key = format!("team/{}/{}/{}", self.prefix, &name[..2], &name[2..]);
        assert!(S3Server::shared().put(&key, bytes));
    }
}

crate::blob_cases!(Bucket::new());

/// Past the size of one part, also when it is packed.
fn large() -> Vec<u8> {
    let noise = (0..320_000_u32).map(|it| *Digest::of(&it.to_le_bytes()).as_bytes());
    noise.flatten().collect()
}

#[test]
fn a_range_fetches_little_and_the_cache_spares_the_rest() {
    let (bucket, bytes) = (Bucket::new(), large());
    let digest = bucket.open().put(&bytes).unwrap();
    let (blobs, before) = (bucket.open(), bucket.proxy.bytes());
    let mut range = [0; 100];
    blobs
        .open(digest)
        .unwrap()
        .read_at(9_000_000, &mut range)
        .unwrap();
    assert_eq!(range, bytes[9_000_000..9_000_100]);
    assert!(bucket.proxy.bytes() - before < 200_000);
    assert!(blobs.read(digest).unwrap() == bytes);
    let before = bucket.proxy.bytes();
    assert!(blobs.read(digest).unwrap() == bytes);
    assert!(bucket.proxy.bytes() - before < 50_000);
}

#[test]
fn a_damaged_cache_is_mended_and_hides_no_damage() {
    let bucket = Bucket::new();
    let blobs = bucket.open();
    let digest = blobs.put(b"true").unwrap();
    let cached = blobs.open(digest).unwrap().local_path().unwrap();
    let damage_cache = || {
        fs::remove_file(&cached)
            .and(fs::write(&cached, "TRUE"))
            .unwrap()
    };
    damage_cache();
    assert_eq!(blobs.read(digest).unwrap(), b"true");
    damage_cache();
    blobs.verify(digest).unwrap();
    assert!(!cached.exists());
    bucket.overwrite(digest, b"TRUE");
    assert_eq!(
        blobs.verify(digest).unwrap_err().kind(),
        ErrorKind::Integrity
    );
}

#[test]
fn a_transfer_that_breaks_leaves_nothing_and_can_be_repeated() {
    std::thread::scope(|scope| {
        for cut in [0, 3_000_000, 9_500_000] {
            scope.spawn(move || {
                let (bucket, bytes) = (Bucket::new(), large());
                bucket.proxy.fail_after_bytes(cut);
                let error = bucket.open().put(&bytes).unwrap_err();
                assert_eq!(error.kind(), ErrorKind::Io, "{error}");
                assert!(!format!("{error:?}").contains(SECRET_KEY));
                bucket.proxy.mend();
                assert!(bucket.open().list().unwrap().blobs.is_empty());
                let (digest, reader) = (bucket.open().put(&bytes).unwrap(), bucket.open());
                bucket.proxy.fail_after_bytes(cut);
                assert_eq!(reader.read(digest).unwrap_err().kind(), ErrorKind::Io);
                bucket.proxy.mend();
                assert!(reader.read(digest).unwrap() == bytes);
            });
        }
    });
}

#[test]
fn keys_must_be_given_and_right() {
    let bucket = Bucket::new();
    let set = |name: &str, value: &str| {
        bucket.open_with(|variables| drop(variables.insert(name.into(), value.into())))
    };
    for (name, value) in [
        ("AWS_ACCESS_KEY_ID", ""),
        ("AWS_SECRET_ACCESS_KEY", ""),
        ("AWS_ACCESS_KEY_ID", "pasted\n"),
        ("AWS_ENDPOINT_URL", "localhost"),
    ] {
        assert_eq!(
            set(name, value).err().unwrap().code(),
            Code::BadBlobsUrl,
            "{name}"
        );
    }
    let error = set("AWS_SECRET_ACCESS_KEY", "wrong")
        .unwrap()
        .put(b"x")
        .unwrap_err();
    assert_eq!(error.code(), Code::BadCredentials);
    assert!(
        error.message().ends_with("SignatureDoesNotMatch"),
        "{error}"
    );
    for location in [
        format!("s3://key:{SECRET_KEY}@blobs/x"),
        "s3://".into(),
        "gs://blobs".into(),
    ] {
        let environment = S3Server::environment(bucket.proxy.port);
        let error = Blobs::at(&location, bucket.caches.path(), &environment)
            .err()
            .unwrap();
        assert!(error.code() == Code::BadBlobsUrl && !error.message().contains(SECRET_KEY));
    }
}

#[test]
fn a_profile_gives_the_keys_and_the_endpoint() {
    let (bucket, home) = (Bucket::new(), TempDir::new().unwrap());
    let port = bucket.proxy.port;
    let keys =
        format!(r#"{{"Version": 1, "AccessKeyId": "tests", "SecretAccessKey": "{SECRET_KEY}"}}"#);
    let printed = home.path().join("keys.json");
    let endpoint = format!("endpoint_url = http://127.0.0.1:{port}");
    let config = format!(
        "[profile team]\n{endpoint}\n[profile tool]\n{endpoint}\ncredential_process = /bin/cat {}\n",
        printed.display()
    );
    let stored =
        format!("[team]\naws_access_key_id = tests\naws_secret_access_key = {SECRET_KEY}\n");
    fs::create_dir(home.path().join(".aws")).unwrap();
    for (path, text) in [
        (".aws/config", config),
        (".aws/credentials", stored),
        ("keys.json", keys),
    ] {
        fs::write(home.path().join(path), text).unwrap();
    }
    let open = |profile: &str| {
        bucket.open_with(|variables| {
            variables.retain(|name, _| name == "AWS_EC2_METADATA_DISABLED");
            variables.insert("HOME".into(), home.path().display().to_string());
            variables.insert("AWS_PROFILE".into(), profile.into());
        })
    };
    let digest = open("team").unwrap().put(b"x").unwrap();
    assert_eq!(open("tool").unwrap().read(digest).unwrap(), b"x");
    assert_eq!(open("absent").err().unwrap().code(), Code::BadBlobsUrl);
}

#[test]
fn a_wrong_bucket_is_no_missing_blob() {
    let (bucket, digest) = (Bucket::new(), Digest::of(b"x"));
    let environment = S3Server::environment(bucket.proxy.port);
    let blobs = Blobs::at("s3://other/team", bucket.caches.path(), &environment).unwrap();
    for error in [blobs.read(digest).err(), blobs.contains(digest).err()] {
        let error = error.unwrap();
        assert!(
            error.message().ends_with("s3://other/team does not exist"),
            "{error}"
        );
    }
}
