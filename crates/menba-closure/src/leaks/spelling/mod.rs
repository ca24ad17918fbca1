//! Searches text for values, however a script may have spelled them.

mod digests;
mod encoded;
mod escapes;
mod fold;
mod hit;
mod respelled;
#[cfg(test)]
mod tests;

use self::digests::Digests;
use self::encoded::{Token, each_token};
pub(super) use self::escapes::unescaped;
use self::fold::Folded;
pub(super) use self::hit::Hit;
use self::respelled::Respelled;
use super::values::{Searcher, ValueId, Values};

/// How many escapes and encodings are undone, one within another.
const LAYERS: u8 = 4;

pub(super) struct Finder {
    exact: Searcher,
    respelled: Respelled,
    digests: Digests,
}

impl Finder {
    pub fn new(values: Values) -> Self {
        let values = std::sync::Arc::new(values);
        let (exact, respelled) =
            rayon::join(|| Searcher::new(values.clone()), || Respelled::new(&values));
        Self {
            exact,
            respelled,
            digests: Digests::default(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.exact.is_empty()
    }

    /// The most bytes that a match is taken to span: the longest value with each byte escaped.
    pub fn span(&self) -> usize {
        (6 * self.exact.longest()).clamp(4096, (16 << 20).max(self.exact.longest()))
    }

    /// The value that is exactly this text.
    pub fn exactly(&self, text: &str) -> Option<ValueId> {
        self.exact.exactly(text.as_bytes())
    }

    /// Reports every occurrence, some more than once.
    pub fn search(&self, text: &[u8], found: &mut dyn FnMut(Hit)) {
        if !self.is_empty() {
            self.search_layers(text, LAYERS, &mut Folded::default(), found);
        }
    }

    pub fn finds_any(&self, text: &str) -> bool {
        let mut any = false;
        self.search(text.as_bytes(), &mut |_| any = true);
        any
    }

    fn search_layers(
        &self,
        text: &[u8],
        layers: u8,
        folded: &mut Folded,
        found: &mut dyn FnMut(Hit),
    ) {
        self.exact
            .search(text, &mut |value| found(Hit::certain(value)));
        self.respelled.search(text, folded, found);
        let Some(layers) = layers.checked_sub(1) else {
            return;
        };
        let shortest = self.exact.shortest().min(self.respelled.shortest);
        each_token(text, shortest, &mut |token| match token {
            Token::Text(text) => self.search_layers(text, layers, folded, found),
            Token::Digest { start, bits, size } => {
                if let Some(hit) = self.digests.find(self.exact.values(), start, bits, size) {
                    found(hit);
                }
            }
        });
        if let Some(plain) = unescaped(text) {
            self.search_layers(&plain, layers, folded, found);
        }
    }
}
