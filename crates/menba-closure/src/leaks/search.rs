//! All that `check` asks of a staged bundle with the private graph in hand.

use menba_model::Result;

use super::dropped::dropped_fields;
use super::evidence_contacts;
use super::notes::PrivacyNotes;
use super::secrets::PrivateValues;
use crate::graph::Graph;
use crate::{Bundle, Finding};

pub(crate) fn search(
    private: &Graph,
    values: &PrivateValues,
    bundle: &Bundle,
) -> Result<(Vec<Finding>, PrivacyNotes)> {
    let (mut findings, undecoded) = values.search(private, bundle)?;
    findings.extend(evidence_contacts::search(private, values, bundle)?);
    let mut notes = PrivacyNotes::default();
    notes.unsearched.extend(values.absent.iter().cloned());
    notes.unsearched.extend(undecoded);
    for (file, fields) in dropped_fields(private, bundle)? {
        let shown = |name: &String| values.shown(name).to_owned();
        let fields = fields.iter().map(shown).collect();
        notes.dropped_fields.insert(shown(&file), fields);
    }
    Ok((findings, notes))
}
