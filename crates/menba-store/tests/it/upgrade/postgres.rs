use std::path::Path;

use menba_model::rows::TrialVerdict;
use menba_model::{Code, Result};
use menba_store::{Ledger, Migrated};

use super::{POSTGRES_1, fixture_1, fixtures, schema_change};
use crate::samples::digest;
use crate::services::{PASSWORD, PostgresServer, Proxy};

struct Database(String);

fn server() -> &'static PostgresServer {
    PostgresServer::shared()
}

impl Database {
    fn empty() -> Self {
        Self(server().new_database())
    }

    fn load(dump: &Path) -> Self {
        Self(server().load(dump))
    }

    fn first() -> Self {
        Self::load(&fixture_1("postgres.sql.gz"))
    }

    fn url(&self) -> String {
        server().url(&self.0)
    }

    fn url_of(&self, user: &str) -> String {
        self.url().replace("//owner:", &format!("//{user}:"))
    }

    fn sql(&self, script: &str) -> String {
        server().sql(&self.0, script).unwrap()
    }

    fn schema(&self) -> String {
        server().schema(&self.0)
    }

    fn format(&self) -> u64 {
        let format = self.sql("SELECT format_version FROM ledger_identity");
        format.parse().unwrap()
    }

    /// Every row of every table, bridges too, without the nulls that new columns hold.
    fn history(&self) -> String {
        let union = self.sql(
            "SELECT string_agg(format('SELECT %L, jsonb_strip_nulls(to_jsonb(t))::text FROM %I t',
                                      tablename, tablename), ' UNION ALL ')
             FROM pg_tables WHERE schemaname = 'public' AND tablename <> 'ledger_identity'",
        );
        self.sql(&format!("{union} ORDER BY 1, 2"))
    }
}

fn migrate(url: &str) -> Result<Migrated> {
    Ledger::migrate(url, &[].into(), None)
}

fn new_schema() -> String {
    let new = Database::empty();
    migrate(&new.url()).unwrap();
    new.schema()
}

#[test]
fn an_upgraded_ledger_has_its_old_rows_and_the_schema_and_grants_of_a_new_one() {
    let (due, mut formats) = (new_schema(), Vec::new());
    for dump in fixtures("postgres.sql.gz") {
        let stored = Database::load(&dump);
        let (format, before) = (stored.format(), stored.history());
        let id = stored.sql("SELECT id FROM ledger_identity");
        let upgraded_from = migrate(&stored.url()).unwrap().upgraded_from;
        assert_eq!(upgraded_from, (format < stored.format()).then_some(format));
        assert!(before.lines().count() > 100 && stored.history() == before);
        assert_eq!(stored.schema(), due);
        let ledger = Ledger::connect(&stored.url(), &[].into()).unwrap();
        assert_eq!(ledger.id().to_string(), id);
        assert_eq!(ledger.self_check().unwrap(), [""; 0]);
        assert_eq!(migrate(&stored.url()).unwrap().upgraded_from, None);
        formats.push(format);
    }
    super::assert_every_released_format(formats);
}

#[test]
fn an_old_ledger_waits_for_its_owner_who_keeps_every_table() {
    let stored = Database::first();
    stored.sql(&format!(
        "CREATE USER old_writer PASSWORD '{PASSWORD}' IN ROLE menba_writer;
         CREATE USER old_keeper; GRANT CREATE ON SCHEMA public TO old_keeper;
         CREATE VIEW their_own AS SELECT step FROM process_run"
    ));
    stored.sql(&stored.sql(
        "SELECT string_agg(format('ALTER %s OWNER TO old_keeper', object), '; ') FROM (
           SELECT 'TABLE ' || tablename FROM pg_tables WHERE schemaname = 'public' UNION
           SELECT 'FUNCTION ' || proname FROM pg_proc WHERE pronamespace = 'public'::regnamespace
         ) AS objects (object)",
    ));
    let writer = stored.url_of("old_writer");
    let error = Ledger::connect(&writer, &[].into()).err().unwrap();
    assert_eq!(error.code(), Code::OlderFormat);
    assert!(error.hint().unwrap().contains("`menba migrate`"));
    let error = migrate(&writer).unwrap_err();
    assert!(error.hint().unwrap().contains("owner to run"), "{error:?}");
    assert_eq!(stored.format(), 1);

    migrate(&stored.url()).unwrap();
    let owners = "SELECT DISTINCT tableowner FROM pg_tables WHERE schemaname = 'public'";
    assert_eq!(stored.sql(owners), "old_keeper");
    assert_ne!(stored.sql("SELECT count(*) FROM their_own"), "0");
    let verdict = TrialVerdict {
        key: digest(),
        verdict: digest(),
    };
    let ledger = Ledger::connect(&writer, &[].into()).unwrap();
    ledger.write(|tx| tx.put(&verdict)).unwrap();
}

#[test]
fn a_connection_dropped_at_any_step_leaves_the_old_ledger_or_the_new() {
    let (stored, proxy) = (Database::first(), Proxy::to(server().port));
    let (before, old) = (stored.history(), stored.schema());
    let url = (stored.url()).replace(
        &format!(":{}/", server().port),
        &format!(":{}/", proxy.port),
    );
    // The lock waits for the server to notice that the connection is gone.
    let state = "SELECT pg_advisory_lock(1835363938, 1);
                 SELECT format_version, (SELECT count(*) FROM pg_constraint) FROM ledger_identity";
    let untouched = stored.sql(state);
    let mut steps = 0;
    while stored.sql(state) == untouched {
        if steps % 10 == 0 {
            assert_eq!(stored.schema(), old);
        }
        proxy.fail_after_steps(steps);
        let _ = migrate(&format!("{url}?sslmode=disable"));
        steps += 1;
        assert!(steps < 1000);
    }
    assert!(steps > 20 && stored.format() > 1 && stored.history() == before);
    assert_eq!(stored.schema(), new_schema());
}

#[test]
fn words_columns_and_rules_change_on_tables_that_hold_rows() {
    let word = (", 'candidate_release')", ", 'candidate_release', 'probe')");
    let later = super::with_hard_changes(POSTGRES_1, word, "text");
    let (stored, new) = (Database::first(), Database::empty());
    let before = stored.history();
    let path = "SET search_path = public, pg_temp;";
    let script = schema_change::postgres(POSTGRES_1, &later).unwrap();
    stored.sql(&format!("{path} {script}"));
    new.sql(&format!("{path} {later}"));
    let [upgraded, due] = [&stored, &new].map(|database| {
        let schema = database.schema();
        let lines = schema.lines().filter(|line| !line.starts_with("GRANT "));
        lines.map(String::from).collect::<Vec<_>>()
    });
    assert_eq!(upgraded, due);
    assert!(stored.history() == before);
}
