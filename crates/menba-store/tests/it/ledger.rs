//! What every ledger does, whatever its database.

use menba_model::rows::*;
use menba_model::vocabulary::*;
use menba_model::{Code, Digest, Error, Id, Result, RunId};
use menba_store::{Ledger, Select};

use crate::samples::{self, digest, system};
use crate::sqlite::File;

/// A new ledger, and a way into its database that goes around the library.
pub trait Database: Sync {
    fn open(&self) -> Result<Ledger>;
    fn sql(&self, script: &str) -> Result<(), String>;
    fn copy_from(&self, source: &Ledger) -> Result<u64>;
    /// The statement that takes away the guard against deleting from a table.
    fn unguard(&self, table: &str) -> String;
}

/// Makes a test of each case, on the database that `$new` gives.
#[macro_export]
macro_rules! ledger_cases {
    ($new:expr) => {
        $crate::ledger_cases!($new;
            rows_come_back_as_written, selects_filter_order_and_limit, a_taken_key_is_a_conflict,
            a_failed_write_leaves_nothing, only_caches_are_replaced, history_is_append_only,
            an_endpoint_is_its_owner, edges_keep_to_their_role_pairs, a_failed_run_has_no_output,
            only_an_accepted_decision_is_applied, inventories_match_their_counts,
            events_form_a_chain_with_typed_subjects, vocabularies_are_closed, writers_take_turns,
            bulk_rows_are_all_written, a_newer_ledger_is_refused,
            a_copy_has_every_row, a_copy_never_replaces_history, a_pin_holds_off_a_collection,
            the_self_check_sees_what_went_around_the_rules);
    };
    ($new:expr; $($case:ident),*) => {
        $(#[test]
        fn $case() {
            $crate::ledger::$case(&$new);
        })*
    };
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, cause: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.code(), Code::ContractViolation, "{error}");
    assert!(error.message().to_lowercase().contains(cause), "{error}");
}

#[track_caller]
fn assert_sql_fails(database: &dyn Database, script: &str, cause: &str) {
    let error = database.sql(script).unwrap_err();
    assert!(error.to_lowercase().contains(cause), "{error}");
}

pub fn rows_come_back_as_written(database: &dyn Database) {
    let ledger = database.open().unwrap();
    let odd = system("İ'; DROP TABLE x; -- \"{a,b}\" \\ $1 NULL\n");
    let run = ledger.write(|tx| {
        tx.insert(&odd)?;
        let run = samples::run(tx, TerminalStatus::Succeeded)?;
        tx.insert(&run).map(|()| run)
    });
    let again = database.open().unwrap();
    assert_eq!(again.id(), ledger.id());
    assert_eq!(
        again.select(Select::<ProcessRun>::all()).unwrap(),
        [run.unwrap()]
    );
    let keys = [odd.system_key.as_str(), "other"];
    assert_eq!(
        again
            .select(Select::all().any_of(SourceSystem::SYSTEM_KEY, keys))
            .unwrap(),
        [odd]
    );
    let contract = again.first(Select::all().eq(ProcessContract::DETERMINISTIC, true));
    assert!(contract.unwrap().unwrap().deterministic);
    assert_eq!(
        ledger
            .write(|tx| tx.insert(&system("a\0b")))
            .unwrap_err()
            .code(),
        Code::BadValue
    );
}

pub fn selects_filter_order_and_limit(database: &dyn Database) {
    let ledger = database.open().unwrap();
    let rows = ["b", "Z", "é", "a"].map(system);
    ledger
        .write(|tx| tx.insert_all(&rows).and(tx.put(&samples::cache("k", "1"))))
        .unwrap();
    let keys = |select: Select<SourceSystem>| -> Vec<String> {
        ledger
            .select(select)
            .unwrap()
            .into_iter()
            .map(|row| row.system_key)
            .collect()
    };
    assert_eq!(
        keys(Select::all().ascending(SourceSystem::SYSTEM_KEY)),
        ["Z", "a", "b", "é"]
    );
    assert_eq!(
        keys(Select::all().descending(SourceSystem::SYSTEM_KEY).limit(2)),
        ["é", "b"]
    );
    let two = || Select::all().any_of(SourceSystem::ID, [rows[0].id, rows[1].id]);
    assert_eq!(keys(two().eq(SourceSystem::SYSTEM_KEY, "Z")), ["Z"]);
    assert_eq!(ledger.count(two()).unwrap(), 2);
    assert_eq!(
        ledger
            .count(Select::all().any_of(SourceSystem::ID, [] as [Id; 0]))
            .unwrap(),
        0
    );
    assert_eq!(
        ledger
            .count(Select::all().eq(CacheEntry::RUN_ID, None))
            .unwrap(),
        1
    );
    assert_eq!(
        ledger
            .count(Select::all().eq(CacheEntry::RUN_ID, RunId::fresh()))
            .unwrap(),
        0
    );
    assert_eq!(
        ledger
            .count(Select::all().any_of(LedgerIdentity::FORMAT_VERSION, 2..999_u64))
            .unwrap(),
        1
    );
}

pub fn a_taken_key_is_a_conflict(database: &dyn Database) {
    let ledger = database.open().unwrap();
    ledger
        .write(|tx| tx.ensure_all(&[system("a"), system("a")]))
        .unwrap();
    ledger.write(|tx| tx.ensure(&system("a"))).unwrap();
    assert_eq!(
        ledger
            .write(|tx| tx.insert(&system("a")))
            .unwrap_err()
            .code(),
        Code::Conflict
    );
    let same_name = SourceSystem {
        id: Id::fresh(),
        ..system("a")
    };
    assert_eq!(
        ledger.write(|tx| tx.ensure(&same_name)).unwrap_err().code(),
        Code::Conflict
    );
}

pub fn a_failed_write_leaves_nothing(database: &dyn Database) {
    let ledger = database.open().unwrap();
    let given_up = ledger.write(|tx| tx.insert(&system("a")).and(Err::<(), _>(Error::io("no"))));
    assert_eq!(given_up.unwrap_err().message(), "no");
    let ignored = ledger.write(|tx| {
        tx.insert(&system("b"))?;
        let _ = tx.insert(&system("b"));
        Ok(())
    });
    assert_eq!(ignored.unwrap_err().code(), Code::Conflict);
    assert_eq!(ledger.count(Select::<SourceSystem>::all()).unwrap(), 0);
    assert_eq!(
        ledger.count(Select::<ProvenanceEndpoint>::all()).unwrap(),
        0
    );
}

pub fn only_caches_are_replaced(database: &dyn Database) {
    let ledger = database.open().unwrap();
    for (key, value) in [("a", "1"), ("b", "2"), ("a", "3")] {
        ledger
            .write(|tx| tx.put(&samples::cache(key, value)))
            .unwrap();
    }
    ledger
        .write(|tx| tx.delete(Select::all().eq(CacheEntry::VALUE, "2")))
        .unwrap();
    assert_eq!(
        ledger.select(Select::<CacheEntry>::all()).unwrap(),
        [samples::cache("a", "3")]
    );
    assert_refused(ledger.write(|tx| tx.put(&system("a"))), "append-only");
    assert_refused(
        ledger.write(|tx| tx.delete(Select::<SourceSystem>::all())),
        "append-only",
    );
}

pub fn history_is_append_only(database: &dyn Database) {
    database
        .open()
        .unwrap()
        .write(|tx| tx.insert(&system("a")))
        .unwrap();
    for table in [
        "source_system",
        "provenance_endpoint",
        "bridge_source_system",
        "ledger_identity",
    ] {
        assert_sql_fails(
            database,
            &format!("UPDATE {table} SET id = id"),
            "append-only",
        );
        assert_sql_fails(database, &format!("DELETE FROM {table}"), "append-only");
    }
}

pub fn an_endpoint_is_its_owner(database: &dyn Database) {
    let ledger = database.open().unwrap();
    let (owner, proposal) = (system("a"), samples::proposal(0));
    ledger
        .write(|tx| tx.insert(&owner).and(tx.insert(&proposal)))
        .unwrap();
    let kind = |id: Id| {
        ledger
            .first(Select::all().eq(ProvenanceEndpoint::ID, id))
            .unwrap()
            .map(|it| it.kind)
    };
    assert_eq!(kind(owner.id), Some(EndpointKind::SourceSystem));
    assert_eq!(
        kind(proposal.revision_id),
        Some(EndpointKind::CurationProposal)
    );
    assert_eq!(kind(proposal.proposal_id.into()), None);
    let orphan = format!(
        "INSERT INTO provenance_endpoint VALUES ('{}', 'entity')",
        Id::fresh()
    );
    assert_sql_fails(database, &orphan, "needs an owner");
    let second_kind = CatalogEntity {
        id: owner.id,
        ..samples::entity()
    };
    assert_eq!(
        ledger
            .write(|tx| tx.insert(&second_kind))
            .unwrap_err()
            .code(),
        Code::Conflict
    );
}

pub fn edges_keep_to_their_role_pairs(database: &dyn Database) {
    let ledger = database.open().unwrap();
    let (entities, owner) = ([samples::entity(), samples::entity()], system("a"));
    ledger
        .write(|tx| tx.insert_all(&entities).and(tx.insert(&owner)))
        .unwrap();
    let edge = |role, to_id| {
        let edge = EvidenceEdge {
            id: Id::fresh(),
            role,
            from_kind: EndpointKind::Entity,
            from_id: entities[0].id,
            to_kind: EndpointKind::Entity,
            to_id,
            run_id: None,
            coverage_id: None,
            details: "{}".into(),
        };
        ledger.write(|tx| tx.insert(&edge))
    };
    edge(Role::DirectSource, entities[1].id).unwrap();
    assert_refused(edge(Role::RightsBasis, entities[1].id), "role_pair");
    assert_refused(edge(Role::DirectSource, entities[0].id), "no_self_edge");
    assert_refused(edge(Role::DirectSource, Id::fresh()), "foreign key");
    assert_refused(edge(Role::DirectSource, owner.id), "foreign key");
}

pub fn a_failed_run_has_no_output(database: &dyn Database) {
    let ledger = database.open().unwrap();
    let insert_artifact = |status, output_count| {
        let run = ledger.write(|tx| {
            let run = ProcessRun {
                output_count,
                ..samples::run(tx, status)?
            };
            tx.insert(&run).map(|()| run.id)
        })?;
        let (id, digest) = (Id::fresh(), digest());
        Ok(database.sql(&format!(
            "INSERT INTO derived_artifact (id, run_id, output_role, ordinal, size, sha256, parts)
             VALUES ('{id}', '{run}', 'data', 0, 1, '{digest}', '[]')"
        )))
    };
    insert_artifact(TerminalStatus::Succeeded, 0)
        .unwrap()
        .unwrap();
    for status in [
        TerminalStatus::Failed,
        TerminalStatus::TimedOut,
        TerminalStatus::Interrupted,
    ] {
        assert!(
            insert_artifact(status, 0)
                .unwrap()
                .unwrap_err()
                .contains("status is succeeded")
        );
        assert_refused(insert_artifact(status, 1), "failed_has_no_output");
    }
}

pub fn only_an_accepted_decision_is_applied(database: &dyn Database) {
    let ledger = database.open().unwrap();
    let apply = |outcome| {
        let decision = ledger.write(|tx| samples::decide(tx, outcome)).unwrap();
        let (id, root) = (Id::fresh(), digest());
        database.sql(&format!(
            "INSERT INTO curation_transaction (id, project, decision_id, decision_root, proposal_id,
               revision, authority_epoch, status, expected_state_root, action_count, result_root, details)
             VALUES ('{id}', 'p', '{}', '{root}', '{}', 1, 1, 'application_failed', '{root}', 0, '{root}', '{{}}')",
            decision.id, decision.proposal_id
        ))
    };
    apply(DecisionOutcome::Accepted).unwrap();
    assert!(
        apply(DecisionOutcome::Rejected)
            .unwrap_err()
            .contains("outcome is accepted")
    );
}

pub fn inventories_match_their_counts(database: &dyn Database) {
    let ledger = database.open().unwrap();
    let record = |input_count, ordinals: &[u64]| {
        ledger.write(|tx| {
            tx.ensure(&system("a"))?;
            let run = ProcessRun {
                input_count,
                ..samples::run(tx, TerminalStatus::Succeeded)?
            };
            tx.insert(&run)?;
            ordinals
                .iter()
                .try_for_each(|at| tx.insert(&samples::input(run.id, *at, system("a").id)))
        })
    };
    record(2, &[1, 0]).unwrap();
    assert_refused(record(2, &[0]), "differs from the number");
    assert_refused(record(2, &[0, 2]), "has room");
}

pub fn events_form_a_chain_with_typed_subjects(database: &dyn Database) {
    let ledger = database.open().unwrap();
    let proposal = samples::proposal(0);
    let first = samples::submitted(&proposal, None);
    ledger
        .write(|tx| tx.insert(&proposal).and(tx.insert(&first)))
        .unwrap();
    let append = |change: fn(&mut CurationEvent)| {
        let mut event = samples::submitted(&proposal, Some(&first));
        change(&mut event);
        ledger.write(|tx| tx.insert(&event))
    };
    assert_refused(append(|event| event.sequence = 3), "unbroken_sequence");
    assert_refused(
        append(|event| event.previous_root = Some(Digest::of(b"other"))),
        "foreign key",
    );
    assert_refused(append(|event| event.previous_id = None), "check");
    assert_refused(
        append(|event| event.kind = EventKind::ReviewRecorded),
        "follows_kind",
    );
    assert_refused(
        append(|event| event.kind = EventKind::ProposalSuperseded),
        "follows_kind",
    );
    append(|_| ()).unwrap();
    assert_eq!(append(|_| ()).unwrap_err().code(), Code::Conflict);
}

pub fn vocabularies_are_closed(database: &dyn Database) {
    let insert = |kind: &str| {
        database.sql(&format!(
            "INSERT INTO process_contract (id, kind, deterministic, definition, root)
             VALUES ('{}', '{kind}', TRUE, '{{}}', '{}')",
            Id::fresh(),
            digest()
        ))
    };
    insert("import").unwrap();
    for kind in ["guess", "", "port", "import validation", "IMPORT"] {
        assert!(
            insert(kind).unwrap_err().to_lowercase().contains("check"),
            "{kind}"
        );
    }
}

pub fn writers_take_turns(database: &dyn Database) {
    let increment = |ledger: &Ledger| {
        ledger.write(|tx| {
            let seen = tx
                .first(Select::<CacheEntry>::all())?
                .map_or(0, |row| row.value.parse().unwrap());
            std::thread::yield_now();
            tx.put(&samples::cache("counter", &(seen + 1_u32).to_string()))
        })
    };
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| {
                let ledger = database.open().unwrap();
                (0..4).try_for_each(|_| increment(&ledger)).unwrap();
            });
        }
    });
    let counter = database.open().unwrap().first(Select::<CacheEntry>::all());
    assert_eq!(counter.unwrap().unwrap().value, "24");
}

pub fn bulk_rows_are_all_written(database: &dyn Database) {
    let ledger = database.open().unwrap();
    let (target, proposal) = (samples::entity(), samples::proposal(20_001));
    let actions: Vec<_> = (0..20_001)
        .map(|at| samples::action(&proposal, at, target.id))
        .collect();
    ledger
        .write(|tx| {
            tx.insert(&target)
                .and(tx.insert(&proposal))
                .and(tx.insert_all(&actions))
        })
        .unwrap();
    assert!(ledger.select(Select::<CurationAction>::all()).unwrap() == actions);
}

pub fn a_newer_ledger_is_refused(database: &dyn Database) {
    let replace_identity = |version: u64| {
        database.sql(&format!(
            "DROP TABLE ledger_identity;
             CREATE TABLE ledger_identity (id text, format_version bigint, contract_root text);
             INSERT INTO ledger_identity VALUES ('{}', {version}, '{}')",
            Id::fresh(),
            digest()
        ))
    };
    for (version, code) in [(999, Code::NewerFormat), (1, Code::OtherContract)] {
        replace_identity(version).unwrap();
        assert_eq!(database.open().err().unwrap().code(), code);
    }
}

pub fn every_row(ledger: &Ledger) -> Vec<Vec<Value>> {
    let mut rows = Vec::new();
    for table in TABLES {
        ledger
            .scan(table, |row| {
                rows.push(row);
                Ok(())
            })
            .unwrap();
    }
    rows
}

pub fn a_copy_has_every_row(database: &dyn Database) {
    let file = File::new();
    let source = file.open().unwrap();
    source.write(samples::history).unwrap();
    let rows = every_row(&source);
    // The first copy replaces an unused ledger, and the second finds nothing to add.
    for _ in 0..2 {
        assert_eq!(database.copy_from(&source).unwrap(), rows.len() as u64);
    }
    let (copy, back) = (
        database.open().unwrap(),
        file.path().with_file_name("back.db"),
    );
    assert_eq!((copy.id(), every_row(&copy)), (source.id(), rows.clone()));
    assert_eq!(copy.self_check().unwrap(), [""; 0]);
    copy.copy_to_file(&back).unwrap();
    assert_eq!(every_row(&Ledger::open(&back).unwrap()), rows);
}

pub fn a_copy_never_replaces_history(database: &dyn Database) {
    let files = [File::new(), File::new()];
    let [source, stranger] = files.each_ref().map(|file| file.open().unwrap());
    database.copy_from(&source).unwrap();
    let target = database.open().unwrap();
    target.write(|tx| tx.insert(&system("a"))).unwrap();
    let before = every_row(&target);
    assert_eq!(
        database.copy_from(&stranger).unwrap_err().code(),
        Code::OtherLedger
    );
    let parted = SourceSystem {
        project: "other".into(),
        ..system("a")
    };
    source
        .write(|tx| tx.insert(&parted).and(tx.insert(&samples::entity())))
        .unwrap();
    assert_eq!(
        database.copy_from(&source).unwrap_err().code(),
        Code::Conflict
    );
    assert_eq!(every_row(&target), before);
}

pub fn a_pin_holds_off_a_collection(database: &dyn Database) {
    let (worker, collector) = (database.open().unwrap(), database.open().unwrap());
    let pin = worker.pin().unwrap();
    assert_eq!(
        collector.begin_collection().err().unwrap().code(),
        Code::Busy
    );
    worker.write(|tx| tx.insert(&system("a"))).unwrap();
    drop(pin);
    drop(collector.begin_collection().unwrap());
    let _pin = worker.pin().unwrap();
    worker.write(|tx| tx.insert(&system("b"))).unwrap();
}

pub fn the_self_check_sees_what_went_around_the_rules(database: &dyn Database) {
    let ledger = database.open().unwrap();
    ledger.write(samples::history).unwrap();
    let unguard = database.unguard("process_run_input");
    database
        .sql(&format!("{unguard}; DELETE FROM process_run_input"))
        .unwrap();
    let problems = ledger.self_check().unwrap();
    assert_eq!(problems.len(), 2, "{problems:?}");
    assert!(problems[0].contains("`process_run_input` is missing or switched off"));
    assert!(problems[1].contains("`process_run.input_count` differs"));
}
