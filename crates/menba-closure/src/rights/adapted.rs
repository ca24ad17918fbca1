//! Which source files a release adapts, as opposed to passing them on unchanged.

use std::collections::HashSet;

use menba_model::FileId;

use crate::graph::{File, Graph, Nodes, Release};

/// The files that were read on the way to a released output that is no copy of source files.
///
/// It needs the private graph, since only that lists the parts of a source.
pub(super) fn adapted_files(graph: &Graph, release: &Release) -> HashSet<FileId> {
    let sources = graph.files.iter().filter(|file| file.as_source().is_some());
    let parts = sources.flat_map(|file| &file.parts);
    let originals: HashSet<_> = parts.map(|part| part.sha256).collect();
    let is_changed = |file: &&File| file.parts.iter().any(|it| !originals.contains(&it.sha256));

    let nodes = Nodes::of(graph);
    let released = release.outputs.iter().map(|id| nodes.files[id]);
    let makers = released.filter(is_changed).filter_map(File::as_output);
    let runs = nodes.ancestors(makers.map(|output| output.run).collect());
    let inputs = runs.iter().flat_map(|id| &nodes.runs[id].inputs);
    inputs.map(|input| input.file).collect()
}
