//! A draft as YAML text with comments.

use std::path::Path;

use menba_model::yaml::quote;

use crate::Pipeline;
use crate::init::draft::{Draft, DraftStep};
use crate::init::guess;
use crate::naming::name_from;

const HEADER: &str = "\
# A draft by `menba init`. Keys are guessed from each file's first records: check them.
# A CSV or TSV file that has no header needs `columns: [NAME, ...]`.
# `menba add -- COMMAND` adds a step. `menba learn` runs the steps, and finds their `from` and `excluded` rules.
menba: 1
";

const RIGHTS: &str =
    "  data:                       # split this up if the files come from several places
    # url: https://example.org/data
    # license: CC-BY-4.0      # an SPDX expression; no release passes `menba check` without one
    # attribution: Whom to credit
    # evidence: bundled       # or `referenced`; by default a release shows nothing of a source
    files:
";

const SOURCES_EXAMPLE: &str = "\
sources:
  data:
    license: CC0-1.0
    files:
      raw/data.csv: { key: id }
";

const STEPS_EXAMPLE: &str = "\
steps:
  clean:
    run: python3 clean.py
    code: [clean.py]
    inputs: [raw/data.csv]
    outputs:
      out/data.csv:
        key: id
        from:
          raw/data.csv: { match: { id: id } }
    excluded:
      raw/data.csv:
        - { reason: out_of_scope, where: { name: { empty: true } } }

releases:
  data:
    license: CC0-1.0
    outputs: [out/data.csv]
";

/// What would not be valid as it was guessed is written as comments, with a note that says why.
pub(super) fn valid_text(root: &Path, draft: &mut Draft) -> String {
    let project = name_from(
        &root.file_name().unwrap_or_default().to_string_lossy(),
        "project",
    );
    let mut files = Files {
        root,
        notes: &mut draft.notes,
    };
    let mut sections = [commented(SOURCES_EXAMPLE), commented(STEPS_EXAMPLE)];
    if !draft.sources.is_empty() {
        sections[0] = format!("sources:\n{RIGHTS}");
        sections[0].extend(draft.sources.iter().map(|name| files.entry(name)));
    }
    if !draft.steps.is_empty() {
        sections[1] = steps(&draft.steps, &mut files) + &release(&project, &draft.steps);
    }
    let text = |[sources, steps]: &[String; 2]| {
        format!("{HEADER}project: {project}\n\n{sources}\n{steps}")
    };
    for (section, name) in [(1, "steps"), (0, "sources")] {
        if let Err(error) = Pipeline::parse(&text(&sections)) {
            draft.notes.push(format!(
                "the {name} are written as comments until this is mended: {error}"
            ));
            sections[section] = commented(&sections[section]);
        }
    }
    text(&sections)
}

struct Files<'a> {
    root: &'a Path,
    notes: &'a mut Vec<String>,
}

impl Files<'_> {
    fn entry(&mut self, name: &str) -> String {
        let key = guess::key_of(self.root, name).unwrap_or_else(|error| {
            let cure = error
                .hint()
                .map(|hint| format!(" ({hint})"))
                .unwrap_or_default();
            self.notes.push(format!("{error}{cure}"));
            Vec::new()
        });
        let options = match key.as_slice() {
            [] => "{}".to_owned(),
            [field] => format!("{{ key: {} }}", quote(field)),
            fields => format!("{{ key: {} }}", list(fields)),
        };
        format!("      {}: {options}\n", quote(name))
    }
}

fn steps(steps: &[DraftStep], files: &mut Files<'_>) -> String {
    let mut text = "# A step sees only its `code` and `inputs`: add the modules and files that it also needs.\nsteps:\n".to_owned();
    for step in steps {
        let is_words = step.run.split(' ').all(is_plain);
        let run = if is_words {
            step.run.clone()
        } else {
            quote(&step.run)
        };
        let (name, code, inputs) = (&step.name, list(&step.code), list(&step.inputs));
        text += &format!(
            "  {name}:\n    run: {run}\n    code: {code}\n    inputs: {inputs}\n    outputs:\n"
        );
        text.extend(step.outputs.iter().map(|name| files.entry(name)));
    }
    text
}

/// Releases the outputs that no step reads.
fn release(project: &str, steps: &[DraftStep]) -> String {
    let outputs = steps.iter().flat_map(|step| &step.outputs);
    let last =
        list(outputs.filter(|output| !steps.iter().any(|step| step.inputs.contains(*output))));
    format!(
        "\nreleases:\n  {project}:\n    # license: CC-BY-4.0      # the licence that you publish under\n    outputs: {last}\n"
    )
}

fn commented(text: &str) -> String {
    text.lines()
        .map(|line| {
            if line.is_empty() {
                "\n".to_owned()
            } else {
                format!("# {line}\n")
            }
        })
        .collect()
}

fn is_plain(text: &str) -> bool {
    text.starts_with(char::is_alphanumeric)
        && text
            .chars()
            .all(|letter| letter.is_alphanumeric() || "_-./".contains(letter))
}

fn list<'a>(items: impl IntoIterator<Item = &'a String>) -> String {
    format!(
        "[{}]",
        items
            .into_iter()
            .map(|item| quote(item))
            .collect::<Vec<_>>()
            .join(", ")
    )
}
