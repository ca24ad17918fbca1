//! What becomes of an entry on upstream's record as it is now.

use menba_model::DecisionId;
use menba_records::Row;

use crate::state::entries::{Correction, Entry};
use crate::state::upstream::Upstream;
use crate::state::wording::{describe, quote};

pub(crate) enum Effect<'a> {
    Nothing,
    /// The corrections that upstream does not agree with yet.
    Set(Row, Vec<&'a Correction>),
    Append,
    Drop(Row),
}

pub(crate) struct Conflict<'a> {
    pub entry: &'a Entry,
    /// The decision that was made on other values.
    pub decision: DecisionId,
    pub cause: String,
    /// Present if it is about one value of a record that upstream has.
    pub correction: Option<&'a Correction>,
}

impl Conflict<'_> {
    pub fn describe(&self, file: &str) -> String {
        format!("{}: {}", describe(file, &self.entry.key), self.cause)
    }
}

pub(crate) fn ask(upstream: &mut Upstream, entry: &Entry) {
    let shown = entry.corrections.iter().filter(|_| entry.removed.is_none());
    upstream.ask(
        &entry.key,
        shown.map(|it| &it.field),
        entry.removed.is_some(),
    );
}

/// `upstream` has been [asked](ask) about the entry. The effect holds only if it adds no conflict.
pub(crate) fn judge<'a>(
    entry: &'a Entry,
    upstream: &Upstream,
    conflicts: &mut Vec<Conflict<'a>>,
) -> Effect<'a> {
    let mut conflict = |decision, cause| {
        conflicts.push(Conflict {
            entry,
            decision,
            cause,
            correction: None,
        })
    };
    let Some(found) = upstream.get(&entry.key) else {
        if entry.removed.is_none() && entry.added.is_some() {
            return Effect::Append;
        }
        for lost in entry.corrections.iter().filter(|_| entry.removed.is_none()) {
            let cause = format!("`{}` is corrected, and the record is gone", lost.field);
            conflict(lost.grounds.decision, cause);
        }
        return Effect::Nothing;
    };
    if found.repeated {
        if entry.removed.is_some() || !entry.corrections.is_empty() {
            conflict(entry.decision, "several records have this key now".into());
        }
        return Effect::Nothing;
    }
    if let Some(removal) = &entry.removed {
        let (decision, fate) = (
            removal.grounds.decision,
            if removal.into.is_some() {
                "merged"
            } else {
                "retired"
            },
        );
        if removal.seen.is_none() {
            conflict(
                decision,
                format!("it was {fate} while upstream lacked it, and is there now"),
            );
        }
        for (field, then) in removal.seen.iter().flatten() {
            let now = found.whole().iter().find(|(name, _)| name == field);
            let (then, now) = (then.as_deref(), now.and_then(|(_, now)| now.as_deref()));
            if then != now {
                let (then, now) = (quote(then), quote(now));
                conflict(
                    decision,
                    format!("`{field}` was {then} when it was {fate}, and is now {now}"),
                );
            }
        }
        return Effect::Drop(found.row);
    }
    let mut pending = Vec::new();
    for correction in &entry.corrections {
        let (field, now) = (&correction.field, found.value(&correction.field));
        let (then, wanted) = (correction.base.as_deref(), correction.value.text.as_deref());
        let cause = if now == wanted {
            continue;
        } else if entry.added.is_some() {
            format!(
                "it was added with {} in `{field}`, and upstream now has it with {}",
                quote(wanted),
                quote(now)
            )
        } else if now != then {
            format!(
                "`{field}` was {} at review and is now {}; the correction is {}",
                quote(then),
                quote(now),
                quote(wanted)
            )
        } else {
            pending.push(correction);
            continue;
        };
        conflicts.push(Conflict {
            entry,
            decision: correction.grounds.decision,
            cause,
            correction: Some(correction),
        });
    }
    Effect::Set(found.row, pending)
}
