//! What the pipeline declares of a release.

use indexmap::{IndexMap, IndexSet};
use menba_closure::graph::{Expectation, ReleaseProfile};
use menba_model::Result;
use menba_model::vocabulary::{Limitation, RunKind};

use crate::declared::Declared;
use crate::keys::keys;
use crate::paths;
use crate::shapes::{defined, either, list_of, map_of, text, words};
use crate::terms::{license, versioned_name};
use crate::yaml::{Fields, Node};

keys! {
    RELEASE of "a release", requires ["outputs"];
    "license": text(),
        "The SPDX expression that it is published under.";
    "outputs": list_of(text()),
        "The outputs that it publishes.";
    "accepts": list_of(either(text(), defined("accepted"))),
        "More source licences that it may draw on.";
    "require": words(&["records"]),
        "Refuses `whole` support too.";
    "checks": list_of(text()),
        "Validation steps that must have passed.";
    "fixtures": list_of(defined("fixture")),
        "Records that it keeps as test cases.";
    "depends": list_of(text()),
        "Earlier releases that it cites, as NAME@VERSION.";
    "cleared": list_of(defined("cleared")),
        "Output fields exempt from the search for private values.";
    "limitations": list_of(words(Limitation::ALL)),
        "What it is known not to prove.";
    "profile": words(ReleaseProfile::ALL),
        "A narrower public projection.";
    "members": map_of(text()),
        "In a corpus, the output that holds each kind of member.";
    "crosswalk": text(),
        "In a corpus, the output that maps old ids to new.";
}

keys! {
    ACCEPTED of "an accepted licence", requires ["license"];
    "license": text(),
        "An SPDX expression.";
    "assertion": text(),
        "The assertion that says why its terms are met.";
}

keys! {
    FIXTURE of "a fixture", requires ["file", "key", "purpose", "expect"];
    "file": text(),
        "A source file or an output.";
    "key": list_of(text()),
        "The record's key.";
    "purpose": text(),
        "What it tests.";
    "expect": words(Expectation::ALL),
        "Whether it should pass.";
}

keys! {
    CLEARED of "a cleared field", requires ["file", "field", "assertion"];
    "file": text(),
        "A released output.";
    "field": text(),
        "Its field.";
    "assertion": text(),
        "The assertion that says why it may be public.";
}

#[derive(Debug, Clone)]
pub struct ReleaseSpec {
    pub name: String,
    /// A valid SPDX expression.
    pub license: Option<String>,
    /// Outputs of steps; at least one.
    pub outputs: Vec<String>,
    pub accepts: Vec<AcceptedSpec>,
    pub require_records: bool,
    /// Validation steps.
    pub checks: Vec<String>,
    pub fixtures: Vec<FixtureSpec>,
    /// Each `NAME@VERSION`.
    pub depends: Vec<String>,
    pub cleared: Vec<ClearedSpec>,
    pub limitations: Vec<Limitation>,
    pub profile: Option<ReleaseProfile>,
    /// In a corpus, the released output that holds each kind of member.
    pub members: IndexMap<String, String>,
    /// In a corpus, the released output that maps old ids to new.
    pub crosswalk: Option<String>,
}

#[derive(Debug, Clone)]
pub struct AcceptedSpec {
    pub license: String,
    /// Stated in the pipeline, or recorded in the ledger by `menba assert`.
    pub assertion: Option<String>,
}

#[derive(Debug, Clone)]
pub struct FixtureSpec {
    /// A source file or an output.
    pub file: String,
    pub key: Vec<String>,
    pub purpose: String,
    pub expect: Expectation,
}

#[derive(Debug, Clone)]
pub struct ClearedSpec {
    /// A released output.
    pub file: String,
    pub field: String,
    pub assertion: String,
}

impl ReleaseSpec {
    pub(crate) fn read(name: &str, node: &Node, pipeline: Declared<'_>) -> Result<Self> {
        let fields = node.fields(&RELEASE)?;
        let outputs = distinct(&fields, "outputs", |node| output(node, pipeline))?;
        if outputs.is_empty() {
            return Err(node.error(
                format!("the release `{name}` has no outputs"),
                "list them under `outputs`",
            ));
        }
        let released = |node: &Node| {
            let file = paths::file_name(node)?;
            if outputs.contains(&file) {
                return Ok(file);
            }
            let message = format!("`{file}` is not an output of the release `{name}`");
            Err(node.unknown(message, &outputs, "add it to the release's `outputs`"))
        };
        let cleared = fields.each("cleared", |node| {
            let fields = node.fields(&CLEARED)?;
            Ok(ClearedSpec {
                file: released(fields.require("file")?)?,
                field: fields.require("field")?.string()?,
                assertion: fields.require("assertion")?.string()?,
            })
        })?;
        let profile = fields.read("profile", |node| node.word(ReleaseProfile::ALL))?;
        if profile.is_none() {
            fields.refuse(
                &["members", "crosswalk"],
                "belongs to a release that has `profile: corpus`",
            )?;
        }
        Ok(Self {
            name: name.to_owned(),
            license: fields.read("license", license)?,
            accepts: fields.each("accepts", accepted)?,
            require_records: fields
                .read("require", |node| node.word(&["records"]))?
                .is_some(),
            checks: distinct(&fields, "checks", |node| check(node, pipeline))?,
            fixtures: fields.each("fixtures", |node| fixture(node, pipeline))?,
            depends: distinct(&fields, "depends", versioned_name)?,
            cleared,
            limitations: distinct(&fields, "limitations", |node| node.word(Limitation::ALL))?,
            profile,
            members: fields.named("members", |_, node| released(node))?,
            crosswalk: fields.read("crosswalk", released)?,
            outputs,
        })
    }
}

fn distinct<T: std::hash::Hash + Eq>(
    fields: &Fields<'_>,
    key: &str,
    read: impl Fn(&Node) -> Result<T>,
) -> Result<Vec<T>> {
    let values: IndexSet<T> = fields.items(key).iter().map(read).collect::<Result<_>>()?;
    Ok(values.into_iter().collect())
}

fn output(node: &Node, pipeline: Declared<'_>) -> Result<String> {
    let name = paths::file_name(node)?;
    if pipeline.output(&name).is_some() {
        return Ok(name);
    }
    let made = pipeline.steps.values().flat_map(|step| step.outputs.keys());
    let mut cure = "release a file that is in some step's `outputs`".to_owned();
    cure.extend(
        made.clone()
            .last()
            .map(|last| format!(", such as `{last}`")),
    );
    Err(node.unknown(format!("no step makes `{name}`"), made, &cure))
}

fn check(node: &Node, pipeline: Declared<'_>) -> Result<String> {
    let name = node.string()?;
    match pipeline.steps.get(&name) {
        Some(step) if step.kind == RunKind::Validation => Ok(name),
        Some(_) => Err(node.error(
            format!("the step `{name}` is not a validation"),
            "give it `kind: validation`",
        )),
        None => Err(node.unknown(
            format!("there is no step `{name}`"),
            pipeline.steps.keys(),
            "add a step that has `kind: validation`",
        )),
    }
}

fn accepted(node: &Node) -> Result<AcceptedSpec> {
    if !node.is_map() {
        return Ok(AcceptedSpec {
            license: license(node)?,
            assertion: None,
        });
    }
    let fields = node.fields(&ACCEPTED)?;
    Ok(AcceptedSpec {
        license: license(fields.require("license")?)?,
        assertion: fields.read("assertion", Node::string)?,
    })
}

fn fixture(node: &Node, pipeline: Declared<'_>) -> Result<FixtureSpec> {
    let fields = node.fields(&FIXTURE)?;
    let file_node = fields.require("file")?;
    let file = paths::file_name(file_node)?;
    let Some(spec) = pipeline.file(&file) else {
        let sources = pipeline
            .sources
            .values()
            .flat_map(|source| source.files.keys());
        let outputs = pipeline.steps.values().flat_map(|step| step.outputs.keys());
        let message = format!("`{file}` is neither a source file nor an output");
        return Err(file_node.unknown(
            message,
            sources.chain(outputs),
            "list it under a source's `files`",
        ));
    };
    let key_node = fields.require("key")?;
    let key = fields.each("key", |value| Ok(value.text()?.to_owned()))?;
    let from_bundle = pipeline
        .source_file(&file)
        .is_some_and(|(_, file)| file.profile_from_bundle);
    let wanted = spec.profile.key.len();
    if key.is_empty() || (key.len() != wanted && !from_bundle) {
        return Err(key_node.error(
            format!(
                "the key of `{file}` has {wanted} field(s), and the fixture gives {} value(s)",
                key.len()
            ),
            "give the file a `key`, and the fixture one value for each of its fields",
        ));
    }
    Ok(FixtureSpec {
        file,
        key,
        purpose: fields.require("purpose")?.string()?,
        expect: fields.require("expect")?.word(Expectation::ALL)?,
    })
}
