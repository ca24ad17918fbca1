//! `!include` and its kin. Nothing is fetched: C4-PlantUML is built in, and other libraries are not.

use menba_model::Result;

use super::{Preprocessor, blocks, logical_lines};
use crate::notation::plantuml::ast::Line;
use crate::notation::plantuml::cursor::unquoted;

fn is_c4_library(target: &str) -> bool {
    let target = target.to_ascii_lowercase();
    let name = target
        .rsplit('/')
        .next()
        .unwrap_or_default()
        .trim_end_matches(".puml");
    let libraries = [
        "c4",
        "c4_context",
        "c4_container",
        "c4_component",
        "c4_dynamic",
        "c4_deployment",
        "c4_sequence",
    ];
    target.starts_with("<c4/") || libraries.contains(&name)
}

impl Preprocessor<'_, '_> {
    pub(super) fn include(&mut self, directive: &str, written: &str) -> Result<()> {
        let written = self.substitute(written)?;
        let written = unquoted(&written);
        if is_c4_library(written) {
            return Ok(());
        }
        if written.starts_with('<') || written.contains("://") {
            self.cx.warn(
                self.place,
                format!("`{written}` is not fetched, so what it defines is unknown"),
            );
            return Ok(());
        }
        let (target, part) = written.split_once('!').unwrap_or((written, ""));
        let root = self.cx.include_root()?;
        let path = self.cx.resolve_include(self.place, target, &root)?;
        let known = self.cx.sources.find(&path);
        // A file may include another of its own diagrams or parts; the depth limit ends a loop of those.
        if part.is_empty() && known.is_some_and(|source| self.including.contains(&source)) {
            let error = self.cx.error(
                self.place,
                format!("an include loop: `{target}` is already being included"),
            );
            return Err(error.with_hint("remove one of the includes"));
        }
        let repeats = matches!(directive, "include_many" | "includesub");
        if !repeats
            && known.is_some_and(|source| self.included.contains(&(source, part.to_owned())))
        {
            return Ok(());
        }
        let (source, text) = self.cx.include(self.place, &path)?;
        self.charge(text.len())?;
        let lines = logical_lines(self.cx, source, &text)?;
        let lines = match directive {
            "includesub" => Some(sub_part(lines, part)).filter(|lines| !lines.is_empty()),
            _ => {
                let diagrams = blocks(self.cx, &lines)?;
                let position = part
                    .parse()
                    .unwrap_or(if part.is_empty() { 0 } else { usize::MAX });
                let is_fragment = diagrams.is_empty();
                let mut diagrams = diagrams.into_iter().enumerate();
                let chosen =
                    diagrams.find(|(index, diagram)| *index == position || diagram.name == part);
                chosen
                    .map(|(_, diagram)| diagram.lines)
                    .or(is_fragment.then_some(lines))
            }
        };
        let lines = lines.ok_or_else(|| {
            self.cx
                .error(self.place, format!("`{target}` has no part `{part}`"))
        })?;
        self.including.push(source);
        let call_site = self.call_site.take();
        self.run_charged(&lines)?;
        self.call_site = call_site;
        self.including.pop();
        self.included.insert((source, part.to_owned()));
        Ok(())
    }
}

/// The lines between each `!startsub name` and its `!endsub`.
fn sub_part(mut lines: Vec<Line>, name: &str) -> Vec<Line> {
    let mut is_inside = false;
    lines.retain(|line| {
        match line.directive() {
            Some(("startsub", started)) => is_inside = started == name,
            Some(("endsub", _)) => is_inside = false,
            _ => {}
        }
        is_inside
    });
    lines
}
