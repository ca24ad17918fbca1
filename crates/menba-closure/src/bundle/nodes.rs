//! The public graph as JSON Lines: a node a line.

use menba_model::{Error, Result, canonical};
use serde::{Deserialize, Serialize};

use super::layout::GRAPH;
use crate::graph::{
    Assertion, Corpus, Disclosure, Excerpt, File, Graph, Release, Run, Source, Terms,
};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Node {
    Project(String),
    Release(Box<Release>),
    Source(Box<Source>),
    File(Box<File>),
    Run(Box<Run>),
    Assertion(Assertion),
    Excerpt(Excerpt),
    Terms(Terms),
    Corpus(Corpus),
}

pub(crate) fn write(graph: &Graph) -> Vec<u8> {
    let graph = graph.clone();
    let disclosure = graph.disclosure.unwrap_or_default();
    let mut nodes = vec![Node::Project(graph.project)];
    nodes.extend(graph.release.map(Box::new).map(Node::Release));
    nodes.extend(graph.sources.into_iter().map(Box::new).map(Node::Source));
    nodes.extend(graph.files.into_iter().map(Box::new).map(Node::File));
    nodes.extend(graph.runs.into_iter().map(Box::new).map(Node::Run));
    nodes.extend(graph.assertions.into_iter().map(Node::Assertion));
    nodes.extend(disclosure.excerpts.into_iter().map(Node::Excerpt));
    nodes.extend(disclosure.terms.into_iter().map(Node::Terms));
    nodes.extend(disclosure.corpus.map(Node::Corpus));
    let mut lines = Vec::new();
    for node in &nodes {
        lines.extend(canonical::to_vec(node));
        lines.push(b'\n');
    }
    lines
}

pub(crate) fn read(lines: &[u8]) -> Result<Graph> {
    let mut graph = Graph::default();
    let mut disclosure = Disclosure::default();
    for (index, line) in lines.split_inclusive(|byte| *byte == b'\n').enumerate() {
        let damaged =
            |cause: &str| Error::integrity(format!("`{GRAPH}` line {}: {cause}", index + 1));
        match (
            index,
            canonical::parse(line).map_err(|cause| damaged(cause.message()))?,
        ) {
            (0, Node::Project(project)) => graph.project = project,
            (1, Node::Release(release)) => graph.release = Some(*release),
            (2.., Node::Source(source)) => graph.sources.push(*source),
            (2.., Node::File(file)) => graph.files.push(*file),
            (2.., Node::Run(run)) => graph.runs.push(*run),
            (2.., Node::Assertion(assertion)) => graph.assertions.push(assertion),
            (2.., Node::Excerpt(excerpt)) => disclosure.excerpts.push(excerpt),
            (2.., Node::Terms(terms)) => disclosure.terms.push(terms),
            (2.., Node::Corpus(corpus)) if disclosure.corpus.is_none() => {
                disclosure.corpus = Some(corpus)
            }
            _ => return Err(damaged("this node is out of place")),
        }
    }
    if graph.release.is_none() {
        return Err(Error::integrity(format!("`{GRAPH}` has no release")));
    }
    graph.disclosure = Some(disclosure);
    Ok(graph)
}
