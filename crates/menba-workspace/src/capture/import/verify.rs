//! Takes a bundle into the ledger, and verifies it.

use std::collections::BTreeMap;
use std::fs;

use menba_closure::MANIFEST;
use menba_closure::graph::{File, Import};
use menba_closure::signature::Trust;
use menba_model::rows::CacheEntry;
use menba_model::vocabulary::{RunKind, TerminalStatus};
use menba_model::{Code, Digest, Error, IoContext, Result, canonical};
use menba_pipeline::Source;
use menba_records::{hash_file, path_from_text};
use menba_store::{Batch, Select};
use serde_json::json;

use crate::Workspace;
use crate::capture::import::refusal::refusal;
use crate::history::recording::{Contract, Occurrence};
use crate::listing::{Listed, Shape, list};

const CACHE: &str = "import";

/// Captures a source's bundle and verifies the captured bytes, as an import run.
pub fn capture(
    workspace: &Workspace,
    store: impl Fn(&Listed, &Batch<'_>) -> Result<Digest>,
    name: &str,
    source: &Source,
) -> Result<Option<Import>> {
    let Some(spec) = &source.bundle else {
        return Ok(None);
    };
    let batch = workspace.blobs().batch()?;
    let mut files = BTreeMap::new();
    for file in list(workspace.root(), &spec.dir, Shape::Folder)?.unwrap_or_default() {
        files.insert(
            file.path[spec.dir.len() + 1..].to_owned(),
            store(&file, &batch)?,
        );
    }
    batch.commit()?;

    let trust_file = workspace.root().join(&spec.trust);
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
    if let Some(entry) = workspace.ledger().first(cached)? {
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
    let verified = verify(workspace, &files, &trust)?;
    workspace.ledger().write(|tx| match &verified {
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
    workspace: &Workspace,
    files: &BTreeMap<String, Digest>,
    trust: &Trust,
) -> Result<Result<String, String>> {
    let folder = workspace.scratch_folder()?;
    let copy = tempfile::tempdir_in(&folder).cannot("write to", &folder)?;
    for (path, digest) in files {
        let target = copy.path().join(path_from_text(path));
        fs::create_dir_all(target.parent().unwrap_or(copy.path())).cannot("write to", &folder)?;
        workspace.blobs().copy_to(*digest, &target)?;
    }
    let verdict = menba_closure::verify(copy.path(), Some(trust))?;
    Ok(match verdict.release {
        Some(release) if verdict.valid && verdict.authenticated => Ok(release),
        _ => Err(verdict.problems.join("; ")),
    })
}

/// Holds a source file to the bytes that were verified.
pub fn check_captured(import: Option<&Import>, source: &Source, file: &File) -> Result<()> {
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
