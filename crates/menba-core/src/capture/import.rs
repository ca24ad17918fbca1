//! Another menba release as a source.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use menba_closure::Bundle;
use menba_closure::graph::{self, File, Import};
use menba_closure::signature::Trust;
use menba_model::rows::CacheEntry;
use menba_model::vocabulary::{RunKind, TerminalStatus};
use menba_model::{Code, Digest, Error, IoContext, Result, canonical};
use menba_records::path_from_text;
use menba_store::Select;
use serde_json::json;

use super::{Capture, Shape, hash_file, list};
use crate::Project;
use crate::pipeline::{BundleSource, Pipeline, Source};
use crate::recording::{Contract, Occurrence};

const CACHE: &str = "import";
const MANIFEST: &str = "manifest.json";

impl Project {
    /// The pipeline, with what its imported bundles say of their files and their rights.
    pub(crate) fn pipeline_with_imports(&self) -> Result<Pipeline> {
        let mut pipeline = self.pipeline()?;
        for source in pipeline.sources.values_mut() {
            if let Some(spec) = source.bundle.clone() {
                describe(self.root(), &spec, source).map_err(|error| refusal(&spec, error))?;
            }
        }
        crate::curation::step::bind(self, &mut pipeline)?;
        Ok(pipeline)
    }

    /// The ledger's copy of the bundle that a source was imported from.
    pub(crate) fn imported_bundle(&self, source: &graph::Source) -> Result<Bundle> {
        let files = source.import.iter().flat_map(|import| &import.files);
        let parts = files.map(|(path, digest)| Ok((path.clone(), self.blobs().open(*digest)?)));
        Bundle::from_parts(parts.collect::<Result<_>>()?)
    }
}

/// A damaged bundle is a bad input here, not damage to this ledger.
fn refusal(spec: &BundleSource, cause: Error) -> Error {
    let message = format!(
        "menba.yaml, line {}: the bundle `{}` cannot be imported: {cause}",
        spec.line, spec.dir
    );
    let hint = cause
        .hint()
        .unwrap_or("get a whole copy of the release, and the public key of its signer");
    Error::refused(Code::InvalidBundle, message).with_hint(hint)
}

fn describe(root: &Path, spec: &BundleSource, source: &mut Source) -> Result<()> {
    let bundle = Bundle::open(root.join(&spec.dir))?;
    let graph = bundle.graph();
    let release = graph.release.clone().unwrap_or_default();
    let outputs: Vec<&File> = release
        .outputs
        .iter()
        .filter_map(|id| graph.file(*id))
        .collect();
    for (name, file) in &mut source.files {
        let released = outputs
            .iter()
            .find(|output| Some(output.name.as_str()) == spec.name_inside(name));
        let released = released.ok_or_else(|| {
            let names: Vec<String> = outputs
                .iter()
                .map(|output| format!("`{}/data/{}`", spec.dir, output.name))
                .collect();
            Error::not_found(format!("it does not release `{name}`"))
                .with_hint(format!("it releases {}", names.join(", ")))
        })?;
        file.file.profile = released.profile.clone();
    }
    let name = bundle.release().unwrap_or_default();
    let credits = graph
        .sources
        .iter()
        .filter_map(|source| source.attribution.clone());
    let credit = [format!("{}, release {name}", graph.project)]
        .into_iter()
        .chain(credits);
    source
        .attribution
        .get_or_insert_with(|| credit.collect::<Vec<_>>().join("; "));
    source.version.get_or_insert_with(|| name.into());
    source.license = source.license.take().or(release.license);
    Ok(())
}

pub(super) fn manifest_digest(root: &Path, source: &Source) -> Result<Option<Digest>> {
    source
        .bundle
        .as_ref()
        .map(|spec| hash_file(&root.join(&spec.dir).join(MANIFEST)))
        .transpose()
}

/// Captures a source's bundle and verifies the captured bytes, as an import run.
pub(super) fn capture(
    capture: &Capture<'_>,
    name: &str,
    source: &Source,
) -> Result<Option<Import>> {
    let Some(spec) = &source.bundle else {
        return Ok(None);
    };
    let project = capture.project;
    let batch = project.blobs().batch()?;
    let mut files = BTreeMap::new();
    for file in list(project.root(), &spec.dir, Shape::Folder)?.unwrap_or_default() {
        files.insert(
            file.path[spec.dir.len() + 1..].to_owned(),
            capture.store(&file, &batch)?,
        );
    }
    batch.commit()?;

    let trust_file = project.root().join(&spec.trust);
    let trust = Trust::read(&trust_file)?;
    let definition =
        json!({ "profile": "menba-import-v1", "trust": hash_file(&trust_file)?, "files": files });
    let key = canonical::root("menba-import-v1", &(name, &source.name, &definition));
    let import = |release, run| Import {
        release,
        manifest: files[MANIFEST],
        run,
        files: files.clone(),
    };
    let cached = Select::all()
        .eq(CacheEntry::NAMESPACE, CACHE)
        .eq(CacheEntry::KEY, key);
    if let Some(entry) = project.ledger().first(cached)? {
        return Ok(Some(import(
            canonical::parse(entry.value.as_bytes())?,
            entry.run_id,
        )));
    }

    let run = Occurrence::begin(
        name,
        &source.name,
        Contract::new(RunKind::Import, true, &definition),
        [],
    );
    let verified = verify(project, &files, &trust)?;
    project.ledger().write(|tx| match &verified {
        Ok(release) => {
            run.record(
                tx,
                TerminalStatus::Succeeded,
                &[],
                &json!({ "release": release }),
            )?;
            tx.put(&CacheEntry {
                namespace: CACHE.into(),
                key,
                run_id: Some(run.id),
                value: canonical::to_string(release),
            })
        }
        Err(problems) => run.record(
            tx,
            TerminalStatus::Failed,
            &[],
            &json!({ "error": problems }),
        ),
    })?;
    let release = verified
        .map_err(|problems| refusal(spec, Error::refused(Code::InvalidBundle, problems)))?;
    Ok(Some(import(release, Some(run.id))))
}

/// The release's name, or what is wrong with its bundle.
fn verify(
    project: &Project,
    files: &BTreeMap<String, Digest>,
    trust: &Trust,
) -> Result<Result<String, String>> {
    let folder = project.scratch_folder()?;
    let copy = tempfile::tempdir_in(&folder).cannot("write to", &folder)?;
    for (path, digest) in files {
        let target = copy.path().join(path_from_text(path));
        fs::create_dir_all(target.parent().unwrap_or(copy.path())).cannot("write to", &folder)?;
        project.blobs().copy_to(*digest, &target)?;
    }
    let verdict = menba_closure::verify(copy.path(), Some(trust))?;
    Ok(match verdict.release {
        Some(release) if verdict.valid && verdict.authenticated => Ok(release),
        _ => Err(verdict.problems.join("; ")),
    })
}

/// Holds a source file to the bytes that were verified.
pub(super) fn check_captured(import: Option<&Import>, source: &Source, file: &File) -> Result<()> {
    let (Some(import), Some(spec)) = (import, &source.bundle) else {
        return Ok(());
    };
    match file
        .parts
        .iter()
        .find(|part| import.files.get(&part.path[spec.dir.len() + 1..]) != Some(&part.sha256))
    {
        Some(part) => Err(refusal(
            spec,
            Error::refused(
                Code::FileChanged,
                format!("`{}` changed during the import", part.path),
            ),
        )),
        None => Ok(()),
    }
}
