//! The schemas of a step's inputs and outputs, for its contract.

use std::collections::BTreeMap;

use menba_closure::graph::{File, Part};
use menba_model::{Digest, Result, canonical};
use menba_pipeline::Step;
use menba_records::{Dataset, Profile, Shard};
use menba_workspace::Workspace;
use menba_workspace::evidence::is_retained;
use menba_workspace::history::artifact::Artifact;
use serde::Serialize;

#[derive(Serialize)]
pub(crate) struct Schemas {
    inputs: BTreeMap<String, Schema>,
    outputs: BTreeMap<String, Schema>,
}

#[derive(Serialize)]
struct Schema {
    id: String,
    /// The root of how the file is read and, if its format declares any, of its columns in order.
    sha256: Digest,
}

impl Schemas {
    /// `made` is stored.
    pub fn of(
        workspace: &Workspace,
        step: &Step,
        inputs: &[File],
        made: &[Artifact],
    ) -> Result<Self> {
        let evidence = workspace.evidence();
        let schema = |name: &String, profile: &Profile, parts: &[Part], retained| -> Result<_> {
            let mut columns = None;
            // Shards have one header, or the file is refused.
            if let Some(part) = parts.iter().find(|part| part.size > 0) {
                let shard = Shard {
                    path: part.path.clone(),
                    bytes: evidence.bytes(part, retained)?,
                    index: None,
                };
                columns = match Dataset::new(name, profile.clone(), vec![shard]).columns() {
                    // Reading its records will say what is wrong with it.
                    Err(error) if error.code().blames_data() => None,
                    columns => columns?,
                };
            }
            let sha256 = canonical::root("menba-schema-v1", &(profile, columns));
            Ok((
                name.clone(),
                Schema {
                    id: profile.selector_profile(),
                    sha256,
                },
            ))
        };
        let inputs = inputs
            .iter()
            .map(|it| schema(&it.name, &it.profile, &it.parts, is_retained(it)));
        let outputs = step.outputs.iter().filter_map(|(name, output)| {
            let artifact = made.iter().find(|it| it.path == output.file.path)?;
            let profile = artifact.reading(&output.file, |part| evidence.bytes(part, true));
            let profile = profile.unwrap_or_else(|_| output.file.profile.clone());
            Some(schema(name, &profile, &artifact.parts, true))
        });
        Ok(Self {
            inputs: inputs.collect::<Result<_>>()?,
            outputs: outputs.collect::<Result<_>>()?,
        })
    }
}
