//! The bytes that a path, a glob or a folder names.

use menba_closure::graph::{BlobRef, File, Origin, Part};
use menba_model::{ArtifactId, Digest, Result};
use menba_pipeline::FileSpec;
use menba_records::{Bytes, Profile, Shard};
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
                executable: false,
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
                executable: false,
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

    /// How `spec` reads it, with what its first shard adds, such as the delimiter.
    pub fn reading(
        &self,
        spec: &FileSpec,
        open: impl FnOnce(&Part) -> Result<Bytes>,
    ) -> Result<Profile> {
        let first = self.parts.iter().find(|part| part.size > 0);
        match first.filter(|part| spec.profile.is_unsettled(&part.path)) {
            None => Ok(spec.profile.clone()),
            Some(part) => spec.profile.settled(Shard {
                path: part.path.clone(),
                bytes: open(part)?,
                index: None,
            }),
        }
    }

    /// The node of this artifact as `profile` reads it, with its records not yet counted.
    pub fn file(&self, id: ArtifactId, name: &str, profile: Profile, origin: Origin) -> File {
        File {
            id: File::id_of(id, &profile),
            artifact: id,
            name: name.into(),
            origin,
            profile,
            sha256: self.sha256(),
            size: self.size(),
            records: 0,
            parts: self.parts.clone(),
        }
    }
}
