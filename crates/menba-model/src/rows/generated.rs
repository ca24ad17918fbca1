// Generated from contract/provenance-contract.yml. Do not edit.

words! {
    node_class: NodeClass,
    endpoint_kind: EndpointKind,
    role: Role,
    run_kind: RunKind,
    terminal_status: TerminalStatus,
    executor_class: ExecutorClass,
    sandbox_level: SandboxLevel,
    retention: Retention,
    channel: Channel,
    member_kind: MemberKind,
    disposition: Disposition,
    exclusion_reason: ExclusionReason,
    evidence_class: EvidenceClass,
    basis: Basis,
    validation_result: ValidationResult,
    blocking_set: BlockingSet,
    limitation: Limitation,
    authority_role: AuthorityRole,
    action_kind: ActionKind,
    review_verdict: ReviewVerdict,
    decision_outcome: DecisionOutcome,
    transaction_status: TransactionStatus,
    event_kind: EventKind,
}

rows! {
    /// One upstream collection or project, whatever its address.
    SourceSystem = "source_system" {
        ID id: Id = Id,
        PROJECT project: String = Text,
        SYSTEM_KEY system_key: String = Text,
    } key ["id"] replaceable false inventories [];
    /// One captured state of a source system.
    SourceRelease = "source_release" {
        ID id: SourceId = Id,
        SYSTEM_ID system_id: Id = Id,
        RELEASE_KEY release_key: String = Text,
        ARTIFACT_COUNT artifact_count: u64 = Count,
        INVENTORY_ROOT inventory_root: Digest = Digest,
        DETAILS details: String = Json,
    } key ["id"] replaceable false inventories [];
    /// One file, glob or folder in a source release.
    SourceArtifact = "source_artifact" {
        ID id: ArtifactId = Id,
        RELEASE_ID release_id: SourceId = Id,
        LOCATOR locator: String = Text,
        SIZE size: u64 = Count,
        SHA256 sha256: Digest = Digest,
        RETENTION retention: vocabulary::Retention = Text,
        PARTS parts: String = Json,
    } key ["id"] replaceable false inventories [];
    /// One record of a source artifact that something cites on its own.
    SourceRecord = "source_record" {
        ID id: Id = Id,
        ARTIFACT_ID artifact_id: ArtifactId = Id,
        SELECTOR_PROFILE selector_profile: String = Text,
        SELECTOR selector: String = Json,
        SIZE size: u64 = Count,
        SHA256 sha256: Digest = Digest,
        WITNESS_ROOT witness_root: Digest = Digest,
    } key ["id"] replaceable false inventories [];
    /// A recipe, named by its content.
    ProcessContract = "process_contract" {
        ID id: Id = Id,
        KIND kind: vocabulary::RunKind = Text,
        DETERMINISTIC deterministic: bool = Flag,
        DEFINITION definition: String = Json,
        ROOT root: Digest = Digest,
    } key ["id"] replaceable false inventories [];
    /// One execution under a contract. A retry is another run.
    ProcessRun = "process_run" {
        ID id: RunId = Id,
        PROJECT project: String = Text,
        STEP step: String = Text,
        CONTRACT_ID contract_id: Id = Id,
        KIND kind: vocabulary::RunKind = Text,
        EXECUTOR executor: vocabulary::ExecutorClass = Text,
        REUSES_ID reuses_id: Option<RunId> = Id,
        SANDBOX sandbox: Option<vocabulary::SandboxLevel> = Text,
        STATUS status: vocabulary::TerminalStatus = Text,
        INPUT_COUNT input_count: u64 = Count,
        INPUT_ROOT input_root: Digest = Digest,
        OUTPUT_COUNT output_count: u64 = Count,
        OUTPUT_ROOT output_root: Digest = Digest,
        STARTED started: String = Text,
        FINISHED finished: String = Text,
        DETAILS details: String = Json,
    } key ["id"] replaceable false inventories [("input_count", "process_run_input", ["run_id"], ["id"]), ("output_count", "process_run_output", ["run_id"], ["id"])];
    /// One output of one successful run.
    DerivedArtifact = "derived_artifact" {
        ID id: ArtifactId = Id,
        RUN_ID run_id: RunId = Id,
        OUTPUT_ROLE output_role: String = Text,
        ORDINAL ordinal: u64 = Count,
        SIZE size: u64 = Count,
        SHA256 sha256: Digest = Digest,
        PARTS parts: String = Json,
    } key ["id"] replaceable false inventories [];
    /// The edge from a successful run to an artifact that it generated.
    ProcessRunOutput = "process_run_output" {
        RUN_ID run_id: RunId = Id,
        ORDINAL ordinal: u64 = Count,
        OUTPUT_ROLE output_role: String = Text,
        ARTIFACT_ID artifact_id: ArtifactId = Id,
    } key ["run_id", "ordinal"] replaceable false inventories [];
    /// A statement by a person or the project. It is never source bytes.
    ProvenanceAssertion = "provenance_assertion" {
        ID id: AssertionId = Id,
        PROJECT project: String = Text,
        KIND kind: String = Text,
        NAME name: Option<String> = Text,
        AUTHOR author: Option<String> = Text,
        CHANNEL channel: vocabulary::Channel = Text,
        REASON reason: String = Text,
        PAYLOAD payload: String = Json,
        PAYLOAD_SHA256 payload_sha256: Digest = Digest,
    } key ["id"] replaceable false inventories [];
    /// Gives a kind to an owner's id. Inserting the owner inserts it.
    ProvenanceEndpoint = "provenance_endpoint" {
        ID id: Id = Id,
        KIND kind: vocabulary::EndpointKind = Text,
    } key ["id"] replaceable false inventories [];
    /// One member of a run's complete, ordered input.
    ProcessRunInput = "process_run_input" {
        RUN_ID run_id: RunId = Id,
        ORDINAL ordinal: u64 = Count,
        ROLE role: vocabulary::Role = Text,
        ENDPOINT_KIND endpoint_kind: vocabulary::EndpointKind = Text,
        ENDPOINT_ID endpoint_id: Id = Id,
        SHA256 sha256: Digest = Digest,
    } key ["run_id", "ordinal"] replaceable false inventories [];
    /// One result over an exact subject, policy and validator.
    ValidationAttestation = "validation_attestation" {
        ID id: Id = Id,
        RUN_ID run_id: Option<RunId> = Id,
        SUBJECT_KIND subject_kind: vocabulary::EndpointKind = Text,
        SUBJECT_ID subject_id: Id = Id,
        SUBJECT_ROOT subject_root: Digest = Digest,
        POLICY_ROOT policy_root: Digest = Digest,
        VALIDATOR validator: String = Text,
        RESULT result: vocabulary::ValidationResult = Text,
        RESULT_ROOT result_root: Digest = Digest,
        DETAILS details: String = Json,
    } key ["id"] replaceable false inventories [];
    /// A file's records, a set of records or a lineage table, by profile, count and root.
    CoverageBinding = "coverage_binding" {
        ID id: Id = Id,
        MEMBER_KIND member_kind: vocabulary::MemberKind = Text,
        MEMBERSHIP_PROFILE membership_profile: String = Text,
        MEMBER_COUNT member_count: u64 = Count,
        MEMBERSHIP_ROOT membership_root: Digest = Digest,
        MEMBERSHIP_BLOB membership_blob: Option<Digest> = Blob,
        DETAILS details: String = Json,
    } key ["id"] replaceable false inventories [];
    /// One typed link. A coverage binding holds its record-level pairs.
    EvidenceEdge = "evidence_edge" {
        ID id: Id = Id,
        ROLE role: vocabulary::Role = Text,
        FROM_KIND from_kind: vocabulary::EndpointKind = Text,
        FROM_ID from_id: Id = Id,
        TO_KIND to_kind: vocabulary::EndpointKind = Text,
        TO_ID to_id: Id = Id,
        RUN_ID run_id: Option<RunId> = Id,
        COVERAGE_ID coverage_id: Option<Id> = Id,
        DETAILS details: String = Json,
    } key ["id"] replaceable false inventories [];
    /// The split of one input of one run into included and excluded records.
    IntakePartition = "intake_partition" {
        ID id: Id = Id,
        RUN_ID run_id: RunId = Id,
        UNIVERSE_ID universe_id: Id = Id,
        UNIVERSE_COUNT universe_count: u64 = Count,
        INCLUDED_COUNT included_count: u64 = Count,
        EXCLUDED_COUNT excluded_count: u64 = Count,
        DISPOSITION_COUNT disposition_count: u64 = Count,
    } key ["id"] replaceable false inventories [("disposition_count", "intake_disposition", ["partition_id"], ["id"])];
    /// One group of a partition, with its result and reason.
    IntakeDisposition = "intake_disposition" {
        ID id: Id = Id,
        PARTITION_ID partition_id: Id = Id,
        ORDINAL ordinal: u64 = Count,
        DISPOSITION disposition: vocabulary::Disposition = Text,
        REASON reason: Option<vocabulary::ExclusionReason> = Text,
        COVERAGE_ID coverage_id: Id = Id,
        REPRESENTATIVES_ID representatives_id: Option<Id> = Id,
        DETAILS details: String = Json,
    } key ["id"] replaceable false inventories [];
    /// A machine's suggestion and its score. It is evidence, never acceptance.
    CurationCandidate = "curation_candidate" {
        ID id: Id = Id,
        PROJECT project: String = Text,
        GENERATOR generator: String = Text,
        SCORE score: Option<String> = Text,
        PAYLOAD payload: String = Json,
        PAYLOAD_ROOT payload_root: Digest = Digest,
    } key ["id"] replaceable false inventories [];
    /// One revision of a proposal, with its frozen targets, actions and evidence.
    CurationProposal = "curation_proposal" {
        PROPOSAL_ID proposal_id: ProposalId = Id,
        REVISION revision: u64 = Count,
        REVISION_ID revision_id: Id = Id,
        PROJECT project: String = Text,
        PARENT_PROPOSAL_ID parent_proposal_id: Option<ProposalId> = Id,
        PARENT_REVISION parent_revision: Option<u64> = Count,
        AUTHOR author: String = Text,
        REASON reason: String = Text,
        ACTION_COUNT action_count: u64 = Count,
        ACTION_ROOT action_root: Digest = Digest,
        EVIDENCE_ROOT evidence_root: Digest = Digest,
        EXPECTED_STATE_ROOT expected_state_root: Digest = Digest,
        PAYLOAD_ROOT payload_root: Digest = Digest,
        DETAILS details: String = Json,
    } key ["proposal_id", "revision"] replaceable false inventories [("action_count", "curation_action", ["proposal_id", "revision"], ["proposal_id", "revision"])];
    /// One typed action of a revision, on one frozen target.
    CurationAction = "curation_action" {
        PROPOSAL_ID proposal_id: ProposalId = Id,
        REVISION revision: u64 = Count,
        ORDINAL ordinal: u64 = Count,
        KIND kind: vocabulary::ActionKind = Text,
        TARGET_KIND target_kind: vocabulary::EndpointKind = Text,
        TARGET_ID target_id: Id = Id,
        PAYLOAD payload: String = Json,
        ACTION_ROOT action_root: Digest = Digest,
    } key ["proposal_id", "revision", "ordinal"] replaceable false inventories [];
    /// The one row that names this ledger, its format and its contract.
    LedgerIdentity = "ledger_identity" {
        ID id: LedgerId = Id,
        FORMAT_VERSION format_version: u64 = Count,
        CONTRACT_ROOT contract_root: Digest = Digest,
    } key ["id"] replaceable false inventories [];
    /// An output record that something cites on its own.
    CatalogEntity = "catalog_entity" {
        ID id: Id = Id,
        PROJECT project: String = Text,
        NAMESPACE namespace: String = Text,
    } key ["id"] replaceable false inventories [];
    /// A frozen candidate, and the blob that lists its parts.
    ReleaseCandidate = "release_candidate" {
        ID id: CandidateId = Id,
        PROJECT project: String = Text,
        NAME name: String = Text,
        BLOB blob: Digest = Blob,
        FROZEN frozen: String = Text,
    } key ["id"] replaceable false inventories [];
    /// Binds a candidate's private audit root and public root to its policies.
    ProvenanceReleaseManifest = "provenance_release_manifest" {
        ID id: Id = Id,
        CANDIDATE_ID candidate_id: CandidateId = Id,
        PRIVATE_AUDIT_ROOT private_audit_root: Digest = Digest,
        PUBLIC_PROJECTION_ROOT public_projection_root: Digest = Digest,
        POLICY_ROOT policy_root: Digest = Digest,
        MEMBER_COUNT member_count: u64 = Count,
        MEMBER_ROOT member_root: Digest = Digest,
        DEPENDENCIES_ID dependencies_id: Id = Id,
        DEPENDENCY_COUNT dependency_count: u64 = Count,
        HISTORICAL_DEPENDENCY_ROOT historical_dependency_root: Digest = Digest,
        MANIFEST_ROOT manifest_root: Digest = Digest,
        PUBLIC_MANIFEST_SHA256 public_manifest_sha256: Digest = Digest,
        DETAILS details: String = Json,
    } key ["id"] replaceable false inventories [("member_count", "provenance_manifest_member", ["manifest_id"], ["id"])];
    /// One member of a manifest's ordered inventory.
    ProvenanceManifestMember = "provenance_manifest_member" {
        MANIFEST_ID manifest_id: Id = Id,
        ORDINAL ordinal: u64 = Count,
        ENDPOINT_KIND endpoint_kind: vocabulary::EndpointKind = Text,
        ENDPOINT_ID endpoint_id: Id = Id,
    } key ["manifest_id", "ordinal"] replaceable false inventories [];
    /// The exact result of validating one candidate.
    ProvenanceClosureReport = "provenance_closure_report" {
        ID id: Id = Id,
        CANDIDATE_ID candidate_id: CandidateId = Id,
        PRIVATE_AUDIT_ROOT private_audit_root: Digest = Digest,
        PUBLIC_PROJECTION_ROOT public_projection_root: Option<Digest> = Digest,
        BLOCKING_COUNT blocking_count: u64 = Count,
        BLOCKING blocking: String = Json,
        REPORT_ROOT report_root: Digest = Digest,
        PUBLIC_REPORT_ROOT public_report_root: Option<Digest> = Digest,
    } key ["id"] replaceable false inventories [];
    /// The keys, their roles and the quorum, from one change to the next.
    AuthorityEpoch = "authority_epoch" {
        EPOCH epoch: u64 = Count,
        QUORUM quorum: u64 = Count,
        SNAPSHOT snapshot: String = Json,
        ROOT root: Digest = Digest,
        DETAILS details: String = Json,
    } key ["epoch"] replaceable false inventories [];
    /// Binds a manifest, a clean report, a passed attestation, an epoch and its approvals.
    PublicationAuthorization = "publication_authorization" {
        ID id: Id = Id,
        MANIFEST_ID manifest_id: Id = Id,
        MANIFEST_ROOT manifest_root: Digest = Digest,
        CANDIDATE_ID candidate_id: CandidateId = Id,
        PRIVATE_AUDIT_ROOT private_audit_root: Digest = Digest,
        PUBLIC_PROJECTION_ROOT public_projection_root: Digest = Digest,
        REPORT_ID report_id: Id = Id,
        REPORT_ROOT report_root: Digest = Digest,
        ATTESTATION_ID attestation_id: Id = Id,
        CONTRACT_ROOT contract_root: Digest = Digest,
        AUTHORITY_EPOCH authority_epoch: u64 = Count,
        AUTHORITY_ROOT authority_root: Digest = Digest,
        APPROVAL_ROOT approval_root: Digest = Digest,
        REGISTRY_ENTRY_ROOT registry_entry_root: Digest = Digest,
        AUTHORIZATION_ROOT authorization_root: Digest = Digest,
        DETAILS details: String = Json,
    } key ["id"] replaceable false inventories [];
    /// One reviewer's signed verdict on the exact bytes of a revision.
    CurationReview = "curation_review" {
        ID id: Id = Id,
        PROPOSAL_ID proposal_id: ProposalId = Id,
        REVISION revision: u64 = Count,
        PAYLOAD_ROOT payload_root: Digest = Digest,
        REVIEWER reviewer: String = Text,
        VERDICT verdict: vocabulary::ReviewVerdict = Text,
        AUTHORITY_EPOCH authority_epoch: u64 = Count,
        AUTHORITY_ROOT authority_root: Digest = Digest,
        APPROVAL_ROOT approval_root: Digest = Digest,
        SIGNATURE signature: String = Text,
        DETAILS details: String = Json,
    } key ["id"] replaceable false inventories [];
    /// The result of a quorum over an exact inventory of reviews.
    CurationDecision = "curation_decision" {
        ID id: DecisionId = Id,
        PROPOSAL_ID proposal_id: ProposalId = Id,
        REVISION revision: u64 = Count,
        PAYLOAD_ROOT payload_root: Digest = Digest,
        OUTCOME outcome: vocabulary::DecisionOutcome = Text,
        AUTHORITY_EPOCH authority_epoch: u64 = Count,
        AUTHORITY_ROOT authority_root: Digest = Digest,
        REVIEW_COUNT review_count: u64 = Count,
        REVIEW_ROOT review_root: Digest = Digest,
        DECISION_ROOT decision_root: Digest = Digest,
        DETAILS details: String = Json,
    } key ["id"] replaceable false inventories [];
    /// One attempt to apply an accepted decision, whole or not at all.
    CurationTransaction = "curation_transaction" {
        ID id: Id = Id,
        PROJECT project: String = Text,
        DECISION_ID decision_id: DecisionId = Id,
        DECISION_ROOT decision_root: Digest = Digest,
        PROPOSAL_ID proposal_id: ProposalId = Id,
        REVISION revision: u64 = Count,
        AUTHORITY_EPOCH authority_epoch: u64 = Count,
        STATUS status: vocabulary::TransactionStatus = Text,
        EXPECTED_STATE_ROOT expected_state_root: Digest = Digest,
        IDEMPOTENCY_ROOT idempotency_root: Option<Digest> = Digest,
        ACTION_COUNT action_count: u64 = Count,
        RESULT_ROOT result_root: Digest = Digest,
        DETAILS details: String = Json,
    } key ["id"] replaceable false inventories [("action_count", "curation_transaction_action", ["transaction_id", "proposal_id", "revision"], ["id", "proposal_id", "revision"])];
    /// The result of one reviewed action in an applied transaction.
    CurationTransactionAction = "curation_transaction_action" {
        TRANSACTION_ID transaction_id: Id = Id,
        ORDINAL ordinal: u64 = Count,
        PROPOSAL_ID proposal_id: ProposalId = Id,
        REVISION revision: u64 = Count,
        ACTION_ROOT action_root: Digest = Digest,
        RESULT result: String = Json,
    } key ["transaction_id", "ordinal"] replaceable false inventories [];
    /// A parent, an ordered delta of transactions and the state that results.
    CurationRelease = "curation_release" {
        ID id: Id = Id,
        PROJECT project: String = Text,
        NAME name: String = Text,
        VERSION version: String = Text,
        PARENT_ID parent_id: Option<Id> = Id,
        PARENT_RELEASE_WITNESS_ROOT parent_release_witness_root: Digest = Digest,
        TRANSACTION_COUNT transaction_count: u64 = Count,
        TRANSACTION_ROOT transaction_root: Digest = Digest,
        STATE_ROOT state_root: Digest = Digest,
        MANIFEST_ID manifest_id: Id = Id,
        CANDIDATE_ID candidate_id: CandidateId = Id,
        AUTHORIZATION_ID authorization_id: Id = Id,
        DETAILS details: String = Json,
    } key ["id"] replaceable false inventories [("transaction_count", "curation_release_transaction", ["release_id"], ["id"])];
    /// One member of a curation release's ordered delta.
    CurationReleaseTransaction = "curation_release_transaction" {
        RELEASE_ID release_id: Id = Id,
        ORDINAL ordinal: u64 = Count,
        TRANSACTION_ID transaction_id: Id = Id,
    } key ["release_id", "ordinal"] replaceable false inventories [];
    /// One link of a hash-chained stream, with exactly one typed subject.
    CurationEvent = "curation_event" {
        ID id: Id = Id,
        STREAM stream: String = Text,
        SEQUENCE sequence: u64 = Count,
        PREVIOUS_SEQUENCE previous_sequence: Option<u64> = Count,
        PREVIOUS_ID previous_id: Option<Id> = Id,
        PREVIOUS_ROOT previous_root: Option<Digest> = Digest,
        KIND kind: vocabulary::EventKind = Text,
        PROPOSAL_ID proposal_id: Option<ProposalId> = Id,
        REVISION revision: Option<u64> = Count,
        SUCCESSOR_PROPOSAL_ID successor_proposal_id: Option<ProposalId> = Id,
        SUCCESSOR_REVISION successor_revision: Option<u64> = Count,
        REVIEW_ID review_id: Option<Id> = Id,
        DECISION_ID decision_id: Option<DecisionId> = Id,
        TRANSACTION_ID transaction_id: Option<Id> = Id,
        RELEASE_ID release_id: Option<Id> = Id,
        PAYLOAD payload: String = Json,
        ROOT root: Digest = Digest,
    } key ["id"] replaceable false inventories [];
    /// What a curation release says of one target. It can be rebuilt from the releases.
    CurationEffectiveState = "curation_effective_state" {
        RELEASE_ID release_id: Id = Id,
        DOMAIN domain: String = Text,
        TARGET_KIND target_kind: vocabulary::EndpointKind = Text,
        TARGET_ID target_id: Id = Id,
        STATE state: String = Json,
    } key ["release_id", "domain", "target_id"] replaceable true inventories [];
    /// One approver's signed acceptance of a candidate under a name and version.
    RegistryEntry = "registry_entry" {
        ID id: Id = Id,
        PROJECT project: String = Text,
        NAME name: String = Text,
        VERSION version: String = Text,
        CANDIDATE_ID candidate_id: CandidateId = Id,
        AUTHORITY_EPOCH authority_epoch: u64 = Count,
        APPROVER approver: String = Text,
        ENTRY entry: String = Json,
        ENTRY_ROOT entry_root: Digest = Digest,
        SIGNATURE signature: String = Text,
        DETAILS details: String = Json,
    } key ["id"] replaceable false inventories [];
    /// The claim on a name and version. Inserting it is the moment of publication.
    PublishedRelease = "published_release" {
        PROJECT project: String = Text,
        NAME name: String = Text,
        VERSION version: String = Text,
        ORDINAL ordinal: u64 = Count,
        CANDIDATE_ID candidate_id: CandidateId = Id,
        MANIFEST_ID manifest_id: Id = Id,
        AUTHORIZATION_ID authorization_id: Id = Id,
        PUBLISHED published: String = Text,
        DETAILS details: String = Json,
    } key ["project", "name", "version"] replaceable false inventories [];
    /// Work that need not be done again.
    CacheEntry = "cache_entry" {
        NAMESPACE namespace: String = Text,
        KEY key: Digest = Digest,
        RUN_ID run_id: Option<RunId> = Id,
        VALUE value: String = Json,
    } key ["namespace", "key"] replaceable true inventories [];
    /// What a trial found, as a JSON blob, by the digest of the execution and the rules that it tested.
    TrialVerdict = "trial_verdict" {
        KEY key: Digest = Digest,
        VERDICT verdict: Digest = Blob,
    } key ["key"] replaceable true inventories [];
    /// A blocked or superseded candidate whose blobs need not be kept.
    FreedCandidate = "freed_candidate" {
        CANDIDATE_ID candidate_id: CandidateId = Id,
    } key ["candidate_id"] replaceable false inventories [];
    /// A blob that an erasure removed, and the blobs that stand in for it.
    Tombstone = "tombstone" {
        BLOB blob: Digest = Digest,
        ERASURE_ID erasure_id: AssertionId = Id,
        REMAINS remains: String = Json,
    } key ["blob"] replaceable true inventories [];
    /// The graph that the last run in one checkout selected.
    WorkspaceSelection = "workspace_selection" {
        WORKSPACE workspace: String = Text,
        PROJECT project: String = Text,
        GRAPH graph: Digest = Blob,
    } key ["workspace"] replaceable true inventories [];
    /// A token of the HTTP API, by its hash, and the key that it acts for.
    AccessToken = "access_token" {
        SHA256 sha256: Digest = Digest,
        FINGERPRINT fingerprint: String = Text,
        REVOKED revoked: bool = Flag,
        DETAILS details: String = Json,
    } key ["sha256"] replaceable true inventories [];
}
