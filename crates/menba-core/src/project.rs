//! The one handle that users hold. It only delegates.

use std::path::Path;

use menba_closure::Bundle;
use menba_closure::signature::PublicKey;
use menba_curation::Curation;
use menba_model::vocabulary::AuthorityRole;
use menba_model::{AssertionId, CandidateId, Id, Page, ReleaseName, Result, TokenId};
use menba_pipeline::{AddOptions, Added};
use menba_release::{Approval, Attempt, Checked, Publication};
use menba_run::{LearnOptions, LearnReport, Replay, RunOptions, RunReport, Status};
use menba_workspace::history::assertions::{self, Statement};
use menba_workspace::history::authority::{self, Authority, Member};
use menba_workspace::history::tokens::{self, IssuedToken, TokenChecker, TokenInfo};
use menba_workspace::{Observer, Settings, Workspace};

use crate::gate;
use crate::log::{self, Log};
use crate::query::{self, Catalog, Impact, Scope, Shown, Subject, View};
use crate::takedown::{self, Lift, Withdraw, WithdrawOptions, Withdrawn};
use crate::upkeep::{self, Collected, GcOptions, Inspection, Transfer};

/// A folder with a `menba.yaml`, and its ledger. It has a method for each command.
pub struct Project {
    pub(crate) workspace: Workspace,
}

impl Project {
    /// Opens a project that has a ledger.
    pub fn open(root: &Path, settings: Settings) -> Result<Self> {
        Workspace::open(root, settings).map(|workspace| Self { workspace })
    }

    /// Opens a project, and gives it a ledger if it has none. The user's key founds a new ledger.
    pub fn open_or_create(root: &Path, settings: Settings) -> Result<Self> {
        let workspace = Workspace::open_or_create(root, settings)?;
        authority::found(&workspace)?;
        Ok(Self { workspace })
    }

    /// Runs a command on a copy of the folder, and adds the step that it was seen to be to
    /// `menba.yaml`, which it creates if need be. A command of one word is a line for the shell.
    pub fn add(
        root: &Path,
        settings: &Settings,
        command: &[String],
        options: &AddOptions,
        observer: &dyn Observer,
    ) -> Result<Added> {
        crate::running::add(root, settings, command, options, observer)
    }

    /// The folder that holds `menba.yaml`.
    pub fn root(&self) -> &Path {
        self.workspace.root()
    }

    /// Captures the sources and runs what is stale. A second call in the same folder waits.
    ///
    /// A command that fails is in the report. A malformed output or lineage report is an error; the
    /// steps that it does not touch are still run and kept.
    pub fn run(&self, options: &RunOptions, observer: &dyn Observer) -> Result<RunReport> {
        crate::running::run(&self.workspace, options, observer)
    }

    /// Runs the shard of a ticket that a run with `hand_out` gave. It needs only the ledger.
    pub fn work(
        &self,
        ticket: menba_model::Digest,
        observer: &dyn Observer,
    ) -> Result<menba_run::Worked> {
        menba_run::work(&self.workspace, ticket, observer)
    }

    /// Runs what is stale, finds the rules and keys that the steps lack, and writes those that a
    /// trial confirms into `menba.yaml`. The file changes at once or not at all.
    pub fn learn(&self, options: &LearnOptions, observer: &dyn Observer) -> Result<LearnReport> {
        menba_run::learn(&self.workspace, options, observer)
    }

    /// Compares the project's files with what the last `run` selected. Changes nothing.
    pub fn status(&self) -> Result<Status> {
        menba_run::status(&self.workspace)
    }

    /// Needs neither the project's data nor its code. Records nothing.
    pub fn replay(&self, release: &ReleaseName, observer: &dyn Observer) -> Result<Replay> {
        let frozen = menba_release::published(&self.workspace, release)?;
        menba_run::replay(&self.workspace, release, frozen.graph(), observer)
    }

    /// The project's history, with at most `limit` runs. 0 is all.
    pub fn log(&self, limit: usize) -> Result<Log> {
        log::log(&self.workspace, limit)
    }

    /// Freezes the release `name` as the last run left it, and lists at most `limit` items of each
    /// blocking set (0 for all). A blocked candidate is an answer, not an error.
    pub fn check(&self, name: &str, limit: usize) -> Result<Checked> {
        self.check_observed(name, limit, &())
    }

    /// As [`Self::check`]. The observer hears of the trials, and can stop them.
    pub fn check_observed(
        &self,
        name: &str,
        limit: usize,
        observer: &dyn Observer,
    ) -> Result<Checked> {
        gate::check(&self.workspace, name, limit, observer)
    }

    /// Signs a publishable candidate into the registry as this version, with the user's key.
    pub fn approve(&self, release: &ReleaseName, candidate: CandidateId) -> Result<Approval> {
        menba_release::approve(&self.workspace, release, candidate)
    }

    /// Publishes the approved candidate of this version into the new folder `out`.
    ///
    /// The workspace must still be what was approved. Repeating it completes or confirms it.
    pub fn publish(&self, release: &ReleaseName, out: &Path) -> Result<Publication> {
        gate::publish(&self.workspace, release, out, &())
    }

    /// Checks and approves, unless the version is published already, and then publishes.
    pub fn approve_and_publish(&self, release: &ReleaseName, out: &Path) -> Result<Attempt> {
        self.approve_and_publish_observed(release, out, &())
    }

    /// As [`Self::approve_and_publish`]. The observer hears of the trials, and can stop them.
    pub fn approve_and_publish_observed(
        &self,
        release: &ReleaseName,
        out: &Path,
        observer: &dyn Observer,
    ) -> Result<Attempt> {
        gate::approve_and_publish(&self.workspace, release, out, observer)
    }

    /// Writes a new folder that `verify --audit` checks against the release's bundle.
    ///
    /// It holds restricted records, so only its owner may read it.
    pub fn export_audit(&self, release: &ReleaseName, out: &Path) -> Result<()> {
        menba_release::export_audit(&self.workspace, release, out)
    }

    /// The one version as which a candidate was published.
    pub fn release_of(&self, candidate: CandidateId) -> Result<ReleaseName> {
        menba_release::release_of(&self.workspace, candidate)
    }

    /// Opens the private audit view of a scope, which shows restricted evidence too.
    pub fn view(&self, scope: &Scope) -> Result<View> {
        query::view(&self.workspace, scope)
    }

    /// Opens the workspace for a `diff` with `other`: its final outputs are those of that release.
    pub fn workspace_beside(&self, other: &View) -> Result<View> {
        query::workspace_beside(&self.workspace, other)
    }

    /// Opens the audit view of a scope, without the withdrawn records and those made from them.
    pub fn served_view(&self, scope: &Scope) -> Result<View> {
        query::served_view(&self.workspace, scope)
    }

    /// A number that grows with each act that changes what a view shows: each withdrawal, lifting,
    /// erasure and retraction.
    pub fn takedown_count(&self) -> Result<u64> {
        Ok(self.withdrawal_count()? + query::later_act_count(&self.workspace)?)
    }

    /// Opens what the bundle of a published release shows, without what is withdrawn since.
    pub fn public_view(&self, release: &ReleaseName) -> Result<View> {
        query::public_view(&self.workspace, release)
    }

    /// What the bundle of a release holds, or that of a candidate would. A blocked candidate has
    /// none, and nor has a workspace: only `check` searches for leaks.
    pub fn projection(&self, scope: &Scope) -> Result<Bundle> {
        query::projection(&self.workspace, scope)
    }

    /// The node with this id: from the workspace, else from the ledger's history, else from the
    /// latest published release that has it. The answer's scope is absent for the history.
    pub fn show(&self, id: Id) -> Result<Shown> {
        query::show(&self.workspace, id)
    }

    /// What `subject` reaches in the workspace and in every published release.
    ///
    /// In another capture of its file, a record is found by key, or with no key by content. A
    /// source or a key that the workspace has lost is still looked for in the releases.
    pub fn impact(&self, workspace: &View, subject: &Subject, page: Page) -> Result<Impact> {
        query::impact(&self.workspace, workspace, subject, page)
    }

    /// The published releases, the candidates and the workspace. The page cuts both lists.
    pub fn catalog(&self, page: Page) -> Result<Catalog> {
        query::catalog(&self.workspace, page)
    }

    /// The published releases alone.
    pub fn public_catalog(&self, page: Page) -> Result<Catalog> {
        query::public_catalog(&self.workspace, page)
    }

    /// A number that grows with each withdrawal and lift. An audit view that was opened at a smaller one
    /// may lack a notice.
    pub fn withdrawal_count(&self) -> Result<u64> {
        query::withdrawal_count(&self.workspace)
    }

    /// Records a withdrawal. The next `run` hands the steps their inputs without those records.
    pub fn withdraw(&self, what: &Withdraw, reason: &str) -> Result<Withdrawn> {
        self.withdraw_with(what, reason, &WithdrawOptions::default())
    }

    /// As [`Self::withdraw`]. A dry run needs no reason.
    pub fn withdraw_with(
        &self,
        what: &Withdraw,
        reason: &str,
        options: &WithdrawOptions,
    ) -> Result<Withdrawn> {
        takedown::withdraw(&self.workspace, what, reason, options)
    }

    /// Ends a withdrawal that has not been erased. The next `run` hands the steps its records again.
    pub fn lift(&self, withdrawal: AssertionId, reason: &str) -> Result<Lift> {
        takedown::lift(&self.workspace, withdrawal, reason)
    }

    /// Removes the withdrawn records from all that menba keeps, for good. Only an admin may.
    ///
    /// Like `gc`, it refuses while another command writes. After a failure, repeating it finishes it.
    pub fn erase(
        &self,
        options: &crate::EraseOptions,
        observer: &dyn Observer,
    ) -> Result<crate::Erasure> {
        takedown::erase(&self.workspace, options, observer)
    }

    /// Takes a published release back, for good. Only an approver may.
    pub fn retract(&self, release: &ReleaseName, reason: &str) -> Result<crate::Retraction> {
        takedown::retract(&self.workspace, release, reason)
    }

    /// Writes the signed notices of every release to `out`, and their signature beside it.
    pub fn notices(&self, out: &Path) -> Result<crate::Notices> {
        takedown::write_notices(&self.workspace, out)
    }

    /// Records a statement, and gives its id.
    pub fn assert(&self, statement: Statement) -> Result<AssertionId> {
        assertions::assert(&self.workspace, statement)
    }

    /// The current epoch.
    pub fn authority(&self) -> Result<Authority> {
        Authority::load(&self.workspace)
    }

    /// Gives roles to a new member, or more roles to a known one. Only an admin may.
    pub fn grant(&self, name: &str, key: PublicKey, roles: &[AuthorityRole]) -> Result<Authority> {
        authority::grant(&self.workspace, name, key, roles)
    }

    /// Takes roles from a member, who leaves with the last one. Only an admin may.
    pub fn revoke(&self, name: &str, roles: &[AuthorityRole]) -> Result<Authority> {
        authority::revoke(&self.workspace, name, roles)
    }

    /// Sets how many reviewers must approve a correction. Only an admin may.
    pub fn set_quorum(&self, quorum: u32) -> Result<Authority> {
        authority::set_quorum(&self.workspace, quorum)
    }

    /// Issues a token for the user's own key or, if the user is an admin, for the member `name`.
    pub fn issue_token(
        &self,
        name: Option<&str>,
        lifetime: std::time::Duration,
    ) -> Result<IssuedToken> {
        tokens::issue_token(&self.workspace, name, lifetime)
    }

    /// The tokens, the first to expire first.
    pub fn tokens(&self) -> Result<Vec<TokenInfo>> {
        tokens::tokens(&self.workspace)
    }

    /// Revokes a token of the user's own key or, if the user is an admin, of any.
    pub fn revoke_token(&self, id: TokenId) -> Result<TokenInfo> {
        tokens::revoke_token(&self.workspace, id)
    }

    /// Revokes a token on the word of whoever holds it.
    pub fn surrender_token(&self, token: &str) -> Result<()> {
        tokens::surrender_token(&self.workspace, token)
    }

    /// Checks the database, the roots and signatures in its rows, and every blob. Changes nothing.
    pub fn fsck(&self) -> Result<Inspection> {
        upkeep::fsck(&self.workspace)
    }

    /// Refuses while another command writes, if another ledger shares the blobs, or on damage that
    /// hides what is needed.
    pub fn gc(&self, options: GcOptions) -> Result<Collected> {
        upkeep::gc(&self.workspace, options)
    }

    /// Copies the ledger, as it is at one moment, and its blobs into a new folder.
    ///
    /// Other commands may go on meanwhile. The folder appears whole or not at all.
    pub fn backup(&self, to: &Path) -> Result<Transfer> {
        upkeep::backup(&self.workspace, to)
    }

    /// Copies a backup into the ledger and the blob store that `settings` name.
    ///
    /// The target is empty, or the same ledger: then what it lacks is added, damaged blobs are
    /// mended, and what it has recorded since stays.
    pub fn restore(root: &Path, settings: Settings, backup: &Path) -> Result<Transfer> {
        upkeep::restore(root, settings, backup)
    }

    /// Makes the ledger that `settings` name, or confirms that it has this version's format.
    ///
    /// With `from` (a project, its `.menba` folder or a SQLite ledger), it becomes a copy of that.
    pub fn migrate(root: &Path, settings: Settings, from: Option<&Path>) -> Result<Transfer> {
        upkeep::migrate(root, settings, from)
    }

    /// The member for whom a token acts. `checker` remembers the authority between calls.
    pub fn token_holder(&self, checker: &TokenChecker, token: &str) -> Result<Member> {
        checker.holder(&self.workspace, token)
    }

    /// The project's corrections.
    pub fn curation(&self) -> Result<Curation<'_>> {
        Ok(Curation::of(
            &self.workspace,
            &self.workspace.pipeline()?.project,
        ))
    }
}
