//! The PROV exports, each to its file.

use std::path::Path;

use menba_model::Result;

use super::{BaseIri, json, turtle};
use crate::Export;
use crate::target::Target;

impl Export {
    /// Writes PROV-O in Turtle, or in N-Triples if `out` ends in `.nt`.
    pub fn prov_o(&self, base: &BaseIri, out: &Path) -> Result<()> {
        let is_n_triples = out
            .extension()
            .is_some_and(|it| it.eq_ignore_ascii_case("nt"));
        Target::claim(out, self.readers())?.write_file(|out| {
            if is_n_triples {
                turtle::write_n_triples(self, base, out)
            } else {
                turtle::write_turtle(self, base, out)
            }
        })
    }

    pub fn prov_json(&self, base: &BaseIri, out: &Path) -> Result<()> {
        Target::claim(out, self.readers())?.write_file(|out| json::write(self, base, out))
    }
}
