//! A step: what it runs, reads and writes.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use menba_closure::graph::Editorial;
use menba_model::vocabulary::RunKind;
use menba_model::{Result, vocabulary};
use serde::{Deserialize, Serialize};

use super::yaml::{Fields, Node};
use super::{ExclusionRule, FileSpec, FromRule, keys, paths, release};

#[derive(Debug, Clone)]
pub(crate) struct Step {
    pub name: String,
    pub line: usize,
    /// `curation` for a `curate` step.
    pub kind: RunKind,
    pub action: Action,
    /// Files, folders or globs, from the project's root.
    pub code: Vec<String>,
    pub inputs: Vec<Input>,
    /// Empty only in a validation step. A `curate` step has one.
    pub outputs: IndexMap<String, Output>,
    /// By input.
    pub excluded: IndexMap<String, Vec<ExclusionRule>>,
    /// The steps that make its inputs, each once.
    pub upstream: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Action {
    Run(Execution),
    /// `input` is the step's first input; `release` is `NAME@VERSION`.
    Curate {
        input: String,
        release: String,
        /// Absent until the release is found in the ledger.
        binding: Option<crate::curation::step::Binding>,
    },
}

/// How a command is run. Its serialized form is hashed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Execution {
    pub command: Command,
    pub env: BTreeMap<String, String>,
    /// Absolute, from the project's root, or beginning with `~/`.
    pub tools: Vec<String>,
    pub limits: Limits,
    pub deterministic: bool,
    pub sandbox: SandboxMode,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Command {
    Shell(String),
    /// Never empty.
    Argv(Vec<String>),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Limits {
    pub time_ms: Option<u64>,
    pub memory_bytes: Option<u64>,
}

vocabulary! {
    SandboxMode { Best = "best", Required = "required", Off = "off" }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Input {
    /// The name of a source file or an output.
    pub name: String,
    pub provider: Provider,
}

/// The source or the step, by name, that an input comes from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Provider {
    Source(String),
    Step(String),
}

#[derive(Debug, Clone)]
pub(crate) struct Output {
    pub file: FileSpec,
    /// Its name, unless the pipeline gives another.
    pub entity: String,
    pub editorial: Option<Editorial>,
    /// By input. An input that has no rule is absent.
    pub from: IndexMap<String, FromRule>,
}

impl Step {
    /// Leaves `inputs` and `upstream` empty, and returns the inputs' names for the resolver.
    pub(super) fn read<'a>(name: &str, node: &'a Node) -> Result<(Self, Vec<(String, &'a Node)>)> {
        let fields = node.fields(&keys::STEP)?;
        let mut inputs = IndexMap::new();
        for item in fields.items("inputs") {
            if inputs.insert(paths::file_name(item)?, item).is_some() {
                return Err(item.error(
                    format!("the input `{}` is listed twice", item.text()?),
                    "remove one",
                ));
            }
        }
        let (kind, action) = match (fields.get("run"), fields.get("curate")) {
            (Some(run), None) => {
                let kinds = [
                    RunKind::Transformation,
                    RunKind::Extraction,
                    RunKind::Validation,
                ];
                let kind = fields.read("kind", |node| node.word(&kinds))?;
                (
                    kind.unwrap_or(RunKind::Transformation),
                    Action::Run(Execution::read(run, &fields)?),
                )
            }
            (None, Some(curate)) => (
                RunKind::Curation,
                read_curate(curate, &fields, &mut inputs)?,
            ),
            _ => {
                return Err(node.error(
                    format!("the step `{name}` needs exactly one of `run` and `curate`"),
                    "give it a command, such as `run: python3 script.py`",
                ));
            }
        };
        let input_named = |key: &Node| {
            let input = paths::file_name(key)?;
            if inputs.contains_key(&input) {
                return Ok(input);
            }
            Err(key.unknown(
                format!("this rule is for `{input}`, which is not an input of the step `{name}`"),
                inputs.keys(),
                "add it to the step's `inputs`, or remove the rule",
            ))
        };
        let outputs = fields.by_file("outputs", paths::file_name, |name, key, node| {
            Output::read(name, key, node, kind, input_named)
        })?;
        let excluded = fields.by_file("excluded", input_named, |_, _, node| {
            ExclusionRule::read_all(node)
        })?;
        if kind == RunKind::Curation && outputs.len() != 1 {
            return Err(node.error(
                format!("the `curate` step `{name}` needs one output"),
                "list the corrected file under `outputs`",
            ));
        } else if kind != RunKind::Validation && outputs.is_empty() {
            return Err(node.error(
                format!("the step `{name}` has no outputs"),
                "list the files that it writes under `outputs`, or give it `kind: validation`",
            ));
        }
        let code = fields
            .items("code")
            .iter()
            .map(paths::project_path)
            .collect::<Result<indexmap::IndexSet<_>>>()?;
        let step = Self {
            name: name.to_owned(),
            line: node.line(),
            kind,
            action,
            code: code.into_iter().collect(),
            inputs: Vec::new(),
            outputs,
            excluded,
            upstream: Vec::new(),
        };
        Ok((step, inputs.into_iter().collect()))
    }
}

fn read_curate<'a>(
    node: &'a Node,
    step: &Fields<'_>,
    inputs: &mut IndexMap<String, &'a Node>,
) -> Result<Action> {
    step.refuse(
        &[
            "kind",
            "code",
            "env",
            "tools",
            "limits",
            "deterministic",
            "sandbox",
            "excluded",
        ],
        "does not apply to a `curate` step",
    )?;
    let fields = node.fields(&keys::CURATE)?;
    let input_node = fields.require("input")?;
    let input = paths::file_name(input_node)?;
    if let Some((other, node)) = inputs.iter().find(|(name, _)| **name != input) {
        return Err(node.error(
            format!("a `curate` step reads only its `input`, not `{other}`"),
            "remove `inputs`",
        ));
    }
    inputs.insert(input.clone(), input_node);
    let release = release::versioned_name(fields.require("release")?)?;
    Ok(Action::Curate {
        input,
        release,
        binding: None,
    })
}

impl Output {
    fn read(
        name: &str,
        key: &Node,
        node: &Node,
        kind: RunKind,
        input_named: impl Fn(&Node) -> Result<String>,
    ) -> Result<Self> {
        let fields = node.fields(&keys::OUTPUT)?;
        if kind == RunKind::Curation {
            fields.refuse(
                &["from"],
                "is not needed: menba knows the lineage of a `curate` step",
            )?;
        }
        let editorial = fields.read("editorial", |node| match node.flag() {
            Ok(all) => Ok(all.then_some(Editorial::Records)),
            Err(_) => Ok(Some(Editorial::Fields(node.field_names()?))),
        })?;
        Ok(Self {
            file: FileSpec::read(name, key, &fields)?,
            entity: fields
                .read("entity", Node::string)?
                .unwrap_or_else(|| name.to_owned()),
            editorial: editorial.flatten(),
            from: fields.by_file("from", input_named, |_, _, node| FromRule::read(node))?,
        })
    }
}

impl Execution {
    fn read(run: &Node, step: &Fields<'_>) -> Result<Self> {
        let command = if run.is_list() {
            let argv = run.items().iter().map(|word| Ok(word.text()?.to_owned()));
            Command::Argv(argv.collect::<Result<_>>()?)
        } else {
            Command::Shell(run.string()?)
        };
        if matches!(&command, Command::Argv(argv) if argv.first().is_none_or(String::is_empty)) {
            return Err(run.error(
                "`run` names no program",
                "give a command, such as `run: [python3, script.py]`",
            ));
        }
        let mut env = BTreeMap::new();
        for (key, value) in step.entries("env")? {
            let name = key.string()?;
            if name.contains('=') || name == "MENBA_LINEAGE" {
                return Err(key.error(
                    format!("`env` cannot set `{name}`"),
                    "choose another name, with no `=` in it",
                ));
            }
            env.insert(name, value.text()?.to_owned());
        }
        Ok(Self {
            command,
            env,
            tools: step
                .items("tools")
                .iter()
                .map(Node::string)
                .collect::<Result<_>>()?,
            limits: step.read("limits", Limits::read)?.unwrap_or_default(),
            deterministic: step.read("deterministic", Node::flag)?.unwrap_or(true),
            sandbox: step
                .read("sandbox", |node| node.word(SandboxMode::ALL))?
                .unwrap_or(SandboxMode::Best),
        })
    }
}

impl Limits {
    fn read(node: &Node) -> Result<Self> {
        let fields = node.fields(&keys::LIMITS)?;
        let time_ms = fields.read("time", |node| {
            let text = node.text()?;
            let time = text
                .parse()
                .map(jiff::SignedDuration::from_secs)
                .or_else(|_| text.parse());
            let millis = time
                .ok()
                .and_then(|time| u64::try_from(time.as_millis()).ok());
            millis.filter(|&millis| millis > 0).ok_or_else(|| {
                node.error(
                    format!("`{text}` is not a length of time"),
                    "write it like `90s`, `10m` or `2h 30m`",
                )
            })
        })?;
        let memory_bytes = fields.read("memory", |node| {
            let text = node.text()?;
            let bytes = text
                .parse::<bytesize::ByteSize>()
                .ok()
                .map(|size| size.as_u64());
            bytes.filter(|&bytes| bytes >= 1_000_000).ok_or_else(|| {
                node.error(
                    format!("`{text}` is not an amount of memory of 1 MB or more"),
                    "write it like `512MB` or `2GiB`",
                )
            })
        })?;
        Ok(Self {
            time_ms,
            memory_bytes,
        })
    }
}
