# The data contract of a menba ledger. docs/contract.md is its readable form.
#
# The row types, the SQL of both databases, that page and root.lock are generated from this file:
#   MENBA_REGENERATE=1 cargo test -p menba-model generated
# That page says which changes a stored ledger can follow.
#
# Column types: id, text, json (canonical JSON text), count, flag, digest (SHA-256 of some bytes),
# root (has an entry in root_envelopes), blob (the digest of a stored blob), or a vocabulary's name.
# A trailing `?` allows null. Ordinals start at 0.
name: menba-provenance-contract
version: 2

canonical:
  profile: munderecat-canonical-json-sha256-v1
  digest: sha256
  numbers: integers
  key_order: code_point
  normalization: none
  strings: rfc8785
  repeated_keys: refused
  trees: rfc6962

vocabularies:
  node_class: [source_system, source_release, source_artifact, source_record, derived_artifact, process_contract, process_run, assertion, validation_attestation, release_manifest]
  endpoint_kind: [source_system, source_release, source_artifact, source_record, derived_artifact, process_contract, process_run, assertion, validation_attestation, release_manifest, evidence_edge, coverage_binding, intake_partition, intake_disposition, closure_report, curation_candidate, curation_proposal, curation_decision, curation_transaction, curation_release, entity, candidate_release]
  role: [direct_source, transformation_input, curation_basis, boundary_basis, validation_subject, validation_result, rights_basis, attribution_basis, fixture_basis, negative_fixture_basis, exclusion_basis]
  run_kind: [acquisition, extraction, transformation, import, validation, curation]
  terminal_status: [succeeded, failed, timed_out, interrupted]
  executor_class: [command, builtin, reused]
  sandbox_level: [full, files, none]
  retention: [retained, reacquirable, unretained]
  channel: [version_control, interactive]
  member_kind: [source_record, entity, record_set, lineage_pair, release_manifest]
  disposition: [included, excluded]
  exclusion_reason: [out_of_scope, unused, duplicate, stale, unsafe, unverifiable, rights_blocked, negative_test]
  evidence_class: [bundled, referenced, restricted]
  basis: [match, position, reported, experiment, curation, whole, undeclared, none]
  validation_result: [passed, failed]
  blocking_set: [missing_support, unused_bundled_evidence, dangling_or_incompatible_edges, lineage_cycles, containment_cycles, incomplete_runs, count_or_root_disagreements, unverified_terminal_sources, intake_partition_gaps, intake_partition_duplicates, intake_partition_overlaps, rights_or_attribution_blockers, public_metadata_leaks]
  limitation: [whole_file_lineage, unchecked_lineage, unconfined_run, network_not_confined, nondeterministic_run, restricted_evidence, unretained_source, editorial_content, unsearched_private_values, partial_coverage, untested_lineage, unchecked_exclusions, unsearched_content]
  authority_role: [admin, approver, reviewer]
  action_kind: [set, add, retire, restore, merge]
  review_verdict: [approved, rejected]
  decision_outcome: [accepted, rejected]
  transaction_status: [applied, application_failed]
  event_kind: [proposal_submitted, proposal_withdrawn, proposal_superseded, review_recorded, decision_recorded, applied, application_failed, published]

# An endpoint has its owner's id, and one bridge row whose foreign key names that owner.
endpoints:
  identity: owner_id
  kinds:
    source_system: { owner: source_system, owner_fields: [id], bridge: local_typed_bridge_fk }
    source_release: { owner: source_release, owner_fields: [id], bridge: local_typed_bridge_fk }
    source_artifact: { owner: source_artifact, owner_fields: [id], bridge: local_typed_bridge_fk }
    source_record: { owner: source_record, owner_fields: [id], bridge: local_typed_bridge_fk }
    derived_artifact: { owner: derived_artifact, owner_fields: [id], bridge: local_typed_bridge_fk }
    process_contract: { owner: process_contract, owner_fields: [id], bridge: local_typed_bridge_fk }
    process_run: { owner: process_run, owner_fields: [id], bridge: local_typed_bridge_fk }
    assertion: { owner: provenance_assertion, owner_fields: [id], bridge: local_typed_bridge_fk }
    validation_attestation: { owner: validation_attestation, owner_fields: [id], bridge: local_typed_bridge_fk }
    release_manifest: { owner: provenance_release_manifest, owner_fields: [id], bridge: local_typed_bridge_fk }
    evidence_edge: { owner: evidence_edge, owner_fields: [id], bridge: local_typed_bridge_fk }
    coverage_binding: { owner: coverage_binding, owner_fields: [id], bridge: coverage_manifest_fk }
    intake_partition: { owner: intake_partition, owner_fields: [id], bridge: local_typed_bridge_fk }
    intake_disposition: { owner: intake_disposition, owner_fields: [id], bridge: local_typed_bridge_fk }
    closure_report: { owner: provenance_closure_report, owner_fields: [id], bridge: local_typed_bridge_fk }
    curation_candidate: { owner: curation_candidate, owner_fields: [id], bridge: local_typed_bridge_fk }
    curation_proposal: { owner: curation_proposal, owner_fields: [revision_id], bridge: local_typed_bridge_fk }
    curation_decision: { owner: curation_decision, owner_fields: [id], bridge: local_typed_bridge_fk }
    curation_transaction: { owner: curation_transaction, owner_fields: [id], bridge: local_typed_bridge_fk }
    curation_release: { owner: curation_release, owner_fields: [id], bridge: local_typed_bridge_fk }
    entity: { owner: catalog_entity, owner_fields: [id], bridge: catalog_fk }
    candidate_release: { owner: release_candidate, owner_fields: [id], bridge: external_typed_bridge_fk }

role_pairs:
  direct_source:
    from: [source_artifact, source_record, derived_artifact, coverage_binding, assertion, entity]
    to: [derived_artifact, coverage_binding, entity]
  transformation_input:
    from: [source_artifact, source_record, derived_artifact, coverage_binding, assertion, curation_release]
    to: [process_run]
  curation_basis:
    from: [source_artifact, source_record, derived_artifact, coverage_binding, assertion, entity, curation_candidate, curation_decision, curation_release]
    to: [curation_proposal, curation_decision, process_run, coverage_binding, entity]
  boundary_basis:
    from: [source_artifact, source_record, derived_artifact, coverage_binding, assertion, entity]
    to: [derived_artifact, coverage_binding, entity]
  validation_subject:
    from: [source_artifact, derived_artifact, coverage_binding, closure_report, candidate_release]
    to: [process_run, validation_attestation]
  validation_result:
    from: [process_run, validation_attestation]
    to: [validation_attestation, candidate_release, release_manifest]
  rights_basis:
    from: [assertion, source_artifact, source_record]
    to: [source_release, source_artifact, candidate_release]
  attribution_basis:
    from: [assertion, source_artifact, source_record]
    to: [source_release, source_artifact, candidate_release]
  fixture_basis:
    from: [source_artifact, source_record, coverage_binding, entity]
    to: [assertion, candidate_release]
  negative_fixture_basis:
    from: [source_artifact, source_record, coverage_binding, entity]
    to: [assertion, candidate_release]
  exclusion_basis:
    from: [assertion, process_contract, curation_decision, source_record]
    to: [intake_disposition, intake_partition, coverage_binding]

# In a reference, `requires` names values that the target row must have, and `counted_by` names the
# target's column that says how many rows refer to it, with ordinals from 0 and no gap.
relations:
  source_system:
    about: One upstream collection or project, whatever its address.
    permanence: immutable
    authority: evidence
    writers: [writer]
    columns: { id: id, project: text, system_key: text }
    key: [id]
    identity: [project, system_key]
    unique: [[project, system_key]]

  source_release:
    about: One captured state of a source system.
    permanence: immutable
    authority: evidence
    writers: [writer]
    columns: { id: id, system_id: id, release_key: text, artifact_count: count, inventory_root: root, details: json }
    key: [id]
    identity: [system_id, release_key, inventory_root]
    unique: [[system_id, release_key]]
    references:
      - { from: [system_id], to: source_system, key: [id] }

  source_artifact:
    about: One file, glob or folder in a source release.
    permanence: immutable
    authority: evidence
    writers: [writer]
    columns: { id: id, release_id: id, locator: text, size: count, sha256: digest, retention: retention, parts: json }
    key: [id]
    identity: [release_id, locator, sha256]
    references:
      - { from: [release_id], to: source_release, key: [id] }

  source_record:
    about: One record of a source artifact that something cites on its own.
    permanence: immutable
    authority: evidence
    writers: [writer, curator]
    columns: { id: id, artifact_id: id, selector_profile: text, selector: json, size: count, sha256: digest, witness_root: root }
    key: [id]
    identity: [artifact_id, selector_profile, selector, sha256]
    references:
      - { from: [artifact_id], to: source_artifact, key: [id] }

  process_contract:
    about: A recipe, named by its content.
    permanence: immutable
    authority: evidence
    writers: [writer, curator, publisher]
    columns: { id: id, kind: run_kind, deterministic: flag, definition: json, root: root }
    key: [id]
    identity: [root]

  process_run:
    about: One execution under a contract. A retry is another run.
    permanence: immutable
    authority: evidence
    writers: [writer, curator, publisher]
    columns:
      id: id
      project: text
      step: text
      contract_id: id
      kind: run_kind
      executor: executor_class
      reuses_id: id?
      sandbox: sandbox_level?
      status: terminal_status
      input_count: count
      input_root: root
      output_count: count
      output_root: root
      started: text
      finished: text
      details: json
    key: [id]
    identity: [id]
    indexes: [[project, started]]
    references:
      - { from: [contract_id], to: process_contract, key: [id] }
      - { from: [reuses_id], to: process_run, key: [id], requires: { status: succeeded } }
    variants:
      by: executor
      cases: { command: [], builtin: [], reused: [reuses_id] }
    checks:
      failed_has_no_output: status = 'succeeded' OR output_count = 0
      reuses_another_run: reuses_id <> id

  process_run_input:
    about: One member of a run's complete, ordered input.
    permanence: immutable
    authority: evidence
    writers: [writer, curator, publisher]
    columns: { run_id: id, ordinal: count, role: role, endpoint_kind: endpoint_kind, endpoint_id: id, sha256: digest }
    key: [run_id, ordinal]
    identity: [run_id, ordinal]
    references:
      - { from: [run_id], to: process_run, key: [id], counted_by: input_count }
      - { from: [endpoint_id, endpoint_kind], to: provenance_endpoint, key: [id, kind] }

  derived_artifact:
    about: One output of one successful run.
    permanence: immutable
    authority: evidence
    writers: [writer, publisher]
    columns: { id: id, run_id: id, output_role: text, ordinal: count, size: count, sha256: digest, parts: json }
    key: [id]
    identity: [run_id, output_role, ordinal, sha256]
    unique: [[id, run_id, output_role, ordinal], [run_id, ordinal]]
    references:
      - { from: [run_id], to: process_run, key: [id], requires: { status: succeeded } }

  process_run_output:
    about: The edge from a successful run to an artifact that it generated.
    permanence: immutable
    authority: evidence
    writers: [writer, publisher]
    columns: { run_id: id, ordinal: count, output_role: text, artifact_id: id }
    key: [run_id, ordinal]
    identity: [run_id, ordinal]
    references:
      - { from: [run_id], to: process_run, key: [id], requires: { status: succeeded }, counted_by: output_count }
      - { from: [artifact_id, run_id, output_role, ordinal], to: derived_artifact, key: [id, run_id, output_role, ordinal] }

  provenance_assertion:
    about: A statement by a person or the project. It is never source bytes.
    permanence: immutable
    authority: evidence
    writers: [writer, curator, publisher]
    columns: { id: id, project: text, kind: text, name: "text?", author: "text?", channel: channel, reason: text, payload: json, payload_sha256: digest }
    key: [id]
    identity: [id]
    indexes: [[project, kind]]

  provenance_endpoint:
    about: Gives a kind to an owner's id. Inserting the owner inserts it.
    permanence: immutable
    authority: evidence
    writers: [writer, curator, publisher]
    columns: { id: id, kind: endpoint_kind }
    key: [id]
    identity: [id]
    unique: [[id, kind]]

  evidence_edge:
    about: One typed link. A coverage binding holds its record-level pairs.
    permanence: immutable
    authority: evidence
    writers: [writer, curator, publisher]
    columns: { id: id, role: role, from_kind: endpoint_kind, from_id: id, to_kind: endpoint_kind, to_id: id, run_id: "id?", coverage_id: "id?", details: json }
    key: [id]
    identity: [role, from_id, to_id, run_id, coverage_id]
    indexes: [[from_id], [to_id]]
    references:
      - { from: [from_id, from_kind], to: provenance_endpoint, key: [id, kind] }
      - { from: [to_id, to_kind], to: provenance_endpoint, key: [id, kind] }
      - { from: [run_id], to: process_run, key: [id], requires: { status: succeeded } }
      - { from: [coverage_id], to: coverage_binding, key: [id] }
    checks:
      no_self_edge: from_id <> to_id

  validation_attestation:
    about: One result over an exact subject, policy and validator.
    permanence: immutable
    authority: evidence
    writers: [writer, curator, publisher]
    columns: { id: id, run_id: "id?", subject_kind: endpoint_kind, subject_id: id, subject_root: digest, policy_root: digest, validator: text, result: validation_result, result_root: digest, details: json }
    key: [id]
    identity: [subject_id, subject_root, policy_root, validator, result_root]
    unique: [[id, subject_id, subject_root]]
    references:
      - { from: [run_id], to: process_run, key: [id] }
      - { from: [subject_id, subject_kind], to: provenance_endpoint, key: [id, kind] }

  coverage_binding:
    about: A file's records, a set of records or a lineage table, by profile, count and root.
    permanence: immutable
    authority: evidence
    writers: [writer, curator, publisher]
    columns: { id: id, member_kind: member_kind, membership_profile: text, member_count: count, membership_root: root, membership_blob: "blob?", details: json }
    key: [id]
    identity: [member_kind, membership_profile, member_count, membership_root]
    unique: [[id, member_count, membership_root]]

  intake_partition:
    about: The split of one input of one run into included and excluded records.
    permanence: immutable
    authority: evidence
    writers: [writer]
    columns: { id: id, run_id: id, universe_id: id, universe_count: count, included_count: count, excluded_count: count, disposition_count: count }
    key: [id]
    identity: [run_id, universe_id]
    references:
      - { from: [run_id], to: process_run, key: [id], requires: { status: succeeded } }
      - { from: [universe_id], to: coverage_binding, key: [id] }

  intake_disposition:
    about: One group of a partition, with its result and reason.
    permanence: immutable
    authority: evidence
    writers: [writer]
    columns: { id: id, partition_id: id, ordinal: count, disposition: disposition, reason: "exclusion_reason?", coverage_id: id, representatives_id: "id?", details: json }
    key: [id]
    identity: [partition_id, ordinal]
    unique: [[partition_id, ordinal]]
    references:
      - { from: [partition_id], to: intake_partition, key: [id], counted_by: disposition_count }
      - { from: [coverage_id], to: coverage_binding, key: [id] }
      - { from: [representatives_id], to: coverage_binding, key: [id] }
    variants:
      by: disposition
      cases: { included: [], excluded: [reason] }

  provenance_release_manifest:
    about: Binds a candidate's private audit root and public root to its policies.
    permanence: immutable
    authority: control
    writers: [publisher]
    columns:
      id: id
      candidate_id: id
      private_audit_root: root
      public_projection_root: root
      policy_root: digest
      member_count: count
      member_root: root
      dependencies_id: id
      dependency_count: count
      historical_dependency_root: root
      manifest_root: digest
      public_manifest_sha256: digest
      details: json
    key: [id]
    identity: [manifest_root]
    unique: [[id, candidate_id], [id, manifest_root, candidate_id, private_audit_root, public_projection_root]]
    references:
      - { from: [candidate_id], to: release_candidate, key: [id] }
      - { from: [dependencies_id, dependency_count, historical_dependency_root], to: coverage_binding, key: [id, member_count, membership_root] }

  provenance_manifest_member:
    about: One member of a manifest's ordered inventory.
    permanence: immutable
    authority: control
    writers: [publisher]
    columns: { manifest_id: id, ordinal: count, endpoint_kind: endpoint_kind, endpoint_id: id }
    key: [manifest_id, ordinal]
    identity: [manifest_id, ordinal]
    references:
      - { from: [manifest_id], to: provenance_release_manifest, key: [id], counted_by: member_count }
      - { from: [endpoint_id, endpoint_kind], to: provenance_endpoint, key: [id, kind] }

  provenance_closure_report:
    about: The exact result of validating one candidate.
    permanence: immutable
    authority: control
    writers: [writer, publisher]
    columns: { id: id, candidate_id: id, private_audit_root: root, public_projection_root: "root?", blocking_count: count, blocking: json, report_root: digest, public_report_root: "digest?" }
    key: [id]
    identity: [report_root]
    unique: [[id, report_root, candidate_id, private_audit_root, public_projection_root]]
    references:
      - { from: [candidate_id], to: release_candidate, key: [id] }

  publication_authorization:
    about: Binds a manifest, a clean report, a passed attestation, an epoch and its approvals.
    permanence: immutable
    authority: control
    writers: [publisher]
    columns:
      id: id
      manifest_id: id
      manifest_root: digest
      candidate_id: id
      private_audit_root: root
      public_projection_root: root
      report_id: id
      report_root: digest
      attestation_id: id
      contract_root: root
      authority_epoch: count
      authority_root: root
      approval_root: root
      registry_entry_root: root
      authorization_root: root
      details: json
    key: [id]
    identity: [authorization_root]
    unique: [[id, manifest_id, candidate_id]]
    references:
      - { from: [manifest_id, manifest_root, candidate_id, private_audit_root, public_projection_root], to: provenance_release_manifest, key: [id, manifest_root, candidate_id, private_audit_root, public_projection_root] }
      - { from: [report_id, report_root, candidate_id, private_audit_root, public_projection_root], to: provenance_closure_report, key: [id, report_root, candidate_id, private_audit_root, public_projection_root], requires: { blocking_count: "0" } }
      - { from: [attestation_id, report_id, report_root], to: validation_attestation, key: [id, subject_id, subject_root], requires: { result: passed } }
      - { from: [authority_epoch, authority_root], to: authority_epoch, key: [epoch, root] }

  curation_candidate:
    about: A machine's suggestion and its score. It is evidence, never acceptance.
    permanence: immutable
    authority: evidence
    writers: [curator]
    columns: { id: id, project: text, generator: text, score: "text?", payload: json, payload_root: root }
    key: [id]
    identity: [project, payload_root]

  curation_proposal:
    about: One revision of a proposal, with its frozen targets, actions and evidence.
    permanence: immutable
    authority: control
    writers: [curator]
    columns:
      proposal_id: id
      revision: count
      revision_id: id
      project: text
      parent_proposal_id: id?
      parent_revision: count?
      author: text
      reason: text
      action_count: count
      action_root: root
      evidence_root: root
      expected_state_root: root
      payload_root: root
      details: json
    key: [proposal_id, revision]
    identity: [proposal_id, revision]
    unique: [[revision_id], [proposal_id, revision, payload_root]]
    references:
      - { from: [parent_proposal_id, parent_revision], to: curation_proposal, key: [proposal_id, revision] }

  curation_action:
    about: One typed action of a revision, on one frozen target.
    permanence: immutable
    authority: control
    writers: [curator]
    columns: { proposal_id: id, revision: count, ordinal: count, kind: action_kind, target_kind: endpoint_kind, target_id: id, payload: json, action_root: root }
    key: [proposal_id, revision, ordinal]
    identity: [proposal_id, revision, ordinal]
    unique: [[proposal_id, revision, ordinal, action_root]]
    references:
      - { from: [proposal_id, revision], to: curation_proposal, key: [proposal_id, revision], counted_by: action_count }
      - { from: [target_id, target_kind], to: provenance_endpoint, key: [id, kind] }

  curation_review:
    about: One reviewer's signed verdict on the exact bytes of a revision.
    permanence: immutable
    authority: control
    writers: [curator]
    columns: { id: id, proposal_id: id, revision: count, payload_root: root, reviewer: text, verdict: review_verdict, authority_epoch: count, authority_root: root, approval_root: root, signature: text, details: json }
    key: [id]
    identity: [approval_root]
    indexes: [[proposal_id, revision]]
    references:
      - { from: [proposal_id, revision, payload_root], to: curation_proposal, key: [proposal_id, revision, payload_root] }
      - { from: [authority_epoch, authority_root], to: authority_epoch, key: [epoch, root] }

  curation_decision:
    about: The result of a quorum over an exact inventory of reviews.
    permanence: immutable
    authority: control
    writers: [curator]
    columns: { id: id, proposal_id: id, revision: count, payload_root: root, outcome: decision_outcome, authority_epoch: count, authority_root: root, review_count: count, review_root: root, decision_root: root, details: json }
    key: [id]
    identity: [decision_root]
    unique: [[proposal_id, revision, authority_epoch], [id, decision_root, proposal_id, revision, authority_epoch]]
    references:
      - { from: [proposal_id, revision, payload_root], to: curation_proposal, key: [proposal_id, revision, payload_root] }
      - { from: [authority_epoch, authority_root], to: authority_epoch, key: [epoch, root] }

  curation_transaction:
    about: One attempt to apply an accepted decision, whole or not at all.
    permanence: immutable
    authority: control
    writers: [curator]
    columns:
      id: id
      project: text
      decision_id: id
      decision_root: root
      proposal_id: id
      revision: count
      authority_epoch: count
      status: transaction_status
      expected_state_root: root
      idempotency_root: root?
      action_count: count
      result_root: root
      details: json
    key: [id]
    identity: [id]
    unique: [[idempotency_root], [id, proposal_id, revision]]
    references:
      - { from: [decision_id, decision_root, proposal_id, revision, authority_epoch], to: curation_decision, key: [id, decision_root, proposal_id, revision, authority_epoch], requires: { outcome: accepted } }
    variants:
      by: status
      cases: { applied: [idempotency_root], application_failed: [] }
    checks:
      failed_has_no_action: status = 'applied' OR action_count = 0

  curation_transaction_action:
    about: The result of one reviewed action in an applied transaction.
    permanence: immutable
    authority: control
    writers: [curator]
    columns: { transaction_id: id, ordinal: count, proposal_id: id, revision: count, action_root: root, result: json }
    key: [transaction_id, ordinal]
    identity: [transaction_id, ordinal]
    references:
      - { from: [transaction_id, proposal_id, revision], to: curation_transaction, key: [id, proposal_id, revision], requires: { status: applied }, counted_by: action_count }
      - { from: [proposal_id, revision, ordinal, action_root], to: curation_action, key: [proposal_id, revision, ordinal, action_root] }

  curation_release:
    about: A parent, an ordered delta of transactions and the state that results.
    permanence: immutable
    authority: control
    writers: [publisher]
    columns:
      id: id
      project: text
      name: text
      version: text
      parent_id: id?
      parent_release_witness_root: root
      transaction_count: count
      transaction_root: root
      state_root: root
      manifest_id: id
      candidate_id: id
      authorization_id: id
      details: json
    key: [id]
    identity: [project, name, version, parent_release_witness_root, transaction_root, state_root]
    unique: [[project, name, version]]
    references:
      - { from: [parent_id], to: curation_release, key: [id] }
      - { from: [manifest_id, candidate_id], to: provenance_release_manifest, key: [id, candidate_id] }
      - { from: [authorization_id, manifest_id, candidate_id], to: publication_authorization, key: [id, manifest_id, candidate_id] }

  curation_release_transaction:
    about: One member of a curation release's ordered delta.
    permanence: immutable
    authority: control
    writers: [publisher]
    columns: { release_id: id, ordinal: count, transaction_id: id }
    key: [release_id, ordinal]
    identity: [release_id, ordinal]
    unique: [[release_id, transaction_id]]
    references:
      - { from: [release_id], to: curation_release, key: [id], counted_by: transaction_count }
      - { from: [transaction_id], to: curation_transaction, key: [id], requires: { status: applied } }

  curation_event:
    about: One link of a hash-chained stream, with exactly one typed subject.
    permanence: immutable
    authority: control
    writers: [curator, publisher]
    columns:
      id: id
      stream: text
      sequence: count
      previous_sequence: count?
      previous_id: id?
      previous_root: root?
      kind: event_kind
      proposal_id: id?
      revision: count?
      successor_proposal_id: id?
      successor_revision: count?
      review_id: id?
      decision_id: id?
      transaction_id: id?
      release_id: id?
      payload: json
      root: root
    key: [id]
    identity: [stream, sequence, root]
    unique: [[stream, sequence], [stream, sequence, id, root]]
    references:
      - { from: [stream, previous_sequence, previous_id, previous_root], to: curation_event, key: [stream, sequence, id, root] }
      - { from: [proposal_id, revision], to: curation_proposal, key: [proposal_id, revision] }
      - { from: [successor_proposal_id, successor_revision], to: curation_proposal, key: [proposal_id, revision] }
      - { from: [review_id], to: curation_review, key: [id] }
      - { from: [decision_id], to: curation_decision, key: [id] }
      - { from: [transaction_id], to: curation_transaction, key: [id] }
      - { from: [release_id], to: curation_release, key: [id] }
    variants:
      by: kind
      cases:
        proposal_submitted: [proposal_id, revision]
        proposal_withdrawn: [proposal_id, revision]
        proposal_superseded: [proposal_id, revision, successor_proposal_id, successor_revision]
        review_recorded: [review_id]
        decision_recorded: [decision_id]
        applied: [transaction_id]
        application_failed: [transaction_id]
        published: [release_id]
    checks:
      unbroken_sequence: sequence = COALESCE(previous_sequence, 0) + 1

  curation_effective_state:
    about: What a curation release says of one target. It can be rebuilt from the releases.
    permanence: rebuildable
    authority: derived
    writers: [curator, publisher]
    columns: { release_id: id, domain: text, target_kind: endpoint_kind, target_id: id, state: json }
    key: [release_id, domain, target_id]
    identity: [release_id, domain, target_id]
    references:
      - { from: [release_id], to: curation_release, key: [id] }
      - { from: [target_id, target_kind], to: provenance_endpoint, key: [id, kind] }

# Catalogues, the trusted registry and caches. They are no part of the provenance graph.
operational:
  ledger_identity:
    about: The one row that names this ledger, its format and its contract.
    permanence: immutable
    authority: operational
    writers: []
    columns: { id: id, format_version: count, contract_root: root }
    key: [id]
    identity: [id]
    unique: [[format_version]]

  catalog_entity:
    about: An output record that something cites on its own.
    permanence: immutable
    authority: operational
    writers: [writer, curator]
    columns: { id: id, project: text, namespace: text }
    key: [id]
    identity: [id]

  release_candidate:
    about: A frozen candidate, and the blob that lists its parts.
    permanence: immutable
    authority: operational
    writers: [writer, publisher]
    columns: { id: id, project: text, name: text, blob: blob, frozen: text }
    key: [id]
    identity: [id]

  authority_epoch:
    about: The keys, their roles and the quorum, from one change to the next.
    permanence: immutable
    authority: operational
    writers: [publisher]
    columns: { epoch: count, quorum: count, snapshot: json, root: root, details: json }
    key: [epoch]
    identity: [epoch]
    unique: [[epoch, root]]

  registry_entry:
    about: One approver's signed acceptance of a candidate under a name and version.
    permanence: immutable
    authority: operational
    writers: [publisher]
    columns: { id: id, project: text, name: text, version: text, candidate_id: id, authority_epoch: count, approver: text, entry: json, entry_root: root, signature: text, details: json }
    key: [id]
    identity: [entry_root, approver]
    indexes: [[project, name, version]]
    references:
      - { from: [candidate_id], to: release_candidate, key: [id] }
      - { from: [authority_epoch], to: authority_epoch, key: [epoch] }

  published_release:
    about: The claim on a name and version. Inserting it is the moment of publication.
    permanence: immutable
    authority: operational
    writers: [publisher]
    columns: { project: text, name: text, version: text, ordinal: count, candidate_id: id, manifest_id: id, authorization_id: id, published: text, details: json }
    key: [project, name, version]
    identity: [project, name, version]
    unique: [[ordinal]]
    references:
      - { from: [authorization_id, manifest_id, candidate_id], to: publication_authorization, key: [id, manifest_id, candidate_id] }

  cache_entry:
    about: Work that need not be done again.
    permanence: replaceable
    authority: operational
    writers: [writer, curator, publisher]
    columns: { namespace: text, key: digest, run_id: "id?", value: json }
    key: [namespace, key]
    identity: [namespace, key]
    references:
      - { from: [run_id], to: process_run, key: [id] }

  trial_verdict:
    about: What a trial found, as a JSON blob, by the digest of the execution and the rules that it tested.
    permanence: replaceable
    authority: operational
    writers: [writer, curator, publisher]
    columns: { key: digest, verdict: blob }
    key: [key]
    identity: [key]

  freed_candidate:
    about: A blocked or superseded candidate whose blobs need not be kept.
    permanence: immutable
    authority: operational
    writers: [writer, publisher]
    columns: { candidate_id: id }
    key: [candidate_id]
    identity: [candidate_id]
    references:
      - { from: [candidate_id], to: release_candidate, key: [id] }

  tombstone:
    about: A blob that an erasure removed, and the blobs that stand in for it.
    permanence: replaceable
    authority: operational
    writers: [writer, publisher]
    columns: { blob: digest, erasure_id: id, remains: json }
    key: [blob]
    identity: [blob]
    references:
      - { from: [erasure_id], to: provenance_assertion, key: [id] }

  workspace_selection:
    about: The graph that the last run in one checkout selected.
    permanence: replaceable
    authority: operational
    writers: [writer]
    columns: { workspace: text, project: text, graph: blob }
    key: [workspace]
    identity: [workspace]

  access_token:
    about: A token of the HTTP API, by its hash, and the key that it acts for.
    permanence: replaceable
    authority: operational
    writers: [publisher]
    columns: { sha256: digest, fingerprint: text, revoked: flag, details: json }
    key: [sha256]
    identity: [sha256]

# A root is the SHA-256 of the canonical {"payload": P, "profile": NAME}. By shape, P is:
#   object     an object of `fields`;  tuple: an array of them;
#   inventory  {"count", "tree"}, where the tree's leaves are the items, each an object of `fields`;
#   tuples     the same, where an item is an array of them;
#   chunks     the same, where a leaf is 4096 items as big-endian 32-bit numbers.
# A curation action or entry leaves out a member that is null or an empty list.
# A column that a foreign key ties to one in `binds` holds the same root.
root_envelopes:
  menba-contract-v1:
    shape: object
    fields: [name, version, canonical, vocabularies, endpoints, role_pairs, relations, operational, root_envelopes, public, blocking_sets]
    binds: [ledger_identity.contract_root, publication_authorization.contract_root]
  menba-source-inventory-v1:
    shape: tuples
    fields: [locator, size, sha256, retention]
    order: as the source declares its files
    binds: [source_release.inventory_root]
  menba-record-witness-v1:
    shape: inventory
    fields: [field, value]
    order: as in the record
    binds: [source_record.witness_root]
  menba-process-contract-v1:
    shape: object
    fields: [kind, deterministic, definition]
    binds: [process_contract.root]
  menba-run-inventory-v1:
    shape: tuples
    fields: [artifact_id, sha256]
    order: by ordinal
    binds: [process_run.input_root, process_run.output_root]
  menba-file-members-v1:
    shape: tuple
    fields: [sha256, profile, records]
    binds: [coverage_binding.membership_root]
  menba-record-set-v1:
    shape: chunks
    fields: [row]
    order: ascending
    binds: [coverage_binding.membership_root]
  menba-lineage-table-v1:
    shape: chunks
    fields: [output_row, input_row]
    order: ascending
    binds: [coverage_binding.membership_root]
  menba-historical-manifests-v1:
    shape: inventory
    fields: [release, manifest]
    order: as the release lists them
    binds: [coverage_binding.membership_root]
  menba-manifest-members-v1:
    shape: inventory
    fields: [endpoint_kind, endpoint_id]
    order: by ordinal
    binds: [provenance_release_manifest.member_root]
  menba-private-audit-v1:
    shape: object
    fields: [inventories, limitations, policies, project, public_root, release]
    binds: [provenance_release_manifest.private_audit_root, provenance_closure_report.private_audit_root]
  menba-public-projection-v1:
    shape: inventory
    fields: [path, size, sha256, expanded]
    order: by path
    binds: [provenance_release_manifest.public_projection_root, provenance_closure_report.public_projection_root]
  menba-authority-v1:
    shape: object
    fields: [ledger, epoch, previous, quorum, members]
    binds: [authority_epoch.root]
  menba-registry-entry-v1:
    shape: object
    fields: [format, ledger, project, release, candidate, private_root, public_root, report, public_report, attestation, public_attestation, audit_manifest, signed, policies, contract, epoch, authority, approver]
    binds: [registry_entry.entry_root, publication_authorization.registry_entry_root]
  menba-approvals-v1:
    shape: inventory
    fields: [approver, entry_root]
    order: as accepted
    binds: [publication_authorization.approval_root]
  menba-publication-authorization-v1:
    shape: object
    fields: [manifest_id, manifest_root, candidate_id, private_audit_root, public_projection_root, report_id, report_root, attestation_id, compatibility, contract_root, authority_epoch, authority_root, approval_root, registry_entry_root]
    binds: [publication_authorization.authorization_root]
  menba-curation-candidate-v1:
    shape: object
    fields: [generator, score, payload]
    binds: [curation_candidate.payload_root]
  menba-curation-action-v1:
    shape: object
    fields: [candidate, change, domain, evidence, key, prior, target]
    binds: [curation_action.action_root]
  menba-curation-actions-v1:
    shape: tuples
    fields: [action_root]
    order: by ordinal
    binds: [curation_proposal.action_root]
  menba-curation-evidence-v1:
    shape: inventory
    fields: [file, id, key, row, sha256]
    order: the shared evidence first, then that of each action
    binds: [curation_proposal.evidence_root]
  menba-curation-expectation-v1:
    shape: tuples
    fields: [target, prior]
    order: by the ordinal of the action
    binds: [curation_proposal.expected_state_root, curation_transaction.expected_state_root]
  menba-curation-state-v1:
    shape: inventory
    fields: [added, corrections, decision, domain, key, removed, restored, target]
    order: by target
    binds: [curation_release.state_root]
  menba-curation-proposal-v1:
    shape: object
    fields: [project, proposal_id, revision, author, reason, action_root, evidence_root, shared_evidence, expected_state_root]
    binds: [curation_proposal.payload_root]
  menba-curation-review-v1:
    shape: object
    fields: [proposal_id, revision, payload_root, reviewer, verdict, comment, authority_epoch, authority_root]
    binds: [curation_review.approval_root]
  menba-curation-reviews-v1:
    shape: tuples
    fields: [approval_root]
    order: by reviewer
    binds: [curation_decision.review_root]
  menba-curation-decision-v1:
    shape: object
    fields: [proposal_id, revision, payload_root, outcome, authority_epoch, authority_root, review_root]
    binds: [curation_decision.decision_root]
  menba-curation-idempotency-v1:
    shape: object
    fields: [proposal_id, revision]
    binds: [curation_transaction.idempotency_root]
  menba-curation-results-v1:
    shape: inventory
    fields: [added, corrections, decision, domain, key, removed, restored, target]
    order: by ordinal
    binds: [curation_transaction.result_root]
  menba-curation-parent-v1:
    shape: object
    fields: [parent_id]
    binds: [curation_release.parent_release_witness_root]
  menba-curation-transactions-v1:
    shape: tuples
    fields: [transaction_id]
    order: by ordinal
    binds: [curation_release.transaction_root]
  menba-curation-event-v1:
    shape: object
    fields: [stream, sequence, previous_root, kind, subject, payload]
    binds: [curation_event.root]

public:
  default: deny
  allow:
    provenance_release_manifest: [public_projection_root, public_manifest_sha256]
    provenance_closure_report: [public_projection_root, public_report_root]
    published_release: [project, name, version, published]
  never: [private_audit_root, manifest_root, report_root, result_root, inventory_root, sha256, selector, locator, definition, payload, parts, details]
  leak_classes: [private_value, credential, signed_url, absolute_path, private_host, container_id]

blocking_sets: [missing_support, unused_bundled_evidence, dangling_or_incompatible_edges, lineage_cycles, containment_cycles, incomplete_runs, count_or_root_disagreements, unverified_terminal_sources, intake_partition_gaps, intake_partition_duplicates, intake_partition_overlaps, rights_or_attribution_blockers, public_metadata_leaks]
