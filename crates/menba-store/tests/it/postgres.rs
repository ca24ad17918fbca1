//! The ledger cases on PostgreSQL, and its roles, TLS and faults.

use menba_model::rows::{ProvenanceEndpoint, SourceSystem, TABLES};
use menba_model::{Code, Error, ErrorKind, Result};
use menba_store::{Ledger, Select};

use crate::ledger::{Database, every_row};
use crate::samples::{self, system};
use crate::services::{PASSWORD, PostgresServer, Proxy};

struct Server<'a> {
    server: &'a PostgresServer,
    name: String,
}

impl<'a> Server<'a> {
    fn new() -> Self {
        Self::on(PostgresServer::shared())
    }

    fn on(server: &'a PostgresServer) -> Self {
        let database = Self {
            server,
            name: server.new_database(),
        };
        let migrated = Ledger::migrate(&database.url(), &[].into(), None).unwrap();
        assert!(migrated.created && migrated.roles);
        database
    }

    fn url(&self) -> String {
        self.server.url(&self.name)
    }

    fn url_through(&self, proxy: &Proxy) -> String {
        let port = |port: u16| format!(":{port}/");
        self.url()
            .replace(&port(self.server.port), &port(proxy.port))
            + "?sslmode=disable"
    }
}

impl Database for Server<'_> {
    fn open(&self) -> Result<Ledger> {
        Ledger::connect(&self.url(), &[].into())
    }

    fn sql(&self, script: &str) -> Result<(), String> {
        self.server.sql(&self.name, script).map(drop)
    }

    fn copy_from(&self, source: &Ledger) -> Result<u64> {
        Ledger::migrate(&self.url(), &[].into(), Some(source)).map(|migrated| migrated.rows)
    }

    fn unguard(&self, table: &str) -> String {
        format!("ALTER TABLE {table} DISABLE TRIGGER append_only")
    }
}

crate::ledger_cases!(Server::new());

#[track_caller]
fn assert_clear(error: &Error) {
    assert!(
        error.hint().is_some() && !format!("{error:?}").contains(PASSWORD),
        "{error:?}"
    );
}

#[test]
fn history_cannot_be_truncated() {
    let database = Server::new();
    for table in TABLES.iter().filter(|table| !table.replaceable) {
        let refusal = database
            .sql(&format!("TRUNCATE {} CASCADE", table.name))
            .unwrap_err();
        assert!(
            refusal.contains(&format!("{} is append-only", table.name)),
            "{refusal}"
        );
    }
}

#[test]
fn migrating_twice_changes_nothing() {
    let server = PostgresServer::shared();
    let url = server.url(&server.new_database());
    assert_eq!(
        Ledger::connect(&url, &[].into()).err().unwrap().code(),
        Code::NoLedger
    );
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| Ledger::migrate(&url, &[].into(), None).unwrap());
        }
    });
    let id = Ledger::connect(&url, &[].into()).unwrap().id();
    assert!(!Ledger::migrate(&url, &[].into(), None).unwrap().created);
    assert_eq!(Ledger::connect(&url, &[].into()).unwrap().id(), id);
}

#[test]
fn each_role_has_its_own_rights() {
    let database = Server::new();
    let denied =
        |role: &str, script: &str| match database.sql(&format!("SET ROLE {role}; {script}")) {
            Ok(()) => false,
            Err(cause) => cause.contains("permission denied") || panic!("{cause}"),
        };
    assert!(!denied(
        "menba_reader",
        "SELECT name, version FROM published_release"
    ));
    assert!(!denied(
        "menba_reader",
        "SELECT public_projection_root FROM provenance_release_manifest"
    ));
    assert!(denied(
        "menba_reader",
        "SELECT private_audit_root FROM provenance_release_manifest"
    ));
    assert!(denied(
        "menba_reader",
        "SELECT count(*) FROM source_artifact"
    ));
    assert!(!denied(
        "menba_auditor",
        "SELECT * FROM provenance_release_manifest"
    ));
    let tables = ["source_system", "curation_review", "published_release"];
    let roles = [
        ("menba_auditor", [false, false, false]),
        ("menba_writer", [true, false, false]),
        ("menba_curator", [false, true, false]),
        ("menba_publisher", [false, false, true]),
    ];
    for (role, allowed) in roles {
        let inserts =
            tables.map(|table| !denied(role, &format!("INSERT INTO {table} TABLE {table}")));
        assert_eq!(inserts, allowed, "{role}");
    }
    let writer = Ledger::connect(
        &format!("{}?options=-c%20role%3Dmenba_writer", database.url()),
        &[].into(),
    )
    .unwrap();
    writer.write(|tx| tx.insert(&system("a"))).unwrap();
    assert_eq!(
        writer
            .write(|tx| tx.insert(&samples::proposal(0)))
            .unwrap_err()
            .code(),
        Code::Forbidden
    );
}

#[test]
fn an_owner_who_cannot_make_roles_still_gets_a_ledger() {
    let server = PostgresServer::start();
    server
        .sql(
            "postgres",
            &format!("CREATE USER plain PASSWORD '{PASSWORD}'"),
        )
        .unwrap();
    server
        .sql("postgres", "CREATE DATABASE own OWNER plain")
        .unwrap();
    let url = server.url("own").replace("owner:", "plain:");
    assert!(!Ledger::migrate(&url, &[].into(), None).unwrap().roles);
    Ledger::connect(&url, &[].into())
        .unwrap()
        .write(samples::history)
        .unwrap();
}

#[test]
fn sslmode_is_honoured() {
    let database = Server::new();
    let encrypted = |host: &str, query: &str| {
        let query = query.replace("FOLDER", database.server.folder.to_str().unwrap());
        let name = menba_model::Id::fresh();
        let url = database.url().replace("127.0.0.1", host);
        let _open = Ledger::connect(
            &format!("{url}?application_name={name}&hostaddr=127.0.0.1&{query}"),
            &[].into(),
        )?;
        let ask = format!(
            "SELECT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = '{name}'"
        );
        Ok::<_, Error>(database.server.sql("postgres", &ask).unwrap() == "t")
    };
    assert!(!encrypted("localhost", "sslmode=disable").unwrap());
    assert!(encrypted("localhost", "").unwrap());
    assert!(encrypted("localhost", "sslmode=require").unwrap());
    assert!(encrypted("127.0.0.1", "sslmode=verify-ca&sslrootcert=FOLDER/ca.pem").unwrap());
    assert!(encrypted("localhost", "sslmode=verify-full&sslrootcert=FOLDER/ca.pem").unwrap());
    for (host, query, cause) in [
        (
            "127.0.0.1",
            "sslmode=verify-full&sslrootcert=FOLDER/ca.pem",
            "does not match host name",
        ),
        (
            "localhost",
            "sslmode=verify-full",
            "certificate verify failed",
        ),
        (
            "localhost",
            "sslmode=require&sslrootcert=FOLDER/other.pem",
            "certificate verify failed",
        ),
        ("localhost", "sslmode=verify-ca", "root certificate file"),
        (
            "localhost",
            "sslmode=verify-ca&sslrootcert=FOLDER/absent",
            "does not exist",
        ),
        (
            "localhost",
            "sslmode=verify-ca&sslrootcert=FOLDER/password",
            "could not read root certificate",
        ),
        ("localhost", "sslmode=maybe", "invalid sslmode"),
    ] {
        let error = encrypted(host, query).unwrap_err();
        assert!(error.message().contains(cause), "{query}: {error}");
    }
}

#[test]
fn the_variables_of_libpq_are_honoured() {
    let server = PostgresServer::start();
    let database = Server::on(&server);
    let connect = |query: &str, variables: &str| {
        let variables = variables.replace("FOLDER", database.server.folder.to_str().unwrap());
        let pairs = variables.split(' ').filter_map(|pair| pair.split_once('='));
        let environment = pairs.map(|(name, value)| (name.into(), value.into()));
        Ledger::connect(
            &format!("{}?{query}", database.url()),
            &environment.collect(),
        )
    };
    let judge = |cases: &[(&str, &str, Option<&str>)]| {
        for (query, variables, cause) in cases {
            match (connect(query, variables), cause) {
                (Ok(_), None) => {}
                (Err(error), Some(cause)) if error.message().contains(cause) => {}
                (outcome, _) => panic!("{query} {variables}: {:?}", outcome.err()),
            }
        }
    };
    let configure = |setting: &str| {
        database
            .sql(&format!("ALTER SYSTEM SET {setting}"))
            .unwrap();
        database.server.restart();
    };
    let newest = "PGSSLMODE=require PGSSLMINPROTOCOLVERSION=TLSv1.3";
    judge(&[
        ("", "PGSSLMODE=verify-ca PGSSLROOTCERT=FOLDER/ca.pem", None),
        (
            "",
            "PGSSLMODE=verify-full PGSSLROOTCERT=FOLDER/ca.pem",
            Some("does not match host name"),
        ),
        (
            "sslmode=require",
            "PGSSLROOTCERT=FOLDER/other.pem",
            Some("certificate verify failed"),
        ),
        (
            "ssl%6dode=verify-full",
            "",
            Some("certificate verify failed"),
        ),
        ("", "PGSSLMODE=maybe", Some("invalid sslmode")),
        ("", "PGCHANNELBINDING=require", Some("channel binding")),
        ("", newest, None),
        ("gssencmode=disable", "PGGSSENCMODE=require", None),
        ("", "PGSERVICE=absent", Some("service")),
    ]);
    configure("ssl_max_protocol_version = 'TLSv1.2'");
    judge(&[("", "PGSSLMODE=require", None), ("", newest, Some("SSL"))]);
    configure("ssl = off");
    judge(&[
        ("", "PGSSLMODE=require", Some("SSL")),
        ("sslmode=prefer", "PGSSLMODE=require", None),
    ]);
}

#[test]
fn passwords_and_certificates_come_from_where_psql_finds_them() {
    let server = PostgresServer::start();
    let database = Server::on(&server);
    let script = format!(
        r#"openssl req -new -nodes -newkey rsa:2048 -keyout "$0/key" -subj /CN=owner |
             openssl x509 -req -CA ca.pem -CAkey ca.key -set_serial 2 -out "$0/crt" &&
           echo '*:*:*:owner:{PASSWORD}' > "$0/pass" && chmod 600 "$0"/*"#
    );
    let own = tempfile::TempDir::new().unwrap();
    let mut shell = std::process::Command::new("sh");
    let made = shell
        .args(["-c", &script])
        .arg(own.path())
        .current_dir(&server.folder);
    assert!(made.output().unwrap().status.success());
    let connect = |more: &[(&str, String)]| {
        let place = [
            ("PGHOST", "127.0.0.1".into()),
            ("PGPORT", server.port.to_string()),
        ];
        let names = [
            ("PGUSER", "owner".into()),
            ("PGDATABASE", database.name.clone()),
        ];
        let all = place.iter().chain(&names).chain(more);
        let environment = all.map(|it| (it.0.to_owned(), it.1.clone())).collect();
        Ledger::connect("postgresql://", &environment)
            .map(drop)
            .map_err(|it| it.code())
    };
    let file = |name| own.path().join(name).display().to_string();
    assert_eq!(connect(&[]), Err(Code::BadCredentials));
    assert_eq!(connect(&[("PGPASSWORD", PASSWORD.into())]), Ok(()));
    assert_eq!(connect(&[("PGPASSFILE", file("pass"))]), Ok(()));

    database
        .sql("ALTER SYSTEM SET ssl_ca_file = '../ca.pem'")
        .unwrap();
    std::fs::write(
        server.folder.join("data/pg_hba.conf"),
        "hostssl all all 127.0.0.1/32 cert\n",
    )
    .unwrap();
    server.restart();
    assert!(connect(&[("PGPASSWORD", PASSWORD.into())]).is_err());
    assert_eq!(
        connect(&[("PGSSLCERT", file("crt")), ("PGSSLKEY", file("key"))]),
        Ok(())
    );
}

#[test]
fn a_database_that_is_not_utf_8_is_refused() {
    let server = PostgresServer::shared();
    let create = "CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0";
    server.sql("postgres", create).unwrap();
    let error = Ledger::migrate(&server.url("latin"), &[].into(), None).unwrap_err();
    assert!(
        error.message().ends_with("is not encoded in UTF-8"),
        "{error}"
    );
}

#[test]
fn no_error_shows_the_password() {
    let server = PostgresServer::shared();
    let url = server.url("absent");
    for (url, code) in [
        (url.clone(), Code::BadLedgerUrl),
        (url.replace("owner:", "stranger:"), Code::BadCredentials),
        (url.replace("owner:", "owner:x@"), Code::BadLedgerUrl),
        (url.replace("@", "/x@"), Code::BadCredentials),
        (url.replace("postgresql", "mysql"), Code::BadLedgerUrl),
        (format!("{url}?pasword={PASSWORD}"), Code::BadLedgerUrl),
    ] {
        let error = Ledger::connect(&url, &[].into()).err().unwrap();
        assert_eq!(error.code(), code, "{error}");
        assert_clear(&error);
    }
}

#[test]
fn a_connection_dropped_at_any_step_leaves_all_or_nothing() {
    let database = Server::new();
    let (direct, proxy) = (database.open().unwrap(), Proxy::to(database.server.port));
    for step in 0.. {
        let rows = ["a", "b"].map(|key| system(&format!("{key}{step}")));
        let write = || {
            let ledger = Ledger::connect(&database.url_through(&proxy), &[].into())?;
            ledger.write(|tx| rows.iter().try_for_each(|row| tx.ensure(row)))
        };
        // As a writer, it waits for a commit that is on its way.
        let written = || {
            direct
                .write(|tx| tx.count(Select::<ProvenanceEndpoint>::all()))
                .unwrap()
                - 2 * step
        };
        proxy.fail_after_steps(step);
        let Err(error) = write() else {
            assert!(step > 10 && written() == 2);
            break;
        };
        assert_eq!(error.kind(), ErrorKind::Io, "{error}");
        assert_clear(&error);
        assert!(matches!(written(), 0 | 2));
        proxy.mend();
        write().unwrap();
        assert_eq!(written(), 2);
    }
}

#[test]
fn an_interrupted_migration_leaves_an_empty_database() {
    let server = PostgresServer::shared();
    let database = Server {
        server,
        name: server.new_database(),
    };
    let (file, proxy) = (crate::sqlite::File::new(), Proxy::to(server.port));
    let source = file.open().unwrap();
    source.write(samples::history).unwrap();
    proxy.fail_after_steps(60);
    assert_clear(
        &Ledger::migrate(&database.url_through(&proxy), &[].into(), Some(&source)).unwrap_err(),
    );
    assert_eq!(database.open().err().unwrap().code(), Code::NoLedger);
    database.copy_from(&source).unwrap();
    assert_eq!(every_row(&database.open().unwrap()), every_row(&source));
}

#[test]
fn a_restart_undoes_the_write_and_fences_the_pin() {
    let server = PostgresServer::start();
    let database = Server::on(&server);
    let (ledger, collector) = (database.open().unwrap(), database.open().unwrap());
    let pin = ledger.pin().unwrap();
    let cut_short = ledger.write(|tx| tx.insert(&system("a")).map(|()| server.restart()));
    assert_clear(&cut_short.unwrap_err());
    assert_eq!(collector.count(Select::<SourceSystem>::all()).unwrap(), 0);
    ledger.write(|tx| tx.insert(&system("a"))).unwrap();

    // The restart released the pin's lock, so a collection can run.
    drop(collector.begin_collection().unwrap());
    let fenced = ledger.write(|tx| tx.insert(&system("b"))).unwrap_err();
    assert!(fenced.message().contains("`menba gc` ran"), "{fenced}");
    drop(pin);
    ledger.write(|tx| tx.insert(&system("b"))).unwrap();
}
