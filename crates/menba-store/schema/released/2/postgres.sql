-- Generated from contract/provenance-contract.yml. Do not edit.

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ' is append-only';
END $$;

-- One upstream collection or project, whatever its address.
CREATE TABLE source_system (
  id uuid NOT NULL,
  project text COLLATE "C" NOT NULL,
  system_key text COLLATE "C" NOT NULL,
  PRIMARY KEY (id),
  UNIQUE (project, system_key)
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON source_system EXECUTE FUNCTION refuse_change();

-- One captured state of a source system.
CREATE TABLE source_release (
  id uuid NOT NULL,
  system_id uuid NOT NULL,
  release_key text COLLATE "C" NOT NULL,
  artifact_count bigint NOT NULL CHECK (artifact_count >= 0),
  inventory_root text COLLATE "C" NOT NULL CHECK (length(inventory_root) = 64),
  details text COLLATE "C" NOT NULL,
  PRIMARY KEY (id),
  UNIQUE (system_id, release_key),
  FOREIGN KEY (system_id) REFERENCES source_system (id) ON DELETE RESTRICT DEFERRABLE
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON source_release EXECUTE FUNCTION refuse_change();

-- One file, glob or folder in a source release.
CREATE TABLE source_artifact (
  id uuid NOT NULL,
  release_id uuid NOT NULL,
  locator text COLLATE "C" NOT NULL,
  size bigint NOT NULL CHECK (size >= 0),
  sha256 text COLLATE "C" NOT NULL CHECK (length(sha256) = 64),
  retention text COLLATE "C" NOT NULL CHECK (retention IN ('retained', 'reacquirable', 'unretained')),
  parts text COLLATE "C" NOT NULL,
  PRIMARY KEY (id),
  FOREIGN KEY (release_id) REFERENCES source_release (id) ON DELETE RESTRICT DEFERRABLE
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON source_artifact EXECUTE FUNCTION refuse_change();

-- One record of a source artifact that something cites on its own.
CREATE TABLE source_record (
  id uuid NOT NULL,
  artifact_id uuid NOT NULL,
  selector_profile text COLLATE "C" NOT NULL,
  selector text COLLATE "C" NOT NULL,
  size bigint NOT NULL CHECK (size >= 0),
  sha256 text COLLATE "C" NOT NULL CHECK (length(sha256) = 64),
  witness_root text COLLATE "C" NOT NULL CHECK (length(witness_root) = 64),
  PRIMARY KEY (id),
  FOREIGN KEY (artifact_id) REFERENCES source_artifact (id) ON DELETE RESTRICT DEFERRABLE
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON source_record EXECUTE FUNCTION refuse_change();

-- A recipe, named by its content.
CREATE TABLE process_contract (
  id uuid NOT NULL,
  kind text COLLATE "C" NOT NULL CHECK (kind IN ('acquisition', 'extraction', 'transformation', 'import', 'validation', 'curation')),
  deterministic boolean NOT NULL,
  definition text COLLATE "C" NOT NULL,
  root text COLLATE "C" NOT NULL CHECK (length(root) = 64),
  PRIMARY KEY (id)
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON process_contract EXECUTE FUNCTION refuse_change();

-- One execution under a contract. A retry is another run.
CREATE TABLE process_run (
  id uuid NOT NULL,
  project text COLLATE "C" NOT NULL,
  step text COLLATE "C" NOT NULL,
  contract_id uuid NOT NULL,
  kind text COLLATE "C" NOT NULL CHECK (kind IN ('acquisition', 'extraction', 'transformation', 'import', 'validation', 'curation')),
  executor text COLLATE "C" NOT NULL CHECK (executor IN ('command', 'builtin', 'reused')),
  reuses_id uuid,
  sandbox text COLLATE "C" CHECK (sandbox IN ('full', 'files', 'none')),
  status text COLLATE "C" NOT NULL CHECK (status IN ('succeeded', 'failed', 'timed_out', 'interrupted')),
  input_count bigint NOT NULL CHECK (input_count >= 0),
  input_root text COLLATE "C" NOT NULL CHECK (length(input_root) = 64),
  output_count bigint NOT NULL CHECK (output_count >= 0),
  output_root text COLLATE "C" NOT NULL CHECK (length(output_root) = 64),
  started text COLLATE "C" NOT NULL,
  finished text COLLATE "C" NOT NULL,
  details text COLLATE "C" NOT NULL,
  PRIMARY KEY (id),
  FOREIGN KEY (contract_id) REFERENCES process_contract (id) ON DELETE RESTRICT DEFERRABLE,
  FOREIGN KEY (reuses_id) REFERENCES process_run (id) ON DELETE RESTRICT DEFERRABLE,
  CONSTRAINT reuses_id_follows_executor CHECK ((reuses_id IS NOT NULL) = (executor IN ('reused'))),
  CONSTRAINT failed_has_no_output CHECK (status = 'succeeded' OR output_count = 0),
  CONSTRAINT reuses_another_run CHECK (reuses_id <> id)
);
CREATE INDEX process_run_by_project_started ON process_run (project, started);
CREATE FUNCTION process_run_guard() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  IF NEW.reuses_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM process_run WHERE id = NEW.reuses_id AND status = 'succeeded') THEN
    RAISE check_violation USING MESSAGE = 'process_run needs a process_run whose status is succeeded';
  END IF;
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION process_run_guard FROM PUBLIC;
CREATE TRIGGER process_run_guard AFTER INSERT ON process_run FOR EACH ROW EXECUTE FUNCTION process_run_guard();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON process_run EXECUTE FUNCTION refuse_change();

-- One output of one successful run.
CREATE TABLE derived_artifact (
  id uuid NOT NULL,
  run_id uuid NOT NULL,
  output_role text COLLATE "C" NOT NULL,
  ordinal bigint NOT NULL CHECK (ordinal >= 0),
  size bigint NOT NULL CHECK (size >= 0),
  sha256 text COLLATE "C" NOT NULL CHECK (length(sha256) = 64),
  parts text COLLATE "C" NOT NULL,
  PRIMARY KEY (id),
  UNIQUE (id, run_id, output_role, ordinal),
  UNIQUE (run_id, ordinal),
  FOREIGN KEY (run_id) REFERENCES process_run (id) ON DELETE RESTRICT DEFERRABLE
);
CREATE FUNCTION derived_artifact_guard() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  IF NEW.run_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM process_run WHERE id = NEW.run_id AND status = 'succeeded') THEN
    RAISE check_violation USING MESSAGE = 'derived_artifact needs a process_run whose status is succeeded';
  END IF;
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION derived_artifact_guard FROM PUBLIC;
CREATE TRIGGER derived_artifact_guard AFTER INSERT ON derived_artifact FOR EACH ROW EXECUTE FUNCTION derived_artifact_guard();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON derived_artifact EXECUTE FUNCTION refuse_change();

-- The edge from a successful run to an artifact that it generated.
CREATE TABLE process_run_output (
  run_id uuid NOT NULL,
  ordinal bigint NOT NULL CHECK (ordinal >= 0),
  output_role text COLLATE "C" NOT NULL,
  artifact_id uuid NOT NULL,
  PRIMARY KEY (run_id, ordinal),
  FOREIGN KEY (run_id) REFERENCES process_run (id) ON DELETE RESTRICT DEFERRABLE,
  FOREIGN KEY (artifact_id, run_id, output_role, ordinal) REFERENCES derived_artifact (id, run_id, output_role, ordinal) ON DELETE RESTRICT DEFERRABLE
);
CREATE FUNCTION process_run_output_guard() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  IF NEW.run_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM process_run WHERE id = NEW.run_id AND status = 'succeeded') THEN
    RAISE check_violation USING MESSAGE = 'process_run_output needs a process_run whose status is succeeded';
  END IF;
  IF NEW.run_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM process_run WHERE id = NEW.run_id AND output_count > NEW.ordinal) THEN
    RAISE check_violation USING MESSAGE = 'process_run_output needs a process_run whose output_count has room for it';
  END IF;
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION process_run_output_guard FROM PUBLIC;
CREATE TRIGGER process_run_output_guard AFTER INSERT ON process_run_output FOR EACH ROW EXECUTE FUNCTION process_run_output_guard();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON process_run_output EXECUTE FUNCTION refuse_change();

-- A statement by a person or the project. It is never source bytes.
CREATE TABLE provenance_assertion (
  id uuid NOT NULL,
  project text COLLATE "C" NOT NULL,
  kind text COLLATE "C" NOT NULL,
  name text COLLATE "C",
  author text COLLATE "C",
  channel text COLLATE "C" NOT NULL CHECK (channel IN ('version_control', 'interactive')),
  reason text COLLATE "C" NOT NULL,
  payload text COLLATE "C" NOT NULL,
  payload_sha256 text COLLATE "C" NOT NULL CHECK (length(payload_sha256) = 64),
  PRIMARY KEY (id)
);
CREATE INDEX provenance_assertion_by_project_kind ON provenance_assertion (project, kind);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON provenance_assertion EXECUTE FUNCTION refuse_change();

-- Gives a kind to an owner's id. Inserting the owner inserts it.
CREATE TABLE provenance_endpoint (
  id uuid NOT NULL,
  kind text COLLATE "C" NOT NULL CHECK (kind IN ('source_system', 'source_release', 'source_artifact', 'source_record', 'derived_artifact', 'process_contract', 'process_run', 'assertion', 'validation_attestation', 'release_manifest', 'evidence_edge', 'coverage_binding', 'intake_partition', 'intake_disposition', 'closure_report', 'curation_candidate', 'curation_proposal', 'curation_decision', 'curation_transaction', 'curation_release', 'entity', 'candidate_release')),
  PRIMARY KEY (id),
  UNIQUE (id, kind)
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON provenance_endpoint EXECUTE FUNCTION refuse_change();

-- One member of a run's complete, ordered input.
CREATE TABLE process_run_input (
  run_id uuid NOT NULL,
  ordinal bigint NOT NULL CHECK (ordinal >= 0),
  role text COLLATE "C" NOT NULL CHECK (role IN ('direct_source', 'transformation_input', 'curation_basis', 'boundary_basis', 'validation_subject', 'validation_result', 'rights_basis', 'attribution_basis', 'fixture_basis', 'negative_fixture_basis', 'exclusion_basis')),
  endpoint_kind text COLLATE "C" NOT NULL CHECK (endpoint_kind IN ('source_system', 'source_release', 'source_artifact', 'source_record', 'derived_artifact', 'process_contract', 'process_run', 'assertion', 'validation_attestation', 'release_manifest', 'evidence_edge', 'coverage_binding', 'intake_partition', 'intake_disposition', 'closure_report', 'curation_candidate', 'curation_proposal', 'curation_decision', 'curation_transaction', 'curation_release', 'entity', 'candidate_release')),
  endpoint_id uuid NOT NULL,
  sha256 text COLLATE "C" NOT NULL CHECK (length(sha256) = 64),
  PRIMARY KEY (run_id, ordinal),
  FOREIGN KEY (run_id) REFERENCES process_run (id) ON DELETE RESTRICT DEFERRABLE,
  FOREIGN KEY (endpoint_id, endpoint_kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT DEFERRABLE
);
CREATE FUNCTION process_run_input_guard() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  IF NEW.run_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM process_run WHERE id = NEW.run_id AND input_count > NEW.ordinal) THEN
    RAISE check_violation USING MESSAGE = 'process_run_input needs a process_run whose input_count has room for it';
  END IF;
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION process_run_input_guard FROM PUBLIC;
CREATE TRIGGER process_run_input_guard AFTER INSERT ON process_run_input FOR EACH ROW EXECUTE FUNCTION process_run_input_guard();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON process_run_input EXECUTE FUNCTION refuse_change();

-- One result over an exact subject, policy and validator.
CREATE TABLE validation_attestation (
  id uuid NOT NULL,
  run_id uuid,
  subject_kind text COLLATE "C" NOT NULL CHECK (subject_kind IN ('source_system', 'source_release', 'source_artifact', 'source_record', 'derived_artifact', 'process_contract', 'process_run', 'assertion', 'validation_attestation', 'release_manifest', 'evidence_edge', 'coverage_binding', 'intake_partition', 'intake_disposition', 'closure_report', 'curation_candidate', 'curation_proposal', 'curation_decision', 'curation_transaction', 'curation_release', 'entity', 'candidate_release')),
  subject_id uuid NOT NULL,
  subject_root text COLLATE "C" NOT NULL CHECK (length(subject_root) = 64),
  policy_root text COLLATE "C" NOT NULL CHECK (length(policy_root) = 64),
  validator text COLLATE "C" NOT NULL,
  result text COLLATE "C" NOT NULL CHECK (result IN ('passed', 'failed')),
  result_root text COLLATE "C" NOT NULL CHECK (length(result_root) = 64),
  details text COLLATE "C" NOT NULL,
  PRIMARY KEY (id),
  UNIQUE (id, subject_id, subject_root),
  FOREIGN KEY (run_id) REFERENCES process_run (id) ON DELETE RESTRICT DEFERRABLE,
  FOREIGN KEY (subject_id, subject_kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT DEFERRABLE
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON validation_attestation EXECUTE FUNCTION refuse_change();

-- A file's records, a set of records or a lineage table, by profile, count and root.
CREATE TABLE coverage_binding (
  id uuid NOT NULL,
  member_kind text COLLATE "C" NOT NULL CHECK (member_kind IN ('source_record', 'entity', 'record_set', 'lineage_pair', 'release_manifest')),
  membership_profile text COLLATE "C" NOT NULL,
  member_count bigint NOT NULL CHECK (member_count >= 0),
  membership_root text COLLATE "C" NOT NULL CHECK (length(membership_root) = 64),
  membership_blob text COLLATE "C" CHECK (length(membership_blob) = 64),
  details text COLLATE "C" NOT NULL,
  PRIMARY KEY (id),
  UNIQUE (id, member_count, membership_root)
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON coverage_binding EXECUTE FUNCTION refuse_change();

-- One typed link. A coverage binding holds its record-level pairs.
CREATE TABLE evidence_edge (
  id uuid NOT NULL,
  role text COLLATE "C" NOT NULL CHECK (role IN ('direct_source', 'transformation_input', 'curation_basis', 'boundary_basis', 'validation_subject', 'validation_result', 'rights_basis', 'attribution_basis', 'fixture_basis', 'negative_fixture_basis', 'exclusion_basis')),
  from_kind text COLLATE "C" NOT NULL CHECK (from_kind IN ('source_system', 'source_release', 'source_artifact', 'source_record', 'derived_artifact', 'process_contract', 'process_run', 'assertion', 'validation_attestation', 'release_manifest', 'evidence_edge', 'coverage_binding', 'intake_partition', 'intake_disposition', 'closure_report', 'curation_candidate', 'curation_proposal', 'curation_decision', 'curation_transaction', 'curation_release', 'entity', 'candidate_release')),
  from_id uuid NOT NULL,
  to_kind text COLLATE "C" NOT NULL CHECK (to_kind IN ('source_system', 'source_release', 'source_artifact', 'source_record', 'derived_artifact', 'process_contract', 'process_run', 'assertion', 'validation_attestation', 'release_manifest', 'evidence_edge', 'coverage_binding', 'intake_partition', 'intake_disposition', 'closure_report', 'curation_candidate', 'curation_proposal', 'curation_decision', 'curation_transaction', 'curation_release', 'entity', 'candidate_release')),
  to_id uuid NOT NULL,
  run_id uuid,
  coverage_id uuid,
  details text COLLATE "C" NOT NULL,
  PRIMARY KEY (id),
  FOREIGN KEY (from_id, from_kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT DEFERRABLE,
  FOREIGN KEY (to_id, to_kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT DEFERRABLE,
  FOREIGN KEY (run_id) REFERENCES process_run (id) ON DELETE RESTRICT DEFERRABLE,
  FOREIGN KEY (coverage_id) REFERENCES coverage_binding (id) ON DELETE RESTRICT DEFERRABLE,
  CONSTRAINT no_self_edge CHECK (from_id <> to_id),
  CONSTRAINT role_pair CHECK (CASE role
    WHEN 'direct_source' THEN (from_kind IN ('source_artifact', 'source_record', 'derived_artifact', 'coverage_binding', 'assertion', 'entity')) AND (to_kind IN ('derived_artifact', 'coverage_binding', 'entity'))
    WHEN 'transformation_input' THEN (from_kind IN ('source_artifact', 'source_record', 'derived_artifact', 'coverage_binding', 'assertion', 'curation_release')) AND (to_kind IN ('process_run'))
    WHEN 'curation_basis' THEN (from_kind IN ('source_artifact', 'source_record', 'derived_artifact', 'coverage_binding', 'assertion', 'entity', 'curation_candidate', 'curation_decision', 'curation_release')) AND (to_kind IN ('curation_proposal', 'curation_decision', 'process_run', 'coverage_binding', 'entity'))
    WHEN 'boundary_basis' THEN (from_kind IN ('source_artifact', 'source_record', 'derived_artifact', 'coverage_binding', 'assertion', 'entity')) AND (to_kind IN ('derived_artifact', 'coverage_binding', 'entity'))
    WHEN 'validation_subject' THEN (from_kind IN ('source_artifact', 'derived_artifact', 'coverage_binding', 'closure_report', 'candidate_release')) AND (to_kind IN ('process_run', 'validation_attestation'))
    WHEN 'validation_result' THEN (from_kind IN ('process_run', 'validation_attestation')) AND (to_kind IN ('validation_attestation', 'candidate_release', 'release_manifest'))
    WHEN 'rights_basis' THEN (from_kind IN ('assertion', 'source_artifact', 'source_record')) AND (to_kind IN ('source_release', 'source_artifact', 'candidate_release'))
    WHEN 'attribution_basis' THEN (from_kind IN ('assertion', 'source_artifact', 'source_record')) AND (to_kind IN ('source_release', 'source_artifact', 'candidate_release'))
    WHEN 'fixture_basis' THEN (from_kind IN ('source_artifact', 'source_record', 'coverage_binding', 'entity')) AND (to_kind IN ('assertion', 'candidate_release'))
    WHEN 'negative_fixture_basis' THEN (from_kind IN ('source_artifact', 'source_record', 'coverage_binding', 'entity')) AND (to_kind IN ('assertion', 'candidate_release'))
    WHEN 'exclusion_basis' THEN (from_kind IN ('assertion', 'process_contract', 'curation_decision', 'source_record')) AND (to_kind IN ('intake_disposition', 'intake_partition', 'coverage_binding'))
    ELSE FALSE END)
);
CREATE INDEX evidence_edge_by_from_id ON evidence_edge (from_id);
CREATE INDEX evidence_edge_by_to_id ON evidence_edge (to_id);
CREATE FUNCTION evidence_edge_guard() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  IF NEW.run_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM process_run WHERE id = NEW.run_id AND status = 'succeeded') THEN
    RAISE check_violation USING MESSAGE = 'evidence_edge needs a process_run whose status is succeeded';
  END IF;
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION evidence_edge_guard FROM PUBLIC;
CREATE TRIGGER evidence_edge_guard AFTER INSERT ON evidence_edge FOR EACH ROW EXECUTE FUNCTION evidence_edge_guard();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON evidence_edge EXECUTE FUNCTION refuse_change();

-- The split of one input of one run into included and excluded records.
CREATE TABLE intake_partition (
  id uuid NOT NULL,
  run_id uuid NOT NULL,
  universe_id uuid NOT NULL,
  universe_count bigint NOT NULL CHECK (universe_count >= 0),
  included_count bigint NOT NULL CHECK (included_count >= 0),
  excluded_count bigint NOT NULL CHECK (excluded_count >= 0),
  disposition_count bigint NOT NULL CHECK (disposition_count >= 0),
  PRIMARY KEY (id),
  FOREIGN KEY (run_id) REFERENCES process_run (id) ON DELETE RESTRICT DEFERRABLE,
  FOREIGN KEY (universe_id) REFERENCES coverage_binding (id) ON DELETE RESTRICT DEFERRABLE
);
CREATE FUNCTION intake_partition_guard() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  IF NEW.run_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM process_run WHERE id = NEW.run_id AND status = 'succeeded') THEN
    RAISE check_violation USING MESSAGE = 'intake_partition needs a process_run whose status is succeeded';
  END IF;
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION intake_partition_guard FROM PUBLIC;
CREATE TRIGGER intake_partition_guard AFTER INSERT ON intake_partition FOR EACH ROW EXECUTE FUNCTION intake_partition_guard();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON intake_partition EXECUTE FUNCTION refuse_change();

-- One group of a partition, with its result and reason.
CREATE TABLE intake_disposition (
  id uuid NOT NULL,
  partition_id uuid NOT NULL,
  ordinal bigint NOT NULL CHECK (ordinal >= 0),
  disposition text COLLATE "C" NOT NULL CHECK (disposition IN ('included', 'excluded')),
  reason text COLLATE "C" CHECK (reason IN ('out_of_scope', 'unused', 'duplicate', 'stale', 'unsafe', 'unverifiable', 'rights_blocked', 'negative_test')),
  coverage_id uuid NOT NULL,
  representatives_id uuid,
  details text COLLATE "C" NOT NULL,
  PRIMARY KEY (id),
  UNIQUE (partition_id, ordinal),
  FOREIGN KEY (partition_id) REFERENCES intake_partition (id) ON DELETE RESTRICT DEFERRABLE,
  FOREIGN KEY (coverage_id) REFERENCES coverage_binding (id) ON DELETE RESTRICT DEFERRABLE,
  FOREIGN KEY (representatives_id) REFERENCES coverage_binding (id) ON DELETE RESTRICT DEFERRABLE,
  CONSTRAINT reason_follows_disposition CHECK ((reason IS NOT NULL) = (disposition IN ('excluded')))
);
CREATE FUNCTION intake_disposition_guard() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  IF NEW.partition_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM intake_partition WHERE id = NEW.partition_id AND disposition_count > NEW.ordinal) THEN
    RAISE check_violation USING MESSAGE = 'intake_disposition needs a intake_partition whose disposition_count has room for it';
  END IF;
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION intake_disposition_guard FROM PUBLIC;
CREATE TRIGGER intake_disposition_guard AFTER INSERT ON intake_disposition FOR EACH ROW EXECUTE FUNCTION intake_disposition_guard();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON intake_disposition EXECUTE FUNCTION refuse_change();

-- A machine's suggestion and its score. It is evidence, never acceptance.
CREATE TABLE curation_candidate (
  id uuid NOT NULL,
  project text COLLATE "C" NOT NULL,
  generator text COLLATE "C" NOT NULL,
  score text COLLATE "C",
  payload text COLLATE "C" NOT NULL,
  payload_root text COLLATE "C" NOT NULL CHECK (length(payload_root) = 64),
  PRIMARY KEY (id)
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON curation_candidate EXECUTE FUNCTION refuse_change();

-- One revision of a proposal, with its frozen targets, actions and evidence.
CREATE TABLE curation_proposal (
  proposal_id uuid NOT NULL,
  revision bigint NOT NULL CHECK (revision >= 0),
  revision_id uuid NOT NULL,
  project text COLLATE "C" NOT NULL,
  parent_proposal_id uuid,
  parent_revision bigint CHECK (parent_revision >= 0),
  author text COLLATE "C" NOT NULL,
  reason text COLLATE "C" NOT NULL,
  action_count bigint NOT NULL CHECK (action_count >= 0),
  action_root text COLLATE "C" NOT NULL CHECK (length(action_root) = 64),
  evidence_root text COLLATE "C" NOT NULL CHECK (length(evidence_root) = 64),
  expected_state_root text COLLATE "C" NOT NULL CHECK (length(expected_state_root) = 64),
  payload_root text COLLATE "C" NOT NULL CHECK (length(payload_root) = 64),
  details text COLLATE "C" NOT NULL,
  PRIMARY KEY (proposal_id, revision),
  UNIQUE (revision_id),
  UNIQUE (proposal_id, revision, payload_root),
  FOREIGN KEY (parent_proposal_id, parent_revision) REFERENCES curation_proposal (proposal_id, revision) ON DELETE RESTRICT DEFERRABLE,
  CHECK ((parent_proposal_id IS NULL) = (parent_revision IS NULL))
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON curation_proposal EXECUTE FUNCTION refuse_change();

-- One typed action of a revision, on one frozen target.
CREATE TABLE curation_action (
  proposal_id uuid NOT NULL,
  revision bigint NOT NULL CHECK (revision >= 0),
  ordinal bigint NOT NULL CHECK (ordinal >= 0),
  kind text COLLATE "C" NOT NULL CHECK (kind IN ('set', 'add', 'retire', 'restore', 'merge')),
  target_kind text COLLATE "C" NOT NULL CHECK (target_kind IN ('source_system', 'source_release', 'source_artifact', 'source_record', 'derived_artifact', 'process_contract', 'process_run', 'assertion', 'validation_attestation', 'release_manifest', 'evidence_edge', 'coverage_binding', 'intake_partition', 'intake_disposition', 'closure_report', 'curation_candidate', 'curation_proposal', 'curation_decision', 'curation_transaction', 'curation_release', 'entity', 'candidate_release')),
  target_id uuid NOT NULL,
  payload text COLLATE "C" NOT NULL,
  action_root text COLLATE "C" NOT NULL CHECK (length(action_root) = 64),
  PRIMARY KEY (proposal_id, revision, ordinal),
  UNIQUE (proposal_id, revision, ordinal, action_root),
  FOREIGN KEY (proposal_id, revision) REFERENCES curation_proposal (proposal_id, revision) ON DELETE RESTRICT DEFERRABLE,
  FOREIGN KEY (target_id, target_kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT DEFERRABLE
);
CREATE FUNCTION curation_action_guard() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  IF NEW.proposal_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM curation_proposal WHERE proposal_id = NEW.proposal_id AND revision = NEW.revision AND action_count > NEW.ordinal) THEN
    RAISE check_violation USING MESSAGE = 'curation_action needs a curation_proposal whose action_count has room for it';
  END IF;
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION curation_action_guard FROM PUBLIC;
CREATE TRIGGER curation_action_guard AFTER INSERT ON curation_action FOR EACH ROW EXECUTE FUNCTION curation_action_guard();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON curation_action EXECUTE FUNCTION refuse_change();

-- The one row that names this ledger, its format and its contract.
CREATE TABLE ledger_identity (
  id uuid NOT NULL,
  format_version bigint NOT NULL CHECK (format_version >= 0),
  contract_root text COLLATE "C" NOT NULL CHECK (length(contract_root) = 64),
  PRIMARY KEY (id),
  UNIQUE (format_version)
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON ledger_identity EXECUTE FUNCTION refuse_change();

-- An output record that something cites on its own.
CREATE TABLE catalog_entity (
  id uuid NOT NULL,
  project text COLLATE "C" NOT NULL,
  namespace text COLLATE "C" NOT NULL,
  PRIMARY KEY (id)
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON catalog_entity EXECUTE FUNCTION refuse_change();

-- A frozen candidate, and the blob that lists its parts.
CREATE TABLE release_candidate (
  id uuid NOT NULL,
  project text COLLATE "C" NOT NULL,
  name text COLLATE "C" NOT NULL,
  blob text COLLATE "C" NOT NULL CHECK (length(blob) = 64),
  frozen text COLLATE "C" NOT NULL,
  PRIMARY KEY (id)
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON release_candidate EXECUTE FUNCTION refuse_change();

-- Binds a candidate's private audit root and public root to its policies.
CREATE TABLE provenance_release_manifest (
  id uuid NOT NULL,
  candidate_id uuid NOT NULL,
  private_audit_root text COLLATE "C" NOT NULL CHECK (length(private_audit_root) = 64),
  public_projection_root text COLLATE "C" NOT NULL CHECK (length(public_projection_root) = 64),
  policy_root text COLLATE "C" NOT NULL CHECK (length(policy_root) = 64),
  member_count bigint NOT NULL CHECK (member_count >= 0),
  member_root text COLLATE "C" NOT NULL CHECK (length(member_root) = 64),
  dependencies_id uuid NOT NULL,
  dependency_count bigint NOT NULL CHECK (dependency_count >= 0),
  historical_dependency_root text COLLATE "C" NOT NULL CHECK (length(historical_dependency_root) = 64),
  manifest_root text COLLATE "C" NOT NULL CHECK (length(manifest_root) = 64),
  public_manifest_sha256 text COLLATE "C" NOT NULL CHECK (length(public_manifest_sha256) = 64),
  details text COLLATE "C" NOT NULL,
  PRIMARY KEY (id),
  UNIQUE (id, candidate_id),
  UNIQUE (id, manifest_root, candidate_id, private_audit_root, public_projection_root),
  FOREIGN KEY (candidate_id) REFERENCES release_candidate (id) ON DELETE RESTRICT DEFERRABLE,
  FOREIGN KEY (dependencies_id, dependency_count, historical_dependency_root) REFERENCES coverage_binding (id, member_count, membership_root) ON DELETE RESTRICT DEFERRABLE
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON provenance_release_manifest EXECUTE FUNCTION refuse_change();

-- One member of a manifest's ordered inventory.
CREATE TABLE provenance_manifest_member (
  manifest_id uuid NOT NULL,
  ordinal bigint NOT NULL CHECK (ordinal >= 0),
  endpoint_kind text COLLATE "C" NOT NULL CHECK (endpoint_kind IN ('source_system', 'source_release', 'source_artifact', 'source_record', 'derived_artifact', 'process_contract', 'process_run', 'assertion', 'validation_attestation', 'release_manifest', 'evidence_edge', 'coverage_binding', 'intake_partition', 'intake_disposition', 'closure_report', 'curation_candidate', 'curation_proposal', 'curation_decision', 'curation_transaction', 'curation_release', 'entity', 'candidate_release')),
  endpoint_id uuid NOT NULL,
  PRIMARY KEY (manifest_id, ordinal),
  FOREIGN KEY (manifest_id) REFERENCES provenance_release_manifest (id) ON DELETE RESTRICT DEFERRABLE,
  FOREIGN KEY (endpoint_id, endpoint_kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT DEFERRABLE
);
CREATE FUNCTION provenance_manifest_member_guard() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  IF NEW.manifest_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM provenance_release_manifest WHERE id = NEW.manifest_id AND member_count > NEW.ordinal) THEN
    RAISE check_violation USING MESSAGE = 'provenance_manifest_member needs a provenance_release_manifest whose member_count has room for it';
  END IF;
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION provenance_manifest_member_guard FROM PUBLIC;
CREATE TRIGGER provenance_manifest_member_guard AFTER INSERT ON provenance_manifest_member FOR EACH ROW EXECUTE FUNCTION provenance_manifest_member_guard();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON provenance_manifest_member EXECUTE FUNCTION refuse_change();

-- The exact result of validating one candidate.
CREATE TABLE provenance_closure_report (
  id uuid NOT NULL,
  candidate_id uuid NOT NULL,
  private_audit_root text COLLATE "C" NOT NULL CHECK (length(private_audit_root) = 64),
  public_projection_root text COLLATE "C" CHECK (length(public_projection_root) = 64),
  blocking_count bigint NOT NULL CHECK (blocking_count >= 0),
  blocking text COLLATE "C" NOT NULL,
  report_root text COLLATE "C" NOT NULL CHECK (length(report_root) = 64),
  public_report_root text COLLATE "C" CHECK (length(public_report_root) = 64),
  PRIMARY KEY (id),
  UNIQUE (id, report_root, candidate_id, private_audit_root, public_projection_root),
  FOREIGN KEY (candidate_id) REFERENCES release_candidate (id) ON DELETE RESTRICT DEFERRABLE
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON provenance_closure_report EXECUTE FUNCTION refuse_change();

-- The keys, their roles and the quorum, from one change to the next.
CREATE TABLE authority_epoch (
  epoch bigint NOT NULL CHECK (epoch >= 0),
  quorum bigint NOT NULL CHECK (quorum >= 0),
  snapshot text COLLATE "C" NOT NULL,
  root text COLLATE "C" NOT NULL CHECK (length(root) = 64),
  details text COLLATE "C" NOT NULL,
  PRIMARY KEY (epoch),
  UNIQUE (epoch, root)
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON authority_epoch EXECUTE FUNCTION refuse_change();

-- Binds a manifest, a clean report, a passed attestation, an epoch and its approvals.
CREATE TABLE publication_authorization (
  id uuid NOT NULL,
  manifest_id uuid NOT NULL,
  manifest_root text COLLATE "C" NOT NULL CHECK (length(manifest_root) = 64),
  candidate_id uuid NOT NULL,
  private_audit_root text COLLATE "C" NOT NULL CHECK (length(private_audit_root) = 64),
  public_projection_root text COLLATE "C" NOT NULL CHECK (length(public_projection_root) = 64),
  report_id uuid NOT NULL,
  report_root text COLLATE "C" NOT NULL CHECK (length(report_root) = 64),
  attestation_id uuid NOT NULL,
  contract_root text COLLATE "C" NOT NULL CHECK (length(contract_root) = 64),
  authority_epoch bigint NOT NULL CHECK (authority_epoch >= 0),
  authority_root text COLLATE "C" NOT NULL CHECK (length(authority_root) = 64),
  approval_root text COLLATE "C" NOT NULL CHECK (length(approval_root) = 64),
  registry_entry_root text COLLATE "C" NOT NULL CHECK (length(registry_entry_root) = 64),
  authorization_root text COLLATE "C" NOT NULL CHECK (length(authorization_root) = 64),
  details text COLLATE "C" NOT NULL,
  PRIMARY KEY (id),
  UNIQUE (id, manifest_id, candidate_id),
  FOREIGN KEY (manifest_id, manifest_root, candidate_id, private_audit_root, public_projection_root) REFERENCES provenance_release_manifest (id, manifest_root, candidate_id, private_audit_root, public_projection_root) ON DELETE RESTRICT DEFERRABLE,
  FOREIGN KEY (report_id, report_root, candidate_id, private_audit_root, public_projection_root) REFERENCES provenance_closure_report (id, report_root, candidate_id, private_audit_root, public_projection_root) ON DELETE RESTRICT DEFERRABLE,
  FOREIGN KEY (attestation_id, report_id, report_root) REFERENCES validation_attestation (id, subject_id, subject_root) ON DELETE RESTRICT DEFERRABLE,
  FOREIGN KEY (authority_epoch, authority_root) REFERENCES authority_epoch (epoch, root) ON DELETE RESTRICT DEFERRABLE
);
CREATE FUNCTION publication_authorization_guard() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  IF NEW.report_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM provenance_closure_report WHERE id = NEW.report_id AND report_root = NEW.report_root AND candidate_id = NEW.candidate_id AND private_audit_root = NEW.private_audit_root AND public_projection_root = NEW.public_projection_root AND blocking_count = 0) THEN
    RAISE check_violation USING MESSAGE = 'publication_authorization needs a provenance_closure_report whose blocking_count is 0';
  END IF;
  IF NEW.attestation_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM validation_attestation WHERE id = NEW.attestation_id AND subject_id = NEW.report_id AND subject_root = NEW.report_root AND result = 'passed') THEN
    RAISE check_violation USING MESSAGE = 'publication_authorization needs a validation_attestation whose result is passed';
  END IF;
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION publication_authorization_guard FROM PUBLIC;
CREATE TRIGGER publication_authorization_guard AFTER INSERT ON publication_authorization FOR EACH ROW EXECUTE FUNCTION publication_authorization_guard();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON publication_authorization EXECUTE FUNCTION refuse_change();

-- One reviewer's signed verdict on the exact bytes of a revision.
CREATE TABLE curation_review (
  id uuid NOT NULL,
  proposal_id uuid NOT NULL,
  revision bigint NOT NULL CHECK (revision >= 0),
  payload_root text COLLATE "C" NOT NULL CHECK (length(payload_root) = 64),
  reviewer text COLLATE "C" NOT NULL,
  verdict text COLLATE "C" NOT NULL CHECK (verdict IN ('approved', 'rejected')),
  authority_epoch bigint NOT NULL CHECK (authority_epoch >= 0),
  authority_root text COLLATE "C" NOT NULL CHECK (length(authority_root) = 64),
  approval_root text COLLATE "C" NOT NULL CHECK (length(approval_root) = 64),
  signature text COLLATE "C" NOT NULL,
  details text COLLATE "C" NOT NULL,
  PRIMARY KEY (id),
  FOREIGN KEY (proposal_id, revision, payload_root) REFERENCES curation_proposal (proposal_id, revision, payload_root) ON DELETE RESTRICT DEFERRABLE,
  FOREIGN KEY (authority_epoch, authority_root) REFERENCES authority_epoch (epoch, root) ON DELETE RESTRICT DEFERRABLE
);
CREATE INDEX curation_review_by_proposal_id_revision ON curation_review (proposal_id, revision);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON curation_review EXECUTE FUNCTION refuse_change();

-- The result of a quorum over an exact inventory of reviews.
CREATE TABLE curation_decision (
  id uuid NOT NULL,
  proposal_id uuid NOT NULL,
  revision bigint NOT NULL CHECK (revision >= 0),
  payload_root text COLLATE "C" NOT NULL CHECK (length(payload_root) = 64),
  outcome text COLLATE "C" NOT NULL CHECK (outcome IN ('accepted', 'rejected')),
  authority_epoch bigint NOT NULL CHECK (authority_epoch >= 0),
  authority_root text COLLATE "C" NOT NULL CHECK (length(authority_root) = 64),
  review_count bigint NOT NULL CHECK (review_count >= 0),
  review_root text COLLATE "C" NOT NULL CHECK (length(review_root) = 64),
  decision_root text COLLATE "C" NOT NULL CHECK (length(decision_root) = 64),
  details text COLLATE "C" NOT NULL,
  PRIMARY KEY (id),
  UNIQUE (proposal_id, revision, authority_epoch),
  UNIQUE (id, decision_root, proposal_id, revision, authority_epoch),
  FOREIGN KEY (proposal_id, revision, payload_root) REFERENCES curation_proposal (proposal_id, revision, payload_root) ON DELETE RESTRICT DEFERRABLE,
  FOREIGN KEY (authority_epoch, authority_root) REFERENCES authority_epoch (epoch, root) ON DELETE RESTRICT DEFERRABLE
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON curation_decision EXECUTE FUNCTION refuse_change();

-- One attempt to apply an accepted decision, whole or not at all.
CREATE TABLE curation_transaction (
  id uuid NOT NULL,
  project text COLLATE "C" NOT NULL,
  decision_id uuid NOT NULL,
  decision_root text COLLATE "C" NOT NULL CHECK (length(decision_root) = 64),
  proposal_id uuid NOT NULL,
  revision bigint NOT NULL CHECK (revision >= 0),
  authority_epoch bigint NOT NULL CHECK (authority_epoch >= 0),
  status text COLLATE "C" NOT NULL CHECK (status IN ('applied', 'application_failed')),
  expected_state_root text COLLATE "C" NOT NULL CHECK (length(expected_state_root) = 64),
  idempotency_root text COLLATE "C" CHECK (length(idempotency_root) = 64),
  action_count bigint NOT NULL CHECK (action_count >= 0),
  result_root text COLLATE "C" NOT NULL CHECK (length(result_root) = 64),
  details text COLLATE "C" NOT NULL,
  PRIMARY KEY (id),
  UNIQUE (idempotency_root),
  UNIQUE (id, proposal_id, revision),
  FOREIGN KEY (decision_id, decision_root, proposal_id, revision, authority_epoch) REFERENCES curation_decision (id, decision_root, proposal_id, revision, authority_epoch) ON DELETE RESTRICT DEFERRABLE,
  CONSTRAINT idempotency_root_follows_status CHECK ((idempotency_root IS NOT NULL) = (status IN ('applied'))),
  CONSTRAINT failed_has_no_action CHECK (status = 'applied' OR action_count = 0)
);
CREATE FUNCTION curation_transaction_guard() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  IF NEW.decision_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM curation_decision WHERE id = NEW.decision_id AND decision_root = NEW.decision_root AND proposal_id = NEW.proposal_id AND revision = NEW.revision AND authority_epoch = NEW.authority_epoch AND outcome = 'accepted') THEN
    RAISE check_violation USING MESSAGE = 'curation_transaction needs a curation_decision whose outcome is accepted';
  END IF;
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION curation_transaction_guard FROM PUBLIC;
CREATE TRIGGER curation_transaction_guard AFTER INSERT ON curation_transaction FOR EACH ROW EXECUTE FUNCTION curation_transaction_guard();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON curation_transaction EXECUTE FUNCTION refuse_change();

-- The result of one reviewed action in an applied transaction.
CREATE TABLE curation_transaction_action (
  transaction_id uuid NOT NULL,
  ordinal bigint NOT NULL CHECK (ordinal >= 0),
  proposal_id uuid NOT NULL,
  revision bigint NOT NULL CHECK (revision >= 0),
  action_root text COLLATE "C" NOT NULL CHECK (length(action_root) = 64),
  result text COLLATE "C" NOT NULL,
  PRIMARY KEY (transaction_id, ordinal),
  FOREIGN KEY (transaction_id, proposal_id, revision) REFERENCES curation_transaction (id, proposal_id, revision) ON DELETE RESTRICT DEFERRABLE,
  FOREIGN KEY (proposal_id, revision, ordinal, action_root) REFERENCES curation_action (proposal_id, revision, ordinal, action_root) ON DELETE RESTRICT DEFERRABLE
);
CREATE FUNCTION curation_transaction_action_guard() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  IF NEW.transaction_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM curation_transaction WHERE id = NEW.transaction_id AND proposal_id = NEW.proposal_id AND revision = NEW.revision AND status = 'applied') THEN
    RAISE check_violation USING MESSAGE = 'curation_transaction_action needs a curation_transaction whose status is applied';
  END IF;
  IF NEW.transaction_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM curation_transaction WHERE id = NEW.transaction_id AND proposal_id = NEW.proposal_id AND revision = NEW.revision AND action_count > NEW.ordinal) THEN
    RAISE check_violation USING MESSAGE = 'curation_transaction_action needs a curation_transaction whose action_count has room for it';
  END IF;
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION curation_transaction_action_guard FROM PUBLIC;
CREATE TRIGGER curation_transaction_action_guard AFTER INSERT ON curation_transaction_action FOR EACH ROW EXECUTE FUNCTION curation_transaction_action_guard();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON curation_transaction_action EXECUTE FUNCTION refuse_change();

-- A parent, an ordered delta of transactions and the state that results.
CREATE TABLE curation_release (
  id uuid NOT NULL,
  project text COLLATE "C" NOT NULL,
  name text COLLATE "C" NOT NULL,
  version text COLLATE "C" NOT NULL,
  parent_id uuid,
  parent_release_witness_root text COLLATE "C" NOT NULL CHECK (length(parent_release_witness_root) = 64),
  transaction_count bigint NOT NULL CHECK (transaction_count >= 0),
  transaction_root text COLLATE "C" NOT NULL CHECK (length(transaction_root) = 64),
  state_root text COLLATE "C" NOT NULL CHECK (length(state_root) = 64),
  manifest_id uuid NOT NULL,
  candidate_id uuid NOT NULL,
  authorization_id uuid NOT NULL,
  details text COLLATE "C" NOT NULL,
  PRIMARY KEY (id),
  UNIQUE (project, name, version),
  FOREIGN KEY (parent_id) REFERENCES curation_release (id) ON DELETE RESTRICT DEFERRABLE,
  FOREIGN KEY (manifest_id, candidate_id) REFERENCES provenance_release_manifest (id, candidate_id) ON DELETE RESTRICT DEFERRABLE,
  FOREIGN KEY (authorization_id, manifest_id, candidate_id) REFERENCES publication_authorization (id, manifest_id, candidate_id) ON DELETE RESTRICT DEFERRABLE
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON curation_release EXECUTE FUNCTION refuse_change();

-- One member of a curation release's ordered delta.
CREATE TABLE curation_release_transaction (
  release_id uuid NOT NULL,
  ordinal bigint NOT NULL CHECK (ordinal >= 0),
  transaction_id uuid NOT NULL,
  PRIMARY KEY (release_id, ordinal),
  UNIQUE (release_id, transaction_id),
  FOREIGN KEY (release_id) REFERENCES curation_release (id) ON DELETE RESTRICT DEFERRABLE,
  FOREIGN KEY (transaction_id) REFERENCES curation_transaction (id) ON DELETE RESTRICT DEFERRABLE
);
CREATE FUNCTION curation_release_transaction_guard() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  IF NEW.release_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM curation_release WHERE id = NEW.release_id AND transaction_count > NEW.ordinal) THEN
    RAISE check_violation USING MESSAGE = 'curation_release_transaction needs a curation_release whose transaction_count has room for it';
  END IF;
  IF NEW.transaction_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM curation_transaction WHERE id = NEW.transaction_id AND status = 'applied') THEN
    RAISE check_violation USING MESSAGE = 'curation_release_transaction needs a curation_transaction whose status is applied';
  END IF;
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION curation_release_transaction_guard FROM PUBLIC;
CREATE TRIGGER curation_release_transaction_guard AFTER INSERT ON curation_release_transaction FOR EACH ROW EXECUTE FUNCTION curation_release_transaction_guard();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON curation_release_transaction EXECUTE FUNCTION refuse_change();

-- One link of a hash-chained stream, with exactly one typed subject.
CREATE TABLE curation_event (
  id uuid NOT NULL,
  stream text COLLATE "C" NOT NULL,
  sequence bigint NOT NULL CHECK (sequence >= 0),
  previous_sequence bigint CHECK (previous_sequence >= 0),
  previous_id uuid,
  previous_root text COLLATE "C" CHECK (length(previous_root) = 64),
  kind text COLLATE "C" NOT NULL CHECK (kind IN ('proposal_submitted', 'proposal_withdrawn', 'proposal_superseded', 'review_recorded', 'decision_recorded', 'applied', 'application_failed', 'published')),
  proposal_id uuid,
  revision bigint CHECK (revision >= 0),
  successor_proposal_id uuid,
  successor_revision bigint CHECK (successor_revision >= 0),
  review_id uuid,
  decision_id uuid,
  transaction_id uuid,
  release_id uuid,
  payload text COLLATE "C" NOT NULL,
  root text COLLATE "C" NOT NULL CHECK (length(root) = 64),
  PRIMARY KEY (id),
  UNIQUE (stream, sequence),
  UNIQUE (stream, sequence, id, root),
  FOREIGN KEY (stream, previous_sequence, previous_id, previous_root) REFERENCES curation_event (stream, sequence, id, root) ON DELETE RESTRICT DEFERRABLE,
  CHECK ((previous_sequence IS NULL) = (previous_id IS NULL)),
  CHECK ((previous_id IS NULL) = (previous_root IS NULL)),
  FOREIGN KEY (proposal_id, revision) REFERENCES curation_proposal (proposal_id, revision) ON DELETE RESTRICT DEFERRABLE,
  CHECK ((proposal_id IS NULL) = (revision IS NULL)),
  FOREIGN KEY (successor_proposal_id, successor_revision) REFERENCES curation_proposal (proposal_id, revision) ON DELETE RESTRICT DEFERRABLE,
  CHECK ((successor_proposal_id IS NULL) = (successor_revision IS NULL)),
  FOREIGN KEY (review_id) REFERENCES curation_review (id) ON DELETE RESTRICT DEFERRABLE,
  FOREIGN KEY (decision_id) REFERENCES curation_decision (id) ON DELETE RESTRICT DEFERRABLE,
  FOREIGN KEY (transaction_id) REFERENCES curation_transaction (id) ON DELETE RESTRICT DEFERRABLE,
  FOREIGN KEY (release_id) REFERENCES curation_release (id) ON DELETE RESTRICT DEFERRABLE,
  CONSTRAINT proposal_id_follows_kind CHECK ((proposal_id IS NOT NULL) = (kind IN ('proposal_submitted', 'proposal_withdrawn', 'proposal_superseded'))),
  CONSTRAINT revision_follows_kind CHECK ((revision IS NOT NULL) = (kind IN ('proposal_submitted', 'proposal_withdrawn', 'proposal_superseded'))),
  CONSTRAINT successor_proposal_id_follows_kind CHECK ((successor_proposal_id IS NOT NULL) = (kind IN ('proposal_superseded'))),
  CONSTRAINT successor_revision_follows_kind CHECK ((successor_revision IS NOT NULL) = (kind IN ('proposal_superseded'))),
  CONSTRAINT review_id_follows_kind CHECK ((review_id IS NOT NULL) = (kind IN ('review_recorded'))),
  CONSTRAINT decision_id_follows_kind CHECK ((decision_id IS NOT NULL) = (kind IN ('decision_recorded'))),
  CONSTRAINT transaction_id_follows_kind CHECK ((transaction_id IS NOT NULL) = (kind IN ('applied', 'application_failed'))),
  CONSTRAINT release_id_follows_kind CHECK ((release_id IS NOT NULL) = (kind IN ('published'))),
  CONSTRAINT unbroken_sequence CHECK (sequence = COALESCE(previous_sequence, 0) + 1)
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON curation_event EXECUTE FUNCTION refuse_change();

-- What a curation release says of one target. It can be rebuilt from the releases.
CREATE TABLE curation_effective_state (
  release_id uuid NOT NULL,
  domain text COLLATE "C" NOT NULL,
  target_kind text COLLATE "C" NOT NULL CHECK (target_kind IN ('source_system', 'source_release', 'source_artifact', 'source_record', 'derived_artifact', 'process_contract', 'process_run', 'assertion', 'validation_attestation', 'release_manifest', 'evidence_edge', 'coverage_binding', 'intake_partition', 'intake_disposition', 'closure_report', 'curation_candidate', 'curation_proposal', 'curation_decision', 'curation_transaction', 'curation_release', 'entity', 'candidate_release')),
  target_id uuid NOT NULL,
  state text COLLATE "C" NOT NULL,
  PRIMARY KEY (release_id, domain, target_id),
  FOREIGN KEY (release_id) REFERENCES curation_release (id) ON DELETE RESTRICT DEFERRABLE,
  FOREIGN KEY (target_id, target_kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT DEFERRABLE
);

-- One approver's signed acceptance of a candidate under a name and version.
CREATE TABLE registry_entry (
  id uuid NOT NULL,
  project text COLLATE "C" NOT NULL,
  name text COLLATE "C" NOT NULL,
  version text COLLATE "C" NOT NULL,
  candidate_id uuid NOT NULL,
  authority_epoch bigint NOT NULL CHECK (authority_epoch >= 0),
  approver text COLLATE "C" NOT NULL,
  entry text COLLATE "C" NOT NULL,
  entry_root text COLLATE "C" NOT NULL CHECK (length(entry_root) = 64),
  signature text COLLATE "C" NOT NULL,
  details text COLLATE "C" NOT NULL,
  PRIMARY KEY (id),
  FOREIGN KEY (candidate_id) REFERENCES release_candidate (id) ON DELETE RESTRICT DEFERRABLE,
  FOREIGN KEY (authority_epoch) REFERENCES authority_epoch (epoch) ON DELETE RESTRICT DEFERRABLE
);
CREATE INDEX registry_entry_by_project_name_version ON registry_entry (project, name, version);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON registry_entry EXECUTE FUNCTION refuse_change();

-- The claim on a name and version. Inserting it is the moment of publication.
CREATE TABLE published_release (
  project text COLLATE "C" NOT NULL,
  name text COLLATE "C" NOT NULL,
  version text COLLATE "C" NOT NULL,
  ordinal bigint NOT NULL CHECK (ordinal >= 0),
  candidate_id uuid NOT NULL,
  manifest_id uuid NOT NULL,
  authorization_id uuid NOT NULL,
  published text COLLATE "C" NOT NULL,
  details text COLLATE "C" NOT NULL,
  PRIMARY KEY (project, name, version),
  UNIQUE (ordinal),
  FOREIGN KEY (authorization_id, manifest_id, candidate_id) REFERENCES publication_authorization (id, manifest_id, candidate_id) ON DELETE RESTRICT DEFERRABLE
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON published_release EXECUTE FUNCTION refuse_change();

-- Work that need not be done again.
CREATE TABLE cache_entry (
  namespace text COLLATE "C" NOT NULL,
  key text COLLATE "C" NOT NULL CHECK (length(key) = 64),
  run_id uuid,
  value text COLLATE "C" NOT NULL,
  PRIMARY KEY (namespace, key),
  FOREIGN KEY (run_id) REFERENCES process_run (id) ON DELETE RESTRICT DEFERRABLE
);

-- What a trial found, as a JSON blob, by the digest of the execution and the rules that it tested.
CREATE TABLE trial_verdict (
  key text COLLATE "C" NOT NULL CHECK (length(key) = 64),
  verdict text COLLATE "C" NOT NULL CHECK (length(verdict) = 64),
  PRIMARY KEY (key)
);

-- A blocked or superseded candidate whose blobs need not be kept.
CREATE TABLE freed_candidate (
  candidate_id uuid NOT NULL,
  PRIMARY KEY (candidate_id),
  FOREIGN KEY (candidate_id) REFERENCES release_candidate (id) ON DELETE RESTRICT DEFERRABLE
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON freed_candidate EXECUTE FUNCTION refuse_change();

-- A blob that an erasure removed, and the blobs that stand in for it.
CREATE TABLE tombstone (
  blob text COLLATE "C" NOT NULL CHECK (length(blob) = 64),
  erasure_id uuid NOT NULL,
  remains text COLLATE "C" NOT NULL,
  PRIMARY KEY (blob),
  FOREIGN KEY (erasure_id) REFERENCES provenance_assertion (id) ON DELETE RESTRICT DEFERRABLE
);

-- The graph that the last run in one checkout selected.
CREATE TABLE workspace_selection (
  workspace text COLLATE "C" NOT NULL,
  project text COLLATE "C" NOT NULL,
  graph text COLLATE "C" NOT NULL CHECK (length(graph) = 64),
  PRIMARY KEY (workspace)
);

-- A token of the HTTP API, by its hash, and the key that it acts for.
CREATE TABLE access_token (
  sha256 text COLLATE "C" NOT NULL CHECK (length(sha256) = 64),
  fingerprint text COLLATE "C" NOT NULL,
  revoked boolean NOT NULL,
  details text COLLATE "C" NOT NULL,
  PRIMARY KEY (sha256)
);

CREATE TABLE bridge_source_system (
  id uuid PRIMARY KEY REFERENCES source_system (id) ON DELETE RESTRICT,
  kind text COLLATE "C" NOT NULL CHECK (kind = 'source_system'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON bridge_source_system EXECUTE FUNCTION refuse_change();
CREATE FUNCTION register_source_system() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'source_system');
  INSERT INTO bridge_source_system (id, kind) VALUES (NEW.id, 'source_system');
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION register_source_system FROM PUBLIC;
CREATE TRIGGER register_source_system AFTER INSERT ON source_system FOR EACH ROW EXECUTE FUNCTION register_source_system();

CREATE TABLE bridge_source_release (
  id uuid PRIMARY KEY REFERENCES source_release (id) ON DELETE RESTRICT,
  kind text COLLATE "C" NOT NULL CHECK (kind = 'source_release'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON bridge_source_release EXECUTE FUNCTION refuse_change();
CREATE FUNCTION register_source_release() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'source_release');
  INSERT INTO bridge_source_release (id, kind) VALUES (NEW.id, 'source_release');
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION register_source_release FROM PUBLIC;
CREATE TRIGGER register_source_release AFTER INSERT ON source_release FOR EACH ROW EXECUTE FUNCTION register_source_release();

CREATE TABLE bridge_source_artifact (
  id uuid PRIMARY KEY REFERENCES source_artifact (id) ON DELETE RESTRICT,
  kind text COLLATE "C" NOT NULL CHECK (kind = 'source_artifact'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON bridge_source_artifact EXECUTE FUNCTION refuse_change();
CREATE FUNCTION register_source_artifact() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'source_artifact');
  INSERT INTO bridge_source_artifact (id, kind) VALUES (NEW.id, 'source_artifact');
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION register_source_artifact FROM PUBLIC;
CREATE TRIGGER register_source_artifact AFTER INSERT ON source_artifact FOR EACH ROW EXECUTE FUNCTION register_source_artifact();

CREATE TABLE bridge_source_record (
  id uuid PRIMARY KEY REFERENCES source_record (id) ON DELETE RESTRICT,
  kind text COLLATE "C" NOT NULL CHECK (kind = 'source_record'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON bridge_source_record EXECUTE FUNCTION refuse_change();
CREATE FUNCTION register_source_record() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'source_record');
  INSERT INTO bridge_source_record (id, kind) VALUES (NEW.id, 'source_record');
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION register_source_record FROM PUBLIC;
CREATE TRIGGER register_source_record AFTER INSERT ON source_record FOR EACH ROW EXECUTE FUNCTION register_source_record();

CREATE TABLE bridge_derived_artifact (
  id uuid PRIMARY KEY REFERENCES derived_artifact (id) ON DELETE RESTRICT,
  kind text COLLATE "C" NOT NULL CHECK (kind = 'derived_artifact'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON bridge_derived_artifact EXECUTE FUNCTION refuse_change();
CREATE FUNCTION register_derived_artifact() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'derived_artifact');
  INSERT INTO bridge_derived_artifact (id, kind) VALUES (NEW.id, 'derived_artifact');
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION register_derived_artifact FROM PUBLIC;
CREATE TRIGGER register_derived_artifact AFTER INSERT ON derived_artifact FOR EACH ROW EXECUTE FUNCTION register_derived_artifact();

CREATE TABLE bridge_process_contract (
  id uuid PRIMARY KEY REFERENCES process_contract (id) ON DELETE RESTRICT,
  kind text COLLATE "C" NOT NULL CHECK (kind = 'process_contract'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON bridge_process_contract EXECUTE FUNCTION refuse_change();
CREATE FUNCTION register_process_contract() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'process_contract');
  INSERT INTO bridge_process_contract (id, kind) VALUES (NEW.id, 'process_contract');
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION register_process_contract FROM PUBLIC;
CREATE TRIGGER register_process_contract AFTER INSERT ON process_contract FOR EACH ROW EXECUTE FUNCTION register_process_contract();

CREATE TABLE bridge_process_run (
  id uuid PRIMARY KEY REFERENCES process_run (id) ON DELETE RESTRICT,
  kind text COLLATE "C" NOT NULL CHECK (kind = 'process_run'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON bridge_process_run EXECUTE FUNCTION refuse_change();
CREATE FUNCTION register_process_run() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'process_run');
  INSERT INTO bridge_process_run (id, kind) VALUES (NEW.id, 'process_run');
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION register_process_run FROM PUBLIC;
CREATE TRIGGER register_process_run AFTER INSERT ON process_run FOR EACH ROW EXECUTE FUNCTION register_process_run();

CREATE TABLE bridge_assertion (
  id uuid PRIMARY KEY REFERENCES provenance_assertion (id) ON DELETE RESTRICT,
  kind text COLLATE "C" NOT NULL CHECK (kind = 'assertion'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON bridge_assertion EXECUTE FUNCTION refuse_change();
CREATE FUNCTION register_assertion() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'assertion');
  INSERT INTO bridge_assertion (id, kind) VALUES (NEW.id, 'assertion');
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION register_assertion FROM PUBLIC;
CREATE TRIGGER register_assertion AFTER INSERT ON provenance_assertion FOR EACH ROW EXECUTE FUNCTION register_assertion();

CREATE TABLE bridge_validation_attestation (
  id uuid PRIMARY KEY REFERENCES validation_attestation (id) ON DELETE RESTRICT,
  kind text COLLATE "C" NOT NULL CHECK (kind = 'validation_attestation'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON bridge_validation_attestation EXECUTE FUNCTION refuse_change();
CREATE FUNCTION register_validation_attestation() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'validation_attestation');
  INSERT INTO bridge_validation_attestation (id, kind) VALUES (NEW.id, 'validation_attestation');
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION register_validation_attestation FROM PUBLIC;
CREATE TRIGGER register_validation_attestation AFTER INSERT ON validation_attestation FOR EACH ROW EXECUTE FUNCTION register_validation_attestation();

CREATE TABLE bridge_release_manifest (
  id uuid PRIMARY KEY REFERENCES provenance_release_manifest (id) ON DELETE RESTRICT,
  kind text COLLATE "C" NOT NULL CHECK (kind = 'release_manifest'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON bridge_release_manifest EXECUTE FUNCTION refuse_change();
CREATE FUNCTION register_release_manifest() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'release_manifest');
  INSERT INTO bridge_release_manifest (id, kind) VALUES (NEW.id, 'release_manifest');
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION register_release_manifest FROM PUBLIC;
CREATE TRIGGER register_release_manifest AFTER INSERT ON provenance_release_manifest FOR EACH ROW EXECUTE FUNCTION register_release_manifest();

CREATE TABLE bridge_evidence_edge (
  id uuid PRIMARY KEY REFERENCES evidence_edge (id) ON DELETE RESTRICT,
  kind text COLLATE "C" NOT NULL CHECK (kind = 'evidence_edge'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON bridge_evidence_edge EXECUTE FUNCTION refuse_change();
CREATE FUNCTION register_evidence_edge() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'evidence_edge');
  INSERT INTO bridge_evidence_edge (id, kind) VALUES (NEW.id, 'evidence_edge');
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION register_evidence_edge FROM PUBLIC;
CREATE TRIGGER register_evidence_edge AFTER INSERT ON evidence_edge FOR EACH ROW EXECUTE FUNCTION register_evidence_edge();

CREATE TABLE bridge_coverage_binding (
  id uuid PRIMARY KEY REFERENCES coverage_binding (id) ON DELETE RESTRICT,
  kind text COLLATE "C" NOT NULL CHECK (kind = 'coverage_binding'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON bridge_coverage_binding EXECUTE FUNCTION refuse_change();
CREATE FUNCTION register_coverage_binding() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'coverage_binding');
  INSERT INTO bridge_coverage_binding (id, kind) VALUES (NEW.id, 'coverage_binding');
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION register_coverage_binding FROM PUBLIC;
CREATE TRIGGER register_coverage_binding AFTER INSERT ON coverage_binding FOR EACH ROW EXECUTE FUNCTION register_coverage_binding();

CREATE TABLE bridge_intake_partition (
  id uuid PRIMARY KEY REFERENCES intake_partition (id) ON DELETE RESTRICT,
  kind text COLLATE "C" NOT NULL CHECK (kind = 'intake_partition'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON bridge_intake_partition EXECUTE FUNCTION refuse_change();
CREATE FUNCTION register_intake_partition() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'intake_partition');
  INSERT INTO bridge_intake_partition (id, kind) VALUES (NEW.id, 'intake_partition');
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION register_intake_partition FROM PUBLIC;
CREATE TRIGGER register_intake_partition AFTER INSERT ON intake_partition FOR EACH ROW EXECUTE FUNCTION register_intake_partition();

CREATE TABLE bridge_intake_disposition (
  id uuid PRIMARY KEY REFERENCES intake_disposition (id) ON DELETE RESTRICT,
  kind text COLLATE "C" NOT NULL CHECK (kind = 'intake_disposition'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON bridge_intake_disposition EXECUTE FUNCTION refuse_change();
CREATE FUNCTION register_intake_disposition() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'intake_disposition');
  INSERT INTO bridge_intake_disposition (id, kind) VALUES (NEW.id, 'intake_disposition');
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION register_intake_disposition FROM PUBLIC;
CREATE TRIGGER register_intake_disposition AFTER INSERT ON intake_disposition FOR EACH ROW EXECUTE FUNCTION register_intake_disposition();

CREATE TABLE bridge_closure_report (
  id uuid PRIMARY KEY REFERENCES provenance_closure_report (id) ON DELETE RESTRICT,
  kind text COLLATE "C" NOT NULL CHECK (kind = 'closure_report'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON bridge_closure_report EXECUTE FUNCTION refuse_change();
CREATE FUNCTION register_closure_report() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'closure_report');
  INSERT INTO bridge_closure_report (id, kind) VALUES (NEW.id, 'closure_report');
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION register_closure_report FROM PUBLIC;
CREATE TRIGGER register_closure_report AFTER INSERT ON provenance_closure_report FOR EACH ROW EXECUTE FUNCTION register_closure_report();

CREATE TABLE bridge_curation_candidate (
  id uuid PRIMARY KEY REFERENCES curation_candidate (id) ON DELETE RESTRICT,
  kind text COLLATE "C" NOT NULL CHECK (kind = 'curation_candidate'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON bridge_curation_candidate EXECUTE FUNCTION refuse_change();
CREATE FUNCTION register_curation_candidate() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'curation_candidate');
  INSERT INTO bridge_curation_candidate (id, kind) VALUES (NEW.id, 'curation_candidate');
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION register_curation_candidate FROM PUBLIC;
CREATE TRIGGER register_curation_candidate AFTER INSERT ON curation_candidate FOR EACH ROW EXECUTE FUNCTION register_curation_candidate();

CREATE TABLE bridge_curation_proposal (
  id uuid PRIMARY KEY REFERENCES curation_proposal (revision_id) ON DELETE RESTRICT,
  kind text COLLATE "C" NOT NULL CHECK (kind = 'curation_proposal'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON bridge_curation_proposal EXECUTE FUNCTION refuse_change();
CREATE FUNCTION register_curation_proposal() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.revision_id, 'curation_proposal');
  INSERT INTO bridge_curation_proposal (id, kind) VALUES (NEW.revision_id, 'curation_proposal');
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION register_curation_proposal FROM PUBLIC;
CREATE TRIGGER register_curation_proposal AFTER INSERT ON curation_proposal FOR EACH ROW EXECUTE FUNCTION register_curation_proposal();

CREATE TABLE bridge_curation_decision (
  id uuid PRIMARY KEY REFERENCES curation_decision (id) ON DELETE RESTRICT,
  kind text COLLATE "C" NOT NULL CHECK (kind = 'curation_decision'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON bridge_curation_decision EXECUTE FUNCTION refuse_change();
CREATE FUNCTION register_curation_decision() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'curation_decision');
  INSERT INTO bridge_curation_decision (id, kind) VALUES (NEW.id, 'curation_decision');
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION register_curation_decision FROM PUBLIC;
CREATE TRIGGER register_curation_decision AFTER INSERT ON curation_decision FOR EACH ROW EXECUTE FUNCTION register_curation_decision();

CREATE TABLE bridge_curation_transaction (
  id uuid PRIMARY KEY REFERENCES curation_transaction (id) ON DELETE RESTRICT,
  kind text COLLATE "C" NOT NULL CHECK (kind = 'curation_transaction'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON bridge_curation_transaction EXECUTE FUNCTION refuse_change();
CREATE FUNCTION register_curation_transaction() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'curation_transaction');
  INSERT INTO bridge_curation_transaction (id, kind) VALUES (NEW.id, 'curation_transaction');
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION register_curation_transaction FROM PUBLIC;
CREATE TRIGGER register_curation_transaction AFTER INSERT ON curation_transaction FOR EACH ROW EXECUTE FUNCTION register_curation_transaction();

CREATE TABLE bridge_curation_release (
  id uuid PRIMARY KEY REFERENCES curation_release (id) ON DELETE RESTRICT,
  kind text COLLATE "C" NOT NULL CHECK (kind = 'curation_release'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON bridge_curation_release EXECUTE FUNCTION refuse_change();
CREATE FUNCTION register_curation_release() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'curation_release');
  INSERT INTO bridge_curation_release (id, kind) VALUES (NEW.id, 'curation_release');
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION register_curation_release FROM PUBLIC;
CREATE TRIGGER register_curation_release AFTER INSERT ON curation_release FOR EACH ROW EXECUTE FUNCTION register_curation_release();

CREATE TABLE bridge_entity (
  id uuid PRIMARY KEY REFERENCES catalog_entity (id) ON DELETE RESTRICT,
  kind text COLLATE "C" NOT NULL CHECK (kind = 'entity'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON bridge_entity EXECUTE FUNCTION refuse_change();
CREATE FUNCTION register_entity() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'entity');
  INSERT INTO bridge_entity (id, kind) VALUES (NEW.id, 'entity');
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION register_entity FROM PUBLIC;
CREATE TRIGGER register_entity AFTER INSERT ON catalog_entity FOR EACH ROW EXECUTE FUNCTION register_entity();

CREATE TABLE bridge_candidate_release (
  id uuid PRIMARY KEY REFERENCES release_candidate (id) ON DELETE RESTRICT,
  kind text COLLATE "C" NOT NULL CHECK (kind = 'candidate_release'),
  FOREIGN KEY (id, kind) REFERENCES provenance_endpoint (id, kind) ON DELETE RESTRICT
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON bridge_candidate_release EXECUTE FUNCTION refuse_change();
CREATE FUNCTION register_candidate_release() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  INSERT INTO provenance_endpoint (id, kind) VALUES (NEW.id, 'candidate_release');
  INSERT INTO bridge_candidate_release (id, kind) VALUES (NEW.id, 'candidate_release');
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION register_candidate_release FROM PUBLIC;
CREATE TRIGGER register_candidate_release AFTER INSERT ON release_candidate FOR EACH ROW EXECUTE FUNCTION register_candidate_release();

CREATE FUNCTION endpoint_has_owner() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  CASE NEW.kind
    WHEN 'source_system' THEN IF EXISTS (SELECT 1 FROM source_system WHERE id = NEW.id) THEN RETURN NULL; END IF;
    WHEN 'source_release' THEN IF EXISTS (SELECT 1 FROM source_release WHERE id = NEW.id) THEN RETURN NULL; END IF;
    WHEN 'source_artifact' THEN IF EXISTS (SELECT 1 FROM source_artifact WHERE id = NEW.id) THEN RETURN NULL; END IF;
    WHEN 'source_record' THEN IF EXISTS (SELECT 1 FROM source_record WHERE id = NEW.id) THEN RETURN NULL; END IF;
    WHEN 'derived_artifact' THEN IF EXISTS (SELECT 1 FROM derived_artifact WHERE id = NEW.id) THEN RETURN NULL; END IF;
    WHEN 'process_contract' THEN IF EXISTS (SELECT 1 FROM process_contract WHERE id = NEW.id) THEN RETURN NULL; END IF;
    WHEN 'process_run' THEN IF EXISTS (SELECT 1 FROM process_run WHERE id = NEW.id) THEN RETURN NULL; END IF;
    WHEN 'assertion' THEN IF EXISTS (SELECT 1 FROM provenance_assertion WHERE id = NEW.id) THEN RETURN NULL; END IF;
    WHEN 'validation_attestation' THEN IF EXISTS (SELECT 1 FROM validation_attestation WHERE id = NEW.id) THEN RETURN NULL; END IF;
    WHEN 'release_manifest' THEN IF EXISTS (SELECT 1 FROM provenance_release_manifest WHERE id = NEW.id) THEN RETURN NULL; END IF;
    WHEN 'evidence_edge' THEN IF EXISTS (SELECT 1 FROM evidence_edge WHERE id = NEW.id) THEN RETURN NULL; END IF;
    WHEN 'coverage_binding' THEN IF EXISTS (SELECT 1 FROM coverage_binding WHERE id = NEW.id) THEN RETURN NULL; END IF;
    WHEN 'intake_partition' THEN IF EXISTS (SELECT 1 FROM intake_partition WHERE id = NEW.id) THEN RETURN NULL; END IF;
    WHEN 'intake_disposition' THEN IF EXISTS (SELECT 1 FROM intake_disposition WHERE id = NEW.id) THEN RETURN NULL; END IF;
    WHEN 'closure_report' THEN IF EXISTS (SELECT 1 FROM provenance_closure_report WHERE id = NEW.id) THEN RETURN NULL; END IF;
    WHEN 'curation_candidate' THEN IF EXISTS (SELECT 1 FROM curation_candidate WHERE id = NEW.id) THEN RETURN NULL; END IF;
    WHEN 'curation_proposal' THEN IF EXISTS (SELECT 1 FROM curation_proposal WHERE revision_id = NEW.id) THEN RETURN NULL; END IF;
    WHEN 'curation_decision' THEN IF EXISTS (SELECT 1 FROM curation_decision WHERE id = NEW.id) THEN RETURN NULL; END IF;
    WHEN 'curation_transaction' THEN IF EXISTS (SELECT 1 FROM curation_transaction WHERE id = NEW.id) THEN RETURN NULL; END IF;
    WHEN 'curation_release' THEN IF EXISTS (SELECT 1 FROM curation_release WHERE id = NEW.id) THEN RETURN NULL; END IF;
    WHEN 'entity' THEN IF EXISTS (SELECT 1 FROM catalog_entity WHERE id = NEW.id) THEN RETURN NULL; END IF;
    WHEN 'candidate_release' THEN IF EXISTS (SELECT 1 FROM release_candidate WHERE id = NEW.id) THEN RETURN NULL; END IF;
  END CASE;
  IF TRUE THEN
    RAISE check_violation USING MESSAGE = 'an endpoint needs an owner of its kind';
  END IF;
  RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION endpoint_has_owner FROM PUBLIC;
CREATE TRIGGER endpoint_has_owner AFTER INSERT ON provenance_endpoint FOR EACH ROW EXECUTE FUNCTION endpoint_has_owner();
