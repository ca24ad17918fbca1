//! The ledger and the blob store of menba.
//!
//! Write blobs, commit their [`Batch`], and only then write the rows that name them. A crash then
//! leaves garbage, never a row without its blob.

mod blobs;
mod ledger;

pub use blobs::{Batch, Blobs, Deferral, Listing, PACK_FROM, Sizes, Stored};
pub use ledger::{Collection, Ledger, Migrated, Pin, Select, Tx};

#[cfg(not(all(feature = "postgres", feature = "s3")))]
fn not_built(service: &str) -> menba_model::Error {
    menba_model::Error::input(
        menba_model::Code::Unsupported,
        format!("this build of menba cannot use {service}"),
    )
    .with_hint("build it with `--features team`")
}

/// An error's text, and that of each cause that it does not quote itself.
#[cfg(feature = "s3")]
fn with_sources(error: &dyn std::error::Error) -> String {
    let mut text = error.to_string();
    for source in std::iter::successors(error.source(), |cause| cause.source()) {
        let said = source.to_string();
        if !text.contains(&said) {
            text = format!("{text}: {said}");
        }
    }
    text
}

/// `ring`, which menba hashes with anyway. rustls deprecates it for having no post-quantum keys.
#[cfg(feature = "s3")]
#[allow(deprecated)]
fn tls_provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}
