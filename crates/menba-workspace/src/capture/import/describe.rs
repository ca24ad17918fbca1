//! What an imported bundle says of its files and their rights.

use std::path::Path;

use menba_closure::graph::File;
use menba_closure::{Bundle, MANIFEST};
use menba_model::{Digest, Error, Result};
use menba_pipeline::{BundleSource, Pipeline, Source};
use menba_records::hash_file;

use crate::capture::import::refusal::refusal;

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

pub fn manifest_digest(root: &Path, source: &Source) -> Result<Option<Digest>> {
    source
        .bundle
        .as_ref()
        .map(|spec| hash_file(&root.join(&spec.dir).join(MANIFEST)))
        .transpose()
}

/// Fills in each source that is a bundle.
pub fn describe_imports(root: &Path, pipeline: &mut Pipeline) -> Result<()> {
    for source in pipeline.sources.values_mut() {
        if let Some(spec) = source.bundle.clone() {
            describe(root, &spec, source).map_err(|error| refusal(&spec, error))?;
        }
    }
    Ok(())
}
