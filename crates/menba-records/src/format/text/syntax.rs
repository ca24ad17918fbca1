//! What a format of text records must know about its grammar.

use menba_model::Result;

use crate::io::window::{Span, Window};
use crate::values::Values;

/// The grammar of one format. Methods that take a `record` are about the last one that `next` gave.
pub(crate) trait Syntax {
    /// Reads what comes before the first record. Without this call, the window starts at a record.
    fn begin(&mut self, _window: &mut Window<'_>) -> Result<()> {
        Ok(())
    }

    fn columns(&self) -> Option<&[String]> {
        None
    }

    fn select(&mut self, fields: &[String], window: &Window<'_>) -> Result<()>;

    /// Takes the next record. Its errors name their line.
    fn next(&mut self, window: &mut Window<'_>) -> Result<Option<Span>>;

    /// Validates the record, as far as `next` did not, and gives the selected values.
    fn extract(&mut self, record: &str, values: &mut Values) -> Result<()>;

    fn each_field(&self, record: &str, visit: &mut dyn FnMut(&str, Option<&str>)) -> Result<()>;

    fn each_value(&self, record: &str, visit: &mut dyn FnMut(&str, &str)) -> Result<()> {
        self.each_field(record, &mut |field, text| {
            text.into_iter().for_each(|text| visit(field, text))
        })
    }

    fn has_seen(&self, _slot: usize) -> bool {
        true
    }

    /// Where the record takes a value from text above it.
    fn context(&self) -> Option<Context<'_>> {
        None
    }
}

pub(crate) struct Context<'a> {
    /// The offset to read from in order to see that text.
    pub(crate) start: u64,
    /// The records between there and this one.
    pub(crate) earlier: u32,
    pub(crate) value: &'a str,
}
