//! A draft from the stages of a `dvc.yaml`.

use std::fmt::Display;
use std::path::Path;

use indexmap::IndexSet;
use menba_model::yaml::{self, Limit, Node};
use menba_model::{Code, Error, IoContext, Result};
use serde_json::Value;

use crate::add::is_code_name;
use crate::init::draft::{Draft, DraftStep};
use crate::naming::shell_word;
use crate::yaml::SIZE_LIMIT;

pub(super) const FILE_NAME: &str = "dvc.yaml";
/// The keys of a stage that the draft carries.
const CARRIED: [&str; 7] = ["cmd", "wdir", "deps", "params", "outs", "metrics", "plots"];
/// First words that act on the shell itself.
const BUILTINS: [&str; 9] = [
    "cd", "export", "set", "unset", "exit", "exec", "source", ".", "!",
];

fn invalid(line: usize, cause: impl Display) -> Error {
    Error::input(
        Code::InvalidDvcFile,
        format!("{FILE_NAME}: line {line}: {cause}"),
    )
    .with_hint("mend it, or move it away for a draft from the folder's files")
}

/// Each stage by its name, in the file's order.
fn stages(text: &str, notes: &mut Vec<String>) -> Result<Vec<(String, Value)>> {
    let limit = Limit {
        bytes: SIZE_LIMIT,
        per_node: size_of::<Value>(),
    };
    let documents = yaml::documents(text, limit).map_err(|it| invalid(it.line, it.cause))?;
    let mut stages = Vec::new();
    for document in &documents {
        for (key, value) in entries(document)? {
            match key.text() {
                "stages" => stages.extend(entries(value)?.iter().map(member)),
                other => notes.push(format!("`{other}` is not carried over")),
            }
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
    let mut draft = Draft::default();
    let stages = stages(&text, &mut draft.notes)?;
    for (name, stage) in &stages {
        match read_stage(root, name, stage) {
            Ok(step) => {
                draft.add_step(step);
                draft.notes.extend(left_out(name, stage));
            }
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
    let commands = match &stage["cmd"] {
        Value::String(text) => text
            .lines()
            .filter(|line| !line.trim().is_empty())
            .collect(),
        list => texts(list),
    };
    if commands.is_empty() {
        return Err("it has no `cmd`".into());
    }
    let change_folder =
        (folder != ".").then(|| format!("cd {}", shell_word(&format!("./{folder}"))));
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
        run: Vec::from_iter(
            change_folder
                .into_iter()
                .chain(commands.into_iter().map(alone)),
        )
        .join("\n"),
        code: paths(parameter_files.collect())?,
        inputs: paths(texts(&stage["deps"]))?,
        outputs,
    })
}

/// DVC gives each command a shell of its own, and looks only at that shell's status.
fn alone(command: &str) -> String {
    let first = command.split_whitespace().next().unwrap_or_default();
    let is_simple = !command.contains([';', '|', '&', '#', '(', '{', '[', '`', '\n', '\\'])
        && !command.contains("<<")
        && !BUILTINS.contains(&first)
        && !first.contains('=');
    match is_simple {
        true => command.trim().to_owned(),
        false => format!("bash -c {}", shell_word(command)),
    }
}

/// Names the options of a stage and of its files that a step has no use for.
fn left_out(name: &str, stage: &Value) -> Option<String> {
    let mut options = texts(stage);
    options.retain(|key| !CARRIED.contains(key));
    let lists = ["outs", "metrics", "plots"].map(|key| stage[key].as_array());
    let files = lists
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(Value::as_object);
    options.extend(files.flat_map(|file| file.values()).flat_map(texts));
    let options = IndexSet::<_>::from_iter(options.into_iter().map(|it| format!("`{it}`")));
    let options = Vec::from_iter(options).join(", ");
    (!options.is_empty())
        .then(|| format!("of the stage `{name}`, these are not carried over: {options}"))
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
    let mut entries = root.join(path).read_dir().into_iter().flatten().flatten();
    let is_script = |name: &str| is_code_name(name) && !name.starts_with('.');
    is_script(path) || entries.any(|entry| is_script(&entry.file_name().to_string_lossy()))
}
