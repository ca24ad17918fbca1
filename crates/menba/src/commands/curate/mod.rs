mod render;

use std::path::PathBuf;

use clap::ArgGroup;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use menba_core::curation::{
    Ballot, ChangeFilter, Curation, Draft, EditedCopy, Promotion, Proposal, ProposalStatus,
    REVIEW_NAMESPACE, SuggestionStatus,
};
use menba_core::{ReleaseName, signing_key};
use menba_model::vocabulary::ReviewVerdict;
use menba_model::{Code, Error, Id, ProposalId, Result};

use super::args::PageArgs;
use crate::context;
use crate::ui::{Ui, Verdict};

/// Propose, review and release corrections that survive a refresh of the source
///
/// A correction goes through propose, review, decide, apply and release. A `curate` step in
/// menba.yaml then writes that release into a copy of its input.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Import a machine's candidates, with their scores, from JSONL, CSV or TSV
    Suggest {
        file: PathBuf,
        /// What made them
        #[arg(long, value_name = "NAME", default_value = "import")]
        generator: String,
    },
    /// List candidates, the best first
    Suggestions {
        /// open, proposed or refused
        #[arg(long, default_value = "open")]
        status: SuggestionStatus,
        #[command(flatten)]
        choice: ChoiceArgs,
        #[command(flatten)]
        page: PageArgs,
    },
    /// Refuse candidates, so that only their ids promote them
    #[command(group(ArgGroup::new("which").required(true).multiple(true).args(["candidate", "generator", "min_score"])))]
    Refuse {
        #[command(flatten)]
        choice: ChoiceArgs,
        /// Why
        #[arg(long, value_name = "TEXT")]
        reason: String,
    },
    /// Make a proposal from a file, an edited copy of an output, or candidates
    #[command(group(ArgGroup::new("source").required(true).multiple(true).args(["file", "candidate", "generator", "min_score"])))]
    Propose(DraftArgs),
    /// Supersede a proposal: with new content, or with none to restate it on the present values
    Revise {
        id: ProposalId,
        #[command(flatten)]
        draft: DraftArgs,
    },
    /// Close a proposal that is not applied
    Withdraw { id: ProposalId },
    /// List proposals, newest first
    List {
        #[arg(long, value_parser = status())]
        status: Option<ProposalStatus>,
        #[command(flatten)]
        page: PageArgs,
    },
    /// Print a proposal's changes, evidence and reviews
    Show {
        id: ProposalId,
        /// Only the changes that hold this text, whatever its case and accents
        #[arg(long, value_name = "TEXT")]
        search: Option<String>,
        #[command(flatten)]
        page: PageArgs,
    },
    /// Add to a proposal's thread
    Comment { id: ProposalId, text: String },
    /// Sign a verdict on a proposal's latest revision with your key
    #[command(group(ArgGroup::new("verdict").required(true)))]
    Review {
        id: ProposalId,
        /// Vote for it
        #[arg(long, group = "verdict")]
        approve: bool,
        /// Vote against it
        #[arg(long, group = "verdict")]
        reject: bool,
        /// Refuse unless this is the latest revision
        #[arg(long, value_name = "N")]
        revision: Option<u64>,
        /// Signed with the verdict
        #[arg(
            long,
            value_name = "TEXT",
            default_value = "",
            hide_default_value = true
        )]
        comment: String,
    },
    /// Accept or reject a proposal, if its reviews make a quorum
    Decide(Pinned),
    /// Apply an accepted proposal to the live state, whole or not at all
    Apply(Pinned),
    /// List the applied corrections whose records upstream has changed since
    Conflicts(PageArgs),
    /// Name the live state, if it passes the gate
    Release {
        #[arg(value_name = "NAME@VERSION")]
        release: ReleaseName,
    },
    /// Print the corrections of a release, or the live ones
    State {
        #[arg(value_name = "NAME@VERSION")]
        release: Option<ReleaseName>,
        /// First rebuild the release's stored state from its transactions
        #[arg(long, requires = "release")]
        rebuild: bool,
        #[command(flatten)]
        page: PageArgs,
    },
    /// Check the chain of events, and print them newest first
    Log(PageArgs),
}

#[derive(clap::Args)]
struct Pinned {
    id: ProposalId,
    /// Refuse unless this is the latest revision
    #[arg(long, value_name = "N")]
    revision: Option<u64>,
}

#[derive(clap::Args)]
struct ChoiceArgs {
    /// This candidate; repeat it for several
    #[arg(long, value_name = "ID")]
    candidate: Vec<Id>,
    /// Those of this generator
    #[arg(long, value_name = "NAME")]
    generator: Option<String>,
    /// Those that score at least this
    #[arg(long, value_name = "SCORE", allow_negative_numbers = true)]
    min_score: Option<f64>,
}

impl ChoiceArgs {
    fn choice(self) -> Promotion {
        let mut choice = Promotion::default();
        (choice.ids, choice.generator) = (self.candidate, self.generator);
        choice.min_score = self.min_score;
        choice
    }
}

#[derive(clap::Args)]
struct DraftArgs {
    /// A proposal in YAML or JSON or, with --copy-of, an edited copy
    #[arg(conflicts_with_all = ["candidate", "generator", "min_score"])]
    file: Option<PathBuf>,
    /// The file of the last run that FILE is an edited copy of
    #[arg(long, value_name = "OUTPUT", requires_all = ["file", "reason"])]
    copy_of: Option<String>,
    /// The encoding in which the copy was saved
    #[arg(long, value_name = "LABEL", requires = "copy_of")]
    encoding: Option<String>,
    /// Promote this candidate; repeat it for several
    #[arg(long, value_name = "ID", requires = "reason")]
    candidate: Vec<Id>,
    /// Promote the candidates of this generator
    #[arg(long, value_name = "NAME", requires = "reason")]
    generator: Option<String>,
    /// Promote the candidates that score at least this
    #[arg(
        long,
        value_name = "SCORE",
        requires = "reason",
        allow_negative_numbers = true
    )]
    min_score: Option<f64>,
    /// Why, for a copy or candidates
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// A record that supports every action; repeat it for several
    #[arg(long, value_name = "FILE=KEY", value_parser = citation)]
    evidence: Vec<(String, String)>,
}

fn status() -> impl TypedValueParser<Value = ProposalStatus> {
    let words = ProposalStatus::ALL.iter().map(|status| status.as_str());
    PossibleValuesParser::new(words).try_map(|word| word.parse::<ProposalStatus>())
}

fn citation(text: &str) -> Result<(String, String), &'static str> {
    let (file, key) = text.split_once('=').ok_or("write it as FILE=KEY")?;
    Ok((file.into(), key.into()))
}

impl DraftArgs {
    /// `None` if they name no content.
    fn draft(self, curation: &Curation<'_>) -> Result<Option<Draft>> {
        let promotes =
            !self.candidate.is_empty() || self.generator.is_some() || self.min_score.is_some();
        let mut draft = match (self.file, self.copy_of, self.reason) {
            (Some(path), Some(of), Some(reason)) => {
                let mut copy = EditedCopy::default();
                (copy.path, copy.of, copy.encoding) = (path, of, self.encoding);
                curation.draft_from_copy(&copy, &reason)?
            }
            (None, _, Some(reason)) if promotes => {
                let chosen = ChoiceArgs {
                    candidate: self.candidate,
                    generator: self.generator,
                    min_score: self.min_score,
                };
                curation.draft_from_candidates(&chosen.choice(), &reason)?
            }
            (Some(path), _, None) => Draft::read(&path)?,
            (None, _, None) if self.evidence.is_empty() => return Ok(None),
            _ => {
                let message = "`--reason` goes with a copy or candidates, and `--evidence` with these or a file";
                return Err(Error::input(Code::BadUsage, message)
                    .with_hint("for an edited copy add `--copy-of OUTPUT`; a proposal file holds its own reason"));
            }
        };
        for (file, key) in self.evidence {
            draft.cite(&file, vec![key]);
        }
        Ok(Some(draft))
    }
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    let project = context::project()?;
    let curation = project.curation()?;
    let key = || signing_key(&context::settings());
    let actor = || key().map(|key| key.public_key());
    let proposed = |proposal: Proposal| {
        proposal.notes.iter().for_each(|note| ui.warn(note));
        ui.answer(&proposal, render::proposal)
    };
    match args.action {
        Action::Suggest { file, generator } => {
            ui.answer(&curation.suggest(&file, &generator)?, render::suggested)
        }
        Action::Propose(draft) => {
            let draft = draft
                .draft(&curation)?
                .expect("the parser requires content");
            proposed(curation.propose(&draft, &actor()?)?)
        }
        Action::Revise { id, draft } => {
            proposed(curation.revise(id, draft.draft(&curation)?.as_ref(), &actor()?)?)
        }
        Action::Withdraw { id } => proposed(curation.withdraw(id, &actor()?)?),
        Action::List { status, page } => {
            ui.answer(&curation.proposals(status, page.page())?, render::proposals)
        }
        Action::Show { id, search, page } => {
            let mut filter = ChangeFilter::default();
            filter.text = search;
            ui.answer(
                &curation.proposal_where(id, &filter, page.page())?,
                render::detail,
            )
        }
        Action::Comment { id, text } => {
            ui.answer(&curation.comment(id, &text, &actor()?)?, render::comment)
        }
        Action::Suggestions {
            status,
            choice,
            page,
        } => {
            let listed = curation.suggestions(&choice.choice(), status, page.page())?;
            ui.answer(&listed, render::suggestions)
        }
        Action::Refuse { choice, reason } => ui.answer(
            &curation.refuse(&choice.choice(), &reason, &actor()?)?,
            render::refusal,
        ),
        Action::Conflicts(page) => ui.answer(&curation.conflicts(page.page())?, render::conflicts),
        Action::Review {
            id,
            approve,
            revision,
            comment,
            ..
        } => {
            let key = key()?;
            let ballot = Ballot {
                proposal: id,
                revision,
                reviewer: key.public_key(),
                verdict: if approve {
                    ReviewVerdict::Approved
                } else {
                    ReviewVerdict::Rejected
                },
                comment,
            };
            let signature = key.sign(REVIEW_NAMESPACE, &curation.text_to_sign(&ballot)?)?;
            let review = curation.review(&ballot, signature.as_bytes())?;
            if !review.counts {
                ui.warn("an author's review does not count in a quorum above 1");
            }
            ui.answer(&review, render::review)
        }
        Action::Decide(Pinned { id, revision }) => ui.answer(
            &curation.at_revision(revision).decide(id, &actor()?)?,
            render::decision,
        ),
        Action::Apply(Pinned { id, revision }) => ui.answer(
            &curation.at_revision(revision).apply(id, &actor()?)?,
            render::transaction,
        ),
        Action::Release { release } => {
            ui.answer(&curation.release(&release, &actor()?)?, render::release)
        }
        Action::State {
            release,
            rebuild,
            page,
        } => {
            if let Some(release) = release.as_ref().filter(|_| rebuild) {
                curation.rebuild_state(release)?;
            }
            ui.answer(
                &curation.state(release.as_ref(), page.page())?,
                render::state,
            )
        }
        Action::Log(page) => ui.answer(&curation.log(page.page())?, render::log),
    }?;
    Ok(Verdict::Yes)
}
