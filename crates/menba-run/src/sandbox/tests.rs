use std::cell::Cell;
use std::collections::BTreeMap;
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::sync::atomic::{AtomicBool, Ordering};

use menba_model::Code;
use menba_model::vocabulary::SandboxLevel;
use menba_pipeline::Limits;

use crate::sandbox::spawn::{Confinement, Namespaces};
use crate::sandbox::*;

/// A project and a home folder that lie, as under `/usr/src`, inside a folder that steps may read.
struct Bench {
    base: tempfile::TempDir,
    execution: Execution,
    environment: BTreeMap<String, String>,
    cancel: AtomicBool,
    support: Support,
    mounts: Vec<Mount>,
    longest_line: Cell<usize>,
}

impl Bench {
    fn new() -> Self {
        let base = tempfile::tempdir().unwrap();
        let system = base.path().join("system").display().to_string();
        let environment = [
            ("HOME", format!("{system}/home")),
            (
                "PATH",
                format!(
                    "{system}/project/scripts:{system}/project/.venv/bin:{system}/home/.local/bin:/usr/bin:/bin"
                ),
            ),
            ("MENBA_LEDGER", "secret".to_owned()),
        ];
        let bench = Self {
            base,
            execution: Execution {
                foreach: None,
                command: Command::Shell(String::new()),
                env: BTreeMap::new(),
                tools: vec![system],
                limits: Limits::default(),
                deterministic: true,
                sandbox: SandboxMode::Best,
            },
            environment: environment
                .map(|(name, value)| (name.to_owned(), value))
                .into(),
            cancel: AtomicBool::new(false),
            support: Support::detect(),
            mounts: Vec::new(),
            longest_line: Cell::new(0),
        };
        assert!(
            bench.support.landlock,
            "these tests need a kernel with Landlock"
        );
        bench.write("shared.txt", "shared", 0o644);
        bench.write("menba-build", "#!/bin/sh\necho menba here", 0o755);
        for secret in SECRETS {
            bench.write(secret, "secret", 0o644);
        }
        bench
    }

    fn path(&self, path: &str) -> PathBuf {
        self.base.path().join("system").join(path)
    }

    fn write(&self, path: &str, text: &str, mode: u32) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let _ = fs::remove_file(&path);
        fs::write(&path, text).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(mode)).unwrap();
    }

    fn try_run(&self, command: Command) -> Result<Outcome> {
        let scratch = self.path("project/.menba/tmp/run");
        let [work, home, tmp, lineage] =
            ["work", "home", "tmp", "lineage"].map(|name| scratch.join(name));
        [&home, &tmp, &lineage]
            .map(fs::create_dir_all)
            .into_iter()
            .for_each(Result::unwrap);
        self.write("project/.menba/tmp/run/work/raw/a.csv", "input\n", 0o444);
        let job = Job {
            is_sealed: false,
            execution: &Execution {
                command,
                ..self.execution.clone()
            },
            stops_at_failure: false,
            watch: true,
            root: &self.path("project"),
            scratch: &scratch,
            work: &work,
            home: &home,
            tmp: &tmp,
            lineage: &lineage,
            read_only: &[work.join("raw")],
            mounts: &self.mounts,
            hidden: &[self.path("keys/key"), self.path("project/raw/other.csv")],
            environment: &self.environment,
            menba: Some(&self.path("menba-build")),
            cancel: &self.cancel,
            on_output: &|line| {
                self.longest_line
                    .set(self.longest_line.get().max(line.len()));
                self.cancel.fetch_or(line == "cancel me", Ordering::Relaxed);
            },
        };
        execute_with(&job, self.support)
    }

    fn run(&self, script: &str) -> Outcome {
        self.try_run(Command::Shell(script.to_owned())).unwrap()
    }

    fn prints(&self, script: &str) -> String {
        let outcome = self.run(script);
        assert_eq!(outcome.status, TerminalStatus::Succeeded, "{outcome:?}");
        outcome.tail
    }

    fn is_denied(&self, script: &str) -> bool {
        let outcome = self.run(script);
        outcome.status == TerminalStatus::Failed && outcome.tail.contains("Permission denied")
    }
}

const SECRETS: &[&str] = &[
    "project/raw/other.csv",
    "project/notes.txt",
    "project/scripts/helper",
    "project/.menba/ledger",
    "project/.menba/tmp/another/out.csv",
    "home/data.csv",
    "home/.local/share/data.csv",
    "keys/key",
    "../outside.txt",
];

/// Prints the id of a process that has left the command's process group and lost its parent.
const DAEMON: &str = "(setsid sh -c 'echo $$ > pid; exec sleep 600' &); until [ -s pid ]; do sleep 0.01; done; cat pid; rm pid";

fn is_alive(process: &str) -> bool {
    Path::new("/proc")
        .join(process.trim().parse::<u32>().unwrap().to_string())
        .exists()
}

#[test]
fn a_command_reads_its_inputs_and_writes_its_own_folders() {
    let script = r#"mkdir out; cp raw/a.csv "$TMPDIR/a"; mv "$TMPDIR/a" out/a; touch ~/a "$MENBA_LINEAGE/a"
        cat out/a > /dev/stderr; menba 2> /dev/null; printf 'half\rlast'"#;
    assert_eq!(Bench::new().prints(script), "input\nmenba here\nlast");
}

#[test]
fn the_project_the_ledger_the_key_and_the_home_folder_are_out_of_reach() {
    let mut bench = Bench::new();
    symlink(bench.path("project"), bench.path("shortcut")).unwrap();
    symlink(bench.path("project/raw"), bench.path("project/alias")).unwrap();
    bench.execution.tools.push("alias".into());
    for namespaces in [bench.support.namespaces, None] {
        bench.support.namespaces = namespaces;
        for secret in SECRETS {
            assert!(
                bench.is_denied(&format!("cat {}", bench.path(secret).display())),
                "{secret}"
            );
        }
        let shared = bench.path("shared.txt");
        assert_eq!(bench.prints(&format!("cat {}", shared.display())), "shared");
        assert!(bench.is_denied(&format!("echo more >> {}", shared.display())));
        assert!(bench.is_denied("ls ../../../.."));
        assert!(bench.is_denied("touch ../../../new"));
        assert!(bench.is_denied("cat /proc/$PPID/environ"));
    }
    bench.support = Support::NONE;
    let unconfined = bench.run("cat ../../../ledger");
    assert_eq!(
        (unconfined.level, unconfined.tail.as_str()),
        (SandboxLevel::None, "secret")
    );
}

#[test]
fn a_command_that_changes_an_input_fails() {
    let mut bench = Bench::new();
    assert!(bench.is_denied("echo more >> raw/a.csv"));
    for support in [bench.support, Support::NONE] {
        bench.support = support;
        for script in [
            "chmod u+w raw/a.csv; echo more >> raw/a.csv",
            "sed -i s/i/o/ raw/a.csv",
            "rm -f raw/a.csv",
        ] {
            let outcome = bench.run(script);
            assert_eq!(outcome.status, TerminalStatus::Failed);
            assert_eq!(outcome.exit, "changed `raw/a.csv`, which it may only read");
        }
    }
}

#[test]
fn a_mounted_input_is_read_in_place_and_cannot_be_changed() {
    let mut bench = Bench::new();
    let blob = bench.path("project/.menba/ledger");
    bench.mounts = vec![Mount {
        file: blob.clone(),
        at: bench.path("project/.menba/tmp/run/work/raw/a.csv"),
    }];
    for namespaces in [Namespaces::Privileged, Namespaces::OfNewUser] {
        bench.support.namespaces = Some(namespaces);
        if !bench.support.can_mount() {
            println!("left out: mounts in {namespaces:?} namespaces, which this system forbids");
            continue;
        }
        assert_eq!(bench.prints("cat raw/a.csv"), "secret");
        assert!(bench.is_denied("cat ../../../ledger"));
        for script in [
            "echo more >> raw/a.csv",
            "chmod 666 raw/a.csv",
            "sed -i s/e/o/ raw/a.csv",
            "rm -f raw/a.csv",
            "ln raw/a.csv link",
        ] {
            assert_eq!(bench.run(script).status, TerminalStatus::Failed, "{script}");
            assert_eq!(fs::read_to_string(&blob).unwrap(), "secret");
        }
    }
}

#[test]
fn the_level_is_full_exactly_when_the_network_is_out_of_reach() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let script = format!(
        "bash -c ': > /dev/tcp/127.0.0.1/{}'",
        server.local_addr().unwrap().port()
    );
    let mut bench = Bench::new();
    for namespaces in [bench.support.namespaces, None] {
        bench.support.namespaces = namespaces;
        let outcome = bench.run(&script);
        match outcome.level {
            // A refusal, not an unreachable network: the step's own loopback is up.
            SandboxLevel::Full => {
                assert!(outcome.tail.contains("Connection refused"), "{outcome:?}")
            }
            SandboxLevel::Files => assert_eq!(outcome.status, TerminalStatus::Succeeded),
            SandboxLevel::None => panic!("Landlock is there"),
        }
    }
}

#[test]
fn required_refuses_anything_short_of_full() {
    let mut bench = Bench::new();
    bench.execution.sandbox = SandboxMode::Required;
    for landlock in [true, false] {
        bench.support = Support {
            landlock,
            namespaces: None,
        };
        let refusal = bench.try_run(Command::Shell("true".into())).unwrap_err();
        assert_eq!(refusal.code(), Code::SandboxUnavailable);
    }
}

#[test]
fn the_environment_is_fixed_but_for_env() {
    let mut bench = Bench::new();
    bench
        .execution
        .env
        .insert("TZ".into(), "Asia/Istanbul".into());
    let printed = bench
        .prints("echo $TZ $LC_ALL $PYTHONHASHSEED ${MENBA_LEDGER:-unset} ${HOME##*/.menba/}; cat");
    assert_eq!(printed, "Asia/Istanbul C.UTF-8 0 unset tmp/run/home");
}

#[test]
fn interpreters_on_the_path_need_no_configuration() {
    let mut bench = Bench::new();
    bench.execution.tools.clear();
    let library = bench.path("home/python/lib/words");
    bench.write("home/python/lib/words", "from the base", 0o644);
    bench.write(
        "home/python/bin/interpret",
        &format!("#!/bin/sh\ncat {}", library.display()),
        0o755,
    );
    bench.write("project/.venv/pyvenv.cfg", "", 0o644);
    bench.write("project/.venv/bin/activate", "", 0o644);
    symlink(
        bench.path("home/python/bin/interpret"),
        bench.path("project/.venv/bin/interpret"),
    )
    .unwrap();
    assert_eq!(bench.prints("interpret"), "from the base");
    assert!(!bench.prints("echo $PATH").contains("scripts"));
}

#[test]
fn a_tool_in_the_project_keeps_its_path_while_the_command_runs() {
    let mut bench = Bench::new();
    bench.execution.tools = vec!["./vendor/kit/".into()];
    let missing = bench.try_run(Command::Shell("true".into())).unwrap_err();
    assert_eq!(missing.code(), Code::MissingTool);
    bench.write(
        "project/vendor/kit/bin/greet",
        "#!/bin/sh\necho hello",
        0o755,
    );
    assert_eq!(bench.prints("greet; vendor/kit/bin/greet"), "hello\nhello");
    assert!(
        !bench
            .path("project/.menba/tmp/run/work/vendor/kit")
            .exists()
    );
}

#[test]
fn a_failure_says_how_the_command_ended() {
    let bench = Bench::new();
    assert_eq!(bench.run("exit 3").exit, "exited with status 3");
    assert_eq!(bench.run("kill -9 $$").exit, "was killed by signal 9");
    let argv = |words: &[&str]| {
        bench
            .try_run(Command::Argv(
                words.iter().map(|&word| word.into()).collect(),
            ))
            .unwrap()
    };
    assert_eq!(argv(&["echo", "$HOME *"]).tail, "$HOME *");
    let missing = argv(&["no-such-program"]);
    assert_eq!(missing.status, TerminalStatus::Failed);
    assert!(
        missing
            .exit
            .starts_with("could not start `no-such-program`"),
        "{missing:?}"
    );
}

#[test]
fn no_process_outlives_a_command_that_ends_or_is_cancelled() {
    let mut bench = Bench::new();
    for support in [bench.support, Support::NONE] {
        bench.support = support;
        assert!(!is_alive(&bench.prints(DAEMON)));
    }
    let outcome = bench.run(&format!(
        "trap '' TERM INT; {DAEMON}; echo cancel me; sleep 600"
    ));
    assert_eq!(outcome.status, TerminalStatus::Interrupted);
    assert!(!is_alive(outcome.tail.lines().next().unwrap()));
}

/// The death of menba is, to the supervisor, the closing of its lifeline.
#[test]
fn no_process_outlives_menba() {
    let folder = tempfile::tempdir().unwrap();
    let (output, printer) = std::io::pipe().unwrap();
    let mut command = process::Command::new("/bin/sh");
    command
        .args(["-c", &format!("{DAEMON}; sleep 600")])
        .current_dir(&folder)
        .stdout(printer);
    let mut running = spawn::supervised(command, Confinement::default()).unwrap();
    let mut daemon = String::new();
    std::io::BufRead::read_line(&mut std::io::BufReader::new(output), &mut daemon).unwrap();
    assert!(is_alive(&daemon));
    drop(running.lifeline);
    running.supervisor.wait().unwrap();
    assert!(!is_alive(&daemon));
}

#[test]
fn a_command_that_hangs_or_floods_meets_its_time_limit() {
    let mut bench = Bench::new();
    bench.execution.limits.time_ms = Some(200);
    for script in [
        "sleep 600",
        "exec >&- 2>&-; sleep 600",
        "yes 'a line of some length'",
    ] {
        assert_eq!(
            bench.run(script).status,
            TerminalStatus::TimedOut,
            "{script}"
        );
    }
}

#[test]
fn little_of_a_flood_is_kept() {
    let bench = Bench::new();
    let tail = bench.prints("head -c 500000 /dev/zero; echo; seq 10000");
    assert_eq!(tail.lines().count(), watch::TAIL_LINES);
    assert!(tail.ends_with("\n10000"));
    assert_eq!(bench.longest_line.get(), watch::LINE_BYTES);
}

#[test]
fn the_memory_limit_counts_every_process() {
    let mut bench = Bench::new();
    bench.execution.limits = Limits {
        memory_bytes: Some(30_000_000),
        time_ms: Some(120_000),
    };
    let holder = "dd if=/dev/zero bs=20M count=1 | sleep";
    assert_eq!(
        bench.run(&format!("{holder} 0.4")).status,
        TerminalStatus::Succeeded
    );
    let outcome = bench.run(&format!("{holder} 600 & {holder} 600"));
    assert_eq!(outcome.exit, "used more than its memory limit of 30 MB");
}
