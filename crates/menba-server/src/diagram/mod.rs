//! The pipeline as a picture: files and steps, with records flowing down the page.

mod layout;
mod parts;

use std::fmt::Write;

use menba_core::query::{FileSummary, StepSummary, Summary};

pub use self::parts::Diagram;
use self::parts::{Edge, Node};
use crate::markup::{Text, cut, number};

const LONGEST_LABEL: usize = 44;
const STYLE: &str = include_str!("../../pages/diagram.css");

impl Diagram {
    pub fn of(summary: &Summary) -> Self {
        let mut diagram = Self {
            width: 0,
            height: 0,
            nodes: Vec::new(),
            edges: Vec::new(),
        };
        // A workspace may hold an older run of a step beside the current one, which is last.
        let steps = summary.steps.iter().enumerate();
        let is_current =
            |at: usize, name: &str| summary.steps[at + 1..].iter().all(|it| it.step != name);
        for (_, step) in steps.filter(|(at, step)| is_current(*at, &step.step)) {
            diagram.add_step(step, summary);
        }
        for file in &summary.files {
            diagram.file_node(&file.name, summary);
        }
        layout::arrange(&mut diagram);
        diagram
    }

    fn add_step(&mut self, step: &StepSummary, summary: &Summary) {
        let mut inputs = Vec::new();
        for input in &step.inputs {
            inputs.push((self.file_node(&input.file, summary), !input.by_record));
        }
        for id in &step.restricted {
            let node = self.node(
                "restricted",
                &id.to_string(),
                "restricted source",
                "not disclosed",
            );
            inputs.push((node, true));
        }
        for earlier in &step.after {
            let is_it = |node: &Node| node.is_step() && node.name == *earlier;
            inputs.extend(self.nodes.iter().position(is_it).map(|node| (node, true)));
        }
        let gaps: u64 = step.inputs.iter().map(|input| input.unaccounted).sum();
        let excluded = step.inputs.iter().flat_map(|input| &input.excluded);
        let (kind, detail) = match (gaps, excluded.map(|it| it.count).sum::<u64>()) {
            (0, 0) => ("step", step.kind.to_string()),
            (0, excluded) => ("step", format!("{} excluded", number(excluded))),
            (gaps, _) => ("blocked", format!("{} unaccounted for", number(gaps))),
        };
        let node = self.node(kind, &step.step, &step.step, &detail);
        for (input, whole) in inputs {
            self.join(input, node, whole);
        }
        for output in &step.outputs {
            let output = self.file_node(output, summary);
            self.join(node, output, false);
        }
    }

    fn file_node(&mut self, name: &str, summary: &Summary) -> usize {
        let file = summary.files.iter().find(|file| file.name == name);
        let describe = |file: &FileSummary| {
            let plural = if file.records == 1 { "" } else { "s" };
            let records = format!("{} record{plural}", number(file.records));
            match &file.source {
                Some(source) => ("source", format!("{records} · {source}")),
                None if file.r#final => ("final", records),
                None => ("file", records),
            }
        };
        let (kind, detail) = file.map_or(("file", String::new()), describe);
        self.node(kind, name, name, &detail)
    }

    /// Adds a node, unless it is there.
    fn node(&mut self, kind: &'static str, name: &str, label: &str, detail: &str) -> usize {
        let is_it = |node: &Node| node.kind == kind && node.name == name;
        self.nodes.iter().position(is_it).unwrap_or_else(|| {
            self.nodes.push(Node {
                kind,
                name: name.to_owned(),
                label: cut(label, LONGEST_LABEL),
                detail: cut(detail, LONGEST_LABEL),
                x: 0,
                y: 0,
                width: 0,
                height: 0,
            });
            self.nodes.len() - 1
        })
    }

    /// Edges only lead to later nodes, so the picture has no cycle whatever a bundle claims.
    fn join(&mut self, from: usize, to: usize, whole: bool) {
        if from < to {
            let path = String::new();
            self.edges.push(Edge {
                from,
                to,
                whole,
                path,
            });
        }
    }

    /// A standalone picture that follows the reader's light or dark mode.
    pub fn to_svg(&self) -> String {
        let Self { width, height, .. } = self;
        let mut svg = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"diagram\" role=\"img\" \
             aria-label=\"The pipeline\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\">\n<style>\n{STYLE}</style>\n"
        );
        for Edge { whole, path, .. } in &self.edges {
            let class = if *whole { "edge whole" } else { "edge" };
            let _ = writeln!(svg, r#"<path class="{class}" d="{path}"/>"#);
        }
        for node in &self.nodes {
            let Node {
                kind,
                x,
                y,
                width,
                height,
                ..
            } = node;
            let (left, top) = (x - width / 2, y - height / 2);
            let radius = if node.is_step() { height / 2 } else { 8 };
            let _ = writeln!(
                svg,
                "<g class=\"node {kind}\">\
                 <rect x=\"{left}\" y=\"{top}\" width=\"{width}\" height=\"{height}\" rx=\"{radius}\"/>\
                 <text class=\"label\" x=\"{x}\" y=\"{}\">{}</text>\
                 <text class=\"detail\" x=\"{x}\" y=\"{}\">{}</text></g>",
                y - 3,
                Text(&node.label),
                y + 15,
                Text(&node.detail),
            );
        }
        svg + "</svg>\n"
    }

    pub fn to_mermaid(&self) -> String {
        let mut text = String::from("flowchart TD\n");
        for (at, node) in self.nodes.iter().enumerate() {
            let (open, close) = if node.is_step() {
                ("([", "])")
            } else {
                ("[", "]")
            };
            let (label, detail) = (mermaid_text(&node.label), mermaid_text(&node.detail));
            let _ = writeln!(text, "  n{at}{open}\"{label}<br>{detail}\"{close}");
        }
        for Edge {
            from, to, whole, ..
        } in &self.edges
        {
            let arrow = if *whole { "-.->" } else { "-->" };
            let _ = writeln!(text, "  n{from} {arrow} n{to}");
        }
        text
    }
}

/// Writes as an entity code each character that Mermaid could read as syntax or markup.
fn mermaid_text(text: &str) -> String {
    let spell = |it: char| match it {
        ' ' | '/' | '.' | ',' | '-' | '·' | '…' => it.to_string(),
        _ if it.is_alphanumeric() => it.to_string(),
        _ => format!("#{};", u32::from(it)),
    };
    text.chars().map(spell).collect()
}
