//! A file as logical lines without comments, and the diagrams among them.

use menba_model::Result;

use crate::context::Context;
use crate::model::Place;
use crate::notation::plantuml::ast::Line;
use crate::notation::plantuml::cursor::{Cursor, is_word, unquoted};
use crate::sources::SourceId;

/// What stands between `@start...` and `@end...`.
pub(crate) struct Block {
    /// `uml`, `mindmap` and so on.
    pub kind: String,
    pub name: String,
    pub place: Place,
    pub lines: Vec<Line>,
}

pub(crate) fn logical_lines(cx: &Context<'_>, source: SourceId, text: &str) -> Result<Vec<Line>> {
    let mut lines = Vec::new();
    let mut open_comment = None;
    let mut continued: Option<Line> = None;
    for (number, mut rest) in (1..).zip(text.lines().map(str::trim)) {
        let place = Place::new(source, number);
        while open_comment.is_some() || rest.starts_with("/'") {
            let inside = if open_comment.is_some() {
                rest
            } else {
                &rest[2..]
            };
            let Some((_, after)) = inside.split_once("'/") else {
                open_comment.get_or_insert(place);
                rest = "";
                break;
            };
            (open_comment, rest) = (None, after.trim_start());
        }
        if let Some((before, _)) = rest
            .strip_suffix("'/")
            .and_then(|rest| rest.rsplit_once("/'"))
        {
            rest = before.trim_end();
        }
        let is_comment = rest.starts_with('\'') && !rest.starts_with("'!la-");
        if (rest.is_empty() || is_comment) && continued.is_none() {
            continue;
        }
        let mut line = continued
            .take()
            .unwrap_or_else(|| Line::new(String::new(), place));
        match rest
            .strip_suffix('\\')
            .filter(|start| !start.ends_with('\\'))
        {
            Some(start) => {
                line.text.push_str(start);
                continued = Some(line);
            }
            None => {
                line.text.push_str(rest);
                lines.push(line);
            }
        }
    }
    lines.extend(continued);
    match open_comment {
        Some(place) => Err(cx.error(place, "this comment is never closed with '/")),
        None => Ok(lines),
    }
}

/// Text outside the blocks is prose, as it is to PlantUML.
pub(crate) fn blocks(cx: &Context<'_>, lines: &[Line]) -> Result<Vec<Block>> {
    let mut blocks = Vec::new();
    let mut open: Option<Block> = None;
    for line in lines {
        match (line.text.strip_prefix("@start"), &mut open) {
            (Some(_), Some(_)) => break,
            (Some(start), None) => {
                let (kind, name) = start.split_at(
                    start
                        .find(|c: char| !c.is_alphanumeric())
                        .unwrap_or(start.len()),
                );
                let name = name
                    .strip_prefix("(id=")
                    .map_or(name, |id| id.trim_end_matches(')'));
                open = Some(Block {
                    kind: kind.to_ascii_lowercase(),
                    name: unquoted(name).to_owned(),
                    place: line.place,
                    lines: Vec::new(),
                });
            }
            (None, Some(_)) if line.text.starts_with("@end") => blocks.extend(open.take()),
            (None, Some(block)) => block.lines.push(line.clone()),
            (None, None) => {}
        }
    }
    match open {
        Some(block) => Err(cx.error(
            block.place,
            format!("this @start{0} has no @end{0}", block.kind),
        )),
        None => Ok(blocks),
    }
}

/// A name, with its `$` or `%` if it has one.
pub(super) fn name<'a>(cursor: &mut Cursor<'a>) -> &'a str {
    let sigil = usize::from(cursor.rest.starts_with(['$', '%']));
    let word = Cursor::new(&cursor.rest[sigil..]).take_while(is_word);
    cursor.advance(sigil + word.len())
}
