//! Closed vocabularies. A test holds each to the list of the same name in the contract.

/// Defines an enum whose text form is its variants' snake-case words.
#[macro_export]
macro_rules! vocabulary {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal),+ $(,)? }) => {
        $(#[$doc])*
        #[doc = concat!("\n\nOne of:", $(" `", $word, "`"),+)]
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $(#[doc = concat!("`", $word, "`.")] $(#[$variant_doc])* #[serde(rename = $word)] $variant),+
        }

        impl $name {
            /// Every word, in order.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The word.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word),+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::Error;

            fn from_str(word: &str) -> std::result::Result<Self, $crate::Error> {
                Self::ALL.iter().copied().find(|known| known.as_str() == word).ok_or_else(|| {
                    $crate::Error::input($crate::Code::UnknownWord, format!("`{word}` is not known here"))
                        .with_hint(format!("use one of: {}", [$($word),+].join(", ")))
                })
            }
        }
    };
}

vocabulary! {
    /// The ten classes of node that bear an identity.
    NodeClass {
        SourceSystem = "source_system",
        SourceRelease = "source_release",
        SourceArtifact = "source_artifact",
        SourceRecord = "source_record",
        DerivedArtifact = "derived_artifact",
        ProcessContract = "process_contract",
        ProcessRun = "process_run",
        Assertion = "assertion",
        ValidationAttestation = "validation_attestation",
        ReleaseManifest = "release_manifest",
    }
}

vocabulary! {
    /// What an edge of the graph says.
    Role {
        DirectSource = "direct_source",
        TransformationInput = "transformation_input",
        CurationBasis = "curation_basis",
        BoundaryBasis = "boundary_basis",
        ValidationSubject = "validation_subject",
        ValidationResult = "validation_result",
        RightsBasis = "rights_basis",
        AttributionBasis = "attribution_basis",
        FixtureBasis = "fixture_basis",
        NegativeFixtureBasis = "negative_fixture_basis",
        ExclusionBasis = "exclusion_basis",
    }
}

vocabulary! {
    RunKind {
        Acquisition = "acquisition",
        Extraction = "extraction",
        Transformation = "transformation",
        Import = "import",
        Validation = "validation",
        Curation = "curation",
    }
}

vocabulary! {
    /// How a run ended. Only a run that succeeded has outputs.
    TerminalStatus {
        Succeeded = "succeeded",
        Failed = "failed",
        TimedOut = "timed_out",
        Interrupted = "interrupted",
    }
}

vocabulary! {
    /// What carried a run out.
    ExecutorClass {
        /// The step's own command.
        Command = "command",
        /// menba itself: fetching, importing, evaluating rules, applying curation.
        Builtin = "builtin",
        /// Nothing: an earlier run had the same contract and the same input bytes.
        Reused = "reused",
    }
}

vocabulary! {
    /// The confinement that was really enforced on a command.
    SandboxLevel {
        /// Kept from undeclared files and from the network.
        Full = "full",
        /// Kept from undeclared files, but not from every kind of network traffic.
        Files = "files",
        None = "none",
    }
}

vocabulary! {
    /// Why a record of an input is in no output.
    ExclusionReason {
        OutOfScope = "out_of_scope",
        Unused = "unused",
        Duplicate = "duplicate",
        Stale = "stale",
        Unsafe = "unsafe",
        Unverifiable = "unverifiable",
        RightsBlocked = "rights_blocked",
        NegativeTest = "negative_test",
    }
}

vocabulary! {
    /// What a bundle shows of a source, from most to least.
    EvidenceClass {
        Bundled = "bundled",
        Referenced = "referenced",
        Restricted = "restricted",
    }
}

vocabulary! {
    /// How a link between an output and an input came to be known.
    Basis {
        Match = "match",
        Position = "position",
        Reported = "reported",
        /// Found by rerunning the step on parts of the input.
        Experiment = "experiment",
        Curation = "curation",
        Whole = "whole",
        /// The input has no rule. It traces as `whole` and blocks a release.
        Undeclared = "undeclared",
        /// The output cites nothing in this input.
        None = "none",
    }
}

vocabulary! {
    /// The thirteen sets that must be empty before a release is published.
    BlockingSet {
        MissingSupport = "missing_support",
        UnusedBundledEvidence = "unused_bundled_evidence",
        DanglingOrIncompatibleEdges = "dangling_or_incompatible_edges",
        LineageCycles = "lineage_cycles",
        ContainmentCycles = "containment_cycles",
        IncompleteRuns = "incomplete_runs",
        CountOrRootDisagreements = "count_or_root_disagreements",
        UnverifiedTerminalSources = "unverified_terminal_sources",
        IntakePartitionGaps = "intake_partition_gaps",
        IntakePartitionDuplicates = "intake_partition_duplicates",
        IntakePartitionOverlaps = "intake_partition_overlaps",
        RightsOrAttributionBlockers = "rights_or_attribution_blockers",
        PublicMetadataLeaks = "public_metadata_leaks",
    }
}

vocabulary! {
    /// What a release is known not to prove. A limitation never excuses a blocking item.
    Limitation {
        /// Some output depends on a whole input, not on named records.
        WholeFileLineage = "whole_file_lineage",
        /// Some reported or positional lineage has no `copies` that checks it.
        UncheckedLineage = "unchecked_lineage",
        /// Some step ran with no enforced sandbox. Only the author can list this one.
        UnconfinedRun = "unconfined_run",
        /// Some step's sandbox confined its files but not all of its network traffic.
        NetworkNotConfined = "network_not_confined",
        /// Some step is declared not to give the same bytes twice.
        NondeterministicRun = "nondeterministic_run",
        /// Some evidence can be checked only by an auditor.
        RestrictedEvidence = "restricted_evidence",
        /// Some source is not retained, and must be fetched again to be checked.
        UnretainedSource = "unretained_source",
        /// Some output values rest on an assertion or a curation decision.
        EditorialContent = "editorial_content",
        /// Some private values are too short to search for.
        UnsearchedPrivateValues = "unsearched_private_values",
        /// The sources are known to cover only part of their subject.
        PartialCoverage = "partial_coverage",
        /// No trial confirmed some step's claim of lineage.
        UntestedLineage = "untested_lineage",
        /// Some records are excluded for a reason that no rule tests.
        UncheckedExclusions = "unchecked_exclusions",
        /// Some of what ships could not be searched for private values.
        UnsearchedContent = "unsearched_content",
    }
}

vocabulary! {
    /// What a key may do in a ledger.
    AuthorityRole {
        Admin = "admin",
        Approver = "approver",
        Reviewer = "reviewer",
    }
}

vocabulary! {
    /// Whether a source file's bytes can be had again.
    Retention {
        /// The ledger keeps them.
        Retained = "retained",
        /// Only the digest is kept; `fetch` says where to get the bytes.
        Reacquirable = "reacquirable",
        /// Only the digest is kept.
        Unretained = "unretained",
    }
}

vocabulary! {
    /// What an end of an edge, an input or a target can be.
    EndpointKind {
        SourceSystem = "source_system",
        SourceRelease = "source_release",
        SourceArtifact = "source_artifact",
        SourceRecord = "source_record",
        DerivedArtifact = "derived_artifact",
        ProcessContract = "process_contract",
        ProcessRun = "process_run",
        Assertion = "assertion",
        ValidationAttestation = "validation_attestation",
        ReleaseManifest = "release_manifest",
        EvidenceEdge = "evidence_edge",
        CoverageBinding = "coverage_binding",
        IntakePartition = "intake_partition",
        IntakeDisposition = "intake_disposition",
        ClosureReport = "closure_report",
        CurationCandidate = "curation_candidate",
        CurationProposal = "curation_proposal",
        CurationDecision = "curation_decision",
        CurationTransaction = "curation_transaction",
        CurationRelease = "curation_release",
        Entity = "entity",
        CandidateRelease = "candidate_release",
    }
}

vocabulary! {
    /// How an assertion was made.
    Channel {
        VersionControl = "version_control",
        Interactive = "interactive",
    }
}

vocabulary! {
    /// What a coverage binding holds.
    MemberKind {
        SourceRecord = "source_record",
        Entity = "entity",
        RecordSet = "record_set",
        LineagePair = "lineage_pair",
        ReleaseManifest = "release_manifest",
    }
}

vocabulary! {
    /// What became of a group of an input's records.
    Disposition {
        Included = "included",
        Excluded = "excluded",
    }
}

vocabulary! {
    ValidationResult {
        Passed = "passed",
        Failed = "failed",
    }
}

vocabulary! {
    /// What a curation action does to its target.
    ActionKind {
        Set = "set",
        Add = "add",
        Retire = "retire",
        Restore = "restore",
        Merge = "merge",
    }
}

vocabulary! {
    ReviewVerdict {
        Approved = "approved",
        Rejected = "rejected",
    }
}

vocabulary! {
    DecisionOutcome {
        Accepted = "accepted",
        Rejected = "rejected",
    }
}

vocabulary! {
    TransactionStatus {
        Applied = "applied",
        ApplicationFailed = "application_failed",
    }
}

vocabulary! {
    /// What a link of the curation stream records.
    EventKind {
        ProposalSubmitted = "proposal_submitted",
        ProposalWithdrawn = "proposal_withdrawn",
        ProposalSuperseded = "proposal_superseded",
        ReviewRecorded = "review_recorded",
        DecisionRecorded = "decision_recorded",
        Applied = "applied",
        ApplicationFailed = "application_failed",
        Published = "published",
    }
}
