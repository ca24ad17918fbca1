//! What a user asks to withdraw, and the first take that this gives.

use menba_closure::Evidence;
use menba_closure::graph::{File, Graph};
use menba_model::{Code, Error, Result};
use menba_records::{RecordSet, Row};
use menba_workspace::history::withdrawal::{Draft, Rule, source_name};

use crate::query::{Keys, rows_passing_in};

/// What to withdraw.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Withdraw {
    /// A source, or one of its files, by name.
    Whole(String),
    /// The records with one key.
    Key {
        /// The source file.
        file: String,
        /// A value for each field of its key.
        key: Vec<String>,
    },
    /// One record, and those with its key or its values.
    Row {
        /// The source file.
        file: String,
        /// Its number there.
        row: Row,
    },
    /// A key that the file does not have yet is withdrawn too.
    Keys {
        /// The source file.
        file: String,
        /// The keys.
        keys: Keys,
    },
    /// The records of a file or a source that pass the rule, now or later.
    Where {
        /// A source file or a source.
        name: String,
        /// The tests that a record must pass.
        rule: Rule,
    },
}

#[derive(Default)]
pub(super) struct Asked<'a> {
    pub source: String,
    /// The rows of the first take, where they were found on the way.
    pub known: Option<(&'a File, RecordSet)>,
    pub missing: Vec<Vec<String>>,
    /// The error if no capture has any of the records.
    pub if_none: Option<Error>,
}

pub(super) fn resolve<'a>(
    graph: &'a Graph,
    evidence: &dyn Evidence,
    what: &Withdraw,
    draft: &mut Draft,
) -> Result<Asked<'a>> {
    let (Withdraw::Whole(name)
    | Withdraw::Where { name, .. }
    | Withdraw::Key { file: name, .. }
    | Withdraw::Keys { file: name, .. }
    | Withdraw::Row { file: name, .. }) = what;
    let name = &*menba_pipeline::plain_name(name);
    let of_source = graph
        .files
        .iter()
        .filter(|file| source_name(graph, file) == Some(name));
    let of_source: Vec<&File> = of_source.collect();
    let mut names: Vec<String> = of_source.iter().map(|file| file.name.clone()).collect();
    names.sort();
    names.dedup();
    let of = |source: &str| Asked {
        source: source.into(),
        ..Asked::default()
    };
    match what {
        Withdraw::Whole(_) if !names.is_empty() => {
            draft.take_source(name, &names);
            return Ok(of(name));
        }
        Withdraw::Where { rule, .. } if !names.is_empty() => {
            rows_passing_in(&of_source, evidence, rule)?;
            draft.take_from_source_where(name, &names, rule);
            return Ok(of(name));
        }
        _ => {}
    }
    let (file, source) = source_file(graph, name, &names)?;
    let mut asked = of(source);
    match what {
        Withdraw::Whole(_) => draft.take_file(source, name),
        Withdraw::Key { key, .. } => {
            take_keys(file, evidence, &Keys::from_iter([key]), draft, &mut asked)?
        }
        Withdraw::Keys { keys, .. } => take_keys(file, evidence, keys, draft, &mut asked)?,
        Withdraw::Where { rule, .. } => {
            let rows = rows_passing_in(&[file], evidence, rule)?.remove(&file.id);
            asked.known = Some((file, rows.unwrap_or_default()));
            draft.take_where(source, name, rule);
        }
        Withdraw::Row { row, .. } if (1..=file.records).contains(row) => {
            draft.take_rows(
                source,
                &*evidence.dataset(file)?,
                &RecordSet::from_iter([*row]),
            )?;
        }
        Withdraw::Row { row, .. } => {
            return Err(Error::not_found(format!("`{name}` has no row {row}"))
                .with_hint(format!("its rows are 1 to {}", file.records)));
        }
    }
    Ok(asked)
}

/// `of_source` has the files of a source of that name.
fn source_file<'a>(
    graph: &'a Graph,
    name: &str,
    of_source: &[String],
) -> Result<(&'a File, &'a str)> {
    let file = graph.file_named(name).ok_or_else(|| match of_source {
        [] => Error::not_found(format!(
            "`{name}` is neither a source nor a source file of the last run"
        ))
        .with_hint("name it as `menba.yaml` does"),
        files => Error::not_found(format!(
            "`{name}` is a source, and keys and rows are those of a file"
        ))
        .with_hint(format!("its files are: {}", files.join(", "))),
    })?;
    let source = source_name(graph, file).ok_or_else(|| {
        Error::input(
            Code::NotASource,
            format!("`{name}` is an output, and only sources can be withdrawn"),
        )
        .with_hint("`menba trace` names the source records behind it")
    })?;
    Ok((file, source))
}

fn take_keys<'a>(
    file: &'a File,
    evidence: &dyn Evidence,
    keys: &Keys,
    draft: &mut Draft,
    asked: &mut Asked<'a>,
) -> Result<()> {
    let fields = file.profile.key_fields();
    let (found, ()) = rayon::join(
        || keys.find(file, evidence),
        || draft.take_keys(&asked.source, &file.name, &fields, &keys.0),
    );
    let (rows, found) = found?;
    let which = if keys.len() == 1 {
        "that key"
    } else {
        "any of those keys"
    };
    asked.if_none = Some(
        Error::not_found(format!("no record of `{}` has {which}", file.name))
            .with_hint("keys compare as exact text, with no trimming or case folding"),
    );
    (asked.known, asked.missing) = (Some((file, rows)), keys.missing(&found));
    Ok(())
}
