//! One direction of a lineage table: its pairs as they are, or by way of groups.

use menba_model::Result;

use super::listing::Listing;
use crate::io::paged::Paged;
use crate::{RecordSet, Row};

type Pair = (Row, Row);

pub(super) enum Direction {
    Listed(Listing),
    /// A key has every member of each of its groups.
    Grouped {
        groups: Listing,
        members: Listing,
    },
}

impl Direction {
    /// Visits every pair, in increasing order.
    pub fn scan(&self, paged: &Paged, visit: impl FnMut(&[Pair]) -> Result<()>) -> Result<()> {
        match self {
            Self::Listed(listing) => listing.scan(paged, visit),
            Self::Grouped { groups, members } => {
                expand(&groups.pairs(paged)?, &members.pairs(paged)?, visit)
            }
        }
    }

    pub fn pairs(&self, paged: &Paged) -> Result<Vec<Pair>> {
        let mut all = Vec::new();
        self.scan(paged, |pairs| {
            all.extend_from_slice(pairs);
            Ok(())
        })?;
        Ok(all)
    }

    /// The pairs that have one of these keys, in increasing order.
    pub fn select(&self, paged: &Paged, keys: &RecordSet) -> Result<Vec<Pair>> {
        let Self::Grouped { groups, members } = self else {
            return self.first().selected(paged, keys);
        };
        let (groups, mut all) = (groups.selected(paged, keys)?, Vec::new());
        expand(&groups, &members.pairs(paged)?, |pairs| {
            all.extend_from_slice(pairs);
            Ok(())
        })?;
        Ok(all)
    }

    pub fn values_of(&self, paged: &Paged, key: Row) -> Result<Vec<Row>> {
        match self {
            Self::Listed(listing) => listing.values_of(paged, key),
            Self::Grouped { .. } => {
                let image = self.image(paged, &RecordSet::from_iter([key]))?;
                Ok(image.iter().collect())
            }
        }
    }

    pub fn image(&self, paged: &Paged, keys: &RecordSet) -> Result<RecordSet> {
        let image = |listing: &Listing, keys: &RecordSet| {
            let mut rows = RecordSet::new();
            listing.select(paged, keys, |pairs| {
                rows.extend(pairs.iter().map(|it| it.1))
            })?;
            Ok(rows)
        };
        match self {
            Self::Listed(listing) => image(listing, keys),
            Self::Grouped { groups, members } => image(members, &image(groups, keys)?),
        }
    }

    /// The listing that has the keys.
    pub fn first(&self) -> &Listing {
        let (Self::Listed(first) | Self::Grouped { groups: first, .. }) = self;
        first
    }

    /// The listing that has the values.
    pub fn last(&self) -> &Listing {
        let (Self::Listed(last) | Self::Grouped { members: last, .. }) = self;
        last
    }
}

/// The pairs of one key that lie in a sorted list.
pub fn of_key(pairs: &[Pair], key: Row) -> &[Pair] {
    let from = &pairs[pairs.partition_point(|pair| pair.0 < key)..];
    &from[..from.partition_point(|pair| pair.0 == key)]
}

/// Visits, key by key, the pairs that two sorted lists give when one follows the other.
pub(super) fn expand(
    first: &[Pair],
    second: &[Pair],
    mut visit: impl FnMut(&[Pair]) -> Result<()>,
) -> Result<()> {
    let mut pairs = Vec::new();
    for own in first.chunk_by(|a, b| a.0 == b.0) {
        pairs.clear();
        for &(key, middle) in own {
            pairs.extend(of_key(second, middle).iter().map(|it| (key, it.1)));
        }
        if own.len() > 1 {
            pairs.sort_unstable();
            pairs.dedup();
        }
        visit(&pairs)?;
    }
    Ok(())
}
