//! One conversion, from the options to the published files.

use std::collections::HashSet;
use std::path::PathBuf;

use menba_model::{Code, Error, IoContext, Result};
use serde::Serialize;

use crate::config::{Index, Mapping, status_iri};
use crate::context::Context;
use crate::diagnostic::Warning;
use crate::lineage::ConceptList;
use crate::provenance::{self, Run};
use crate::sources::{self, Sources, stem};
use crate::writer::Writer;
use crate::{Format, Options, emit, iri, notation};

/// How many warnings the refusal of a strict conversion repeats.
const WARNINGS_SHOWN: usize = 20;

/// What a conversion wrote.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Conversion {
    /// The model's IRI.
    pub model: String,
    pub inputs: usize,
    pub elements: usize,
    pub relationships: usize,
    pub views: usize,
    pub statements: u64,
    pub warnings: Vec<Warning>,
}

/// Converts the inputs into one model. After an error no output has been written or replaced.
pub fn convert(options: &Options) -> Result<Conversion> {
    let clock = provenance::now();
    let format = Format::choose(options.format, &options.output)?;
    let (mut cx, files) = prepare(options)?;
    notation::read(&mut cx, &files)?;
    let run = Run::new(&mut cx, clock)?;
    if options.strict && !cx.warnings.is_empty() {
        return Err(strict_refusal(&cx.warnings));
    }
    let list_path = options.concepts.clone().or_else(|| {
        options
            .is_step()
            .then(|| options.output.with_extension("concepts.jsonl"))
    });
    for path in [Some(&options.output), list_path.as_ref()]
        .into_iter()
        .flatten()
    {
        if cx.sources.find(path).is_some() {
            let message = format!("`{}` is an input, and would be overwritten", path.display());
            return Err(Error::input(Code::OutputIsInput, message).with_hint("name another output"));
        }
    }

    let mut out = Writer::create(
        &options.output,
        format,
        emit::prefixes(&cx),
        Some(&cx.mapping.vocab),
    )?;
    emit::write(&cx, &run, &mut out);
    let (graph, statements) = out.finish()?;
    let list = ConceptList::new(&cx);
    if let Some(path) = list_path {
        list.write(&cx, &run, &path)?;
    }
    graph.publish()?;
    let [elements, relationships, views] = list.counts();
    Ok(Conversion {
        model: cx.model.iri.clone(),
        inputs: cx.inputs.len(),
        elements,
        relationships,
        views,
        statements,
        warnings: cx.warnings,
    })
}

fn prepare(options: &Options) -> Result<(Context<'_>, Vec<PathBuf>)> {
    let base = base_iri(options)?;
    let slug = options
        .slug
        .as_deref()
        .unwrap_or(options.notation.profile().slug);
    if matches!(slug, "provenance" | "") {
        return Err(usage(
            format!("a notation may not be called {slug:?}"),
            "choose another --path-model",
        ));
    }
    for (namespace, flag) in [
        (&options.ns_vocab, "--ns-vocab"),
        (&options.ns_global_id, "--ns-global-id"),
    ] {
        if let Some(namespace) = namespace {
            // It must stay an IRI with a name after it, which a bare host and port would not.
            iri::checked(&format!("{namespace}name"), flag)?;
        }
    }
    if let Some(state) = options
        .exclude_states
        .iter()
        .find(|state| status_iri(state).is_none())
    {
        return Err(usage(
            format!("{state:?} is no status"),
            "use publish, draft, deprecated or withdrawn",
        ));
    }

    let (mut sources, mut warnings) = (Sources::default(), Vec::new());
    let index = match &options.diagrams_index {
        Some(path) => Index::read(
            path,
            options.diagrams_root.as_deref(),
            &mut sources,
            &mut warnings,
        )?,
        None => Index::default(),
    };
    let mapping = match &options.type_mapping {
        Some(path) => Mapping::read(path, &mut warnings)?,
        None => Mapping::default(),
    };
    let files = input_files(options, &index)?;
    let first = options.inputs.first().unwrap_or(&files[0]);
    let model_id = match options.model_id.as_ref().or(index.model.id.as_ref()) {
        Some(id) => id.clone(),
        None => stem(&first.canonicalize().cannot("read", first)?),
    };
    if model_id.is_empty() {
        return Err(usage("the model id is empty", "give one with --model-id"));
    }
    let mut cx = Context::new(options, base, slug, model_id);
    (cx.index, cx.mapping, cx.sources, cx.warnings) = (index, mapping, sources, warnings);
    Ok((cx, files))
}

fn base_iri(options: &Options) -> Result<String> {
    let mut base = iri::checked(&options.base_iri, "the base IRI")?;
    if base.contains(['#', '?']) {
        return Err(usage(
            "the base IRI has a `#` or a `?`",
            "end it with a path, like https://example.org/kg/",
        ));
    }
    if !base.ends_with('/') {
        base.push('/');
    }
    Ok(base)
}

/// Each input once, without the files that steer the conversion and those of excluded states.
fn input_files(options: &Options, index: &Index) -> Result<Vec<PathBuf>> {
    let extensions = options.notation.profile().extensions;
    let mut given = options.inputs.clone();
    if given.is_empty() {
        let entries = index.files.values().flatten().chain([&index.model]);
        given.extend(entries.filter_map(|entry| entry.file.clone()));
    }
    let steering = [
        &options.diagrams_index,
        &options.type_mapping,
        &options.source_map,
    ];
    let mut seen: HashSet<_> = steering
        .into_iter()
        .flatten()
        .filter_map(|path| path.canonicalize().ok())
        .collect();
    let mut files = Vec::new();
    for path in &given {
        for file in sources::expand(path, extensions)? {
            let canonical = file.canonicalize().cannot("read", &file)?;
            let entries = index.entries_of(&canonical);
            let is_excluded = !entries.is_empty()
                && entries
                    .iter()
                    .all(|entry| entry.has_status_in(&options.exclude_states));
            if !is_excluded && seen.insert(canonical) {
                files.push(file);
            }
        }
    }
    if files.is_empty() {
        let hint = format!(
            "name a file, or a folder with files that end in .{}",
            extensions.join(" or .")
        );
        return Err(usage("there is no input to convert", hint));
    }
    Ok(files)
}

fn usage(message: impl Into<String>, hint: impl Into<String>) -> Error {
    Error::input(Code::BadUsage, message).with_hint(hint)
}

fn strict_refusal(warnings: &[Warning]) -> Error {
    let mut lines: Vec<_> = warnings
        .iter()
        .take(WARNINGS_SHOWN)
        .map(Warning::to_string)
        .collect();
    if warnings.len() > WARNINGS_SHOWN {
        lines.push(format!("and {} more", warnings.len() - WARNINGS_SHOWN));
    }
    Error::input(Code::NotConverted, lines.join("\n"))
        .with_hint("without --strict these are warnings")
}
