//! Adds a step to the text of `menba.yaml`, from what its command was seen to read and write.

#![warn(missing_docs)]

mod code;
mod files;
mod observed;

use std::collections::BTreeSet;
use std::path::Path;

use indexmap::IndexSet;
use menba_model::{Code, Error, Result};
use serde::Serialize;

pub(crate) use self::code::is_code_name;
use self::files::{Entry, entries};
pub use self::observed::Observed;
use crate::edit::{Editor, Value};
use crate::naming::{name_from, unused_name};
use crate::{FileSpec, Pipeline, paths};

const RELEASE: &str = "main";

/// What only a person can say of a new step and its sources.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct AddOptions {
    /// The step's name. By default, that of its script.
    pub name: Option<String>,
    /// The licence of the new sources, and of a release that has none. Absent is unknown.
    pub license: Option<String>,
    /// Whom to credit for the new sources.
    pub attribution: Option<String>,
    /// What a bundle shows of the new sources. By default, only their credit.
    pub evidence: Option<menba_model::vocabulary::EvidenceClass>,
}

impl AddOptions {
    /// Refuses a licence that `menba.yaml` would refuse, before any command is run.
    pub fn check(&self) -> Result<()> {
        let Some(license) = &self.license else {
            return Ok(());
        };
        menba_closure::check_license(license).map_err(|cause| {
            let message = format!(
                "`{license}` is not an SPDX licence expression: {}",
                cause.message()
            );
            let known = spdx::identifiers::LICENSES.iter().map(|it| it.name);
            Error::input(Code::InvalidPipeline, message).with_hint(format!(
                "use an SPDX id such as `{}`, or `LicenseRef-NAME` for terms of your own",
                menba_model::nearest(license, known).unwrap_or("CC-BY-4.0")
            ))
        })
    }
}

/// The step that `add` wrote.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Added {
    /// Its name.
    pub step: String,
    /// The source files that are new to the pipeline.
    pub sources: Vec<String>,
    /// Its scripts, modules and settings.
    pub code: Vec<String>,
    /// The source files and outputs that it reads.
    pub inputs: Vec<String>,
    /// What it writes.
    pub outputs: Vec<String>,
    /// What is left out, or is worth a look.
    pub notes: Vec<String>,
}

/// The text of a pipeline that has nothing yet.
pub fn empty_pipeline(root: &Path) -> String {
    let folder = root.file_name().unwrap_or_default().to_string_lossy();
    format!("menba: 1\nproject: {}\n", name_from(&folder, "project"))
}

/// Gives the new text, which is a valid pipeline.
pub fn add_step(text: &str, seen: &Observed<'_>, options: &AddOptions) -> Result<(String, Added)> {
    let pipeline = Pipeline::parse(text)?;
    let mut added = Added::default();
    let (mut inputs, mut new) = (IndexSet::new(), BTreeSet::new());
    for path in &seen.read {
        let declared = Vec::from_iter(pipeline.files_at(path).map(|file| file.name.clone()));
        if !declared.is_empty() {
            inputs.extend(declared);
        } else if seen.written.contains(path) {
            added.notes.push(format!(
                "`{path}` was there already, and is taken for an output: the step will start without it"
            ));
        } else if pipeline.has_code(path) || code::is_code(seen, path) {
            added.code.push(path.clone());
        } else {
            new.insert(path.clone());
        }
    }
    refuse_overwriting(&pipeline, seen)?;
    let sources = entries(seen, new, &mut added.notes);
    let outputs = entries(
        seen,
        files::outputs(seen, &mut added.notes)?,
        &mut added.notes,
    );
    let names = |entries: &[Entry]| Vec::from_iter(entries.iter().map(|it| it.name.clone()));
    (added.sources, added.outputs) = (names(&sources), names(&outputs));
    added.inputs = inputs.into_iter().chain(names(&sources)).collect();
    added.step = match &options.name {
        Some(name) if pipeline.steps.contains_key(name) => {
            let message = format!("there is a step `{name}` already");
            return Err(
                Error::refused(Code::AlreadyExists, message).with_hint("choose another `--name`")
            );
        }
        Some(name) => name.clone(),
        None => unused_name(&step_name(seen, &added), |it| {
            pipeline.steps.contains_key(it)
        }),
    };

    let mut editor = Editor::new(text);
    write_sources(&mut editor, &pipeline, &sources, options)?;
    write_step(&mut editor, seen, &added, outputs)?;
    write_release(&mut editor, &pipeline, &added, options)?;
    Pipeline::parse(editor.text())?;
    Ok((editor.text().to_owned(), added))
}

impl Pipeline {
    /// The source files and current outputs that hold this path.
    fn files_at<'a>(&'a self, path: &'a str) -> impl Iterator<Item = &'a FileSpec> {
        let sources = self.sources.values().flat_map(|it| it.files.values());
        let outputs = self.steps.values().flat_map(|it| it.outputs.values());
        let outputs = outputs.filter(|it| !it.is_superseded).map(|it| &it.file);
        let files = sources.map(|it| &it.file).chain(outputs);
        files.filter(move |file| paths::covers(&file.path, path))
    }

    fn has_code(&self, path: &str) -> bool {
        let mut code = self.steps.values().flat_map(|step| &step.code);
        code.any(|code| paths::covers(code, path))
    }
}

fn refuse_overwriting(pipeline: &Pipeline, seen: &Observed<'_>) -> Result<()> {
    for path in &seen.written {
        let Some(file) = pipeline.files_at(path).next() else {
            continue;
        };
        let (whose, cure) = match pipeline.output(&file.name) {
            Some(_) if seen.read.contains(path) && file.path == *path => continue,
            Some((step, _)) => (
                format!("the step `{}` makes", step.name),
                "have it write to another path, or remove that step from menba.yaml",
            ),
            None => ("is a source".into(), "have it write to another path"),
        };
        let message = format!("the command writes `{path}`, which {whose}");
        return Err(Error::refused(Code::AlreadyExists, message).with_hint(cure));
    }
    Ok(())
}

/// After the script that the command names, or else after its first output.
fn step_name(seen: &Observed<'_>, added: &Added) -> String {
    let named = added.code.iter().find(|it| seen.command.contains(*it));
    let path = named.or(added.outputs.first()).map_or("", String::as_str);
    let file = paths::split_at_wildcard(paths::split_name(path).0).0;
    let stem = Path::new(file).file_prefix().unwrap_or_default();
    name_from(&stem.to_string_lossy(), "step")
}

/// Files with the same terms share a source.
fn write_sources(
    editor: &mut Editor,
    pipeline: &Pipeline,
    files: &[Entry],
    options: &AddOptions,
) -> Result<()> {
    if files.is_empty() {
        return Ok(());
    }
    let alike = pipeline.sources.values().find(|source| {
        (&source.license, &source.attribution) == (&options.license, &options.attribution)
            && source.evidence == options.evidence.unwrap_or(crate::source::DEFAULT_EVIDENCE)
            && (&source.url, &source.version) == (&None, &None)
            && source.bundle.is_none()
    });
    let new = || unused_name("data", |name| pipeline.sources.contains_key(name));
    let name = alike.map_or_else(new, |source| source.name.clone());
    let terms = [
        ("license", options.license.clone()),
        ("attribution", options.attribution.clone()),
        ("evidence", options.evidence.map(|class| class.to_string())),
    ];
    for (key, text) in terms {
        if let Some(text) = text {
            editor.set(&["sources", &name, key], &Value::Text(text))?;
        }
    }
    let set = |file: &Entry| editor.set(&["sources", &name, "files", &file.name], &file.options);
    files.iter().try_for_each(set)
}

fn write_step(
    editor: &mut Editor,
    seen: &Observed<'_>,
    added: &Added,
    outputs: Vec<Entry>,
) -> Result<()> {
    let mut step = vec![("run", Value::text(seen.command))];
    let code = Vec::from_iter(added.code.iter().map(|path| glob::Pattern::escape(path)));
    for (key, items) in [
        ("code", &code),
        ("tools", &seen.tools),
        ("inputs", &added.inputs),
    ] {
        step.extend((!items.is_empty()).then(|| (key, Value::list(items))));
    }
    let outputs = outputs.into_iter().map(|file| (file.name, file.options));
    step.push(("outputs", Value::map(outputs).on_lines()));
    editor.set(&["steps", &added.step], &Value::map(step).on_lines())
}

/// The release has the outputs that no later step has taken up.
fn write_release(
    editor: &mut Editor,
    pipeline: &Pipeline,
    added: &Added,
    options: &AddOptions,
) -> Result<()> {
    let release = pipeline.releases.get(RELEASE);
    let has_license = release.is_some_and(|release| release.license.is_some());
    if let Some(license) = options.license.as_ref().filter(|_| !has_license) {
        editor.set(&["releases", RELEASE, "license"], &Value::text(license))?;
    }
    let earlier = release.iter().flat_map(|release| &release.outputs);
    let outputs = earlier.filter(|name| !added.inputs.contains(name));
    let outputs = Vec::from_iter(IndexSet::<_>::from_iter(outputs.chain(&added.outputs)));
    editor.set(&["releases", RELEASE, "outputs"], &Value::list(&outputs))
}
