//! Gives a candidate the whole project's `private` and `public` fields.

use menba_closure::graph::{File, Graph, Origin, Privacy, Retention};
use menba_pipeline::{Pipeline, Source};

/// Whether `check` reads the source even if the release does not.
pub(crate) fn bears_on_privacy(pipeline: &Pipeline, source: &Source) -> bool {
    let mut files = source.files.values();
    files.any(|file| !file.private.is_empty() || !file.public.is_empty()) && has_private(pipeline)
}

fn has_private(pipeline: &Pipeline) -> bool {
    let mut sources = pipeline.sources.values().flat_map(|it| it.files.values());
    let mut outputs = pipeline.steps.values().flat_map(|it| it.outputs.values());
    sources.any(|file| !file.private.is_empty()) || outputs.any(|file| !file.private.is_empty())
}

/// `present` has the source files as they lie in the project now.
pub(crate) fn declare(graph: &mut Graph, pipeline: &Pipeline, selection: &Graph, present: &Graph) {
    let mut privacy = Privacy::default();
    for (name, spec) in pipeline.sources.values().flat_map(|source| &source.files) {
        if !spec.public.is_empty() {
            privacy.public.insert(name.clone(), spec.public.clone());
        }
        if spec.private.is_empty() && spec.public.is_empty() || graph.file_named(name).is_some() {
            continue;
        }
        let file = match present.file_named(name) {
            // It may have changed since the last run, or never have been captured.
            Some(file) => Some(as_source(file, &spec.private, Some(Retention::Unretained))),
            None if spec.private.is_empty() => continue,
            None => (selection.file_named(name)).map(|file| as_source(file, &spec.private, None)),
        };
        match file {
            Some(file) => graph.beside.push(file),
            None => privacy.absent.push(name.clone()),
        }
    }
    for (name, spec) in pipeline.steps.values().flat_map(|step| &step.outputs) {
        if spec.private.is_empty() {
            continue;
        }
        privacy.private.insert(name.clone(), spec.private.clone());
        match (graph.file_named(name), selection.file_named(name)) {
            (Some(_), _) => {}
            (None, Some(file)) => graph.beside.push(file.clone()),
            (None, None) => privacy.absent.push(name.clone()),
        }
    }
    if let Some(release) = &mut graph.release {
        release.privacy = (privacy != Privacy::default()).then_some(privacy);
    }
}

fn as_source(file: &File, private: &[String], retention: Option<Retention>) -> File {
    let mut file = file.clone();
    if let Origin::Source(origin) = &mut file.origin {
        origin.private = private.to_vec();
        origin.retention = retention.unwrap_or(origin.retention);
    }
    file
}
