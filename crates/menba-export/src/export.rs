//! What is exported: a public projection, or the private audit view.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use menba_closure::graph::{File, Graph, Release, Run, Source};
use menba_closure::{Bundle, Evidence};
use menba_core::Project;
use menba_core::query::{Scope, View};
use menba_model::{Code, Error, FileId, Result, RunId};

use crate::target::Readers;

/// One scope, open for writing in any format.
///
/// Each writer makes a new file or folder, which appears whole or not at all. It refuses a path
/// that is taken, or that lies in a bundle or a ledger's folder.
pub struct Export {
    origin: Origin,
    /// Why the released files may not be copied: a withdrawal reaches them.
    withdrawal: Option<String>,
}

enum Origin {
    Public {
        bundle: Box<Bundle>,
        folder: Option<PathBuf>,
    },
    Audit {
        view: Box<View>,
        periods: HashMap<RunId, Period>,
    },
}

/// When a run started and finished, in RFC 3339.
pub(crate) struct Period {
    pub started: String,
    pub finished: String,
}

impl Export {
    /// A bundle's folder, which is verified first: no other format keeps its proof.
    pub fn of_bundle(folder: &Path) -> Result<Self> {
        if let Some(problem) = menba_closure::verify(folder, None)?.problems.first() {
            let message = format!("`{}` is not a valid bundle: {problem}", folder.display());
            return Err(Error::refused(Code::InvalidBundle, message)
                .with_hint("`menba verify` lists every problem"));
        }
        Ok(Self {
            origin: Origin::Public {
                bundle: Box::new(Bundle::open(folder)?),
                folder: Some(folder.into()),
            },
            withdrawal: None,
        })
    }

    /// The public projection of a release, or of a candidate that is not blocked.
    pub fn public(project: &Project, scope: &Scope) -> Result<Self> {
        Ok(Self {
            origin: Origin::Public {
                bundle: Box::new(project.projection(scope)?),
                folder: None,
            },
            withdrawal: withdrawal_in(&project.view(scope)?),
        })
    }

    /// The private view of any scope, with its restricted evidence. Only their owner may read the
    /// files that it writes.
    pub fn audit(project: &Project, scope: &Scope) -> Result<Self> {
        let view = Box::new(project.view(scope)?);
        let periods = project.log(0)?.runs.into_iter().map(|run| {
            let (started, finished) = (run.started, run.finished);
            (run.id, Period { started, finished })
        });
        Ok(Self {
            withdrawal: withdrawal_in(&view),
            origin: Origin::Audit {
                view,
                periods: periods.collect(),
            },
        })
    }

    pub(crate) fn graph(&self) -> &Graph {
        match &self.origin {
            Origin::Public { bundle, .. } => bundle.graph(),
            Origin::Audit { view, .. } => view.graph(),
        }
    }

    pub(crate) fn evidence(&self) -> &dyn Evidence {
        match &self.origin {
            Origin::Public { bundle, .. } => &**bundle,
            Origin::Audit { view, .. } => view.evidence(),
        }
    }

    pub(crate) fn bundle(&self) -> Option<&Bundle> {
        match &self.origin {
            Origin::Public { bundle, .. } => Some(bundle),
            Origin::Audit { .. } => None,
        }
    }

    pub(crate) fn bundle_folder(&self) -> Option<&Path> {
        match &self.origin {
            Origin::Public { folder, .. } => folder.as_deref(),
            Origin::Audit { .. } => None,
        }
    }

    pub(crate) fn readers(&self) -> Readers {
        match self.origin {
            Origin::Public { .. } => Readers::Anyone,
            Origin::Audit { .. } => Readers::Owner,
        }
    }

    /// The public projection holds no times.
    pub(crate) fn period(&self, run: &Run) -> Option<&Period> {
        match &self.origin {
            Origin::Public { .. } => None,
            Origin::Audit { periods, .. } => periods.get(&run.id),
        }
    }

    pub(crate) fn withdrawal(&self) -> Option<&str> {
        self.withdrawal.as_deref()
    }

    /// Absent in a workspace.
    pub(crate) fn release(&self) -> Option<&Release> {
        self.graph().release.as_ref()
    }

    /// The release's name, or in a workspace the project's.
    pub(crate) fn name(&self) -> &str {
        self.release().map_or(&self.graph().project, |it| &it.name)
    }

    pub(crate) fn version(&self) -> Option<String> {
        let release = match &self.origin {
            Origin::Public { bundle, .. } => bundle.release(),
            Origin::Audit { view, .. } => view.scope().release.as_deref(),
        };
        Some(
            release?
                .parse::<menba_model::ReleaseName>()
                .ok()?
                .version()
                .into(),
        )
    }

    pub(crate) fn license(&self) -> Option<&str> {
        self.release()?.license.as_deref()
    }

    /// One sentence for the formats that need a description.
    pub(crate) fn description(&self) -> String {
        let (project, name) = (&self.graph().project, self.name());
        match (self.release(), self.version()) {
            (_, Some(version)) => format!("The release {name}@{version} of the project {project}."),
            (Some(_), None) => {
                format!("A candidate for the release {name} of the project {project}.")
            }
            (None, None) => format!("The unreleased outputs of the project {project}."),
        }
    }

    /// The released outputs, or in a workspace those that could be.
    pub(crate) fn outputs(&self) -> Result<Vec<&File>> {
        let ids = match &self.origin {
            Origin::Public { .. } => self.release().map_or(&[][..], |it| &it.outputs),
            Origin::Audit { view, .. } => view.roots(),
        };
        ids.iter().map(|id| self.file(*id)).collect()
    }

    pub(crate) fn file(&self, id: FileId) -> Result<&File> {
        self.graph().file(id).ok_or_else(|| {
            Error::integrity(format!("the graph names the file {id}, and lacks it"))
                .with_hint("run `menba fsck`")
        })
    }

    pub(crate) fn source_of(&self, file: &File) -> Option<&Source> {
        self.graph().source(file.as_source()?.source)
    }

    /// The sources of which only a random id and a credit are known.
    pub(crate) fn opaque_sources(&self) -> impl Iterator<Item = &Source> {
        self.graph().sources.iter().filter(|it| it.name.is_none())
    }

    pub(crate) fn named_sources(&self) -> impl Iterator<Item = &Source> {
        self.graph().sources.iter().filter(|it| it.name.is_some())
    }
}

fn withdrawal_in(view: &View) -> Option<String> {
    Some(view.scope().withdrawals.first()?.cause.clone())
}
