//! Architecture models to RDF, with PROV-O provenance.
//!
//! Five readers turn their notation into one in-memory model, and one emitter writes it.
//!
//! ```
//! use menba_arch::{Notation, Options, convert, validate, Validation};
//!
//! let folder = tempfile::tempdir()?;
//! let input = folder.path().join("library.puml");
//! std::fs::write(&input, "@startuml\nclass Shelf\nShelf --> Book : stores\n@enduml\n")?;
//!
//! let output = folder.path().join("library.trig");
//! let mut options = Options::new(Notation::PlantUml, "https://example.org/kg/", &output);
//! options.inputs.push(input);
//! let conversion = convert(&options)?;
//! assert_eq!((conversion.elements, conversion.relationships), (2, 1));
//! assert!(validate(&Validation::new(&output))?.conforms);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[macro_use]
mod terms;

mod config;
mod context;
mod convert;
mod diagnostic;
mod emit;
mod iri;
mod lineage;
mod model;
mod notation;
mod options;
mod provenance;
mod revision;
mod sources;
mod syntax;
mod validate;
mod writer;

pub use convert::{Conversion, convert};
pub use diagnostic::Warning;
pub use options::{Build, Format, GitFacts, Notation, Options, RunTimestamp};
pub use validate::{SHAPES, Validation, ValidationReport, Violation, validate};

/// How deep XML, YAML, JSON, blocks, includes and macro calls may nest.
const MAX_DEPTH: usize = 128;
/// How much text aliases, includes, variables and macros may add to one input.
const MAX_EXPANSION: usize = 16 << 20;
