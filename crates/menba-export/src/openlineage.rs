//! OpenLineage run events, one on each line.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use jiff::Timestamp;
use menba_closure::graph::{File, Run};
use menba_model::{Id, Result};
use serde_json::{Value, json};

use crate::Export;
use crate::files::segment;
use crate::json::pruned;
use crate::target::Target;

const PRODUCER: &str = concat!("urn:menba:", env!("CARGO_PKG_VERSION"));
const EVENT_SCHEMA: &str = "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent";

fn facet(name: &str, version: &str, mut members: Value) -> Value {
    members["_producer"] = PRODUCER.into();
    members["_schemaURL"] =
        format!("https://openlineage.io/spec/facets/{version}/{name}.json#/$defs/{name}").into();
    members
}

impl Export {
    /// Writes a `START` and a `COMPLETE` event for each run. The public projection holds no times,
    /// so its events happen at `now`.
    pub fn openlineage(&self, now: Timestamp, out: &Path) -> Result<()> {
        let now = now.to_string();
        Target::claim(out, self.readers())?.write_file(|out| {
            for run in &self.graph().runs {
                let mut event = pruned(self.event(run)?);
                let period = self.period(run);
                let (started, finished) =
                    period.map_or((&now, &now), |it| (&it.started, &it.finished));
                for (kind, time) in [("START", started), ("COMPLETE", finished)] {
                    event["eventType"] = kind.into();
                    event["eventTime"] = time.as_str().into();
                    writeln!(out, "{event}")?;
                }
            }
            Ok(())
        })
    }

    fn namespace(&self) -> String {
        format!("menba://{}", segment(&self.graph().project))
    }

    fn event(&self, run: &Run) -> Result<Value> {
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        for input in &run.inputs {
            let file = self.file(input.file)?;
            let withheld = input.withheld.map_or(0, |rows| rows.count);
            let counts = json!({ "rowCount": u64::from(file.records).saturating_sub(withheld) });
            let statistics = facet("InputStatisticsInputDatasetFacet", "1-0-0", counts);
            let mut dataset = self.dataset(file)?;
            dataset["inputFacets"] = json!({ "inputStatistics": statistics });
            inputs.push(dataset);
        }
        for output in &run.outputs {
            let file = self.file(*output)?;
            let counts = json!({ "rowCount": file.records, "size": file.size });
            let statistics = facet("OutputStatisticsOutputDatasetFacet", "1-0-2", counts);
            let mut dataset = self.dataset(file)?;
            dataset["outputFacets"] = json!({ "outputStatistics": statistics });
            dataset["facets"]["columnLineage"] = self.column_lineage(run, file)?;
            outputs.push(dataset);
        }
        if let Some(hidden) = &run.account.hidden {
            // No name of a project's file starts with a slash.
            let opaque = |kind, id: Id| json!({ "namespace": self.namespace(), "name": format!("/{kind}/{id}") });
            inputs.extend(
                hidden
                    .sources
                    .iter()
                    .map(|id| opaque("restricted", Id::from(*id))),
            );
            inputs.extend(
                hidden
                    .runs
                    .iter()
                    .map(|id| opaque("undisclosed", Id::from(*id))),
            );
            outputs.extend(hidden.outputs.then(|| opaque("undisclosed", run.id.into())));
        }
        let job_type = json!({
            "processingType": "BATCH",
            "integration": "MENBA",
            "jobType": run.kind.as_str().to_uppercase(),
        });
        Ok(json!({
            "producer": PRODUCER,
            "schemaURL": EVENT_SCHEMA,
            "run": { "runId": run.id },
            "job": {
                "namespace": self.namespace(),
                "name": run.step,
                "facets": { "jobType": facet("JobTypeJobFacet", "2-0-4", job_type) },
            },
            "inputs": inputs,
            "outputs": outputs,
        }))
    }

    fn dataset(&self, file: &File) -> Result<Value> {
        let version = json!({ "datasetVersion": file.sha256 });
        let schema = self.columns(file)?.map(|columns| {
            let fields: Value = columns.iter().map(|name| json!({ "name": name })).collect();
            facet("SchemaDatasetFacet", "1-2-0", json!({ "fields": fields }))
        });
        Ok(json!({
            "namespace": self.namespace(),
            "name": file.name,
            "facets": {
                "version": facet("DatasetVersionDatasetFacet", "1-0-1", version),
                "schema": schema,
            },
        }))
    }

    /// Null if no rule of the output has `copies`.
    fn column_lineage(&self, run: &Run, output: &File) -> Result<Value> {
        let mut copied: BTreeMap<&str, Vec<Value>> = BTreeMap::new();
        for link in run.account.links.iter().filter(|it| it.output == output.id) {
            for (to, from) in &link.copies {
                copied.entry(to).or_default().push(json!({
                    "namespace": self.namespace(),
                    "name": self.file(link.input)?.name,
                    "field": from,
                    "transformations": [{ "type": "DIRECT", "subtype": "IDENTITY" }],
                }));
            }
        }
        if copied.is_empty() {
            return Ok(Value::Null);
        }
        let field = |(name, inputs)| (name, json!({ "inputFields": inputs }));
        let fields: Value = copied.into_iter().map(field).collect();
        Ok(facet(
            "ColumnLineageDatasetFacet",
            "1-2-0",
            json!({ "fields": fields }),
        ))
    }
}
