use std::io::Write;
use std::path::PathBuf;

use menba_arch::{Format, Notation, Options, RunTimestamp, Validation, ValidationReport};
use menba_model::Result;

use crate::ui::{Ui, Verdict, printable};

/// Convert architecture models to RDF, and validate the result
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Convert one model, with its provenance
    Convert(Box<Convert>),
    /// Check a converted file against the SHACL shapes
    Validate(Validate),
    /// Print the SHACL shapes, in Turtle
    Shapes,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum NotationName {
    Backstage,
    Bpmn,
    Archimate,
    Plantuml,
    Structurizr,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum GitProvenance {
    Auto,
    #[value(alias = "none")]
    Off,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Clock {
    Commit,
    Now,
    None,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum ViewsProfile {
    Full,
    #[value(alias = "no-diagrams")]
    NoViews,
}

#[derive(clap::Args)]
struct Convert {
    #[arg(ignore_case = true)]
    notation: NotationName,
    /// Files, and folders to search [default: the files that the index lists]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// What every minted IRI starts with
    #[arg(long, value_name = "IRI")]
    base_iri: String,
    /// The model's id [default: the index's, else the first input's name]
    #[arg(long, value_name = "ID")]
    model_id: Option<String>,
    /// The file to write: .trig, .ttl, .nq, .nt, .jsonld or .rdf
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// The RDF format, whatever the extension
    #[arg(long)]
    format: Option<Format>,
    /// Also list the concepts, as JSON Lines [default in a step: beside the output]
    #[arg(long, value_name = "FILE")]
    concepts: Option<PathBuf>,
    /// Make every warning an error
    #[arg(long)]
    strict: bool,

    /// The diagram index, with each view's file and metadata
    #[arg(long, value_name = "FILE")]
    diagrams_index: Option<PathBuf>,
    /// What the index's files are relative to [default: its folder]
    #[arg(long, value_name = "DIR")]
    diagrams_root: Option<PathBuf>,
    /// Skip the files that the index gives one of these statuses
    #[arg(long, value_name = "STATUS,...", value_delimiter = ',')]
    exclude_states: Vec<String>,
    /// The folder that includes may not leave [default: the working folder, else the input's]
    #[arg(long, value_name = "DIR")]
    include_root: Option<PathBuf>,
    /// Your own classes and predicates in place of the notation's
    #[arg(long, value_name = "FILE")]
    type_mapping: Option<PathBuf>,
    /// Where each input was pulled from
    #[arg(long, value_name = "FILE")]
    source_map: Option<PathBuf>,

    /// State each relationship as a triple between its ends too (the default)
    #[arg(long, overrides_with = "no_emit_direct_rel_triples")]
    emit_direct_rel_triples: bool,
    /// Leave those triples and `rdf:reifies` out, which gives plain RDF 1.1
    #[arg(long)]
    no_emit_direct_rel_triples: bool,
    /// BPMN: write the shapes and edges of the diagrams
    #[arg(long)]
    include_di: bool,
    /// Whether to write the graph of view nodes and links
    #[arg(long, value_name = "PROFILE", default_value = "full")]
    views_profile: ViewsProfile,
    /// The namespace of the authors' own properties
    #[arg(long, value_name = "IRI")]
    ns_vocab: Option<String>,
    /// The namespace of `@id` properties
    #[arg(long, value_name = "IRI")]
    ns_global_id: Option<String>,
    /// The notation's segment in IRIs
    #[arg(long, value_name = "SLUG")]
    path_model: Option<String>,
    /// PlantUML: read the `'!la-` comments
    #[arg(long)]
    emit_extension_data: bool,
    /// PlantUML: refuse a diagram that has no title
    #[arg(long)]
    require_title: bool,

    #[command(flatten)]
    provenance: Provenance,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Provenance")]
struct Provenance {
    /// Ask GitLab CI, GitHub Actions or git for the repository and the commit
    #[arg(long, value_name = "MODE", default_value = "off", ignore_case = true)]
    git_provenance: GitProvenance,
    /// The repository that holds the inputs
    #[arg(long, value_name = "URL")]
    source_repo_url: Option<String>,
    /// The commit that they were read at
    #[arg(long, value_name = "SHA")]
    source_commit: Option<String>,
    /// Its time, like 2026-07-30T12:01:02Z
    #[arg(long, value_name = "TIME")]
    source_commit_time: Option<String>,
    /// Its author, as `Name <address>`
    #[arg(long, value_name = "AUTHOR")]
    source_author: Option<String>,
    /// The container image that is running [default: LA_IMAGE_REF, CI_JOB_IMAGE, the build's own]
    #[arg(long, value_name = "IMAGE")]
    image_ref: Option<String>,
    /// The time of the run [default: now, but none in a step]
    #[arg(long, value_name = "CLOCK", ignore_case = true)]
    run_timestamp: Option<Clock>,
}

#[derive(clap::Args)]
struct Validate {
    file: PathBuf,
    /// The RDF format, whatever the extension
    #[arg(long)]
    format: Option<Format>,
    /// Check these shapes too
    #[arg(long, value_name = "FILE")]
    shapes: Vec<PathBuf>,
    /// Leave this shape out
    #[arg(long, value_name = "NAME")]
    without_shape: Vec<String>,
    /// Write a SHACL validation report
    #[arg(long, short, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Has no effect: validation never uses the network
    #[arg(long)]
    offline: bool,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    match args.action {
        Action::Convert(args) => convert(*args, ui),
        Action::Validate(args) => validate(args, ui),
        Action::Shapes => {
            let answer = serde_json::json!({ "shapes": menba_arch::SHAPES });
            ui.answer(&answer, |_, out| {
                out.write_all(menba_arch::SHAPES.as_bytes())
            })?;
            Ok(Verdict::Yes)
        }
    }
}

fn convert(args: Convert, ui: &Ui) -> Result<Verdict> {
    let options = options(args);
    let conversion = menba_arch::convert(&options)?;
    for warning in &conversion.warnings {
        ui.warn(printable(&warning.to_string(), false));
    }
    ui.answer(&conversion, |conversion, out| {
        writeln!(
            out,
            "{}: {} elements, {} relationships, {} views, {} statements",
            printable(&options.output.to_string_lossy(), false),
            conversion.elements,
            conversion.relationships,
            conversion.views,
            conversion.statements
        )
    })?;
    Ok(Verdict::Yes)
}

fn options(args: Convert) -> Options {
    let notation = match args.notation {
        NotationName::Backstage => Notation::Backstage,
        NotationName::Bpmn => Notation::Bpmn,
        NotationName::Archimate => Notation::ArchiMate,
        NotationName::Plantuml => Notation::PlantUml,
        NotationName::Structurizr => Notation::Structurizr,
    };
    let mut options = Options::new(notation, &args.base_iri, args.output);
    options.inputs = args.inputs;
    options.model_id = args.model_id;
    options.format = args.format;
    options.concepts = args.concepts;
    options.strict = args.strict;
    options.diagrams_index = args.diagrams_index;
    options.diagrams_root = args.diagrams_root;
    options.exclude_states = args.exclude_states;
    options.include_root = args.include_root;
    options.type_mapping = args.type_mapping;
    options.source_map = args.source_map;
    options.direct_triples = !args.no_emit_direct_rel_triples;
    options.include_di = args.include_di;
    options.views_graph = args.views_profile == ViewsProfile::Full;
    options.ns_vocab = args.ns_vocab;
    options.ns_global_id = args.ns_global_id;
    options.slug = args.path_model;
    options.extension_data = args.emit_extension_data;
    options.require_title = args.require_title;

    let provenance = args.provenance;
    options.git.detect = provenance.git_provenance == GitProvenance::Auto;
    options.git.repository_url = provenance.source_repo_url;
    options.git.commit = provenance.source_commit;
    options.git.commit_time = provenance.source_commit_time;
    options.git.author = provenance.source_author;
    options.image_ref = provenance.image_ref;
    options.run_timestamp = provenance.run_timestamp.map(|clock| match clock {
        Clock::Commit => RunTimestamp::Commit,
        Clock::Now => RunTimestamp::Now,
        Clock::None => RunTimestamp::None,
    });
    let baked = |value: Option<&str>| value.filter(|value| !value.is_empty()).map(str::to_owned);
    options.build.image_ref = baked(option_env!("MENBA_IMAGE_REF"));
    options.build.source_revision = baked(option_env!("MENBA_SOURCE_REVISION"));
    options.build.source_url = baked(option_env!("MENBA_SOURCE_URL"));
    let variables = std::env::vars_os();
    options.environment = variables
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect();
    options
}

fn validate(args: Validate, ui: &Ui) -> Result<Verdict> {
    let mut validation = Validation::new(args.file);
    validation.format = args.format;
    validation.shapes = args.shapes;
    validation.without_shapes = args.without_shape;
    validation.report = args.report;
    let report = menba_arch::validate(&validation)?;
    ui.answer(&report, render)?;
    Ok(report.conforms.into())
}

fn render(report: &ValidationReport, out: &mut dyn Write) -> std::io::Result<()> {
    for violation in &report.violations {
        let path = violation
            .path
            .as_ref()
            .map(|path| format!(" <{path}>"))
            .unwrap_or_default();
        let line = format!(
            "<{}>{path}: {} ({})",
            violation.focus, violation.message, violation.shape
        );
        writeln!(out, "{}", printable(&line, false))?;
    }
    match report.violations.len() {
        0 => writeln!(out, "conforms: {} triples", report.triples),
        count => writeln!(out, "does not conform: {count} violations"),
    }
}
