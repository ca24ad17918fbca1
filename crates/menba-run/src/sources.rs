//! Captures the sources that a `run` needs.

use menba_closure::graph::Graph;
use menba_model::Result;
use menba_pipeline::{Source, Step, reads_source};
use menba_workspace::{Event, capture};

use crate::runner::Runner;

impl Runner<'_> {
    pub(crate) fn capture_sources(&self, steps: &[&Step]) -> Result<Graph> {
        let name = &self.pipeline.project;
        let is_needed =
            |source: &&Source| self.options.steps.is_empty() || reads_source(steps, source);
        let sources: Vec<&Source> = self.pipeline.sources.values().filter(is_needed).collect();
        self.observer.event(Event::Planned {
            tasks: sources.len() + steps.len(),
        });
        let mut current = Graph {
            project: name.clone(),
            ..Graph::default()
        };
        for source in sources {
            capture::acquire(
                self.workspace,
                name,
                source,
                self.options.fetch,
                (self.known, self.digests),
                self.observer,
            )?;
            for release in self.capture.source(name, source)? {
                current.sources.push(release.node);
                current.files.extend(release.files);
            }
            self.observer.event(Event::Finished { task: &source.name });
        }
        Ok(current)
    }
}
