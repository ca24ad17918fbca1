//! Guesses a file's key from its first records.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use menba_model::Result;
use menba_records::{Dataset, FileBytes, Format, Profile, Row, Scanned, Shard};

const SAMPLE: Row = 50_000;
const MOST_FIELDS: usize = 32;
const KEY_WORDS: &[&str] = &["id", "key", "code", "uuid", "iri"];

/// The file itself, or a glob's first shard.
fn first_file(root: &Path, name: &str) -> Option<PathBuf> {
    let pattern = format!("{}/{name}", glob::Pattern::escape(&root.to_string_lossy()));
    glob::glob(&pattern)
        .ok()?
        .flatten()
        .find(|path| path.is_file())
}

/// One field, two, or none, as for a file that is not there yet.
pub(super) fn key_of(root: &Path, name: &str) -> Result<Vec<String>> {
    let profile = Profile::for_path(name);
    let Some(path) = first_file(root, name)
        .filter(|_| !matches!(profile.format, Format::Opaque | Format::Lines))
    else {
        return Ok(Vec::new());
    };
    let shard = Shard {
        path: name.to_owned(),
        bytes: FileBytes::open(path)?,
        index: None,
    };
    let profile = profile.settled(shard.clone())?;
    key(&Dataset::new(name, profile, vec![shard]))
}

fn sample(
    dataset: &Dataset,
    fields: &[String],
    most: Row,
    mut visit: impl FnMut(&Scanned<'_>) -> Result<()>,
) -> Result<()> {
    let scanned = dataset.scan_until(fields, |record| {
        visit(record)?;
        Ok(match record.row() >= most {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        })
    });
    scanned.map(drop)
}

/// A field that is filled and distinct in every sampled record, by preference one that is named
/// like a key; or else the first two fields, if they are distinct together.
fn key(dataset: &Dataset) -> Result<Vec<String>> {
    let mut fields = Vec::new();
    sample(dataset, &[], 1, |record| {
        fields.extend(
            record
                .fields()?
                .into_iter()
                .map(|(name, _)| name)
                .filter(|name| !name.is_empty())
                .take(MOST_FIELDS),
        );
        Ok(())
    })?;
    let mut singles: Vec<usize> = (0..fields.len()).collect();
    singles.sort_by_key(|&field| {
        let name = fields[field].to_lowercase();
        (
            !KEY_WORDS.contains(&name.as_str()),
            !name
                .split(['_', '-', ' '])
                .any(|word| KEY_WORDS.contains(&word)),
        )
    });
    let choices = singles
        .into_iter()
        .map(|field| vec![field])
        .chain((fields.len() > 1).then(|| vec![0, 1]));
    let mut candidates: Vec<(Vec<usize>, HashSet<u64>)> =
        choices.map(|key| (key, HashSet::new())).collect();
    let hasher = RandomState::new();
    sample(dataset, &fields, SAMPLE, |record| {
        let value = |&field: &usize| {
            record
                .value(field)
                .filter(|value| !value.is_empty() && !record.is_array(field))
        };
        candidates.retain_mut(|(key, seen)| {
            key.iter()
                .map(value)
                .collect::<Option<Vec<_>>>()
                .is_some_and(|values| seen.insert(hasher.hash_one(values)))
        });
        Ok(())
    })?;
    let best = candidates.first().map_or(&[][..], |(key, _)| key);
    Ok(best.iter().map(|&field| fields[field].clone()).collect())
}
