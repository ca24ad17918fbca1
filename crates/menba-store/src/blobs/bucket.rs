//! Objects in an S3-compatible store, under a prefix.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{Read, Write};
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use menba_model::{Code, Error, Hasher, IoContext, Result};
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::path::Path as Key;
use object_store::{ClientOptions, MultipartUpload, ObjectStore, ObjectStoreExt, RetryConfig};
use tokio::runtime::Runtime;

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
}

impl Bucket {
    /// Uses the keys in `environment` and no others: it never asks an instance's metadata service.
    pub fn new(location: &str, environment: &BTreeMap<String, String>) -> Result<Self> {
        let bad = |cause: &str| {
            Error::input(
                Code::BadBlobsUrl,
                format!("the blob store cannot be used: {cause}"),
            )
            .with_hint(
                "write s3://BUCKET/PREFIX, and set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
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
        let (Some(id), Some(secret)) = (
            variable(&["AWS_ACCESS_KEY_ID"]),
            variable(&["AWS_SECRET_ACCESS_KEY"]),
        ) else {
            return Err(bad("no access key is set"));
        };
        let token = variable(&["AWS_SESSION_TOKEN"]);
        let region = variable(&["AWS_REGION", "AWS_DEFAULT_REGION"]);
        // The client panics on what cannot be put in a header.
        let fits_header = |text: &&String| text.bytes().all(|byte| byte.is_ascii_graphic());
        if !token.iter().chain(&region).chain([&id]).all(fits_header) {
            return Err(bad(
                "a key, token or region holds a space or a character that is not ASCII",
            ));
        }
        let mut options = ClientOptions::new()
            .with_timeout_disabled()
            .with_read_timeout(Duration::from_secs(120));
        let mut builder = AmazonS3Builder::new()
            .with_bucket_name(url.authority())
            .with_access_key_id(id)
            .with_secret_access_key(secret)
            .with_region(region.map_or("us-east-1", String::as_str))
            .with_retry(RetryConfig {
                max_retries: 4,
                ..RetryConfig::default()
            });
        if let Some(token) = token {
            builder = builder.with_token(token);
        }
        if let Some(endpoint) =
            variable(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"])
        {
            let endpoint = url::Url::parse(endpoint).ok();
            let endpoint = endpoint
                .filter(|url| {
                    matches!(url.scheme(), "http" | "https") && !url.authority().contains('@')
                })
                .ok_or_else(|| bad("AWS_ENDPOINT_URL is not of the form https://HOST:PORT"))?;
            options = options.with_allow_http(endpoint.scheme() == "http");
            builder = builder.with_endpoint(endpoint);
        }
        // It fails only if the program has chosen a provider already.
        let _ = crate::tls_provider().install_default();
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build();
        Ok(Self {
            store: builder
                .with_client_options(options)
                .build()
                .map_err(|cause| bad(&cause.to_string()).caused_by(cause))?,
            prefix: Key::from_url_path(url.path())
                .map_err(|cause| bad(&cause.to_string()).caused_by(cause))?,
            url: url.into(),
            runtime: runtime.cannot("reach", location)?,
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
            PermissionDenied { .. } | Unauthenticated { .. } => {
                Error::input(Code::BadCredentials, message)
                    .with_hint("check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and their rights")
            }
            _ => Error::io(message)
                .with_hint("check the server and the bucket, and repeat the command"),
        }
    }

    fn failed_to_read(&self, object: Object, cause: object_store::Error) -> Error {
        match cause {
            object_store::Error::NotFound { .. } => object.broken("is missing"),
            cause => self.failed(cause),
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
        match self.runtime.block_on(self.store.head(&self.key(object))) {
            Ok(found) => Ok(Some(found.size)),
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            Err(cause) => Err(self.failed(cause)),
        }
    }

    fn range(&self, object: Object, range: Range<u64>) -> Result<Vec<u8>> {
        let bytes = self
            .runtime
            .block_on(self.store.get_range(&self.key(object), range));
        bytes
            .map(Vec::from)
            .map_err(|cause| self.failed_to_read(object, cause))
    }

    fn download(&self, object: Object, to: &mut dyn Write, name: &Path) -> Result<Stored> {
        let failed = |cause| self.failed_to_read(object, cause);
        self.runtime.block_on(async {
            let found = self.store.get(&self.key(object)).await.map_err(failed)?;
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
