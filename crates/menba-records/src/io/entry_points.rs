//! Reading gzip from the middle.
//!
//! Inflating can resume where a deflate block starts, given the 32 KiB of text before it. Nothing
//! here checks the file: it has been read whole before, and records have checksums of their own.

use std::io::{self, BufRead, BufReader, Read, Seek};

use flate2::bufread::GzDecoder;
use miniz_oxide::inflate::TINFLStatus;
use miniz_oxide::inflate::core::inflate_flags::{
    TINFL_FLAG_HAS_MORE_INPUT, TINFL_FLAG_STOP_ON_BLOCK_BOUNDARY,
};
use miniz_oxide::inflate::core::{BlockBoundaryState, DecompressorOxide, decompress};

use super::bytes::Seeker;
use super::inflate::has_next_member;
use crate::Bytes;

pub(crate) const HISTORY: usize = 32 << 10;
/// A member ends with its CRC-32 and its size.
const TRAILER: usize = 8;
const BUFFER: usize = 64 << 10;

/// The start of a deflate block.
pub(crate) struct EntryPoint {
    /// In the decompressed bytes.
    pub offset: u64,
    /// In the file, counting each byte's lowest bit first.
    pub bit: u64,
    /// The [`HISTORY`] bytes before it.
    pub history: Vec<u8>,
}

/// The start of the file, and then of the first block after each `span` of decompressed bytes.
pub(crate) fn entry_points(bytes: &Bytes, span: u64) -> io::Result<Vec<EntryPoint>> {
    let mut inflater = Inflater {
        packed: BufReader::with_capacity(BUFFER, Seeker::at(bytes, 0)),
        state: Box::default(),
        ring: vec![0; HISTORY],
        head: 0,
        offset: 0,
    };
    inflater.pass_header();
    let mut points: Vec<EntryPoint> = Vec::new();
    let mut stop = Stop::AtBlock(0);
    loop {
        let is_due = (points.last()).is_none_or(|last| inflater.offset >= last.offset + span);
        match stop {
            Stop::AtEnd => return Ok(points),
            Stop::AtBlock(unread_bits) if is_due => points.push(inflater.here(unread_bits)?),
            Stop::AtBlock(_) | Stop::Within => {}
        }
        stop = inflater.step(|_| {})?;
    }
}

impl EntryPoint {
    /// The decompressed bytes from `start`, which is not before this point, to `end` or the file's.
    pub(crate) fn read(self, bytes: &Bytes, start: u64, end: u64) -> io::Result<Vec<u8>> {
        let mut packed = BufReader::with_capacity(BUFFER, Seeker::at(bytes, self.bit / 8));
        let mut boundary = BlockBoundaryState::default();
        if let used @ 1.. = (self.bit % 8) as u8 {
            let mut byte = [0];
            packed.read_exact(&mut byte)?;
            (boundary.bit_buf, boundary.num_bits) = (byte[0] >> used, 8 - used);
        }
        let mut inflater = Inflater {
            packed,
            state: Box::new(DecompressorOxide::from_block_boundary_state(&boundary)),
            ring: self.history,
            head: 0,
            offset: self.offset,
        };
        let mut wanted = Vec::new();
        while inflater.offset < end {
            let offset = inflater.offset;
            let stop = inflater.step(|text| {
                let within = |at: u64| at.saturating_sub(offset).min(text.len() as u64) as usize;
                wanted.extend_from_slice(&text[within(start)..within(end)]);
            })?;
            if matches!(stop, Stop::AtEnd) {
                break;
            }
        }
        Ok(wanted)
    }
}

enum Stop {
    Within,
    /// With how many bits of the last byte read belong to the block.
    AtBlock(u8),
    AtEnd,
}

struct Inflater {
    packed: BufReader<Seeker>,
    state: Box<DecompressorOxide>,
    /// The last bytes written. The oldest is at `head`.
    ring: Vec<u8>,
    head: usize,
    offset: u64,
}

impl Inflater {
    fn pass_header(&mut self) {
        // A decoder reads the header when it is made.
        GzDecoder::new(&mut self.packed);
        self.state.init();
    }

    fn here(&mut self, unread_bits: u8) -> io::Result<EntryPoint> {
        let (newest, oldest) = self.ring.split_at(self.head);
        Ok(EntryPoint {
            offset: self.offset,
            bit: self.packed.stream_position()? * 8 - u64::from(unread_bits),
            history: [oldest, newest].concat(),
        })
    }

    fn step(&mut self, take: impl FnOnce(&[u8])) -> io::Result<Stop> {
        let input = self.packed.fill_buf()?;
        let flags = match input.is_empty() {
            true => TINFL_FLAG_STOP_ON_BLOCK_BOUNDARY,
            false => TINFL_FLAG_STOP_ON_BLOCK_BOUNDARY | TINFL_FLAG_HAS_MORE_INPUT,
        };
        let (status, read, written) =
            decompress(&mut self.state, input, &mut self.ring, self.head, flags);
        self.packed.consume(read);
        take(&self.ring[self.head..self.head + written]);
        self.head = (self.head + written) % HISTORY;
        self.offset += written as u64;
        Ok(match status {
            TINFLStatus::NeedsMoreInput | TINFLStatus::HasMoreOutput => Stop::Within,
            TINFLStatus::BlockBoundary => (self.state.block_boundary_state())
                .map_or(Stop::Within, |boundary| Stop::AtBlock(boundary.num_bits)),
            TINFLStatus::Done => {
                self.packed.read_exact(&mut [0; TRAILER])?;
                if !has_next_member(&mut self.packed)? {
                    return Ok(Stop::AtEnd);
                }
                self.pass_header();
                Stop::AtBlock(0)
            }
            _ => return Err(io::ErrorKind::InvalidData.into()),
        })
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::sync::Arc;

    use flate2::{Compression, GzBuilder};
    use rand::rngs::StdRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    /// Members of any level, with flushes inside them and zeros between them.
    fn sample(seed: u64) -> (Vec<u8>, Bytes) {
        let mut random = StdRng::seed_from_u64(seed);
        let (mut plain, mut packed) = (Vec::new(), Vec::new());
        for _ in 0..random.random_range(1..5) {
            let level = Compression::new(random.random_range(0..7));
            let mut member = GzBuilder::new().filename("a").write(&mut packed, level);
            for _ in 0..random.random_range(1..4) {
                let words = 0..random.random_range(0..40_000);
                let text = String::from_iter(words.map(|_| format!("{} ", random.random::<u16>())));
                member.write_all(text.as_bytes()).unwrap();
                plain.extend(text.bytes());
                if random.random() {
                    member.flush().unwrap();
                }
            }
            member.finish().unwrap();
            packed.extend(vec![0; random.random_range(0..3) * 100]);
        }
        (plain, Arc::new(packed))
    }

    #[test]
    fn text_comes_back_from_every_point() {
        let mut inside_a_byte = 0;
        for seed in 0..8 {
            let (plain, packed) = sample(seed);
            for point in entry_points(&packed, 30_000).unwrap() {
                inside_a_byte += usize::from(point.bit % 8 > 0);
                let [start, end] = [17, 90_000].map(|it| point.offset + it);
                let within = |at: u64| plain.len().min(at as usize);
                let read = point.read(&packed, start, end).unwrap();
                assert!(read == plain[within(start)..within(end)], "seed {seed}");
            }
        }
        assert!(inside_a_byte > 10, "{inside_a_byte}");
    }

    #[test]
    fn a_file_that_is_cut_short_is_an_error() {
        let (_, packed) = sample(1);
        let mut half = vec![0; packed.size() as usize / 2];
        packed.read_at(0, &mut half).unwrap();
        assert!(entry_points(&(Arc::new(half) as Bytes), 30_000).is_err());
    }
}
