//! All that `check` asks of a staged bundle with the private graph in hand.

use std::collections::BTreeMap;

use menba_model::Result;

use super::dropped::dropped_fields;
use super::evidence_contacts;
use super::notes::PrivacyNotes;
use super::secrets::PrivateValues;
use super::withdrawn::{BarredValues, search_unsettled};
use crate::graph::{Graph, release_of};
use crate::settled::Settled;
use crate::{Bundle, Finding};

pub(crate) struct Searched {
    pub findings: Vec<Finding>,
    pub notes: PrivacyNotes,
    /// Whether everything was searched, and no private value was met at all.
    pub is_free: bool,
    /// By source file: how many field names its evidence shows.
    pub names: BTreeMap<String, usize>,
}

/// What is settled is searched for the values too, unless it `was_free` of these very ones.
pub(crate) fn search(
    private: &Graph,
    (values, withdrawn): (&PrivateValues, Option<&dyn BarredValues>),
    (bundle, settled): (&Bundle, &Settled),
    was_free: bool,
) -> Result<Searched> {
    let nothing = Settled::default();
    let to_search = (bundle, if was_free { settled } else { &nothing });
    let outcome = values.search(private, to_search)?;
    let is_free = !outcome.has_hits
        && outcome.unsearched.is_empty()
        && release_of(private)?.cleared.is_empty();
    let mut findings = outcome.findings;
    findings.extend(evidence_contacts::search(
        private,
        values,
        (bundle, settled),
    )?);
    if let Some(withdrawn) = withdrawn {
        findings.extend(search_unsettled(private, to_search, withdrawn)?);
    }
    let (mut notes, mut names) = (PrivacyNotes::default(), BTreeMap::new());
    notes.unsearched.extend(values.absent.iter().cloned());
    notes.unsearched.extend(outcome.unsearched);
    for (file, (count, fields)) in dropped_fields(private, (bundle, settled))? {
        let shown = |name: &String| values.shown(name).to_owned();
        if !fields.is_empty() {
            let fields = fields.iter().map(shown).collect();
            notes.dropped_fields.insert(shown(&file), fields);
        }
        names.insert(file, count);
    }
    Ok(Searched {
        findings,
        notes,
        is_free,
        names,
    })
}
