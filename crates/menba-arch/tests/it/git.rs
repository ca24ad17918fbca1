//! Where the git facts come from: flags, GitHub Actions, or a repository that the test makes.

use std::process::Command;

use menba_arch::Notation::PlantUml;

use crate::provenance::in_gitlab;
use crate::support::{Case, SHA, small};

/// A case whose input is committed, and the commit's id.
fn committed() -> (Case, String) {
    let mut case = Case::of(PlantUml, "docs/a b.puml", small(PlantUml).1);
    case.set(&[
        ("PATH", &std::env::var("PATH").unwrap()),
        ("GIT_CONFIG_NOSYSTEM", "1"),
        ("GIT_AUTHOR_NAME", "maintainer"),
        ("GIT_AUTHOR_EMAIL", "maintainer@example.org"),
        ("GIT_COMMITTER_NAME", "maintainer"),
        ("GIT_COMMITTER_EMAIL", "maintainer@example.org"),
        ("GIT_COMMITTER_DATE", "2026-07-30T12:01:02Z"),
    ]);
    case.options.git.detect = true;
    case.options.run_timestamp = Some(menba_arch::RunTimestamp::Commit);
    let git = |arguments: &str| {
        let mut git = Command::new("git");
        git.env_clear()
            .envs(&case.options.environment)
            .current_dir(case.folder.path());
        let output = git.args(arguments.split(' ')).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    };
    for arguments in [
        "init",
        "add .",
        "commit -m first",
        "remote add origin git@example.org:town/models.git",
    ] {
        git(arguments);
    }
    let commit = git("rev-parse HEAD");
    (case, commit)
}

#[test]
fn a_local_repository_is_asked_and_an_edited_file_is_pointed_out() {
    let (case, commit) = committed();
    case.run().warns(&[]).check(&format!(
        "provenance/source/town-models/* schema:name 'docs/a b.puml'
        ? dct:source <https://example.org/town/models/-/blob/{commit}/docs/a%20b.puml>
        provenance/run/* prov:startedAtTime '2026-07-30T12:01:02Z'^^xsd:dateTime
        provenance/person/maintainer%40example.org schema:name 'maintainer'"
    ));
    case.write("docs/a b.puml", "@startuml\nclass Edited\n@enduml");
    case.run().warns(&[(1, "differs from the commit")]);
}

#[test]
fn github_actions_names_the_repository_and_git_the_author() {
    let (mut case, commit) = committed();
    case.set(&[
        ("GITHUB_SERVER_URL", "https://hub.example.org"),
        ("GITHUB_REPOSITORY", "town/maps"),
        ("GITHUB_SHA", &commit),
        ("GITHUB_RUN_ID", "42"),
        ("GITHUB_RUN_ATTEMPT", "2"),
        ("GITHUB_ACTOR", "reviewer-a"),
    ]);
    case.run().check(&format!(
        "? dct:source <https://hub.example.org/town/maps/blob/{commit}/docs/a%20b.puml>
        provenance/commit/* schema:url <https://hub.example.org/town/maps/commit/{commit}>
        provenance/run/* dct:identifier 'https://hub.example.org/town/maps/actions/runs/42/attempts/2'
        provenance/person/* schema:name 'maintainer'
        !? ? 'reviewer-a'"
    ));
}

#[test]
fn flags_override_what_is_detected_and_credentials_are_dropped() {
    let mut case = in_gitlab(PlantUml);
    let commit = SHA.replace('8', "7");
    case.options.git.repository_url = Some("https://ci:secret@example.org/fork.git/".to_owned());
    case.options.git.commit = Some(commit.to_uppercase());
    case.options.git.commit_time = Some("2020-01-01T00:00:00Z".to_owned());
    case.options.git.author = Some("reviewer-a".to_owned());
    case.run().check(&format!(
        "? dct:source <https://example.org/fork/-/blob/{commit}/models/shelves.puml>
        provenance/commit/* prov:endedAtTime '2020-01-01T00:00:00Z'^^xsd:dateTime
        provenance/person/* schema:name 'reviewer-a'
        !? schema:email ?"
    ));
}

#[test]
fn malformed_facts_are_refused() {
    let mut case = Case::small(PlantUml);
    case.options.git.commit_time = Some("yesterday".to_owned());
    case.is_refused(&["yesterday"]);
    case.options.git.commit = Some("--help".to_owned());
    case.is_refused(&["not a commit id"]);
    case.options.git.repository_url = Some("../models".to_owned());
    case.is_refused(&["URL"]);
}

#[test]
fn a_file_outside_the_checkout_is_not_attributed_to_its_commit() {
    let mut case = in_gitlab(PlantUml);
    let elsewhere = Case::small(PlantUml);
    case.options.inputs.clone_from(&elsewhere.options.inputs);
    case.run()
        .check("!provenance/source/* dct:identifier ?\n? dct:source 'shelves.puml'");
}
