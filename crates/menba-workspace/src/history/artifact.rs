//! The bytes that a path, a glob or a folder names.

use menba_closure::graph::{BlobRef, File, Origin, Part};
use menba_model::{ArtifactId, Digest, Result};
use menba_pipeline::FileSpec;
use menba_store::Stored;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::listing::{Listed, Shape};

/// Its parts are not indexed: they count no records.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Artifact {
    pub path: String,
    pub shape: Shape,
    pub parts: Vec<Part>,
}

impl Artifact {
    pub fn of(
        path: &str,
        shape: Shape,
        files: &[Listed],
        digest: impl Fn(&Listed) -> Result<Digest> + Sync,
    ) -> Result<Self> {
        let part = |file: &Listed| {
            let sha256 = digest(file)?;
            Ok(Part {
                path: file.path.clone(),
                sha256,
                size: file.metadata.len(),
                records: 0,
                index: None,
            })
        };
        Ok(Self {
            path: path.into(),
            shape,
            parts: files.par_iter().map(part).collect::<Result<_>>()?,
        })
    }

    /// One file that menba itself wrote.
    pub fn stored(path: &str, stored: Stored) -> Self {
        Self {
            path: path.into(),
            shape: Shape::File,
            parts: vec![Part {
                path: path.into(),
                sha256: stored.digest,
                size: stored.size,
                records: 0,
                index: None,
            }],
        }
    }

    pub fn sha256(&self) -> Digest {
        match (self.shape, self.parts.as_slice()) {
            (Shape::File, [part]) => part.sha256,
            (_, parts) => Part::root_of(parts),
        }
    }

    /// The bytes of its parts.
    pub fn blobs(&self) -> impl Iterator<Item = BlobRef<'_>> {
        let Self {
            path: _,
            shape: _,
            parts,
        } = self;
        parts.iter().flat_map(Part::blobs)
    }

    pub fn size(&self) -> u64 {
        self.parts.iter().map(|part| part.size).sum()
    }

    /// The node of this artifact read as `spec` says, with its records not yet counted.
    pub fn file(&self, id: ArtifactId, spec: &FileSpec, origin: Origin) -> File {
        File {
            id: File::id_of(id, &spec.profile),
            artifact: id,
            name: spec.name.clone(),
            origin,
            profile: spec.profile.clone(),
            sha256: self.sha256(),
            size: self.size(),
            records: 0,
            parts: self.parts.clone(),
        }
    }
}
