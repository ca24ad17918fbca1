//! Every error code, with its meaning. `docs/errors.md` is generated from this list.

#![warn(missing_docs)]

use std::fmt;

macro_rules! codes {
    ($($variant:ident = $word:literal: $meaning:literal,)*) => {
        /// What an [`Error`](crate::Error) is about. The word of a code never changes.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Code {
            $(#[doc = $meaning] $variant,)*
        }

        impl Code {
            /// The word in a JSON answer.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }
        }

        #[cfg(test)]
        const MEANINGS: &[(&str, &str)] = &[$(($word, $meaning),)*];
    };
}

// In the order of the alphabet.
codes! {
    AlreadyApplied = "already_applied": "The proposal has been applied.",
    AlreadyDecided = "already_decided": "The proposal has been accepted, and waits to be applied.",
    AlreadyExists = "already_exists": "`init` found a `menba.yaml`, and never overwrites one.",
    AlreadyReviewed = "already_reviewed": "This reviewer has given a verdict on this revision.",
    AmbiguousTarget = "ambiguous_target": "A key or a name in a proposal fits more than one record or file.",
    AssertionExists = "assertion_exists": "An assertion of that name is on record with other content.",
    BadBlobsUrl = "bad_blobs_url": "`MENBA_BLOBS` names no folder or S3 store that can be used.",
    BadBody = "bad_body": "The body of a request is not what its route takes.",
    BadCandidate = "bad_candidate": "A file of suggested corrections has a malformed row.",
    BadCommit = "bad_commit": "The text is not a git commit id.",
    BadContract = "bad_contract": "The contract document is malformed.",
    BadCopy = "bad_copy": "An edited copy of an output has another format or header.",
    BadCredentials = "bad_credentials": "PostgreSQL or S3 refused the credentials.",
    BadDigest = "bad_digest": "The text is not a SHA-256 digest.",
    BadEncoding = "bad_encoding": "An architecture model is not UTF-8.",
    BadEvidence = "bad_evidence": "A proposal cites something that cannot be evidence.",
    BadId = "bad_id": "The text is not an id.",
    BadIri = "bad_iri": "The text is no absolute IRI.",
    BadJson = "bad_json": "JSON is malformed, or has no canonical form.",
    BadKey = "bad_key": "A record's key has the wrong number of values, or a signing key cannot be read.",
    BadLedgerUrl = "bad_ledger_url": "`MENBA_LEDGER` names no database that can be used.",
    BadLicense = "bad_license": "The text is not an SPDX expression.",
    BadLifetime = "bad_lifetime": "A token cannot last that long.",
    BadLineageReport = "bad_lineage_report": "A step's lineage report is malformed, or names what does not exist.",
    BadLock = "bad_lock": "A line of `menba.lock` is not as menba wrote it.",
    BadMediaType = "bad_media_type": "The body of a request is not `application/json`.",
    BadMethod = "bad_method": "The route does not take that HTTP method.",
    BadModel = "bad_model": "An architecture model is malformed.",
    BadName = "bad_name": "A name has a character or a length that names may not have.",
    BadParameter = "bad_parameter": "A query parameter is unknown, repeated or malformed.",
    BadProfile = "bad_profile": "The options of a file, such as `delimiter` or `key`, do not fit its format.",
    BadQuorum = "bad_quorum": "A quorum is 0.",
    BadRdf = "bad_rdf": "An RDF file cannot be parsed.",
    BadRecord = "bad_record": "A file is malformed for its format.",
    BadRegex = "bad_regex": "A `regex` test has a malformed pattern.",
    BadReleaseName = "bad_release_name": "The text is not `NAME@VERSION`.",
    BadRule = "bad_rule": "A test of `--where` is malformed.",
    BadSignature = "bad_signature": "A signature is malformed, or is not over this text.",
    BadTime = "bad_time": "The text is not a time with an offset.",
    BadToken = "bad_token": "A token is unknown, expired or revoked.",
    BadUrl = "bad_url": "The URL of a repository or an API has a scheme that is not allowed.",
    BadUsage = "bad_usage": "The options of a command do not go together.",
    BadValue = "bad_value": "A value does not fit its column of the ledger.",
    Blocked = "blocked": "The gate blocks this release.",
    Busy = "busy": "Another command is writing to the ledger.",
    Conflict = "conflict": "The ledger holds a row with that key and other content.",
    ContractViolation = "contract_violation": "A change breaks a rule of the ledger's contract.",
    CrossSite = "cross_site": "The request comes from a page of another site.",
    CurationConflict = "curation_conflict": "A refreshed source contradicts a released correction.",
    DemoFailed = "demo_failed": "A command of the demo ended otherwise than it should.",
    Drift = "drift": "The workspace changed after the release was approved.",
    EmptyAssertion = "empty_assertion": "An assertion lacks its kind, statement or reason.",
    EmptyProposal = "empty_proposal": "A proposal changes nothing.",
    EmptyReason = "empty_reason": "A reason is required, and is empty.",
    EvidenceUnavailable = "evidence_unavailable": "Evidence that was never promised is not at hand.",
    Exists = "exists": "The target of a backup is not a new or empty folder.",
    FileChanged = "file_changed": "A file changed while menba read it.",
    FolderInUse = "folder_in_use": "The demo's folder is not empty.",
    Forbidden = "forbidden": "The database role may not do this.",
    ForeignHost = "foreign_host": "The server does not answer to the name in the `Host` header.",
    ImpossibleAction = "impossible_action": "An action of a proposal cannot be applied to the records as they are.",
    IntegrityError = "integrity_error": "Evidence that was promised is missing or damaged.",
    Interrupted = "interrupted": "The command was interrupted.",
    InvalidBundle = "invalid_bundle": "A bundle does not verify.",
    InvalidDvcFile = "invalid_dvc_file": "`dvc.yaml` is malformed.",
    InvalidPath = "invalid_path": "The path of the project or of a tool cannot be put on `PATH`.",
    InvalidPipeline = "invalid_pipeline": "`menba.yaml` is malformed or contradicts itself.",
    InvalidProposal = "invalid_proposal": "A proposal file is malformed.",
    InvalidProxy = "invalid_proxy": "A proxy variable holds no address.",
    IoError = "io_error": "A disk, a server or the operating system failed.",
    LastAdmin = "last_admin": "The change would leave the ledger with no admin.",
    LimitExceeded = "limit_exceeded": "A record, a file or a join is past a stated limit.",
    MemberExists = "member_exists": "The name or the key belongs to another member.",
    MissingFile = "missing_file": "A source file or a step's code is not there.",
    MissingOutput = "missing_output": "A step did not write one of its outputs.",
    MissingTool = "missing_tool": "A path under `tools` does not exist.",
    NewerFormat = "newer_format": "A later menba stored this ledger, blob or bundle.",
    NoAuthority = "no_authority": "The ledger has no admin yet.",
    NoCommitTime = "no_commit_time": "`--run-timestamp commit` has no commit to take the time from.",
    NoKey = "no_key": "There is no signing key, or the file has no `key`.",
    NoLedger = "no_ledger": "There is no ledger here.",
    NoPipeline = "no_pipeline": "There is no `menba.yaml` here.",
    NoQuorum = "no_quorum": "A proposal has too few current approvals.",
    NoRecord = "no_record": "The command needs `--key` or `--row`.",
    NoRelease = "no_release": "The command needs a release, and none is named.",
    NoScope = "no_scope": "The command needs a release, a candidate or a bundle.",
    NoSignature = "no_signature": "A review lacks its reviewer's signature.",
    NotAFile = "not_a_file": "The path is not a file.",
    NotAFolder = "not_a_folder": "The path is not a folder.",
    NotASource = "not_a_source": "Only a source can be withdrawn, and this is an output.",
    NotAccepted = "not_accepted": "The proposal has not been accepted.",
    NotApproved = "not_approved": "The release has no approval.",
    NotAuthorized = "not_authorized": "The key is no member's, or lacks the role.",
    NotConverted = "not_converted": "`--strict` refuses a conversion that has warnings.",
    NotCurable = "not_curable": "The file's format or options do not allow curation.",
    NotExpressible = "not_expressible": "The RDF format cannot hold what the model gives.",
    NotFound = "not_found": "The scope holds nothing of that name.",
    NotPublic = "not_public": "A data card needs the public projection.",
    NotRun = "not_run": "No run has captured or made it yet.",
    NothingToRelease = "nothing_to_release": "No correction has been applied since the last curation release.",
    OlderFormat = "older_format": "The team ledger has an earlier format, and waits for `menba migrate`.",
    OtherContract = "other_contract": "The ledger's contract is not one that this menba knows.",
    OtherLedger = "other_ledger": "The target of a copy holds another ledger.",
    OutputIsInput = "output_is_input": "An output would overwrite an input.",
    PastLimit = "past_limit": "A request is past a limit of the server.",
    ProjectionTooLarge = "projection_too_large": "Lineage through files that are not released has too many edges to publish.",
    ProposalWithdrawn = "proposal_withdrawn": "The proposal has been withdrawn.",
    Rejected = "rejected": "The proposal has been rejected.",
    Retracted = "retracted": "The release has been retracted.",
    RevokedKey = "revoked_key": "The key that approved the release is no approver's any more.",
    SameLedger = "same_ledger": "The ledger to copy is the one in use.",
    SandboxUnavailable = "sandbox_unavailable": "A step requires a sandbox that this system cannot give.",
    SharedBlobs = "shared_blobs": "Another ledger keeps its blobs in the same store.",
    StaleContract = "stale_contract": "The approval was given under another contract.",
    StaleEpoch = "stale_epoch": "The ledger's members changed after the approval or decision.",
    StaleRevision = "stale_revision": "The proposal was revised meanwhile.",
    StaleState = "stale_state": "The curated records changed meanwhile.",
    StepFailed = "step_failed": "A step's command failed.",
    StrayLog = "stray_log": "A write-ahead log lies where its ledger is missing.",
    TargetExists = "target_exists": "The path under `--out` is taken.",
    TargetProtected = "target_protected": "The path under `--out` lies in a bundle or in `.menba`.",
    TokenRequired = "token_required": "The route needs a token.",
    TooLarge = "too_large": "A download, a model or a proposal is past a stated limit.",
    TooManyRecords = "too_many_records": "A folder has more files than a file may have records.",
    TooSlow = "too_slow": "The body of a request took too long to arrive.",
    UnfitFile = "unfit_file": "A file is of a kind, or in a state, that cannot be captured.",
    UnknownField = "unknown_field": "The file has no field of that name.",
    UnknownFormat = "unknown_format": "The format is not one that this menba knows.",
    UnknownWord = "unknown_word": "The word is not in its vocabulary.",
    Unsupported = "unsupported": "This build, or the server, lacks a feature that is needed.",
    UnsupportedShape = "unsupported_shape": "SHACL shapes use a feature that menba does not check.",
    VersionTaken = "version_taken": "That version is published, with other content.",
    Withdrawn = "withdrawn": "The data has been withdrawn.",
    WrongLedger = "wrong_ledger": "`menba.yaml` pins another ledger.",
    WrongRelease = "wrong_release": "The candidate or the curation release is not the one that was named.",
}

impl Code {
    /// Whether the fault lies in a project's data files or in what a step left, and so is an outcome
    /// of the work. Any other fault, such as a ledger of a newer format, only keeps it from being done.
    pub fn blames_data(self) -> bool {
        use Code::*;
        matches!(
            self,
            AmbiguousTarget
                | BadLineageReport
                | BadProfile
                | BadRecord
                | BadRegex
                | ImpossibleAction
                | LimitExceeded
                | MissingFile
                | MissingOutput
                | NotCurable
                | TooManyRecords
                | UnfitFile
                | UnknownField
                | WrongRelease
        )
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::MEANINGS;

    const HEAD: &str = "\
<!-- Generated from crates/menba-model/src/code.rs. Do not edit. -->
# Error codes

Under `--json` and over HTTP an error is `{\"error\": {\"code\", \"message\", \"hint\"}}`. A program
should decide by the code, which never changes. The message names the place and the cause, and the
hint gives the cure. [Running](running.md#exit-status) has the exit statuses.

| Code | Meaning |
|---|---|
";

    #[test]
    fn each_word_stands_once_and_in_order() {
        for pair in MEANINGS.windows(2) {
            assert!(pair[0].0 < pair[1].0, "`{}` is out of order", pair[1].0);
        }
    }

    #[test]
    fn the_generated_page_is_current() {
        let row = |(word, meaning): &(&str, &str)| format!("| `{word}` | {meaning} |\n");
        let page = HEAD.to_owned() + &MEANINGS.iter().map(row).collect::<String>();
        crate::generated::require_current("docs/errors.md", &page);
    }
}
