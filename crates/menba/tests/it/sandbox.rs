//! The sandbox, as `menba run` applies it.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use crate::support::Workspace;

/// The small project, whose script first runs `prelude` and whose step also has `settings`.
fn project(prelude: &str, settings: &str) -> Workspace {
    let workspace = Workspace::small();
    workspace.edit("filter.sh", "grep", &format!("set -e\n{prelude}\ngrep"));
    workspace.edit(
        "menba.yaml",
        "    inputs:",
        &format!("    {settings}\n    inputs:"),
    );
    workspace
}

fn wait_for<T>(what: &str, look: impl Fn() -> Option<T>) -> T {
    for _ in 0..6000 {
        if let Some(found) = look() {
            return found;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    panic!("gave up waiting for {what}");
}

#[test]
fn an_undeclared_file_is_out_of_reach_unless_the_sandbox_is_off() {
    let workspace = project("cat NOTES", "sandbox: best");
    workspace.write("notes.txt", "undeclared");
    workspace.edit(
        "filter.sh",
        "NOTES",
        workspace.path("notes.txt").to_str().unwrap(),
    );
    workspace
        .menba(&["run"])
        .expect(1)
        .says("Permission denied");

    workspace.edit("menba.yaml", "sandbox: best", "sandbox: off");
    let run = workspace.menba(&["--json", "run"]).expect(0).json();
    assert_eq!(run["steps"][0]["sandbox"], "none");
}

#[test]
fn a_tool_does_not_open_the_way_to_the_key() {
    let workspace = project("ls KEYS", "tools: [KEYS]");
    workspace.menba(&["key"]).expect(0);
    for file in ["filter.sh", "menba.yaml"] {
        workspace.edit(file, "KEYS", workspace.home().to_str().unwrap());
    }
    workspace
        .menba(&["run"])
        .expect(1)
        .says("Permission denied");
}

#[test]
fn a_step_finds_menba_itself() {
    project("menba --version", "").menba(&["run"]).expect(0);
}

#[test]
fn a_step_that_hangs_is_stopped_and_leaves_no_output() {
    let workspace = project("sleep 600", "limits: { time: 200ms }");
    workspace.menba(&["run"]).expect(1).says("time limit");
    assert!(!workspace.path("out/regions.csv").exists());
}

#[test]
fn killing_menba_kills_what_its_step_started() {
    let workspace = project(
        "(setsid sh -c 'echo $$ > daemon; exec sleep 600' &); sleep 600",
        "",
    );
    let mut menba = workspace
        .command(&["run"])
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let daemon = wait_for("the step to start", || {
        let mut scratches = workspace.path(".menba/tmp").read_dir().ok()?.flatten();
        let id = scratches
            .find_map(|scratch| std::fs::read_to_string(scratch.path().join("work/daemon")).ok())?;
        Some(Path::new("/proc").join(id.strip_suffix('\n')?))
    });
    assert!(daemon.exists());
    menba.kill().unwrap();
    menba.wait().unwrap();
    wait_for("the step's daemon to end", || {
        (!daemon.exists()).then_some(())
    });
}
