//! Reading chosen records of a shard in a text format, a block at a time.

use std::io::Write;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use encoding_rs::UTF_8;
use menba_model::{Error, IoContext, Result};

use super::index::{Block, Index, record_checksum};
use super::lookup::{Found, Visit, columns_checksum, once};
use crate::fault::changed;
use crate::format::cursor::Cursor;
use crate::format::text::TextCursor;
use crate::io::codec::read_error;
use crate::io::pad::{Pad, Sheet, TEMPORARY};
use crate::io::window::Window;
use crate::values::Values;
use crate::{Profile, Shard};

/// Bytes that were indexed once were well formed, so a fault in them now is damage.
fn as_damage(error: Error) -> Error {
    if error.code().blames_data() {
        changed()
    } else {
        error
    }
}

/// A shard, with all that it takes to read it.
#[derive(Clone, Copy)]
pub(crate) struct Indexed<'a> {
    pub profile: &'a Profile,
    pub shard: &'a Shard,
    pub index: &'a Index,
    pub pad: &'a Pad,
}

/// What is kept between the reads of one shard.
pub(crate) struct TextShard {
    columns: Option<Vec<String>>,
    /// For UTF-8, the length of its byte order mark.
    mark: Option<u64>,
    /// How often it was inflated from an entry point.
    entered: AtomicU32,
    /// The last block that was, by its end. A query reads one for a key, then for its record.
    last: Mutex<Option<(u64, Vec<u8>)>>,
    /// All its text, with the length, in a file that has no name.
    decoded: OnceLock<(Sheet, u64)>,
}

impl TextShard {
    pub(crate) fn open(of: Indexed<'_>) -> Result<Self> {
        let cursor = TextCursor::open(of.profile, &*of.shard.bytes).map_err(as_damage)?;
        if columns_checksum(cursor.columns()) != of.index.checksum {
            return Err(changed());
        }
        let charset = cursor.window().charset();
        Ok(Self {
            columns: cursor.columns().map(<[_]>::to_vec),
            mark: (charset.encoding == UTF_8).then_some(charset.mark as u64),
            entered: AtomicU32::new(0),
            last: Mutex::default(),
            decoded: OnceLock::new(),
        })
    }

    fn bytes_of(&self, of: Indexed<'_>, Block { start, end, .. }: Block) -> Result<Vec<u8>> {
        let room = |size: u64| match start <= end && end <= size {
            true => Ok(vec![0; (end - start) as usize]),
            false => Err(changed()),
        };
        if let Some(mark) = self.mark {
            if of.profile.compression.is_none() {
                let mut bytes = room(of.shard.bytes.size() - mark)?;
                of.shard.bytes.read_at(mark + start, &mut bytes)?;
                return Ok(bytes);
            }
            let [start, end] = [start, end].map(|it| it.saturating_add(mark));
            if let Some(bytes) = self.inflate(of, start, end.max(start))? {
                return Ok(bytes);
            }
        }
        let (sheet, size) = once(&self.decoded, || decode(of).map_err(as_damage))?;
        let mut bytes = room(*size)?;
        sheet.read_at(start, &mut bytes)?;
        Ok(bytes)
    }

    /// `None` once entering the shard has cost about as much as decoding all of it.
    fn inflate(&self, of: Indexed<'_>, start: u64, end: u64) -> Result<Option<Vec<u8>>> {
        let last = || self.last.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, bytes)) = last().as_ref().filter(|it| it.0 == end) {
            return Ok(Some(bytes.clone()));
        }
        if self.entered.load(Ordering::Relaxed) >= of.index.entry_points {
            return Ok(None);
        }
        self.entered.fetch_add(1, Ordering::Relaxed);
        let point = of.index.entry_point_before(start)?;
        let bytes = point.read(&of.shard.bytes, start, end);
        let bytes = bytes.map_err(|cause| as_damage(read_error(cause)))?;
        *last() = Some((end, bytes.clone()));
        Ok(Some(bytes))
    }

    /// `positions` rise strictly, and are below the shard's count.
    pub(crate) fn read(&self, of: Indexed<'_>, positions: &[u32], visit: Visit<'_>) -> Result<()> {
        let Indexed { profile, index, .. } = of;
        let mut values = Values::default();
        if index.stride == 0 {
            return Err(changed());
        }
        for wanted in positions.chunk_by(|a, b| a / index.stride == b / index.stride) {
            let number = wanted[0] / index.stride;
            let block = index.block(number)?;
            let text = String::from_utf8(self.bytes_of(of, block)?).map_err(|_| changed())?;
            let mut cursor =
                TextCursor::resume(profile, self.columns.as_deref(), Window::over(text))?;
            cursor.select(&profile.key)?;
            let first = number * index.stride;
            let mut checksum = 0_u32;
            let mut read_block = || {
                for _ in 0..block.earlier {
                    cursor.step()?.then_some(()).ok_or_else(changed)?;
                }
                for position in first..index.records.min(first.saturating_add(index.stride)) {
                    cursor.step()?.then_some(()).ok_or_else(changed)?;
                    if let Some(line) = block.line.filter(|_| position == first) {
                        cursor.place_on_line(line);
                    }
                    checksum = checksum.wrapping_add(record_checksum(position, &cursor));
                    if wanted.binary_search(&position).is_ok() {
                        cursor.extract(&mut values)?;
                        visit(position, Found::At(&cursor, &values))?;
                    }
                }
                Ok(())
            };
            read_block().map_err(as_damage)?;
            if checksum != block.checksum {
                return Err(changed());
            }
        }
        Ok(())
    }
}

fn decode(of: Indexed<'_>) -> Result<(Sheet, u64)> {
    let mut window = Window::open(of.profile, &*of.shard.bytes)?;
    let (sheet, ()) = of.pad.append(|file| {
        while window.more()? {
            file.write_all(window.rest().as_bytes())
                .cannot("write", TEMPORARY)?;
            window.pass(window.rest().len());
        }
        Ok(())
    })?;
    Ok((sheet, window.offset()))
}
