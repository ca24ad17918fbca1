//! Finds the delimiter of a table, and the lines above its header, where they are not declared.

use menba_model::Result;

use super::TextCursor;
use super::dialect::Dialect;
use crate::fault::bad_record;
use crate::format::cursor::Cursor;
use crate::io::window::Window;
use crate::{ByteSource, Profile};

const DELIMITERS: [char; 4] = [',', ';', '\t', '|'];
const MOST_TITLE_LINES: usize = 50;
const SAMPLED_ROWS: usize = 200;

/// The start of a file, in whole lines.
struct Head {
    text: Vec<u8>,
    /// Its first lines, without their endings.
    lines: Vec<String>,
    /// How many rows it is sure to hold whole.
    rows: usize,
}

impl Head {
    fn of(profile: &Profile, bytes: &dyn ByteSource) -> Result<Self> {
        let mut window = Window::open(profile, bytes)?;
        window.more()?;
        let (text, is_all) = (window.rest(), window.is_last());
        let mut above = Window::over(text.to_owned());
        let mut lines = Vec::new();
        while let Some(line) = above
            .next_line()?
            .filter(|_| lines.len() < 2 * SAMPLED_ROWS)
        {
            lines.push(above.text(&line).to_owned());
        }
        Ok(Self {
            text: text.into(),
            rows: if is_all {
                SAMPLED_ROWS
            } else {
                lines.len() / 2
            },
            lines,
        })
    }

    /// The columns, if the first rows fit them and they hold the key.
    fn columns(&self, profile: &Profile) -> Option<Vec<String>> {
        let decoded = Profile {
            compression: None,
            encoding: None,
            ..profile.clone()
        };
        let mut cursor = TextCursor::open(&decoded, &self.text).ok()?;
        cursor.select(&profile.key).ok()?;
        for _ in profile.skip.unwrap_or(0) as usize..self.rows {
            if !cursor.step().ok()? {
                break;
            }
        }
        Some(cursor.columns().unwrap_or_default().to_vec())
    }

    /// A spreadsheet's note of its delimiter.
    fn named_delimiter(&self) -> Option<char> {
        let first = self.lines.first()?.trim_matches('"').to_ascii_lowercase();
        first.strip_prefix("sep=")?.parse().ok()
    }

    /// Whether the first lines look like a title, and not like the rows of a ragged table.
    fn has_title(&self, skip: usize, delimiter: char, header: &[String]) -> bool {
        let filled = |line: &String| {
            let cells = line.split(delimiter);
            cells.filter(|cell| !cell.trim().is_empty()).count()
        };
        let is_set_off = (self.lines[skip - 1..].iter().take(2)).any(|line| filled(line) == 0);
        let is_note = |line: &String| line.starts_with('#') || filled(line) <= 1;
        (is_set_off || self.lines[..skip].iter().all(is_note))
            && header
                .iter()
                .all(|name| name.trim().parse::<f64>().is_err())
    }

    /// The reading with this delimiter that passes over the fewest lines.
    fn reading(&self, declared: &Profile, delimiter: char) -> Option<Profile> {
        let skips = match declared.skip {
            Some(skip) => skip as usize..skip as usize + 1,
            None if declared.columns.is_some() => 0..1,
            None => 0..self.lines.len().min(MOST_TITLE_LINES + 1),
        };
        skips.into_iter().find_map(|skip| {
            let reading = Profile {
                delimiter: Some(delimiter),
                skip: declared.skip.or((skip > 0).then_some(skip as u32)),
                ..declared.clone()
            };
            let header = self.columns(&reading)?;
            let is_known = reading.skip == declared.skip || !declared.key.is_empty();
            let named = header.iter().filter(|name| !name.trim().is_empty());
            (named.count() > 1 && (is_known || self.has_title(skip, delimiter, &header)))
                .then_some(reading)
        })
    }
}

/// The declared reading if the file's start fits it, or if nothing does. With `wants_columns`, one
/// that gives a single column does not fit.
pub(crate) fn settle(
    declared: &Profile,
    bytes: &dyn ByteSource,
    wants_columns: bool,
) -> Result<Profile> {
    let head = match Head::of(declared, bytes) {
        // Reading its records will say what is wrong.
        Err(error) if error.code().blames_data() => return Ok(declared.clone()),
        head => head?,
    };
    let columns = head.columns(declared);
    if head.rows == 0 || columns.is_some_and(|columns| !wants_columns || columns.len() != 1) {
        return Ok(declared.clone());
    }
    let named = declared.delimiter.or(head.named_delimiter());
    let delimiters = named.map_or(DELIMITERS.to_vec(), |delimiter| vec![delimiter]);
    let readings = delimiters
        .iter()
        .filter_map(|it| head.reading(declared, *it));
    let mut readings = Vec::from_iter(readings);
    readings.sort_by_key(|reading| reading.skip);
    match readings.as_mut_slice() {
        [] => Ok(declared.clone()),
        [one, other, ..] if one.skip == other.skip => {
            let [one, other] = [one, other].map(|it| String::from_iter(it.delimiter));
            Err(bad_record(
                format!("the fields may be separated by {one:?} or by {other:?}"),
                format!("add `delimiter: {one:?}` or `delimiter: {other:?}`"),
            ))
        }
        [reading, ..] => {
            if reading.delimiter == Some(Dialect::of(declared)?.delimiter.into()) {
                reading.delimiter = declared.delimiter;
            }
            Ok(reading.clone())
        }
    }
}
