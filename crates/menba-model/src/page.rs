//! The stretch of a long list that an answer shows.

#![warn(missing_docs)]

/// Cuts lists. Counts are never cut.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Page {
    limit: usize,
    offset: usize,
}

impl Page {
    /// The limit where none is given.
    pub const DEFAULT_LIMIT: usize = 100;
    /// Cuts nothing.
    pub const ALL: Self = Self {
        limit: usize::MAX,
        offset: 0,
    };

    /// At most `limit` items after the first `offset`. A limit of 0 is no limit.
    pub fn new(limit: usize, offset: usize) -> Self {
        let limit = if limit == 0 { usize::MAX } else { limit };
        Self { limit, offset }
    }

    /// The most items that it holds.
    pub fn limit(self) -> usize {
        self.limit
    }

    /// The items on this page.
    pub fn cut<T>(self, items: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
        items.into_iter().skip(self.offset).take(self.limit)
    }

    /// Cuts one of several lists that are paged as one, and moves on past it.
    pub fn advance<T>(&mut self, items: impl IntoIterator<Item = T>, count: u64) -> Vec<T> {
        let count = usize::try_from(count).unwrap_or(usize::MAX);
        let shown: Vec<T> = if self.offset < count {
            self.cut(items).collect()
        } else {
            Vec::new()
        };
        self.offset = self.offset.saturating_sub(count);
        self.limit -= shown.len();
        shown
    }
}

impl Default for Page {
    fn default() -> Self {
        Self::new(Self::DEFAULT_LIMIT, 0)
    }
}

#[cfg(test)]
mod tests {
    use super::Page;

    #[test]
    fn several_lists_are_paged_as_one() {
        let mut page = Page::new(3, 4);
        assert!(page.advance(0..3, 3).is_empty());
        assert_eq!(page.advance(3..6, 3), [4, 5]);
        assert_eq!(page.advance(6..9, 3), [6]);
        assert!(page.advance(9..12, 3).is_empty());
    }
}
