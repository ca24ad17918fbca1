//! An RO-Crate 1.2: a folder with the outputs, and a description of how they were made.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

use jiff::Timestamp;
use menba_closure::graph::{File, Part, Run, Source};
use menba_model::{Code, Error, FileId, Id, Result};
use menba_records::{Bytes, copy_and_hash, path_from_text};
use serde_json::{Value, json};

use crate::Export;
use crate::files::{PARTS_ROOT, data_path, is_single, license_url, media_type, path_iri, segment};
use crate::json::write_document;
use crate::target::Target;

const METADATA: &str = "ro-crate-metadata.json";
const ATTRIBUTION: &str = "ATTRIBUTION.md";

fn reference(id: impl Into<Value>) -> Value {
    json!({ "@id": id.into() })
}

fn local(kind: &str, id: Id) -> String {
    format!("#{kind}-{id}")
}

fn license_id(expression: &str) -> String {
    license_url(expression).unwrap_or_else(|| format!("#license-{}", segment(expression)))
}

fn part_id(part: &Part) -> String {
    path_iri(&data_path(part))
}

impl Export {
    /// Writes a new folder, dated `now`. It copies the outputs, so it refuses where they rest on
    /// withdrawn records.
    pub fn ro_crate(&self, now: Timestamp, out: &Path) -> Result<()> {
        if let Some(cause) = self.withdrawal() {
            let message = format!("a crate would copy withdrawn data: {cause}");
            return Err(Error::refused(Code::Withdrawn, message).with_hint(
                "run the pipeline again, and export a release that is made without it",
            ));
        }
        let metadata = self.crate_metadata(now)?;
        Target::claim(out, self.readers())?.write_folder(|draft| {
            for (file, shard, part) in self.output_parts()? {
                let dataset = self.evidence().dataset(file)?;
                let bytes = &dataset.shards()[shard].bytes;
                let path = path_from_text(&data_path(part));
                draft.add(&path, |writer| {
                    copy(part, bytes, (writer, &out.join(&path)))
                })?;
            }
            if let Some(bundle) = self.bundle() {
                let credits = bundle.expanded(ATTRIBUTION)?;
                draft.add(ATTRIBUTION.as_ref(), |out| out.write_all(&credits))?;
            }
            draft.add(METADATA.as_ref(), |out| write_document(out, metadata))
        })
    }

    fn crate_metadata(&self, now: Timestamp) -> Result<Value> {
        let (graph, outputs) = (self.graph(), self.outputs()?);
        let parts = self.output_parts()?.into_iter().map(|(file, _, part)| {
            json!({
                "@id": part_id(part),
                "@type": "File",
                "name": part.path,
                "encodingFormat": media_type(file),
                "contentSize": part.size.to_string(),
                "sha256": part.sha256,
            })
        });
        let credits = self.bundle().map(|_| {
            json!({ "@id": ATTRIBUTION, "@type": "File", "name": "Attribution", "encodingFormat": "text/markdown" })
        });
        let payload: Vec<Value> = parts.chain(credits).collect();
        let ids = |entities: &[Value]| -> Value {
            entities
                .iter()
                .map(|entity| reference(entity["@id"].clone()))
                .collect()
        };
        let sources: Vec<Value> = graph.sources.iter().map(source_entity).collect();
        let actions: Vec<Value> = graph
            .runs
            .iter()
            .map(|run| self.action(run, &outputs))
            .collect();

        let mut entities = vec![
            json!({
                "@id": METADATA,
                "@type": "CreativeWork",
                "conformsTo": reference("https://w3id.org/ro/crate/1.2"),
                "about": reference("./"),
            }),
            json!({
                "@id": "./",
                "@type": "Dataset",
                "name": self.name(),
                "description": self.description(),
                "version": self.version(),
                "datePublished": format!("{now:.0}"),
                "license": self.license().map(license_id).map(reference),
                "hasPart": ids(&payload),
                "isBasedOn": ids(&sources),
                "mentions": ids(&actions),
            }),
        ];
        entities.extend(payload.into_iter().chain(sources).chain(actions));
        let absent = graph.files.iter().filter(|file| !outputs.contains(file));
        entities.extend(absent.map(absent_file));
        for run in &graph.runs {
            let id = local("step", run.id.into());
            entities.push(json!({ "@id": id, "@type": "SoftwareApplication", "name": run.step }));
            if run.account.hidden.as_ref().is_some_and(|it| it.outputs) {
                let (id, name) = (
                    local("undisclosed", run.id.into()),
                    "Files that are not shown",
                );
                entities.push(json!({ "@id": id, "@type": "CreativeWork", "name": name }));
            }
        }
        let licenses = graph.sources.iter().filter_map(|it| it.license.as_deref());
        let licenses: BTreeSet<&str> = licenses.chain(self.license()).collect();
        entities.extend(licenses.into_iter().map(|expression| {
            json!({ "@id": license_id(expression), "@type": "CreativeWork", "name": expression })
        }));
        Ok(json!({ "@context": "https://w3id.org/ro/crate/1.2/context", "@graph": entities }))
    }

    fn action(&self, run: &Run, outputs: &[&File]) -> Value {
        let entities_of = |files: &mut dyn Iterator<Item = FileId>| {
            let mut ids = Vec::new();
            for file in files {
                match outputs.iter().find(|output| output.id == file) {
                    Some(output) => ids.extend(output.parts.iter().map(part_id)),
                    None => ids.push(local("file", file.into())),
                }
            }
            ids
        };
        let mut objects = entities_of(&mut run.inputs.iter().map(|input| input.file));
        let mut results = entities_of(&mut run.outputs.iter().copied());
        if let Some(hidden) = &run.account.hidden {
            objects.extend(
                hidden
                    .sources
                    .iter()
                    .map(|id| local("source", (*id).into())),
            );
            objects.extend(
                hidden
                    .runs
                    .iter()
                    .map(|id| local("undisclosed", (*id).into())),
            );
            results.extend(hidden.outputs.then(|| local("undisclosed", run.id.into())));
        }
        let period = self.period(run);
        json!({
            "@id": local("run", run.id.into()),
            "@type": "CreateAction",
            "name": run.step,
            "instrument": reference(local("step", run.id.into())),
            "object": objects.into_iter().map(reference).collect::<Value>(),
            "result": results.into_iter().map(reference).collect::<Value>(),
            "startTime": period.map(|it| &it.started),
            "endTime": period.map(|it| &it.finished),
        })
    }
}

fn source_entity(source: &Source) -> Value {
    json!({
        "@id": local("source", source.id.into()),
        "@type": "CreativeWork",
        "name": source.name.as_deref().unwrap_or("A restricted source"),
        "url": source.url,
        "version": source.version,
        "license": source.license.as_deref().map(license_id).map(reference),
        "creditText": source.attribution,
        "conditionsOfAccess": source.class,
    })
}

/// A file that the crate describes and does not hold.
fn absent_file(file: &File) -> Value {
    let source = file
        .as_source()
        .map(|origin| local("source", origin.source.into()));
    json!({
        "@id": local("file", file.id.into()),
        "@type": "CreativeWork",
        "name": file.name,
        "sha256": is_single(file).then_some(file.sha256),
        "identifier": (!is_single(file)).then(|| format!("{PARTS_ROOT}:{}", file.sha256)),
        "isPartOf": source.map(reference),
    })
}

fn copy(part: &Part, bytes: &Bytes, to: (impl Write, &Path)) -> io::Result<()> {
    if copy_and_hash((bytes.reader()?, Path::new(&part.path)), to)?.0 != part.sha256 {
        let message = format!("the stored copy of `{}` is damaged", part.path);
        return Err(Error::integrity(message)
            .with_hint("run `menba fsck`")
            .into());
    }
    Ok(())
}
