//! Withdrawals of the first format, which names no format and holds its key in clear.

use menba_model::rows::ProvenanceAssertion;
use menba_model::{Digest, LedgerId, Result, canonical};
use serde::Deserialize;

use super::act::{Take, What, Withdrawal};
use super::fingerprints::Fingerprints;
use super::print::{Printer, first_salt};
use crate::Workspace;
use crate::history::recording::parse_column;

#[derive(Deserialize)]
struct Target {
    source: String,
    files: Vec<String>,
    takes: Takes,
    made: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Takes {
    Source,
    File,
    Key {
        fields: Vec<String>,
        values: Vec<String>,
    },
    Content(Digest),
}

/// The format that a withdrawal's row names, unless it is the first.
pub(super) fn format_of(row: &ProvenanceAssertion) -> Result<Option<String>> {
    #[derive(Deserialize)]
    struct Named {
        format: Option<String>,
    }
    Ok(parse_column::<Named>(row.id.into(), &row.payload)?.format)
}

fn target(row: &ProvenanceAssertion) -> Result<Option<Target>> {
    let is_first = format_of(row)?.is_none();
    is_first
        .then(|| parse_column(row.id.into(), &row.payload))
        .transpose()
}

/// The same withdrawal by fingerprint, if the row has the first format.
pub(super) fn converted(row: &ProvenanceAssertion, ledger: LedgerId) -> Result<Option<Withdrawal>> {
    let Some(Target {
        source,
        files,
        takes,
        made,
    }) = target(row)?
    else {
        return Ok(None);
    };
    let salt = first_salt(ledger);
    let mut printer = Printer::new(salt);
    let (what, print) = match takes {
        Takes::Source => (What::Source, None),
        Takes::File => (What::File, None),
        Takes::Key { fields, values } => {
            let fields = if fields.is_empty() {
                vec!["path".into()]
            } else {
                fields
            };
            (What::Keys(fields), Some(printer.of_key(&values)))
        }
        Takes::Content(digest) => (What::Bytes, Some(printer.of_bytes(digest))),
    };
    let fingerprints = Fingerprints {
        keys: vec![print.into_iter().collect()],
        ..Fingerprints::default()
    };
    let takes = vec![Take {
        source,
        files,
        what,
    }];
    Ok(Some(Withdrawal {
        reason: row.reason.clone(),
        ..Withdrawal::new(row.id, made, salt, takes, &fingerprints)
    }))
}

/// The payload with which a withdrawal's row holds nothing in clear, if it has another now.
/// It stores the blob that the payload names.
pub fn without_clear_text(
    workspace: &Workspace,
    row: &ProvenanceAssertion,
) -> Result<Option<String>> {
    let Some(withdrawal) = converted(row, workspace.ledger().id())? else {
        return Ok(None);
    };
    workspace
        .blobs()
        .put(&withdrawal.blob(workspace.blobs())?)?;
    Ok(Some(canonical::to_string(&withdrawal.act)))
}

/// The values of the key that a withdrawal's row holds in clear.
pub fn clear_keys(row: &ProvenanceAssertion) -> Result<Vec<String>> {
    Ok(match target(row)?.map(|target| target.takes) {
        Some(Takes::Key { values, .. }) => values,
        _ => Vec::new(),
    })
}
