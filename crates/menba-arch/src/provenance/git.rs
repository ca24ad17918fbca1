//! The repository and commit of the inputs: from flags, GitLab CI, GitHub Actions or `git`.

use std::path::{Path, PathBuf};

use menba_model::Result;

use crate::Options;
use crate::revision::{Revision, commit_id, repository_url, timestamp};

/// The working tree that the conversion runs in.
#[derive(Default)]
pub(crate) struct Checkout {
    pub revision: Revision,
    pub root: Option<PathBuf>,
    pub job_url: Option<String>,
    /// Files and folders that differ from a commit that `git` named.
    pub changed: Vec<PathBuf>,
}

/// What a CI system says, before it is checked.
#[derive(Default)]
struct Job {
    repository: Option<String>,
    is_github: bool,
    commit: Option<String>,
    time: Option<String>,
    author: Option<String>,
    root: Option<String>,
    url: Option<String>,
}

fn gitlab(options: &Options) -> Option<Job> {
    let variable = |name| options.variable(name).map(str::to_owned);
    let job = Job {
        repository: variable("CI_PROJECT_URL"),
        is_github: false,
        commit: variable("CI_COMMIT_SHA"),
        time: variable("CI_COMMIT_TIMESTAMP"),
        author: variable("CI_COMMIT_AUTHOR"),
        root: variable("CI_PROJECT_DIR"),
        url: variable("CI_JOB_URL"),
    };
    (job.repository.is_some() || job.commit.is_some() || job.url.is_some()).then_some(job)
}

/// GitHub names no commit time and no author: `GITHUB_ACTOR` is whoever started the workflow.
fn github(options: &Options) -> Option<Job> {
    let variable = |name| options.variable(name).map(str::to_owned);
    let server = options
        .variable("GITHUB_SERVER_URL")
        .unwrap_or("https://github.com");
    let repository = format!(
        "{}/{}",
        server.trim_end_matches('/'),
        variable("GITHUB_REPOSITORY")?
    );
    let attempt = variable("GITHUB_RUN_ATTEMPT").filter(|attempt| attempt != "1");
    let attempt = attempt
        .map(|attempt| format!("/attempts/{attempt}"))
        .unwrap_or_default();
    Some(Job {
        url: variable("GITHUB_RUN_ID")
            .map(|run| format!("{repository}/actions/runs/{run}{attempt}")),
        repository: Some(repository),
        is_github: true,
        commit: variable("GITHUB_SHA"),
        root: variable("GITHUB_WORKSPACE"),
        ..Job::default()
    })
}

/// `folder` holds the first input. In a pipeline step only the stated facts count.
pub(crate) fn describe(options: &Options, folder: &Path) -> Result<Checkout> {
    let stated = &options.git;
    let detects = stated.detect && !options.is_step();
    let git = |arguments: &[&str]| run_git(options, folder, arguments);
    let ask = |arguments: &[&str]| detects.then(|| git(arguments)).flatten();
    let job = detects
        .then(|| gitlab(options).or_else(|| github(options)))
        .flatten();
    let job = job.unwrap_or_default();

    let mut checkout = Checkout {
        job_url: job.url,
        ..Checkout::default()
    };
    let revision = &mut checkout.revision;
    revision.is_github = job.is_github && stated.repository_url.is_none();
    revision.repository = match stated.repository_url.clone().or(job.repository) {
        Some(url) => Some(repository_url(&url)?),
        // A remote that is a local folder has no URL to publish.
        None => ask(&["remote", "get-url", "origin"]).and_then(|url| repository_url(&url).ok()),
    };
    let told = stated.commit.clone().or(job.commit);
    let is_head = told.is_none();
    let commit = told.or_else(|| ask(&["rev-parse", "--verify", "HEAD"]));
    revision.commit = commit.as_deref().map(commit_id).transpose()?;
    let log = |format: &str| {
        ask(&[
            "log",
            "-1",
            "--no-show-signature",
            format,
            revision.commit.as_ref()?,
            "--",
        ])
    };
    let time = stated
        .commit_time
        .clone()
        .or(job.time)
        .or_else(|| log("--format=%cI"));
    let author = stated
        .author
        .clone()
        .or(job.author)
        .or_else(|| log("--format=%an <%ae>"));
    revision.time = time.as_deref().map(timestamp).transpose()?;
    revision.set_author(&author.unwrap_or_default());

    if !options.is_step() && (detects || revision.repository.is_some()) {
        let root = job.root.or_else(|| git(&["rev-parse", "--show-toplevel"]));
        checkout.root = root.and_then(|root| Path::new(&root).canonicalize().ok());
    }
    if let Some(root) = checkout.root.as_ref().filter(|_| detects && is_head) {
        let status = [
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "--ignored",
            "--untracked-files=normal",
        ];
        let status = git(&status).unwrap_or_default();
        let paths = status.split('\0').filter_map(|entry| entry.get(3..));
        checkout.changed = paths.map(|path| root.join(path)).collect();
    }
    Ok(checkout)
}

/// `None` where there is no `git`, no repository or no answer.
fn run_git(options: &Options, folder: &Path, arguments: &[&str]) -> Option<String> {
    let answer = menba_system::git(folder, &options.environment, arguments)?;
    let answer = answer.trim_end_matches(['\r', '\n']);
    (!answer.is_empty()).then(|| answer.to_owned())
}
