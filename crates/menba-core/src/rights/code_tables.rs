//! Tables of data that a step lists as `code`, where no licence would be asked of them.

use std::collections::{BTreeMap, BTreeSet};

use menba_closure::Finding;
use menba_closure::graph::Graph;
use menba_model::rows::ProcessContract;
use menba_model::vocabulary::BlockingSet;
use menba_model::{Digest, Result};
use menba_pipeline::Pipeline;
use menba_records::{Format, Profile};
use menba_store::Select;
use menba_workspace::Workspace;
use menba_workspace::history::recording::parse_column;
use serde::Deserialize;
use serde_json::Value;

/// Endings of tables that menba cannot cut into records.
const OTHER_TABLES: &str =
    "arrow avro dbf dta duckdb feather geojson gpkg ods orc psv sas7bdat sav tab xls xlsm xlsx";
const COMPRESSED: [&str; 4] = [".gz", ".zst", ".bz2", ".xz"];
/// No configuration is this large.
const LARGEST_SETTINGS: u64 = 16 << 20;
/// Settings may hold a short list of objects beside their other members.
const LONGEST_LIST_OF_SETTINGS: usize = 20;

/// What a step's contract says of its code.
#[derive(Deserialize)]
struct Definition {
    #[serde(default)]
    code: BTreeMap<String, CodeFile>,
}

#[derive(Deserialize)]
struct CodeFile {
    sha256: Digest,
}

pub(crate) fn code_tables(
    workspace: &Workspace,
    pipeline: &Pipeline,
    graph: &Graph,
) -> Result<Vec<Finding>> {
    let seals = graph.runs.iter().filter_map(|run| run.seal.as_ref());
    let contracts = Select::all().any_of(ProcessContract::ID, seals.map(|seal| seal.contract));
    let mut code = BTreeSet::new();
    for row in workspace.ledger().select(contracts)? {
        let definition: Definition = parse_column(row.id, &row.definition)?;
        code.extend(
            definition
                .code
                .into_iter()
                .map(|(path, it)| (path, it.sha256)),
        );
    }
    let mut findings = Vec::new();
    for (path, blob) in code {
        if !pipeline.owns(&path) && is_table(workspace, &path, blob)? {
            let cause = "it is a table of data under `code`, so its licence is unknown";
            let cure = format!(
                "move it from `code` to a source's `files` and the step's `inputs`; or, if the \
                 project made it, list it at the top of menba.yaml: `own: [{path}]`"
            );
            let set = BlockingSet::RightsOrAttributionBlockers;
            findings.push(Finding::new(set, cause, cure).in_file(path));
        }
    }
    Ok(findings)
}

fn is_table(workspace: &Workspace, path: &str, blob: Digest) -> Result<bool> {
    let path = path.to_ascii_lowercase();
    let unpacked = COMPRESSED.iter().find_map(|it| path.strip_suffix(it));
    let name = unpacked.unwrap_or(&path);
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
    Ok(match Profile::for_path(name).format {
        Format::Json if unpacked.is_none() => {
            workspace.blobs().open(blob)?.size() > LARGEST_SETTINGS
                || serde_json::from_slice(&workspace.blobs().read(blob)?).is_ok_and(holds_records)
        }
        Format::Opaque => OTHER_TABLES.split(' ').any(|it| it == ending),
        Format::Lines | Format::Yaml | Format::Xml | Format::Files => false,
        _ => true,
    })
}

fn holds_records(document: Value) -> bool {
    let has_rows = |value: &Value, more_than: usize| {
        let is_row = |item: &Value| item.is_object() || item.is_array();
        (value.as_array()).is_some_and(|it| it.len() > more_than && it.iter().all(is_row))
    };
    match &document {
        Value::Object(members) if members.len() == 1 => members.values().any(|it| has_rows(it, 1)),
        Value::Object(members) => {
            (members.values()).any(|it| has_rows(it, LONGEST_LIST_OF_SETTINGS))
        }
        other => has_rows(other, 0),
    }
}
