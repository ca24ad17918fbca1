//! The identity of a source's captured state, and its rows in the ledger.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Mutex;

use indexmap::IndexMap;
use menba_closure::graph;
use menba_closure::graph::{File, Origin, Part, Retention, SourceOrigin};
use menba_model::rows::{SourceArtifact, SourceSystem};
use menba_model::vocabulary::{EndpointKind, EvidenceClass, Role};
use menba_model::{ArtifactId, Code, Digest, Error, Id, Result, SourceId, canonical, rows};
use menba_pipeline::{FileSpec, Source, SourceFile};
use menba_records::{FileBytes, Format, Profile, path_from_text};
use menba_store::Tx;
use rayon::prelude::*;
use serde_json::json;

use crate::capture::database::{Committed, drop_logs};
use crate::capture::import;
use crate::history::artifact::Artifact;
use crate::history::assertions::declared_row;
use crate::history::recording::{Edge, record_file};
use crate::listing;
use crate::listing::{Listed, Shape};

/// One source release: the artifacts of a source that share an evidence class.
pub struct SourceRelease {
    pub node: graph::Source,
    /// Not yet indexed.
    pub files: Vec<File>,
    name: String,
    system: Id,
    key: Digest,
    inventory_root: Digest,
    artifacts: Vec<(ArtifactId, Artifact, Retention)>,
}

/// The source files that read one path, such as the tables of a database.
struct Readers<'a> {
    artifact: Artifact,
    files: Vec<&'a SourceFile>,
    /// How each of them reads it.
    profiles: Vec<Profile>,
}

impl<'a> Readers<'a> {
    fn find(
        root: &Path,
        files: Vec<&'a SourceFile>,
        digest: &(impl Fn(&Listed, Retention) -> Result<Digest> + Sync),
    ) -> Result<Self> {
        let FileSpec {
            path,
            line,
            profile,
            ..
        } = &files[0].file;
        let shape = Shape::of(&files[0].file);
        let mut listed = listing::list(root, path, shape)?.ok_or_else(|| {
            let message = format!("menba.yaml, line {line}: the source file `{path}` is not there");
            Error::input(Code::MissingFile, message)
                .with_hint("put it there, mend its path, or give it a URL under `fetch`")
        })?;
        let retention = retention(&files);
        // A folder is taken with its logs, and so is read as it is.
        let may_be_database =
            shape == Shape::File || matches!(profile.format, Format::Sqlite | Format::Opaque);
        if may_be_database {
            drop_logs(root, &mut listed);
        }
        let sizes = Mutex::new(HashMap::new());
        let mut artifact = Artifact::of(path, shape, &listed, |file| {
            let committed = may_be_database.then(|| Committed::of(root, file));
            let Some(committed) = committed.transpose()?.flatten() else {
                return digest(file, retention);
            };
            if retention != Retention::Retained {
                let message = format!(
                    "`{}` has a log beside it, and `retain: false` keeps no copy with the log applied",
                    file.path
                );
                return Err(Error::input(Code::UnfitFile, message).with_hint(
                    "close the program that uses it, then read it once with `sqlite3`",
                ));
            }
            let size = committed.file.metadata.len();
            sizes
                .lock()
                .expect("no holder panics")
                .insert(file.path.clone(), size);
            digest(&committed.file, retention)
        })?;
        let sizes = sizes.into_inner().expect("no holder panics");
        for part in &mut artifact.parts {
            part.size = sizes.get(&part.path).copied().unwrap_or(part.size);
        }
        let open = |part: &Part| FileBytes::open(root.join(path_from_text(&part.path)));
        let profiles = files.iter().map(|it| artifact.reading(&it.file, open));
        let profiles = profiles.collect::<Result<_>>()?;
        Ok(Self {
            artifact,
            files,
            profiles,
        })
    }
}

fn retention(files: &[&SourceFile]) -> Retention {
    if files.iter().all(|file| file.retain) {
        Retention::Retained
    } else if files.iter().any(|file| file.fetch.is_some()) {
        Retention::Reacquirable
    } else {
        Retention::Unretained
    }
}

/// Finds a source's files in the project, and names the state that they are in.
///
/// Files with `private` fields form a release of their own, so that no public id covers their digests.
pub fn survey(
    root: &Path,
    project: &str,
    source: &Source,
    digest: impl Fn(&Listed, Retention) -> Result<Digest> + Sync,
) -> Result<Vec<SourceRelease>> {
    let mut by_path: IndexMap<&str, Vec<&SourceFile>> = IndexMap::new();
    for file in source.files.values() {
        by_path.entry(&file.file.path).or_default().push(file);
    }
    by_path.sort_keys();
    let read: Vec<Result<Readers<'_>>> = by_path
        .into_values()
        .collect::<Vec<_>>()
        .into_par_iter()
        .map(|files| Readers::find(root, files, &digest))
        .collect();
    let mut by_class: IndexMap<EvidenceClass, Vec<Readers<'_>>> = IndexMap::new();
    for readers in read {
        let readers = readers?;
        let is_private = readers.files.iter().any(|file| !file.private.is_empty());
        let class = if is_private {
            EvidenceClass::Restricted
        } else {
            source.evidence
        };
        by_class.entry(class).or_default().push(readers);
    }
    let manifest = import::manifest_digest(root, source)?;
    let release = |(class, readers)| SourceRelease::new(project, source, manifest, class, readers);
    Ok(by_class.into_iter().map(release).collect())
}

impl SourceRelease {
    fn new(
        project: &str,
        source: &Source,
        manifest: Option<Digest>,
        class: EvidenceClass,
        readers: Vec<Readers<'_>>,
    ) -> Self {
        let system = Id::derived("menba-source-system-v1", &(project, &source.name));
        let inventory = readers.iter().map(
            |Readers {
                 artifact, files, ..
             }| {
                (
                    &artifact.path,
                    artifact.size(),
                    artifact.sha256(),
                    retention(files),
                )
            },
        );
        let inventory_root = canonical::inventory_root("menba-source-inventory-v1", inventory);
        let key = canonical::root(
            "menba-source-release-key-v1",
            &(&source.version, manifest, inventory_root),
        );
        let id = SourceId::derived("menba-source-release-v1", &(system, key));
        let mut files = Vec::new();
        let mut artifacts = Vec::new();
        for readers in readers {
            let retention = retention(&readers.files);
            let artifact = readers.artifact;
            let artifact_id = ArtifactId::derived(
                "menba-source-artifact-v1",
                &(id, &artifact.path, artifact.sha256()),
            );
            files.extend(
                readers
                    .files
                    .iter()
                    .zip(readers.profiles)
                    .map(|(spec, profile)| {
                        let origin = SourceOrigin {
                            source: id,
                            class,
                            retention,
                            private: spec.private.clone(),
                            license_field: spec.license_field.clone(),
                        };
                        artifact.file(
                            artifact_id,
                            &spec.file.name,
                            profile,
                            Origin::Source(origin),
                        )
                    }),
            );
            artifacts.push((artifact_id, artifact, retention));
        }
        let node = graph::Source {
            id,
            class,
            system: Some(system),
            name: Some(source.name.clone()),
            url: source.url.clone(),
            version: source.version.clone(),
            license: source.license.clone(),
            attribution: source.attribution.clone(),
            commit: None,
            import: None,
            inherits: None,
        };
        Self {
            node,
            files,
            name: source.name.clone(),
            system,
            key,
            inventory_root,
            artifacts,
        }
    }

    pub fn record(&self, tx: &mut Tx<'_>, project: &str) -> Result<()> {
        tx.ensure(&SourceSystem {
            id: self.system,
            project: project.into(),
            system_key: self.name.clone(),
        })?;
        tx.ensure(&rows::SourceRelease {
            id: self.node.id,
            system_id: self.system,
            release_key: self.key.to_string(),
            artifact_count: self.artifacts.len() as u64,
            inventory_root: self.inventory_root,
            details: canonical::to_string(&json!({
                "key_scheme": "menba-source-release-key-v1",
                "version": self.node.version,
                "commit": self.node.commit,
                "import": self.node.import,
            })),
        })?;
        for (id, artifact, retention) in &self.artifacts {
            tx.ensure(&SourceArtifact {
                id: *id,
                release_id: self.node.id,
                locator: artifact.path.clone(),
                size: artifact.size(),
                sha256: artifact.sha256(),
                retention: *retention,
                parts: canonical::to_string(artifact),
            })?;
        }
        self.files
            .iter()
            .try_for_each(|file| record_file(tx, file))?;
        record_rights(tx, project, &self.node)
    }
}

/// Records the declared licence and credit as assertions about the source release.
pub fn record_rights(tx: &mut Tx<'_>, project: &str, source: &graph::Source) -> Result<()> {
    let declared = [
        (Role::RightsBasis, "license", &source.license),
        (Role::AttributionBasis, "attribution", &source.attribution),
    ];
    for (role, kind, statement) in declared
        .into_iter()
        .filter(|(_, _, statement)| statement.is_some())
    {
        let payload = json!({ "source": source.name, "statement": statement });
        let row = declared_row(project, kind, "declared in the pipeline file", &payload);
        tx.ensure(&row)?;
        let (from, to) = (
            (EndpointKind::Assertion, row.id.into()),
            (EndpointKind::SourceRelease, source.id.into()),
        );
        Edge {
            role,
            from,
            to,
            run: None,
            coverage: None,
        }
        .record(tx, &json!({}))?;
    }
    Ok(())
}
