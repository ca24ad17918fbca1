//! Checkouts that share a PostgreSQL ledger and an S3 store.

#[path = "../../../menba-store/tests/it/services/mod.rs"]
mod services;

use std::fs;
use std::process::Stdio;

use menba_model::Id;
use menba_testing::shared_test;
use serde_json::Value;

use crate::support::{Outcome, SMALL_REGIONS, Workspace, blob_name};
use crate::upkeep::{self, publish, traced};
use services::{PASSWORD, PostgresServer, Proxy, S3Server, SECRET_KEY};

pub struct Team {
    database: String,
    prefix: Id,
}

impl Team {
    pub fn new() -> Self {
        Self {
            database: PostgresServer::shared().new_database(),
            prefix: Id::fresh(),
        }
    }

    /// A checkout of the team, with a key of its own.
    pub fn join(&self, mut workspace: Workspace) -> Workspace {
        workspace
            .environment
            .extend(S3Server::environment(S3Server::shared().port));
        set(
            &mut workspace,
            "MENBA_LEDGER",
            PostgresServer::shared().url(&self.database),
        );
        set(
            &mut workspace,
            "MENBA_BLOBS",
            format!("s3://blobs/{}", self.prefix),
        );
        workspace
    }

    /// The checkout whose key makes the ledger.
    pub fn found(&self, workspace: Workspace) -> Workspace {
        let workspace = self.join(workspace);
        workspace.menba(&["migrate"]).expect(0);
        workspace
    }

    fn sql(&self, script: &str) -> String {
        PostgresServer::shared()
            .sql(&self.database, script)
            .unwrap()
    }
}

/// The last value of a variable wins.
fn set(workspace: &mut Workspace, name: &str, value: String) {
    workspace.environment.push((name.into(), value));
}

fn statuses(workspace: &Workspace, arguments: &[&str]) -> Vec<String> {
    let answer = workspace
        .menba(&[&["--json", "run"], arguments].concat())
        .expect(0)
        .json();
    let steps = answer["steps"].as_array().unwrap().iter();
    steps
        .map(|step| step["status"].as_str().unwrap().into())
        .collect()
}

/// An answer with its ids masked, since every run has a new one.
pub fn masked(workspace: &Workspace, arguments: &[&str]) -> String {
    let outcome = workspace
        .menba(&[&["--json", "--quiet"], arguments].concat())
        .expect(0);
    outcome.snapshot()
}

#[test]
fn a_second_checkout_traces_replays_and_reuses() {
    let team = Team::new();
    team.join(Workspace::small())
        .menba(&["run"])
        .expect(2)
        .says("menba migrate");
    let first = team.found(Workspace::small());
    publish(&first, "regions@1");
    assert!(!first.path(".menba/ledger.sqlite").exists() && !first.path(".menba/blobs").exists());

    let second = team.join(Workspace::small());
    fs::remove_dir_all(second.path("raw")).unwrap();
    let release = ["--release", "regions@1"];
    assert_eq!(traced(&second, &release), traced(&first, &release));
    second.menba(&["replay", "regions@1"]).expect(0);
    second.write("raw/regions.csv", SMALL_REGIONS);
    assert_eq!(statuses(&second, &[]), ["reused"]);
    assert_eq!(
        second.read("out/regions.csv"),
        first.read("out/regions.csv")
    );
    second
        .menba(&["publish", "regions@2", "--approve", "--out", "dist"])
        .expect(1)
        .says("approver");
}

#[test]
fn steps_run_on_different_machines_with_blobs_in_a_shared_folder() {
    let (team, shared) = (Team::new(), tempfile::TempDir::new().unwrap());
    let [first, second] = [(); 2].map(|()| {
        let mut workspace = team.join(Workspace::small());
        set(&mut workspace, "MENBA_BLOBS", shared.path().to_str().unwrap().into());
        let step = "  copy:\n    run: cp out/regions.csv out/copy.csv\n    inputs: [out/regions.csv]\n    outputs:\n      out/copy.csv: { from: { out/regions.csv: { by: position } } }\nreleases:";
        workspace.edit("menba.yaml", "releases:", step);
        workspace
    });
    first.menba(&["migrate"]).expect(0);
    assert_eq!(statuses(&first, &["filter"]), ["ran"]);
    assert_eq!(statuses(&second, &[]), ["reused", "ran"]);
    first.menba(&["gc"]).expect(0);
    second
        .menba(&["trace", "out/copy.csv", "--row", "1"])
        .expect(0)
        .says("İstanbul");
    first.menba(&["gc", "--other-checkouts"]).expect(0);
    first.menba(&["fsck"]).expect(0);
    // Its last run is forgotten, so nothing is fresh.
    assert_eq!(statuses(&second, &[]), ["reused", "reused"]);
}

#[test]
fn an_erasure_leaves_nothing_in_the_database_s_files_or_the_bucket() {
    // A server of its own, since all its files are searched.
    let (server, team) = (PostgresServer::start(), Team::new());
    let mut workspace = team.join(Workspace::small());
    set(
        &mut workspace,
        "MENBA_LEDGER",
        server.url(&server.new_database()),
    );
    (workspace.environment).push(("MENBA_CACHE".into(), "1GB".into()));
    workspace.menba(&["migrate"]).expect(0);
    workspace.edit("raw/regions.csv", "Khomas", "Khomas Hochland");
    publish(&workspace, "regions@1");
    let before = traced(&workspace, &["--release", "regions@1"])["records"].clone();
    let reason = "Khomas Hochland asked";
    let withdraw = [
        "withdraw",
        "raw/regions.csv",
        "--key",
        "NA-KH",
        "--reason",
        reason,
    ];
    workspace.menba(&withdraw).expect(0);
    workspace.menba(&["run"]).expect(0);
    let holds = |folder: std::path::PathBuf| {
        let mut grep = std::process::Command::new("grep");
        grep.args(["-rqF", "-e", "Khomas Hochland", "-e", "NA-KH"]);
        grep.arg(folder).status().unwrap().success()
    };
    // A backup has every blob that the list names, and `gc` counts any other.
    let is_held = |backup: &str| {
        workspace.menba(&["backup", backup]).expect(0);
        [
            server.folder.join("data"),
            workspace.path(".menba"),
            workspace.path(backup),
        ]
        .map(holds)
    };
    assert_eq!(is_held("before"), [true; 3]);

    workspace
        .menba(&["erase", "--yes"])
        .expect(0)
        .says("if the bucket keeps versions");
    assert_eq!(is_held("after"), [false; 3]);
    let collected = workspace.menba(&["--json", "gc", "--dry-run"]).expect(0);
    assert_eq!(collected.json()["removed"], 0);
    workspace.menba(&["fsck"]).expect(0);
    assert_eq!(
        traced(&workspace, &["--release", "regions@1"])["records"],
        before
    );
}

#[test]
fn one_of_sixteen_racing_publishers_wins() {
    let team = Team::new();
    let founder = team.found(Workspace::small());
    let racers: Vec<_> = (0..16)
        .map(|number| {
            let mut racer = team.join(Workspace::small());
            set(
                &mut racer,
                "MENBA_HOME",
                founder.home().to_str().unwrap().into(),
            );
            racer.edit("raw/regions.csv", "Ankara", &format!("Ankara {number}"));
            racer.menba(&["run"]).expect(0);
            racer
        })
        .collect();
    let start = |racer: &Workspace| {
        let mut command = racer.command(&["publish", "regions@1", "--approve", "--out", "dist"]);
        command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let running: Vec<_> = racers.iter().map(start).collect();
    let mut winners = 0;
    for (racer, process) in racers.iter().zip(running) {
        let outcome = Outcome::from(process.wait_with_output().unwrap());
        if outcome.status == 0 {
            winners += 1;
            racer.menba(&["verify", "dist"]).expect(0);
            assert_eq!(
                racer.read("dist/data/out/regions.csv"),
                racer.read("out/regions.csv")
            );
        } else {
            outcome.expect(1);
            assert!(!racer.path("dist").exists());
        }
    }
    assert_eq!(winners, 1);
    assert_eq!(
        team.sql("SELECT count(*) FROM publication_authorization"),
        "1"
    );
    founder.menba(&["fsck"]).expect(0);
}

#[test]
fn migration_keeps_every_id_and_root() {
    let local = Workspace::small();
    publish(&local, "regions@1");
    let answers = |workspace: &Workspace| -> [Value; 3] {
        let summary = workspace.menba(&["--json", "summary", "--release", "regions@1"]);
        [
            traced(workspace, &[]),
            traced(workspace, &["--release", "regions@1"]),
            summary.expect(0).json(),
        ]
    };
    let before = answers(&local);
    let moved = Team::new().found(local);
    for _ in 0..2 {
        moved.menba(&["migrate", "--from", ".menba"]).expect(0);
    }
    fs::remove_dir_all(moved.path(".menba/blobs")).unwrap();
    fs::remove_dir_all(moved.path(".menba/cache")).unwrap();
    assert_eq!(answers(&moved), before);
    assert_eq!(statuses(&moved, &[]), ["fresh"]);
    moved.menba(&["fsck"]).expect(0);
    publish(&moved, "regions@2");
}

#[test]
fn an_old_team_ledger_says_so_until_it_is_migrated() {
    let fixture = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../tests/fixtures/v1-unfinished"
    );
    let (server, mut workspace) = (PostgresServer::shared(), Workspace::new());
    let database = server.load(format!("{fixture}/postgres.sql.gz").as_ref());
    set(&mut workspace, "MENBA_LEDGER", server.url(&database));
    let unpack = r#"cp -R "$0"/project/. . && tar -xzf "$0/ledger.tar.gz" .menba/blobs"#;
    let mut shell = std::process::Command::new("sh");
    shell
        .args(["-c", unpack, fixture])
        .current_dir(workspace.root());
    assert!(shell.status().unwrap().success());

    for command in ["log", "run"] {
        workspace
            .menba(&[command])
            .expect(2)
            .says("has format 1")
            .says("`menba migrate`");
    }
    workspace
        .menba(&["migrate"])
        .expect(0)
        .says("upgraded from format 1");
    workspace
        .menba(&[
            "trace",
            "out/springs.csv",
            "--key",
            "S4",
            "--release",
            "springs@1",
        ])
        .expect(0)
        .says("Cold Sprng");
    for command in [&["run"][..], &["replay", "springs@1"], &["fsck"]] {
        workspace.menba(command).expect(0);
    }
    set(&mut workspace, "PGSSLMODE", "verify-full".into());
    workspace.menba(&["log"]).expect(2).says("certificate");
}

#[test]
fn each_role_runs_its_own_commands() {
    let team = Team::new();
    let mut workspace = team.found(Workspace::small());
    let url = PostgresServer::shared().url(&team.database);
    let mut run_as = |role: &str, arguments: &[&str]| {
        set(
            &mut workspace,
            "MENBA_LEDGER",
            format!("{url}?options=-c%20role%3Dmenba_{role}"),
        );
        workspace.menba(arguments)
    };
    let publish = ["publish", "regions@1", "--approve", "--out", "dist"];
    run_as("auditor", &["run"])
        .expect(1)
        .says("permission denied");
    run_as("writer", &["run"]).expect(0);
    run_as("writer", &["check", "regions"]).expect(0);
    run_as("writer", &publish)
        .expect(1)
        .says("permission denied");
    run_as("publisher", &publish).expect(0);
    run_as("publisher", &["authority", "quorum", "1"]).expect(0);
    run_as(
        "writer",
        &[
            "withdraw",
            "raw/regions.csv",
            "--key",
            "TR-06",
            "--reason",
            "asked",
        ],
    )
    .expect(0);
    run_as("writer", &["gc"]).expect(0);
    run_as("auditor", &["summary", "--release", "regions@1"]).expect(0);
    run_as("auditor", &["fsck"]).expect(0);
    run_as("auditor", &["backup", "backup"]).expect(0);
    run_as("reader", &["log"])
        .expect(1)
        .says("permission denied");
}

#[test]
fn the_statements_do_not_grow_with_the_records() {
    let statements = |records: usize| {
        let team = Team::new();
        let workspace = team.found(Workspace::small());
        let rows: String = (0..records)
            .map(|row| format!("X-{row},Place {row},{}\n", ["EU", "AN"][row % 2]))
            .collect();
        workspace.write("raw/regions.csv", format!("{SMALL_REGIONS}{rows}"));
        team.sql(&format!(
            "ALTER DATABASE {} SET log_statement = 'all'",
            team.database
        ));
        publish(&workspace, "regions@1");
        let log = fs::read_to_string(PostgresServer::shared().folder.join("log")).unwrap();
        log.lines()
            .filter(|line| line.starts_with(&format!("{} LOG:", team.database)))
            .count()
    };
    let few = statements(10);
    assert!(few > 20);
    assert_eq!(statements(5000), few);
}

#[test]
fn a_command_that_loses_a_server_can_be_repeated() {
    let (team, server) = (Team::new(), PostgresServer::shared());
    let mut workspace = team.found(Workspace::small());
    let (ledger, blobs) = (Proxy::to(server.port), Proxy::to(S3Server::shared().port));
    let url = server
        .url(&team.database)
        .replace(&format!(":{}/", server.port), &format!(":{}/", ledger.port));
    set(
        &mut workspace,
        "MENBA_LEDGER",
        format!("{url}?sslmode=disable"),
    );
    workspace
        .environment
        .extend(S3Server::environment(blobs.port));
    let commands: [&[&str]; 2] = [
        &["run"],
        &["publish", "regions@1", "--approve", "--out", "dist"],
    ];
    for arguments in commands {
        let fails_clearly = |outcome: Outcome| {
            let outcome = outcome.says("error: ").says("hint: ").expect(2);
            assert!(!outcome.stderr.contains(PASSWORD) && !outcome.stderr.contains(SECRET_KEY));
            assert!(!workspace.path("dist").exists());
        };
        blobs.fail_after_steps(4);
        fails_clearly(workspace.menba(arguments));
        blobs.mend();
        for steps in (0..).step_by(11) {
            ledger.fail_after_steps(steps);
            match workspace.menba(arguments) {
                outcome if outcome.status == 0 => break,
                outcome => fails_clearly(outcome),
            }
        }
        ledger.mend();
        workspace.menba(&["fsck"]).expect(0);
    }
    workspace.menba(&["verify", "dist"]).expect(0);
}

#[test]
fn gc_keeps_what_is_needed() {
    upkeep::gc_keeps_what_is_needed(&Team::new().found(Workspace::small()));
}

#[test]
fn gc_refuses_during_a_run() {
    upkeep::gc_refuses_during_a_run(&Team::new().found(Workspace::small()));
}

#[test]
fn a_backup_moves_between_back_ends() {
    upkeep::a_backup_restores_elsewhere(
        &Team::new().found(Workspace::small()),
        &Workspace::small(),
    );
    upkeep::a_backup_restores_elsewhere(&Workspace::small(), &Team::new().join(Workspace::small()));
}

#[test]
fn fsck_looks_past_the_cache() {
    let team = Team::new();
    let workspace = team.found(Workspace::small());
    workspace.menba(&["run"]).expect(0);
    workspace.menba(&["backup", "backup"]).expect(0);
    let source = blob_name(menba_model::Digest::of(SMALL_REGIONS.as_bytes()));
    let key = format!("{}/{source}", team.prefix);
    assert!(S3Server::shared().put(&key, b"spoiled"));
    workspace.menba(&["fsck"]).expect(3).says("raw/regions.csv");
    workspace.menba(&["restore", "backup"]).expect(0);
    workspace.menba(&["fsck"]).expect(0);
}

#[shared_test]
fn the_worked_pipelines_give_the_same_answers_on_both_back_ends() {
    let pipelines = [
        (
            "regions",
            ["out/regions.csv", "TR-34"],
            ["raw/iso.json", "228"],
        ),
        (
            "lexicon",
            ["out/lexicon.jsonl", "deniz"],
            ["raw/pronunciations.tsv", "2046"],
        ),
    ];
    for (name, [output, key], [source, row]) in pipelines {
        let (local, shared) = (Workspace::shared(name), Workspace::shared(name));
        let release = format!("{name}@1");
        let answers = |workspace: &Workspace| {
            publish(workspace, &release);
            workspace
                .menba(&["verify", &format!("dist/{release}")])
                .expect(0);
            let questions: [&[&str]; 4] = [
                &["trace", output, "--key", key, "--release", &release],
                &["why", source, "--row", row, "--release", &release],
                &["impact", source, "--row", row],
                &["check", name],
            ];
            let data = workspace.read(&format!("dist/{release}/data/{output}"));
            (
                questions.map(|arguments| masked(workspace, arguments)),
                data,
            )
        };
        let (on_sqlite, on_servers) = (answers(&local), answers(&Team::new().found(shared)));
        assert_eq!(on_sqlite.0, on_servers.0);
        assert!(on_sqlite.1 == on_servers.1);
    }
}

/// Each command runs under the least role that the manual gives it, where there are roles.
fn curation_round(mut workspace: Workspace, url: Option<String>) -> [String; 3] {
    let proposal = "reason: An older name
actions:
  - set: { file: out/regions.csv, key: TR-06, field: name, value: Angora }
evidence:
  - { file: raw/regions.csv, key: TR-34 }
  - { file: out/regions.csv, key: TR-34 }
";
    workspace.write("fix.yaml", proposal);
    let run_as = |workspace: &mut Workspace, role: &str, arguments: &[&str]| {
        if let Some(url) = &url {
            set(
                workspace,
                "MENBA_LEDGER",
                format!("{url}?options=-c%20role%3Dmenba_{role}"),
            );
        }
        workspace
            .menba(&[&["--json"], arguments].concat())
            .expect(0)
            .json()
    };
    run_as(&mut workspace, "writer", &["run"]);
    let proposed = run_as(
        &mut workspace,
        "curator",
        &["curate", "propose", "fix.yaml"],
    );
    let id = proposed["id"].as_str().unwrap();

    // From here on, only the proposal needs the files that it cites.
    workspace.edit("raw/regions.csv", "Khomas", "Khomas Region");
    run_as(&mut workspace, "writer", &["run"]);
    run_as(&mut workspace, "writer", &["gc", "--old-sources"]);
    run_as(
        &mut workspace,
        "curator",
        &["curate", "review", id, "--approve"],
    );
    run_as(&mut workspace, "curator", &["curate", "decide", id]);
    run_as(&mut workspace, "curator", &["curate", "apply", id]);
    run_as(
        &mut workspace,
        "publisher",
        &["curate", "release", "fixes@1"],
    );

    let step = "  correct:
    curate: { input: out/regions.csv, release: fixes@1 }
    outputs:
      out/fixed.csv: { key: code, editorial: true }
releases:";
    workspace.edit("menba.yaml", "releases:", step);
    workspace.edit(
        "menba.yaml",
        "outputs: [out/regions.csv]",
        "outputs: [out/fixed.csv]",
    );
    run_as(&mut workspace, "writer", &["gc", "--old-sources"]);
    run_as(&mut workspace, "writer", &["run"]);
    run_as(
        &mut workspace,
        "publisher",
        &["publish", "regions@1", "--approve", "--out", "dist"],
    );
    run_as(&mut workspace, "auditor", &["backup", "backup"]);
    run_as(&mut workspace, "auditor", &["fsck"]);
    workspace.menba(&["verify", "dist"]).expect(0);
    [
        workspace.read("dist/data/out/fixed.csv"),
        masked(&workspace, &["trace", "out/fixed.csv", "--key", "TR-06"]),
        masked(&workspace, &["curate", "state"]),
    ]
}

#[test]
fn a_curation_round_gives_the_same_answers_on_both_back_ends() {
    let team = Team::new();
    let url = PostgresServer::shared().url(&team.database);
    let on_servers = curation_round(team.found(Workspace::small()), Some(url));
    assert!(on_servers[0].contains("TR-06,Angora"));
    assert_eq!(curation_round(Workspace::small(), None), on_servers);
}

#[cfg(feature = "server")]
#[test]
fn the_server_answers_from_a_team_ledger_as_the_commands_do() {
    use std::io::{BufRead, BufReader};

    let team = Team::new();
    let founder = team.found(Workspace::small());
    publish(&founder, "regions@1");
    let token = founder.menba(&["token", "issue"]).expect(0).stdout;

    // Its cache is empty, so every blob comes from S3.
    let host = team.join(Workspace::small());
    let mut serve = host.command(&["serve", "--listen", "127.0.0.1:0", "--no-sign-in"]);
    let mut server = serve.stdout(Stdio::piped()).spawn().unwrap();
    let mut printed = BufReader::new(server.stdout.take().unwrap()).lines();
    let line = printed.next().unwrap().unwrap();
    let address = line.rsplit("http://").next().unwrap().trim_end_matches('/');
    let url =
        format!("http://{address}/api/v1/trace?release=regions@1&file=out/regions.csv&key=TR-34");
    let request = || ureq::get(&url).config().proxy(None).build();
    let bearer = format!("Bearer {}", token.trim());
    let answers = [request(), request().header("authorization", bearer)]
        .map(|request| request.call()?.body_mut().read_to_string());
    server.kill().unwrap();
    server.wait().unwrap();

    let ask = ["--json", "trace", "out/regions.csv", "--key", "TR-34"];
    let asked = founder.menba(&[&ask[..], &["--release", "regions@1"]].concat());
    let sources = &asked.expect(0).json()["records"][0]["sources"];
    for answer in answers.map(Result::unwrap) {
        let body: Value = serde_json::from_str(&answer).unwrap();
        assert_eq!(&body["records"][0]["sources"], sources, "{answer}");
    }
}
