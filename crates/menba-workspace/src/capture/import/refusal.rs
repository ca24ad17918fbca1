//! The error for a bundle that cannot be imported.

use menba_model::{Code, Error};
use menba_pipeline::BundleSource;

/// A damaged bundle is a bad input here, not damage to this ledger.
pub(crate) fn refusal(spec: &BundleSource, cause: Error) -> Error {
    let message = format!(
        "menba.yaml, line {}: the bundle `{}` cannot be imported: {cause}",
        spec.line, spec.dir
    );
    let hint = cause
        .hint()
        .unwrap_or("get a whole copy of the release, and the public key of its signer");
    Error::refused(Code::InvalidBundle, message).with_hint(hint)
}
