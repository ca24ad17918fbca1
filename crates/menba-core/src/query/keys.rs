//! A list of keys, and the records that have them.

use std::collections::HashMap;

use menba_closure::Evidence;
use menba_closure::graph::File;
use menba_model::{Code, Error, ErrorKind, Result};
use menba_records::RecordSet;

/// Keys of one file, each with a value for every field of its key.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Keys(pub(crate) Vec<Vec<String>>);

impl Keys {
    /// Reads one key a line, with tabs between the values of a compound key. Empty lines are passed over.
    pub fn from_lines(text: &str) -> Self {
        let lines = text.strip_prefix('\u{feff}').unwrap_or(text).lines();
        lines
            .filter(|line| !line.is_empty())
            .map(|line| line.split('\t'))
            .collect()
    }

    /// How many keys there are.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there is no key.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Refuses a list that cannot be of this file.
    pub(crate) fn require_fit(&self, file: &File) -> Result<()> {
        let (name, fields) = (&file.name, file.profile.key_fields());
        if fields.is_empty() {
            return Err(
                Error::input(Code::NoKey, format!("`{name}` has no key")).with_hint(
                    "name the records by a rule or a row, or give the file a `key` in menba.yaml",
                ),
            );
        }
        if self.is_empty() {
            return Err(
                Error::input(Code::BadKey, "the list has no key").with_hint("write one key a line")
            );
        }
        match self.0.iter().position(|key| key.len() != fields.len()) {
            None => Ok(()),
            Some(place) => {
                let (number, values, fields) = (place + 1, self.0[place].len(), fields.join(", "));
                let message = format!(
                    "the key of `{name}` is ({fields}), and key {number} has {values} values"
                );
                Err(Error::input(Code::BadKey, message).with_hint(
                    "give one value for each of its fields, in that order: repeat `--key`, or put tabs between them in a list",
                ))
            }
        }
    }

    /// The rows that have these keys, and whether some row has each.
    pub(crate) fn find(
        &self,
        file: &File,
        evidence: &dyn Evidence,
    ) -> Result<(RecordSet, Vec<bool>)> {
        /// So many are found sooner in the index than by reading the file.
        const FEW: usize = 64;
        self.require_fit(file)?;
        let mut rows = RecordSet::new();
        let dataset = match (self.len() > FEW).then(|| evidence.dataset(file)) {
            // A bundle finds keys in a source of which it holds only a part.
            Some(Err(error)) if error.kind() == ErrorKind::Unavailable => None,
            dataset => dataset.transpose()?,
        };
        let Some(dataset) = dataset else {
            let find = |key: &Vec<String>| {
                let found = evidence.find(file, key)?;
                rows.extend(found.iter().copied());
                Ok(!found.is_empty())
            };
            let found = self.0.iter().map(find).collect::<Result<_>>()?;
            return Ok((rows, found));
        };
        let mut places: HashMap<&[String], usize> = HashMap::with_capacity(self.len());
        let firsts = self
            .0
            .iter()
            .enumerate()
            .map(|(place, key)| *places.entry(key).or_insert(place));
        let firsts: Vec<usize> = firsts.collect();
        let mut found = vec![false; self.len()];
        let mut key = vec![String::new(); dataset.key().len()];
        dataset.scan(dataset.key(), |record| {
            for (field, value) in key.iter_mut().enumerate() {
                let Some(text) = record.value(field) else {
                    return Ok(());
                };
                text.clone_into(value);
            }
            if let Some(&place) = places.get(key.as_slice()) {
                found[place] = true;
                rows.insert(record.row());
            }
            Ok(())
        })?;
        Ok((rows, firsts.into_iter().map(|first| found[first]).collect()))
    }

    /// The keys for which [`Self::find`] found nothing.
    pub(crate) fn missing(&self, found: &[bool]) -> Vec<Vec<String>> {
        let missing = self.0.iter().zip(found).filter(|(_, found)| !**found);
        missing.map(|(key, _)| key.clone()).collect()
    }
}

impl<K: IntoIterator<Item: Into<String>>> FromIterator<K> for Keys {
    fn from_iter<I: IntoIterator<Item = K>>(keys: I) -> Self {
        let values = |key: K| key.into_iter().map(Into::into).collect();
        Self(keys.into_iter().map(values).collect())
    }
}
