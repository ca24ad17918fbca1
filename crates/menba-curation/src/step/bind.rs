//! Ties a `curate` step to its release and its evidence.

use menba_closure::graph::File;
use menba_model::{Code, Error, Result, canonical};
use menba_pipeline::{Action, Binding, Input, Pipeline, Provider, Step};
use menba_workspace::Workspace;

use crate::Curation;
use crate::history::releases::ReleaseDetails;
use crate::state::upstream::{domains, provider_before, require_curable};

/// Binds each `curate` step whose release exists, and makes its evidence an input of it.
pub fn bind(workspace: &Workspace, pipeline: &mut Pipeline) -> Result<()> {
    let curation = Curation::of(workspace, &pipeline.project);
    for position in 0..pipeline.steps.len() {
        let mut step = pipeline.steps[position].clone();
        let Action::Curate {
            input,
            release,
            binding,
        } = &mut step.action
        else {
            continue;
        };
        let Some(release) = curation.find_release(&release.parse()?)? else {
            continue;
        };
        let output = &step.outputs[0];
        let domains = Vec::from_iter(domains(pipeline, input, Some(output)));
        let evidence = ReleaseDetails::of(&release)?.evidence;
        for name in domains.iter().filter_map(|it| evidence.get(it)).flatten() {
            let is_new = step.inputs.iter().all(|input| input.name != *name);
            let Some(provider) = provider_before(pipeline, name, input)?.filter(|_| is_new) else {
                continue;
            };
            if let Provider::Step(maker) = &provider
                && !step.upstream.contains(maker)
            {
                step.upstream.push(maker.clone());
            }
            step.inputs.push(Input {
                name: name.clone(),
                provider,
            });
        }
        let files = step.inputs.iter().filter_map(|it| pipeline.file(&it.name));
        let profiles: Vec<_> = files.map(|file| &file.profile).collect();
        let profiles = (profiles, output.file.profile.format);
        *binding = Some(Binding {
            release: release.id,
            domains,
            profiles: canonical::root("menba-curate-profiles-v1", &profiles),
            compression: output.file.profile.compression,
        });
        pipeline.steps[position] = step;
    }
    Ok(())
}

/// The step's binding, or why it cannot run. `input` is the file that it corrects.
pub fn binding_of<'a>(
    workspace: &Workspace,
    name: &str,
    step: &'a Step,
    input: &File,
) -> Result<&'a Binding> {
    require_curable(input)?;
    let output = &step.outputs[0].file;
    if output.is_glob || output.profile.format != input.profile.format {
        let (name, format) = (&input.name, input.profile.format);
        let message = format!(
            "`{}` is a copy of `{name}`, so it is one file of `{format}`",
            output.name
        );
        return Err(Error::input(Code::NotCurable, message)
            .with_hint(format!("give it a plain path and `format: {format}`")));
    }
    match &step.action {
        Action::Curate {
            binding: Some(binding),
            ..
        } => Ok(binding),
        Action::Curate { release, .. } => {
            Curation::of(workspace, name).release_named(&release.parse()?)?;
            Err(Error::refused(
                Code::StaleState,
                format!("`{release}` was released during this run"),
            )
            .with_hint("repeat the command"))
        }
        Action::Run(_) => unreachable!("only a `curate` step has a binding"),
    }
}
