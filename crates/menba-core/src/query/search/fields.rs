//! One pass over the values that a view shows of a file.

use std::borrow::Cow;

use menba_closure::graph::File;
use menba_model::Result;
use menba_records::{RecordSet, Row};

use crate::query::View;
use crate::query::record::if_available;

/// Calls its argument with each field of one record that has a value.
pub(in crate::query) type Fields<'a> = dyn Fn(&mut dyn FnMut(&str, &str)) -> Result<()> + 'a;

/// A nested value is JSON as it was written, where `é` may stand as `\u00e9`.
pub(super) fn decoded(value: &str) -> Cow<'_, str> {
    let is_escaped = value.starts_with(['[', '{']) && value.contains("\\u");
    match is_escaped.then(|| serde_json::from_str::<serde_json::Value>(value)) {
        Some(Ok(json)) => json.to_string().into(),
        _ => value.into(),
    }
}

impl View {
    /// Visits those of `rows` that the scope holds and does not conceal, in order.
    pub(in crate::query) fn each_shown(
        &self,
        file: &File,
        rows: &RecordSet,
        mut visit: impl FnMut(Row, &Fields<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut shown = &(rows & &self.held(file)?) - &self.erased(file)?;
        if let Some(withdrawn) = self.withdrawn(file) {
            shown -= withdrawn;
        }
        let is_whole = !self.is_public() || self.is_released(file);
        let is_few = shown.count() < u64::from(file.records / 8);
        if is_whole && !is_few {
            let Some(dataset) = if_available(self.evidence().dataset(file))? else {
                return Ok(());
            };
            let mut wanted = shown.iter().peekable();
            let scanned = dataset.scan(&[], |record| match wanted.next_if_eq(&record.row()) {
                None => Ok(()),
                Some(row) => visit(row, &|each| {
                    record.each_field(|field, value| {
                        value.iter().for_each(|it| each(field, &decoded(it)));
                    })
                }),
            });
            return scanned.map(drop);
        }
        let key_fields = file.profile.key_fields();
        self.visit_rows(file, &shown, |record| {
            visit(record.row, &|each| {
                match &record.content {
                    Some(content) => content.fields.iter().for_each(|(field, value)| {
                        value.iter().for_each(|it| each(field, &decoded(it)));
                    }),
                    None => (key_fields.iter().zip(&record.key)).for_each(|it| each(it.0, it.1)),
                }
                Ok(())
            })
        })
        .map(drop)
    }
}
