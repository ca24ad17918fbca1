//! What a command line cannot stage: a change just before the commit, and rows that were not signed.

use std::fs;

use menba_closure::signature;
use menba_closure::signature::SigningKey;
use menba_model::rows::{AuthorityEpoch, PublishedRelease, RegistryEntry};
use menba_model::vocabulary::AuthorityRole;
use menba_model::{Code, ErrorKind, Id, ReleaseName, Result, canonical};
use menba_release::{Compatibility, Entry, Grounds};
use menba_store::Select;
use menba_workspace::{Settings, signing_key};
use tempfile::TempDir;

use crate::gate::{Hashing, tried_candidate};
use crate::{Project, RunOptions, Withdraw};

const PIPELINE: &str = "
menba: 1
project: words
sources:
  list: { license: CC0-1.0, files: { in.txt: {} } }
steps:
  copy:
    run: cp in.txt out.txt
    inputs: [in.txt]
    outputs: { out.txt: { from: { in.txt: { by: position } } } }
releases:
  words: { license: CC0-1.0, outputs: [out.txt] }
";

/// A project whose `words@1` is approved.
fn approved() -> (TempDir, Project, ReleaseName) {
    let folder = TempDir::new().unwrap();
    let root = folder.path().join("project");
    fs::create_dir(&root).unwrap();
    fs::write(root.join("menba.yaml"), PIPELINE).unwrap();
    fs::write(root.join("in.txt"), "spring\nwell\n").unwrap();
    let mut settings = Settings::default();
    settings.home = Some(folder.path().join("home"));
    settings.environment = [("PATH".into(), "/usr/bin:/bin".into())].into();

    let project = Project::open_or_create(&root, settings).unwrap();
    project.run(&RunOptions::default(), &()).unwrap();
    let release = "words@1".parse().unwrap();
    let candidate = project.check("words", 0).unwrap().candidate;
    project.approve(&release, candidate).unwrap();
    (folder, project, release)
}

/// Lets `meanwhile` act after all checks that come before the transaction, and says if it claims.
fn claims_after(meanwhile: impl FnOnce(&Project, &ReleaseName)) -> Result<bool> {
    let (_folder, project, release) = approved();
    let (graph, findings) =
        tried_candidate(&project.workspace, "words", Hashing::All, &()).unwrap();
    let (entry, _) =
        menba_release::approved(&project.workspace, &release, &graph, &findings).unwrap();
    let grounds = Grounds {
        key: entry.approver.fingerprint(),
        compatibility: Compatibility::evaluate(None, &graph, &project.workspace.evidence())
            .unwrap(),
    };
    meanwhile(&project, &release);
    let claims = || {
        project
            .workspace
            .ledger()
            .count(Select::<PublishedRelease>::all())
    };
    let before = claims().unwrap();
    let claimed = menba_release::claim(&project.workspace, &graph, &entry, &grounds, None);
    let added = u64::from(matches!(claimed, Ok(Some(_))));
    assert_eq!(claims().unwrap(), before + added);
    Ok(claimed?.is_some())
}

#[test]
fn the_transaction_checks_again_what_others_can_change() {
    assert!(claims_after(|_, _| {}).unwrap());
    let stale = claims_after(|project, _| drop(project.set_quorum(2)));
    assert_eq!(stale.unwrap_err().code(), Code::StaleEpoch);
    let revoked = claims_after(|it, _| drop(it.revoke("founder", &[AuthorityRole::Approver])));
    assert_eq!(revoked.unwrap_err().code(), Code::RevokedKey);
    let withdrawn =
        claims_after(|it, _| drop(it.withdraw(&Withdraw::Whole("list".into()), "asked")));
    assert_eq!(withdrawn.unwrap_err().code(), Code::Withdrawn);
    for rival in ["words@1", "words@2"] {
        let outrun = claims_after(|project, _| {
            let out = project.root().join("dist");
            project
                .approve_and_publish(&rival.parse().unwrap(), &out)
                .unwrap();
        });
        assert!(!outrun.unwrap());
    }
}

#[test]
fn a_registry_row_counts_only_for_what_an_approver_signed() {
    let stranger = SigningKey::generate().unwrap();
    let (folder, project, _) = approved();
    let ours = signing_key(project.workspace.settings()).unwrap();
    let genuine: RegistryEntry = project
        .workspace
        .ledger()
        .first(Select::all())
        .unwrap()
        .unwrap();
    let altered = |version: &str, change: &dyn Fn(&mut Entry)| {
        let mut entry = Entry::read(&genuine).unwrap();
        entry.release = format!("words@{version}").parse().unwrap();
        change(&mut entry);
        entry
    };
    let copied = RegistryEntry {
        id: Id::fresh(),
        version: "2".into(),
        ..genuine.clone()
    };
    let rows = [
        (copied, Code::IntegrityError),
        (
            altered("3", &|_| {}).sign(&stranger).unwrap(),
            Code::IntegrityError,
        ),
        (
            altered("4", &|it| it.approver = stranger.public_key())
                .sign(&stranger)
                .unwrap(),
            Code::RevokedKey,
        ),
        (
            altered("5", &|it| it.contract = it.report)
                .sign(&ours)
                .unwrap(),
            Code::StaleContract,
        ),
    ];
    for (row, code) in rows {
        project
            .workspace
            .ledger()
            .write(|tx| tx.insert(&row))
            .unwrap();
        let release = format!("words@{}", row.version).parse().unwrap();
        let error = project.publish(&release, &folder.path().join("dist"));
        assert_eq!(error.unwrap_err().code(), code, "{release}");
    }
    assert!(
        menba_release::all_published(&project.workspace)
            .unwrap()
            .is_empty()
    );
}

#[test]
fn an_epoch_that_no_admin_signed_is_damage() {
    let (_folder, project, _) = approved();
    let stranger = SigningKey::generate().unwrap();
    let mut next = project.authority().unwrap();
    next.previous = Some(next.root());
    next.epoch += 1;
    next.members[0].key = stranger.public_key();
    let signed = canonical::envelope("menba-authority-v1", &next);
    let signature = stranger.sign("menba-authority", &signed).unwrap();
    assert!(signature::verify("menba-authority", &signed, signature.as_bytes()).is_ok());
    let seal =
        serde_json::json!({ "format": "menba-authority-v1", "signature": signature, "time": "" });
    let row = AuthorityEpoch {
        epoch: next.epoch,
        quorum: next.quorum,
        snapshot: canonical::to_string(&next),
        root: next.root(),
        details: seal.to_string(),
    };
    project
        .workspace
        .ledger()
        .write(|tx| tx.insert(&row))
        .unwrap();
    assert_eq!(
        project.authority().unwrap_err().kind(),
        ErrorKind::Integrity
    );
}
