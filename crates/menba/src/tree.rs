//! Trees of records for the terminal. Users' text enters only through [`Span`], which escapes it.

use std::fmt::{self, Display};
use std::io::{self, IsTerminal, Write};
use std::sync::LazyLock;

use menba_core::query::{Passage, RecordInfo, ScopeInfo, TextRange, Values, Whereabouts};

use crate::ui::printable;

const LINE_WIDTH: usize = 88;
const LONGEST_VALUE: usize = 60;
const LONGEST_PASSAGE: usize = 400;
const MOST_FIELDS: usize = 24;

static COLOUR: LazyLock<bool> = LazyLock::new(|| {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
    io::stdout().is_terminal() && !is_set("NO_COLOR") && !is_dumb
});

/// Text with an ANSI style, which shows only on a terminal.
pub struct Span(&'static str, String);

impl Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = printable(&self.1, false);
        if *COLOUR && !self.0.is_empty() {
            write!(f, "\x1b[{}m{text}\x1b[0m", self.0)
        } else {
            f.write_str(&text)
        }
    }
}

macro_rules! styles {
    ($($name:ident = $code:literal),*) => {
        $(pub fn $name(text: impl Display) -> Span {
            Span($code, text.to_string())
        })*
    };
}

styles!(
    plain = "",
    bold = "1",
    dim = "2",
    red = "31",
    green = "32",
    yellow = "33",
    cyan = "36",
    highlighted = "7"
);

/// A line, the lines that describe it, and what hangs from it.
pub struct Tree {
    line: String,
    notes: Vec<String>,
    pub children: Vec<Tree>,
}

impl Tree {
    pub fn new(line: impl Display) -> Self {
        Self {
            line: line.to_string(),
            notes: Vec::new(),
            children: Vec::new(),
        }
    }

    /// A record's place, then `about`, with its values beneath.
    pub fn record(record: &RecordInfo, about: impl Display) -> Self {
        let place = place(&record.file, record.row, &record.key);
        let mut tree = Self::new(format!("{place}  {about}").trim_end());
        tree.values(record);
        if let Some(erasure) = record.erased {
            tree.note(yellow(format!("erased by the erasure {erasure}")));
        }
        tree
    }

    pub fn values(&mut self, record: &RecordInfo) {
        self.notes
            .extend(record.values.iter().flat_map(value_lines));
    }

    /// Names the record's shard, and marks its cited text.
    pub fn whereabouts(&mut self, place: &Whereabouts) {
        if let Some(shard) = &place.shard {
            let line = place.line.map(|line| format!(", line {line}"));
            self.note(dim(format!("in {shard}{}", line.unwrap_or_default())));
        }
        for range in &place.spans {
            match place.passages.iter().find(|it| it.range == *range) {
                Some(passage) => self.note(marked(passage)),
                None => self.note(range_of(range)),
            }
        }
    }

    pub fn note(&mut self, note: impl Display) {
        self.notes.push(note.to_string());
    }

    /// Says how many of `count` items are not among the `shown`, if any.
    pub fn more(&mut self, count: u64, shown: usize, what: &str) {
        let rest = count.saturating_sub(shown as u64);
        if rest > 0 {
            let line = format!("… and {} more {what} (--limit 0 lists all)", number(rest));
            self.children.push(Self::new(dim(line)));
        }
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        self.write_under("", "", out)
    }

    fn write_under(&self, first: &str, rest: &str, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{}{}", dim(first), self.line)?;
        let rail = if self.children.is_empty() { " " } else { "│" };
        for note in &self.notes {
            writeln!(out, "{}{note}", dim(format_args!("{rest}{rail} ")))?;
        }
        for (at, child) in self.children.iter().enumerate() {
            let is_last = at + 1 == self.children.len();
            let (joint, rail) = if is_last {
                ("└─ ", "   ")
            } else {
                ("├─ ", "│  ")
            };
            child.write_under(&format!("{rest}{joint}"), &format!("{rest}{rail}"), out)?;
        }
        Ok(())
    }
}

/// `FILE row N [KEY]`.
pub fn place(file: &str, row: u32, key: &[String]) -> String {
    let place = format!("{} row {row}", bold(file));
    if key.is_empty() {
        return place;
    }
    format!("{place} [{}]", cyan(cut(&key.join(", "))))
}

fn range_of(range: &TextRange) -> Span {
    dim(format!("{} {}..{}", range.field, range.start, range.end))
}

/// A range, and its text between what surrounds it. The brackets mark it where there is no colour.
pub fn marked(passage: &Passage) -> String {
    let (before, after) = (dim(&passage.before), dim(&passage.after));
    let text = highlighted(cut_at(&passage.text, LONGEST_PASSAGE));
    format!("{} {before}⟦{text}⟧{after}", range_of(&passage.range))
}

fn value_lines(values: &Values) -> Vec<String> {
    let (mut lines, mut width) = (Vec::<String>::new(), 0);
    let filled = values
        .iter()
        .filter_map(|(field, value)| Some((field, value?)));
    let mut filled = filled.filter(|(_, value)| !value.is_empty());
    for (field, value) in filled.by_ref().take(MOST_FIELDS) {
        let (field, value) = (cut(field), cut(value));
        let length = field.chars().count() + value.chars().count() + 5;
        let item = format!("{} {}", dim(format_args!("{field}:")), plain(value));
        match lines.last_mut() {
            Some(line) if width + length <= LINE_WIDTH => {
                *line = format!("{line} {} {item}", dim("·"));
                width += length;
            }
            _ => {
                lines.push(item);
                width = length;
            }
        }
    }
    let rest = filled.count();
    if rest > 0 {
        lines.push(dim(format_args!("… and {rest} more fields (--json has all)")).to_string());
    }
    lines
}

pub fn cut(text: &str) -> String {
    cut_at(text, LONGEST_VALUE)
}

fn cut_at(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// With commas between the thousands.
pub fn number(count: impl Into<u64>) -> String {
    match count.into() {
        small @ ..1000 => small.to_string(),
        large => format!("{},{:03}", number(large / 1000), large % 1000),
    }
}

/// "1 record", "3,738 records".
pub fn counted(count: impl Into<u64>, noun: &str) -> String {
    let count = count.into();
    let plural = if count == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", number(count))
}

/// Names the scope and the runs that an answer rests on, and any withdrawal that touches it.
pub fn write_scope(scope: &ScopeInfo, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "\n{}", dim(format_args!("Answered for {scope}")))?;
    for run in &scope.runs {
        writeln!(
            out,
            "{}",
            dim(format_args!("  run {}  {}", run.id, run.step))
        )?;
    }
    if let Some(made) = &scope.retracted {
        writeln!(
            out,
            "{}",
            yellow(format!("The release was retracted on {made:.10}"))
        )?;
    }
    for notice in &scope.withdrawals {
        let line = format!("A later withdrawal touches it: {}", notice.cause);
        writeln!(out, "{}", yellow(line))?;
    }
    Ok(())
}
