//! The concept list, and the report that tells a pipeline which record each concept came from.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

use indexmap::IndexMap;
use menba_model::{IoContext, Result};
use serde_json::{Value, json};

use crate::context::Context;
use crate::iri;
use crate::model::{Concept, Role};
use crate::provenance::Run;
use crate::provenance::identity::with_slashes;
use crate::sources::SourceId;
use crate::writer::Draft;

/// By IRI, in first-seen order: each declaration of a concept.
pub(crate) struct ConceptList<'a>(IndexMap<&'a str, Vec<&'a Concept>>);

type Records = BTreeSet<(SourceId, u32)>;

impl<'a> ConceptList<'a> {
    pub fn new(cx: &'a Context<'_>) -> Self {
        let mut list = IndexMap::<_, Vec<_>>::new();
        for concept in cx.inputs.iter().flat_map(|input| &input.concepts) {
            list.entry(concept.node.iri.as_str())
                .or_default()
                .push(concept);
        }
        Self(list)
    }

    /// Of elements, relationships and views.
    pub fn counts(&self) -> [usize; 3] {
        let count = |name| {
            self.0
                .values()
                .filter(|found| kind(found[0]) == name)
                .count()
        };
        ["element", "relationship", "view"].map(count)
    }

    pub fn write(&self, cx: &Context<'_>, run: &Run, path: &Path) -> Result<()> {
        let mut list = Draft::create(path)?;
        for (iri, declarations) in &self.0 {
            let (node, place) = (&declarations[0].node, declarations[0].place);
            let record = json!({
                "iri": iri,
                "kind": kind(declarations[0]),
                "class": node.first(term!(rdf:"type")),
                "label": node.first(term!(skos:prefLabel)),
                "file": run.identities[place.source].path,
                "line": place.line,
            });
            writeln!(list, "{record}").cannot("write", path)?;
        }
        if let Some(folder) = cx.options.lineage_folder() {
            // One step may run several conversions.
            let name = iri::digest(&path.to_string_lossy(), 16);
            let report_path = folder.join(format!("arch-{name}.jsonl"));
            let mut report = Draft::create(&report_path)?;
            self.report(cx, path, &mut report)
                .cannot("write", &report_path)?;
            report.publish()?;
        }
        list.publish()
    }

    fn report(&self, cx: &Context<'_>, list: &Path, out: &mut impl Write) -> io::Result<()> {
        let paths: Vec<_> = cx
            .sources
            .all
            .iter()
            .map(|source| with_slashes(&source.path))
            .collect();
        let cite = |records: &Records| -> Value {
            let citations = records
                .iter()
                .map(|(source, row)| json!({"input": paths[*source], "row": row}));
            citations.collect()
        };
        let list = with_slashes(list);
        let mut cited = Records::new();
        for (index, declarations) in self.0.values().enumerate() {
            let records = records_of(declarations);
            writeln!(
                out,
                "{}",
                json!({"output": list, "row": index + 1, "from": cite(&records)})
            )?;
            cited.extend(records);
        }
        let graph = with_slashes(&cx.options.output);
        writeln!(
            out,
            "{}",
            json!({"output": graph, "row": 1, "from": cite(&cited)})
        )?;
        let read: BTreeSet<_> = cx.inputs.iter().flat_map(|input| &input.sources).collect();
        for source in read {
            for row in
                (1..=cx.sources.all[*source].rows).filter(|row| !cited.contains(&(*source, *row)))
            {
                writeln!(
                    out,
                    "{}",
                    json!({"exclude": paths[*source], "row": row, "reason": "out_of_scope"})
                )?;
            }
        }
        Ok(())
    }
}

/// A view comes from its shapes and lines too.
fn records_of(declarations: &[&Concept]) -> Records {
    let mut records = Records::new();
    for concept in declarations {
        let source = concept.place.source;
        records.insert((source, concept.place.row));
        if let Role::View(drawing) = &concept.role {
            records.extend(drawing.rows.iter().map(|row| (source, *row)));
        }
    }
    records
}

fn kind(concept: &Concept) -> &'static str {
    match concept.role {
        Role::Element => "element",
        Role::Relationship(_) => "relationship",
        Role::View(_) => "view",
        Role::Container => "container",
    }
}
