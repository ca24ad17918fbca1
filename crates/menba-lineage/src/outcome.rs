//! Gathers the account, and tells the user what in it will block a release.

use menba_closure::graph::{Account, Fault, File, Members};
use menba_model::Result;
use menba_model::vocabulary::BlockingSet;
use menba_records::{LineageTable, RecordSet, Row};

use crate::{Evaluation, Store, Warning, store_set, store_table};

const ROWS_SHOWN: usize = 3;

pub(crate) struct Outcome<'a> {
    pub account: Account,
    warnings: Vec<Warning>,
    store: Store<'a>,
}

impl<'a> Outcome<'a> {
    pub fn new(store: Store<'a>) -> Self {
        Self {
            account: Account::default(),
            warnings: Vec::new(),
            store,
        }
    }

    pub fn set(&self, rows: &RecordSet) -> Result<Members> {
        store_set(self.store, rows)
    }

    pub fn table(&self, edges: Vec<(Row, Row)>) -> Result<Members> {
        self.store_table(&LineageTable::from_pairs(edges))
    }

    pub fn store_table(&self, table: &LineageTable) -> Result<Members> {
        store_table(self.store, table)
    }

    pub fn warn(&mut self, message: impl Into<String>, hint: impl Into<String>) {
        let (message, hint) = (message.into(), hint.into());
        self.warnings.push(Warning { message, hint });
    }

    /// Warns of these rows, if there are any. The validator finds them in the sets by itself.
    pub fn warn_of(&mut self, file: &File, rows: &RecordSet, cause: &str, cure: &str) {
        if rows.is_empty() {
            return;
        }
        let mut shown: Vec<_> = rows
            .iter()
            .take(ROWS_SHOWN)
            .map(|row| row.to_string())
            .collect();
        if rows.count() > ROWS_SHOWN as u64 {
            shown.push("...".to_owned());
        }
        let noun = if rows.count() == 1 { "row" } else { "rows" };
        let (count, shown) = (records(rows.count()), shown.join(", "));
        let message = format!("{count} of `{}` ({noun} {shown}): {cause}", file.name);
        self.warn(message, cure);
    }

    /// Records what the sets cannot show, if any row is at fault, and warns of it.
    pub fn fault(
        &mut self,
        set: BlockingSet,
        file: &File,
        rows: &RecordSet,
        cause: &str,
        cure: &str,
    ) -> Result<()> {
        self.warn_of(file, rows, cause, cure);
        if !rows.is_empty() {
            self.account.faults.push(Fault {
                set,
                file: file.id,
                rows: self.set(rows)?,
                cause: cause.to_owned(),
                cure: cure.to_owned(),
            });
        }
        Ok(())
    }

    pub fn finish(self) -> Evaluation {
        Evaluation {
            account: self.account,
            warnings: self.warnings,
        }
    }
}

pub(crate) fn records(count: u64) -> String {
    format!("{count} record{}", if count == 1 { "" } else { "s" })
}

/// Names in backquotes, joined by commas.
pub(crate) fn quoted(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let names = names.into_iter().map(|name| format!("`{}`", name.as_ref()));
    names.collect::<Vec<_>>().join(", ")
}
