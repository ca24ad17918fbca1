-- Generated from contract/provenance-contract.yml. Do not edit.

-- One upstream collection or project, whatever its address.
CREATE TABLE source_system (
  id TEXT NOT NULL,
  project TEXT NOT NULL,
  system_key TEXT NOT NULL,
  PRIMARY KEY (id),
  UNIQUE (project, system_key)
) STRICT, WITHOUT ROWID;
CREATE INDEX source_system_witness ON source_system (quote(id) || quote(project) || quote(system_key));
CREATE TRIGGER source_system_no_update BEFORE UPDATE ON source_system BEGIN SELECT RAISE(ABORT, 'source_system is append-only'); END;
CREATE TRIGGER source_system_no_delete BEFORE DELETE ON source_system BEGIN SELECT RAISE(ABORT, 'source_system is append-only'); END;

-- One captured state of a source system.
CREATE TABLE source_release (
  id TEXT NOT NULL,
  system_id TEXT NOT NULL,
  release_key TEXT NOT NULL,
  artifact_count INTEGER NOT NULL CHECK (artifact_count >= 0),
  inventory_root TEXT NOT NULL CHECK (length(inventory_root) = 64),
  details TEXT NOT NULL,
  PRIMARY KEY (id),
  UNIQUE (system_id, release_key),
  FOREIGN KEY (system_id) REFERENCES source_system (id) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE INDEX source_release_witness ON source_release (quote(id) || quote(system_id) || quote(release_key) || quote(artifact_count) || quote(inventory_root) || quote(details));
CREATE TRIGGER source_release_no_update BEFORE UPDATE ON source_release BEGIN SELECT RAISE(ABORT, 'source_release is append-only'); END;
CREATE TRIGGER source_release_no_delete BEFORE DELETE ON source_release BEGIN SELECT RAISE(ABORT, 'source_release is append-only'); END;

-- One file, glob or folder in a source release.
CREATE TABLE source_artifact (
  id TEXT NOT NULL,
  release_id TEXT NOT NULL,
  locator TEXT NOT NULL,
  size INTEGER NOT NULL CHECK (size >= 0),
  sha256 TEXT NOT NULL CHECK (length(sha256) = 64),
  retention TEXT NOT NULL CHECK (instr(' retained reacquirable unretained ', ' ' || replace(retention, ' ', '?') || ' ') > 0),
  parts TEXT NOT NULL,
  PRIMARY KEY (id),
  FOREIGN KEY (release_id) REFERENCES source_release (id) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE INDEX source_artifact_witness ON source_artifact (quote(id) || quote(release_id) || quote(locator) || quote(size) || quote(sha256) || quote(retention) || quote(parts));
CREATE TRIGGER source_artifact_no_update BEFORE UPDATE ON source_artifact BEGIN SELECT RAISE(ABORT, 'source_artifact is append-only'); END;
CREATE TRIGGER source_artifact_no_delete BEFORE DELETE ON source_artifact BEGIN SELECT RAISE(ABORT, 'source_artifact is append-only'); END;

-- One record of a source artifact that something cites on its own.
CREATE TABLE source_record (
  id TEXT NOT NULL,
  artifact_id TEXT NOT NULL,
  selector_profile TEXT NOT NULL,
  selector TEXT NOT NULL,
  size INTEGER NOT NULL CHECK (size >= 0),
  sha256 TEXT NOT NULL CHECK (length(sha256) = 64),
  witness_root TEXT NOT NULL CHECK (length(witness_root) = 64),
  PRIMARY KEY (id),
  FOREIGN KEY (artifact_id) REFERENCES source_artifact (id) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE INDEX source_record_witness ON source_record (quote(id) || quote(artifact_id) || quote(selector_profile) || quote(selector) || quote(size) || quote(sha256) || quote(witness_root));
CREATE TRIGGER source_record_no_update BEFORE UPDATE ON source_record BEGIN SELECT RAISE(ABORT, 'source_record is append-only'); END;
CREATE TRIGGER source_record_no_delete BEFORE DELETE ON source_record BEGIN SELECT RAISE(ABORT, 'source_record is append-only'); END;

-- A recipe, named by its content.
CREATE TABLE process_contract (
  id TEXT NOT NULL,
  kind TEXT NOT NULL CHECK (instr(' acquisition extraction transformation import validation curation ', ' ' || replace(kind, ' ', '?') || ' ') > 0),
  deterministic INTEGER NOT NULL,
  definition TEXT NOT NULL,
  root TEXT NOT NULL CHECK (length(root) = 64),
  PRIMARY KEY (id)
) STRICT, WITHOUT ROWID;
CREATE INDEX process_contract_witness ON process_contract (quote(id) || quote(kind) || quote(deterministic) || quote(definition) || quote(root));
CREATE TRIGGER process_contract_no_update BEFORE UPDATE ON process_contract BEGIN SELECT RAISE(ABORT, 'process_contract is append-only'); END;
CREATE TRIGGER process_contract_no_delete BEFORE DELETE ON process_contract BEGIN SELECT RAISE(ABORT, 'process_contract is append-only'); END;

-- One execution under a contract. A retry is another run.
CREATE TABLE process_run (
  id TEXT NOT NULL,
  project TEXT NOT NULL,
  step TEXT NOT NULL,
  contract_id TEXT NOT NULL,
  kind TEXT NOT NULL CHECK (instr(' acquisition extraction transformation import validation curation ', ' ' || replace(kind, ' ', '?') || ' ') > 0),
  executor TEXT NOT NULL CHECK (instr(' command builtin reused ', ' ' || replace(executor, ' ', '?') || ' ') > 0),
  reuses_id TEXT,
  sandbox TEXT CHECK (instr(' full files none ', ' ' || replace(sandbox, ' ', '?') || ' ') > 0),
  status TEXT NOT NULL CHECK (instr(' succeeded failed timed_out interrupted ', ' ' || replace(status, ' ', '?') || ' ') > 0),
  input_count INTEGER NOT NULL CHECK (input_count >= 0),
  input_root TEXT NOT NULL CHECK (length(input_root) = 64),
  output_count INTEGER NOT NULL CHECK (output_count >= 0),
  output_root TEXT NOT NULL CHECK (length(output_root) = 64),
  started TEXT NOT NULL,
  finished TEXT NOT NULL,
  details TEXT NOT NULL,
  PRIMARY KEY (id),
  FOREIGN KEY (contract_id) REFERENCES process_contract (id) ON DELETE RESTRICT,
  FOREIGN KEY (reuses_id) REFERENCES process_run (id) ON DELETE RESTRICT,
  CONSTRAINT reuses_id_follows_executor CHECK ((reuses_id IS NOT NULL) = (executor IN ('reused'))),
  CONSTRAINT failed_has_no_output CHECK (status = 'succeeded' OR output_count = 0),
  CONSTRAINT reuses_another_run CHECK (reuses_id <> id)
) STRICT, WITHOUT ROWID;
CREATE INDEX process_run_by_project_started ON process_run (project, started);
CREATE INDEX process_run_witness ON process_run (quote(id) || quote(project) || quote(step) || quote(contract_id) || quote(kind) || quote(executor) || quote(reuses_id) || quote(sandbox) || quote(status) || quote(input_count) || quote(input_root) || quote(output_count) || quote(output_root) || quote(started) || quote(finished) || quote(details));
CREATE TRIGGER process_run_guard AFTER INSERT ON process_run BEGIN
  SELECT RAISE(ABORT, 'process_run needs a process_run whose status is succeeded') WHERE NEW.reuses_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM process_run WHERE id = NEW.reuses_id AND status = 'succeeded');
END;
CREATE TRIGGER process_run_no_update BEFORE UPDATE ON process_run BEGIN SELECT RAISE(ABORT, 'process_run is append-only'); END;
CREATE TRIGGER process_run_no_delete BEFORE DELETE ON process_run BEGIN SELECT RAISE(ABORT, 'process_run is append-only'); END;

-- One output of one successful run.
CREATE TABLE derived_artifact (
  id TEXT NOT NULL,
  run_id TEXT NOT NULL,
  output_role TEXT NOT NULL,
  ordinal INTEGER NOT NULL CHECK (ordinal >= 0),
  size INTEGER NOT NULL CHECK (size >= 0),
  sha256 TEXT NOT NULL CHECK (length(sha256) = 64),
  parts TEXT NOT NULL,
  PRIMARY KEY (id),
  UNIQUE (id, run_id, output_role, ordinal),
  UNIQUE (run_id, ordinal),
  FOREIGN KEY (run_id) REFERENCES process_run (id) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE INDEX derived_artifact_witness ON derived_artifact (quote(id) || quote(run_id) || quote(output_role) || quote(ordinal) || quote(size) || quote(sha256) || quote(parts));
CREATE TRIGGER derived_artifact_guard AFTER INSERT ON derived_artifact BEGIN
  SELECT RAISE(ABORT, 'derived_artifact needs a process_run whose status is succeeded') WHERE NEW.run_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM process_run WHERE id = NEW.run_id AND status = 'succeeded');
END;
CREATE TRIGGER derived_artifact_no_update BEFORE UPDATE ON derived_artifact BEGIN SELECT RAISE(ABORT, 'derived_artifact is append-only'); END;
CREATE TRIGGER derived_artifact_no_delete BEFORE DELETE ON derived_artifact BEGIN SELECT RAISE(ABORT, 'derived_artifact is append-only'); END;

-- The edge from a successful run to an artifact that it generated.
CREATE TABLE process_run_output (
  run_id TEXT NOT NULL,
  ordinal INTEGER NOT NULL CHECK (ordinal >= 0),
  output_role TEXT NOT NULL,
  artifact_id TEXT NOT NULL,
  PRIMARY KEY (run_id, ordinal),
  FOREIGN KEY (run_id) REFERENCES process_run (id) ON DELETE RESTRICT,
  FOREIGN KEY (artifact_id, run_id, output_role, ordinal) REFERENCES derived_artifact (id, run_id, output_role, ordinal) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE INDEX process_run_output_witness ON process_run_output (quote(run_id) || quote(ordinal) || quote(output_role) || quote(artifact_id));
CREATE TRIGGER process_run_output_guard AFTER INSERT ON process_run_output BEGIN
  SELECT RAISE(ABORT, 'process_run_output needs a process_run whose status is succeeded') WHERE NEW.run_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM process_run WHERE id = NEW.run_id AND status = 'succeeded');
  SELECT RAISE(ABORT, 'process_run_output needs a process_run whose output_count has room for it') WHERE NEW.run_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM process_run WHERE id = NEW.run_id AND output_count > NEW.ordinal);
END;
CREATE TRIGGER process_run_output_no_update BEFORE UPDATE ON process_run_output BEGIN SELECT RAISE(ABORT, 'process_run_output is append-only'); END;
CREATE TRIGGER process_run_output_no_delete BEFORE DELETE ON process_run_output BEGIN SELECT RAISE(ABORT, 'process_run_output is append-only'); END;

-- A statement by a person or the project. It is never source bytes.
CREATE TABLE provenance_assertion (
  id TEXT NOT NULL,
  project TEXT NOT NULL,
  kind TEXT NOT NULL,
  name TEXT,
  author TEXT,
  channel TEXT NOT NULL CHECK (channel IN ('version_control', 'interactive')),
  reason TEXT NOT NULL,
  payload TEXT NOT NULL,
  payload_sha256 TEXT NOT NULL CHECK (length(payload_sha256) = 64),
  PRIMARY KEY (id)
) STRICT, WITHOUT ROWID;
CREATE INDEX provenance_assertion_by_project_kind ON provenance_assertion (project, kind);
CREATE INDEX provenance_assertion_witness ON provenance_assertion (quote(id) || quote(project) || quote(kind) || quote(name) || quote(author) || quote(channel) || quote(reason) || quote(payload) || quote(payload_sha256));
CREATE TRIGGER provenance_assertion_no_update BEFORE UPDATE ON provenance_assertion BEGIN SELECT RAISE(ABORT, 'provenance_assertion is append-only'); END;
CREATE TRIGGER provenance_assertion_no_delete BEFORE DELETE ON provenance_assertion BEGIN SELECT RAISE(ABORT, 'provenance_assertion is append-only'); END;

-- Gives a kind to an owner's id. Inserting the owner inserts it.
CREATE TABLE provenance_endpoint (
  id TEXT NOT NULL,
  kind TEXT NOT NULL CHECK (instr(' source_system source_release source_artifact source_record derived_artifact process_contract process_run assertion validation_attestation release_manifest evidence_edge coverage_binding intake_partition intake_disposition closure_report curation_candidate curation_proposal curation_decision curation_transaction curation_release entity candidate_release ', ' ' || replace(kind, ' ', '?') || ' ') > 0),
  PRIMARY KEY (id),
  UNIQUE (id, kind)
) STRICT, WITHOUT ROWID;
CREATE INDEX provenance_endpoint_witness ON provenance_endpoint (quote(id) || quote(kind));
CREATE TRIGGER provenance_endpoint_no_update BEFORE UPDATE ON provenance_endpoint BEGIN SELECT RAISE(ABORT, 'provenance_endpoint is append-only'); END;
CREATE TRIGGER provenance_endpoint_no_delete BEFORE DELETE ON provenance_endpoint BEGIN SELECT RAISE(ABORT, 'provenance_endpoint is append-only'); END;

-- One member of a run's complete, ordered input.
CREATE TABLE process_run_input (
  run_id TEXT NOT NULL,
  ordinal INTEGER NOT NULL CHECK (ordinal >= 0),
  role TEXT NOT NULL CHECK (instr(' direct_source transformation_input curation_basis boundary_basis validation_subject validation_result rights_basis attribution_basis fixture_basis negative_fixture_basis exclusion_basis ', ' ' || replace(role, ' ', '?') || ' ') > 0),
  endpoint_kind TEXT NOT NULL CHECK (instr(' source_system source_release source_artifact source_record derived_artifact process_contract process_run assertion validation_attestation release_manifest evidence_edge coverage_binding intake_partition intake_disposition closure_report curation_candidate curation_proposal curation_decision curation_transaction curation_release entity candidate_release ', ' ' || replace(endpoint_kind, ' ', '?') || ' ') > 0),
  endpoint_id TEXT NOT NULL,
  sha256 TEXT NOT NULL CHECK (length(sha256) = 64),
  PRIMARY KEY (run_id, ordinal),
  FOREIGN KEY (run_id) REFERENCES process_run (id) ON DELETE RESTRICT,
  FOREIGN KEY (endpoint_id, endpoint_kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE INDEX process_run_input_witness ON process_run_input (quote(run_id) || quote(ordinal) || quote(role) || quote(endpoint_kind) || quote(endpoint_id) || quote(sha256));
CREATE TRIGGER process_run_input_guard AFTER INSERT ON process_run_input BEGIN
  SELECT RAISE(ABORT, 'process_run_input needs a process_run whose input_count has room for it') WHERE NEW.run_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM process_run WHERE id = NEW.run_id AND input_count > NEW.ordinal);
END;
CREATE TRIGGER process_run_input_no_update BEFORE UPDATE ON process_run_input BEGIN SELECT RAISE(ABORT, 'process_run_input is append-only'); END;
CREATE TRIGGER process_run_input_no_delete BEFORE DELETE ON process_run_input BEGIN SELECT RAISE(ABORT, 'process_run_input is append-only'); END;

-- One result over an exact subject, policy and validator.
CREATE TABLE validation_attestation (
  id TEXT NOT NULL,
  run_id TEXT,
  subject_kind TEXT NOT NULL CHECK (instr(' source_system source_release source_artifact source_record derived_artifact process_contract process_run assertion validation_attestation release_manifest evidence_edge coverage_binding intake_partition intake_disposition closure_report curation_candidate curation_proposal curation_decision curation_transaction curation_release entity candidate_release ', ' ' || replace(subject_kind, ' ', '?') || ' ') > 0),
  subject_id TEXT NOT NULL,
  subject_root TEXT NOT NULL CHECK (length(subject_root) = 64),
  policy_root TEXT NOT NULL CHECK (length(policy_root) = 64),
  validator TEXT NOT NULL,
  result TEXT NOT NULL CHECK (result IN ('passed', 'failed')),
  result_root TEXT NOT NULL CHECK (length(result_root) = 64),
  details TEXT NOT NULL,
  PRIMARY KEY (id),
  UNIQUE (id, subject_id, subject_root),
  FOREIGN KEY (run_id) REFERENCES process_run (id) ON DELETE RESTRICT,
  FOREIGN KEY (subject_id, subject_kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE INDEX validation_attestation_witness ON validation_attestation (quote(id) || quote(run_id) || quote(subject_kind) || quote(subject_id) || quote(subject_root) || quote(policy_root) || quote(validator) || quote(result) || quote(result_root) || quote(details));
CREATE TRIGGER validation_attestation_no_update BEFORE UPDATE ON validation_attestation BEGIN SELECT RAISE(ABORT, 'validation_attestation is append-only'); END;
CREATE TRIGGER validation_attestation_no_delete BEFORE DELETE ON validation_attestation BEGIN SELECT RAISE(ABORT, 'validation_attestation is append-only'); END;

-- A file's records, a set of records or a lineage table, by profile, count and root.
CREATE TABLE coverage_binding (
  id TEXT NOT NULL,
  member_kind TEXT NOT NULL CHECK (instr(' source_record entity record_set lineage_pair release_manifest ', ' ' || replace(member_kind, ' ', '?') || ' ') > 0),
  membership_profile TEXT NOT NULL,
  member_count INTEGER NOT NULL CHECK (member_count >= 0),
  membership_root TEXT NOT NULL CHECK (length(membership_root) = 64),
  membership_blob TEXT CHECK (length(membership_blob) = 64),
  details TEXT NOT NULL,
  PRIMARY KEY (id),
  UNIQUE (id, member_count, membership_root)
) STRICT, WITHOUT ROWID;
CREATE INDEX coverage_binding_witness ON coverage_binding (quote(id) || quote(member_kind) || quote(membership_profile) || quote(member_count) || quote(membership_root) || quote(membership_blob) || quote(details));
CREATE TRIGGER coverage_binding_no_update BEFORE UPDATE ON coverage_binding BEGIN SELECT RAISE(ABORT, 'coverage_binding is append-only'); END;
CREATE TRIGGER coverage_binding_no_delete BEFORE DELETE ON coverage_binding BEGIN SELECT RAISE(ABORT, 'coverage_binding is append-only'); END;

-- One typed link. A coverage binding holds its record-level pairs.
CREATE TABLE evidence_edge (
  id TEXT NOT NULL,
  role TEXT NOT NULL CHECK (instr(' direct_source transformation_input curation_basis boundary_basis validation_subject validation_result rights_basis attribution_basis fixture_basis negative_fixture_basis exclusion_basis ', ' ' || replace(role, ' ', '?') || ' ') > 0),
  from_kind TEXT NOT NULL CHECK (instr(' source_system source_release source_artifact source_record derived_artifact process_contract process_run assertion validation_attestation release_manifest evidence_edge coverage_binding intake_partition intake_disposition closure_report curation_candidate curation_proposal curation_decision curation_transaction curation_release entity candidate_release ', ' ' || replace(from_kind, ' ', '?') || ' ') > 0),
  from_id TEXT NOT NULL,
  to_kind TEXT NOT NULL CHECK (instr(' source_system source_release source_artifact source_record derived_artifact process_contract process_run assertion validation_attestation release_manifest evidence_edge coverage_binding intake_partition intake_disposition closure_report curation_candidate curation_proposal curation_decision curation_transaction curation_release entity candidate_release ', ' ' || replace(to_kind, ' ', '?') || ' ') > 0),
  to_id TEXT NOT NULL,
  run_id TEXT,
  coverage_id TEXT,
  details TEXT NOT NULL,
  PRIMARY KEY (id),
  FOREIGN KEY (from_id, from_kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT,
  FOREIGN KEY (to_id, to_kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT,
  FOREIGN KEY (run_id) REFERENCES process_run (id) ON DELETE RESTRICT,
  FOREIGN KEY (coverage_id) REFERENCES coverage_binding (id) ON DELETE RESTRICT,
  CONSTRAINT no_self_edge CHECK (from_id <> to_id),
  CONSTRAINT role_pair CHECK (CASE role
    WHEN 'direct_source' THEN (instr(' source_artifact source_record derived_artifact coverage_binding assertion entity ', ' ' || replace(from_kind, ' ', '?') || ' ') > 0) AND (instr(' derived_artifact coverage_binding entity ', ' ' || replace(to_kind, ' ', '?') || ' ') > 0)
    WHEN 'transformation_input' THEN (instr(' source_artifact source_record derived_artifact coverage_binding assertion curation_release ', ' ' || replace(from_kind, ' ', '?') || ' ') > 0) AND (to_kind IN ('process_run'))
    WHEN 'curation_basis' THEN (instr(' source_artifact source_record derived_artifact coverage_binding assertion entity curation_candidate curation_decision curation_release ', ' ' || replace(from_kind, ' ', '?') || ' ') > 0) AND (instr(' curation_proposal curation_decision process_run coverage_binding entity ', ' ' || replace(to_kind, ' ', '?') || ' ') > 0)
    WHEN 'boundary_basis' THEN (instr(' source_artifact source_record derived_artifact coverage_binding assertion entity ', ' ' || replace(from_kind, ' ', '?') || ' ') > 0) AND (instr(' derived_artifact coverage_binding entity ', ' ' || replace(to_kind, ' ', '?') || ' ') > 0)
    WHEN 'validation_subject' THEN (instr(' source_artifact derived_artifact coverage_binding closure_report candidate_release ', ' ' || replace(from_kind, ' ', '?') || ' ') > 0) AND (to_kind IN ('process_run', 'validation_attestation'))
    WHEN 'validation_result' THEN (from_kind IN ('process_run', 'validation_attestation')) AND (instr(' validation_attestation candidate_release release_manifest ', ' ' || replace(to_kind, ' ', '?') || ' ') > 0)
    WHEN 'rights_basis' THEN (instr(' assertion source_artifact source_record ', ' ' || replace(from_kind, ' ', '?') || ' ') > 0) AND (instr(' source_release source_artifact candidate_release ', ' ' || replace(to_kind, ' ', '?') || ' ') > 0)
    WHEN 'attribution_basis' THEN (instr(' assertion source_artifact source_record ', ' ' || replace(from_kind, ' ', '?') || ' ') > 0) AND (instr(' source_release source_artifact candidate_release ', ' ' || replace(to_kind, ' ', '?') || ' ') > 0)
    WHEN 'fixture_basis' THEN (instr(' source_artifact source_record coverage_binding entity ', ' ' || replace(from_kind, ' ', '?') || ' ') > 0) AND (to_kind IN ('assertion', 'candidate_release'))
    WHEN 'negative_fixture_basis' THEN (instr(' source_artifact source_record coverage_binding entity ', ' ' || replace(from_kind, ' ', '?') || ' ') > 0) AND (to_kind IN ('assertion', 'candidate_release'))
    WHEN 'exclusion_basis' THEN (instr(' assertion process_contract curation_decision source_record ', ' ' || replace(from_kind, ' ', '?') || ' ') > 0) AND (instr(' intake_disposition intake_partition coverage_binding ', ' ' || replace(to_kind, ' ', '?') || ' ') > 0)
    ELSE FALSE END)
) STRICT, WITHOUT ROWID;
CREATE INDEX evidence_edge_by_from_id ON evidence_edge (from_id);
CREATE INDEX evidence_edge_by_to_id ON evidence_edge (to_id);
CREATE INDEX evidence_edge_witness ON evidence_edge (quote(id) || quote(role) || quote(from_kind) || quote(from_id) || quote(to_kind) || quote(to_id) || quote(run_id) || quote(coverage_id) || quote(details));
CREATE TRIGGER evidence_edge_guard AFTER INSERT ON evidence_edge BEGIN
  SELECT RAISE(ABORT, 'evidence_edge needs a process_run whose status is succeeded') WHERE NEW.run_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM process_run WHERE id = NEW.run_id AND status = 'succeeded');
END;
CREATE TRIGGER evidence_edge_no_update BEFORE UPDATE ON evidence_edge BEGIN SELECT RAISE(ABORT, 'evidence_edge is append-only'); END;
CREATE TRIGGER evidence_edge_no_delete BEFORE DELETE ON evidence_edge BEGIN SELECT RAISE(ABORT, 'evidence_edge is append-only'); END;

-- The split of one input of one run into included and excluded records.
CREATE TABLE intake_partition (
  id TEXT NOT NULL,
  run_id TEXT NOT NULL,
  universe_id TEXT NOT NULL,
  universe_count INTEGER NOT NULL CHECK (universe_count >= 0),
  included_count INTEGER NOT NULL CHECK (included_count >= 0),
  excluded_count INTEGER NOT NULL CHECK (excluded_count >= 0),
  disposition_count INTEGER NOT NULL CHECK (disposition_count >= 0),
  PRIMARY KEY (id),
  FOREIGN KEY (run_id) REFERENCES process_run (id) ON DELETE RESTRICT,
  FOREIGN KEY (universe_id) REFERENCES coverage_binding (id) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE INDEX intake_partition_witness ON intake_partition (quote(id) || quote(run_id) || quote(universe_id) || quote(universe_count) || quote(included_count) || quote(excluded_count) || quote(disposition_count));
CREATE TRIGGER intake_partition_guard AFTER INSERT ON intake_partition BEGIN
  SELECT RAISE(ABORT, 'intake_partition needs a process_run whose status is succeeded') WHERE NEW.run_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM process_run WHERE id = NEW.run_id AND status = 'succeeded');
END;
CREATE TRIGGER intake_partition_no_update BEFORE UPDATE ON intake_partition BEGIN SELECT RAISE(ABORT, 'intake_partition is append-only'); END;
CREATE TRIGGER intake_partition_no_delete BEFORE DELETE ON intake_partition BEGIN SELECT RAISE(ABORT, 'intake_partition is append-only'); END;

-- One group of a partition, with its result and reason.
CREATE TABLE intake_disposition (
  id TEXT NOT NULL,
  partition_id TEXT NOT NULL,
  ordinal INTEGER NOT NULL CHECK (ordinal >= 0),
  disposition TEXT NOT NULL CHECK (disposition IN ('included', 'excluded')),
  reason TEXT CHECK (instr(' out_of_scope unused duplicate stale unsafe unverifiable rights_blocked negative_test ', ' ' || replace(reason, ' ', '?') || ' ') > 0),
  coverage_id TEXT NOT NULL,
  representatives_id TEXT,
  details TEXT NOT NULL,
  PRIMARY KEY (id),
  UNIQUE (partition_id, ordinal),
  FOREIGN KEY (partition_id) REFERENCES intake_partition (id) ON DELETE RESTRICT,
  FOREIGN KEY (coverage_id) REFERENCES coverage_binding (id) ON DELETE RESTRICT,
  FOREIGN KEY (representatives_id) REFERENCES coverage_binding (id) ON DELETE RESTRICT,
  CONSTRAINT reason_follows_disposition CHECK ((reason IS NOT NULL) = (disposition IN ('excluded')))
) STRICT, WITHOUT ROWID;
CREATE INDEX intake_disposition_witness ON intake_disposition (quote(id) || quote(partition_id) || quote(ordinal) || quote(disposition) || quote(reason) || quote(coverage_id) || quote(representatives_id) || quote(details));
CREATE TRIGGER intake_disposition_guard AFTER INSERT ON intake_disposition BEGIN
  SELECT RAISE(ABORT, 'intake_disposition needs a intake_partition whose disposition_count has room for it') WHERE NEW.partition_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM intake_partition WHERE id = NEW.partition_id AND disposition_count > NEW.ordinal);
END;
CREATE TRIGGER intake_disposition_no_update BEFORE UPDATE ON intake_disposition BEGIN SELECT RAISE(ABORT, 'intake_disposition is append-only'); END;
CREATE TRIGGER intake_disposition_no_delete BEFORE DELETE ON intake_disposition BEGIN SELECT RAISE(ABORT, 'intake_disposition is append-only'); END;

-- A machine's suggestion and its score. It is evidence, never acceptance.
CREATE TABLE curation_candidate (
  id TEXT NOT NULL,
  project TEXT NOT NULL,
  generator TEXT NOT NULL,
  score TEXT,
  payload TEXT NOT NULL,
  payload_root TEXT NOT NULL CHECK (length(payload_root) = 64),
  PRIMARY KEY (id)
) STRICT, WITHOUT ROWID;
CREATE INDEX curation_candidate_witness ON curation_candidate (quote(id) || quote(project) || quote(generator) || quote(score) || quote(payload) || quote(payload_root));
CREATE TRIGGER curation_candidate_no_update BEFORE UPDATE ON curation_candidate BEGIN SELECT RAISE(ABORT, 'curation_candidate is append-only'); END;
CREATE TRIGGER curation_candidate_no_delete BEFORE DELETE ON curation_candidate BEGIN SELECT RAISE(ABORT, 'curation_candidate is append-only'); END;

-- One revision of a proposal, with its frozen targets, actions and evidence.
CREATE TABLE curation_proposal (
  proposal_id TEXT NOT NULL,
  revision INTEGER NOT NULL CHECK (revision >= 0),
  revision_id TEXT NOT NULL,
  project TEXT NOT NULL,
  parent_proposal_id TEXT,
  parent_revision INTEGER CHECK (parent_revision >= 0),
  author TEXT NOT NULL,
  reason TEXT NOT NULL,
  action_count INTEGER NOT NULL CHECK (action_count >= 0),
  action_root TEXT NOT NULL CHECK (length(action_root) = 64),
  evidence_root TEXT NOT NULL CHECK (length(evidence_root) = 64),
  expected_state_root TEXT NOT NULL CHECK (length(expected_state_root) = 64),
  payload_root TEXT NOT NULL CHECK (length(payload_root) = 64),
  details TEXT NOT NULL,
  PRIMARY KEY (proposal_id, revision),
  UNIQUE (revision_id),
  UNIQUE (proposal_id, revision, payload_root),
  FOREIGN KEY (parent_proposal_id, parent_revision) REFERENCES curation_proposal (proposal_id, revision) ON DELETE RESTRICT,
  CHECK ((parent_proposal_id IS NULL) = (parent_revision IS NULL))
) STRICT, WITHOUT ROWID;
CREATE INDEX curation_proposal_witness ON curation_proposal (quote(proposal_id) || quote(revision) || quote(revision_id) || quote(project) || quote(parent_proposal_id) || quote(parent_revision) || quote(author) || quote(reason) || quote(action_count) || quote(action_root) || quote(evidence_root) || quote(expected_state_root) || quote(payload_root) || quote(details));
CREATE TRIGGER curation_proposal_no_update BEFORE UPDATE ON curation_proposal BEGIN SELECT RAISE(ABORT, 'curation_proposal is append-only'); END;
CREATE TRIGGER curation_proposal_no_delete BEFORE DELETE ON curation_proposal BEGIN SELECT RAISE(ABORT, 'curation_proposal is append-only'); END;

-- One typed action of a revision, on one frozen target.
CREATE TABLE curation_action (
  proposal_id TEXT NOT NULL,
  revision INTEGER NOT NULL CHECK (revision >= 0),
  ordinal INTEGER NOT NULL CHECK (ordinal >= 0),
  kind TEXT NOT NULL CHECK (instr(' set add retire restore merge ', ' ' || replace(kind, ' ', '?') || ' ') > 0),
  target_kind TEXT NOT NULL CHECK (instr(' source_system source_release source_artifact source_record derived_artifact process_contract process_run assertion validation_attestation release_manifest evidence_edge coverage_binding intake_partition intake_disposition closure_report curation_candidate curation_proposal curation_decision curation_transaction curation_release entity candidate_release ', ' ' || replace(target_kind, ' ', '?') || ' ') > 0),
  target_id TEXT NOT NULL,
  payload TEXT NOT NULL,
  action_root TEXT NOT NULL CHECK (length(action_root) = 64),
  PRIMARY KEY (proposal_id, revision, ordinal),
  UNIQUE (proposal_id, revision, ordinal, action_root),
  FOREIGN KEY (proposal_id, revision) REFERENCES curation_proposal (proposal_id, revision) ON DELETE RESTRICT,
  FOREIGN KEY (target_id, target_kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE INDEX curation_action_witness ON curation_action (quote(proposal_id) || quote(revision) || quote(ordinal) || quote(kind) || quote(target_kind) || quote(target_id) || quote(payload) || quote(action_root));
CREATE TRIGGER curation_action_guard AFTER INSERT ON curation_action BEGIN
  SELECT RAISE(ABORT, 'curation_action needs a curation_proposal whose action_count has room for it') WHERE NEW.proposal_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM curation_proposal WHERE proposal_id = NEW.proposal_id AND revision = NEW.revision AND action_count > NEW.ordinal);
END;
CREATE TRIGGER curation_action_no_update BEFORE UPDATE ON curation_action BEGIN SELECT RAISE(ABORT, 'curation_action is append-only'); END;
CREATE TRIGGER curation_action_no_delete BEFORE DELETE ON curation_action BEGIN SELECT RAISE(ABORT, 'curation_action is append-only'); END;

-- The one row that names this ledger, its format and its contract.
CREATE TABLE ledger_identity (
  id TEXT NOT NULL,
  format_version INTEGER NOT NULL CHECK (format_version >= 0),
  contract_root TEXT NOT NULL CHECK (length(contract_root) = 64),
  PRIMARY KEY (id),
  UNIQUE (format_version)
) STRICT, WITHOUT ROWID;
CREATE INDEX ledger_identity_witness ON ledger_identity (quote(id) || quote(format_version) || quote(contract_root));
CREATE TRIGGER ledger_identity_no_update BEFORE UPDATE ON ledger_identity BEGIN SELECT RAISE(ABORT, 'ledger_identity is append-only'); END;
CREATE TRIGGER ledger_identity_no_delete BEFORE DELETE ON ledger_identity BEGIN SELECT RAISE(ABORT, 'ledger_identity is append-only'); END;

-- An output record that something cites on its own.
CREATE TABLE catalog_entity (
  id TEXT NOT NULL,
  project TEXT NOT NULL,
  namespace TEXT NOT NULL,
  PRIMARY KEY (id)
) STRICT, WITHOUT ROWID;
CREATE INDEX catalog_entity_witness ON catalog_entity (quote(id) || quote(project) || quote(namespace));
CREATE TRIGGER catalog_entity_no_update BEFORE UPDATE ON catalog_entity BEGIN SELECT RAISE(ABORT, 'catalog_entity is append-only'); END;
CREATE TRIGGER catalog_entity_no_delete BEFORE DELETE ON catalog_entity BEGIN SELECT RAISE(ABORT, 'catalog_entity is append-only'); END;

-- A frozen candidate, and the blob that lists its parts.
CREATE TABLE release_candidate (
  id TEXT NOT NULL,
  project TEXT NOT NULL,
  name TEXT NOT NULL,
  blob TEXT NOT NULL CHECK (length(blob) = 64),
  frozen TEXT NOT NULL,
  PRIMARY KEY (id)
) STRICT, WITHOUT ROWID;
CREATE INDEX release_candidate_witness ON release_candidate (quote(id) || quote(project) || quote(name) || quote(blob) || quote(frozen));
CREATE TRIGGER release_candidate_no_update BEFORE UPDATE ON release_candidate BEGIN SELECT RAISE(ABORT, 'release_candidate is append-only'); END;
CREATE TRIGGER release_candidate_no_delete BEFORE DELETE ON release_candidate BEGIN SELECT RAISE(ABORT, 'release_candidate is append-only'); END;

-- Binds a candidate's private audit root and public root to its policies.
CREATE TABLE provenance_release_manifest (
  id TEXT NOT NULL,
  candidate_id TEXT NOT NULL,
  private_audit_root TEXT NOT NULL CHECK (length(private_audit_root) = 64),
  public_projection_root TEXT NOT NULL CHECK (length(public_projection_root) = 64),
  policy_root TEXT NOT NULL CHECK (length(policy_root) = 64),
  member_count INTEGER NOT NULL CHECK (member_count >= 0),
  member_root TEXT NOT NULL CHECK (length(member_root) = 64),
  dependencies_id TEXT NOT NULL,
  dependency_count INTEGER NOT NULL CHECK (dependency_count >= 0),
  historical_dependency_root TEXT NOT NULL CHECK (length(historical_dependency_root) = 64),
  manifest_root TEXT NOT NULL CHECK (length(manifest_root) = 64),
  public_manifest_sha256 TEXT NOT NULL CHECK (length(public_manifest_sha256) = 64),
  details TEXT NOT NULL,
  PRIMARY KEY (id),
  UNIQUE (id, candidate_id),
  UNIQUE (id, manifest_root, candidate_id, private_audit_root, public_projection_root),
  FOREIGN KEY (candidate_id) REFERENCES release_candidate (id) ON DELETE RESTRICT,
  FOREIGN KEY (dependencies_id, dependency_count, historical_dependency_root) REFERENCES coverage_binding (id, member_count, membership_root) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE INDEX provenance_release_manifest_witness ON provenance_release_manifest (quote(id) || quote(candidate_id) || quote(private_audit_root) || quote(public_projection_root) || quote(policy_root) || quote(member_count) || quote(member_root) || quote(dependencies_id) || quote(dependency_count) || quote(historical_dependency_root) || quote(manifest_root) || quote(public_manifest_sha256) || quote(details));
CREATE TRIGGER provenance_release_manifest_no_update BEFORE UPDATE ON provenance_release_manifest BEGIN SELECT RAISE(ABORT, 'provenance_release_manifest is append-only'); END;
CREATE TRIGGER provenance_release_manifest_no_delete BEFORE DELETE ON provenance_release_manifest BEGIN SELECT RAISE(ABORT, 'provenance_release_manifest is append-only'); END;

-- One member of a manifest's ordered inventory.
CREATE TABLE provenance_manifest_member (
  manifest_id TEXT NOT NULL,
  ordinal INTEGER NOT NULL CHECK (ordinal >= 0),
  endpoint_kind TEXT NOT NULL CHECK (instr(' source_system source_release source_artifact source_record derived_artifact process_contract process_run assertion validation_attestation release_manifest evidence_edge coverage_binding intake_partition intake_disposition closure_report curation_candidate curation_proposal curation_decision curation_transaction curation_release entity candidate_release ', ' ' || replace(endpoint_kind, ' ', '?') || ' ') > 0),
  endpoint_id TEXT NOT NULL,
  PRIMARY KEY (manifest_id, ordinal),
  FOREIGN KEY (manifest_id) REFERENCES provenance_release_manifest (id) ON DELETE RESTRICT,
  FOREIGN KEY (endpoint_id, endpoint_kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE INDEX provenance_manifest_member_witness ON provenance_manifest_member (quote(manifest_id) || quote(ordinal) || quote(endpoint_kind) || quote(endpoint_id));
CREATE TRIGGER provenance_manifest_member_guard AFTER INSERT ON provenance_manifest_member BEGIN
  SELECT RAISE(ABORT, 'provenance_manifest_member needs a provenance_release_manifest whose member_count has room for it') WHERE NEW.manifest_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM provenance_release_manifest WHERE id = NEW.manifest_id AND member_count > NEW.ordinal);
END;
CREATE TRIGGER provenance_manifest_member_no_update BEFORE UPDATE ON provenance_manifest_member BEGIN SELECT RAISE(ABORT, 'provenance_manifest_member is append-only'); END;
CREATE TRIGGER provenance_manifest_member_no_delete BEFORE DELETE ON provenance_manifest_member BEGIN SELECT RAISE(ABORT, 'provenance_manifest_member is append-only'); END;

-- The exact result of validating one candidate.
CREATE TABLE provenance_closure_report (
  id TEXT NOT NULL,
  candidate_id TEXT NOT NULL,
  private_audit_root TEXT NOT NULL CHECK (length(private_audit_root) = 64),
  public_projection_root TEXT CHECK (length(public_projection_root) = 64),
  blocking_count INTEGER NOT NULL CHECK (blocking_count >= 0),
  blocking TEXT NOT NULL,
  report_root TEXT NOT NULL CHECK (length(report_root) = 64),
  public_report_root TEXT CHECK (length(public_report_root) = 64),
  PRIMARY KEY (id),
  UNIQUE (id, report_root, candidate_id, private_audit_root, public_projection_root),
  FOREIGN KEY (candidate_id) REFERENCES release_candidate (id) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE INDEX provenance_closure_report_witness ON provenance_closure_report (quote(id) || quote(candidate_id) || quote(private_audit_root) || quote(public_projection_root) || quote(blocking_count) || quote(blocking) || quote(report_root) || quote(public_report_root));
CREATE TRIGGER provenance_closure_report_no_update BEFORE UPDATE ON provenance_closure_report BEGIN SELECT RAISE(ABORT, 'provenance_closure_report is append-only'); END;
CREATE TRIGGER provenance_closure_report_no_delete BEFORE DELETE ON provenance_closure_report BEGIN SELECT RAISE(ABORT, 'provenance_closure_report is append-only'); END;

-- The keys, their roles and the quorum, from one change to the next.
CREATE TABLE authority_epoch (
  epoch INTEGER NOT NULL CHECK (epoch >= 0),
  quorum INTEGER NOT NULL CHECK (quorum >= 0),
  snapshot TEXT NOT NULL,
  root TEXT NOT NULL CHECK (length(root) = 64),
  details TEXT NOT NULL,
  PRIMARY KEY (epoch),
  UNIQUE (epoch, root)
) STRICT, WITHOUT ROWID;
CREATE INDEX authority_epoch_witness ON authority_epoch (quote(epoch) || quote(quorum) || quote(snapshot) || quote(root) || quote(details));
CREATE TRIGGER authority_epoch_no_update BEFORE UPDATE ON authority_epoch BEGIN SELECT RAISE(ABORT, 'authority_epoch is append-only'); END;
CREATE TRIGGER authority_epoch_no_delete BEFORE DELETE ON authority_epoch BEGIN SELECT RAISE(ABORT, 'authority_epoch is append-only'); END;

-- Binds a manifest, a clean report, a passed attestation, an epoch and its approvals.
CREATE TABLE publication_authorization (
  id TEXT NOT NULL,
  manifest_id TEXT NOT NULL,
  manifest_root TEXT NOT NULL CHECK (length(manifest_root) = 64),
  candidate_id TEXT NOT NULL,
  private_audit_root TEXT NOT NULL CHECK (length(private_audit_root) = 64),
  public_projection_root TEXT NOT NULL CHECK (length(public_projection_root) = 64),
  report_id TEXT NOT NULL,
  report_root TEXT NOT NULL CHECK (length(report_root) = 64),
  attestation_id TEXT NOT NULL,
  contract_root TEXT NOT NULL CHECK (length(contract_root) = 64),
  authority_epoch INTEGER NOT NULL CHECK (authority_epoch >= 0),
  authority_root TEXT NOT NULL CHECK (length(authority_root) = 64),
  approval_root TEXT NOT NULL CHECK (length(approval_root) = 64),
  registry_entry_root TEXT NOT NULL CHECK (length(registry_entry_root) = 64),
  authorization_root TEXT NOT NULL CHECK (length(authorization_root) = 64),
  details TEXT NOT NULL,
  PRIMARY KEY (id),
  UNIQUE (id, manifest_id, candidate_id),
  FOREIGN KEY (manifest_id, manifest_root, candidate_id, private_audit_root, public_projection_root) REFERENCES provenance_release_manifest (id, manifest_root, candidate_id, private_audit_root, public_projection_root) ON DELETE RESTRICT,
  FOREIGN KEY (report_id, report_root, candidate_id, private_audit_root, public_projection_root) REFERENCES provenance_closure_report (id, report_root, candidate_id, private_audit_root, public_projection_root) ON DELETE RESTRICT,
  FOREIGN KEY (attestation_id, report_id, report_root) REFERENCES validation_attestation (id, subject_id, subject_root) ON DELETE RESTRICT,
  FOREIGN KEY (authority_epoch, authority_root) REFERENCES authority_epoch (epoch, root) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE INDEX publication_authorization_witness ON publication_authorization (quote(id) || quote(manifest_id) || quote(manifest_root) || quote(candidate_id) || quote(private_audit_root) || quote(public_projection_root) || quote(report_id) || quote(report_root) || quote(attestation_id) || quote(contract_root) || quote(authority_epoch) || quote(authority_root) || quote(approval_root) || quote(registry_entry_root) || quote(authorization_root) || quote(details));
CREATE TRIGGER publication_authorization_guard AFTER INSERT ON publication_authorization BEGIN
  SELECT RAISE(ABORT, 'publication_authorization needs a provenance_closure_report whose blocking_count is 0') WHERE NEW.report_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM provenance_closure_report WHERE id = NEW.report_id AND report_root = NEW.report_root AND candidate_id = NEW.candidate_id AND private_audit_root = NEW.private_audit_root AND public_projection_root = NEW.public_projection_root AND blocking_count = 0);
  SELECT RAISE(ABORT, 'publication_authorization needs a validation_attestation whose result is passed') WHERE NEW.attestation_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM validation_attestation WHERE id = NEW.attestation_id AND subject_id = NEW.report_id AND subject_root = NEW.report_root AND result = 'passed');
END;
CREATE TRIGGER publication_authorization_no_update BEFORE UPDATE ON publication_authorization BEGIN SELECT RAISE(ABORT, 'publication_authorization is append-only'); END;
CREATE TRIGGER publication_authorization_no_delete BEFORE DELETE ON publication_authorization BEGIN SELECT RAISE(ABORT, 'publication_authorization is append-only'); END;

-- One reviewer's signed verdict on the exact bytes of a revision.
CREATE TABLE curation_review (
  id TEXT NOT NULL,
  proposal_id TEXT NOT NULL,
  revision INTEGER NOT NULL CHECK (revision >= 0),
  payload_root TEXT NOT NULL CHECK (length(payload_root) = 64),
  reviewer TEXT NOT NULL,
  verdict TEXT NOT NULL CHECK (verdict IN ('approved', 'rejected')),
  authority_epoch INTEGER NOT NULL CHECK (authority_epoch >= 0),
  authority_root TEXT NOT NULL CHECK (length(authority_root) = 64),
  approval_root TEXT NOT NULL CHECK (length(approval_root) = 64),
  signature TEXT NOT NULL,
  details TEXT NOT NULL,
  PRIMARY KEY (id),
  FOREIGN KEY (proposal_id, revision, payload_root) REFERENCES curation_proposal (proposal_id, revision, payload_root) ON DELETE RESTRICT,
  FOREIGN KEY (authority_epoch, authority_root) REFERENCES authority_epoch (epoch, root) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE INDEX curation_review_by_proposal_id_revision ON curation_review (proposal_id, revision);
CREATE INDEX curation_review_witness ON curation_review (quote(id) || quote(proposal_id) || quote(revision) || quote(payload_root) || quote(reviewer) || quote(verdict) || quote(authority_epoch) || quote(authority_root) || quote(approval_root) || quote(signature) || quote(details));
CREATE TRIGGER curation_review_no_update BEFORE UPDATE ON curation_review BEGIN SELECT RAISE(ABORT, 'curation_review is append-only'); END;
CREATE TRIGGER curation_review_no_delete BEFORE DELETE ON curation_review BEGIN SELECT RAISE(ABORT, 'curation_review is append-only'); END;

-- The result of a quorum over an exact inventory of reviews.
CREATE TABLE curation_decision (
  id TEXT NOT NULL,
  proposal_id TEXT NOT NULL,
  revision INTEGER NOT NULL CHECK (revision >= 0),
  payload_root TEXT NOT NULL CHECK (length(payload_root) = 64),
  outcome TEXT NOT NULL CHECK (outcome IN ('accepted', 'rejected')),
  authority_epoch INTEGER NOT NULL CHECK (authority_epoch >= 0),
  authority_root TEXT NOT NULL CHECK (length(authority_root) = 64),
  review_count INTEGER NOT NULL CHECK (review_count >= 0),
  review_root TEXT NOT NULL CHECK (length(review_root) = 64),
  decision_root TEXT NOT NULL CHECK (length(decision_root) = 64),
  details TEXT NOT NULL,
  PRIMARY KEY (id),
  UNIQUE (proposal_id, revision, authority_epoch),
  UNIQUE (id, decision_root, proposal_id, revision, authority_epoch),
  FOREIGN KEY (proposal_id, revision, payload_root) REFERENCES curation_proposal (proposal_id, revision, payload_root) ON DELETE RESTRICT,
  FOREIGN KEY (authority_epoch, authority_root) REFERENCES authority_epoch (epoch, root) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE INDEX curation_decision_witness ON curation_decision (quote(id) || quote(proposal_id) || quote(revision) || quote(payload_root) || quote(outcome) || quote(authority_epoch) || quote(authority_root) || quote(review_count) || quote(review_root) || quote(decision_root) || quote(details));
CREATE TRIGGER curation_decision_no_update BEFORE UPDATE ON curation_decision BEGIN SELECT RAISE(ABORT, 'curation_decision is append-only'); END;
CREATE TRIGGER curation_decision_no_delete BEFORE DELETE ON curation_decision BEGIN SELECT RAISE(ABORT, 'curation_decision is append-only'); END;

-- One attempt to apply an accepted decision, whole or not at all.
CREATE TABLE curation_transaction (
  id TEXT NOT NULL,
  project TEXT NOT NULL,
  decision_id TEXT NOT NULL,
  decision_root TEXT NOT NULL CHECK (length(decision_root) = 64),
  proposal_id TEXT NOT NULL,
  revision INTEGER NOT NULL CHECK (revision >= 0),
  authority_epoch INTEGER NOT NULL CHECK (authority_epoch >= 0),
  status TEXT NOT NULL CHECK (status IN ('applied', 'application_failed')),
  expected_state_root TEXT NOT NULL CHECK (length(expected_state_root) = 64),
  idempotency_root TEXT CHECK (length(idempotency_root) = 64),
  action_count INTEGER NOT NULL CHECK (action_count >= 0),
  result_root TEXT NOT NULL CHECK (length(result_root) = 64),
  details TEXT NOT NULL,
  PRIMARY KEY (id),
  UNIQUE (idempotency_root),
  UNIQUE (id, proposal_id, revision),
  FOREIGN KEY (decision_id, decision_root, proposal_id, revision, authority_epoch) REFERENCES curation_decision (id, decision_root, proposal_id, revision, authority_epoch) ON DELETE RESTRICT,
  CONSTRAINT idempotency_root_follows_status CHECK ((idempotency_root IS NOT NULL) = (status IN ('applied'))),
  CONSTRAINT failed_has_no_action CHECK (status = 'applied' OR action_count = 0)
) STRICT, WITHOUT ROWID;
CREATE INDEX curation_transaction_witness ON curation_transaction (quote(id) || quote(project) || quote(decision_id) || quote(decision_root) || quote(proposal_id) || quote(revision) || quote(authority_epoch) || quote(status) || quote(expected_state_root) || quote(idempotency_root) || quote(action_count) || quote(result_root) || quote(details));
CREATE TRIGGER curation_transaction_guard AFTER INSERT ON curation_transaction BEGIN
  SELECT RAISE(ABORT, 'curation_transaction needs a curation_decision whose outcome is accepted') WHERE NEW.decision_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM curation_decision WHERE id = NEW.decision_id AND decision_root = NEW.decision_root AND proposal_id = NEW.proposal_id AND revision = NEW.revision AND authority_epoch = NEW.authority_epoch AND outcome = 'accepted');
END;
CREATE TRIGGER curation_transaction_no_update BEFORE UPDATE ON curation_transaction BEGIN SELECT RAISE(ABORT, 'curation_transaction is append-only'); END;
CREATE TRIGGER curation_transaction_no_delete BEFORE DELETE ON curation_transaction BEGIN SELECT RAISE(ABORT, 'curation_transaction is append-only'); END;

-- The result of one reviewed action in an applied transaction.
CREATE TABLE curation_transaction_action (
  transaction_id TEXT NOT NULL,
  ordinal INTEGER NOT NULL CHECK (ordinal >= 0),
  proposal_id TEXT NOT NULL,
  revision INTEGER NOT NULL CHECK (revision >= 0),
  action_root TEXT NOT NULL CHECK (length(action_root) = 64),
  result TEXT NOT NULL,
  PRIMARY KEY (transaction_id, ordinal),
  FOREIGN KEY (transaction_id, proposal_id, revision) REFERENCES curation_transaction (id, proposal_id, revision) ON DELETE RESTRICT,
  FOREIGN KEY (proposal_id, revision, ordinal, action_root) REFERENCES curation_action (proposal_id, revision, ordinal, action_root) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE INDEX curation_transaction_action_witness ON curation_transaction_action (quote(transaction_id) || quote(ordinal) || quote(proposal_id) || quote(revision) || quote(action_root) || quote(result));
CREATE TRIGGER curation_transaction_action_guard AFTER INSERT ON curation_transaction_action BEGIN
  SELECT RAISE(ABORT, 'curation_transaction_action needs a curation_transaction whose status is applied') WHERE NEW.transaction_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM curation_transaction WHERE id = NEW.transaction_id AND proposal_id = NEW.proposal_id AND revision = NEW.revision AND status = 'applied');
  SELECT RAISE(ABORT, 'curation_transaction_action needs a curation_transaction whose action_count has room for it') WHERE NEW.transaction_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM curation_transaction WHERE id = NEW.transaction_id AND proposal_id = NEW.proposal_id AND revision = NEW.revision AND action_count > NEW.ordinal);
END;
CREATE TRIGGER curation_transaction_action_no_update BEFORE UPDATE ON curation_transaction_action BEGIN SELECT RAISE(ABORT, 'curation_transaction_action is append-only'); END;
CREATE TRIGGER curation_transaction_action_no_delete BEFORE DELETE ON curation_transaction_action BEGIN SELECT RAISE(ABORT, 'curation_transaction_action is append-only'); END;

-- A parent, an ordered delta of transactions and the state that results.
CREATE TABLE curation_release (
  id TEXT NOT NULL,
  project TEXT NOT NULL,
  name TEXT NOT NULL,
  version TEXT NOT NULL,
  parent_id TEXT,
  parent_release_witness_root TEXT NOT NULL CHECK (length(parent_release_witness_root) = 64),
  transaction_count INTEGER NOT NULL CHECK (transaction_count >= 0),
  transaction_root TEXT NOT NULL CHECK (length(transaction_root) = 64),
  state_root TEXT NOT NULL CHECK (length(state_root) = 64),
  manifest_id TEXT NOT NULL,
  candidate_id TEXT NOT NULL,
  authorization_id TEXT NOT NULL,
  details TEXT NOT NULL,
  PRIMARY KEY (id),
  UNIQUE (project, name, version),
  FOREIGN KEY (parent_id) REFERENCES curation_release (id) ON DELETE RESTRICT,
  FOREIGN KEY (manifest_id, candidate_id) REFERENCES provenance_release_manifest (id, candidate_id) ON DELETE RESTRICT,
  FOREIGN KEY (authorization_id, manifest_id, candidate_id) REFERENCES publication_authorization (id, manifest_id, candidate_id) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE INDEX curation_release_witness ON curation_release (quote(id) || quote(project) || quote(name) || quote(version) || quote(parent_id) || quote(parent_release_witness_root) || quote(transaction_count) || quote(transaction_root) || quote(state_root) || quote(manifest_id) || quote(candidate_id) || quote(authorization_id) || quote(details));
CREATE TRIGGER curation_release_no_update BEFORE UPDATE ON curation_release BEGIN SELECT RAISE(ABORT, 'curation_release is append-only'); END;
CREATE TRIGGER curation_release_no_delete BEFORE DELETE ON curation_release BEGIN SELECT RAISE(ABORT, 'curation_release is append-only'); END;

-- One member of a curation release's ordered delta.
CREATE TABLE curation_release_transaction (
  release_id TEXT NOT NULL,
  ordinal INTEGER NOT NULL CHECK (ordinal >= 0),
  transaction_id TEXT NOT NULL,
  PRIMARY KEY (release_id, ordinal),
  UNIQUE (release_id, transaction_id),
  FOREIGN KEY (release_id) REFERENCES curation_release (id) ON DELETE RESTRICT,
  FOREIGN KEY (transaction_id) REFERENCES curation_transaction (id) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE INDEX curation_release_transaction_witness ON curation_release_transaction (quote(release_id) || quote(ordinal) || quote(transaction_id));
CREATE TRIGGER curation_release_transaction_guard AFTER INSERT ON curation_release_transaction BEGIN
  SELECT RAISE(ABORT, 'curation_release_transaction needs a curation_release whose transaction_count has room for it') WHERE NEW.release_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM curation_release WHERE id = NEW.release_id AND transaction_count > NEW.ordinal);
  SELECT RAISE(ABORT, 'curation_release_transaction needs a curation_transaction whose status is applied') WHERE NEW.transaction_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM curation_transaction WHERE id = NEW.transaction_id AND status = 'applied');
END;
CREATE TRIGGER curation_release_transaction_no_update BEFORE UPDATE ON curation_release_transaction BEGIN SELECT RAISE(ABORT, 'curation_release_transaction is append-only'); END;
CREATE TRIGGER curation_release_transaction_no_delete BEFORE DELETE ON curation_release_transaction BEGIN SELECT RAISE(ABORT, 'curation_release_transaction is append-only'); END;

-- One link of a hash-chained stream, with exactly one typed subject.
CREATE TABLE curation_event (
  id TEXT NOT NULL,
  stream TEXT NOT NULL,
  sequence INTEGER NOT NULL CHECK (sequence >= 0),
  previous_sequence INTEGER CHECK (previous_sequence >= 0),
  previous_id TEXT,
  previous_root TEXT CHECK (length(previous_root) = 64),
  kind TEXT NOT NULL CHECK (instr(' proposal_submitted proposal_withdrawn proposal_superseded review_recorded decision_recorded applied application_failed published ', ' ' || replace(kind, ' ', '?') || ' ') > 0),
  proposal_id TEXT,
  revision INTEGER CHECK (revision >= 0),
  successor_proposal_id TEXT,
  successor_revision INTEGER CHECK (successor_revision >= 0),
  review_id TEXT,
  decision_id TEXT,
  transaction_id TEXT,
  release_id TEXT,
  payload TEXT NOT NULL,
  root TEXT NOT NULL CHECK (length(root) = 64),
  PRIMARY KEY (id),
  UNIQUE (stream, sequence),
  UNIQUE (stream, sequence, id, root),
  FOREIGN KEY (stream, previous_sequence, previous_id, previous_root) REFERENCES curation_event (stream, sequence, id, root) ON DELETE RESTRICT,
  CHECK ((previous_sequence IS NULL) = (previous_id IS NULL)),
  CHECK ((previous_id IS NULL) = (previous_root IS NULL)),
  FOREIGN KEY (proposal_id, revision) REFERENCES curation_proposal (proposal_id, revision) ON DELETE RESTRICT,
  CHECK ((proposal_id IS NULL) = (revision IS NULL)),
  FOREIGN KEY (successor_proposal_id, successor_revision) REFERENCES curation_proposal (proposal_id, revision) ON DELETE RESTRICT,
  CHECK ((successor_proposal_id IS NULL) = (successor_revision IS NULL)),
  FOREIGN KEY (review_id) REFERENCES curation_review (id) ON DELETE RESTRICT,
  FOREIGN KEY (decision_id) REFERENCES curation_decision (id) ON DELETE RESTRICT,
  FOREIGN KEY (transaction_id) REFERENCES curation_transaction (id) ON DELETE RESTRICT,
  FOREIGN KEY (release_id) REFERENCES curation_release (id) ON DELETE RESTRICT,
  CONSTRAINT proposal_id_follows_kind CHECK ((proposal_id IS NOT NULL) = (instr(' proposal_submitted proposal_withdrawn proposal_superseded ', ' ' || replace(kind, ' ', '?') || ' ') > 0)),
  CONSTRAINT revision_follows_kind CHECK ((revision IS NOT NULL) = (instr(' proposal_submitted proposal_withdrawn proposal_superseded ', ' ' || replace(kind, ' ', '?') || ' ') > 0)),
  CONSTRAINT successor_proposal_id_follows_kind CHECK ((successor_proposal_id IS NOT NULL) = (kind IN ('proposal_superseded'))),
  CONSTRAINT successor_revision_follows_kind CHECK ((successor_revision IS NOT NULL) = (kind IN ('proposal_superseded'))),
  CONSTRAINT review_id_follows_kind CHECK ((review_id IS NOT NULL) = (kind IN ('review_recorded'))),
  CONSTRAINT decision_id_follows_kind CHECK ((decision_id IS NOT NULL) = (kind IN ('decision_recorded'))),
  CONSTRAINT transaction_id_follows_kind CHECK ((transaction_id IS NOT NULL) = (kind IN ('applied', 'application_failed'))),
  CONSTRAINT release_id_follows_kind CHECK ((release_id IS NOT NULL) = (kind IN ('published'))),
  CONSTRAINT unbroken_sequence CHECK (sequence = COALESCE(previous_sequence, 0) + 1)
) STRICT, WITHOUT ROWID;
CREATE INDEX curation_event_witness ON curation_event (quote(id) || quote(stream) || quote(sequence) || quote(previous_sequence) || quote(previous_id) || quote(previous_root) || quote(kind) || quote(proposal_id) || quote(revision) || quote(successor_proposal_id) || quote(successor_revision) || quote(review_id) || quote(decision_id) || quote(transaction_id) || quote(release_id) || quote(payload) || quote(root));
CREATE TRIGGER curation_event_no_update BEFORE UPDATE ON curation_event BEGIN SELECT RAISE(ABORT, 'curation_event is append-only'); END;
CREATE TRIGGER curation_event_no_delete BEFORE DELETE ON curation_event BEGIN SELECT RAISE(ABORT, 'curation_event is append-only'); END;

-- What a curation release says of one target. It can be rebuilt from the releases.
CREATE TABLE curation_effective_state (
  release_id TEXT NOT NULL,
  domain TEXT NOT NULL,
  target_kind TEXT NOT NULL CHECK (instr(' source_system source_release source_artifact source_record derived_artifact process_contract process_run assertion validation_attestation release_manifest evidence_edge coverage_binding intake_partition intake_disposition closure_report curation_candidate curation_proposal curation_decision curation_transaction curation_release entity candidate_release ', ' ' || replace(target_kind, ' ', '?') || ' ') > 0),
  target_id TEXT NOT NULL,
  state TEXT NOT NULL,
  PRIMARY KEY (release_id, domain, target_id),
  FOREIGN KEY (release_id) REFERENCES curation_release (id) ON DELETE RESTRICT,
  FOREIGN KEY (target_id, target_kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE INDEX curation_effective_state_witness ON curation_effective_state (quote(release_id) || quote(domain) || quote(target_kind) || quote(target_id) || quote(state));

-- One approver's signed acceptance of a candidate under a name and version.
CREATE TABLE registry_entry (
  id TEXT NOT NULL,
  project TEXT NOT NULL,
  name TEXT NOT NULL,
  version TEXT NOT NULL,
  candidate_id TEXT NOT NULL,
  authority_epoch INTEGER NOT NULL CHECK (authority_epoch >= 0),
  approver TEXT NOT NULL,
  entry TEXT NOT NULL,
  entry_root TEXT NOT NULL CHECK (length(entry_root) = 64),
  signature TEXT NOT NULL,
  details TEXT NOT NULL,
  PRIMARY KEY (id),
  FOREIGN KEY (candidate_id) REFERENCES release_candidate (id) ON DELETE RESTRICT,
  FOREIGN KEY (authority_epoch) REFERENCES authority_epoch (epoch) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE INDEX registry_entry_by_project_name_version ON registry_entry (project, name, version);
CREATE INDEX registry_entry_witness ON registry_entry (quote(id) || quote(project) || quote(name) || quote(version) || quote(candidate_id) || quote(authority_epoch) || quote(approver) || quote(entry) || quote(entry_root) || quote(signature) || quote(details));
CREATE TRIGGER registry_entry_no_update BEFORE UPDATE ON registry_entry BEGIN SELECT RAISE(ABORT, 'registry_entry is append-only'); END;
CREATE TRIGGER registry_entry_no_delete BEFORE DELETE ON registry_entry BEGIN SELECT RAISE(ABORT, 'registry_entry is append-only'); END;

-- The claim on a name and version. Inserting it is the moment of publication.
CREATE TABLE published_release (
  project TEXT NOT NULL,
  name TEXT NOT NULL,
  version TEXT NOT NULL,
  ordinal INTEGER NOT NULL CHECK (ordinal >= 0),
  candidate_id TEXT NOT NULL,
  manifest_id TEXT NOT NULL,
  authorization_id TEXT NOT NULL,
  published TEXT NOT NULL,
  details TEXT NOT NULL,
  PRIMARY KEY (project, name, version),
  UNIQUE (ordinal),
  FOREIGN KEY (authorization_id, manifest_id, candidate_id) REFERENCES publication_authorization (id, manifest_id, candidate_id) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE INDEX published_release_witness ON published_release (quote(project) || quote(name) || quote(version) || quote(ordinal) || quote(candidate_id) || quote(manifest_id) || quote(authorization_id) || quote(published) || quote(details));
CREATE TRIGGER published_release_no_update BEFORE UPDATE ON published_release BEGIN SELECT RAISE(ABORT, 'published_release is append-only'); END;
CREATE TRIGGER published_release_no_delete BEFORE DELETE ON published_release BEGIN SELECT RAISE(ABORT, 'published_release is append-only'); END;

-- Work that need not be done again.
CREATE TABLE cache_entry (
  namespace TEXT NOT NULL,
  key TEXT NOT NULL CHECK (length(key) = 64),
  run_id TEXT,
  value TEXT NOT NULL,
  PRIMARY KEY (namespace, key),
  FOREIGN KEY (run_id) REFERENCES process_run (id) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE INDEX cache_entry_witness ON cache_entry (quote(namespace) || quote(key) || quote(run_id) || quote(value));

-- What a trial found, as a JSON blob, by the digest of the execution and the rules that it tested.
CREATE TABLE trial_verdict (
  key TEXT NOT NULL CHECK (length(key) = 64),
  verdict TEXT NOT NULL CHECK (length(verdict) = 64),
  PRIMARY KEY (key)
) STRICT, WITHOUT ROWID;
CREATE INDEX trial_verdict_witness ON trial_verdict (quote(key) || quote(verdict));

-- A blocked or superseded candidate whose blobs need not be kept.
CREATE TABLE freed_candidate (
  candidate_id TEXT NOT NULL,
  PRIMARY KEY (candidate_id),
  FOREIGN KEY (candidate_id) REFERENCES release_candidate (id) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE INDEX freed_candidate_witness ON freed_candidate (quote(candidate_id));
CREATE TRIGGER freed_candidate_no_update BEFORE UPDATE ON freed_candidate BEGIN SELECT RAISE(ABORT, 'freed_candidate is append-only'); END;
CREATE TRIGGER freed_candidate_no_delete BEFORE DELETE ON freed_candidate BEGIN SELECT RAISE(ABORT, 'freed_candidate is append-only'); END;

-- A blob that an erasure removed, and the blobs that stand in for it.
CREATE TABLE tombstone (
  blob TEXT NOT NULL CHECK (length(blob) = 64),
  erasure_id TEXT NOT NULL,
  remains TEXT NOT NULL,
  PRIMARY KEY (blob),
  FOREIGN KEY (erasure_id) REFERENCES provenance_assertion (id) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE INDEX tombstone_witness ON tombstone (quote(blob) || quote(erasure_id) || quote(remains));

-- The graph that the last run in one checkout selected.
CREATE TABLE workspace_selection (
  workspace TEXT NOT NULL,
  project TEXT NOT NULL,
  graph TEXT NOT NULL CHECK (length(graph) = 64),
  PRIMARY KEY (workspace)
) STRICT, WITHOUT ROWID;
CREATE INDEX workspace_selection_witness ON workspace_selection (quote(workspace) || quote(project) || quote(graph));

-- A token of the HTTP API, by its hash, and the key that it acts for.
CREATE TABLE access_token (
  sha256 TEXT NOT NULL CHECK (length(sha256) = 64),
  fingerprint TEXT NOT NULL,
  revoked INTEGER NOT NULL,
  details TEXT NOT NULL,
  PRIMARY KEY (sha256)
) STRICT, WITHOUT ROWID;
CREATE INDEX access_token_witness ON access_token (quote(sha256) || quote(fingerprint) || quote(revoked) || quote(details));

CREATE TABLE bridge_source_system (
  id TEXT PRIMARY KEY REFERENCES source_system (id) ON DELETE RESTRICT,
  kind TEXT NOT NULL CHECK (kind = 'source_system'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE TRIGGER bridge_source_system_no_update BEFORE UPDATE ON bridge_source_system BEGIN SELECT RAISE(ABORT, 'bridge_source_system is append-only'); END;
CREATE TRIGGER bridge_source_system_no_delete BEFORE DELETE ON bridge_source_system BEGIN SELECT RAISE(ABORT, 'bridge_source_system is append-only'); END;
CREATE TRIGGER register_source_system AFTER INSERT ON source_system BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'source_system');
  INSERT INTO bridge_source_system (id, kind) VALUES (NEW.id, 'source_system');
END;

CREATE TABLE bridge_source_release (
  id TEXT PRIMARY KEY REFERENCES source_release (id) ON DELETE RESTRICT,
  kind TEXT NOT NULL CHECK (kind = 'source_release'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE TRIGGER bridge_source_release_no_update BEFORE UPDATE ON bridge_source_release BEGIN SELECT RAISE(ABORT, 'bridge_source_release is append-only'); END;
CREATE TRIGGER bridge_source_release_no_delete BEFORE DELETE ON bridge_source_release BEGIN SELECT RAISE(ABORT, 'bridge_source_release is append-only'); END;
CREATE TRIGGER register_source_release AFTER INSERT ON source_release BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'source_release');
  INSERT INTO bridge_source_release (id, kind) VALUES (NEW.id, 'source_release');
END;

CREATE TABLE bridge_source_artifact (
  id TEXT PRIMARY KEY REFERENCES source_artifact (id) ON DELETE RESTRICT,
  kind TEXT NOT NULL CHECK (kind = 'source_artifact'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE TRIGGER bridge_source_artifact_no_update BEFORE UPDATE ON bridge_source_artifact BEGIN SELECT RAISE(ABORT, 'bridge_source_artifact is append-only'); END;
CREATE TRIGGER bridge_source_artifact_no_delete BEFORE DELETE ON bridge_source_artifact BEGIN SELECT RAISE(ABORT, 'bridge_source_artifact is append-only'); END;
CREATE TRIGGER register_source_artifact AFTER INSERT ON source_artifact BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'source_artifact');
  INSERT INTO bridge_source_artifact (id, kind) VALUES (NEW.id, 'source_artifact');
END;

CREATE TABLE bridge_source_record (
  id TEXT PRIMARY KEY REFERENCES source_record (id) ON DELETE RESTRICT,
  kind TEXT NOT NULL CHECK (kind = 'source_record'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE TRIGGER bridge_source_record_no_update BEFORE UPDATE ON bridge_source_record BEGIN SELECT RAISE(ABORT, 'bridge_source_record is append-only'); END;
CREATE TRIGGER bridge_source_record_no_delete BEFORE DELETE ON bridge_source_record BEGIN SELECT RAISE(ABORT, 'bridge_source_record is append-only'); END;
CREATE TRIGGER register_source_record AFTER INSERT ON source_record BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'source_record');
  INSERT INTO bridge_source_record (id, kind) VALUES (NEW.id, 'source_record');
END;

CREATE TABLE bridge_derived_artifact (
  id TEXT PRIMARY KEY REFERENCES derived_artifact (id) ON DELETE RESTRICT,
  kind TEXT NOT NULL CHECK (kind = 'derived_artifact'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE TRIGGER bridge_derived_artifact_no_update BEFORE UPDATE ON bridge_derived_artifact BEGIN SELECT RAISE(ABORT, 'bridge_derived_artifact is append-only'); END;
CREATE TRIGGER bridge_derived_artifact_no_delete BEFORE DELETE ON bridge_derived_artifact BEGIN SELECT RAISE(ABORT, 'bridge_derived_artifact is append-only'); END;
CREATE TRIGGER register_derived_artifact AFTER INSERT ON derived_artifact BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'derived_artifact');
  INSERT INTO bridge_derived_artifact (id, kind) VALUES (NEW.id, 'derived_artifact');
END;

CREATE TABLE bridge_process_contract (
  id TEXT PRIMARY KEY REFERENCES process_contract (id) ON DELETE RESTRICT,
  kind TEXT NOT NULL CHECK (kind = 'process_contract'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE TRIGGER bridge_process_contract_no_update BEFORE UPDATE ON bridge_process_contract BEGIN SELECT RAISE(ABORT, 'bridge_process_contract is append-only'); END;
CREATE TRIGGER bridge_process_contract_no_delete BEFORE DELETE ON bridge_process_contract BEGIN SELECT RAISE(ABORT, 'bridge_process_contract is append-only'); END;
CREATE TRIGGER register_process_contract AFTER INSERT ON process_contract BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'process_contract');
  INSERT INTO bridge_process_contract (id, kind) VALUES (NEW.id, 'process_contract');
END;

CREATE TABLE bridge_process_run (
  id TEXT PRIMARY KEY REFERENCES process_run (id) ON DELETE RESTRICT,
  kind TEXT NOT NULL CHECK (kind = 'process_run'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE TRIGGER bridge_process_run_no_update BEFORE UPDATE ON bridge_process_run BEGIN SELECT RAISE(ABORT, 'bridge_process_run is append-only'); END;
CREATE TRIGGER bridge_process_run_no_delete BEFORE DELETE ON bridge_process_run BEGIN SELECT RAISE(ABORT, 'bridge_process_run is append-only'); END;
CREATE TRIGGER register_process_run AFTER INSERT ON process_run BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'process_run');
  INSERT INTO bridge_process_run (id, kind) VALUES (NEW.id, 'process_run');
END;

CREATE TABLE bridge_assertion (
  id TEXT PRIMARY KEY REFERENCES provenance_assertion (id) ON DELETE RESTRICT,
  kind TEXT NOT NULL CHECK (kind = 'assertion'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE TRIGGER bridge_assertion_no_update BEFORE UPDATE ON bridge_assertion BEGIN SELECT RAISE(ABORT, 'bridge_assertion is append-only'); END;
CREATE TRIGGER bridge_assertion_no_delete BEFORE DELETE ON bridge_assertion BEGIN SELECT RAISE(ABORT, 'bridge_assertion is append-only'); END;
CREATE TRIGGER register_assertion AFTER INSERT ON provenance_assertion BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'assertion');
  INSERT INTO bridge_assertion (id, kind) VALUES (NEW.id, 'assertion');
END;

CREATE TABLE bridge_validation_attestation (
  id TEXT PRIMARY KEY REFERENCES validation_attestation (id) ON DELETE RESTRICT,
  kind TEXT NOT NULL CHECK (kind = 'validation_attestation'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE TRIGGER bridge_validation_attestation_no_update BEFORE UPDATE ON bridge_validation_attestation BEGIN SELECT RAISE(ABORT, 'bridge_validation_attestation is append-only'); END;
CREATE TRIGGER bridge_validation_attestation_no_delete BEFORE DELETE ON bridge_validation_attestation BEGIN SELECT RAISE(ABORT, 'bridge_validation_attestation is append-only'); END;
CREATE TRIGGER register_validation_attestation AFTER INSERT ON validation_attestation BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'validation_attestation');
  INSERT INTO bridge_validation_attestation (id, kind) VALUES (NEW.id, 'validation_attestation');
END;

CREATE TABLE bridge_release_manifest (
  id TEXT PRIMARY KEY REFERENCES provenance_release_manifest (id) ON DELETE RESTRICT,
  kind TEXT NOT NULL CHECK (kind = 'release_manifest'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE TRIGGER bridge_release_manifest_no_update BEFORE UPDATE ON bridge_release_manifest BEGIN SELECT RAISE(ABORT, 'bridge_release_manifest is append-only'); END;
CREATE TRIGGER bridge_release_manifest_no_delete BEFORE DELETE ON bridge_release_manifest BEGIN SELECT RAISE(ABORT, 'bridge_release_manifest is append-only'); END;
CREATE TRIGGER register_release_manifest AFTER INSERT ON provenance_release_manifest BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'release_manifest');
  INSERT INTO bridge_release_manifest (id, kind) VALUES (NEW.id, 'release_manifest');
END;

CREATE TABLE bridge_evidence_edge (
  id TEXT PRIMARY KEY REFERENCES evidence_edge (id) ON DELETE RESTRICT,
  kind TEXT NOT NULL CHECK (kind = 'evidence_edge'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE TRIGGER bridge_evidence_edge_no_update BEFORE UPDATE ON bridge_evidence_edge BEGIN SELECT RAISE(ABORT, 'bridge_evidence_edge is append-only'); END;
CREATE TRIGGER bridge_evidence_edge_no_delete BEFORE DELETE ON bridge_evidence_edge BEGIN SELECT RAISE(ABORT, 'bridge_evidence_edge is append-only'); END;
CREATE TRIGGER register_evidence_edge AFTER INSERT ON evidence_edge BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'evidence_edge');
  INSERT INTO bridge_evidence_edge (id, kind) VALUES (NEW.id, 'evidence_edge');
END;

CREATE TABLE bridge_coverage_binding (
  id TEXT PRIMARY KEY REFERENCES coverage_binding (id) ON DELETE RESTRICT,
  kind TEXT NOT NULL CHECK (kind = 'coverage_binding'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE TRIGGER bridge_coverage_binding_no_update BEFORE UPDATE ON bridge_coverage_binding BEGIN SELECT RAISE(ABORT, 'bridge_coverage_binding is append-only'); END;
CREATE TRIGGER bridge_coverage_binding_no_delete BEFORE DELETE ON bridge_coverage_binding BEGIN SELECT RAISE(ABORT, 'bridge_coverage_binding is append-only'); END;
CREATE TRIGGER register_coverage_binding AFTER INSERT ON coverage_binding BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'coverage_binding');
  INSERT INTO bridge_coverage_binding (id, kind) VALUES (NEW.id, 'coverage_binding');
END;

CREATE TABLE bridge_intake_partition (
  id TEXT PRIMARY KEY REFERENCES intake_partition (id) ON DELETE RESTRICT,
  kind TEXT NOT NULL CHECK (kind = 'intake_partition'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE TRIGGER bridge_intake_partition_no_update BEFORE UPDATE ON bridge_intake_partition BEGIN SELECT RAISE(ABORT, 'bridge_intake_partition is append-only'); END;
CREATE TRIGGER bridge_intake_partition_no_delete BEFORE DELETE ON bridge_intake_partition BEGIN SELECT RAISE(ABORT, 'bridge_intake_partition is append-only'); END;
CREATE TRIGGER register_intake_partition AFTER INSERT ON intake_partition BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'intake_partition');
  INSERT INTO bridge_intake_partition (id, kind) VALUES (NEW.id, 'intake_partition');
END;

CREATE TABLE bridge_intake_disposition (
  id TEXT PRIMARY KEY REFERENCES intake_disposition (id) ON DELETE RESTRICT,
  kind TEXT NOT NULL CHECK (kind = 'intake_disposition'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE TRIGGER bridge_intake_disposition_no_update BEFORE UPDATE ON bridge_intake_disposition BEGIN SELECT RAISE(ABORT, 'bridge_intake_disposition is append-only'); END;
CREATE TRIGGER bridge_intake_disposition_no_delete BEFORE DELETE ON bridge_intake_disposition BEGIN SELECT RAISE(ABORT, 'bridge_intake_disposition is append-only'); END;
CREATE TRIGGER register_intake_disposition AFTER INSERT ON intake_disposition BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'intake_disposition');
  INSERT INTO bridge_intake_disposition (id, kind) VALUES (NEW.id, 'intake_disposition');
END;

CREATE TABLE bridge_closure_report (
  id TEXT PRIMARY KEY REFERENCES provenance_closure_report (id) ON DELETE RESTRICT,
  kind TEXT NOT NULL CHECK (kind = 'closure_report'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE TRIGGER bridge_closure_report_no_update BEFORE UPDATE ON bridge_closure_report BEGIN SELECT RAISE(ABORT, 'bridge_closure_report is append-only'); END;
CREATE TRIGGER bridge_closure_report_no_delete BEFORE DELETE ON bridge_closure_report BEGIN SELECT RAISE(ABORT, 'bridge_closure_report is append-only'); END;
CREATE TRIGGER register_closure_report AFTER INSERT ON provenance_closure_report BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'closure_report');
  INSERT INTO bridge_closure_report (id, kind) VALUES (NEW.id, 'closure_report');
END;

CREATE TABLE bridge_curation_candidate (
  id TEXT PRIMARY KEY REFERENCES curation_candidate (id) ON DELETE RESTRICT,
  kind TEXT NOT NULL CHECK (kind = 'curation_candidate'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE TRIGGER bridge_curation_candidate_no_update BEFORE UPDATE ON bridge_curation_candidate BEGIN SELECT RAISE(ABORT, 'bridge_curation_candidate is append-only'); END;
CREATE TRIGGER bridge_curation_candidate_no_delete BEFORE DELETE ON bridge_curation_candidate BEGIN SELECT RAISE(ABORT, 'bridge_curation_candidate is append-only'); END;
CREATE TRIGGER register_curation_candidate AFTER INSERT ON curation_candidate BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'curation_candidate');
  INSERT INTO bridge_curation_candidate (id, kind) VALUES (NEW.id, 'curation_candidate');
END;

CREATE TABLE bridge_curation_proposal (
  id TEXT PRIMARY KEY REFERENCES curation_proposal (revision_id) ON DELETE RESTRICT,
  kind TEXT NOT NULL CHECK (kind = 'curation_proposal'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE TRIGGER bridge_curation_proposal_no_update BEFORE UPDATE ON bridge_curation_proposal BEGIN SELECT RAISE(ABORT, 'bridge_curation_proposal is append-only'); END;
CREATE TRIGGER bridge_curation_proposal_no_delete BEFORE DELETE ON bridge_curation_proposal BEGIN SELECT RAISE(ABORT, 'bridge_curation_proposal is append-only'); END;
CREATE TRIGGER register_curation_proposal AFTER INSERT ON curation_proposal BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.revision_id, 'curation_proposal');
  INSERT INTO bridge_curation_proposal (id, kind) VALUES (NEW.revision_id, 'curation_proposal');
END;

CREATE TABLE bridge_curation_decision (
  id TEXT PRIMARY KEY REFERENCES curation_decision (id) ON DELETE RESTRICT,
  kind TEXT NOT NULL CHECK (kind = 'curation_decision'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE TRIGGER bridge_curation_decision_no_update BEFORE UPDATE ON bridge_curation_decision BEGIN SELECT RAISE(ABORT, 'bridge_curation_decision is append-only'); END;
CREATE TRIGGER bridge_curation_decision_no_delete BEFORE DELETE ON bridge_curation_decision BEGIN SELECT RAISE(ABORT, 'bridge_curation_decision is append-only'); END;
CREATE TRIGGER register_curation_decision AFTER INSERT ON curation_decision BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'curation_decision');
  INSERT INTO bridge_curation_decision (id, kind) VALUES (NEW.id, 'curation_decision');
END;

CREATE TABLE bridge_curation_transaction (
  id TEXT PRIMARY KEY REFERENCES curation_transaction (id) ON DELETE RESTRICT,
  kind TEXT NOT NULL CHECK (kind = 'curation_transaction'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE TRIGGER bridge_curation_transaction_no_update BEFORE UPDATE ON bridge_curation_transaction BEGIN SELECT RAISE(ABORT, 'bridge_curation_transaction is append-only'); END;
CREATE TRIGGER bridge_curation_transaction_no_delete BEFORE DELETE ON bridge_curation_transaction BEGIN SELECT RAISE(ABORT, 'bridge_curation_transaction is append-only'); END;
CREATE TRIGGER register_curation_transaction AFTER INSERT ON curation_transaction BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'curation_transaction');
  INSERT INTO bridge_curation_transaction (id, kind) VALUES (NEW.id, 'curation_transaction');
END;

CREATE TABLE bridge_curation_release (
  id TEXT PRIMARY KEY REFERENCES curation_release (id) ON DELETE RESTRICT,
  kind TEXT NOT NULL CHECK (kind = 'curation_release'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE TRIGGER bridge_curation_release_no_update BEFORE UPDATE ON bridge_curation_release BEGIN SELECT RAISE(ABORT, 'bridge_curation_release is append-only'); END;
CREATE TRIGGER bridge_curation_release_no_delete BEFORE DELETE ON bridge_curation_release BEGIN SELECT RAISE(ABORT, 'bridge_curation_release is append-only'); END;
CREATE TRIGGER register_curation_release AFTER INSERT ON curation_release BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'curation_release');
  INSERT INTO bridge_curation_release (id, kind) VALUES (NEW.id, 'curation_release');
END;

CREATE TABLE bridge_entity (
  id TEXT PRIMARY KEY REFERENCES catalog_entity (id) ON DELETE RESTRICT,
  kind TEXT NOT NULL CHECK (kind = 'entity'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE TRIGGER bridge_entity_no_update BEFORE UPDATE ON bridge_entity BEGIN SELECT RAISE(ABORT, 'bridge_entity is append-only'); END;
CREATE TRIGGER bridge_entity_no_delete BEFORE DELETE ON bridge_entity BEGIN SELECT RAISE(ABORT, 'bridge_entity is append-only'); END;
CREATE TRIGGER register_entity AFTER INSERT ON catalog_entity BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'entity');
  INSERT INTO bridge_entity (id, kind) VALUES (NEW.id, 'entity');
END;

CREATE TABLE bridge_candidate_release (
  id TEXT PRIMARY KEY REFERENCES release_candidate (id) ON DELETE RESTRICT,
  kind TEXT NOT NULL CHECK (kind = 'candidate_release'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
) STRICT, WITHOUT ROWID;
CREATE TRIGGER bridge_candidate_release_no_update BEFORE UPDATE ON bridge_candidate_release BEGIN SELECT RAISE(ABORT, 'bridge_candidate_release is append-only'); END;
CREATE TRIGGER bridge_candidate_release_no_delete BEFORE DELETE ON bridge_candidate_release BEGIN SELECT RAISE(ABORT, 'bridge_candidate_release is append-only'); END;
CREATE TRIGGER register_candidate_release AFTER INSERT ON release_candidate BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'candidate_release');
  INSERT INTO bridge_candidate_release (id, kind) VALUES (NEW.id, 'candidate_release');
END;

CREATE TRIGGER endpoint_has_owner AFTER INSERT ON provenance_endpoint BEGIN
  SELECT RAISE(ABORT, 'an endpoint needs an owner of its kind') WHERE NOT CASE NEW.kind
    WHEN 'source_system' THEN EXISTS (SELECT 1 FROM source_system WHERE id = NEW.id)
    WHEN 'source_release' THEN EXISTS (SELECT 1 FROM source_release WHERE id = NEW.id)
    WHEN 'source_artifact' THEN EXISTS (SELECT 1 FROM source_artifact WHERE id = NEW.id)
    WHEN 'source_record' THEN EXISTS (SELECT 1 FROM source_record WHERE id = NEW.id)
    WHEN 'derived_artifact' THEN EXISTS (SELECT 1 FROM derived_artifact WHERE id = NEW.id)
    WHEN 'process_contract' THEN EXISTS (SELECT 1 FROM process_contract WHERE id = NEW.id)
    WHEN 'process_run' THEN EXISTS (SELECT 1 FROM process_run WHERE id = NEW.id)
    WHEN 'assertion' THEN EXISTS (SELECT 1 FROM provenance_assertion WHERE id = NEW.id)
    WHEN 'validation_attestation' THEN EXISTS (SELECT 1 FROM validation_attestation WHERE id = NEW.id)
    WHEN 'release_manifest' THEN EXISTS (SELECT 1 FROM provenance_release_manifest WHERE id = NEW.id)
    WHEN 'evidence_edge' THEN EXISTS (SELECT 1 FROM evidence_edge WHERE id = NEW.id)
    WHEN 'coverage_binding' THEN EXISTS (SELECT 1 FROM coverage_binding WHERE id = NEW.id)
    WHEN 'intake_partition' THEN EXISTS (SELECT 1 FROM intake_partition WHERE id = NEW.id)
    WHEN 'intake_disposition' THEN EXISTS (SELECT 1 FROM intake_disposition WHERE id = NEW.id)
    WHEN 'closure_report' THEN EXISTS (SELECT 1 FROM provenance_closure_report WHERE id = NEW.id)
    WHEN 'curation_candidate' THEN EXISTS (SELECT 1 FROM curation_candidate WHERE id = NEW.id)
    WHEN 'curation_proposal' THEN EXISTS (SELECT 1 FROM curation_proposal WHERE revision_id = NEW.id)
    WHEN 'curation_decision' THEN EXISTS (SELECT 1 FROM curation_decision WHERE id = NEW.id)
    WHEN 'curation_transaction' THEN EXISTS (SELECT 1 FROM curation_transaction WHERE id = NEW.id)
    WHEN 'curation_release' THEN EXISTS (SELECT 1 FROM curation_release WHERE id = NEW.id)
    WHEN 'entity' THEN EXISTS (SELECT 1 FROM catalog_entity WHERE id = NEW.id)
    WHEN 'candidate_release' THEN EXISTS (SELECT 1 FROM release_candidate WHERE id = NEW.id)
    ELSE FALSE END;
END;
