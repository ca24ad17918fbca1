//! A draft from the stages of a `dvc.yaml`.

use std::fmt::Display;
use std::path::Path;

use indexmap::IndexSet;
use menba_model::yaml::{self, Limit, Node};
use menba_model::{Code, Error, IoContext, Result};
use serde_json::Value;

use crate::init::draft::{Draft, DraftStep};
use crate::init::{folder, render};
use crate::yaml::SIZE_LIMIT;

pub(super) const FILE_NAME: &str = "dvc.yaml";
const CODE_ENDINGS: &[&str] = &[
    ".ipynb",
    ".sql",
    ".toml",
    ".lock",
    ".cfg",
    "requirements.txt",
    "params.yaml",
];

fn invalid(line: usize, cause: impl Display) -> Error {
    Error::input(
        Code::InvalidDvcFile,
        format!("{FILE_NAME}: line {line}: {cause}"),
    )
    .with_hint("mend it, or move it away for a draft from the folder's files")
}

/// Each stage by its name, in the file's order.
fn stages(text: &str) -> Result<Vec<(String, Value)>> {
    let limit = Limit {
        bytes: SIZE_LIMIT,
        per_node: size_of::<Value>(),
    };
    let documents = yaml::documents(text, limit).map_err(|it| invalid(it.line, it.cause))?;
    let mut stages = Vec::new();
    for document in &documents {
        if let Some((_, listed)) = entries(document)?.iter().find(|it| it.0.text() == "stages") {
            stages.extend(entries(listed)?.iter().map(member));
        }
    }
    Ok(stages)
}

fn entries<'n, 'a>(node: &'n Node<'a>) -> Result<&'n [(Node<'a>, Node<'a>)]> {
    match &*node.value {
        yaml::Value::Map(entries) => Ok(entries),
        yaml::Value::Scalar(scalar) if scalar.is_null() => Ok(&[]),
        _ => Err(invalid(node.line, "a map is expected here")),
    }
}

fn member((key, value): &(Node<'_>, Node<'_>)) -> (String, Value) {
    (key.text().to_owned(), as_json(value))
}

fn as_json(node: &Node<'_>) -> Value {
    match &*node.value {
        yaml::Value::Scalar(scalar) if scalar.is_null() => Value::Null,
        yaml::Value::Scalar(scalar) => Value::from(&*scalar.text),
        yaml::Value::List(items) => items.iter().map(as_json).collect(),
        yaml::Value::Map(entries) => entries.iter().map(member).collect(),
    }
}

pub(super) fn draft(root: &Path) -> Result<Draft> {
    let text = std::fs::read_to_string(root.join(FILE_NAME)).cannot("read", FILE_NAME)?;
    let stages = stages(&text)?;
    let mut draft = Draft::default();
    for (name, stage) in &stages {
        match read_stage(root, name, stage) {
            Ok(step) => draft.add_step(step),
            Err(why) => draft
                .notes
                .push(format!("the stage `{name}` is left out, since {why}")),
        }
    }
    let made: Vec<String> = draft
        .steps
        .iter()
        .flat_map(|step| step.outputs.iter().cloned())
        .collect();
    for step in &mut draft.steps {
        for dependency in std::mem::take(&mut step.inputs) {
            let related = |output: &&String| {
                Path::new(output).starts_with(&dependency)
                    || Path::new(&dependency).starts_with(output)
            };
            let outputs: Vec<String> = made.iter().filter(related).cloned().collect();
            if !outputs.is_empty() {
                step.inputs.extend(outputs);
            } else if is_code(root, &dependency) {
                step.code.insert(dependency);
            } else {
                draft.sources.insert(dependency.clone());
                step.inputs.insert(dependency);
            }
        }
    }
    Ok(draft)
}

/// Leaves every dependency in `inputs`.
fn read_stage(root: &Path, name: &str, stage: &Value) -> Result<DraftStep, String> {
    if ["foreach", "matrix"]
        .iter()
        .any(|key| stage.get(key).is_some())
        || stage.to_string().contains("${")
    {
        return Err("it is a template; write a step for each of its cases".into());
    }
    let folder = stage["wdir"].as_str().unwrap_or(".");
    let commands = texts(&stage["cmd"]);
    if commands.is_empty() {
        return Err("it has no `cmd`".into());
    }
    let change_folder = (folder != ".").then(|| format!("cd {} && ", render::shell_word(folder)));
    let paths = |written: Vec<&str>| {
        written
            .into_iter()
            .map(|path| from_root(root, folder, path))
            .collect::<Result<IndexSet<_>, _>>()
    };
    // A bare parameter is in `params.yaml`; a map names its own files.
    let parameters = stage["params"].as_array().into_iter().flatten();
    let parameter_files = parameters.flat_map(|entry| {
        if entry.is_object() {
            texts(entry)
        } else {
            vec!["params.yaml"]
        }
    });
    let outputs = paths(
        ["outs", "metrics", "plots"]
            .iter()
            .flat_map(|key| texts(&stage[key]))
            .collect(),
    )?;
    if outputs.is_empty() {
        return Err("it has no outputs; it may suit `kind: validation`".into());
    }
    Ok(DraftStep {
        name: name.to_owned(),
        run: change_folder.unwrap_or_default() + &commands.join(" && "),
        code: paths(parameter_files.collect())?,
        inputs: paths(texts(&stage["deps"]))?,
        outputs,
    })
}

/// DVC writes an entry as text, or as a map from that text to its options.
fn texts(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(entries) => entries.keys().map(String::as_str).collect(),
        _ => Vec::new(),
    }
}

fn from_root(root: &Path, folder: &str, path: &str) -> Result<String, String> {
    let outside = || "one of its paths is outside the project".to_owned();
    if path.contains("://") || path.starts_with('/') || folder.starts_with('/') {
        return Err(outside());
    }
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop().ok_or_else(outside)?),
            part => parts.push(part),
        }
    }
    let path = parts.join("/");
    let is_folder = match root.join(&path).metadata() {
        Ok(found) => found.is_dir(),
        Err(_) => Path::new(&path).extension().is_none(),
    };
    Ok(if is_folder { path + "/" } else { path })
}

fn is_code(root: &Path, path: &str) -> bool {
    let is_script = |name: &str| {
        folder::interpreter(name).is_some()
            || CODE_ENDINGS.iter().any(|ending| name.ends_with(ending))
    };
    let mut entries = root.join(path).read_dir().into_iter().flatten().flatten();
    is_script(path) || entries.any(|entry| is_script(&entry.file_name().to_string_lossy()))
}
