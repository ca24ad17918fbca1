//! What a step would be run on, and the digests by which two runs count as the same work.

use std::collections::BTreeMap;
use std::path::Path;

use indexmap::IndexMap;
use menba_closure::Evidence;
use menba_closure::graph::{BlobKind, BlobRef, File, Graph, Members, Run};
use menba_model::rows::ProcessContract;
use menba_model::vocabulary::RunKind;
use menba_model::{AssertionId, Code, Digest, Error, FileId, Id, Result, canonical};
use menba_pipeline::foreach::Foreach;
use menba_pipeline::{Action, Command, Execution, Step};
use menba_records::RecordSet;
use menba_store::Batch;
use menba_workspace::history::recording::{Contract, parse_column};
use menba_workspace::history::standing::Withdrawals;
use menba_workspace::listing;
use menba_workspace::listing::{Listed, Shape};
use serde::{Deserialize, Serialize};

/// Of a `curate` step, and of a command whose script goes on after a failure.
const PLAIN: &str = "menba-step-v1";
const STOPS_AT_FAILURE: &str = "menba-step-v2";

/// What is known of a step's contract before it runs. It holds no rule, so editing one runs no command.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    profile: String,
    pub action: Action,
    pub code: BTreeMap<String, CodeFile>,
    pub outputs: BTreeMap<String, Shape>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct CodeFile {
    pub sha256: Digest,
    pub executable: bool,
}

impl Recipe {
    pub fn of(
        root: &Path,
        step: &Step,
        digest: impl Fn(&Listed) -> Result<Digest>,
    ) -> Result<Self> {
        let mut code = BTreeMap::new();
        for path in &step.code {
            let shape = match root.join(path) {
                place if place.is_dir() => Shape::Folder,
                place if place.exists() => Shape::File,
                _ => Shape::Glob,
            };
            let files = listing::list(root, path, shape)?.ok_or_else(|| {
                let message = format!(
                    "menba.yaml, line {}: the code `{path}` is not there",
                    step.line
                );
                Error::input(Code::MissingFile, message)
                    .with_hint("put it there, or mend the step's `code`")
            })?;
            for file in files {
                let executable = file.is_executable();
                code.insert(
                    file.path.clone(),
                    CodeFile {
                        sha256: digest(&file)?,
                        executable,
                    },
                );
            }
        }
        let outputs = step
            .outputs
            .values()
            .map(|output| (output.file.path.clone(), Shape::of(&output.file)));
        Ok(Self {
            profile: match step.action {
                Action::Run(_) => STOPS_AT_FAILURE.into(),
                Action::Curate { .. } => PLAIN.into(),
            },
            action: step.action.clone(),
            code,
            outputs: outputs.collect(),
        })
    }

    /// The recipe that a contract defines, if it is a step's.
    pub fn in_contract(row: &ProcessContract) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Named {
            profile: String,
        }
        let Named { profile } = parse_column(row.id, &row.definition)?;
        let recipe = [PLAIN, STOPS_AT_FAILURE]
            .contains(&profile.as_str())
            .then(|| parse_column(row.id, &row.definition));
        recipe.transpose()
    }

    /// Its code.
    pub fn blobs(&self) -> impl Iterator<Item = BlobRef<'_>> {
        let Self {
            profile: _,
            action: _,
            code,
            outputs: _,
        } = self;
        (code.iter()).flat_map(|(path, file)| BlobKind::Code.of(path, [file.sha256]))
    }

    pub fn foreach(&self) -> Option<(&Execution, &Foreach)> {
        match &self.action {
            Action::Run(execution) => Some((execution, execution.foreach.as_ref()?)),
            Action::Curate { .. } => None,
        }
    }

    pub fn stops_at_failure(&self) -> bool {
        self.profile != PLAIN
    }

    /// As it was before scripts stopped at a failure.
    fn plain(&self) -> Self {
        Self {
            profile: PLAIN.into(),
            ..self.clone()
        }
    }

    /// Equal for the same command, code and settings, whichever menba ran them.
    pub fn id(&self, kind: RunKind) -> Id {
        self.plain().contract(kind).id()
    }

    pub fn contract(&self, kind: RunKind) -> Contract {
        let deterministic = match &self.action {
            Action::Run(execution) => execution.deterministic,
            Action::Curate { .. } => true,
        };
        Contract::new(kind, deterministic, self)
    }
}

/// Whether a failure in it could go by unless the script stops there.
pub fn has_several_commands(execution: &Execution) -> bool {
    matches!(&execution.command, Command::Shell(script) if script.trim().contains(['\n', '|', ';']))
}

/// The withdrawn rows of one file, by withdrawal.
pub struct Withheld {
    pub file: File,
    pub by_withdrawal: Vec<(AssertionId, RecordSet)>,
    pub rows: RecordSet,
}

pub struct Plan<'a> {
    pub step: &'a Step,
    pub recipe: Recipe,
    pub contract: Contract,
    /// In the step's order.
    pub inputs: Vec<File>,
    /// Also for the other tables of an input's database, which the step could read as well.
    pub withheld: Vec<Withheld>,
}

impl<'a> Plan<'a> {
    /// `current` holds the step's inputs and their sources.
    pub fn of(
        step: &'a Step,
        recipe: Recipe,
        current: &Graph,
        withdrawals: &Withdrawals,
        evidence: &dyn Evidence,
    ) -> Result<Self> {
        let input = |name: &str| {
            current
                .file_named(name)
                .cloned()
                .expect("a step is planned after its inputs")
        };
        let inputs: Vec<File> = step.inputs.iter().map(|named| input(&named.name)).collect();
        let mut withheld = Vec::new();
        for file in current
            .files
            .iter()
            .filter(|file| inputs.iter().any(|input| input.artifact == file.artifact))
        {
            let by_withdrawal = withdrawals.in_file(current, file, evidence)?;
            let rows = by_withdrawal
                .iter()
                .fold(RecordSet::new(), |all, (_, rows)| &all | rows);
            if !rows.is_empty() {
                withheld.push(Withheld {
                    file: file.clone(),
                    by_withdrawal,
                    rows,
                });
            }
        }
        withheld.sort_by(|a, b| a.file.name.cmp(&b.file.name));
        Ok(Self {
            step,
            contract: recipe.contract(step.kind),
            recipe,
            inputs,
            withheld,
        })
    }

    pub fn store_withheld(&self, batch: &Batch<'_>) -> Result<Vec<(File, Members)>> {
        let store = |blob: &[u8]| Ok(batch.put_bytes(blob)?.digest);
        let stored =
            |it: &Withheld| Ok((it.file.clone(), menba_lineage::store_set(&store, &it.rows)?));
        self.withheld.iter().map(stored).collect()
    }

    pub fn withheld_from(&self, file: &File) -> Option<&Withheld> {
        self.withheld
            .iter()
            .find(|withheld| withheld.file.id == file.id)
    }

    /// Equal for two runs of one contract that are handed the same bytes.
    pub fn execution(&self) -> Digest {
        let bytes: BTreeMap<&str, Digest> = self
            .inputs
            .iter()
            .map(|input| (input.name.as_str(), input.sha256))
            .collect();
        let withheld = self.withheld.iter().map(|withheld| {
            (
                &withheld.file.name,
                &withheld.file.profile,
                withheld.rows.root(),
            )
        });
        canonical::root(
            "menba-execution-v1",
            &(self.contract.root(), bytes, withheld.collect::<Vec<_>>()),
        )
    }

    /// The definition in the contract of the rules' evaluation.
    pub fn rules(&self) -> serde_json::Value {
        let from: IndexMap<_, _> = self
            .step
            .outputs
            .iter()
            .map(|(name, output)| (name, &output.from))
            .collect();
        let context = self.step.outputs.iter();
        let context: IndexMap<_, _> = context.map(|(name, it)| (name, &it.context)).collect();
        serde_json::json!({ "profile": "menba-rules-v1", "version": menba_lineage::VERSION, "from": from, "context": context, "excluded": self.step.excluded })
    }

    pub fn rules_digest(&self) -> Digest {
        canonical::root("menba-rules-v1", &self.rules())
    }

    /// Whether `run` evaluated these rules on these files, read in this way.
    pub fn has_rules_of(&self, run: &Run, graph: &Graph) -> bool {
        let is_declared = |id: &FileId| {
            graph.file(*id).is_some_and(|file| {
                let (declared, made) = (self.step.outputs.get(&file.name), file.as_output());
                declared.zip(made).is_some_and(|(declared, made)| {
                    declared.file.profile.may_settle_as(&file.profile)
                        && (&declared.entity, &declared.editorial)
                            == (&made.entity, &made.editorial)
                })
            })
        };
        run.seal
            .as_ref()
            .is_some_and(|seal| seal.rules == self.rules_digest())
            && run
                .inputs
                .iter()
                .map(|input| input.file)
                .eq(self.inputs.iter().map(|input| input.id))
            && run.outputs.len() == self.step.outputs.len()
            && run.outputs.iter().all(is_declared)
    }
}
