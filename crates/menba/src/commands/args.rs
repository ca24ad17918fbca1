//! Arguments that several commands share.

use std::path::PathBuf;
use std::{fs, io};

use menba_core::ReleaseName;
use menba_core::query::{Keys, Page, Rule, Scope, Selection, View};
use menba_model::{CandidateId, Code, Error, Id, IoContext, Result};

use crate::context;

/// Which records of a file.
#[derive(clap::Args)]
pub struct RecordArgs {
    /// The record's key; repeat it for a compound key
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    pub key: Vec<String>,
    /// The record's number, from 1
    #[arg(long, value_name = "N", conflicts_with = "key")]
    pub row: Option<u32>,
}

impl RecordArgs {
    /// `None` if neither a key nor a row is given.
    pub fn selection(&self, file: &str) -> Option<Selection> {
        match self.row {
            Some(row) => Some(Selection::row(file, row)),
            None if self.key.is_empty() => None,
            None => Some(Selection::key(file, &self.key)),
        }
    }

    /// A record, or else the id that `target` must then be.
    pub fn target(&self, target: &str) -> Result<Target> {
        if let Some(selection) = self.selection(target) {
            return Ok(Target::Record(selection));
        }
        target.parse().map(Target::Id).map_err(|_| {
            Error::input(Code::NoRecord, format!("which record of `{target}`?"))
                .with_hint("add --key VALUE or --row N, or give an id in place of the file")
        })
    }
}

/// Which records of a source or a file. With none of these, all.
#[derive(clap::Args)]
pub struct ChoiceArgs {
    #[command(flatten)]
    pub record: RecordArgs,
    /// A file with one key a line, or `-` for standard input; tabs part a compound key
    #[arg(long, value_name = "LISTFILE", conflicts_with_all = ["key", "row"])]
    keys: Option<PathBuf>,
    /// FIELD=VALUE, or FIELD:TEST=VALUE with host, lt, gt, regex, empty or not; repeat it to add tests
    #[arg(long = "where", value_name = "TEST", conflicts_with_all = ["key", "row", "keys"])]
    pub tests: Vec<String>,
}

pub enum Choice {
    All,
    Key(Vec<String>),
    Row(u32),
    Keys(Keys),
    Where(Rule),
}

impl ChoiceArgs {
    pub fn read(&self) -> Result<Choice> {
        Ok(match (&self.keys, self.record.row) {
            (Some(path), _) => {
                let text = match path.to_str() {
                    Some("-") => io::read_to_string(io::stdin()).cannot("read", "standard input"),
                    _ => fs::read_to_string(path).cannot("read", path),
                };
                Choice::Keys(Keys::from_lines(&text?))
            }
            (_, Some(row)) => Choice::Row(row),
            _ if !self.tests.is_empty() => Choice::Where(Rule::parse(&self.tests)?),
            _ if self.record.key.is_empty() => Choice::All,
            _ => Choice::Key(self.record.key.clone()),
        })
    }
}

pub enum Target {
    Record(Selection),
    Id(Id),
}

/// What to answer for. With none of these, the runs that the last `menba run` selected.
#[derive(clap::Args)]
#[group(multiple = false)]
pub struct ScopeArgs {
    /// Answer for a published release
    #[arg(long, value_name = "NAME@VERSION")]
    pub release: Option<ReleaseName>,
    /// Answer for a candidate that `check` froze
    #[arg(long, value_name = "ID")]
    pub candidate: Option<CandidateId>,
    /// Answer from a bundle alone, with no project or ledger
    #[arg(long, value_name = "DIR")]
    pub bundle: Option<PathBuf>,
}

impl ScopeArgs {
    /// The scope in the ledger. `None` for a bundle.
    pub fn scope(&self) -> Option<Scope> {
        match (&self.release, self.candidate, &self.bundle) {
            (Some(release), ..) => Some(Scope::Release(release.clone())),
            (_, Some(candidate), _) => Some(Scope::Candidate(candidate)),
            (.., Some(_)) => None,
            _ => Some(Scope::Workspace),
        }
    }

    pub fn view(&self) -> Result<View> {
        match &self.bundle {
            Some(bundle) => View::open_bundle(bundle),
            None => context::project()?.view(&self.scope().unwrap_or(Scope::Workspace)),
        }
    }
}

#[derive(clap::Args)]
pub struct PageArgs {
    /// List at most N items; 0 lists all. Counts are always complete
    #[arg(long, value_name = "N", default_value_t = Page::DEFAULT_LIMIT)]
    pub limit: usize,
    /// Skip the first N items
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub offset: usize,
}

impl PageArgs {
    pub fn page(&self) -> Page {
        Page::new(self.limit, self.offset)
    }
}
