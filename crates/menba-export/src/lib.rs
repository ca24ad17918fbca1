//! Standard provenance formats out of menba.
//!
//! A public [`Export`] holds nothing but a bundle, so no writer can show what the bundle does not.
//!
//! ```no_run
//! use menba_export::Export;
//!
//! let export = Export::of_bundle("dist/regions-1".as_ref())?;
//! export.parquet("pairs.parquet".as_ref())?;
//! # Ok::<(), menba_model::Error>(())
//! ```

mod croissant;
mod croissant_fields;
mod export;
mod files;
mod in_toto;
mod json;
mod openlineage;
mod pairs;
mod prov;
mod records;
mod ro_crate;
mod target;

pub use export::Export;
pub use prov::BaseIri;
