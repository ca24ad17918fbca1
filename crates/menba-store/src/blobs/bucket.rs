//! Objects in an S3-compatible store, under a prefix.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{Read, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use menba_model::{Code, Error, ErrorKind, Hasher, IoContext, Result};
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::path::Path as Key;
use object_store::{ClientOptions, MultipartUpload, ObjectStore, ObjectStoreExt, RetryConfig};
use tokio::runtime::Runtime;

use super::aws::{Chain, fits_header};
use super::directory::Directory;
use super::remote::Remote;
use super::stored::{Object, Stored};

/// A larger blob goes up in parts of at least this size.
const PART: u64 = 8 << 20;
const MOST_PARTS: u64 = 10_000;
const REQUESTS_AT_ONCE: usize = 8;

pub(super) struct Bucket {
    store: AmazonS3,
    prefix: Key,
    url: String,
    runtime: Runtime,
    /// Whether the bucket is known to exist.
    is_there: AtomicBool,
}

impl Bucket {
    pub fn new(location: &str, environment: &BTreeMap<String, String>) -> Result<Self> {
        let bad = |cause: &str| {
            Error::input(
                Code::BadBlobsUrl,
                format!("the blob store cannot be used: {cause}"),
            )
            .with_hint(
                "write s3://BUCKET/PREFIX, and set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
            )
        };
        let variable = |names: &[&str]| {
            names
                .iter()
                .find_map(|name| environment.get(*name).filter(|value| !value.is_empty()))
        };
        let url =
            url::Url::parse(location).map_err(|cause| bad(&cause.to_string()).caused_by(cause))?;
        let plain = url.authority() == url.host_str().unwrap_or("?") && url.query().is_none();
        if !plain {
            return Err(bad("its URL holds more than a bucket and a prefix"));
        }
        // It fails only if the program has chosen a provider already.
        let _ = crate::tls_provider().install_default();
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        let runtime = runtime.worker_threads(1).enable_all().build();
        let runtime = runtime.cannot("reach", location)?;
        let chain = Chain::new(environment).map_err(|cause| bad(&crate::with_sources(&cause)))?;
        let profile = runtime.block_on(async { chain.keys().await.and(chain.profile().await) });
        let profile = profile.map_err(|cause| bad(&cause))?;
        let region = variable(&["AWS_REGION", "AWS_DEFAULT_REGION"]).map(String::as_str);
        let region = region.or(profile.region()).unwrap_or("us-east-1");
        if !fits_header(region) {
            return Err(bad(
                "the region holds a space or a character that is not ASCII",
            ));
        }
        let mut options = ClientOptions::new()
            .with_timeout_disabled()
            .with_read_timeout(Duration::from_secs(120));
        let mut builder = AmazonS3Builder::new()
            .with_bucket_name(url.authority())
            .with_credentials(Arc::new(chain))
            .with_region(region)
            .with_retry(RetryConfig {
                max_retries: 4,
                ..RetryConfig::default()
            });
        let endpoint = variable(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"]);
        if let Some(endpoint) = endpoint.map(String::as_str).or(profile.endpoint_url()) {
            let endpoint = url::Url::parse(endpoint).ok();
            let endpoint = endpoint
                .filter(|url| {
                    matches!(url.scheme(), "http" | "https") && !url.authority().contains('@')
                })
                .ok_or_else(|| bad("AWS_ENDPOINT_URL is not of the form https://HOST:PORT"))?;
            options = options.with_allow_http(endpoint.scheme() == "http");
            builder = builder.with_endpoint(endpoint);
        }
        Ok(Self {
            store: builder
                .with_client_options(options)
                .build()
                .map_err(|cause| bad(&cause.to_string()).caused_by(cause))?,
            prefix: Key::from_url_path(url.path())
                .map_err(|cause| bad(&cause.to_string()).caused_by(cause))?,
            url: url.into(),
            runtime,
            is_there: AtomicBool::new(false),
        })
    }

    fn key(&self, object: Object) -> Key {
        let name = Key::from(object.name());
        self.prefix.parts().chain(name.parts()).collect()
    }

    fn failed(&self, cause: object_store::Error) -> Error {
        use object_store::Error::{PermissionDenied, Unauthenticated};
        let message = format!(
            "cannot use the blob store {}: {}",
            self.url,
            crate::with_sources(&cause)
        );
        // The server's answer may quote the signed request, with its session token.
        let message = match (message.split_once('<'), message.split("Code>").nth(1)) {
            (Some((status, _)), code) => {
                format!("{status}{}", code.unwrap_or("").trim_end_matches("</"))
            }
            (None, _) => message,
        };
        match cause {
            _ if message.contains("NoSuchBucket") => {
                let message = format!("the bucket of the blob store {} does not exist", self.url);
                Error::input(Code::BadBlobsUrl, message)
                    .with_hint("check its name in MENBA_BLOBS, and the endpoint; or make it")
            }
            PermissionDenied { .. } | Unauthenticated { .. } => {
                Error::input(Code::BadCredentials, message)
                    .with_hint("check AWS_PROFILE or AWS_ACCESS_KEY_ID, its secret, and its rights")
            }
            _ => Error::io(message)
                .with_hint("check the server and the bucket, and repeat the command"),
        }
    }

    /// A missing bucket looks like a missing object, until it is listed.
    async fn require_bucket(&self) -> Result<()> {
        if !self.is_there.load(Ordering::Relaxed) {
            let claims = self.prefix.parts().chain(["ledgers".into()]).collect();
            let listed = self.store.list_with_delimiter(Some(&claims)).await;
            listed.map_err(|cause| self.failed(cause))?;
            self.is_there.store(true, Ordering::Relaxed);
        }
        Ok(())
    }

    async fn read<T>(
        &self,
        object: Object,
        answer: impl Future<Output = object_store::Result<T>>,
    ) -> Result<T> {
        match answer.await {
            Err(object_store::Error::NotFound { .. }) => {
                self.require_bucket().await?;
                Err(object.broken("is missing"))
            }
            answer => answer.map_err(|cause| self.failed(cause)),
        }
    }

    async fn upload_one(&self, object: Object, path: &Path) -> Result<()> {
        let key = self.key(object);
        let size = path.metadata().cannot("read", path)?.len();
        if size <= PART {
            let bytes = std::fs::read(path).cannot("read", path)?;
            return self
                .store
                .put(&key, bytes.into())
                .await
                .map(drop)
                .map_err(|cause| self.failed(cause));
        }
        let mut upload = self
            .store
            .put_multipart(&key)
            .await
            .map_err(|cause| self.failed(cause))?;
        let sent = self.upload_parts(&mut *upload, path, size).await;
        if sent.is_err() {
            // Parts that stay are never visible as a blob.
            let _ = upload.abort().await;
        }
        sent
    }

    async fn upload_parts(
        &self,
        upload: &mut dyn MultipartUpload,
        path: &Path,
        size: u64,
    ) -> Result<()> {
        let file = File::open(path).cannot("read", path)?;
        let length = PART.max(size.div_ceil(MOST_PARTS));
        let parts = (0..size.div_ceil(length)).map(|_| {
            let mut part = Vec::with_capacity(length as usize);
            (&file)
                .take(length)
                .read_to_end(&mut part)
                .cannot("read", path)?;
            let sending = upload.put_part(part.into());
            Ok::<_, Error>(async { sending.await.map_err(|cause| self.failed(cause)) })
        });
        stream::iter(parts)
            .try_buffer_unordered(2)
            .try_collect::<()>()
            .await?;
        upload
            .complete()
            .await
            .map(drop)
            .map_err(|cause| self.failed(cause))
    }
}

impl Remote for Bucket {
    fn size(&self, object: Object) -> Result<Option<u64>> {
        let key = self.key(object);
        match self
            .runtime
            .block_on(self.read(object, self.store.head(&key)))
        {
            Err(error) if error.kind() == ErrorKind::Integrity => Ok(None),
            found => Ok(Some(found?.size)),
        }
    }

    fn range(&self, object: Object, range: Range<u64>) -> Result<Vec<u8>> {
        let key = self.key(object);
        let bytes = self.read(object, self.store.get_range(&key, range));
        self.runtime.block_on(bytes).map(Vec::from)
    }

    fn download(&self, object: Object, to: &mut dyn Write, name: &Path) -> Result<Stored> {
        let failed = |cause| self.failed(cause);
        self.runtime.block_on(async {
            let found = self.read(object, self.store.get(&self.key(object))).await?;
            let (mut chunks, mut hasher, mut size) = (found.into_stream(), Hasher::new(), 0);
            while let Some(chunk) = chunks.try_next().await.map_err(failed)? {
                hasher.update(&chunk);
                to.write_all(&chunk).cannot("write", name)?;
                size += chunk.len() as u64;
            }
            Ok(Stored {
                digest: hasher.finish(),
                size,
            })
        })
    }

    fn upload(&self, objects: &BTreeSet<Object>, from: &Directory) -> Result<()> {
        let uploads = stream::iter(objects)
            .map(|object| async move { self.upload_one(*object, &from.path(*object)).await });
        self.runtime
            .block_on(uploads.buffer_unordered(REQUESTS_AT_ONCE).try_collect())
    }

    fn touch(&self, object: Object) -> Result<()> {
        let put = self
            .runtime
            .block_on(self.store.put(&self.key(object), "".into()));
        put.map(drop).map_err(|cause| self.failed(cause))
    }

    fn list(&self) -> Result<Vec<(Object, u64)>> {
        let objects = self.store.list(Some(&self.prefix)).map_ok(|object| {
            let parts = object
                .location
                .prefix_match(&self.prefix)
                .into_iter()
                .flatten();
            Object::named(parts.collect::<Key>().as_ref()).map(|named| (named, object.size))
        });
        let objects = objects.try_filter_map(async |object| Ok(object));
        self.runtime
            .block_on(objects.try_collect())
            .map_err(|cause| self.failed(cause))
    }

    fn remove(&self, objects: &[Object]) -> Result<()> {
        let keys: Vec<_> = objects.iter().map(|object| Ok(self.key(*object))).collect();
        let removals = self
            .store
            .delete_stream(stream::iter(keys).boxed())
            .map_ok(drop);
        self.runtime
            .block_on(removals.try_collect())
            .map_err(|cause| self.failed(cause))
    }
}
