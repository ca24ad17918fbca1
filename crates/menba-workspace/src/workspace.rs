//! A checkout of a project, with its ledger and blobs.

use std::fs;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use menba_closure::graph::Graph;
use menba_model::rows::{ProvenanceAssertion, Tombstone, WorkspaceSelection};
use menba_model::{Code, Digest, Error, Id, IoContext, Result, canonical};
use menba_pipeline::{FILE_NAME, Pipeline};
use menba_store::{Blobs, Deferral, Ledger, Pin, Select};
use serde::{Deserialize, Serialize};

use crate::evidence::LedgerEvidence;
use crate::settings::Settings;
use crate::state_folder::{BLOBS_FOLDER, LEDGER_FILE, STATE_FOLDER, state_folder};
use crate::tombstones::{ERASURE_KIND, Tombstones};
use crate::{Event, Observer};

/// The name of the one checkout of a ledger that is not shared.
pub const LOCAL_WORKSPACE: &str = "local";
const GRAPH_VERSION: u32 = 1;

pub struct Workspace {
    root: PathBuf,
    settings: Settings,
    ledger: Ledger,
    blobs: Blobs,
    /// With the numbers of tombstones and of erasures that there were when they were read.
    tombstones: Mutex<([u64; 2], Arc<Tombstones>)>,
}

#[derive(Serialize, Deserialize)]
struct StoredGraph<G> {
    version: u32,
    graph: G,
}

impl Workspace {
    /// Opens a project that has a ledger.
    pub fn open(root: &Path, settings: Settings) -> Result<Self> {
        let root = root.canonicalize().cannot("open", root)?;
        if settings.ledger_url.is_none() && !root.join(STATE_FOLDER).join(LEDGER_FILE).exists() {
            return Err(Error::input(Code::NoLedger, "this folder has no ledger").with_hint(
                "run `menba run` first, name the project with `-C DIR`, or ask a bundle with `--bundle DIR`",
            ));
        }
        Self::connect(root, settings, Ledger::open)
    }

    /// Opens a project, and gives it a ledger if it has none.
    pub fn open_or_create(root: &Path, settings: Settings) -> Result<Self> {
        let root = root.canonicalize().cannot("open", root)?;
        if !root.join(STATE_FOLDER).exists() {
            // Leaves nothing behind in a folder that is no project.
            Pipeline::load(&root.join(FILE_NAME))?;
        }
        state_folder(&root)?;
        Self::connect(root, settings, Ledger::open_or_create)
    }

    fn connect(
        root: PathBuf,
        settings: Settings,
        local: fn(&Path) -> Result<Ledger>,
    ) -> Result<Self> {
        let state = root.join(STATE_FOLDER);
        let ledger = match &settings.ledger_url {
            Some(url) => Ledger::connect(url, &settings.environment)?,
            None => local(&state.join(LEDGER_FILE))?,
        };
        let blobs = open_blobs(&root, &settings)?;
        Ok(Self::over(root, settings, ledger, blobs))
    }

    pub fn over(root: PathBuf, settings: Settings, ledger: Ledger, blobs: Blobs) -> Self {
        Self {
            root,
            settings,
            ledger,
            blobs,
            tombstones: Mutex::default(),
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    pub fn blobs(&self) -> &Blobs {
        &self.blobs
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn pipeline(&self) -> Result<Pipeline> {
        Pipeline::load(&self.root.join(FILE_NAME))
    }

    pub fn evidence(&self) -> LedgerEvidence {
        LedgerEvidence::new(self.blobs.clone(), self.root.clone(), self.tombstones())
    }

    /// The blobs that are erased.
    pub fn tombstones(&self) -> Result<Arc<Tombstones>> {
        let erasures = Select::all().eq(ProvenanceAssertion::KIND, ERASURE_KIND);
        let counts = match self.ledger.count(Select::<Tombstone>::all())? {
            0 => [0, 0],
            tombstones => [tombstones, self.ledger.count(erasures)?],
        };
        let mut known = self
            .tombstones
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if known.0 != counts {
            *known = (counts, Arc::new(Tombstones::load(&self.ledger)?));
        }
        Ok(known.1.clone())
    }

    /// Whether the ledger has these bytes, or had them until an erasure.
    pub fn knows(&self, blob: Digest) -> Result<bool> {
        Ok(self.blobs.contains(blob)? || self.tombstones()?.has(blob))
    }

    /// Reads a blob that menba wrote, or the redacted copy that an erasure left of it.
    pub fn read_document(&self, blob: Digest) -> Result<Vec<u8>> {
        self.blobs.read(blob).or_else(|error| {
            match self.tombstones()?.remains(blob).and_then(|it| it.redacted) {
                Some(copy) => self.blobs.read(copy),
                None => Err(error),
            }
        })
    }

    /// Keeps `gc` away. Hold it from the first blob that is written or reused to the last row.
    pub fn pin(&self) -> Result<(Deferral, Pin<'_>)> {
        let pin = self.ledger().pin()?;
        self.blobs().claim(self.ledger().id())?;
        // In this order, packing ends before the pin goes.
        Ok((self.blobs.defer_packing(), pin))
    }

    /// The pipeline, unless the folder has none, as where only a ledger was restored.
    pub fn pipeline_if_any(&self) -> Result<Option<Pipeline>> {
        match self.pipeline() {
            Err(error) if error.code() == Code::NoPipeline => Ok(None),
            loaded => loaded.map(Some),
        }
    }

    /// The folder for scratch files, on the file system of the project.
    pub fn scratch_folder(&self) -> Result<PathBuf> {
        let folder = state_folder(&self.root)?.join("tmp");
        fs::create_dir_all(&folder).cannot("create", &folder)?;
        Ok(folder)
    }

    /// Waits until no other command runs steps in this folder. The lock lasts as long as the file.
    pub fn lock(&self, observer: &dyn Observer) -> Result<File> {
        let mut announced = false;
        loop {
            if let Some(lock) = self.try_lock()? {
                return Ok(lock);
            } else if !std::mem::replace(&mut announced, true) {
                observer.event(Event::Waiting);
            }
            observer.check_cancelled()?;
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
    }

    /// As [`Self::lock`], but gives nothing in place of waiting.
    pub fn try_lock(&self) -> Result<Option<File>> {
        let path = state_folder(&self.root)?.join("run.lock");
        let file = File::create(&path).cannot("create", &path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(cause).cannot("lock", &path),
        }
    }

    /// What the last `run` in this folder selected.
    pub fn selection(&self) -> Result<Graph> {
        self.load_graph(self.selection_digest()?)
    }

    pub fn selection_digest(&self) -> Result<Digest> {
        self.last_selection_digest()?.ok_or_else(|| {
            Error::input(Code::NotRun, "nothing has run in this folder")
                .with_hint("run `menba run` first, or name a release with `--release NAME@VERSION`")
        })
    }

    pub fn last_selection(&self) -> Result<Option<Graph>> {
        let digest = self.last_selection_digest()?;
        digest.map(|digest| self.load_graph(digest)).transpose()
    }

    pub fn last_selection_digest(&self) -> Result<Option<Digest>> {
        let mine = Select::all().eq(WorkspaceSelection::WORKSPACE, self.checkout()?);
        Ok(self.ledger.first(mine)?.map(|row| row.graph))
    }

    pub fn select(&self, graph: &Graph) -> Result<()> {
        let row = WorkspaceSelection {
            workspace: self.checkout()?,
            project: graph.project.clone(),
            graph: self.store_graph(graph)?,
        };
        self.ledger.write(|tx| tx.put(&row))
    }

    /// Tells this checkout from the others that share a ledger.
    pub fn checkout(&self) -> Result<String> {
        if self.settings.ledger_url.is_none() {
            return Ok(LOCAL_WORKSPACE.into());
        }
        let path = state_folder(&self.root)?.join("workspace");
        if !path.exists() {
            let staged =
                tempfile::NamedTempFile::new_in(self.scratch_folder()?).cannot("create", &path)?;
            fs::write(&staged, Id::fresh().to_string()).cannot("write", &path)?;
            // A racing command may have named it first; the read below finds out.
            let _ = staged.persist_noclobber(&path);
        }
        fs::read_to_string(&path).cannot("read", &path)
    }

    pub fn store_graph(&self, graph: &Graph) -> Result<Digest> {
        self.blobs.put(&Self::graph_bytes(graph))
    }

    /// A graph as it is stored.
    pub fn graph_bytes(graph: &Graph) -> Vec<u8> {
        canonical::to_vec(&StoredGraph {
            version: GRAPH_VERSION,
            graph,
        })
    }

    pub fn load_graph(&self, blob: Digest) -> Result<Graph> {
        let bytes = self.read_document(blob)?;
        let unreadable =
            |cause| Error::integrity(format!("the stored graph {blob} is unreadable: {cause}"));
        let stored: StoredGraph<&serde_json::value::RawValue> =
            serde_json::from_slice(&bytes).map_err(unreadable)?;
        if stored.version > GRAPH_VERSION {
            let message = format!(
                "the ledger holds a graph of format {}, from a newer menba",
                stored.version
            );
            return Err(Error::input(Code::NewerFormat, message).with_hint("upgrade menba"));
        }
        serde_json::from_str(stored.graph.get()).map_err(unreadable)
    }
}

pub fn open_blobs(root: &Path, settings: &Settings) -> Result<Blobs> {
    let state = root.join(STATE_FOLDER);
    let location = settings.blobs_url.as_ref();
    let location = location.map_or(state.join(BLOBS_FOLDER), PathBuf::from);
    let blobs = Blobs::at(location, &state.join("cache"), &settings.environment)?;
    Ok(blobs.keeping(settings.cache_bytes))
}
