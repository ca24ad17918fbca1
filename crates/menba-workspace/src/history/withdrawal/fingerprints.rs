//! The blob of a withdrawal's fingerprints. `docs/storage.md` gives its layout.

use menba_model::{Error, Result};

use super::print::Print;
use super::values::ValuePrint;

const TAG: &[u8] = b"menba-fingerprints-v1\n";

#[derive(Default, Clone)]
pub(crate) struct Fingerprints {
    /// For each take, the keys that it names.
    pub keys: Vec<Vec<Print>>,
    pub records: Vec<Print>,
    pub values: Vec<ValuePrint>,
}

impl Fingerprints {
    /// Sorted, so that nothing tells which key, record and value go together.
    pub fn to_blob(&self) -> Vec<u8> {
        let mut blob = TAG.to_vec();
        write_list(&mut blob, self.records.iter().map(|it| it.0).collect());
        write_list(
            &mut blob,
            self.values.iter().map(|it| it.to_bytes()).collect(),
        );
        for keys in &self.keys {
            write_list(&mut blob, keys.iter().map(|it| it.0).collect());
        }
        blob
    }

    pub fn from_blob(blob: &[u8], takes: usize) -> Result<Self> {
        let read = || {
            let mut rest = blob.strip_prefix(TAG)?;
            let read = Self {
                records: read_list(&mut rest, Print)?,
                values: read_list(&mut rest, ValuePrint::from_bytes)?,
                keys: (0..takes)
                    .map(|_| read_list(&mut rest, Print))
                    .collect::<Option<_>>()?,
            };
            rest.is_empty().then_some(read)
        };
        read().ok_or_else(|| Error::integrity("the fingerprints of a withdrawal are malformed"))
    }
}

fn write_list<const N: usize>(blob: &mut Vec<u8>, mut items: Vec<[u8; N]>) {
    items.sort_unstable_by(|a, b| {
        let first = |item: &[u8; N]| item.first_chunk().copied().map(u64::from_be_bytes);
        first(a).cmp(&first(b)).then_with(|| a.cmp(b))
    });
    items.dedup();
    blob.extend((items.len() as u64).to_be_bytes());
    blob.extend_from_slice(items.as_flattened());
}

fn read_list<const N: usize, T>(rest: &mut &[u8], item: fn([u8; N]) -> T) -> Option<Vec<T>> {
    let count = u64::from_be_bytes(rest.split_off(..8)?.try_into().ok()?);
    let items = rest.split_off(..usize::try_from(count).ok()?.checked_mul(N)?)?;
    Some(items.as_chunks().0.iter().copied().map(item).collect())
}
