//! `withdraw`, `replay`, `assert`, and sources that are fetched, imported, unretained or in git.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;

use serde_json::{Value, json};

use crate::run::{run, two_steps};
use crate::support::{SMALL_REGIONS, Workspace};

fn publish(workspace: &Workspace, version: &str) {
    let (release, out) = (format!("regions@{version}"), format!("dist-{version}"));
    workspace
        .menba(&["publish", &release, "--out", &out, "--approve"])
        .expect(0);
    workspace.menba(&["verify", &out]).expect(0);
}

fn ask(workspace: &Workspace, arguments: &[&str]) -> Value {
    workspace
        .menba(&[&["--json"], arguments].concat())
        .expect(0)
        .json()
}

#[test]
fn a_withdrawn_record_is_gone_after_one_run_and_stays_gone() {
    let workspace = two_steps();
    run(&workspace, &[], 0);
    publish(&workspace, "1");
    let withdrawn = ask(
        &workspace,
        &[
            "withdraw",
            "raw/regions.csv",
            "--key",
            "TR-34",
            "--reason",
            "a private request",
        ],
    );
    assert_eq!(
        (&withdrawn["records"], &withdrawn["releases"]),
        (&json!(1), &json!(["regions@1"]))
    );
    workspace
        .menba(&["check", "regions"])
        .expect(1)
        .says("rights_or_attribution_blockers");
    workspace.menba(&["status"]).says("withdrawn");

    assert_eq!(run(&workspace, &[], 0), ["ran", "ran"]);
    assert!(!workspace.read("final/regions.csv").contains("TR-34"));
    let why = ask(&workspace, &["why", "raw/regions.csv", "--key", "TR-34"]);
    assert_eq!(why["records"][0]["excluded"][0]["reason"], "rights_blocked");
    let trace = ask(
        &workspace,
        &["trace", "final/regions.csv", "--key", "TR-06"],
    );
    assert_eq!(trace["records"][0]["sources"][0]["row"], 4);
    publish(&workspace, "2");
    workspace.menba(&["replay", "regions@2"]).expect(0);
    workspace.menba(&["verify", "dist-1"]).expect(0);
    workspace
        .menba(&["summary", "--release", "regions@1"])
        .expect(0)
        .says("withdraw");
    assert!(
        !workspace
            .menba(&[
                "--json",
                "why",
                "raw/regions.csv",
                "--row",
                "1",
                "--bundle",
                "dist-2"
            ])
            .stdout
            .contains("private request")
    );

    // A later capture, under another key, and then under another name.
    workspace.write(
        "raw/regions.csv",
        format!("{SMALL_REGIONS}TR-34,Stamboul,EU\n"),
    );
    workspace.edit(
        "menba.yaml",
        "raw/regions.csv: { key: code }",
        "raw/regions.csv: { key: name }",
    );
    run(&workspace, &[], 0);
    assert!(!workspace.read("final/regions.csv").contains("TR-34"));
    workspace.edit(
        "menba.yaml",
        "raw/regions.csv: { key: name }",
        "raw/regions.csv: { key: code }",
    );
    fs::rename(
        workspace.path("raw/regions.csv"),
        workspace.path("raw/all.csv"),
    )
    .unwrap();
    ["menba.yaml", "filter.sh"]
        .iter()
        .for_each(|file| workspace.edit(file, "raw/regions.csv", "raw/all.csv"));
    run(&workspace, &[], 0);
    assert!(!workspace.read("final/regions.csv").contains("TR-34"));

    workspace.edit("menba.yaml", "  gazetteer:", "  renamed:");
    workspace.menba(&["run"]).says("withdraw it again");
}

#[test]
fn a_record_with_no_key_is_withdrawn_by_content() {
    let workspace = Workspace::small();
    workspace.edit(
        "menba.yaml",
        "raw/regions.csv: { key: code }",
        "raw/regions.csv: {}",
    );
    run(&workspace, &[], 0);
    workspace
        .menba(&[
            "withdraw",
            "raw/regions.csv",
            "--row",
            "3",
            "--reason",
            "asked",
        ])
        .expect(0);
    workspace.edit(
        "raw/regions.csv",
        "continent\n",
        "continent\nPT-11,Lisboa,EU\n",
    );
    run(&workspace, &[], 0);
    let output = workspace.read("out/regions.csv");
    assert!(
        !output.contains("Khomas") && output.contains("Lisboa"),
        "{output}"
    );
}

#[test]
fn a_whole_source_can_be_withdrawn() {
    let workspace = Workspace::small();
    run(&workspace, &[], 0);
    assert_eq!(
        ask(
            &workspace,
            &["withdraw", "gazetteer", "--reason", "licence revoked"]
        )["records"],
        4
    );
    run(&workspace, &[], 0);
    assert_eq!(workspace.read("out/regions.csv"), "code,name,continent\n");
    publish(&workspace, "1");
    workspace.menba(&["log"]).says("licence revoked");
}

#[test]
fn only_a_source_record_that_is_there_can_be_withdrawn() {
    let workspace = Workspace::small();
    run(&workspace, &[], 0);
    for (arguments, message) in [
        (
            ["out/regions.csv", "--key", "TR-34", "--reason", "x"],
            "only sources",
        ),
        (
            ["raw/regions.csv", "--key", "tr-34", "--reason", "x"],
            "no record",
        ),
        (
            ["raw/regions.csv", "--row", "5", "--reason", "x"],
            "rows are 1 to 4",
        ),
        (
            ["raw/other.csv", "--row", "1", "--reason", "x"],
            "neither a source",
        ),
        (
            ["raw/regions.csv", "--row", "1", "--reason", " "],
            "reason is empty",
        ),
    ] {
        workspace
            .menba(&[&["withdraw"], arguments.as_slice()].concat())
            .expect(2)
            .says(message);
    }
    assert_eq!(run(&workspace, &[], 0), ["fresh"]);
}

#[test]
fn replay_needs_only_the_ledger_and_names_the_first_difference() {
    let workspace = two_steps();
    run(&workspace, &[], 0);
    publish(&workspace, "1");
    workspace.edit(
        "filter.sh",
        " > out",
        " | sed \"s/,AF$/,$(od -An -N8 -tx8 /dev/urandom)/\" > out",
    );
    let code = "    code: [filter.sh]\n";
    workspace.edit("menba.yaml", code, &format!("{code}    trial: off\n"));
    run(&workspace, &[], 0);
    publish(&workspace, "2");
    for path in ["raw/regions.csv", "filter.sh"] {
        fs::remove_file(workspace.path(path)).unwrap();
    }
    assert_eq!(
        ask(&workspace, &["replay", "regions@1"])["reproduced"],
        true
    );
    let replay = workspace
        .menba(&["--json", "replay", "regions@2"])
        .expect(1)
        .json();
    let expected = json!({ "step": "filter", "file": "out/regions.csv", "row": 2, "key": ["NA-KH"], "cause": "the record differs" });
    assert_eq!(replay["difference"], expected);
    assert_eq!(replay["steps"][1]["status"], "skipped");
}

#[test]
fn an_interactive_assertion_can_be_cited_and_never_changes() {
    let workspace = Workspace::small();
    workspace.edit(
        "menba.yaml",
        "license: CC0-1.0\n    attribution",
        "license: CC-BY-NC-4.0\n    attribution",
    );
    workspace.edit(
        "menba.yaml",
        "    outputs: [out",
        "    accepts: [{ license: CC-BY-NC-4.0, assertion: waiver }]\n    outputs: [out",
    );
    run(&workspace, &[], 0);
    workspace
        .menba(&["check", "regions"])
        .expect(2)
        .says("menba assert");
    let assert = [
        "assert",
        "waiver",
        "--kind",
        "rights",
        "--statement",
        "The owner waived it",
        "--reason",
        "written permission",
    ];
    workspace.menba(&assert).expect(0);
    publish(&workspace, "1");
    workspace.menba(&assert).expect(1).says("another name");
    workspace
        .menba(&[
            "assert",
            "other",
            "--kind",
            "rights",
            "--statement",
            "",
            "--reason",
            "x",
        ])
        .expect(2);
}

/// Serves one body on loopback for as long as the test lasts.
pub fn serve(status: &'static str, body: &'static str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().map(Result::unwrap) {
            BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .for_each(drop);
            write!(
                stream,
                "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}",
                body.len()
            )
            .unwrap();
        }
    });
    address.to_string()
}

pub fn fetching(address: &str, more: &str) -> Workspace {
    let workspace = Workspace::small();
    fs::remove_dir_all(workspace.path("raw")).unwrap();
    let fetch =
        format!("{{ key: code, fetch: \"http://user:sw0rdfish@{address}/regions.csv\"{more} }}");
    workspace.edit("menba.yaml", "{ key: code }", &fetch);
    workspace
}

pub fn acquisitions(workspace: &Workspace) -> Vec<Value> {
    let log = ask(workspace, &["log"]);
    log["runs"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|run| run["kind"] == "acquisition")
        .map(|run| run["status"].clone())
        .collect()
}

#[test]
fn a_fetch_is_an_acquisition_run_that_stores_no_password() {
    let workspace = fetching(&serve("200 OK", SMALL_REGIONS), "");
    assert!(
        !workspace
            .menba(&["run"])
            .expect(0)
            .says("warning")
            .stderr
            .contains("sw0rdfish")
    );
    run(&workspace, &[], 0);
    assert_eq!(acquisitions(&workspace), ["succeeded"]);
    assert_eq!(run(&workspace, &["--fetch"], 0), ["fresh"]);
    assert_eq!(acquisitions(&workspace).len(), 2);
    publish(&workspace, "1");
    for entry in walkdir::WalkDir::new(workspace.path(".menba"))
        .into_iter()
        .map(Result::unwrap)
    {
        let bytes = fs::read(entry.path()).unwrap_or_default();
        assert!(
            !bytes.windows(9).any(|window| window == b"sw0rdfish"),
            "{entry:?}"
        );
    }

    let missing = fetching(&serve("404 Not Found", ""), "");
    missing.menba(&["run"]).says("404");
    assert_eq!(acquisitions(&missing), ["failed"]);
    assert!(!missing.path("raw/regions.csv").exists());
}

#[test]
fn an_unretained_source_needs_a_fetch_and_is_unavailable_not_damaged() {
    let unverified = Workspace::small();
    unverified.edit(
        "menba.yaml",
        "{ key: code }",
        "{ key: code, retain: false }",
    );
    run(&unverified, &[], 0);
    unverified
        .menba(&["check", "regions"])
        .expect(1)
        .says("unverified_terminal_sources");

    let workspace = fetching(&serve("200 OK", SMALL_REGIONS), ", retain: false");
    run(&workspace, &[], 0);
    publish(&workspace, "1");
    workspace.menba(&["replay", "regions@1"]).expect(0);
    fs::remove_file(workspace.path("raw/regions.csv")).unwrap();
    workspace
        .menba(&["replay", "regions@1"])
        .expect(4)
        .says("not retained");
    workspace
        .menba(&["trace", "out/regions.csv", "--key", "TR-34"])
        .expect(0);
    assert_eq!(run(&workspace, &[], 0), ["fresh"]);
}

#[test]
fn a_project_owned_source_names_its_commit_only_when_clean() {
    let workspace = Workspace::small();
    let git = |arguments: &str| {
        let identity = [
            "-c",
            "user.name=maintainer",
            "-c",
            "user.email=maintainer@example.org",
        ];
        let output = Command::new("git")
            .args(identity)
            .args(arguments.split(' '))
            .current_dir(workspace.root())
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    };
    for command in ["init -q", "add .", "commit -qm data"] {
        git(command);
    }
    let commit = git("rev-parse HEAD");
    run(&workspace, &[], 0);
    publish(&workspace, "1");
    workspace
        .menba(&["--json", "summary", "--bundle", "dist-1"])
        .expect(0)
        .says(&commit);
    workspace.edit("raw/regions.csv", "Ankara", "Angora");
    run(&workspace, &[], 0);
    publish(&workspace, "2");
    assert!(
        !workspace
            .menba(&["--json", "summary", "--bundle", "dist-2"])
            .expect(0)
            .stdout
            .contains(&commit)
    );
}

#[test]
fn a_verified_bundle_is_a_source_and_trace_crosses_into_it() {
    let upstream = Workspace::small();
    let workspace = Workspace::new();
    run(&upstream, &[], 0);
    let out = workspace.path("vendor/regions");
    fs::create_dir_all(workspace.path("vendor")).unwrap();
    upstream
        .menba(&[
            "publish",
            "regions@7",
            "--approve",
            "--out",
            out.to_str().unwrap(),
        ])
        .expect(0);
    workspace.write(
        "menba.yaml",
        "menba: 1
project: atlas
sources:
  upstream: { bundle: vendor/regions, trust: upstream.pub, evidence: bundled }
steps:
  copy:
    run: cp vendor/regions/data/out/regions.csv atlas.csv
    inputs: [vendor/regions/data/out/regions.csv]
    outputs:
      atlas.csv: { key: code, from: { vendor/regions/data/out/regions.csv: { match: { code: code } } } }
releases:
  regions: { license: CC0-1.0, outputs: [atlas.csv] }
",
    );
    workspace.write("upstream.pub", workspace.menba(&["key"]).expect(0).stdout);
    workspace
        .menba(&["run"])
        .expect(1)
        .says("cannot be imported");

    workspace.write("upstream.pub", upstream.menba(&["key"]).expect(0).stdout);
    run(&workspace, &[], 0);
    assert_eq!(run(&workspace, &[], 0), ["fresh"]);
    publish(&workspace, "1");
    workspace
        .menba(&["log"])
        .says("upstream: import succeeded")
        .says("upstream: import failed");
    assert!(
        workspace
            .read("dist-1/ATTRIBUTION.md")
            .contains("The gazetteer")
    );

    workspace.edit("vendor/regions/data/out/regions.csv", "Khomas", "Khamos");
    workspace
        .menba(&["run"])
        .expect(1)
        .says("cannot be imported");
    fs::remove_dir_all(workspace.path("vendor")).unwrap();
    let trace = ask(
        &workspace,
        &[
            "trace",
            "atlas.csv",
            "--key",
            "NA-KH",
            "--release",
            "regions@1",
        ],
    );
    let sources = trace["records"][0]["sources"].as_array().unwrap();
    assert!(
        sources
            .iter()
            .any(|source| source["file"] == "raw/regions.csv" && source["row"] == 3),
        "{trace:#}"
    );
}
