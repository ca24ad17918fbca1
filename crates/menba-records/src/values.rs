//! The values that a scan asked for, in buffers that every record reuses.

use std::ops::Range;

use menba_model::Result;

#[derive(Default)]
pub(crate) struct Values {
    text: String,
    slots: Vec<Slot>,
    elements: Vec<Range<usize>>,
}

#[derive(Default, Clone)]
struct Slot {
    value: Option<Range<usize>>,
    /// For an array, a range of `Values::elements`.
    elements: Option<Range<usize>>,
}

impl Values {
    /// Makes `count` null values.
    #[inline]
    pub(crate) fn reset(&mut self, count: usize) {
        self.text.clear();
        self.elements.clear();
        self.slots.clear();
        self.slots.resize(count, Slot::default());
    }

    #[inline]
    pub(crate) fn set(&mut self, slot: usize, text: &str) {
        let start = self.text.len();
        self.text.push_str(text);
        self.slots[slot].value = Some(start..self.text.len());
    }

    #[inline]
    pub(crate) fn write(
        &mut self,
        slot: usize,
        write: impl FnOnce(&mut String) -> Result<()>,
    ) -> Result<()> {
        let start = self.text.len();
        write(&mut self.text)?;
        self.slots[slot].value = Some(start..self.text.len());
        Ok(())
    }

    /// Adds a value before the one in this slot.
    pub(crate) fn insert(&mut self, slot: usize, text: Option<&str>) {
        self.slots.insert(slot, Slot::default());
        text.inspect(|text| self.set(slot, text));
    }

    pub(crate) fn begin_array(&mut self, slot: usize) {
        self.slots[slot].elements = Some(self.elements.len()..self.elements.len());
    }

    /// Adds to the array that was begun last.
    pub(crate) fn write_element(
        &mut self,
        slot: usize,
        write: impl FnOnce(&mut String) -> Result<()>,
    ) -> Result<()> {
        let start = self.text.len();
        write(&mut self.text)?;
        self.elements.push(start..self.text.len());
        if let Some(elements) = &mut self.slots[slot].elements {
            elements.end += 1;
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn get(&self, slot: usize) -> Option<&str> {
        Some(&self.text[self.slots.get(slot)?.value.clone()?])
    }

    pub(crate) fn is_array(&self, slot: usize) -> bool {
        self.slots
            .get(slot)
            .is_some_and(|slot| slot.elements.is_some())
    }

    #[inline]
    pub(crate) fn elements(&self, slot: usize) -> impl Iterator<Item = &str> {
        let ranges = self
            .slots
            .get(slot)
            .map_or(&[][..], |slot| match &slot.elements {
                Some(elements) => &self.elements[elements.clone()],
                None => slot.value.as_slice(),
            });
        ranges.iter().map(|range| &self.text[range.clone()])
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Option<&str>> {
        (0..self.slots.len()).map(|slot| self.get(slot))
    }

    /// All values as a key, which is empty if one is null.
    pub(crate) fn to_key(&self) -> Vec<String> {
        let key: Option<_> = self.iter().map(|value| value.map(str::to_owned)).collect();
        key.unwrap_or_default()
    }
}
