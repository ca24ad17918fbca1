//! Bytes in and out, whatever records they hold.
pub(crate) mod archive;
pub(crate) mod bytes;
pub(crate) mod codec;
pub(crate) mod copier;
pub(crate) mod entry_points;
pub(crate) mod hashing;
pub(crate) mod inflate;
pub(crate) mod pad;
pub(crate) mod paged;
pub(crate) mod window;
