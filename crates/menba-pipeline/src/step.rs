//! A step: what it runs, reads and writes.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use menba_closure::graph::Editorial;
use menba_model::vocabulary::RunKind;
use menba_model::{Digest, Id, Result, vocabulary};
use menba_records::Compression;
use menba_records::Format;
use serde::{Deserialize, Serialize};

use crate::file::PROFILE;
use crate::foreach::Foreach;
use crate::keys::keys;
use crate::rule::Selector;
use crate::shapes::{defined, either, flag, list_of, map_of, text, words};
use crate::yaml::{Fields, Node};
use crate::{ExclusionRule, FileSpec, FromRule, RecordRule, paths, terms};

keys! {
    STEP of "a step";
    "run": list_of(text()),
        "A string for `sh -c`, or a program and its arguments.";
    "curate": defined("curate"),
        "Applies a curation release, in place of `run`.";
    "kind": words(&["transformation", "extraction", "validation"]),
        "By default, `transformation`.";
    "code": list_of(text()),
        "Scripts and lock files.";
    "inputs": list_of(text()),
        "Source files and outputs of other steps.";
    "foreach": text(),
        "An input that is a glob. The command runs once for each of its shards.";
    "outputs": map_of(defined("output")),
        "What the step writes, by path.";
    "excluded": map_of(list_of(defined("exclusion"))),
        "By input, why records are in no output.";
    "env": map_of(text()),
        "Environment variables.";
    "tools": list_of(text()),
        "More paths that the step may read, such as a virtual environment.";
    "limits": defined("limits"),
        "Limits on time and memory.";
    "deterministic": flag(),
        "Whether the same inputs give the same bytes. By default, true.";
    "sandbox": words(SandboxMode::ALL),
        "By default, `best`.";
    "trial": words(TrialMode::ALL),
        "Whether menba may rerun it to test its lineage. By default, `confined`: in a sandbox.";
}

keys! {
    CURATE of "`curate`", requires ["input", "release"];
    "input": text(),
        "The file to correct.";
    "release": text(),
        "The curation release, as NAME@VERSION.";
}

keys! {
    LIMITS of "`limits`";
    "time": text(),
        "Such as `90s` or `2h 30m`.";
    "memory": text(),
        "Such as `512MB` or `2GiB`.";
}

keys! {
    OUTPUT of "an output", after PROFILE;
    "from": map_of(either(words(&["whole", "none"]), defined("from_rule"))),
        "By input, how each record depends on it.";
    "context": list_of(text()),
        "Fields that also depend on the whole input, such as a rank.";
    "entity": text(),
        "The namespace of its records' ids. By default, its path.";
    "private": list_of(text()),
        "Fields whose values may not become public.";
    "editorial": list_of(text()),
        "`true`, or the fields in which an assertion may stand in for a source.";
}

#[derive(Debug, Clone)]
pub struct Step {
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
    /// No part of the action, so that changing it runs no command.
    pub trial: TrialMode,
}

vocabulary! {
    /// Whether a step may be rerun: only where it can have no effect, wherever it runs, or never.
    TrialMode { Confined = "confined", On = "on", Off = "off" }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Run(Execution),
    /// `input` is the step's first input; `release` is `NAME@VERSION`.
    Curate {
        input: String,
        release: String,
        /// Absent until the release is found in the ledger.
        binding: Option<Binding>,
    },
}

/// How a command is run. Its serialized form is hashed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Execution {
    pub command: Command,
    pub env: BTreeMap<String, String>,
    /// Absolute, from the project's root, or beginning with `~/`.
    pub tools: Vec<String>,
    pub limits: Limits,
    pub deterministic: bool,
    pub sandbox: SandboxMode,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub foreach: Option<Foreach>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    Shell(String),
    /// Never empty.
    Argv(Vec<String>),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    pub time_ms: Option<u64>,
    pub memory_bytes: Option<u64>,
}

vocabulary! {
    SandboxMode { Best = "best", Required = "required", Off = "off" }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Input {
    /// The name of a source file or an output.
    pub name: String,
    pub provider: Provider,
}

/// The source or the step, by name, that an input comes from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Provider {
    Source(String),
    Step(String),
}

#[derive(Debug, Clone)]
pub struct Output {
    pub file: FileSpec,
    /// Its name as `menba.yaml` writes it, which under `foreach` has `{name}` or `{shard}`.
    pub written: String,
    /// Its name, unless the pipeline gives another.
    pub entity: String,
    pub editorial: Option<Editorial>,
    pub private: Vec<String>,
    /// By input. An input that has no rule is absent.
    pub from: IndexMap<String, FromRule>,
    /// Fields that also depend on every other record of the inputs.
    pub context: Vec<String>,
    /// Whether a later step updates the file, so that the project never holds this version.
    pub is_superseded: bool,
}

impl Step {
    /// Leaves `inputs` and `upstream` empty, and returns the inputs' names for the resolver.
    pub(crate) fn read<'a>(name: &str, node: &'a Node) -> Result<(Self, Vec<(String, &'a Node)>)> {
        let fields = node.fields(&STEP)?;
        let mut inputs = IndexMap::new();
        for item in fields.items("inputs") {
            if inputs.insert(paths::file_name(item)?, item).is_some() {
                return Err(item.error(
                    format!("the input `{}` is listed twice", item.text()?),
                    "remove one",
                ));
            }
        }
        if let Some(sharded) = fields.get("foreach") {
            inputs.entry(paths::file_name(sharded)?).or_insert(sharded);
        }
        let (kind, mut action) = match (fields.get("run"), fields.get("curate")) {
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
        let mut foreach = fields.read("foreach", Foreach::read)?;
        let name_of = |key: &Node| match &foreach {
            Some(foreach) => foreach.output_name(key),
            None => paths::file_name(key),
        };
        let outputs = fields.by_file("outputs", name_of, |name, key, node| {
            Output::read(name, key, node, kind, input_named)
        })?;
        if let Some(foreach) = &mut foreach {
            let template = |it: &Output| {
                (
                    it.file.path.clone(),
                    paths::split_name(&it.written).0.into(),
                )
            };
            foreach.outputs = outputs.values().map(template).collect();
        }
        if let Action::Run(execution) = &mut action {
            execution.foreach = foreach;
        }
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
            trial: (fields.read("trial", |node| node.word(TrialMode::ALL))?)
                .unwrap_or(TrialMode::Confined),
        };
        step.check_reruns(node)?;
        Ok((step, inputs.into_iter().collect()))
    }

    /// One of its files as `menba.yaml` writes it, which for an earlier version lacks `@STEP`.
    pub fn written_name<'a>(&'a self, name: &'a str) -> &'a str {
        if let Some(output) = self.outputs.get(name) {
            return &output.written;
        }
        let input = self.inputs.iter().find(|input| input.name == name);
        let maker = match input.map(|input| &input.provider) {
            Some(Provider::Step(maker)) => maker,
            Some(Provider::Source(_)) | None => return name,
        };
        name.strip_suffix(&format!("@{maker}")).unwrap_or(name)
    }

    pub fn foreach(&self) -> Option<&Foreach> {
        match &self.action {
            Action::Run(execution) => execution.foreach.as_ref(),
            Action::Curate { .. } => None,
        }
    }

    /// Refuses a step that asks for reruns and forbids them.
    fn check_reruns(&self, node: &Node) -> Result<()> {
        let Action::Run(execution) = &self.action else {
            return Ok(());
        };
        let mut rules = self.outputs.values().flat_map(|it| it.from.values());
        let by_experiment = |rule: &FromRule| matches!(rule, FromRule::Records(it) if it.by == Selector::Experiment);
        let asks = match self.trial {
            _ if rules.any(by_experiment) => "`by: experiment`",
            TrialMode::On => "`trial: on`",
            TrialMode::Confined | TrialMode::Off => return Ok(()),
        };
        let (forbids, cure) = match self.trial {
            TrialMode::Off => ("`trial: off`", "remove one of the two"),
            _ if !execution.deterministic => ("`deterministic: false`", "remove one of the two"),
            TrialMode::Confined if execution.sandbox == SandboxMode::Off => (
                "`sandbox: off`",
                "add `trial: on`, if running it many times on parts of its inputs does no harm",
            ),
            TrialMode::Confined | TrialMode::On => return Ok(()),
        };
        let name = &self.name;
        let cause = format!("{asks} reruns the step `{name}`, and {forbids} forbids that");
        Err(node.error(cause, cure))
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
            "trial",
            "excluded",
            "foreach",
        ],
        "does not apply to a `curate` step",
    )?;
    let fields = node.fields(&CURATE)?;
    let input_node = fields.require("input")?;
    let input = paths::file_name(input_node)?;
    if let Some((other, node)) = inputs.iter().find(|(name, _)| **name != input) {
        return Err(node.error(
            format!("a `curate` step reads only its `input`, not `{other}`"),
            "remove `inputs`",
        ));
    }
    inputs.insert(input.clone(), input_node);
    let release = terms::versioned_name(fields.require("release")?)?;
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
        let fields = node.fields(&OUTPUT)?;
        if kind == RunKind::Curation {
            fields.refuse(
                &["from", "context"],
                "is not needed: menba knows the lineage of a `curate` step",
            )?;
        }
        let editorial = fields.read("editorial", |node| match node.flag() {
            Ok(all) => Ok(all.then_some(Editorial::Records)),
            Err(_) => Ok(Some(Editorial::Fields(node.field_names()?))),
        })?;
        let file = FileSpec::read(name, key, &fields)?;
        if file.profile.format == Format::Opaque {
            fields.refuse(&["private"], "needs a `format` that has fields")?;
        }
        let output = Self {
            file,
            written: paths::file_name(key)?,
            private: fields
                .read("private", Node::field_names)?
                .unwrap_or_default(),
            entity: fields
                .read("entity", Node::string)?
                .unwrap_or_else(|| name.to_owned()),
            editorial: editorial.flatten(),
            is_superseded: false,
            context: (fields.read("context", Node::field_names)?).unwrap_or_default(),
            from: fields.by_file("from", &input_named, |_, _, node| {
                FromRule::read(node, &input_named)
            })?,
        };
        for ((input, _), (_, node)) in output.from.iter().zip(fields.entries("from")?) {
            output.check_via(input, node)?;
        }
        Ok(output)
    }

    pub fn record_rule(&self, input: &str) -> Option<&RecordRule> {
        match self.from.get(input)? {
            FromRule::Records(rule) => Some(rule),
            FromRule::Whole | FromRule::None => None,
        }
    }

    /// The inputs through which a rule goes, the nearest first.
    pub fn via_chain<'a>(&'a self, rule: &'a RecordRule) -> impl Iterator<Item = &'a str> {
        let next = |via: &&str| self.record_rule(via)?.via();
        std::iter::successors(rule.via(), next).take(self.from.len())
    }

    fn check_via(&self, input: &str, node: &Node) -> Result<()> {
        let Some(rule) = self.record_rule(input) else {
            return Ok(());
        };
        if let Some(via) = rule.via().filter(|via| self.record_rule(via).is_none()) {
            return Err(node.error(
                format!("`via` names `{via}`, of which this output cites no record"),
                format!("give `{via}` a `match` or `by` rule under the same `from`"),
            ));
        }
        if self.via_chain(rule).any(|via| via == input) {
            return Err(node.error(
                format!("`via` leads from `{input}` back to itself"),
                "match one of these inputs on the output's own fields",
            ));
        }
        Ok(())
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
            foreach: None,
        })
    }
}

impl Limits {
    fn read(node: &Node) -> Result<Self> {
        let fields = node.fields(&LIMITS)?;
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

/// What the ledger and the rest of the pipeline add to a `curate` step's contract.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Binding {
    pub release: Id,
    pub domains: Vec<String>,
    /// Of how the files are read. Unlike a command, the step sees their records.
    pub profiles: Digest,
    pub compression: Option<Compression>,
}
