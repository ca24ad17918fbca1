//! Entities, activities and the agent.

use std::collections::HashSet;
use std::io;

use menba_closure::graph::File;
use menba_model::Id;

use super::relations::{bridge_of, exclusions};
use super::*;
use crate::files::{PARTS_ROOT, is_single};
use crate::records::batches;

fn text(value: &Option<String>) -> Option<Value<'_>> {
    value.as_deref().map(Value::Text)
}

fn entity<'a>(node: Node, attributes: &'a [(Term, Option<Value<'a>>)]) -> Element<'a> {
    Element {
        node,
        class: Class::Entity,
        attributes,
    }
}

impl Document<'_> {
    pub(super) fn entities(&self, visit: VisitElement<'_>) -> io::Result<()> {
        let release = self.release(visit)?;
        self.sources(visit)?;
        self.assertions(visit)?;
        let graph = self.export.graph();
        for file in &graph.files {
            self.file(file, release, visit)?;
        }
        for run in &graph.runs {
            for (node, _) in run.account.links.iter().filter_map(bridge_of) {
                let description = Value::Text("Stands for files that are not shown");
                visit(entity(node, &[(DESCRIPTION, Some(description))]))?;
            }
        }
        for (node, _, input, exclusion) in exclusions(self.export) {
            let assertion = exclusion
                .assertion
                .filter(|id| graph.assertion(*id).is_some());
            visit(Element {
                node,
                class: Class::Collection,
                attributes: &[
                    (TYPE, Some(Value::Text(exclusion.reason.as_str()))),
                    (
                        ABOUT,
                        Some(Value::Node(Node::file(self.export.file(input)?))),
                    ),
                    (
                        REFERENCES,
                        assertion.map(|id| Value::Node(Node::new(Kind::Assertion, id.into()))),
                    ),
                ],
            })?;
        }
        (graph.files.iter()).try_for_each(|file| self.records_of(file, visit))
    }

    fn release(&self, visit: VisitElement<'_>) -> io::Result<Option<Node>> {
        let Some(release) = self.export.release() else {
            return Ok(None);
        };
        let (project, version) = (&self.export.graph().project, self.export.version());
        let identity = (project, &release.name, &version, &release.outputs);
        let id = Id::derived("menba-export-release-v1", &identity);
        let node = Node::new(Kind::Release, id);
        visit(Element {
            node,
            class: Class::Collection,
            attributes: &[
                (NAME, Some(Value::Text(&release.name))),
                (VERSION, text(&version)),
                (RIGHTS, text(&release.license)),
            ],
        })?;
        Ok(Some(node))
    }

    fn sources(&self, visit: VisitElement<'_>) -> io::Result<()> {
        for source in self.export.named_sources() {
            visit(Element {
                node: Node::new(Kind::Collection, source.id.into()),
                class: Class::Collection,
                attributes: &[
                    (NAME, text(&source.name)),
                    (URL, source.url.as_deref().map(Value::Locator)),
                    (VERSION, text(&source.version)),
                    (RIGHTS, text(&source.license)),
                    (CREDIT, text(&source.attribution)),
                ],
            })?;
        }
        for source in self.export.opaque_sources() {
            visit(entity(
                Node::new(Kind::Restricted, source.id.into()),
                &[
                    (IDENTIFIER, Some(Value::Text(&source.id.to_string()))),
                    (ACCESS_RIGHTS, Some(Value::Text(source.class.as_str()))),
                    (CREDIT, text(&source.attribution)),
                ],
            ))?;
        }
        Ok(())
    }

    fn assertions(&self, visit: VisitElement<'_>) -> io::Result<()> {
        for assertion in &self.export.graph().assertions {
            visit(entity(
                Node::new(Kind::Assertion, assertion.id.into()),
                &[
                    (IDENTIFIER, Some(Value::Text(&assertion.id.to_string()))),
                    (TYPE, Some(Value::Text(&assertion.kind))),
                    (DESCRIPTION, Some(Value::Text(&assertion.reason))),
                    (LABEL, text(&assertion.name)),
                    (CREATOR, text(&assertion.author)),
                    (TEXT, text(&assertion.statement)),
                ],
            ))?;
        }
        Ok(())
    }

    fn file(&self, file: &File, release: Option<Node>, visit: VisitElement<'_>) -> io::Result<()> {
        let (node, source) = (Node::file(file), self.export.source_of(file));
        let mut released = self.export.release().into_iter().flat_map(|it| &it.outputs);
        let whole = match source {
            Some(source) => Some(Node::new(Kind::Collection, source.id.into())),
            None => release.filter(|_| released.any(|output| *output == file.id)),
        };
        let revision = source.and_then(|source| text(&source.commit).or(text(&source.version)));
        let digest = match is_single(file) {
            true => (SHA256, file.sha256.to_string()),
            false => (PARTS_DIGEST, format!("{PARTS_ROOT}:{}", file.sha256)),
        };
        let class = file.as_source().map(|origin| origin.class.as_str());
        visit(entity(
            node,
            &[
                (NAME, Some(Value::Text(&file.name))),
                (IS_PART_OF, whole.map(Value::Node)),
                (IDENTIFIER, revision),
                (digest.0, Some(Value::Text(&digest.1))),
                (ACCESS_RIGHTS, class.map(Value::Text)),
            ],
        ))?;
        for (place, part) in (1..).zip(&file.parts).filter(|_| !is_single(file)) {
            visit(entity(
                Node::within(file.id, Kind::Part, place),
                &[
                    (NAME, Some(Value::Text(&part.path))),
                    (IS_PART_OF, Some(Value::Node(node))),
                    (SHA256, Some(Value::Text(&part.sha256.to_string()))),
                ],
            ))?;
        }
        Ok(())
    }

    fn records_of(&self, file: &File, visit: VisitElement<'_>) -> io::Result<()> {
        let withdrawn = self.withdrawn.get(&file.id);
        let whole = (IS_PART_OF, Some(Value::Node(Node::file(file))));
        for row in withdrawn.into_iter().flat_map(RecordSet::iter) {
            visit(entity(
                Node::record(file.id, row),
                &[whole, (POSITION, Some(Value::Number(row)))],
            ))?;
        }
        let is_told = |row: &Row| withdrawn.is_none_or(|rows| !rows.contains(*row));
        for rows in batches(self.rows_of(file).filter(is_told)) {
            for (row, identity) in rows.iter().zip(self.export.identify(file, &rows)?) {
                let id = identity.as_ref().map(|it| it.id.to_string());
                let sha256 = identity
                    .as_ref()
                    .and_then(|it| Some(it.sha256?.to_string()));
                let key = identity.and_then(|mut it| match it.key.len() {
                    0 | 1 => it.key.pop(),
                    _ => Some(serde_json::Value::from(it.key).to_string()),
                });
                visit(entity(
                    Node::record(file.id, *row),
                    &[
                        whole,
                        (POSITION, Some(Value::Number(*row))),
                        (LABEL, text(&key)),
                        (IDENTIFIER, text(&id)),
                        (SHA256, text(&sha256)),
                    ],
                ))?;
            }
        }
        Ok(())
    }

    pub(super) fn activities(&self, visit: VisitElement<'_>) -> io::Result<()> {
        let graph = self.export.graph();
        for run in &graph.runs {
            let period = self.export.period(run);
            visit(Element {
                node: Node::run(run.id),
                class: Class::Activity,
                attributes: &[
                    (IDENTIFIER, Some(Value::Text(&run.id.to_string()))),
                    (LABEL, Some(Value::Text(&run.step))),
                    (TYPE, Some(Value::Text(run.kind.as_str()))),
                    (STARTED, period.map(|it| Value::Time(&it.started))),
                    (ENDED, period.map(|it| Value::Time(&it.finished))),
                ],
            })?;
        }
        let mut commits = HashSet::new();
        for source in &graph.sources {
            if let Some(node) = Node::commit(source).filter(|node| commits.insert(*node)) {
                visit(Element {
                    node,
                    class: Class::Activity,
                    attributes: &[(IDENTIFIER, text(&source.commit))],
                })?;
            }
        }
        Ok(())
    }

    /// It has no version: the graph does not say which one ran a step.
    pub(super) fn agents(&self, visit: VisitElement<'_>) -> io::Result<()> {
        visit(Element {
            node: Node::agent(),
            class: Class::SoftwareAgent,
            attributes: &[(NAME, Some(Value::Text("menba")))],
        })
    }
}
