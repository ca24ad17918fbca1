//! The MD5, SHA-1 and SHA-256 of every value. Anyone can confirm a guess at a hash with no secret.

use std::sync::OnceLock;

use md5::{Digest, Md5};
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};

use super::encoded::DIGEST_SIZES;
use super::hit::Hit;
use crate::leaks::values::Values;

/// A table for each algorithm, made only once some text looks like one of its digests.
#[derive(Default)]
pub(super) struct Digests([OnceLock<Table>; 3]);

struct Table {
    /// The first 64 bits of each digest, in halves so that it packs, with its value. In order.
    entries: Vec<[u32; 3]>,
    /// Where the entries with each pattern of first bits start.
    buckets: Vec<u32>,
    shift: u32,
}

impl Digests {
    /// Looks up the digests that start with these bits.
    pub fn find(&self, values: &Values, start: u64, bits: u32, size: Option<usize>) -> Option<Hit> {
        let tables = self.0.iter().zip(DIGEST_SIZES);
        let mut tables = tables.filter(|(_, its_size)| size.is_none_or(|size| size == *its_size));
        tables.find_map(|(table, size)| {
            (table.get_or_init(|| Table::new(values, size))).find(start, bits)
        })
    }
}

fn start_of_digest(bytes: &[u8], size: usize) -> u64 {
    let start = |digest: &[u8]| u64::from_be_bytes(*digest.first_chunk().expect("it is longer"));
    match size {
        16 => start(&Md5::digest(bytes)),
        20 => start(digest(&SHA1_FOR_LEGACY_USE_ONLY, bytes).as_ref()),
        _ => start(digest(&SHA256, bytes).as_ref()),
    }
}

/// What a script may make of a value before it hashes it.
fn usual_form(value: &str) -> String {
    match value.contains(char::is_alphabetic) {
        true => value.to_lowercase(),
        false => value.matches(|it: char| it.is_ascii_digit()).collect(),
    }
}

fn start_of(entry: &[u32; 3]) -> u64 {
    u64::from(entry[0]) << 32 | u64::from(entry[1])
}

impl Table {
    /// Not in parallel: a thread that waits here for others could be handed a job that waits for it.
    fn new(values: &Values, size: usize) -> Self {
        let (mut entries, mut line) = (Vec::with_capacity(2 * values.len()), Vec::new());
        for (value, bytes) in values.iter().enumerate() {
            let usual = usual_form(&String::from_utf8_lossy(bytes));
            let usual = Some(usual.as_bytes()).filter(|it| *it != bytes && it.len() > 5);
            for form in [bytes].into_iter().chain(usual) {
                // `echo "$value" | sha256sum` hashes a line feed too.
                line.clear();
                line.extend(form.iter().chain(b"\n"));
                for start in [form, &line].map(|form| start_of_digest(form, size)) {
                    entries.push([(start >> 32) as u32, start as u32, value as u32]);
                }
            }
        }
        entries.sort_unstable_by_key(start_of);
        let count = (entries.len() / 4).next_power_of_two().max(2);
        let shift = 64 - count.trailing_zeros();
        let mut buckets = Vec::with_capacity(count + 1);
        for (position, entry) in entries.iter().enumerate() {
            buckets.resize((start_of(entry) >> shift) as usize + 1, position as u32);
        }
        buckets.resize(count + 1, entries.len() as u32);
        Self {
            entries,
            buckets,
            shift,
        }
    }

    fn find(&self, start: u64, bits: u32) -> Option<Hit> {
        let bucket = (start >> self.shift) as usize;
        let entries =
            &self.entries[self.buckets[bucket] as usize..self.buckets[bucket + 1] as usize];
        let entry = (entries.iter()).find(|entry| (start_of(entry) ^ start) >> (64 - bits) == 0)?;
        Some(Hit {
            value: entry[2] as usize,
            chance: 3.0 * self.entries.len() as f64 / 2_f64.powi(bits as i32),
        })
    }
}
