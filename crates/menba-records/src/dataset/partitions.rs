//! Fields whose values are in the names of a shard's folders, as in `lang=en/part-0.parquet`.

use percent_encoding::percent_decode_str;

use crate::values::Values;

const NULL: &str = "__HIVE_DEFAULT_PARTITION__";

/// Each field that a path's folders name, with its value.
pub(super) fn of_path(path: &str) -> impl Iterator<Item = (String, Option<String>)> {
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let folders = path.rsplit_once('/').map_or("", |(folders, _)| folders);
    let pairs = folders.split('/').filter_map(|name| name.split_once('='));
    pairs
        .filter(|(field, _)| !field.is_empty())
        .map(move |(field, value)| (decoded(field), (value != NULL).then(|| decoded(value))))
}

/// Some fields, parted into those of the records and those of one shard's folders.
pub(super) struct Split {
    pub own: Vec<String>,
    /// The others' places among all the fields, rising, with their values.
    pub fixed: Vec<(usize, Option<String>)>,
}

impl Split {
    pub fn of(fields: &[String], partitions: &[String], path: &str) -> Self {
        let (mut own, mut fixed) = (Vec::new(), Vec::new());
        for (slot, field) in fields.iter().enumerate() {
            if partitions.contains(field) {
                let values = of_path(path).filter(|(name, _)| name == field);
                fixed.push((slot, values.last().and_then(|(_, value)| value)));
            } else {
                own.push(field.clone());
            }
        }
        Self { own, fixed }
    }

    /// Turns the values of the records' own fields into those of all.
    #[inline]
    pub fn complete(&self, values: &mut Values) {
        for (slot, value) in &self.fixed {
            values.insert(*slot, value.as_deref());
        }
    }

    /// The same for a key, which is empty if a part of it is null.
    pub fn complete_key(&self, key: &mut Vec<String>) {
        for (slot, value) in &self.fixed {
            match value {
                Some(value) if key.len() >= self.own.len() => key.insert(*slot, value.clone()),
                _ => return key.clear(),
            }
        }
    }

    /// The records' own part of a key, unless the shard's folders have other values.
    pub fn own_part(&self, key: &[String]) -> Option<Vec<String>> {
        let mut own = key.to_vec();
        for (slot, value) in self.fixed.iter().rev() {
            (value.as_ref() == Some(&own.remove(*slot))).then_some(())?;
        }
        Some(own)
    }

    /// The place among the records' own fields of one of all the fields.
    pub fn own_slot(&self, slot: usize) -> Option<usize> {
        let before = self.fixed.binary_search_by_key(&slot, |it| it.0).err()?;
        Some(slot - before)
    }
}
