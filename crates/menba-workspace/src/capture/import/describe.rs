//! What an imported bundle says of its files and their rights.

use std::path::Path;

use menba_closure::graph::File;
use menba_closure::{Bundle, MANIFEST, within_license};
use menba_model::{Digest, Error, Result};
use menba_pipeline::{BundleSource, Pipeline, Source};
use menba_records::hash_file;

use crate::capture::import::refusal::refusal;

/// Gives a warning if the source declares a licence that does not apply as it stands.
fn describe(root: &Path, spec: &BundleSource, source: &mut Source) -> Result<Option<String>> {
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
    let (Some(signed), Some(declared)) = (&release.license, source.license.clone()) else {
        source.license = release.license;
        return Ok(None);
    };
    let license = source.license.insert(within_license(signed, &declared));
    Ok((*license != declared).then(|| {
        format!(
            "the source `{}` is under {license}: `license` cannot loosen what its bundle signs",
            source.name
        )
    }))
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
            let warning = describe(root, &spec, source).map_err(|error| refusal(&spec, error))?;
            pipeline.warnings.extend(warning);
        }
    }
    Ok(())
}
