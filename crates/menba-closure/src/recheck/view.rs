//! The fields that links compare, and the form in which each is compared.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use menba_model::Result;
use menba_records::{Comparison, Format, RecordSet, Row, Side, tie_spellings};

use crate::Evidence;
use crate::graph::{Editorial, File, Link, Run};

/// The hash of a value in its compared form.
pub(super) type Mark = u32;

/// Stands for a value that the bundle does not show, and so equals any.
pub(super) const ANY: Mark = 0;

/// Keyed anew in each process, so that no forger can aim at a collision.
static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Form {
    Exact,
    As(Comparison),
    /// For a link that does not say how it compared: equal if any comparison of format 1 holds.
    Loose,
}

impl Form {
    pub fn of(link: &Link, output_field: &str) -> Self {
        match &link.compares {
            Some(compares) => {
                (compares.by.get(output_field).cloned()).map_or(Self::Exact, Self::As)
            }
            None => Self::Loose,
        }
    }

    /// Of each spelling that a value of a file of this format may have had when it was compared.
    pub fn marks(
        &self,
        side: Side,
        format: Format,
        value: Option<&str>,
    ) -> impl Iterator<Item = Mark> {
        tie_spellings(format, value).map(move |spelling| self.mark(side, spelling.as_deref()))
    }

    pub fn mark(&self, side: Side, value: Option<&str>) -> Mark {
        static LOOSE: LazyLock<Comparison> = LazyLock::new(|| {
            use Comparison::{Casefold, Nfc, Number, Trim};
            Comparison::Chain(vec![Trim, Nfc, Casefold, Nfc, Number])
        });
        let hash = match self {
            Self::Exact => HASHER.hash_one(value),
            Self::As(comparison) => HASHER.hash_one(comparison.form(side, value)),
            Self::Loose => HASHER.hash_one(LOOSE.form(side, value)),
        };
        (hash as Mark).max(ANY + 1)
    }
}

/// A field of an input.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct View {
    pub field: String,
    pub form: Form,
}

impl View {
    /// The input's side of a pair of an output field and an input field.
    pub fn of(link: &Link, (output, input): &(String, String)) -> Self {
        Self {
            field: input.clone(),
            form: Form::of(link, output),
        }
    }
}

/// The links of an output to the files that its run read itself.
pub(super) fn direct_links<'a>(run: &'a Run, output: &File) -> impl Iterator<Item = &'a Link> {
    let id = output.id;
    let links = run.account.links.iter();
    links.filter(move |link| link.output == id && link.via.is_none() && link.edges.is_some())
}

pub(super) fn match_keys(link: &Link) -> &[(String, String)] {
    link.compares.as_ref().map_or(&[], |it| &it.keys)
}

/// The records in which a copied field may come from an assertion or from an opaque file.
pub(super) fn excused(
    evidence: &dyn Evidence,
    run: &Run,
    output: &File,
    field: &str,
) -> Result<RecordSet> {
    let account = &run.account;
    let mut rows = RecordSet::new();
    let is_editorial = match output.as_output().and_then(|it| it.editorial.as_ref()) {
        Some(Editorial::Fields(fields)) => fields.iter().any(|it| it == field),
        editorial => editorial.is_some(),
    };
    for support in &account.supports {
        if is_editorial && support.output == output.id {
            rows |= &*evidence.set(&support.rows)?;
        }
    }
    let mut copying =
        direct_links(run, output).filter(|it| it.copies.iter().any(|it| it.0 == field));
    let may_be_hidden = |link: &Link| {
        (link.compares.as_ref()).is_none_or(|it| it.elsewhere.iter().any(|it| it == field))
    };
    if account.hidden.is_some() && copying.any(may_be_hidden) {
        rows = RecordSet::all(output.records);
    }
    Ok(rows)
}

/// Each field once, as a scan takes them, and the place among those of each that was given.
pub(super) fn distinct<'a>(fields: impl Iterator<Item = &'a String>) -> (Vec<String>, Vec<usize>) {
    let (mut distinct, mut known) = (Vec::new(), HashMap::new());
    let mut place = |field: &'a String| {
        *known.entry(field).or_insert_with(|| {
            distinct.push(field.clone());
            distinct.len() - 1
        })
    };
    let places = fields.map(&mut place).collect();
    (distinct, places)
}

/// Adds a row's marks, which are kept in order.
pub(super) fn add_marks(all: &mut Vec<(Row, Mark)>, row: Row, marks: impl Iterator<Item = Mark>) {
    let start = all.len();
    all.extend(marks.map(|mark| (row, mark)));
    all[start..].sort_unstable();
}
